"""A model's trees as one TreeEnsembleRegressor.

Its successor, TreeEnsemble, has set membership but only one output for each leaf, so it would
repeat every tree of a forest for each class. Here a categorical split is a chain of equality tests.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage.data import Schema
from bocage.io.onnx_graph import Graph
from bocage.model import Model
from bocage.model.nodes import Nodes

MISSING_CODE = -1
# onnxruntime merges neighbouring tests for values up to 64 when it takes their subtrees to be
# equal, and it does not compare every output of a leaf. Shifted codes are never merged.
CODE_SHIFT = 128

_MODES = np.array(["LEAF", "BRANCH_LEQ", "BRANCH_EQ"], dtype=object)
Columns = dict[str, NDArray[Any]]


def tree_sums(
    graph: Graph,
    model: Model,
    trees: list[Nodes],
    features: str,
    column_of: NDArray[np.intp],
    dtype: np.dtype[Any],
) -> str:
    """What the trees add to the raw scores, as doubles."""
    ensemble, outputs = model.ensemble, model.ensemble.outputs
    tests = _joined("nodes", [_tests(nodes, model.schema, column_of) for nodes in trees])
    leaves = _joined("target", [_leaves(nodes) for nodes in trees])
    thresholds, weights = tests.pop("nodes_values"), leaves.pop("target_weights")
    # The operator rounds its sums to float32. In this unit they are within 2**23 of 0.
    unit = sum(float(np.abs(nodes.values).max()) for nodes in trees) / 2**23 or 1.0
    weights = weights / unit
    if dtype == np.float64:
        # The whole parts then add up exactly, and the small rest is summed in further outputs.
        whole = np.trunc(weights)
        weights = np.column_stack([whole, weights - whole]).ravel()
        leaves = {name: np.repeat(column, 2) for name, column in leaves.items()}
        leaves["target_ids"][1::2] += outputs
    sums = graph.add_ml(
        "TreeEnsembleRegressor",
        features,
        n_targets=2 * outputs if dtype == np.float64 else outputs,
        nodes_values_as_tensor=graph.tensor(thresholds),
        target_weights_as_tensor=graph.tensor(weights),
        **{name: column.tolist() for name, column in (tests | leaves).items()},
    )
    sums = graph.cast(sums, np.float64)
    if dtype == np.float64:
        parts = (graph.columns(sums, range(first, first + outputs)) for first in (0, outputs))
        sums = graph.add("Add", *parts)
    scale = unit / ensemble.rounds if ensemble.average else unit
    return graph.add("Mul", sums, graph.constant(scale))


def leaf_rows(
    graph: Graph, model: Model, trees: list[Nodes], features: str, column_of: NDArray[np.intp]
) -> str:
    """A column for each tree, with the leaf's row of its values, as float32."""
    tests = _joined("nodes", [_tests(nodes, model.schema, column_of) for nodes in trees])
    found = [np.flatnonzero(~nodes.is_split) for nodes in trees]
    leaves = _joined("target", [{"nodeids": each} for each in found])
    rows = np.concatenate([nodes.tree.child[~nodes.is_split] for nodes in trees])
    return graph.add_ml(
        "TreeEnsembleRegressor",
        features,
        n_targets=len(trees),
        nodes_values_as_tensor=graph.tensor(tests.pop("nodes_values")),
        target_weights_as_tensor=graph.tensor(rows.astype(np.float64)),
        target_ids=leaves["target_treeids"].tolist(),
        **{name: column.tolist() for name, column in (tests | leaves).items()},
    )


def _joined(prefix: str, trees: list[Columns]) -> Columns:
    joined = {name: np.concatenate([tree[name] for tree in trees]) for name in trees[0]}
    joined["treeids"] = np.repeat(np.arange(len(trees)), [len(tree["nodeids"]) for tree in trees])
    return {f"{prefix}_{name}": column for name, column in joined.items()}


def _leaves(nodes: Nodes) -> Columns:
    """Most of a forest's class shares are 0, and are left out. Every leaf keeps its first."""
    kept = nodes.values != 0
    kept[:, 0] = ~nodes.is_split
    leaf, output = np.nonzero(kept)
    return {"nodeids": leaf, "ids": output + nodes.tree.first_output, "weights": nodes.values[kept]}


def _tests(nodes: Nodes, schema: Schema, column_of: NDArray[np.intp]) -> Columns:
    """The tree's nodes, followed by the second and later tests of each chain."""
    chains = {
        node: _chain(nodes, node, schema) for node in np.flatnonzero(nodes.categorical).tolist()
    }
    extra = [len(codes) - 1 for _, codes in chains.values()]
    source = np.append(np.arange(len(nodes)), np.repeat(list(chains), extra)).astype(np.intp)
    values = nodes.threshold[source]
    if_true, if_false = nodes.left[source].clip(0), nodes.right[source].clip(0)
    start = len(nodes)
    for node, (go_left, codes) in chains.items():
        links = np.append(node, np.arange(start, start + len(codes) - 1))
        start += len(codes) - 1
        left, right = nodes.left[node], nodes.right[node]
        values[links] = codes + CODE_SHIFT
        if_true[links] = left if go_left else right
        if_false[links] = np.append(links[1:], right if go_left else left)
    return {
        "nodeids": np.arange(len(source)),
        "modes": _MODES[nodes.is_split[source].astype(int) + nodes.categorical[source]],
        "featureids": column_of[nodes.feature[source].clip(0)],
        "values": values,
        "truenodeids": if_true,
        "falsenodeids": if_false,
        "missing_value_tracks_true": (nodes.missing_left & nodes.is_threshold)[source].astype(int),
    }


def _chain(nodes: Nodes, node: int, schema: Schema) -> tuple[bool, NDArray[Any]]:
    """Whether the codes to test for go left, and those codes: the shorter side, if it is known."""
    left = nodes.left_codes(node).astype(np.int64)
    if nodes.missing_left[node]:
        left = np.append(MISSING_CODE, left)
    levels = schema.levels.get(int(nodes.feature[node]))
    go_left = levels is None or 2 * len(left) <= len(levels) + 1
    codes = (
        left
        if levels is None or go_left
        else np.setdiff1d(np.arange(MISSING_CODE, len(levels)), left)
    )
    return go_left, codes if len(codes) else np.array([MISSING_CODE - 1])
