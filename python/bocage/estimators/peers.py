"""The peers' conventions for a boosted model: files, ranges of rounds, and the best round."""

import os
from typing import Any

from bocage.data.targets import Task
from bocage.estimators.base import Estimator, model_of
from bocage.estimators.tasks import task_of
from bocage.io.conversion import read_model
from bocage.io.exporting import export
from bocage.io.model_file import read_model_file
from bocage.io.notes import refuse_object_labels
from bocage.model import Model
from bocage.model.attributes import ROUNDS_AFTER_BEST
from bocage.model.container import MAGIC
from bocage.model.model import Rounds
from bocage.training.boosting.family import Family


def initial_model(source: Any, task: Task) -> Model | None:
    """The model to continue: one of ours or of a peer's, as an object or a file."""
    if source is None:
        return None
    if isinstance(source, Estimator) or isinstance(getattr(source, "model_", source), Model):
        return model_of(source)
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as stream:
            if stream.read(len(MAGIC)) == MAGIC:
                return read_model_file(source).model
    return read_model(source, task)


def save_for_peer(model: Model, path: str | os.PathLike[str], format: str) -> None:
    """Export a model that `load_from_peer` can read back whole."""
    refuse_object_labels(model)
    export(model, path, format)


def load_from_peer(estimator: Estimator, family: Family, path: str | os.PathLike[str]) -> None:
    """Give `estimator` the model and the objective in a peer's file."""
    task = task_of(estimator)
    model = read_model(path, task, loader=estimator)
    if (model.classes is not None) != (task == "classification"):
        kind = "no" if model.classes is None else "a"
        raise ValueError(
            f"{path} holds {kind} classifier, which does not suit {type(estimator).__name__}. "
            "bocage.convert(path) chooses the class for you."
        )
    if not callable(vars(estimator)["objective"]):  # a file names a stand-in for a function
        estimator.set_params(**family.parameters_for(model.loss))
    estimator.model_ = model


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
