"""The kinds of X."""

from typing import Any

import numpy as np
from scipy import sparse


def as_features(X: Any) -> Any:
    """X as a two-dimensional array, a canonical CSR matrix or a native frame."""
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
        return X
    return np.asarray(X)


def count_rows(X: Any) -> int:
    """The number of rows in X, of any kind."""
    return int(as_features(X).shape[0])


def take_rows(X: Any, index: np.ndarray) -> Any:
    """The rows of X at the positions `index`."""
    return as_features(X)[index]
