"""One column of X, in a form that no longer depends on the library that held it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

#: float64 holds every integer up to this size.
EXACT_INTEGERS = 2**53

ENGINE_DTYPES = frozenset(
    map(np.dtype, ["f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "?"])
)

_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class Kind(StrEnum):
    """What a column holds. Values of different kinds cannot be compared."""

    NUMBER = "numbers"
    TEXT = "text"
    DATETIME = "dates or times without a zone"
    ZONED = "times with a zone"
    DURATION = "durations"
    EMPTY = "no values"


DATE_KINDS = (Kind.DATETIME, Kind.ZONED)


class ColumnTypeError(TypeError, ValueError):
    """A column holds something that cannot be a feature. The message follows the column's name."""


@dataclass(slots=True)
class Column:
    """The rows are `values`, or with `codes` they are `values[codes]`, where -1 is missing.

    Numbers are an array of any real type. Times are datetime64 (in UTC if they had a zone) or
    timedelta64. Text is an object array of str, and always has codes.

    `categorical` says that the column's type is. If that type is ordered, `read_order` gives all
    its levels in their order, as the rows of another column. `python_type` names the type of
    objects that are held as text or numbers, though they are not equal to them in a data frame.
    """

    kind: Kind
    values: np.ndarray
    codes: np.ndarray | None = None
    categorical: bool = False
    read_order: "Callable[[], Column] | None" = None
    python_type: str | None = None

    def __len__(self) -> int:
        return len(self.values if self.codes is None else self.codes)

    def numbers(self, origin: int = 0) -> np.ndarray:
        """Each row less `origin`, as the engine reads it. Times are in seconds."""
        numbers = _as_numbers(self.values, origin)
        if self.codes is None:
            return numbers
        return np.concatenate([numbers, [np.nan]], dtype=np.float64)[self.codes]

    @property
    def has_levels(self) -> bool:
        """Whether it is a category without being named as one."""
        return self.categorical or self.kind is Kind.TEXT

    def as_levels(self) -> tuple[np.ndarray, list]:
        """Each row's position in a list of Python values, or -1. The list may repeat itself."""
        if self.kind is Kind.TEXT:
            assert self.codes is not None
            return self.codes, self.values.tolist()
        values = self.values if self.kind is Kind.NUMBER else _as_numbers(self.values, 0)
        codes, distinct = factorize(values)
        return codes if self.codes is None else look_up(codes, self.codes), distinct.tolist()

    def present(self) -> np.ndarray:
        """The values that some row holds."""
        values = self.values
        if self.codes is not None:
            values = values[count_codes(self.codes, len(values)) > 0]
        return values[values == values] if values.dtype.kind in "fmM" else values

    def is_empty(self) -> bool:
        """Whether every row is missing."""
        if len(self) == 0:
            return True
        first = 0 if self.codes is None else self.codes[0]
        if first >= 0 and self.values[first] == self.values[first]:
            return False
        return len(self.present()) == 0


def missing_column(rows: int) -> Column:
    """A column with no values."""
    return Column(Kind.EMPTY, np.full(rows, np.nan, dtype=np.float32))


def masked_column(column: Column, present: np.ndarray) -> Column:
    """Spreads `column` over the rows where `present` is true; the others are missing."""
    codes = np.full(len(present), -1, dtype=np.int32)
    codes[present] = np.arange(len(column)) if column.codes is None else column.codes
    return Column(column.kind, column.values, codes, column.categorical)


def dictionary_column(
    codes: np.ndarray, size: int, read_levels: Callable[[np.ndarray | None], Column], ordered: bool
) -> Column:
    """A categorical column from codes into `size` levels.

    `read_levels` reads the levels at some positions, or all of them. A few rows of a column with a
    million levels need only a few.
    """
    used = None
    if size > 2 * len(codes) + 64:
        used, inverse = np.unique(codes, return_inverse=True)
        has_missing = np.count_nonzero(used[:1] < 0)
        used, codes = used[has_missing:], inverse - has_missing
    levels = read_levels(used)
    if levels.codes is not None:
        codes = look_up(levels.codes, codes)
    read_order = (lambda: read_levels(None)) if ordered else None
    return Column(levels.kind, levels.values, codes, True, read_order, levels.python_type)


def engine_numbers(array: np.ndarray) -> np.ndarray:
    """The array itself if the engine can read its type, and otherwise the nearest that it can."""
    if array.dtype in ENGINE_DTYPES:
        return array
    native = array.dtype.newbyteorder("=")
    if native not in ENGINE_DTYPES:
        native = np.dtype(np.float32 if native == np.float16 else np.float64)
    return array.astype(native)


def factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each number's position among the distinct ones (-1 for NaN), and those in order."""
    if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
        codes = np.full(len(values), -1, dtype=np.intp)
        codes[~missing], distinct = factorize(values[~missing])
        return codes, distinct
    if len(values) > 64:
        # Codes and labels are small whole numbers, which can be counted instead of sorted.
        values = np.ascontiguousarray(values)
        low, high = float(values.min()), float(values.max())
        if high - low <= 4 * len(values) and max(-low, high) < 2**31:
            whole = values.astype(np.intp)
            if values.dtype.kind != "f" or (whole == values).all():
                whole -= int(low)
                seen = np.bincount(whole) > 0
                codes = whole if seen.all() else (np.cumsum(seen) - 1)[whole]
                return codes, (np.flatnonzero(seen) + int(low)).astype(values.dtype)
    distinct = np.unique(values)
    return distinct.searchsorted(values), distinct


def look_up(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """`table[codes]`, where a code of -1 stays -1."""
    extended = np.empty(len(table) + 1, dtype=table.dtype)
    extended[:-1], extended[-1] = table, -1
    return extended.take(codes)


def count_codes(codes: np.ndarray, size: int) -> np.ndarray:
    """How many rows hold each code below `size`."""
    return np.bincount(np.add(codes, 1, dtype=np.intp), minlength=size + 1)[1:]


def split_seconds(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole seconds and nanoseconds, which are the same whatever unit the times came in."""
    unit, _ = np.datetime_data(times.dtype)
    if unit not in _TICKS_PER_SECOND:
        unit = "ns" if unit in ("ps", "fs", "as") else "s"
    ticks = times.astype(f"{times.dtype.kind}8[{unit}]", copy=False).view(np.int64)
    seconds, rest = np.divmod(ticks, _TICKS_PER_SECOND[unit])
    return seconds, rest * (10**9 // _TICKS_PER_SECOND[unit])


def _as_numbers(values: np.ndarray, origin: int) -> np.ndarray:
    if values.dtype.kind in "mM":
        seconds, nanoseconds = split_seconds(values)
        return np.where(np.isnat(values), np.nan, (seconds - origin) + nanoseconds / 1e9)
    if origin == 0:
        return engine_numbers(values)
    if values.dtype.kind not in "iu" or values.dtype.itemsize < 8:
        return values.astype(np.float64) - float(origin)
    # In two halves, since the difference of two 64-bit integers can overflow.
    high, low = (half.astype(np.int64) for half in np.divmod(values, 2**32))
    return (high - origin // 2**32) * 2.0**32 + (low - origin % 2**32)
