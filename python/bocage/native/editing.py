"""Models made from other models, for the methods of the peers' boosters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bocage import _core
from bocage.io import float32
from bocage.model import Model
from bocage.model.attributes import NODE_NUMBERS, TREE_RATES
from bocage.model.document import changed_ensemble
from bocage.model.survival import BASELINE_HAZARD

_OF_ALL_ROUNDS = ("evals_result", "deciding_metric", BASELINE_HAZARD)


def with_ensemble(model: Model, **changes: Any) -> Model:
    """`model` with other values for some fields of its ensemble."""
    return replace(model, ensemble=changed_ensemble(model.ensemble, **changes))


def with_rounds(model: Model, rounds: Sequence[int]) -> Model:
    """The model of these rounds, in this order, from the same base scores."""
    if list(rounds) == list(range(model.ensemble.rounds)):
        return model
    width, numbered = model.ensemble.trees_per_round, list(model.numbered_trees())
    kept = [numbered[round * width + tree] for round in rounds for tree in range(width)]
    attributes = {key: item for key, item in model.attributes.items() if key not in _OF_ALL_ROUNDS}
    attributes["best_round"] = len(rounds)
    if len(rates := attributes.pop(TREE_RATES, ())) == len(numbered):
        attributes[TREE_RATES] = np.reshape(rates, (-1, width))[list(rounds)].ravel()
    if NODE_NUMBERS in attributes:
        numbers = [np.arange(len(tree)) if own is None else own for tree, own in kept]
        attributes[NODE_NUMBERS] = np.concatenate([[], *numbers]).astype(np.int32)
    return replace(with_ensemble(model, trees=[tree for tree, _ in kept]), attributes=attributes)


def without_idle_rounds(model: Model) -> Model:
    """`model` without the last rounds if they add nothing. The first round stays."""
    trees, width = model.ensemble.trees, model.ensemble.trees_per_round
    kept = len(trees)
    while kept > width and len(trees[kept - 1]) == 1 and not trees[kept - 1].values.any():
        kept -= 1
    return model if model.ensemble.average else with_rounds(model, range(-(-kept // width)))


def with_leaf_value(model: Model, tree: int, row: int, value: float) -> Model:
    """`model` with another entry in one row of a tree's values."""
    arrays = model.ensemble.packed_trees()
    arrays["values"][arrays["value_counts"][:tree].sum(dtype=np.int64) + row] = value
    return replace(model, ensemble=model.ensemble.with_packed_trees(arrays))


def with_float32_thresholds(model: Model) -> Model:
    """A model that was trained on float32 values, made to send any number where it rounds to."""
    arrays = model.ensemble.packed_trees()
    thresholds = arrays["threshold"]
    is_cut = (arrays["feature"] >= 0) & (np.abs(thresholds) < np.finfo(np.float32).max)
    is_cut &= arrays["flags"] & (_core.CATEGORICAL | _core.NEEDS_FLOAT64) == 0
    thresholds[is_cut] = float32.last_rounding_to(float32.rounded_down(thresholds[is_cut]))
    return replace(model, ensemble=model.ensemble.with_packed_trees(arrays))
