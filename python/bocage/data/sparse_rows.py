"""Sparse matrices. Time and memory follow the stored entries, and the caller's are not changed."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from bocage.data.columns import Column, Kind
from bocage.support.libraries import sparse


class SparseFeatures(NamedTuple):
    """Of a sparse training matrix, the features that are stored in every row, and those with NaN.

    XGBoost cannot tell an absent entry from NaN, so its exporter needs to know which occurred.
    """

    complete: list[int]
    with_nan: list[int]

    @classmethod
    def of(cls, X: Any) -> "SparseFeatures":
        """Those of a canonical CSR matrix."""
        stored = np.zeros(X.shape[1], dtype=np.int64)
        if X.shape[0] and np.diff(X.indptr).all():  # after an empty row, none is complete
            np.add.at(stored, X.indices, 1)
        complete = np.flatnonzero(stored == X.shape[0])
        return cls(complete.tolist(), np.unique(X.indices[X.data != X.data]).tolist())

    def merged(self, other: "SparseFeatures | None") -> "SparseFeatures | None":
        """Those of both parts of a table, unless the other is dense."""
        return other and SparseFeatures(
            sorted({*self.complete} & {*other.complete}), sorted({*self.with_nan, *other.with_nan})
        )


def canonical_csr(X: Any) -> Any:
    """X by rows, with each row's entries in order and duplicates summed as `toarray` sums them."""
    if X.dtype.kind not in "fiub":
        raise ValueError(f"X is a sparse matrix of {X.dtype}. Complex data not supported.")
    X = _checked(X).tocsr()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def stored_columns(X: Any, features: Collection[int]) -> Iterator[tuple[int, np.ndarray, Column]]:
    """For each of `features`: itself, the rows in which it is stored, and its values there."""
    if not features:
        return
    by_column = X[:, list(features)].tocsc()
    for position, feature in enumerate(features):
        entries = slice(*by_column.indptr[position : position + 2])
        yield feature, by_column.indices[entries], Column(Kind.NUMBER, by_column.data[entries])


def recoded(
    X: Any,
    data: np.ndarray,
    features: Collection[int],
    encode: Callable[[int, Column], np.ndarray],
    absent: float,
    leaves_missing_absent: bool,
) -> Any:
    """A copy of X in which `features` have been put through `encode`, and the others hold `data`.

    An entry that X lacks stands for `absent`. One that the copy lacks is missing, or else 0.
    """
    entries = X.tocoo()
    kept = ~np.isin(entries.col, list(features))
    parts = [(data[kept].astype(np.float64), entries.row[kept], entries.col[kept])]
    for feature, rows, column in stored_columns(X, features):
        values = encode(feature, column)
        code = encode(feature, Column(Kind.NUMBER, np.full(1, float(absent))))[0]
        can_stay_absent = not code >= 0 if leaves_missing_absent else code == 0
        if not can_stay_absent:
            filled = np.full(X.shape[0], code, dtype=np.float64)
            filled[rows] = values
            rows, values = np.arange(X.shape[0]), filled
        parts.append((values, rows, np.full(len(rows), feature)))
    values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    return canonical_csr(sparse.coo_array((values, (rows, columns)), shape=X.shape))


def _checked(X: Any) -> Any:
    """A new matrix over the same arrays, since the caller's may hold flags that are out of date.

    scipy's conversions trust the indices, and would crash on bad ones.
    """
    try:
        if X.format == "coo":
            return sparse.coo_array((X.data, (X.row, X.col)), shape=X.shape)
        if X.format in ("csr", "csc", "bsr"):
            X = type(X)((X.data, X.indices, X.indptr), shape=X.shape)
            X.check_format(full_check=True)
    except ValueError as error:
        raise ValueError(f"The sparse matrix X is damaged: {error}.") from None
    return X
