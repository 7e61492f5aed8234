"""LightGBM's parameters: what each means here, and its documentation."""

import json
import re
from pathlib import Path
from typing import Any

from bocage.native.lightgbm.aliases import ALIASES
from bocage.native.lightgbm.signature import constructor
from bocage.support.parameters import seed_from
from bocage.support.ranges import FLAG, Number, OneOf, Range, Whole
from bocage.training.boosting.common_parameters import (
    COMMON_PARAMETERS,
    MULTI_STRATEGY,
    quantiles_or_width,
)
from bocage.training.boosting.family import Choice, Convert, Family, Refused

_ANY_INTEGER = Whole(-(2**31))
_TREE_LEARNER = OneOf("serial", "data", "feature", "data_parallel", "feature_parallel")
#: Parameters that act on predictions alone, with their ranges and defaults.
OF_EARLY_ANSWERS: dict[str, tuple[Range, Any]] = {
    "pred_early_stop": (FLAG, False),
    "pred_early_stop_freq": (Whole(1), 10),
    "pred_early_stop_margin": (Number(0), 10.0),
}

# LightGBM records a metric under its main name, whichever one was asked for.
_METRIC_LABELS = {
    **dict.fromkeys(("mae", "mean_absolute_error", "regression_l1"), "l1"),
    **dict.fromkeys(("mse", "mean_squared_error", "regression", "regression_l2"), "l2"),
    **dict.fromkeys(("l2_root", "root_mean_squared_error"), "rmse"),
    **dict.fromkeys(("logloss", "binary_logloss", "multi_logloss"), "{kind}_logloss"),
    **dict.fromkeys(("binary", "multiclass", "softmax"), "{kind}_logloss"),
    **dict.fromkeys(("multiclassova", "multiclass_ova", "ova", "ovr"), "{kind}_logloss"),
    **dict.fromkeys(("rank_xendcg", "xendcg", "xe_ndcg", "xe_ndcg_mart", "xendcg_mart"), "ndcg"),
    **dict.fromkeys(("error", "binary_error", "multi_error"), "{kind}_error"),
    "mean_absolute_percentage_error": "mape",
    "mean_average_precision": "map",
    "lambdarank": "ndcg",
    "xentropy": "cross_entropy",
    "xentlambda": "cross_entropy_lambda",
    "kldiv": "kullback_leibler",
}


_BOOSTING_TYPE = Choice(
    {
        "gbdt": {},
        "gbrt": {},
        "dart": {"dart": True},
        "goss": {"sampling": "goss"},
        "rf": {"average": True},
        "random_forest": {"average": True},
    }
)


def _boosting_type(name: str, kind: Any) -> dict[str, Any]:
    return _BOOSTING_TYPE(name, kind.lower() if isinstance(kind, str) else kind)


def _categorical(name: str, columns: Any) -> dict[str, Any]:
    if isinstance(columns, str):
        if columns.startswith("name:"):
            columns = columns.removeprefix("name:").split(",")
        elif re.fullmatch(r"\d+(, *\d+)+", columns):
            columns = list(map(int, columns.split(",")))
        elif columns in ("auto", ""):
            columns = None
    return {"categorical": columns}


def _forced_bins(name: str, path: Any) -> dict[str, Any]:
    if not path:
        return {}
    try:
        entries = json.loads(Path(path).read_bytes())
        cuts = {
            Whole(0).check("feature", entry["feature"]): sorted(
                {Number().check("A bound", bound) for bound in entry["bin_upper_bound"]}
            )
            for entry in entries
        }
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(
            f"{name}={path!r} must be a JSON file such as "
            f'[{{"feature": 0, "bin_upper_bound": [0.3, 0.5]}}]: {error}'
        ) from None
    return {"forced_cuts": cuts}


def _of_prediction(name: str, value: Any) -> dict[str, Any]:
    OF_EARLY_ANSWERS[name][0].check(name, value)
    return {}


def _seed(setting: str) -> Convert:
    return Convert(setting, Whole(-(2**63), 2**64 - 1), seed_from)


