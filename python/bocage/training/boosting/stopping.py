"""When to stop before the last round."""

import math
from collections.abc import Sequence
from time import monotonic

from bocage.callbacks import EarlyStopping, EvalResult
from bocage.support.ranks import SOLO, Ranks
from bocage.training.boosting.settings import Settings


def stopping_rule(settings: Settings, callbacks: Sequence[EarlyStopping]) -> EarlyStopping | None:
    """The one early stopping rule of a fit, from a parameter or from a callback."""
    rules = [rule for rule in callbacks if rule.rounds]
    if settings.patience and all(rule.rounds != settings.patience for rule in rules):
        rules.append(EarlyStopping(settings.patience, min_delta=settings.min_improvement))
    if len(rules) > 1:
        raise ValueError(
            f"Early stopping is asked for twice, after {rules[0].rounds} and {rules[1].rounds} "
            f"rounds. Give either {settings.name('patience')} or one callback."
        )
    if rules and settings.dart:
        raise ValueError(
            "DART rescales earlier trees in every round, so it cannot go back to its best one. "
            "Turn early stopping off, and choose n_estimators from evals_result_."
        )
    if not rules:
        settings.warn_if_chosen(["min_improvement"], f"without {settings.name('patience')}")
    return rules[0] if rules else None


class Patience:
    """Follows the deciding metric, and knows its best round.

    A gain of at most `min_delta` makes a round the best, but does not put off the end.
    """

    def __init__(self, rule: EarlyStopping, data_name: str, metric_name: str) -> None:
        self.rule = rule
        self.key = (rule.data_name or data_name, rule.metric_name or metric_name)
        self.best_round: int | None = None
        self.best_loss = math.inf
        self.last_gain = 0, math.inf  # the round and the loss from which the wait is counted

    def improves(self, results: Sequence[EvalResult], rounds_done: int) -> bool:
        """Take in a round's results, and say whether they are the best so far."""
        result = find_result(results, self.key)
        maximize = result.maximize if self.rule.maximize is None else self.rule.maximize
        loss = -result.metric_value if maximize else result.metric_value
        if math.isnan(loss):
            raise ValueError(
                f"The metric {result.metric_name!r} is NaN on {result.dataset_name!r} after round "
                f"{rounds_done}, so early stopping cannot tell better from worse."
            )
        if self.best_round is None or loss < self.last_gain[1] - self.rule.min_delta:
            self.last_gain = rounds_done, loss
        improved = self.best_round is None or loss < self.best_loss
        if improved:
            self.best_loss, self.best_round = loss, rounds_done
        return improved

    def is_spent(self, rounds_done: int) -> bool:
        return self.best_round is not None and rounds_done - self.last_gain[0] >= self.rule.rounds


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
