"""The round loop and the folds of the peers' `train` and `cv`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bocage.callbacks import EvalResult
from bocage.native.contents import Contents
from bocage.native.learner import Learner
from bocage.support.libraries import Deferred
from bocage.support.ranges import Whole
from bocage.support.ranks import SOLO
from bocage.training.boosting.holdout import Split, split_at
from bocage.training.boosting.loop import Loop
from bocage.training.boosting.settings import Settings
from bocage.training.boosting.stopping import Clock


class Pupil:
    """One booster as the loop sees it: how it takes rounds, and how it is evaluated."""

    ranks = SOLO

    def __init__(
        self,
        learner: Learner,
        advance: Callable[[int], Any],
        evaluate: Callable[[], list[EvalResult]],
        deciding_sets: list[str],
    ) -> None:
        self._learner = learner
        self.first_round = learner.rounds
        self.advance, self.evaluate, self.deciding_sets = advance, evaluate, deciding_sets
        self.evaluation = self

    def __bool__(self) -> bool:
        return bool(self.deciding_sets)

    @property
    def rounds(self) -> int:
        return self._learner.rounds


class NativeLoop(Loop):
    """`on_best` is told the best round so far, counted from 1, and the deciding metric there."""

    def __init__(
        self,
        pupils: Sequence[Any],
        settings: Settings,
        rounds: int,
        callbacks: Sequence[Any] | None,
        is_cv: bool,
        on_best: Callable[[int, float], Any] | None = None,
    ) -> None:
        settings = replace(settings, rounds=rounds, callbacks=list(callbacks or ()))
        super().__init__(pupils, settings, Clock(settings.time_limit), is_native=True)
        self.sees_spread, self._on_best = is_cv, on_best
        self._order: Sequence[tuple[str, str]] = ()
        if self.hooks.checkpoint:
            raise ValueError("Checkpoint is for the estimators. Save the model in a callback here.")

    def folds_history(self, mean: str, spread: str, ends_at_best: bool) -> dict[str, list[float]]:
        """The history of `cv`, under the keys `mean` and `spread` for each data set and metric."""
        stop = self.best_round - self._first_round if ends_at_best and self.best_round else None
        history: Any = self.history
        return {
            key.format(data, metric): [pair[side] for pair in history[data][metric][:stop]]
            for data, metric in self._order
            for side, key in enumerate((mean, spread))
        }

    def watch(self, keys: Sequence[tuple[str, str]]) -> None:
        self._order = keys
        super().watch(keys)

    def found_best(self, results: Sequence[EvalResult]) -> None:
        if self._on_best and self.best_round:
            *_, best = (each for each in self.results if each[:2] == self.deciding)
            self._on_best(self.best_round, best.metric_value)

    def finished_round(self, rounds_done: int) -> None:
        if self.rule and not self.patience:
            raise ValueError("Early stopping needs a metric, and the parameters ask for none.")


def splits(
    contents: Contents, folds: Any, count: int, seed: int, shuffle: bool, stratified: bool
) -> list[Split]:
    """The folds that the peers draw for the same arguments. Queries stay whole."""
    rows, sizes = contents.X.shape[0], contents.group
    query_of_row = None if sizes is None else np.repeat(np.arange(len(sizes)), sizes)
    if folds is None and stratified and sizes is None:
        splitter = Deferred("sklearn.model_selection").StratifiedKFold
        folds = splitter(count, shuffle=shuffle, random_state=seed if shuffle else None)
    if hasattr(folds, "split"):
        folds = folds.split(np.empty(rows), contents.label, query_of_row)
    if folds is not None:
        if not (given := [(np.sort(training), np.sort(held_out)) for training, held_out in folds]):
            raise ValueError("folds holds no split. A generator can be read only once.")
        return given
    units = rows if sizes is None else len(sizes)
    if Whole(2).check("nfold", count) > units:
        raise ValueError(f"nfold={count} is more than the {units} rows or queries given.")
    order = np.random.RandomState(seed).permutation(units) if shuffle else np.arange(units)
    fold_of_unit = np.empty(units, np.intp)
    for fold, members in enumerate(np.array_split(order, count)):
        fold_of_unit[members] = fold
    fold_of_row = fold_of_unit if query_of_row is None else fold_of_unit[query_of_row]
    return [split_at(fold_of_row, fold) for fold in range(count)]
