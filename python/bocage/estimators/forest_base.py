"""What random forests, extra trees and bagged trees share: fitting, and the fitted attributes."""

import copy
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import Tags

from bocage import _core
from bocage.boosting.translation import either
from bocage.data.targets import Examples, read_examples
from bocage.dataset import Dataset, plain_rows
from bocage.estimators import forest_quantiles
from bocage.estimators.base import Estimator
from bocage.estimators.class_answers import stacked_probabilities
from bocage.estimators.explanation import Explanation
from bocage.estimators.forest_out_of_bag import out_of_bag_results
from bocage.estimators.forest_settings import DEFAULT_BINS, checked_parameters
from bocage.estimators.forest_training import ForestGrowth, ForestProblem
from bocage.estimators.prediction import ClassifierPrediction, RegressorPrediction
from bocage.inspection import Inspection
from bocage.model import Model
from bocage.ranks import Ranks
from bocage.threads import resolve_threads

_NEED_BAGS = ("oob_score", "oob_importance", "quantile_forest")
_OOB_HINT = "Fit it with oob_score=True."


@dataclass(repr=False, eq=False, kw_only=True)
class AveragedTrees(Explanation, Inspection, Estimator):
    """Trees that are grown apart, each on its own draw of the rows, and then averaged."""

    bootstrap: bool = True
    max_samples: float | None = None
    oob_score: bool | Callable[..., float] = False
    oob_importance: bool = False
    warm_start: bool = False
    tree_method: str = "auto"
    max_bins: int = DEFAULT_BINS
    categorical_features: Any = None
    random_state: Any = None
    n_jobs: int | None = None
    verbose: int = 0

    def _configure(self, problem: ForestProblem, parameters: Mapping[str, Any]) -> None:
        """Fill in the part of `problem.config` in which the families differ."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, *, comm: Any = None) -> Self:
        """Fit the model.

        Ctrl-C leaves the finished trees as a usable model. Any other failure leaves the estimator
        as it was.

        Parameters
        ----------
        X : array, data frame, sparse matrix or Dataset
            The features. Text and categorical columns, and missing values, need no preparation.
            A Dataset brings its own `y` and weights; its bins are not reused.
        y : array of shape (rows,) or (rows, targets)
            Numbers or labels.
        sample_weight : array of shape (rows,), optional
            Rows of weight 0 are dropped. With `bootstrap`, the weights are the odds of being drawn,
            up to 100 times the median; any excess multiplies the row once it is drawn.
        comm : mpi4py communicator, optional
            The ranks share out the trees. Each passes all the rows.

        Returns
        -------
        self
        """
        with Ranks.of(comm) as ranks:
            self._fit(X, y, sample_weight, ranks)
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any, ranks: Ranks) -> None:
        parameters = checked_parameters(vars(self))
        if isinstance(X, Dataset):
            parameters["categorical_features"] = either(
                categorical_features=parameters["categorical_features"],
                categorical_feature=X.categorical_feature,
            )
        X, y, sample_weight = plain_rows(X, y, sample_weight)
        threads = resolve_threads(self.n_jobs)
        earlier = self._model_to_extend(parameters["n_estimators"])
        problem = ForestProblem.read(
            self._read_examples(X, y, sample_weight),
            parameters,
            is_classifier=is_classifier(self),
            seed=self._seed(),
            earlier=earlier,
        )
        self._configure(problem, parameters)
        if earlier is not None:
            _check_same_bags(earlier, problem, parameters)
        if ranks.size > 1:
            problem.check_ranks_agree(self.get_params(deep=False), earlier, ranks, threads)
        growth = ForestGrowth(problem, earlier, threads)
        model = None
        try:
            growth.grow(parameters["n_estimators"], self.verbose > 0 and ranks.rank == 0, ranks)
            model = growth.model()
            # The results come first, since they read the table by all its levels.
            complete = self._with_requested_results(model, problem, X, threads)
            self.model_ = complete.without_unused_levels()
        except KeyboardInterrupt:
            model = model or growth.model()
            if model.ensemble.rounds > 0:
                self.model_ = model.without_unused_levels()
            raise

    def _read_examples(self, X: Any, y: Any, sample_weight: Any) -> Examples:
        return read_examples(X, y, sample_weight, labels=is_classifier(self), multi_output=True)

    def _model_to_extend(self, total: int) -> Model | None:
        model: Model | None = vars(self).get("model_")
        if model is None or not self.warm_start:
            return None
        fitted = model.ensemble.rounds
        if total < fitted:
            raise ValueError(
                f"n_estimators={total} must be at least the {fitted} trees already "
                "fitted when warm_start is set."
            )
        if total == fitted:
            message = "Warm-start fitting without increasing n_estimators does not fit new trees."
            warnings.warn(message, UserWarning, stacklevel=3)
        return model

    def _with_requested_results(
        self, model: Model, problem: ForestProblem, X: Any, threads: int
    ) -> Model:
        results = dict(model.attributes)
        if self.oob_score:
            metric = self.oob_score if callable(self.oob_score) else None
            results |= out_of_bag_results(model, problem, X, metric, threads)
        if self.oob_importance:
            results["oob_importances"] = _core.out_of_bag_importances(
                model.ensemble, problem.table, problem.targets, problem.config, threads
            )
        if getattr(self, "quantile_forest", False):
            results["leaf_targets"] = forest_quantiles.leaf_targets(model, problem, threads)
        return replace(model, attributes=results)

    @property
    def n_outputs_(self) -> int:
        """The number of columns of y."""
        model = self._fitted_model()
        if model.classes is None:
            return model.ensemble.outputs
        return len(model.classes) if isinstance(model.classes, list) else 1

    @property
    def estimators_(self) -> list[Any]:
        """A copy of each tree, as a fitted estimator of this class with `n_estimators=1`."""
        model = self._fitted_model()
        whole = model.ensemble
        members = []
        for tree in whole.trees:
            alone = _core.Ensemble(whole.features, whole.base_scores, [tree], average=True)
            member = copy.copy(self)
            member.n_estimators = 1  # which a subclass may not have as a parameter
            member.model_ = replace(model, ensemble=alone, attributes={})
            members.append(member)
        return members

    @property
    def oob_score_(self) -> float:
        """Accuracy, R² or the metric in `oob_score`, of the out-of-bag predictions."""
        return float(self._fitted_attribute("oob_score", _OOB_HINT))

    @property
    def oob_importances_(self) -> np.ndarray:
        """How much shuffling each feature raises a tree's squared error out of bag, on average.

        For classes this is the Brier score. Unlike `feature_importances_`, it is near 0 for a
        useless feature however many values that has.
        """
        hint = "Fit it with oob_importance=True."
        return np.asarray(self._fitted_attribute("oob_importances", hint))


def _check_same_bags(earlier: Model, problem: ForestProblem, parameters: Mapping[str, Any]) -> None:
    if earlier.attributes.get("bag_checksum") == problem.bag_checksum:
        return
    for name in _NEED_BAGS:
        if parameters.get(name):
            raise ValueError(
                f"{name} needs every tree to be grown on the same rows, weights and max_samples, "
                f"and the fitted trees were not. Turn off warm_start or {name}."
            )


class AveragedClassifier(ClassifierPrediction, ClassifierMixin, AveragedTrees):
    """Averages the trees' class shares."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def n_classes_(self) -> int | list[int]:
        """The number of classes; a list of them if there are several targets."""
        classes = self.classes_
        return [len(each) for each in classes] if isinstance(classes, list) else len(classes)

    @property
    def oob_decision_function_(self) -> np.ndarray:
        """Each training row's class probabilities, from the trees that did not see it.

        The shape is (rows, classes) or (rows, classes, targets). A target with fewer classes than
        another is padded with zeros.
        """
        model = self._fitted_model()
        if "oob_means" not in model.attributes:
            raise AttributeError(
                f"This {type(self).__name__} has no out-of-bag results. {_OOB_HINT}"
            )
        return stacked_probabilities(model.classes, model.attributes["oob_means"])


