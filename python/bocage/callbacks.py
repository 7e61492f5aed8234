"""Watch and steer boosting, round by round.

A callback is a function of one `CallbackEnv`, as in LightGBM, or a `TrainingCallback`, as in
XGBoost. Those libraries' own callback objects work too.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from bocage.support.docstrings import filled_from
from bocage.support.ranges import NON_NEGATIVE, OneOf, Whole

__all__ = [
    "CallbackEnv",
    "Checkpoint",
    "EarlyStopException",
    "EarlyStopping",
    "EvalResult",
    "EvaluationMonitor",
    "LearningRateScheduler",
    "TrainingCallback",
    "early_stopping",
    "log_evaluation",
    "record_evaluation",
    "reset_parameter",
]

History = dict[str, dict[str, list[float]]]  # by data set, then metric, then round
Schedule = Sequence[float] | Callable[[int], float]


class EvalResult(NamedTuple):
    """One metric on one data set, after one round.

    Parameters
    ----------
    dataset_name, metric_name : str
        The keys in ``evals_result_``.
    metric_value : float
        In cross-validation, the mean over the folds.
    maximize : bool
        Whether higher is better.
    """

    dataset_name: str
    metric_name: str
    metric_value: float
    maximize: bool

    # LightGBM's own callbacks ask for these two.
    @property
    def metric_std_dev(self) -> float | None:
        """Always None."""
        return None

    def is_cv_result(self) -> bool:
        """Return False, since there is no standard deviation."""
        return False


class FoldsResult(NamedTuple):
    """An `EvalResult` with the standard deviation over the folds, as the peers' `cv` gives it."""

    dataset_name: str
    metric_name: str
    metric_value: float
    maximize: bool
    metric_std_dev: float

    def is_cv_result(self) -> bool:
        return True


@dataclass
class CallbackEnv:
    """What a callback function is given. It stops training by returning True.

    The function is called after each round or, if it has a true attribute ``before_iteration``,
    before each.

    Parameters
    ----------
    model : object
        The model in training. It has ``current_iteration()``, ``snapshot()``, which returns a
        fitted estimator of the rounds so far, ``predict(X)``, ``save_model(path)`` and
        ``set_param("learning_rate", value)``. Its ``rank`` is 0 unless the fit is distributed.
    params : dict
        The estimator's parameters.
    iteration : int
        This round, counted from 0. The rounds of an ``init_model`` count.
    begin_iteration, end_iteration : int
        The first round of this fit, and the one after its last.
    evaluation_result_list : list of EvalResult
        The latest value of each metric.
    history : dict
        Every value so far, laid out as ``evals_result_``.
    """

    model: Any
    params: dict[str, Any]
    iteration: int
    begin_iteration: int
    end_iteration: int
    evaluation_result_list: list[EvalResult]
    history: History


class EarlyStopException(Exception):
    """Raise this in a callback to stop training and cut the model back.

    Parameters
    ----------
    best_iteration : int
        The last round to keep, counted from 0.
    best_score : list of EvalResult, optional
        The results of that round.
    """

    def __init__(self, best_iteration: int, best_score: Sequence[EvalResult] = ()) -> None:
        super().__init__(best_iteration)
        self.best_iteration = best_iteration
        self.best_score = best_score


_hook = filled_from(
    {
        "model": """\
Parameters
----------
model : object
    The model in training, as in `CallbackEnv`.""",
        "round": """\
{model}
epoch : int
    This fit's round, counted from 0.
evals_log : dict
    The metrics so far, laid out as ``evals_result_``.""",
    }
)


class TrainingCallback:
    """Base class of callbacks with several hooks. Override the ones you need."""

    EvalsLog = History

    @_hook
    def before_training(self, model: Any) -> Any:
        """Run once, before the first round.

        {model}
        """
        return model

    @_hook
    def before_iteration(self, model: Any, epoch: int, evals_log: History) -> bool:
        """Run before each round. Return True to stop.

        {round}
        """
        return False

    @_hook
    def after_iteration(self, model: Any, epoch: int, evals_log: History) -> bool:
        """Run after each round. Return True to stop.

        {round}
        """
        return False

    @_hook
    def after_training(self, model: Any) -> Any:
        """Run once, after the last round.

        {model}
        """
        return model


