"""SHAP values against the peers' own. cpp/tests/test_shap.cpp has the brute-force sums."""

import lightgbm
import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shap
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble

import bocage
from bocage import _core


def mixed_frame(rows=400):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(rows, 4)).astype(np.float32), columns=list("abcd"))
    frame["town"] = pd.Categorical(generator.choice(list("uvwxyz"), rows))
    y = frame.a * frame.b + np.sin(2 * frame.c) + frame.town.isin(["u", "x"])
    return frame.mask(generator.random(frame.shape) < 0.08), y.to_numpy(float)


FRAME, Y = mixed_frame()
NUMBERS = FRAME[list("abcd")].to_numpy()
CLASSES = np.digitize(Y, [0, 1])


def test_values_add_up_to_the_raw_score(family):
    regressor = family.regressor(n_estimators=6).fit(FRAME, Y)
    values = regressor.shap_values(FRAME)
    assert_allclose(values.sum(1) + regressor.expected_value_, regressor.predict(FRAME), atol=1e-12)
    pairs = regressor.shap_interaction_values(FRAME)
    assert_allclose(pairs.sum(2), values, atol=1e-12)
    assert_array_equal(pairs, pairs.transpose(0, 2, 1))

    for labels in (CLASSES, Y > 0):
        model = family.classifier(n_estimators=6).fit(FRAME, labels)
        raw = getattr(model, "decision_function", model.predict_proba)(FRAME)
        assert_allclose(model.shap_values(FRAME).sum(1) + model.expected_value_, raw, atol=1e-12)


def test_a_row_gets_the_same_bits_in_any_batch_and_any_form():
    model = bocage.LGBMRegressor(n_estimators=10).fit(NUMBERS, Y)
    values = model.shap_values(NUMBERS)
    assert_array_equal(model.shap_values(sparse.csr_array(NUMBERS)), values)
    assert_array_equal(model.shap_values(NUMBERS[7:8]), values[7:8])
    assert_array_equal(model.set_params(n_jobs=7).shap_values(NUMBERS), values)
    assert model.shap_values(NUMBERS[:0]).shape == (0, 4)
    shorter = bocage.LGBMRegressor(n_estimators=3).fit(NUMBERS, Y)
    assert_array_equal(model.shap_values(NUMBERS, rounds=3), shorter.shap_values(NUMBERS))


def test_values_match_lightgbms():
    peer = lightgbm.LGBMClassifier(n_estimators=8, min_data_per_group=5, verbose=-1, n_jobs=1)
    theirs = peer.fit(FRAME, CLASSES).predict(FRAME, pred_contrib=True).reshape(len(Y), 3, -1)
    model = bocage.convert(peer)
    assert_allclose(model.shap_values(FRAME), theirs[..., :-1].transpose(0, 2, 1), atol=1e-10)
    assert_allclose(model.expected_value_, theirs[0, :, -1], atol=1e-10)


def test_values_and_interactions_match_xgboosts():
    peer = xgboost.XGBRegressor(n_estimators=8, enable_categorical=True, n_jobs=1).fit(FRAME, Y)
    model, matrix = bocage.convert(peer), xgboost.DMatrix(FRAME, enable_categorical=True)
    values = peer.get_booster().predict(matrix, pred_contribs=True)
    assert_allclose(model.shap_values(FRAME), values[:, :-1], atol=1e-5)
    assert_allclose(model.expected_value_, values[0, -1], atol=1e-5)
    pairs = peer.get_booster().predict(matrix, pred_interactions=True)
    assert_allclose(model.shap_interaction_values(FRAME), pairs[:, :-1, :-1], atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*gblinear")
def test_linear_values_match_xgboosts():
    peer = xgboost.XGBRegressor(booster="gblinear", n_estimators=8, n_jobs=1).fit(NUMBERS, Y)
    theirs = peer.get_booster().predict(xgboost.DMatrix(NUMBERS), pred_contribs=True)
    model = bocage.convert(peer)
    for rows in (NUMBERS, sparse.csr_array(NUMBERS)):
        assert_allclose(model.shap_values(rows), theirs[:, :-1], atol=1e-6)
    assert_allclose(model.expected_value_, theirs[0, -1], atol=1e-6)
    assert_array_equal(
        model.shap_interaction_values(NUMBERS), model.shap_values(NUMBERS)[..., None] * np.eye(4)
    )


def test_a_forests_values_and_interactions_match_the_shap_packages():
    rows = np.nan_to_num(NUMBERS)
    peer = ensemble.RandomForestClassifier(n_estimators=4, random_state=0).fit(rows, CLASSES)
    model, explainer, rows = bocage.convert(peer), shap.TreeExplainer(peer), rows[:50]
    assert_allclose(model.shap_values(rows), explainer.shap_values(rows), atol=1e-10)
    assert_allclose(model.expected_value_, explainer.expected_value, atol=1e-10)
    assert_allclose(
        model.shap_interaction_values(rows), explainer.shap_interaction_values(rows), atol=1e-10
    )


def test_a_tree_without_cover_is_refused():
    stump = _core.Tree([0, _core.LEAF, _core.LEAF], [1, 0, 1], [0.5, 0, 0], [-1.0, 1.0])
    table = _core.Table.from_array(np.zeros((1, 1)))
    with pytest.raises(ValueError, match="Tree 0 does not record"):
        _core.shap_values(_core.Ensemble(1, [0.0], [stump]), table, (0, 1), False, 1)


def test_an_explanation_carries_names_values_and_levels():
    labels = np.array(["low", "mid", "top"])[CLASSES]
    model = bocage.LGBMClassifier(n_estimators=5).fit(FRAME, labels)
    explanation = model.explain(FRAME[FRAME.columns[::-1]])
    assert list(explanation.feature_names) == list(FRAME)
    assert_array_equal(explanation.data[:, :4], NUMBERS)
    assert pd.Series(explanation.display_data[:, 4], dtype=FRAME.town.dtype).equals(FRAME.town)
    top = explanation[:, :, "top"]
    assert_allclose(top.values.sum(1) + top.base_values, model.decision_function(FRAME)[:, 2])


@pytest.mark.filterwarnings("ignore:::shap")
def test_the_shap_packages_plots_show_an_explanation():
    matplotlib.use("Agg")
    explanation = bocage.LGBMRegressor(n_estimators=10).fit(FRAME, Y).explain(FRAME[:60])
    for plot, part, text in (
        (shap.plots.beeswarm, explanation, "town"),
        (shap.plots.bar, explanation, "town"),
        (shap.plots.waterfall, explanation[0], f"{FRAME.town[0]} = town"),
    ):
        figure = plt.figure()
        plot(part, show=False)
        assert text in [label.get_text() for label in figure.axes[0].get_yticklabels()]
        plt.close("all")
