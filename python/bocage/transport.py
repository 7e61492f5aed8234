"""What carries the ranks' messages: MPI here, and on Dask the sockets of `distributed/ring.py`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np

Reduction = Literal["sum", "max"]
#: Before version 4, MPI counts in 32 bits, and so do some of the networks under it.
MOST_BYTES_A_CALL = 2**30


class Transport(ABC):
    """Every rank makes the same calls in the same order, on flat arrays."""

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


class MpiTransport(Transport):
    def __init__(self, comm: Any) -> None:
        if not hasattr(comm, "Reduce_scatter"):
            raise TypeError(
                f"comm must be an mpi4py communicator, such as MPI.COMM_WORLD; got {comm!r}."
            )
        from mpi4py import MPI

        self.rank, self.size = comm.Get_rank(), comm.Get_size()
        self._comm, self._in_place = comm, MPI.IN_PLACE
        self._operations = {"sum": MPI.SUM, "max": MPI.MAX}

    def allgather(self, values: np.ndarray, counts: Sequence[int]) -> None:
        if values.nbytes <= MOST_BYTES_A_CALL:
            return self._comm.Allgatherv(self._in_place, (values, counts))
        for rank, run in enumerate(runs_of(values, counts)):
            for piece in _pieces(run):
                self._comm.Bcast(run[piece], rank)

    def allreduce(self, values: np.ndarray, reduction: Reduction) -> None:
        for piece in _pieces(values):
            self._comm.Allreduce(self._in_place, values[piece], self._operations[reduction])

    def reduce_scatter(self, values: np.ndarray, counts: Sequence[int], own: np.ndarray) -> None:
        if values.nbytes <= MOST_BYTES_A_CALL:
            return self._comm.Reduce_scatter(values, own, counts)
        for rank, run in enumerate(runs_of(values, counts)):
            for piece in _pieces(run):
                self._comm.Reduce(run[piece], own[piece] if rank == self.rank else None, root=rank)


def runs_of(values: np.ndarray, counts: Sequence[int]) -> list[np.ndarray]:
    return [values[start:stop] for start, stop in pairwise(accumulate(counts, initial=0))]


def _pieces(values: np.ndarray) -> Iterator[slice]:
    step = MOST_BYTES_A_CALL // values.itemsize
    return (slice(start, start + step) for start in range(0, len(values), step))
