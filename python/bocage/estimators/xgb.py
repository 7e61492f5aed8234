"""Second-order boosting, with the parameters of XGBoost's scikit-learn classes."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bocage.callbacks import EvaluationMonitor, History
from bocage.estimators.boosted import Boosted, decision_function, staged_decision_function
from bocage.estimators.docs import documented, documented_with
from bocage.estimators.peers import booster_of, load_from_peer, save_for_peer
from bocage.estimators.tasks import Classifier, Ranker, Regressor, task_of
from bocage.model import Model
from bocage.model.inspection import shares
from bocage.model.model import Answer, Rounds
from bocage.native.rounds import best_scores
from bocage.native.xgboost.booster import Booster
from bocage.native.xgboost.documents import feature_types, parameters_of
from bocage.native.xgboost.features import without_qid
from bocage.native.xgboost.parameters import OF_ESTIMATORS, PARAMETERS, PREDICT_PARAMETERS, XGBOOST
from bocage.native.xgboost.prediction import chosen_rounds, importance_scores
from bocage.native.xgboost.signature import constructor
from bocage.support.aliases import either
from bocage.support.parameters import seed_from
from bocage.support.ranges import FLAG, Whole
from bocage.support.ranks import Ranks
from bocage.training.boosting.arguments import FitArguments
from bocage.training.boosting.settings import MetricSpec, as_list

_documented = documented_with(
    parameters=PARAMETERS,
    predict_parameters=PREDICT_PARAMETERS,
    attributes="""\
coef_, intercept_ : ndarray
    The linear booster's coefficients, by output if there are several, and its intercepts.
{boosted_attributes}""",
)

_NAMES_OF_LISTS = {
    "eval_sample_weight": "sample_weight_eval_set",
    "eval_offset": "base_margin_eval_set",
}


@_documented
class XGBModel(Boosted):
    """The base of the three XGB estimators. By itself it fits numbers.

    Parameters
    ----------
    {parameters_and_attributes}
    """

    importance_type: str | None

    __init__ = constructor
    estimator_family = XGBOOST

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
        verbose: bool | int = False,
        base_margin: ArrayLike | None = None,
        xgb_model: Any = None,
        group: ArrayLike | None = None,
        sample_weight_eval_set: Sequence[ArrayLike | None] | None = None,
        base_margin_eval_set: Sequence[ArrayLike] | None = None,
        eval_qid: Sequence[ArrayLike] | None = None,
        eval_group: Sequence[ArrayLike] | None = None,
        feature_weights: ArrayLike | None = None,
    ) -> Self:
        """{fit_summary}

        Parameters
        ----------
        {fit_parameters}
        verbose : bool or int, default=False
            Print the validation metrics after every round, or every this many.
        base_margin, xgb_model : optional
            XGBoost's names for `offset` and `init_model`. After `base_margin`, `predict` takes
            one but needs none.
        group : array of shape (queries,), optional
            In place of `qid`, the sizes of consecutive queries. With neither, a ranker takes the
            column "qid" out of X, and out of each frame in `eval_set`.
        sample_weight_eval_set, base_margin_eval_set, eval_qid, eval_group : list, optional
            The weights, offsets, query ids and query sizes of each set in `eval_set`.
        feature_weights : array of shape (features,), optional
            In place of the estimator's `feature_weights`.
        """
        parameters: Mapping[str, Any] = vars(self)
        if feature_weights is not None:
            if parameters.get("feature_weights") is not None:
                raise ValueError("feature_weights is given twice. Use the one in the constructor.")
            parameters = {**parameters, "feature_weights": feature_weights}
        if task_of(self) == "ranking" and qid is None and group is None:
            X, qid = without_qid(X)
            if qid is not None and isinstance(eval_set, list) and not (eval_qid or eval_group):
                eval_qid = [without_qid(rows)[1] for rows, _ in eval_set]
                eval_set = [(without_qid(rows)[0], labels) for rows, labels in eval_set]
        arguments = FitArguments(
            X=X,
            y=y,
            sample_weight=sample_weight,
            offset=_offset(offset, base_margin),
            qid=qid,
            groups=groups,
            X_val=X_val,
            y_val=y_val,
            sample_weight_val=sample_weight_val,
            offset_val=offset_val,
            qid_val=qid_val,
            eval_set=eval_set,
            group=group,
            eval_qid=eval_qid,
            eval_group=eval_group,
            eval_sample_weight=sample_weight_eval_set,
            eval_offset=base_margin_eval_set,
            needs_offset=base_margin is None,
            names=_NAMES_OF_LISTS,
        )
        if period := (FLAG | Whole(0)).check("verbose", verbose or 0):
            callbacks = [*as_list(callbacks), EvaluationMonitor(period=period)]
        init_model = either(init_model=init_model, xgb_model=xgb_model)
        with Ranks.of(comm) as ranks:
            settings = self.estimator_family.settings(parameters, callbacks)
            self.model_ = self._train(settings, arguments, init_model, ranks)
        return self

    @_documented
    def predict(
        self,
        X: Any,
        *,
        output_margin: bool = False,
        base_margin: ArrayLike | None = None,
        iteration_range: tuple[int, int] | None = None,
        validate_features: bool = True,
        offset: ArrayLike | None = None,
        rounds: Rounds = None,
    ) -> Any:
        """Predict each row's target, label or ranking score.

        Parameters
        ----------
        {X}
        output_margin : bool, default=False
            Return scores before the link.
        {predict_parameters}

        {returns_predictions}
        """
        model, offset = self._fitted_model(), _offset(offset, base_margin)
        answer: Answer = "raw" if output_margin else "prediction"
        rounds = chosen_rounds(model, rounds, iteration_range)
        return model.predict(X, answer, offset, rounds, self._n_jobs())

    @_documented
    def apply(
        self, X: Any, iteration_range: tuple[int, int] | None = None, *, rounds: Rounds = None
    ) -> np.ndarray:
        """Find the leaf that each row reaches in each tree.

        Parameters
        ----------
        {X}
        iteration_range : (int, int), optional
            XGBoost's name for `rounds`.
        {rounds}

        Returns
        -------
        ndarray of shape (rows, trees)
            Node numbers, as in ``trees_to_dataframe``. A converted model keeps its source's.
            One tree gives a flat array, as in XGBoost.
        """
        model = self._fitted_model()
        leaves = model.leaves(X, chosen_rounds(model, rounds, iteration_range), self._n_jobs())
        return leaves.ravel() if leaves.shape[1] == 1 else leaves

    @documented
    def save_model(self, fname: str | os.PathLike[str]) -> None:
        """{save_model}"""
        save_for_peer(self._fitted_model(), fname, "xgboost")

    @documented
    def load_model(self, fname: str | os.PathLike[str] | bytes | bytearray) -> None:
        """{load_model}"""
        load_from_peer(self, self.estimator_family, fname)
        schema = self.model_.schema
        if schema.declared or schema.coded:  # a further fit on an array could not tell otherwise
            self.feature_types = feature_types(schema)

    def get_booster(self) -> Booster:
        """Give the model as a ``bocage.xgboost.Booster``.

        Returns
        -------
        Booster
            A change to it, such as ``set_attr`` or ``update``, changes this estimator too.
        """
        booster: Booster = booster_of(self, Booster, parameters_of, {})
        return booster

    def get_xgb_params(self) -> dict[str, Any]:
        """Give the parameters that XGBoost's engine has too.

        Returns
        -------
        dict
            `get_params` without functions, our own parameters, and those that XGBoost keeps to
            its estimators, such as `n_estimators`. None means the default.
        """
        parameters = {
            name: value
            for name, value in self.estimator_family.own_values(vars(self)).items()
            if name not in OF_ESTIMATORS and not callable(value)
        }
        if hasattr(generator := parameters.get("random_state"), "bytes"):
            parameters["random_state"] = seed_from(generator) % 2**31
        return parameters

    def evals_result(self) -> History:
        """Give each metric after each round.

        Returns
        -------
        dict
            `evals_result_`, whose sets are "validation_0", "validation_1" and so on.
        """
        return self.evals_result_

    @property
    def best_iteration(self) -> int:
        """The best round, counted from 0. It is the model's last."""
        return self.best_iteration_ - 1

    @property
    def best_score(self) -> float:
        """The deciding metric at the best round."""
        model = self._fitted_model()
        if "deciding_metric" not in model.attributes:
            raise AttributeError("best_score needs validation data.")
        data, metric = model.attributes["deciding_metric"]
        return best_scores(model)[data][metric]

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of `importance_type`; if linear, of ``abs(coef_.T)``."""
        model = self._fitted_model()
        if model.ensemble.coefficients.size:
            return shares(np.abs(_coefficients(model).T))
        return shares(importance_scores(model, self.importance_type or "gain"))

    @property
    def coef_(self) -> np.ndarray:
        """The linear booster's coefficients: (features,), or (outputs, features)."""
        return _coefficients(self._fitted_model())

    @property
    def intercept_(self) -> np.ndarray:
        """The raw score of each output before any tree or coefficient is added."""
        return np.array(self._fitted_model().ensemble.base_scores)


