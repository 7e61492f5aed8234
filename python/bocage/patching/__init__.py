"""Making `import lightgbm` and `import xgboost` give bocage's modules."""

import copyreg
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from bocage.model import Model
from bocage.patching.watched_fit import let_train_watch_fit
from bocage.support.ranges import OneOf
from bocage.support.renamed import new_object

# The module that each class names as its own, from then on: tools tell models apart by it.
_HOMES = {"lightgbm": "basic", "xgboost": "core"}


def patch(*names: str) -> None:
    """Make later imports of LightGBM or XGBoost give bocage's modules, in this process.

    Call it before anything imports those libraries. They need not be installed.

    Parameters
    ----------
    *names : {"lightgbm", "xgboost"}
        By default, both.

    Raises
    ------
    RuntimeError
        If one of them has been imported already. Nothing is then changed.
    """
    chosen = [OneOf(*_HOMES).check("The library to patch", name) for name in names or _HOMES]
    waiting = {name: import_module(f"bocage.{name}") for name in chosen}
    waiting = {name: ours for name, ours in waiting.items() if sys.modules.get(name) is not ours}
    for name in waiting:
        if sys.modules.get(name) is not None:
            raise RuntimeError(
                f"{name} has been imported already, so some code holds the real library. Call "
                "bocage.patch before the imports that bring it in."
            )
    import_module("bocage.estimators.by_name")  # it finds the classes by their true modules
    for name, package in waiting.items():
        _install(name, package)


def _install(name: str, package: Any) -> None:
    sys.modules[name] = package
    for each in iter_modules(package.__path__):
        sys.modules[f"{name}.{each.name}"] = import_module(f"{package.__name__}.{each.name}")
    for public in package.__all__:  # Optuna reads the package's dict
        getattr(package, public)
    _rename(package.Booster, f"{name}.{_HOMES[name]}")
    for public in package.sklearn.__all__:
        _rename(getattr(package, public), f"{name}.sklearn")
    let_train_watch_fit(package)
    if name == "lightgbm":
        _hold_plain_state(package.LGBMModel)


def _rename(cls: Any, module: str) -> None:
    """Pickles keep the true name, so that they open in a process that is not patched."""
    path, state_of = f"{cls.__module__}.{cls.__name__}", cls.__getstate__
    copyreg.pickle(cls, lambda instance: (new_object, (path,), state_of(instance)))
    cls.__module__ = module


def _hold_plain_state(cls: Any) -> None:
    """MLflow stores these estimators with skops, and trusts no class but the peer's own."""
    state_of, restore = cls.__getstate__, cls.__setstate__

    def plain_state(self: Any) -> dict[str, Any]:
        state = dict(state_of(self))
        return state | {"model_": state["model_"].__getstate__()} if "model_" in state else state

    def restore_any(self: Any, state: dict[str, Any]) -> None:
        if isinstance(stored := state.get("model_"), tuple):
            state = state | {"model_": Model.__new__(Model)}
            state["model_"].__setstate__(stored)
        restore(self, state)

    cls.__getstate__, cls.__setstate__ = plain_state, restore_any
