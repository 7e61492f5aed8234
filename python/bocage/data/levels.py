"""Which values of a categorical column are its levels, and how later values are matched to them."""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bocage import _core
from bocage.data.columns import ColumnTypeError

#: So few levels of one row cannot be ids, and a table of so few rows may need each of them.
FEW_SINGLE_LEVELS = 16
FEW_ROWS = 100


class LevelRule(NamedTuple):
    """Which levels a kind of model can use."""

    #: Levels seen once are ids if each is expected fewer times than this in as many rows again.
    least_recurrence: float
    most_levels: float = _core.MAX_CATEGORIES


FOR_FORESTS = LevelRule(0.25)
FOR_BOOSTERS = LevelRule(0.8)  # which learn a rare level's noise far more readily
FOR_STATISTICS = LevelRule(0.25, math.inf)


class Codes:
    """The position of each value among a feature's `levels`.

    If `literal`, any other value is missing. Otherwise text may differ from one level in letter
    case and outer spaces, and what still matches none is unseen.
    """

    #: The code of a value that matches no level.
    unmatched: int

    def __init__(self, levels: np.ndarray, literal: bool) -> None:
        self.exact: dict[Any, int] = _in_the_other_precision(levels)
        self.exact.update(zip(levels.tolist(), itertools.count()))
        self.unmatched = -1 if literal else _core.UNSEEN_LEVEL
        self._is_loose = levels.dtype == object and not literal

    def of(self, values: Sequence[Any]) -> np.ndarray:
        """Each value's code, in the narrowest type that holds them all."""
        count = len(self.exact)
        narrowest = np.int8 if count < 2**7 else np.int16 if count < 2**15 else np.int32
        found = map(self.exact.get, values, itertools.repeat(self.unmatched))
        codes = np.fromiter(found, narrowest, len(values))
        if self._is_loose and count and (unseen := np.flatnonzero(np.less(codes, 0)).tolist()):
            codes[unseen] = [self._loose.get(_folded(values[at]), self.unmatched) for at in unseen]
        return codes

    @cached_property
    def _loose(self) -> dict[str, int]:
        codes: dict[str, int] = {}
        for level, code in self.exact.items():
            folded = _folded(level)
            codes[folded] = self.unmatched if folded in codes else code
        return codes


def choose_levels(
    counts: Mapping[Any, int], rows: int, rule: LevelRule
) -> tuple[list[Any], set[Any]]:
    """The levels worth a code, from the rows of each value; and those of them seen only once.

    A level seen once stays out of the model unless a split names it, so it must otherwise go where
    missing values go. Where `rows` has any of those, only training on it as missing ensures that.
    """
    single, room = _seen_once(counts), rule.most_levels
    are_many = len(single) > FEW_SINGLE_LEVELS
    has_missing = sum(counts.values()) < rows or len(counts) > room
    are_ids = are_many and _recurrence(single, counts) < rule.least_recurrence
    if are_ids or (has_missing and (are_many or rows > FEW_ROWS)):
        counts, single = {level: counts[level] for level in counts.keys() - single}, set()
    if len(counts) <= room:
        return list(counts), single
    return heapq.nsmallest(int(room), counts, key=lambda level: (-counts[level], level)), single


def merged_order(first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    """The one order of all the levels that agrees with two orders of some of them."""
    if first == second:
        return list(first)
    if all(not isinstance(each[0], str) and list(each) == sorted(each) for each in (first, second)):
        return sorted({*first, *second})
    shared = set(first) & set(second)
    merged, ours, theirs = [], list(reversed(first)), list(reversed(second))
    while ours and theirs:
        if ours[-1] == theirs[-1]:
            merged.append(theirs.pop())
            ours.pop()
        elif (ours[-1] in shared) != (theirs[-1] in shared):
            merged.append((theirs if ours[-1] in shared else ours).pop())
        else:
            raise ColumnTypeError(
                f"has two orders that do not agree on whether {ours[-1]!r} or {theirs[-1]!r} comes "
                "first. Give all its rows one ordered type."
            )
    return [*merged, *reversed(ours or theirs)]


def level_array(levels: Iterable[Any], is_text: bool = False) -> np.ndarray:
    """Text as objects; numbers as integers if they all are, whatever type they came in."""
    values = levels.tolist() if hasattr(levels, "tolist") else list(levels)
    if all(isinstance(value, str) for value in values) and (values or is_text):
        return np.array(values, dtype=object)
    if all(float(value).is_integer() and -(2**63) <= value < 2**64 for value in values):
        integers = list(map(int, values))
        if max(integers, default=0) < 2**63:
            return np.array(integers, dtype=np.int64)
        if min(integers) >= 0:
            return np.array(integers, dtype=np.uint64)
    return np.array(values, dtype=np.float64) + 0.0  # which turns -0.0 into 0.0


def _seen_once(counts: Mapping[Any, int]) -> set[Any]:
    """Not counting text that, if it were dropped, would be taken for another level."""
    single = [level for level, rows in counts.items() if rows == 1]
    if not single or not isinstance(single[0], str):
        return set(single)
    spellings = Counter(map(_folded, counts))
    if len(spellings) == len(counts):
        return set(single)
    return {level for level in single if spellings[_folded(level)] == 1}


def _recurrence(single: set[Any], counts: Mapping[Any, int]) -> float:
    """Good and Turing's estimate of how often a level seen once will come again."""
    return 2 * sum(rows == 2 for rows in counts.values()) / len(single)


def _folded(text: str) -> str:
    return text.strip().casefold()


def _in_the_other_precision(levels: np.ndarray) -> dict[float, int]:
    """Each fraction's code under its second value: 0.1 is another number in float32."""
    if levels.dtype.kind != "f":
        return {}
    with np.errstate(over="ignore"):
        narrow = levels.astype(np.float32)
    others = np.where(narrow == levels, narrow.astype(str).astype(np.float64), narrow)
    _, shared, uses = np.unique(narrow, return_inverse=True, return_counts=True)
    # Whole numbers are ids, which must not stand for their neighbours.
    codes = np.flatnonzero((uses[shared] == 1) & (narrow != np.floor(narrow)))
    return dict(zip(others[codes].tolist(), codes.tolist(), strict=True))
