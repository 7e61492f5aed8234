"""What regressors, classifiers and rankers add, in every family."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from bocage import _core
from bocage.data.rows import Rows
from bocage.data.targets import Task
from bocage.estimators.base import Estimator
from bocage.estimators.docs import documented
from bocage.model.model import Model, Rounds
from bocage.model.survival import is_survival, survival_curves
from bocage.training import losses
from bocage.training.boosting.family import Family
from bocage.training.boosting.loss_choice import relevance_gain, time_reader
from bocage.training.boosting.settings import MetricSpec
from bocage.training.boosting.survival import concordance
from bocage.training.boosting.user_functions import UserMetric, UserRows


def task_of(estimator: Estimator) -> Task:
    if isinstance(estimator, Classifier):
        return "classification"
    return "ranking" if isinstance(estimator, Ranker) else "regression"


@documented
def score(
    self: Estimator,
    X: Any,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    offset: ArrayLike | None = None,
) -> float:
    """Measure a regressor's predictions by R², or a classifier's by their accuracy.

    A survival model is measured by its concordance: of the pairs of rows whose order in time is
    known, the share that it puts in that order.

    Parameters
    ----------
    X, y, sample_weight
        As in `fit`.
    {offset}

    Returns
    -------
    float
        1 for perfect predictions. A row with several labels counts only if all are right.
    """
    if (model := vars(self).get("model_")) and is_survival(model.loss):
        times = time_reader("regression", self.estimator_family.settings(vars(self)))
        rows = Rows(X, y, sample_weight, offset=offset).examples(labels=False, times=times)
        return concordance(model, rows, self._n_jobs())
    # A subclass's `predict`, or that of scikit-learn's bagging, may take no offset.
    predictions = self.predict(X) if offset is None else self.predict(X, offset=offset)
    measure = accuracy_score if isinstance(self, Classifier) else r2_score
    return float(measure(y, predictions, sample_weight=sample_weight))


class Regressor(RegressorMixin, Estimator):
    score = score

    @available_if(lambda estimator: hasattr(estimator, "estimator_family"))
    @documented
    def predict_survival(self, X: Any, times: ArrayLike, *, offset: ArrayLike | None = None) -> Any:
        """Predict survival curves, after a fit with the objective "cox" or "aft".

        Parameters
        ----------
        {X}
        times : array of shape (times,)
            In the unit of the training times, and in any order.
        {offset}

        Returns
        -------
        ndarray of shape (rows, times)
            The chance that a row's event comes after each time.
        """
        return survival_curves(self._fitted_model(), X, times, offset, self._n_jobs())


class Classifier(ClassifierMixin, Estimator):
    score = score

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @documented
    def predict_proba(
        self, X: Any, *, offset: ArrayLike | None = None, rounds: Rounds = None
    ) -> Any:
        """Predict the probability of each class.

        {takes_offset_and_rounds}

        {returns_probabilities}
        """
        return self._fitted_model().predict(X, "probabilities", offset, rounds, self._n_jobs())

    @documented
    def predict_log_proba(
        self, X: Any, *, offset: ArrayLike | None = None, rounds: Rounds = None
    ) -> Any:
        """Predict the logarithm of each class's probability.

        {takes_offset_and_rounds}

        Returns
        -------
        ndarray of shape (rows, classes)
            Laid out as by ``predict_proba``. A probability of 0 gives minus infinity.
        """
        found = Classifier.predict_proba(self, X, offset=offset, rounds=rounds)
        with np.errstate(divide="ignore"):
            return [np.log(part) for part in found] if isinstance(found, list) else np.log(found)

    @documented
    def staged_predict_proba(self, X: Any, *, offset: ArrayLike | None = None) -> Iterator[Any]:
        """Predict probabilities after each round in turn.

        {takes_offset}

        Yields
        ------
        ndarray of shape (rows, classes)
            What ``predict_proba`` gives for the rounds so far.
        """
        yield from self._fitted_model().staged_predict(X, "probabilities", offset, self._n_jobs())

    @property
    def classes_(self) -> Any:
        """The labels, in the order of the columns of `predict_proba`; a list for several targets.

        As in XGBoost, a booster of several 0/1 targets gives their positions.
        """
        model = self._fitted_model()
        classes = model.classes
        is_boosted_list = isinstance(classes, list) and not _is_nested(model)
        if is_boosted_list and all(each.tolist() == [0, 1] for each in classes or ()):
            return np.arange(model.ensemble.outputs)
        return classes

    @property
    def n_classes_(self) -> Any:
        """The number of columns of `predict_proba`; a list, if that gives a list."""
        model = self._fitted_model()
        classes: Any = model.classes
        return list(map(len, classes)) if _is_nested(model) else len(classes)


def _is_nested(model: Model) -> bool:
    """Whether several targets each have a column for every class, as in a forest."""
    ensemble = model.ensemble
    return (
        isinstance(model.classes, list)
        and ensemble.average
        and ensemble.link == _core.Link.identity
    )


class Ranker(Estimator):
    estimator_family: ClassVar[Family]

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        qid: ArrayLike,
        offset: ArrayLike | None = None,
        metric: MetricSpec = "ndcg",
    ) -> float:
        """Measure how well the model orders each query's rows.

        Parameters
        ----------
        X, y, sample_weight, qid, offset
            As in `fit`.
        metric : str or callable, default="ndcg"
            A ranking metric, such as "ndcg@10" or "map", or a function of one query's labels and
            scores, such as scikit-learn's ``ndcg_score``.

        Returns
        -------
        float
            Its mean over the queries.
        """
        model = self._fitted_model()
        rows = Rows(X, y, sample_weight, offset=offset, qid=qid).examples(labels=False)
        scores = model.predict(rows.X, "raw", rows.offsets, n_jobs=self._n_jobs())[np.newaxis]
        if callable(metric):
            return next(UserMetric(metric, by_query=True)(UserRows(rows, None), scores[0]))[1]
        loss = _core.LossConfig()
        loss.rank_gain = relevance_gain(self.estimator_family.settings(vars(self)))
        (measure,) = losses.parse_metric(metric, loss)
        return _core.evaluate_metric(measure.config, rows.targets(), scores, model.ensemble.link)
