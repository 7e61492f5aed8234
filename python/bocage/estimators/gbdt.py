"""Friedman's gradient boosting, with the parameters of scikit-learn's `GradientBoosting*`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage.estimators.boosted import Boosted, decision_function, staged_decision_function
from bocage.estimators.boosted_parameters import COMMON_PARAMETERS, quantiles_or_width
from bocage.estimators.docs import documented, documented_with
from bocage.estimators.tasks import Classifier, Regressor
from bocage.model import Model
from bocage.model.model import Rounds
from bocage.support.aliases import conflict
from bocage.support.ranges import FRACTION, Whole
from bocage.support.ranks import Ranks
from bocage.training.boosting.arguments import FitArguments
from bocage.training.boosting.family import Choice, Convert, Family, Refused
from bocage.training.boosting.settings import Settings
from bocage.training.tree_limits import MAX_DEPTH, MIN_SAMPLES_LEAF


def _max_leaf_nodes(name: str, leaves: Any) -> dict[str, Any]:
    return {"max_leaves": Whole(2).check(name, leaves), "growth": "leaf_wise"}


def _init(name: str, init: Any) -> dict[str, Any]:
    Refused("Pass that model's raw scores to fit as offset.", ("zero",)).check(name, init)
    return {"start_from_average": False}


def _with_sklearn_stopping(settings: Settings, parameters: Mapping[str, Any]) -> Settings:
    if parameters["n_iter_no_change"] is None:  # then the default of `tol` does not apply either
        is_chosen = "min_improvement" in settings.chosen
        return settings if is_chosen else replace(settings, min_improvement=0.0)
    patience = Whole(1).check("n_iter_no_change", parameters["n_iter_no_change"])
    if settings.patience not in (None, patience):
        raise conflict("n_iter_no_change", patience, "early_stopping_rounds", settings.patience)
    fraction = FRACTION.check("validation_fraction", parameters["validation_fraction"])
    return replace(settings, patience=patience, fallback_validation=fraction)


GRADIENT_BOOSTING = Family(
    fixed={
        "convention": "sklearn",
        "first_order": True,
        "growth": "level_wise",
        "poisson_damping": 0,
        # As in scikit-learn's histogram boosting. Unpenalised leaves would learn ids by heart.
        "category_smoothing": 10,
    },
    parameters={
        **COMMON_PARAMETERS,
        "loss": "loss",
        "alpha": quantiles_or_width,
        "init": _init,
        "class_weight": "class_weight",
        "max_depth": Convert("max_depth", MAX_DEPTH, lambda depth: depth or 0),
        "max_leaf_nodes": _max_leaf_nodes,
        "min_samples_split": "min_split_rows",
        "min_samples_leaf": Convert("min_child_rows", MIN_SAMPLES_LEAF),
        "min_weight_fraction_leaf": "min_child_weight_share",
        "min_impurity_decrease": "min_gain_per_weight",
        "max_features": "max_features",
        "tree_method": Choice({method: {"step": method} for method in ("auto", "exact", "hist")}),
        "max_bins": "max_bins",
        "categorical_features": "categorical",
        "eval_metric": "metrics",
        "tol": "min_improvement",
    },
    inert=frozenset({"criterion"}),
    refused={"ccp_alpha": Refused("Use min_impurity_decrease or max_leaf_nodes.", (0,))},
    takes_none=frozenset({"max_depth"}),
    adjust=_with_sklearn_stopping,
    loss_parameters={"name": "loss", "quantiles": "alpha"},
)

_documented = documented_with(
    parameters="""\
learning_rate : float, default=0.1
    Each tree's values are multiplied by this.
n_estimators : int, default=100
    The number of rounds.
subsample : float, default=1
    The share of rows that each tree is fitted on.
min_samples_split, min_samples_leaf : int or float, default=2 and 1
    The fewest rows in a node that is split, and in a leaf. A float is a share of all rows.
min_weight_fraction_leaf : float, default=0
    The least share of the total weight in a leaf.
max_depth : int or None, default=3
    The greatest depth of a tree.
max_leaf_nodes : int, optional
    The most leaves in a tree. If given, the leaf with the best split is split first.
min_impurity_decrease : float, default=0
    The least that a split must take off the gradients' mean squared error.
max_features : int, float, "sqrt" or "log2", optional
    The number or share of features that each node tries. By default, all.
init : "zero", optional
    Start from a raw score of 0, and not from the best constant.
tree_method : {"auto", "exact", "hist"}, default="auto"
    Try splits between all distinct values, or between bins. "auto" is exact up to 2,000 rows.
