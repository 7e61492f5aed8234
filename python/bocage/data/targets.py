"""What comes with the rows of X: targets, labels, weights, offsets and query ids."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from bocage import _core
from bocage.data.columns import ColumnTypeError, Kind
from bocage.data.inputs import as_features, count_rows, take_rows
from bocage.data.labels import Classes, encode_labels, read_labels, refuse_first
from bocage.data.shards import check_whole_queries, class_factors
from bocage.data.values import as_array, read_array
from bocage.support.libraries import Deferred, get_pandas, sparse
from bocage.support.ranks import SOLO, Ranks

Task = Literal["regression", "classification", "ranking"]
#: How survival targets were given: as times whose sign marks censoring, with events, or as bounds.
TimeForm = Literal["signed", "events", "bounds"]
TimeReader = Callable[[Any, str], tuple[np.ndarray, TimeForm]]


@dataclass(frozen=True, eq=False)
class Examples:
    """Checked rows for training or validation. None has weight 0.

    Attributes
    ----------
    X : array, sparse matrix or frame
        Ready for `infer_schema` or `Schema.table`.
    y : ndarray of shape (rows,) or (rows, targets)
        Finite float64 numbers, or labels as they were given, or bounds on times.
    weights : ndarray of shape (rows,) or None
        As given; `targets` scales them.
    offsets : ndarray of shape (rows, outputs) or None
    qid : ndarray of shape (rows,) or None
    positions : ndarray or None
        Where each row stood in the caller's data, if any was dropped or moved.
    suffix : str
        What follows the arguments' names in errors, such as "_val".
    ranks : Ranks
        Those that hold the other rows of the same table. They call each method together.
    time_form : str or None
        If set, y has a lower and an upper bound on each row's time, as `read_times` gives them.
    """

    X: Any
    y: np.ndarray
    weights: np.ndarray | None = None
    offsets: np.ndarray | None = None
    qid: np.ndarray | None = None
    positions: np.ndarray | None = None
    suffix: str = ""
    ranks: Ranks = SOLO
    time_form: TimeForm | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def target_count(self) -> int:
        return 1 if self.time_form else math.prod(self.y.shape[1:])

    @property
    def row_numbers(self) -> np.ndarray:
        """`positions`, even if no row was dropped or moved."""
        return np.arange(len(self)) if self.positions is None else self.positions

    def take(self, index: np.ndarray) -> Self:
        """The rows at the positions `index`."""
        return replace(
            self,
            X=None if self.X is None else take_rows(self.X, index),
            y=self.y[index],
            weights=_take(self.weights, index),
            offsets=_take(self.offsets, index),
            qid=_take(self.qid, index),
            positions=index if self.positions is None else self.positions[index],
        )

    def with_class_weight(self, class_weight: Any) -> Self:
        """Multiply the weights by scikit-learn's `class_weight`, dropping rows that reach 0."""
        if class_weight is None:
            return self
        factors = class_factors(class_weight, self.y, self.ranks)
        factors = read_weights(factors, "class_weight", self.ranks)
        weights = factors if self.weights is None else factors * self.weights
        return replace(self, weights=weights)._without_weightless_rows()

    def with_offset_repeated(self, outputs: int) -> Self:
        """The same rows, with their one column of offsets serving every output."""
        assert self.offsets is not None
        return replace(self, offsets=np.repeat(self.offsets, outputs, axis=1))

    def targets(self, classes: Classes | None = None) -> "_core.Targets":
        """The engine's view of the rows. A label becomes its place in `classes`."""
        y = self.y if classes is None else encode_labels(self.y, classes, f"y{self.suffix}")
        weights = self.weights
        if weights is not None:
            weights = scaled_weights(weights, self.ranks)
        return _core.Targets(
            np.ascontiguousarray(np.atleast_2d(y.T), dtype=np.float64),
            weights,
            None if self.offsets is None else np.ascontiguousarray(self.offsets.T),
            None if self.qid is None else query_starts(self.qid),
            row_numbers=self.positions,
            name=f"y{self.suffix}",
            given_weights=self.weights,
            are_times=self.time_form is not None,
        )

    def _without_weightless_rows(self) -> Self:
        if self.weights is None or self.weights.all():
            return self
        return self.take(np.flatnonzero(self.weights))


