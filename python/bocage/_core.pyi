# Generated from cpp/bindings by `make stub`.
"""
The C++ engine of bocage. Private: its names may change in any release.
"""
from __future__ import annotations
import collections.abc
import numpy
import numpy.typing
import typing
__all__: list[str] = ['Answer', 'BagConfig', 'BinningConfig', 'BoostConfig', 'Booster', 'CATEGORICAL', 'COMPILER', 'CategoryConfig', 'Collective', 'Convention', 'Dataset', 'DropoutConfig', 'Ensemble', 'Forest', 'ForestConfig', 'Formula', 'FormulaList', 'Growth', 'HAS_OPENMP', 'ISA', 'Impurity', 'LEAF', 'LEAST_GAP', 'Link', 'Lookup', 'LookupList', 'LossConfig', 'LossShape', 'LossTraits', 'MAX_BINS', 'MAX_CATEGORIES', 'MAX_DEPTH', 'MAX_FEATURES', 'MAX_OUTPUTS', 'MAX_ROWS', 'MAX_THREADS', 'MISSING_LEFT', 'MetricConfig', 'MpiTransport', 'NEEDS_FLOAT64', 'Noise', 'Normalization', 'Operation', 'OwnSeeds', 'Parallelism', 'Penalty', 'Predictor', 'RankFailed', 'Recoding', 'RelevanceGain', 'SampleConfig', 'Sampling', 'ScoreMeaning', 'StepKind', 'Table', 'TargetKind', 'Targets', 'Traffic', 'TransportCollective', 'Tree', 'TreeConfig', 'UNSEEN_LEVEL', 'Vocabulary', 'ZERO_IS_MISSING', 'apply_link', 'barrier_seconds', 'baseline_hazard', 'break_characters', 'common_terms', 'evaluate_metric', 'expected_scores', 'extended_by_flags', 'extended_table', 'initial_scores', 'interventional_values', 'invert_link', 'learn_effects', 'lone_characters', 'loss_derivatives', 'most_levels_in_key', 'named_levels', 'openmp_thread_limit', 'out_of_bag_importances', 'out_of_bag_means', 'partial_dependence', 'portable_log', 'recoded', 'refit', 'replay', 'row_hashes', 'shap_values', 'usable_cores', 'used_features']
class Table:
    @staticmethod
    def from_array(array: numpy.ndarray) -> Table:
        ...
    @staticmethod
    def from_columns(columns: collections.abc.Collection[numpy.ndarray], rows: typing.SupportsInt | typing.SupportsIndex) -> Table:
        ...
    @staticmethod
    def from_csr(indptr: typing.Annotated[numpy.typing.ArrayLike, numpy.int64], indices: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], data: numpy.ndarray, features: typing.SupportsInt | typing.SupportsIndex, absent_is_missing: bool = False) -> Table:
        ...
    def __reduce__(self) -> tuple:
        ...
    def cells_at(self, rows: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32], features: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex]) -> numpy.typing.NDArray[numpy.float64]:
        """
        Some numbers, as [row][feature].
        """
    def census(self, features: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32], threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.float64]:
        """
        Three rows: the features' missing values, their lowest values and their highest.
        """
    def columns_at(self, rows: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32]) -> numpy.typing.NDArray[numpy.float64]:
        """
        Some rows' numbers, as [feature][row].
        """
    def rows_below(self, features: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32], edges: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.int64]:
        ...
    def rows_by_level(self, features: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32], levels: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32], threads: typing.SupportsInt | typing.SupportsIndex) -> list[numpy.typing.NDArray[numpy.int64]]:
        ...
    def to_array(self) -> numpy.typing.NDArray[numpy.float64]:
        """
        A dense copy of the numbers that the engine sees.
        """
    @property
    def features(self) -> int:
        ...
    @property
    def is_sparse(self) -> bool:
        ...
    @property
    def rows(self) -> int:
        ...
