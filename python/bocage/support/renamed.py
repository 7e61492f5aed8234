"""Where the things that a released pickle names are now."""

import sys
from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

_LIGHTGBM_BOOSTER = "bocage.native.lightgbm.booster.Booster"
_XGBOOST_BOOSTER = "bocage.native.xgboost.booster.Booster"
_NEW_PATHS = {
    "bocage.batches.BatchedDataset": "bocage.data.dataset.Dataset",
    "bocage.dataset.Dataset": "bocage.data.dataset.Dataset",
    "bocage.estimators.lgbm_prediction.BoosterView": _LIGHTGBM_BOOSTER,
    "bocage.estimators.lgbm_booster.BoosterView": _LIGHTGBM_BOOSTER,
    "bocage.estimators.xgb_prediction.BoosterView": _XGBOOST_BOOSTER,
    "bocage.estimators.xgb_booster.BoosterView": _XGBOOST_BOOSTER,
}


def answer_to_old_paths() -> None:
    """pickle looks in `sys.modules`, and finds there a stand-in that has only the old names."""
    for module in {path.rpartition(".")[0] for path in _NEW_PATHS}:
        sys.modules[module] = stand_in = ModuleType(module)
        vars(stand_in)["__getattr__"] = partial(_find, module)


def _find(module: str, name: str) -> object:
    if (path := _NEW_PATHS.get(f"{module}.{name}")) is None:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return resolve_name(path)


def new_object(path: str) -> Any:
    """An empty object of the class at `path`. Pickles made under `bocage.patch` call this."""
    cls = resolve_name(_NEW_PATHS.get(path, path))
    return cls.__new__(cls)
