"""AutoBoost keeps copies of a row on one side of its splits, and only copies."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import KFold, TimeSeriesSplit

import bocage
from bocage.auto.repeats import find_copies
from bocage.data.rows import Rows
from bocage.training.boosting.problem import Problem
from bocage.training.boosting.settings import Settings

random = np.random.default_rng(0)
X = random.normal(size=(3000, 3))
y = X[:, 0] + random.normal(size=3000)
TRIPLED = np.repeat(np.arange(500), 3)
NEW = slice(1000, None)


@pytest.mark.parametrize(
    ("rows", "make", "validation"),
    [
        (TRIPLED, np.asarray, None),
        (TRIPLED, sparse.csr_array, 0.2),
        (TRIPLED, pd.DataFrame, KFold(4, shuffle=True, random_state=0)),
        (random.integers(500, size=2000), np.asarray, None),
    ],
)
def test_copied_rows_neither_mislead_the_trials_nor_flatter_the_score(rows, make, validation):
    model = bocage.AutoBoostClassifier(validation=validation).fit(make(X[rows]), y[rows] > 0)
    loss = log_loss(y[NEW] > 0, model.predict_proba(make(X[NEW])))
    assert loss < 0.58  # the best possible is 0.50, and a constant gives 0.69
    assert model.best_score_["validation"]["binary_logloss"] == pytest.approx(loss, abs=0.07)


def test_an_oversampled_class_is_not_learned_by_heart():
    rare = np.flatnonzero(y[:1000] > 2)
    rows = np.r_[np.arange(1000), np.repeat(rare, 10)]
    model = bocage.AutoBoostClassifier().fit(X[rows], y[rows] > 2)
    assert model.predict(X[NEW])[y[NEW] > 2].mean() > 0.55


def test_copies_do_not_give_a_row_its_own_target_through_the_statistics():
    shops = random.integers(300, size=3000).astype(str)
    frame = pd.DataFrame({"x": X[:, 0], "shop": shops}).assign(weights=np.arange(3000) % 10 > 0)
    weights = frame.pop("weights").to_numpy()[TRIPLED]
    model = bocage.AutoBoostRegressor().fit(frame.iloc[TRIPLED], y[TRIPLED], weights)
    assert np.mean((model.predict(frame[NEW]) - y[NEW]) ** 2) < 1.25


def test_copies_on_a_small_grid_are_found_by_their_targets():
    grid, noise = random.integers(12, size=(3000, 2)), random.normal(size=3000)
    model = bocage.AutoBoostRegressor().fit(grid[TRIPLED], noise[TRIPLED])
    assert np.mean(model.predict(grid[NEW]) ** 2) < 0.03


@pytest.mark.parametrize("levels", [2, 12])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_rows_that_are_equal_by_chance_are_still_learned(levels, noise):
    grid = random.integers(levels, size=(3000, 2))
    truth = random.permutation(levels**2).reshape(levels, levels)[*grid.T] % 2
    labels = truth ^ (random.random(3000) < noise)
    assert bocage.AutoBoostClassifier().fit(grid, labels).score(grid, truth) > 0.97


@pytest.mark.parametrize("kind", ["answers", "numbered"])
def test_copies_are_found_among_few_valued_columns_and_beside_a_row_number(kind):
    table = np.random.default_rng(1).integers(5, size=(3000, 5)) if kind == "answers" else X
    labels = table[:, 0] - table[:, 0].mean() + 2 * (y - X[:, 0]) > 0
    train, new = table[TRIPLED], table[NEW]
    if kind == "numbered":
        train, new = np.c_[train, np.arange(1500)], np.c_[new, np.arange(2000)]
    model = bocage.AutoBoostClassifier().fit(train, labels[TRIPLED])
    assert log_loss(labels[NEW], model.predict_proba(new)) < 0.68


def test_a_splitter_that_holds_out_only_copies_does_not_end_the_fit():
    rows = np.tile(np.arange(500), 5)
    model = bocage.AutoBoostClassifier(validation=TimeSeriesSplit(2)).fit(X[rows], y[rows] > 0)
    assert log_loss(y[NEW] > 0, model.predict_proba(X[NEW])) < 0.58


def test_a_class_that_only_one_common_row_has_is_not_taken_for_copies():
    draws = np.random.default_rng(2).random((3, 3000))
    table = np.where(draws[0] < 0.6, -1, draws[1].round(2))[:, np.newaxis]
    labels = (draws[0] < 0.6) & (draws[2] < 0.8)
    model = bocage.AutoBoostClassifier().fit(table, labels)
    assert model.predict_proba([[-1], [0.5]])[:, 1] == pytest.approx([0.8, 0], abs=0.03)


def test_rows_that_recur_by_nature_are_remembered_where_fresh_rows_do_not_suffer():
    def errors(seed, groups):
        table = np.random.default_rng(seed).random((6000, 3))
        target = np.sin(12 * table).prod(axis=1) + np.sin(40 * table.sum(axis=1)) / 4
        model = bocage.AutoBoostRegressor(effort="quick")
        missed = model.fit(table[rows], target[rows], groups=groups).predict(table) - target
        return missed[:500].std(), missed[2000:].std()

    rows = np.r_[np.arange(2000), np.arange(500)]
    ratios = [np.divide(errors(seed, None), errors(seed, rows)) for seed in range(4)]
    known, fresh = np.mean(ratios, axis=0)
    assert known < 0.8 and fresh < 1.02


def test_a_few_copies_of_noisy_rows_are_not_learned_by_heart():
    rows = np.r_[np.arange(1000), np.arange(300)]
    model = bocage.AutoBoostClassifier().fit(X[rows], y[rows] > 0)
    assert log_loss(y[NEW] > 0, model.predict_proba(X[NEW])) < 0.55


def test_nor_are_copies_of_large_noisy_counts():
    random = np.random.default_rng(0)
    table = random.normal(size=(6000, 6))
    mean = 1000 * np.exp(0.03 * table[:, 0])
    rows, counts = np.r_[np.arange(1000), np.arange(500)], random.poisson(mean)
    model = bocage.AutoBoostRegressor(loss="poisson", effort="quick").fit(table[rows], counts[rows])
    assert np.std((model.predict(table) - mean)[1000:]) < 7


@pytest.mark.parametrize("times", [1, 2])
def test_twins_of_related_columns_are_told_from_copies(times):
    draws = np.random.default_rng(4)
    kinds = draws.integers(3, size=(4, 9))[draws.integers(4, size=1000)]
    table = np.where(draws.random((1000, 9)) < 0.25, draws.integers(3, size=(1000, 9)), kinds)
    rows = Rows(np.tile(table, (times, 1)), np.tile(table[:, 0] > table[:, 1], times))
    problem = Problem.read("classification", Settings(), rows)
    copies = find_copies(problem, problem.training_set(problem.examples))
    assert (copies is not None) == (times > 1)


@pytest.mark.parametrize("kind", ["Regressor", "Classifier"])
def test_copies_are_found_among_chance_twins_whose_targets_differ(kind):
    draws = np.random.default_rng(1)
    table = draws.integers(2, size=(6000, 3))[:, np.arange(20) % 3] ^ (
        draws.random((6000, 20)) < 0.1
    )
    target = table[:, 0] - table[:, 1] + draws.normal(size=6000)
    target = target if kind == "Regressor" else target > 0.5
    plain, copied = (
        getattr(bocage, f"AutoBoost{kind}")(effort="quick").fit(table[rows], target[rows])
        for rows in (np.arange(1000), np.r_[:1000, :400])
    )
    loss = mean_squared_error if kind == "Regressor" else log_loss
    before, after = (
        loss(target[NEW], getattr(each, "predict_proba", each.predict)(table[NEW]))
        for each in (plain, copied)
    )
    assert after < 1.03 * before
