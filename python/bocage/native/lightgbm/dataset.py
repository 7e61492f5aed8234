"""LightGBM's `Dataset`."""

import abc
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np

from bocage.data import as_features
from bocage.data.joining import join_rows
from bocage.data.names import select_features
from bocage.io.lightgbm_format import default_names
from bocage.native.contents import Contents, KeptBins, narrowed, read_field, read_offset, read_sizes
from bocage.native.files import is_ours, read_table, save_table
from bocage.native.lightgbm.learner import FILE_PARAMETERS, own_name
from bocage.support.extras import require
from bocage.support.libraries import get_pandas, nw, sparse
from bocage.support.ranges import OneOf

#: The parameters that LightGBM keeps with the data, as they decide its bins.
_OF_DATA = frozenset(
    """
    bin_construct_sample_cnt categorical_feature data_random_seed enable_bundle feature_pre_filter
    forcedbins_filename is_enable_sparse linear_tree max_bin max_bin_by_feature min_data_in_bin
    pre_partition precise_float_parser two_round use_missing zero_as_missing
    """.split()  # noqa: SIM905
).union(*FILE_PARAMETERS.values())
_FIELDS = ("label", "weight", "init_score", "group", "position")


class Sequence(abc.ABC):
    """Rows that are read in batches. A subclass gives ``len`` and slices; `Dataset` joins them."""

    batch_size = 4096

    @abc.abstractmethod
    def __getitem__(self, index: Any) -> np.ndarray: ...

    @abc.abstractmethod
    def __len__(self) -> int: ...