def _offset(offset: Any, base_margin: Any) -> Any:
    return offset if base_margin is None else either(offset=offset, base_margin=base_margin)


def _coefficients(model: Model) -> np.ndarray:
    ensemble = model.ensemble
    if not ensemble.coefficients.size:
        raise AttributeError("Only a model with booster='gblinear' has coef_.")
    coefficients = np.array(ensemble.coefficients).reshape(ensemble.outputs, -1)
    return coefficients[0] if ensemble.outputs == 1 else coefficients


@_documented
class XGBClassifier(XGBModel, Classifier):
    """Second-order boosting for two classes, many classes or several labels.

    Parameters
    ----------
    {parameters_and_attributes}
    {classes}
    """

    decision_function = decision_function
    staged_decision_function = staged_decision_function

    @_documented
    def predict_proba(
        self,
        X: Any,
        *,
        base_margin: ArrayLike | None = None,
        iteration_range: tuple[int, int] | None = None,
        validate_features: bool = True,
        offset: ArrayLike | None = None,
        rounds: Rounds = None,
    ) -> Any:
        """Predict the probability of each class.

        Parameters
        ----------
        {X}
        {predict_parameters}

        {returns_probabilities}
        """
        model, offset = self._fitted_model(), _offset(offset, base_margin)
        rounds = chosen_rounds(model, rounds, iteration_range)
        return model.predict(X, "probabilities", offset, rounds, self._n_jobs())


@_documented
class XGBRegressor(XGBModel, Regressor):
    """Second-order boosting for one numeric target or several.

    Parameters
    ----------
    {parameters_and_attributes}
    """


@_documented
class XGBRanker(XGBModel, Ranker):
    """Second-order boosting that orders the rows of each query (LambdaMART).

    Parameters
    ----------
    {parameters_and_attributes}
    """

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        qid: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        metric: MetricSpec = "ndcg",
    ) -> float:
        if qid is None:
            X, qid = without_qid(X)
        if qid is None:
            raise ValueError("score needs each row's query. Pass qid, or give X a column 'qid'.")
        return super().score(X, y, sample_weight, qid=qid, offset=offset, metric=metric)
