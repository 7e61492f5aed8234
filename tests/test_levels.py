"""Levels that are new, rare, ordered or spelt a little differently."""

import pickle

import numpy as np
import pandas as pd
import pytest
import xgboost
from conftest import model_bytes, with_set_rounds
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss

import bocage
from bocage.callbacks import Checkpoint
from bocage.data.levels import merged_order
from bocage.model import Model

random = np.random.default_rng(0)
ROWS = 1200
x = random.normal(size=ROWS)
SHOP = random.integers(8, size=ROWS)
EFFECT = random.normal(size=2000)


def addresses(numbers):
    return np.array([f"person{number}@example.com" for number in numbers], dtype=object)


def test_a_level_in_another_case_or_with_outer_spaces_is_that_level(family):
    names = np.array(["Oslo", "Gießen", "US", "us", "Lima", "Bern", "Rome", "Kyiv"])
    model = family.regressor(n_estimators=20).fit(pd.DataFrame({"c": names[SHOP]}), SHOP**0.5)
    given, meant = (
        [" oslo ", "GIESSEN", "us", "US", "Us", "O slo"],
        [*names[[0, 1, 3, 2]], "?", "?"],
    )
    expected = model.predict(pd.DataFrame({"c": meant}))
    assert len(set(expected[:4])) == 4
    assert_array_equal(model.predict(pd.DataFrame({"c": given})), expected)
    assert_array_equal([model.predict({"c": each})[0] for each in given], expected)


@pytest.mark.parametrize("kind", ["text", "category", "some missing", "a few twice"])
def test_a_column_of_ids_does_no_harm(booster, kind):
    ids = pd.Series(addresses(np.arange(ROWS) % (ROWS - 5 * (kind == "a few twice"))))
    ids = ids.astype("category") if kind == "category" else ids
    X = pd.DataFrame({"x": x, "id": ids.mask(SHOP == 0) if kind == "some missing" else ids})
    y, model = x + EFFECT[:ROWS], booster.regressor(n_estimators=20)
    plain, with_ids = (
        np.mean((model.fit(T[:600], y[:600]).predict(T[600:-5]) - y[600:-5]) ** 2)
        for T in (X[["x"]], X)
    )
    assert with_ids == pytest.approx(plain)


@pytest.mark.parametrize("with_missing", [False, True])
@pytest.mark.parametrize("tail", ["long", "three"])
def test_a_level_seen_once_is_stored_only_if_a_split_names_it(family, tail, with_missing, tmp_path):
    numbers = np.random.default_rng(1).zipf(1.3, ROWS) % 2000
    numbers = numbers if tail == "long" else np.r_[100:103, SHOP[3:]]
    X = pd.DataFrame({"x": x, "who": addresses(numbers)})
    X["who"] = X["who"].mask(with_missing & (x > 1))
    model = family.regressor(n_estimators=2).fit(X, x + 3 * EFFECT[numbers])
    model.save(tmp_path / "model")
    stored = (tmp_path / "model").read_bytes() + pickle.dumps(model)
    counts = X["who"].value_counts()
    named = set(model.trees_to_dataframe()["categories"].explode())
    unused = set(counts.index[counts == 1]) - named
    assert not [each for each in unused if each.encode() in stored]


