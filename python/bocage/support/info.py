"""What was built, and what it uses on this machine."""

from typing import TypedDict

from bocage import __version__, _core
from bocage.support.threads import resolve_threads


class BuildInfo(TypedDict):
    version: str
    compiler: str
    isa: str
    openmp: bool
    threads: int


def build_info() -> BuildInfo:
    """Describe this installation, for a bug report or a benchmark.

    Returns
    -------
    dict
        `version`; `compiler`; `isa`, the instruction set in use ("baseline", "avx2" or "avx512"),
        which the environment variable `BOCAGE_ISA` caps; `openmp`, whether it is linked to an
        OpenMP runtime, and so follows threadpoolctl; and `threads`, the count that `n_jobs=None`
        stands for.
    """
    return {
        "version": __version__,
        "compiler": _core.COMPILER,
        "isa": _core.ISA,
        "openmp": _core.HAS_OPENMP,
        "threads": resolve_threads(None),
    }
