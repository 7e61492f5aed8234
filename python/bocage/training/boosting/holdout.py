"""Which rows are held out: for `validation=`, in each fold of `cv`, and by AutoBoost."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from bocage.data.labels import encode_labels, numbered, read_labels
from bocage.data.shards import count_before
from bocage.data.targets import Examples, read_rows
from bocage.support.libraries import Deferred
from bocage.support.ranges import FRACTION, Whole
from bocage.training.boosting.problem import Problem

Split = tuple[np.ndarray, np.ndarray]  # training and held-out rows of the user's data


def is_splitter(validation: Any) -> bool:
    return hasattr(validation, "split") and not isinstance(validation, str)


def hold_out(
    problem: Problem, validation: Any, groups: Any, name: str
) -> tuple[Examples, Examples]:
    """The training rows and the held-out ones. Of a splitter's splits, the last is used."""
    if is_splitter(validation):
        *_, last = _splitter_splits(problem, validation, groups)
        return divide(problem, last, name)
    if not FRACTION.holds(validation):
        raise ValueError(
            f"{name} must be a fraction between 0 and 1, or a scikit-learn splitter such as "
            f"TimeSeriesSplit(); got {validation!r}."
        )
    in_training, held_out = _random_split(problem, validation, groups)
    if groups is not None:
        _check_whole_queries(problem.examples.qid, in_training, held_out, "groups")
    return _parts(problem.examples, in_training, held_out, name)


def folds(problem: Problem, cv: Any, groups: Any) -> list[Split]:
    """The splits of a number of folds, a splitter or a list of (training, held-out) positions."""
    if not isinstance(cv, int | np.integer):
        splitter = Deferred("sklearn.model_selection").check_cv(cv)
        return list(_splitter_splits(problem, splitter, groups))
    count = Whole(2).check("cv", cv)
    fold_of_row = deal(problem, count, groups, by_class=groups is None)
    if (filled := len(np.unique(fold_of_row))) < count:
        raise ValueError(f"cv={count} is more than the {filled} rows, groups or queries given.")
    return [split_at(fold_of_row, fold) for fold in range(count)]


def deal(
    problem: Problem, count: int, groups: Any, by_class: bool, spare_lone: bool = False
) -> np.ndarray:
    """The fold of each row of the user's data. Groups or queries stay whole.

    With `by_class`, each class is dealt out in turn. With `spare_lone`, the only member of a
    class, or the only group, gets -1, and so is always trained on.
    """
    examples, units = problem.examples, units_of(problem, problem.examples, groups)
    unit_of_row = np.arange(len(examples)) if units is None else numbered(units)
    strata = np.zeros(unit_of_row.max() + 1, np.intp)
    if by_class and isinstance(problem.classes, np.ndarray):
        strata[unit_of_row] = numbered(examples.y)
    elif by_class and examples.time_form:
        strata[unit_of_row] = _has_event(examples)
    order = _random(problem).permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    if spare_lone:
        order = order[np.bincount(strata)[strata[order]] > 1]
    fold_of_unit = np.full(len(strata), -1)
    fold_of_unit[order] = np.arange(len(order)) % count
    dealt: np.ndarray = fold_of_unit[unit_of_row]
    if examples.positions is None:
        return dealt
    # A row of weight 0 changes no other row's fold, but it is predicted, and with its group.
    fold_of_row = np.arange(problem.data.X.shape[0]) % count
    if units is not None:
        known = dict(zip(units.tolist(), dealt, strict=True))
        given = read_rows(problem.data.qid if groups is None else groups, "groups", problem.data.X)
        fold_of_row[:] = list(map(known.get, given.tolist(), fold_of_row))
    fold_of_row[examples.positions] = dealt
    return fold_of_row


def split_at(fold_of_row: np.ndarray, fold: int) -> Split:
    return np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold)


def units_of(problem: Problem, rows: Examples, groups: Any) -> np.ndarray | None:
    """The group or query of each of `rows`, if they have any."""
    if groups is None:
        return rows.qid
    units = read_rows(groups, "groups", problem.data.X)
    units = units if rows.positions is None else units[rows.positions]
    return read_labels(units, "groups", rows.positions)


def divide(problem: Problem, split: Split, name: str) -> tuple[Examples, Examples]:
    """The examples on each side of a split. Rows of weight 0 are on neither."""
    examples = problem.examples
    positions = examples.row_numbers
    in_training, held_out = (np.isin(positions, side) for side in split)
    if (in_training & held_out).any():
        raise ValueError(f"{name} puts row {positions[in_training & held_out][0]} on both sides.")
    _check_whole_queries(examples.qid, in_training, held_out, name)
    return _parts(examples, in_training, held_out, name)


