"""Every way of asking for a prediction gives the same bits, and those of a plain walk."""

import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import with_set_rounds
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.exceptions import NotFittedError

import bocage
from bocage import _core


def rows_and_target(rows=600, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(rows, 5)).round(2)
    X[generator.random(X.shape) < 0.3] = 0
    y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + generator.normal(0, 0.1, rows)
    X[generator.random(X.shape) < 0.05] = np.nan
    return X, y


X, Y = rows_and_target()
THREE_CLASSES = np.array(["low", "mid", "top"])[np.digitize(Y, [-0.5, 0.5])]


def walk(tree, row):
    node = 0
    while tree.feature[node] != _core.LEAF:
        value = row[tree.feature[node]]
        missing_left = tree.flags[node] & _core.MISSING_LEFT
        left = missing_left if np.isnan(value) else value <= tree.threshold[node]
        node = tree.child[node] + (0 if left else 1)
    return node


def test_leaves_and_scores_are_those_of_a_plain_walk(family):
    model = family.regressor(n_estimators=8).fit(X, Y)
    ensemble = model.model_.ensemble
    rows = np.c_[X[:60], model.model_.schema.table(X[:60]).to_array()[:, X.shape[1] :]]
    leaves = np.array([[walk(tree, row) for tree in ensemble.trees] for row in rows])
    total = sum(
        tree.weight * tree.values[tree.child[nodes], 0]
        for tree, nodes in zip(ensemble.trees, leaves.T, strict=True)
    )
    assert_array_equal(model.apply(X)[:60], leaves)
    expected = ensemble.base_scores + total / (8 if ensemble.average else 1)
    assert_allclose(model.predict(X)[:60], expected, atol=1e-14)


def test_a_row_gets_the_same_bits_in_any_batch_and_any_form(family):
    model = family.classifier(n_estimators=12).fit(X, THREE_CLASSES)
    rows = np.tile(X, (10, 1)).astype(np.float32)
    expected = model.predict_proba(rows)
    for form in (np.float64, np.asfortranarray, sparse.csr_array, pd.DataFrame):
        assert_array_equal(model.predict_proba(form(rows)), expected)
    for size in (0, 1, 3, 70):
        assert_array_equal(model.predict_proba(rows[:size]), expected[:size])
    for at in range(20):
        row = rows[at : at + 1]
        backwards = row[:, ::-1].copy()[:, ::-1]
        for one in (np.float64(row), row.astype(">f8"), backwards, sparse.csr_array(row)):
            assert_array_equal(model.predict_proba(one), expected[at : at + 1])
    assert_array_equal(model.set_params(n_jobs=7).predict_proba(rows), expected)
    assert_array_equal(model.predict(rows), model.classes_[expected.argmax(axis=1)])


def test_one_row_as_a_dict_or_a_frame_is_encoded_like_the_batch():
    frame = pd.DataFrame(X).add_prefix("x").assign(town=THREE_CLASSES)
    model = bocage.LGBMRegressor(n_estimators=10).fit(frame, Y)
    expected = model.predict(frame)
    for at, record in enumerate(frame[:20].to_dict("records")):
        row = frame[at : at + 1]
        for one in (record, dict(reversed(record.items())), row, pl.from_pandas(row)):
            assert model.predict(one).tolist() == [expected[at]]


def test_one_numpy_row_of_category_values_is_encoded():
    codes = np.digitize(Y, [-0.5, 0.5]) * 10.0 + 5
    model = bocage.LGBMRegressor(n_estimators=5).fit(pd.DataFrame({"c": pd.Categorical(codes)}), Y)
    values = np.array([[5.0], [15.0], [25.0]])
    alone = [model.predict(row[None])[0] for row in values]
    assert alone == model.predict(values).tolist()
    assert alone[0] < alone[1] < alone[2]


@with_set_rounds
def test_each_stage_is_the_prediction_of_the_rounds_so_far(family):
    regressor = family.regressor(n_estimators=4).fit(X, Y)
    assert_array_equal(
        list(regressor.staged_predict(X)), [regressor.predict(X, rounds=n) for n in range(1, 5)]
    )
    model = family.classifier(n_estimators=4).fit(X, THREE_CLASSES)
    for name in ("predict", "predict_proba", "decision_function"):
        if hasattr(model, name):
            stages = list(getattr(model, f"staged_{name}")(X))
            assert_array_equal(stages, [getattr(model, name)(X, rounds=n) for n in range(1, 5)])


def test_ranges_of_rounds_add_up():
    model = bocage.XGBRegressor(n_estimators=6).fit(X, Y)
    assert_array_equal(
        model.predict(X, rounds=2), bocage.XGBRegressor(n_estimators=2).fit(X, Y).predict(X)
    )
    parts = model.predict(X, rounds=2) + model.predict(X, rounds=(2, 6))
    assert_allclose(parts - model.predict(X, rounds=0), model.predict(X), atol=1e-14)
    assert_array_equal(model.apply(X, rounds=(2, 5)), model.apply(X)[:, 2:5])


