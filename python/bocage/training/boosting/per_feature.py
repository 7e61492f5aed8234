"""Settings that hold a number for each feature."""

from bocage.data import Schema
from bocage.support.ranges import NON_NEGATIVE
from bocage.training.boosting.settings import Settings, as_list

# A feature of weight 0 is drawn only when no other is left, as in XGBoost.
_LEAST_WEIGHT = 1e-30


def feature_weights(settings: Settings, schema: Schema) -> list[float]:
    """Each feature's chance in column sampling; empty for equal ones."""
    weights = _numbers(settings, "feature_weights", schema)
    largest = max(weights, default=0) or 1
    return [max(weight / largest, _LEAST_WEIGHT) for weight in weights]


def gain_factors(settings: Settings, schema: Schema) -> list[float]:
    """What each feature's gains are multiplied by; empty for nothing."""
    return _numbers(settings, "gain_factors", schema)


def _numbers(settings: Settings, setting: str, schema: Schema) -> list[float]:
    name, items = settings.name(setting), as_list(getattr(settings, setting))
    if items and len(items) != schema.features:
        raise ValueError(f"{name} has {len(items)} entries, but X has {schema.features} features.")
    return [NON_NEGATIVE.check(f"Each entry of {name}", item) for item in items]
