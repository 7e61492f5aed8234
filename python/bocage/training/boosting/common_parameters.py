"""The part of the translation table that is the same in every family."""

from typing import Any

import numpy as np

from bocage.support.parameters import seed_from
from bocage.support.threads import resolve_threads
from bocage.training.boosting.family import Choice, Rule


def _threads(name: str, n_jobs: Any) -> dict[str, Any]:
    return {"threads": resolve_threads(n_jobs)}


def _seed(name: str, random_state: Any) -> dict[str, Any]:
    return {"seed": seed_from(random_state)}


def quantiles_or_width(name: str, alpha: Any) -> dict[str, Any]:
    """`alpha` serves the quantile loss, which takes a list too, and Huber's."""
    return {"quantiles": alpha} if np.ndim(alpha) else {"quantiles": alpha, "huber_delta": alpha}


MULTI_STRATEGY = Choice({"one_output_per_tree": {}, "multi_output_tree": {"vector_leaves": True}})

COMMON_PARAMETERS: dict[str, Rule] = {
    "n_estimators": "rounds",
    "learning_rate": "learning_rate",
    "subsample": "subsample",
    "aft_loss_distribution": "aft_noise",
    "aft_loss_distribution_scale": "aft_scale",
    "monotone_constraints": "monotone",
    "interaction_constraints": "interactions",
    "early_stopping_rounds": "patience",
    "validation": "validation",
    "time_limit": "time_limit",
    "tree_learner": "tree_learner",
    "random_state": _seed,
    "n_jobs": _threads,
    "verbose": "verbose",
}
