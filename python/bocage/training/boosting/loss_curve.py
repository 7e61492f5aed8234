"""The training loss after each round, as a model keeps it."""

from typing import Any

import numpy as np

from bocage import _core
from bocage.model import Model

#: Attributes with an entry before the first round, and one after each: the weighted mean loss on
#: the round's sample, and on the other rows. Squared error is halved.
TRAINING_LOSSES, LEFT_OUT_LOSSES = "training_losses", "left_out_losses"


def loss_curves(
    booster: _core.Booster, start: Model | None, rounds: int, is_sampled: bool
) -> dict[str, Any]:
    """The attributes of the first `rounds` rounds of a booster that went on from `start`."""
    if len(booster.loss_curve) == 0:
        return {}
    inside, outside = booster.loss_curve.T
    earlier = start.attributes if start else {}
    first = start.ensemble.rounds if start else 0

    def joined(name: str, new: np.ndarray, unknown: float) -> np.ndarray:
        curve = np.full(max(rounds + 1, first + len(new)), np.nan)  # Ctrl-C may cost the last
        curve[:first] = unknown
        curve[first : first + len(new)] = new
        if first and (name in earlier or unknown == 0):
            curve[: first + 1] = earlier.get(name, unknown)
        return curve[: rounds + 1]

    curves = {TRAINING_LOSSES: joined(TRAINING_LOSSES, inside, np.nan)}
    if is_sampled or LEFT_OUT_LOSSES in earlier:
        # As in scikit-learn, rounds that left no rows out have 0.
        outside = outside if is_sampled else np.zeros_like(outside)
        curves[LEFT_OUT_LOSSES] = joined(LEFT_OUT_LOSSES, outside, 0)
    return curves