class Dataset:
    """Rows and their labels, for `train` and `cv`.

    Only `construct` copies the features. They are binned by the first training, and again only
    if they or the binning parameters have changed.

    Parameters
    ----------
    data : array, data frame, sparse matrix, path, Sequence, or list of arrays or Sequences
        The features. A file holds LIBSVM text, numbers between commas or tabs with the label
        first, or what `save_binary` wrote.
    label : array of shape (rows,), optional
        Numbers, classes counted from 0, or relevance grades.
    reference : Dataset, optional
        The training data, if this is for validation. It always shares that one's bins.
    weight : array of shape (rows,), optional
        The weight of each row.
    group : array of shape (queries,), optional
        For ranking, the sizes of consecutive queries.
    init_score : array of shape (rows,) or (rows, classes), optional
        The raw scores to start from. `Booster.predict` does not add them.
    feature_name : list of str, default="auto"
        By default, a data frame's own.
    categorical_feature : list of str or int, default="auto"
        Further columns to treat as categories. Text and categorical columns always are.
    params : dict, optional
        Parameters of the bins, and ``header`` and ``label_column`` for a text file.
    free_raw_data : bool, default=True
        Whether `construct` lets go of the features as they were passed. It keeps its copy.
    position : None
        Refused: there is no correction for position bias.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        reference: "Dataset | None" = None,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        feature_name: Any = "auto",
        categorical_feature: Any = "auto",
        params: Mapping[str, Any] | None = None,
        free_raw_data: bool = True,
        position: Any = None,
    ) -> None:
        self.data, self.label, self.reference = data, label, reference
        self.weight, self.group, self.init_score = weight, group, init_score
        self.feature_name, self.categorical_feature = feature_name, categorical_feature
        self.params = None if params is None else dict(params)
        self.free_raw_data = free_raw_data
        self.used_indices: list[int] | None = None
        self._owns_features = isinstance(data, str | os.PathLike)
        self.set_position(position)

    @cached_property
    def _source(self) -> Contents:
        """The features, with whatever came in their file."""
        data = self.data
        if isinstance(data, str | os.PathLike):
            return _read_file(data, self.get_params())
        parts = data if isinstance(data, list) and data else [data]
        if all(hasattr(part, "batch_size") for part in parts):
            data = join_rows([batch for part in parts for batch in _batches(part)])
        elif all(isinstance(part, np.ndarray) and part.ndim == 2 for part in parts):
            data = join_rows(parts)
        pandas = get_pandas()
        if pandas and isinstance(data, pandas.DataFrame):
            data = data.copy(deep=False)  # so that a column which is added later is no feature
        return Contents(as_features(data))

    @cached_property
    def contents(self) -> Contents:
        """What training reads. It is made by `construct`, and again after a setter."""
        source = self._source
        X = source.X
        given: dict[str, Any] = {
            "label": read_field(self.label, "label", X),
            "weight": read_field(self.weight, "weight", X),
            "offset": read_offset(self.init_score, "init_score", X, "F"),
            "group": read_sizes(self.group),
            "names": None if _is_auto(self.feature_name) else list(map(str, self.feature_name)),
            "categorical": None if _is_auto(self.categorical_feature) else self.categorical_feature,
        }
        contents = replace(source, **{key: item for key, item in given.items() if item is not None})
        if contents.names == source.column_names and source.names is None:
            contents = replace(contents, names=None)
        fields = contents.label, contents.weight
        self.label, self.weight = (None if each is None else narrowed(each) for each in fields)
        self.init_score, self.group = contents.offset, contents.group
        return contents

    def _set(self, attribute: str, value: Any) -> Self:
        setattr(self, attribute, value)
        vars(self).pop("contents", None)
        return self

    def construct(self) -> Self:
        """Check the data now, and copy the features, so that later changes do not reach them."""
        if not self._owns_features:
            self._source = replace(self._source, X=_copy(self._source.X))
            self._set("data", self._source.X if self.free_raw_data else self.data)
            self._owns_features = True
        return self._read()

    def _read(self) -> Self:
        _ = self.contents
        return self

    def create_valid(
        self,
        data: Any,
        label: Any = None,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        params: Mapping[str, Any] | None = None,
        position: Any = None,
    ) -> "Dataset":
        """Make a validation set for this one. The arguments are the constructor's."""
        return Dataset(
            data, label, self, weight, group, init_score, params=params, position=position
        )

    def subset(self, used_indices: Any, params: Mapping[str, Any] | None = None) -> "Dataset":
        """Make a Dataset of the rows at these positions, in ascending order."""
        index = np.sort(np.asarray(used_indices))
        taken = self.contents.take(index)
        part = Dataset(
            taken.X,
            reference=self,
            feature_name=self.feature_name,
            categorical_feature=self.categorical_feature,
            params=self.params if params is None else params,
        )
        part._source, part.used_indices, part._owns_features = taken, index.tolist(), True
        return part._read()

    def add_features_from(self, other: "Dataset") -> Self:
        """Put the columns of another Dataset of the same rows after these."""
        ours, theirs = self.contents, other.contents
        names = self.get_feature_name()
        names += [
            f"D{len(names)}_{name}" if name in names else name for name in other.get_feature_name()
        ]
        marked = [self._categorical_positions(), other._categorical_positions()]
        self.categorical_feature = marked[0] + [at + self.num_feature() for at in marked[1]]
        self.data = _side_by_side(ours.X, theirs.X, names)
        self._source = replace(ours, X=as_features(self.data), names=None, bins=KeptBins())
        return self._set("feature_name", names)

    def _categorical_positions(self) -> list[int]:
        contents = self.contents
        return select_features(contents.categorical, contents.column_names, self.num_feature())

    def save_binary(self, filename: str | os.PathLike[str]) -> Self:
        """Write a file that the constructor reads. It is bocage's own, and not LightGBM's."""
        save_table(self.contents, filename)
        return self

    def take_file_parameters(self, params: Mapping[str, Any]) -> Self:
        """Take how to read a text file from a training's parameters, if it is still unread."""
        if isinstance(self.data, str | os.PathLike) and "_source" not in vars(self):
            spellings = {name for names in FILE_PARAMETERS.values() for name in names}
            given = {name: params[name] for name in spellings.intersection(params)}
            self.params = {**(self.params or {}), **given}
        return self

    def get_params(self) -> dict[str, Any]:
        """Give those of the parameters that concern the data."""
        own = {**(self.reference.get_params() if self.reference else {}), **(self.params or {})}
        return {name: value for name, value in own.items() if own_name(name) in _OF_DATA}

    def get_data(self) -> Any:
        """Give the features as they were passed, or the copy that `construct` has made."""
        return self.data

    def num_data(self) -> int:
        """Count the rows."""
        return int(self.contents.X.shape[0])

    def num_feature(self) -> int:
        """Count the columns."""
        return int(self.contents.X.shape[1])

    def get_feature_name(self) -> list[str]:
        """Give the columns' names, or Column_0, Column_1 and so on."""
        return list(self.contents.column_names or default_names(self.num_feature()))

    def get_label(self) -> Any:
        """Give the labels: as float32, unless that would round them."""
        return self._read().label

    def get_weight(self) -> Any:
        """Give the weights, or None."""
        return self._read().weight

    def get_init_score(self) -> Any:
        """Give the raw scores to start from, or None."""
        return self.contents.offset

    def get_group(self) -> Any:
        """Give the sizes of the queries, or None."""
        return self.contents.group

    def get_position(self) -> None:
        """Give None, since positions are refused."""

    def get_field(self, field_name: str) -> Any:
        """Give a field by name. For "group", where each query starts and the last one ends."""
        values = getattr(self, f"get_{OneOf(*_FIELDS).check('field_name', field_name)}")()
        return (
            np.append(0, values.cumsum()).astype(np.int32)
            if field_name == "group" and values is not None
            else values
        )

    def get_ref_chain(self, ref_limit: int = 100) -> set["Dataset"]:
        """Give this Dataset, its reference, that one's reference and so on."""
        chain: set[Dataset] = set()
        link: Dataset | None = self
        while link is not None and link not in chain and len(chain) < ref_limit:
            chain.add(link)
            link = link.reference
        return chain

    def set_field(self, field_name: str, data: Any) -> Self:
        """Set "label", "weight", "init_score" or "group"."""
        getattr(self, f"set_{OneOf(*_FIELDS).check('field_name', field_name)}")(data)
        return self

    def set_label(self, label: Any) -> Self:
        """Set the labels."""
        return self._set("label", label)

    def set_weight(self, weight: Any) -> Self:
        """Set the weights."""
        return self._cleared("weight")._set("weight", weight)

    def set_init_score(self, init_score: Any) -> Self:
        """Set the raw scores to start from."""
        return self._cleared("offset")._set("init_score", init_score)

    def set_group(self, group: Any) -> Self:
        """Set the sizes of the queries."""
        return self._cleared("group")._set("group", group)

    def _cleared(self, field: str) -> Self:
        """So that None does not bring back what a file or a parent had."""
        if "_source" in vars(self):
            self._source = replace(self._source, **{field: None})  # type: ignore[arg-type]
        return self

    def set_position(self, position: Any) -> Self:
        """Refuse any positions."""
        if position is not None:
            raise ValueError("position is not supported: there is no correction for position bias.")
        return self

    def set_feature_name(self, feature_name: Any) -> Self:
        """Set the columns' names."""
        return self if _is_auto(feature_name) else self._set("feature_name", feature_name)

    def set_categorical_feature(self, categorical_feature: Any) -> Self:
        """Set the further columns to treat as categories."""
        if _is_auto(categorical_feature):
            return self
        return self._set("categorical_feature", categorical_feature)

    def set_reference(self, reference: "Dataset") -> Self:
        """Set the training data that this validates."""
        self.reference = reference
        return self

    def feature_num_bin(self, feature: int | str) -> NoReturn:
        """Refuse, since the bins belong to a training's parameters."""
        raise NotImplementedError("feature_num_bin is not supported. max_bin is the limit.")


