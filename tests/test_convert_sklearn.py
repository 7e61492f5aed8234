"""Converted scikit-learn models predict as scikit-learn does."""

import pickle

import numpy as np
import pytest
from exchange_data import answers, assert_close, frame, numbers, probes, target
from sklearn import ensemble, linear_model, tree
from sklearn.exceptions import NotFittedError

import bocage

FEW = {"n_estimators": 5, "random_state": 0}


def assert_converts(theirs, X, missing=True):
    ours = bocage.convert(theirs)
    X = probes(ours, X, missing=missing)
    assert_close(answers(ours, X), answers(theirs, X), tolerance=1e-12)
    return ours


@pytest.mark.parametrize(
    ("theirs", "kind"),
    [
        (tree.DecisionTreeRegressor(random_state=0), "real"),
        (tree.ExtraTreeClassifier(random_state=0), "classes"),
        (ensemble.RandomForestRegressor(**FEW), "columns"),
        (ensemble.RandomForestRegressor(criterion="poisson", **FEW), "positive"),
        (ensemble.RandomForestClassifier(class_weight="balanced", **FEW), "binary"),
        (ensemble.RandomForestClassifier(**FEW), "labels"),
        (ensemble.ExtraTreesClassifier(max_leaf_nodes=40, **FEW), "classes"),
        (ensemble.ExtraTreesRegressor(**FEW), "real"),
        (ensemble.BaggingRegressor(max_features=3, bootstrap_features=True, **FEW), "real"),
        (ensemble.BaggingClassifier(max_features=2, **FEW), "classes"),
    ],
)
def test_trees_and_forests(theirs, kind):
    X, signal = numbers()
    theirs.fit(X, target(signal, kind))
    ours = assert_converts(theirs, X)
    if hasattr(theirs, "feature_importances_"):
        np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, 1e-5)


@pytest.mark.parametrize(
    ("parameters", "kind"),
    [
        *[({"loss": loss}, "real") for loss in ("squared_error", "absolute_error", "huber")],
        ({"loss": "quantile"}, "real"),
        ({"init": "zero"}, "real"),
        ({"loss": "exponential"}, "binary"),
        ({}, "binary"),
        ({"subsample": 0.5}, "classes"),
    ],
)
def test_gradient_boosting(parameters, kind):
    X, signal = numbers(missing=False)
    task = "Regressor" if kind == "real" else "Classifier"
    theirs = getattr(ensemble, f"GradientBoosting{task}")(**FEW, **parameters)
    ours = assert_converts(theirs.fit(X, target(signal, kind)), X, missing=False)
    assert type(ours).__name__ == f"GBDT{task}"


@pytest.mark.parametrize(
    ("parameters", "kind"),
    [
        *[({"loss": loss}, "real") for loss in ("squared_error", "absolute_error")],
        *[({"loss": loss}, "positive") for loss in ("poisson", "gamma")],
        ({"loss": "quantile", "quantile": 0.2}, "real"),
        ({}, "binary"),
        ({}, "classes"),
    ],
)
def test_histogram_boosting_with_categories(parameters, kind):
    X, signal = frame()
    task = "Classifier" if kind in ("binary", "classes") else "Regressor"
    theirs = getattr(ensemble, f"HistGradientBoosting{task}")(max_iter=5, **parameters)
    theirs.fit(X, target(signal, kind))
    X["city"] = X["city"].cat.rename_categories({"oslo": "cairo"})
    assert_converts(theirs, X)


@pytest.mark.parametrize("forest", [ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor])
def test_forests_with_categories(forest):
    if "categorical_features" not in forest().get_params():
        pytest.skip("this scikit-learn's forests have no categorical splits")
    X, y = frame()
    theirs = forest(categorical_features=["city", "shop"], **FEW).fit(X, y)
    X["city"] = X["city"].cat.rename_categories({"oslo": "cairo"})
    assert_converts(theirs, X)


def test_a_converted_model_keeps_labels_and_can_be_saved(tmp_path):
    X, signal = numbers()
    labels = np.array(["low", "mid", "top"])[target(signal, "classes")]
    theirs = ensemble.RandomForestClassifier(**FEW).fit(X, labels)
    ours = bocage.convert(theirs)
    ours.save(tmp_path / "model")
    for copy in (ours, bocage.load(tmp_path / "model"), pickle.loads(pickle.dumps(ours))):
        np.testing.assert_array_equal(copy.predict(X), theirs.predict(X))


def test_what_cannot_be_converted_is_named():
    X, y = numbers(missing=False)
    linear = linear_model.Ridge()
    with pytest.raises(ValueError, match="init=Ridge"):
        bocage.convert(ensemble.GradientBoostingRegressor(init=linear, **FEW).fit(X, y))
    with pytest.raises(ValueError, match="bagging of Ridge"):
        bocage.convert(ensemble.BaggingRegressor(linear, **FEW).fit(X, y))
    with pytest.raises(TypeError, match="AdaBoostRegressor"):
        bocage.convert(ensemble.AdaBoostRegressor(**FEW).fit(X, y))
    with pytest.raises(NotFittedError):
        bocage.convert(ensemble.RandomForestRegressor())


def test_a_converted_booster_keeps_its_loss_for_further_fits():
    X, y = numbers()
    X = np.nan_to_num(X)
    classic = ensemble.GradientBoostingRegressor(loss="quantile", alpha=0.2, **FEW)
    ours = bocage.convert(classic.fit(X, y))
    assert (ours.loss, ours.alpha) == ("quantile", 0.2)
    binned = ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=2)
    assert bocage.convert(binned.fit(X, np.abs(y))).objective == "poisson"
