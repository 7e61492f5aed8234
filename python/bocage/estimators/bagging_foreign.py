"""Bagging of estimators that are not bocage's trees, which scikit-learn already does well."""

import copy
import dataclasses
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from bocage.data.targets import Examples, read_examples, read_rows
from bocage.dataset import Dataset, plain_rows
from bocage.estimators.forest_settings import HEAVIEST_DRAW, checked_parameters, draw_count

_SHARED = (
    *("estimator", "n_estimators", "max_features", "bootstrap", "bootstrap_features"),
    *("oob_score", "warm_start", "n_jobs", "verbose"),
)
_FOR_OWN_TREES = (
    *("tree_method", "max_bins", "categorical_features", "oob_importance", "quantile_forest"),
)


def fit_foreign_bagging(bagging: Any, X: Any, y: Any, sample_weight: Any, comm: Any) -> Any:
    """scikit-learn's bagging estimator, fitted with the parameters of ours."""
    from sklearn.ensemble import BaggingClassifier, BaggingRegressor

    parameters = checked_parameters(vars(bagging))
    _refuse_tree_options(bagging, parameters, comm)
    if isinstance(X, Dataset) and X.categorical_feature is not None:
        raise ValueError("categorical_feature is for bocage's own trees. Leave it out.")
    X, y, sample_weight = plain_rows(X, y, sample_weight)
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
        foreign = BaggingClassifier() if has_labels else BaggingRegressor()
    y, weights = _with_weightless_rows(examples, X, y)
    rows_to_draw = len(y) if bagging.bootstrap else len(examples)
    foreign.set_params(
        **{name: parameters[name] for name in _SHARED},
        max_samples=draw_count(parameters["max_samples"], rows_to_draw, bagging.bootstrap),
        random_state=bagging._seed() % 2**32,
    )
    return foreign.fit(X, y, sample_weight=weights)


def _with_weightless_rows(examples: Examples, X: Any, y: Any) -> tuple[Any, np.ndarray | None]:
    """Targets and weights for every row of X, so that row numbers stay the caller's."""
    if examples.positions is None:
        return examples.y, examples.weights
    y = read_rows(y, "y", X)
    weights = np.zeros(len(y))
    weights[examples.positions] = examples.weights
    return y.reshape(len(y), *examples.y.shape[1:]), weights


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
