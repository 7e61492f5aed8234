"""The trees in `estimators_`: scikit-learn's decision trees, each a view of one of ours.

They are made when first asked for, and kept as long as their model is.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Any, NoReturn, Self
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bocage import _core
from bocage.estimators.base import Estimator, model_of
from bocage.estimators.sklearn_trees import sklearn_tree
from bocage.estimators.tasks import Classifier
from bocage.model import Model
from bocage.model.paths import decision_paths, partial_dependence
from bocage.support.parameters import signature_of
from bocage.training.tree_limits import feature_count

_KEPT: WeakKeyDictionary[Model, tuple[Hashable, list[Any]]] = WeakKeyDictionary()
_TREE_FIELDS = (
    *("feature", "child", "threshold", "values", "flags", "count", "hessian", "gain"),
    *("set_starts", "categories", "first_output", "weight", "gain_unit"),
    *("intercepts", "term_starts", "term_features", "slopes"),
)


class _Member(Estimator):
    """Takes rows as its ensemble does. Only `tree_` is limited to plain numbers."""

    criterion: str
    max_features: Any
    #: A classifier's labels, whose positions are this tree's `classes_`.
    labels_: Any

    @cached_property
    def tree_(self) -> Any:
        """The nodes as scikit-learn's arrays. Changing them does not change the model."""
        return sklearn_tree(self.model_, self.criterion)

    @property
    def n_outputs_(self) -> int:
        return target_count(self.model_)

    @property
    def max_features_(self) -> int:
        return feature_count(self.max_features, self.n_features_in_)

    def predict(self, X: Any, check_input: bool = True) -> Any:  # type: ignore[override]
        return super().predict(X)

    def apply(self, X: Any, check_input: bool = True) -> Any:  # type: ignore[override]
        return super().apply(X)[:, 0].astype(np.intp)

    def decision_path(self, X: Any, check_input: bool = True) -> Any:
        return decision_paths(self.model_, X, self.n_jobs)[0]

    def get_depth(self) -> int:
        return int(next(self.model_.nodes()).depth.max())

    def get_n_leaves(self) -> int:
        return (len(self.model_.ensemble.trees[0]) + 1) // 2

    def fit(self, *arguments: Any, **options: Any) -> NoReturn:
        raise ValueError("A tree of a fitted ensemble cannot be refitted. Fit its clone.")

    def save(self, path: Any) -> NoReturn:
        raise ValueError("A tree of an ensemble has no file of its own. Use export, or pickle.")

    def _compute_partial_dependence_recursion(self, grid: Any, features: Any) -> Any:
        return partial_dependence(self.model_, grid, features)


class TreeRegressor(_Member, DecisionTreeRegressor):
    """A tree of a forest for numbers, or of a booster."""

    def __sklearn_clone__(self) -> Any:
        return DecisionTreeRegressor(**self.get_params())


class TreeClassifier(_Member, DecisionTreeClassifier):
    """A tree of a forest for classes. It predicts positions in the forest's `classes_`."""

    classes_ = Classifier.classes_
    n_classes_ = Classifier.n_classes_
    predict_log_proba = Classifier.predict_log_proba

    def predict_proba(self, X: Any, check_input: bool = True) -> Any:
        return self.model_.predict(X, "probabilities", n_jobs=self.n_jobs)

    def __sklearn_clone__(self) -> Any:
        return DecisionTreeClassifier(**self.get_params())


class Members(list[Any]):
    """A list that cannot be changed in place, since the model would not follow."""

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("estimators_ cannot be changed in place. Assign a new list to it.")

    append = extend = insert = pop = remove = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = _refuse

    def __iadd__(self, others: Any) -> Self:  # type: ignore[misc]
        return type(self)([*self, *others])

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def target_count(model: Model) -> int:
    """The number of columns of y that a forest was fitted on."""
    if model.classes is None:
        return model.ensemble.outputs
    return len(model.classes) if isinstance(model.classes, list) else 1


def tree_parameters(owner: Estimator, **changes: Any) -> dict[str, Any]:
    """Those parameters of an ensemble that a decision tree has too."""
    shared = set(signature_of(DecisionTreeRegressor).names) - {"categorical_features"}
    return {name: getattr(owner, name) for name in shared if hasattr(owner, name)} | changes


def changed_tree(tree: _core.Tree, **changes: Any) -> _core.Tree:
    return _core.Tree(**{name: getattr(tree, name) for name in _TREE_FIELDS} | changes)


def members_of(
    owner: Estimator,
    tree_parameters: Callable[[], dict[str, Any]],
    each_tree: Callable[[Model], Iterator[Model]],
    depends_on: Hashable = None,
) -> list[Any]:
    """A member for each model of `each_tree`. They are made again if `depends_on` changes."""
    model = model_of(owner)
    kept = _KEPT.get(model)
    if kept is None or kept[0] != depends_on:
        parameters = tree_parameters()
        members = [
            _member(tree, parameters | {"random_state": number}, model.classes, owner.n_jobs)
            for number, tree in enumerate(each_tree(model))
        ]
        kept = _KEPT[model] = depends_on, members
    return kept[1]


def _member(model: Model, parameters: dict[str, Any], labels: Any, n_jobs: int | None) -> _Member:
    member = (TreeRegressor if model.classes is None else TreeClassifier)(**parameters)
    member.model_, member.labels_, member.n_jobs = model, labels, n_jobs
    return member


# An ensemble that has `estimators_` takes these as its methods.
def count_members(self: Any) -> int:
    """The length of `estimators_`."""
    return len(self.estimators_)


def member_at(self: Any, index: Any) -> Any:
    """An entry of `estimators_`."""
    return self.estimators_[index]


def each_member(self: Any) -> Iterator[Any]:
    """The entries of `estimators_`."""
    return iter(self.estimators_)


def always_true(self: Any) -> bool:
    """Python would otherwise ask for the length, which needs a fit."""
    return True


def partial_dependence_by_recursion(self: Estimator, grid: Any, features: Any) -> Any:
    """What `sklearn.inspection.partial_dependence` calls."""
    return partial_dependence(model_of(self), grid, features)
