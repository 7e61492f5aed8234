"""What random forests, extra trees and bagged trees share: fitting, and the fitted attributes."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import Tags

from bocage.data.dataset import as_rows
from bocage.estimators import members
from bocage.estimators.base import Estimator, with_model
from bocage.estimators.forest_members import each_tree, forest_of
from bocage.estimators.tasks import task_of
from bocage.io.model_file import File
from bocage.model import Model
from bocage.model.class_answers import stacked_probabilities
from bocage.model.paths import decision_paths
from bocage.support.parameters import seed_from
from bocage.support.ranks import Ranks
from bocage.training.forest.bags import rows_of_trees, without_rows
from bocage.training.forest.fitting import train_forest
from bocage.training.forest.settings import DEFAULT_BINS, ForestFamily, checked_parameters

_OOB_HINT = "Fit it with oob_score=True."


@dataclass(repr=False, eq=False, kw_only=True)
class AveragedTrees(Estimator):
    """Trees that are grown apart, each on its own draw of the rows, and then averaged."""

    estimator_family: ClassVar[ForestFamily]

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

    __len__ = members.count_members
    __getitem__ = members.member_at
    __iter__ = members.each_member
    __bool__ = members.always_true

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
        """
        with Ranks.of(comm) as ranks:
            parameters, data = self._parameters(), as_rows(X, y, sample_weight=sample_weight)
            earlier = self._warm_model(self.warm_start, parameters["n_estimators"])
            if earlier and earlier.ensemble.rounds == parameters["n_estimators"]:
                message = (
                    "Warm-start fitting without increasing n_estimators does not fit new trees."
                )
                warnings.warn(message, UserWarning, stacklevel=2)
            self.model_ = train_forest(
                task_of(self),
                self.estimator_family,
                parameters,
                data,
                earlier,
                ranks,
                self._keep_model,
            )
        return self

    def decision_path(self, X: Any) -> tuple[Any, np.ndarray]:
        """Find the nodes that each row passes through.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            The rows, with the features seen in `fit`.

        Returns
        -------
        indicator : sparse matrix of shape (rows, nodes)
            1 where a row passes through a node. The trees' nodes lie side by side.
        starts : ndarray of shape (trees + 1,)
            The column at which each tree's nodes start, and then the number of columns.
        """
        return decision_paths(self._fitted_model(), X, self.n_jobs)

    def save(self, path: File) -> None:
        model = vars(self).get("model_")  # without one, the base class says what is wrong
        Estimator.save(self if model is None else with_model(self, without_rows(model)), path)

    save.__doc__ = Estimator.save.__doc__

    def _unfitted_tree(self) -> Any:
        kind = DecisionTreeClassifier if is_classifier(self) else DecisionTreeRegressor
        return kind(**self._tree_parameters())

    def _tree_parameters(self) -> dict[str, Any]:
        if not self.estimator_family.features_by_node:
            return {}
        splitter = "random" if self.estimator_family.random_thresholds else "best"
        return members.tree_parameters(self, splitter=splitter, random_state=None)

    def _parameters(self) -> dict[str, Any]:
        values = checked_parameters({each.name: getattr(self, each.name) for each in fields(self)})
        return values | {"random_state": seed_from(self.random_state)}

    @property
    def n_outputs_(self) -> int:
        """The number of columns of y."""
        return members.target_count(self._fitted_model())

    @property
    def estimator_(self) -> Any:
        """An unfitted decision tree of scikit-learn's, with the parameters of these trees."""
        self._fitted_model()
        return self._unfitted_tree()

    @property
    def estimators_(self) -> list[Any]:
        """Each tree, as a fitted decision tree of scikit-learn's, with a `tree_`.

        Assign some of them, or those of several forests with the same columns and classes, to make
        them the model.
        """
        return members.Members(members.members_of(self, self._tree_parameters, each_tree))

    @estimators_.setter
    def estimators_(self, trees: Sequence[Any]) -> None:
        self.model_ = forest_of(trees, self._fitted_model())

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        """The training rows that each tree drew, with repeats. Each reading draws them again."""
        return rows_of_trees(self._fitted_model())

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

    @property
    def oob_decision_function_(self) -> np.ndarray:
        """Each training row's class probabilities, from the trees that did not see it.

        The shape is (rows, classes) or (rows, classes, targets). A target with fewer classes than
        another is padded with zeros.
        """
        model = self._with_out_of_bag_means(has_classes=True)
        return stacked_probabilities(model.classes, model.attributes["oob_means"])

    @property
    def oob_prediction_(self) -> np.ndarray:
        """Each training row's prediction, from the trees that did not see it."""
        means = self._with_out_of_bag_means(has_classes=False).attributes["oob_means"]
        return np.asarray(means[:, 0] if means.shape[1] == 1 else means)

    def _with_out_of_bag_means(self, has_classes: bool) -> Model:
        model = self._fitted_model()
        if (model.classes is not None) != has_classes or "oob_means" not in model.attributes:
            raise AttributeError(f"This {type(self).__name__} has no such result. {_OOB_HINT}")
        return model


# Each regressor of this kind takes it as a method.
def predict_quantiles(
    self: Estimator, X: Any, quantiles: ArrayLike = (0.05, 0.5, 0.95)
) -> np.ndarray:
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
    return self._fitted_model().predict_quantiles(X, quantiles, self.n_jobs)
