"""The candidates that AutoBoost tries, and its rules for rates and rounds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Flag, IntEnum, auto

import numpy as np

from bocage.training.boosting.problem import Problem
from bocage.training.boosting.settings import Settings

TRIAL_RATE = 0.2
LOWEST_TRIAL_RATE = 0.05
FEW_ROWS = 5_000
WANTED_TRIAL_ROUNDS = 80
MOST_TRIAL_ROUNDS = 250
PATIENCE = 25
PATIENCE_OF_VECTOR_LEAVES = 35

#: A share of the held-out loss that is not worth a family of derived features.
TRIFLE = 0.001
#: The share of the loss on fresh rows that may go for knowing repeated rows by heart.
MOST_PRICE_OF_RETAINING = 0.01
#: The same as a share of what the trees gain, which is the tighter limit on a weak signal.
MOST_SIGNAL_FOR_RETAINING = 0.05
#: With fewer, chance decides among so many candidates.
LEAST_ROWS_FOR_ARITHMETIC = 200
MANY_CLASSES = 8
_PACE_OF_MANY = 3

#: The rate and rounds for data that cannot be split.
UNTRIED_SCHEDULE = (0.05, 100)
WANTED_FINAL_ROUNDS = 300
MOST_FINAL_ROUNDS = 1_000  # of all members together
LOWEST_FINAL_RATE = 0.02
HIGHEST_HURRIED_RATE = 0.4
#: More rows, smaller steps and averaging each put off overfitting.
FINAL_STRETCH = 1.25
UNFINISHED_STRETCH = 1.8
#: As rate times rounds. A ranking metric moves in jumps, and often peaks early by chance.
LEAST_RANKING_DISTANCE = 7.5

MOST_SPLITS = FOLDS = 5
MOST_HELD_OUT_ROWS = 100_000
WIDE = 200  # features
#: Each leaf costs a scan of the features, which here makes large trees too slow.
VERY_WIDE = 5_000
#: In log odds. A rare class has small hessians, and its first Newton steps would overshoot.
LARGEST_CLASS_STEP = 2.5


@dataclass(frozen=True)
class Effort:
    """How much a fit may spend."""

    votes: int = 4
    #: Small data is split several times, until about this many rows have been held out.
    held_out_rows: int = 2_000
    fineness: float = 1  # divides the members' rates
    tries_arithmetic: bool = True
    tries_every_shape: bool = False
    pace: int = 1  # multiplies every number of rounds

    @property
    def most_trial_rounds(self) -> int:
        return self.pace * MOST_TRIAL_ROUNDS

    @property
    def patience(self) -> int:
        return PATIENCE if self.pace == 1 else PATIENCE_OF_VECTOR_LEAVES

    def affordable(self, shapes: Iterable["Shape"]) -> list["Shape"]:
        """A leaf holds a value for each class, so with many the large trees fill the memory."""
        return [each for each in shapes if self.pace < _PACE_OF_MANY or each.leaves < LARGE.leaves]

    def is_unfinished(self, best_rounds: int) -> bool:
        """Whether a trial was still improving when its rounds ran out."""
        return best_rounds + self.patience > self.most_trial_rounds


EFFORTS = {
    "quick": Effort(tries_arithmetic=False),
    "normal": Effort(fineness=1.5),
    "thorough": Effort(votes=10, held_out_rows=20_000, fineness=4, tries_every_shape=True),
}


@dataclass(frozen=True)
class Shape:
    """The size of a tree, and how firmly its leaves are held back."""

    leaves: int
    leaf_rows: int
    l2_rows: float  # the penalty, in rows of typical hessian, so that it suits any loss and scale
    random_thresholds: bool = False
    one_hot_levels: int = 4  # up to here, a split takes one level and not a set of them

    def __str__(self) -> str:
        thresholds = ", random thresholds" if self.random_thresholds else ""
        return f"{self.leaves} leaves, L2 of {self.l2_rows:g} rows{thresholds}"


TINY = Shape(4, 20, 30, one_hot_levels=64)
TINY_RANDOM = Shape(6, 10, 10, random_thresholds=True, one_hot_levels=64)
SMALL = Shape(10, 10, 10, one_hot_levels=64)
SMALL_RANDOM = Shape(20, 10, 20, random_thresholds=True)
MEDIUM = Shape(48, 8, 5)
MEDIUM_RANDOM = Shape(64, 3, 2, random_thresholds=True)
LARGE = Shape(200, 4, 1)
LARGE_RANDOM = Shape(256, 2, 1, random_thresholds=True)
FIRST_SHAPES = (SMALL, MEDIUM)
RETENTIVE_SHAPES = (LARGE_RANDOM, LARGE, MEDIUM_RANDOM)
#: Of like size, one with the best thresholds and one with random ones. They err differently.
SIBLINGS = (
    (TINY, TINY_RANDOM),
    (SMALL, SMALL_RANDOM),
    (MEDIUM, MEDIUM_RANDOM),
    (LARGE, LARGE_RANDOM),
)


class Statistics(IntEnum):
    """Which categories get statistics. Each choice adds to the features of the one before."""

    NONE = 0
    COLUMNS = 1
    COMBINATIONS = 2


class Readings(Flag):
    """Which features are derived from the columns alone."""

    NONE = 0
    DATES = auto()
    WORDS = auto()
    PAIRS = auto()
    PROJECTIONS = auto()

    @property
    def names(self) -> list[str]:
        return [str(each.name).lower() for each in self]


ARITHMETIC = Readings.PAIRS | Readings.PROJECTIONS


@dataclass(frozen=True)
class Candidate:
    shape: Shape
    statistics: Statistics = Statistics.NONE
    readings: Readings = Readings.NONE

    def __str__(self) -> str:
        extra = f", statistics of {self.statistics.name.lower()}" if self.statistics else ""
        return ", ".join([f"{self.shape}{extra}", *self.readings.names])


def shaped(settings: Settings, shape: Shape, rows: int, features: int, hessian: float) -> Settings:
    """The user's `settings`, with trees of `shape`. `hessian` is that of a typical row."""
    is_wide = features > WIDE
    is_large = shape.leaves >= MEDIUM.leaves  # such trees win where there is little noise
    return replace(
        settings,
        max_leaves=shape.leaves,
        min_child_rows=max(1, min(shape.leaf_rows, rows // 20)),
        l2=min(shape.l2_rows, rows / 10) * hessian,
        random_thresholds=shape.random_thresholds,
        # A column that the whole tree goes without needs no histograms.
        features_per_tree=0.4 if is_wide else 1.0,
        features_per_node=0.7 if is_wide or is_large else 0.5,
        sampling="minimal_variance",
        subsample=0.8 if is_large else 0.6,
        max_one_hot=shape.one_hot_levels,
        category_smoothing=min(10, rows / 100),
        category_l2=40 * hessian,
        min_category_group_rows=max(1, min(50, rows // 50)),
    )


def pace_of(problem: Problem) -> int:
    """Above 1 for vector leaves, whose rounds are far cheaper but learn less.

    They suit one target's classes, which depend on the same features. Several targets need not.
    """
    classes = problem.classes if isinstance(problem.classes, np.ndarray) else ()
    if len(classes) <= 2 or problem.settings.monotone is not None:
        return 1
    return _PACE_OF_MANY if len(classes) >= MANY_CLASSES else 2


def arithmetic_bins(rows: int) -> int:
    """On a small table, scanning the bins is most of the work."""
    return min(max(rows // 32, 48), Settings.max_bins)


def split_count(held_out_rows: int, wanted_rows: int) -> int:
    return min(MOST_SPLITS, math.ceil(wanted_rows / held_out_rows))


def fold_count(rows: int) -> int:
    return max(FOLDS, rows // MOST_HELD_OUT_ROWS)


def first_trial_rate(effort: Effort, rows: int) -> float:
    return TRIAL_RATE if rows >= FEW_ROWS or effort.pace > 1 else TRIAL_RATE / 2


def finer_trial_rate(rate: float, best_rounds: int) -> float | None:
    """The rate at which to repeat the first trials, if their steps were too coarse to judge by."""
    finer = max(LOWEST_TRIAL_RATE, rate * best_rounds / WANTED_TRIAL_ROUNDS)
    return finer if finer < rate / 2 else None


def shapes_beyond(effort: Effort, best: Shape, rounds: int, features: int) -> list[Shape]:
    """What to try next, in the direction that won the first trials."""
    if effort.tries_every_shape and features <= VERY_WIDE:
        sizes = SIBLINGS[1:] if best == MEDIUM else SIBLINGS[:-1]
        return [shape for both in sizes for shape in both if shape not in FIRST_SHAPES]
    if best == MEDIUM:
        return [LARGE, MEDIUM_RANDOM] if features <= VERY_WIDE else []
    # Smaller trees need more rounds, and a trial may have none to spare.
    return [TINY, SMALL_RANDOM] if 2 * rounds < effort.most_trial_rounds else [SMALL_RANDOM]


def with_arithmetic(effort: Effort, best: Candidate) -> list[Candidate]:
    """Trees of the best one's size. Projections pay only under random thresholds."""
    size = next(at for at, both in enumerate(SIBLINGS) if best.shape in both)
    smallest = max(0, size - 1) if effort.tries_every_shape else size
    return [
        Candidate(shape, best.statistics, best.readings | added)
        for both in SIBLINGS[smallest : size + 1]
        for shape, added in zip(both, (Readings.PAIRS, ARITHMETIC), strict=True)
    ]


def final_distance(effort: Effort, rate: float, rounds: int, is_ranking: bool) -> float:
    """Rate times rounds for training on every row, given a trial's best."""
    distance = (
        rate * rounds * (UNFINISHED_STRETCH if effort.is_unfinished(rounds) else FINAL_STRETCH)
    )
    return max(distance, LEAST_RANKING_DISTANCE) if is_ranking else distance


def final_rate(
    effort: Effort, distance: float, trial_rate: float, share: float, affordable_rounds: float
) -> float:
    """Smaller steps than the trial's, unless they would take too long."""
    fine = min(max(distance / effort.pace / WANTED_FINAL_ROUNDS, LOWEST_FINAL_RATE), trial_rate / 2)
    thrifty = min(distance / effort.pace / (share * MOST_FINAL_ROUNDS), trial_rate)
    hurried = min(distance / max(affordable_rounds, 1), HIGHEST_HURRIED_RATE)
    return max(max(fine, thrifty) / effort.fineness, hurried)
