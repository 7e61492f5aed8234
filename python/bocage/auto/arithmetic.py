"""Which sums, products, ratios and projections of numeric columns are worth a trial.

A split follows one axis, so a tree needs many to follow a diagonal or a ratio.
"""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bocage import _core
from bocage.auto.readings import Readable
from bocage.auto.recipe import Readings
from bocage.auto.statistics import Derivatives
from bocage.data.formulas import Formula, Formulas
from bocage.data.rows import Rows
from bocage.model.inspection import split_totals
from bocage.training.boosting.problem import Problem, TrainingSet
from bocage.training.boosting.run import Run
from bocage.training.boosting.settings import Settings

PAIRED_COLUMNS = 10
PROJECTED_COLUMNS = 16
DRAWN_PROJECTIONS = 40
MOST_KEPT = {Readings.PAIRS: 18, Readings.PROJECTIONS: 4}
#: The sum of columns whose spreads differ by more is little but the wider one.
_MOST_UNLIKE_SPREADS = 5
#: Of a first model's rounds. By then it has learned the plain effects, and not yet the noise.
_SHARE_OF_ROUNDS = 0.3
_SAMPLED_ROWS = 8_000
_SCREEN = Settings(
    rounds=30,
    learning_rate=0.25,
    max_leaves=16,
    min_child_rows=15,
    max_bins=32,
    features_per_tree=0.3,
    vector_leaves=True,
)


class _Column(NamedTuple):
    centre: float
    spread: float
    strength: float


def worth_of_formulas(
    problem: Problem, training: TrainingSet, first: _core.Ensemble, readable: Readable, threads: int
) -> Counter[Formula]:
    """How much each candidate tells about what the `first` model of `training` finds hard."""
    (table,) = training.tables()
    # The legacy generator, whose stream numpy promises never to change.
    random = np.random.RandomState(problem.settings.seed % 2**32)
    rows = np.sort(random.permutation(table.rows)[:_SAMPLED_ROWS]).astype(np.uint32)
    gains = split_totals(first, "gain", by_tree=True)
    used = sorted((at for at in readable.numbers if gains[at] > 0), key=lambda at: -gains[at])
    used = used[: 2 * PROJECTED_COLUMNS]
    with np.errstate(over="ignore"):
        sample = table.cells_at(rows, used).astype(np.float32)
    columns = _described(used, sample, gains)
    candidates = [
        each
        for each in (*_pairs(columns), *_projections(columns, random))
        if readable.keeps_constraints(each.features)
    ]
    if not candidates:
        return Counter()

    in_sample = [
        each._replace(features=tuple(map(used.index, each.features))) for each in candidates
    ]
    derived = Formulas(in_sample).columns(_core.Table.from_array(sample))
    # A candidate must beat the columns themselves, or it would be kept for resembling one.
    rivals = sample[:, list(map(used.index, columns))]
    learned = np.zeros((first.outputs, table.rows))
    rounds = int(np.ceil(_SHARE_OF_ROUNDS * first.rounds))
    _core.Predictor(first).add_trees(table, (0, rounds), learned, threads)
    gradients = Derivatives.of(problem, training, learned).gradients.T[rows]
    settings = replace(_SCREEN, seed=problem.settings.seed, threads=threads)
    worth = _gains(settings, np.hstack([derived.T, rivals]), gradients)
    return +Counter(dict(zip(candidates, worth, strict=False)))


def best_formulas(worth: Counter[Formula]) -> dict[Readings, list[Formula]]:
    """By family, with none under the name of another."""
    families: dict[Readings, dict[object, Formula]] = {family: {} for family in MOST_KEPT}
    for each, _ in worth.most_common():
        family = Readings.PROJECTIONS if each.operation == "projection" else Readings.PAIRS
        families[family].setdefault((each.name, each.features), each)
    return {family: [*families[family].values()][:most] for family, most in MOST_KEPT.items()}


def _described(
    features: Sequence[int], sample: np.ndarray, gains: np.ndarray
) -> dict[int, _Column]:
    """The first of these features that suit arithmetic.

    Trees combine flags well enough. A column in the order of the rows is likely a counter or a
    time, which in later rows would take a formula past every value that the trees have seen.
    """
    columns = {}
    for at, values in zip(features, sample.T, strict=True):
        values = values[np.isfinite(values)].astype(float)
        steps = np.diff(values)
        if len(np.unique(values)) > 2 and steps.min() < 0 < steps.max():
            centre = float(np.median(values))
            spread = float(np.quantile(np.abs(values[values != centre] - centre), 0.75))
            columns[at] = _Column(centre, spread, float(np.sqrt(gains[at])))
    return dict(itertools.islice(columns.items(), PROJECTED_COLUMNS))


def _pairs(columns: Mapping[int, _Column]) -> list[Formula]:
    formulas = []
    for pair in itertools.combinations(sorted(list(columns)[:PAIRED_COLUMNS]), 2):
        narrow, wide = sorted(columns[at].spread for at in pair)
        additive = ("sum", "difference") if wide < _MOST_UNLIKE_SPREADS * narrow else ()
        formulas += [Formula(operation, pair) for operation in (*additive, "product", "ratio")]
    return formulas


def _projections(columns: Mapping[int, _Column], random: np.random.RandomState) -> list[Formula]:
    """Of two to four columns, the stronger ones more often."""
    strengths, formulas = np.array([each.strength for each in columns.values()]), []
    for _ in range(DRAWN_PROJECTIONS if len(columns) > 1 else 0):
        size = min(len(columns), random.randint(2, 5))
        drawn = random.choice(list(columns), size, replace=False, p=strengths / strengths.sum())
        features = tuple(sorted(drawn.tolist()))
        weights = random.randint(30, 101, size) * random.choice([-1, 1], size) / 100
        constants = (
            (columns[at].centre, 2 * columns[at].spread, weight)
            for at, weight in zip(features, weights.tolist(), strict=True)
        )
        formulas.append(Formula("projection", features, tuple(itertools.chain(*constants))))
    return formulas


def _gains(settings: Settings, X: np.ndarray, y: np.ndarray) -> list[float]:
    """Each column's part in a short fit. Once one is taken, those like it gain little."""
    y = (y[:, 0] if y.shape[1] == 1 else y) / (np.abs(y).max() or 1)
    problem = Problem.read("regression", settings, Rows(X, y))
    run = Run(problem, problem.training_set(problem.examples))
    run.advance(settings.rounds)
    return list(split_totals(run.booster.ensemble(), "gain", by_tree=True).tolist())
