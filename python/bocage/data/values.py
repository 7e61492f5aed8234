"""Columns from numpy arrays and from Python objects."""

import datetime as dt
import itertools
import numbers
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from bocage.data.columns import (
    EXACT_INTEGERS,
    Column,
    ColumnTypeError,
    Kind,
    look_up,
    masked_column,
    missing_column,
)
from bocage.support.libraries import get_pandas


def as_array(values: Any) -> np.ndarray:
    """`np.asarray`, except that no entry of a list is bent to the type of the others."""
    array = np.asarray(values)
    if not isinstance(values, list | tuple):
        return array
    made_text = array.dtype.kind in "US"
    rounded = array.dtype.kind == "f" and (np.abs(array) >= EXACT_INTEGERS).any()
    return np.asarray(values, dtype=object) if made_text or rounded else array


def read_array(array: np.ndarray) -> Column:
    """A one-dimensional array of any type. Numbers are not copied."""
    if isinstance(array, np.ma.MaskedArray):
        return masked_column(read_array(array.compressed()), ~np.ma.getmaskarray(array))
    kind = array.dtype.kind
    if kind in "fiub":
        return Column(Kind.NUMBER, array, python_type="bool" if kind == "b" else None)
    if kind in "Mm":
        return Column(Kind.DATETIME if kind == "M" else Kind.DURATION, array)
    if kind in "OUST":
        return read_objects((array.astype(str) if kind == "S" else array).tolist())
    if kind == "c":
        raise ColumnTypeError("holds complex numbers. Complex data not supported: split it in two.")
    raise unsupported(array.dtype)


def read_objects(items: Sequence[Any]) -> Column:
    """Python values of one kind, among which None, NaN, NaT and pandas' NA are missing."""
    if items and type(items[0]) is float and set(map(type, items)) <= {float, type(None)}:
        return Column(Kind.NUMBER, np.array(items, dtype=np.float64))
    codes, distinct = factorize_objects(items)
    if set(map(type, distinct)) == {str}:
        return Column(Kind.TEXT, np.array(distinct, dtype=object), codes)

    present = np.array([not is_missing(item) for item in distinct], dtype=bool)
    distinct = list(itertools.compress(distinct, present))
    if not distinct:
        return missing_column(len(items))
    kind = _common_kind(distinct)
    codes = look_up(np.where(present, np.cumsum(present) - 1, -1), codes)
    name = type(distinct[0]).__name__
    python_type = name if name in ("bool", "Decimal", "Interval") else None
    return Column(kind, _as_values(distinct, kind), codes, python_type=python_type)


def factorize_objects(items: Sequence[Any]) -> tuple[np.ndarray, list[Any]]:
    """Each item's position among the distinct ones, and those in order of appearance."""
    positions: dict[Any, int] = defaultdict(itertools.count().__next__)
    try:
        codes = np.fromiter(map(positions.__getitem__, items), np.int32, len(items))
    except TypeError:
        culprit = next((item for item in items if type(item).__hash__ is None), items[0])
        raise unsupported(type(culprit).__name__) from None
    return codes, list(positions)


def is_missing(item: Any) -> bool:
    """Whether a Python value is one of the many spellings of "no value"."""
    pandas = get_pandas()
    return item is None or (pandas is not None and item is pandas.NA) or bool(item != item)


def unsupported(type_name: object) -> ColumnTypeError:
    """The error for a type that cannot be a feature."""
    return ColumnTypeError(
        f"holds values of type {type_name}, but each argument must be a string, a number, a date "
        "or a duration. Convert it or leave it out."
    )


def _common_kind(items: list[Any]) -> Kind:
    # One example of each type is enough, but for datetimes, which may or may not have a zone.
    examples = {(type(item), getattr(item, "tzinfo", None) is None): item for item in items}
    kinds = {_kind_of(item): item for item in examples.values()}
    if len(kinds) > 1:
        mixture = " with ".join(f"{kind} ({item!r})" for kind, item in kinds.items())
        raise ColumnTypeError(f"mixes {mixture}. Convert it to one type.")
    return next(iter(kinds))


def _kind_of(item: Any) -> Kind:
    pandas = get_pandas()
    if isinstance(item, str) or (pandas is not None and isinstance(item, pandas.Interval)):
        return Kind.TEXT
    if isinstance(item, dt.timedelta | np.timedelta64 | dt.time):
        return Kind.DURATION
    if isinstance(item, numbers.Real | Decimal | np.bool_):
        return Kind.NUMBER
    if isinstance(item, dt.date | np.datetime64):
        return Kind.DATETIME if getattr(item, "tzinfo", None) is None else Kind.ZONED
    raise unsupported(type(item).__name__)


def _as_values(items: list[Any], kind: Kind) -> np.ndarray:
    if kind is Kind.TEXT:
        # str() of a string enum would give its name, and not the text that it is equal to.
        texts = [str.__str__(item) if isinstance(item, str) else str(item) for item in items]
        return np.array(texts, dtype=object)
    if kind is not Kind.NUMBER:
        return _in_one_unit([_as_numpy_time(item) for item in items])
    try:
        floats = np.array(items, dtype=np.float64)
    except OverflowError:
        raise ColumnTypeError("holds an integer too large for float64. Scale it down.") from None
    largest = np.abs(floats).max()
    if EXACT_INTEGERS <= largest <= 2**64 and (floats == np.floor(floats)).all():
        integers = [int(item) for item in items]
        for limits in (np.iinfo(np.int64), np.iinfo(np.uint64)):
            if limits.min <= min(integers) and max(integers) <= limits.max:
                return np.array(integers, dtype=limits.dtype)
    large = floats[np.abs(floats) >= EXACT_INTEGERS]
    if len(np.unique(large)) < len(large):
        raise ColumnTypeError(
            "holds numbers that neither float64 nor int64 can tell apart. Convert it to text if "
            "they are ids, or to float to accept that."
        )
    return floats


def _as_numpy_time(item: Any) -> np.datetime64 | np.timedelta64:
    if isinstance(item, np.datetime64 | np.timedelta64):
        return item
    if hasattr(item, "to_numpy"):  # pandas' scalars, which may hold nanoseconds
        return item.to_numpy()
    if isinstance(item, dt.time):
        item = dt.datetime.combine(dt.date.min, item, tzinfo=None) - dt.datetime.min
    if isinstance(item, dt.timedelta):
        return np.timedelta64(item)
    if getattr(item, "tzinfo", None) is not None:
        # In numpy, since datetime.max west of Greenwich is past Python's last year in UTC.
        return np.datetime64(item.replace(tzinfo=None)) - np.timedelta64(item.utcoffset())
    return np.datetime64(item)


def _in_one_unit(times: list[Any]) -> np.ndarray:
    """numpy takes the finest unit, and in nanoseconds the year 9999 wraps round to 1815."""
    finest = np.array(times)
    if np.datetime_data(finest.dtype)[0] != "ns":
        return finest
    coarse = np.array(times, dtype=f"{finest.dtype.kind}8[us]")
    return finest if (finest.astype(coarse.dtype) == coarse).all() else coarse
