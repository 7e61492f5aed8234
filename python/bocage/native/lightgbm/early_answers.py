"""LightGBM's `pred_early_stop`: a row whose class is clear skips the remaining rounds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bocage.model import Model
from bocage.model.model import Rounds
from bocage.native.lightgbm.parameters import LIGHTGBM, OF_EARLY_ANSWERS
from bocage.support.threads import resolve_threads
from bocage.training.losses import ranks_queries


class EarlyRule(NamedTuple):
    period: int  # rounds between looks at the scores
    margin: float  # the lead over the next class that settles a row


def early_rule(model: Model, parameters: Mapping[str, Any]) -> EarlyRule | None:
    """None unless the parameters ask for it, and the model classifies or ranks."""
    is_on, period, margin = (
        default
        if (given := LIGHTGBM.value_of(name, parameters)) is None
        else kind.check(name, given)
        for name, (kind, default) in OF_EARLY_ANSWERS.items()
    )
    if not is_on:
        return None
    if model.ensemble.average or isinstance(model.classes, list):
        raise ValueError("pred_early_stop is not supported for a forest, or for several labels.")
    needs_all = model.classes is None and not ranks_queries(model.loss)
    return None if needs_all else EarlyRule(period, margin)


def early_scores(
    model: Model,
    X: Any,
    offset: ArrayLike | None,
    rounds: Rounds,
    n_jobs: int | None,
    rule: EarlyRule,
) -> np.ndarray:
    """What the rounds and the offset add to each row's starting score."""
    table, threads = model.schema.table(X), resolve_threads(n_jobs)
    first, stop = model.span(rounds)
    scores = model.predict(X, "raw", offset, (0, 0), n_jobs).reshape(table.rows, -1).T.copy()
    is_open = np.ones(table.rows, dtype=bool)
    for start in range(first, stop, rule.period):
        later = scores.copy()
        model.predictor.add_trees(table, (start, min(start + rule.period, stop)), later, threads)
        scores[:, is_open] = later[:, is_open]
        second, best = np.sort(scores if len(scores) > 1 else [*scores, *-scores], axis=0)[-2:]
        is_open &= best - second <= rule.margin
    return np.asarray(scores.T - model.ensemble.base_scores)
