"""XGBoost's ways of asking a model for things."""

import os

import numpy as np

from bocage.estimators.peers import best_round, rounds_within, save_for_peer
from bocage.estimators.xgb_parameters import IMPORTANCE_TYPES
from bocage.model import Model
from bocage.model.model import Rounds
from bocage.support.aliases import either
from bocage.support.ranges import OneOf


def chosen_rounds(model: Model, rounds: Rounds, iteration_range: tuple[int, int] | None) -> Rounds:
    """The rounds that either name asks for."""
    if iteration_range is None:
        return rounds
    chosen: Rounds = either(rounds=rounds, iteration_range=rounds_within(model, *iteration_range))
    return chosen


def importance_scores(model: Model, importance_type: str) -> np.ndarray:
    """Each feature's number of splits, or their mean or total gain or cover."""
    OneOf(*IMPORTANCE_TYPES).check("importance_type", importance_type)
    counts = model.importances("count")
    if importance_type == "weight":
        return counts
    totals = model.importances(importance_type.removeprefix("total_"))
    return totals if importance_type.startswith("total_") else totals / np.maximum(counts, 1)


class BoosterView:
    """A fitted model, under the method names of XGBoost's ``Booster``."""

    def __init__(self, model: Model) -> None:
        self.model_ = model
        self.best_iteration = best_round(model) - 1

    @property
    def feature_names(self) -> list[str] | None:
        """The columns' names, if they had any."""
        names = self.model_.schema.names
        return None if names is None else list(names)

    def num_boosted_rounds(self) -> int:
        """The number of rounds."""
        return self.best_iteration + 1

    def get_score(self, *, importance_type: str = "weight") -> dict[str, float]:
        """The importance of each feature that is used, by name; f0, f1 and so on without names."""
        scores = importance_scores(self.model_, importance_type)
        names = self.feature_names or [f"f{index}" for index in range(len(scores))]
        used = np.flatnonzero(self.model_.importances("count"))
        return {names[feature]: float(scores[feature]) for feature in used}

    def get_fscore(self) -> dict[str, float]:
        """The number of splits on each feature that is used."""
        return self.get_score()

    def save_model(self, fname: str | os.PathLike[str]) -> None:
        """Write the model in XGBoost's format."""
        save_for_peer(self.model_, fname, "xgboost")
