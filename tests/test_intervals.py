"""Conformal intervals cover what they promise, and follow each row's noise."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import bocage

pytestmark = pytest.mark.usefixtures("brief_recipe")


def table(seed, rows):
    """The noise is five times as large in one region, and skewed."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.uniform(-2, 2, rows), "region": rng.choice(["calm", "wild"], rows)})
    spread = np.where(X["region"] == "wild", 2.5, 0.5)
    return X, X["x"] + spread * (rng.exponential(size=rows) - 1)


def covered(bounds, y):
    return (bounds[:, 0] <= y) & (y <= bounds[:, 1])


def test_coverage_holds_in_quiet_and_in_noisy_rows(monkeypatch):
    monkeypatch.setattr("bocage.auto.recipe.MOST_SPLITS", 5)
    model = bocage.AutoBoostRegressor(intervals=True).fit(*table(0, 4000))
    X, y = table(1, 20_000)
    is_wild = X["region"] == "wild"
    for coverage in 0.5, 0.9:
        bounds = model.predict_interval(X, coverage)
        assert covered(bounds, y).mean() == pytest.approx(coverage, abs=0.02)
        assert covered(bounds, y)[is_wild].mean() == pytest.approx(coverage, abs=0.05)
    widths = np.diff(bounds)[:, 0]
    assert widths[is_wild].mean() == pytest.approx(2.5 * np.log(19), rel=0.15)
    assert widths[~is_wild].mean() < widths[is_wild].mean() / 3


def test_they_are_saved_and_change_no_prediction():
    X, y = table(0, 600)
    model = bocage.AutoBoostRegressor(intervals=True, n_jobs=2).fit(X, y)
    assert_array_equal(model.predict(X), bocage.AutoBoostRegressor().fit(X, y).predict(X))
    model.save(file := io.BytesIO())
    served, expected = bocage.Predictor.load(io.BytesIO(file.getvalue())), model.predict_interval(X)
    assert_array_equal(served.predict_interval(X.to_dict("records")), expected)
    assert_array_equal(model.set_params(n_jobs=1).fit(X, y).predict_interval(X), expected)


def test_counts_with_an_exposure_get_no_negative_bound():
    rng = np.random.default_rng(0)
    X, offset = rng.normal(size=(3000, 2)), rng.normal(size=3000)
    y = rng.poisson(np.exp(1 + X[:, 0] + offset))
    model = bocage.AutoBoostRegressor(loss="poisson", intervals=True)
    model.fit(X[:2000], y[:2000], offset=offset[:2000])
    bounds = model.predict_interval(X[2000:], offset=offset[2000:])
    assert bounds.min() == 0 and 0.86 < covered(bounds, y[2000:]).mean() < 0.96


def test_what_cannot_be_promised_raises():
    X, y = table(0, 200)
    with pytest.raises(ValueError, match="intervals=True"):
        bocage.AutoBoostRegressor().fit(X, y).predict_interval(X)
    model = bocage.AutoBoostRegressor(intervals=True)
    for coverage, message in (0.999, "held-out rows"), (90, "coverage"):
        with pytest.raises(ValueError, match=message):
            model.fit(X, y).predict_interval(X, coverage)
    with pytest.raises(ValueError, match="one numeric target"):
        model.fit(X, np.c_[y, y])
    with pytest.raises(ValueError, match="at least 19 rows"):
        model.fit(X[:12], y[:12])


@pytest.mark.parametrize("tie", ["groups", "copies"])
def test_coverage_holds_for_new_groups(tie, monkeypatch):
    monkeypatch.setattr("bocage.auto.recipe.MOST_SPLITS", 5)
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5200, 3)), rng.normal(size=5200)
    ids = rng.permutation(np.repeat(np.arange(200), 10))
    known = {"groups": ids} if tie == "groups" else {}
    model = bocage.AutoBoostRegressor(intervals=True).fit(X[ids], y[ids], **known)
    assert covered(model.predict_interval(X[200:]), y[200:]).mean() == pytest.approx(0.9, abs=0.05)


def test_two_groups_give_one_width():
    X, y = table(0, 200)
    model = bocage.AutoBoostRegressor(intervals=True).fit(X, y, groups=X["region"])
    assert np.ptp(np.diff(model.predict_interval(X))) < 1e-9


def test_the_form_of_the_validation_set_changes_nothing():
    X, y = table(0, 600)
    X["region"] = pd.Categorical(X["region"].map({"calm": "1.5", "wild": "2.5"}))
    other = X[300:].astype({"region": str}).iloc[:, ::-1]
    models = [
        bocage.AutoBoostRegressor(intervals=True).fit(X[:300], y[:300], X_val=each, y_val=y[300:])
        for each in (X[300:], other)
    ]
    assert_array_equal(models[0].predict_interval(X), models[1].predict_interval(X))
