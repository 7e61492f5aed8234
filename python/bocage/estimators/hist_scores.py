"""The scores of `HistGradientBoosting*` after each round, and its rule for stopping on them."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np

from bocage.callbacks import History, TrainingCallback
from bocage.data.targets import Examples
from bocage.estimators.base import with_model
from bocage.model import Model
from bocage.training.boosting.run import Run

_MOST_SCORED_TRAINING_ROWS = 10_000


class ScoreWatcher(TrainingCallback):
    """Stops when `patience` rounds in a row fail to beat the score before them by `tolerance`.

    The score is that of a scikit-learn `scorer` or, with None, minus the loss. It is taken on the
    last validation set if there is one, and otherwise on the training rows.
    """

    def __init__(self, scorer: Any, patience: int, tolerance: float) -> None:
        self._scorer, self._patience, self._tolerance = scorer, patience, tolerance
        self._measures: dict[str, Callable[[], float]] = {}
        self._scores: dict[str, list[float]] = {}
        self.why_stopped: str | None = None

    def before_training(self, model: Any) -> Any:
        run: Run = model.run
        held_out = [pair for pair in run.evaluation.watched if not pair[0].is_training][-1:]
        if self._scorer is None:
            if not held_out and len(run.booster.loss_curve) == 0:
                raise ValueError("Early stopping on this loss needs validation data, or a scoring.")
            self._measures["training"] = partial(_training_score, run)
            for validation, index in held_out:
                self._measures["validation"] = partial(
                    _validation_score, run, validation.name, index
                )
        else:
            self._measures["training"] = self._scored(
                model, run.examples, 0, _MOST_SCORED_TRAINING_ROWS
            )
            for validation, index in held_out:
                self._measures["validation"] = self._scored(model, validation.examples, index)
        self._scores = run.scores
        for name, measure in self._measures.items():
            # The rounds of an earlier fit that did not score them have NaN.
            known = self._scores.get(name, [])
            missing = [np.nan] * (run.rounds - len(known))
            self._scores[name] = known if len(known) > run.rounds else [*known, *missing, measure()]
        return model

    def after_iteration(self, model: Any, epoch: int, evals_log: History) -> bool:
        for name, measure in self._measures.items():
            self._scores[name].append(measure())
        deciding = self._scores[list(self._measures)[-1]]
        if np.isnan(deciding[-1]):
            raise ValueError("The score is NaN, so early stopping cannot tell better from worse.")
        reference, *recent = deciding[-self._patience - 1 :]
        is_spent = len(recent) == self._patience and max(recent) <= reference + self._tolerance
        self.why_stopped = "Stopped early" if is_spent else None
        return is_spent

    def _scored(
        self, live: Any, rows: Examples, index: int, most: int | None = None
    ) -> Callable[[], float]:
        if rows.ranks.size > 1 or rows.X is None or rows.offsets is not None:
            raise ValueError("With shards, batches or offsets, scoring must be 'loss'.")
        chosen: Any = slice(None)
        if most is not None and len(rows) > most:
            chosen = np.sort(np.random.RandomState(0).choice(len(rows), most, replace=False))
            rows = rows.take(chosen)
        weights = {} if rows.weights is None else {"sample_weight": rows.weights}

        def measure() -> float:
            estimator = live.snapshot()
            parts = {each.name: getattr(estimator.model_, each.name) for each in fields(Model)}
            known = {"X": rows.X, "raw": live.run.booster.scores(index)[:, chosen]}
            parts["attributes"] = {**parts["attributes"], "known": known}
            model = _KnownScores(**parts)
            return float(self._scorer(with_model(estimator, model), rows.X, rows.y, **weights))

        return measure


class _KnownScores(Model):
    """Answers one table from the booster's running scores, so that a round costs no prediction."""

    def predict(
        self,
        X: Any,
        answer: Any = "prediction",
        offset: Any = None,
        rounds: Any = None,
        n_jobs: int | None = None,
    ) -> Any:
        known = self.attributes["known"]
        if X is not known["X"] or offset is not None or rounds is not None:
            return super().predict(X, answer, offset, rounds, n_jobs)
        answers = self.predictor.answers_from(known["raw"], self._engine_answer(answer))
        return self._laid_out(answers, answer)


def _training_score(run: Run) -> float:
    curve = run.booster.loss_curve
    return -float(curve[-1, 0]) if len(curve) else np.nan


def _validation_score(run: Run, name: str, index: int) -> float:
    """The set's one metric is the loss. After a round it has just been evaluated."""
    history = run.evaluation.history.get(name)
    if history:
        ((metric, (*_, loss)),) = history.items()
    else:
        ((_, metric, loss, *_),) = run.evaluation.evaluate_set(name, index)
    return -float(loss) / (2 if metric == "l2" else 1)
