"""Callbacks of every make, behind the four calls that the loop needs."""

import sys
from collections.abc import Iterable
from typing import Any

from bocage.callbacks import (
    CallbackEnv,
    Checkpoint,
    EarlyStopException,
    EarlyStopping,
    early_stopping,
    reset_parameter,
)
from bocage.support.ranks import SOLO, Ranks


class Hooks:
    """The callbacks of one fit. Early stopping and checkpoints are the loop's own work.

    Ranks may have different callbacks. If one asks to stop, all do. A function may ask by
    returning True only with `heeds_functions`: LightGBM's own `train` ignores what they return.
    """

    def __init__(
        self, callbacks: Iterable[Any], ranks: Ranks = SOLO, heeds_functions: bool = True
    ) -> None:
        self._heeds_functions = heeds_functions
        self.early_stopping: list[EarlyStopping] = []
        self.checkpoint: Checkpoint | None = None
        self._ranks = ranks
        self._objects: list[Any] = []
        functions = []
        for callback in map(_our_own, callbacks):
            if isinstance(callback, EarlyStopping):
                _refuse_own_steps(callback)
                self.early_stopping.append(callback)
            elif isinstance(callback, Checkpoint):
                if self.checkpoint:
                    raise ValueError("callbacks holds two Checkpoints, and a fit resumes from one.")
                self.checkpoint = callback
            elif hasattr(callback, "after_iteration") and not isinstance(callback, type):
                self._objects.append(callback)
            elif callable(callback):
                functions.append(callback)
            else:
                raise ValueError(
                    f"callbacks holds {callback!r}. A callback is a function of one argument, or a "
                    "bocage.callbacks.TrainingCallback."
                )
        functions.sort(key=lambda function: getattr(function, "order", 0))
        self._before = [call for call in functions if getattr(call, "before_iteration", False)]
        self._after = [call for call in functions if call not in self._before]
        self._are_any = ranks.any(self._objects or functions)

    def __bool__(self) -> bool:
        return self._are_any

    @property
    def why_stopped(self) -> str:
        """For the progress bar. An estimator's own rule for stopping may be a callback too."""
        reasons = (getattr(callback, "why_stopped", None) for callback in self._objects)
        return next(filter(None, reasons), "Stopped by a callback")

    def start(self, env: CallbackEnv) -> None:
        for callback in self._objects:
            callback.before_training(_as_expected_by(callback, env.model))

    def before_round(self, env: CallbackEnv) -> bool:
        """Whether a callback asks to stop."""
        return self._call(self._before, "before_iteration", env)

    def after_round(self, env: CallbackEnv) -> bool:
        """Whether a callback asks to stop."""
        return self._call(self._after, "after_iteration", env)

    def finish(self, env: CallbackEnv) -> Any:
        """The model, which a callback may replace."""
        model = env.model
        for callback in self._objects:
            answer = callback.after_training(model)
            model = model if answer is None else answer
        return model

    def _call(self, functions: list[Any], method: str, env: CallbackEnv) -> bool:
        if not self._are_any:
            return False
        votes = self._ranks.gather(self._vote(functions, method, env))
        for vote in votes:
            if isinstance(vote, EarlyStopException):
                raise vote
        return any(votes)

    def _vote(
        self, functions: list[Any], method: str, env: CallbackEnv
    ) -> bool | EarlyStopException:
        epoch = env.iteration - env.begin_iteration
        try:
            answers = [function(env) and self._heeds_functions for function in functions]
            answers += [
                getattr(callback, method)(env.model, epoch, env.history)
                for callback in self._objects
            ]
        except Exception as error:
            is_lightgbms = _made_by(error) == ("lightgbm", "EarlyStopException")
            if is_lightgbms or isinstance(error, EarlyStopException):
                return EarlyStopException(vars(error)["best_iteration"], vars(error)["best_score"])
            raise
        return any(answers)


class _AsBooster:
    """A model in training that passes `isinstance` for XGBoost's Booster."""

    def __init__(self, model: Any) -> None:
        self._model = model

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return sys.modules["xgboost"].Booster

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_model"), name)


def _as_expected_by(callback: Any, model: Any) -> Any:
    """Optuna's callback for XGBoost takes anything but its Booster for the folds of `cv`."""
    xgboost = sys.modules.get("xgboost")
    if xgboost is None or not isinstance(callback, xgboost.callback.TrainingCallback):
        return model
    is_clear = isinstance(model, xgboost.Booster) or hasattr(model, "cvfolds")
    return model if is_clear else _AsBooster(model)


def _refuse_own_steps(rule: EarlyStopping) -> None:
    """The loop applies the rule itself, so it would never call these."""
    for method in ("before_training", "before_iteration", "after_iteration", "after_training"):
        if hasattr(rule, method):
            raise TypeError(
                f"{type(rule).__name__}.{method} would not be called, since EarlyStopping only "
                "holds settings. Subclass TrainingCallback, and return True to stop."
            )


def _made_by(thing: Any) -> tuple[str, str]:
    return type(thing).__module__.partition(".")[0], type(thing).__name__


def _our_own(callback: Any) -> Any:
    """Replace those of the peers' callbacks that work only on their own boosters."""
    match _made_by(callback):
        case ("lightgbm", "_EarlyStoppingCallback"):
            return early_stopping(
                max(callback.stopping_rounds, 0),
                callback.first_metric_only,
                verbose=callback.verbose,
                min_delta=callback.min_delta,
            )
        case ("lightgbm", "_ResetParameterCallback"):
            return reset_parameter(**callback.kwargs)
        case ("xgboost", "EarlyStopping"):
            return EarlyStopping(
                callback.rounds,
                metric_name=callback.metric_name,
                data_name=callback.data,
                maximize=callback.maximize,
                save_best=callback.save_best,
                min_delta=callback._min_delta,
            )
    return callback
