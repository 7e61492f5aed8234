"""Statistics of categories follow their formula, and leak no row's target."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bocage
from bocage import _core
from bocage.auto import statistics
from bocage.auto.recipe import Readings
from bocage.auto.statistics import Encoder
from bocage.data import Schema
from bocage.data.lookups import Lookup
from bocage.training.boosting.problem import Problem
from bocage.training.boosting.settings import Settings

GENERATOR = np.random.default_rng(0)
X = pd.DataFrame(GENERATOR.choice(["a", "b", "c", "d", None], size=(200, 2)), columns=["p", "q"])
y = GENERATOR.normal(size=200)
CELLS = (X["p"].fillna("?") + X["q"].fillna("?")).to_numpy()


def encoded(target, units=None):
    problem = Problem.read("regression", Settings(), bocage.Dataset(X, target).rows)
    encoder = Encoder(problem, problem.training_set(problem.examples), units)
    training = encoder.with_features([(0, 1)], Readings.NONE, seed=3)
    (table,) = training.tables()
    return encoder.order(3)[0], table.to_array()[:, 2:], training.schema


def effect(rows):
    return (y[rows] - y.mean()).sum() / (np.count_nonzero(rows) + statistics.PRIOR_ROWS)


@pytest.mark.parametrize("units", [None, np.arange(200) % 17], ids=["rows", "groups"])
def test_a_training_row_sees_only_earlier_rows_of_other_groups(units):
    order, columns, _ = encoded(y, units)
    place, unit = np.argsort(order), np.arange(200) if units is None else units
    for row in range(200):
        others = (CELLS[row] == CELLS) & (unit != unit[row])
        seen = others & (place < place[row])
        assert_allclose(columns[row], [effect(seen), others.sum()], atol=1e-6)


def test_a_new_row_sees_every_training_row():
    _, _, schema = encoded(y)
    expected = [[effect(cell == CELLS), np.sum(cell == CELLS)] for cell in CELLS]
    assert_allclose(schema.table(X).to_array()[:, 2:], expected, atol=1e-6)


def test_an_unseen_level_gets_the_prior_and_not_the_effect_of_missing():
    _, _, schema = encoded(y)
    rows = pd.DataFrame({"p": ["new", None, " A"], "q": ["a", "a", "a"]})
    expected = [[0, 0], *([effect(each == CELLS), np.sum(each == CELLS)] for each in ("?a", "aa"))]
    assert_allclose(schema.table(rows).to_array()[:, 2:], expected, atol=1e-6)
    assert_allclose(schema.table({"p": "new", "q": "a"}).to_array()[0, 2:], 0)


def test_statistics_see_more_levels_than_a_tree_can_split(brief_recipe, tmp_path):
    users = np.arange(_core.MAX_CATEGORIES + 5000)
    means, frame = np.sin(users), pd.DataFrame({"user": pd.Categorical(np.tile(users, 4))})
    target = np.tile(means, 4) + 0.1 * np.random.default_rng(0).normal(size=len(frame))
    bocage.AutoBoostRegressor().fit(frame, target).save(tmp_path / "model")
    errors = bocage.load(tmp_path / "model").predict(frame[: len(users)]) - means
    assert np.mean(errors[-5000:] ** 2) < 0.1


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_a_target_of_any_size_gives_the_same_effects_up_to_a_factor(unit):
    usual, scaled = (encoded(target)[1][:, 0] for target in (y, y * unit))
    assert_allclose(scaled / scaled.max(), usual / usual.max(), atol=1e-6)


def test_held_out_targets_do_not_reach_the_trials_features(monkeypatch, brief_recipe):
    made, with_features = [], Encoder.with_features

    def recorded(*arguments):
        training = with_features(*arguments)
        made.append(training.schema.table(frame).to_array())
        return training

    class FirstRows:
        def split(self, *_):
            yield np.arange(1500), np.arange(1500, 2000)

    monkeypatch.setattr(Encoder, "with_features", recorded)
    codes = np.random.default_rng(1).integers(20, size=(2000, 2))
    frame, target = pd.DataFrame(codes.astype(str)), np.sin(codes.prod(axis=1))
    seen = []
    for last in (target[1500:], -target[1500:]):
        bocage.AutoBoostRegressor(validation=FirstRows()).fit(frame, np.r_[target[:1500], last])
        seen.append(made[2])
        made.clear()
    assert seen[0].shape[1] == 8
    assert_array_equal(*seen)


def schema_with(features=(0, 2), cells=1):
    table = Lookup(
        features, ("count",), np.zeros((1, 2), np.int32), np.ones((cells, 1), np.float32)
    )
    return Schema(3, levels={0: ["a"], 2: ["b"]}, lookups=[table])


def test_a_combination_is_shared_equally():
    assert schema_with().derived.shared_out(np.array([1.0, 2, 3, 10])).tolist() == [6, 2, 8]


@pytest.mark.parametrize(
    "fault", [{"features": (0, 1)}, {"features": (0, 9)}, {"cells": 2}], ids=str
)
def test_a_damaged_look_up_is_refused(fault):
    with pytest.raises(ValueError, match="look-up"):
        schema_with(**fault)


def test_the_engine_checks_the_order():
    table, ones = _core.Table.from_array(np.zeros((2, 1))), np.ones((1, 2))
    for order, ends in (([0, 2], [2]), ([0, 1], [3]), ([0], [1])):
        with pytest.raises(ValueError, match="The order must list 2 rows"):
            _core.learn_effects(table, [0], ones, ones, [1.0], order, ends)
