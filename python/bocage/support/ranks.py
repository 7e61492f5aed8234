"""The processes that fit one model together. A fit in one process has one rank, `SOLO`."""

import copy
import itertools
import math
import pickle
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, TypeVar

import numpy as np

from bocage import _core

T = TypeVar("T")
Reduction = Literal["sum", "max"]
# Before version 4, MPI counts in 32 bits.
_MOST_BYTES_A_CALL = 2**30
# An error reaches the other ranks as one of these, since its own class may not survive pickling.
_PASSED_ON = (KeyboardInterrupt, ValueError, TypeError, OSError, MemoryError)


class Transport(ABC):
    """What carries the ranks' messages. All make the same calls in order, on flat arrays."""

    rank: int
    size: int

    @abstractmethod
    def allgather(self, values: np.ndarray, counts: Sequence[int]) -> None:
        """`values` has a run of `counts[rank]` for each rank. Fill in those of the others."""

    @abstractmethod
    def allreduce(self, values: np.ndarray, reduction: Reduction) -> None:
        """Replace `values` with their reduction over the ranks."""

    @abstractmethod
    def reduce_scatter(self, values: np.ndarray, counts: Sequence[int], own: np.ndarray) -> None:
        """`values` has a run for each rank. Write the sum of all ranks' runs for this one."""


class Ranks:
    """The ranks of an mpi4py communicator or a `Transport`, for the length of one fit.

    Every rank must call the same methods in the same order, inside a `with` block. An exception
    that leaves the block on one rank is raised on all.

    `partitions` lists the (number, rows) of the parts that this rank's training rows consist of.
    The whole table is all parts in order of number. By default a rank's rows are one part, with
    the rank's number.
    """

    def __init__(self, comm: Any = None, partitions: Sequence[tuple[int, int]] = ()) -> None:
        if hasattr(comm, "Reduce_scatter"):
            comm = _core.MpiTransport(comm, _MOST_BYTES_A_CALL)
        elif comm is not None and not isinstance(comm, Transport):
            raise TypeError(
                f"comm must be an mpi4py communicator, such as MPI.COMM_WORLD; got {comm!r}."
            )
        self.rank: int = 0 if comm is None else comm.rank
        self.size: int = 1 if comm is None else comm.size
        self.engine = _core.TransportCollective(comm) if self.size > 1 else None
        self.partitions = partitions if self.size > 1 else ()

    @classmethod
    def of(cls, comm: Any) -> Self:
        """The ranks that the `comm` argument of a `fit` stands for."""
        return comm if isinstance(comm, cls) else cls(comm)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self.engine is None or not self.engine.close(failed=error is not None):
            return
        report = None
        if error is not None and not isinstance(error, _core.RankFailed):
            passed_on = next((each for each in _PASSED_ON if isinstance(error, each)), RuntimeError)
            report = passed_on(f"Rank {self.rank} raised {type(error).__name__}: {error}")
        reports = [each for each in self.gather(report) if each is not None]
        if report is None:
            out_of_step = RuntimeError("The ranks are out of step. Each must make the same fit.")
            raise next(iter(reports), out_of_step) from None

    def unpartitioned(self) -> Self:
        """The same ranks, for other rows than the training rows."""
        ranks = copy.copy(self)
        ranks.partitions = ()
        return ranks

    def gather(self, value: T) -> list[T]:
        """Every rank's value, in rank order."""
        if self.engine is None:
            return [value]
        return [pickle.loads(each) for each in self.engine.allgather(pickle.dumps(value))]

    def any(self, flag: object) -> bool:
        return any(self.gather(bool(flag)))

    def total(self, count: Any) -> Any:
        """The sum of the ranks' whole numbers, or arrays of them."""
        return sum(self.gather(count))

    def joined(self, array: np.ndarray) -> np.ndarray:
        """The ranks' arrays, end to end."""
        if self.engine is None:
            return array
        # An empty array has no type of its own to impose on the others.
        return np.concatenate([each for each in self.gather(array) if len(each)] or [array])

    def exact_sum(self, values: np.ndarray) -> float:
        """The correctly rounded sum of all ranks' float64 values, however they are shared out."""
        parts = [math.fsum(values.data)]
        # What rounding has left out travels too, until nothing is left.
        while self.size > 1 and parts[-1] != 0:
            parts.append(math.fsum(itertools.chain(values.data, (-part for part in parts))))
        return math.fsum(itertools.chain(*self.gather(parts)))

    def require_same(self, facts: Mapping[str, Any], advice: str) -> None:
        """Raise on every rank unless all have equal `facts`."""
        first, *others = self.gather(facts)
        for rank, other in enumerate(others, 1):
            if (name := first_difference(first, other)) is not None:
                raise ValueError(
                    f"The ranks differ in {name}: {first.get(name)} on rank 0, and "
                    f"{other.get(name)} on rank {rank}. {advice}"
                )


SOLO = Ranks()


def first_difference(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> str | None:
    """The first key under which two mappings differ."""
    return next((name for name in {**ours, **theirs} if ours.get(name) != theirs.get(name)), None)
