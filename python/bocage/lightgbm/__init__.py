"""LightGBM's Python interface: write ``import bocage.lightgbm as lgb``.

The estimators and the plots are imported on first use, so a `Booster` needs no scikit-learn.
"""

from typing import TYPE_CHECKING

from bocage.lightgbm.basic import Booster, Dataset, EvalResult, Sequence, register_logger
from bocage.lightgbm.callback import (
    EarlyStopException,
    early_stopping,
    log_evaluation,
    record_evaluation,
    reset_parameter,
)
from bocage.lightgbm.engine import CVBooster, cv, train
from bocage.support.lazy import lazy_names

#: The version of LightGBM whose interface this follows. Tools choose their calls by it.
__version__ = "4.7.0"

_LAZY = {
    "sklearn": ["LGBMClassifier", "LGBMModel", "LGBMRanker", "LGBMRegressor"],
    "plotting": [
        *("create_tree_digraph", "plot_importance", "plot_metric"),
        *("plot_split_value_histogram", "plot_tree"),
    ],
}
_OF_DASK = ("dask", "DaskLGBMClassifier", "DaskLGBMRanker", "DaskLGBMRegressor")

__all__ = [
    "Booster",
    "CVBooster",
    "Dataset",
    "EarlyStopException",
    "EvalResult",
    "Sequence",
    "cv",
    "train",
]
__all__ += [
    "early_stopping",
    "log_evaluation",
    "record_evaluation",
    "register_logger",
    "reset_parameter",
]

if TYPE_CHECKING:
    from .plotting import *  # noqa: F403
    from .sklearn import *  # noqa: F403
else:
    __all__ += [*_LAZY["sklearn"], *_LAZY["plotting"]]
    __getattr__ = lazy_names(
        globals(),
        _LAZY,
        {name: name for name in _LAZY},
        dict.fromkeys(_OF_DASK, "bocage.distributed fits any of the estimators on Dask"),
    )
