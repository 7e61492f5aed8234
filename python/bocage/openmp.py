"""Loads the engine with an OpenMP runtime that gives up its cores soon after a call.

By default GCC's runtime spins for milliseconds when it is idle. scikit-learn and XGBoost each bring
a copy of their own, and when calls alternate, each copy waits for a core that the other is spinning
on. The runtime has no function to change this, and reads its environment once, as it is loaded.
"""

import os
from importlib import import_module

# A fraction of a millisecond: enough to stay awake while Python runs between two rounds.
_SPINS = "5000"


def load_engine() -> None:
    if "GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ:
        import_module("bocage._core")
        return
    os.environ["GOMP_SPINCOUNT"] = _SPINS
    try:
        import_module("bocage._core")
    finally:
        del os.environ["GOMP_SPINCOUNT"]
