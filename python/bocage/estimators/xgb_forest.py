"""XGBoost's random forests: one round of many trees, fitted to the same gradients."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bocage.estimators.docs import documented_with
from bocage.estimators.xgb import XGBClassifier, XGBRegressor
from bocage.training.boosting.settings import Settings, check_setting

_BOOSTING = XGBRegressor.estimator_family

_documented = documented_with(
    parameters="""\
learning_rate : float, default=1
    The mean of the trees is multiplied by this.
subsample : float, default=0.8
    The share of rows that each tree is fitted on, drawn without replacement.
colsample_bynode : float, default=0.8
    The share of features that each node tries.
reg_lambda : float, default=0.00001
    The L2 penalty on leaf values.
**parameters
    Those of the other XGB classes. Here `n_estimators` is the number of trees."""
)


def _refuse_early_stopping(patience: Any) -> None:
    if patience:
        raise NotImplementedError(
            "A random forest is one round, so early_stopping_rounds has nothing to stop. "
            "Choose n_estimators instead."
        )


def _as_one_round(settings: Settings, parameters: Mapping[str, Any]) -> Settings:
    _refuse_early_stopping(settings.patience)
    if settings.step == "linear":
        raise ValueError("A random forest is made of trees. Leave booster='gblinear' out.")
    settings.warn_if_chosen(["trees_per_output"], "here, where n_estimators counts the trees")
    trees = check_setting("trees_per_output", settings.rounds, settings.name("rounds"))
    return replace(_BOOSTING.adjust(settings, parameters), rounds=1, trees_per_output=trees)


def _init(
    self: Any,
    *,
    learning_rate: float = 1.0,
    subsample: float = 0.8,
    colsample_bynode: float = 0.8,
    reg_lambda: float = 1e-5,
    **parameters: Any,
) -> None:
    _refuse_early_stopping(parameters.get("early_stopping_rounds"))
    XGBRegressor.__init__(  # which is the classifier's too
        self,
        learning_rate=learning_rate,
        subsample=subsample,
        colsample_bynode=colsample_bynode,
        reg_lambda=reg_lambda,
        **parameters,
    )


def _get_xgb_params(self: Any) -> dict[str, Any]:
    """Give the parameters that XGBoost's engine has too.

    Returns
    -------
    dict
        As for a booster, with `n_estimators` as `num_parallel_tree`.
    """
    trees = _FOREST.value_of("n_estimators", vars(self))
    return {**XGBRegressor.get_xgb_params(self), "num_parallel_tree": trees}


_FOREST = replace(
    _BOOSTING,
    defaults={**_BOOSTING.defaults, **_BOOSTING.with_defaults_of(_init).defaults},
    adjust=_as_one_round,
)


@_documented
class XGBRFClassifier(XGBClassifier):
    """A random forest of XGBoost's trees, for two classes, many classes or several labels.

    Parameters
    ----------
    {parameters_and_attributes}
    {classes}
    """

    __init__ = _init
    estimator_family = _FOREST
    get_xgb_params = _get_xgb_params


@_documented
class XGBRFRegressor(XGBRegressor):
    """A random forest of XGBoost's trees, for one numeric target or several.

    Parameters
    ----------
    {parameters_and_attributes}
    """

    __init__ = _init
    estimator_family = _FOREST
    get_xgb_params = _get_xgb_params
