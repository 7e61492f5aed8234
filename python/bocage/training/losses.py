"""What LightGBM, XGBoost and scikit-learn call the engine's losses and metrics.

All else about a loss, such as its link, its outputs and its targets, is in `LossConfig.traits`.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from bocage import _core
from bocage.data.targets import Task

CUSTOM = "custom"  # the name of a Python function's loss


@dataclass(frozen=True)
class Loss:
    """The names that go with one of the engine's losses."""

    default_metric: str  # watched when none is named; in LightGBM's spelling where it has one
    xgboost_metric: str  # the same, as XGBoost chooses and spells it
    spellings: str = ""  # its other names, with spaces between them


LOSSES: Mapping[str, Loss] = {
    "squared_error": Loss(
        "l2",
        "rmse",
        "regression regression_l2 l2 mse mean_squared_error l2_root rmse root_mean_squared_error "
        "reg:squarederror reg:linear",
    ),
    "squared_log_error": Loss("rmsle", "rmsle", "reg:squaredlogerror"),
    "absolute_error": Loss(
        "l1", "mae", "regression_l1 l1 mae mean_absolute_error reg:absoluteerror"
    ),
    "huber": Loss("huber", "huber"),
    "pseudo_huber": Loss("pseudo_huber", "mphe", "reg:pseudohubererror"),
    "fair": Loss("fair", "fair"),
    "expectile": Loss("expectile", "expectile", "reg:expectileerror"),
    "quantile": Loss("quantile", "quantile", "reg:quantileerror"),
    "mape": Loss("mape", "mape", "mean_absolute_percentage_error"),
    "poisson": Loss("poisson", "poisson-nloglik", "count:poisson"),
    "gamma": Loss("gamma", "gamma-deviance", "reg:gamma"),
    "tweedie": Loss("tweedie", "tweedie-nloglik", "reg:tweedie"),
    "log_loss": Loss(
        "binary_logloss",
        "logloss",
        "binary cross_entropy xentropy binary:logistic reg:logistic",
    ),
    "raw_log_loss": Loss("binary_logloss", "logloss", "binary:logitraw"),
    "intensity": Loss(
        "cross_entropy_lambda", "cross_entropy_lambda", "cross_entropy_lambda xentlambda"
    ),
    "hinge": Loss("binary_error", "error", "binary:hinge"),
    "exponential": Loss("exponential", "exponential"),
    "softmax": Loss("multi_logloss", "mlogloss", "multiclass multi:softprob multi:softmax"),
    "one_vs_rest": Loss("multi_logloss", "mlogloss", "multiclassova multiclass_ova ova ovr"),
    "rank_ndcg": Loss("ndcg", "ndcg", "lambdarank rank:ndcg"),
    "rank_map": Loss("map", "map", "rank:map"),
    "rank_pairwise": Loss("ndcg", "ndcg", "rank:pairwise"),
    "rank_xendcg": Loss("ndcg", "ndcg", "xendcg xe_ndcg xe_ndcg_mart xendcg_mart"),
    "cox": Loss("cox", "cox-nloglik", "survival:cox coxph"),
    "aft": Loss("aft", "aft-nloglik", "survival:aft"),
}

#: Each of the engine's metrics, with its other names.
METRICS: Mapping[str, str] = {
    "squared_error": "l2 mse mean_squared_error regression regression_l2",
    "rmse": "l2_root root_mean_squared_error",
    "r2": "",
    "rmsle": "",
    "absolute_error": "l1 mae mean_absolute_error regression_l1",
    "mape": "mean_absolute_percentage_error",
    "clipped_mape": "",
    "quantile": "",
    "expectile": "",
    "fair": "",
    "huber": "",
    "pseudo_huber": "mphe",
    "poisson": "",
    "gamma": "gamma-nloglik",
    "tweedie": "tweedie-nloglik",
    "poisson_likelihood": "poisson-nloglik",
    "poisson_deviance": "",
    "gamma_deviance": "gamma-deviance",
    "tweedie_deviance": "",
    "log_loss": "logloss mlogloss binary_logloss multi_logloss binary multiclass softmax "
    "multiclassova multiclass_ova ova ovr cross_entropy xentropy",
    "kullback_leibler": "kldiv",
    "intensity": "cross_entropy_lambda xentlambda",
    "exponential": "",
    "error": "merror binary_error multi_error",
    "auc": "roc_auc",
    "auc_mu": "",
    "query_auc": "",
    "average_precision": "aucpr",
    "ndcg": "lambdarank rank_xendcg xendcg xe_ndcg xe_ndcg_mart xendcg_mart",
    "map": "mean_average_precision",
    "precision": "pre",
    "cox": "cox-nloglik",
    "aft": "aft-nloglik",
    "interval_accuracy": "interval-regression-accuracy",
    "concordance": "c_index",
}

