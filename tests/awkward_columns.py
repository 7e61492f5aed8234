"""Columns of shapes that binning gets wrong, and targets that depend on them.

A shape takes a generator that fixes its details, and returns a function that draws any number of
values from it. So one table can be drawn again and again.
"""

import numpy as np
import pandas as pd

SENTINELS = [-1.0, 0.0, -999.0, 9999.0, 1e30, -1e30, np.inf, -np.inf]


def normal(details):
    centre = details.choice([0, 0.7, 3, 100])
    return lambda random, rows: random.normal(centre, 1, rows)


def amounts(details):
    spread = details.choice([0.5, 1, 3])
    return lambda random, rows: random.lognormal(3, spread, rows)


def heavy_tails(details):
    freedom = details.choice([1, 2, 4])
    return lambda random, rows: random.standard_t(freedom, rows)


def rounded(details):
    digits = details.integers(3)
    return lambda random, rows: random.normal(2, 5, rows).round(digits)


def counts(details):
    power = details.uniform(1.2, 2.5)
    return lambda random, rows: np.minimum(random.zipf(power, rows), 1e7) - 1


def ids(details):
    count, first = details.choice([20, 300, 2000]), details.choice([0, 2**30])
    return lambda random, rows: first + random.integers(count, size=rows).astype(float)


def times(details):
    seconds = details.choice([600, 86_400, 3e7])
    return lambda random, rows: 1.7e9 + random.uniform(0, seconds, rows).round()


def offset_noise(details):
    offset, scale = details.choice([(1e9, 1), (48.85, 1e-5), (0, 1e-20)])
    return lambda random, rows: offset + scale * random.normal(size=rows)


def sines(details):
    period = details.choice([7, 24, 365])
    return lambda random, rows: np.sin(2 * np.pi * random.integers(10_000, size=rows) / period)


def ratios(details):
    most = details.choice([10, 100])
    return lambda random, rows: random.integers(most, size=rows) / random.integers(1, most, rows)


def clusters(details):
    count = details.choice([2, 5, 40])
    centres, shares = details.uniform(-1000, 1000, count), details.dirichlet(np.ones(count))
    return lambda random, rows: random.choice(centres, rows, p=shares) + random.normal(size=rows)


def clipped(details):
    lowest, highest = details.uniform(-2, 1), details.uniform(1.5, 3)
    return lambda random, rows: random.normal(size=rows).clip(lowest, highest)


def spikes(details):
    """Frequent values at one end of a continuous column, or all along it."""
    count, share = details.choice([1, 10, 130, 240]), details.choice([0.05, 0.5, 0.7, 0.95])
    places = details.uniform(0, details.choice([100, 5000]), count).round()

    def draw(random, rows):
        among, beyond = random.uniform(0, 100, rows), random.uniform(0, 5000, rows)
        smooth = np.where(random.random(rows) < 0.1, among, beyond)
        return np.where(random.random(rows) < share, random.choice(places, rows), smooth)

    return draw


SHAPES = [
    *(normal, amounts, heavy_tails, rounded, counts, ids, times, offset_noise, sines, ratios),
    *(clusters, clipped, spikes, spikes),
]


class Numbers:
    """A shape, perhaps with a sentinel and missing values, and its part of the target."""

    def __init__(self, details):
        shape = details.choice(SHAPES)
        self._draw = shape(details)
        # No target depends on the rounding errors of a sine.
        self._meant = (lambda values: values.round(9)) if shape is sines else np.asarray
        self._sorted = np.sort(self._meant(self._draw(details, 20_000)))
        self._effect = details.choice(["rank", "value", "wave", "step", "sign", "commonest"])
        self._sentinel = details.choice(SENTINELS)
        self._sentinel_share = details.choice([0, 0, 0.002, 0.02, 0.6])
        self._missing_share = details.choice([0, 0, 0, 0.01, 0.4])
        self.name = f"{self._effect} of {shape.__name__}"
        if self._sentinel_share:
            self.name += f", {self._sentinel_share:.1%} {self._sentinel:g}"
        if self._missing_share:
            self.name += f", {self._missing_share:.0%} missing"

    def draw(self, random, rows):
        values = self._draw(random, rows)
        # Drawn anew each time, or a step could fall on one library's cut by lasting luck.
        effect = self._effect_of(self._meant(values), phase=random.uniform(0.05, 0.95))
        for special, share, its_effect in (
            (self._sentinel, self._sentinel_share, 5),
            (np.nan, self._missing_share, -1),
        ):
            chosen = random.random(rows) < share
            values, effect = np.where(chosen, special, values), np.where(chosen, its_effect, effect)
        return values, effect

    def _effect_of(self, values, phase):
        known = self._sorted
        rank = np.searchsorted(known, values) / len(known)
        match self._effect:
            case "rank":
                return 4 * rank
            case "value":
                return (values.clip(known[20], known[-20]) - known.mean()) / known[20:-20].std()
            case "wave":
                return np.sin(25 * rank + 7 * phase)
            case "step":
                return 2.0 * (rank > phase)
            case "sign":
                return 2 * np.sign(values)
        distinct, rows = np.unique(known, return_counts=True)
        return 2.0 * (values == distinct[rows.argmax()]) + rank


class Levels:
    """A categorical column whose levels are unequally common."""

    def __init__(self, details):
        count = details.choice([3, 12, 60])
        self._shares, self._effects = details.dirichlet(np.ones(count)), details.normal(size=count)
        self.name = f"{count} levels"

    def draw(self, random, rows):
        count = len(self._shares)
        codes = random.choice(count, rows, p=self._shares)
        return pd.Categorical.from_codes(codes, range(count)), self._effects[codes]


class AwkwardTable:
    """A few such columns, among some that are noise and some that are constant."""

    def __init__(self, details, classes):
        self._columns = [Numbers(details) for _ in range(details.choice([1, 1, 2, 3]))]
        if details.random() < 0.2:
            self._columns.append(Levels(details))
        self._noise_columns = details.choice([0, 2])
        self._constant_columns = details.choice([0, 0, 0, 12])
        self._noise = details.choice([0.1, 0.5])
        self._classes = classes

    def __str__(self):
        rest = f"{self._noise_columns} noise, {self._constant_columns} constant"
        return "; ".join([*(column.name for column in self._columns), rest])

    def draw(self, random, rows):
        """A frame and its target."""
        columns, effects = zip(*(one.draw(random, rows) for one in self._columns), strict=True)
        noise = random.normal(size=(self._noise_columns, rows))
        constants = [np.full(rows, i % 2.0) for i in range(self._constant_columns)]
        X = pd.DataFrame({f"x{i}": one for i, one in enumerate([*columns, *noise, *constants])})
        y = sum(effects) + self._noise * random.normal(size=rows)
        return X, pd.qcut(y, self._classes, labels=False) if self._classes else y
