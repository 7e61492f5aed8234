"""From the arguments of one `fit` to a boosted model."""

from collections.abc import Callable
from dataclasses import replace

from bocage.data.rows import Rows
from bocage.data.targets import Examples, Task
from bocage.model import Model
from bocage.support.ranks import Ranks
from bocage.training.boosting.arguments import FitArguments
from bocage.training.boosting.checkpoints import CheckpointFile
from bocage.training.boosting.evaluation import ValidationSet
from bocage.training.boosting.holdout import hold_out
from bocage.training.boosting.hooks import Hooks
from bocage.training.boosting.loss_choice import time_reader
from bocage.training.boosting.problem import Problem
from bocage.training.boosting.run import Run
from bocage.training.boosting.settings import Settings, as_list
from bocage.training.boosting.sharing import check_data, check_settings
from bocage.training.boosting.stopping import Clock
from bocage.training.boosting.trainer import Audience, Trainer


def train_booster(
    task: Task,
    settings: Settings,
    arguments: FitArguments,
    init: Model | None,
    ranks: Ranks,
    audience: Audience,
    on_interrupt: Callable[[Model], None],
) -> Model:
    """Boost, from `init` if there is one. After Ctrl-C, `on_interrupt` gets the rounds so far."""
    clock = Clock(settings.time_limit, ranks)
    if ranks.size > 1:
        check_settings(task, settings, init, ranks)
    problem = Problem.read(task, settings, arguments.training_data(), init, ranks)
    problem = replace(problem, needs_offset=arguments.needs_offset)
    rows, sets = _training_and_validation(problem, arguments)
    training = problem.training_set(rows)
    if ranks.size > 1:
        check_data(problem, training, sets)
    callback = Hooks(as_list(settings.callbacks)).checkpoint
    checkpoint = CheckpointFile(callback, problem, training, sets) if callback else None
    run = Run(problem, training, sets, checkpoint.resumed if checkpoint else None)

    trainer = Trainer([run], settings, clock, audience, checkpoint)
    try:
        trainer.run()
    except KeyboardInterrupt:
        if trainer.has_learned:
            model = trainer.models()[0]  # and the other ranks may be gone
            on_interrupt(run.finished(model) if ranks.size == 1 else model.finished(init))
        raise
    return run.finished(trainer.models()[0])


def _training_and_validation(
    problem: Problem, arguments: FitArguments
) -> tuple[Examples, list[ValidationSet]]:
    settings, ranks = problem.settings, problem.ranks
    given = arguments.validation_data(problem.data, settings.convention == "lightgbm")
    rows, held_out = problem.examples, None
    validation = settings.validation
    if validation is None and not given:
        validation = settings.fallback_validation
    if validation is not None:
        name = settings.name("validation")
        rows, held_out = hold_out(problem, validation, arguments.groups, name)
        held_out = problem.data.loaded(held_out)
    elif arguments.groups is not None:
        raise ValueError("groups steers the split that validation= makes, but that is not set.")

    names = _set_names(settings, arguments, given, problem.data)
    if ranks.size > 1:
        listed = [(name, data is problem.data) for name, data in zip(names, given, strict=True)]
        ranks.require_same({"their validation sets": listed}, "Pass each set on every rank.")
    class_weights = [*arguments.for_each_set("eval_class_weight"), None]
    sets = [
        ValidationSet(name, rows, is_training=True)
        if data is problem.data
        else ValidationSet(name, read_validation(problem, data, name).with_class_weight(weights))
        for name, data, weights in zip(names, given, class_weights, strict=False)
    ]
    if held_out is not None:
        sets.append(ValidationSet(f"{settings.validation_prefix}_{len(sets)}", held_out))
    if len({each.name for each in sets}) < len(sets):
        raise ValueError(
            f"Validation sets need different names; got {[each.name for each in sets]}."
        )
    return rows, sets


def _set_names(
    settings: Settings, arguments: FitArguments, given: list[Rows], training: Rows
) -> list[str]:
    chosen = [*arguments.for_each_set("eval_names"), None]  # X_val has no name of the user's
    return [
        str(chosen[index] or (data is training and settings.training_name) or "")
        or f"{settings.validation_prefix}_{index}"
        for index, data in enumerate(given)
    ]


def read_validation(problem: Problem, data: Rows, name: str) -> Examples:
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
        rows = data.examples(
            labels=problem.classes is not None,
            suffix="_val",
            ranks=ranks,
            times=time_reader(problem.task, problem.settings),
        )
        if rows.y.shape[1:] != problem.examples.y.shape[1:] or not ranks.any(len(rows)):
            raise ValueError(f"y_val has shape {rows.y.shape}, and y {problem.examples.y.shape}.")
    except ValueError as error:
        raise ValueError(f"In the validation set {name!r}: {error}") from None
    if problem.examples.offsets is not None and data.has_one_offset:
        rows = rows.with_offset_repeated(problem.examples.offsets.shape[1])
    return data.loaded(rows)
