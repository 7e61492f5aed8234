"""How many threads a call uses."""

import contextlib
import functools
import math
import os
from pathlib import Path

from bocage import _core
from bocage.support.ranges import NONE, Whole

_THREADS = Whole(-_core.MAX_THREADS, _core.MAX_THREADS) | NONE
_CGROUP = Path("/sys/fs/cgroup")


def resolve_threads(n_jobs: int | None) -> int:
    """The thread count that `n_jobs` asks for.

    None, 0 and -1 mean `default_threads`, -2 means one fewer, and so on. A positive count is
    taken as given.
    """
    if n_jobs is None:
        return default_threads()
    count = int(_THREADS.check("n_jobs", n_jobs))
    return count if count > 0 else max(1, default_threads() + min(0, count + 1))


def default_threads() -> int:
    """The least of the CPU affinity, the container's quota and OpenMP's limit.

    threadpoolctl and joblib's workers set OpenMP's limit.
    """
    cores = len(_core.usable_cores()) or os.cpu_count() or 1
    return min(cores, _quota(), _core.openmp_thread_limit(), _core.MAX_THREADS)


@functools.cache  # reading it takes far longer than predicting a row
def _quota() -> int:
    """How many cores' worth of time the process's control group may use, rounded up."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2, v1
        with contextlib.suppress(OSError, ValueError):
            quota, period = " ".join((_CGROUP / name).read_text() for name in names).split()
            if int(quota) > 0:  # no limit is "max", or -1
                return math.ceil(int(quota) / int(period))
    return _core.MAX_THREADS
