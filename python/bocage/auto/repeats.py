"""Rows that are copies of each other, as oversampling or a careless join leaves them.

A copy among the held-out rows rewards a model for learning its original by heart. But rows of a few
discrete columns are often equal by chance, and then new rows will be too. Other tables repeat rows
by nature, and there learning by heart pays.
"""

import functools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from bocage import _core
from bocage.data import count_rows
from bocage.data.labels import numbered
from bocage.data.targets import Examples
from bocage.training.boosting.problem import Problem, TrainingSet

#: Twins are copies if there are this many times as many as unrelated columns would give by chance,
LEAST_EXCESS_OF_TWINS = 1.5
#: and this many times as many as the near twins suggest, which is the closer estimate,
LEAST_EXCESS_OVER_NEAR_TWINS = 1.2
#: and their targets differ less than this share as often as those of any two rows.
MOST_DISAGREEMENT = 0.4
#: So few distinct rows, or a set that holds this share of all, could not be held out.
FEWEST_DISTINCT_ROWS = 20
LARGEST_SHARE_OF_COPIES = 0.25
#: Of the rows, the shares with a twin for which new rows may be expected to have twins too.
RECURRING_SHARES = (0.12, 0.8)
_SAMPLED_ROWS = 2_000
_SAMPLED_CELLS = 4_000_000
_MOST_COMPARED_COLUMNS = 64
_LEAST_SHARE_OF_SINGLES = 0.3
_MOST_OF_EXPECTED = 0.65
#: A larger set is mostly of chance twins, and its class can be learned from them.
_MOST_TWINS_IN_DOUBT = 16


def find_copies(problem: Problem, training: TrainingSet) -> np.ndarray | None:
    """For each of the caller's rows, the first that it is a copy of. None if all differ."""
    rows = training.examples
    features, sample = _features_and_sample(training, problem.settings.threads)
    if not FEWEST_DISTINCT_ROWS <= features.max() < len(rows) - 1:
        return None
    targets = _combined(np.atleast_2d(rows.y.T))
    pairs = _combined([features, targets])
    twins, equals = _others(features), _others(pairs)
    firsts = np.unique(pairs, return_index=True)[1]
    is_judged = (twins > 0) & (twins < LARGEST_SHARE_OF_COPIES * len(rows))

    disagreement = (1 - equals[is_judged] / twins[is_judged]).sum()
    at_random = (1 - _others(targets)[is_judged] / len(rows)).sum()
    chance = LEAST_EXCESS_OF_TWINS * _chance_if_unrelated(sample, len(rows))
    if _has_single_rows(twins, targets):
        chance = max(chance, LEAST_EXCESS_OVER_NEAR_TWINS * _chance_by_near_twins(sample))
    are_too_many = twins.mean() > chance * len(rows)
    do_agree = disagreement <= MOST_DISAGREEMENT * at_random
    if are_too_many and do_agree:
        sets, is_copy = features, is_judged
    elif targets.max() < FEWEST_DISTINCT_ROWS and _small_sets_agree_more(twins, equals):
        sets, is_copy = features, is_judged & (twins < _MOST_TWINS_IN_DOUBT)
    else:  # among chance twins, only a target that no other features have shows a copy
        has_own_target = np.bincount(targets[firsts])[targets] == 1
        has_own_target &= targets.max() >= FEWEST_DISTINCT_ROWS  # a class can be so by nature
        sets, is_copy = pairs, has_own_target & (equals > 0) & ((equals < twins) | (not do_agree))
        is_copy &= equals < LARGEST_SHARE_OF_COPIES * len(rows)
    if not is_copy.any():
        return None
    numbers = np.arange(count_rows(problem.data.X))
    positions = rows.row_numbers
    originals = np.unique(sets, return_index=True)[1][sets]
    numbers[positions[is_copy]] = positions[originals[is_copy]]
    return numbers


