"""Columns that underflow or saturate are ordinary floats: default fits on them export."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from test_export import run

import bocage

lightgbm = pytest.importorskip("lightgbm")
xgboost = pytest.importorskip("xgboost")
pytest.importorskip("onnxruntime")

COLUMNS = {
    "decay": lambda z: np.exp(-150 * special.ndtr(z)),
    "signed decay": lambda z: np.sign(z) * np.exp(-90 * np.abs(z)),
    "float32 decay": lambda z: np.exp(-90 * np.abs(z)).astype(np.float32),
    "cooling": lambda z: 20 + 70 * np.exp(-20 * np.abs(z)),
    "fading events": lambda z: pd.Series(1.0 * (z > 2.2)).ewm(alpha=0.6).mean().to_numpy(),
    "sigmoid": lambda z: special.expit(10 * z),
    "overconfident percent": lambda z: 100 * special.expit(80 * z),
    "tanh": lambda z: np.tanh(6 * z),
}


@pytest.fixture(params=[300, 5000])
def rows(request):
    return request.param


@pytest.fixture(params=COLUMNS)
def data(request, rows):
    z, other = np.random.default_rng(rows).normal(size=(2, rows))
    x = COLUMNS[request.param](z)
    # A target in the ranks tempts splits among the most crowded values.
    return np.column_stack([x, other]), np.sin(20 * x.argsort().argsort() / rows) + other / 4


def test_lightgbm_reads_a_default_fit(data, tmp_path):
    X, y = data
    model, path = bocage.LGBMRegressor().fit(X, y), tmp_path / "model.txt"
    model.save_model(path)
    theirs = lightgbm.Booster(model_file=path).predict(X, num_threads=1)
    np.testing.assert_allclose(theirs, model.predict(X), atol=1e-9)


def test_xgboost_reads_a_default_fit(data, tmp_path):
    X, y = data
    model, path = bocage.XGBRegressor().fit(X, y), tmp_path / "model.json"
    model.save_model(path)
    theirs = xgboost.Booster({"nthread": 1}, model_file=path).inplace_predict(X)
    np.testing.assert_allclose(theirs, model.predict(X), atol=1e-4)


@pytest.mark.parametrize("name", ["RandomForestRegressor", "ExtraTreesRegressor", "GBDTRegressor"])
def test_onnx_runs_a_default_fit(name, data, tmp_path):
    X, y = data
    model = getattr(bocage, name)(n_estimators=5, random_state=0).fit(X, y)
    model.export(tmp_path / "model.onnx", "onnx")
    theirs = run("onnx", tmp_path / "model.onnx", X).ravel()
    np.testing.assert_allclose(theirs, model.predict(X), atol=1e-4)
