"""How many threads a call uses."""

import functools

from joblib.externals import loky

from bocage import _core
from bocage.support.affinity import affinity_restored
from bocage.support.ranges import NONE, Whole

_THREADS = Whole(-_core.MAX_THREADS, _core.MAX_THREADS) | NONE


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
    cores = _cores_within_quota(tuple(_core.usable_cores()))
    return min(cores, _core.openmp_thread_limit(), _core.MAX_THREADS)


@functools.cache
def _cores_within_quota(cores: tuple[int, ...]) -> int:
    # Reading the quota takes far longer than predicting a row, so it is done once an affinity.
    # joblib's own count is 1 when it may not start processes, which says nothing about threads.
    with affinity_restored(meanwhile=cores):
        return int(loky.cpu_count())