@dataclass(frozen=True)
class EarlyStopping:
    """Stop when a validation metric no longer improves, and keep the rounds up to its best.

    Parameters
    ----------
    rounds : int
        How many rounds without improvement to wait for. 0 turns early stopping off.
    metric_name : str, optional
        The metric that decides. By default, the one that you asked for.
    data_name : str, optional
        The data set that decides. By default, the last that is not the training set.
    maximize : bool, optional
        Whether higher is better. By default, the metric says.
    save_best : bool, default=True
        Whether ``bocage.xgboost.train`` cuts the model back to its best round. An estimator
        always does.
    min_delta : float or list of float, default=0
        The smallest change that counts as an improvement; or one for each metric.
    verbose : bool, default=False
        Print the best round at the end.
    watches : {"one", "first_metric", "all"}, default="one"
        One metric on one data set; that metric on every held-out set; or every metric on those.
        Of several, the first that stops improving ends the fit, and its best round is kept.
    logger : callable, default=print
        Is given the line of `verbose`.
    """

    rounds: int
    metric_name: str | None = None
    data_name: str | None = None
    maximize: bool | None = None
    save_best: bool = True
    min_delta: float | Sequence[float] = 0.0
    verbose: bool = False
    watches: Literal["one", "first_metric", "all"] = "one"
    logger: Callable[[str], Any] = print

    def __post_init__(self) -> None:
        Whole(0).check("The number of early stopping rounds", self.rounds)
        OneOf("one", "first_metric", "all").check("watches", self.watches)
        for delta in self.min_delta if isinstance(self.min_delta, Sequence) else [self.min_delta]:
            NON_NEGATIVE.check("min_delta", delta)


@dataclass(frozen=True)
class Checkpoint:
    """Save the fit every few rounds, and resume it if the file is already there.

    Run the same fit again after a failure, with any number of ranks or threads. It ends with the
    model of an unbroken run. A file from other data or parameters raises an error, though
    `n_estimators` and `time_limit` may change.

    Parameters
    ----------
    path : str or path
        A model file, which `bocage.load` reads too. It is replaced whole or not at all. In a
        distributed fit, only rank 0 reads and writes it.
    period : int, default=10
        Rounds between saves.
    """

    path: str | os.PathLike[str]
    period: int = 10

    def __post_init__(self) -> None:
        Whole(1).check("period", self.period)


class EvaluationMonitor(TrainingCallback):
    """Print the metrics every few rounds, and after the last.

    Parameters
    ----------
    period : int, default=1
        Rounds between lines. 0 or less prints nothing.
    show_stdv : bool, default=False
        In the peers' ``cv``, print the standard deviation over the folds too.
    logger : callable, default=print
        Is given each line.
    """

    def __init__(
        self, *, period: int = 1, show_stdv: bool = False, logger: Callable[[str], Any] = print
    ) -> None:
        self.period, self.show_stdv, self.logger = period, show_stdv, logger
        self._unprinted = ""

    def _numbers(self, model: Any, epoch: int) -> tuple[int, int]:
        """The round's number in the line, and that of which `period` takes every multiple."""
        return int(np.max(model.current_iteration())), epoch + 1  # `cv` gives one for each fold

    def _written(self, value: Any) -> str:
        if not isinstance(value, tuple):
            return f"{value:g}"
        return f"{value[0]:g} + {value[1]:g}" if self.show_stdv else f"{value[0]:g}"

    def after_iteration(self, model: Any, epoch: int, evals_log: History) -> bool:
        if self.period > 0 and evals_log and getattr(model, "rank", 0) == 0:
            results = [
                f"{data}'s {metric}: {self._written(values[-1])}"
                for data, metrics in evals_log.items()
                for metric, values in metrics.items()
            ]
            shown, counted = self._numbers(model, epoch)
            self._unprinted = "\t".join([f"[{shown}]", *results])
            if counted % self.period == 0:
                self.after_training(model)
        return False

    def after_training(self, model: Any) -> Any:
        if self._unprinted:
            self.logger(self._unprinted)
        self._unprinted = ""
        return model


