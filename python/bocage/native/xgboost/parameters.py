"""XGBoost's parameters: what each means here, and its documentation."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

from bocage.native.xgboost.signature import constructor
from bocage.support.ranges import NON_NEGATIVE, OneOf, Whole
from bocage.training.boosting.common_parameters import COMMON_PARAMETERS, MULTI_STRATEGY
from bocage.training.boosting.family import Choice, Convert, Family, Refused
from bocage.training.boosting.settings import DEFAULT_METRIC, Settings, as_list

IMPORTANCE_TYPES = ("weight", "gain", "cover", "total_gain", "total_cover")
#: What the estimators use themselves, and a `Booster` has no use for.
OF_ESTIMATORS = frozenset(
    {"n_estimators", "early_stopping_rounds", "callbacks", "importance_type"}
    | {"missing", "enable_categorical", "feature_types", "feature_weights"}
    | {"class_weight", "validation", "time_limit", "tree_learner", "verbose"}
)
FEATURE_TYPE = OneOf("c", "q", "float", "int", "i")
_TREE_DEFAULTS = {"learning_rate": 0.3, "l2": 1.0}
_HISTOGRAM_UPDATERS = ("grow_quantile_histmaker", "grow_histmaker", "grow_gpu_hist")


def _feature_types(name: str, types: Any) -> dict[str, Any]:
    kinds = [FEATURE_TYPE.check(f"Each of {name}", kind) for kind in as_list(types)]
    return {"categorical": [feature for feature, kind in enumerate(kinds) if kind == "c"] or None}


def _max_delta_step(name: str, limit: Any) -> dict[str, Any]:
    limit = NON_NEGATIVE.check(name, limit)
    return {"max_step": limit, "poisson_damping": min(limit, 100)}


def _eval_metric(name: str, metrics: Any) -> dict[str, Any]:
    return {"metrics": [DEFAULT_METRIC, metrics] if callable(metrics) else metrics}


def _missing(name: str, marker: Any) -> dict[str, Any]:
    if not isinstance(marker, Real):
        raise ValueError(f"{name} must be a number or NaN; got {marker!r}.")
    return {"missing": float(marker) if marker == marker else None}


def _adjusted(settings: Settings, parameters: Mapping[str, Any]) -> Settings:
    if XGBOOST.value_of("disable_default_eval_metric", parameters):
        named = [metric for metric in as_list(settings.metrics) if metric != DEFAULT_METRIC]
        settings = replace(settings, metrics=named or "none")
    # Whatever `booster` says, trees are dropped if and only if these ask for it.
    drops = settings.step != "linear" and (settings.drop_rate or settings.drop_at_least_one)
    return replace(settings, dart=True) if drops else settings


XGBOOST = Family(
    fixed={
        "convention": "xgboost",
        "prune_exact_trees": True,
        "last_metric_decides": True,
        "default_metrics": {"reg:logistic": "rmse"},
    },
    parameters={
        "tree_method": Choice(
            {"auto": {}, "hist": {}, "approx": {}, "gpu_hist": {}, "exact": {"step": "exact"}}
        ),
        "updater": Choice(
            {
                **{name: {"step": "hist"} for name in _HISTOGRAM_UPDATERS},
                "grow_colmaker,prune": {"step": "exact"},
                "shotgun": {},
                "coord_descent": {},
            }
        ),
        "booster": Choice(
            {
                "gbtree": _TREE_DEFAULTS,
                "dart": _TREE_DEFAULTS,
                "gblinear": {"learning_rate": 0.5, "step": "linear"},
            }
        ),
        **COMMON_PARAMETERS,
        "max_depth": "max_depth",
        "max_leaves": "max_leaves",
        "max_bin": "max_bins",
        "grow_policy": Choice(
            {"depthwise": {"growth": "level_wise"}, "lossguide": {"growth": "leaf_wise"}}
        ),
        "gamma": "min_gain",
        "min_child_weight": "min_child_hessian",
        "max_delta_step": _max_delta_step,
        "reg_alpha": "l1",
        "reg_lambda": "l2",
        "sampling_method": Choice(
            {"uniform": {}, "gradient_based": {"sampling": "minimal_variance"}}
        ),
        "colsample_bytree": "features_per_tree",
        "colsample_bylevel": "features_per_level",
        "colsample_bynode": "features_per_node",
        "feature_weights": "feature_weights",
        "missing": _missing,
        "multi_strategy": MULTI_STRATEGY,
        "num_parallel_tree": "trees_per_output",
        "feature_types": _feature_types,
        "max_cat_to_onehot": Convert("max_one_hot", Whole(1), lambda levels: levels - 1),
        "max_cat_threshold": "max_category_set",
        "rate_drop": "drop_rate",
        "skip_drop": "skip_drop",
        "one_drop": "drop_at_least_one",
        "sample_type": Choice({"uniform": {}, "weighted": {"drop_by_weight": True}}),
        "normalize_type": Convert("drop_normalization", OneOf("tree", "forest")),
        "objective": "loss",
        "base_score": "base_score",
        "scale_pos_weight": "positive_weight",
        "class_weight": "class_weight",
        "quantile_alpha": "quantiles",
        "expectile_alpha": "quantiles",
        "huber_slope": "huber_delta",
        "tweedie_variance_power": "tweedie_power",
        "lambdarank_num_pair_per_sample": "rank_truncation",
        "lambdarank_normalization": "rank_normalize",
        "lambdarank_score_normalization": "rank_by_distance",
        "ndcg_exp_gain": "exponential_gain",
        "eval_metric": _eval_metric,
        "disable_default_eval_metric": Choice({True: {}, False: {}}),
        "callbacks": "callbacks",
        "importance_type": Choice({kind: {} for kind in IMPORTANCE_TYPES}),
    },
    aliases={
        "eta": "learning_rate",
        "alpha": "reg_alpha",
        "lambda": "reg_lambda",
        "min_split_loss": "gamma",
        "seed": "random_state",
        "nthread": "n_jobs",
    },
    inert=frozenset(
        """
        verbosity silent enable_categorical use_label_encoder validate_parameters num_class
        device gpu_id predictor max_cached_hist_node use_rmm use_cuda_async_pool
        seed_per_iteration
        """.split()  # noqa: SIM905
    ),
    refused={
        "feature_selector": Refused("Features are stepped in order.", ("cyclic",)),
        "top_k": Refused("Every feature is stepped.", (0,)),
        "process_type": Refused(harmless=("default",)),
        "refresh_leaf": Refused(harmless=(True,)),
        "lambdarank_pair_method": Refused("Pairs are taken from the top.", ("topk",)),
        "lambdarank_unbiased": Refused(harmless=(False,)),
        "lambdarank_bias_norm": Refused(harmless=(1, 2)),
    },
    reads_text=True,
    adjust=_adjusted,
    loss_parameters={
        "name": "objective",
        "quantiles": "quantile_alpha",
        "huber_delta": "huber_slope",
        "tweedie_power": "tweedie_variance_power",
        "aft_noise": "aft_loss_distribution",
        "aft_scale": "aft_loss_distribution_scale",
    },
).with_defaults_of(constructor)

PARAMETERS = """\
n_estimators : int, default=100
    The number of rounds.
