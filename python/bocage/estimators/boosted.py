"""What every boosting estimator shares. A family adds a signature and a Translation."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin, clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags

from bocage import _core, losses
from bocage.boosting.arguments import FitArguments
from bocage.boosting.objective import relevance_gain
from bocage.boosting.problem import Task
from bocage.boosting.settings import Settings
from bocage.boosting.training import prepare
from bocage.boosting.translation import Translation
from bocage.callbacks import History
from bocage.dataset import Dataset
from bocage.estimators.base import Estimator, unknown_parameter
from bocage.estimators.boosted_docs import documented
from bocage.estimators.explanation import Explanation
from bocage.estimators.prediction import (
    Prediction,
    RegressorPrediction,
    ScoringClassifierPrediction,
)
from bocage.inspection import Inspection
from bocage.model import Model
from bocage.ranks import Ranks
from bocage.threads import resolve_threads


class Boosted(Prediction, Explanation, Inspection, Estimator):
    """The base of the boosters. It translates parameters, and leaves training to `boosting`."""

    _task: ClassVar[Task]
    _translation: ClassVar[Translation]
    _defaults: ClassVar[Mapping[str, Any]] = {}  # the family's, even if a subclass has others
    _takes_others: ClassVar[bool]
    _chooses_settings: ClassVar[bool] = False  # in which case it is not one booster, for `cv`
    # A search that routes `groups` to its splitter should not have to mention the estimator.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    n_jobs: int | None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # To help() and to scikit-learn, each setting has one name: the one in the signature.
        parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
        named = [each for each in parameters if each.kind is not each.VAR_KEYWORD]
        cls.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
        cls._takes_others = len(named) < len(parameters)
        if any(each.name == "aliases" for each in parameters):
            cls._defaults = {each.name: each.default for each in named}

    def _keep(self, arguments: Mapping[str, Any]) -> None:
        """Store the `locals()` of an `__init__`, whose other keywords are in `aliases`."""
        self._check_names(arguments["aliases"])
        self.__dict__.update({name: arguments[name] for name in self._defaults})
        self.__dict__.update(arguments["aliases"])

    def _check_names(self, names: Mapping[str, Any]) -> None:
        known = [*self._get_param_names(), *self._defaults] if names else []
        for name in names:
            if name not in known and name not in self._translation.other_names:
                spellings = [*known, *self._translation.aliases]
                owner, documented = type(self).__name__, self._get_param_names()
                raise UnknownParameterError(unknown_parameter(owner, name, spellings, documented))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the estimator's parameters, with any that were given under a peer's other name.

        Parameters
        ----------
        deep : bool, default=True
            Include the parameters of parameters.

        Returns
        -------
        dict
            The values, by name.
        """
        parameters: dict[str, Any] = super().get_params(deep)
        if self._takes_others:
            parameters.update(self._parameter_values())
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters of the estimator.

        Parameters
        ----------
        **parameters
            New values, by name. An unknown name raises, and nothing is changed.

        Returns
        -------
        self
        """
        self._check_names(parameters)
        self.__dict__.update(parameters)
        return self

    def __sklearn_clone__(self) -> Self:
        # A subclass may fix a parameter and pass on the rest. Its constructor cannot be given
        # that one again, so whatever its signature does not name is set afterwards.
        bare = copy.copy(self)
        unnamed = self.get_params(deep=False).keys() - self._get_param_names()
        others = {
            name: bare.__dict__.pop(name) for name in self._parameter_values() if name in unnamed
        }
        fresh: Self = super(Boosted, bare).__sklearn_clone__()
        return fresh.set_params(**clone(others, safe=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self._task != "ranking"
        if tags.classifier_tags:
            tags.classifier_tags.multi_label = True
        return tags

    @documented
    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: Any = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
        eval_set: Any = None,
        offset: ArrayLike | None = None,
        offset_val: ArrayLike | None = None,
        qid: ArrayLike | None = None,
        qid_val: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        callbacks: list[Any] | None = None,
        init_model: Any = None,
        comm: Any = None,
    ) -> Self:
        """{fit_summary}

        Parameters
        ----------
        {fit_parameters}

        Returns
        -------
        self
        """
        return self._fit(locals())

    def _fit(self, passed: Mapping[str, Any]) -> Self:
        """Fit on the `locals()` of a `fit`."""
        loop = None
        try:
            with Ranks.of(passed.get("comm")) as ranks:
                arguments = FitArguments.pick(passed, self._translation.fit_aliases)
                settings = self._settings(arguments.callbacks)
                loop = prepare(self._task, *self._adjust(settings, arguments, passed), self, ranks)
                loop.run()
        except KeyboardInterrupt:
            if loop and loop.has_learned:
                self.model_ = loop.models()[0].without_unused_levels()
            raise
        self.model_ = loop.models()[0].without_unused_levels()
        return self

    def _adjust(
        self, settings: Settings, arguments: FitArguments, passed: Mapping[str, Any]
    ) -> tuple[Settings, FitArguments]:
        """Apply what a family's table cannot say, such as settings that are `passed` to `fit`."""
        return settings, arguments

    def _parameter_values(self) -> dict[str, Any]:
        defaults, others = self._defaults, self._translation.other_names
        return {
            name: item for name, item in vars(self).items() if name in defaults or name in others
        }

    def _settings(self, callbacks: Any = None) -> Settings:
        defaults = self._defaults
        chosen = self._translation.chosen(self._parameter_values(), defaults)
        return self._translation.settings(chosen, defaults, callbacks)

    def _threads(self) -> int:
        own, n_jobs = vars(self), self.n_jobs
        if n_jobs is None:
            n_jobs = own.get("nthread", own.get("num_threads"))
        return resolve_threads(n_jobs)

    def _with_model(self, model: Model) -> Self:
        """A copy with the same parameters, fitted as `model`."""
        fitted = copy.copy(self)
        fitted.model_ = model
        return fitted

    def _held(self) -> Self:
        """A copy that no later fit changes, for a call that reads the model more than once."""
        return self._with_model(self._fitted_model())

    @property
    def evals_result_(self) -> History:
        """Each metric after each round of the last fit: ``[data set][metric][round]``."""
        history: History = self._fitted_model().attributes.get("evals_result", {})
        return history

    @property
    def best_iteration_(self) -> int:
        """The best round, counted from 1. The model has this many rounds."""
        model = self._fitted_model()
        return int(model.attributes.get("best_round", model.ensemble.rounds))

    @property
    def n_estimators_(self) -> int:
        """The number of rounds in the model."""
        return self.best_iteration_

    @property
    def best_score_(self) -> dict[str, dict[str, float]]:
        """Each metric at the best round: ``[data set][metric]``."""
        held = self._held()
        best = held.best_iteration_ - held.model_.attributes.get("first_round", 0) - 1
        return {
            # An interrupted fit may have ended between a round and its metrics.
            data: {metric: values[: best + 1][-1] for metric, values in metrics.items()}
            for data, metrics in held.evals_result_.items()
        }


