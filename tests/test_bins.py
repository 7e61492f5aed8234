"""No shape of column costs accuracy, and thresholds survive float32 unless real detail is lost."""

import lightgbm
import numpy as np
import pytest
from boosting_data import fingerprint
from scipy import sparse

import bocage
from bocage import _core

BOOSTERS = {
    "LGBM": lambda **more: bocage.LGBMRegressor(min_child_samples=2, **more),
    "LGBM random": lambda **more: bocage.LGBMRegressor(extra_trees=True, **more),
    "XGB": bocage.XGBRegressor,
    "XGB exact": lambda **more: bocage.XGBRegressor(tree_method="exact", max_depth=12, **more),
    "GBDT": bocage.GBDTRegressor,
}


def held_out_error(model, x, y):
    half = len(x) // 2
    model.fit(x[:half, None], y[:half])
    return np.mean((model.predict(x[half:, None]) - y[half:]) ** 2)


@pytest.mark.parametrize("spikes", [60, 150, 230])
@pytest.mark.parametrize("side", [1, -1])
def test_spikes_leave_bins_for_the_rest_of_the_column(spikes, side):
    rng = np.random.default_rng(spikes)
    kind = rng.choice(3, 40_000, p=[0.9, 0.02, 0.08] if spikes > 200 else [0.75, 0.02, 0.23])
    parts = rng.integers(spikes, size=len(kind)), *rng.uniform(0, [spikes, 9000], (len(kind), 2)).T
    x = side * np.choose(kind, parts)
    theirs = held_out_error(lightgbm.LGBMRegressor(n_jobs=1, verbose=-1), x, x)
    assert held_out_error(bocage.LGBMRegressor(), x, x) < 1.2 * theirs


@pytest.mark.parametrize("max_bin", [15, 255])
@pytest.mark.parametrize("sentinel", [-np.inf, -999, 0, 500, 9999, 1e30, np.inf])
def test_a_rare_sentinel_is_told_from_its_neighbours(sentinel, max_bin):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 50, 20_000) + rng.choice([0, 900], 20_000)
    x[::800] = sentinel
    y = 1.0 * (x == sentinel)
    model = bocage.XGBRegressor(n_estimators=30, max_bin=max_bin)
    assert held_out_error(model, x, y) < 1e-6


@pytest.mark.parametrize("digits", [0, 6])
@pytest.mark.parametrize("family", [bocage.LGBMRegressor, bocage.XGBRegressor])
@pytest.mark.parametrize(
    ("sentinel", "lowest"),
    [(-1, 18), (-999, 1), (-1e30, -50), (-np.inf, -50), (9999, 1), (np.inf, 1)],
)
def test_values_that_a_node_never_saw_do_not_join_its_sentinel(family, sentinel, lowest, digits):
    rng = np.random.default_rng(0)
    group, x = rng.integers(2, size=4000), rng.uniform(lowest, lowest + 100, 4000)
    # The first group has only the sentinel, and the values furthest from it.
    far = rng.uniform(0, 10, 4000) + (lowest + 90 if sentinel < 0 else lowest)
    x = np.where(group == 0, np.where(rng.random(4000) < 0.3, sentinel, far), x).round(digits)
    y = 10.0 * group + (x == sentinel)
    model = family(n_estimators=1, learning_rate=1, max_depth=2).fit(np.c_[group, x], y)
    ordinary = np.c_[np.zeros(99), lowest + np.arange(1, 100)]
    np.testing.assert_allclose(model.predict(ordinary), 0, atol=0.01)
    np.testing.assert_allclose(model.predict([[0, sentinel]]), 1, atol=0.01)


@pytest.mark.parametrize("rows", [400, 20_000])
def test_signs_and_zero_are_told_apart_on_new_rows(rows):
    x = np.random.default_rng(0).normal(0.3, 1, rows)
    x[::100] = 0
    model = bocage.LGBMRegressor(min_child_samples=1, learning_rate=0.5)
    assert held_out_error(model, x, np.sign(x)) < 1e-9


def test_a_spike_lighter_than_a_bin_gets_one():
    x = np.random.default_rng(0).normal(size=40_000)
    x[::1000] = 0.25
    assert held_out_error(bocage.XGBRegressor(n_estimators=30), x, 1.0 * (x == 0.25)) < 1e-4


@pytest.mark.parametrize("codes", [300, 366, 1200])
@pytest.mark.parametrize("end", [np.min, np.max])
@pytest.mark.parametrize("booster", ["LGBM", "XGB"])
def test_the_first_and_last_codes_have_their_own_bins(booster, end, codes):
    x = 1.0 + np.random.default_rng(codes).integers(codes, size=40_000)
    assert held_out_error(BOOSTERS[booster](), x, 1.0 * (x == end(x))) < 1e-6


def test_no_bin_spans_a_gap_between_clusters():
    rng = np.random.default_rng(0)
    cluster = rng.integers(30, size=20_000)
    x = 100 * cluster + rng.uniform(1, 2, len(cluster))
    assert held_out_error(bocage.XGBRegressor(max_depth=8), x, cluster % 2.0) < 1e-6


def test_sentinels_outside_the_sample_are_found_in_sparse_rows_too():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(30_000, 1)) * (rng.random((30_000, 1)) < 0.5)
    X[[5, 500, 5000]], X[[7, 700, 7000]] = -1, 1e9
    y = np.isin(X[:, 0], [-1, 1e9]) * 1.0
    model = bocage.LGBMRegressor(subsample_for_bin=500, min_child_samples=1, learning_rate=0.5)
    dense = fingerprint(model.fit(X, y))
    np.testing.assert_allclose(model.predict(X), y, atol=1e-3)
    assert fingerprint(model.fit(sparse.csr_array(X), y)) == dense


