"""Meinshausen's quantile regression forest: the leaves keep their targets, not only their mean.

A row's predicted distribution mixes, over the trees, the targets in the leaf that it reaches.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bocage import _core
from bocage.support.libraries import sparse

_MOST_WEIGHTS_AT_ONCE = 1 << 22


def predict_quantiles(
    ensemble: _core.Ensemble, table: Mapping[str, Any], leaves: np.ndarray, quantiles: ArrayLike
) -> np.ndarray:
    """Of shape (rows, *targets, *quantiles), for rows that reach `leaves` in each tree."""
    levels = np.asarray(quantiles, dtype=np.float64)
    if levels.ndim > 1 or not ((levels >= 0) & (levels <= 1)).all():
        raise ValueError(f"quantiles must be numbers from 0 to 1; got {quantiles!r}.")
    y = table["y"]
    columns = y.reshape(len(y), -1).T
    orders = np.argsort(columns, axis=1, kind="stable")
    sorted_places = np.argsort(orders, axis=1)
    first_nodes = np.cumsum([0, *map(len, ensemble.trees)])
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
            places = _weighted_quantiles(mixture, sorted_places[target], levels.ravel())
            found[start : start + step, target] = column[orders[target][places]]
    return found.reshape(len(leaves), *y.shape[1:], *levels.shape)


def _mix(shares: Any, nodes: np.ndarray) -> Any:
    """For each row of `nodes`, the training rows in those nodes with their shares. May repeat."""
    picked = shares[nodes.ravel()]
    starts = picked.indptr[:: nodes.shape[1]]
    return sparse.csr_array((picked.data, picked.indices, starts), (len(nodes), shares.shape[1]))


def _weighted_quantiles(mixture: Any, sorted_places: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """In each row, the first place at which the running weight reaches each level."""
    ordered = sparse.csr_array(
        (mixture.data, sorted_places[mixture.indices], mixture.indptr), copy=True
    )
    ordered.sum_duplicates()
    # Whole numbers, so that a row's answer does not depend on the rows before it.
    running = np.cumsum(np.ceil(ordered.data * 2.0**32).astype(np.int64))
    ends = running[ordered.indptr[1:] - 1]
    befores = np.concatenate([[0], ends[:-1]])
    needed = np.ceil(np.outer(ends - befores, levels)).astype(np.int64).clip(min=1)
    return np.asarray(ordered.indices[np.searchsorted(running, befores[:, np.newaxis] + needed)])
