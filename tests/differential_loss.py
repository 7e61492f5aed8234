"""Compare every family's test loss with its peer's, on tables of awkward columns.

Usage: python tests/differential_loss.py SECONDS [FIRST_SEED]

A seed fixes a family, its parameters and a distribution of tables. One draw proves little, so a
case that loses on its first is repeated on fresh ones. It is a gap if a t-test over those puts our
loss more than 3% above the peer's, and no known difference accounts for that.
With 0 seconds, only FIRST_SEED is run.
"""

import itertools
import sys
import time
import warnings
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from awkward_columns import AwkwardTable
from scipy import stats
from sklearn import ensemble

import bocage

MARGIN = np.log(1.03)
SIGNIFICANCE = 1e-4  # low, since there are many cases and each is looked at after every draw
FEWEST_REPEATS, MOST_REPEATS = 4, 30
TEST_ROWS = 10_000
# Either side of where the engine changes its method: exact splits, wide sums, a finder for each
# thread, and bins from a sample.
SIZES = [200, 1500, 2500, 4000, 6000, 20_000, 30_000, 230_000]


def as_it_is(X):
    return X


def finite(X):
    """Only LightGBM takes infinities."""
    return X.replace([np.inf, -np.inf], [1e32, -1e32])


def one_hot(X):
    return pd.get_dummies(finite(X), dtype=float)


def filled(X):
    return one_hot(X).fillna(-1e33)


def as_float32(X):
    return X.astype(dict.fromkeys(X.select_dtypes(float), np.float32))


def to_seven_places(X):
    return as_float32(X.round(7))


def to_three_places(X):
    return as_float32(X.round(3))


def without_gaps(X):
    return X.fillna(dict.fromkeys(X.select_dtypes("floating"), -5e30))


def without_constants(X):
    return X.loc[:, X.nunique(dropna=False) > 1]


@dataclass
class Family:
    ours: str
    library: object
    theirs: str
    for_peer: object  # turns a frame into what the peer can take
    most_rows: int
    shared: dict = field(default_factory=dict)
    peer_only: dict = field(default_factory=dict)
    variants: tuple = ()


ONE_THREAD = {"n_jobs": 1}
QUIET = {"verbose": -1, **ONE_THREAD}
FOREST = {"n_estimators": 20, **ONE_THREAD}
XGB_SAMPLES = tuple({f"colsample_by{unit}": 0.5} for unit in ("tree", "level"))
FEW_BINS = ({"max_bin": 15}, {"max_bin": 63})
FAMILIES = {
    "LGBM": Family(
        *("LGBM", lightgbm, "LGBM", as_it_is, 230_000, QUIET),
        variants=({"colsample_bytree": 0.5}, {"feature_fraction_bynode": 0.5}, *FEW_BINS),
    ),
    "XGB": Family(
        *("XGB", xgboost, "XGB", finite, 230_000, {"enable_categorical": True, **ONE_THREAD}),
        variants=(*XGB_SAMPLES, {"colsample_bynode": 0.5}, *FEW_BINS),
    ),
    "XGB exact": Family(
        *("XGB", xgboost, "XGB", one_hot, 6000, {"tree_method": "exact", **ONE_THREAD}),
        variants=XGB_SAMPLES,
    ),
    "GBDT": Family(
        *("GBDT", ensemble, "GradientBoosting", filled, 6000),
        variants=({"max_features": 1}, {"max_features": 2}),
    ),
    "RandomForest": Family("RandomForest", ensemble, "RandomForest", one_hot, 20_000, FOREST),
    "ExtraTrees": Family("ExtraTrees", ensemble, "ExtraTrees", one_hot, 20_000, FOREST),
    "Bagging": Family("Bagging", ensemble, "Bagging", one_hot, 20_000, FOREST),
    "AutoBoost": Family("AutoBoost", lightgbm, "LGBM", as_it_is, 6000, ONE_THREAD, QUIET),
}


def loss_of(model, X, y):
    if not hasattr(model, "predict_proba"):
        return np.mean((model.predict(X) - y) ** 2)
    # A small forest often gives a probability of 0.
    return -np.log(model.predict_proba(X)[np.arange(len(y)), y].clip(1e-3)).mean()


