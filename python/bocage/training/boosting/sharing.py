"""What the ranks of one fit must agree on, and what cannot be shared between them."""

from collections.abc import Sequence
from dataclasses import fields

from bocage import __version__
from bocage.data.fingerprints import describe_ensemble, describe_rows, describe_value
from bocage.data.targets import Task
from bocage.model import Model
from bocage.support.ranks import Ranks
from bocage.training.boosting.engine_config import engine_step
from bocage.training.boosting.evaluation import ValidationSet
from bocage.training.boosting.hooks import Hooks
from bocage.training.boosting.problem import Problem, TrainingSet
from bocage.training.boosting.settings import Settings, as_list

_NO_EFFECT_ON_MODEL = ("threads", "verbose", "callbacks", "names", "chosen")


def describe_settings(task: Task, settings: Settings, init: Model | None) -> dict[str, str]:
    """All that decides the model besides the data, under the user's names."""
    facts = {"the version of bocage": __version__, "the task": str(task)}
    for name in (each.name for each in fields(settings) if each.name not in _NO_EFFECT_ON_MODEL):
        # One parameter may give several settings.
        key, text = settings.name(name), describe_value(getattr(settings, name))
        facts[key] = f"{facts[key]}, {text}" if key in facts else text
    facts["early stopping"] = repr(Hooks(as_list(settings.callbacks)).early_stopping)
    facts["init_model"] = describe_ensemble(init.ensemble) if init else "None"
    return facts


def describe_data(
    problem: Problem, training: TrainingSet, sets: Sequence[ValidationSet]
) -> dict[str, str]:
    """The same however the rows are shared between ranks."""
    classes, threads = problem.classes, problem.settings.threads
    facts = {
        "the training data": describe_rows(training.examples, classes, training.tables(), threads),
        "the classes": describe_value(classes),
        "the columns": describe_value(training.schema.labels),
    }
    for each in sets:
        text = "the training data"
        if not each.is_training:
            table = training.schema.table(each.examples.X)
            text = describe_rows(each.examples, classes, [table], threads)
        facts[f"the validation set {each.name!r}"] = text
    return facts


def check_settings(task: Task, settings: Settings, init: Model | None, ranks: Ranks) -> None:
    """Refuse what differs between the ranks, or cannot be distributed."""
    facts = describe_settings(task, settings, init)
    facts["the Checkpoint callback"] = str(bool(Hooks(as_list(settings.callbacks)).checkpoint))
    ranks.require_same(facts, "Give every rank the same parameters.")
    if settings.tree_learner == "serial":
        raise ValueError(
            f"There are {ranks.size} ranks, but tree_learner is 'serial'. Set it to 'data' if each "
            "rank has its own rows, or to 'feature' if each has all rows."
        )
    if settings.step == "linear":
        raise ValueError("The linear booster cannot be distributed. Fit it in one process.")
    if settings.tree_learner == "data" and hasattr(settings.validation, "split"):
        raise ValueError(
            f"{settings.name('validation')} is a splitter, which needs all rows in one place. With "
            "tree_learner='data', give a fraction, or pass X_val and y_val."
        )


def check_data(problem: Problem, training: TrainingSet, sets: Sequence[ValidationSet]) -> None:
    """Refuse data that does not suit the way in which the ranks share the work."""
    settings = problem.settings
    if settings.tree_learner == "feature":
        problem.ranks.require_same(
            describe_data(problem, training, sets),
            "With tree_learner='feature' every rank passes all rows. For shards, use 'data'.",
        )
    elif engine_step(settings, training.extent) != "hist":
        raise ValueError(
            f"tree_learner='data' cannot find exact splits, which tree_method={settings.step!r} "
            f"asks for on {training.extent.rows} rows. Set tree_method='hist', or use "
            "tree_learner='feature'."
        )
