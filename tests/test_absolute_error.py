"""Forests with criterion="absolute_error", against a brute-force search and scikit-learn."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble

from bocage import ExtraTreesRegressor, RandomForestRegressor

ONE_TREE = {"n_estimators": 1, "bootstrap": False, "criterion": "absolute_error"}


def least_error(Y, weights):
    """The best constant of each target is one of its values."""
    return sum((weights @ np.abs(y[:, None] - y)).min() for y in Y.T)


def partitions(X):
    for column in X.T:
        missing = np.isnan(column)
        for value, missing_left in itertools.product(np.unique(column[~missing]), (False, True)):
            left = (column <= value) | (missing & missing_left)
            if not left.all():
                yield left


@pytest.mark.parametrize("seed", range(12))
def test_a_stump_has_the_least_error_of_any_split(seed):
    rng = np.random.default_rng(seed)
    rows, targets = rng.integers(5, 90), 1 + seed % 3
    X = np.column_stack([rng.normal(size=rows), rng.integers(4, size=rows)])
    X[rng.random(X.shape) < 0.1 * (seed % 2)] = np.nan
    Y = rng.standard_cauchy((rows, targets)).round(1 if seed % 4 else 9)
    weights = rng.lognormal(1, 2, rows) + 1 if seed > 5 else np.ones(rows)
    model = RandomForestRegressor(max_depth=1, **ONE_TREE).fit(X, Y.squeeze(), weights)
    error = weights @ np.abs(model.predict(X).reshape(Y.shape) - Y).sum(axis=1)
    best = min(
        least_error(Y[left], weights[left]) + least_error(Y[~left], weights[~left])
        for left in partitions(X)
    )
    assert error == pytest.approx(best, rel=1e-6)
    tree = model[0].tree_
    assert tree.impurity[0] * weights.sum() * targets == pytest.approx(
        least_error(Y, weights), 1e-5
    )


def test_leaves_and_test_error_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 4))
    y = X[:, 0] * 2 + np.abs(X[:, 1]) + rng.standard_t(1.5, 1200)
    ours, theirs = (
        kind(10, criterion="absolute_error", min_samples_leaf=10, random_state=0).fit(
            X[:600], y[:600]
        )
        for kind in (RandomForestRegressor, ensemble.RandomForestRegressor)
    )
    errors = [np.abs(model.predict(X[600:]) - y[600:]).mean() for model in (ours, theirs)]
    assert errors[0] < 1.02 * errors[1]
    bag, tree = ours.estimators_samples_[0], ours[0]
    medians = pd.Series(y[bag]).groupby(tree.apply(X[bag])).transform("median")
    np.testing.assert_allclose(tree.predict(X[bag]), medians)


def test_a_huge_outlier_does_not_hide_the_other_rows():
    x = np.arange(400.0)
    y = (x > 250) * 1.0
    y[[7, 399]] = -1e12, 1e12
    model = RandomForestRegressor(max_depth=1, min_samples_leaf=5, **ONE_TREE).fit(x[:, None], y)
    assert model[0].tree_.threshold[0] == 250.5


def test_mostly_equal_targets_are_split_where_they_differ_and_nowhere_else():
    """No first split moves a median from 0."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 3))
    in_corner = (X[:, 0] > 0.5) & (X[:, 1] > 0.5)
    y = 1.0 * (rng.random(6000) < np.where(in_corner, 0.95, 0.05))
    tree = RandomForestRegressor(min_samples_leaf=5, **ONE_TREE).fit(X[:3000], y[:3000])[0]
    assert tree.get_n_leaves() < 12
    assert np.mean(tree.predict(X[3000:]) == in_corner[3000:]) > 0.99


@pytest.mark.parametrize("kind", [RandomForestRegressor, ExtraTreesRegressor])
def test_sparse_rows_levels_and_constraints(kind):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(300, 4)) * (rng.random((300, 4)) < 0.15)
    y = X[:, 0] - X[:, 1] + rng.laplace(size=300) / 4
    model = kind(4, criterion="absolute_error")
    dense = model.fit(X, y).predict(X)
    np.testing.assert_array_equal(model.fit(sparse.csr_array(X), y).predict(X), dense)

    grid = np.column_stack([np.linspace(-3, 3, 50), np.zeros((50, 3))])
    curve = model.set_params(monotonic_cst=[1, 0, 0, 0]).fit(X, y).predict(grid)
    assert (np.diff(curve) >= 0).all()
    assert curve[-1] - curve[0] > 1

    levels = pd.DataFrame({"level": rng.choice(list("abcdefghijkl"), 300)})
    effect = levels["level"].isin(list("adfk")).to_numpy() * 5.0
    model = kind(10, criterion="absolute_error").fit(levels, effect + rng.standard_cauchy(300) / 9)
    assert np.abs(model.predict(levels) - effect).max() < 0.3