@dataclass(repr=False, eq=False, kw_only=True)
class AveragedRegressor(RegressorPrediction, RegressorMixin, AveragedTrees):
    """Averages the trees' means."""

    quantile_forest: bool = False

    @property
    def oob_prediction_(self) -> np.ndarray:
        """Each training row's prediction, from the trees that did not see it."""
        means = self._fitted_attribute("oob_means", _OOB_HINT)
        return np.asarray(means[:, 0] if means.shape[1] == 1 else means)

    def predict_quantiles(self, X: Any, quantiles: ArrayLike = (0.05, 0.5, 0.95)) -> np.ndarray:
        """Predict quantiles of each row's target. Needs a fit with `quantile_forest=True`.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            The rows, with the features seen in `fit`.
        quantiles : float or list of float, default=(0.05, 0.5, 0.95)
            Probabilities from 0 to 1.

        Returns
        -------
        ndarray of shape (rows, quantiles) or (rows, targets, quantiles)
            Training targets, which never cross. A single float leaves out the last axis.
        """
        model = self._fitted_model()
        if "leaf_targets" not in model.attributes:
            raise ValueError("predict_quantiles needs a fit with quantile_forest=True.")
        levels = forest_quantiles.read_quantiles(quantiles)
        return forest_quantiles.predict_quantiles(model, X, levels, self._threads())