def read_examples(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    offset: Any = None,
    qid: Any = None,
    *,
    labels: bool = False,
    multi_output: bool = False,
    suffix: str = "",
    ranks: Ranks = SOLO,
    times: TimeReader | None = None,
) -> Examples:
    """Check the arguments of `fit`, drop the rows of weight 0 and bring each query's rows together.

    With `labels`, y holds classes. With `multi_output`, it may have several columns. X may be None
    when the features are held elsewhere. `times` reads survival targets.
    """
    if y is None:
        raise ValueError(f"fit requires y{suffix} to be passed, but the target y{suffix} is None.")
    X = None if X is None else as_features(X)
    time_form = None
    if times:
        _check_index(y, f"y{suffix}", X)
        y, time_form = times(y, f"y{suffix}")
    y = _one_or_more_columns(read_rows(y, f"y{suffix}", X), f"y{suffix}", multi_output)
    if ranks.size > 1:
        companions = {"sample_weight": sample_weight, "offset": offset, "qid": qid}
        facts = {
            name + suffix: "not given" if each is None else "given"
            for name, each in companions.items()
        }
        facts[f"the columns of y{suffix}"] = str(y.shape[1] if y.ndim == 2 else 1)
        ranks.require_same(facts, "Every rank passes the same arguments, even if it has no rows.")

    def read(values: Any, name: str) -> np.ndarray:
        array = read_rows(spread(values, len(y)), name + suffix, X)
        _check_length(array, name + suffix, len(y))
        return array

    weights = None
    if sample_weight is not None:
        weights = read_weights(
            read(sample_weight, "sample_weight"), f"sample_weight{suffix}", ranks
        )
    examples = Examples(
        X,
        y,
        weights,
        None if offset is None else _as_columns(read(offset, "offset")),
        None if qid is None else _one_column(read(qid, "qid"), f"qid{suffix}"),
        suffix=suffix,
        ranks=ranks,
        time_form=time_form,
    )._without_weightless_rows()
    return _with_checked_values(examples, labels)


def read_offsets(offset: Any, X: Any, outputs: int) -> np.ndarray:
    """Offsets for the rows of X, as float64 of shape (rows, outputs). One number serves all."""
    offset = spread(offset, (count_rows(X), outputs))
    offsets = finite_numbers(_as_columns(read_rows(offset, "offset", X)), "offset")
    if offsets.shape[1] != outputs:
        raise ValueError(
            f"offset has {offsets.shape[1]} columns, but the model has {outputs} raw scores a row. "
            "Pass one column for each."
        )
    return offsets


def is_one_number(values: Any) -> bool:
    """Whether a weight or an offset is given once for all rows."""
    return np.isscalar(values) or getattr(values, "shape", None) == ()


def spread(values: Any, shape: int | tuple[int, ...]) -> Any:
    """An array of `shape` if `values` is one number, and otherwise `values`."""
    return np.full(shape, values) if is_one_number(values) else values


def read_rows(values: Any, name: str, X: Any = None) -> np.ndarray:
    """An array with an entry for each row of X, and in the same order."""
    if type(values) is np.ndarray:
        array = values
    elif isinstance(values, np.ma.MaskedArray) and values.mask.any():
        array = np.where(values.mask, None, values.data)  # type: ignore[call-overload]
    elif sparse.issparse(values):
        raise ValueError(f"{name} is sparse. Pass a dense array, such as {name}.toarray().")
    else:
        _check_index(values, name, X)
        array = as_array(values)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must have an entry for each row, but has shape {array.shape}.")
    if X is not None:
        _check_length(array, name, count_rows(X))
    return array


def read_weights(values: np.ndarray, name: str, ranks: Ranks = SOLO) -> np.ndarray:
    """Finite weights, none negative and not all 0."""
    weights = finite_numbers(_one_column(values, name), name)
    if len(weights) and weights.min() < 0:
        row = int(np.argmax(weights < 0))
        raise ValueError(f"{name} is {weights[row]} in row {row}. Weights cannot be negative.")
    if ranks.any(len(weights)) and not ranks.any(weights.any()):
        raise ValueError(f"{name} is zero in every row from row 0 on. Some weight must be above 0.")
    return weights


