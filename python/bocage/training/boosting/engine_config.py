"""From Settings to the engine's configuration."""

from dataclasses import dataclass

from bocage import _core
from bocage.data import Schema
from bocage.data.names import describe
from bocage.support.ranges import Whole
from bocage.training.boosting.per_feature import feature_weights, gain_factors
from bocage.training.boosting.settings import Settings, as_list
from bocage.training.constraints import interaction_groups, monotone_signs
from bocage.training.tree_limits import feature_count, row_count

# Up to here exact splits cost little, and bins would hold only a few rows each.
MOST_ROWS_FOR_EXACT = 2_000

# Exact splits list every missing cell, so absent entries that are missing cost what dense ones do.
_MOST_CELLS_FOR_EXACT = 200_000_000

_STEPS = {
    "hist": _core.StepKind.histogram_tree,
    "exact": _core.StepKind.exact_tree,
    "linear": _core.StepKind.linear,
}
_DROPOUT = (
    *("drop_rate", "skip_drop", "max_dropped"),
    *("drop_at_least_one", "drop_by_weight", "drop_normalization"),
)
_BINNING = ("max_bins", "min_bin_rows", "bin_sample_rows")
_TREE_SHAPE = (
    *("growth", "max_depth", "max_leaves", "min_child_hessian", "min_gain", "max_step"),
    *("features_per_tree", "features_per_level", "features_per_node", "trees_per_output"),
    *(
        "sampling",
        "subsample",
        "max_one_hot",
        "max_category_set",
        "vector_leaves",
        "feature_weights",
    ),
)


@dataclass(frozen=True)
class Extent:
    """The size of the whole training set."""

    rows: int
    weight: float
    targets: int = 1
    has_queries: bool = False


def binning_config(settings: Settings) -> _core.BinningConfig:
    """The bins have a seed of their own, so that one set serves fits of any `random_state`."""
    binning = _core.BinningConfig()
    binning.max_bins = settings.max_bins
    binning.min_bin_rows = settings.min_bin_rows
    binning.sample_rows = settings.bin_sample_rows
    binning.seed = settings.bin_seed
    name, allowed = settings.name("max_bins_by_feature"), Whole(2, _core.MAX_BINS)
    binning.max_bins_by_feature = [
        allowed.check(f"Each entry of {name}", bins)
        for bins in as_list(settings.max_bins_by_feature)
    ]
    binning.forced_cuts = dict(settings.forced_cuts.items())
    binning.missing_is_zero = settings.missing_is_zero
    return binning


def engine_step(settings: Settings, extent: Extent) -> str:
    """The step of `settings`, with "auto" decided."""
    if settings.step != "auto":
        return settings.step
    return "exact" if extent.rows <= MOST_ROWS_FOR_EXACT else "hist"


def boost_config(
    settings: Settings, loss: _core.LossConfig, schema: Schema, extent: Extent
) -> _core.BoostConfig:
    step = engine_step(settings, extent)
    config = _core.BoostConfig()
    config.step = _STEPS[step]
    config.loss = loss
    config.learning_rate = settings.learning_rate
    config.first_order = settings.first_order
    if settings.convention == "sklearn":
        config.records_loss = True
        config.loss.shortens_softmax_steps = settings.first_order
    config.seed = settings.seed
    config.absent_is_missing = schema.leaves_missing_absent
    if settings.tree_learner == "feature":
        config.parallelism = _core.Parallelism.feature
    config.tree.penalty.l1 = settings.l1
    config.tree.penalty.l2 = settings.l2
    if step == "linear":
        _check_linear(settings, schema)
        return config
    if settings.step == "exact":
        settings.warn_if_chosen(_BINNING, "with exact splits")
        _check_absent_cells(schema, extent)
    config.trees_per_output = settings.trees_per_output
    config.vector_leaves = settings.vector_leaves
    config.leaf_cost, config.needs_splits = settings.leaf_cost, settings.needs_splits
    config.tree.prune = settings.prune_exact_trees and step == "exact"
    config.linear_leaves, config.slope_l2 = settings.linear_leaves, settings.slope_l2
    if not settings.linear_leaves:
        settings.warn_if_chosen(["slope_l2"], "without linear_tree")
    _fill_tree(config.tree, settings, schema, extent)
    _fill_sample(config.sample, settings)
    _fill_uniform_sample(config.sample, settings, loss, extent)
    _fill_dropout(config.dropout, settings)
    _fill_seeds(config.seeds, settings)
    if settings.average:
        _fill_average(config, settings)
    return config


