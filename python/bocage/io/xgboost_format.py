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
    "reg:squaredlogerror": ("custom", Link.identity),
    "binary:logitraw": ("custom", Link.identity),
    "rank:ndcg": ("rank_ndcg", Link.identity),
    "rank:map": ("rank_map", Link.identity),
    "rank:pairwise": ("rank_pairwise", Link.identity),
    "count:poisson": ("poisson", Link.exp),
    "reg:gamma": ("gamma", Link.exp),
    "reg:tweedie": ("tweedie", Link.exp),
    "survival:cox": ("custom", Link.exp),
    "survival:aft": ("custom", Link.exp),
    "binary:logistic": ("log_loss", Link.logistic),
    "reg:logistic": ("log_loss", Link.logistic),
    "multi:softprob": ("softmax", Link.softmax),
    "multi:softmax": ("softmax", Link.softmax),
}

# Where an objective keeps the setting of its loss: our name, then XGBoost's group and name.
LOSS_SETTINGS = {
    "reg:pseudohubererror": ("huber_delta", "pseudo_huber_param", "huber_slope"),
    "reg:quantileerror": ("quantiles", "quantile_loss_param", "quantile_alpha"),
    "reg:tweedie": ("tweedie_power", "tweedie_regression_param", "tweedie_variance_power"),
}
