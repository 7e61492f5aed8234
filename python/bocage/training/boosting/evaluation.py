"""Metrics on validation sets, after each round."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bocage import _core
from bocage.callbacks import EvalResult, History
from bocage.data.targets import Examples
from bocage.support.ranges import Number, Whole
from bocage.training import losses
from bocage.training.boosting.loss_choice import numbers
from bocage.training.boosting.problem import Problem, TrainingSet
from bocage.training.boosting.scorers import Scorer, as_scorer, named_scorer
from bocage.training.boosting.settings import DEFAULT_METRIC, Settings, as_list
from bocage.training.boosting.user_functions import UserMetric, UserRows, by_row

_NO_METRIC = ("None", "none", "na", "null", "custom")  # LightGBM's ways to ask for none
_TRAINING_SET = 0


@dataclass(frozen=True, eq=False)
class ValidationSet:
    name: str
    examples: Examples
    is_training: bool = False  # the training rows, listed to watch their metrics


class Evaluation:
    """One booster's validation sets and the history of their metrics. False if it has none."""

    def __init__(
        self,
        booster: _core.Booster,
        loss: _core.LossConfig,
        problem: Problem,
        training: TrainingSet,
        sets: Sequence[ValidationSet],
    ) -> None:
        self.history: History = {}
        self._booster = booster
        self._row_ranks = training.examples.ranks
        self._metrics = _resolve_metrics(problem.settings, loss)
        self._problem, self._training = problem, training
        self._user_rows: dict[int, UserRows] = {}  # by the engine's number for the set
        self._has_training_metrics = False
        # Like the peers, give a user's loss and their metric the same raw scores.
        self._is_raw = loss.custom is not None
        # This objective differs from "multi:softprob" only in what a metric is given.
        self._gives_classes = str(problem.settings.loss).lower() == "multi:softmax"
        self._is_softmax = loss.traits.link == _core.Link.softmax
        self._sets = sets if self._metrics else ()
        #: Each set, with the engine's number for it.
        self.watched = [(each, self.add(each)) for each in self._sets]

    def __bool__(self) -> bool:
        return bool(self._sets)

    def evaluate(self) -> list[EvalResult]:
        results: list[EvalResult] = []
        for validation, index in self.watched:
            results += self.evaluate_set(validation.name, index)
        record(self.history, results)
        return results

    @property
    def deciding_sets(self) -> list[str]:
        """The names of those that early stopping may follow: the held-out ones, if any."""
        held_out = [each for each in self._sets if not each.is_training] or self._sets
        return [each.name for each in held_out]

    def add(self, validation: ValidationSet, with_metrics: bool = True) -> int:
        """Keep a set's scores up to date from now on. Returns the engine's number for it."""
        rows, classes = validation.examples, self._problem.classes
        index = _TRAINING_SET
        try:
            if rows is not self._training.examples:
                if rows.X is None:
                    raise ValueError("batches cannot be watched without their class weights.")
                table = self._training.schema.table(rows.X)
                index = self._booster.add_validation(table, rows.targets(classes))
            elif with_metrics:
                with_metrics, self._has_training_metrics = not self._has_training_metrics, True
            for metric in self._metrics if with_metrics else ():
                if isinstance(metric, losses.Metric):
                    self._booster.add_metric(index, metric.config)
                elif index not in self._user_rows:
                    self._user_rows[index] = UserRows(rows, classes, self._row_ranks)
        except ValueError as error:
            raise ValueError(f"In the validation set {validation.name!r}: {error}") from None
        return index

    def answers(self, index: int, raw: bool) -> np.ndarray:
        """A set's scores before or after the link, as (rows, outputs)."""
        answer = _core.Answer.raw if raw else _core.Answer.linked
        return self._predictor.answers_from(self._booster.scores(index), answer)

    @cached_property
    def _predictor(self) -> _core.Predictor:
        return _core.Predictor(self._booster.ensemble())

    def evaluate_set(self, name: str, index: int) -> list[EvalResult]:
        built_in = iter(self._booster.evaluate(index))
        results: dict[str, EvalResult] = {}
        for metric in self._metrics:
            if isinstance(metric, losses.Metric):
                value = next(built_in)
                results[metric.label] = EvalResult(
                    name, metric.label, value, metric.higher_is_better
                )
                continue
            for label, value, maximize in self._measure_in_python(metric, index):
                while label in results:  # a user's "auc" beside ours
                    label += "_"
                results[label] = EvalResult(name, label, value, maximize)
        return list(results.values())

    def _measure_in_python(
        self, metric: Scorer | UserMetric, index: int
    ) -> Iterator[tuple[str, float, bool]]:
        def answers(raw: bool) -> np.ndarray:
            return self._row_ranks.joined(self.answers(index, raw))

        if isinstance(metric, Scorer):
            return metric(self._user_rows[index], answers(raw=True), answers(raw=False))
        predictions = by_row(answers(self._is_raw).T)
        if self._gives_classes:
            predictions = _likeliest_classes(predictions, self._is_softmax)
        return metric(self._user_rows[index], predictions)