def _check_absent_cells(schema: Schema, extent: Extent) -> None:
    cells = extent.rows * schema.features
    if schema.sparse_features and schema.leaves_missing_absent and cells > _MOST_CELLS_FOR_EXACT:
        raise ValueError(
            f"With absent entries as missing values, exact splits would hold all {cells:,} cells "
            f"of X, past the limit of {_MOST_CELLS_FOR_EXACT:,}. Set tree_method='hist'."
        )


def _check_linear(settings: Settings, schema: Schema) -> None:
    settings.warn_if_chosen(_TREE_SHAPE + _BINNING + _DROPOUT, "on the linear booster")
    if monotone_signs(settings.monotone, schema):
        raise ValueError("The linear booster cannot keep monotone_constraints. Use trees.")
    if schema.levels:
        raise ValueError(
            f"{describe(schema.names, min(schema.levels))} is categorical, and "
            "the linear booster takes numbers only. One-hot encode it, or use trees."
        )


def _fill_tree(tree: _core.TreeConfig, settings: Settings, schema: Schema, extent: Extent) -> None:
    tree.growth = getattr(_core.Growth, settings.growth)
    tree.max_depth = settings.max_depth
    tree.max_leaves = settings.max_leaves
    tree.min_split_rows = max(2, row_count(settings.min_split_rows, extent.rows))
    tree.random_thresholds = settings.random_thresholds
    tree.features_per_tree = settings.features_per_tree
    tree.features_per_level = settings.features_per_level
    tree.features_per_node = settings.features_per_node
    tree.rounds_shares_down = settings.convention == "xgboost"
    tree.feature_weights = feature_weights(settings, schema)
    if not _samples_features(settings):
        settings.warn_if_chosen(["feature_weights"], "while every colsample_* is 1")
    tree.gain_factors = gain_factors(settings, schema)
    if (count := feature_count(settings.max_features, schema.features)) < schema.features:
        tree.max_features = count
    tree.monotone = monotone_signs(settings.monotone, schema, settings.name("monotone"))
    if tree.monotone:
        tree.monotone_penalty = settings.monotone_penalty
    else:
        settings.warn_if_chosen(["monotone_penalty"], f"without {settings.name('monotone')}")
    tree.interaction_groups = interaction_groups(
        settings.interactions, schema, settings.name("interactions")
    )

    sampled_weight = extent.weight * settings.subsample
    penalty = tree.penalty
    penalty.min_gain = max(settings.min_gain, settings.min_gain_per_weight * sampled_weight)
    penalty.min_child_hessian = max(
        settings.min_child_hessian, settings.min_child_weight_share * sampled_weight
    )
    penalty.min_child_rows = max(1, row_count(settings.min_child_rows, extent.rows))
    penalty.max_step = settings.max_step
    penalty.path_smoothing = settings.path_smoothing

    categories = tree.categories
    categories.max_one_hot = settings.max_one_hot
    # XGBoost's sets stay below its limit, where LightGBM's may reach it.
    categories.counts_absent = settings.convention == "xgboost"
    categories.max_set = settings.max_category_set - categories.counts_absent
    categories.smoothing = settings.category_smoothing
    if settings.convention == "sklearn":  # which has no parameter to lower it for a small table
        categories.smoothing = min(categories.smoothing, extent.rows / 100)
    categories.l2 = settings.category_l2
    categories.min_group_rows = settings.min_category_group_rows


