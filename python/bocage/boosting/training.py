"""From the arguments of one `fit` to a loop that is ready to run."""

import os
from dataclasses import replace
from typing import Any

from bocage.boosting.arguments import FitArguments
from bocage.boosting.checkpoints import CheckpointFile
from bocage.boosting.evaluation import ValidationSet
from bocage.boosting.hooks import Hooks
from bocage.boosting.loop import Loop
from bocage.boosting.problem import Problem, Task
from bocage.boosting.run import Run
from bocage.boosting.settings import Settings, as_list
from bocage.boosting.sharing import check_data, check_settings
from bocage.boosting.splits import hold_out
from bocage.boosting.stopping import Clock
from bocage.data.targets import Examples, is_one_number
from bocage.dataset import Dataset
from bocage.io import read_model
from bocage.io.container import MAGIC
from bocage.io.model_file import read_model_file
from bocage.model import Model
from bocage.ranks import SOLO, Ranks


def prepare(
    task: Task,
    settings: Settings,
    arguments: FitArguments,
    template: Any = None,
    ranks: Ranks = SOLO,
) -> Loop:
    """Check everything and bin the data. `template` is the estimator being fitted."""
    clock = Clock(settings.time_limit, ranks)
    init = initial_model(arguments.init_model, task)
    if ranks.size > 1:
        check_settings(task, settings, init, ranks)
    problem = Problem.read(task, settings, arguments.training_data(), init, ranks)
    # Under the peers' names for it, as in the peers, an offset is optional at prediction.
    problem = replace(problem, needs_offset="offset" not in arguments.names)
    given = arguments.validation_data(problem.data, settings.convention == "lightgbm")

    rows, held_out = problem.examples, None
    if settings.validation is not None:
        name = settings.name("validation")
        rows, held_out = hold_out(problem, settings.validation, arguments.groups, name)
        held_out = problem.data._loaded(held_out)
    elif arguments.groups is not None:
        raise ValueError("groups steers the split that validation= makes, but that is not set.")

    names = _set_names(settings, arguments, given, problem.data)
    if ranks.size > 1:
        listed = [(name, data is problem.data) for name, data in zip(names, given, strict=True)]
        ranks.require_same({"their validation sets": listed}, "Pass each set on every rank.")
    sets = [
        ValidationSet(name, rows, is_training=True)
        if data is problem.data
        else ValidationSet(name, read_validation(problem, data, name))
        for name, data in zip(names, given, strict=True)
    ]
    if held_out is not None:
        sets.append(ValidationSet(f"{settings.validation_prefix}_{len(sets)}", held_out))
    if len({each.name for each in sets}) < len(sets):
        raise ValueError(
            f"Validation sets need different names; got {[each.name for each in sets]}."
        )
    training = problem.training_set(rows)
    if ranks.size > 1:
        check_data(problem, training, sets)
    callback = Hooks(as_list(settings.callbacks)).checkpoint
    checkpoint = CheckpointFile(callback, problem, training, sets) if callback else None
    run = Run(problem, training, sets, checkpoint.resumed if checkpoint else None)
    return Loop([run], settings, clock, template, checkpoint)


def initial_model(source: Any, task: Task) -> Model | None:
    """The model to continue: one of ours or of a peer's, as an object or a file."""
    if source is None or isinstance(source, Model):
        return source
    if hasattr(source, "_fitted_model"):
        model: Model = source._fitted_model()
        return model
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as stream:
            if stream.read(len(MAGIC)) == MAGIC:
                return read_model_file(source).model
    return read_model(source, task)


def _set_names(
    settings: Settings, arguments: FitArguments, given: list[Dataset], training: Dataset
) -> list[str]:
    chosen = [*arguments.for_each_set("eval_names"), None]  # X_val has no name of the user's
    return [
        str(chosen[index] or (data is training and settings.training_name) or "")
        or f"{settings.validation_prefix}_{index}"
        for index, data in enumerate(given)
    ]


def read_validation(problem: Problem, data: Dataset, name: str) -> Examples:
    """The rows of a validation set, checked against the training data."""
    try:
        for argument in ("offset", "qid"):
            expected = getattr(problem.data, argument) is not None
            if (getattr(data, argument) is not None) != expected:
                raise ValueError(
                    f"the training data has {'its' if expected else 'no'} {argument}, so "
                    f"{argument}_val must {'' if expected else 'not '}be given."
                )
        ranks = problem.examples.ranks.unpartitioned()
        rows = data._examples(labels=problem.classes is not None, suffix="_val", ranks=ranks)
        if rows.y.shape[1:] != problem.examples.y.shape[1:] or not ranks.any(len(rows)):
            raise ValueError(f"y_val has shape {rows.y.shape}, and y {problem.examples.y.shape}.")
    except ValueError as error:
        raise ValueError(f"In the validation set {name!r}: {error}") from None
    if problem.examples.offsets is not None and is_one_number(data.offset):
        rows = rows.with_offset_repeated(problem.examples.offsets.shape[1])
    return data._loaded(rows)
