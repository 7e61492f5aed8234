"""Bagging: of bocage's own trees in the engine, and of any other estimator by scikit-learn."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from sklearn.utils import Tags, get_tags

from bocage import _core
from bocage.estimators.bagging_foreign import fit_foreign_bagging
from bocage.estimators.forest_base import AveragedClassifier, AveragedRegressor, AveragedTrees
from bocage.estimators.forest_docs import documented
from bocage.estimators.forest_training import ForestProblem
from bocage.model import Model
from bocage.ranges import SHARE, Whole
from bocage.tree_sizes import feature_share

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
    estimator: Any = None
    n_estimators: int = 10
    _: KW_ONLY
    max_features: float = 1.0
    bootstrap_features: bool = False

    def _configure(self, problem: ForestProblem, parameters: Mapping[str, Any]) -> None:
        config, features = problem.config, problem.schema.features
        wanted = (Whole(1, features) | SHARE).check("max_features", self.max_features)
        config.impurity = _core.Impurity.gini if config.classes else _core.Impurity.squared_error
        config.node_features = features
        config.tree_features = round(feature_share(wanted, features) * features)
        config.tree_features_with_replacement = parameters["bootstrap_features"]

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, *, comm: Any = None) -> Self:
        if self.estimator is None:
            super().fit(X, y, sample_weight, comm=comm)
            self.__dict__.pop("foreign_", None)
        else:
            self.foreign_ = fit_foreign_bagging(self, X, y, sample_weight, comm)
            self.__dict__.pop("model_", None)
        return self

    fit.__doc__ = AveragedTrees.fit.__doc__

    def __getattribute__(self, name: str) -> Any:
        if name in _FOREIGN_NAMES and (foreign := vars(self).get("foreign_")) is not None:
            return getattr(foreign, name)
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
class BaggingClassifier(_Bagging, AveragedClassifier):
    """Classifiers fitted on random draws of the rows, whose probabilities or votes are averaged.

    Parameters
    ----------
    {bagging}
    {averaging}
    """


@documented
@dataclass(repr=False, eq=False)
class BaggingRegressor(_Bagging, AveragedRegressor):
    """Regressors fitted on random draws of the rows, whose predictions are averaged.

    Parameters
    ----------
    {bagging}
    {quantile_forest}
    {averaging}
    """
