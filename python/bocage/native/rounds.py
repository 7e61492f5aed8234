"""The peers' ways of counting a model's rounds."""

from bocage.model import Model
from bocage.model.attributes import ROUNDS_AFTER_BEST
from bocage.model.model import Rounds


def rounds_within(model: Model, first: int, stop: int | None) -> Rounds:
    """The peers cut a range of rounds to the model, and take a `stop` of 0 to mean all."""
    total = model.ensemble.rounds
    if stop and stop > total and model.attributes.get(ROUNDS_AFTER_BEST):
        raise ValueError(
            f"This model keeps its source's {total} rounds up to the best one, so it cannot "
            f"use {stop}. To keep them all, pass an xgboost.Booster to bocage.convert."
        )
    stop = min(stop, total) if stop and stop > 0 else total
    return min(max(first, 0), stop), stop


def best_round(model: Model) -> int:
    """Counted from 1. The model has this many rounds."""
    return int(model.attributes.get("best_round", model.ensemble.rounds))


def best_scores(model: Model) -> dict[str, dict[str, float]]:
    """Each metric at the best round: ``[data set][metric]``."""
    rounds = best_round(model) - model.attributes.get("first_round", 0)
    return {
        # An interrupted fit may have ended between a round and its metrics.
        data: {metric: values[:rounds][-1] for metric, values in metrics.items()}
        for data, metrics in model.attributes.get("evals_result", {}).items()
    }
