"""Meinshausen's quantile regression forest: the leaves keep their targets, not only their mean.

A row's predicted distribution mixes, over the trees, the targets in the leaf that it reaches.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from bocage.estimators.forest_training import ForestProblem
from bocage.estimators.prediction import predictor_of
from bocage.model import Model

_MOST_WEIGHTS_AT_ONCE = 1 << 22


def leaf_targets(model: Model, problem: ForestProblem, threads: int) -> dict[str, np.ndarray]:
    """The training targets, and a sparse matrix of each training row's share of each node."""
    predictor = predictor_of(model)
    blocks = []
    for number, tree in enumerate(model.ensemble.trees):
        weights = problem.bag_weights(number)
        rows = np.flatnonzero(weights).astype(np.int32)
        leaves = predictor.find_leaves(problem.table, (number, number + 1), threads)[rows, 0]
        shares = weights[rows] / np.bincount(leaves, weights[rows])[leaves]
        blocks.append(sparse.csr_array((shares, (leaves, rows)), (len(tree), len(weights))))
    matrix = sparse.vstack(blocks, format="csr")
    return {
        "y": problem.examples.y.copy(),
        "starts": matrix.indptr,
        "rows": matrix.indices,
        "shares": matrix.data,
    }


def read_quantiles(quantiles: ArrayLike) -> np.ndarray:
    """One probability or a list of them."""
    levels = np.asarray(quantiles, dtype=np.float64)
    if levels.ndim > 1 or not ((levels >= 0) & (levels <= 1)).all():
        raise ValueError(f"quantiles must be numbers from 0 to 1; got {quantiles!r}.")
    return levels


def predict_quantiles(model: Model, X: Any, levels: np.ndarray, threads: int) -> np.ndarray:
    """Quantiles of shape (rows, *targets, *levels)."""
    all_rounds = (0, model.ensemble.rounds)
    leaves = predictor_of(model).find_leaves(model.schema.table(X), all_rounds, threads)
    table = model.attributes["leaf_targets"]
    y = table["y"]
    columns = y.reshape(len(y), -1).T
    orders = np.argsort(columns, axis=1, kind="stable")
    ranks = np.argsort(orders, axis=1)
    first_nodes = np.cumsum([0, *map(len, model.ensemble.trees)])
    shares = sparse.csr_array(
        (table["shares"], table["rows"], table["starts"]), (first_nodes[-1], len(y))
    )
    nodes = leaves + first_nodes[:-1]
    sizes = (shares.indptr[nodes + 1] - shares.indptr[nodes]).sum(axis=1)
    step = max(1, _MOST_WEIGHTS_AT_ONCE // sizes.max(initial=1))
    found = np.empty((len(leaves), len(columns), levels.size))
    for start in range(0, len(leaves), step):
        mixture = _mix(shares, nodes[start : start + step])
        for target, column in enumerate(columns):
            places = _weighted_quantiles(mixture, ranks[target], levels.ravel())
            found[start : start + step, target] = column[orders[target][places]]
    return found.reshape(len(leaves), *y.shape[1:], *levels.shape)


def _mix(shares: sparse.csr_array, nodes: np.ndarray) -> sparse.csr_array:
    """For each row of `nodes`, the training rows in those nodes with their shares. May repeat."""
    picked = shares[nodes.ravel()]
    starts = picked.indptr[:: nodes.shape[1]]
    return sparse.csr_array((picked.data, picked.indices, starts), (len(nodes), shares.shape[1]))


def _weighted_quantiles(
    mixture: sparse.csr_array, ranks: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """In each row, the first rank at which the running weight reaches each level."""
    ordered = sparse.csr_array((mixture.data, ranks[mixture.indices], mixture.indptr), copy=True)
    ordered.sum_duplicates()
    # Whole numbers, so that a row's answer does not depend on the rows before it.
    running = np.cumsum(np.ceil(ordered.data * 2.0**32).astype(np.int64))
    ends = running[ordered.indptr[1:] - 1]
    befores = np.concatenate([[0], ends[:-1]])
    needed = np.ceil(np.outer(ends - befores, levels)).astype(np.int64).clip(min=1)
    return np.asarray(ordered.indices[np.searchsorted(running, befores[:, np.newaxis] + needed)])