LIGHTGBM = Family(
    fixed={
        "convention": "lightgbm",
        "validation_prefix": "valid",
        "training_name": "training",
        "metric_labels": _METRIC_LABELS,
        "default_metrics": {
            loss: loss
            for loss in ("rmse", "l2_root", "root_mean_squared_error", "cross_entropy", "xentropy")
        },
    },
    parameters={
        **COMMON_PARAMETERS,
        "boosting_type": _boosting_type,
        "num_leaves": Convert("max_leaves", Whole(2)),
        "max_depth": Convert("max_depth", _ANY_INTEGER, lambda depth: max(depth, 0)),
        "min_split_gain": "min_gain",
        "min_child_weight": "min_child_hessian",
        "min_child_samples": Convert("min_child_rows", Whole(0)),
        "reg_alpha": "l1",
        "reg_lambda": "l2",
        "max_delta_step": "max_step",
        "path_smooth": "path_smoothing",
        "extra_trees": "random_thresholds",
        "multi_strategy": MULTI_STRATEGY,
        "linear_tree": "linear_leaves",
        "linear_lambda": "slope_l2",
        "colsample_bytree": "features_per_tree",
        "feature_fraction_bynode": "features_per_node",
        "feature_contri": "gain_factors",
        "monotone_penalty": "monotone_penalty",
        "subsample_freq": "sample_period",
        "pos_bagging_fraction": "positive_subsample",
        "neg_bagging_fraction": "negative_subsample",
        "bagging_by_query": "sample_queries",
        "bagging_seed": _seed("row_seed"),
        "feature_fraction_seed": _seed("feature_seed"),
        "extra_seed": _seed("threshold_seed"),
        "drop_seed": _seed("drop_seed"),
        "data_random_seed": _seed("bin_seed"),
        "data_sample_strategy": Choice(
            {
                "bagging": {},
                "goss": {"sampling": "goss"},
                "minimal_variance": {"sampling": "minimal_variance"},
            }
        ),
        "top_rate": "goss_top_rate",
        "other_rate": "goss_other_rate",
        "drop_rate": "drop_rate",
        "skip_drop": "skip_drop",
        "max_drop": Convert("max_dropped", _ANY_INTEGER, lambda count: max(count, 0)),
        "uniform_drop": Convert("drop_by_weight", FLAG, lambda uniform: not uniform),
        "xgboost_dart_mode": Convert(
            "drop_normalization", FLAG, lambda is_on: "tree" if is_on else "lightgbm"
        ),
        "max_bin": "max_bins",
        "min_data_in_bin": "min_bin_rows",
        "subsample_for_bin": "bin_sample_rows",
        "max_bin_by_feature": "max_bins_by_feature",
        "forcedbins_filename": _forced_bins,
        "use_missing": Convert("missing_is_zero", FLAG, lambda is_on: not is_on),
        "zero_as_missing": Convert("missing", FLAG, lambda is_on: 0.0 if is_on else None),
        "categorical_feature": _categorical,
        # LightGBM counts bins, of which missing and unseen values take one.
        "max_cat_to_onehot": Convert("max_one_hot", Whole(0), lambda bins: max(bins - 1, 0)),
        "max_cat_threshold": "max_category_set",
        "cat_smooth": "category_smoothing",
        "cat_l2": "category_l2",
        "min_data_per_group": "min_category_group_rows",
        "objective": "loss",
        "alpha": quantiles_or_width,
        "fair_c": "fair_width",
        "sigmoid": "steepness",
        "reg_sqrt": "fits_roots",
        "objective_seed": _seed("loss_seed"),
        "tweedie_variance_power": "tweedie_power",
        "poisson_max_delta_step": "poisson_damping",
        "boost_from_average": "start_from_average",
        "class_weight": "class_weight",
        "scale_pos_weight": "positive_weight",
        "is_unbalance": "balance_positives",
        "lambdarank_truncation_level": "rank_truncation",
        "lambdarank_norm": Choice(
            {is_on: {"rank_normalize": is_on, "rank_by_distance": is_on} for is_on in (True, False)}
        ),
        "label_gain": "relevance_gains",
        "metric": "metrics",
        "eval_at": "cutoffs",
        "multi_error_top_k": "top_classes",
        "auc_mu_weights": "confusion_costs",
        "early_stopping_rounds": Convert("patience", _ANY_INTEGER, lambda rounds: max(rounds, 0)),
        "early_stopping_min_delta": "min_improvement",
        "first_metric_only": Convert(
            "watched_metrics", FLAG, lambda is_on: "first_metric" if is_on else "all"
        ),
        "tree_learner": Convert(
            "tree_learner", _TREE_LEARNER, lambda learner: learner.removesuffix("_parallel")
        ),
        "importance_type": Choice({"split": {}, "gain": {}}),
        **dict.fromkeys(OF_EARLY_ANSWERS, _of_prediction),
    },
    aliases=ALIASES,
    inert=frozenset(
        """
        force_row_wise force_col_wise deterministic histogram_pool_size enable_bundle
        is_enable_sparse feature_pre_filter two_round precise_float_parser pre_partition
        device_type gpu_platform_id gpu_device_id gpu_device_id_list gpu_use_dp num_gpu
        use_quantized_grad num_grad_quant_bins quant_train_renew_leaf stochastic_rounding
        num_class metric_freq is_provide_training_metric silent task
        saved_feature_importance_type
        """.split()  # noqa: SIM905
    ),
    refused={
        "monotone_constraints_method": Refused(harmless=("basic",)),
        "forcedsplits_filename": Refused(harmless=("",)),
        "cegb_tradeoff": Refused(harmless=(1,)),
        "cegb_penalty_split": Refused("Use min_split_gain.", (0,)),
        "cegb_penalty_feature_lazy": Refused(),
        "cegb_penalty_feature_coupled": Refused(),
        "lambdarank_position_bias_regularization": Refused(harmless=(0,)),
        "num_machines": Refused("Pass comm to fit, or use bocage.distributed.", (1,)),
        "machines": Refused("Pass comm to fit, or use bocage.distributed.", ("",)),
    },
    reads_text=True,
    loss_parameters={
        "name": "objective",
        "quantiles": "alpha",
        "huber_delta": "alpha",
        "tweedie_power": "tweedie_variance_power",
        "fair_width": "fair_c",
        "steepness": "sigmoid",
        "fits_roots": "reg_sqrt",
        "aft_noise": "aft_loss_distribution",
        "aft_scale": "aft_loss_distribution_scale",
    },
).with_defaults_of(constructor)

