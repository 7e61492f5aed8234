"""Bagging of estimators that are not bocage's trees, which scikit-learn already does well."""

import contextlib
import copy
import dataclasses
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble
from sklearn.base import is_classifier

from bocage.data import count_rows, take_rows
from bocage.data.rows import Rows
from bocage.data.targets import read_examples
from bocage.training.forest.fitting import check_plain_rows
from bocage.training.forest.settings import HEAVIEST_DRAW, draw_count

_SHARED = (
    *("estimator", "n_estimators", "max_features", "bootstrap", "bootstrap_features"),
    *("oob_score", "warm_start", "n_jobs", "verbose"),
)
_FOR_OWN_TREES = (
    *("tree_method", "max_bins", "categorical_features", "oob_importance", "quantile_forest"),
)


def foreign_class(bagging: Any) -> Any:
    return ensemble.BaggingClassifier if is_classifier(bagging) else ensemble.BaggingRegressor


def fit_foreign_bagging(
    bagging: Any, parameters: dict[str, Any], data: Rows, comm: Any, metadata: dict[str, Any]
) -> Any:
    """scikit-learn's bagging estimator, fitted with the parameters of ours."""
    check_plain_rows(data)
    _refuse_tree_options(bagging, parameters, comm)
    if data.categorical_feature is not None:
        raise ValueError("categorical_feature is for bocage's own trees. Leave it out.")
    X, y, sample_weight = data.X, data.y, data.sample_weight
    has_labels = is_classifier(bagging)
    examples = read_examples(X, y, sample_weight, labels=has_labels, multi_output=not has_labels)
    if examples.y.ndim > 1 and bagging.oob_score:
        raise ValueError(
            "oob_score with several targets is for bocage's own trees. Drop it, or set "
            "estimator=None."
        )
    if examples.weights is not None:
        _refuse_crowded_bags(examples.weights)
    if bagging.warm_start and "foreign_" in vars(bagging):
        foreign = copy.copy(bagging.foreign_)
        foreign.estimators_ = list(foreign.estimators_)
        foreign.estimators_features_ = list(foreign.estimators_features_)
    else:
        foreign = foreign_class(bagging)()
    draws = parameters["max_samples"]
    if examples.weights is None or not isinstance(draws, float):  # scikit-learn weighs a share
        draws = draw_count(draws, len(examples), bagging.bootstrap)
    foreign.set_params(
        **{name: parameters[name] for name in _SHARED},
        max_samples=draws,
        random_state=parameters["random_state"] % 2**32,
    )
    if metadata and examples.positions is not None:
        raise ValueError(f"{', '.join(metadata)} cannot go with rows of weight 0. Leave those out.")
    table = type(X)(examples.X) if sparse.issparse(X) else examples.X  # in the caller's format
    foreign.fit(table, examples.y, sample_weight=examples.weights, **metadata)
    foreign.kept_rows_ = examples.positions
    if examples.positions is not None and bagging.oob_score:
        _add_weightless_rows(foreign, X, examples.positions)
    return foreign


def _add_weightless_rows(foreign: Any, X: Any, kept: np.ndarray) -> None:
    """A row of weight 0 is in no bag, so every estimator predicts it out of bag."""
    name, method = "oob_prediction_", foreign.predict
    if is_classifier(foreign):
        name, method = "oob_decision_function_", foreign.predict_proba
    judged = getattr(foreign, name)
    answers = np.full((count_rows(X), *judged.shape[1:]), np.nan)
    dropped = np.setdiff1d(np.arange(len(answers)), kept)
    with contextlib.suppress(ValueError):  # such rows may hold what the estimator cannot read
        answers[dropped] = method(take_rows(X, dropped))
    answers[kept] = judged
    setattr(foreign, name, answers)


def _refuse_tree_options(bagging: Any, parameters: dict[str, Any], comm: Any) -> None:
    defaults = {field.name: field.default for field in dataclasses.fields(bagging)}
    given = [
        name
        for name in _FOR_OWN_TREES
        if not np.array_equal(parameters.get(name), defaults.get(name))  # type: ignore[arg-type]
    ]
    if comm is not None:
        given.append("comm")
    if callable(parameters["oob_score"]):
        given.append("A function for oob_score")
    if given:
        raise ValueError(f"{given[0]} is for bocage's own trees. Drop it, or set estimator=None.")


def _refuse_crowded_bags(weights: np.ndarray) -> None:
    heavy = weights > HEAVIEST_DRAW * np.median(weights)
    if weights[heavy].sum() > 9 * weights[~heavy].sum():
        raise ValueError(
            f"{np.count_nonzero(heavy)} rows hold over 90% of sample_weight, so the bags would "
            "hold little else. Cap the weights, or set estimator=None."
        )
