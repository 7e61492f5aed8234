"""Losses, constraints and validation that are easy to get silently wrong, for every booster."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from conftest import model_bytes
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from test_hard_inputs import blocks, noisy

import bocage


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_validation_target_is_named(booster, bad):
    X, y = noisy()
    with pytest.raises(ValueError, match=r"y_val .* row 17"):
        booster.regressor().fit(X, y, X_val=X, y_val=np.where(np.arange(300) == 17, bad, y))


def test_poisson_with_exposure_keeps_the_total(booster):
    generator = np.random.default_rng(0)
    X, exposure = generator.normal(size=(2000, 2)), generator.uniform(0.05, 5, 2000)
    y = generator.poisson(exposure * np.exp(0.5 * X[:, 0] - 2))
    model = booster.with_loss("poisson").fit(X, y, offset=np.log(exposure))
    assert model.predict(X, offset=np.log(exposure)).sum() == pytest.approx(y.sum(), rel=0.03)
    with pytest.raises(ValueError, match="offset"):
        model.predict(X)


def test_quantiles_never_cross(booster):
    X, y = noisy()
    model = booster.with_loss("quantile", [0.4, 0.45, 0.5, 0.55, 0.6], n_estimators=20).fit(X, y)
    quantiles = model.predict(np.random.default_rng(1).normal(0, 2, size=(1000, 4)))
    assert quantiles.shape == (1000, 5)
    assert (np.diff(quantiles) >= 0).all()


@pytest.mark.parametrize(("loss", "alpha"), [("quantile", 0.8), ("absolute_error", None)])
def test_a_monotone_constraint_survives_the_refit_of_leaves(booster, loss, alpha):
    X, y = noisy(features=2)
    model = booster.with_loss(loss, alpha, monotone_constraints=[1, 0], n_estimators=30)
    model.fit(X, y + 2 * np.sin(4 * X[:, 0]))
    axis = np.linspace(-3, 3, 60)
    rises = np.diff(
        model.predict(np.dstack(np.meshgrid(axis, axis)).reshape(-1, 2)).reshape(60, 60)
    )
    assert rises.min() >= 0 < rises.max()


def test_poisson_reaches_rates_a_million_apart(booster):
    X, y = np.zeros((20_000, 1)), np.zeros(20_000)
    X[-20:], y[-20:], y[:20] = 1, 1000, 1
    predicted = booster.with_loss("poisson").fit(X, y).predict([[0], [1]])
    assert_allclose(predicted, [0.001, 1000], rtol=0.3)


@pytest.mark.parametrize("loss", ["huber", "pseudo_huber"])
def test_robust_losses_do_not_stall_far_from_zero(booster, loss):
    X, y = blocks([1, 2], [1000, 2000])
    assert_allclose(booster.with_loss(loss).fit(X, y).predict(X), y, rtol=0.02)


def test_a_callable_log_loss_gives_labels_and_probabilities(booster):
    def log_loss(y, scores):
        probability = expit(scores)
        return probability - y, probability * (1 - probability)

    X, y = blocks([1, 2], ["no", "yes"])
    model = booster.classifier(**{booster.loss: log_loss}).fit(X, y)
    assert_array_equal(model.predict(X), y)
    assert_allclose(model.predict_proba([[1], [2]]), np.eye(2), atol=0.05)


def test_a_column_in_no_interaction_group_is_still_learned(booster):
    frame = pd.DataFrame(noisy(features=2)[0], columns=["a", "b"])
    model = booster.regressor(interaction_constraints=[["a"]]).fit(frame, frame["b"])
    assert model.score(frame, frame["b"]) > 0.9


def test_continuing_keeps_the_classes(booster):
    X, y = blocks([1, 2, 3], ["a", "b", "c"])
    first = booster.classifier(n_estimators=5).fit(X, y)
    later = booster.classifier(n_estimators=5).fit(X[100:], y[100:], init_model=first)
    assert later.classes_.tolist() == ["a", "b", "c"]
    assert_array_equal(later.predict(X[100:]), y[100:])
    with pytest.raises(ValueError, match="'d'"):
        booster.classifier().fit(*blocks([2, 3, 4], ["b", "c", "d"]), init_model=first)


def test_the_users_metric_decides_early_stopping(booster):
    values = iter([5, 4, 3, 4, 4, 4, 4, 4])
    parameters = {booster.metric: lambda y, predictions: next(values), "early_stopping_rounds": 3}
    X, y = noisy()
    model = booster.regressor(**parameters).fit(X, y, X_val=X.copy(), y_val=y.copy())
    assert model.best_iteration_ == 3
    assert_array_equal(model.predict(X), booster.regressor(n_estimators=3).fit(X, y).predict(X))


def test_auc_on_one_class_names_the_set(booster):
    X, y = blocks([1, 2], [0, 1])
    model = booster.classifier(**{booster.metric: "auc"}, early_stopping_rounds=3)
    with pytest.raises(ValueError, match=r"valid(ation)?_0|y_val"):
        model.fit(X, y, X_val=X[:50], y_val=y[:50])


def test_a_pipeline_transforms_the_validation_rows(booster):
    X, y = noisy()
    X = 100 * X + 1000
    scale = StandardScaler().fit(X[:200]).transform
    direct = booster.regressor(early_stopping_rounds=3)
    direct.fit(scale(X[:200]), y[:200], X_val=scale(X[200:]), y_val=y[200:])
    with sklearn.config_context(enable_metadata_routing=True):
        model = booster.regressor(early_stopping_rounds=3).set_fit_request(X_val=True, y_val=True)
        pipeline = Pipeline(
            [("scale", StandardScaler()), ("model", model)], transform_input=["X_val"]
        )
        pipeline.fit(X[:200], y[:200], X_val=X[200:], y_val=y[200:])
    assert model_bytes(pipeline[-1]) == model_bytes(direct)


@pytest.mark.parametrize("name", ["LGBMRanker", "XGBRanker"])
def test_ranking_with_shuffled_queries_and_any_grades(name):
    X, _ = noisy()
    y = np.where(X[:, 0] > 0, 40, 0.5)
    qid = np.random.default_rng(1).integers(20, size=300) * 1000
    scores = getattr(bocage, name)(n_estimators=20).fit(X, y, qid=qid).predict(X)
    assert scores[X[:, 0] > 0.1].min() > scores[X[:, 0] < -0.1].max()
