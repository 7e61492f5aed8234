"""LightGBM's callbacks: those of `bocage.callbacks`, with LightGBM's defaults."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bocage import callbacks
from bocage.callbacks import CallbackEnv, EarlyStopException, record_evaluation, reset_parameter
from bocage.support.ranges import Whole
from bocage.training.boosting.stopping import Patience

__all__ = [
    "CallbackEnv",
    "EarlyStopException",
    "early_stopping",
    "log_evaluation",
    "record_evaluation",
    "register_logger",
    "reset_parameter",
]

_loggers: list[Callable[[str], Any]] = [print]


def register_logger(
    logger: Any, info_method_name: str = "info", warning_method_name: str = "warning"
) -> None:
    """Send the lines of `log_evaluation` and `early_stopping` to a logger, and not to the screen.

    Parameters
    ----------
    logger : object
        Such as a ``logging.Logger``.
    info_method_name : str, default="info"
        Its method that takes a line.
    warning_method_name : str, default="warning"
        Accepted for LightGBM's scripts. Warnings go through Python's ``warnings``.
    """
    if not callable(method := getattr(logger, info_method_name, None)):
        raise TypeError(f"The logger has no method {info_method_name!r}.")
    _loggers[0] = method


def _log(line: str) -> None:
    _loggers[0](line)


@dataclass(frozen=True)
class _CallableRule(callbacks.EarlyStopping):
    """The user's own callback may call this, such as to put off early stopping for a while."""

    order = 30
    _patience: dict[int, Patience] = field(  # under the round of the last call
        default_factory=dict, init=False, repr=False, compare=False
    )

    def __call__(self, env: CallbackEnv) -> None:
        results = env.evaluation_result_list
        last, patience = self._patience.popitem() if self._patience else (0, None)
        if patience is None or env.iteration <= last:
            is_cv = hasattr(env.model, "boosters")
            training = "train" if is_cv else getattr(env.model, "train_data_name", "training")
            sets = list(dict.fromkeys(data for data, *_ in results if data != training))
            if not sets:
                raise ValueError("Early stopping needs a metric and validation data.")
            metrics = [metric for data, metric, *_ in results if data == sets[-1]]
            patience = Patience(self, (sets[-1], metrics[0]), sets, metrics, is_strict=True)
        patience.improves(results, env.iteration + 1)
        if self.rounds and (patience.is_spent or env.iteration == env.end_iteration - 1):
            best = patience.leader
            raise EarlyStopException((best.best_round or 1) - 1, list(best.best_results))
        self._patience[env.iteration] = patience


def early_stopping(
    stopping_rounds: int,
    first_metric_only: bool = False,
    verbose: bool = True,
    min_delta: float | Sequence[float] = 0.0,
) -> callbacks.EarlyStopping:
    """Stop when any metric on any validation set no longer improves, and keep its best round.

    Parameters
    ----------
    stopping_rounds : int
        How many rounds without improvement to wait for. 0 or less turns early stopping off.
    first_metric_only : bool, default=False
        Watch only the first metric.
    verbose : bool, default=True
        Print the best round at the end.
    min_delta : float or list of float, default=0
        The smallest change that counts as an improvement; or one for each metric.

    Returns
    -------
    EarlyStopping
        The callback.
    """
    rounds = max(Whole(-(2**31)).check("stopping_rounds", stopping_rounds), 0)
    rule = callbacks.early_stopping(rounds, bool(first_metric_only), verbose, min_delta)
    return _CallableRule(**vars(replace(rule, logger=_log)))


def log_evaluation(period: int = 1, show_stdv: bool = True) -> callbacks.EvaluationMonitor:
    """Print the metrics every few rounds, and after the last.

    Parameters
    ----------
    period : int, default=1
        Rounds between lines. 0 or less prints nothing.
    show_stdv : bool, default=True
        In `cv`, print the standard deviation over the folds too.

    Returns
    -------
    EvaluationMonitor
        The callback.
    """
    return callbacks.EvaluationMonitor(period=period, show_stdv=show_stdv, logger=_log)
