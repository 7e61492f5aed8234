"""Seeded tables of awkward columns, and rows that probe a model, for differential_exchange.py."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
from exchange_data import target
from scipy import sparse

WORDS = ["oslo", "bern", "lima", "rome", "kyiv", "apia", "doha"]
ODD_WORDS = ["", " ", "a b", "A B", 'say "x=1"', "two\nlines", "nan", "1", "(0, 1]", "\\"]
START = np.datetime64("2024-01-01T00:00:00")


class Mismatch(AssertionError):
    """Two answers that should agree do not."""


def pick(random, choices):
    choices = list(choices)
    return choices[random.integers(len(choices))]


def _with(random, values, special, share=0.2):
    return np.where(random.random(len(values)) < share, random.choice(special, len(values)), values)


def _category(levels, ordered=False):
    def make(random, rows):
        lowest = pick(random, [-1, 0])  # with missing values or without
        shuffled = pd.Index(levels)[random.permutation(len(levels))]
        codes = random.integers(lowest, len(levels), rows)
        return pd.Categorical.from_codes(codes, shuffled, ordered)

    return make


NUMBERS = {
    "normal": lambda r, n: r.normal(size=n),
    "float32": lambda r, n: r.normal(size=n).astype(np.float32),
    "prices": lambda r, n: r.lognormal(3, 2, n).round(2),
    "counts": lambda r, n: r.integers(-3, 9, n),
    "signs": lambda r, n: r.choice([-1.0, 1.0], n),
    "cyclic": lambda r, n: np.sin(2 * np.pi * r.integers(0, 24, n) / 24),
    "mostly zero": lambda r, n: _with(r, r.normal(size=n), [0.0], 0.7),
    "holes": lambda r, n: _with(r, r.normal(size=n), [np.nan]),
    "holes and zeros": lambda r, n: _with(r, r.normal(size=n), [np.nan, 0.0], 0.5),
    "sentinel": lambda r, n: _with(r, r.normal(size=n), [-999.0]),
    "infinite": lambda r, n: _with(r, r.normal(size=n), [np.inf, -np.inf, np.nan], 0.4),
    "huge": lambda r, n: r.normal(size=n) * 10.0 ** r.integers(36, 41, n),
    "tiny": lambda r, n: r.normal(size=n) * 10.0 ** r.integers(-50, -30, n),
    "large integers": lambda r, n: 1_700_000_000 + r.integers(0, pick(r, [50, 10**5]), n),
    "flags": lambda r, n: r.random(n) < 0.3,
    "constant": lambda r, n: np.full(n, 3.0),
    "empty": lambda r, n: np.full(n, np.nan),
}
CATEGORIES = {
    "text": _category(WORDS),
    "odd text": _category(ODD_WORDS),
    "foreign text": _category(["zürich", "köln", "東京", "oslo"]),
    "many levels": _category([f"shop {at}" for at in range(70)]),
    "ordered text": _category(WORDS, ordered=True),
    "small codes": _category([40, 3, 0, 5, 8, 120]),
    "ordered codes": _category([2, 4, 8, 16], ordered=True),
    "wide codes": _category([-7, 0, 2**24 + 1, 10**6, 2**40]),
    "fractions": _category([0.1, 0.5, 2.0, -1.5]),
    "booleans": _category([False, True]),
}
#: The peers cannot train on these.
OURS_ALONE = {
    "ids": lambda r, n: pd.Categorical([f"user {at}" for at in r.integers(0, 50 * n, n)]),
    "intervals": lambda r, n: pd.cut(r.normal(size=n), 6),
    "decimals": _category([Decimal("0.1"), Decimal("2.5"), Decimal(7)]),
    "date levels": _category(START + np.arange(5) * 86_400),
    "days": lambda r, n: START + r.integers(0, 900, n) * 86_400,
    "instants": lambda r, n: START + r.integers(0, 3000, n),
    "durations": lambda r, n: r.integers(-100, 9000, n).astype("m8[s]"),
}
COLUMNS = NUMBERS | CATEGORIES | OURS_ALONE


@dataclass
class Case:
    """Training rows `X` as a frame, an array or a sparse matrix, and a signal to learn."""

    kinds: list[str]
    X: object
    signal: np.ndarray

    def target(self, kind):
        return target(self.signal, kind)


def draw_case(random, kinds):
    """Up to four columns of `kinds`, after one that any model can split."""
    layout = pick(random, ["frame", "frame", "frame", "array", "integers", "sparse"])
    if layout == "integers":
        kinds = ["counts", *(kind for kind in kinds if kind in ("large integers", "flags"))]
    elif layout != "frame":
        kinds = [kind for kind in kinds if kind in NUMBERS]
    kinds = ["counts", *(pick(random, kinds) for _ in range(random.integers(1, 5)))]
    rows = pick(random, [120, 400])
    X = pd.DataFrame({f"c {at}": COLUMNS[kind](random, rows) for at, kind in enumerate(kinds)})
    signal = random.normal(scale=0.1, size=rows)
    for _, column in X.items():
        codes, distinct = pd.factorize(column, sort=True)
        steps = codes * min(len(distinct), 12) // max(len(distinct), 1)
        signal += random.normal(size=13)[np.where(codes < 0, 12, steps)]
    if layout != "frame":
        X = X.to_numpy(np.int64 if layout == "integers" else np.float64, copy=True)
    return Case(kinds, sparse.csr_matrix(X) if layout == "sparse" else X, signal)


def draw_probes(random, model, X, *, dtype=np.float64, unseen=True, infinite=True):
    """Rows like those of X, with cells at and beside every threshold, and odd values."""
    schema, trees = model.model_.schema, list(model.model_.nodes())
    cuts = {
        feature: np.unique(
            [t for n in trees for t in n.threshold[n.is_cut & (n.feature == feature)]]
        )
        for feature in range(X.shape[1])
    }
    rows = random.integers(X.shape[0], size=max(300, 12 * max(map(len, cuts.values()))))
    is_frame = isinstance(X, pd.DataFrame)
    is_integer = not is_frame and X.dtype.kind == "i"
    table = X.iloc[rows] if is_frame else (X[rows].toarray() if sparse.issparse(X) else X[rows])
    table = pd.DataFrame(table).reset_index(drop=True)
    for feature, (name, column) in enumerate(table.items()):
        changed = random.random(len(rows)) < 0.6
        if isinstance(column.dtype, pd.CategoricalDtype):
            table[name] = _with_other_levels(random, column, unseen)
        elif column.dtype.kind in "fiub":
            values = _beside(cuts[feature], dtype, infinite)
            if feature in schema.levels or feature in schema.coded:
                values = np.array([np.nan, -1, -5, 0, 1, 2, 3, 9, 77, 5000])
            if is_integer:
                values = np.floor(values[np.abs(values) < 2**53])
                values = np.concatenate([values, values + 1]).astype(dtype).astype(np.int64)
            table[name] = np.where(changed, random.choice(values, len(rows)), column)
    if is_frame:
        return table
    return sparse.csr_matrix(table.to_numpy()) if sparse.issparse(X) else table.to_numpy(copy=True)


def _beside(thresholds, dtype, infinite):
    values = [
        thresholds,
        [0.0, -0.0, -1.0, 1e-36, -999.0],
        np.full(len(thresholds) // 4 + 1, np.nan),
    ]
    values.append([np.inf, -np.inf] if infinite else [])
    with np.errstate(over="ignore"):
        for near in (thresholds, thresholds.astype(np.float32)):
            values += [near, np.nextafter(near, -np.inf), np.nextafter(near, np.inf)]
        values = np.concatenate(values).astype(dtype).astype(np.float64)
    return values if infinite else values[~(np.abs(values) > np.finfo(np.float32).max)]


def _with_other_levels(random, column, unseen):
    column = column.mask(random.random(len(column)) < 0.1)
    levels = column.cat.categories
    if unseen and (levels.dtype.kind in "if" or levels.inferred_type == "string"):
        new = levels.dtype.type(77) if levels.dtype.kind in "if" else "never seen"
        column = column.cat.add_categories([new]).mask(random.random(len(column)) < 0.1, new)
    return column


def without_tiny_values(X):
    """LightGBM reads a dense value within 1e-35 of 0 as 0, whatever its file says."""
    if sparse.issparse(X):
        return sparse.csr_matrix(without_tiny_values(X.toarray()))
    if isinstance(X, np.ndarray):
        return np.where(np.abs(X) < 2e-35, 0, X)
    return X.assign(**{n: without_tiny_values(X[n].to_numpy()) for n in X.select_dtypes("float")})


def require_same(what, found, expected, tolerance=0.0):
    """Equal within a share of the answers' scale. The second of two classes may be alone."""
    found, expected = (np.reshape(each, (len(each), -1)) for each in (found, expected))
    if tolerance and {found.shape[1], expected.shape[1]} == {1, 2}:
        found, expected = found[:, -1:], expected[:, -1:]
    if found.shape != expected.shape:
        raise Mismatch(f"{what}: shapes {found.shape} and {expected.shape}")
    differs = found != expected
    if tolerance:
        # A linear model under a log link can pass the end of float32.
        found, expected = found.clip(max=1e20), expected.clip(max=1e20)
        scale = np.maximum(np.abs(expected), np.abs(expected).max().clip(1, 100))
        differs &= ~(np.abs(found - expected) <= tolerance * scale)
    if differs.any():
        row = int(differs.any(axis=1).argmax())
        raise Mismatch(
            f"{what}: {differs.any(axis=1).sum()} of {len(found)} rows differ, such as row {row}: "
            f"{found[row]} for {expected[row]}"
        )
