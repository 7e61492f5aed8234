"""The round loop for an estimator's fit: it keeps the best round, and saves checkpoints."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from bocage.callbacks import EvalResult
from bocage.data.fingerprints import describe_ensemble
from bocage.model import Model
from bocage.training.boosting.checkpoints import CheckpointFile
from bocage.training.boosting.loop import Loop
from bocage.training.boosting.run import Run
from bocage.training.boosting.settings import Settings, check_setting
from bocage.training.boosting.stopping import Clock


class Audience(NamedTuple):
    """What callbacks are to see of the caller: its parameters, and its view of a model."""

    parameters: Callable[[], dict[str, Any]]
    view: Callable[[Model], Any]


_NOBODY = Audience(dict, lambda model: model)
#: The methods of the peers' boosters that only read, and so can be answered by a snapshot.
_READING = frozenset(
    """
    dump_model feature_importance feature_name feature_names get_dump get_fscore get_score
    model_to_string num_feature num_features num_trees save_raw trees_to_dataframe
    """.split()  # noqa: SIM905
)


class Trainer(Loop):
    """After `run`, even an interrupted one, `models` gives what has been learned."""

    def __init__(
        self,
        runs: Sequence[Run],
        settings: Settings,
        clock: Clock,
        audience: Audience = _NOBODY,
        checkpoint: CheckpointFile | None = None,
    ) -> None:
        super().__init__(runs, settings, clock)
        self.runs = runs
        self._audience = audience
        self._checkpoint = checkpoint
        if self.rule and settings.dart:
            raise ValueError(
                "DART rescales earlier trees in every round, so it cannot go back to its best one. "
                "Turn early stopping off, and choose n_estimators from evals_result_."
            )
        if self.hooks.checkpoint and not checkpoint:
            raise ValueError("Checkpoint saves one model's fit, and here several are in training.")
        if checkpoint and checkpoint.resumed:
            self._resume(checkpoint.resumed.attributes["checkpoint"])

    @property
    def has_learned(self) -> bool:
        return self.runs[-1].rounds > self._first_round

    def run(self) -> None:
        live = LiveModel(self.runs, self._so_far, self._audience.view)
        self.run_rounds(live, self._audience.parameters() if self.hooks else {})
        if self.best_round is not None:
            self.runs[0].check_can_keep(self.best_round)
        if self._ranks.size > 1:
            self._ranks.require_same(
                {"their models": describe_ensemble(self.runs[0].booster.ensemble())},
                "A callback or a loss function must act in the same way on every rank.",
            )

    def models(self) -> list[Model]:
        """Each run's model, cut back to the best round if there is one."""
        return [run.model(self.best_round, self.deciding) for run in self.runs]

    def found_best(self, results: Sequence[EvalResult]) -> None:
        watches = self.patience.watches if self.patience else []
        for run in self.runs:
            run.remember_round({watch.best_round for watch in watches})

    def finished_round(self, rounds_done: int) -> None:
        if self._checkpoint and self._checkpoint.is_due(rounds_done):
            progress: dict[str, Any] = {"learning_rate": self.runs[0].booster.learning_rate}
            if self.patience:
                progress["watches"] = [watch.state for watch in self.patience.watches]
            self._audience.view(self._checkpoint.marked(self._so_far(), progress)).save(
                self._checkpoint.path
            )

    def _resume(self, progress: dict[str, Any]) -> None:
        self.runs[0].booster.learning_rate = progress["learning_rate"]
        self.history = copy.deepcopy(self.runs[0].evaluation.history)
        if self.history:
            self.watch([(data, metric) for data in self.history for metric in self.history[data]])
        if self.patience:
            for watch, state in zip(self.patience.watches, progress["watches"], strict=True):
                watch.state = state
            self.best_round = self.patience.leader.best_round

    def _so_far(self) -> Model:
        if len(self.runs) > 1:
            raise ValueError("Several models are in training, so there is no one model to give.")
        return self.runs[0].model(None, self.deciding).finished(self.runs[0].init)


class LiveModel:
    """The model in training, under the method names that the peers' callbacks use."""

    def __init__(
        self, runs: Sequence[Run], so_far: Callable[[], Model], view: Callable[[Model], Any]
    ) -> None:
        self._runs = runs
        self._so_far, self._view = so_far, view
        self.rank = runs[0].ranks.rank
        self.run = runs[0]

    def snapshot(self) -> Any:
        return self._view(self._so_far())

    def __getattr__(self, name: str) -> Any:
        if name not in _READING:
            raise AttributeError(f"A model in training has no {name!r}. See its snapshot().")
        fitted = self.snapshot()
        booster = fitted.get_booster() if hasattr(fitted, "get_booster") else fitted.booster_
        return getattr(booster, name)

    def current_iteration(self) -> int:
        return self._runs[0].rounds

    num_boosted_rounds = current_iteration

    def set_param(self, name: str, value: Any) -> None:
        if name not in ("learning_rate", "eta"):
            raise ValueError(f"Only learning_rate can change during a fit; got {name!r}.")
        for run in self._runs:
            run.booster.learning_rate = check_setting("learning_rate", value, name)

    def reset_parameter(self, parameters: dict[str, Any]) -> None:
        for name, value in parameters.items():
            self.set_param(name, value)

    def predict(self, X: Any) -> Any:
        """As the peers' boosters do: probabilities, and not labels."""
        return self._so_far().predict(X, "linked", n_jobs=self._runs[0].threads)

    def save_model(self, path: Any) -> None:
        """In the format of the family's peer, if it has one."""
        snapshot = self.snapshot()
        getattr(snapshot, "save_model", snapshot.save)(path)
