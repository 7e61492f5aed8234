"""One booster in training."""

import copy
from collections.abc import Container, Sequence
from typing import Any

from bocage import _core
from bocage.data import Schema
from bocage.data.names import describe, select_features
from bocage.model import Model
from bocage.training import losses
from bocage.training.boosting.engine_config import boost_config
from bocage.training.boosting.evaluation import Evaluation, ValidationSet
from bocage.training.boosting.loss_curve import loss_curves
from bocage.training.boosting.objective import base_scores, loss_config
from bocage.training.boosting.problem import Problem, TrainingSet
from bocage.training.boosting.settings import Settings
from bocage.training.boosting.survival import check_continuation, with_baseline

#: Among a model's attributes: lists of the scores that a callback took after each round.
SCORES = "scores"


class Run:
    """The engine's booster for one training set, and the way from it to a Model."""

    def __init__(
        self,
        problem: Problem,
        training: TrainingSet,
        validation: Sequence[ValidationSet] = (),
        resumed: Model | None = None,
    ) -> None:
        """`resumed` is this same run at an earlier round, from a checkpoint."""
        self.ranks, self.init, self.threads = problem.ranks, problem.init, problem.settings.threads
        self._problem = problem
        self._training = training
        self.examples = training.examples
        settings = problem.settings
        if problem.init:
            _check_categorical(settings, training.schema)
        self._loss_config = loss_config(problem, training)
        if problem.init:
            check_continuation(problem.init, self._loss_config)
        config = boost_config(settings, self._loss_config, training.schema, training.extent)
        config.base_scores = base_scores(
            settings, self._loss_config, training.examples.target_count
        )
        self._start = start = resumed or problem.init
        self.scores: dict[str, list[float]] = copy.deepcopy(
            start.attributes.get(SCORES, {}) if start else {}
        )
        self.booster = _core.Booster(
            training.binned,
            training.targets,
            config,
            settings.threads,
            start.with_levels_of(training.schema).ensemble if start else None,
            self.ranks.engine,
        )
        self.evaluation = Evaluation(self.booster, self._loss_config, problem, training, validation)
        # The engine counts the earlier rounds by their trees, and a linear model has none.
        earlier = problem.init.attributes if problem.init and settings.step == "linear" else {}
        self._uncounted = earlier.get("best_round", 0)
        self.first_round: int = resumed.attributes["first_round"] if resumed else self.rounds
        if resumed:
            self.evaluation.history = copy.deepcopy(resumed.attributes["evals_result"])
        self._remembered: dict[int, _core.Ensemble] = {}

    @property
    def rounds(self) -> int:
        """The rounds so far, with those of the model being continued."""
        return int(self.booster.rounds + self._uncounted)

    def advance(self, rounds: int) -> None:
        self.booster.run(rounds)

    def remember_round(self, wanted: Container[int | None]) -> None:
        """Keep the way back to this round, and to those still `wanted`. Trees need only be cut."""
        if self._problem.settings.step == "linear":
            kept = {round: each for round, each in self._remembered.items() if round in wanted}
            self._remembered = {**kept, self.rounds: self.booster.ensemble()}

    def check_can_keep(self, rounds: int) -> int:
        """Return `rounds` if the model can be cut back to that many."""
        settings = self._problem.settings
        can_cut = not settings.dart and settings.step != "linear"
        is_held = rounds == self.rounds or rounds in self._remembered
        if is_held or (can_cut and self.first_round < rounds < self.rounds):
            return rounds
        raise ValueError(
            f"A callback asks to keep {rounds} of {self.rounds} rounds, which this booster cannot "
            "go back to. Return True from the callback to stop where it is."
        )

    def model(self, rounds: int | None = None, deciding: tuple[str, str] | None = None) -> Model:
        """The model after `rounds` rounds, or all. `deciding` is a (data set, metric)."""
        rounds = self.rounds if rounds is None else rounds
        ensemble = self._remembered.get(rounds) or self.booster.ensemble()
        if rounds < ensemble.rounds:
            ensemble = ensemble.first_rounds(rounds)
        history = {
            data: {metric: list(values) for metric, values in metrics.items()}
            for data, metrics in self.evaluation.history.items()
        }
        attributes: dict[str, Any] = {
            "best_round": rounds,
            "first_round": self.first_round,
            "evals_result": history,
            **loss_curves(self.booster, self._start, rounds, self._problem.settings.subsample < 1),
        }
        if self.scores:
            attributes[SCORES] = {name: each[: rounds + 1] for name, each in self.scores.items()}
        if deciding:
            attributes["deciding_metric"] = deciding
        has_offset = self._training.examples.offsets is not None
        if has_offset and not self._problem.needs_offset:
            attributes["takes_offset"] = True
        return Model(
            ensemble,
            self._training.schema,
            self._problem.classes,
            needs_offset=has_offset and self._problem.needs_offset,
            loss=losses.loss_settings(self._loss_config),
            attributes=attributes,
        )

    def finished(self, model: Model) -> Model:
        """One of this run's models, as a fit hands it over. All ranks call this together."""
        model = with_baseline(model, self.examples, self.threads, self._training.tables)
        return model.finished(self.init)


def _check_categorical(settings: Settings, schema: Schema) -> None:
    """A continued model cannot read as categories what it has split as numbers."""
    for feature in select_features(settings.categorical, schema.labels, schema.features):
        if feature not in schema.levels and feature not in schema.coded:
            raise ValueError(
                f"{describe(schema.labels, feature)} is in {settings.name('categorical')}, but "
                "init_model reads it as numbers. Leave it out, or fit from the start."
            )
