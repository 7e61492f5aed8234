"""The estimators of `sklearn.ensemble`, under its names."""

from bocage.estimators.bagging import BaggingClassifier, BaggingRegressor
from bocage.estimators.forest import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from bocage.estimators.gbdt import GBDTClassifier as GradientBoostingClassifier
from bocage.estimators.gbdt import GBDTRegressor as GradientBoostingRegressor
from bocage.estimators.hist import HistGradientBoostingClassifier, HistGradientBoostingRegressor

__all__ = [
    "BaggingClassifier",
    "BaggingRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "HistGradientBoostingClassifier",
    "HistGradientBoostingRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
]
