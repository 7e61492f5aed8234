"""booster="gblinear", against the optimum that scikit-learn's linear models find."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import ElasticNet, PoissonRegressor

from bocage import XGBRegressor


def linear(**parameters):
    return XGBRegressor(booster="gblinear", **parameters)


def sample(rows=400):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 6)) * (rng.random((rows, 6)) < [1, 1, 0.5, 0.1, 0.05, 0])
    return X, X @ [1, 0.01, -0.5, 2, 0, 0] + rng.normal(size=rows), rng.uniform(1, 3, rows)


def test_converges_to_the_elastic_net():
    X, y, weights = sample()
    ours = linear(reg_alpha=0.05, reg_lambda=0.15).fit(X, y, sample_weight=weights)
    theirs = ElasticNet(alpha=0.2, l1_ratio=0.25, tol=1e-12).fit(X, y, sample_weight=weights)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-6)


def test_converges_to_poisson_regression():
    X, y, _ = sample()
    counts = np.random.default_rng(1).poisson(np.exp(y / 2))
    ours = linear(objective="count:poisson", reg_lambda=0.1, n_estimators=200).fit(X, counts)
    theirs = PoissonRegressor(alpha=0.1, tol=1e-10).fit(X, counts)
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=1e-5)


def test_the_bits_depend_on_neither_storage_nor_threads():
    X, y, _ = sample(rows=20_000)
    expected = linear(n_estimators=3, n_jobs=1).fit(X, y).coef_
    for form in (sparse.csr_array(X), np.where(X == 0, np.nan, X), np.asfortranarray(X)):
        assert_array_equal(linear(n_estimators=3, n_jobs=7).fit(form, y).coef_, expected)


def test_validation_scores_follow_the_model():
    X, y, _ = sample()
    X[:, 0] += 2000
    model = linear(n_estimators=5).fit(
        X[:300], y[:300], eval_set=[(X[300:], y[300:])], verbose=False
    )
    error = np.sqrt(np.mean((model.predict(X[300:]) - y[300:]) ** 2))
    assert model.evals_result()["validation_0"]["rmse"][-1] == pytest.approx(error)


@pytest.mark.parametrize("values", [(1.7e9, 1.7e9 + 1), (1e-60, 1e-50), (1, 2)])
def test_features_of_any_scale_are_learned(values):
    X = np.column_stack([np.repeat(values, 100), np.full(200, 0.1)])
    assert_allclose(linear().fit(X, np.repeat([0, 1], 100)).predict(X[[0, -1]]), [0, 1], atol=0.025)


def test_a_poisson_step_does_not_explode():
    X, y = np.repeat([[0], [1]], [19_980, 20], axis=0), np.zeros(20_000)
    y[:20], y[-20:] = 1, 1000
    found = linear(objective="count:poisson").fit(X, y).predict([[0], [1]])
    assert_allclose(found, [0.001, 1000], rtol=0.1)


def test_what_a_linear_model_cannot_fit_is_refused():
    X, y, _ = sample()
    with pytest.raises(ValueError, match="linear booster cannot minimise the absolute_error"):
        linear(objective="reg:absoluteerror").fit(X, y)
    X[5, 2] = np.inf
    with pytest.raises(ValueError, match="feature 2, which has an infinite"):
        linear().fit(X, y)
    frame = pytest.importorskip("pandas").DataFrame({"size": y, "town": ["oslo", "lima"] * 200})
    with pytest.raises(ValueError, match="categorical"):
        linear().fit(frame, y)
