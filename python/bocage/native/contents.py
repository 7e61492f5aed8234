"""What a native data class holds: features, and the fields that come with them."""

from collections import OrderedDict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from bocage.data import Schema, take_rows
from bocage.data.inputs import as_source
from bocage.data.names import column_labels, match_columns, select_features
from bocage.data.rows import Rows
from bocage.data.targets import read_rows
from bocage.support.libraries import sparse

_ROW_FIELDS = ("label", "offset", "lower_bound", "upper_bound")


class KeptBins(OrderedDict[Hashable, Any]):
    """The engine's bins of one table. A pickle or a deep copy starts without them."""

    def __reduce__(self) -> Any:
        return KeptBins, ()


@dataclass(frozen=True, eq=False)
class Contents:
    """A setter makes new contents, by which a learner sees that its data has changed."""

    X: Any
    names: list[str] | None = None  # of the columns, if X has none or others
    categorical: Any = None
    label: np.ndarray | None = None
    weight: np.ndarray | None = None  # of each row, or of each query
    offset: np.ndarray | None = None
    group: np.ndarray | None = None  # the sizes of consecutive queries
    lower_bound: np.ndarray | None = None  # of a censored label
    upper_bound: np.ndarray | None = None
    feature_weights: np.ndarray | None = None
    max_bin: int | None = None
    is_open_ended: bool = False  # a sparse file does not say how many columns it has
    bins: KeptBins = field(default_factory=KeptBins)

    def __post_init__(self) -> None:
        if self.names is not None and len(self.names) != self.X.shape[1]:
            raise ValueError(
                f"There are {len(self.names)} feature names for {self.X.shape[1]} columns."
            )
        if self.names is not None and len(set(self.names)) < len(self.names):
            raise ValueError("The feature names must all differ.")

    @property
    def column_names(self) -> list[str] | None:
        """Those that were given, or else those of the frame."""
        if self.names is not None or sparse.issparse(self.X):
            return self.names
        labels = as_source(self.X).labels
        return None if labels is None else list(map(str, column_labels(labels)))

    def take(self, index: Any) -> Self:
        """The rows at the positions `index`. A query keeps those of its rows that are taken."""
        rows = self.X.shape[0]
        index = np.arange(rows)[np.asarray(index) if len(index) else np.empty(0, np.intp)]
        fields = {name: getattr(self, name) for name in _ROW_FIELDS}
        taken = {name: values[index] for name, values in fields.items() if values is not None}
        of_weights = index
        if self.group is not None:
            query = np.repeat(np.arange(len(self.group)), self.group)[index]
            starts = np.flatnonzero(np.diff(query, prepend=-1))
            taken["group"] = np.diff(starts, append=len(index))
            if self.weight is not None and len(self.weight) != rows:
                of_weights = query[starts]
        if self.weight is not None:
            taken["weight"] = self.weight[of_weights]
        return replace(self, X=take_rows(self.X, index), bins=KeptBins(), **taken)

    def features_for(self, schema: Schema | None) -> Any:
        """X as a model with `schema` is to read it."""
        X = self.X
        if schema is None:
            return X
        if self.is_open_ended and X.shape[1] != schema.features:
            X = X.copy()
            X.resize(X.shape[0], schema.features)
        elif self.names is not None and (isinstance(X, np.ndarray) or sparse.issparse(X)):
            positions = match_columns(schema.labels, self.names) if schema.names else None
            X = X if positions is None else X[:, positions]
        return X

    def rows(self, schema: Schema | None, y: Any, weight: Any, offset: Any, group: Any) -> Rows:
        """The features with these companions, for a fit that goes on from `schema`, if any."""
        labels = schema.labels if schema else self.column_names
        X = self.features_for(schema)
        categorical = select_features(self.categorical, labels, X.shape[1]) or None
        names = None if schema else self.names
        companions = {"offset": offset, "group": group, "categorical_feature": categorical}
        return _KeptRows(X, y, weight, **companions, feature_names=names).sharing(self.bins)


class _KeptRows(Rows):
    kept_binnings = 2

    def sharing(self, bins: KeptBins) -> Self:
        self._binnings = bins
        return self


def read_field(values: Any, name: str, X: Any = None) -> np.ndarray | None:
    """A copy of a field as float64, with one column as a flat array. None stays None."""
    if values is None:
        return None
    array = read_rows(values, name, X)
    try:
        numbers = np.array(array, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} must hold numbers, but holds {array.flat[0]!r}. Number the classes from 0, or "
            "use a classifier, which takes any labels."
        ) from None
    return numbers[:, 0] if numbers.ndim == 2 and numbers.shape[1] == 1 else numbers


def narrowed(values: np.ndarray) -> np.ndarray:
    """A copy of a field as the peers give it, in float32, unless that would lose digits."""
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    return narrow if np.array_equal(narrow, values, equal_nan=True) else values.copy()


def read_offset(values: Any, name: str, X: Any, order: Any) -> np.ndarray | None:
    """Raw scores for each row. Several outputs may come as one flat array, laid out in `order`."""
    rows, count = X.shape[0], len(values) if values is not None else 0
    if count <= rows or np.ndim(values) != 1 or count % rows:
        return read_field(values, name, X)
    return np.array(values, dtype=np.float64).reshape(rows, -1, order=order)


def read_sizes(values: Sequence[int] | None) -> np.ndarray | None:
    """The sizes of consecutive queries."""
    sizes = read_field(values, "group")
    if sizes is None:
        return None
    if sizes.ndim != 1 or not ((sizes >= 0) & (sizes < 2**31) & (sizes == np.round(sizes))).all():
        raise ValueError("group must list the number of rows in each query, as whole numbers.")
    return sizes.astype(np.int32)