def record(history: History, results: Sequence[EvalResult]) -> None:
    """A result with a standard deviation is entered as a pair."""
    for result in results:
        spread = result.metric_std_dev
        value: Any = result.metric_value if spread is None else (result.metric_value, spread)
        history.setdefault(result.dataset_name, {}).setdefault(result.metric_name, []).append(value)


def _likeliest_classes(probabilities: np.ndarray, is_softmax: bool) -> np.ndarray:
    """Positions in `classes_`, from each class's probability or else from the second of two's."""
    if not is_softmax:
        return (probabilities > 0.5).astype(np.float64)
    return probabilities.reshape(len(probabilities), -1).argmax(axis=1).astype(np.float64)


def _resolve_metrics(settings: Settings, loss: _core.LossConfig) -> list[Any]:
    """Built-in metrics, Scorers and UserMetrics, in the user's order and without repeats."""
    cutoffs = [Whole(1).check("eval_at", cutoff) for cutoff in as_list(settings.cutoffs)]
    metrics: dict[Any, Any] = {}
    for spec in as_list(settings.metrics) or [DEFAULT_METRIC]:
        if callable(spec):
            by_query = settings.convention == "xgboost"
            metrics[id(spec)] = as_scorer(spec) or UserMetric(spec, by_query)
            continue
        if not isinstance(spec, str):
            raise ValueError(f"{settings.name('metrics')} takes names and functions; got {spec!r}.")
        for label in _labels(spec, settings, loss):
            for metric in _named_metrics(label, settings, loss, cutoffs):
                metrics.setdefault(metric.label, metric)
    return list(metrics.values())


def _named_metrics(
    label: str, settings: Settings, loss: _core.LossConfig, cutoffs: list[int]
) -> Sequence[losses.Metric | Scorer]:
    """A name is ours before it is scikit-learn's, but a classifier's "precision" is theirs."""
    is_theirs = losses.metric_name(label) is None or (label == "precision" and loss.classes)
    if is_theirs and (scorer := named_scorer(label)):
        return [scorer]
    if label == "multi_error" and settings.top_classes > 1:
        label = f"{label}@{settings.top_classes}"
    metrics = losses.parse_metric(label, loss, cutoffs)
    for metric in metrics:
        metric.config.confusion_costs = numbers(settings, "confusion_costs", Number())
    return metrics


def _labels(spec: str, settings: Settings, loss: _core.LossConfig) -> list[str]:
    """The metrics that a string asks for, under the names that the family records them by."""
    if spec in (DEFAULT_METRIC, ""):
        spec = settings.default_metrics.get(str(settings.loss)) or losses.default_metric(loss)
    kind = (
        "multi"
        if loss.traits.targets == _core.TargetKind.classes and loss.classes > 1
        else "binary"
    )
    names = [name.strip() for name in spec.split(",") if name not in _NO_METRIC]
    return [settings.metric_labels.get(name, name).replace("{kind}", kind) for name in names]
