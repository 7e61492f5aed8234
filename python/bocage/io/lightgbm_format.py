"""Facts about LightGBM's text format, for its reader and its writer."""

import re

import numpy as np

from bocage._core import Link

# The bits of `decision_type`.
CATEGORICAL = 1
DEFAULT_LEFT = 2
MISSING_TYPE = 12
ZERO_IS_MISSING = 4
NAN_IS_MISSING = 8

# LightGBM reads every value of at most this size as 0.
ZERO_BAND = float(np.float32(1e-35))

# Each objective's loss and link. The first for a link stands in for losses that LightGBM lacks.
OBJECTIVES = {
    "regression": ("squared_error", Link.identity),
    "regression_l1": ("absolute_error", Link.identity),
    "huber": ("huber", Link.identity),
    "quantile": ("quantile", Link.identity),
    "mape": ("mape", Link.identity),
    "fair": ("fair", Link.identity),
    "custom": ("custom", Link.identity),
    "lambdarank": ("rank_ndcg", Link.identity),
    "rank_xendcg": ("rank_xendcg", Link.identity),
    "poisson": ("poisson", Link.exp),
    "gamma": ("gamma", Link.exp),
    "tweedie": ("tweedie", Link.exp),
    "binary": ("log_loss", Link.logistic),
    "cross_entropy": ("log_loss", Link.logistic),
    "cross_entropy_lambda": ("intensity", Link.softplus),
    "multiclassova": ("one_vs_rest", Link.logistic),
    "multiclass": ("softmax", Link.softmax),
}

FORMER_NAMES = {"xentropy": "cross_entropy", "xentlambda": "cross_entropy_lambda"}

# Where an objective keeps the setting of its loss: our name, then LightGBM's.
LOSS_SETTINGS = {
    "huber": ("huber_delta", "alpha"),
    "fair": ("fair_width", "fair_c"),
    "quantile": ("quantiles", "alpha"),
    "tweedie": ("tweedie_power", "tweedie_variance_power"),
}


def default_names(features: int) -> list[str]:
    """What LightGBM calls the columns of an array."""
    return [f"Column_{feature}" for feature in range(features)]


def safe_name(name: str) -> str:
    """`name` with underscores for what would break LightGBM's file or its JSON dump."""
    return re.sub(r'[\x00-\x20"\\]', "_", name) or "_"
