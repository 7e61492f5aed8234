"""Targets on which plain Newton steps stall or explode, and ordinary ones that they suit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bocage

POISSON = [("LGBMRegressor", "poisson"), ("XGBRegressor", "count:poisson")]
ROBUST = [
    ("LGBMRegressor", {"objective": "huber"}),
    ("LGBMRegressor", {"objective": "pseudo_huber"}),
    ("LGBMRegressor", {"objective": "l1"}),
    ("LGBMRegressor", {"objective": "mape"}),
    ("LGBMRegressor", {"objective": "quantile", "alpha": 0.9}),
    ("XGBRegressor", {"objective": "reg:pseudohubererror"}),
    ("XGBRegressor", {"objective": "reg:absoluteerror"}),
    ("XGBRegressor", {"objective": "reg:quantileerror", "quantile_alpha": 0.1}),
    ("GBDTRegressor", {"loss": "huber"}),
    ("GBDTRegressor", {"loss": "absolute_error"}),
    ("GBDTRegressor", {"loss": "quantile", "alpha": 0.1}),
    ("GBDTRegressor", {"loss": "quantile", "alpha": 0.9}),
]


def two_levels(model, y, rows):
    """Fit on one column with `rows` rows at 0 and at 1, and predict both."""
    return model.fit(np.repeat([[0.0], [1.0]], rows, axis=0), y).predict([[0.0], [1.0]])


@pytest.mark.parametrize(("family", "loss"), POISSON)
def test_poisson_reaches_rates_a_million_times_apart(family, loss):
    y = np.zeros(20_000)
    y[:20], y[-20:] = 1, 1000
    found = two_levels(getattr(bocage, family)(objective=loss), y, [19_980, 20])
    assert found[0] == pytest.approx(0.001, rel=0.15)
    assert found[1] == pytest.approx(1000, rel=0.02)


@pytest.mark.parametrize("family", ["LGBMRegressor", "XGBRegressor"])
@pytest.mark.parametrize("loss", ["gamma", "tweedie"])
def test_amounts_a_million_times_apart_are_reached(family, loss):
    levels = [1e-2, 1e4]
    found = two_levels(getattr(bocage, family)(objective=loss), np.repeat(levels, 100), 100)
    assert_allclose(found, levels, rtol=0.05)


@pytest.mark.parametrize(("family", "loss"), POISSON)
def test_a_target_of_zeros_predicts_zero(family, loss):
    found = two_levels(getattr(bocage, family)(objective=loss), np.zeros(200), 100)
    assert_allclose(found, 0, atol=1e-20)


@pytest.mark.parametrize(("family", "parameters"), ROBUST)
@pytest.mark.parametrize("rows", [[100, 100], [970, 30]], ids=["even", "uneven"])
def test_robust_losses_learn_a_target_of_any_scale(family, parameters, rows):
    levels = [1000, 2000]
    found = two_levels(getattr(bocage, family)(**parameters), np.repeat(levels, rows), rows)
    assert_allclose(found, levels, rtol=0.002)


@pytest.mark.parametrize(("family", "parameters"), [ROBUST[i] for i in (0, 2, 5, 6, 8)])
def test_robust_losses_ignore_a_huge_outlier(family, parameters):
    y = np.repeat([10.0, 20.0], 100)
    y[0] = 1e12
    assert_allclose(two_levels(getattr(bocage, family)(**parameters), y, 100), [10, 20], atol=0.2)


@pytest.mark.parametrize("loss", ["huber", "poisson", "gamma", "tweedie", "cross_entropy"])
def test_on_ordinary_data_the_steps_are_lightgbms(loss):
    lightgbm = pytest.importorskip("lightgbm")
    rng = np.random.default_rng(0)
    X = rng.integers(0, 6, (2000, 4))
    y = np.exp(0.1 * X[:, 0] - 0.05 * X[:, 1] * (X[:, 2] > 2)) * rng.gamma(5, 0.2, 2000)
    y = y / (1 + y) if loss == "cross_entropy" else y
    settings = {"objective": loss, "n_estimators": 8, "num_leaves": 4, "verbose": -1, "n_jobs": 1}
    ours, theirs = (
        library.LGBMRegressor(**settings).fit(X, y).predict(X) for library in (bocage, lightgbm)
    )
    assert_allclose(ours, theirs, rtol=1e-4)


@pytest.mark.parametrize(
    ("peer", "family", "settings"),
    [
        ("lightgbm", "LGBMRanker", {"num_leaves": 4, "verbose": -1}),
        ("xgboost", "XGBRanker", {"objective": "rank:ndcg", "max_depth": 2}),
        ("xgboost", "XGBRanker", {"objective": "rank:map", "max_depth": 2}),
        ("xgboost", "XGBRanker", {"objective": "rank:pairwise", "max_depth": 2}),
    ],
)
def test_rankers_take_the_same_steps_as_the_peers(peer, family, settings):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 6, (3000, 5))
    y = np.clip(rng.normal(X[:, 0] + X[:, 1] * (X[:, 2] > 2), 2) // 3, 0, 4).astype(int)
    y = (y > 1).astype(int) if settings.get("objective") == "rank:map" else y
    ours, theirs = (
        getattr(library, family)(n_estimators=5, n_jobs=1, **settings)
        .fit(X, y, group=[50] * 60)
        .predict(X)
        for library in (bocage, pytest.importorskip(peer))
    )
    assert np.ptp(ours - theirs) < 1e-4 * np.ptp(theirs)


def test_a_bad_target_is_named_by_its_row_although_others_were_dropped():
    y, weights = np.ones(10), np.ones(10)
    y[[1, 7]], weights[:3] = -1, 0
    with pytest.raises(ValueError, match="row 7 is -1"):
        bocage.LGBMRegressor(objective="poisson").fit(np.eye(10), y, sample_weight=weights)


@pytest.mark.parametrize("unit", [1e-130, 1e130])
def test_a_target_in_extreme_units_is_learned_and_one_past_the_limits_is_refused(unit):
    X = np.repeat([[1.0], [2.0]], 100, axis=0)
    model = bocage.LGBMRegressor().fit(X, X[:, 0] * unit)
    assert_allclose(model.predict(X) / unit, X[:, 0], rtol=1e-4)
    with pytest.raises(ValueError, match=r"[Rr]escale"):
        bocage.LGBMRegressor().fit(X, X[:, 0] * unit**1.5)
