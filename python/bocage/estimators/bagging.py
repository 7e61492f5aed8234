"""Bagging: of bocage's own trees in the engine, and of any other estimator by scikit-learn."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags, get_tags

from bocage.data.dataset import as_rows
from bocage.estimators.averaged import AveragedTrees, predict_quantiles
from bocage.estimators.bagging_foreign import fit_foreign_bagging, foreign_class
from bocage.estimators.forest_docs import documented
from bocage.estimators.tasks import Classifier, Regressor
from bocage.model import Model
from bocage.training.forest.bags import features_of_trees
from bocage.training.forest.settings import BAGGED_TREES

# What scikit-learn's bagging answers in our place when it holds the fitted estimators.
_FOREIGN_NAMES = frozenset(
    [
        *("predict", "predict_proba", "predict_log_proba", "decision_function"),
        *("classes_", "n_classes_", "n_features_in_", "feature_names_in_"),
        *("estimator_", "estimators_", "estimators_features_", "estimators_samples_"),
        *("oob_score_", "oob_prediction_", "oob_decision_function_"),
    ]
)


@dataclass(repr=False, eq=False)
class _Bagging(AveragedTrees):
    estimator_family = BAGGED_TREES

    estimator: Any = None
    n_estimators: int = 10
    _: KW_ONLY
    max_features: float = 1.0
    bootstrap_features: bool = False

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, comm: Any = None, **metadata: Any
    ) -> Self:
        if self.estimator is None:
            if metadata:
                raise TypeError(
                    f"bocage's own trees take no {', '.join(map(repr, metadata))} in fit."
                )
            super().fit(X, y, sample_weight, comm=comm)
            self.__dict__.pop("foreign_", None)
        else:
            data = as_rows(X, y, sample_weight=sample_weight)
            self.foreign_ = fit_foreign_bagging(self, self._parameters(), data, comm, metadata)
            self.__dict__.pop("model_", None)
        return self

    fit.__doc__ = f"""{str(AveragedTrees.fit.__doc__).rstrip()}
        **metadata
            For the `fit` of another `estimator`, under scikit-learn's metadata routing.
        """

    def get_metadata_routing(self) -> Any:
        """Get the metadata that each method takes, or hands on to another `estimator`."""
        if self.estimator is None:
            return super().get_metadata_routing()
        return foreign_class(self)(self.estimator).get_metadata_routing()

    @property
    def estimators_features_(self) -> list[np.ndarray]:
        """The columns that each of `estimators_` takes."""
        return features_of_trees(self._fitted_model())

    def __getattribute__(self, name: str) -> Any:
        if name in _FOREIGN_NAMES and (foreign := vars(self).get("foreign_")) is not None:
            answer = getattr(foreign, name)
            if (
                name == "estimators_samples_"
                and (kept := getattr(foreign, "kept_rows_", None)) is not None
            ):
                return [kept[drawn] for drawn in answer]
            return answer
        return super().__getattribute__(name)

    def __sklearn_is_fitted__(self) -> bool:
        return "foreign_" in vars(self) or super().__sklearn_is_fitted__()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.estimator is not None:
            base = get_tags(self.estimator)
            tags.input_tags = base.input_tags
            tags.target_tags.multi_output = (
                base.target_tags.multi_output and not tags.classifier_tags
            )
            if tags.classifier_tags is not None:
                tags.classifier_tags.multi_label = False
        return tags

    def _fitted_model(self) -> Model:
        if "foreign_" in vars(self):
            raise AttributeError(
                f"This {type(self).__name__} holds {type(self.foreign_.estimator_).__name__} "
                "estimators. Only one of bocage's own trees (estimator=None) can be explained, "
                "exported or saved to a model file. Use pickle to store it."
            )
        return super()._fitted_model()


@documented
@dataclass(repr=False, eq=False)
class BaggingClassifier(_Bagging, Classifier):
    """Classifiers fitted on random draws of the rows, whose probabilities or votes are averaged.

    Parameters
    ----------
    {bagging}
    {averaging}
    """


@documented
@dataclass(repr=False, eq=False, kw_only=True)
class BaggingRegressor(_Bagging, Regressor):
    """Regressors fitted on random draws of the rows, whose predictions are averaged.

    Parameters
    ----------
    {bagging}
    {quantile_forest}
    {averaging}
    """

    quantile_forest: bool = False
    predict_quantiles = predict_quantiles
