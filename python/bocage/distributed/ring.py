"""The collectives of a fit on Dask, over sockets.

The ranks stand in a ring, and each has a link to those 1, 2, 4, ... places before and after it. An
operation takes one exchange for each of these distances (Bruck's algorithm), for any number of
ranks. A rank sends (P - 1) / P of the values, which is the least possible.
"""

import os
import select
import socket
import ssl
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

import numpy as np

from bocage.support.ranks import Reduction, Transport

#: Waking from sleep takes longer than most waits, so a rank first tries this often.
_TRIES_BEFORE_SLEEP = 500
_MOST_BYTES_A_CALL = 2**24  # TLS counts in 32 bits
_WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


def distances(size: int) -> list[int]:
    """Those at which a rank has links."""
    return [2**step for step in range((size - 1).bit_length())]


class Ring(Transport):
    """`before` and `after` hold this rank's links, by distance."""

    def __init__(
        self,
        rank: int,
        size: int,
        before: Mapping[int, socket.socket],
        after: Mapping[int, socket.socket],
    ) -> None:
        self.rank, self.size = rank, size
        self._before, self._after = before, after
        self._distances = distances(size)
        for link in (*before.values(), *after.values()):
            link.setblocking(False)

    def allgather(self, values: np.ndarray, counts: Sequence[int]) -> None:
        # Before each step a rank has the `distance` runs from its own onwards.
        starts = list(accumulate(counts, initial=0))
        for distance in self._distances:
            near, far = self._near_and_far(values, starts, distance)
            self._exchange(self._before[distance], near, self._after[distance], far)

    def allreduce(self, values: np.ndarray, reduction: Reduction) -> None:
        counts = [(len(values) + rank) // self.size for rank in range(self.size)]
        self._reduce(values, counts, np.add if reduction == "sum" else np.maximum)
        self.allgather(values, counts)

    def reduce_scatter(self, values: np.ndarray, counts: Sequence[int], own: np.ndarray) -> None:
        own[:] = self._reduce(values.copy(), counts, np.add)

    def close(self) -> None:
        for link in (*self._before.values(), *self._after.values()):
            link.close()

    def _reduce(self, values: np.ndarray, counts: Sequence[int], combine: np.ufunc) -> np.ndarray:
        """`allgather` backwards. Returns this rank's run of `values`, the only finished one."""
        starts = list(accumulate(counts, initial=0))
        for distance in reversed(self._distances):
            near, far = self._near_and_far(values, starts, distance)
            theirs = [np.empty_like(part) for part in near]
            self._exchange(self._after[distance], far, self._before[distance], theirs)
            for part, other in zip(near, theirs, strict=True):
                combine(part, other, out=part)
        return values[starts[self.rank] : starts[self.rank + 1]]

    def _near_and_far(
        self, values: np.ndarray, starts: Sequence[int], distance: int
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The runs of a step: from this rank's on, and as many from `distance` places further."""

        def runs_from(first: int) -> list[np.ndarray]:
            stop = first + min(distance, self.size - distance)
            if stop <= self.size:
                return [values[starts[first] : starts[stop]]]
            return [values[starts[first] :], values[: starts[stop - self.size]]]

        return runs_from(self.rank), runs_from((self.rank + distance) % self.size)

    def _exchange(
        self,
        outlet: socket.socket,
        outgoing: Sequence[np.ndarray],
        inlet: socket.socket,
        incoming: Sequence[np.ndarray],
    ) -> None:
        """Send and receive at once. Were all ranks to send first, full buffers would stop them."""
        unsent = [part.data.cast("B") for part in outgoing if len(part)]
        unfilled = [part.data.cast("B") for part in incoming if len(part)]
        tries = 0
        while unsent or unfilled:
            sent = unsent and _advance(outlet.send, unsent)
            received = unfilled and _advance(inlet.recv_into, unfilled)
            tries = 0 if sent or received else tries + 1
            if tries > _TRIES_BEFORE_SLEEP:
                _sleep_until_ready(outlet if unsent else None, inlet if unfilled else None)
            elif tries:
                os.sched_yield()


def _advance(move: Callable[[memoryview], int], parts: list[memoryview]) -> bool:
    """Move some bytes of the first part, and drop them from `parts`. False if none can move yet."""
    try:
        count = move(parts[0][:_MOST_BYTES_A_CALL])
    except _WOULD_BLOCK:
        return False
    if count == 0:
        raise ConnectionError("Another rank has ended.")
    parts[:1] = [parts[0][count:]] if count < len(parts[0]) else []
    return True


def _sleep_until_ready(outlet: socket.socket | None, inlet: socket.socket | None) -> None:
    poll = select.poll()
    for link, event in ((outlet, select.POLLOUT), (inlet, select.POLLIN)):
        if link is not None:
            poll.register(link, event)
    poll.poll()