class Case:
    """Consecutive seeds go through the families in turn."""

    def __init__(self, seed):
        details = np.random.default_rng(seed)
        self.seed, self.name = seed, list(FAMILIES)[seed % len(FAMILIES)]
        family = self.family = FAMILIES[self.name]
        sizes = np.array([size for size in SIZES if size <= family.most_rows])
        self.rows = details.choice(sizes, p=sizes**-0.3 / np.sum(sizes**-0.3))
        self.classes = details.choice([0, 0, 0, 2, 2, 3])
        self.variant = details.choice([{}] * (len(family.variants) + 1) + [*family.variants])
        self.table = AwkwardTable(details, self.classes)

    def __str__(self):
        task = f"{self.classes} classes" if self.classes else "regression"
        return (
            f"seed {self.seed}: {self.name} {self.variant}, {task}, {self.rows} rows: {self.table}"
        )

    def excess(self, draw, change=as_it_is, **parameters):
        """The logarithm of our test loss over the peer's, after a `change` to the table."""
        family, rows = self.family, self.rows
        X, y = self.table.draw(np.random.default_rng([self.seed, draw]), rows + TEST_ROWS)
        X = change(X)
        task = "Classifier" if self.classes else "Regressor"
        shared = {**family.shared, **self.variant, **parameters, "random_state": draw}

        def loss(model, X):
            return loss_of(model.fit(X[:rows], y[:rows]), X[rows:], y[rows:])

        ours = loss(getattr(bocage, family.ours + task)(**shared), X)
        theirs = getattr(family.library, family.theirs + task)(**shared | family.peer_only)
        with warnings.catch_warnings(action="ignore"):
            return np.log(ours / loss(theirs, family.for_peer(X)))

    def known_differences(self):
        """What we do differently on purpose, each with the arguments of `excess` that remove it.

        Each lets our trees fit more, which is a loss where there is only noise to fit.
        """
        if self.family.library is not lightgbm:
            yield "the peer rounds to float32", {"change": as_float32}
        if self.family.library is ensemble:
            yield "the peer ignores differences under 1e-7", {"change": to_seven_places}
        if self.family.library is not lightgbm and self.variant:
            yield "the peer samples constant columns", {"change": without_constants}
        if self.name in ("XGB exact", "GBDT"):
            yield "the peer has no categorical splits", {"change": one_hot}
        if self.name == "XGB exact":  # its midpoint rounds to one of them, and divides nothing
            yield "the peer stalls between neighbouring float32 values", {"change": to_three_places}
        if self.name == "ExtraTrees":
            yield "the peer stops early at missing values", {"change": without_gaps}
        if self.name == "LGBM" and self.classes:
            yield "the peer estimates rows from hessians", {"min_child_samples": 1}


def repeated_gap(excess):
    """Whether fresh draws show a gap, and their ratio of losses."""
    repeats = []
    for draw in range(1, MOST_REPEATS + 1):
        repeats.append(excess(draw))
        if draw < FEWEST_REPEATS:
            continue
        chance = stats.ttest_1samp(repeats, MARGIN, alternative="greater").pvalue
        if not SIGNIFICANCE <= chance <= 0.5:
            break
    return chance < SIGNIFICANCE, np.exp(np.mean(repeats))


def judge(case):
    """The outcome, which is "gap" for a fault, and the ratio of losses."""
    if (first := case.excess(0)) <= MARGIN:
        return "level", np.exp(first)
    is_gap, ratio = repeated_gap(case.excess)  # without the first, which was picked for being bad
    if not is_gap:
        return "chance", ratio
    for difference, arguments in case.known_differences():
        if repeated_gap(partial(case.excess, **arguments))[1] <= np.exp(MARGIN):
            return difference, ratio
    return "gap", ratio


def main(seconds, first_seed=0):
    outcomes, ratios = Counter(), {}
    end = time.monotonic() + seconds
    for seed in itertools.count(first_seed):
        case = Case(seed)
        try:
            outcome, ratio = judge(case)
        except Exception as error:
            error.add_note(str(case))
            raise
        outcomes[outcome] += 1
        ratios.setdefault(case.name, []).append(ratio)
        if outcome == "gap":
            print(f"{ratio:.2f} times the peer's loss at {case}", flush=True)
        if time.monotonic() > end:
            break
    print(f"Seeds {first_seed} to {seed}: {dict(outcomes)}. Our loss over the peer's:")
    for name, found in ratios.items():
        print(f"  {name}: median {np.median(found):.3f}, highest {max(found):.3f}")
    return outcomes["gap"] > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
