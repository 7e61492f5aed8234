"""Libraries that take far longer to import than a model takes to load and answer.

Each is imported when one of its names is first used, so a process that predicts arrays or dicts
waits only for numpy.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from bocage.support.affinity import affinity_restored


class Deferred:
    """Stands for the module called `module`."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # which tools that inspect every global ask for
            raise AttributeError(name)
        with affinity_restored():  # it may bring an OpenMP runtime
            vars(self)[name] = value = getattr(import_module(self._module), name)
        return value


class _Sparse(Deferred):
    def issparse(self, X: Any) -> bool:
        """Whoever holds a sparse matrix has already imported scipy."""
        test = getattr(sys.modules.get(self._module), "issparse", None)
        return test is not None and bool(test(X))


sparse: Any = _Sparse("scipy.sparse")
special: Any = Deferred("scipy.special")
if TYPE_CHECKING:
    import narwhals.stable.v2 as nw
else:
    nw = Deferred("narwhals.stable.v2")

__all__ = ["Deferred", "get_pandas", "get_polars", "get_pyarrow", "nw", "sparse", "special"]


def get_pandas() -> Any:
    """pandas if it has been imported, or else None."""
    return sys.modules.get("pandas")


def get_polars() -> Any:
    """polars if it has been imported, or else None."""
    return sys.modules.get("polars")


def get_pyarrow() -> Any:
    """pyarrow if it has been imported, or else None."""
    return sys.modules.get("pyarrow")
