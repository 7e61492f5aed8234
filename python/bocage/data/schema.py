"""How a user's columns become the engine's features."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from bocage import _core
from bocage.data.inputs import as_features


class Schema:
    """The columns that a model was fitted on.

    Parameters
    ----------
    features : int
        The number of columns.
    names : sequence of str, optional
        Their names.
    levels : mapping from int to array-like, optional
        For each categorical feature, its values: all text or all numbers, in any order. The engine
        sees a value's position. Every other feature reaches the engine as it is.
    """

    def __init__(
        self,
        features: int,
        names: Sequence[str] | None = None,
        levels: Mapping[int, Any] | None = None,
    ) -> None:
        self.features = features
        self.names = None if names is None else tuple(names)
        self.levels = {feature: np.asarray(each) for feature, each in (levels or {}).items()}

    @property
    def categories(self) -> np.ndarray:
        """Each feature's number of levels, or 0 if it is numeric."""
        counts = np.zeros(self.features, dtype=np.uint32)
        counts[list(self.levels)] = [len(each) for each in self.levels.values()]
        return counts

    def table(self, X: Any) -> _core.Table:
        """Check X against the schema, and encode it."""
        X = as_features(X)
        if X.shape[1] != self.features:
            raise ValueError(f"X has {X.shape[1]} features, but {self.features} are expected.")
        if sparse.issparse(X):
            return _core.Table.from_csr(X.indptr, X.indices, X.data, self.features)
        return _core.Table.from_array(X)


def learn_schema(X: Any, categorical: Any = None) -> tuple[Schema, _core.Table]:
    """The schema of X, and X encoded by it."""
    X = as_features(X)
    schema = Schema(X.shape[1])
    return schema, schema.table(X)
