"""XGBoost's `DMatrix` and `QuantileDMatrix`."""

import abc
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from bocage.data import infer_schema
from bocage.data.joining import join_rows
from bocage.data.targets import read_rows
from bocage.native.contents import Contents, narrowed, read_field, read_offset, read_sizes
from bocage.native.files import read_table, save_table, sizes_of
from bocage.native.learner import Learner
from bocage.native.xgboost.categories import Categories
from bocage.native.xgboost.features import frame_types, rounded_copy
from bocage.native.xgboost.parameters import FEATURE_TYPE
from bocage.support.libraries import nw, sparse
from bocage.support.ranges import OneOf

_FLOAT_FIELDS = {
    "label": "label",
    "weight": "weight",
    "base_margin": "offset",
    "label_lower_bound": "lower_bound",
    "label_upper_bound": "upper_bound",
    "feature_weights": "feature_weights",
}


class DataIter(abc.ABC):
    """Rows that come in batches. A `DMatrix` joins them in memory, as float32.

    A subclass's `next` passes a batch to `input_data`, as the keywords of `DMatrix`, and returns
    False when there is none left.
    """

    def __init__(
        self, cache_prefix: str | None = None, release_data: bool = True, **_: Any
    ) -> None:
        if cache_prefix:
            raise ValueError(
                "cache_prefix is not supported. For a table that is larger than memory, use "
                "bocage.Dataset.from_batches."
            )

    @abc.abstractmethod
    def reset(self) -> None:
        """Go back to the first batch."""

    @abc.abstractmethod
    def next(self, input_data: Callable[..., None]) -> bool:
        """Pass on the next batch."""