class Tree:
    def __init__(self, feature: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], child: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], threshold: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], values: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], *, right: typing.Annotated[numpy.typing.ArrayLike, numpy.int32] | None = None, flags: typing.Annotated[numpy.typing.ArrayLike, numpy.uint8] | None = None, count: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32] | None = None, hessian: typing.Annotated[numpy.typing.ArrayLike, numpy.float32] | None = None, gain: typing.Annotated[numpy.typing.ArrayLike, numpy.float32] | None = None, set_starts: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32] | None = None, categories: typing.Annotated[numpy.typing.ArrayLike, numpy.int32] | None = None, width: typing.SupportsInt | typing.SupportsIndex | None = None, first_output: typing.SupportsInt | typing.SupportsIndex = 0, weight: typing.SupportsFloat | typing.SupportsIndex = 1.0, gain_unit: typing.SupportsFloat | typing.SupportsIndex = 1.0, intercepts: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None = None, term_starts: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32] | None = None, term_features: typing.Annotated[numpy.typing.ArrayLike, numpy.int32] | None = None, slopes: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None = None) -> None:
        """
        A tree from the arrays of model/tree.h.
        
        `values` is (rows,) or (rows, width). With `right`, links are explicit and nodes may come in any
        order after the root: `child` and `right` hold the two children, negative at a leaf, and `values`
        has a row for every node. The nodes are then renumbered. The arrays of linear leaves always go by
        the leaves alone, in the order of their rows of `values`.
        """
    def __len__(self) -> int:
        ...
    def __reduce__(self) -> tuple:
        ...
    @property
    def categories(self) -> numpy.ndarray:
        ...
    @property
    def child(self) -> numpy.ndarray:
        ...
    @property
    def count(self) -> numpy.ndarray:
        ...
    @property
    def feature(self) -> numpy.ndarray:
        ...
    @property
    def first_output(self) -> int:
        ...
    @property
    def flags(self) -> numpy.ndarray:
        ...
    @property
    def gain(self) -> numpy.ndarray:
        ...
    @property
    def gain_unit(self) -> float:
        ...
    @property
    def hessian(self) -> numpy.ndarray:
        ...
    @property
    def intercepts(self) -> numpy.ndarray:
        ...
    @property
    def is_linear(self) -> bool:
        ...
    @property
    def set_starts(self) -> numpy.ndarray:
        ...
    @property
    def slopes(self) -> numpy.ndarray:
        ...
    @property
    def term_features(self) -> numpy.ndarray:
        ...
    @property
    def term_starts(self) -> numpy.ndarray:
        ...
    @property
    def threshold(self) -> numpy.ndarray:
        ...
    @property
    def values(self) -> numpy.ndarray:
        ...
    @property
    def weight(self) -> float:
        ...
    @property
    def width(self) -> int:
        ...
class Link:
    """
    Members:
    
      identity
    
      logistic
    
      softmax
    
      exp
    
      sorted
    
      signed_square
    
      softplus
    
      step
    
      gaps
    """
    __members__: typing.ClassVar[dict[str, Link]]
    exp: typing.ClassVar[Link]
    gaps: typing.ClassVar[Link]
    identity: typing.ClassVar[Link]
    logistic: typing.ClassVar[Link]
    signed_square: typing.ClassVar[Link]
    softmax: typing.ClassVar[Link]
    softplus: typing.ClassVar[Link]
    sorted: typing.ClassVar[Link]
    step: typing.ClassVar[Link]
    @typing.overload
    def __eq__(self, other: Link) -> bool:
        ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self) -> int:
        ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __int__(self) -> int:
        ...
    @typing.overload
    def __ne__(self, other: Link) -> bool:
        ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool:
        ...
    def __reduce__(self) -> tuple:
        ...
    def __repr__(self) -> str:
        ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __str__(self) -> str:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class Ensemble:
    def __init__(self, features: typing.SupportsInt | typing.SupportsIndex, base_scores: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], trees: collections.abc.Collection[Tree] = (), *, trees_per_round: typing.SupportsInt | typing.SupportsIndex = 1, coefficients: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None = None, average: bool = False, link: Link = Link.identity, link_scale: typing.SupportsFloat | typing.SupportsIndex = 1.0, absent_is_missing: bool = False, cover_by_count: bool = False) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    def first_rounds(self, rounds: typing.SupportsInt | typing.SupportsIndex) -> Ensemble:
        ...
    def joined(self, other: Ensemble) -> Ensemble:
        """
        This model followed by the trees of `other`.
        """
    def packed_trees(self) -> dict:
        ...
    def with_packed_trees(self, arrays: dict) -> Ensemble:
        ...
    @property
    def absent_is_missing(self) -> bool:
        ...
    @property
    def average(self) -> bool:
        ...
    @property
    def base_scores(self) -> numpy.ndarray:
        ...
    @property
    def coefficients(self) -> numpy.ndarray:
        ...
    @property
    def cover_by_count(self) -> bool:
        ...
    @property
    def features(self) -> int:
        ...
    @property
    def has_linear_leaves(self) -> bool:
        ...
    @property
    def link(self) -> Link:
        ...
    @property
    def link_scale(self) -> float:
        ...
    @property
    def outputs(self) -> int:
        ...
    @property
    def rounds(self) -> int:
        ...
    @property
    def trees(self) -> list[Tree]:
        """
        A new list of views; no tree is copied.
        """
    @property
    def trees_per_round(self) -> int:
        ...
class Recoding:
    def __init__(self, codes: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex], added: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex]) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
class Lookup:
    def __init__(self, features: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex], keys: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], values: typing.Annotated[numpy.typing.ArrayLike, numpy.float32]) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
class LookupList:
    def __init__(self, lookups: collections.abc.Collection[Lookup]) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    def columns(self, table: Table) -> numpy.typing.NDArray[numpy.float32]:
        """
        Every look-up's, as (columns, rows).
        """
