"""pandas, polars and Arrow frames.

narwhals reads the typed columns of all three alike. Two things are left to each library: plain
numbers, for which narwhals would cost more than a prediction, and dictionary encoding, which it
does not offer.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from bocage.data.columns import (
    EXACT_INTEGERS,
    Column,
    Kind,
    dictionary_column,
    factorize,
    masked_column,
    missing_column,
)
from bocage.data.sources import Source
from bocage.data.values import read_array, read_objects, unsupported
from bocage.support.libraries import get_pandas, get_polars, get_pyarrow, nw

#: Up to this many rows, Python's own dict encodes text sooner than a library can start.
_FEW_ROWS_POLARS = 1024
_FEW_ROWS_ARROW = 16
#: An Enum always has an order, meant or not. Up to here each level has a bin, which is harmless.
_MOST_ORDERED_IN_ENUM = 255


class PandasSource(Source):
    """A pandas DataFrame."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.labels = frame.columns.tolist()
        self.rows, self.width = frame.shape
        # The public way builds a Series for each column, which takes fifteen times as long.
        self.array = getattr(frame, "_get_column_array", lambda at: frame.iloc[:, at].array)

    def column(self, position: int) -> Column:
        return _read_pandas(self.array(position))

    def cell(self, row: int, position: int) -> Any:
        return self.array(position)[row]

    def take(self, index: np.ndarray) -> Any:
        return self.frame.take(index)

    def first_row(self) -> list[Any]:
        return [self.array(position)[0] for position in range(self.width)]


