"""What the readers of other libraries' models share."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bocage import _core
from bocage.data.targets import Task
from bocage.model import Model
from bocage.model.attributes import NODE_NUMBERS
from bocage.model.nodes import Equations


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
    task: Task | None = None  # if the source says; else the objective suggests one


class NumberedTree(NamedTuple):
    """A tree, and each of its nodes' position in the arrays that it was built from."""

    tree: _core.Tree
    numbers: NDArray[np.int32]


def split_off_numbers(built: Sequence[NumberedTree]) -> tuple[list[_core.Tree], dict[str, Any]]:
    """The trees, and the attribute of a model that keeps their numbers."""
    numbers = np.concatenate([np.empty(0, np.int32), *(each.numbers for each in built)])
    return [each.tree for each in built], {NODE_NUMBERS: numbers}


def is_a(source: Any, module: str, *names: str) -> bool:
    """`isinstance` that imports nothing: an object's library is already loaded."""
    return any(isinstance(source, getattr(sys.modules.get(module), name, ())) for name in names)


def task_of(estimator: Any) -> Task | None:
    """What a peer's scikit-learn object is for."""
    if estimator is None:
        return None
    if any(each.__name__.endswith("Ranker") for each in type(estimator).__mro__):
        return "ranking"
    return "classification" if hasattr(estimator, "classes_") else "regression"


def numbered_classes(ensemble: _core.Ensemble, one_target: bool) -> Any:
    """Labels for a classifier that kept none: its outputs are classes, or else 0/1 targets."""
    if one_target or ensemble.outputs == 1:
        return np.arange(max(ensemble.outputs, 2))
    return [np.arange(2)] * ensemble.outputs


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
    equations: Equations | None = None,
) -> NumberedTree:
    """A tree from arrays with an entry for each node, where a leaf's `left` is negative.

    `left_codes` holds, for each categorical split, the codes that go left. `equations` has the
    linear leaves, in the order of their nodes.
    """
    thresholds = np.array(threshold, dtype=np.float64)
    flags = np.where(missing_left, _core.MISSING_LEFT, 0)
    flags |= np.where(zero_is_missing, _core.ZERO_IS_MISSING, 0)
    sets = [np.unique(np.asarray(codes, dtype=np.int32)) for codes in left_codes.values()]
    flags[list(left_codes)] |= _core.CATEGORICAL
    thresholds[list(left_codes)] = np.arange(len(sets))
    gains = np.asarray(gain, dtype=np.float64)
    gain_unit = float(np.abs(gains).max(initial=0)) or 1.0
    intercepts, term_starts, term_features, slopes = equations or (None,) * 4
    tree = _core.Tree(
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
        intercepts=intercepts,
        term_starts=term_starts,
        term_features=term_features,
        slopes=slopes,
    )
    # The engine has checked the links, and put the nodes in breadth-first order.
    children, levels = np.column_stack([left, right]), [np.zeros(1, np.int32)]
    while len(levels[-1]):
        below = children[levels[-1]]
        levels.append(below[below[:, 0] >= 0].ravel())
    return NumberedTree(tree, np.concatenate(levels).astype(np.int32))


def codes_in_bitset(words: ArrayLike) -> NDArray[np.intp]:
    """The positions of the set bits in 32-bit words."""
    octets = np.ascontiguousarray(words, dtype="<u4").view(np.uint8)
    return np.flatnonzero(np.unpackbits(octets, bitorder="little"))
