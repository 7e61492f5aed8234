"""What a schema is learned from.

Summaries of batches, or of ranks, merge in any order into the summary of the whole table.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from bocage.data.columns import (
    EXACT_INTEGERS,
    Column,
    ColumnTypeError,
    Kind,
    count_codes,
    split_seconds,
)
from bocage.data.levels import merged_order
from bocage.data.names import Label, naming_column
from bocage.data.sparse_rows import SparseFeatures
from bocage.data.text import as_dates, holds_dates

# Integers are followed from half the size at which they become inexact. A batch that stays below
# this then shows that the whole column is too spread out for an origin to help.
_LARGE = EXACT_INTEGERS // 2


@dataclass(frozen=True, slots=True)
class ColumnSummary:
    """What one column holds.

    Attributes
    ----------
    counts : dict or None
        For a categorical column, the rows of each level.
    extent : (int, int) or None
        The least and the greatest of large integers, or of times in whole seconds.
    inexact : bool
        Whether some value has more digits than float64.
    declared : bool
        Whether it is categorical only because the caller said so.
    is_plain_text : bool
        Whether it is categorical only because it holds text.
    order : list or None
        For an ordered categorical, every level of its type.
    python_type : str or None
        As in `Column`.
    """

    kind: Kind = Kind.NUMBER
    counts: dict[Any, int] | None = None
    extent: tuple[int, int] | None = None
    inexact: bool = False
    declared: bool = False
    is_plain_text: bool = False
    order: list[Any] | None = None
    python_type: str | None = None

    def merged(self, other: "ColumnSummary") -> "ColumnSummary":
        """The summary of both parts of a column."""
        if Kind.EMPTY in (self.kind, other.kind):
            return other if self.kind is Kind.EMPTY else self
        if self.kind is not other.kind:
            raise ColumnTypeError(f"holds {self.kind} in some rows and {other.kind} in others.")
        if (self.counts is None) != (other.counts is None):
            raise ColumnTypeError("is categorical in some rows only. Give it one type.")
        if (self.order is None) != (other.order is None):
            raise ColumnTypeError("is ordered in some rows only. Give it one type.")
        counts = extent = order = None
        if self.order and other.order:
            order = merged_order(self.order, other.order)
        if self.counts is not None:
            counts = Counter(self.counts)
            counts.update(other.counts)
        if self.extent and other.extent:
            extent = min(*self.extent, *other.extent), max(*self.extent, *other.extent)
        inexact, declared = self.inexact or other.inexact, self.declared and other.declared
        is_plain_text = self.is_plain_text and other.is_plain_text
        return ColumnSummary(
            self.kind,
            counts,
            extent,
            inexact,
            declared,
            is_plain_text,
            order,
            self.python_type or other.python_type,
        )

    def with_text_read(self) -> "ColumnSummary":
        """The summary of the dates that plain text spells, if it does."""
        if not (self.is_plain_text and self.counts and holds_dates(self.counts)):
            return self
        texts = np.array(list(self.counts), dtype=object)
        return summarize_column(as_dates(Column(Kind.TEXT, texts, np.arange(len(texts)))), False)

    def origin(self) -> int:
        """What to subtract from the values so that float64 can tell them apart, or 0."""
        if not self.inexact or self.extent is None:
            return 0
        low, high = self.extent
        # Rounded to a float, so that it can be subtracted exactly from floats too.
        return int(float(low)) if high - low <= _LARGE else 0


PLAIN = ColumnSummary()


@dataclass(frozen=True)
class Summary:
    """What a table holds. Columns of plain numbers are left out of `columns`."""

    rows: int
    features: int
    labels: list[Label] | None
    columns: dict[int, ColumnSummary]
    sparse_features: SparseFeatures | None = None

    def merged(self, other: "Summary") -> "Summary":
        """The summary of both parts of a table."""
        if self.rows == 0 or other.rows == 0:
            return self if other.rows == 0 else other
        if self.features != other.features:
            raise ValueError(f"Parts of X have {self.features} and {other.features} columns.")
        if self.labels != other.labels:
            raise ValueError(
                "Every part of X must have the same columns in the same order, but one has "
                f"{self.labels} and another {other.labels}."
            )
        columns = {}
        for feature in sorted(self.columns.keys() | other.columns.keys()):
            ours, theirs = self.columns.get(feature, PLAIN), other.columns.get(feature, PLAIN)
            with naming_column(self.labels, feature):
                columns[feature] = ours.merged(theirs)
        sparse = self.sparse_features and self.sparse_features.merged(other.sparse_features)
        return Summary(self.rows + other.rows, self.features, self.labels, columns, sparse)


def summarize_column(column: Column, categorical: bool) -> ColumnSummary:
    """The summary of one column; `PLAIN` itself for most."""
    if column.is_empty():
        return ColumnSummary(Kind.EMPTY)
    if categorical:
        return ColumnSummary(
            column.kind,
            count_levels(column),
            declared=not column.has_levels,
            python_type=column.python_type,
        )
    if column.read_order:
        codes, levels = column.read_order().as_levels()
        order = list(dict.fromkeys(levels[code] for code in codes[codes >= 0]))
        return ColumnSummary(
            column.kind, count_levels(column), order=order, python_type=column.python_type
        )
    if column.has_levels:
        return ColumnSummary(
            column.kind,
            count_levels(column),
            is_plain_text=not column.categorical,
            python_type=column.python_type,
        )
    if column.kind is not Kind.NUMBER:
        seconds, nanoseconds = split_seconds(column.present())
        extent = int(seconds.min()), int(seconds.max())
        return ColumnSummary(column.kind, extent=extent, inexact=bool((nanoseconds % 1000).any()))
    if not has_large_integers(column.values):
        return PLAIN
    values = column.present()
    low, high = int(values.min()), int(values.max())
    summary = ColumnSummary(extent=(low, high), inexact=max(-low, high) > EXACT_INTEGERS)
    if summary.origin() == 0:
        check_told_apart(values)
    return summary


def count_levels(column: Column) -> dict[Any, int]:
    """The rows of each level that occurs."""
    codes, levels = column.as_levels()
    rows = count_codes(codes, len(levels)).tolist()
    counts = dict(zip(levels, rows, strict=True))
    if len(counts) == len(levels) and all(rows):
        return counts
    counts = Counter()
    for level, count in zip(levels, rows, strict=True):
        if count:
            counts[level] += count
    return counts


def has_large_integers(values: np.ndarray) -> bool:
    """Whether an array of any shape holds integers that come near the end of float64's digits."""
    if values.dtype.kind not in "iu" or values.dtype.itemsize < 8 or values.size == 0:
        return False
    return bool(values.max() > _LARGE or values.min() < -_LARGE)


def check_told_apart(integers: np.ndarray) -> None:
    """Refuse integers that differ but round to the same float64."""
    ordered = np.sort(integers)
    rounded = ordered.astype(np.float64)
    merged = np.flatnonzero((rounded[1:] == rounded[:-1]) & (ordered[1:] != ordered[:-1]))
    if len(merged):
        raise ColumnTypeError(
            f"holds {ordered[merged[0]]} and {ordered[merged[0] + 1]}, which float64 cannot tell "
            "apart. Make it categorical if they are ids, or convert it to float to accept that."
        )
