"""Models with vector leaves are saved, explained, exported and converted."""

import pickle

import numpy as np
import pytest
from exchange_data import answers, assert_close, frame, numbers, target
from numpy.testing import assert_allclose, assert_array_equal
from test_export import assert_exports, xgboost

import bocage

FEW = {"n_estimators": 5, "max_depth": 3, "multi_strategy": "multi_output_tree", "n_jobs": 1}
CASES = [
    ("LGBMClassifier", "classes", {}),
    ("LGBMRegressor", "real", {"objective": "quantile", "alpha": [0.2, 0.5, 0.8]}),
    ("XGBClassifier", "classes", {"num_parallel_tree": 2, "rate_drop": 0.5}),
    ("XGBClassifier", "labels", {}),
    ("XGBRegressor", "columns", {}),
]


@pytest.fixture(params=CASES, ids=lambda case: f"{case[0]}-{case[1]}")
def fitted(request):
    name, kind, parameters = request.param
    X, signal = frame()
    return getattr(bocage, name)(**FEW, **parameters).fit(X, target(signal, kind)), X


def test_a_saved_or_pickled_model_predicts_the_same(fitted, tmp_path):
    model, X = fitted
    model.save(tmp_path / "model")
    for copy in (bocage.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.multi_strategy == "multi_output_tree"
        assert_array_equal(answers(copy, X), answers(model, X))


def test_shap_values_add_up_to_each_raw_score(fitted):
    model, X = fitted
    name = "raw_score" if type(model).__name__.startswith("LGBM") else "output_margin"
    total = model.shap_values(X).sum(axis=1) + model.expected_value_
    assert_allclose(total, model.predict(X, **{name: True}), atol=1e-9)


@pytest.mark.parametrize("format", ["xgboost", "lightgbm", "onnx"])
def test_an_exported_model_predicts_the_same(fitted, format, tmp_path):
    model, X = fitted
    if format == "lightgbm" and model.model_.loss["name"] == "quantile":
        with pytest.raises(ValueError, match="Cannot export"):
            model.export(tmp_path / "model.txt", format)
    else:
        assert_exports(model, X, format, tmp_path)


@pytest.mark.parametrize(
    ("name", "format", "parameters"),
    [("XGBClassifier", "xgboost", {"num_parallel_tree": 2}), ("LGBMClassifier", "lightgbm", {})],
)
def test_a_peers_file_gives_back_the_vector_leaves(name, format, parameters, tmp_path):
    X, signal = frame()
    X.columns = X.columns.str.replace(" ", "_")
    y, path = target(signal, "classes"), tmp_path / f"model.{'json' if parameters else 'txt'}"
    model = getattr(bocage, name)(**FEW, **parameters).fit(X, y)
    model.export(path, format)
    loaded = bocage.convert(path)
    assert loaded.multi_strategy == "multi_output_tree"
    assert loaded.apply(X).shape == model.apply(X).shape
    assert_close(answers(loaded, X), answers(model, X))
    assert_close(loaded.shap_values(X), model.shap_values(X))
    assert model.fit(X, y, init_model=path).model_.ensemble.rounds == 10


@pytest.mark.parametrize(
    ("name", "kind"),
    [("XGBClassifier", "classes"), ("XGBClassifier", "labels"), ("XGBRegressor", "columns")],
)
def test_xgboosts_own_model_is_converted_explained_and_continued(name, kind):
    X, signal = numbers()
    y = target(signal, kind)
    theirs = getattr(xgboost, name)(**FEW).fit(X, y)
    ours = bocage.convert(theirs)
    assert_close(answers(ours, X), answers(theirs, X))
    total = ours.shap_values(X).sum(axis=1) + ours.expected_value_
    assert_close(total, theirs.predict(X, output_margin=True))
    longer = ours.set_params(n_estimators=20).fit(X, y, init_model=bocage.convert(theirs))
    assert len(longer.model_.ensemble.trees) == 25
    assert longer.score(X, y) > theirs.score(X, y)


def test_importances_find_the_features_of_every_target():
    X = np.random.default_rng(0).normal(size=(1000, 6))
    model = bocage.LGBMRegressor(importance_type="gain", **FEW | {"n_estimators": 30})
    gains = model.fit(X, X[:, [1, 4]] * [1, 1000]).feature_importances_
    assert min(gains[[1, 4]]) > 0.25 * gains.sum()
