"""Leaf-wise boosting on histograms, with the parameters of LightGBM's scikit-learn classes."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bocage.estimators.boosted import Boosted, staged_decision_function
from bocage.estimators.docs import documented, documented_with
from bocage.estimators.peers import booster_of, load_from_peer, save_for_peer
from bocage.estimators.tasks import Classifier, Ranker, Regressor
from bocage.io.lightgbm_format import default_names
from bocage.io.to_lightgbm import objective_name
from bocage.model.model import Answer, Rounds
from bocage.native.lightgbm import prediction
from bocage.native.lightgbm.booster import Booster
from bocage.native.lightgbm.parameters import LIGHTGBM, PARAMETERS, PREDICT_PARAMETERS
from bocage.native.lightgbm.signature import constructor
from bocage.native.lightgbm.strings import parameters_of
from bocage.support.aliases import either
from bocage.support.ranks import Ranks
from bocage.training.boosting.arguments import FitArguments
from bocage.training.boosting.settings import DEFAULT_METRIC, MetricSpec, Settings, as_list

_documented = documented_with(parameters=PARAMETERS, predict_parameters=PREDICT_PARAMETERS)


@_documented
class LGBMModel(Boosted):
    """The base of the three LGBM estimators. By itself it fits numbers.

    Parameters
    ----------
    {parameters_and_attributes}
    """

    importance_type: str

    __init__ = constructor
    estimator_family = LIGHTGBM

    @documented
    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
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
        eval_X: Any = None,
        eval_y: Any = None,
        eval_names: Sequence[str] | None = None,
        eval_metric: MetricSpec | Sequence[MetricSpec] | None = None,
        eval_at: int | Sequence[int] | None = None,
        init_score: ArrayLike | None = None,
        group: ArrayLike | None = None,
        eval_sample_weight: Sequence[ArrayLike | None] | None = None,
        eval_init_score: Sequence[ArrayLike] | None = None,
        eval_group: Sequence[ArrayLike] | None = None,
        categorical_feature: Sequence[str | int] | str = "auto",
        feature_name: Sequence[str] | str = "auto",
        eval_class_weight: Sequence[Any] | None = None,
    ) -> Self:
        """{fit_summary}

        Parameters
        ----------
        {fit_parameters}
        eval_X, eval_y : optional
            A validation set, or tuples of several, in place of `eval_set`.
        eval_names : list of str, optional
            The names of those sets in `evals_result_`; by default "valid_0", "valid_1" and so
            on, and "training" for X and y themselves.
        eval_metric : str, callable or list of them, optional
            Computed before the estimator's `metric`. The first decides early stopping.
        eval_at : int or list of int, optional
            The cut-offs of ranking metrics.
        init_score : array, optional
            LightGBM's name for `offset`. After it, `predict` takes an offset but needs none.
        group : array of shape (queries,), optional
            In place of `qid`, the sizes of consecutive queries.
        eval_sample_weight, eval_init_score, eval_group : list, optional
            The weights, offsets and query sizes of each set in `eval_set`.
        categorical_feature : list of str or int, default="auto"
            Further columns to treat as categories.
        feature_name : list of str, default="auto"
            Names for the columns. A frame with its former names is still matched by those.
        eval_class_weight : list, optional
            The `class_weight` of each set in `eval_set`.
        """
        arguments = FitArguments(
            X=X,
            y=y,
            sample_weight=sample_weight,
            offset=either(offset=offset, init_score=init_score),
            qid=qid,
            groups=groups,
            X_val=X_val,
            y_val=y_val,
            sample_weight_val=sample_weight_val,
            offset_val=offset_val,
            qid_val=qid_val,
            eval_set=either(eval_set=eval_set, eval_X=_paired(eval_X, eval_y)),
            group=group,
            eval_names=eval_names,
            eval_sample_weight=eval_sample_weight,
            eval_group=eval_group,
            eval_offset=eval_init_score,
            eval_class_weight=eval_class_weight,
            feature_names=None if isinstance(feature_name, str) else feature_name,
            needs_offset=init_score is None,
            names={"eval_offset": "eval_init_score"},
        )
        with Ranks.of(comm) as ranks:
            settings = self.estimator_family.settings(vars(self), callbacks)
            settings = _with_fit_settings(settings, eval_metric, eval_at, categorical_feature)
            self.model_ = self._train(settings, arguments, init_model, ranks)
        return self

    @_documented
    def predict(
        self,
        X: Any,
        raw_score: bool = False,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        validate_features: bool = False,
        *,
        offset: ArrayLike | None = None,
        rounds: Rounds = None,
        **kwargs: Any,
    ) -> Any:
        """Predict each row's target, label or ranking score.

        Parameters
        ----------
        {predict_parameters}

        {returns_predictions}
        """
        model = self._fitted_model()
        answer: Answer = "raw" if raw_score else "prediction"
        asked = start_iteration, num_iteration, pred_leaf, pred_contrib, vars(self), kwargs
        return prediction.predict(model, X, answer, offset, rounds, self._n_jobs(), *asked)

    @documented
    def save_model(self, fname: str | os.PathLike[str]) -> None:
        """{save_model}"""
        save_for_peer(self._fitted_model(), fname, "lightgbm")

    @documented
    def load_model(self, fname: str | os.PathLike[str]) -> None:
        """{load_model}"""
        load_from_peer(self, self.estimator_family, fname)

    @property
    def booster_(self) -> Booster:
        """The model as a ``bocage.lightgbm.Booster``. A change to it changes this estimator too."""
        best = {"best_iteration": self.best_iteration_, "best_score": self.best_score_}
        booster: Booster = booster_of(self, Booster, parameters_of, best)
        return booster

    @property
    def objective_(self) -> Any:
        """The objective of the fit: the parameter, or else LightGBM's name for the default."""
        model = self._fitted_model()
        return self.estimator_family.value_of("objective", vars(self)) or objective_name(model)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's number of splits, or their total gain, as `importance_type` says."""
        return prediction.importances(self._fitted_model(), self.importance_type)

    @property
    def feature_name_(self) -> list[str]:
        """The columns' names, or Column_0, Column_1 and so on if they had none."""
        schema = self._fitted_model().schema
        return list(schema.names or default_names(schema.features))

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the columns seen during fit, if any, in LightGBM's type of array."""
        return super().feature_names_in_.astype(str)

    @property
    def n_features_(self) -> int:
        """The number of columns seen during fit."""
        return self.n_features_in_

    @property
    def n_iter_(self) -> int:
        """The number of rounds in the model."""
        return self.n_estimators_