class Operation:
    """
    Members:
    
      hour
    
      weekday
    
      day
    
      month_and_day
    
      days_between
    
      sum
    
      difference
    
      product
    
      ratio
    
      projection
    """
    __members__: typing.ClassVar[dict[str, Operation]]
    day: typing.ClassVar[Operation]
    days_between: typing.ClassVar[Operation]
    difference: typing.ClassVar[Operation]
    hour: typing.ClassVar[Operation]
    month_and_day: typing.ClassVar[Operation]
    product: typing.ClassVar[Operation]
    projection: typing.ClassVar[Operation]
    ratio: typing.ClassVar[Operation]
    sum: typing.ClassVar[Operation]
    weekday: typing.ClassVar[Operation]
    @typing.overload
    def __eq__(self, other: Operation) -> bool:
        ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self) -> int:
        ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __int__(self) -> int:
        ...
    @typing.overload
    def __ne__(self, other: Operation) -> bool:
        ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool:
        ...
    def __reduce__(self) -> tuple:
        ...
    def __repr__(self) -> str:
        ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __str__(self) -> str:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class Formula:
    def __init__(self, operation: Operation, features: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex], constants: collections.abc.Collection[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
class FormulaList:
    def __init__(self, formulas: collections.abc.Collection[Formula]) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    def columns(self, table: Table) -> numpy.typing.NDArray[numpy.float32]:
        """
        Every formula's, as (columns, rows).
        """
class Vocabulary:
    def __init__(self, characters: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32], ends: typing.Annotated[numpy.typing.ArrayLike, numpy.uint64]) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    def find_in(self, characters: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32], ends: typing.Annotated[numpy.typing.ArrayLike, numpy.uint64]) -> tuple:
        """
        The number of the text and of the term, for each term that a text holds.
        """
class Collective:
    def __reduce__(self) -> tuple:
        ...
class RankFailed(RuntimeError):
    pass
class Traffic:
    def __reduce__(self) -> tuple:
        ...
    @property
    def histogram_bytes(self) -> int:
        ...
    @property
    def histogram_bytes_sent(self) -> int:
        ...
    @property
    def operations(self) -> int:
        ...
    @property
    def other_bytes_sent(self) -> int:
        ...
class TransportCollective(Collective):
    def __init__(self, transport: typing.Any) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    def allgather(self, message: bytes) -> list:
        ...
    def close(self, failed: bool) -> bool:
        ...
    def set_row_runs(self, runs: collections.abc.Collection[tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex]]) -> None:
        """
        Each as (first row, rows).
        """
    @property
    def is_cut_off(self) -> bool:
        ...
    @property
    def traffic(self) -> Traffic:
        ...
class MpiTransport:
    def __init__(self, comm: typing.Any, most_bytes_a_call: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    def allgather(self, values: numpy.ndarray, counts: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex]) -> None:
        ...
    def allreduce(self, values: numpy.ndarray, reduction: str) -> None:
        ...
    def reduce_scatter(self, values: numpy.ndarray, counts: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex], own: numpy.ndarray) -> None:
        ...
    @property
    def rank(self) -> int:
        ...
    @property
    def size(self) -> int:
        ...
class Targets:
    def __init__(self, y: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None = None, offsets: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None = None, query_starts: typing.Annotated[numpy.typing.ArrayLike, numpy.int64] | None = None, row_numbers: typing.Annotated[numpy.typing.ArrayLike, numpy.int64] | None = None, name: str = 'y', given_weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None = None, are_times: bool = False) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    @property
    def columns(self) -> int:
        ...
    @property
    def rows(self) -> int:
        ...
class Convention:
    """
    Members:
    
      lightgbm
    
      xgboost
    
      sklearn
    """
    __members__: typing.ClassVar[dict[str, Convention]]
    lightgbm: typing.ClassVar[Convention]
    sklearn: typing.ClassVar[Convention]
    xgboost: typing.ClassVar[Convention]
    @typing.overload
    def __eq__(self, other: Convention) -> bool:
        ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self) -> int:
        ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __int__(self) -> int:
        ...
    @typing.overload
    def __ne__(self, other: Convention) -> bool:
        ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool:
        ...
    def __reduce__(self) -> tuple:
        ...
    def __repr__(self) -> str:
        ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __str__(self) -> str:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class RelevanceGain:
    exponential: bool
    def __init__(self) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    @property
    def table(self) -> list[float]:
        ...
    @table.setter
    def table(self, arg0: collections.abc.Collection[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
class Noise:
    """
    Members:
    
      normal
    
      logistic
    
      extreme
    """
    __members__: typing.ClassVar[dict[str, Noise]]
    extreme: typing.ClassVar[Noise]
    logistic: typing.ClassVar[Noise]
    normal: typing.ClassVar[Noise]
    @typing.overload
    def __eq__(self, other: Noise) -> bool:
        ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self) -> int:
        ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __int__(self) -> int:
        ...
    @typing.overload
    def __ne__(self, other: Noise) -> bool:
        ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool:
        ...
    def __reduce__(self) -> tuple:
        ...
    def __repr__(self) -> str:
        ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __str__(self) -> str:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class ScoreMeaning:
    """
    Members:
    
      plain
    
      log_odds
    
      log_hazard
    """
    __members__: typing.ClassVar[dict[str, ScoreMeaning]]
    log_hazard: typing.ClassVar[ScoreMeaning]
    log_odds: typing.ClassVar[ScoreMeaning]
    plain: typing.ClassVar[ScoreMeaning]
    @typing.overload
    def __eq__(self, other: ScoreMeaning) -> bool:
        ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self) -> int:
        ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __int__(self) -> int:
        ...
    @typing.overload
    def __ne__(self, other: ScoreMeaning) -> bool:
        ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool:
        ...
    def __reduce__(self) -> tuple:
        ...
    def __repr__(self) -> str:
        ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __str__(self) -> str:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class TargetKind:
    """
    Members:
    
      numbers
    
      shares
    
      two_classes
    
      classes
    
      relevance
    
      times
    """
    __members__: typing.ClassVar[dict[str, TargetKind]]
    classes: typing.ClassVar[TargetKind]
    numbers: typing.ClassVar[TargetKind]
    relevance: typing.ClassVar[TargetKind]
    shares: typing.ClassVar[TargetKind]
    times: typing.ClassVar[TargetKind]
    two_classes: typing.ClassVar[TargetKind]
    @typing.overload
    def __eq__(self, other: TargetKind) -> bool:
        ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self) -> int:
        ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __int__(self) -> int:
        ...
    @typing.overload
    def __ne__(self, other: TargetKind) -> bool:
        ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool:
        ...
    def __reduce__(self) -> tuple:
        ...
    def __repr__(self) -> str:
        ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __str__(self) -> str:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class LossTraits:
    def __reduce__(self) -> tuple:
        ...
    def outputs_for(self, target_columns: typing.SupportsInt | typing.SupportsIndex) -> int:
        ...
    @property
    def counterpart(self) -> str:
        ...
    @property
    def link(self) -> Link:
        ...
    @property
    def link_scale(self) -> float:
        ...
    @property
    def scores(self) -> ScoreMeaning:
        ...
    @property
    def settings(self) -> list[str]:
        ...
    @property
    def targets(self) -> TargetKind:
        ...
