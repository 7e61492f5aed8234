"""What the readers of other libraries' models share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bocage import _core
from bocage.model import Model


class CannotConvert(ValueError):
    """A sound model that uses something that bocage cannot represent."""

    def __init__(self, what: str, advice: str = "") -> None:
        super().__init__(f"Cannot convert {what}. {advice}".strip())


@dataclass(frozen=True)
class Imported:
    """A model, with the estimator that should hold it."""

    model: Model
    family: Literal["LGBM", "XGB", "GBDT", "RandomForest", "ExtraTrees"]
    parameters: Mapping[str, Any] = field(default_factory=dict)


def build_tree(
    *,
    left: ArrayLike,
    right: ArrayLike,
    feature: ArrayLike,
    threshold: ArrayLike,
    missing_left: ArrayLike,
    left_codes: Mapping[int, ArrayLike],
    values: ArrayLike,
    count: ArrayLike | None,
    cover: ArrayLike | None,
    gain: ArrayLike,
    zero_is_missing: ArrayLike = False,
    first_output: int = 0,
    weight: float = 1.0,
) -> _core.Tree:
    """A tree from arrays with an entry for each node, where a leaf's `left` is negative.

    `left_codes` holds, for each categorical split, the codes that go left.
    """
    thresholds = np.array(threshold, dtype=np.float64)
    flags = np.where(missing_left, _core.MISSING_LEFT, 0)
    flags |= np.where(zero_is_missing, _core.ZERO_IS_MISSING, 0)
    sets = [np.unique(np.asarray(codes, dtype=np.int32)) for codes in left_codes.values()]
    flags[list(left_codes)] |= _core.CATEGORICAL
    thresholds[list(left_codes)] = np.arange(len(sets))
    gains = np.asarray(gain, dtype=np.float64)
    gain_unit = float(np.abs(gains).max(initial=0)) or 1.0
    return _core.Tree(
        feature,
        left,
        thresholds,
        values,
        right=right,
        flags=flags,
        count=count,
        hessian=cover,
        gain=gains / gain_unit,
        gain_unit=gain_unit,
        set_starts=np.cumsum([0, *map(len, sets)]),
        categories=np.concatenate(sets) if sets else None,
        first_output=first_output,
        weight=weight,
    )


def codes_in_bitset(words: ArrayLike) -> NDArray[np.intp]:
    """The positions of the set bits in 32-bit words."""
    octets = np.ascontiguousarray(words, dtype="<u4").view(np.uint8)
    return np.flatnonzero(np.unpackbits(octets, bitorder="little"))
