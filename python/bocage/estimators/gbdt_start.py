"""GBDT's `init`: another estimator, whose predictions are what boosting starts from."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, NoReturn

import numpy as np
from scipy.special import expit, logit, softmax
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils.validation import has_fit_parameter

from bocage import _core
from bocage.data import as_features
from bocage.data.dataset import Dataset
from bocage.data.targets import Task, read_offsets
from bocage.model import Model
from bocage.model.attributes import START
from bocage.support.ranks import Ranks
from bocage.training.boosting.arguments import FitArguments
from bocage.training.boosting.holdout import hold_out
from bocage.training.boosting.problem import Problem
from bocage.training.boosting.settings import Settings

_LEAST_PROBABILITY = np.finfo(np.float64).eps
_LOSSES = ("squared_error", "absolute_error", "huber", "quantile", "log_loss", "exponential")


@dataclass(frozen=True)
class Start:
    """A fitted estimator, and the loss whose raw scores it is to give."""

    estimator: Any
    loss: str

    def raw_scores(self, X: Any) -> np.ndarray:
        if self.loss not in ("log_loss", "exponential"):
            return np.asarray(self.estimator.predict(X), dtype=np.float64)
        shares = np.asarray(self.estimator.predict_proba(X), dtype=np.float64)
        shares = shares.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        if shares.shape[1] == 2:
            return np.asarray(logit(shares[:, 1]) / (2 if self.loss == "exponential" else 1))
        logs: np.ndarray = np.log(shares)
        return logs - logs.mean(axis=1, keepdims=True)


class StartedModel(Model):
    """Trees that were fitted with a `Start` as their offset, and that add it themselves."""

    @classmethod
    def of(cls, model: Model, start: Start) -> "StartedModel":
        parts = {each.name: getattr(model, each.name) for each in fields(model)}
        parts["attributes"] = {**model.attributes, START: start}
        return cls(**parts)

    def predict(
        self, X: Any, answer: Any = "prediction", offset: Any = None, *rest: Any, **named: Any
    ) -> Any:
        return super().predict(X, answer, self._with_start(X, offset), *rest, **named)

    def staged_predict(self, X: Any, answer: Any, offset: Any, n_jobs: int | None) -> Iterator[Any]:
        return super().staged_predict(X, answer, self._with_start(X, offset), n_jobs)

    def refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        name = type(self.attributes[START].estimator).__name__
        raise ValueError(
            f"This model adds its trees to the predictions of a {name}, which cannot be explained "
            "or exported with them. Fit with that model's raw scores as offset instead of init."
        )

    shap_values = explain = refuse

    def _with_start(self, X: Any, offset: Any) -> np.ndarray:
        outputs = self.ensemble.outputs
        start = self.attributes[START].raw_scores(X).reshape(-1, outputs)
        return np.asarray(start if offset is None else start + read_offsets(offset, X, outputs))


def fit_start(
    init: Any, task: Task, settings: Settings, arguments: FitArguments, ranks: Ranks
) -> Start:
    """A clone of `init`, fitted on the rows that the trees are to be trained on."""
    method = "predict_proba" if task == "classification" else "predict"
    if isinstance(init, type) or not (hasattr(init, "fit") and hasattr(init, method)):
        raise ValueError(f"init must be None, 'zero' or an estimator with {method}; got {init!r}.")
    if ranks.size > 1 or isinstance(arguments.X, Dataset) or settings.loss not in _LOSSES:
        raise ValueError(
            "An estimator as init needs X and y in one process, and one of scikit-learn's losses. "
            "Otherwise pass its raw scores to fit as offset."
        )
    problem = Problem.read(task, settings, arguments.training_data())
    if isinstance(problem.classes, list):
        raise ValueError(
            "An estimator as init is for one column of labels. Pass an offset instead."
        )
    rows, validation = problem.examples, settings.validation
    if validation is None and not arguments.validation_data(problem.data):
        validation = settings.fallback_validation
    if validation is not None:
        rows, _ = hold_out(problem, validation, arguments.groups, settings.name("validation"))
    weights = {} if rows.weights is None else {"sample_weight": rows.weights}
    estimator = clone(init, safe=False)
    try:
        estimator.fit(rows.X, rows.y, **weights)
    except (TypeError, ValueError) as error:
        if (
            not weights
            or has_fit_parameter(estimator, "sample_weight")
            or "sample_weight" not in str(error)
        ):
            raise
        raise ValueError(
            f"The initial estimator {type(init).__name__} does not support sample weights. Leave "
            "them out, or choose another init."
        ) from error
    return Start(estimator, str(settings.loss))


def with_offsets_from(start: Start, arguments: FitArguments) -> FitArguments:
    """The same data, with the raw scores of `start` as each set's offset."""
    if arguments.offset is not None or arguments.offset_val is not None:
        raise ValueError("init and offset both give the raw scores to start from. Give only one.")
    training = arguments.training_data()
    offset = start.raw_scores(training.X)
    others = [
        offset if rows is training else start.raw_scores(as_features(rows.X))
        for rows in arguments.validation_data(training)
    ]
    offset_val = None if arguments.X_val is None else others.pop()
    return replace(arguments, offset=offset, offset_val=offset_val, eval_offset=others or None)


def constant_start(model: Model) -> Any:
    """scikit-learn's estimator of a constant, set to the model's base scores. None if it has none
    that tools would read rightly: they take a classifier's for the log-odds of its prior."""
    ensemble, classes = model.ensemble, model.classes
    base, row = np.array(ensemble.base_scores), np.zeros((1, model.schema.features))
    if classes is None:
        return DummyRegressor().fit(row, base[np.newaxis])
    if isinstance(classes, list) or ensemble.link_scale != 1:
        return None
    is_binary = ensemble.link == _core.Link.logistic
    prior = expit(base * [-1, 1]) if is_binary else softmax(base)
    return DummyClassifier().fit(row.repeat(len(prior), 0), np.arange(len(prior)), prior)
