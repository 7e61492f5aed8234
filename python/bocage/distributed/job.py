"""One rank's share of a fit on Dask: its worker writes it to a folder, and the rank runs it.

MPI can start only once in a process, and ends all its processes when one fails. So a rank is a
process of its own, beside the worker.
"""

import os
import pickle
import threading
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bocage.extras import require
from bocage.ranks import Ranks

JOB_FILE, OUTCOME_FILE = "job.pickle", "outcome.pickle"
_WATCH_SECONDS = 0.5


@dataclass(frozen=True)
class Job:
    estimator: Any
    arguments: Mapping[str, Any]  # of its `fit`
    partitions: Sequence[tuple[int, int]]  # see `Ranks`


@dataclass(frozen=True)
class Outcome:
    result: Any  # the model, or the error that every rank raised
    warnings: list[Warning]


def write_pickle(path: Path, value: Job | Outcome) -> None:
    with path.open("wb") as file:
        require("cloudpickle", extra="dask").dump(value, file)


def run_rank(folder: Path, worker_pid: int) -> None:
    threading.Thread(target=_end_with_worker, args=(folder, worker_pid), daemon=True).start()
    with (folder / JOB_FILE).open("rb") as file:
        job: Job = pickle.load(file)
    (folder / JOB_FILE).unlink()
    ranks = Ranks(require("mpi4py.MPI", extra="dask").COMM_WORLD, job.partitions)
    with warnings.catch_warnings(record=True) as caught:
        try:
            result = job.estimator.fit(**job.arguments, comm=ranks).model_
        except Exception as error:
            result = error
    if ranks.rank == 0:
        raised = [each.message for each in caught if isinstance(each.message, Warning)]
        write_pickle(folder / OUTCOME_FILE, Outcome(result, raised))


def _end_with_worker(folder: Path, worker_pid: int) -> None:
    """A rank whose worker has died, or has removed its folder, must not spin on unseen."""
    psutil = require("psutil", extra="dask")
    while folder.exists() and psutil.pid_exists(worker_pid):
        time.sleep(_WATCH_SECONDS)
    os._exit(1)
