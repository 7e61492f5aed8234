"""Dask collections, as the partitions that each worker holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from narwhals.dependencies import get_pandas

from bocage.data.joining import join_rows
from bocage.support.extras import require


def by_rows(collection: Any, name: str) -> Any:
    """A Dask array or frame whose partitions are whole rows."""
    if not require("dask", extra="dask").is_dask_collection(collection):
        raise TypeError(
            f"{name} must be a Dask array, frame or series; got {type(collection).__name__}. "
            "Wrap it with dask.array.from_array or dask.dataframe.from_pandas."
        )
    if is_array(collection) and collection.ndim == 2:
        return collection.rechunk({1: -1})
    return collection


def is_array(collection: Any) -> bool:
    return hasattr(collection, "numblocks")


@dataclass(frozen=True)
class PartitionedRows:
    """X and what comes with it, in the cluster's memory.

    Attributes
    ----------
    futures : dict
        By argument, a future for each partition.
    homes : list of str
        The address of the worker that holds each partition of X.
    """

    futures: dict[str, list[Any]]
    homes: list[str]

    @classmethod
    def persist(cls, client: Any, arguments: Mapping[str, Any]) -> Self:
        """Compute whatever is still lazy. The first of `arguments` is X."""
        distributed = require("distributed", extra="dask")
        lazy = {name: by_rows(each, name) for name, each in arguments.items() if each is not None}
        futures = {
            name: sorted(distributed.futures_of(each), key=lambda future: future.key[1])
            for name, each in zip(lazy, client.persist(list(lazy.values())), strict=True)
        }
        (anchor, parts), *others = futures.items()
        for name, theirs in others:
            if len(theirs) != len(parts):
                raise ValueError(
                    f"{anchor} has {len(parts)} partitions, and {name} {len(theirs)}. Partition "
                    "them alike."
                )
        for future in (future for each in futures.values() for future in each):
            if future.exception() is not None:
                future.result()
        holders = client.who_has(parts)
        return cls(futures, [min(holders[part.key]) for part in parts])

    def numbers_on(self, worker: str) -> list[int]:
        return [number for number, home in enumerate(self.homes) if home == worker]

    def select(self, client: Any, numbers: Sequence[int]) -> dict[str, list[Any]]:
        """The futures of some partitions. A worker that has none gets one without rows."""
        return {
            name: [parts[number] for number in numbers] or [client.submit(_no_rows, parts[0])]
            for name, parts in self.futures.items()
        }


def join_partitions(parts: Mapping[str, Sequence[Any]]) -> tuple[dict[str, Any], list[int]]:
    """Each argument's partitions as one, and their lengths."""
    lengths = {name: [part.shape[0] for part in each] for name, each in parts.items()}
    (anchor, expected), *others = lengths.items()
    for name, found in others:
        if found != expected:
            raise ValueError(
                f"Partitions of {anchor} have {expected} rows, and those of {name} {found}. "
                "Partition them alike."
            )
    return {name: _join(each) for name, each in parts.items()}, expected


def _join(parts: Sequence[Any]) -> Any:
    pandas = get_pandas()
    if pandas and isinstance(parts[0], pandas.DataFrame | pandas.Series):
        # Unlike pandas' own, this keeps a column categorical when partitions have other levels.
        return require("dask.dataframe.dispatch", extra="dask").concat(list(parts))
    return join_rows(parts)


def _no_rows(part: Any) -> Any:
    return getattr(part, "iloc", part)[:0]
