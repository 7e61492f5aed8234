"""Training data that is binned once and serves many fits."""

from collections.abc import Callable, Iterable
from typing import Any

from bocage.data.batches import BatchedRows
from bocage.data.rows import Rows

_KEPT_BINNINGS = 12  # the folds of a ten-fold cross-validation, and the whole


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
        companions = {"offset": offset, "qid": qid, "group": group}
        self._hold(Rows(X, y, sample_weight, **companions, categorical_feature=categorical_feature))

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
        data = Dataset.__new__(Dataset)
        data._hold(BatchedRows(make_iterator, categorical_feature))
        return data

    def _hold(self, rows: Rows) -> None:
        rows.kept_binnings = _KEPT_BINNINGS
        self.rows = rows

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of format version 1 holds the arguments themselves.
        if "_make_iterator" in state:
            self._hold(BatchedRows(state["_make_iterator"], state["categorical_feature"]))
        elif "X" in state:
            self._hold(Rows(**{name: state[name] for name in state if name[0] != "_"}))
            self.rows.numbers_queries = state["_numbers_queries"]
        else:
            self._hold(state["rows"])


def as_rows(X: Any, y: Any = None, **companions: Any) -> Rows:
    """The rows of X if it is a Dataset, which brings its own y and the rest; otherwise these."""
    if not isinstance(X, Dataset):
        return Rows(X, y, **companions)
    if given := [name for name, value in {"y": y, **companions}.items() if value is not None]:
        raise ValueError(f"{given[0]} was passed beside a Dataset. Give it to the Dataset instead.")
    return X.rows
