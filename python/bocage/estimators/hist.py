"""Histogram boosting with the parameters of scikit-learn's `HistGradientBoosting*`."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.metrics import check_scoring

from bocage import _core
from bocage.estimators.boosted import Boosted, decision_function, staged_decision_function
from bocage.estimators.docs import documented_with
from bocage.estimators.hist_scores import ScoreWatcher
from bocage.estimators.members import partial_dependence_by_recursion
from bocage.estimators.sklearn_trees import histogram_nodes
from bocage.estimators.tasks import Classifier, Regressor
from bocage.model import Model
from bocage.support.ranges import FLAG, FRACTION, NON_NEGATIVE, NONE, SHARE, OneOf, Whole
from bocage.support.ranks import Ranks
from bocage.training.boosting.arguments import FitArguments
from bocage.training.boosting.common_parameters import COMMON_PARAMETERS
from bocage.training.boosting.family import Convert, Family
from bocage.training.boosting.hooks import Hooks
from bocage.training.boosting.run import SCORES
from bocage.training.boosting.settings import Settings, as_list
from bocage.training.tree_limits import MAX_DEPTH

_MOST_ROWS_WITHOUT_STOPPING = 10_000
_GROUP_SIZES = {"no_interactions": 1, "pairwise": 2}
_NOT_OFFERED = ("n_estimators", "subsample", "monotone_constraints", "interaction_constraints")


def _with_its_quantile(settings: Settings, parameters: Mapping[str, Any]) -> Settings:
    if settings.loss == "quantile" and parameters["quantile"] is None:
        raise ValueError("loss='quantile' needs a quantile, such as quantile=0.9.")
    return settings


HISTOGRAM_BOOSTING = Family(
    fixed={
        "convention": "sklearn",
        "poisson_damping": 0,
        "min_child_hessian": 1e-3,
        "max_one_hot": 0,
        "max_category_set": _core.MAX_CATEGORIES,
        "category_smoothing": 10,
    },
    parameters={
        **{name: rule for name, rule in COMMON_PARAMETERS.items() if name not in _NOT_OFFERED},
        "loss": "loss",
        "quantile": "quantiles",
        "class_weight": "class_weight",
        "max_iter": Convert("rounds", Whole(1)),
        "max_leaf_nodes": Convert("max_leaves", Whole(2) | NONE, lambda leaves: leaves or 0),
        "max_depth": Convert("max_depth", MAX_DEPTH, lambda depth: depth or 0),
        "min_samples_leaf": Convert("min_child_rows", Whole(1)),
        "l2_regularization": "l2",
        "max_features": Convert("features_per_node", SHARE),
        "max_bins": "max_bins",
        "categorical_features": "categorical",
        "monotonic_cst": "monotone",
        "interaction_cst": "interactions",
    },
    aliases={
        "objective": "loss",
        "n_estimators": "max_iter",
        "monotone_constraints": "monotonic_cst",
        "interaction_constraints": "interaction_cst",
    },
    takes_none=frozenset({"max_leaf_nodes"}),
    adjust=_with_its_quantile,
    loss_parameters={"name": "loss", "quantiles": "quantile"},
)

_documented = documented_with(
    parameters="""\
learning_rate : float, default=0.1
    Each tree's values are multiplied by this.
max_iter : int, default=100
    The most rounds.
max_leaf_nodes : int or None, default=31
    The most leaves in a tree. The leaf with the best split is split first.
max_depth : int, optional
    The greatest depth of a tree.
min_samples_leaf : int, default=20
    The fewest rows in a leaf.
l2_regularization : float, default=0
    The L2 penalty on leaf values.
max_features : float, default=1.0
    The share of features that each node tries, rounded up.
max_bins : int, default=255
    The most bins of a feature, besides that of missing values.
categorical_features : list of str, int or bool, default="from_dtype"
    Further columns to treat as categories. Text and categorical columns always are.
warm_start : bool, default=False
    Keep the fitted rounds, and add more until there are `max_iter`.
