"""The splits on which candidates are judged."""

from dataclasses import replace

import numpy as np

from bocage.auto import recipe
from bocage.data.targets import Examples
from bocage.training import losses
from bocage.training.boosting.arguments import FitArguments
from bocage.training.boosting.fitting import read_validation
from bocage.training.boosting.holdout import (
    Split,
    deal,
    divide,
    folds,
    hold_out,
    is_splitter,
    split_at,
)
from bocage.training.boosting.problem import Problem


def trial_splits(
    problem: Problem,
    arguments: FitArguments,
    copies: np.ndarray | None,
    wanted_rows: int,
    finer: int = 1,
) -> list[tuple[Examples, Examples]]:
    """Training and held-out rows, about `wanted_rows` of those. None if the data is too small.

    `copies` gives each row the position of the first that it repeats, and these stay together.
    `finer` multiplies the number of folds.
    """
    settings, validation = problem.settings, problem.settings.validation
    if given := arguments.validation_data(problem.data):
        if validation is not None or len(given) > 1 or given[0] is problem.data:
            raise ValueError(
                "AutoBoost chooses its settings on one source of held-out rows. Give either "
                "validation=, or one validation set that is not the training data."
            )
        return [(problem.examples, read_validation(problem, given[0], "validation"))]
    if is_splitter(validation):
        splits = folds(problem, validation, arguments.groups)
        count = recipe.split_count(max(1, len(splits[-1][1])), wanted_rows)
        last = [_with_copies_together(split, copies) for split in reversed(splits)]
        if usable := [split for split in last if copies is None or all(map(len, split))]:
            return [divide(problem, split, "validation") for split in usable[:count]]
        validation = None  # it holds out nothing but copies
    groups = arguments.groups if copies is None else copies
    if validation is None:
        count = finer * recipe.fold_count(len(problem.examples))
        fold_of_row = deal(problem, count, groups, arguments.groups is None, spare_lone=True)
        weighed = problem.examples.positions
        sizes = np.bincount((fold_of_row if weighed is None else fold_of_row[weighed]) + 1)[1:]
        wanted = finer * recipe.split_count(finer * max(sizes[:1], default=1), wanted_rows)
        used = range(min(len(sizes), wanted))
        parts = [divide(problem, split_at(fold_of_row, fold), "groups") for fold in used]
        if losses.metric_name(str(settings.metrics)) in losses.CURVE_METRICS:
            parts = [sides for sides in parts if _every_target_varies(sides[1])]
        return [sides for sides in parts if not any(map(_lacks_events, sides))]

    def split(number: int) -> tuple[Examples, Examples]:
        reseeded = replace(problem, settings=replace(settings, seed=settings.seed + number))
        return hold_out(reseeded, validation, groups, "validation")

    first = split(0)
    return [first, *map(split, range(1, recipe.split_count(len(first[1]), wanted_rows)))]


def _every_target_varies(rows: Examples) -> bool:
    return bool((rows.y != rows.y[0]).any(axis=0).all())


def _lacks_events(rows: Examples) -> bool:
    return rows.time_form is not None and not np.isfinite(rows.y[:, 1]).any()


def _with_copies_together(split: Split, copies: np.ndarray | None) -> Split:
    """A splitter's split, with each copy on the side of the first of its kind."""
    if copies is None:
        return split
    training, held_out = (np.flatnonzero(np.isin(copies, side)) for side in split)
    return training, held_out