booster : {"gbtree", "dart", "gblinear"}, default="gbtree"
    Trees, or a linear model. "dart" is "gbtree": `rate_drop` or `one_drop` turns DART on.
tree_method : {"auto", "hist", "exact"}, default="auto"
    Try splits between bins, which "auto" means, or between all distinct values.
learning_rate : float, optional
    Each step is multiplied by this. By default 0.3, and 0.5 for the linear booster.
max_depth, max_leaves : int, default=6 and 0
    The greatest depth of a tree, and its most leaves; 0 for no limit.
grow_policy : {"depthwise", "lossguide"}, default="depthwise"
    Split level by level, or the leaf with the best split first.
max_bin : int, default=256
    The most bins of a feature.
gamma : float, default=0
    The least gain that a split must bring.
min_child_weight : float, default=1
    The least sum of hessians in a leaf.
max_delta_step : float, optional
    The largest size of a leaf value, before the learning rate; by default, or at 0, no limit.
    The Poisson loss also multiplies its hessians by ``exp`` of this, or by default of 0.7.
reg_alpha, reg_lambda : float, optional
    The L1 and L2 penalties. By default 0 and 1, and both 0 for the linear booster.
subsample : float, default=1
    The share of rows that each tree is fitted on.
sampling_method : {"uniform", "gradient_based"}, default="uniform"
    Draw those rows with equal chances, or in proportion to their gradients.
