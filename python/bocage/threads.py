"""How many threads a call uses."""

import functools
import os
from numbers import Integral

import joblib

from bocage import _core


def resolve_threads(n_jobs: int | None) -> int:
    """The thread count that `n_jobs` asks for.

    None, 0 and -1 mean `default_threads`, -2 means one fewer, and so on. A positive count is
    taken as given.
    """
    if n_jobs is None:
        return default_threads()
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, int | Integral):
        raise ValueError(f"n_jobs must be an integer or None, not {n_jobs!r}.")
    if n_jobs > _core.MAX_THREADS:
        raise ValueError(f"n_jobs is {n_jobs}, past the limit of {_core.MAX_THREADS} threads.")
    if n_jobs > 0:
        return int(n_jobs)
    return max(1, default_threads() + min(0, int(n_jobs) + 1))


def default_threads() -> int:
    """The least of the CPU affinity, the container's quota and OpenMP's limit.

    threadpoolctl and joblib's workers set OpenMP's limit.
    """
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    return min(_usable_cores(affinity), _core.openmp_thread_limit(), _core.MAX_THREADS)


@functools.cache
def _usable_cores(affinity: int | None) -> int:
    # Reading the quota takes far longer than predicting a row, so it is done once an affinity.
    return int(joblib.cpu_count())
