"""From scikit-learn's forest and bagging parameters to the engine's configuration."""

import warnings
from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from bocage import _core
from bocage.data import Schema
from bocage.support.ranges import (
    FLAG,
    NON_NEGATIVE,
    NONE,
    POSITIVE,
    SHARE,
    Number,
    OneOf,
    Range,
    Whole,
)
from bocage.training.constraints import monotone_signs
from bocage.training.tree_limits import (
    MAX_DEPTH,
    MAX_FEATURES,
    MIN_SAMPLES_LEAF,
    MIN_SAMPLES_SPLIT,
    feature_count,
    row_count,
)

DEFAULT_BINS = 255

HEAVIEST_DRAW = 100
"""No row is drawn more often than this many median rows."""

_CLASS_IMPURITIES = {"gini": "gini", "entropy": "entropy", "log_loss": "entropy"}
# Friedman's criterion ranks splits as squared error does.
_NUMBER_IMPURITIES = {
    "squared_error": "squared_error",
    "friedman_mse": "squared_error",
    "absolute_error": "absolute_error",
    "poisson": "poisson",
}

_RANGES: dict[str, Range] = {
    "n_estimators": Whole(1, 10_000_000),
    "max_depth": MAX_DEPTH,
    "min_samples_split": MIN_SAMPLES_SPLIT,
    "min_samples_leaf": MIN_SAMPLES_LEAF,
    "min_weight_fraction_leaf": Number(0, 0.5),
    "max_features": MAX_FEATURES,
    "max_leaf_nodes": Whole(2) | NONE,
    "min_impurity_decrease": NON_NEGATIVE,
    "ccp_alpha": NON_NEGATIVE,
    "max_samples": Whole(1, _core.MAX_ROWS) | POSITIVE | NONE,
    "tree_method": OneOf("auto", "exact", "hist"),
    "max_bins": Whole(2, _core.MAX_BINS),
    "verbose": Whole(-1) | FLAG,
    **dict.fromkeys(
        ("bootstrap", "bootstrap_features", "warm_start", "oob_importance", "quantile_forest"), FLAG
    ),
}


def checked_parameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """An estimator's parameters as plain Python values, each within its range."""
    checked = {
        name: _RANGES[name].check(name, value) if name in _RANGES else value
        for name, value in parameters.items()
    }
    if not callable(checked["oob_score"]):
        FLAG.check("oob_score", checked["oob_score"])
    if isinstance(checked["max_samples"], Integral):
        Whole(1, _core.MAX_ROWS).check("max_samples", checked["max_samples"])
    for name in ("oob_score", "oob_importance"):
        if checked[name] and not checked["bootstrap"]:
            raise ValueError(f"Out of bag estimation ({name}) is only available if bootstrap=True.")
    return checked


class ForestFamily(NamedTuple):
    """What is left to chance besides the rows."""

    features_by_node: bool  # otherwise each tree has one draw of them, and grows to its full size
    random_thresholds: bool = False

    def configure(
        self, config: _core.ForestConfig, parameters: Mapping[str, Any], schema: Schema, rows: int
    ) -> None:
        config.random_thresholds = self.random_thresholds
        if self.features_by_node:
            _set_tree_shape(config, parameters, schema, rows)
            return
        features = schema.features
        wanted = (Whole(1, features) | SHARE).check("max_features", parameters["max_features"])
        config.impurity = _core.Impurity.gini if config.classes else _core.Impurity.squared_error
        config.node_features, config.tree_features = features, feature_count(wanted, features)
        config.tree_features_with_replacement = parameters["bootstrap_features"]


BAGGED_TREES = ForestFamily(features_by_node=False)
RANDOM_FOREST = ForestFamily(features_by_node=True)
EXTRA_TREES = ForestFamily(features_by_node=True, random_thresholds=True)


def _set_tree_shape(
    config: _core.ForestConfig, parameters: Mapping[str, Any], schema: Schema, rows: int
) -> None:
    if parameters["max_samples"] is not None and not parameters["bootstrap"]:
        raise ValueError("max_samples needs bootstrap=True. Set that, or max_samples=None.")
    config.impurity = _impurity(parameters["criterion"], bool(config.classes))
    config.tree_features = schema.features
    config.node_features = feature_count(parameters["max_features"], schema.features)
    config.max_depth = parameters["max_depth"] or 0
    config.max_leaves = parameters["max_leaf_nodes"] or 0
    config.min_split_rows = max(2, row_count(parameters["min_samples_split"], rows))
    config.min_leaf_rows = row_count(parameters["min_samples_leaf"], rows)
    config.min_leaf_weight = parameters["min_weight_fraction_leaf"]
    config.min_decrease = parameters["min_impurity_decrease"]
    config.leaf_cost = parameters["ccp_alpha"]
    config.monotone = monotone_signs(parameters["monotonic_cst"], schema, "monotonic_cst")


def bin_limit(parameters: Mapping[str, Any]) -> int:
    """The most codes that a column may have, or 0 if every distinct value is to have its own."""
    if parameters["tree_method"] == "hist":
        return int(parameters["max_bins"])
    if parameters["max_bins"] != DEFAULT_BINS:
        warnings.warn(
            f"max_bins={parameters['max_bins']} has no effect, since splits are exact. Set "
            "tree_method='hist' to use bins.",
            UserWarning,
            stacklevel=5,
        )
    return 0


def draw_count(max_samples: float | None, rows: int, bootstrap: bool) -> int:
    """How many rows are drawn for each estimator."""
    if max_samples is None:
        return rows
    draws = max(int(max_samples * rows), 1) if isinstance(max_samples, float) else max_samples
    most = _core.MAX_ROWS if bootstrap else rows
    if draws > most:
        raise ValueError(
            f"max_samples={max_samples} asks for {draws:,} rows, but at most {most:,} can be drawn "
            f"with bootstrap={bootstrap}."
        )
    return draws


def divide_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Express weights as odds of being drawn, times a factor on the rows that are drawn.

    As in scikit-learn, weights set the odds. But one very heavy row would then fill every bag and
    leave nothing to learn from, so its odds are capped and its factor makes up the difference.
    """
    cap = HEAVIEST_DRAW * np.median(weights)
    odds = np.minimum(weights, cap)
    return odds / odds.max(), weights / odds if weights.max() > cap else None


def _impurity(criterion: Any, is_classifier: bool) -> _core.Impurity:
    names = _CLASS_IMPURITIES if is_classifier else _NUMBER_IMPURITIES
    return _core.Impurity.__members__[names[OneOf(*names).check("criterion", criterion)]]
