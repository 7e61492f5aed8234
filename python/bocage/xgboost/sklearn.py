"""The names of `xgboost.sklearn`."""

from bocage.estimators.xgb import XGBClassifier, XGBModel, XGBRanker, XGBRegressor
from bocage.estimators.xgb_forest import XGBRFClassifier, XGBRFRegressor

__all__ = [
    "XGBClassifier",
    "XGBModel",
    "XGBRFClassifier",
    "XGBRFRegressor",
    "XGBRanker",
    "XGBRegressor",
]
