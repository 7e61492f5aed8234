"""Tables as XGBoost takes them. A `DMatrix` keeps float32 numbers, and NaN for missing ones."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from bocage.data import as_features
from bocage.data.inputs import as_source
from bocage.support.libraries import get_pandas, nw, sparse

_WORDS = {"i": "int", "u": "int", "b": "i"}


class RoundedCopy(NamedTuple):
    X: Any
    rounded_columns: Collection[int]  # the positions of those whose type had more digits
    number_types: Mapping[int, str] = {}  # XGBoost's word for a frame's integers and flags


def rounded_copy(X: Any, missing: float) -> RoundedCopy:
    X = as_features(X.to_frame() if hasattr(X, "to_frame") and len(X.shape) == 1 else X)
    if sparse.issparse(X):
        copy = X.copy()
        copy.data = _rounded(X.data, missing)
        return RoundedCopy(copy, range(X.shape[1] * _is_wide(X.dtype)))
    if isinstance(X, np.ndarray):
        return RoundedCopy(_rounded(X, missing), range(X.shape[1] * _is_wide(X.dtype)))
    if isinstance(X, dict):
        raise ValueError("A DMatrix takes a table. Pass one row as a dict to inplace_predict.")
    pd = get_pandas()
    return _of_pandas(X, missing) if pd and isinstance(X, pd.DataFrame) else _of_frame(X, missing)


def _is_wide(dtype: Any) -> bool:
    return bool(dtype != np.float32 and getattr(dtype, "itemsize", 8) > 2)


def _rounded(values: np.ndarray, missing: float) -> np.ndarray:
    try:
        with np.errstate(over="raise"):
            numbers = values.astype(np.float32)
    except FloatingPointError:
        raise ValueError("A DMatrix holds float32, and a value is too large for that.") from None
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"An array for a DMatrix must hold numbers: {error}. Pass a frame."
        ) from None
    numbers = np.ma.filled(numbers, np.nan)
    if missing == missing:
        numbers[numbers == np.float32(missing)] = np.nan
    return numbers


def _of_pandas(X: Any, missing: float) -> RoundedCopy:
    columns, wide = {}, []
    for at, (_, column) in enumerate(X.items()):
        if column.dtype.kind in "fiu":
            wide += [at] * _is_wide(column.dtype)
            is_numpy = isinstance(column.dtype, np.dtype)
            values = column.to_numpy() if is_numpy else column.to_numpy(np.float64, na_value=np.nan)
            columns[at] = _rounded(values, missing)
        else:
            columns[at] = column.array.copy()
    copy = get_pandas().DataFrame(columns, index=X.index, copy=False)
    copy.columns = X.columns
    kinds = enumerate(dtype.kind for dtype in X.dtypes)
    return RoundedCopy(copy, wide, {at: _WORDS[kind] for at, kind in kinds if kind in _WORDS})


def _of_frame(X: Any, missing: float) -> RoundedCopy:
    frame = nw.from_native(X, eager_only=True)
    types = frame.schema
    numeric = [
        nw.col(name).cast(nw.Float32).alias(name) for name in types if types[name].is_numeric()
    ]
    copy = frame.with_columns(numeric)
    if missing == missing:
        marker = float(np.float32(missing))
        names = (name for name in types if types[name].is_numeric())
        copy = copy.with_columns(
            nw.when(nw.col(name) != marker).then(nw.col(name)).alias(name) for name in names
        )
    wide = [
        at for at, dtype in enumerate(types.dtypes()) if dtype.is_numeric() and dtype != nw.Float32
    ]
    words = {
        at: "int" if dtype.is_integer() else "i"
        for at, dtype in enumerate(types.dtypes())
        if dtype.is_integer() or dtype == nw.Boolean
    }
    return RoundedCopy(copy.to_native(), wide, words)


def frame_types(X: Any, of_numbers: Mapping[int, str]) -> list[str] | None:
    """XGBoost's word for the kind of each of a frame's columns."""
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        return None
    source = as_source(X)
    return [
        of_numbers.get(at) or ("c" if source.column(at).has_levels else "float")
        for at in range(source.width)
    ]


def without_qid(X: Any) -> tuple[Any, Any]:
    """A frame without its column "qid", and that column. Anything else comes with None."""
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame) or "qid" not in frame.columns:
        return X, None
    return frame.drop("qid").to_native(), frame["qid"].to_numpy()