def _with_fit_settings(settings: Settings, metrics: Any, cutoffs: Any, columns: Any) -> Settings:
    """LightGBM takes these three in `fit` too."""
    changes: dict[str, Any] = {}
    if metrics is not None:
        named = [metric for metric in as_list(metrics) if metric is not None]
        changes["metrics"] = named + (as_list(settings.metrics) or [DEFAULT_METRIC])
    if cutoffs is not None:
        own = settings.cutoffs if "cutoffs" in settings.chosen else None
        changes["cutoffs"] = either(**{"eval_at": own, "fit's eval_at": cutoffs})
    if columns is not None and not (isinstance(columns, str) and columns == "auto"):
        both = {"categorical_feature": settings.categorical, "fit's categorical_feature": columns}
        changes["categorical"] = either(**both)
    return replace(settings, **changes) if changes else settings


def _paired(eval_X: Any, eval_y: Any) -> list[tuple[Any, Any]] | None:
    if eval_X is None and eval_y is None:
        return None
    if eval_X is None or eval_y is None:
        raise ValueError("eval_X and eval_y must be passed together.")
    if not isinstance(eval_X, tuple):
        return [(eval_X, eval_y)]
    if not isinstance(eval_y, tuple) or len(eval_y) != len(eval_X):
        raise ValueError(f"eval_X is a tuple of {len(eval_X)} sets, so eval_y must be one too.")
    return list(zip(eval_X, eval_y, strict=True))


@_documented
class LGBMClassifier(LGBMModel, Classifier):
    """Leaf-wise boosting for two classes, many classes or several labels.

    Parameters
    ----------
    {parameters_and_attributes}
    {classes}
    """

    staged_decision_function = staged_decision_function

    @_documented
    def predict_proba(
        self,
        X: Any,
        raw_score: bool = False,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        validate_features: bool = False,
        *,
        offset: ArrayLike | None = None,
        rounds: Rounds = None,
        **kwargs: Any,
    ) -> Any:
        """Predict the probability of each class.

        Parameters
        ----------
        {predict_parameters}

        {returns_probabilities}
        """
        model = self._fitted_model()
        answer: Answer = "raw" if raw_score else "probabilities"
        asked = start_iteration, num_iteration, pred_leaf, pred_contrib, vars(self), kwargs
        return prediction.predict(model, X, answer, offset, rounds, self._n_jobs(), *asked)

    @_documented
    def decision_function(
        self,
        X: Any,
        *,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        offset: ArrayLike | None = None,
        rounds: Rounds = None,
    ) -> Any:
        """Compute the raw scores, as `predict` does with `raw_score`.

        Parameters
        ----------
        {X}
        start_iteration, num_iteration : int, optional
            As in `predict`.
        {offset}
        {rounds}

        {returns_scores}
        """
        model = self._fitted_model()
        asked = start_iteration, num_iteration, False, False, vars(self)
        return prediction.predict(model, X, "raw", offset, rounds, self._n_jobs(), *asked)


@_documented
class LGBMRegressor(LGBMModel, Regressor):
    """Leaf-wise boosting for one numeric target or several.

    Parameters
    ----------
    {parameters_and_attributes}
    """


@_documented
class LGBMRanker(LGBMModel, Ranker):
    """Leaf-wise boosting that orders the rows of each query (LambdaMART).

    Parameters
    ----------
    {parameters_and_attributes}
    """
