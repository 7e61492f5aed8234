"""The round loop: steps one booster, or the boosters of several folds together."""

import copy
import statistics
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from bocage.callbacks import CallbackEnv, EarlyStopException, EvalResult, History
from bocage.data.fingerprints import describe_ensemble
from bocage.model import Model
from bocage.training.boosting.checkpoints import CheckpointFile
from bocage.training.boosting.evaluation import record
from bocage.training.boosting.hooks import Hooks
from bocage.training.boosting.run import Run
from bocage.training.boosting.settings import Settings, as_list, check_setting
from bocage.training.boosting.stopping import Clock, Patience, find_result, stopping_rule
from bocage.training.progress_bar import ProgressBar


class Audience(NamedTuple):
    """What callbacks are to see of the caller: its parameters, and its view of a model."""

    parameters: Callable[[], dict[str, Any]]
    view: Callable[[Model], Any]


_NOBODY = Audience(dict, lambda model: model)


class Trainer:
    """Runs that take each round together, and stop on the mean of their metrics.

    After `run`, even an interrupted one, `models` gives what has been learned.
    """

    def __init__(
        self,
        runs: Sequence[Run],
        settings: Settings,
        clock: Clock,
        audience: Audience = _NOBODY,
        checkpoint: CheckpointFile | None = None,
    ) -> None:
        self.runs = runs
        self.history: History = {}
        self._settings = settings
        self._clock = clock
        self._audience = audience
        self._checkpoint = checkpoint
        self._ranks = runs[0].ranks
        self._first_round = runs[0].first_round
        self._kept_rounds: int | None = None
        self._hooks = Hooks(as_list(settings.callbacks), self._ranks)
        self._rule = stopping_rule(settings, self._hooks.early_stopping)
        self._patience: Patience | None = None
        self._deciding: tuple[str, str] | None = None
        if self._rule and not runs[0].evaluation:
            raise ValueError(
                "Early stopping needs a metric and validation data. Pass X_val and y_val "
                "to fit, or set validation=0.1 to hold out a tenth of the rows."
            )
        if self._hooks.checkpoint and not checkpoint:
            raise ValueError("Checkpoint saves one model's fit, and here several are in training.")
        if checkpoint and checkpoint.resumed:
            self._resume(checkpoint.resumed.attributes["checkpoint"])

    @property
    def has_learned(self) -> bool:
        return self.runs[-1].rounds > self._first_round

    def run(self) -> None:
        is_watched = self._hooks or self._settings.verbose > 0 or self.runs[0].evaluation
        if self._ranks.any(is_watched or self._checkpoint or self._clock.limit is not None):
            self._run_watched()
        else:
            for run in self.runs:
                run.advance(self._settings.rounds)
        if self._ranks.size > 1:
            self._ranks.require_same(
                {"their models": describe_ensemble(self.runs[0].booster.ensemble())},
                "A callback or a loss function must act in the same way on every rank.",
            )

    def models(self) -> list[Model]:
        """Each run's model, cut back to the best round if there is one."""
        return [run.model(self._kept_rounds, self._deciding) for run in self.runs]

    def _run_watched(self) -> None:
        first, end = self._first_round, self._first_round + self._settings.rounds
        parameters = self._audience.parameters() if self._hooks else {}
        live = LiveModel(self.runs, self._so_far, self._audience.view)
        env = CallbackEnv(live, parameters, first, first, end, [], self.history)
        rounds = range(self.runs[0].rounds, end)  # fewer, after a checkpoint
        is_shown = self._settings.verbose > 0 and self._ranks.rank == 0
        bar = ProgressBar(len(rounds)) if is_shown else None
        try:
            self._hooks.start(env)
            self._clock.start_rounds()
            for iteration in rounds:
                env.iteration = iteration
                if self._hooks.before_round(env):
                    break
                env.evaluation_result_list = results = self._take_round()
                if bar:
                    bar.advance(find_result(results, self._deciding) if self._deciding else None)
                if self._hooks.after_round(env) or self._should_stop(iteration + 1):
                    break
        except EarlyStopException as stop:
            self._kept_rounds = self.runs[0].check_can_keep(stop.best_iteration + 1)
        finally:
            if bar:
                bar.close()
        self._hooks.finish(env)
        self._report_best()

    def _take_round(self) -> list[EvalResult]:
        for run in self.runs:
            run.advance(1)
        results = _mean_results([run.evaluation.evaluate() for run in self.runs])
        record(self.history, results)
        if results and self._deciding is None:
            self._choose_deciding_metric()
        if self._patience and self._patience.improves(results, self.runs[0].rounds):
            self._kept_rounds = self._patience.best_round
            for run in self.runs:
                run.remember_round()
        return results

    def _choose_deciding_metric(self) -> None:
        """Only after a round, since a callable metric gives its name with its value."""
        self._deciding = self.runs[0].evaluation.deciding()
        if self._rule:
            self._patience = Patience(self._rule, *self._deciding)
            self._deciding = self._patience.key

    def _should_stop(self, rounds_done: int) -> bool:
        """Saves a checkpoint that is due, unless there would be nothing to resume."""
        if self._patience and self._patience.is_spent(rounds_done):
            return True
        if self._checkpoint and self._checkpoint.is_due(rounds_done):
            progress: dict[str, Any] = {"learning_rate": self.runs[0].booster.learning_rate}
            if self._patience:
                progress["best"] = self._patience.best_round, self._patience.best_loss
                progress["last_gain"] = self._patience.last_gain
            self._audience.view(self._checkpoint.marked(self._so_far(), progress)).save(
                self._checkpoint.path
            )
        return self._clock.is_up()

    def _resume(self, progress: dict[str, Any]) -> None:
        self.runs[0].booster.learning_rate = progress["learning_rate"]
        self.history = copy.deepcopy(self.runs[0].evaluation.history)
        if self.history:
            self._choose_deciding_metric()
        if self._patience:
            self._patience.best_round, self._patience.best_loss = progress["best"]
            self._patience.last_gain = progress["last_gain"]
            self._kept_rounds = self._patience.best_round

    def _report_best(self) -> None:
        is_shown = self._rule and self._rule.verbose and self._ranks.rank == 0
        if is_shown and self._deciding and self._kept_rounds:
            data, metric = self._deciding
            value = self.history[data][metric][self._kept_rounds - self._first_round - 1]
            print(f"Best round: [{self._kept_rounds}]\t{data}'s {metric}: {value:g}")

    def _so_far(self) -> Model:
        if len(self.runs) > 1:
            raise ValueError("Several models are in training, so there is no one model to give.")
        return self.runs[0].model(None, self._deciding).finished(self.runs[0].init)


