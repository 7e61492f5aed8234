"""The cores that the calling thread may run on.

Under OMP_PROC_BIND, OMP_PLACES or GOMP_CPU_AFFINITY, GCC's OpenMP runtime pins the thread that
loads it to one core. Every thread and process that it starts later would inherit that.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager


@contextmanager
def affinity_restored(meanwhile: Collection[int] = ()) -> Iterator[None]:
    """Leave the thread's affinity as it was. Within the block it is `meanwhile`, if given."""
    if not hasattr(os, "sched_getaffinity"):
        yield
        return
    before = os.sched_getaffinity(0)
    try:
        if meanwhile and set(meanwhile) != before:
            os.sched_setaffinity(0, meanwhile)
        yield
    finally:
        if os.sched_getaffinity(0) != before:
            os.sched_setaffinity(0, before)
