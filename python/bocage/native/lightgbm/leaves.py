"""Leaf values as LightGBM counts them: with the starting score in the first round's trees."""

import numpy as np

from bocage import _core
from bocage.model import Model
from bocage.model.attributes import NODE_NUMBERS
from bocage.model.nodes import leaf_indices
from bocage.native.editing import with_leaf_value


def leaf_output(model: Model, tree_id: int, leaf_id: int) -> float:
    tree, row = _place(model, tree_id, leaf_id)
    return float(tree.values[row, 0] * tree.weight + _folded(model, tree_id, tree))


def with_leaf_output(model: Model, tree_id: int, leaf_id: int, value: float) -> Model:
    tree, row = _place(model, tree_id, leaf_id)
    return with_leaf_value(
        model, tree_id, row, (value - _folded(model, tree_id, tree)) / tree.weight
    )


def leaf_bounds(model: Model) -> tuple[float, float]:
    """The sums of each tree's lowest leaf and of its highest."""
    start = float(model.ensemble.base_scores.sum())
    values = [tree.values * tree.weight for tree in model.ensemble.trees]
    return start + sum(map(np.min, values)), start + sum(map(np.max, values))


def _folded(model: Model, tree_id: int, tree: _core.Tree) -> float:
    ensemble = model.ensemble
    return ensemble.base_scores[tree.first_output] if tree_id < ensemble.trees_per_round else 0.0


def _place(model: Model, tree_id: int, leaf_id: int) -> tuple[_core.Tree, int]:
    """The tree, and the leaf's row among its values."""
    trees = model.ensemble.trees
    if not 0 <= tree_id < len(trees):
        raise ValueError(f"tree_id is {tree_id}, but the model has {len(trees)} trees.")
    tree = trees[tree_id]
    if tree.width > 1:
        raise ValueError("A leaf of this model holds a value for each output, and not one.")
    start = sum(map(len, trees[:tree_id])) if NODE_NUMBERS in model.attributes else 0
    numbers = model.attributes.get(NODE_NUMBERS, ())[start : start + len(tree)]
    indices = leaf_indices(tree, numbers if len(numbers) else None)
    if not len(nodes := np.flatnonzero((indices == leaf_id) & (tree.feature < 0))):
        raise ValueError(f"leaf_id is {leaf_id}, but tree {tree_id} has {len(tree.values)} leaves.")
    return tree, int(tree.child[nodes[0]])
