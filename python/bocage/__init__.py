"""Boosted trees, forests and bagging on one C++ engine.

`import bocage` loads only the engine. Each public name is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from bocage.support.affinity import affinity_restored
from bocage.support.lazy import lazy_names
from bocage.support.renamed import answer_to_old_paths

__version__ = "0.3.0"

with affinity_restored():
    import_module("bocage._core")
answer_to_old_paths()

_NAMES_BY_MODULE = {
    "estimators.auto": ["AutoBoostClassifier", "AutoBoostRanker", "AutoBoostRegressor"],
    "estimators.bagging": ["BaggingClassifier", "BaggingRegressor"],
    "estimators.by_name": ["convert", "load"],
    "estimators.forest": [
        "ExtraTreesClassifier",
        "ExtraTreesRegressor",
        "RandomForestClassifier",
        "RandomForestRegressor",
    ],
    "estimators.gbdt": ["GBDTClassifier", "GBDTRegressor"],
    "estimators.hist": ["HistGradientBoostingClassifier", "HistGradientBoostingRegressor"],
    "estimators.lgbm": ["LGBMClassifier", "LGBMRanker", "LGBMRegressor"],
    "estimators.xgb": ["XGBClassifier", "XGBRanker", "XGBRegressor"],
    "estimators.xgb_forest": ["XGBRFClassifier", "XGBRFRegressor"],
    "callbacks": ["early_stopping", "log_evaluation", "record_evaluation", "reset_parameter"],
    "cross_validation": ["cv"],
    "data.dataset": ["Dataset"],
    "io.predictor": ["Predictor"],
    "patching": ["patch"],
    "support.info": ["build_info"],
    "plotting": ["plot_importance", "plot_metric", "plot_tree"],
}
_NOT_OFFERED = {"support.not_offered": ["Booster", "DMatrix", "train"]}
_SUBMODULES = ["callbacks", "distributed", "ensemble", "lightgbm", "xgboost"]

if TYPE_CHECKING:
    from . import callbacks as callbacks
    from . import distributed as distributed
    from . import ensemble as ensemble
    from . import lightgbm as lightgbm
    from . import xgboost as xgboost
    from .callbacks import early_stopping as early_stopping
    from .callbacks import log_evaluation as log_evaluation
    from .callbacks import record_evaluation as record_evaluation
    from .callbacks import reset_parameter as reset_parameter
    from .cross_validation import cv as cv
    from .data.dataset import Dataset as Dataset
    from .estimators.auto import AutoBoostClassifier as AutoBoostClassifier
    from .estimators.auto import AutoBoostRanker as AutoBoostRanker
    from .estimators.auto import AutoBoostRegressor as AutoBoostRegressor
    from .estimators.bagging import BaggingClassifier as BaggingClassifier
    from .estimators.bagging import BaggingRegressor as BaggingRegressor
    from .estimators.by_name import convert as convert
    from .estimators.by_name import load as load
    from .estimators.forest import ExtraTreesClassifier as ExtraTreesClassifier
    from .estimators.forest import ExtraTreesRegressor as ExtraTreesRegressor
    from .estimators.forest import RandomForestClassifier as RandomForestClassifier
    from .estimators.forest import RandomForestRegressor as RandomForestRegressor
    from .estimators.gbdt import GBDTClassifier as GBDTClassifier
    from .estimators.gbdt import GBDTRegressor as GBDTRegressor
    from .estimators.hist import HistGradientBoostingClassifier as HistGradientBoostingClassifier
    from .estimators.hist import HistGradientBoostingRegressor as HistGradientBoostingRegressor
    from .estimators.lgbm import LGBMClassifier as LGBMClassifier
    from .estimators.lgbm import LGBMRanker as LGBMRanker
    from .estimators.lgbm import LGBMRegressor as LGBMRegressor
    from .estimators.xgb import XGBClassifier as XGBClassifier
    from .estimators.xgb import XGBRanker as XGBRanker
    from .estimators.xgb import XGBRegressor as XGBRegressor
    from .estimators.xgb_forest import XGBRFClassifier as XGBRFClassifier
    from .estimators.xgb_forest import XGBRFRegressor as XGBRFRegressor
    from .io.predictor import Predictor as Predictor
    from .patching import patch as patch
    from .plotting import plot_importance as plot_importance
    from .plotting import plot_metric as plot_metric
    from .plotting import plot_tree as plot_tree
    from .support.info import build_info as build_info
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    __all__ = sorted(name for names in _NAMES_BY_MODULE.values() for name in names)

    __getattr__ = lazy_names(
        globals(),
        _NAMES_BY_MODULE | _NOT_OFFERED,
        {"callback": "callbacks", **{name: name for name in _SUBMODULES}},  # the peers' spelling
        {},
    )

    def __dir__() -> list[str]:
        return [*__all__, "__version__", *_SUBMODULES]