class LearningRateScheduler(TrainingCallback):
    """Set the learning rate before each round.

    Parameters
    ----------
    learning_rates : sequence of float, or callable
        A rate for each round of the fit, or a function of the round, counted from 0.
    """

    def __init__(self, learning_rates: Schedule) -> None:
        self.learning_rates = learning_rates

    def before_iteration(self, model: Any, epoch: int, evals_log: History) -> bool:
        model.set_param("learning_rate", scheduled("learning_rate", self.learning_rates, epoch))
        return False


def scheduled(name: str, schedule: Schedule, epoch: int) -> Any:
    """The value of the parameter `name` in a fit's round `epoch`."""
    if callable(schedule):
        return schedule(epoch)
    if epoch >= len(schedule):
        raise ValueError(
            f"The schedule of {name} has {len(schedule)} values, but there are more rounds. "
            "Give one for each round, or a function of the round."
        )
    return schedule[epoch]


def early_stopping(
    stopping_rounds: int,
    first_metric_only: bool | None = None,
    verbose: bool = False,
    min_delta: float | Sequence[float] = 0.0,
) -> EarlyStopping:
    """Stop when a validation metric no longer improves, and keep the rounds up to its best.

    Parameters
    ----------
    stopping_rounds : int
        How many rounds without improvement to wait for.
    first_metric_only : bool, optional
        By default the first metric on the last held-out set decides. As in LightGBM, True
        watches it on every held-out set, and False watches every metric on those.
    verbose : bool, default=False
        Print the best round at the end.
    min_delta : float or list of float, default=0
        The smallest change that counts as an improvement; or one for each metric.

    Returns
    -------
    EarlyStopping
        The callback.
    """
    watches: Any = {None: "one", True: "first_metric", False: "all"}[first_metric_only]
    return EarlyStopping(
        stopping_rounds, min_delta=min_delta or 0.0, verbose=verbose, watches=watches
    )


def log_evaluation(period: int = 1, show_stdv: bool = False) -> EvaluationMonitor:
    """Print the metrics every few rounds, and after the last.

    Parameters
    ----------
    period : int, default=1
        Rounds between lines. 0 or less prints nothing.
    show_stdv : bool, default=False
        In the peers' ``cv``, print the standard deviation over the folds too.

    Returns
    -------
    EvaluationMonitor
        The callback.
    """
    return EvaluationMonitor(period=period, show_stdv=show_stdv)


def record_evaluation(eval_result: History) -> Callable[[CallbackEnv], None]:
    """Keep the metrics' history in a dict of yours, which fills as training goes.

    Parameters
    ----------
    eval_result : dict
        Emptied at the first round, then laid out as ``evals_result_``.

    Returns
    -------
    callable
        The callback.
    """
    if not isinstance(eval_result, dict):
        raise TypeError(f"eval_result must be a dict, not {type(eval_result).__name__}.")
    return _Recorder(eval_result)


@dataclass(eq=False)
class _Recorder:
    eval_result: History

    def __call__(self, env: CallbackEnv) -> None:
        if env.iteration == env.begin_iteration:
            self.eval_result.clear()
        results: list[Any] = env.evaluation_result_list
        for data, metric, value, _, *spread in results:
            by_suffix = {"-mean": value, "-stdv": spread[0]} if spread else {"": value}
            for suffix, number in by_suffix.items():
                self.eval_result.setdefault(data, {}).setdefault(metric + suffix, []).append(number)


def reset_parameter(**schedules: Schedule) -> Callable[[CallbackEnv], None]:
    """Set parameters before each round.

    Parameters
    ----------
    **schedules : sequence, or callable
        By name, a value for each round of the fit, or a function of the round, counted from 0.
        In an estimator's fit only `learning_rate` can change.

    Returns
    -------
    callable
        The callback.
    """
    return _Resetter(schedules)


@dataclass(eq=False)
class _Resetter:
    schedules: dict[str, Schedule]
    before_iteration = True

    def __call__(self, env: CallbackEnv) -> None:
        epoch = env.iteration - env.begin_iteration
        values = {name: scheduled(name, each, epoch) for name, each in self.schedules.items()}
        env.model.reset_parameter(values)
        env.params.update(values)
