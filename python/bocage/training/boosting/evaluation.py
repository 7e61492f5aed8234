"""Metrics on validation sets, after each round."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bocage import _core
from bocage.callbacks import EvalResult, History
from bocage.data.targets import Examples
from bocage.support.ranges import Whole
from bocage.training import losses
from bocage.training.boosting.problem import Problem, TrainingSet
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
        self._settings = problem.settings
        self._metrics = _resolve_metrics(problem.settings, loss)
        self._sets = sets if self._metrics else ()
        self._indices = [self._add(each, problem, training) for each in self._sets]
        self._user_rows: dict[str, UserRows] = {}
        if self._sets and any(isinstance(metric, UserMetric) for metric in self._metrics):
            self._user_rows = {
                each.name: UserRows(each.examples, problem.classes, self._row_ranks)
                for each in sets
            }
            self._predictor = _core.Predictor(booster.ensemble())
            # Like the peers, give a user's loss and their metric the same raw scores.
            self._answer = _core.Answer.raw if loss.name == "custom" else _core.Answer.linked
            # This objective differs from "multi:softprob" only in what a metric is given.
            self._gives_classes = str(problem.settings.loss).lower() == "multi:softmax"
            self._is_softmax = loss.name == "softmax"

    def __bool__(self) -> bool:
        return bool(self._sets)

    def evaluate(self) -> list[EvalResult]:
        results: list[EvalResult] = []
        for validation, index in zip(self._sets, self._indices, strict=True):
            results += self._evaluate_set(validation.name, index)
        record(self.history, results)
        return results

    def deciding(self) -> tuple[str, str]:
        """The (data set, metric) that early stopping follows. Known after the first round."""
        held_out = [each for each in self._sets if not each.is_training] or self._sets
        name = held_out[-1].name
        return name, list(self.history[name])[-1 if self._settings.last_metric_decides else 0]

    def _add(self, validation: ValidationSet, problem: Problem, training: TrainingSet) -> int:
        rows = validation.examples
        index = _TRAINING_SET
        try:
            if rows is not training.examples:
                if rows.X is None:
                    raise ValueError("batches cannot be watched without their class weights.")
                table = training.schema.table(rows.X)
                index = self._booster.add_validation(table, rows.targets(problem.classes))
            elif any(each.examples is rows for each in self._sets[: self._sets.index(validation)]):
                return index
            for metric in self._metrics:
                if not isinstance(metric, UserMetric):
                    self._booster.add_metric(index, metric.config)
        except ValueError as error:
            raise ValueError(f"In the validation set {validation.name!r}: {error}") from None
        return index

    def _evaluate_set(self, name: str, index: int) -> list[EvalResult]:
        built_in = iter(self._booster.evaluate(index))
        results: dict[str, EvalResult] = {}
        for metric in self._metrics:
            if not isinstance(metric, UserMetric):
                value = next(built_in)
                results[metric.label] = EvalResult(
                    name, metric.label, value, metric.higher_is_better
                )
                continue
            answers = self._predictor.answers_from(self._booster.scores(index), self._answer)
            predictions = by_row(self._row_ranks.joined(answers).T)
            if self._gives_classes:
                predictions = _likeliest_classes(predictions, self._is_softmax)
            for label, value, maximize in metric(self._user_rows[name], predictions):
                while label in results:  # a user's "auc" beside ours
                    label += "_"
                results[label] = EvalResult(name, label, value, maximize)
        return list(results.values())


def record(history: History, results: Sequence[EvalResult]) -> None:
    for data, metric, value, _ in results:
        history.setdefault(data, {}).setdefault(metric, []).append(value)


def _likeliest_classes(probabilities: np.ndarray, is_softmax: bool) -> np.ndarray:
    """Positions in `classes_`, from each class's probability or else from the second of two's."""
    if not is_softmax:
        return (probabilities > 0.5).astype(np.float64)
    return probabilities.reshape(len(probabilities), -1).argmax(axis=1).astype(np.float64)


def _resolve_metrics(settings: Settings, loss: _core.LossConfig) -> list[Any]:
    """Built-in metrics and UserMetrics, in the user's order and without repeats."""
    cutoffs = [Whole(1).check("eval_at", cutoff) for cutoff in as_list(settings.cutoffs)]
    metrics: dict[Any, Any] = {}
    for spec in as_list(settings.metrics) or [DEFAULT_METRIC]:
        if callable(spec):
            metrics[id(spec)] = UserMetric(spec, by_query=settings.convention == "xgboost")
            continue
        if not isinstance(spec, str):
            raise ValueError(f"{settings.name('metrics')} takes names and functions; got {spec!r}.")
        for label in _labels(spec, settings, loss):
            for metric in losses.parse_metric(label, loss, cutoffs):
                metrics.setdefault(metric.label, metric)
    return list(metrics.values())


def _labels(spec: str, settings: Settings, loss: _core.LossConfig) -> list[str]:
    """The metrics that a string asks for, under the names that the family records them by."""
    if spec in (DEFAULT_METRIC, ""):
        spec = settings.default_metrics.get(str(settings.loss)) or losses.default_metric(loss)
    kind = "multi" if loss.classes > 2 else "binary"
    names = [name.strip() for name in spec.split(",") if name not in _NO_METRIC]
    return [settings.metric_labels.get(name, name).replace("{kind}", kind) for name in names]
