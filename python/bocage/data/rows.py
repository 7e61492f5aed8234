"""A table with its targets, as a fit asks for it: checked, then encoded and binned."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bocage import _core
from bocage.data import Schema, Summary, as_features, infer_schema, summarize
from bocage.data.levels import LevelRule
from bocage.data.missing import Missing
from bocage.data.names import select_features
from bocage.data.profile import Profiler
from bocage.data.shards import row_runs, shared_schema
from bocage.data.targets import Examples, TimeReader, is_one_number, read_examples
from bocage.support.libraries import sparse
from bocage.support.ranks import SOLO, Ranks

T = TypeVar("T")


class Encoding(NamedTuple):
    """How columns are to become features."""

    categorical: Any
    binning: _core.BinningConfig
    levels: LevelRule
    earlier: Schema | None  # of a model that is to be continued
    missing: Missing = Missing()

    @property
    def bin_rules(self) -> Hashable:
        """All that decides the bins, besides the encoded rows."""
        binning = self.binning
        limits = binning.max_bins, binning.min_bin_rows, binning.sample_rows, binning.seed
        by_feature = repr((binning.max_bins_by_feature, binning.forced_cuts))
        return limits, by_feature, binning.missing_is_zero, self.missing

    def schema(self, summaries: Iterable[Summary], ranks: Ranks) -> Schema:
        """The schema of the whole table, from the summaries of this rank's parts."""
        summaries = map(self.missing.without_marker, summaries)
        return self.missing.applied(shared_schema(summaries, ranks, self.levels, self.earlier))


class Features(NamedTuple):
    """The training rows as the engine reads them."""

    schema: Schema
    binned: _core.Dataset
    tables: Callable[[], Iterable[_core.Table]]  # starts a pass over the encoded rows


class Rows:
    """The arguments of a `Dataset`. The last `kept_binnings` sets of bins serve later fits."""

    holds_features = True
    kept_binnings = 0
    feature_names: Any = None  # in place of those of X

    def __init__(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        offset: Any = None,
        qid: Any = None,
        group: Any = None,
        categorical_feature: Any = None,
        feature_names: Any = None,
    ) -> None:
        if group is not None and qid is not None:
            raise ValueError("qid and group both say which rows form a query. Give only one.")
        self.X = X if sparse.issparse(X) else as_features(X)  # which could copy a sparse one
        self.y = y
        self.sample_weight = sample_weight
        self.offset = offset
        self.qid = qid if group is None else _ids_from_sizes(group, self.X.shape[0])
        self.categorical_feature = categorical_feature
        self.feature_names = None if feature_names is None else list(feature_names)
        self.numbers_queries = group is not None
        self._binnings: OrderedDict[Hashable, Any] = OrderedDict()

    @property
    def has_one_offset(self) -> bool:
        """Whether one number is the offset of every row and output."""
        return is_one_number(self.offset)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_binnings": OrderedDict()}

    def examples(
        self,
        *,
        labels: bool,
        suffix: str = "",
        ranks: Ranks = SOLO,
        times: TimeReader | None = None,
    ) -> Examples:
        """The checked rows. With `labels`, y holds classes. `times` reads survival targets."""
        qid = self.qid
        if self.numbers_queries and ranks.size > 1:  # each rank has numbered its own from 0
            qid = qid + (ranks.rank << 32)
        return read_examples(
            self.X if self.holds_features else None,
            self.y,
            self.row_weights(),
            self.offset,
            qid,
            labels=labels,
            multi_output=self.qid is None,
            suffix=suffix,
            ranks=ranks,
            times=times,
        )

    def loaded(self, rows: Examples) -> Examples:
        """Some of this data's `rows`, with their features in memory."""
        return rows

    def row_weights(self) -> Any:
        weights = self.sample_weight
        if self.qid is None or np.ndim(weights) != 1 or len(weights) == len(self.qid):
            return weights
        queries, query_of_row = np.unique(np.asarray(self.qid), return_inverse=True)
        return np.asarray(weights)[query_of_row] if len(weights) == len(queries) else weights

    def features(self, rows: Examples, encoding: Encoding, threads: int = 1) -> Features:
        """Some of this data's `rows`, encoded and binned."""
        categorical, binning, levels, earlier, missing = encoding
        names = self.feature_names if earlier is None else None
        if names is not None and _all_among(categorical, names):
            categorical = select_features(categorical, names, len(names))
        if earlier is None and rows.ranks.size == 1 and missing == Missing():
            schema, table = infer_schema(rows.X, categorical, levels)
        else:
            schema = encoding.schema([summarize(rows.X, categorical, earlier)], rows.ranks)
            table = schema.table(rows.X)
        schema = schema if names is None else schema.renamed(names)
        binned = _core.Dataset(table, schema.categories, binning)  # made on first use
        if self.kept_binnings and rows.ranks.size == 1:
            # By content, since X is not copied and may have been changed.
            key = digest(_core.row_hashes(table, threads), schema.categories), encoding.bin_rules
            binned = self._kept(key, lambda: binned)
        return Features(profiled(schema, table, rows, threads), binned, lambda: [table])

    def _kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """What was last made under `key`, or else a new one."""
        kept = self._binnings.pop(key, None) or make()
        self._binnings[key] = kept
        if len(self._binnings) > self.kept_binnings:
            self._binnings.popitem(last=False)
        return kept


def _all_among(columns: Any, names: list[Any]) -> bool:
    listed = [columns] if isinstance(columns, str) else columns if np.ndim(columns) else ()
    return all(column in names for column in listed if isinstance(column, str))


def profiler_of(schema: Schema, rows: Examples) -> Profiler:
    """What notes the profile of the training `rows`."""
    return Profiler(schema.features, schema.levels, row_runs(rows), rows.ranks.total(len(rows)))


def profiled(schema: Schema, table: _core.Table, rows: Examples, threads: int) -> Schema:
    """`schema`, with the profile of the training `rows`, which `table` encodes."""
    profiler = profiler_of(schema, rows)
    profiler.add(table, threads)
    return schema.with_profile(profiler.profile(rows.ranks))


def digest(*arrays: np.ndarray) -> bytes:
    """A short stand-in for the content of contiguous arrays."""
    return b"".join(hashlib.sha256(array.data).digest() for array in arrays)


def _ids_from_sizes(group: Any, rows: int) -> np.ndarray:
    sizes = np.asarray(group)
    is_numeric = sizes.ndim == 1 and sizes.dtype.kind in "iuf"
    if not is_numeric or not ((sizes >= 0) & (sizes == np.round(sizes))).all():
        raise ValueError("group must list the number of rows in each query, as whole numbers.")
    if sizes.sum() != rows:
        raise ValueError(
            f"The query sizes in group add up to {sizes.sum()}, but there are {rows} rows. "
            "If these are each row's query id, pass them as qid."
        )
    return np.repeat(np.arange(len(sizes)), sizes.astype(np.intp))
