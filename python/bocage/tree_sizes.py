"""scikit-learn's tree limits, which are given as counts or relative to the data's shape."""

import math

from bocage.ranges import NONE, SHARE, OneOf, Whole

MAX_FEATURES = Whole(1) | SHARE | OneOf("sqrt", "log2") | NONE


def feature_share(max_features: float | str | None, features: int) -> float:
    """The share of `features` that a node searches, for a value within MAX_FEATURES."""
    if max_features is None:
        return 1.0
    if isinstance(max_features, str):
        count = math.isqrt(features) if max_features == "sqrt" else features.bit_length() - 1
    elif isinstance(max_features, float):
        count = int(max_features * features)
    else:
        count = max_features
    return min(max(count, 1), features) / features


def row_count(limit: float, rows: int) -> int:
    """A limit given as a number of rows or, if it is a float, as a share of `rows`."""
    return math.ceil(limit * rows) if isinstance(limit, float) else limit
