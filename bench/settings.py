"""One model's settings, and their spelling in each library's vocabulary.

Every limit that shapes a tree is spelled out, because the defaults differ. What has no common
spelling stays at each library's default: how categories are split, and the softmax hessian.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

Parameters = dict[str, Any]
Method = Literal["hist", "exact", "gbdt", "forest", "extra_trees", "bagging", "defaults"]

L2 = 1.0
MIN_HESSIAN = 1.0
MIN_ROWS = 1  # XGBoost has no limit on a leaf's rows


@dataclass(frozen=True)
class Settings:
    #: "defaults" leaves each library to itself, and stands for AutoBoost in bocage.
    method: Method = "hist"
    rounds: int = 100
    #: With `leaves` a booster grows leaf-wise (our LGBM classes), else level-wise (XGB).
    leaves: int | None = None
    depth: int | None = None
    rate: float = 0.1
    bins: int = 255
    subsample: float = 1.0
    colsample: float = 1.0
    #: Score the test rows after every round.
    validation: bool = False
    #: test_loss(y, predictions), where the task's usual loss is not the one trained.
    test_loss: Callable[[Any, Any], float] | None = None
    #: Further parameters by vocabulary. bocage takes those of its namesake, and then its own.
    lightgbm: Parameters = field(default_factory=dict)
    xgboost: Parameters = field(default_factory=dict)
    catboost: Parameters = field(default_factory=dict)
    sklearn: Parameters = field(default_factory=dict)
    bocage: Parameters = field(default_factory=dict)


LEAF_WISE = Settings(leaves=31)
LEVEL_WISE = Settings(depth=6)
GROWTH_ORDERS = {"leaf-wise": LEAF_WISE, "level-wise": LEVEL_WISE}


def lightgbm_parameters(settings: Settings) -> Parameters:
    if settings.method == "defaults":
        return settings.lightgbm
    return {
        "n_estimators": settings.rounds,
        "learning_rate": settings.rate,
        # With room for every leaf of that depth, leaf-wise growth makes the level-wise tree.
        "num_leaves": settings.leaves or 2 ** (settings.depth or 0),
        "max_depth": settings.depth or -1,
        "max_bin": settings.bins,
        "reg_lambda": L2,
        "min_child_weight": MIN_HESSIAN,
        "min_child_samples": MIN_ROWS,
        "subsample": settings.subsample,
        "subsample_freq": int(settings.subsample < 1),
        "colsample_bytree": settings.colsample,
    } | settings.lightgbm


def xgboost_parameters(settings: Settings) -> Parameters:
    if settings.method == "defaults":
        return settings.xgboost
    return {
        "n_estimators": settings.rounds,
        "learning_rate": settings.rate,
        "tree_method": settings.method,
        "grow_policy": "lossguide" if settings.leaves else "depthwise",
        "max_leaves": settings.leaves or 0,
        "max_depth": settings.depth or 0,
        "max_bin": settings.bins,
        "reg_lambda": L2,
        "min_child_weight": MIN_HESSIAN,
        "subsample": settings.subsample,
        "colsample_bytree": settings.colsample,
    } | settings.xgboost


def catboost_parameters(settings: Settings) -> Parameters:
    """A level-wise tree is CatBoost's symmetric tree of that depth, the kind it is fastest on."""
    if settings.method == "defaults":
        return settings.catboost
    shape: Parameters = {"depth": settings.depth or 16}
    if settings.leaves:
        shape |= {"grow_policy": "Lossguide", "max_leaves": settings.leaves}
    sampling: Parameters = {"bootstrap_type": "No"}
    if settings.subsample < 1:
        sampling = {"bootstrap_type": "Bernoulli", "subsample": settings.subsample}
    return {
        "iterations": settings.rounds,
        "learning_rate": settings.rate,
        "border_count": settings.bins - 1,
        "l2_leaf_reg": L2,
        "rsm": settings.colsample,
        "boosting_type": "Plain",
        "leaf_estimation_iterations": 1,
        "random_strength": 0,
        "use_best_model": False,
        **shape,
        **sampling,
    } | settings.catboost


def sklearn_parameters(settings: Settings) -> Parameters:
    trees = {"n_estimators": settings.rounds}
    shape = {"max_leaf_nodes": settings.leaves, "max_depth": settings.depth}
    parameters: Parameters
    match settings.method:
        case "hist":
            parameters = shape | {
                "max_iter": settings.rounds,
                "learning_rate": settings.rate,
                "max_bins": settings.bins,
                "l2_regularization": L2,
                "min_samples_leaf": MIN_ROWS,
                "early_stopping": False,
            }
        case "gbdt":
            parameters = {"learning_rate": settings.rate, "subsample": settings.subsample}
            parameters |= trees | shape
        case "forest" | "extra_trees":
            parameters = trees | shape
        case "bagging":
            parameters = trees
        case _:
            raise ValueError(f"scikit-learn has no method {settings.method!r}.")
    return parameters | settings.sklearn
