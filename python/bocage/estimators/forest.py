"""Random forests and extra trees, with the parameters of scikit-learn's classes."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from bocage.estimators.forest_base import AveragedClassifier, AveragedRegressor, AveragedTrees
from bocage.estimators.forest_docs import documented
from bocage.estimators.forest_settings import set_tree_shape
from bocage.estimators.forest_training import ForestProblem


@dataclass(repr=False, eq=False)
class _Forest(AveragedTrees):
    _random_thresholds: ClassVar[bool] = False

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

    def _configure(self, problem: ForestProblem, parameters: Mapping[str, Any]) -> None:
        if self.max_samples is not None and not self.bootstrap:
            raise ValueError("max_samples needs bootstrap=True. Set that, or max_samples=None.")
        set_tree_shape(problem.config, parameters, problem.schema, problem.table.rows)
        problem.config.random_thresholds = self._random_thresholds


@dataclass(repr=False, eq=False, kw_only=True)
class _ForestClassifier(AveragedClassifier, _Forest):
    criterion: str = "gini"
    max_features: float | str | None = "sqrt"
    class_weight: Mapping[Any, float] | list[Mapping[Any, float]] | str | None = None


@dataclass(repr=False, eq=False, kw_only=True)
class _ForestRegressor(_Forest, AveragedRegressor):
    criterion: str = "squared_error"
    max_features: float | str | None = 1.0


@documented
class RandomForestClassifier(_ForestClassifier):
    """A random forest for classes: trees on bootstrap samples, with fresh features at each node.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    {class_criterion}
    {tree_shape}
    bootstrap : bool, default=True
        Draw each tree's rows with replacement. Otherwise every tree has them all.
    {averaging}
    """


@documented
class RandomForestRegressor(_ForestRegressor):
    """A random forest for numbers: trees on bootstrap samples, with fresh features at each node.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    {number_criterion}
    {quantile_forest}
    {tree_shape}
    bootstrap : bool, default=True
        Draw each tree's rows with replacement. Otherwise every tree has them all.
    {averaging}
    """


@documented
@dataclass(repr=False, eq=False, kw_only=True)
class ExtraTreesClassifier(_ForestClassifier):
    """Extremely randomised trees for classes: a node tries one random threshold a feature.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    {class_criterion}
    {tree_shape}
    bootstrap : bool, default=False
        Draw each tree's rows with replacement. Otherwise every tree has them all.
    {averaging}
    """

    _random_thresholds = True
    bootstrap: bool = False


@documented
@dataclass(repr=False, eq=False, kw_only=True)
class ExtraTreesRegressor(_ForestRegressor):
    """Extremely randomised trees for numbers: a node tries one random threshold a feature.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    {number_criterion}
    {quantile_forest}
    {tree_shape}
    bootstrap : bool, default=False
        Draw each tree's rows with replacement. Otherwise every tree has them all.
    {averaging}
    """

    _random_thresholds = True
    bootstrap: bool = False