class DMatrix:
    """Rows and their labels, for `train`, `cv` and `Booster.predict`.

    As in XGBoost, the numbers are copied as float32, and an absent sparse entry is missing.

    Parameters
    ----------
    data : array, data frame, sparse matrix, path or DataIter
        The features. A path ends in ``?format=libsvm`` or ``?format=csv&label_column=0``, or names
        a file of `save_binary`.
    label : array of shape (rows,) or (rows, targets), optional
        Numbers, classes counted from 0, or relevance grades.
    weight : array, optional
        The weight of each row or, for ranking, of each query.
    base_margin : array of shape (rows,) or (rows, outputs), optional
        The raw scores to start from, in place of the model's own.
    missing : float, optional
        A number that means "missing", as NaN always does.
    feature_names, feature_types : list of str, optional
        The columns' names; and "c" for each further column to treat as categories, else "q".
    group : array of shape (queries,), optional
        For ranking, the sizes of consecutive queries.
    qid : array of shape (rows,), optional
        In place of `group`, each row's query.
    label_lower_bound, label_upper_bound : array of shape (rows,), optional
        For "survival:aft", the interval in which each time lies.
    feature_weights : array of shape (features,), optional
        Each column's relative chance when columns are sampled.
    silent, nthread, enable_categorical : optional
        Accepted for XGBoost's scripts. Text and categorical columns are always categories.
    data_split_mode : {0}, default=0
        The rows are whole.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        weight: Any = None,
        base_margin: Any = None,
        missing: float | None = None,
        silent: bool = False,
        feature_names: Sequence[str] | None = None,
        feature_types: Any = None,
        nthread: int | None = None,
        group: Any = None,
        qid: Any = None,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_weights: Any = None,
        enable_categorical: bool = False,
        data_split_mode: int = 0,
    ) -> None:
        OneOf(0).check("data_split_mode", int(data_split_mode))
        self.missing = np.nan if missing is None else float(missing)
        self._types: list[str] | None = None
        fields: dict[str, Any] = {}
        if isinstance(data, DataIter):
            data, fields = _joined_batches(data, self.missing)
        source = _read_uri(data) if isinstance(data, str | os.PathLike) else None
        copy = rounded_copy(data if source is None else source.X, self.missing)
        X, self.rounded_columns, self._number_types = copy
        self.contents = Contents(X) if source is None else replace(source, X=X)
        self.set_info(**fields)
        self.set_info(
            label=label,
            weight=weight,
            base_margin=base_margin,
            group=group,
            qid=qid,
            label_lower_bound=label_lower_bound,
            label_upper_bound=label_upper_bound,
            feature_names=feature_names,
            feature_types=feature_types,
            feature_weights=feature_weights,
        )

    def _set(self, **fields: Any) -> None:
        self.contents = replace(self.contents, **fields)

    def set_info(self, **fields: Any) -> None:
        """Set any of the constructor's fields, by keyword. None changes nothing."""
        given = {name: value for name, value in fields.items() if value is not None}
        if "group" in given and "qid" in given:
            raise ValueError("qid and group both say which rows form a query. Give only one.")
        for name, value in given.items():
            if name in ("feature_names", "feature_types"):
                setattr(self, name, value)
            else:
                (self.set_uint_info if name in ("group", "qid") else self.set_float_info)(
                    name, value
                )

    def set_float_info(self, field: str, data: Any) -> None:
        """Set the labels, their bounds, the weights, the margins or the feature weights."""
        name, X = _FLOAT_FIELDS[OneOf(*_FLOAT_FIELDS).check("field", field)], self.contents.X
        if data is None or (hasattr(data, "__len__") and not len(data)):
            values = None
        elif name == "offset":
            values = read_offset(data, field, X, "C")
        else:
            has_each_row = name != "feature_weights" and (
                name != "weight" or len(data) == X.shape[0]
            )
            values = read_field(data, field, X if has_each_row else None)
        self._set(**{name: values})

    set_float_info_npy2d = set_float_info

    def set_uint_info(self, field: str, data: Any) -> None:
        """Set the queries, as "group", "group_ptr" or "qid"."""
        if OneOf("group", "group_ptr", "qid").check("field", field) == "qid":
            self._set(group=sizes_of(read_rows(data, "qid", self.contents.X).ravel()))
        else:
            self._set(group=read_sizes(np.diff(data) if field == "group_ptr" else data))

    def set_label(self, label: Any) -> None:
        """Set the labels."""
        self.set_float_info("label", label)

    def set_weight(self, weight: Any) -> None:
        """Set the weight of each row or query."""
        self.set_float_info("weight", weight)

    def set_base_margin(self, margin: Any) -> None:
        """Set the raw scores to start from."""
        self.set_float_info("base_margin", margin)

    def set_group(self, group: Any) -> None:
        """Set the sizes of the queries."""
        self.set_uint_info("group", group)

    def get_float_info(self, field: str) -> np.ndarray:
        """Give a copy of a field of `set_float_info`, which is empty if it was not set."""
        values = getattr(self.contents, _FLOAT_FIELDS[OneOf(*_FLOAT_FIELDS).check("field", field)])
        return np.empty(0, np.float32) if values is None else narrowed(values)

    def get_uint_info(self, field: str) -> np.ndarray:
        """Give "group_ptr": where each query starts, and where the last one ends."""
        OneOf("group_ptr").check("field", field)
        sizes = self.contents.group
        return np.array([] if sizes is None else [0, *sizes.cumsum()], dtype=np.uint32)

    def get_label(self) -> np.ndarray:
        """Give the labels: as float32, unless that would round them."""
        return self.get_float_info("label")

    def get_weight(self) -> np.ndarray:
        """Give the weights."""
        return self.get_float_info("weight")

    def get_base_margin(self) -> np.ndarray:
        """Give the raw scores to start from."""
        return self.get_float_info("base_margin")

    def get_group(self) -> np.ndarray:
        """Give the sizes of the queries."""
        return np.diff(self.get_uint_info("group_ptr"))

    def get_data(self) -> Any:
        """Give the features as a CSR matrix that leaves out missing values. Levels are codes."""
        X = self.contents.X
        if sparse.issparse(X):
            entries = X.tocoo()
            values, rows, columns = entries.data, entries.row, entries.col
        else:
            schema, table = infer_schema(X)
            cells = table.to_array().astype(np.float32)
            for feature in schema.levels:
                cells[cells[:, feature] < 0, feature] = np.nan
            values, (rows, columns) = cells.ravel(), np.indices(cells.shape).reshape(2, -1)
        kept = values == values
        return sparse.csr_matrix((values[kept], (rows[kept], columns[kept])), shape=X.shape)

    def get_categories(self, export_to_arrow: bool = False) -> Categories:
        """Give the levels of the categorical columns."""
        return Categories(infer_schema(self.contents.X)[0])

    def get_quantile_cut(self) -> NoReturn:
        """Refuse, since the bins belong to a training's parameters."""
        raise NotImplementedError(
            "get_quantile_cut is not supported. A model's dump has its thresholds."
        )

    def num_row(self) -> int:
        """Count the rows."""
        return int(self.contents.X.shape[0])

    def num_col(self) -> int:
        """Count the columns."""
        return int(self.contents.X.shape[1])

    def num_nonmissing(self) -> int:
        """Count the cells that are not missing."""
        return int(self.get_data().nnz)

    def slice(self, rindex: Any, allow_groups: bool = False) -> "DMatrix":
        """Make a DMatrix of the rows at these positions. Queries keep the rows that are taken."""
        part = DMatrix.__new__(DMatrix)
        vars(part).update(vars(self), contents=self.contents.take(rindex))
        return part

    def save_binary(self, fname: str | os.PathLike[str], silent: bool = True) -> None:
        """Write a file that the constructor reads. It is bocage's own, and not XGBoost's."""
        save_table(self.contents, fname)

    @property
    def feature_names(self) -> list[str] | None:
        """The columns' names, if they have any."""
        return self.contents.column_names

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        contents = replace(self.contents, names=None if names is None else list(map(str, names)))
        X, own = contents.X, replace(contents, names=None).column_names
        if own is not None and names is None:
            if "c" in (frame_types(X, {}) or ()):
                raise ValueError("A frame with categories keeps its names. Give it others.")
            self._set(X=nw.from_native(X).to_numpy().astype(np.float32), names=None)
            return
        if own is not None and contents.names != own:
            X = (
                nw.from_native(X)
                .rename(dict(zip(nw.from_native(X).columns, contents.names or (), strict=True)))
                .to_native()
            )
        self.contents = contents if own is None else replace(contents, X=X, names=None)

    @property
    def feature_types(self) -> list[str] | None:
        """For each column, "c" if it is categorical."""
        marked = self.contents.categorical
        types = self._types or frame_types(self.contents.X, self._number_types)
        if types is None and marked:
            return ["c" if at in marked else "float" for at in range(self.num_col())]
        return types

    @feature_types.setter
    def feature_types(self, types: Any) -> None:
        if isinstance(types, Categories):  # which XGBoost needs to match levels by their values
            return
        types = [types] * self.num_col() if isinstance(types, str) else types
        if types is not None and len(types) != self.num_col():
            raise ValueError(f"There are {len(types)} feature types for {self.num_col()} columns.")
        kinds = (
            []
            if types is None
            else [FEATURE_TYPE.check("Each of feature_types", each) for each in types]
        )
        self._types = kinds or None
        self._set(categorical=[at for at, kind in enumerate(kinds) if kind == "c"] or None)