def _mean_results(by_run: list[list[EvalResult]]) -> list[EvalResult]:
    if len(by_run) == 1:
        return by_run[0]
    return [
        alike[0]._replace(metric_value=statistics.fmean(one.metric_value for one in alike))
        for alike in zip(*by_run, strict=True)
    ]


class LiveModel:
    """The model in training, under the method names that the peers' callbacks use."""

    def __init__(
        self, runs: Sequence[Run], so_far: Callable[[], Model], view: Callable[[Model], Any]
    ) -> None:
        self._runs = runs
        self._so_far, self._view = so_far, view
        self.rank = runs[0].ranks.rank

    def snapshot(self) -> Any:
        return self._view(self._so_far())

    def current_iteration(self) -> int:
        return self._runs[0].rounds

    num_boosted_rounds = current_iteration

    def set_param(self, name: str, value: Any) -> None:
        if name not in ("learning_rate", "eta"):
            raise ValueError(f"Only learning_rate can change during a fit; got {name!r}.")
        for run in self._runs:
            run.booster.learning_rate = check_setting("learning_rate", value, name)

    def reset_parameter(self, parameters: dict[str, Any]) -> None:
        for name, value in parameters.items():
            self.set_param(name, value)

    def predict(self, X: Any) -> Any:
        """As the peers' boosters do: probabilities, and not labels."""
        return self._so_far().predict(X, "linked", n_jobs=self._runs[0].threads)

    def save_model(self, path: Any) -> None:
        """In the format of the family's peer, if it has one."""
        snapshot = self.snapshot()
        getattr(snapshot, "save_model", snapshot.save)(path)
