"""Leaf numbers and sparse contributions are those of the peers."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from exchange_data import assert_close, frame, numbers, target
from scipy import sparse
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor

import bocage

lightgbm = pytest.importorskip("lightgbm")
xgboost = pytest.importorskip("xgboost")
SMALL = {"n_estimators": 4, "n_jobs": 1}


def copies(model, folder):
    model.save(folder / "model.bocage")
    return [model, bocage.load(folder / "model.bocage"), pickle.loads(pickle.dumps(model))]


def test_lightgbms_leaf_numbers(tmp_path):
    X, signal = frame()
    theirs = lightgbm.LGBMClassifier(verbose=-1, **SMALL).fit(X, target(signal, "classes"))
    for ours in copies(bocage.convert(theirs), tmp_path):
        for span in ({}, {"start_iteration": 1, "num_iteration": 2}):
            found = ours.predict(X, pred_leaf=True, **span)
            np.testing.assert_array_equal(found, theirs.predict(X, pred_leaf=True, **span))


@pytest.mark.parametrize(
    "theirs",
    [
        xgboost.XGBRegressor(grow_policy="lossguide", max_leaves=12, **SMALL),
        xgboost.XGBRegressor(tree_method="exact", gamma=9, **SMALL),
        RandomForestRegressor(max_depth=5, random_state=0, **SMALL),
    ],
)
def test_apply_and_the_table_use_the_sources_numbers(theirs, tmp_path):
    X, y = numbers()
    expected = theirs.fit(X, y).apply(X)
    for ours in copies(bocage.convert(theirs), tmp_path):
        np.testing.assert_array_equal(ours.apply(X), expected)
        np.testing.assert_array_equal(ours.apply(X, rounds=(1, 3)), expected[:, 1:3])
    table = ours.trees_to_dataframe().set_index(["tree", "node"])
    for row, leaves in zip(X[:20], expected, strict=False):
        node = 0
        while (split := table.loc[2, node])["left"] >= 0:
            value = row[int(split["feature"][1:])]
            goes_left = split["missing"] == "left" if np.isnan(value) else value <= split.threshold
            parent, node = node, split["left" if goes_left else "right"]
            assert table.loc[2, node]["parent"] == parent
        assert node == leaves[2]


def test_a_scikit_learn_boosters_leaf_numbers():
    X, signal = numbers(missing=False)
    theirs = GradientBoostingClassifier(n_estimators=3).fit(X, target(signal, "classes"))
    np.testing.assert_array_equal(bocage.convert(theirs).apply(X), theirs.apply(X))


@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_matrix, sparse.coo_array])
@pytest.mark.parametrize("kind", ["binary", "classes"])
@pytest.mark.filterwarnings("ignore:Converting data")
def test_sparse_rows_get_sparse_contributions(kind, layout):
    X, signal = numbers()
    X = np.insert(X, [0, 2, 2], 0, axis=1)
    theirs = lightgbm.LGBMClassifier(verbose=-1, **SMALL).fit(X, target(signal, kind))
    found, expected = (
        model.predict(layout(X), pred_contrib=True, start_iteration=1)
        for model in (bocage.convert(theirs), theirs)
    )
    assert type(found) is type(expected)
    pairs = zip(found, expected, strict=True) if kind == "classes" else [(found, expected)]
    for ours, peers in pairs:
        assert type(ours) is type(peers)
        assert_close(ours.toarray(), peers.toarray(), 1e-12)


def test_sparse_contributions_take_no_memory_for_unused_features(monkeypatch):
    monkeypatch.setattr("bocage.model.explanation._BLOCK_NUMBERS", 1000)
    X, y = numbers()
    wide = sparse.hstack([sparse.csr_matrix((len(X), 200_000)), X], format="csr")
    model = bocage.LGBMRegressor(**SMALL).fit(wide, y)
    tracemalloc.start()
    shares = model.predict(wide, pred_contrib=True)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10e6  # the dense table has 960 MB
    assert_close(shares.sum(axis=1), model.predict(wide), 1e-12)


@pytest.mark.parametrize(
    "theirs",
    [
        lightgbm.LGBMRegressor(min_data_per_group=5, verbose=-1, **SMALL),
        xgboost.XGBRegressor(enable_categorical=True, **SMALL),
    ],
)
def test_an_array_holds_codes_as_it_does_for_the_source(theirs, tmp_path):
    X, y = frame()
    X = X.drop(columns="city")
    theirs.fit(X, y)
    codes = X.assign(shop=X["shop"].cat.codes).to_numpy(np.float64)  # with -1 for missing
    for ours in copies(bocage.convert(theirs), tmp_path):
        assert_close(ours.predict(codes), theirs.predict(codes))
        assert_close(ours.predict(X), theirs.predict(X))


def test_lightgbm_rounds_an_array_of_integers():
    X = 2**30 + np.arange(600)[:, None]
    theirs = lightgbm.LGBMRegressor(verbose=-1, **SMALL).fit(X, np.sin(X[:, 0] / 99))
    assert_close(bocage.convert(theirs).predict(X), theirs.predict(X))


def test_the_raw_scores_of_a_lightgbm_forest_are_sums():
    X, y = numbers()
    theirs = lightgbm.LGBMRegressor(
        boosting_type="rf", subsample=0.5, subsample_freq=1, verbose=-1, **SMALL
    )
    ours = bocage.convert(theirs.fit(X, y))
    for options in ({}, {"raw_score": True, "num_iteration": 3}, {"pred_contrib": True}):
        assert_close(ours.predict(X, **options), theirs.predict(X, **options))


@pytest.mark.parametrize("months", [12, 5])
def test_levels_are_never_silently_given_to_the_wrong_column(months):
    random = np.random.default_rng(0)
    store, month = random.integers(5, size=600), random.integers(1, months + 1, size=600)
    frame = pd.DataFrame({"store": store, "month": pd.Categorical(month)})
    source = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1)
    source.fit(frame, np.sin(2 * store) + month, categorical_feature=["store"])
    with pytest.raises(ValueError, match="categories"):
        bocage.convert(source).predict(frame)
    told = bocage.convert(source, categories={"month": frame["month"].cat.categories})
    np.testing.assert_allclose(told.predict(frame), source.predict(frame))


def test_nested_column_names_and_the_kind_of_importance_carry_over():
    columns = pd.MultiIndex.from_product([["price"], ["mean", "sum"]])
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(99, 2)), columns=columns)
    target = frame.sum(axis=1)
    source = xgboost.XGBRegressor(n_estimators=3, importance_type="weight").fit(frame, target)
    model = bocage.convert(source)
    np.testing.assert_allclose(model.predict(frame), source.predict(frame), atol=1e-5)
    np.testing.assert_allclose(model.feature_importances_, source.feature_importances_, rtol=1e-6)


def test_an_export_says_when_xgboost_would_refuse_the_training_frame(tmp_path):
    towns = pd.Categorical(["rome", *["bern", "lima"] * 100])
    frame, path = pd.DataFrame({"town": towns}), tmp_path / "model.json"
    model = bocage.XGBRegressor(n_estimators=3).fit(frame, towns == "lima")
    with pytest.warns(UserWarning, match="forgotten levels of .'town'"):
        model.save_model(path)
    model.export(path, categories={"town": towns.categories})
    loaded = xgboost.XGBRegressor(enable_categorical=True)
    loaded.load_model(path)
    np.testing.assert_allclose(loaded.predict(frame), model.predict(frame), atol=1e-6)
