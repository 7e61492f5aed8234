"""The splits on which candidates are judged."""

from dataclasses import replace
from typing import Any

import numpy as np

from bocage.auto import recipe
from bocage.boosting.arguments import FitArguments
from bocage.boosting.problem import Problem
from bocage.boosting.splits import divide, folds, hold_out
from bocage.boosting.training import read_validation
from bocage.data.targets import Examples, read_rows


def trial_splits(problem: Problem, arguments: FitArguments) -> list[tuple[Examples, Examples]]:
    """Training and held-out rows. There are none if the data is too small to be split."""
    settings, validation = problem.settings, problem.settings.validation
    if given := arguments.validation_data(problem.data):
        if validation is not None or len(given) > 1 or given[0] is problem.data:
            raise ValueError(
                "AutoBoost chooses its settings on one source of held-out rows. Give either "
                "validation=, or one validation set that is not the training data."
            )
        return [(problem.examples, read_validation(problem, given[0], "validation"))]
    if hasattr(validation, "split") and not isinstance(validation, str):
        splits = folds(problem, validation, arguments.groups)
        count = recipe.split_count(max(1, len(splits[-1][1])))
        return [divide(problem, split, "validation") for split in splits[: -count - 1 : -1]]
    if validation is None:
        if not _can_split(problem, units_of(problem, problem.examples, arguments.groups)):
            return []
        validation = recipe.held_out_share(len(problem.examples))

    def split(number: int) -> tuple[Examples, Examples]:
        reseeded = replace(problem, settings=replace(settings, seed=settings.seed + number))
        return hold_out(reseeded, validation, arguments.groups, "validation")

    first = split(0)
    return [first, *map(split, range(1, recipe.split_count(len(first[1]))))]


def units_of(problem: Problem, rows: Examples, groups: Any) -> np.ndarray | None:
    """The group or query of each of `rows`, if they have any."""
    if groups is None:
        return rows.qid
    units = read_rows(groups, "groups", problem.data.X)
    return units if rows.positions is None else units[rows.positions]


def _can_split(problem: Problem, units: np.ndarray | None) -> bool:
    if units is not None:
        return bool((units != units[:1]).any())
    strata = len(problem.classes) if isinstance(problem.classes, np.ndarray) else 1
    return len(problem.examples) > strata
