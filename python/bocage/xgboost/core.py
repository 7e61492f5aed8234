"""The names of `xgboost.core`."""

from bocage.native.xgboost.booster import Booster
from bocage.native.xgboost.matrix import DataIter, DMatrix, QuantileDMatrix

#: What bocage raises where XGBoost raises this.
XGBoostError = ValueError

__all__ = ["Booster", "DMatrix", "DataIter", "QuantileDMatrix", "XGBoostError"]
