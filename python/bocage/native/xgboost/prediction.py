"""XGBoost's ways of asking a model for things."""

from typing import Any

import numpy as np

from bocage import _core
from bocage.model import Model
from bocage.model.attributes import REPLACED_BY_OFFSET
from bocage.model.model import Rounds
from bocage.native.rounds import rounds_within
from bocage.native.xgboost.parameters import IMPORTANCE_TYPES
from bocage.support.aliases import either
from bocage.support.ranges import OneOf
from bocage.support.threads import resolve_threads


def chosen_rounds(model: Model, rounds: Rounds, iteration_range: tuple[int, int] | None) -> Rounds:
    """The rounds that either name asks for."""
    if iteration_range is None:
        return rounds
    chosen: Rounds = either(rounds=rounds, iteration_range=rounds_within(model, *iteration_range))
    return chosen


def importance_scores(model: Model, importance_type: str) -> np.ndarray:
    """Each feature's number of splits, or their mean or total gain or cover."""
    OneOf(*IMPORTANCE_TYPES).check("importance_type", importance_type)
    counts = model.importances("count")
    if importance_type == "weight":
        return counts
    totals = model.importances(importance_type.removeprefix("total_"))
    return totals if importance_type.startswith("total_") else totals / np.maximum(counts, 1)


def leaves(model: Model, X: Any, rounds: Rounds, n_jobs: int | None, strict_shape: bool) -> Any:
    """Node numbers, as (rows, trees) or strictly as (rows, rounds, outputs, parallel trees)."""
    found, ensemble = model.leaves(X, rounds, n_jobs), model.ensemble
    if not strict_shape:
        return found.ravel() if found.shape[1] == 1 else found
    outputs = ensemble.outputs // ensemble.trees[0].width
    return found.reshape(len(found), -1, outputs, ensemble.trees_per_round // outputs)


def contributions(
    model: Model, X: Any, margin: Any, rounds: Rounds, n_jobs: int | None, kind: str
) -> np.ndarray:
    """Of shape (rows, outputs, features + 1), with a second such axis if `kind` is "pairs".

    The last entry is the expected value, in which a margin takes the place of the starting score.
    """
    if kind == "paths":
        shares = _path_shares(model, X, rounds, n_jobs)
    else:
        shares = model.shap_values(X, rounds, n_jobs, pairs=kind == "pairs")
        shares = shares[..., np.newaxis] if model.ensemble.outputs == 1 else shares
    axes = shares.ndim - 2
    table = np.ascontiguousarray(
        np.pad(np.moveaxis(shares, -1, 1), [(0, 0), (0, 0), *[(0, 1)] * axes])
    )
    expected = model.expected_value(rounds)
    if margin is not None:
        replaced = model.attributes.get(REPLACED_BY_OFFSET, 0.0)
        expected = expected + margin.reshape(len(margin), -1) - replaced
    table.reshape(*table.shape[:2], -1)[:, :, -1] = expected
    return table


def _path_shares(model: Model, X: Any, rounds: Rounds, n_jobs: int | None) -> np.ndarray:
    """Saabas's approximation: each split on a row's path gets the change in the mean value."""
    ensemble, (first, stop) = model.ensemble, model.span(rounds)
    if len(ensemble.coefficients) or ensemble.has_linear_leaves:
        return np.atleast_3d(model.shap_values(X, rounds, n_jobs))
    found = model.predictor.find_leaves(
        model.schema.table(X), (first, stop), resolve_threads(n_jobs)
    )
    shares = np.zeros((len(found), ensemble.features, ensemble.outputs))
    trees = list(model.nodes())[first * ensemble.trees_per_round :]
    for nodes, at in zip(trees, found.T, strict=False):
        rows, output = np.arange(len(at)), nodes.tree.first_output
        while len(rows := rows[at > 0]):
            at = at[at > 0]
            parent = nodes.parent[at]
            change = nodes.mean_values[at] - nodes.mean_values[parent]
            shares[rows, nodes.feature[parent], output : output + nodes.tree.width] += change
            at = parent
    return shares


def features_needing_float64(model: Model) -> set[int]:
    """Those in which the model tells apart values that float32 does not."""
    arrays, schema = model.ensemble.packed_trees(), model.schema
    is_fine = (arrays["feature"] >= 0) & (arrays["flags"] & _core.NEEDS_FLOAT64 != 0)
    large = [
        at
        for at, levels in schema.levels.items()
        if levels.dtype.kind in "iu" and (levels.astype(np.float32) != levels).any()
    ]
    return {*np.unique(arrays["feature"][is_fine]).tolist(), *schema.origins, *large}
