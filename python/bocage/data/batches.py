"""Rows whose features pass by in batches, and are kept only as bins."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from bocage import _core
from bocage.data import Summary, summarize, take_rows
from bocage.data.joining import join_rows
from bocage.data.rows import Encoding, Features, Rows, digest, profiler_of
from bocage.data.targets import Examples, read_rows, spread

_SAME_ROWS = "make_iterator must give the same rows, in the same order, each time it is called."


class BatchedRows(Rows):
    """See `Dataset.from_batches`. Its Examples have no X: their `positions` say which they are.

    Nothing is read before a fit asks, so that an error on one rank can reach the others.
    """

    def __init__(self, make_iterator: Callable[[], Iterable[Any]], categorical: Any) -> None:
        if not callable(make_iterator):
            raise TypeError(
                "from_batches reads the data several times, so it takes a function that starts a "
                f"new pass, such as a generator function; got {type(make_iterator).__name__}."
            )
        self._make_iterator = make_iterator
        self.categorical_feature = categorical
        self._binnings = OrderedDict()

    X: Any = property(lambda self: np.empty((len(self.y), 0)))  # enough for a splitter
    y: Any = property(lambda self: self._first_pass[0]["y"])
    sample_weight: Any = property(lambda self: self._first_pass[0].get("sample_weight"))
    offset: Any = property(lambda self: self._first_pass[0].get("offset"))
    qid: Any = property(lambda self: self._first_pass[0].get("qid"))
    numbers_queries: Any = property(lambda self: self._first_pass[2])
    has_one_offset: Any = property(lambda self: self._first_pass[3])
    holds_features = False

    @cached_property
    def _first_pass(self) -> tuple[dict[str, np.ndarray], Summary, bool, bool]:
        """What comes with the rows, a summary of X, `numbers_queries` and `has_one_offset`."""
        parts: list[dict[str, np.ndarray]] = []
        summary, queries, by_size, one_offset = Summary(0, 0, None, {}), 0, False, True
        for batch in self._batches():
            part = _companions(batch)
            if parts and (part.keys() != parts[0].keys() or batch.numbers_queries != by_size):
                raise ValueError(f"Batch {len(parts)} has other arguments than the first.")
            if by_size := batch.numbers_queries:
                part["qid"] += queries
                queries = part["qid"].max(initial=queries - 1) + 1
            parts.append(part)
            one_offset &= batch.has_one_offset
            summary = summary.merged(summarize(batch.X, self.categorical_feature))
        if not parts:
            raise ValueError("make_iterator gave no batch. A rank without rows gives an empty one.")
        joined = {name: join_rows([part[name] for part in parts]) for name in parts[0]}
        return joined, summary, by_size, one_offset

    def _batches(self) -> Iterator[Rows]:
        for item in self._make_iterator():
            if isinstance(item, tuple):
                item = Rows(*item)
            elif isinstance(item, Mapping):
                item = Rows(**item)
            item = getattr(item, "rows", item)  # of a Dataset
            if type(item) is not Rows or item.y is None or item.categorical_feature is not None:
                raise ValueError(
                    "Each batch must be (X, y), (X, y, sample_weight) or a dict with X, y and any "
                    "of sample_weight, offset, qid and group."
                )
            yield item

    def _parts(self, rows: Examples) -> Iterator[Any]:
        """One pass over the features of `rows`, in the order of the stream."""
        wanted = None if rows.positions is None else np.sort(rows.positions)
        start = 0
        for batch in self._batches():
            X, y = batch.X, read_rows(batch.y, "y", batch.X)
            stop = start + len(y)
            expected = self.y[start:stop]
            if wanted is not None and len(expected) == len(y):
                index = wanted[slice(*np.searchsorted(wanted, [start, stop]))] - start
                X, y, expected = take_rows(X, index), y[index], expected[index]
            if (len(y) or len(expected)) and not np.array_equal(y, expected):
                raise ValueError(f"The batch from row {start} on has changed. {_SAME_ROWS}")
            yield X
            start = stop
        if start != len(self.y):
            raise ValueError(f"One pass gave {len(self.y)} rows and another {start}. {_SAME_ROWS}")

    def loaded(self, rows: Examples) -> Examples:
        X = join_rows(list(self._parts(rows)))
        if _are_reordered(rows):
            X = take_rows(X, np.argsort(np.argsort(np.asarray(rows.positions))))
        return replace(rows, X=X)

    def features(self, rows: Examples, encoding: Encoding, threads: int = 1) -> Features:
        if encoding.earlier or rows.ranks.size > 1:  # then the bins depend on more than this data
            return self._encode(rows, encoding, threads)
        key = (
            None if rows.positions is None else digest(rows.positions),
            tuple(np.ravel(np.asarray(encoding.categorical, dtype=object))),
            encoding.bin_rules,
        )
        return self._kept(key, lambda: self._encode(rows, encoding, threads))

    def _encode(self, rows: Examples, encoding: Encoding, threads: int) -> Features:
        if _are_reordered(rows):
            raise ValueError("In a stream of batches, each query's rows must follow one another.")
        categorical, earlier = encoding.categorical, encoding.earlier
        is_known = rows.positions is None and categorical is self.categorical_feature
        again = (summarize(X, categorical, earlier) for X in self._parts(rows))
        summaries = [self._first_pass[1]] if is_known and not earlier else again
        schema = encoding.schema(summaries, rows.ranks)

        def tables() -> Iterator[_core.Table]:
            return map(schema.table, self._parts(rows))

        # The profile is noted during the first of the passes that binning makes anyway.
        profiler = profiler_of(schema, rows)
        first_pass = iter([map(profiler.add, tables())])

        def next_pass() -> Iterator[_core.Table]:
            return next(first_pass, None) or tables()

        binned = _core.Dataset.from_batches(
            next_pass, len(rows), schema.categories, encoding.binning, threads, rows.ranks.engine
        )
        return Features(schema.with_profile(profiler.profile(rows.ranks)), binned, tables)


def _companions(batch: Rows) -> dict[str, np.ndarray]:
    """Copies, since a view could keep the whole batch alive."""
    weights = batch.row_weights()
    given = {"y": batch.y, "sample_weight": weights, "offset": batch.offset, "qid": batch.qid}
    return {
        name: read_rows(spread(values, batch.X.shape[0]), name, batch.X).copy()
        for name, values in given.items()
        if values is not None
    }


def _are_reordered(rows: Examples) -> bool:
    return rows.positions is not None and bool((np.diff(rows.positions) < 0).any())