@pytest.mark.parametrize("rounds", [7, -1, (3, 2), 2.5, (1, 2, 3), "all"])
def test_rounds_outside_the_model_are_refused(rounds):
    with pytest.raises(ValueError, match="the model has 6 rounds"):
        bocage.XGBRegressor(n_estimators=6).fit(X, Y).predict(X, rounds=rounds)


def test_probabilities_are_the_link_of_the_scores(booster):
    binary = booster.classifier(n_estimators=5).fit(X, Y > 0)
    scores = binary.decision_function(X)
    assert_allclose(binary.predict_proba(X), expit(np.column_stack([-scores, scores])))
    assert_array_equal(binary.predict(X), scores > 0)
    three = booster.classifier(n_estimators=5).fit(X, THREE_CLASSES)
    assert_allclose(three.predict_proba(X), softmax(three.decision_function(X), axis=1))
    assert_allclose(three.predict_log_proba(X), np.log(three.predict_proba(X)))


def test_one_class_has_one_column(family):
    model = family.classifier(n_estimators=2).fit(X, ["only"] * len(X))
    assert_array_equal(model.predict_proba(X[:3]), np.ones((3, 1)))
    assert model.predict(X[:3]).tolist() == ["only"] * 3


def test_several_targets_are_laid_out_as_by_the_peers():
    labels = np.column_stack([Y > 0, X[:, 3] > 0]).astype(int)
    boosted = bocage.XGBClassifier(n_estimators=20).fit(X, labels)
    assert_array_equal(boosted.predict(X), boosted.predict_proba(X) > 0.5)
    assert (boosted.predict(X) == labels).mean() > 0.95

    targets = np.column_stack([THREE_CLASSES, np.where(X[:, 3] > 0, "yes", "no")])
    forest = bocage.RandomForestClassifier(n_estimators=20).fit(X, targets)
    assert [part.shape for part in forest.predict_proba(X[:4])] == [(4, 3), (4, 2)]
    assert (forest.predict(X) == targets).mean() > 0.95
    assert forest.predict(X[:0]).shape == (0, 2)


def test_an_offset_is_required_and_added_before_the_link():
    offset = np.linspace(-1, 1, len(X))
    model = bocage.LGBMRegressor(objective="poisson", n_estimators=5).fit(X, Y**2, offset=offset)
    rate = model.predict(X, offset=np.zeros(len(X)))
    assert_allclose(model.predict(X, offset=offset), rate * np.exp(offset))
    for rows in (X, X[:1]):
        with pytest.raises(ValueError, match="fitted with an offset"):
            model.predict(rows)
    with pytest.raises(ValueError, match="offset has 2 columns"):
        model.predict(X, offset=np.zeros((len(X), 2)))


def test_a_linear_model_is_its_formula():
    model = bocage.XGBRegressor(booster="gblinear", n_estimators=5).fit(X, Y)
    expected = model.predict(X)
    assert_allclose(expected, np.nan_to_num(X) @ model.coef_ + model.intercept_, atol=1e-14)
    assert_array_equal(model.predict(sparse.csr_array(X)), expected)
    assert_array_equal([model.predict(row[None])[0] for row in X[:20]], expected[:20])


def test_a_row_of_the_wrong_width_or_an_unfitted_model_is_refused():
    with pytest.raises(NotFittedError):
        bocage.LGBMRegressor().predict(X[:1])
    with pytest.raises(ValueError, match="X has 4 features"):
        bocage.LGBMRegressor(n_estimators=2).fit(X, Y).predict(X[:1, :4])


def test_threads_may_share_a_model_from_its_first_call():
    model = bocage.LGBMRegressor(n_estimators=20).fit(X, Y)
    expected = pickle.loads(pickle.dumps(model)).predict(X)
    sizes = [1, 5, 40, 600] * 10
    with ThreadPoolExecutor(4) as pool:
        for size, found in zip(sizes, pool.map(lambda n: model.predict(X[:n]), sizes), strict=True):
            assert_array_equal(found, expected[:size])


def test_predicting_leaves_nothing_in_the_pickle_or_behind_a_refit():
    model = bocage.LGBMRegressor(n_estimators=5).fit(X, Y)
    pickled, first = pickle.dumps(model), model.predict(X)
    assert pickle.dumps(model) == pickled
    old = weakref.ref(model.model_)
    assert_allclose(model.fit(X, Y + 10).predict(X), first + 10, atol=0.01)
    gc.collect()
    assert old() is None
