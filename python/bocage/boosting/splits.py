"""Which rows are held out: for `validation=`, and in each fold of `cv`."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, check_cv

from bocage.boosting.problem import Problem
from bocage.data.targets import Examples, read_rows
from bocage.ranges import FRACTION, Whole

Split = tuple[np.ndarray, np.ndarray]  # training and held-out rows of the user's data


def hold_out(
    problem: Problem, validation: Any, groups: Any, name: str
) -> tuple[Examples, Examples]:
    """The training rows and the held-out ones. Of a splitter's splits, the last is used."""
    if hasattr(validation, "split") and not isinstance(validation, str):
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
    if isinstance(cv, int | np.integer):
        count = Whole(2).check("cv", cv)
        if groups is not None or problem.examples.qid is not None:
            kind = GroupKFold
        else:
            kind = StratifiedKFold if isinstance(problem.classes, np.ndarray) else KFold
        cv = kind(count, shuffle=True, random_state=problem.settings.seed % 2**32)
    return list(_splitter_splits(problem, check_cv(cv), groups))


def divide(problem: Problem, split: Split, name: str) -> tuple[Examples, Examples]:
    """The examples on each side of a split. Rows of weight 0 are on neither."""
    examples = problem.examples
    positions = np.arange(len(examples)) if examples.positions is None else examples.positions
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
    if not in_training.any() or not held_out.any():
        raise ValueError(
            f"{name} leaves {in_training.sum()} of {len(examples)} samples to train on and "
            f"{held_out.sum()} to validate on. Both are needed."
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
    if groups is not None:
        groups = read_rows(groups, "groups", problem.data.X)
        groups = groups if examples.positions is None else groups[examples.positions]
    units = examples.qid if groups is None else groups
    # The legacy generator, whose stream numpy promises never to change.
    random = np.random.RandomState(problem.settings.seed % 2**32)
    if units is not None:
        ids, unit_of_row = np.unique(units, return_inverse=True)
        held_out = _draw(np.zeros(len(ids), np.intp), fraction, random)[unit_of_row]
    elif isinstance(problem.classes, np.ndarray):
        held_out = _draw(np.unique(examples.y, return_inverse=True)[1], fraction, random)
    else:
        held_out = _draw(np.zeros(len(examples), np.intp), fraction, random)
    return ~held_out, held_out


def _draw(strata: np.ndarray, fraction: float, random: np.random.RandomState) -> np.ndarray:
    """A mask of `fraction` of each stratum: at least one member, but never all."""
    shuffled = random.permutation(len(strata))
    order = shuffled[np.argsort(strata[shuffled], kind="stable")]
    sizes = np.bincount(strata)
    quotas = np.minimum(np.maximum(np.round(sizes * fraction), 1), sizes - 1)
    place_in_stratum = np.arange(len(strata)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    drawn = np.empty(len(strata), dtype=bool)
    drawn[order] = place_in_stratum < np.repeat(quotas, sizes)
    return drawn
