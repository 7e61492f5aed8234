"""Every loss, sampler and constraint, and validation, against LightGBM and XGBoost.

A peer runs a case if it has the option. Ours is the LGBM class where LightGBM has it.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import xlogy
from sklearn import metrics

from bench.case import Case
from bench.data import Parquet, Source
from bench.libraries import LIGHTGBM, XGBOOST
from bench.settings import LEAF_WISE, LEVEL_WISE, Parameters
from bench.synthetic import Synthetic

ROWS, FEATURES = 100_000, 28
QUANTILES = [0.1, 0.5, 0.9]


def upper_pinball_loss(y: np.ndarray, predictions: np.ndarray) -> float:
    return metrics.mean_pinball_loss(y, predictions, alpha=QUANTILES[-1])


def several_pinball_losses(y: np.ndarray, predictions: np.ndarray) -> float:
    columns = zip(QUANTILES, predictions.T, strict=True)
    return sum(metrics.mean_pinball_loss(y, column, alpha=alpha) for alpha, column in columns)


def tweedie_deviance(y: np.ndarray, predictions: np.ndarray) -> float:
    return metrics.mean_tweedie_deviance(y, predictions, power=1.5)


def cross_entropy(y: np.ndarray, predictions: np.ndarray) -> float:
    return float(-np.mean(xlogy(y, predictions) + xlogy(1 - y, 1 - predictions)))


def squared_error_gradients(y: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return scores - y, np.ones_like(scores)


def table(task: str, outputs: int = 1) -> Synthetic:
    return Synthetic(ROWS // outputs, FEATURES, task=task, outputs=outputs)


def option(
    group: str,
    name: str,
    data: Source,
    lightgbm: Parameters | None,
    xgboost: Parameters | None,
    **changes: Any,
) -> Case:
    settings = LEVEL_WISE if lightgbm is None else LEAF_WISE
    settings = replace(settings, lightgbm=lightgbm or {}, xgboost=xgboost or {}, **changes)
    spellings = ((LIGHTGBM, lightgbm), (XGBOOST, xgboost))
    return Case(group, name, data, settings, tuple(p for p, own in spellings if own is not None))


def objective(name: Any, **parameters: Any) -> Parameters:
    return {"objective": name, **parameters}


# XGBoost's Poisson objective defaults to the damping of LightGBM's `poisson_max_delta_step`.
POISSON = (objective("poisson"), objective("count:poisson"), metrics.mean_poisson_deviance)
TWEEDIE = (objective("tweedie"), objective("reg:tweedie"), tweedie_deviance)
QUANTILE = (
    objective("quantile", alpha=QUANTILES[-1]),
    objective("reg:quantileerror", quantile_alpha=QUANTILES[-1]),
    upper_pinball_loss,
)
NDCG = (
    objective("lambdarank", lambdarank_truncation_level=30),
    objective("rank:ndcg", lambdarank_pair_method="topk", lambdarank_num_pair_per_sample=30),
    None,
)
Loss = tuple[Parameters | None, Parameters | None, Any]


def loss_case(group: str, name: str, data: Source, loss: Loss) -> Case:
    lightgbm, xgboost, test_loss = loss
    return option(group, name, data, lightgbm, xgboost, test_loss=test_loss)


def loss_cases() -> Iterator[Case]:
    absolute, own = metrics.mean_absolute_error, objective(squared_error_gradients)
    quantiles = objective("reg:quantileerror", quantile_alpha=QUANTILES)
    percentage, gamma = metrics.mean_absolute_percentage_error, metrics.mean_gamma_deviance
    losses: dict[str, tuple[str, Loss]] = {
        "squared error": ("regression", ({}, {}, None)),
        "absolute": ("regression", (objective("l1"), objective("reg:absoluteerror"), absolute)),
        "Huber": ("regression", (objective("huber"), None, absolute)),
        "pseudo-Huber": ("regression", (None, objective("reg:pseudohubererror"), absolute)),
        "quantile": ("regression", QUANTILE),
        "three quantiles": ("regression", (None, quantiles, several_pinball_losses)),
        "MAPE": ("positive", (objective("mape"), None, percentage)),
        "Poisson": ("counts", POISSON),
        "gamma": ("positive", (objective("gamma"), objective("reg:gamma"), gamma)),
        "Tweedie": ("claims", TWEEDIE),
        "log loss on probabilities": (
            "probability",
            (objective("cross_entropy"), objective("reg:logistic"), cross_entropy),
        ),
        "a Python callable": ("regression", (own, own | {"base_score": 0.0}, None)),
        "class weights": ("binary", ({"scale_pos_weight": 3}, {"scale_pos_weight": 3}, None)),
        "NDCG": ("ranking", NDCG),
        "MAP": ("binary ranking", (None, objective("rank:map"), None)),
        "pairwise": ("ranking", (None, objective("rank:pairwise"), None)),
    }
    for name, (task, loss) in losses.items():
        yield loss_case("losses", name, table(task), loss)
    yield option("losses", "three outputs", table("regression", 3), None, {})
    yield option("losses", "three labels", table("multilabel", 3), None, {})


def sampler_and_constraint_cases() -> Iterator[Case]:
    signs = [1, -1, 1, -1] + [0] * (FEATURES - 4)
    groups = [list(range(start, start + 7)) for start in range(0, FEATURES, 7)]
    options: dict[str, tuple[Parameters | None, Parameters | None]] = {
        "half of the rows": ({"subsample": 0.5, "subsample_freq": 1}, {"subsample": 0.5}),
        "half of the columns a node": ({"feature_fraction_bynode": 0.5}, {"colsample_bynode": 0.5}),
        "GOSS": ({"data_sample_strategy": "goss"}, None),
        "minimal-variance sampling": (
            None,
            {"sampling_method": "gradient_based", "subsample": 0.3},
        ),
        "path smoothing": ({"path_smooth": 10.0}, None),
        "extra-random thresholds": ({"extra_trees": True}, None),
        "max_delta_step": ({"max_delta_step": 0.5}, {"max_delta_step": 0.5}),
        "monotone": ({"monotone_constraints": signs}, {"monotone_constraints": tuple(signs)}),
        "interactions": (
            {"interaction_constraints": groups},
            {"interaction_constraints": str(groups)},
        ),
    }
    group = "samplers and constraints"
    for name, (lightgbm, xgboost) in options.items():
        yield option(group, name, table("binary"), lightgbm, xgboost)
    dart = {"booster": "dart", "rate_drop": 0.1, "skip_drop": 0.5}
    yield option(group, "DART", table("binary"), {"boosting_type": "dart"}, dart, rounds=50)


def validation_cases() -> Iterator[Case]:
    for name, task, lightgbm, xgboost in (
        ("log loss", "binary", {"metric": "binary_logloss"}, {"eval_metric": "logloss"}),
        ("AUC", "binary", {"metric": "auc"}, {"eval_metric": "auc"}),
        ("RMSE", "regression", {"metric": "rmse"}, {"eval_metric": "rmse"}),
        ("NDCG", "ranking", NDCG[0], NDCG[1]),
    ):
        yield option("validation", name, table(task), lightgbm, xgboost, validation=True)


def real_cases(real: dict[str, Parquet]) -> Iterator[Case]:
    for name, exposure, loss, splits in (
        ("fremtpl2", "Exposure", POISSON, 1),
        ("bemtpl97", None, TWEEDIE, 1),
        ("diamonds", None, QUANTILE, 1),
        ("rank_sample", None, NDCG, 5),
    ):
        if name in real:
            case = loss_case("real sets", name, replace(real[name], exposure=exposure), loss)
            yield replace(case, splits=splits)


def cases(real: dict[str, Parquet]) -> Iterator[Case]:
    yield from loss_cases()
    yield from sampler_and_constraint_cases()
    yield from validation_cases()
    yield from real_cases(real)