def _is_auto(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value == "auto")


def _copy(X: Any) -> Any:
    """A read-only array, such as a mapped file, is left where it is. So are Arrow's tables."""
    if isinstance(X, np.ndarray):
        return X.copy(order="K") if X.flags.writeable else X
    return X.copy() if hasattr(X, "copy") else X.clone() if hasattr(X, "clone") else X


def _batches(rows: Sequence) -> list[np.ndarray]:
    starts = range(0, len(rows), rows.batch_size)
    return [np.asarray(rows[start : min(start + rows.batch_size, len(rows))]) for start in starts]


def _side_by_side(left: Any, right: Any, names: list[str]) -> Any:
    if left.shape[0] != right.shape[0]:
        raise ValueError(f"The Datasets have {left.shape[0]} and {right.shape[0]} rows.")
    if all(isinstance(X, np.ndarray) or sparse.issparse(X) for X in (left, right)):
        is_sparse = sparse.issparse(left) or sparse.issparse(right)
        return sparse.hstack([left, right], format="csr") if is_sparse else np.hstack([left, right])
    pandas = require("pandas", extra="plot")

    def as_frame(X: Any) -> Any:
        X = X.toarray() if sparse.issparse(X) else X
        frame = pandas.DataFrame(X) if isinstance(X, np.ndarray) else nw.from_native(X).to_pandas()
        return frame.reset_index(drop=True)

    return pandas.concat([as_frame(left), as_frame(right)], axis=1).set_axis(names, axis=1)


def _read_file(path: str | os.PathLike[str], parameters: Mapping[str, Any]) -> Contents:
    """A text file's weights, queries and starting scores lie in files beside it."""
    given = {
        main: next((parameters[name] for name in names if name in parameters), None)
        for main, names in FILE_PARAMETERS.items()
    }
    for name in ("weight_column", "group_column", "ignore_column"):
        if given[name] not in (None, ""):
            raise ValueError(f"{name} is not supported. Read the file with pandas, and pass that.")
    label = str(given["label_column"] or 0)
    column = label.removeprefix("name:") if label.startswith("name:") else int(label)
    contents = read_table(path, str(given["header"]).lower() in ("true", "1"), column)
    if is_ours(path):
        return contents
    beside = {"weight": ".weight", "group": ".query", "offset": ".init"}
    files = {field: os.fspath(path) + suffix for field, suffix in beside.items()}
    if os.path.exists(positions := os.fspath(path) + ".position"):
        raise ValueError(f"{positions!r} holds positions, and position bias is not supported.")
    found: dict[str, Any] = {
        field: np.loadtxt(file, ndmin=1) for field, file in files.items() if os.path.exists(file)
    }
    if "group" in found:
        found["group"] = read_sizes(found["group"])
    return replace(contents, **found)
