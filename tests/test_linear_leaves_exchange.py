"""Linear leaves go to and from LightGBM, to ONNX, into files, tables and plots."""

import pickle

import numpy as np
import pandas as pd
import pytest
from exchange_data import answers, assert_close, frame, numbers, probes, target
from numpy.testing import assert_array_equal
from scipy import sparse
from test_export import assert_exports, lightgbm

import bocage

FEW = {"n_estimators": 6, "num_leaves": 7, "linear_tree": True, "n_jobs": 1, "verbose": -1}
CASES = [
    ("LGBMRegressor", "real", {}),
    ("LGBMRegressor", "positive", {"objective": "poisson", "linear_lambda": 2.0}),
    ("LGBMRegressor", "real", {"boosting_type": "dart", "drop_rate": 0.5}),
    ("LGBMClassifier", "binary", {}),
    ("LGBMClassifier", "classes", {}),
]


@pytest.mark.parametrize(("name", "kind", "parameters"), CASES)
def test_a_converted_model_predicts_as_lightgbm_does(name, kind, parameters, tmp_path):
    X, signal = frame()
    X.columns = X.columns.str.replace(" ", "_")
    theirs = getattr(lightgbm, name)(**FEW, **parameters).fit(X, target(signal, kind))
    ours = bocage.convert(theirs)
    assert ours.model_.ensemble.has_linear_leaves
    rows = probes(ours, X)
    assert_close(answers(ours, rows), answers(theirs, rows), 1e-12)
    assert_array_equal(ours.predict(X, pred_leaf=True), theirs.predict(X, pred_leaf=True))
    for format in ("lightgbm", "onnx"):
        assert_exports(ours, X, format, tmp_path)


def test_every_way_of_predicting_gives_the_same_bits():
    X, signal = numbers()
    model = bocage.convert(lightgbm.LGBMRegressor(**FEW).fit(X, signal))
    X = np.tile(X, (5, 1))
    X[::7, 3], X[::11, 1] = np.inf, -np.inf
    expected = model.predict(X)
    assert np.isfinite(expected).all()
    assert_array_equal([model.predict(X[[row]])[0] for row in range(50)], expected[:50])
    for rows in (5, 20, 700, len(X)):
        for form in (np.array, np.asfortranarray, np.float32, sparse.csr_matrix, pd.DataFrame):
            assert_array_equal(model.predict(form(X[:rows])), expected[:rows])
    assert_array_equal(list(model.staged_predict(X))[-1], expected)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), expected)
