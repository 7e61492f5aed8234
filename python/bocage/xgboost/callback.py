"""XGBoost's callbacks: those of `bocage.callbacks`, with XGBoost's defaults and timing."""

import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bocage import callbacks
from bocage.callbacks import History, TrainingCallback
from bocage.io.atomic import write_atomically
from bocage.support.ranges import Whole

__all__ = [
    "EarlyStopping",
    "EvaluationMonitor",
    "LearningRateScheduler",
    "TrainingCallback",
    "TrainingCheckPoint",
]


@dataclass(frozen=True)
class EarlyStopping(callbacks.EarlyStopping):
    """`bocage.callbacks.EarlyStopping`, but `train` keeps every round unless `save_best`."""

    save_best: bool = False


class EvaluationMonitor(callbacks.EvaluationMonitor):
    """Print the metrics after the first round, every `period` rounds from there, and the last.

    Parameters
    ----------
    rank : {0}, default=0
        The rank that prints.
    period, show_stdv, logger
        As for `bocage.callbacks.EvaluationMonitor`. Rounds are counted from 0.
    """

    def __init__(
        self,
        rank: int = 0,
        period: int = 1,
        show_stdv: bool = False,
        logger: Callable[[str], Any] = print,
    ) -> None:
        Whole(0, 0).check("rank", rank)
        super().__init__(period=period, show_stdv=show_stdv, logger=logger)

    def _numbers(self, model: Any, epoch: int) -> tuple[int, int]:
        return epoch, epoch


class LearningRateScheduler(callbacks.LearningRateScheduler):
    """Set the learning rate after each round, as XGBoost does. The first takes the parameter's.

    Parameters
    ----------
    learning_rates : sequence of float, or callable
        A rate for each round of the fit, or a function of the round, counted from 0.
    """

    before_iteration = TrainingCallback.before_iteration
    after_iteration = callbacks.LearningRateScheduler.before_iteration


class TrainingCheckPoint(TrainingCallback):
    """Save the model every few rounds, each time to a new file.

    Parameters
    ----------
    directory : str or path
        Where the files go.
    name : str, default="model"
        They are called ``name_round.ubj``, with rounds counted from 0.
    as_pickle : bool, default=False
        Write ``name_round.pkl``, which holds the parameters too.
    interval : int, default=100
        Rounds between files.
    """

    default_format = "ubj"

    def __init__(
        self,
        directory: str | os.PathLike[str],
        name: str = "model",
        as_pickle: bool = False,
        interval: int = 100,
    ) -> None:
        self._directory, self._name, self._as_pickle = Path(directory), name, as_pickle
        self._interval = Whole(1).check("interval", interval)

    def after_iteration(self, model: Any, epoch: int, evals_log: History) -> bool:
        if epoch and epoch % self._interval == 0 and getattr(model, "rank", 0) == 0:
            stem = f"{self._name}_{model.num_boosted_rounds() - 1}"
            if not self._as_pickle:
                model.save_model(self._directory / f"{stem}.{self.default_format}")
            else:  # an estimator's fit shows its callbacks no Booster
                booster = model.snapshot().get_booster() if hasattr(model, "snapshot") else model
                write_atomically(self._directory / f"{stem}.pkl", [pickle.dumps(booster)])
        return False
