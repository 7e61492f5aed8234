"""Which categorical columns, and which combinations of them, get statistics."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bocage import _core
from bocage.auto.recipe import Statistics
from bocage.auto.statistics import Combination, Derivatives, Encoder
from bocage.training.constraints import interaction_groups

#: Trees find what there is to find among this many keys unaided.
FEW_KEYS = 16
MOST_COMBINED_COLUMNS = 12
#: Of derived features: each combination gives one for each output, and a count.
MOST_FROM_PAIRS = 48
MOST_FROM_TRIPLES = 24
PAIRS_EXTENDED = 4
#: In standard errors. Noise passes this about once in 30,000 times.
LEAST_EVIDENCE = 4.0
#: The share of rows whose key must occur again. Below it, a table as long as the data would tell
#: hardly any new row anything.
LEAST_RECURRING = 0.1


def choose_combinations(encoder: Encoder, statistics: Statistics) -> list[Combination]:
    """Every many-valued column, and then the combinations that the encoder's rows speak for."""
    if statistics is Statistics.NONE:
        return []
    levels = encoder.training.schema.unordered
    chosen: list[Combination] = [(each,) for each in levels if len(levels[each]) > FEW_KEYS]
    if statistics is Statistics.COLUMNS or len(levels) < 2:
        return chosen

    search, width = _Search(encoder), len(encoder.derivatives.names) + 1
    columns = sorted(search.take_columns()[:MOST_COMBINED_COLUMNS])
    pairs = search.take(itertools.combinations(columns, 2), MOST_FROM_PAIRS // width)
    grown = {tuple(sorted({*pair, each})) for pair in pairs[:PAIRS_EXTENDED] for each in columns}
    triples = sorted(each for each in grown if len(each) == 3)
    return chosen + pairs + search.take(triples, MOST_FROM_TRIPLES // width)


class _Search:
    """Boosting in miniature: whatever is taken leaves less of the gradient for the rest."""

    def __init__(self, encoder: Encoder) -> None:
        settings, schema = encoder.problem.settings, encoder.training.schema
        self._encoder = encoder
        self._order = encoder.order(settings.seed)
        self._left_over = encoder.derivatives
        self._levels = {feature: len(levels) for feature, levels in schema.unordered.items()}
        groups = interaction_groups(settings.interactions, schema, settings.name("interactions"))
        self._groups = [*map(set, groups), set(self._levels).difference(*groups)]

    def take_columns(self) -> list[int]:
        """Every categorical column, the strongest first."""
        strongest = self._by_evidence([(feature,) for feature in self._levels])
        for features in strongest:
            self._subtract(features)
        return [feature for (feature,) in strongest]

    def take(self, candidates: Iterable[Combination], most: int) -> list[Combination]:
        """Of those that predict the target beyond doubt, the ones that add most."""
        strongest = self._by_evidence(filter(self._is_allowed, candidates))
        taken = list(itertools.islice(filter(self._is_worth_a_table, strongest), most))
        for features in taken:
            self._subtract(features)
        return taken

    def _by_evidence(self, candidates: Iterable[Combination]) -> list[Combination]:
        left_over = self._left_over
        return sorted(
            candidates, key=lambda each: -_evidence(self._effects(each, left_over), left_over)
        )

    def _is_worth_a_table(self, features: Combination) -> bool:
        derivatives = self._encoder.derivatives
        _, columns = self._encoder.learn(features, derivatives, self._order)
        effects, counts = columns[:-1], columns[-1]
        recurs = np.count_nonzero(counts) >= LEAST_RECURRING * len(counts)
        return bool(recurs) and _evidence(effects, derivatives) > LEAST_EVIDENCE

    def _is_allowed(self, features: Combination) -> bool:
        sizes = [self._levels[feature] for feature in features]
        return (
            math.prod(sizes) > FEW_KEYS
            and max(sizes) <= _core.most_levels_in_key(len(features))
            and any(group.issuperset(features) for group in self._groups)
        )

    def _effects(self, features: Combination, derivatives: Derivatives) -> np.ndarray:
        return self._encoder.learn(features, derivatives, self._order)[1][:-1]

    def _subtract(self, features: Combination) -> None:
        effects = self._effects(features, self._left_over)
        gradients, slopes = self._left_over.gradients, self._left_over.hessians * effects
        curvature = (slopes * effects).sum()
        step = np.clip(-(gradients * effects).sum() / curvature, 0, 1) if curvature else 0
        self._left_over = replace(self._left_over, gradients=gradients + step * slopes)


def _evidence(effects: np.ndarray, derivatives: Derivatives) -> float:
    """How surely the effects point down the gradient, in standard errors.

    A row's effect comes from earlier rows only, so under noise the terms are uncorrelated.
    """
    terms = -(derivatives.gradients * effects).sum(axis=0)
    error = math.sqrt(np.square(terms).sum())
    return float(terms.sum() / error) if error else 0.0