#: These judge only the order of the scores, and need rows of two classes.
CURVE_METRICS = frozenset({"auc", "auc_mu", "average_precision"})
_RANKING_METRICS = frozenset({"ndcg", "map", "precision"})
_HIGHER_IS_BETTER = (
    _RANKING_METRICS | CURVE_METRICS | {"query_auc", "r2", "interval_accuracy", "concordance"}
)
#: The setting of the loss that a metric shares, and that an argument after "@" replaces.
_SETTING_OF_METRIC = {
    "quantile": "quantiles",
    "expectile": "quantiles",
    "huber": "huber_delta",
    "pseudo_huber": "huber_delta",
    "fair": "fair_width",
    "tweedie": "tweedie_power",
    "tweedie_deviance": "tweedie_power",
    "aft": "aft_scale",
}
_ALWAYS_SAVED = ("quantiles", "huber_delta", "tweedie_power")
_SAVED_IF_CHANGED = ("fair_width", "steepness", "fits_roots", "aft_noise", "aft_scale")
_TASK_OF_KIND: Mapping[str, Task] = {
    "numbers": "regression",
    "times": "regression",
    "shares": "classification",
    "two_classes": "classification",
    "classes": "classification",
    "relevance": "ranking",
}
_METRIC_PATTERN = re.compile(r"(?P<name>[^@]*?)(?:@(?P<argument>[0-9]*\.?[0-9]+))?(?P<minus>-?)")


@dataclass(frozen=True)
class Metric:
    """A metric that the engine computes."""

    label: str  # its key in the history of a fit
    config: _core.MetricConfig
    higher_is_better: bool


def loss_name(spelling: str) -> str:
    """The engine's name for a loss, from ours or a peer's."""
    return _look_up("loss", spelling, {name: loss.spellings for name, loss in LOSSES.items()})


def is_xgboost_spelling(spelling: Any) -> bool:
    return isinstance(spelling, str) and ":" in spelling


def traits_of(spelling: str) -> _core.LossTraits:
    """What a loss states about itself under its default settings."""
    return loss_of({"name": spelling if spelling == CUSTOM else loss_name(spelling)}).traits


def task_of(spelling: str) -> Task:
    """That of the estimators which a loss is meant for."""
    return _TASK_OF_KIND[traits_of(spelling).targets.name]


def ranks_queries(settings: Mapping[str, Any]) -> bool:
    """Whether a `Model.loss` is one for ranking. A model may have none, or a user's own."""
    return settings.get("name") in LOSSES and task_of(settings["name"]) == "ranking"


def loss_settings(loss: _core.LossConfig) -> dict[str, Any]:
    """A loss in plain values, for a model file."""
    plain, in_use = _core.LossConfig(), loss.traits.settings
    changed = [
        each
        for each in _SAVED_IF_CHANGED
        if each in in_use and getattr(loss, each) != getattr(plain, each)
    ]
    values = {key: getattr(loss, key) for key in ("name", "convention", *_ALWAYS_SAVED, *changed)}
    return {key: getattr(value, "name", value) for key, value in values.items()}


def loss_of(settings: Mapping[str, Any]) -> _core.LossConfig:
    """The inverse of `loss_settings`."""
    loss = _core.LossConfig()
    for key, value in settings.items():
        choices = getattr(type(getattr(loss, key)), "__members__", None)
        setattr(loss, key, choices[value] if choices else value)
    return loss


def has_moving_delta(loss: _core.LossConfig) -> bool:
    """Whether it is scikit-learn's Huber loss, whose delta is a quantile of the residuals."""
    return loss.name == "huber" and loss.convention == _core.Convention.sklearn