def _check_whole_queries(
    qid: np.ndarray | None, in_training: np.ndarray, held_out: np.ndarray, name: str
) -> None:
    if qid is not None and len(shared := np.intersect1d(qid[in_training], qid[held_out])):
        raise ValueError(
            f"{name} puts rows of query {shared.tolist()[0]!r} on both sides. "
            "Split by whole queries, as GroupKFold does."
        )


def _parts(
    examples: Examples, in_training: np.ndarray, held_out: np.ndarray, name: str
) -> tuple[Examples, Examples]:
    rows, kept, held = examples.ranks.total(
        np.array([len(examples), in_training.sum(), held_out.sum()])
    )
    if not kept or not held:
        raise ValueError(
            f"{name} leaves {kept} of {rows} samples to train on and "
            f"{held} to validate on. Both are needed."
        )
    return examples.take(np.flatnonzero(in_training)), examples.take(np.flatnonzero(held_out))


def _splitter_splits(problem: Problem, splitter: Any, groups: Any) -> Iterator[Split]:
    data = problem.data
    with warnings.catch_warnings():
        if groups is None and data.qid is not None:
            groups = data.qid
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
        splits = list(splitter.split(data.X, data.y, groups))
    if not splits:
        raise ValueError(f"{splitter!r} gives no split.")
    every_row = np.arange(data.X.shape[0])
    return ((every_row[training], every_row[held_out]) for training, held_out in splits)


def _random_split(problem: Problem, fraction: float, groups: Any) -> tuple[np.ndarray, np.ndarray]:
    """Masks that keep groups or queries whole or, failing those, each class's share."""
    examples = problem.examples
    units = units_of(problem, examples, groups)
    if units is not None:
        ids = np.unique(examples.ranks.joined(np.unique(units)))
        sizes, places = np.array([len(ids)]), ids.searchsorted(units)
    elif isinstance(classes := problem.classes, np.ndarray):
        sizes, places = _places_by_stratum(
            examples, encode_labels(examples.y, classes), len(classes)
        )
    elif examples.time_form:
        sizes, places = _places_by_stratum(examples, _has_event(examples), 2)
    else:
        sizes, places = _places_by_stratum(examples, np.zeros(len(examples), np.intp), 1)
    held_out = np.isin(places, _draw(sizes, fraction, _random(problem)))
    return ~held_out, held_out


def _has_event(examples: Examples) -> np.ndarray:
    """Rows with an event are shared out like a class, since they may be rare."""
    return np.isfinite(examples.y[:, 1]).astype(np.intp)


def _places_by_stratum(
    examples: Examples, strata: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The strata's sizes, and each row's place if all ranks' rows were sorted by stratum."""

    def sizes_in(run: slice) -> np.ndarray:
        return np.bincount(strata[run], minlength=count)

    sizes = examples.ranks.total(sizes_in(slice(None)))
    places = np.empty(len(strata), dtype=np.int64)
    for run, before in count_before(examples, sizes_in):
        own = sizes_in(run)
        firsts = np.repeat(np.cumsum(sizes) - sizes + before, own)
        places[run][np.argsort(strata[run], kind="stable")] = firsts + _count_within(own)
    return sizes, places


def _draw(sizes: np.ndarray, fraction: float, random: np.random.RandomState) -> np.ndarray:
    """The places of `fraction` of each stratum: at least one member, but never all.

    A stratum is cut into equal stretches, and one member is drawn from each. Unlike a shuffle, this
    needs only the sizes.
    """
    quotas = np.minimum(np.maximum(np.round(sizes * fraction), 1), sizes - 1).clip(0).astype(int)
    first, size, quota = (
        np.repeat(each, quotas) for each in (sizes.cumsum() - sizes, sizes, quotas)
    )
    stretch = _count_within(quotas)
    low, high = stretch * size // quota, (stretch + 1) * size // quota
    drawn: np.ndarray = first + low + (random.random_sample(len(low)) * (high - low)).astype(int)
    return drawn


def _count_within(sizes: np.ndarray) -> np.ndarray:
    """0, 1, 2 and so on, starting afresh for each of `sizes`."""
    counts: np.ndarray = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return counts


def _random(problem: Problem) -> np.random.RandomState:
    """The legacy generator, whose stream numpy promises never to change."""
    return np.random.RandomState(problem.settings.seed % 2**32)
