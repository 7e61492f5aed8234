"""Every setting of a booster, under names that belong to no family."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, get_type_hints

import numpy as np

from bocage import _core
from bocage.data.levels import FOR_BOOSTERS, LevelRule
from bocage.support.aliases import same
from bocage.support.ranges import (
    FLAG,
    NON_NEGATIVE,
    NONE,
    POSITIVE,
    PROBABILITY,
    SHARE,
    Number,
    OneOf,
    Range,
    Whole,
)
from bocage.support.threads import default_threads
from bocage.training.tree_limits import MAX_FEATURES, MIN_SAMPLES_SPLIT

MetricSpec = str | Callable[..., Any]
DEFAULT_METRIC = "default"  # in a list of metrics, stands for the loss's own


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What to train. Those that mirror the engine's are explained in its headers.

    A field without a range is checked where it meets the data.
    """

    step: Annotated[str, OneOf("auto", "hist", "exact", "linear")] = "hist"
    rounds: Annotated[int, Whole(0)] = 100
    learning_rate: Annotated[float, NON_NEGATIVE] = 0.1
    first_order: bool = False
    average: bool = False  # the rounds are a random forest
    trees_per_output: Annotated[int, Whole(1, 1_000_000)] = 1
    vector_leaves: bool = False  # each tree serves all outputs

    loss: str | Callable[..., Any] | None = None  # None to choose from the targets
    #: In place of the loss's own, from the raw scores. The loss then gives its link and outputs.
    derivatives: Callable[[np.ndarray], Any] | None = None
    class_count: int = (
        0  # if above 0, the classes are the numbers below it, even those without rows
    )
    output_per_class: bool = False  # otherwise two classes share one output
    convention: str = "lightgbm"  # whose start values, hessians and spellings to follow
    quantiles: float | Sequence[float] = 0.5
    huber_delta: Annotated[float, POSITIVE] = 1.0
    fair_width: Annotated[float, POSITIVE] = 1.0
    steepness: Annotated[float, POSITIVE] = 1.0
    fits_roots: Annotated[bool, FLAG] = False
    aft_noise: Annotated[str, OneOf("normal", "logistic", "extreme")] = "normal"
    aft_scale: Annotated[float | None, POSITIVE | NONE] = None  # None to estimate it
    tweedie_power: Annotated[float, Number(1, 2, "[)")] = 1.5
    poisson_damping: Annotated[float, Number(0, 100)] = 0.7
    start_from_average: Annotated[bool, FLAG] = True
    base_score: float | Sequence[float] | None = None  # as a prediction, not as a raw score
    rank_truncation: Annotated[int, Whole(1)] = 30
    rank_normalize: Annotated[bool, FLAG] = True
    rank_by_distance: Annotated[bool, FLAG] = True
    exponential_gain: Annotated[bool, FLAG] = True
    relevance_gains: Sequence[float] | None = None
    class_weight: Mapping[Any, float] | str | None = None
    positive_weight: Annotated[float, POSITIVE] = 1.0
    balance_positives: Annotated[bool, FLAG] = False  # sets positive_weight from the data

    categorical: Any = None
    levels: LevelRule = FOR_BOOSTERS
    max_bins: Annotated[int, Whole(2, _core.MAX_BINS)] = 255
    min_bin_rows: Annotated[int, Whole(1)] = 1
    bin_sample_rows: Annotated[int, Whole(1)] = 200_000
    max_bins_by_feature: Sequence[int] | None = None
    forced_cuts: Mapping[int, Sequence[float]] = field(default_factory=dict)

    missing: float | None = None  # a number that stands for NaN
    absent_is_missing: bool = False  # of sparse entries; otherwise they are 0
    negative_codes_are_missing: bool = False  # in numbers that are declared categorical
    missing_is_zero: bool = False  # in numeric features

    growth: Annotated[str, OneOf("level_wise", "leaf_wise")] = "leaf_wise"
    max_depth: Annotated[int, Whole(0, _core.MAX_DEPTH)] = 0
    max_leaves: Annotated[int, OneOf(0) | Whole(2)] = 0
    min_split_rows: Annotated[float, MIN_SAMPLES_SPLIT] = 2  # a float is a share of the rows
    min_child_rows: Annotated[float, Whole(0) | SHARE] = 1
    min_child_hessian: Annotated[float, NON_NEGATIVE] = 0.0
    min_child_weight_share: Annotated[float, Number(0, 0.5)] = 0.0
    min_gain: Annotated[float, NON_NEGATIVE] = 0.0
    min_gain_per_weight: Annotated[float, NON_NEGATIVE] = 0.0
    leaf_cost: Annotated[float, NON_NEGATIVE] = 0.0
    prune_exact_trees: bool = False
    l1: Annotated[float, NON_NEGATIVE] = 0.0
    l2: Annotated[float, NON_NEGATIVE] = 0.0
    max_step: Annotated[float, NON_NEGATIVE] = 0.0
    path_smoothing: Annotated[float, NON_NEGATIVE] = 0.0
    random_thresholds: Annotated[bool, FLAG] = False
    linear_leaves: Annotated[bool, FLAG] = False
    slope_l2: Annotated[float, NON_NEGATIVE] = 0.0
    needs_splits: bool = False  # a tree without a split adds nothing
    monotone: Any = None
    monotone_penalty: Annotated[float, NON_NEGATIVE] = 0.0
    interactions: Any = None
    gain_factors: Sequence[float] | None = None

    max_one_hot: Annotated[int, Whole(0)] = 4
    max_category_set: Annotated[int, Whole(1)] = 32
    category_smoothing: Annotated[float, NON_NEGATIVE] = 0.0
    category_l2: Annotated[float, NON_NEGATIVE] = 0.0
    min_category_group_rows: Annotated[int, Whole(1)] = 1

    features_per_tree: Annotated[float, SHARE] = 1.0
    features_per_level: Annotated[float, SHARE] = 1.0
    features_per_node: Annotated[float, SHARE] = 1.0
    max_features: Annotated[float | str | None, MAX_FEATURES] = None  # features_per_node, by count
    feature_weights: Any = None

    sampling: Annotated[str, OneOf("uniform", "goss", "minimal_variance")] = "uniform"
    subsample: Annotated[float, SHARE] = 1.0
    positive_subsample: Annotated[float, SHARE] = 1.0
    negative_subsample: Annotated[float, SHARE] = 1.0
    sample_queries: Annotated[bool, FLAG] = False
    sample_period: Annotated[int, Whole(0)] = 1
    goss_top_rate: Annotated[float, SHARE] = 0.2
    goss_other_rate: Annotated[float, SHARE] = 0.1

    dart: bool = False
    drop_rate: Annotated[float, PROBABILITY] = 0.0
    skip_drop: Annotated[float, PROBABILITY] = 0.0
    max_dropped: Annotated[int, Whole(0)] = 0
    drop_at_least_one: Annotated[bool, FLAG] = False
    drop_by_weight: bool = False
    drop_normalization: Annotated[str, OneOf("lightgbm", "tree", "forest")] = "lightgbm"

    metrics: MetricSpec | Sequence[MetricSpec] | None = None  # None for the loss's own
    default_metrics: Mapping[str, str] = field(default_factory=dict)  # by a loss's spelling
    # Spellings to record under another; in those, {kind} is "binary" or "multi".
    metric_labels: Mapping[str, str] = field(default_factory=dict)
    last_metric_decides: bool = False  # otherwise the first
    top_classes: Annotated[int, Whole(1)] = 1  # among which a class counts as predicted
    confusion_costs: Sequence[float] | None = None
    cutoffs: int | Sequence[int] | None = None  # of ranking metrics that name none
    validation: Any = None  # a fraction or a splitter
    fallback_validation: float | None = None  # the same, if there is no other validation data
    validation_prefix: str = "validation"  # of the sets' names in the history
    training_name: str | None = None  # of the training rows, if they are among those sets
    patience: Annotated[int | None, Whole(0) | NONE] = None  # 0 also turns early stopping off
    watched_metrics: Annotated[str, OneOf("one", "first_metric", "all")] = "one"
    min_improvement: Annotated[float, NON_NEGATIVE] = 0.0
    time_limit: Annotated[float | None, POSITIVE | NONE] = None
    callbacks: Sequence[Any] | None = None

    tree_learner: Annotated[str, OneOf("serial", "data", "feature")] = "serial"
    verbose: Annotated[int, Whole(-(2**31)) | FLAG] = 0
    threads: int = field(default_factory=default_threads)
    seed: int = 0
    # In place of `seed`, for one kind of draw.
    row_seed: int | None = None
    feature_seed: int | None = None
    threshold_seed: int | None = None
    drop_seed: int | None = None
    loss_seed: int | None = None
    bin_seed: int = 0

    # For messages: the user's parameter behind each setting, and the settings that they chose.
    names: Mapping[str, str] = field(default_factory=dict)
    chosen: frozenset[str] = frozenset()

    def name(self, setting: str) -> str:
        """What the user calls `setting`."""
        return self.names.get(setting, setting)

    def warn_if_chosen(self, settings: Sequence[str], reason: str) -> None:
        """Tell the user that their choice of any of `settings` has no effect."""
        idle = {self.name(setting) for setting in self.chosen.intersection(settings)}
        # One parameter may give several settings, and then any one of them is an effect.
        idle -= {self.name(setting) for setting in self.chosen.difference(settings)}
        if idle:
            warnings.warn(f"{', '.join(sorted(idle))}: no effect {reason}.", stacklevel=2)


_RANGES: dict[str, Range] = {
    setting: hint.__metadata__[0]
    for setting, hint in get_type_hints(Settings, include_extras=True).items()
    if hasattr(hint, "__metadata__")
}


def check_setting(setting: str, value: Any, name: str) -> Any:
    """Return `value` if it suits `setting`; otherwise raise an error that calls it `name`."""
    return _RANGES[setting].check(name, value) if setting in _RANGES else value


def is_default(setting: str, value: Any) -> bool:
    return same(value, getattr(Settings, setting, None))


def as_list(value: Any) -> list[Any]:
    """A setting that may be None, one thing or several, as a list."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, list | tuple | range) or np.ndim(value) > 0:
        return list(value)
    return [] if value is None else [value]
