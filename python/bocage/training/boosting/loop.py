"""The round loop: steps one booster, or those of several folds together, past the callbacks."""

import math
import statistics
from collections.abc import Sequence
from typing import Any, Protocol

from bocage.callbacks import CallbackEnv, EarlyStopException, EvalResult, FoldsResult, History
from bocage.support.ranks import Ranks
from bocage.training.boosting.evaluation import record
from bocage.training.boosting.hooks import Hooks
from bocage.training.boosting.settings import Settings, as_list
from bocage.training.boosting.stopping import Clock, Patience, find_result, stopping_rule
from bocage.training.progress_bar import INTERRUPTED, ProgressBar


class Evaluator(Protocol):
    """A booster's validation sets. False if there is nothing to compute."""

    @property
    def deciding_sets(self) -> list[str]:
        """The names of those that early stopping may follow."""

    def evaluate(self) -> list[EvalResult]: ...


class Trainee(Protocol):
    """A booster that the loop can step."""

    ranks: Ranks
    first_round: int

    @property
    def evaluation(self) -> Evaluator: ...

    @property
    def rounds(self) -> int: ...

    def advance(self, rounds: int) -> None: ...


class Loop:
    """Boosters that take each round together, and stop on the mean of their metrics.

    With `is_native`, callbacks and early stopping follow the rules of the peers' `train` and `cv`.
    """

    #: Whether callbacks get the standard deviation over the runs beside the mean.
    sees_spread = False

    def __init__(
        self, runs: Sequence[Trainee], settings: Settings, clock: Clock, is_native: bool = False
    ) -> None:
        self.history: History = {}
        self.best_round: int | None = None  # if early stopping or a callback has chosen one
        self.results: Sequence[EvalResult] = ()  # after `run_rounds`, those of the best or the last
        self.deciding: tuple[str, str] | None = None  # a (data set, metric)
        self._runs = runs
        self._settings = settings
        self._clock = clock
        self._is_native = is_native
        self._ranks = runs[0].ranks
        self._first_round = runs[0].first_round
        self.hooks = Hooks(as_list(settings.callbacks), self._ranks, not is_native)
        self.rule = stopping_rule(settings, self.hooks.early_stopping)
        self.patience: Patience | None = None
        if self.rule and not runs[0].evaluation:
            raise ValueError(
                "Early stopping needs a metric and validation data. "
                + (
                    "Pass a data set to evaluate."
                    if is_native
                    else "Pass X_val and y_val to fit, or set validation=0.1 to hold out a tenth "
                    "of the rows."
                )
            )

    def run_rounds(self, model: Any, parameters: dict[str, Any]) -> Any:
        """Callbacks are shown `model` and `parameters`. Returns what they hand back for it."""
        is_watched = self.hooks or self.hooks.checkpoint or self._runs[0].evaluation
        if not self._ranks.any(is_watched or self._settings.verbose > 0 or self._clock.limit):
            for run in self._runs:
                run.advance(self._settings.rounds)
            return model
        first, end = self._first_round, self._first_round + self._settings.rounds
        env = CallbackEnv(model, parameters, first, first, end, [], self.history)
        try:
            self._run_watched(env, range(self._runs[0].rounds, end))  # fewer, after a checkpoint
        except EarlyStopException as stop:
            self.best_round = stop.best_iteration + 1
            self.results = [EvalResult(*result[:4]) for result in stop.best_score]
        else:
            self._report_best()
        return self.hooks.finish(env)

    def found_best(self, results: Sequence[EvalResult]) -> None:
        """Called after a round that is the best so far, by any metric that is watched."""

    def finished_round(self, rounds_done: int) -> None:
        """Called after a round that early stopping lets pass."""

    def watch(self, keys: Sequence[tuple[str, str]]) -> None:
        """Choose what decides, from every (data set, metric) that is computed."""
        sets = self._runs[0].evaluation.deciding_sets
        metrics = [metric for data, metric in keys if data == sets[-1]]
        self.deciding = sets[-1], metrics[-1 if self._settings.last_metric_decides else 0]
        if self.rule:
            self.patience = Patience(self.rule, self.deciding, sets, metrics, self._is_native)
            self.deciding = self.patience.leader.key

    def _run_watched(self, env: CallbackEnv, rounds: range) -> None:
        is_shown = self._settings.verbose > 0 and self._ranks.rank == 0
        bar = ProgressBar(len(rounds)) if is_shown else None
        why = None
        try:
            self.hooks.start(env)
            self._clock.start_rounds()
            for iteration in rounds:
                env.iteration = iteration
                if self.hooks.before_round(env):
                    break
                env.evaluation_result_list = results = self._take_round()
                if bar:
                    bar.advance(find_result(results, self.deciding) if self.deciding else None)
                if self.hooks.after_round(env):
                    break
                if self._should_stop(iteration + 1):
                    why = self._why_stopped()
                    break
        except BaseException as error:
            why = why if isinstance(error, EarlyStopException) else INTERRUPTED
            raise
        finally:
            if bar:
                if self.patience and self.patience.is_spent and self.deciding:
                    bar.advance(find_result(self.results, self.deciding), 0)  # the best round's
                bar.close(why or self.hooks.why_stopped)

    def _why_stopped(self) -> str:
        if self.patience and self.patience.is_spent:
            return f"Stopped early (best round {self.best_round})"
        return "Stopped at the time limit"

    def _take_round(self) -> list[EvalResult]:
        for run in self._runs:
            run.advance(1)
        results = self._mean([run.evaluation.evaluate() for run in self._runs])
        record(self.history, results)
        self.results = results
        # Only now, since a callable metric gives its name with its value.
        if results and self.deciding is None:
            self.watch([result[:2] for result in results])
        if self.patience:
            has_improved = self.patience.improves(results, self._runs[0].rounds)
            leader = self.patience.leader
            self.deciding, self.best_round = leader.key, leader.best_round
            self.results = leader.best_results
            if has_improved:
                self.found_best(results)
        return results

    def _mean(self, by_run: list[list[EvalResult]]) -> list[Any]:
        if len(by_run) == 1 and not self.sees_spread:
            return by_run[0]
        means: list[Any] = []
        for alike in zip(*by_run, strict=True):
            values = [one.metric_value for one in alike]
            mean = alike[0]._replace(metric_value=statistics.fmean(values))
            deviations = [value - mean.metric_value for value in values]
            spread = math.hypot(*deviations) / math.sqrt(len(values))  # squares may overflow
            means.append(FoldsResult._make((*mean, spread)) if self.sees_spread else mean)
        return means

    def _should_stop(self, rounds_done: int) -> bool:
        if self.patience and self.patience.is_spent:
            return True
        self.finished_round(rounds_done)
        return self._clock.is_up()

    def _report_best(self) -> None:
        rule = self.rule if self._ranks.rank == 0 else None
        if rule and rule.verbose and self.deciding and self.best_round:
            data, metric = self.deciding
            value: Any = self.history[data][metric][self.best_round - self._first_round - 1]
            mean = value[0] if self.sees_spread else value
            rule.logger(f"Best round: [{self.best_round}]\t{data}'s {metric}: {mean:g}")
