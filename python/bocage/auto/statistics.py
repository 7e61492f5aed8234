"""Target statistics and counts of categories, as further features of a training set."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bocage import _core
from bocage.auto.readings import Readable
from bocage.auto.recipe import Readings, arithmetic_bins
from bocage.auto.vocabulary import choose_words
from bocage.data import Schema
from bocage.data.columns import DATE_KINDS
from bocage.data.formulas import Formula
from bocage.data.labels import numbered
from bocage.data.lookups import Lookup
from bocage.data.targets import query_starts
from bocage.data.words import Words
from bocage.training.boosting.engine_config import binning_config
from bocage.training.boosting.objective import loss_config
from bocage.training.boosting.problem import Problem, TrainingSet

Combination = tuple[int, ...]  # of categorical columns; one alone is a combination too

PRIOR_ROWS = 5.0
MOST_EFFECTS = 6
#: A column with more levels than this is seen only through its statistics.
MOST_NATIVE_LEVELS = 64
_NOTHING = Readable()


@dataclass(frozen=True)
class Derivatives:
    """What statistics are taken of: the loss's derivatives before the first tree.

    Unlike the targets themselves, these allow for weights, offsets, queries and robust losses.
    """

    gradients: np.ndarray  # (derivatives, rows)
    hessians: np.ndarray
    priors: np.ndarray  # (derivatives,)
    names: tuple[str, ...]
    row_hessian: float  # of a typical row and output

    @classmethod
    def of(cls, problem: Problem, training: TrainingSet, learned: ArrayLike = 0) -> Self:
        """Or after trees that add `learned` to the scores."""
        loss, rows = loss_config(problem, training), training.examples
        start = np.array(_core.initial_scores(loss, training.targets))[:, np.newaxis]
        scores = np.repeat(start, len(rows), axis=1) + learned
        if rows.offsets is not None:
            scores += rows.offsets.T
        gradients, hessians = _core.loss_derivatives(loss, training.targets, scores)
        kept = np.sort(np.argsort(-hessians.sum(axis=1), kind="stable")[:MOST_EFFECTS])
        names = tuple("effect" if len(start) == 1 else f"effect{output}" for output in kept)
        typical = np.array([_typical(each) for each in hessians])
        # Effects are kept as float32, so a target of extreme size needs another unit.
        exponent = math.frexp(np.abs(gradients).max() / typical.max())[1]
        gradients = np.ldexp(gradients, -64 * round(exponent / 64))
        return cls(
            gradients[kept],
            hessians[kept],
            PRIOR_ROWS * typical[kept],
            names,
            float(typical.mean()),
        )


def _typical(hessians: np.ndarray) -> float:
    """A median, so that one heavy row does not set the penalty for all."""
    positive = hessians[hessians > 0]
    return float(np.median(positive)) if len(positive) else 1.0


class Encoder:
    """Derives features for one training set. No row's own target is in its statistics.

    Nor are those of the rows with the same one of `units`, such as a query.
    """

    def __init__(
        self,
        problem: Problem,
        training: TrainingSet,
        units: Any = None,
        readable: Readable = _NOTHING,
    ) -> None:
        self.problem = problem
        self.training = training
        self.derivatives = Derivatives.of(problem, training)
        (self._table,) = training.tables()
        self._units = None if units is None else numbered(units)
        schema, X = training.schema, training.examples.X
        # A column may be empty in these rows, though not in all.
        dates = [
            each.rebased({}, schema.origins)
            for each in readable.formulas
            if all(schema.kinds.get(at) in DATE_KINDS for at in each.features)
        ]
        #: Arithmetic joins these once a first model has shown what is worth trying.
        self.formulas: dict[Readings, list[Formula]] = {Readings.DATES: dates}
        self.words = choose_words(schema, X, readable.text_columns, self.derivatives.gradients)
        self._flags: list[np.ndarray] = []
        self._reading = threading.Lock()

    @property
    def readings(self) -> Readings:
        """Those that give any features."""
        dates = Readings.DATES if self.formulas[Readings.DATES] else Readings.NONE
        return dates | (Readings.WORDS if self.words else Readings.NONE)

    def formulas_of(self, readings: Readings = ~Readings.NONE) -> list[Formula]:
        return [each for family in readings for each in self.formulas.get(family, ())]

    def order(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows in a random order of their units, and where each unit ends."""
        rows = self._table.rows
        # The legacy generator, whose stream numpy promises never to change.
        shuffled = np.random.RandomState(seed % 2**32).permutation(rows).astype(np.uint32)
        if self._units is None:
            return shuffled, np.arange(1, rows + 1, dtype=np.uint32)
        places = shuffled[self._units]
        order = np.argsort(places, kind="stable").astype(np.uint32)
        return order, query_starts(places[order])[1:].astype(np.uint32)

    def learn(
        self, features: Combination, derivatives: Derivatives, order: tuple[np.ndarray, np.ndarray]
    ) -> tuple[Lookup, np.ndarray]:
        """The table for new rows, and the training rows' own values as (statistics, rows)."""
        keys, values, columns = _core.learn_effects(
            self._table,
            features,
            derivatives.gradients,
            derivatives.hessians,
            derivatives.priors,
            *order,
        )
        return Lookup(features, (*derivatives.names, "count"), keys, values), columns

    def _flags_of(self, words: Words) -> list[np.ndarray]:
        """The texts are read once, for all the boosters that share this encoder."""
        with self._reading:
            if not self._flags:
                read = partial(self.training.schema.column_in, self.training.examples.X)
                self._flags = words.flags(read)
            return self._flags

    def _binning(self, schema: Schema) -> _core.BinningConfig:
        binning = binning_config(self.problem.settings)
        bins = [binning.max_bins] * schema.width
        for feature, formula in enumerate(schema.formulas.items, schema.features):
            if not formula.reads_times:
                bins[feature] = arithmetic_bins(self._table.rows)
        binning.max_bins_by_feature = bins
        return binning

    def with_features(
        self, combinations: Sequence[Combination], readings: Readings, seed: int
    ) -> TrainingSet:
        """The training set with more features. Only their noise depends on `seed`."""
        schema, order = self.training.schema, self.order(seed)
        most = MOST_NATIVE_LEVELS if combinations else _core.MAX_CATEGORIES
        hidden = [feature for feature, levels in schema.unordered.items() if len(levels) > most]
        if not combinations and not hidden and not readings:
            return self.training
        table = self._table
        if readings:
            schema = schema.replaced(
                formulas=self.formulas_of(readings),
                words=self.words if Readings.WORDS in readings else (),
            )
            table = schema.formulas.extend(table)
            if schema.words:
                table = reduce(_core.extended_by_flags, self._flags_of(schema.words), table)
        learned = [self.learn(features, self.derivatives, order) for features in combinations]
        schema = schema.replaced(lookups=[lookup for lookup, _ in learned])
        columns = [np.empty((0, self._table.rows), np.float32), *(each for _, each in learned)]
        table = _core.extended_table(table, np.concatenate(columns), hidden)
        categories = schema.categories
        categories[hidden] = 0
        binned = _core.Dataset(table, categories, self._binning(schema))
        return replace(self.training, schema=schema, binned=binned, tables=lambda: [table])
