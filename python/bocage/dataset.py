"""Training data that is binned once and serves many fits."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from bocage import _core
from bocage.data import Schema, as_features, learn_schema, summarize
from bocage.data.levels import LevelRule
from bocage.data.shards import shared_schema
from bocage.data.targets import Examples, read_examples
from bocage.ranks import SOLO, Ranks

_KEPT_BINNINGS = 12  # the folds of a ten-fold cross-validation, and the whole


T = TypeVar("T")


class Encoding(NamedTuple):
    """How columns are to become features."""

    categorical: Any
    binning: _core.BinningConfig
    levels: LevelRule
    earlier: Schema | None  # of a model that is to be continued

    @property
    def bin_limits(self) -> tuple[int, ...]:
        return self.binning.max_bins, self.binning.min_bin_rows, self.binning.sample_rows


class Features(NamedTuple):
    """The training rows as the engine reads them."""

    schema: Schema
    binned: _core.Dataset
    tables: Callable[[], Iterable[_core.Table]]  # starts a pass over the encoded rows


class Dataset:
    """Rows and their targets, to be binned once for many fits.

    Pass it to a booster's ``fit`` or to `cv` in place of X and y. The model is the one that X and y
    would give. Bins are made by the first fit that needs them, and kept for every later fit with
    the same binning parameters and the same rows. The data is not copied, and is binned again if
    it has changed.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        The features.
    y : array of shape (rows,) or (rows, targets)
        Numbers, labels or relevance grades.
    sample_weight : array of shape (rows,), optional
        The weight of each row. For ranking, it may have one entry for each query instead.
    offset : float, or array of shape (rows,) or (rows, outputs), optional
        Added to the raw score.
    qid : array of shape (rows,), optional
        For ranking, each row's query, in any order.
    group : array of shape (queries,), optional
        In place of `qid`, the sizes of consecutive queries.
    categorical_feature : list of str or int, optional
        Further columns to treat as categories. Text and categorical columns always are.
    **peer_arguments
        Refused, with a message that shows what to write for LightGBM's ``Dataset``.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from bocage import Dataset, LGBMRegressor
    >>> data = Dataset(*load_diabetes(return_X_y=True))
    >>> models = [LGBMRegressor(num_leaves=leaves).fit(data) for leaves in (4, 8, 16)]
    """

    _holds_features = True
    _keeps_bins = True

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
        **peer_arguments: Any,
    ) -> None:
        if peer_arguments:
            raise TypeError(
                f"bocage.Dataset has no argument {next(iter(peer_arguments))!r}. Write\n"
                "    data = bocage.Dataset(X, y, sample_weight, offset=..., qid=...)\n"
                "    model = bocage.LGBMRegressor(**params).fit(data, X_val=X_val, y_val=y_val)"
            )
        if group is not None and qid is not None:
            raise ValueError("qid and group both say which rows form a query. Give only one.")
        self.X = X if sparse.issparse(X) else as_features(X)  # which could copy a sparse one
        self.y = y
        self.sample_weight = sample_weight
        self.offset = offset
        self.qid = qid if group is None else _ids_from_sizes(group, self.X.shape[0])
        self.categorical_feature = categorical_feature
        self._numbers_queries = group is not None
        self._forget_bins()

    @staticmethod
    def from_batches(
        make_iterator: Callable[[], Iterable[Any]], *, categorical_feature: Any = None
    ) -> "Dataset":
        """Describe a table that is larger than memory, for boosters with histogram splits.

        The first fit reads the batches several times, and keeps only the bins of their features.
        The model is the one that the batches would give if they were joined.

        Parameters
        ----------
        make_iterator : callable
            Starts a pass over the data, and gives the same rows in the same order each time. A
            batch is ``(X, y)``, ``(X, y, sample_weight)`` or a dict of `Dataset`'s arguments.
        categorical_feature : list of str or int, optional
            Further columns to treat as categories.

        Returns
        -------
        Dataset

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from bocage import Dataset, LGBMRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> data = Dataset.from_batches(lambda: [(X[:200], y[:200]), (X[200:], y[200:])])
        >>> model = LGBMRegressor().fit(data)
        """
        from bocage.batches import BatchedDataset

        return BatchedDataset(make_iterator, categorical_feature)

    def _forget_bins(self) -> None:
        self._binnings: OrderedDict[Hashable, Any] = OrderedDict()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_binnings": OrderedDict()}

    def _examples(self, *, labels: bool, suffix: str = "", ranks: Ranks = SOLO) -> Examples:
        qid = self.qid
        if self._numbers_queries and ranks.size > 1:  # each rank has numbered its own from 0
            qid = qid + (ranks.rank << 32)
        return read_examples(
            self.X if self._holds_features else None,
            self.y,
            self._row_weights(),
            self.offset,
            qid,
            labels=labels,
            multi_output=self.qid is None,
            suffix=suffix,
            ranks=ranks,
        )

    def _loaded(self, rows: Examples) -> Examples:
        """Some of this data's `rows`, with their features in memory."""
        return rows

    def _row_weights(self) -> Any:
        weights = self.sample_weight
        if self.qid is None or np.ndim(weights) != 1 or len(weights) == len(self.qid):
            return weights
        queries, query_of_row = np.unique(np.asarray(self.qid), return_inverse=True)
        return np.asarray(weights)[query_of_row] if len(weights) == len(queries) else weights

    def _features(self, rows: Examples, encoding: Encoding, threads: int = 1) -> Features:
        """Some of this data's `rows`, encoded and binned."""
        categorical, binning, levels, earlier = encoding
        if earlier is None and rows.ranks.size == 1:
            schema, table = learn_schema(rows.X, categorical, levels)
        else:
            summary = summarize(rows.X, categorical, earlier)
            schema = shared_schema([summary], rows.ranks, levels, earlier)
            table = schema.table(rows.X)
        binned = _core.Dataset(table, schema.categories, binning)  # made on first use
        if self._keeps_bins and rows.ranks.size == 1:
            # By content, since X is not copied and may have been changed.
            key = digest(_core.row_hashes(table, threads), schema.categories), encoding.bin_limits
            binned = self._kept(key, lambda: binned)
        return Features(schema, binned, lambda: [table])

    def _kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """What was last made under `key`, or else a new one."""
        kept = self._binnings.pop(key, None) or make()
        self._binnings[key] = kept
        if len(self._binnings) > _KEPT_BINNINGS:
            self._binnings.popitem(last=False)
        return kept


class _OneFit(Dataset):
    _keeps_bins = False


def digest(*arrays: np.ndarray) -> bytes:
    """A short stand-in for the content of contiguous arrays."""
    return b"".join(hashlib.sha256(array.data).digest() for array in arrays)


def as_dataset(X: Any, y: Any = None, **companions: Any) -> Dataset:
    """X if it is a Dataset, which brings its own y and the rest; otherwise a Dataset of them."""
    if not isinstance(X, Dataset):
        return _OneFit(X, y, **companions)
    if given := [name for name, value in {"y": y, **companions}.items() if value is not None]:
        raise ValueError(f"{given[0]} was passed beside a Dataset. Give it to the Dataset instead.")
    return X


def plain_rows(X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
    """The same three, taken out of X if it is a Dataset, for estimators that do not boost."""
    if not isinstance(X, Dataset):
        return X, y, sample_weight
    data = as_dataset(X, y, sample_weight=sample_weight)
    if not data._holds_features or data.offset is not None or data.qid is not None:
        raise ValueError("Only a booster can fit a Dataset of batches, or with offsets or queries.")
    return data.X, data.y, data.sample_weight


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
