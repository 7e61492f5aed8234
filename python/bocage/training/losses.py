"""The engine's losses and metrics, and what LightGBM, XGBoost and scikit-learn call them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from bocage import _core
from bocage.data.targets import Task


@dataclass(frozen=True)
class Loss:
    """One of the engine's losses."""

    task: Task  # of the estimators that it is meant for
    default_metric: str  # watched when none is named; in LightGBM's spelling where it has one
    xgboost_metric: str  # the same, as XGBoost chooses and spells it
    spellings: str = ""  # its other names, with spaces between them


LOSSES: Mapping[str, Loss] = {
    "squared_error": Loss(
        "regression",
        "l2",
        "rmse",
        "regression regression_l2 l2 mse mean_squared_error l2_root rmse root_mean_squared_error "
        "reg:squarederror reg:linear",
    ),
    "absolute_error": Loss(
        "regression", "l1", "mae", "regression_l1 l1 mae mean_absolute_error reg:absoluteerror"
    ),
    "huber": Loss("regression", "huber", "huber"),
    "pseudo_huber": Loss("regression", "pseudo_huber", "mphe", "reg:pseudohubererror"),
    "quantile": Loss("regression", "quantile", "quantile", "reg:quantileerror"),
    "mape": Loss("regression", "mape", "mape", "mean_absolute_percentage_error"),
    "poisson": Loss("regression", "poisson", "poisson-nloglik", "count:poisson"),
    "gamma": Loss("regression", "gamma", "gamma-deviance", "reg:gamma"),
    "tweedie": Loss("regression", "tweedie", "tweedie-nloglik", "reg:tweedie"),
    "log_loss": Loss(
        "classification",
        "binary_logloss",
        "logloss",
        "binary cross_entropy xentropy binary:logistic reg:logistic",
    ),
    "exponential": Loss("classification", "exponential", "exponential"),
    "softmax": Loss(
        "classification", "multi_logloss", "mlogloss", "multiclass multi:softprob multi:softmax"
    ),
    "rank_ndcg": Loss("ranking", "ndcg", "ndcg", "lambdarank rank:ndcg"),
    "rank_map": Loss("ranking", "map", "map", "rank:map"),
    "rank_pairwise": Loss("ranking", "ndcg", "ndcg", "rank:pairwise"),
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
    "cross_entropy xentropy",
    "exponential": "",
    "error": "merror binary_error multi_error",
    "auc": "roc_auc",
    "average_precision": "aucpr",
    "ndcg": "lambdarank",
    "map": "mean_average_precision",
    "precision": "pre",
}

_RANKING_METRICS = frozenset({"ndcg", "map", "precision"})
_HIGHER_IS_BETTER = _RANKING_METRICS | {"auc", "average_precision", "r2"}
_LOSS_SETTINGS = ("quantiles", "huber_delta", "tweedie_power")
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


def loss_settings(loss: _core.LossConfig) -> dict[str, Any]:
    """A loss in plain values, for a model file."""
    settings = {setting: getattr(loss, setting) for setting in _LOSS_SETTINGS}
    return {"name": loss.name, "convention": loss.convention.name, **settings}


def raw_score(loss: _core.LossConfig, prediction: float) -> float:
    """The raw score of a mean or a probability. A loss not named here takes it as it is."""
    if loss.name in ("poisson", "gamma", "tweedie"):
        if not prediction > 0:
            raise ValueError(f"base_score must be above 0 for {loss.name}, not {prediction}.")
        return _core.portable_log(prediction)
    if loss.name in ("log_loss", "exponential"):
        if not 0 < prediction < 1:
            raise ValueError(
                f"base_score must be between 0 and 1 for {loss.name}, not {prediction}."
            )
        log_odds = _core.portable_log(prediction / (1 - prediction))
        return log_odds if loss.name == "log_loss" else log_odds / 2
    return prediction


def default_metric(loss: _core.LossConfig) -> str:
    """The metric to watch when none is named. A custom loss takes that of the usual one."""
    name = loss.name
    if name == "custom":
        name = {0: "squared_error", 2: "log_loss"}.get(loss.classes, "softmax")
    if name == "huber" and loss.convention == _core.Convention.sklearn:
        name = "absolute_error"  # its delta moves, so its rounds cannot be compared
    entry = LOSSES[name]
    if loss.convention != _core.Convention.xgboost:
        return entry.default_metric
    if name == "tweedie":
        return f"{entry.xgboost_metric}@{loss.tweedie_power:g}"
    if entry.task == "ranking" and loss.rank_truncation:
        return f"{entry.xgboost_metric}@{loss.rank_truncation}"
    return entry.xgboost_metric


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

    config = _core.MetricConfig()
    clipped = name == "mape" and loss.convention == _core.Convention.lightgbm
    config.name = "clipped_mape" if clipped else name
    for setting in (*_LOSS_SETTINGS, "rank_gain"):
        setattr(config, setting, getattr(loss, setting))
    config.empty_query_score = 0 if parts["minus"] else 1
    if parts["argument"] is not None:
        _set_argument(config, float(parts["argument"]), spelling, multiclass=loss.classes > 2)
    return [Metric(spelling, config, name in _HIGHER_IS_BETTER)]


def _set_argument(
    config: _core.MetricConfig, argument: float, spelling: str, *, multiclass: bool
) -> None:
    if config.name in _RANKING_METRICS or (config.name == "error" and multiclass):
        if not (argument.is_integer() and 1 <= argument <= _core.MAX_ROWS):
            raise ValueError(f"The metric {spelling!r} needs a whole number from 1 after '@'.")
        config.top = int(argument)
    elif config.name == "error":
        config.threshold = argument
    elif config.name == "quantile":
        config.quantiles = [argument]
    elif config.name in ("huber", "pseudo_huber"):
        config.huber_delta = argument
    elif config.name in ("tweedie", "tweedie_deviance"):
        config.tweedie_power = argument
    else:
        raise ValueError(f"The metric {spelling!r} takes no argument. Remove the part from '@'.")


def _look_up(kind: str, spelling: str, table: Mapping[str, str]) -> str:
    names = {each: name for name, others in table.items() for each in (name, *others.split())}
    key = str(spelling).lower()
    if key in names:
        return names[key]
    nearest = difflib.get_close_matches(key, names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise ValueError(
        f"There is no {kind} named {spelling!r}.{hint} Choose from {', '.join(table)}."
    )
