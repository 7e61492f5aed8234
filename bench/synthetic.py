"""Seeded tables whose labels follow smooth effects, steps and interactions, with noise.

A layout returns the features and their drivers: standardised series, one a row of the array, that
the features reveal and from which the labels are made.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from bench.data import Rows, Split, kind_of, scale_rows

Generator = np.random.Generator
TERMS = 30
QUERY_ROWS = 25
NONZEROS_A_ROW = 20


@dataclass(frozen=True)
class Synthetic:
    rows: int
    features: int
    #: A key of `LAYOUTS`.
    layout: str = "dense"
    #: A case of `make_labels`.
    task: str = "binary"
    #: Classes of a multiclass task; columns of a multi-output or multi-label one.
    outputs: int = 1
    #: The share of positives in a binary task. None for about half.
    positives: float | None = None
    #: The standard deviation of the log of the rows' weights. 0 for no weights.
    weight_spread: float = 0

    def scaled(self, scale: float) -> Self:
        return replace(self, rows=scale_rows(self.rows, scale))

    def split(self, seed: int) -> Split:
        generator = np.random.default_rng(seed)
        total = self.rows + min(max(self.rows // 4, 5_000), 200_000)
        X, drivers = LAYOUTS[self.layout](generator, total, self.features)
        signals = [make_signal(generator, drivers) for _ in range(self.outputs)]
        kind = kind_of(self.task)
        qid = np.arange(total) // QUERY_ROWS if kind == "Ranker" else None
        if self.positives is None:
            y = make_labels(generator, np.column_stack(signals), self.task)
        else:
            propensity = 2 * signals[0] + generator.logistic(size=total)
            y = (propensity > np.quantile(propensity, 1 - self.positives)).astype(np.int64)
        weight = generator.lognormal(0, self.weight_spread, total) if self.weight_spread else None
        whole = Rows(X, y, qid=qid, weight=weight)
        return Split(whole.take(slice(self.rows)), whole.take(slice(self.rows, None)), kind)


def make_signal(generator: Generator, drivers: np.ndarray) -> np.ndarray:
    """A sum of effects of falling size, with mean 0 and variance 1."""
    signal = np.zeros(drivers.shape[1], np.float32)
    for term in range(TERMS):
        a, b, c = (drivers[index] for index in generator.integers(len(drivers), size=3))
        cut = float(generator.normal(0, 0.6))
        match term % 5:
            case 0:
                effect = np.tanh(a - cut)
            case 1:
                effect = np.sin(2 * a + cut)
            case 2:
                effect = 0.6 * a * b
            case 3:
                effect = (a > cut) * (b < -cut) * (1 + c)
            case _:
                effect = np.abs(a - b)
        signal += float(generator.choice([-1, 1])) * (term + 2) ** -0.5 * effect
    return (signal - signal.mean()) / signal.std()


def make_labels(generator: Generator, signals: np.ndarray, task: str) -> np.ndarray:
    scores = signals[:, 0] if signals.shape[1] == 1 else signals
    match task:
        case "binary" | "multilabel":
            return (2 * scores + generator.logistic(size=scores.shape) > 0).astype(np.int64)
        case "multiclass":
            return np.argmax(2 * scores + generator.gumbel(size=scores.shape), axis=1)
        case "regression":
            return scores + 0.4 * generator.standard_t(5, scores.shape)
        case "probability":
            return expit(scores + generator.normal(0, 0.5, scores.shape))
        case "counts":
            return generator.poisson(np.exp(0.5 * scores)).astype(float)
        case "positive":
            return generator.gamma(3, np.exp(0.5 * scores) / 3)
        case "claims":
            return generator.gamma(2 * generator.poisson(0.3 * np.exp(0.5 * scores)))
        case "ranking":
            return np.digitize(scores + generator.normal(0, 0.6, scores.shape), [0, 0.8, 1.5, 2.2])
        case "binary ranking":
            return (scores + generator.normal(0, 0.6, scores.shape) > 0.8).astype(np.int64)
    raise ValueError(f"There is no task {task!r}.")


def dense_layout(generator: Generator, rows: int, features: int) -> tuple[np.ndarray, np.ndarray]:
    """Correlated columns; a quarter are skewed, and one in eight has a few dozen values."""
    drivers = generator.standard_normal((features, rows), np.float32)
    for column in range(1, features, 2):
        drivers[column] = 0.8 * drivers[column] + 0.6 * drivers[column - 1]
    X = drivers.T.copy()
    np.exp(X[:, 1::4], out=X[:, 1::4])
    X[:, 6::8] = np.round(5 * X[:, 6::8])
    return X, drivers


def missing_layout(generator: Generator, rows: int, features: int) -> tuple[Any, np.ndarray]:
    """Columns lack from 10% to 90% of their cells, large values more often."""
    X, drivers = dense_layout(generator, rows, features)
    for column, share in enumerate(generator.uniform(0.1, 0.9, features)):
        propensity = 0.5 * drivers[column] + generator.logistic(size=rows)
        X[propensity > np.quantile(propensity, 1 - share), column] = np.nan
    return X, drivers


def skewed_draws(generator: Generator, levels: int, size: int | tuple[int, int]) -> np.ndarray:
    """Level k is drawn in proportion to about 1 / k, as words and postcodes are."""
    return ((levels + 1) ** generator.random(size)).astype(np.int32) - 1


def level_effects(generator: Generator, codes: np.ndarray) -> np.ndarray:
    return generator.standard_normal(codes.max() + 1, np.float32)[codes]


def one_hot_layout(generator: Generator, rows: int, features: int) -> tuple[Any, np.ndarray]:
    """Dense indicators of categories with ten levels each."""
    codes = skewed_draws(generator, 10, (features // 10, rows))
    X = np.eye(10, dtype=np.float32)[codes.T].reshape(rows, -1)
    return X, np.array([level_effects(generator, column) for column in codes])


def with_categories(
    generator: Generator, rows: int, features: int, level_counts: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """The dense layout, whose first columns are replaced by categories."""
    numbers, drivers = dense_layout(generator, rows, features)
    frame = pd.DataFrame(numbers).add_prefix("f")
    for column, levels in enumerate(level_counts):
        codes = skewed_draws(generator, levels, rows)
        names = [f"level {code:04}" for code in generator.permutation(levels)]
        frame[f"f{column}"] = pd.Categorical.from_codes(codes, names)
        drivers[column] = level_effects(generator, codes)
    return frame, drivers


def category_layout(generator: Generator, rows: int, features: int) -> tuple[Any, np.ndarray]:
    """Half of the columns are categories, of 10 to 2,000 levels."""
    level_counts = np.geomspace(10, 2_000, features // 2).astype(int)
    return with_categories(generator, rows, features, level_counts)


def survey_layout(generator: Generator, rows: int, features: int) -> tuple[Any, np.ndarray]:
    """Every column is a category of 4 to 6 levels."""
    return with_categories(generator, rows, features, generator.integers(4, 7, features))


def mixed_layout(generator: Generator, rows: int, features: int) -> tuple[Any, np.ndarray]:
    """A third each of categories with 2 to 60 levels, small counts, and numbers with gaps."""
    third = features // 3
    level_counts = np.geomspace(2, 60, third).astype(int)
    frame, drivers = with_categories(generator, rows, features, level_counts)
    for column in range(third, 2 * third):
        frame[f"f{column}"] = np.floor(generator.uniform(0.3, 4) * np.exp(0.7 * drivers[column]))
    for name in frame.columns[2 * third :: 3]:
        frame[name] = frame[name].mask(generator.random(rows) < 0.1)
    return frame, drivers


def sparse_layout(generator: Generator, rows: int, features: int) -> tuple[Any, np.ndarray]:
    """Weighted word counts, driven by eight topics."""
    columns = skewed_draws(generator, features, rows * NONZEROS_A_ROW)
    values = generator.lognormal(0, 0.5, len(columns)).astype(np.float32)
    starts = np.arange(rows + 1) * NONZEROS_A_ROW
    X = sparse.csr_matrix((values, columns, starts), shape=(rows, features))
    X.sum_duplicates()
    topics = (X.sqrt() @ generator.standard_normal((features, 8), np.float32)).T
    return X, (topics - topics.mean(1, keepdims=True)) / topics.std(1, keepdims=True)


LAYOUTS = {
    "dense": dense_layout,
    "missing": missing_layout,
    "one-hot": one_hot_layout,
    "categories": category_layout,
    "survey": survey_layout,
    "mixed": mixed_layout,
    "sparse": sparse_layout,
}

TALL = Synthetic(1_000_000, 28)
MEDIUM = Synthetic(200_000, 28)
WIDE = Synthetic(50_000, 500)
SMALL = Synthetic(10_000, 20)