def default_metric(loss: _core.LossConfig) -> str:
    """The metric to watch when none is named. A custom loss takes that of the usual one."""
    name = loss.name
    if name == CUSTOM:
        name = {0: "squared_error", 2: "log_loss"}.get(loss.classes, "softmax")
    entry = LOSSES["absolute_error" if has_moving_delta(loss) else name]
    if loss.convention != _core.Convention.xgboost:
        return entry.default_metric
    if "tweedie_power" in loss.traits.settings:
        return f"{entry.xgboost_metric}@{loss.tweedie_power:g}"
    if "rank_truncation" in loss.traits.settings and loss.rank_truncation:
        return f"{entry.xgboost_metric}@{loss.rank_truncation}"
    return entry.xgboost_metric


def metric_name(spelling: str) -> str | None:
    """The engine's name for a metric, with any argument left out. None if it has no such metric."""
    parts = _METRIC_PATTERN.fullmatch(spelling)
    return _main_names(METRICS).get(parts["name"].lower()) if parts else None


def settings_of_metrics(metrics: Any) -> set[str]:
    """The settings of losses that a metric, or a list of them, may read."""
    listed = metrics if isinstance(metrics, list | tuple | set) else [metrics]
    spellings = ",".join(each for each in listed if isinstance(each, str)).split(",")
    return {_SETTING_OF_METRIC.get(metric_name(each.strip()) or "", "") for each in spellings}


def parse_metric(
    spelling: str, loss: _core.LossConfig, eval_at: Iterable[int] = ()
) -> list[Metric]:
    """The metrics that one name stands for, with the settings of `loss` by default.

    A name may have an argument, as in ``ndcg@5``, ``error@0.7`` or ``huber@2``. A ranking metric
    without one stands for a metric at each of `eval_at`. If it ends in ``-``, a query without a
    relevant row scores 0, and not 1.
    """
    parts = _METRIC_PATTERN.fullmatch(spelling) if isinstance(spelling, str) else None
    if parts is None:
        raise ValueError(f"The metric {spelling!r} is not a name such as 'auc' or 'ndcg@5'.")
    name = _look_up("metric", parts["name"], METRICS)
    if parts["minus"] and name not in _RANKING_METRICS:
        raise ValueError(f"Only a ranking metric may end in '-', and {spelling!r} is not one.")
    if name in _RANKING_METRICS and parts["argument"] is None:
        at_positions = [f"{parts['name']}@{top}{parts['minus']}" for top in eval_at]
        if at_positions:
            return [metric for each in at_positions for metric in parse_metric(each, loss)]

    config = _core.MetricConfig(loss)
    config.name = _as_the_peer_means_it(name, loss)
    config.empty_query_score = 0 if parts["minus"] else 1
    if parts["argument"] is not None:
        multiclass = loss.classes > 2 or loss.traits.targets == _core.TargetKind.classes
        _set_argument(config, float(parts["argument"]), spelling, multiclass=multiclass)
    return [Metric(spelling, config, name in _HIGHER_IS_BETTER)]


def _as_the_peer_means_it(metric: str, loss: _core.LossConfig) -> str:
    if metric == "mape" and loss.convention == _core.Convention.lightgbm:
        return "clipped_mape"
    ranks_queries = loss.traits.targets == _core.TargetKind.relevance
    if metric == "auc" and loss.convention == _core.Convention.xgboost and ranks_queries:
        return "query_auc"
    return metric


def _set_argument(
    config: _core.MetricConfig, argument: float, spelling: str, *, multiclass: bool
) -> None:
    if config.name in _RANKING_METRICS or (config.name == "error" and multiclass):
        if not (argument.is_integer() and 1 <= argument <= _core.MAX_ROWS):
            raise ValueError(f"The metric {spelling!r} needs a whole number from 1 after '@'.")
        config.top = int(argument)
    elif config.name == "error":
        config.threshold = argument
    elif setting := _SETTING_OF_METRIC.get(config.name):
        setattr(config, setting, [argument] if setting == "quantiles" else argument)
    else:
        raise ValueError(f"The metric {spelling!r} takes no argument. Remove the part from '@'.")


def _main_names(table: Mapping[str, str]) -> dict[str, str]:
    return {each: name for name, others in table.items() for each in (name, *others.split())}


def _look_up(kind: str, spelling: str, table: Mapping[str, str]) -> str:
    names = _main_names(table)
    key = str(spelling).lower()
    if key in names:
        return names[key]
    nearest = difflib.get_close_matches(key, names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise ValueError(
        f"There is no {kind} named {spelling!r}.{hint} Choose from {', '.join(table)}."
    )
