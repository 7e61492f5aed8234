"""Vector leaves in the peers' formats, where we write such a tree once for each output."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from bocage import _core
from bocage.model import Model
from bocage.model.attributes import NODE_NUMBERS
from bocage.model.document import changed_ensemble

T = TypeVar("T")

_SPLITS = ("feature", "child", "threshold", "flags", "set_starts", "categories")
_STATISTICS = ("count", "hessian", "gain", "gain_unit", "weight")


def boosts_vectors(model: Model) -> bool:
    """Whether the model is a sum of trees that each serve several outputs."""
    return not model.ensemble.average and any(tree.width > 1 for tree in model.ensemble.trees[:1])


def strategy_of(model: Model) -> dict[str, str]:
    """The parameter that an estimator needs to go on training the model."""
    return {"multi_strategy": "multi_output_tree"} if boosts_vectors(model) else {}


def copies_among(written: Sequence[T], outputs: int, parallel: int) -> list[Sequence[T]]:
    """The written trees, in groups that were one. A round has all of one output's trees first."""
    size = outputs * parallel
    return [
        written[start + copy : start + size : parallel]
        for start in range(0, len(written), size)
        for copy in range(parallel)
    ]


def rejoined(model: Model) -> Model:
    """`model` with the copies of each tree made one again, unless someone has changed them."""
    ensemble = model.ensemble
    parallel = ensemble.trees_per_round // ensemble.outputs
    groups = copies_among(list(model.numbered_trees()), ensemble.outputs, parallel)
    copies = [[tree for tree, _ in group] for group in groups]
    if not copies or not all(map(_split_alike, copies)):
        return model
    numbers = np.concatenate([group[0][1] for group in groups])
    trees = [_joined(each) for each in copies]
    return replace(
        model,
        ensemble=changed_ensemble(ensemble, trees=trees, trees_per_round=parallel),
        attributes={**model.attributes, NODE_NUMBERS: numbers},
    )


def _split_alike(copies: list[_core.Tree]) -> bool:
    splits = {tuple(getattr(tree, name).tobytes() for name in _SPLITS) for tree in copies}
    return len(splits) == 1


def _joined(copies: list[_core.Tree]) -> _core.Tree:
    shared = {name: getattr(copies[0], name) for name in _SPLITS + _STATISTICS}
    return _core.Tree(values=np.hstack([tree.values for tree in copies]), **shared)
