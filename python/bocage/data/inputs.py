"""The kinds of X: arrays, sparse matrices, frames, and rows by name."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bocage import _core
from bocage.data.frames import ArrowSource, PandasSource, PolarsSource
from bocage.data.records import Records, as_dict, is_row
from bocage.data.sources import ArraySource, RowSource, Source, read_list
from bocage.data.sparse_rows import canonical_csr
from bocage.support.libraries import get_pyarrow, nw, sparse

# narwhals' tests are slow beside a prediction, so each type is put to them once.
_SOURCES: dict[type, Any] = {np.ndarray: ArraySource, dict: RowSource, Records: lambda X: X}


def as_features(X: Any) -> Any:
    """X as a two-dimensional array, a canonical CSR matrix, a frame, a dict or `Records`."""
    if type(X) not in _SOURCES:
        X = _recognise(X)
    if isinstance(X, np.ndarray):
        _check_shape(X.shape)
    return X


def as_source(X: Any) -> Source:
    """A reader for dense data that has been through `as_features`."""
    return _SOURCES.get(type(X), ArraySource)(X)


def count_rows(X: Any) -> int:
    """The number of rows in X, of any kind."""
    if is_row(X):
        return 1
    return int((X if hasattr(X, "shape") else as_features(X)).shape[0])


def take_rows(X: Any, index: np.ndarray) -> Any:
    """The rows of X at the positions `index`."""
    X = as_features(X)
    return X[index] if sparse.issparse(X) else as_source(X).take(index)


def check_size(rows: int, features: int) -> None:
    """Refuse a table past the engine's limits, before any work is spent on it."""
    if rows > _core.MAX_ROWS:
        raise ValueError(f"X has {rows:,} rows, past the limit of {_core.MAX_ROWS:,}.")
    if features > _core.MAX_FEATURES:
        raise ValueError(f"X has {features:,} features, past the limit of {_core.MAX_FEATURES:,}.")


def _recognise(X: Any) -> Any:
    if sparse.issparse(X):
        _check_shape(X.shape)
        return canonical_csr(X)
    if isinstance(X, np.ndarray):
        return X if np.ma.is_masked(X) else np.asarray(X)
    if is_row(X):
        return as_dict(X)
    if isinstance(X, list | tuple):
        return Records.of(X) if not X or is_row(X[0]) else _array_or_records(X)
    if isinstance(X, str | bytes):
        raise ValueError("X is text. Parse it first, as with json.loads, and pass the rows.")
    for is_frame, source in (
        (nw.dependencies.is_pandas_dataframe, PandasSource),
        (nw.dependencies.is_polars_dataframe, PolarsSource),
        (nw.dependencies.is_pyarrow_table, ArrowSource),
    ):
        if not isinstance(X, nw.DataFrame | nw.LazyFrame) and is_frame(X):
            _SOURCES[type(X)] = source
            return X
    return _other_frame_or_array(X)


def _other_frame_or_array(X: Any) -> Any:
    pa = get_pyarrow()
    if pa is not None and isinstance(X, pa.RecordBatch):
        return _recognise(pa.Table.from_batches([X]))
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise ValueError(f"X is a lazy frame ({type(X).__name__}). Collect it first.")
    if isinstance(frame, nw.DataFrame):
        return _recognise(frame.to_native() if frame is X else frame.to_arrow())
    if isinstance(X, Iterator):
        raise ValueError(f"X is a {type(X).__name__}, which can be read only once. Pass list(X).")
    return _array_or_records(X)


def _array_or_records(X: Any) -> Any:
    array = read_list(X)
    holds_rows = array.ndim == 1 and array.dtype == object and any(map(is_row, array))
    return Records.of(array.tolist()) if holds_rows else array


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"X must have 2 dimensions, but has shape {shape}. Reshape your data with "
            "X.reshape(-1, 1) if it is one feature, or X.reshape(1, -1) if it is one row."
        )
    check_size(*shape)
