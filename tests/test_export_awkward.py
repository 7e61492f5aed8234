"""Awkward levels, values and sparse rows: a file predicts as its model does, or is refused."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from exchange_data import ROWS, assert_close, frame, numbers, target
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingRegressor
from test_export import FILES, XGBOOST_VERSION, every_format, run, run_onnx, small

import bocage
from bocage import _core
from bocage.data import Schema
from bocage.io.exporting import export
from bocage.model import Model

lightgbm = pytest.importorskip("lightgbm")
xgboost = pytest.importorskip("xgboost")
onnxruntime = pytest.importorskip("onnxruntime")
CODES = np.arange(ROWS) % 3


def of_levels(levels, **options):
    return pd.DataFrame({"c": pd.Categorical.from_codes(CODES % len(levels), levels, **options)})


def reloaded(model, path):
    model.save_model(path)
    again = type(model)()
    again.load_model(path)
    return again


@pytest.mark.parametrize(
    "levels",
    [
        pd.interval_range(0, 3),
        pd.date_range("2024-01-01", periods=3),
        pd.to_timedelta([1, 2, 3], "s"),
        [Decimal("0.1"), Decimal("0.2"), Decimal("0.3")],
    ],
)
@pytest.mark.parametrize("name", ["model.txt", "model.json"])
def test_levels_that_the_peers_cannot_match_are_refused(levels, name, tmp_path):
    with pytest.raises(ValueError, match=r"categories of 'c' are .* cannot match"):
        small("LGBMRegressor").fit(of_levels(levels), CODES).export(tmp_path / name)


@pytest.mark.parametrize("levels", [[True, False], ["(0, 1]", "(1, 2]"], [2**60 + 1, 2**60]])
def test_lightgbm_matches_other_levels_by_value(levels, tmp_path):
    X = of_levels(levels)
    model = small("LGBMRegressor").fit(X, CODES % 2)
    model.export(tmp_path / "model.txt")
    assert_close(run("lightgbm", tmp_path / "model.txt", X), model.predict(X))


def test_booleans_that_scikit_learn_kept_as_floats_must_be_listed(tmp_path):
    X, path = of_levels([True, False]), tmp_path / "model.txt"
    model = bocage.convert(HistGradientBoostingRegressor(max_iter=3).fit(X, CODES % 2))
    with pytest.raises(ValueError, match="booleans or numbers"):
        model.export(path)
    model.export(path, categories={"c": X["c"].cat.categories})
    assert_close(run("lightgbm", path, X), model.predict(X))


def test_text_that_the_installed_xgboost_would_confuse(tmp_path):
    X, path = of_levels(["aé", "aéb", "az"]), tmp_path / "model.json"
    model = small("XGBRegressor").fit(X, CODES)
    if XGBOOST_VERSION < (3, 4):
        with pytest.raises(ValueError, match="not all ASCII"):
            model.export(path)
    else:
        model.export(path)
        assert_close(run("xgboost", path, X), model.predict(X))


@every_format
def test_ordered_levels(format, tmp_path):
    X = of_levels(["low", "middle", "high"], ordered=True).mask(np.arange(ROWS)[:, None] % 7 == 0)
    model = small("LGBMRegressor").fit(X, CODES**2)
    model.export(tmp_path / FILES[format])
    assert_close(run(format, tmp_path / FILES[format], X), model.predict(X))
    assert model.trees_to_dataframe()["categories"][0] == ["low", "middle"]


@pytest.mark.parametrize("format", ["xgboost", "onnx"])
@pytest.mark.parametrize("family", ["LGBM", "XGB", "GBDT", "RandomForest", "ExtraTrees"])
def test_values_that_differ_in_their_last_bits(family, format, tmp_path):
    month = np.arange(ROWS) % 12
    X = np.column_stack([np.sin(month * np.pi / 6), np.cos(month * np.pi / 6)])
    model = small(f"{family}Regressor").fit(X, (month == 1) + 2 * (month == 10))
    model.export(tmp_path / FILES[format])
    assert_close(run(format, tmp_path / FILES[format], X), model.predict(X))


@pytest.mark.parametrize("library", [bocage, lightgbm])
def test_one_split_between_large_integers_is_refused(library, tmp_path):
    X = 1.7e9 + CODES[:, None] % 2
    model = bocage.convert(library.LGBMRegressor(n_estimators=2, verbosity=-1).fit(X, CODES % 2))
    with pytest.raises(ValueError, match="float32 cannot tell"):
        model.export(tmp_path / "model.onnx")


def test_a_target_far_from_zero(tmp_path):
    X, y = numbers()
    model = small("RandomForestRegressor", max_depth=5).fit(X, 1e9 + y)
    for name in ("model.json", "model.onnx"):
        with pytest.raises(ValueError, match="float32 would blur"):
            model.export(tmp_path / name)
    model.export(tmp_path / "model.onnx", dtype="float64")
    assert_close(run("onnx", tmp_path / "model.onnx", X) - 1e9, model.predict(X) - 1e9)


@pytest.mark.parametrize("name", ["XGBRegressor", "RandomForestRegressor"])
def test_xgboost_reads_the_sparse_training_rows_as_we_do(name, tmp_path):
    X, y = numbers(missing=False)
    X[::9, 0] = np.nan  # in a column that every row stores
    rows, path = sparse.csr_matrix(X), tmp_path / "model.json"
    model = pickle.loads(pickle.dumps(small(name).fit(rows, y)))
    model.export(path)
    assert_close(run("xgboost", path, rows), model.predict(rows))
    X[::4, 1] = np.nan
    assert_close(bocage.convert(path).predict(X), model.predict(X))
    with pytest.raises(ValueError, match="tells NaN from absent sparse entries in 'x1'"):
        small(name).fit(sparse.csr_matrix(X), y + 9 * np.isnan(X[:, 1])).export(path)


def test_an_offset_that_the_model_can_do_without(tmp_path):
    X, y = numbers()
    model = small("LGBMRegressor").fit(X, y, init_score=X[:, 3])
    for format in ("lightgbm", "onnx"):
        model.export(tmp_path / FILES[format])
        assert_close(run(format, tmp_path / FILES[format], X), model.predict(X))
    feed = {"X": X.astype(np.float32), "offset": X[:, 3:].astype(np.float32)}
    (found,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, feed)
    assert_close(found, model.predict(X, offset=X[:, 3]))
    assert len(run_onnx(tmp_path / "model.onnx", X[:1])[0]) == 1


def test_an_offset_still_replaces_the_base_score_of_a_converted_model(tmp_path):
    X, y = numbers()
    theirs = xgboost.XGBRegressor(n_estimators=3, n_jobs=1).fit(X, y + 50)
    bocage.convert(theirs).export(tmp_path / "model.json")
    booster = xgboost.Booster(model_file=tmp_path / "model.json")
    assert_close(booster.inplace_predict(X, base_margin=y), theirs.predict(X, base_margin=y))


@pytest.mark.parametrize(
    ("name", "file"), [("XGBClassifier", "model.ubj"), ("LGBMClassifier", "model.txt")]
)
def test_load_model_gives_back_dates_and_labels(name, file, tmp_path):
    X, signal = frame()
    X["day"] = np.datetime64("2024-01-01") + signal.argsort().argsort() // 9
    days = np.array(["2020-01-01", "2021-01-01"], "M8[D]")
    for y in (days[target(signal, "binary")], np.array(["n", "y"])[target(signal, "labels")]):
        model = small(name).fit(X, y)
        np.testing.assert_array_equal(reloaded(model, tmp_path / file).predict(X), model.predict(X))


def test_onnxruntime_keeps_apart_leaves_that_agree_in_their_first_output(tmp_path):
    tree = _core.Tree(
        [0, -1, 0, -1, -1],
        [1, 0, 3, 1, 2],
        [0, 0, 1, 0, 0],
        [[0, 1], [0, 2], [0, 3]],
        flags=[_core.CATEGORICAL, 0, _core.CATEGORICAL | _core.MISSING_LEFT, 0, 0],
        set_starts=[0, 1, 1],
        categories=[0],
    )
    model = Model(_core.Ensemble(1, [0, 0], [tree]), Schema(1, levels={0: [0, 1, 2]}))
    export(model, tmp_path / "model.onnx")
    found = run("onnx", tmp_path / "model.onnx", np.array([[0], [np.nan], [1]]))
    np.testing.assert_allclose(found[:, 1], [1, 2, 3], rtol=1e-6)
