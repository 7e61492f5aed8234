"""The file of a `Checkpoint` callback: a model file that also says where its fit stood."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bocage.boosting.evaluation import ValidationSet
from bocage.boosting.problem import Problem, TrainingSet
from bocage.boosting.sharing import describe_data, describe_settings
from bocage.callbacks import Checkpoint
from bocage.io.model_file import read_model_file
from bocage.model import Model
from bocage.ranks import first_difference


class CheckpointFile:
    """Only rank 0 touches the file. `resumed` is the model that it held at the start, if any."""

    def __init__(
        self,
        callback: Checkpoint,
        problem: Problem,
        training: TrainingSet,
        sets: Sequence[ValidationSet],
    ) -> None:
        settings = problem.settings
        if settings.dart or settings.step == "linear":
            raise ValueError(
                "Checkpoint cannot resume DART or the linear booster exactly, since their scores "
                "cannot be rebuilt from the model. Save env.model.snapshot() in a callback instead."
            )
        self._path, self._period = os.fspath(callback.path), callback.period
        self._is_writer = problem.ranks.rank == 0
        # These may change on resuming: they leave the rounds so far as they are.
        lasting = replace(settings, rounds=0, time_limit=None, tree_learner="serial")
        self._fit = describe_settings(problem.task, lasting, problem.init)
        self._fit |= describe_data(problem, training, sets)
        own = self._read(settings.rounds) if self._is_writer else None
        self.resumed = problem.ranks.gather(own)[0]

    def is_due(self, rounds_done: int) -> bool:
        return self._is_writer and rounds_done % self._period == 0

    def write(self, snapshot: Any, progress: dict[str, Any]) -> None:
        """Save a fitted estimator, with what the loop needs to go on."""
        model = snapshot.model_
        attributes = {**model.attributes, "checkpoint": {"fit": self._fit, **progress}}
        snapshot._with_model(replace(model, attributes=attributes)).save(self._path)

    def _read(self, most_rounds: int) -> Model | None:
        if not os.path.exists(self._path):
            return None
        model = read_model_file(self._path).model
        advice = "Delete it to start afresh, or give Checkpoint another path."
        if "checkpoint" not in model.attributes:
            raise ValueError(f"{self._path!r} holds a model that is no checkpoint. {advice}")
        saved = model.attributes["checkpoint"]["fit"]
        if (name := first_difference(saved, self._fit)) is not None:
            raise ValueError(
                f"The checkpoint {self._path!r} is of another fit, which differs in {name}: "
                f"{saved.get(name)} then, and {self._fit.get(name)} now. {advice}"
            )
        if (done := model.ensemble.rounds - model.attributes["first_round"]) > most_rounds:
            raise ValueError(
                f"The checkpoint {self._path!r} has {done} rounds, and this fit asks for only "
                f"{most_rounds}. {advice}"
            )
        return model
