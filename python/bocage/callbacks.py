"""Watch and steer boosting, round by round.

A callback is a function of one `CallbackEnv`, as in LightGBM, or a `TrainingCallback`, as in
XGBoost. Those libraries' own callback objects work too.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from bocage.support.docstrings import filled_from
from bocage.support.ranges import NON_NEGATIVE, Whole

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
    def metric_std_dev(self) -> None:
        """Always None."""

    def is_cv_result(self) -> bool:
        """Return False: results have the same form in cross-validation."""
        return False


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
        Accepted for XGBoost's scripts. The model is always cut back to its best round.
    min_delta : float, default=0
        The smallest change that counts as an improvement.
    verbose : bool, default=False
        Print the best round at the end.
    """

    rounds: int
    metric_name: str | None = None
    data_name: str | None = None
    maximize: bool | None = None
    save_best: bool = True
    min_delta: float = 0.0
    verbose: bool = False

    def __post_init__(self) -> None:
        Whole(0).check("The number of early stopping rounds", self.rounds)
        NON_NEGATIVE.check("min_delta", self.min_delta)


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
        Accepted for the peers' scripts. Each result is one number.
    """

    def __init__(self, *, period: int = 1, show_stdv: bool = False) -> None:
        self.period = period
        self._unprinted = ""

    def after_iteration(self, model: Any, epoch: int, evals_log: History) -> bool:
        if self.period > 0 and evals_log and getattr(model, "rank", 0) == 0:
            results = [
                f"{data}'s {metric}: {values[-1]:g}"
                for data, metrics in evals_log.items()
                for metric, values in metrics.items()
            ]
            self._unprinted = "\t".join([f"[{model.current_iteration()}]", *results])
            if (epoch + 1) % self.period == 0:
                self.after_training(model)
        return False

    def after_training(self, model: Any) -> Any:
        if self._unprinted:
            print(self._unprinted)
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
        rates = self.learning_rates
        if not callable(rates) and epoch >= len(rates):
            raise ValueError(
                f"The schedule has {len(rates)} learning rates, but there are more rounds. "
                "Give one for each of n_estimators, or a function of the round."
            )
        model.set_param("learning_rate", rates(epoch) if callable(rates) else rates[epoch])
        return False


def early_stopping(
    stopping_rounds: int,
    first_metric_only: bool = True,
    verbose: bool = False,
    min_delta: float | Sequence[float] = 0.0,
) -> EarlyStopping:
    """Stop when a validation metric no longer improves, and keep the rounds up to its best.

    Parameters
    ----------
    stopping_rounds : int
        How many rounds without improvement to wait for.
    first_metric_only : bool, default=True
        Accepted for LightGBM's scripts. One metric always decides.
    verbose : bool, default=False
        Print the best round at the end.
    min_delta : float or list of float, default=0
        The smallest change that counts as an improvement. Of a list, the first is used.

    Returns
    -------
    EarlyStopping
        The callback.
    """
    if isinstance(min_delta, Sequence):
        min_delta = min_delta[0] if min_delta else 0.0
    return EarlyStopping(stopping_rounds, min_delta=min_delta, verbose=verbose)


def log_evaluation(period: int = 1, show_stdv: bool = False) -> EvaluationMonitor:
    """Print the metrics every few rounds, and after the last.

    Parameters
    ----------
    period : int, default=1
        Rounds between lines. 0 or less prints nothing.
    show_stdv : bool, default=False
        Accepted for LightGBM's scripts. Each result is one number.

    Returns
    -------
    EvaluationMonitor
        The callback.
    """
    return EvaluationMonitor(period=period)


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

    def record(env: CallbackEnv) -> None:
        if env.iteration == env.begin_iteration:
            eval_result.clear()
        for data, metric, value, _ in env.evaluation_result_list:
            eval_result.setdefault(data, {}).setdefault(metric, []).append(value)

    return record


def reset_parameter(*, learning_rate: Schedule | None = None, **others: Any) -> TrainingCallback:
    """Set the learning rate before each round.

    Parameters
    ----------
    learning_rate : sequence of float, or callable
        A rate for each round of the fit, or a function of the round, counted from 0.
    **others
        Refused: no other parameter can change during a fit.

    Returns
    -------
    LearningRateScheduler
        The callback.
    """
    if others or learning_rate is None:
        raise ValueError(
            f"reset_parameter takes learning_rate alone; got {sorted(others)}. To change another "
            "parameter, fit again with init_model."
        )
    return LearningRateScheduler(learning_rate)