early_stopping : bool or "auto", default="auto"
    Stop once the score stalls, and keep every round. "auto" does so above 10,000 rows, or if there
    is validation data.
scoring : str, callable or None, default="loss"
    The score: minus the loss, one of scikit-learn's scorers, or with None the `score` method.
validation_fraction : float, int or None, default=0.1
    The share or number of rows held out to be scored, unless there is other validation data. With
    None the training rows are scored.
n_iter_no_change, tol : default=10 and 1e-7
    The score has stalled when this many rounds fail to beat the one before them by more than `tol`.
{common_parameters}""",
    constraints="""\
monotonic_cst : list or dict, optional
    1 where predictions may only rise with a feature, -1 where they may only fall, else 0.
interaction_cst : list of lists, "pairwise" or "no_interactions", optional
    Groups of columns, by name or position. A path from root to leaf stays within one group.""",
    attributes="""\
n_iter_ : int
    The number of rounds in the model.
train_score_, validation_score_ : ndarray of shape (n_iter_ + 1,)
    The score before the first round and after each. Empty without `early_stopping`.
{column_attributes}""",
)


class _HistGradientBoosting(Boosted):
    warm_start: bool
    early_stopping: bool | str
    scoring: Any
    validation_fraction: float | None
    n_iter_no_change: int
    tol: float

    _compute_partial_dependence_recursion = partial_dependence_by_recursion

    def _train(
        self, settings: Settings, arguments: FitArguments, init_model: Any, ranks: Ranks
    ) -> Model:
        settings, init_model = self._warm_started(self.warm_start, settings, init_model)
        if self.warm_start and isinstance(init_model, Model):
            # Another seed would hold out rows that the earlier rounds were trained on.
            settings = replace(settings, seed=init_model.attributes.get("seed", settings.seed))
        data = arguments.training_data()
        rows, features = data.X.shape
        rows = ranks.total(rows) if settings.tree_learner == "data" else rows
        if settings.features_per_node < 1 and features > 0:
            share = math.ceil(settings.features_per_node * features) / features
            settings = replace(settings, features_per_node=share)
        if isinstance(settings.interactions, str) and settings.interactions in _GROUP_SIZES:
            size = min(_GROUP_SIZES[settings.interactions], features)
            settings = replace(
                settings, interactions=[*itertools.combinations(range(features), size)]
            )
        has_validation = settings.validation is not None or arguments.validation_data(data)
        if self._stops_early(settings, rows, bool(has_validation)):
            settings = self._with_stopping(settings, rows)
        model = super()._train(settings, arguments, init_model, ranks)
        return replace(model, attributes={**model.attributes, "seed": settings.seed})

    def _stops_early(self, settings: Settings, rows: int, has_validation: bool) -> bool:
        wanted = (OneOf("auto") | FLAG).check("early_stopping", self.early_stopping)
        if settings.patience or Hooks(as_list(settings.callbacks)).early_stopping:
            if wanted is True:
                raise ValueError(
                    "early_stopping=True and early_stopping_rounds, or its callback, are two rules "
                    "for when to stop. Give only one."
                )
            return False
        return has_validation or rows > _MOST_ROWS_WITHOUT_STOPPING if wanted == "auto" else wanted

    def _with_stopping(self, settings: Settings, rows: int) -> Settings:
        held_out = (Whole(1, rows - 1) | FRACTION | NONE).check(
            "validation_fraction", self.validation_fraction
        )
        watcher = ScoreWatcher(
            None if self.scoring == "loss" else check_scoring(self, self.scoring),
            Whole(1).check("n_iter_no_change", self.n_iter_no_change),
            NON_NEGATIVE.check("tol", self.tol),
        )
        return replace(
            settings,
            fallback_validation=held_out / rows if isinstance(held_out, int) else held_out,
            callbacks=[*as_list(settings.callbacks), watcher],
        )

    def _scores(self, name: str) -> np.ndarray:
        model = self._fitted_model()
        scores = model.attributes.get(SCORES, {}).get(name, [])
        return np.array(scores[: model.ensemble.rounds + 1], dtype=np.float64)

    @property
    def n_iter_(self) -> int:
        """The number of rounds in the model."""
        return self._fitted_model().ensemble.rounds

    @property
    def n_trees_per_iteration_(self) -> int:
        """The number of trees in a round."""
        return self._fitted_model().ensemble.trees_per_round

    @property
    def do_early_stopping_(self) -> bool:
        """Whether the rounds were scored for `early_stopping`."""
        return len(self.train_score_) > self.n_iter_

    @property
    def train_score_(self) -> np.ndarray:
        """The score on the training rows. A scorer is given at most 10,000 of them."""
        return self._scores("training")

    @property
    def validation_score_(self) -> np.ndarray:
        """The score on the validation data."""
        return self._scores("validation")

    @property
    def is_categorical_(self) -> np.ndarray | None:
        """Which columns are categories, or None if none is."""
        schema = self._fitted_model().schema
        return np.isin(np.arange(schema.features), list(schema.levels)) if schema.levels else None

    # `shap.TreeExplainer` reads a model of this kind through these two.
    @property
    def _baseline_prediction(self) -> np.ndarray:
        return np.array([self._fitted_model().ensemble.base_scores])

    @property
    def _predictors(self) -> list[list[Any]]:
        model = self._fitted_model()
        trees = [SimpleNamespace(nodes=histogram_nodes(nodes, model)) for nodes in model.nodes()]
        step = model.ensemble.trees_per_round
        return [trees[first : first + step] for first in range(0, len(trees), step)]


@_documented
class HistGradientBoostingClassifier(_HistGradientBoosting, Classifier):
    """Leaf-wise boosting on histograms for classes, with scikit-learn's parameters.

    Parameters
    ----------
    loss : "log_loss" or callable, default="log_loss"
        A function takes ``(y, raw_scores)`` and returns gradients and hessians.
    class_weight : dict or "balanced", optional
        The weight of each label, multiplied into the training rows' weights.
    {parameters_and_attributes}
    {classes}
    """

    decision_function = decision_function
    staged_decision_function = staged_decision_function

    def __init__(
        self,
        loss: str | Callable[..., Any] = "log_loss",
        *,
        class_weight: Mapping[Any, float] | str | None = None,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        max_leaf_nodes: int | None = 31,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        max_bins: int = 255,
        categorical_features: Any = "from_dtype",
        monotonic_cst: Any = None,
        interaction_cst: Any = None,
        warm_start: bool = False,
        early_stopping: bool | str = "auto",
        scoring: str | Callable[..., float] | None = "loss",
        validation_fraction: float | None = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-7,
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

    estimator_family = HISTOGRAM_BOOSTING.with_defaults_of(__init__)


@_documented
class HistGradientBoostingRegressor(_HistGradientBoosting, Regressor):
    """Leaf-wise boosting on histograms for numbers, with scikit-learn's parameters.

    Parameters
    ----------
    loss : str or callable, default="squared_error"
        "squared_error", "absolute_error", "gamma", "poisson", "quantile", or any other of
        bocage's. A function takes ``(y, raw_scores)`` and returns gradients and hessians.
    quantile : float or list of float, optional
        The quantiles of the quantile loss.
    {parameters_and_attributes}
    """

    def __init__(
        self,
        loss: str | Callable[..., Any] = "squared_error",
        *,
        quantile: float | list[float] | None = None,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        max_leaf_nodes: int | None = 31,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        max_bins: int = 255,
        categorical_features: Any = "from_dtype",
        monotonic_cst: Any = None,
        interaction_cst: Any = None,
        warm_start: bool = False,
        early_stopping: bool | str = "auto",
        scoring: str | Callable[..., float] | None = "loss",
        validation_fraction: float | None = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-7,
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

    estimator_family = HISTOGRAM_BOOSTING.with_defaults_of(__init__)


# shap and scikit-learn's own tools choose by `isinstance` how to read a model.
ensemble.HistGradientBoostingClassifier.register(HistGradientBoostingClassifier)
ensemble.HistGradientBoostingRegressor.register(HistGradientBoostingRegressor)
