"""Starting, watching and ending the ranks beside a Dask worker. All of this runs on the worker."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from typing import Any, Literal

from bocage import _core
from bocage.distributed.job import Job, Post
from bocage.distributed.joining import Address, Roster, listen
from bocage.support.affinity import affinity_restored
from bocage.support.extras import require

State = Literal["running", "answering", "ended", "failed"]
_PROGRAM = [sys.executable, "-u", "-P", "-m", "bocage.distributed"]
_WATCH_SECONDS = 0.5
_PIECE_BYTES = 2**24
_ENCRYPTED = ("tls:", "wss:")


@dataclass(frozen=True)
class Seat:
    """Where a rank runs."""

    worker: str
    address: Address


class _RankProcess:
    def __init__(self, listener: socket.socket, threads: int) -> None:
        self.channel, far_end = socket.socketpair()
        self.channel.setblocking(True)
        sockets = far_end.fileno(), listener.fileno()
        settings = {"OMP_NUM_THREADS": str(threads), "PYTHONPATH": os.pathsep.join(sys.path)}
        with far_end, affinity_restored(meanwhile=_core.usable_cores()):
            self.process = subprocess.Popen(
                [*_PROGRAM, *map(str, sockets), str(os.getpid())],
                stdin=subprocess.DEVNULL,
                env=os.environ | settings,
                pass_fds=sockets,
                process_group=0,  # what Ctrl-C in a terminal means is for the client to decide
            )

    def send(self, message: Post | Job | Roster) -> None:
        # If the rank has died, its state will say so.
        with contextlib.suppress(ConnectionError), self.channel.makefile("wb") as stream:
            require("cloudpickle", extra="dask").dump(message, stream)

    def state(self) -> State:
        code = self.process.poll()
        with contextlib.suppress(BlockingIOError, ConnectionError):
            if self.channel.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT):
                return "answering"
        return "running" if code is None else "failed" if code else "ended"

    def end(self) -> None:
        self.process.kill()
        self.process.wait()


_ranks: dict[tuple[str, str, int], _RankProcess] = {}  # by fit, worker and rank


def start_rank(fit_id: str, rank: int, job: Job) -> Seat:
    """A task. The rank listens on its worker's address alone, and lives as long as the result."""
    worker = require("distributed", extra="dask").get_worker()
    with _listener(worker) as listener:
        seat = Seat(worker.address, listener.getsockname()[:2])
        key = fit_id, worker.address, rank
        process = _ranks[key] = _RankProcess(listener, worker.state.nthreads)
    try:
        process.send(Post(rank, worker.security if worker.address.startswith(_ENCRYPTED) else None))
        process.send(job)
    finally:
        watched = key, worker, worker.get_current_task()
        threading.Thread(target=_end_when_forgotten, args=watched, daemon=True).start()
    return seat


def introduce(fit_id: str, roster: Roster, dask_worker: Any) -> None:
    for process in _ranks_of(fit_id, dask_worker).values():
        process.send(roster)


def states(fit_id: str, dask_worker: Any) -> dict[int, State]:
    return {rank: process.state() for rank, process in _ranks_of(fit_id, dask_worker).items()}


def read_outcome(fit_id: str, dask_worker: Any) -> bytes:
    """The next piece of what rank 0 sends. Empty after the last."""
    return _ranks_of(fit_id, dask_worker)[0].channel.recv(_PIECE_BYTES, socket.MSG_WAITALL)


def clean_up(fit_id: str, dask_worker: Any) -> None:
    for process in _ranks_of(fit_id, dask_worker).values():
        process.end()


def _ranks_of(fit_id: str, worker: Any) -> dict[int, _RankProcess]:
    own = fit_id, worker.address
    return {key[2]: process for key, process in _ranks.copy().items() if key[:2] == own}


def _end_when_forgotten(key: tuple[str, str, int], worker: Any, task: str) -> None:
    while task in worker.state.tasks and not worker.status.name.startswith("clos"):
        time.sleep(_WATCH_SECONDS)
    process = _ranks.pop(key)
    process.end()
    process.channel.close()


def _listener(worker: Any) -> socket.socket:
    host = "127.0.0.1" if worker.address.startswith("inproc:") else worker.ip
    try:
        return listen(host)
    except OSError as error:
        raise RuntimeError(
            f"A rank cannot listen on its worker's address, {host}: {error}. Start the workers "
            "with --interface, or with an address of their own machine as --host."
        ) from None
