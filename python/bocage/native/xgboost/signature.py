"""The `__init__` of the XGB estimators. Its defaults are a `Booster`'s too."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from bocage.training.boosting.settings import MetricSpec


def constructor(
    self: Any,
    *,
    n_estimators: int = 100,
    booster: str = "gbtree",
    tree_method: str = "auto",
    learning_rate: float | None = None,
    max_depth: int = 6,
    max_leaves: int = 0,
    grow_policy: str = "depthwise",
    max_bin: int = 256,
    gamma: float = 0.0,
    min_child_weight: float = 1.0,
    max_delta_step: float | None = None,
    reg_alpha: float | None = None,
    reg_lambda: float | None = None,
    subsample: float = 1.0,
    sampling_method: str = "uniform",
    colsample_bytree: float = 1.0,
    colsample_bylevel: float = 1.0,
    colsample_bynode: float = 1.0,
    feature_weights: ArrayLike | None = None,
    missing: float | None = None,
    num_parallel_tree: int = 1,
    multi_strategy: str = "one_output_per_tree",
    feature_types: Sequence[str] | None = None,
    max_cat_to_onehot: int = 4,
    max_cat_threshold: int = 64,
    rate_drop: float = 0.0,
    skip_drop: float = 0.0,
    one_drop: bool = False,
    sample_type: str = "uniform",
    normalize_type: str = "tree",
    objective: str | Callable[..., Any] | None = None,
    base_score: float | Sequence[float] | None = None,
    scale_pos_weight: float = 1.0,
    class_weight: Mapping[Any, float] | str | None = None,
    quantile_alpha: float | Sequence[float] = 0.5,
    huber_slope: float = 1.0,
    tweedie_variance_power: float = 1.5,
    lambdarank_num_pair_per_sample: int = 32,
    lambdarank_normalization: bool = True,
    lambdarank_score_normalization: bool = True,
    ndcg_exp_gain: bool = True,
    eval_metric: MetricSpec | Sequence[MetricSpec] | None = None,
    callbacks: list[Any] | None = None,
    importance_type: str = "gain",
    monotone_constraints: Any = None,
    interaction_constraints: Any = None,
    early_stopping_rounds: int | None = None,
    validation: Any = None,
    time_limit: float | None = None,
    tree_learner: str = "serial",
    random_state: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    **aliases: Any,
) -> None:
    self._keep(locals())