max_bins : int, default=1023
    The most bins of a feature. The default is fine enough to keep the accuracy of exact splits.
{categorical_features}
eval_metric : str, callable or list of them, optional
    Computed on the validation sets; by default, the loss. The first decides early stopping.
n_iter_no_change, validation_fraction, tol : default=None, 0.1 and 0.0001
    scikit-learn's early stopping: wait this many rounds, on this share of the rows unless there
    is other validation data, for an improvement of more than `tol`.
warm_start : bool, default=False
    Keep the fitted rounds, and add more until there are `n_estimators`.
{common_parameters}"""
)


class _GBDT(Boosted):
    warm_start: bool

    def _train(
        self, settings: Settings, arguments: FitArguments, init_model: Any, ranks: Ranks
    ) -> Model:
        if earlier := self._warm_model(self.warm_start, settings.rounds):
            if init_model is not None:
                raise ValueError("warm_start and init_model both give a model to continue.")
            settings = replace(settings, rounds=settings.rounds - earlier.ensemble.rounds)
        return super()._train(settings, arguments, earlier or init_model, ranks)


@_documented
class GBDTClassifier(_GBDT, Classifier):
    """Gradient boosting for classes: a tree on the gradient, then a Newton step in each leaf.

    Parameters
    ----------
    loss : {"log_loss", "exponential"} or callable, default="log_loss"
        The exponential loss, which is AdaBoost's, is for two classes. A function takes
        ``(y, raw_scores)`` and returns gradients and hessians.
    class_weight : dict or "balanced", optional
        The weight of each label, multiplied into the training rows' weights.
    {parameters_and_attributes}
    {classes}
    """

    decision_function = decision_function
    staged_decision_function = staged_decision_function

    def __init__(
        self,
        *,
        loss: str | Callable[..., Any] = "log_loss",
        class_weight: Mapping[Any, float] | str | None = None,
        learning_rate: float = 0.1,
        n_estimators: int = 100,
        subsample: float = 1.0,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_depth: int | None = 3,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        max_features: float | str | None = None,
        init: str | None = None,
        tree_method: str = "auto",
        max_bins: int = 1023,
        categorical_features: Any = None,
        eval_metric: Any = None,
        n_iter_no_change: int | None = None,
        validation_fraction: float = 0.1,
        tol: float = 1e-4,
        warm_start: bool = False,
        monotone_constraints: Any = None,
        interaction_constraints: Any = None,
        early_stopping_rounds: int | None = None,
        validation: Any = None,
        time_limit: float | None = None,
        tree_learner: str = "serial",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        **aliases: Any,
    ) -> None:
        self._keep(locals())

    estimator_family = GRADIENT_BOOSTING.with_defaults_of(__init__)

    @documented
    def apply(self, X: Any, *, rounds: Rounds = None) -> NDArray[np.int32]:
        """Find the leaf that each row reaches in each tree.

        {takes_rounds}

        Returns
        -------
        ndarray of shape (rows, rounds, outputs)
            Node numbers, as in ``trees_to_dataframe``. Two classes have one output.
        """
        model = self._fitted_model()
        leaves, outputs = model.leaves(X, rounds, self._n_jobs()), model.ensemble.trees_per_round
        return leaves.reshape(len(leaves), leaves.shape[1] // outputs, outputs)


@_documented
class GBDTRegressor(_GBDT, Regressor):
    """Gradient boosting for numbers: a tree on the gradient, then a line search in each leaf.

    Parameters
    ----------
    loss : str or callable, default="squared_error"
        "squared_error", "absolute_error", "huber", "quantile", or any other of bocage's. A
        function takes ``(y, raw_scores)`` and returns gradients and hessians.
    alpha : float or list of float, default=0.9
        The quantiles of the quantile loss, or the share of residuals that Huber's loss squares.
    {parameters_and_attributes}
    """

    def __init__(
        self,
        *,
        loss: str | Callable[..., Any] = "squared_error",
        alpha: float | list[float] = 0.9,
        learning_rate: float = 0.1,
        n_estimators: int = 100,
        subsample: float = 1.0,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_depth: int | None = 3,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        max_features: float | str | None = None,
        init: str | None = None,
        tree_method: str = "auto",
        max_bins: int = 1023,
        categorical_features: Any = None,
        eval_metric: Any = None,
        n_iter_no_change: int | None = None,
        validation_fraction: float = 0.1,
        tol: float = 1e-4,
        warm_start: bool = False,
        monotone_constraints: Any = None,
        interaction_constraints: Any = None,
        early_stopping_rounds: int | None = None,
        validation: Any = None,
        time_limit: float | None = None,
        tree_learner: str = "serial",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        **aliases: Any,
    ) -> None:
        self._keep(locals())

    estimator_family = GRADIENT_BOOSTING.with_defaults_of(__init__)