def finite_numbers(
    values: np.ndarray, name: str, positions: np.ndarray | None = None
) -> np.ndarray:
    """`values` as float64, or an error that names the first row that is not a finite number."""
    if values.dtype.names:
        raise ValueError(
            f"{name} has the fields {values.dtype.names}. For times to an event, use a booster "
            "with the objective 'cox' or 'aft'."
        )
    if values.dtype.kind not in "fiub" and values.size:
        try:
            column = read_array(values.ravel())
        except ColumnTypeError as error:
            raise ColumnTypeError(f"{name} {error}") from None
        if column.kind not in (Kind.NUMBER, Kind.EMPTY):
            raise ValueError(
                f"{name} must hold numbers, but holds {column.kind}, such as "
                f"{str(column.present()[0])!r}. Convert it to numbers."
            )
        values = column.numbers().reshape(values.shape)
    numbers = np.require(values, np.float64, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])
    refuse_first(~np.isfinite(numbers), numbers, name, positions)
    return numbers


def scaled_weights(weights: np.ndarray, ranks: Ranks = SOLO) -> np.ndarray:
    """Weights with a mean of at least 1, so that penalties and minimum sums keep their meaning."""
    if not ranks.any(len(weights) > 0 and weights.mean() <= 1.001):
        return weights
    # Correctly rounded, so that the scale does not depend on the order of the rows.
    mean = ranks.exact_sum(weights) / ranks.total(len(weights))
    return weights / mean if mean < 1 else weights


def query_starts(qid: np.ndarray) -> np.ndarray:
    """Where each run of equal ids starts, and then the number of rows."""
    starts = np.flatnonzero(qid[1:] != qid[:-1]) + 1
    return np.concatenate([[0], starts, [len(qid)]] if len(qid) else [[0]]).astype(np.int64)


def _with_checked_values(examples: Examples, labels: bool) -> Examples:
    suffix, positions = examples.suffix, examples.positions
    offsets, qid = examples.offsets, examples.qid
    read_y = read_labels if labels else finite_numbers
    examples = replace(
        examples,
        y=examples.y if examples.time_form else read_y(examples.y, f"y{suffix}", positions),
        offsets=None if offsets is None else finite_numbers(offsets, f"offset{suffix}", positions),
        qid=None if qid is None else read_labels(qid, f"qid{suffix}", positions),
    )
    return examples if examples.qid is None else _with_whole_queries(examples, examples.qid)


def _with_whole_queries(examples: Examples, qid: np.ndarray) -> Examples:
    """Queries that are all in one piece keep their order. Otherwise the rows are sorted by id."""
    ids = qid[query_starts(qid)[:-1]]
    are_scattered = examples.ranks.any(len(np.unique(ids)) < len(ids))
    if examples.ranks.size > 1:
        check_whole_queries(examples, qid, are_scattered, examples.suffix)
    return examples.take(np.argsort(qid, kind="stable")) if are_scattered else examples


def _check_index(values: Any, name: str, X: Any) -> None:
    """Rows are paired by position: surely a mistake, if pandas would pair them otherwise."""
    pd = get_pandas()
    if not (pd and isinstance(X, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame)):
        return
    ours, theirs = X.index, values.index
    if len(ours) != len(theirs) or ours.nlevels != theirs.nlevels or ours.equals(theirs):
        return
    if theirs.isin(ours).all() and ours.isin(theirs).all():
        raise ValueError(
            f"The index of {name} is a reordering of the index of X. Align them with "
            f"{name}.loc[X.index], or drop the index with {name}.to_numpy() to pair by position."
        )


def _check_length(array: np.ndarray, name: str, rows: int) -> None:
    if len(array) != rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: {name} has {len(array)} rows, not {rows}."
        )


def _one_or_more_columns(y: np.ndarray, name: str, multi_output: bool) -> np.ndarray:
    if y.ndim == 2 and y.shape[1] == 1:
        warnings.warn(
            f"A column-vector y was passed when a 1d array was expected. Pass {name}.ravel().",
            Deferred("sklearn.exceptions").DataConversionWarning,
            stacklevel=4,
        )
        return y[:, 0]
    return y if multi_output and 0 not in y.shape[1:] else _one_column(y, name)


def _one_column(array: np.ndarray, name: str) -> np.ndarray:
    if array.ndim != 1:
        raise ValueError(f"{name} should be a 1d array, but has shape {array.shape}.")
    return array


def _as_columns(array: np.ndarray) -> np.ndarray:
    return array[:, np.newaxis] if array.ndim == 1 else array


def _take(array: np.ndarray | None, index: np.ndarray) -> np.ndarray | None:
    return None if array is None else array[index]