colsample_bytree, colsample_bylevel, colsample_bynode : float, default=1
    The share of features for each tree; of those, for each level; of those, for each node.
feature_weights : array of shape (features,), optional
    Each feature's chance in those draws, relative to the others'.
missing : float, optional
    A number that stands for a missing value as NaN does, in `fit` and in every later prediction.
num_parallel_tree : int, default=1
    Trees fitted to the same gradients in each round, and averaged.
multi_strategy : {"one_output_per_tree", "multi_output_tree"}, default="one_output_per_tree"
    With several classes, labels, targets or quantiles: a tree for each in every round, or one
    tree whose leaves hold a value for each. That is far quicker, but cannot be monotone.
enable_categorical : bool, default=True
    Accepted for XGBoost's scripts. Text and categorical columns are always categories.
feature_types : list of str, optional
    "c" for each column to treat as categories, else "q". Text and categorical columns always
    are categories.
max_cat_to_onehot, max_cat_threshold : int, default=4 and 64
    Below the first number of levels, one is split from the rest. Otherwise a set of fewer
    than the second number is.
rate_drop, skip_drop : float, default=0
    DART's chance of dropping each earlier tree, and of dropping none.
one_drop : bool, default=False
    DART drops at least one tree.
sample_type : {"uniform", "weighted"}, default="uniform"
    Whether DART is likelier to drop heavier trees.
normalize_type : {"tree", "forest"}, default="tree"
    Whether DART's new trees weigh as much as one dropped tree, or as all of them.
objective : str or callable, optional
    The loss, by XGBoost's name or ours; by default squared error, log loss or "rank:ndcg".
    A function takes ``(y, raw_scores)`` and returns gradients and hessians.
base_score : float or list of float, optional
    The prediction to start from. By default, the best constant.
scale_pos_weight : float, default=1
    With two classes, the weight of the second.
class_weight : dict or "balanced", optional
    A classifier's weight for each label, multiplied into the training rows' weights.
quantile_alpha : float or list of float, default=0.5
    The quantiles of "reg:quantileerror", in increasing order. They never cross.
huber_slope : float, default=1
    The width of the Huber losses.
tweedie_variance_power : float, default=1.5
    From 1 (Poisson) up to 2 (gamma).
lambdarank_num_pair_per_sample : int, default=32
    Only pairs with a row among the top this many count.
lambdarank_normalization, lambdarank_score_normalization : bool, default=True
    Even out the gradients of long and short queries; weigh pairs with close scores more.
ndcg_exp_gain : bool, default=True
    A row is worth ``2**grade - 1`` to NDCG, and not its grade.
eval_metric : str, callable or list of them, optional
    Computed on the validation sets; by default, the loss. The last decides early stopping.
callbacks : list, optional
    Run in every fit, before those passed to `fit`.
importance_type : {"gain", "weight", "cover", "total_gain", "total_cover"}, default="gain"
    What `feature_importances_` shares out: a split's mean gain, the number of splits, their
    mean sum of hessians, or the totals.
{common_parameters}"""

PREDICT_PARAMETERS = """\
base_margin : array, optional
    XGBoost's name for `offset`.
iteration_range : (int, int), optional
    XGBoost's name for `rounds`. An end of 0, or one past the model's, means its end.
validate_features : bool, default=True
    Accepted for XGBoost's scripts. Columns are always matched by name.
{offset}
{rounds}"""
