"""LightGBM's ways of asking a model for things."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bocage.data.targets import read_offsets
from bocage.model import Model
from bocage.model.explanation import sparse_shares
from bocage.model.model import Answer, Rounds
from bocage.native.lightgbm.early_answers import early_rule, early_scores
from bocage.native.lightgbm.parameters import LIGHTGBM
from bocage.native.rounds import rounds_within
from bocage.support.aliases import either
from bocage.support.libraries import sparse
from bocage.support.parameters import UnknownParameterError, unknown_parameter
from bocage.support.ranges import OneOf
from bocage.support.threads import resolve_threads

_NONE: Mapping[str, Any] = {}


def predict(
    model: Model,
    X: Any,
    answer: Answer,
    offset: ArrayLike | None,
    rounds: Rounds,
    n_jobs: int | None,
    start_iteration: int = 0,
    num_iteration: int | None = None,
    pred_leaf: bool = False,
    pred_contrib: bool = False,
    parameters: Mapping[str, Any] = _NONE,
    options: Mapping[str, Any] = _NONE,
) -> Any:
    """`Model.predict`, with LightGBM's further arguments.

    `parameters` are those of the model, and `options` those of this call.
    """
    if options:
        n_jobs = _threads_among(options) or n_jobs
        parameters = {**parameters, **options}
    if start_iteration or num_iteration:
        stop = start_iteration + num_iteration if num_iteration and num_iteration > 0 else None
        rounds = either(rounds=rounds, num_iteration=rounds_within(model, start_iteration, stop))
    if pred_leaf:
        return model.leaves(X, rounds, n_jobs, among_leaves=True)
    # LightGBM keeps the starting score in the first round's trees, so later rounds lack it.
    # In a forest every tree has it.
    lacks_start = start_iteration > 0 and not model.ensemble.average
    left_out = model.ensemble.base_scores if lacks_start else None
    if pred_contrib:
        return _contributions(model, X, rounds, 0.0 if left_out is None else left_out, n_jobs)
    if left_out is not None and (offset is not None or not model.needs_offset):
        offset = read_offsets(0 if offset is None else offset, X, len(left_out)) - left_out
    if "pred_early_stop" in parameters and (rule := early_rule(model, parameters)):
        offset, rounds = early_scores(model, X, offset, rounds, n_jobs, rule), (0, 0)
    answers = model.predict(X, answer, offset, rounds, n_jobs)
    return answers * _raw_scale(model, rounds) if answer == "raw" else answers


def _raw_scale(model: Model, rounds: Rounds) -> int:
    """LightGBM's raw scores of a forest are the sums of its trees, where ours are the means."""
    first, stop = model.span(rounds)
    return stop - first if model.ensemble.average else 1


def _contributions(model: Model, X: Any, rounds: Rounds, left_out: Any, n_jobs: int | None) -> Any:
    scale = _raw_scale(model, rounds)
    expected = np.atleast_1d(model.expected_value(rounds) - left_out)
    if sparse.issparse(X):
        layout = sparse.csc_matrix if X.format == "csc" else sparse.csr_matrix
        span, threads = model.span(rounds), resolve_threads(n_jobs)
        by_output = sparse_shares(model.ensemble, model.schema, X, span, expected, threads)
        matrices = [layout(each * scale) for each in by_output]
        return matrices if len(matrices) > 1 else matrices[0]
    shares = np.atleast_3d(model.shap_values(X, rounds, n_jobs)).transpose(0, 2, 1)
    rows, outputs, features = shares.shape
    table = np.empty((rows, outputs, features + 1))
    table[:, :, :-1] = shares
    table[:, :, -1] = expected
    table *= scale
    return table.reshape(rows, outputs * (features + 1))


def importances(model: Model, importance_type: str) -> np.ndarray:
    """Each feature's number of splits ("split"), or their total gain ("gain")."""
    if OneOf("split", "gain").check("importance_type", importance_type) == "gain":
        return model.importances("gain")
    return model.importances("count").astype(np.int32)


def _threads_among(parameters: Mapping[str, Any]) -> int | None:
    """LightGBM's `predict` takes any parameter, though few bear on it."""
    if unknown := parameters.keys() - LIGHTGBM.own_values(parameters).keys():
        known = [*LIGHTGBM.defaults, *LIGHTGBM.other_names]
        raise UnknownParameterError(unknown_parameter("predict", unknown.pop(), known))
    for name, value in parameters.items():
        if refused := LIGHTGBM.refused.get(LIGHTGBM.main_name(name)):
            refused.check(name, value)
    threads: int | None = LIGHTGBM.value_of("n_jobs", parameters)
    return threads
