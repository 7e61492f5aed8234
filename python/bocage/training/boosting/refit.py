"""A model's own trees, with leaves fitted to other data: LightGBM's refit, XGBoost's refresh."""

from dataclasses import replace

import numpy as np

from bocage import _core
from bocage.data.rows import Rows
from bocage.data.targets import Task
from bocage.model import Model
from bocage.model.attributes import INTERVALS, NODE_NUMBERS, TREE_RATES
from bocage.support.ranges import PROBABILITY
from bocage.training.boosting.engine_config import boost_config
from bocage.training.boosting.objective import loss_config
from bocage.training.boosting.problem import Problem
from bocage.training.boosting.settings import Settings
from bocage.training.boosting.survival import with_baseline


def refit(model: Model, task: Task, settings: Settings, data: Rows, decay_rate: float) -> Model:
    """Round by round, each leaf keeps `decay_rate` of its value and takes the rest from `data`.

    `settings` gives the loss, the penalties and the learning rate. Under LightGBM's convention the
    starting score is refitted with the first round. Under the others it stays, and the nodes get
    the counts, covers and gains of the new rows.
    """
    decay_rate = PROBABILITY.check("decay_rate", decay_rate)
    if model.ensemble.average or not model.ensemble.rounds:
        raise ValueError("Only boosted trees can be refitted, and this model has none.")
    problem = Problem.read(task, settings, data, model)
    training = problem.training_set(problem.examples)
    config = boost_config(
        settings, loss_config(problem, training), training.schema, training.extent
    )
    if any(config.tree.monotone) and decay_rate < 1:
        raise ValueError(
            f"Refitted leaves would not keep {settings.name('monotone')}. Fit a new model instead."
        )
    assert problem.init is not None
    start = problem.init.with_levels_of(training.schema)
    is_lightgbm = settings.convention == "lightgbm"
    rates = _tree_rates(start, task, settings)
    ensemble = _core.refit(
        start.ensemble,
        training.binned,
        training.targets,
        config,
        decay=decay_rate,
        rates=rates.tolist(),
        refits_base=is_lightgbm,
        renews_statistics=not is_lightgbm,
        threads=settings.threads,
    )
    attributes = {**start.attributes, TREE_RATES: rates} if is_lightgbm else start.attributes
    # The errors that gave the intervals were those of the old leaves.
    attributes = {key: each for key, each in attributes.items() if key != INTERVALS}
    refitted = replace(start, ensemble=ensemble, attributes=attributes)
    return with_baseline(refitted, training.examples, settings.threads, training.tables).finished()


def _tree_rates(model: Model, task: Task, settings: Settings) -> np.ndarray:
    """What multiplies each tree's step. A LightGBM tree that holds the starting score has 1."""
    ensemble = model.ensemble
    count = ensemble.rounds * ensemble.trees_per_round
    rates = np.full(count, settings.learning_rate / settings.trees_per_output)
    if settings.convention != "lightgbm":
        return rates
    if len(known := model.attributes.get(TREE_RATES, ())) == count:
        return np.asarray(known)
    # In a model that has been through LightGBM's format, the start is part of the first trees.
    is_folded = NODE_NUMBERS in model.attributes and not ensemble.base_scores.any()
    is_folded &= settings.start_from_average and task != "ranking"
    for index, tree in enumerate(ensemble.trees[: ensemble.trees_per_round]):
        if is_folded or ensemble.base_scores[tree.first_output] != 0:
            rates[index] = 1
    return rates
