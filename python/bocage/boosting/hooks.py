"""Callbacks of every make, behind the four calls that the loop needs."""

from collections.abc import Iterable
from typing import Any

from bocage.callbacks import (
    CallbackEnv,
    EarlyStopException,
    EarlyStopping,
    early_stopping,
    reset_parameter,
)


class Hooks:
    """The callbacks of one fit. Early stopping is the loop's own work, and is set apart."""

    def __init__(self, callbacks: Iterable[Any]) -> None:
        self.early_stopping: list[EarlyStopping] = []
        self._objects: list[Any] = []
        functions = []
        for callback in map(_our_own, callbacks):
            if isinstance(callback, EarlyStopping):
                self.early_stopping.append(callback)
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

    def __bool__(self) -> bool:
        return bool(self._objects or self._before or self._after)

    def start(self, env: CallbackEnv) -> None:
        for callback in self._objects:
            callback.before_training(env.model)

    def before_round(self, env: CallbackEnv) -> bool:
        """Whether a callback asks to stop."""
        return self._call(self._before, "before_iteration", env)

    def after_round(self, env: CallbackEnv) -> bool:
        """Whether a callback asks to stop."""
        return self._call(self._after, "after_iteration", env)

    def finish(self, env: CallbackEnv) -> None:
        for callback in self._objects:
            callback.after_training(env.model)

    def _call(self, functions: list[Any], method: str, env: CallbackEnv) -> bool:
        epoch = env.iteration - env.begin_iteration
        try:
            answers = [function(env) for function in functions]
            answers += [
                getattr(callback, method)(env.model, epoch, env.history)
                for callback in self._objects
            ]
        except Exception as error:
            if _made_by(error) == ("lightgbm", "EarlyStopException"):
                raise EarlyStopException(vars(error)["best_iteration"]) from error
            raise
        return any(answers)


def _made_by(thing: Any) -> tuple[str, str]:
    return type(thing).__module__.partition(".")[0], type(thing).__name__


def _our_own(callback: Any) -> Any:
    """Replace those of the peers' callbacks that work only on their own boosters."""
    match _made_by(callback):
        case ("lightgbm", "_EarlyStoppingCallback"):
            return early_stopping(
                max(callback.stopping_rounds, 0),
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
                min_delta=callback._min_delta,
            )
    return callback
