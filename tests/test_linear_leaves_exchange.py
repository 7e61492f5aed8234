"""Linear leaves go to and from LightGBM, to ONNX, into files, tables and plots."""

import pickle

import numpy as np
import pandas as pd
import pytest
from exchange_data import answers, assert_close, frame, numbers, probes, target
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from test_export import assert_exports, lightgbm, run_onnx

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


@pytest.mark.parametrize("format", ["lightgbm", "onnx"])
@pytest.mark.parametrize(
    ("name", "kind", "parameters"),
    [*CASES, ("LGBMRegressor", "real", {"boosting_type": "rf", "subsample": 0.5})],
)
def test_an_exported_model_predicts_as_ours_does(name, kind, parameters, format, tmp_path):
    X, signal = frame()
    X["grade"] = pd.cut(signal + np.sin(np.arange(len(X))), 6, labels=list("fedcba"))
    X.loc[::9, "grade"] = None
    model = getattr(bocage, name)(**FEW, **parameters).fit(X, target(signal, kind))
    assert any(6 in tree.term_features for tree in model.model_.ensemble.trees)
    assert_exports(model, X, format, tmp_path)


@pytest.mark.parametrize("format", ["lightgbm", "onnx"])
def test_leaves_without_terms_and_trees_without_splits_are_exchanged(format, tmp_path):
    X, signal = frame()
    X = X[["city", "shop"]]
    for library in (bocage, lightgbm):
        first = library.LGBMRegressor(**FEW).fit(X, signal)
        model = library.LGBMRegressor(**FEW, min_split_gain=1e9).fit(X, signal, init_model=first)
        assert_exports(model if library is bocage else bocage.convert(model), X, format, tmp_path)


def test_onnx_in_float64_keeps_timestamps_and_the_constant_for_infinities(tmp_path):
    X = np.c_[1.7e9 + np.arange(500.0), np.arange(500) % 7]
    model = bocage.LGBMRegressor(**FEW).fit(X, np.arange(500) + 50 * X[:, 1])
    X[::5, 1], X[::7, 1] = np.inf, np.nan
    model.export(tmp_path / "model.onnx", dtype="float64")
    assert_allclose(run_onnx(tmp_path / "model.onnx", X)[0].ravel(), model.predict(X), 1e-7)


def test_formats_that_would_predict_otherwise_refuse(tmp_path):
    X = pd.DataFrame({"doors": pd.Categorical([2, 3, 5, 7] * 50, ordered=True)})
    model = bocage.LGBMRegressor(**FEW | {"num_leaves": 2}).fit(X, np.arange(200) % 4)
    with pytest.raises(ValueError, match="XGBoost: its leaves are linear"):
        model.export(tmp_path / "model.json")
    with pytest.raises(ValueError, match="linear in the position of 'doors'"):
        model.export(tmp_path / "model.txt")
    assert_exports(model, X, "lightgbm", tmp_path, categories={"doors": [2, 3, 5, 7]})
    assert_exports(model, X, "onnx", tmp_path)


def test_the_table_of_nodes_is_enough_to_predict():
    X, signal = frame()
    model = bocage.LGBMRegressor(**FEW, boosting_type="dart", drop_rate=0.5).fit(X, signal)
    leaves = model.trees_to_dataframe().set_index(["tree", "node"])
    for (_, row), nodes, expected in zip(
        X[:20].iterrows(), model.apply(X), model.predict(X), strict=False
    ):
        total = model.model_.ensemble.base_scores[0]
        for leaf in (leaves.loc[place] for place in enumerate(nodes)):
            value = leaf.intercept + sum(slope * row[name] for name, slope in leaf.slopes.items())
            total += leaf.value if np.isnan(value) else value
        assert total == pytest.approx(expected)


def test_a_plot_writes_out_each_leaf():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    X = pd.DataFrame({"age": np.arange(100.0)})
    model = bocage.LGBMRegressor(**FEW | {"num_leaves": 2}).fit(X, -30 * X["age"])
    ax = bocage.plot_tree(model, 1, ax=figure.subplots())
    drawn = " ".join(text.get_text() for text in ax.texts)
    for slope in model.model_.ensemble.trees[1].slopes:
        assert f"- {-slope:.3g} · age" in drawn
    assert drawn.count("· age") == 2


@pytest.mark.parametrize(
    ("array", "value", "complaint"),
    [
        ("term_features", 4, "slope for feature 4"),
        ("term_features", -1, "slope for feature -1"),
        ("term_starts", 10**6, "term_starts"),
        ("slopes", np.nan, "as a slope"),
        ("intercepts", np.inf, "as an intercept"),
    ],
)
def test_damaged_terms_are_refused(array, value, complaint):
    ensemble = bocage.LGBMRegressor(**FEW).fit(*numbers()).model_.ensemble
    arrays = ensemble.packed_trees()
    arrays[array][1] = value
    with pytest.raises(ValueError, match=complaint):
        ensemble.with_packed_trees(arrays)
