"""Friedman's gradient boosting, with the parameters of scikit-learn's `GradientBoosting*`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import ensemble

from bocage import _core
from bocage.estimators import members
from bocage.estimators.base import with_model
from bocage.estimators.boosted import Boosted, decision_function, staged_decision_function
from bocage.estimators.docs import documented, documented_with
from bocage.estimators.gbdt_start import (
    StartedModel,
    constant_start,
    fit_start,
    with_offsets_from,
)
from bocage.estimators.tasks import Classifier, Regressor, task_of
from bocage.model import Model
from bocage.model.attributes import NODE_NUMBERS, START
from bocage.model.document import changed_ensemble
from bocage.model.model import Rounds
from bocage.support.aliases import conflict
from bocage.support.ranges import FRACTION, Whole
from bocage.support.ranks import Ranks
from bocage.training.boosting.arguments import FitArguments
from bocage.training.boosting.common_parameters import COMMON_PARAMETERS, quantiles_or_width
from bocage.training.boosting.family import Choice, Convert, Family, Refused
from bocage.training.boosting.fitting import train_booster
from bocage.training.boosting.loss_curve import LEFT_OUT_LOSSES, TRAINING_LOSSES
from bocage.training.boosting.settings import Settings, as_list
from bocage.training.boosting.trainer import Audience
from bocage.training.tree_limits import MAX_DEPTH, MIN_SAMPLES_LEAF, feature_count

_OOB_HINT = "Fit it with a subsample below 1."


def _max_leaf_nodes(name: str, leaves: Any) -> dict[str, Any]:
    return {"max_leaves": Whole(2).check(name, leaves), "growth": "leaf_wise"}


def _init(name: str, init: Any) -> dict[str, Any]:
    Refused("Only fit takes an estimator. Pass its raw scores as offset.", ("zero",)).check(
        name, init
    )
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
        "ccp_alpha": "leaf_cost",
        "max_features": "max_features",
        "tree_method": Choice({method: {"step": method} for method in ("auto", "exact", "hist")}),
        "max_bins": "max_bins",
        "categorical_features": "categorical",
        "eval_metric": "metrics",
        "tol": "min_improvement",
    },
    aliases={"objective": "loss"},
    inert=frozenset({"criterion"}),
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
ccp_alpha : float, default=0
    The cost of a leaf, in that error, for minimal cost-complexity pruning.
max_features : int, float, "sqrt" or "log2", optional
    The number or share of features that each node tries. By default, all.
init : estimator or "zero", optional
    Start from the predictions of a clone of this estimator, or from a raw score of 0, and not from
    the best constant. A model with an estimator in it can be pickled, but not saved or exported.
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
    init: Any
    learning_rate: float
    max_features: Any
    criterion = "deprecated"  # as in scikit-learn, where shap reads it

    __len__ = members.count_members
    __getitem__ = members.member_at
    __iter__ = members.each_member
    __bool__ = members.always_true

    @documented
    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        monitor: Callable[[int, Any, dict[str, Any]], bool] | None = None,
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
        monitor : callable, optional
            Called after each round with its number, a fitted estimator of the rounds so far, and a
            dict of ``X``, ``y`` and ``sample_weight``. It stops training by returning True.
        """
        if monitor is not None:
            data = {"X": X, "y": y, "sample_weight": sample_weight}
            callbacks = [
                *as_list(callbacks),
                lambda env: monitor(env.iteration, env.model.snapshot(), data),
            ]
        return super().fit(
            X,
            y,
            sample_weight,
            X_val=X_val,
            y_val=y_val,
            sample_weight_val=sample_weight_val,
            eval_set=eval_set,
            offset=offset,
            offset_val=offset_val,
            qid=qid,
            qid_val=qid_val,
            groups=groups,
            callbacks=callbacks,
            init_model=init_model,
            comm=comm,
        )

    def set_params(self, **parameters: Any) -> Self:
        prefix = "init__"
        of_init = {name: parameters.pop(name) for name in [*parameters] if name.startswith(prefix)}
        super().set_params(**parameters)
        if of_init:
            self.init.set_params(**{name[len(prefix) :]: each for name, each in of_init.items()})
        return self

    def _compute_partial_dependence_recursion(self, grid: Any, features: Any) -> Any:
        if isinstance(self._fitted_model(), StartedModel):
            raise ValueError("Recursion would leave out the estimator in init. Set method='brute'.")
        return members.partial_dependence_by_recursion(self, grid, features)

    def _settings(self, callbacks: Any) -> Settings:
        # The trees of an estimator as `init` start from 0, under its raw scores as their offset.
        changes = {"init": "zero"} if self._starts_from_estimator() else {}
        return self.estimator_family.settings(vars(self) | changes, callbacks)

    def _starts_from_estimator(self) -> bool:
        return not isinstance(self.init, str | None)

    def _train(
        self, settings: Settings, arguments: FitArguments, init_model: Any, ranks: Ranks
    ) -> Model:
        settings, init_model = self._warm_started(self.warm_start, settings, init_model)
        task = task_of(self)
        if isinstance(init_model, StartedModel):
            start = init_model.attributes[START]
        elif not self._starts_from_estimator():
            return super()._train(settings, arguments, init_model, ranks)
        elif init_model is None:
            start = fit_start(self.init, task, settings, arguments, ranks)
        else:
            raise ValueError(
                "init is an estimator, but the model to continue did not start from it."
            )
        started = partial(StartedModel.of, start=start)
        audience = Audience(self.get_params, lambda model: with_model(self, started(model)))
        return started(
            train_booster(
                task,
                settings,
                with_offsets_from(start, arguments),
                init_model,
                ranks,
                audience,
                lambda model: self._keep_model(started(model)),
            )
        )

    def _each_tree(self, model: Model) -> Iterator[Model]:
        """As in scikit-learn, a tree's values are those before the learning rate."""
        for tree, numbers in model.numbered_trees():
            weight = tree.weight / (self.learning_rate or 1)
            alone = changed_ensemble(
                model.ensemble,
                trees=[members.changed_tree(tree, first_output=0, weight=weight)],
                base_scores=[0.0] * tree.width,
                trees_per_round=1,
                link=_core.Link.identity,
            )
            attributes = {} if numbers is None else {NODE_NUMBERS: numbers}
            yield Model(alone, model.schema, loss={"name": "squared_error"}, attributes=attributes)

    def _losses(self, name: str, hint: str) -> NDArray[np.float64]:
        """scikit-learn gives the squared error itself, and for two classes the deviance."""
        model = self._fitted_model()
        if TRAINING_LOSSES not in model.attributes:
            hint = (
                "Only a fit by this version, on one of scikit-learn's losses, records them. Pass "
                "eval_set=[(X, y)] and read evals_result_."
            )
        factor = 2 if model.loss.get("name") in ("squared_error", "log_loss") else 1
        return np.asarray(factor * self._fitted_attribute(name, hint))

    @property
    def estimators_(self) -> NDArray[np.object_]:
        """The trees, by round and output, as scikit-learn's regression trees with a `tree_`."""
        parameters = partial(members.tree_parameters, self, criterion="squared_error")
        found = members.members_of(self, parameters, self._each_tree, self.learning_rate)
        trees = np.fromiter(found, object, len(found))
        trees.flags.writeable = False  # since the model would not follow
        return trees.reshape(-1, self.n_trees_per_iteration_)

    @property
    def init_(self) -> Any:
        """The estimator whose predictions the trees are added to, or "zero"."""
        model = self._fitted_model()
        if isinstance(model, StartedModel):
            return model.attributes[START].estimator
        if self.init == "zero" and not model.ensemble.base_scores.any():
            return "zero"
        without_trees = replace(model, ensemble=model.ensemble.first_rounds(0), attributes={})
        return constant_start(model) or with_model(self, without_trees)

    @property
    def train_score_(self) -> NDArray[np.float64]:
        """The loss after each round, on the rows that it was fitted to."""
        return self._losses(TRAINING_LOSSES, "")[1:]

    @property
    def oob_scores_(self) -> NDArray[np.float64]:
        """The loss after each round, on the rows that its sample left out."""
        return self._losses(LEFT_OUT_LOSSES, _OOB_HINT)[1:]

    @property
    def oob_score_(self) -> float:
        """The last of `oob_scores_`."""
        return float(self._losses(LEFT_OUT_LOSSES, _OOB_HINT)[-1])

    @property
    def oob_improvement_(self) -> NDArray[np.float64]:
        """By how much each of `oob_scores_` is below the one before it."""
        return -np.diff(self._losses(LEFT_OUT_LOSSES, _OOB_HINT))

    @property
    def n_trees_per_iteration_(self) -> int:
        """The number of trees in a round."""
        return self._fitted_model().ensemble.trees_per_round

    @property
    def max_features_(self) -> int:
        """The number of features that each node tries."""
        return feature_count(self.max_features, self.n_features_in_)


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
        ccp_alpha: float = 0.0,
        max_features: float | str | None = None,
        init: Any = None,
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
        ccp_alpha: float = 0.0,
        max_features: float | str | None = None,
        init: Any = None,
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


# shap and scikit-learn's own tools choose by `isinstance` how to read a model.
ensemble.GradientBoostingClassifier.register(GBDTClassifier)
ensemble.GradientBoostingRegressor.register(GBDTRegressor)
