"""Facts about XGBoost's JSON format, for its reader and its writer."""

from bocage._core import Link

# The first versions that do so.
LOGITRAW_BASE_IS_RAW = [1, 3, 0]  # earlier ones keep it as a probability
SORTS_QUANTILES = [3, 4, 0]
STORES_UTF8_CATEGORIES = [3, 4, 0]  # earlier ones count characters, and keep that many bytes

# Each objective's loss and link. The first for a link stands in for losses that XGBoost lacks.
OBJECTIVES = {
    "reg:squarederror": ("squared_error", Link.identity),
    "reg:linear": ("squared_error", Link.identity),
    "reg:absoluteerror": ("absolute_error", Link.identity),
    "reg:pseudohubererror": ("pseudo_huber", Link.identity),
    "reg:quantileerror": ("quantile", Link.identity),
    "reg:squaredlogerror": ("squared_log_error", Link.identity),
    "binary:logitraw": ("raw_log_loss", Link.identity),
    "rank:ndcg": ("rank_ndcg", Link.identity),
    "rank:map": ("rank_map", Link.identity),
    "rank:pairwise": ("rank_pairwise", Link.identity),
    "count:poisson": ("poisson", Link.exp),
    "reg:gamma": ("gamma", Link.exp),
    "reg:tweedie": ("tweedie", Link.exp),
    "survival:cox": ("cox", Link.exp),
    "survival:aft": ("aft", Link.exp),
    "binary:logistic": ("log_loss", Link.logistic),
    "reg:logistic": ("log_loss", Link.logistic),
    "binary:hinge": ("hinge", Link.step),
    "reg:expectileerror": ("expectile", Link.gaps),
    "multi:softprob": ("softmax", Link.softmax),
    "multi:softmax": ("softmax", Link.softmax),
}

# Where an objective keeps the settings of its loss: XGBoost's group, and its name for each of ours.
LOSS_SETTINGS = {
    "reg:pseudohubererror": ("pseudo_huber_param", {"huber_delta": "huber_slope"}),
    "reg:quantileerror": ("quantile_loss_param", {"quantiles": "quantile_alpha"}),
    "reg:expectileerror": ("expectile_loss_param", {"quantiles": "expectile_alpha"}),
    "reg:tweedie": ("tweedie_regression_param", {"tweedie_power": "tweedie_variance_power"}),
    "survival:aft": (
        "aft_loss_param",
        {"aft_noise": "aft_loss_distribution", "aft_scale": "aft_loss_distribution_scale"},
    ),
}

#: The version of XGBoost whose Python interface `bocage.xgboost` follows.
INTERFACE_VERSION = [3, 4, 1]