def with_recurring_rows(
    problem: Problem, splits: Sequence[tuple[Examples, Examples]], copies: np.ndarray
) -> list[Examples] | None:
    """Each split's held-out rows and then some training rows, as new rows would repeat them.

    A new row has a twin in the table about as often as one of its own rows has (Good, 1953).
    """
    rows = problem.examples
    positions = rows.row_numbers
    has_twin = _others(copies[positions]) > 0
    share, (least, most) = has_twin.mean(), RECURRING_SHARES
    if not least <= share <= most:
        return None
    random, mixed = np.random.RandomState(0), []
    for training, held_out in splits:
        fresh = np.searchsorted(positions, np.asarray(held_out.positions))
        twins = np.flatnonzero(has_twin & np.isin(positions, np.asarray(training.positions)))
        drawn = random.permutation(twins)[: round(len(fresh) * share / (1 - share))]
        mixed.append(rows.take(np.concatenate([fresh, drawn])))
    return mixed


def _features_and_sample(training: TrainingSet, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """A number for each distinct row, and the columns of some rows."""
    rows, (table,) = len(training.examples), training.tables()
    count = max(FEWEST_DISTINCT_ROWS, min(_SAMPLED_ROWS, _SAMPLED_CELLS // table.features))
    drawn = np.sort(np.random.RandomState(0).permutation(rows)[:count])
    sample = np.nan_to_num(table.columns_at(drawn.astype(np.uint32)).T, nan=np.inf)
    ordered = np.sort(sample, axis=0)
    # A row number tells copies apart, and does not make them different rows.
    is_serial = (ordered == np.floor(ordered)).all(axis=0) & (ordered[1:] > ordered[:-1]).all(
        axis=0
    )
    serials = np.flatnonzero(is_serial & ~is_serial.all()).tolist()
    hidden = _core.extended_table(table, np.empty((0, rows), np.float32), serials)
    return numbered(_core.row_hashes(hidden, threads)), sample.T[~is_serial]


def _small_sets_agree_more(twins: np.ndarray, equals: np.ndarray) -> bool:
    """Chance twins differ in class as often in small sets as in large ones. Copies do not."""
    small, large = (
        1 - equals[chosen] / twins[chosen] for chosen in ((twins > 0) & (twins < 3), twins > 5)
    )
    if min(len(small), len(large)) == 0:
        return False
    expected = len(small) * large.mean()
    return bool(expected >= FEWEST_DISTINCT_ROWS and small.sum() < _MOST_OF_EXPECTED * expected)


def _has_single_rows(twins: np.ndarray, targets: np.ndarray) -> bool:
    """Chance leaves some rows of every class without a twin, and copying a whole class does not."""
    classes = targets if targets.max() < FEWEST_DISTINCT_ROWS else np.zeros_like(targets)
    distinct = np.bincount(classes, 1 / (twins + 1))
    return bool((np.bincount(classes, twins == 0) >= _LEAST_SHARE_OF_SINGLES * distinct).all())


def _chance_if_unrelated(columns: np.ndarray, rows: int) -> float:
    """The chance that two rows would be equal if each column were shuffled apart."""
    return math.prod(max(_others(numbered(x)).mean(), 1 / rows) / (len(x) - 1) for x in columns)


def _chance_by_near_twins(columns: np.ndarray) -> float:
    """The chance that two rows are equal, judged by the pairs that differ in one column or two.

    Related columns make twins common, but near twins too, which copying does not. If columns j
    and k differ independently among rows that agree elsewhere, the pairs number n0 = nj nk / njk.
    """
    if not 2 < len(columns) <= _MOST_COMPARED_COLUMNS:
        return 0.0
    count = len(columns[0])
    distances = np.zeros((count, count), np.uint8)
    for column in (numbered(each).astype(np.uint16) for each in columns):
        distances += column[:, np.newaxis] != column
    first, second = np.nonzero(distances == 1)
    in_one = np.array([np.count_nonzero(column[first] != column[second]) for column in columns])
    products = (in_one.sum() ** 2 - np.square(in_one).sum()) / 2
    return float(products / (np.count_nonzero(distances == 2) + count) / count / (count - 1))


def _combined(columns: Iterable[np.ndarray]) -> np.ndarray:
    """A number for each combination of the columns' values."""
    return functools.reduce(lambda a, b: numbered(a * len(a) + b), map(numbered, columns))


def _others(numbers: np.ndarray) -> np.ndarray:
    """For each entry, how many others are equal to it."""
    return np.bincount(numbers)[numbers] - 1
