"""What a fit notes about each training column, for `check` to compare later data with.

A profile holds counts, numbers and the codes of levels, and no text. It does not depend on how the
rows were shared among threads, batches or ranks.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bocage import _core
from bocage.support.ranks import Ranks

#: The quantiles that are kept. Rows are counted below the first three, and above the last three.
MARKS = np.array([0.1, 0.25, 0.5, 0.5, 0.75, 0.9])
#: A wider table is not sampled, and its model keeps only the columns that it uses.
MOST_COLUMNS = 4096

_SAMPLE_ROWS = 1024
_SAMPLE_CELLS = 2**18
_COMMON_LEVELS = 8


class Tally(NamedTuple):
    """Counts over a part of a table, with an entry for each column."""

    missing: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    by_level: dict[int, np.ndarray]  # the rows of each code, then those of unseen levels
    sample: np.ndarray  # (columns, rows)

    def merged(self, other: "Tally") -> "Tally":
        return Tally(
            self.missing + other.missing,
            np.minimum(self.lowest, other.lowest),
            np.maximum(self.highest, other.highest),
            {at: rows + other.by_level[at] for at, rows in self.by_level.items()},
            np.concatenate([self.sample, other.sample], axis=1),
        )


class Profiler:
    """Tallies one rank's rows, in order.

    `runs` place them in the whole table of `rows` rows, each run as its first row and its length.
    """

    def __init__(
        self, columns: int, levels: Mapping[int, Any], runs: list[tuple[int, int]], rows: int
    ) -> None:
        self._columns, self._levels, self._rows = columns, levels, rows
        sampled = _sampled_rows(rows, columns)
        own, start = [], 0
        for first, length in runs:
            own.append(sampled[(sampled >= first) & (sampled < first + length)] - first + start)
            start += length
        self._sampled = np.concatenate(own)  # counted from the next row to come
        self._tally: Tally | None = None

    def add(self, table: _core.Table, threads: int = 1) -> _core.Table:
        """Tally the next rows, and hand them on."""
        here = self._sampled < table.rows
        missing, lowest, highest = table.census(np.arange(self._columns), threads)
        by_level = count_levels(table, self._levels, threads)
        tally = Tally(missing, lowest, highest, by_level, table.columns_at(self._sampled[here]))
        self._tally = tally if self._tally is None else self._tally.merged(tally)
        self._sampled = self._sampled[~here] - table.rows
        return table

    def profile(self, ranks: Ranks) -> "Profile":
        """That of all ranks' rows."""
        whole = functools.reduce(Tally.merged, filter(None, ranks.gather(self._tally)))
        numbers = {
            "missing": whole.missing.astype(np.int64),
            "range": np.column_stack([whole.lowest, whole.highest]),
        }
        if whole.sample.size:
            numbers |= _quantiles(whole.sample)
        return Profile(self._rows, numbers, self._levels, whole.by_level)