class PolarsSource(Source):
    """A polars DataFrame."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.labels = frame.columns
        self.rows, self.width = frame.shape

    def column(self, position: int) -> Column:
        return _read_polars(self.frame.to_series(position))

    def cell(self, row: int, position: int) -> Any:
        return self.frame.item(row, position)

    def take(self, index: np.ndarray) -> Any:
        return self.frame[index]

    def first_row(self) -> list[Any]:
        return list(self.frame.row(0))


class ArrowSource(Source):
    """A pyarrow Table."""

    def __init__(self, table: Any) -> None:
        self.table = table
        self.labels = table.schema.names
        self.rows, self.width = table.shape

    def column(self, position: int) -> Column:
        return _read_arrow(self.table.column(position))

    def cell(self, row: int, position: int) -> Any:
        return self.table.column(position)[row].as_py()

    def take(self, index: np.ndarray) -> Any:
        columns = [_without_views(column).take(index) for column in self.table.columns]
        return self.table.from_arrays(columns, self.labels)


def _read_pandas(array: Any) -> Column:
    if isinstance(array, np.ndarray):
        return read_array(array)
    pd, dtype = get_pandas(), array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = dtype.categories.array
        return dictionary_column(
            array.codes,
            len(levels),
            lambda used: _read_pandas(levels if used is None else levels.take(used)),
            dtype.ordered,
        )
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return _read_arrow(array.__arrow_array__())
    if isinstance(dtype, pd.PeriodDtype):
        return read_array(np.asarray(array.to_timestamp()))
    if isinstance(dtype, pd.DatetimeTZDtype):  # narwhals does not know dateutil's zones
        return Column(Kind.ZONED, read_array(np.asarray(array.tz_convert(None))).values)
    if _is_masked(array):
        return _read_typed(pd.Series(array, copy=False))
    return read_array(np.asarray(array))


def _is_masked(array: Any) -> bool:
    arrays = get_pandas().arrays
    return isinstance(array, arrays.IntegerArray | arrays.FloatingArray | arrays.BooleanArray)


def _read_polars(series: Any) -> Column:
    pl, dtype = get_polars(), series.dtype
    if dtype.is_float():
        return read_array(series.to_numpy())
    if dtype == pl.String:
        return _read_polars_text(series)
    if dtype in (pl.Categorical, pl.Enum):
        is_ordered = dtype == pl.Enum and len(dtype.categories) <= _MOST_ORDERED_IN_ENUM
        read_order = (lambda: _read_polars_text(dtype.categories)) if is_ordered else None
        return replace(_read_polars_text(series), categorical=True, read_order=read_order)
    if dtype == pl.Object or str(dtype).endswith("Int128"):
        return read_objects(series.to_list())
    if dtype.is_integer() and not series.has_nulls():
        return read_array(series.to_numpy())
    return _read_typed(series)


def _read_polars_text(series: Any) -> Column:
    if len(series) <= _FEW_ROWS_POLARS:
        return read_objects(series.to_list())
    pl, encoded = get_polars(), series
    if series.dtype == pl.String:
        # Newer versions would otherwise add our levels to a table that the whole process shares.
        private = [pl.Categories.random()] if hasattr(pl, "Categories") else []
        encoded = series.cast(pl.Categorical(*private))
    codes, distinct = factorize(encoded.to_physical().cast(pl.Int64).fill_null(-1).to_numpy())
    example_rows = np.empty(len(distinct), dtype=np.intp)
    example_rows[codes] = np.arange(len(codes))
    if distinct[0] < 0:
        codes, example_rows = codes - 1, example_rows[1:]
    levels = series.gather(example_rows).cast(pl.String).to_numpy()
    return Column(Kind.TEXT, levels, codes)


def _read_arrow(chunks: Any) -> Column:
    pa, arrow_type = get_pyarrow(), chunks.type
    if chunks.null_count == len(chunks):
        return missing_column(len(chunks))
    if pa.types.is_floating(arrow_type) or (
        pa.types.is_integer(arrow_type) and not chunks.null_count
    ):
        return read_array(chunks.to_numpy())
    if pa.types.is_dictionary(arrow_type):
        codes, levels = _arrow_dictionary(_with_one_dictionary(chunks))
        return dictionary_column(
            codes,
            len(levels),
            lambda used: _read_arrow(
                pa.chunked_array([levels if used is None else levels.take(used)])
            ),
            arrow_type.ordered,
        )
    if str(arrow_type) in ("string", "large_string", "string_view"):
        if len(chunks) <= _FEW_ROWS_ARROW:
            return read_objects(chunks.to_pylist())
        codes, levels = _arrow_dictionary(_without_views(chunks).dictionary_encode())
        return Column(Kind.TEXT, levels.to_numpy(zero_copy_only=False), codes)
    if pa.types.is_decimal(arrow_type):  # narwhals knows only one of its four widths
        return _read_decimals(
            chunks.cast("large_string").cast("double").to_numpy(), chunks.to_pylist
        )
    if pa.types.is_date64(arrow_type):
        return read_array(chunks.to_numpy())
    return _read_typed(chunks)


def _with_one_dictionary(chunks: Any) -> Any:
    if any(chunk.dictionary.null_count for chunk in chunks.chunks):  # which Arrow cannot unify
        chunks = get_pyarrow().chunked_array(list(map(_without_null_level, chunks.chunks)))
    return chunks.unify_dictionaries()


def _without_null_level(chunk: Any) -> Any:
    pa, levels = get_pyarrow(), _without_views(chunk.dictionary)
    is_null = levels.is_null().to_numpy(zero_copy_only=False)
    codes = pa.array(np.cumsum(~is_null) - 1, mask=is_null).take(chunk.indices)
    return pa.DictionaryArray.from_arrays(codes, levels.drop_null(), ordered=chunk.type.ordered)


def _arrow_dictionary(chunks: Any) -> tuple[np.ndarray, Any]:
    """The codes and the levels of chunks that share one dictionary."""
    pa = get_pyarrow()
    codes = pa.chunked_array([chunk.indices for chunk in chunks.chunks]).cast(pa.int32())
    codes = codes.fill_null(-1) if codes.null_count else codes
    return codes.to_numpy(), _without_views(chunks.chunks[-1].dictionary)


def _without_views(array: Any) -> Any:
    """Few of Arrow's functions take string views."""
    return array.cast("large_string") if str(array.type) == "string_view" else array


def _read_decimals(parsed: np.ndarray, to_list: Callable[[], list[Any]]) -> Column:
    """`parsed` has been through text, which rounds correctly where direct casts do not."""
    is_exact = not (np.abs(parsed) >= EXACT_INTEGERS).any()
    return read_array(parsed) if is_exact else read_objects(to_list())


def _read_typed(native: Any) -> Column:
    series = nw.from_native(native, series_only=True)
    dtype = series.dtype
    if dtype.is_temporal() and dtype != nw.Time:
        zoned = isinstance(dtype, nw.Datetime) and dtype.time_zone is not None
        column = read_array(series.to_numpy())
        return Column(Kind.ZONED, column.values) if zoned else column
    if dtype.is_decimal():
        return _read_decimals(series.cast(nw.String).cast(nw.Float64).to_numpy(), series.to_list)
    if series.null_count() == len(series):
        return missing_column(len(series))
    if dtype.is_numeric() or dtype == nw.Boolean:
        if series.null_count() == 0:
            return read_array(series.to_numpy())
        # Not as floats, which cannot hold every 64-bit integer.
        present = ~series.is_null().to_numpy()
        return masked_column(read_array(series.drop_nulls().to_numpy()), present)
    if dtype == nw.Time:
        return read_objects(series.to_list())
    raise unsupported(getattr(native, "dtype", None) or native.type)
