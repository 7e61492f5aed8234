"""When to stop before the last round."""

import itertools
import math
from collections.abc import Sequence
from time import monotonic
from typing import Any

from bocage.callbacks import EarlyStopping, EvalResult
from bocage.support.ranks import SOLO, Ranks
from bocage.training.boosting.settings import Settings


def stopping_rule(settings: Settings, callbacks: Sequence[EarlyStopping]) -> EarlyStopping | None:
    """The one early stopping rule of a fit, from a parameter or from a callback."""
    rules = [rule for rule in callbacks if rule.rounds]
    if settings.patience and all(rule.rounds != settings.patience for rule in rules):
        watches: Any = settings.watched_metrics
        rules.append(
            EarlyStopping(settings.patience, min_delta=settings.min_improvement, watches=watches)
        )
    if len(rules) > 1:
        raise ValueError(
            f"Early stopping is asked for twice, after {rules[0].rounds} and {rules[1].rounds} "
            f"rounds. Give either {settings.name('patience')} or one callback."
        )
    if not rules:
        settings.warn_if_chosen(["min_improvement"], f"without {settings.name('patience')}")
    return rules[0] if rules else None


class Watch:
    """Follows one metric on one data set, and knows its best round.

    A gain of at most `min_delta` does not put off the end. Unless `is_strict`, it still makes a
    round the best.
    """

    def __init__(
        self, key: tuple[str, str], maximize: bool | None, min_delta: float, is_strict: bool
    ) -> None:
        self.key = key
        self._maximize, self._least_gain, self._is_strict = maximize, min_delta, is_strict
        self.best_round: int | None = None
        self.best_results: Sequence[EvalResult] = ()
        self._best_loss = math.inf
        self.last_gain = 0, math.inf  # the round and the loss from which the wait is counted

    @property
    def state(self) -> tuple[Any, ...]:
        """What a checkpoint keeps."""
        return self.best_round, self._best_loss, self.last_gain

    @state.setter
    def state(self, state: tuple[Any, ...]) -> None:
        self.best_round, self._best_loss, self.last_gain = state

    def improves(self, results: Sequence[EvalResult], rounds_done: int) -> bool:
        """Take in a round's results, and say whether they are the best so far."""
        result = find_result(results, self.key)
        maximize = result.maximize if self._maximize is None else self._maximize
        loss = -result.metric_value if maximize else result.metric_value
        if math.isnan(loss):
            raise ValueError(
                f"The metric {result.metric_name!r} is NaN on {result.dataset_name!r} after round "
                f"{rounds_done}, so early stopping cannot tell better from worse."
            )
        improved = self.best_round is None or loss < self.last_gain[1] - self._least_gain
        if improved:
            self.last_gain = rounds_done, loss
        improved |= not self._is_strict and loss < self._best_loss
        if improved:
            self._best_loss, self.best_round, self.best_results = loss, rounds_done, results
        return improved


class Patience:
    """The metrics that a rule watches. The first to go without a gain for too long ends the fit."""

    def __init__(
        self,
        rule: EarlyStopping,
        deciding: tuple[str, str],
        sets: Sequence[str],
        metrics: Sequence[str],
        is_strict: bool,
    ) -> None:
        deltas = rule.min_delta if isinstance(rule.min_delta, Sequence) else [rule.min_delta]
        if rule.watches == "all" and len(deltas) not in (1, len(metrics)):
            raise ValueError(f"min_delta has {len(deltas)} entries, for {len(metrics)} metrics.")
        if rule.watches == "one":
            sets = [deciding[0]]
        if rule.watches != "all":
            metrics = [deciding[1]]
        self.watches = [
            Watch((data, metric), rule.maximize, delta, is_strict)
            for data in ([rule.data_name] if rule.data_name else sets)
            for metric, delta in zip(
                [rule.metric_name] if rule.metric_name else metrics, itertools.cycle(deltas)
            )
        ]
        self.leader = self.watches[0]  # whose best round is kept
        self.is_spent = False
        self._rounds = rule.rounds

    def improves(self, results: Sequence[EvalResult], rounds_done: int) -> bool:
        """Take in a round's results, and say whether any watched one is its best so far."""
        gains = [watch.improves(results, rounds_done) for watch in self.watches]
        for watch in self.watches:
            if rounds_done - watch.last_gain[0] >= self._rounds:
                self.leader, self.is_spent = watch, True
                break
        return any(gains)


def find_result(results: Sequence[EvalResult], key: tuple[str, str]) -> EvalResult:
    """The result of a (data set, metric)."""
    for result in results:
        if result[:2] == key:
            return result
    raise ValueError(
        f"Early stopping is to watch the metric {key[1]!r} on {key[0]!r}, but only these are "
        f"computed: {', '.join(f'{r.metric_name!r} on {r.dataset_name!r}' for r in results)}."
    )


class Clock:
    """The time since a fit began, against its limit."""

    def __init__(self, limit: float | None, ranks: Ranks = SOLO) -> None:
        self.limit = limit
        self._ranks = ranks
        self._started = self._last_round = monotonic()

    def start_rounds(self) -> None:
        self._last_round = monotonic()

    def is_up(self) -> bool:
        """Whether another round, as long as the one just ended, would pass the limit."""
        if self.limit is None:
            return False
        now = monotonic()
        round_time, self._last_round = now - self._last_round, now
        return self._ranks.any(now + round_time - self._started > self.limit)