class LossShape:
    aft_noise: Noise
    rank_gain: RelevanceGain
    def __reduce__(self) -> tuple:
        ...
    @property
    def aft_scale(self) -> float:
        ...
    @aft_scale.setter
    def aft_scale(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def fair_width(self) -> float:
        ...
    @fair_width.setter
    def fair_width(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def huber_delta(self) -> float:
        ...
    @huber_delta.setter
    def huber_delta(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def quantiles(self) -> list[float]:
        ...
    @quantiles.setter
    def quantiles(self, arg0: collections.abc.Collection[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    @property
    def tweedie_power(self) -> float:
        ...
    @tweedie_power.setter
    def tweedie_power(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
class LossConfig(LossShape):
    convention: Convention
    custom: typing.Any
    fits_roots: bool
    name: str
    rank_by_distance: bool
    rank_normalize: bool
    shortens_softmax_steps: bool
    start_from_average: bool
    def __init__(self) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    @property
    def classes(self) -> int:
        ...
    @classes.setter
    def classes(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def poisson_damping(self) -> float:
        ...
    @poisson_damping.setter
    def poisson_damping(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def positive_weight(self) -> float:
        ...
    @positive_weight.setter
    def positive_weight(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def rank_truncation(self) -> int:
        ...
    @rank_truncation.setter
    def rank_truncation(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def seed(self) -> int:
        ...
    @seed.setter
    def seed(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def steepness(self) -> float:
        ...
    @steepness.setter
    def steepness(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def traits(self) -> LossTraits:
        ...
class MetricConfig(LossShape):
    name: str
    @typing.overload
    def __init__(self) -> None:
        ...
    @typing.overload
    def __init__(self, loss: LossConfig) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    @property
    def confusion_costs(self) -> list[float]:
        ...
    @confusion_costs.setter
    def confusion_costs(self, arg0: collections.abc.Collection[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    @property
    def empty_query_score(self) -> float:
        ...
    @empty_query_score.setter
    def empty_query_score(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def threshold(self) -> float:
        ...
    @threshold.setter
    def threshold(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def top(self) -> int:
        ...
    @top.setter
    def top(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
class BinningConfig:
    missing_is_zero: bool
    def __init__(self) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    @property
    def forced_cuts(self) -> dict[int, list[float]]:
        ...
    @forced_cuts.setter
    def forced_cuts(self, arg0: collections.abc.Mapping[typing.SupportsInt | typing.SupportsIndex, collections.abc.Collection[typing.SupportsFloat | typing.SupportsIndex]]) -> None:
        ...
    @property
    def max_bins(self) -> int:
        ...
    @max_bins.setter
    def max_bins(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def max_bins_by_feature(self) -> list[int]:
        ...
    @max_bins_by_feature.setter
    def max_bins_by_feature(self, arg0: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex]) -> None:
        ...
    @property
    def min_bin_rows(self) -> int:
        ...
    @min_bin_rows.setter
    def min_bin_rows(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def sample_rows(self) -> int:
        ...
    @sample_rows.setter
    def sample_rows(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def seed(self) -> int:
        ...
    @seed.setter
    def seed(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
class Growth:
    """
    Members:
    
      level_wise
    
      leaf_wise
    
      depth_first
    """
    __members__: typing.ClassVar[dict[str, Growth]]
    depth_first: typing.ClassVar[Growth]
    leaf_wise: typing.ClassVar[Growth]
    level_wise: typing.ClassVar[Growth]
    @typing.overload
    def __eq__(self, other: Growth) -> bool:
        ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self) -> int:
        ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __int__(self) -> int:
        ...
    @typing.overload
    def __ne__(self, other: Growth) -> bool:
        ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool:
        ...
    def __reduce__(self) -> tuple:
        ...
    def __repr__(self) -> str:
        ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __str__(self) -> str:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class Penalty:
    def __init__(self) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    @property
    def l1(self) -> float:
        ...
    @l1.setter
    def l1(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def l2(self) -> float:
        ...
    @l2.setter
    def l2(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def max_step(self) -> float:
        ...
    @max_step.setter
    def max_step(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def min_child_hessian(self) -> float:
        ...
    @min_child_hessian.setter
    def min_child_hessian(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def min_child_rows(self) -> int:
        ...
    @min_child_rows.setter
    def min_child_rows(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def min_gain(self) -> float:
        ...
    @min_gain.setter
    def min_gain(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def path_smoothing(self) -> float:
        ...
    @path_smoothing.setter
    def path_smoothing(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
class CategoryConfig:
    counts_absent: bool
    def __init__(self) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    @property
    def l2(self) -> float:
        ...
    @l2.setter
    def l2(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def max_one_hot(self) -> int:
        ...
    @max_one_hot.setter
    def max_one_hot(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def max_set(self) -> int:
        ...
    @max_set.setter
    def max_set(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def min_group_rows(self) -> int:
        ...
    @min_group_rows.setter
    def min_group_rows(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def smoothing(self) -> float:
        ...
    @smoothing.setter
    def smoothing(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
class TreeConfig:
    categories: CategoryConfig
    growth: Growth
    penalty: Penalty
    prune: bool
    random_thresholds: bool
    rounds_shares_down: bool
    def __init__(self) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    @property
    def feature_weights(self) -> list[float]:
        ...
    @feature_weights.setter
    def feature_weights(self, arg0: collections.abc.Collection[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    @property
    def features_per_level(self) -> float:
        ...
    @features_per_level.setter
    def features_per_level(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def features_per_node(self) -> float:
        ...
    @features_per_node.setter
    def features_per_node(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def features_per_tree(self) -> float:
        ...
    @features_per_tree.setter
    def features_per_tree(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def gain_factors(self) -> list[float]:
        ...
    @gain_factors.setter
    def gain_factors(self, arg0: collections.abc.Collection[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    @property
    def interaction_groups(self) -> list[list[int]]:
        ...
    @interaction_groups.setter
    def interaction_groups(self, arg0: collections.abc.Collection[collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex]]) -> None:
        ...
    @property
    def max_depth(self) -> int:
        ...
    @max_depth.setter
    def max_depth(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def max_features(self) -> int:
        ...
    @max_features.setter
    def max_features(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def max_leaves(self) -> int:
        ...
    @max_leaves.setter
    def max_leaves(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def min_split_rows(self) -> int:
        ...
    @min_split_rows.setter
    def min_split_rows(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def monotone(self) -> list[int]:
        ...
    @monotone.setter
    def monotone(self, arg0: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex]) -> None:
        ...
    @property
    def monotone_penalty(self) -> float:
        ...
    @monotone_penalty.setter
    def monotone_penalty(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
class Sampling:
    """
    Members:
    
      uniform
    
      goss
    
      minimal_variance
    """
    __members__: typing.ClassVar[dict[str, Sampling]]
    goss: typing.ClassVar[Sampling]
    minimal_variance: typing.ClassVar[Sampling]
    uniform: typing.ClassVar[Sampling]
    @typing.overload
    def __eq__(self, other: Sampling) -> bool:
        ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self) -> int:
        ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __int__(self) -> int:
        ...
    @typing.overload
    def __ne__(self, other: Sampling) -> bool:
        ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool:
        ...
    def __reduce__(self) -> tuple:
        ...
    def __repr__(self) -> str:
        ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __str__(self) -> str:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class SampleConfig:
    by_query: bool
    method: Sampling
    def __init__(self) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    @property
    def first_round(self) -> int:
        ...
    @first_round.setter
    def first_round(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def period(self) -> int:
        ...
    @period.setter
    def period(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def positive_rate(self) -> float | None:
        ...
    @positive_rate.setter
    def positive_rate(self, arg0: typing.SupportsFloat | typing.SupportsIndex | None) -> None:
        ...
    @property
    def rate(self) -> float:
        ...
    @rate.setter
    def rate(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def top_rate(self) -> float:
        ...
    @top_rate.setter
    def top_rate(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
class Normalization:
    """
    Members:
    
      lightgbm
    
      tree
    
      forest
    """
    __members__: typing.ClassVar[dict[str, Normalization]]
    forest: typing.ClassVar[Normalization]
    lightgbm: typing.ClassVar[Normalization]
    tree: typing.ClassVar[Normalization]
    @typing.overload
    def __eq__(self, other: Normalization) -> bool:
        ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self) -> int:
        ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __int__(self) -> int:
        ...
    @typing.overload
    def __ne__(self, other: Normalization) -> bool:
        ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool:
        ...
    def __reduce__(self) -> tuple:
        ...
    def __repr__(self) -> str:
        ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __str__(self) -> str:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class DropoutConfig:
    at_least_one: bool
    by_tree: bool
    by_weight: bool
    normalization: Normalization
    def __init__(self) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    @property
    def max_dropped(self) -> int:
        ...
    @max_dropped.setter
    def max_dropped(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def rate(self) -> float:
        ...
    @rate.setter
    def rate(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def skip(self) -> float:
        ...
    @skip.setter
    def skip(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
class StepKind:
    """
    Members:
    
      histogram_tree
    
      exact_tree
    
      linear
    """
    __members__: typing.ClassVar[dict[str, StepKind]]
    exact_tree: typing.ClassVar[StepKind]
    histogram_tree: typing.ClassVar[StepKind]
    linear: typing.ClassVar[StepKind]
    @typing.overload
    def __eq__(self, other: StepKind) -> bool:
        ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self) -> int:
        ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __int__(self) -> int:
        ...
    @typing.overload
    def __ne__(self, other: StepKind) -> bool:
        ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool:
        ...
    def __reduce__(self) -> tuple:
        ...
    def __repr__(self) -> str:
        ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __str__(self) -> str:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class Parallelism:
    """
    Members:
    
      data
    
      feature
    """
    __members__: typing.ClassVar[dict[str, Parallelism]]
    data: typing.ClassVar[Parallelism]
    feature: typing.ClassVar[Parallelism]
    @typing.overload
    def __eq__(self, other: Parallelism) -> bool:
        ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self) -> int:
        ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __int__(self) -> int:
        ...
    @typing.overload
    def __ne__(self, other: Parallelism) -> bool:
        ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool:
        ...
    def __reduce__(self) -> tuple:
        ...
    def __repr__(self) -> str:
        ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __str__(self) -> str:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class OwnSeeds:
    def __reduce__(self) -> tuple:
        ...
    @property
    def dropout(self) -> int | None:
        ...
    @dropout.setter
    def dropout(self, arg0: typing.SupportsInt | typing.SupportsIndex | None) -> None:
        ...
    @property
    def features(self) -> int | None:
        ...
    @features.setter
    def features(self, arg0: typing.SupportsInt | typing.SupportsIndex | None) -> None:
        ...
    @property
    def rows(self) -> int | None:
        ...
    @rows.setter
    def rows(self, arg0: typing.SupportsInt | typing.SupportsIndex | None) -> None:
        ...
    @property
    def thresholds(self) -> int | None:
        ...
    @thresholds.setter
    def thresholds(self, arg0: typing.SupportsInt | typing.SupportsIndex | None) -> None:
        ...
class BoostConfig:
    absent_is_missing: bool
    average: bool
    dropout: DropoutConfig
    first_order: bool
    linear_leaves: bool
    loss: LossConfig
    needs_splits: bool
    parallelism: Parallelism
    records_loss: bool
    sample: SampleConfig
    seeds: OwnSeeds
    step: StepKind
    tree: TreeConfig
    vector_leaves: bool
    def __init__(self) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    @property
    def base_scores(self) -> list[float]:
        ...
    @base_scores.setter
    def base_scores(self, arg0: collections.abc.Collection[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    @property
    def leaf_cost(self) -> float:
        ...
    @leaf_cost.setter
    def leaf_cost(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def learning_rate(self) -> float:
        ...
    @learning_rate.setter
    def learning_rate(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def seed(self) -> int:
        ...
    @seed.setter
    def seed(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def slope_l2(self) -> float:
        ...
    @slope_l2.setter
    def slope_l2(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def trees_per_output(self) -> int:
        ...
    @trees_per_output.setter
    def trees_per_output(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
class Dataset:
    @staticmethod
    def from_batches(make_tables: collections.abc.Callable, rows: typing.SupportsInt | typing.SupportsIndex, categories: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex], binning: BinningConfig, threads: typing.SupportsInt | typing.SupportsIndex, ranks: Collective | None = None) -> Dataset:
        ...
    def __init__(self, table: Table, categories: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex], binning: BinningConfig) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    @property
    def rows(self) -> int:
        ...
class Booster:
    def __init__(self, dataset: Dataset, targets: Targets, config: BoostConfig, threads: typing.SupportsInt | typing.SupportsIndex, init: Ensemble | None = None, ranks: Collective | None = None) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    def add_metric(self, set: typing.SupportsInt | typing.SupportsIndex, metric: MetricConfig) -> None:
        ...
    def add_validation(self, table: Table, targets: Targets) -> int:
        ...
    def ensemble(self) -> Ensemble:
        ...
    def evaluate(self, set: typing.SupportsInt | typing.SupportsIndex) -> list[float]:
        ...
    def run(self, rounds: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def scores(self, set: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.float64]:
        ...
    @property
    def has_stalled(self) -> bool:
        ...
    @property
    def learning_rate(self) -> float:
        ...
    @learning_rate.setter
    def learning_rate(self, arg1: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def loss_curve(self) -> numpy.typing.NDArray[numpy.float64]:
        ...
    @property
    def rounds(self) -> int:
        ...
class Impurity:
    """
    Members:
    
      gini
    
      entropy
    
      squared_error
    
      poisson
    
      absolute_error
    """
    __members__: typing.ClassVar[dict[str, Impurity]]
    absolute_error: typing.ClassVar[Impurity]
    entropy: typing.ClassVar[Impurity]
    gini: typing.ClassVar[Impurity]
    poisson: typing.ClassVar[Impurity]
    squared_error: typing.ClassVar[Impurity]
    @typing.overload
    def __eq__(self, other: Impurity) -> bool:
        ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self) -> int:
        ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __int__(self) -> int:
        ...
    @typing.overload
    def __ne__(self, other: Impurity) -> bool:
        ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool:
        ...
    def __reduce__(self) -> tuple:
        ...
    def __repr__(self) -> str:
        ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __str__(self) -> str:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class BagConfig:
    with_replacement: bool
    def __init__(self) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    def counts(self, rows: typing.SupportsInt | typing.SupportsIndex, tree: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.uint32]:
        """
        How often a tree draws each row.
        """
    def set_odds(self, odds: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]) -> None:
        ...
    @property
    def draws(self) -> int:
        ...
    @draws.setter
    def draws(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def seed(self) -> int:
        ...
    @seed.setter
    def seed(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
class ForestConfig:
    bag: BagConfig
    balance_classes: bool
    impurity: Impurity
    random_thresholds: bool
    tree_features_with_replacement: bool
    def __init__(self) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    def features_of_tree(self, features: typing.SupportsInt | typing.SupportsIndex, tree: typing.SupportsInt | typing.SupportsIndex) -> list[int]:
        ...
    @property
    def classes(self) -> list[int]:
        ...
    @classes.setter
    def classes(self, arg0: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex]) -> None:
        ...
    @property
    def leaf_cost(self) -> float:
        ...
    @leaf_cost.setter
    def leaf_cost(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def max_bins(self) -> int:
        ...
    @max_bins.setter
    def max_bins(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def max_depth(self) -> int:
        ...
    @max_depth.setter
    def max_depth(self, arg1: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def max_leaves(self) -> int:
        ...
    @max_leaves.setter
    def max_leaves(self, arg1: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def min_decrease(self) -> float:
        ...
    @min_decrease.setter
    def min_decrease(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def min_leaf_rows(self) -> int:
        ...
    @min_leaf_rows.setter
    def min_leaf_rows(self, arg1: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def min_leaf_weight(self) -> float:
        ...
    @min_leaf_weight.setter
    def min_leaf_weight(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    @property
    def min_split_rows(self) -> int:
        ...
    @min_split_rows.setter
    def min_split_rows(self, arg1: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def monotone(self) -> list[int]:
        ...
    @monotone.setter
    def monotone(self, arg1: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex]) -> None:
        ...
    @property
    def node_features(self) -> int:
        ...
    @node_features.setter
    def node_features(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    @property
    def tree_features(self) -> int:
        ...
    @tree_features.setter
    def tree_features(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
class Forest:
    def __init__(self, table: Table, categories: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex], targets: Targets, config: ForestConfig, threads: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    def grow(self, first: typing.SupportsInt | typing.SupportsIndex, stop: typing.SupportsInt | typing.SupportsIndex) -> None:
        """
        Grows the trees with these numbers.
        """
    def take_trees(self) -> Ensemble:
        """
        Hands over the trees finished so far.
        """
class Answer:
    """
    Members:
    
      raw
    
      linked
    
      probabilities
    """
    __members__: typing.ClassVar[dict[str, Answer]]
    linked: typing.ClassVar[Answer]
    probabilities: typing.ClassVar[Answer]
    raw: typing.ClassVar[Answer]
    @typing.overload
    def __eq__(self, other: Answer) -> bool:
        ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self) -> int:
        ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __int__(self) -> int:
        ...
    @typing.overload
    def __ne__(self, other: Answer) -> bool:
        ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool:
        ...
    def __reduce__(self) -> tuple:
        ...
    def __repr__(self) -> str:
        ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __str__(self) -> str:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class Predictor:
    def __init__(self, ensemble: Ensemble) -> None:
        ...
    def __reduce__(self) -> tuple:
        ...
    def add_trees(self, table: Table, rounds: tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex], scores: numpy.typing.NDArray[numpy.float64], threads: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def answers_from(self, raw: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], answer: Answer) -> numpy.typing.NDArray[numpy.float64]:
        ...
    def find_leaves(self, table: Table, rounds: tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex], threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.int32]:
        ...
    def predict(self, table: Table, rounds: tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex], answer: Answer, offsets: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None, threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.float64]:
        ...
    def predict_row(self, array: numpy.ndarray, answer: Answer) -> typing.Any:
        ...
    @property
    def rounds(self) -> int:
        ...
def apply_link(link: Link, link_scale: typing.SupportsFloat | typing.SupportsIndex, scores: collections.abc.Collection[typing.SupportsFloat | typing.SupportsIndex]) -> list[float]:
    ...
def barrier_seconds(threads: typing.SupportsInt | typing.SupportsIndex) -> float:
    ...
def baseline_hazard(targets: Targets, scores: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]) -> tuple:
    ...
def break_characters() -> list[tuple[int, int]]:
    ...
def common_terms(characters: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32], ends: typing.Annotated[numpy.typing.ArrayLike, numpy.uint64], most: typing.SupportsInt | typing.SupportsIndex, least_texts: typing.SupportsInt | typing.SupportsIndex) -> list[str]:
    ...
def evaluate_metric(config: MetricConfig, targets: Targets, scores: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], link: Link, link_scale: typing.SupportsFloat | typing.SupportsIndex = 1.0, threads: typing.SupportsInt | typing.SupportsIndex = 1) -> float:
    ...
def expected_scores(ensemble: Ensemble, rounds: tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex]) -> numpy.typing.NDArray[numpy.float64]:
    ...
def extended_by_flags(table: Table, columns: typing.Annotated[numpy.typing.ArrayLike, numpy.uint8], hidden: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex] = ()) -> Table:
    """
    The same, with a byte for each new cell.
    """
def extended_table(table: Table, columns: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], hidden: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex] = ()) -> Table:
    """
    The table with `columns` after its own, and with the `hidden` features all 0.
    """
def initial_scores(config: LossConfig, targets: Targets) -> list[float]:
    ...
def interventional_values(ensemble: Ensemble, table: Table, background: Table, players: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32], rounds: tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex], threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.float64]:
    ...
def invert_link(link: Link, link_scale: typing.SupportsFloat | typing.SupportsIndex, predictions: collections.abc.Collection[typing.SupportsFloat | typing.SupportsIndex]) -> list[float]:
    ...
def learn_effects(table: Table, features: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex], gradients: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], hessians: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], priors: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], order: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32], block_ends: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32]) -> tuple:
    """
    The keys' codes, their values, and the training rows' columns.
    """
def lone_characters() -> list[tuple[int, int]]:
    ...
def loss_derivatives(config: LossConfig, targets: Targets, scores: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]) -> tuple:
    ...
def most_levels_in_key(features: typing.SupportsInt | typing.SupportsIndex) -> int:
    ...
def named_levels(ensemble: Ensemble, level_counts: collections.abc.Mapping[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex]) -> dict[int, list[bool]]:
    ...
def openmp_thread_limit() -> int:
    ...
def out_of_bag_importances(ensemble: Ensemble, table: Table, targets: Targets, config: ForestConfig, threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.float64]:
    ...
def out_of_bag_means(ensemble: Ensemble, table: Table, bag: BagConfig, threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.float64]:
    ...
def partial_dependence(ensemble: Ensemble, features: collections.abc.Collection[typing.SupportsInt | typing.SupportsIndex], points: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]) -> numpy.typing.NDArray[numpy.float64]:
    ...
def portable_log(arg0: typing.SupportsFloat | typing.SupportsIndex) -> float:
    ...
def recoded(ensemble: Ensemble, recodings: collections.abc.Mapping[typing.SupportsInt | typing.SupportsIndex, Recoding]) -> Ensemble:
    ...
def refit(ensemble: Ensemble, dataset: Dataset, targets: Targets, config: BoostConfig, *, decay: typing.SupportsFloat | typing.SupportsIndex, rates: collections.abc.Collection[typing.SupportsFloat | typing.SupportsIndex], refits_base: bool, renews_statistics: bool, threads: typing.SupportsInt | typing.SupportsIndex) -> Ensemble:
    ...
def replay(work: collections.abc.Callable, barrier_per_core: typing.SupportsFloat | typing.SupportsIndex) -> dict[str, float]:
    """
    Calls `work`, and projects a booster's time onto as many ideal cores as it has threads.
    """
def row_hashes(table: Table, threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.uint64]:
    """
    A hash of each row's values, by which ranks and checkpoints compare their data.
    """
def shap_values(ensemble: Ensemble, table: Table, rounds: tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex], pairs: bool, threads: typing.SupportsInt | typing.SupportsIndex, only_used: bool = False) -> numpy.typing.NDArray[numpy.float64]:
    ...
def usable_cores() -> list[int]:
    """
    Empty where the system does not say.
    """
def used_features(ensemble: Ensemble) -> list[int]:
    ...
CATEGORICAL: int
COMPILER: str
HAS_OPENMP: bool
ISA: str
LEAF: int
LEAST_GAP: float
MAX_BINS: int
MAX_CATEGORIES: int
MAX_DEPTH: int
MAX_FEATURES: int
MAX_OUTPUTS: int
MAX_ROWS: int
MAX_THREADS: int
MISSING_LEFT: int
NEEDS_FLOAT64: int = 8
UNSEEN_LEVEL: int
ZERO_IS_MISSING: int
