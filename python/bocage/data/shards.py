"""What a rank must know about the other ranks' rows to treat its own as one process would.

Only summaries travel. A *run* is a stretch of rows that is unbroken in the whole table too.
"""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, TypeVar

import numpy as np

from bocage.data.inference import extended_schema, schema_of
from bocage.data.labels import encode_labels, find_classes, merge_classes
from bocage.data.levels import LevelRule
from bocage.data.schema import Schema
from bocage.data.summary import Summary
from bocage.support.ranks import Ranks

T = TypeVar("T")


class Shard(Protocol):
    """One rank's rows. `positions` says where each stood before any was dropped or moved."""

    @property
    def ranks(self) -> Ranks: ...
    @property
    def positions(self) -> np.ndarray | None: ...
    def __len__(self) -> int: ...


def shared_schema(
    own: Iterable[Summary], ranks: Ranks, rule: LevelRule, earlier: Schema | None
) -> Schema:
    """The schema of the whole table, from the summaries of this rank's parts."""
    merged = functools.reduce(Summary.merged, own)
    whole = functools.reduce(Summary.merged, ranks.gather(merged))
    return schema_of(whole, rule) if earlier is None else extended_schema(earlier, whole, rule)


def runs_of(rows: Shard) -> dict[int, slice]:
    """This rank's runs, by their order in the whole table."""
    partitions = rows.ranks.partitions
    if not partitions:
        return {rows.ranks.rank: slice(0, len(rows))}
    bounds = np.cumsum([0, *(size for _, size in partitions)])
    if rows.positions is not None:
        bounds = np.searchsorted(np.sort(rows.positions), bounds)
    numbers = [number for number, _ in partitions]
    firsts = [at for at, number in enumerate(numbers) if at == 0 or numbers[at - 1] != number - 1]
    return {
        numbers[first]: slice(int(bounds[first]), int(bounds[stop]))
        for first, stop in zip(firsts, [*firsts[1:], len(numbers)], strict=True)
    }


def gather_runs(rows: Shard, summarize: Callable[[slice], T]) -> dict[int, T]:
    """A summary of every run of every rank, in the order of the whole table."""
    own = [(number, summarize(run)) for number, run in runs_of(rows).items()]
    every = dict(pair for pairs in rows.ranks.gather(own) for pair in pairs)
    return {number: every[number] for number in sorted(every)}


def count_before(rows: Shard, count: Callable[[slice], Any]) -> list[tuple[slice, Any]]:
    """Each of this rank's runs, with the sum of `count` over all the runs before it."""
    counts = gather_runs(rows, count)
    each = np.array(list(counts.values()))
    before = dict(zip(counts, np.cumsum(each, axis=0) - each, strict=True))
    return [(run, before[number]) for number, run in runs_of(rows).items()]


def row_runs(rows: Shard) -> list[tuple[int, int]]:
    """This rank's runs, each as its first row in the whole table and its length."""
    runs = count_before(rows, lambda run: run.stop - run.start)
    return [(int(first), run.stop - run.start) for run, first in runs]


def check_whole_queries(rows: Shard, qid: np.ndarray, must_ascend: bool, suffix: str) -> None:
    """Refuse a query that is shared between runs, and an order that one process would change."""
    by_run = gather_runs(rows, lambda run: np.unique(qid[run]))
    ids = np.concatenate([each for each in by_run.values() if len(each)] or [qid])
    distinct, runs = np.unique(ids, return_counts=True)
    if (runs > 1).any():
        raise ValueError(
            f"The rows of query {distinct[runs > 1].tolist()[0]!r} in qid{suffix} are in "
            "several shards. Share the rows out by query, and give each query an id of its own."
        )
    if must_ascend and (ids != distinct).any():
        raise ValueError(
            f"The rows of some query in qid{suffix} are not next to each other. Sort each "
            "shard by query."
        )


def class_factors(class_weight: Any, y: np.ndarray, ranks: Ranks) -> np.ndarray:
    """Each row's weight by its class, as in scikit-learn. Every rank's rows count."""
    columns = list(y.T) if y.ndim == 2 else [y]
    by_column = class_weight if isinstance(class_weight, list) else [class_weight] * len(columns)
    if len(by_column) != len(columns) or (len(columns) > 1 and isinstance(class_weight, Mapping)):
        raise ValueError(
            f"class_weight must be 'balanced', or a dict for each of y's {len(columns)} columns."
        )
    factors = np.ones(len(y))
    for column, weights in zip(columns, by_column, strict=True):
        classes = np.asarray(merge_classes(ranks.gather(find_classes(column))))
        codes = encode_labels(column, classes)
        rows = ranks.total(np.bincount(codes, minlength=len(classes)))
        counts = Counter(dict(zip(classes.tolist(), rows.tolist(), strict=True)))
        factors *= np.array(_class_weights(weights, counts), dtype=np.float64)[codes]
    return factors


def _class_weights(class_weight: Any, counts: Counter[Any]) -> list[float]:
    if isinstance(class_weight, str) and class_weight == "balanced":
        return [counts.total() / (len(counts) * rows) for rows in counts.values()]
    if not isinstance(class_weight, Mapping):
        raise ValueError(f"class_weight must be 'balanced' or a dict; got {class_weight!r}.")
    unweighted = [label for label in counts if label not in class_weight]
    if unweighted and class_weight.keys() - counts.keys():  # probably written otherwise than in y
        raise ValueError(f"The classes, {unweighted}, are not in class_weight.")
    return [class_weight.get(label, 1.0) for label in counts]
