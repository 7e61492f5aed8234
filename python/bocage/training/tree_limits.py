"""scikit-learn's tree limits, which are given as counts or relative to the data's shape."""

import math

from bocage.support.ranges import FRACTION, NONE, SHARE, OneOf, Whole

MAX_FEATURES = Whole(1) | SHARE | OneOf("sqrt", "log2") | NONE
MAX_DEPTH = Whole(1) | NONE
MIN_SAMPLES_SPLIT = Whole(2) | SHARE
MIN_SAMPLES_LEAF = Whole(1) | FRACTION


def feature_count(max_features: float | str | None, features: int) -> int:
    """How many of `features` a node searches, for a value within MAX_FEATURES."""
    if max_features is None:
        return features
    if isinstance(max_features, str):
        count = math.isqrt(features) if max_features == "sqrt" else features.bit_length() - 1
    elif isinstance(max_features, float):
        count = int(max_features * features)
    else:
        count = max_features
    return min(max(count, 1), features)


def row_count(limit: float, rows: int) -> int:
    """A limit given as a number of rows or, if it is a float, as a share of `rows`."""
    return math.ceil(limit * rows) if isinstance(limit, float) else limit
