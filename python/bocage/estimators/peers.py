"""The peers' conventions for a boosted estimator: their files, and their boosters."""

import os
import weakref
from collections.abc import Callable, Mapping
from typing import Any

from bocage.data.targets import Task
from bocage.estimators.base import Estimator, model_of
from bocage.estimators.tasks import task_of
from bocage.io.conversion import read_model
from bocage.io.exporting import export
from bocage.io.model_file import read_model_file
from bocage.io.notes import refuse_object_labels
from bocage.model import Model
from bocage.model.container import MAGIC
from bocage.training.boosting.family import Family

#: Where an estimator holds its booster, which is no part of a copy or a pickle.
KEPT_BOOSTER = "_kept_booster"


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


def load_from_peer(estimator: Estimator, family: Family, path: Any) -> None:
    """Give `estimator` the model and the objective in a peer's file."""
    task = task_of(estimator)
    model = read_model(path, task, loader=estimator)
    if (model.classes is not None) != (task == "classification"):
        kind = "no" if model.classes is None else "a"
        source = "The buffer" if isinstance(path, bytes | bytearray) else path
        raise ValueError(
            f"{source} holds {kind} classifier, which does not suit {type(estimator).__name__}. "
            "bocage.convert(path) chooses the class for you."
        )
    if not callable(vars(estimator)["objective"]):  # a file names a stand-in for a function
        estimator.set_params(**family.parameters_for(model.loss))
    estimator.model_ = model


def booster_of(
    estimator: Estimator, cls: Any, parameters_of: Callable[..., Any], attributes: Mapping[str, Any]
) -> Any:
    """A native booster over the estimator's model. A change to it is a change to that model.

    It is the same object until the estimator is fitted again or given other parameters.
    """
    model, state = model_of(estimator), estimator.__dict__
    current = {name: item for name, item in state.items() if name != KEPT_BOOSTER}
    booster, seen = state.get(KEPT_BOOSTER, (None, {}))
    if seen.keys() == current.keys() and all(seen[name] is current[name] for name in seen):
        return booster
    owner = weakref.ref(estimator)  # a cycle would put off freeing the model

    def keep(changed: Model) -> None:
        if (alive := owner()) is not None and vars(alive).get("model_") is current["model_"]:
            alive.model_ = current["model_"] = changed  # and not that of a later fit

    booster = cls.of(model, parameters_of(model, current), keep)
    vars(booster).update(attributes)
    state[KEPT_BOOSTER] = booster, current
    return booster
