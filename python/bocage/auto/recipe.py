"""The candidates that AutoBoost tries, and its rules for rates and rounds."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum

from bocage.boosting.settings import Settings

TRIAL_RATE = 0.2
LOWEST_TRIAL_RATE = 0.04
#: A trial that is best sooner than half of this took steps too coarse to judge by.
WANTED_TRIAL_ROUNDS = 120
MOST_TRIAL_ROUNDS = 400
PATIENCE = 25

VOTES = 4
#: The rate and rounds for data that cannot be split.
UNTRIED_SCHEDULE = (0.05, 100)
WANTED_FINAL_ROUNDS = 500
LOWEST_FINAL_RATE = 0.01
HIGHEST_HURRIED_RATE = 0.4
#: More rows, smaller steps and averaging each put off overfitting.
FINAL_STRETCH = 1.25

#: Small data is split several times, until about this many rows have been held out.
WANTED_HELD_OUT_ROWS = 3_000
MOST_SPLITS = 6
MOST_HELD_OUT_ROWS = 100_000
WIDE = 200  # features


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


SMALL = Shape(10, 10, 10, one_hot_levels=64)
MEDIUM = Shape(48, 8, 5)
#: The second pair of trials goes on in the direction that won the first.
BEYOND = {
    SMALL: (Shape(4, 20, 30, one_hot_levels=64), Shape(16, 20, 100, random_thresholds=True)),
    MEDIUM: (Shape(200, 4, 5), Shape(64, 3, 1, random_thresholds=True)),
}


class Statistics(IntEnum):
    """Which categories get statistics. Each choice adds to the features of the one before."""

    NONE = 0
    COLUMNS = 1
    COMBINATIONS = 2


@dataclass(frozen=True)
class Candidate:
    shape: Shape
    statistics: Statistics = Statistics.NONE

    def __str__(self) -> str:
        extra = f", statistics of {self.statistics.name.lower()}" if self.statistics else ""
        return f"{self.shape}{extra}"


def shaped(settings: Settings, shape: Shape, rows: int, features: int, hessian: float) -> Settings:
    """The user's `settings`, with trees of `shape`. `hessian` is that of a typical row."""
    is_wide = features > WIDE
    return replace(
        settings,
        max_leaves=shape.leaves,
        min_child_rows=max(1, min(shape.leaf_rows, rows // 20)),
        l2=min(shape.l2_rows, rows / 10) * hessian,
        random_thresholds=shape.random_thresholds,
        # A column that the whole tree goes without needs no histograms.
        features_per_tree=0.4 if is_wide else 1.0,
        features_per_node=0.7 if is_wide else 0.5,
        sampling="minimal_variance",
        subsample=0.6,
        max_one_hot=shape.one_hot_levels,
        category_smoothing=min(10, rows / 100),
        category_l2=40 * hessian,
        min_category_group_rows=max(1, min(50, rows // 50)),
    )


def split_count(held_out_rows: int) -> int:
    return min(MOST_SPLITS, math.ceil(WANTED_HELD_OUT_ROWS / held_out_rows))


def held_out_share(rows: int) -> float:
    return min(0.2, MOST_HELD_OUT_ROWS / rows)


def finer_trial_rate(best_rounds: int) -> float | None:
    """The rate at which to repeat the first trials, if they need it."""
    if 2 * best_rounds >= WANTED_TRIAL_ROUNDS:
        return None
    return max(LOWEST_TRIAL_RATE, TRIAL_RATE * best_rounds / WANTED_TRIAL_ROUNDS)


def final_schedule(rate: float, rounds: int, affordable_rounds: float) -> tuple[float, int]:
    """The rate and rounds that go as far as a trial's did, in smaller steps if there is time."""
    distance = rate * rounds * FINAL_STRETCH
    final_rate = min(max(distance / WANTED_FINAL_ROUNDS, LOWEST_FINAL_RATE), rate / 2)
    final_rate = max(final_rate, min(distance / max(affordable_rounds, 1), HIGHEST_HURRIED_RATE))
    return final_rate, round(distance / final_rate)
