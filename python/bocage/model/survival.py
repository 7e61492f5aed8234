"""Survival curves, from a model's raw scores and what its fit recorded."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bocage.support.libraries import special

#: In `Model.attributes`: the "times" of events, and the "cumulative" hazard at a score of 0.
BASELINE_HAZARD = "baseline_hazard"

_SURVIVAL_OF_NOISE = {
    "normal": lambda z: special.ndtr(-z),
    "logistic": lambda z: special.expit(-z),
    "extreme": lambda z: np.exp(-np.exp(z)),
}


def _proportional_hazards(model: Any, scores: np.ndarray, times: np.ndarray) -> np.ndarray:
    if (baseline := model.attributes.get(BASELINE_HAZARD)) is None:
        raise ValueError(
            "This Cox model has no baseline hazard, which only a finished fit estimates. To add "
            "one, fit on the training data with n_estimators=0, and this model as init_model."
        )
    passed = np.searchsorted(baseline["times"], times, "right")
    hazards = np.append(0.0, baseline["cumulative"])[passed]
    return np.asarray(np.exp(-np.exp(np.add.outer(scores, np.log(hazards)))))


def _accelerated_failure(model: Any, scores: np.ndarray, times: np.ndarray) -> np.ndarray:
    noise = np.add.outer(-scores, np.log(times)) / model.loss.get("aft_scale", 1.0)
    return np.asarray(_SURVIVAL_OF_NOISE[model.loss.get("aft_noise", "normal")](noise))


_CURVES = {"cox": _proportional_hazards, "aft": _accelerated_failure}


def is_survival(loss: Mapping[str, Any]) -> bool:
    """Whether a `Model.loss` is one of times to an event."""
    return loss.get("name") in _CURVES


def survival_curves(
    model: Any, X: Any, times: ArrayLike, offset: ArrayLike | None, n_jobs: int | None
) -> NDArray[np.float64]:
    """For each row of X and each of `times`, the chance that the event comes after that time."""
    if not is_survival(model.loss):
        raise ValueError("predict_survival needs a model fitted with the objective cox or aft.")
    given = np.atleast_1d(times)
    if given.ndim > 1 or given.dtype.kind not in "fiu" or not (given >= 0).all():
        raise ValueError(f"times must be a list of numbers, none negative or NaN; got {times!r}.")
    scores = model.predict(X, "raw", offset, n_jobs=n_jobs)
    with np.errstate(divide="ignore", over="ignore"):  # the limits are right
        return _CURVES[model.loss["name"]](model, scores, given.astype(np.float64))
