"""The file of a `Checkpoint` callback: a model file that also says where its fit stood."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bocage.callbacks import Checkpoint
from bocage.io.model_file import read_model_file
from bocage.model import Model
from bocage.support.ranks import first_difference
from bocage.training.boosting.evaluation import ValidationSet
from bocage.training.boosting.problem import Problem, TrainingSet
from bocage.training.boosting.sharing import describe_data, describe_settings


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
        self.path, self._period = os.fspath(callback.path), callback.period
        self._is_writer = problem.ranks.rank == 0
        # These may change on resuming: they leave the rounds so far as they are.
        lasting = replace(settings, rounds=0, time_limit=None, tree_learner="serial")
        self._fit = describe_settings(problem.task, lasting, problem.init)
        self._fit |= describe_data(problem, training, sets)
        own = self._read(settings.rounds) if self._is_writer else None
        self.resumed = problem.ranks.gather(own)[0]

    def is_due(self, rounds_done: int) -> bool:
        return self._is_writer and rounds_done % self._period == 0

    def marked(self, model: Model, progress: dict[str, Any]) -> Model:
        """`model`, with what a trainer needs to go on from it."""
        checkpoint = {"fit": self._fit, **progress}
        return replace(model, attributes={**model.attributes, "checkpoint": checkpoint})

    def _read(self, most_rounds: int) -> Model | None:
        if not os.path.exists(self.path):
            return None
        model = read_model_file(self.path).model
        advice = "Delete it to start afresh, or give Checkpoint another path."
        if "checkpoint" not in model.attributes:
            raise ValueError(f"{self.path!r} holds a model that is no checkpoint. {advice}")
        saved = model.attributes["checkpoint"]["fit"]
        if (name := first_difference(saved, self._fit)) is not None:
            raise ValueError(
                f"The checkpoint {self.path!r} is of another fit, which differs in {name}: "
                f"{saved.get(name)} then, and {self._fit.get(name)} now. {advice}"
            )
        if (done := model.ensemble.rounds - model.attributes["first_round"]) > most_rounds:
            raise ValueError(
                f"The checkpoint {self.path!r} has {done} rounds, and this fit asks for only "
                f"{most_rounds}. {advice}"
            )
        return model
