"""Writes one tree of XGBoost's JSON format."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bocage.io import float32
from bocage.io.flattening import CannotExport, PeerCategories, ScalarTree
from bocage.model.nodes import Nodes

FORMAT = "XGBoost"
_NO_PARENT = 2**31 - 1
_LARGEST = np.finfo(np.float32).max


class WrittenTree(NamedTuple):
    """A tree's fields, and the number that the file gives to each of its nodes."""

    fields: dict[str, Any]
    ids: NDArray[np.int32]


def shortest_floats(values: NDArray[np.float64]) -> list[float]:
    """The values as float32, in the fewest digits that give it back."""
    nearest = float32.rounded(values)
    if not np.isfinite(nearest).all():
        raise CannotExport(
            FORMAT,
            f"it holds the value {np.abs(values).max():g}, which is beyond float32. Scale the "
            "data before fitting, or export to LightGBM",
        )
    return _written(nearest)


def _written(values: NDArray[np.float32]) -> list[float]:
    return list(values.astype(str).astype(np.float64).tolist())


def write_tree(
    tree: ScalarTree,
    missing_left: NDArray[np.bool_],
    categories: PeerCategories,
    features: int,
    scale: float,
) -> WrittenTree:
    """The tree, with its leaf values multiplied by `scale`."""
    nodes = tree.nodes
    if nodes.zero_is_missing.any():
        raise CannotExport(FORMAT, "it has LightGBM's zero_as_missing. Export it to ONNX")
    # XGBoost goes left if x < condition. Where no condition is high enough for that, the children
    # change places and the lowest condition sends every value right.
    conditions = float32.next_toward(float32.rounded_down(nodes.threshold), np.inf)
    mirrored = nodes.is_threshold & (nodes.threshold == np.inf)
    conditions[mirrored] = -np.inf
    conditions[nodes.categorical] = 0

    listed = {}
    for node in np.flatnonzero(nodes.categorical).tolist():
        # XGBoost's listed categories go right, to the child with the higher number.
        left_is_higher = nodes.number[nodes.left[node]] > nodes.number[nodes.right[node]]
        mirrored[node], listed[node] = categories.listed_side(nodes, node, left_is_higher)
        if not len(listed[node]):  # XGBoost needs a category, so list one that never occurs
            listed[node] = np.array([categories.unused_number(nodes.feature[node])])

    ids = _ids(nodes, mirrored)

    def by_id(column: NDArray[Any], unused: int = 0) -> NDArray[Any]:
        placed = np.full(ids.max() + 1, unused, dtype=column.dtype)
        placed[ids] = column
        return placed

    in_order = sorted(listed, key=ids.__getitem__)
    sizes = [len(listed[node]) for node in in_order]
    left = np.where(nodes.is_split, np.minimum(ids[nodes.left], ids[nodes.right]), -1)
    values = tree.values * scale
    fields = {
        "base_weights": shortest_floats(by_id(values)),
        "categories": [number for node in in_order for number in listed[node].tolist()],
        "categories_nodes": ids[in_order].tolist(),
        "categories_segments": np.cumsum([0, *sizes])[:-1].tolist(),
        "categories_sizes": sizes,
        "default_left": by_id(missing_left ^ mirrored).astype(int).tolist(),
        "left_children": by_id(left, -1).tolist(),
        "loss_changes": shortest_floats(by_id(nodes.gain.clip(-_LARGEST, _LARGEST))),
        "parents": [_NO_PARENT, *by_id(ids[nodes.parent])[1:].tolist()],
        "right_children": by_id(left + nodes.is_split, -1).tolist(),
        "split_conditions": _written(
            by_id(np.where(nodes.is_split, conditions, float32.rounded(values)))
        ),
        "split_indices": by_id(nodes.feature.clip(0)).tolist(),
        "split_type": by_id(nodes.categorical).astype(int).tolist(),
        "sum_hessian": shortest_floats(by_id(nodes.cover.clip(max=_LARGEST))),
        "tree_param": {
            "num_deleted": "0",
            "num_feature": str(features),
            "num_nodes": str(ids.max() + 1),
            "size_leaf_vector": "1",
        },
    }
    return WrittenTree(fields, ids)


def _ids(nodes: Nodes, mirrored: NDArray[np.bool_]) -> NDArray[np.int32]:
    """The nodes' own numbers, as far as XGBoost allows: a right child must follow its sibling.

    A tree that XGBoost pruned has gaps among its numbers, which no row reaches.
    """
    splits = np.flatnonzero(nodes.is_split)
    left, right = nodes.left[splits], nodes.right[splits]
    lower = np.minimum(nodes.number[left], nodes.number[right])
    are_neighbours = np.abs(nodes.number[left] - nodes.number[right]) == 1
    if not (are_neighbours & (lower > nodes.number[splits])).all():
        lower = left
    ids = np.zeros(len(nodes), dtype=np.int32)
    ids[left], ids[right] = lower + mirrored[splits], lower + ~mirrored[splits]
    return ids