@dataclass(frozen=True)
class Profile:
    """The training rows, during a fit. Each array in `numbers` has an entry for each column."""

    rows: int
    numbers: dict[str, np.ndarray]
    levels: Mapping[int, np.ndarray]
    by_level: dict[int, np.ndarray]

    def saved(self, columns: np.ndarray, levels: Mapping[int, np.ndarray]) -> dict[str, Any]:
        """What a model keeps of some `columns`, once it has forgotten all but these `levels`."""
        return {
            "rows": self.rows,
            "columns": columns.astype(np.int32),
            **{name: values[columns] for name, values in self.numbers.items()},
            "levels": {
                at: self._saved_levels(at, levels[at]) for at in columns.tolist() if at in levels
            },
        }

    def _saved_levels(self, column: int, kept: np.ndarray) -> dict[str, Any]:
        counted, all_rows = self.levels[column], self.by_level[column]
        rows = all_rows[:-1]
        if len(kept) < len(counted):
            names = set(kept.tolist())
            rows = rows[[level in names for level in counted.tolist()]]
        common = np.argsort(-rows, kind="stable")[:_COMMON_LEVELS]
        common = common[rows[common] > 1]
        # Good and Turing: new data has as many rows of new levels as training had levels of one
        # row. Where those were forgotten they are unseen too, and recur as levels of two rows did.
        unseen, once, twice = all_rows.sum() - rows.sum(), np.sum(rows == 1), np.sum(rows == 2)
        return {
            "known": int(rows.sum()),
            "unseen": int(unseen),
            "further": int(once + 2 * twice * unseen // max(unseen + once, 1)),
            "codes": common.tolist(),
            "rows": rows[common].tolist(),
        }


def count_levels(
    table: _core.Table, levels: Mapping[int, Any], threads: int
) -> dict[int, np.ndarray]:
    """For each column in `levels`, the rows of each code, then those of unseen levels."""
    sizes = np.array(list(map(len, levels.values())))
    return dict(
        zip(levels, table.rows_by_level(np.array(list(levels)), sizes, threads), strict=True)
    )


def count_tails(
    table: _core.Table, columns: np.ndarray, marks: np.ndarray, present: np.ndarray, threads: int
) -> np.ndarray:
    """For each column, its values below each of the first half of its `marks`, and above the rest.

    `present` counts the values of each column.
    """
    # 0.1 is another number in float32, but a column that changes its type has not drifted.
    slack = np.where(marks == np.floor(marks), 0, np.abs(marks) * 2.0**-23)
    is_upper = np.arange(marks.shape[1]) >= marks.shape[1] // 2
    edges = np.where(is_upper, np.nextafter(marks + slack, np.inf), marks - slack)
    below = table.rows_below(columns, edges, threads)
    return np.where(is_upper, (present[:, np.newaxis] - below) * (marks < np.inf), below)


def _sampled_rows(rows: int, columns: int) -> np.ndarray:
    """One row from each of many equal stretches, at places that follow no period of the data."""
    size = min(rows, _SAMPLE_ROWS, _SAMPLE_CELLS // columns) if columns <= MOST_COLUMNS else 0
    bounds = np.arange(size + 1, dtype=np.int64) * rows // max(size, 1)
    fractions = np.arange(size, dtype=np.int64) * 0x9E37 % 2**16  # multiples of the golden ratio
    return bounds[:-1] + fractions * np.diff(bounds) // 2**16


def _quantiles(sample: np.ndarray) -> dict[str, np.ndarray]:
    ordered = np.sort(sample + 0.0, axis=1)  # -0.0 becomes 0.0, and NaN goes last
    present = np.count_nonzero(ordered == ordered, axis=1)
    marks = np.take_along_axis(ordered, np.outer(present, MARKS).astype(np.intp), axis=1)
    _spread_ties(marks, ordered, present)
    marks[present == 0] = 0
    table = _core.Table.from_array(ordered.T)
    tails = count_tails(table, np.arange(len(sample)), marks, present, 1)
    return {"sampled": present.astype(np.int16), "marks": marks, "tails": tails.astype(np.int16)}


def _spread_ties(marks: np.ndarray, ordered: np.ndarray, present: np.ndarray) -> None:
    """Move a mark that repeats its inner neighbour in among the values that lie further out.

    Otherwise all the marks of an amount that is mostly 0 would be 0, in any unit.
    """
    columns = np.arange(len(marks))
    for inner, outer, share in ((3, 4, 0.1), (4, 5, 0.5), (2, 1, 0.1), (1, 0, 0.5)):
        is_beyond = np.greater if outer > inner else np.less
        tied = columns[~is_beyond(marks[:, outer], marks[:, inner])]
        beyond = is_beyond(ordered[tied], marks[tied, inner, np.newaxis]).sum(axis=1)
        further = beyond - 1 - (share * beyond).astype(np.intp)  # values beyond the new mark
        places = present[tied] - 1 - further if outer > inner else further
        marks[tied[beyond > 0], outer] = ordered[tied[beyond > 0], places[beyond > 0]]
