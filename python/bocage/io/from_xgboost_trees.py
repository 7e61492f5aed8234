"""Reads the trees of XGBoost's JSON format."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage.data import Schema
from bocage.io import float32
from bocage.io.importing import (
    CannotConvert,
    NumberedTree,
    build_tree,
    split_off_numbers,
)
from bocage.model.attributes import ROUNDS_AFTER_BEST

Json = Mapping[str, Any]


def read_floats(numbers: Any) -> NDArray[np.float64]:
    """The float32 values that XGBoost wrote in their shortest decimal form."""
    return float32.rounded(numbers).astype(np.float64)


def trees_per_round(stored: Json, attributes: Json, saved_by: Json) -> int:
    """Files say so from 2.0 on, and give the number of parallel trees from 1.6 on."""
    if "iteration_indptr" in stored:
        sizes = set(np.diff(stored["iteration_indptr"]).tolist())
        if len(sizes) > 1:
            raise CannotConvert("an XGBoost model whose rounds differ in their number of trees")
        return sizes.pop() if sizes else 1
    outputs = max(stored["tree_info"], default=0) + 1
    if outputs > 1:  # a round has all of one output's trees first
        return int(outputs * len(list(next(groupby(stored["tree_info"]))[1])))
    for source in (stored["gbtree_model_param"], saved_by):
        if source.get("num_parallel_tree"):
            return int(source["num_parallel_tree"])
    if "best_ntree_limit" in attributes and "best_iteration" in attributes:
        return int(attributes["best_ntree_limit"]) // (int(attributes["best_iteration"]) + 1)
    return 1


def read_trees(
    booster: Json, stored: Json, per_round: int, rounds: int, schema: Schema, own: Json
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The ensemble's terms for the first `rounds` rounds (0 for all), and the attributes."""
    trees, outputs = stored["trees"], stored["tree_info"]
    if len(trees) != int(stored["gbtree_model_param"]["num_trees"]):
        raise ValueError(f"it holds {len(trees)} trees, which is not what its header says")
    weights = booster.get("weight_drop") or stored.get("weight_drop") or np.ones(len(trees))
    entries = list(zip(trees, outputs, read_floats(weights), strict=True))[
        : rounds * per_round or None
    ]
    built = []
    for index, (tree, output, weight) in enumerate(entries):
        is_first = index < per_round and outputs.index(output) == index
        folded = own["folded"][output] if own and is_first else 0.0
        made = _tree(tree, output, weight, schema, folded, own.get("turned", {}).get(index, []))
        if index in own.get("numbers", ()):
            made = made._replace(numbers=own["numbers"][index][made.numbers])
        built.append(made)
    kept, attributes = split_off_numbers(built)
    attributes[ROUNDS_AFTER_BEST] = (len(trees) - len(kept)) // per_round
    return {"trees": kept, "trees_per_round": per_round}, attributes


def _tree(
    tree: Json, output: int, weight: float, schema: Schema, folded: float, turned: Any
) -> NumberedTree:
    """Our writer added `folded` to the leaves, and turned missing values at some nodes."""
    keys = ("left_children", "right_children", "split_indices", "default_left")
    indices = np.array([tree[key] for key in keys], dtype=np.int64)
    indices[3, turned] ^= 1
    left, right, feature, default_left = narrow = indices.astype(np.int32)
    if (narrow != indices).any():
        raise OverflowError("An index of a tree does not fit 32 bits.")
    conditions = float32.rounded(tree["split_conditions"])
    width = int(tree["tree_param"]["size_leaf_vector"])
    if width <= 1:
        values = np.where(left < 0, conditions, 0)
    elif "leaf_weights" in tree:
        values = read_floats(tree["leaf_weights"]).reshape(-1, width)[np.where(left < 0, right, 0)]
    else:
        values = read_floats(tree["base_weights"]).reshape(-1, width)

    # XGBoost lists the categories that go right, so those splits change sides.
    sets = (tree.get(f"categories_{part}", []) for part in ("nodes", "segments", "sizes"))
    left_codes = {
        node: tree["categories"][start : start + size]
        for node, start, size in zip(*sets, strict=True)
    }
    mirrored = np.isin(np.arange(len(left)), list(left_codes)) & (left >= 0)
    # Nothing is below -inf, where something is at most every threshold.
    takes_all = (conditions == -np.inf) & ~mirrored & (left >= 0)
    mirrored |= takes_all
    if (marker := schema.missing_value) is not None:
        # XGBoost looks for `missing` among the codes of categories too.
        for node, codes in left_codes.items():
            if 0 <= marker < len(schema.levels.get(feature[node], ())) and marker.is_integer():
                others = [code for code in codes if code != marker]
                left_codes[node] = others if default_left[node] else [*others, marker]
    return build_tree(
        left=np.where(mirrored, right, left),
        right=np.where(mirrored, left, right),
        feature=feature,
        threshold=np.where(takes_all, np.inf, float32.last_rounding_below(conditions)),
        missing_left=(default_left != 0) ^ mirrored,
        left_codes=left_codes,
        values=values.astype(np.float64) - folded,
        count=None,
        cover=tree.get("sum_hessian"),
        gain=tree.get("loss_changes", np.zeros(len(left))),
        first_output=output,
        weight=weight,
    )