def needs_float64(model):
    return any((tree.flags & _core.NEEDS_FLOAT64).any() for tree in model.model_.ensemble.trees)


def ordinary_floats(rng, rows):
    steps = rng.integers(100_000, size=rows)
    return np.column_stack(
        [
            rng.normal(size=rows),
            rng.normal(1000, 1, rows),
            rng.lognormal(5, 3, rows),
            np.where(steps % 50 == 0, 1e30, rng.random(rows)),
            np.sin(2 * np.pi * steps / 24),
            np.cos(2 * np.pi * steps / 7),
            (steps % 13) * 0.1 / (1 + steps % 7),
            (steps % 10 * 0.1 + steps % 3 * 0.1) * (steps % 2),
            rng.normal(-122.4, 0.05, rows).round(6),
        ]
    )


@pytest.mark.parametrize("rows", [60, 3000, 30_000])
@pytest.mark.parametrize("booster", BOOSTERS)
def test_ordinary_floats_predict_the_same_once_rounded(booster, rows):
    rng = np.random.default_rng(rows)
    X = ordinary_floats(rng, rows)
    # A target in the last bits tempts every split that float32 could not make.
    y = np.sign(X - X.astype(np.float32)).sum(axis=1)
    model = BOOSTERS[booster](n_estimators=5).fit(X, y)
    assert not needs_float64(model)
    np.testing.assert_array_equal(model.predict(X.astype(np.float32)), model.predict(X))


DETAIL = {
    "large integers": lambda k: 2**40 + k,
    "seconds": lambda k: 1.7e9 + k,
    "nanoseconds": lambda k: 1.7e18 + 1024 * k,
    "noise on an offset": lambda k: 1e9 + k / 97,
    "cents": lambda k: 5e6 + k / 100,
    "coordinates": lambda k: 48.85 + k * 1e-8,
    "tiny differences": lambda k: 1 + k * 1e-13,
    "huge": lambda k: 1e200 * (k + 1),
    "minute": lambda k: 1e-200 * k,
}


@pytest.mark.parametrize("outlier", [None, -999, 1e30])
@pytest.mark.parametrize("column", DETAIL)
@pytest.mark.parametrize("booster", ["LGBM", "XGB exact"])
def test_detail_that_float32_would_lose_is_kept_and_flagged(booster, column, outlier):
    k = np.arange(1000.0) % 100
    X, y = DETAIL[column](k)[:, None], k // 7 % 2
    if outlier:
        X[k == 0] = outlier
    model = BOOSTERS[booster](n_estimators=30, learning_rate=0.5).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y, atol=0.01)
    assert needs_float64(model)
    np.testing.assert_array_equal(model.predict(X[3:4]), model.predict(X)[3:4])


@pytest.mark.parametrize("column", ["seconds", "noise on an offset", "cents", "minute"])
def test_detail_is_kept_among_many_far_values(column):
    k = np.arange(1000.0) % 100
    far = np.geomspace(1e12, 1e30, 40)
    X, y = np.r_[DETAIL[column](k), far][:, None], np.r_[k // 7 % 2, 0 * far]
    model = BOOSTERS["LGBM"](n_estimators=30, learning_rate=0.5).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y, atol=0.01)


@pytest.mark.parametrize("exponent", [8, 20, 33])
def test_tiny_p_values_are_told_apart_as_well_as_lightgbm_does(exponent):
    rng = np.random.default_rng(exponent)
    x = 10 ** -rng.exponential(15, 20_000)
    y = (x < 10.0**-exponent) + rng.normal(0, 0.3, len(x))
    theirs = held_out_error(lightgbm.LGBMRegressor(n_jobs=1, verbose=-1), x, y)
    assert held_out_error(bocage.LGBMRegressor(), x, y) < 1.05 * theirs


def test_a_year_of_seconds_is_binned_where_float32_can_follow():
    rng = np.random.default_rng(0)
    X = 1.7e9 + rng.integers(30_000_000, size=(50_000, 1))
    model = bocage.LGBMRegressor(n_estimators=20, subsample_for_bin=20_000)
    assert not needs_float64(model.fit(X, np.sin(X[:, 0] / 1e5)))
    np.testing.assert_array_equal(model.predict(X.astype(np.float32)), model.predict(X))


@pytest.mark.parametrize("tree_method", ["hist", "exact"])
def test_monotone_constraints_hold_on_flagged_splits(tree_method):
    rng = np.random.default_rng(0)
    X = 1e9 + np.sort(rng.normal(size=(2000, 1)), axis=0)
    model = bocage.XGBRegressor(n_estimators=20, monotone_constraints=[1], tree_method=tree_method)
    model.fit(X, X[:, 0] - 1e9 + rng.normal(size=2000))
    assert needs_float64(model) and (np.diff(model.predict(X)) >= 0).all()


def test_gbdt_bins_follow_a_heavy_tail_as_exact_splits_do():
    rng, errors = np.random.default_rng(0), []
    for _ in range(6):
        x = rng.standard_cauchy(12_000)
        y = x.clip(-300, 300)
        models = (bocage.GBDTRegressor(tree_method=method) for method in ("auto", "exact"))
        errors.append([held_out_error(model, x, y) for model in models])
    binned, exact = np.mean(errors, axis=0)
    assert binned < 1.05 * exact
