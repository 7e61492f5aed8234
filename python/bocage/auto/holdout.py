"""The splits on which candidates are judged."""

from dataclasses import replace
from typing import Any

import numpy as np

from bocage.auto import recipe
from bocage.data.labels import read_labels
from bocage.data.targets import Examples, read_rows
from bocage.training.boosting.arguments import FitArguments
from bocage.training.boosting.fitting import read_validation
from bocage.training.boosting.holdout import Split, divide, folds, hold_out
from bocage.training.boosting.problem import Problem


def trial_splits(
    problem: Problem, arguments: FitArguments, copies: np.ndarray | None
) -> list[tuple[Examples, Examples]]:
    """Training and held-out rows. There are none if the data is too small to be split.

    `copies` gives each row the position of the first that it repeats, and these stay together.
    """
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
        last = (_with_copies_together(split, copies) for split in splits[: -count - 1 : -1])
        return [divide(problem, split, "validation") for split in last]
    groups = arguments.groups if copies is None else copies
    if validation is None:
        return _own_splits(problem, groups, by_class=arguments.groups is None)

    def split(number: int) -> tuple[Examples, Examples]:
        reseeded = replace(problem, settings=replace(settings, seed=settings.seed + number))
        return hold_out(reseeded, validation, groups, "validation")

    first = split(0)
    return [first, *map(split, range(1, recipe.split_count(len(first[1]))))]


def units_of(problem: Problem, rows: Examples, groups: Any) -> np.ndarray | None:
    """The group or query of each of `rows`, if they have any."""
    if groups is None:
        return rows.qid
    units = read_rows(groups, "groups", problem.data.X)
    units = units if rows.positions is None else units[rows.positions]
    return read_labels(units, "groups", rows.positions)


def _with_copies_together(split: Split, copies: np.ndarray | None) -> Split:
    """A splitter's split, with each copy on the side of the first of its kind."""
    if copies is None:
        return split
    training, held_out = (np.flatnonzero(np.isin(copies, side)) for side in split)
    return training, held_out


def _own_splits(problem: Problem, groups: Any, by_class: bool) -> list[tuple[Examples, Examples]]:
    """The first few folds of a cross-validation, which hold out no row twice."""
    examples = problem.examples
    fold_of_row = _deal(problem, groups, by_class, recipe.fold_count(len(examples)))
    count = recipe.split_count(max(1, int(np.count_nonzero(fold_of_row == 0))))
    positions = np.arange(len(examples)) if examples.positions is None else examples.positions
    sides = (fold_of_row == fold for fold in range(count))
    return [
        divide(problem, (positions[~held_out], positions[held_out]), "groups")
        for held_out in sides
        if held_out.any()
    ]


def _deal(problem: Problem, groups: Any, by_class: bool, count: int) -> np.ndarray:
    """Each row's fold. Groups stay whole. With `by_class`, each class is dealt out in turn.

    The only member of a class, or the only group, gets -1 and is always trained on.
    """
    examples = problem.examples
    units = units_of(problem, examples, groups)
    unit_of_row = np.arange(len(examples)) if units is None else _numbered(units)
    strata = np.zeros(unit_of_row.max() + 1, np.intp)
    if by_class and isinstance(problem.classes, np.ndarray):
        strata[unit_of_row] = _numbered(examples.y)
    order = np.random.RandomState(problem.settings.seed % 2**32).permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    order = order[np.bincount(strata)[strata[order]] > 1]
    fold_of_unit = np.full(len(strata), -1)
    fold_of_unit[order] = np.arange(len(order)) % count
    return fold_of_unit[unit_of_row]


def _numbered(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]
