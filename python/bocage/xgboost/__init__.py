"""XGBoost's Python interface: write ``import bocage.xgboost as xgb``.

The estimators and the plots are imported on first use, so a `Booster` needs no scikit-learn.
"""

from typing import TYPE_CHECKING

from bocage.io.xgboost_format import INTERFACE_VERSION
from bocage.support.lazy import lazy_names
from bocage.xgboost.config import config_context, get_config, set_config
from bocage.xgboost.core import Booster, DataIter, DMatrix, QuantileDMatrix
from bocage.xgboost.training import cv, train

#: The version of XGBoost whose interface this follows. Tools choose their calls by it.
__version__ = ".".join(map(str, INTERFACE_VERSION))

_LAZY = {
    "sklearn": [
        *("XGBClassifier", "XGBModel", "XGBRanker", "XGBRegressor"),
        *("XGBRFClassifier", "XGBRFRegressor"),
    ],
    "plotting": ["plot_importance", "plot_tree", "to_graphviz"],
}
_LACKING = {
    **dict.fromkeys(
        ("collective", "dask", "federated", "RabitTracker", "spark", "tracker"),
        "The estimators train on MPI and on Dask: see bocage.distributed",
    ),
    "ExtMemQuantileDMatrix": "Use bocage.Dataset.from_batches with an estimator",
    "build_info": "Use bocage.build_info",
}

__all__ = ["Booster", "DMatrix", "DataIter", "QuantileDMatrix", "cv", "train"]
__all__ += ["config_context", "get_config", "set_config"]

if TYPE_CHECKING:
    from . import callback as callback
    from .plotting import *  # noqa: F403
    from .sklearn import *  # noqa: F403
else:
    __all__ += [*_LAZY["sklearn"], *_LAZY["plotting"]]
    __getattr__ = lazy_names(globals(), _LAZY, {name: name for name in _LAZY}, _LACKING)
