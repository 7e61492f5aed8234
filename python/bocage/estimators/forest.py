"""Random forests and extra trees, with the parameters of scikit-learn's classes."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from sklearn import ensemble

from bocage.estimators.averaged import AveragedTrees, predict_quantiles
from bocage.estimators.forest_docs import documented
from bocage.estimators.members import partial_dependence_by_recursion
from bocage.estimators.tasks import Classifier, Regressor
from bocage.training.forest.settings import EXTRA_TREES, RANDOM_FOREST

_ClassWeight = Mapping[Any, float] | list[Mapping[Any, float]] | str | None


@dataclass(repr=False, eq=False)
class _Forest(AveragedTrees):
    n_estimators: int = 100
    _: KW_ONLY
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    monotonic_cst: Any = None

    @property
    def estimator(self) -> Any:
        """As `estimator_`, but also before a fit."""
        return self._unfitted_tree()


@documented
@dataclass(repr=False, eq=False, kw_only=True)
class RandomForestClassifier(_Forest, Classifier):
    """A random forest for classes: trees on bootstrap samples, with fresh features at each node.

    Parameters
    ----------
    {tree_shape}
    {class_criterion}
    {averaging}
    """

    estimator_family = RANDOM_FOREST
    criterion: str = "gini"
    max_features: float | str | None = "sqrt"
    class_weight: _ClassWeight = None


@documented
@dataclass(repr=False, eq=False, kw_only=True)
class RandomForestRegressor(_Forest, Regressor):
    """A random forest for numbers: trees on bootstrap samples, with fresh features at each node.

    Parameters
    ----------
    {tree_shape}
    {number_criterion}
    {quantile_forest}
    {averaging}
    """

    estimator_family = RANDOM_FOREST
    criterion: str = "squared_error"
    max_features: float | str | None = 1.0
    quantile_forest: bool = False
    predict_quantiles = predict_quantiles
    _compute_partial_dependence_recursion = partial_dependence_by_recursion


@documented
@dataclass(repr=False, eq=False, kw_only=True)
class ExtraTreesClassifier(_Forest, Classifier):
    """Extremely randomised trees for classes: a node tries one random threshold a feature.

    Parameters
    ----------
    {tree_shape}
    {class_criterion}
    {averaging}
    """

    estimator_family = EXTRA_TREES
    criterion: str = "gini"
    max_features: float | str | None = "sqrt"
    class_weight: _ClassWeight = None
    bootstrap: bool = False


@documented
@dataclass(repr=False, eq=False, kw_only=True)
class ExtraTreesRegressor(_Forest, Regressor):
    """Extremely randomised trees for numbers: a node tries one random threshold a feature.

    Parameters
    ----------
    {tree_shape}
    {number_criterion}
    {quantile_forest}
    {averaging}
    """

    estimator_family = EXTRA_TREES
    criterion: str = "squared_error"
    max_features: float | str | None = 1.0
    quantile_forest: bool = False
    predict_quantiles = predict_quantiles
    bootstrap: bool = False


# shap and scikit-learn's own tools choose by `isinstance` how to read a model.
ensemble.RandomForestClassifier.register(RandomForestClassifier)
ensemble.RandomForestRegressor.register(RandomForestRegressor)
ensemble.ExtraTreesClassifier.register(ExtraTreesClassifier)
ensemble.ExtraTreesRegressor.register(ExtraTreesRegressor)
