"""Where rows go in the trees: the nodes on their paths, and what partly known rows are worth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage import _core
from bocage.data.values import read_array
from bocage.model.model import Model
from bocage.support.libraries import sparse
from bocage.support.threads import resolve_threads


def decision_paths(model: Model, X: Any, n_jobs: int | None) -> tuple[Any, NDArray[np.int64]]:
    """A sparse (rows, nodes) matrix of each row's paths, and where each tree's nodes start."""
    trees = list(model.nodes())
    starts = np.cumsum([0, *map(len, trees)])
    leaves = model.predictor.find_leaves(
        model.schema.table(X), model.span(None), resolve_threads(n_jobs)
    )
    lengths = np.column_stack(
        [nodes.depth[found] + 1 for nodes, found in zip(trees, leaves.T, strict=True)]
    )
    ends = np.append(0, lengths.cumsum(dtype=np.int64))
    columns = np.empty(ends[-1], np.int32 if starts[-1] < 2**31 else np.int64)
    for tree, nodes in enumerate(trees):
        numbers = nodes.number + starts[tree]
        at, places = leaves[:, tree], ends[tree + 1 :: len(trees)] - 1
        while len(at):  # from the leaves up, filling each path from its end
            columns[places] = numbers[at]
            below_root = at > 0
            at, places = nodes.parent[at[below_root]], places[below_root] - 1
    entries = np.ones(len(columns), np.int64), columns, ends[:: len(trees)]
    return sparse.csr_matrix(entries, shape=(len(leaves), starts[-1])), starts


def partial_dependence(model: Model, grid: Any, features: Any) -> NDArray[np.float64]:
    """The trees' mean sum at each row of `grid`, which holds `features`, as (outputs, rows)."""
    columns = [
        model.schema.encode(int(feature), read_array(values)).astype(np.float64)
        for feature, values in zip(features, np.asarray(grid).T, strict=True)
    ]
    return _core.partial_dependence(model.ensemble, list(features), np.column_stack(columns)).T