class QuantileDMatrix(DMatrix):
    """A `DMatrix`, since that is binned only once too.

    Parameters
    ----------
    data, label, **fields
        As for `DMatrix`.
    max_bin : int, optional
        The most bins of a feature, unless the parameters of a training say so.
    ref : DMatrix, optional
        The training data, if this is for validation. It always shares that one's bins.
    max_quantile_batches : int, optional
        Accepted for XGBoost's scripts.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        *,
        max_bin: int | None = None,
        ref: DMatrix | None = None,
        max_quantile_batches: int | None = None,
        **fields: Any,
    ) -> None:
        super().__init__(data, label, **fields)
        self.max_bin, self.ref = max_bin, ref
        self._set(max_bin=max_bin)


def _read_uri(uri: str | os.PathLike[str]) -> Contents:
    path, _, query = os.fspath(uri).partition("?")
    options = dict(each.partition("=")[::2] for each in query.partition("#")[0].split("&") if each)
    OneOf("libsvm", "csv").check("format", options.pop("format", "libsvm"))
    label = options.pop("label_column", None)
    first_column = int(OneOf("0", "1").check("indexing_mode", options.pop("indexing_mode", "0")))
    if options:
        raise ValueError(f"{next(iter(options))} is not supported in a path. Read the file first.")
    contents = read_table(os.path.expanduser(path), label_column=int(label) if label else None)
    if not first_column:
        return contents
    if not contents.is_open_ended or contents.X[:, 0].nnz:
        raise ValueError("indexing_mode=1 is for LIBSVM text whose columns are counted from 1.")
    return replace(contents, X=contents.X[:, 1:])


def _joined_batches(batches: DataIter, missing: float) -> tuple[Any, dict[str, Any]]:
    parts: list[Any] = []
    fields: dict[str, list[Any]] = {}

    def input_data(*, data: Any, **given: Any) -> None:
        parts.append(rounded_copy(data, missing)[0])
        for name, value in given.items():
            if value is not None:
                fields.setdefault(name, []).append(np.array(value))

    batches.reset()
    while batches.next(input_data):
        pass
    batches.reset()
    if not parts:
        raise ValueError("The DataIter gave no batch.")
    return join_rows(parts), {
        name: values[0].tolist() if name.startswith("feature_") else np.concatenate(values)
        for name, values in fields.items()
    }


def from_xgboost(data: Any, learner: Learner) -> Any:
    """Our copy of XGBoost's own `DMatrix`, which another library may have made. Else `data`."""
    if (type(data).__module__, type(data).__name__) != ("xgboost.core", "DMatrix"):
        return data
    if "c" in (data.feature_types or ()):
        raise ValueError(
            "XGBoost's own DMatrix has kept only codes of its categories. Make a "
            "bocage.xgboost.DMatrix of the frame."
        )
    X, margin = data.get_data(), data.get_base_margin()
    if X.nnz < X.shape[0] * X.shape[1] and not learner.model.ensemble.absent_is_missing:
        raise ValueError(
            "XGBoost's own DMatrix does not tell NaN from absent sparse entries, and this model "
            "does. Make a bocage.xgboost.DMatrix of the data."
        )
    copy = DMatrix(X, base_margin=margin, feature_names=data.feature_names)
    copy.rounded_columns = range(X.shape[1])
    return copy
