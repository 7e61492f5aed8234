"""One rank's share of a fit on Dask.

A rank is a process of its own beside its worker, so that it can be ended at any moment, and so that
its death costs the cluster no data. The worker sends it a `Post`, the `Job` and the `Roster`,
through a channel that only these two hold. Rank 0 sends the `Outcome` back.
"""

import os
import pickle
import socket
import threading
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bocage.distributed.joining import Tls, join
from bocage.support.extras import require
from bocage.support.ranks import Ranks

_WATCH_SECONDS = 0.5


@dataclass(frozen=True)
class Post:
    rank: int
    security: Any  # Dask's, if the cluster uses TLS

    def tls(self) -> Tls | None:
        if self.security is None:
            return None
        sides = self.security.get_listen_args, self.security.get_connection_args
        return Tls(*(side("worker")["ssl_context"] for side in sides))


@dataclass(frozen=True)
class Job:
    estimator: Any
    arguments: Mapping[str, Any]  # of its `fit`
    partitions: Sequence[tuple[int, int]]  # see `Ranks`


@dataclass(frozen=True)
class Outcome:
    result: Any  # the model, or the error that every rank raised
    warnings: list[Warning]


def run_rank(channel: socket.socket, listener: socket.socket, worker_pid: int) -> None:
    threading.Thread(target=_end_with_worker, args=(worker_pid,), daemon=True).start()
    for inherited in (channel, listener):
        inherited.set_inheritable(False)
    with channel.makefile("rb") as messages:
        post, job, roster = (pickle.load(messages) for _ in range(3))
    ranks = Ranks(join(post.rank, roster, listener, post.tls()), job.partitions)
    with warnings.catch_warnings(record=True) as caught:
        try:
            result = job.estimator.fit(**job.arguments, comm=ranks).model_
        except Exception as error:
            if ranks.engine is not None and ranks.engine.is_cut_off:
                raise
            result = error
    if ranks.rank == 0:
        raised = [each.message for each in caught if isinstance(each.message, Warning)]
        channel.sendall(require("cloudpickle", extra="dask").dumps(Outcome(result, raised)))
        channel.shutdown(socket.SHUT_WR)


def _end_with_worker(worker_pid: int) -> None:
    """A rank whose worker has died must not run on unseen."""
    while os.getppid() == worker_pid:
        time.sleep(_WATCH_SECONDS)
    os._exit(1)