class BoostedRegressor(RegressorPrediction, RegressorMixin, Boosted):
    _task = "regression"

    @documented
    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
    ) -> float:
        """Measure the predictions by R².

        Parameters
        ----------
        {score_parameters}

        Returns
        -------
        float
            1 for perfect predictions, and 0 for the mean of `y`.
        """
        return float(r2_score(y, self.predict(X, offset=offset), sample_weight=sample_weight))


class BoostedRanker(RegressorPrediction, Boosted):
    _task = "ranking"

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        qid: ArrayLike,
        offset: ArrayLike | None = None,
        metric: str = "ndcg",
    ) -> float:
        """Measure how well the model orders each query's rows.

        Parameters
        ----------
        X, y, sample_weight, qid, offset
            As in `fit`.
        metric : str, default="ndcg"
            A ranking metric, such as "ndcg@10" or "map".

        Returns
        -------
        float
            Its mean over the queries.
        """
        rows = Dataset(X, y, sample_weight, offset=offset, qid=qid)._examples(labels=False)
        held = self._held()
        scores = held._raw_scores(rows.X, rows.offsets)[np.newaxis]
        loss = _core.LossConfig()
        loss.rank_gain = relevance_gain(self._settings())
        (measure,) = losses.parse_metric(metric, loss)
        link = held.model_.ensemble.link
        return _core.evaluate_metric(measure.config, rows.targets(), scores, link)


class BoostedClassifier(ScoringClassifierPrediction, ClassifierMixin, Boosted):
    _task = "classification"

    @documented
    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
    ) -> float:
        """Measure the predictions by their accuracy.

        Parameters
        ----------
        {score_parameters}

        Returns
        -------
        float
            The share of rows whose labels are all right.
        """
        return float(accuracy_score(y, self.predict(X, offset=offset), sample_weight=sample_weight))

    @property
    def classes_(self) -> Any:
        """What each column of `predict_proba` stands for: a label, or a column of a 0/1 target.

        For several targets of other values, a list of each one's two.
        """
        classes = self._fitted_model().classes
        if isinstance(classes, list) and all(each.tolist() == [0, 1] for each in classes):
            return np.arange(len(classes))
        return classes

    @property
    def n_classes_(self) -> int:
        """The number of columns of `predict_proba`."""
        return len(self.classes_)


class UnknownParameterError(TypeError, ValueError):
    """An unknown keyword is a TypeError to Python, and a ValueError to `set_params`."""
