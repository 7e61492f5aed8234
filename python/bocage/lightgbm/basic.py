"""The names of `lightgbm.basic`."""

from bocage.callbacks import EvalResult
from bocage.lightgbm.callback import register_logger
from bocage.native.lightgbm.booster import Booster
from bocage.native.lightgbm.dataset import Dataset, Sequence

#: What bocage raises where LightGBM raises this.
LightGBMError = ValueError

__all__ = ["Booster", "Dataset", "EvalResult", "LightGBMError", "Sequence", "register_logger"]