PARAMETERS = """\
boosting_type : {"gbdt", "dart", "goss", "rf"}, default="gbdt"
    "dart" drops some earlier trees in each round. "goss" is `data_sample_strategy="goss"`.
    "rf" fits every round to the starting scores and averages them, as a random forest.
num_leaves : int, default=31
    The most leaves in a tree. The leaf with the best split is split first.
max_depth : int, default=-1
    The greatest depth; 0 or less for no limit.
learning_rate : float, default=0.1
    Each tree's values are multiplied by this.
n_estimators : int, default=100
    The number of rounds.
objective : str or callable, optional
    The loss, by LightGBM's name or ours; by default squared error, log loss or LambdaRank.
    A function takes ``(y, raw_scores)`` and returns gradients and hessians.
class_weight : dict or "balanced", optional
    A classifier's weight for each label, multiplied into the training rows' weights.
min_split_gain : float, default=0
    The least gain that a split must bring.
min_child_weight : float, default=0.001
    The least sum of hessians in a leaf.
min_child_samples : int, default=20
    The fewest rows in a leaf.
subsample : float, default=1
    The share of rows that each tree is fitted on.
subsample_freq : int, default=0
    Rounds between draws of those rows; 0 is the same as 1.
colsample_bytree, feature_fraction_bynode : float, default=1
    The share of features that each tree may use, and of those, that each node tries.
reg_alpha, reg_lambda : float, default=0
    The L1 and L2 penalties on leaf values.
max_delta_step : float, default=0
    The largest size of a leaf value, before the learning rate; 0 for no limit.
path_smooth : float, default=0
    Pulls each node's value towards its parent's, as this many rows would.
extra_trees : bool, default=False
    Try one random threshold for each feature, and not all.
multi_strategy : {"one_output_per_tree", "multi_output_tree"}, default="one_output_per_tree"
    With several classes, labels, targets or quantiles: a tree for each in every round, or one
    tree whose leaves hold a value for each. That is far quicker, but cannot be monotone.
linear_tree : bool, default=False
    Make each leaf linear in the numeric features that its path splits, so that trends extrapolate.
linear_lambda : float, default=0
    The L2 penalty on the slopes of such leaves.
data_sample_strategy : {"bagging", "goss", "minimal_variance"}, default="bagging"
    Draw rows uniformly; or keep those of large gradient and some others; or draw a share of
    `subsample`, with chances in proportion to the gradient.
top_rate, other_rate : float, default=0.2 and 0.1
    The shares of all rows that GOSS keeps for their gradient, and draws at random.
drop_rate, skip_drop : float, default=0.1 and 0.5
    DART's chance of dropping each earlier round, and of dropping none.
max_drop : int, default=50
    The most rounds that DART drops at once; 0 or less for no limit.
uniform_drop, xgboost_dart_mode : bool, default=False
    Drop rounds regardless of their weight; weigh the new round as XGBoost does.
max_bin, min_data_in_bin, subsample_for_bin : int, default=255, 3 and 200000
    The most bins of a feature, the fewest rows in a bin, and the rows sampled to place them.
categorical_feature : list of str or int, default="auto"
    Further columns to treat as categories. Text and categorical columns always are.
max_cat_to_onehot, max_cat_threshold : int, default=4 and 32
    Below the first number of levels, one is split from the rest. Otherwise a set of at most the
    second number is.
cat_smooth, cat_l2, min_data_per_group : default=10, 10 and 100
    Against overfitting on sets of levels: smoothing of their order, a further L2 penalty, and
    the rows between one candidate set and the next.
alpha : float or list of float, default=0.9
    The quantiles of the quantile loss, or the width of the Huber losses.
tweedie_variance_power : float, default=1.5
    From 1 (Poisson) up to 2 (gamma).
poisson_max_delta_step : float, default=0.7
    The Poisson loss's steps are divided by the exponential of this.
boost_from_average : bool, default=True
    Start from the best constant, and not from a raw score of 0.
scale_pos_weight : float, default=1
    With two classes, the weight of the second.
is_unbalance : bool, default=False
    Set `scale_pos_weight` so that the two classes weigh the same.
lambdarank_truncation_level : int, default=30
    Only pairs with a row among the top this many count.
lambdarank_norm : bool, default=True
    Even out the gradients of long and short queries.
label_gain : list of float, optional
    What each relevance grade is worth to NDCG. By default, ``2**grade - 1``.
metric : str, callable or list of them, optional
    Computed on the validation sets; by default, the loss. The first decides early stopping.
eval_at : int or list of int, default=(1, 2, 3, 4, 5)
    The cut-offs of ranking metrics.
early_stopping_min_delta : float, default=0
    The smallest change that counts as an improvement.
importance_type : {"split", "gain"}, default="split"
    Whether `feature_importances_` counts splits or adds up their gain.
{common_parameters}"""

PREDICT_PARAMETERS = """\
{X}
raw_score : bool, default=False
    Return scores before the link.
start_iteration, num_iteration : int, optional
    Use `num_iteration` rounds from `start_iteration` on; by default, all. The starting score
    belongs to the first round, so the raw scores of consecutive ranges add up.
pred_leaf : bool, default=False
    Return the leaf that each row reaches in each tree, numbered from 0 within the tree.
pred_contrib : bool, default=False
    Return, for each output in turn, the SHAP values and then the expected value. Sparse rows
    give a sparse matrix, or with several outputs a list of them.
validate_features : bool, default=False
    Accepted for LightGBM's scripts. Columns are always matched by name.
{offset}
{rounds}
**kwargs
    Parameters, of which only ``num_threads`` bears on a prediction."""