@with_set_rounds
@pytest.mark.parametrize("rows", [12, 90, ROWS])
def test_forgetting_levels_changes_no_prediction(family, rows, monkeypatch):
    numbers = np.random.default_rng(rows).integers(rows // 2 + 5, size=rows)
    X = pd.DataFrame({"x": x[:rows], "who": addresses(numbers)})
    X["who"] = X["who"].mask((rows < ROWS) & (x[:rows] > 1))
    y = EFFECT[numbers] + x[:rows]
    forgetful = family.regressor(n_estimators=3).fit(X, y)
    monkeypatch.setattr(Model, "finished", lambda model, earlier: model)
    whole = family.regressor(n_estimators=3).fit(X, y)
    assert_array_equal(forgetful.predict(X), whole.predict(X))


def test_levels_seen_once_are_learned_where_such_levels_come_again():
    numbers = np.random.default_rng(2).integers(150, size=300)
    X, y = pd.DataFrame({"who": addresses(numbers)}), EFFECT[numbers]
    assert_allclose(bocage.ExtraTreesRegressor(5).fit(X, y).predict(X), y)


def test_a_checkpoint_forgets_levels_and_still_resumes_exactly(tmp_path):
    numbers = np.random.default_rng(3).zipf(1.3, ROWS) % 2000
    X, y = pd.DataFrame({"who": addresses(numbers)}), EFFECT[numbers]
    checkpoint = [Checkpoint(tmp_path / "fit", period=2)]
    bocage.XGBRegressor(n_estimators=3, max_depth=1).fit(X, y, callbacks=checkpoint)
    assert (tmp_path / "fit").read_bytes().count(b"@") < len(set(numbers)) - 50
    model = bocage.XGBRegressor(n_estimators=6, max_depth=1)
    assert model_bytes(model.fit(X, y, callbacks=checkpoint)) == model_bytes(model.fit(X, y))


@pytest.mark.parametrize("kind", ["text", "category", "sparse", "batches", "was empty"])
def test_continued_training_learns_new_levels_and_keeps_the_old_trees(kind):
    def table(shops):
        if kind == "sparse":
            return sparse.csr_array(np.c_[shops])
        frame = pd.DataFrame({"shop": [f"shop {each}" for each in shops]})
        return frame.astype("category") if kind == "category" else frame

    model = bocage.XGBRegressor(n_estimators=30, feature_types=["c"])
    early, late, everyone = 2 * SHOP + 1, (2 * SHOP + (x > 0)), table(np.arange(17))
    X = (
        table(early).mask(np.c_[SHOP < 2] | (kind == "was empty"))
        if kind != "sparse"
        else table(early)
    )
    first = model.fit(X, EFFECT[early]).get_booster()
    before = model.predict(everyone)
    X, y = table(late), EFFECT[late]
    data = bocage.Dataset.from_batches(lambda: [(X[:9], y[:9]), (X[9:], y[9:])])
    model.fit(data if kind == "batches" else bocage.Dataset(X, y), init_model=first)
    assert_allclose(model.predict(everyone)[:16], EFFECT[:16], atol=0.01)
    assert_array_equal(model.predict(everyone, rounds=30), before)


def test_a_warm_forest_learns_new_levels():
    frame = pd.DataFrame({"shop": addresses(SHOP + 4)})
    forest = bocage.RandomForestRegressor(1, warm_start=True).fit(frame, EFFECT[SHOP + 4])
    old = forest.predict(later := pd.DataFrame({"shop": addresses(SHOP)}))
    forest.set_params(n_estimators=2).fit(later, EFFECT[SHOP])
    assert_allclose(forest.predict(later), (old + EFFECT[SHOP]) / 2)


def grades(positions, names):
    return pd.DataFrame({"grade": pd.Categorical.from_codes(positions, names, ordered=True)})


def test_an_ordered_categorical_is_split_like_its_positions(family, tmp_path):
    names = ["poor", "fair", "unused", "good", "fine", "best", "a", "z", "m"]
    positions = SHOP + (SHOP > 1)
    y = np.sin(positions) + x
    family.regressor(n_estimators=5).fit(grades(positions, names), y).save(tmp_path / "model")
    numeric = family.regressor(n_estimators=5).fit(np.c_[positions], y)
    found = bocage.load(tmp_path / "model").predict(pd.DataFrame({"grade": [*names, "new"]}))
    assert_array_equal(found, numeric.predict(np.c_[[*range(9), np.nan]]))


def test_an_ordered_categorical_takes_a_monotone_constraint(booster):
    names = list("hgfedcba")
    model = booster.regressor(monotone_constraints={"grade": 1})
    steps = np.diff(model.fit(grades(SHOP, names), SHOP + 3 * EFFECT[SHOP]).predict(np.c_[names]))
    assert steps.min() >= 0 < steps.max()


def test_continued_training_places_a_new_level_in_the_order():
    early, late = list("zyxw"), list("zAyBxCwD")
    model = bocage.XGBRegressor(n_estimators=30).fit(grades(SHOP // 2, early), SHOP // 2)
    before = model.predict(np.c_[early])
    with pytest.raises(ValueError, match="Column 'grade' was ordered"):
        model.fit(grades(SHOP, late).astype(str), SHOP, init_model=model)
    model.fit(grades(SHOP, late), SHOP, init_model=model)
    assert_allclose(model.predict(np.c_[late]), range(8), atol=0.01)
    assert_array_equal(model.predict(np.c_[early], rounds=30), before)


def test_two_orders_merge_only_if_one_order_suits_both():
    assert merged_order(list("zxw"), list("Azyx")) == list("Azyxw")
    assert merged_order([1, 5], [2, 7]) == [1, 2, 5, 7]
    for other in ("xz", "zBx"):
        with pytest.raises(ValueError, match="two orders"):
            merged_order(list("zyx"), list(other))


@pytest.mark.parametrize(
    ("make", "rows_each"),
    [(bocage.XGBRegressor, 0.3), (bocage.GBDTRegressor, 0.3), (bocage.GBDTRegressor, 2)],
)
def test_ids_that_sometimes_come_again_do_no_harm(make, rows_each):
    generator = np.random.default_rng(4)
    X = pd.DataFrame({"x": generator.normal(size=6000)})
    X["id"] = addresses(generator.integers(3000 / rows_each, size=6000))
    y = X["x"] + generator.normal(size=6000)
    plain, with_ids = (
        np.mean((make().fit(T[:3000], y[:3000]).predict(T[3000:]) - y[3000:]) ** 2)
        for T in (X[["x"]], X)
    )
    assert with_ids < 1.1 * plain


def test_xgb_leaves_levels_that_are_too_light_for_a_leaf_out_of_its_sets():
    generator = np.random.default_rng(5)
    X = pd.DataFrame({"x": generator.normal(size=6000)})
    X["id"] = pd.Categorical(generator.integers(1000, size=6000))
    y = X["x"] + generator.normal(size=6000) > 0
    ours, theirs = (
        log_loss(y[3000:], model.fit(X[:3000], y[:3000]).predict_proba(X[3000:]))
        for model in (bocage.XGBClassifier(), xgboost.XGBClassifier(enable_categorical=True))
    )
    assert ours < 1.05 * theirs


def test_xgb_goes_on_learning_levels_that_have_grown_too_light_for_a_leaf():
    random = np.random.default_rng(0)
    shares, effects = random.dirichlet(np.ones(60)), random.normal(size=60)
    codes = random.choice(60, 11_500, p=shares)
    frame = pd.DataFrame({"shop": pd.Categorical(codes), "noise": random.normal(size=len(codes))})
    labels = effects[codes] + 0.1 * random.normal(size=len(codes)) > 0
    ours, theirs = (
        library.XGBClassifier(enable_categorical=True, n_jobs=1)
        .fit(frame[:1500], labels[:1500])
        .predict_proba(frame[1500:])
        for library in (bocage, xgboost)
    )
    assert log_loss(labels[1500:], ours) < 1.06 * log_loss(labels[1500:], theirs)