def _fill_sample(sample: _core.SampleConfig, settings: Settings) -> None:
    sample.method = getattr(_core.Sampling, settings.sampling)
    if settings.sampling != "goss":
        settings.warn_if_chosen(["goss_top_rate", "goss_other_rate"], "without GOSS")
        sample.rate = settings.subsample
        sample.period = max(1, settings.sample_period)
        return
    settings.warn_if_chosen(["subsample", "sample_period"], "with GOSS, which draws its own sample")
    if settings.goss_top_rate + settings.goss_other_rate > 1:
        raise ValueError(
            f"{settings.name('goss_top_rate')} and {settings.name('goss_other_rate')} are shares "
            f"of the rows, so they must add up to at most 1; got {settings.goss_top_rate} and "
            f"{settings.goss_other_rate}."
        )
    sample.top_rate = settings.goss_top_rate
    sample.rate = settings.goss_other_rate
    # Until the model has taken about one whole step, every gradient is large.
    sample.first_round = int(1 / max(settings.learning_rate, 1e-9))


def _fill_uniform_sample(
    sample: _core.SampleConfig, settings: Settings, loss: _core.LossConfig, extent: Extent
) -> None:
    by_class = ["positive_subsample", "negative_subsample"]
    if settings.sampling != "uniform":
        settings.warn_if_chosen([*by_class, "sample_queries"], "unless rows are drawn uniformly")
        return
    sample.by_query = settings.sample_queries
    if not extent.has_queries:
        settings.warn_if_chosen(["sample_queries"], "without queries")
    if loss.name != "log_loss" or extent.targets > 1:
        settings.warn_if_chosen(by_class, "unless the loss is the log loss of two classes")
    elif min(settings.positive_subsample, settings.negative_subsample) < 1:
        settings.warn_if_chosen(["subsample"], "beside a share for each class")
        sample.positive_rate, sample.rate = settings.positive_subsample, settings.negative_subsample


def _samples_features(settings: Settings) -> bool:
    shares = settings.features_per_tree, settings.features_per_level, settings.features_per_node
    return min(shares) < 1


def _fill_seeds(seeds: _core.OwnSeeds, settings: Settings) -> None:
    seeds.rows = settings.row_seed
    seeds.dropout = settings.drop_seed
    # A node's features and its thresholds are drawn from one key, which an idle seed must not move.
    seeds.features = settings.feature_seed if _samples_features(settings) else None
    seeds.thresholds = settings.threshold_seed if settings.random_thresholds else None


def _fill_average(config: _core.BoostConfig, settings: Settings) -> None:
    sample = config.sample
    samples_rows = settings.sampling == "goss" or min(sample.rate, sample.positive_rate or 1) < 1
    if not (samples_rows or _samples_features(settings) or settings.random_thresholds):
        raise ValueError(
            f"{settings.name('average')} asks for a random forest, but all its trees would be "
            f"alike. Set {settings.name('subsample')} or {settings.name('features_per_tree')} "
            "below 1."
        )
    settings.warn_if_chosen(["learning_rate"], "on a random forest")
    config.average = True
    sample.first_round = 0


def _fill_dropout(dropout: _core.DropoutConfig, settings: Settings) -> None:
    if not settings.dart:
        settings.warn_if_chosen(_DROPOUT, "without DART")
        return
    dropout.rate = settings.drop_rate
    dropout.skip = settings.skip_drop
    dropout.max_dropped = settings.max_dropped
    dropout.at_least_one = settings.drop_at_least_one
    dropout.by_weight = settings.drop_by_weight
    dropout.by_tree = settings.convention == "xgboost"
    dropout.normalization = getattr(_core.Normalization, settings.drop_normalization)
