"""Linear leaves are Newton's step among linear functions, on any data that a table can hold."""

import numpy as np
import pandas as pd
import pytest
from exchange_data import frame, numbers, target
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special

import bocage

ROWS = 2000


def linear(name="LGBMRegressor", **parameters):
    return getattr(bocage, name)(**{"linear_tree": True, "n_jobs": 1} | parameters)


def line(noise=0.0):
    random = np.random.default_rng(0)
    x = random.uniform(0, 100, (ROWS, 1))
    return x, 3 * x[:, 0] + 7 + random.normal(0, noise, ROWS)


def path_features(nodes, node):
    found = set()
    while (node := nodes.parent[node]) >= 0:
        found |= set() if nodes.categorical[node] else {int(nodes.feature[node])}
    return sorted(found)


def newton_step(X, gradients, hessians, penalty):
    """The intercept and slopes of the manual's formula, from centred features."""
    means = np.average(X, axis=0, weights=hessians)
    centred = X - means
    covariance = centred.T @ (centred * hessians[:, None])
    weakened = np.where(
        np.eye(len(means)), covariance + penalty, covariance * len(X) / (len(X) + 2)
    )
    slopes = np.linalg.solve(weakened, -centred.T @ gradients)
    return -gradients.sum() / hessians.sum() - slopes @ means, slopes


@pytest.mark.parametrize(("kind", "penalty"), [("real", 0.0), ("real", 5.0), ("binary", 1.0)])
def test_each_leaf_solves_its_normal_equations(kind, penalty):
    random = np.random.default_rng(0)
    X = random.normal(size=(9000, 5)) * [1, 10, 0.1, 1, 1] + [0, 1e6, 0, 0, 0]
    X[:, 4] = random.integers(0, 4, len(X))
    signal = X[:, 0] * X[:, 3] + np.sin(X[:, 1] / 9) + 9 * X[:, 2] + (X[:, 4] == 2)
    y = target(signal + random.normal(size=len(X)) * 2, kind)
    X[::9, 0], X[::50, 2] = np.nan, np.inf
    weights = random.uniform(0.5, 3, len(X))
    name = "LGBMRegressor" if kind == "real" else "LGBMClassifier"
    model = linear(name, n_estimators=2, num_leaves=9, linear_lambda=penalty, min_child_samples=400)
    model.set_params(cat_l2=0).fit(X, y, sample_weight=weights, categorical_feature=[4])

    before = model.predict(X, raw_score=True, num_iteration=1)
    mean = before if kind == "real" else special.expit(before)
    gradients, hessians = (mean - y) * weights, weights * (kind == "real" or mean * (1 - mean))
    first, second = model.model_.nodes()
    assert not first.tree.is_linear
    leaf_of_row, expected = model.apply(X)[:, 1], before.copy()
    for node in np.unique(leaf_of_row):
        rows, features = leaf_of_row == node, path_features(second, node)
        complete = rows & np.isfinite(X[:, features]).all(axis=1)
        Z = X[complete][:, features]
        intercept, slopes = newton_step(Z, gradients[complete], hessians[complete], penalty)
        expected[complete] += 0.1 * (intercept + Z @ slopes)
        expected[rows & ~complete] -= 0.1 * gradients[rows].sum() / hessians[rows].sum()
    assert_allclose(model.predict(X, raw_score=True), expected, atol=1e-6)


@pytest.mark.parametrize("parameters", [{}, {"linear_lambda": 30.0}])
def test_it_is_lightgbms_model_where_the_splits_are_the_same(parameters):
    lightgbm = pytest.importorskip("lightgbm")
    random = np.random.default_rng(0)
    X = random.integers(1, 60, (ROWS, 1)).astype(float)
    y = np.sqrt(X[:, 0]) + random.normal(0, 0.1, ROWS)
    X[::20] = np.nan
    parameters = {"n_estimators": 8, "num_leaves": 3, "linear_tree": True, **parameters}
    theirs = lightgbm.LGBMRegressor(**parameters, n_jobs=1, verbose=-1).fit(X, y)
    rows = np.r_[X, [[-50], [200]]]
    assert_allclose(linear(**parameters).fit(X, y).predict(rows), theirs.predict(rows), atol=1e-5)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"subsample": 0.5},
        {"data_sample_strategy": "goss"},
        {"boosting_type": "rf", "subsample": 0.5, "n_estimators": 5},
        {"objective": "huber"},
    ],
    ids=str,
)
def test_a_trend_goes_on_beyond_the_training_range(parameters):
    model = linear(**parameters).fit(*line())
    assert_allclose(model.predict([[-100], [200]]), [-293, 607], rtol=0.01)


@pytest.mark.parametrize("objective", ["l1", "huber", "quantile"])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_robust_losses_find_the_trend_in_any_units_despite_outliers(objective, unit):
    x, y = line(noise=1.0)
    y[::50] += 1e6
    alpha = {"huber": unit, "quantile": 0.7}.get(objective, 0.9)
    model = linear(objective=objective, alpha=alpha, num_leaves=2, min_child_samples=400)
    assert_allclose(model.fit(x, y * unit).predict([[200]]) / unit, 607, rtol=0.02)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e12), (1e-150, 0), (1e150, -1e153)])
def test_a_features_units_and_offset_do_not_matter(scale, offset):
    x, y = line()
    model = linear(num_leaves=4).fit(x * scale + offset, y)
    assert_allclose(model.predict([[200 * scale + offset]]), 607, rtol=0.01)


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_the_targets_units_do_not_matter(unit):
    x, y = line()
    assert_allclose(linear(num_leaves=4).fit(x, y * unit).predict([[200]]) / unit, 607, rtol=0.01)


@pytest.mark.parametrize(
    "column",
    [
        lambda at: pd.Timestamp("2026-01-01", tz="UTC") + pd.to_timedelta(at, unit="s"),
        lambda at: pd.to_timedelta(at, unit="D"),
        lambda at: 2**62 + at,
    ],
    ids=["times", "durations", "long integers"],
)
def test_times_and_long_integers_extrapolate(column):
    at = np.arange(ROWS)
    model = linear(num_leaves=4).fit(pd.DataFrame({"at": column(at)}), 2.0 * at)
    assert_allclose(model.predict(pd.DataFrame({"at": column(at + 3000)})), 2 * at + 6000, 0.01)


def test_collinear_and_nearly_constant_features_get_no_wild_slopes():
    x, y = line(noise=1.0)
    rounding = np.where(x > 50, 0.1 + 0.2, 0.3)
    X = np.c_[x, x, (2 * x + 1).astype(np.float32), rounding]
    model = linear(colsample_bytree=0.5, feature_fraction_bynode=0.5, random_state=0).fit(X, y)
    moved = X + np.random.default_rng(1).normal(0, 0.01, X.shape) * [1, 1, 1, 0]
    assert np.abs(model.predict(moved) - y).mean() < 2
    assert max(np.abs(tree.slopes).max(initial=0) for tree in model.model_.ensemble.trees) < 10


def test_leaves_without_enough_complete_rows_stay_constant():
    X, y = numbers()
    model = linear(n_estimators=3, min_child_samples=1, num_leaves=400).fit(X, y)
    tree = model.model_.ensemble.trees[2]
    terms = np.diff(tree.term_starts)[tree.child[tree.feature < 0]]
    assert terms.max() > 0 and (terms < tree.count[tree.feature < 0]).all()
    assert np.abs(model.predict(X) - y).mean() < np.abs(y - y.mean()).mean()


def test_separable_classes_and_rare_counts_stay_sane():
    X, new_X = numbers(missing=False)[0], numbers(missing=False, seed=1)[0]
    model = linear("LGBMClassifier", learning_rate=0.5, n_estimators=60).fit(X, X[:, 0] > 0)
    assert model.score(new_X, new_X[:, 0] > 0) > 0.98
    counts = np.random.default_rng(0).poisson(0.02, len(X))
    assert linear(objective="poisson", n_estimators=60).fit(X, counts).predict(X).max() < 3


@pytest.mark.parametrize(
    ("name", "kind", "parameters"),
    [
        ("LGBMRegressor", "real", {"subsample": 0.6}),
        ("LGBMRegressor", "real", {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0}),
        ("LGBMRegressor", "real", {"boosting_type": "rf", "subsample": 0.6}),
        ("LGBMRegressor", "columns", {}),
        ("LGBMClassifier", "classes", {}),
    ],
)
def test_training_and_validation_see_the_scores_that_predict_gives(name, kind, parameters):
    sets = [(X, target(signal, kind)) for X, signal in (frame(), frame(seed=1))]
    seen = []

    def metric(y, predictions):
        seen.append(predictions.copy())
        return "nothing", 0.0, False

    model = linear(name, n_estimators=6, **parameters)
    model.fit(*sets[0], eval_set=sets, eval_metric=metric)
    for (X, _), found in zip(sets, seen[-2:], strict=True):
        assert_allclose(found, getattr(model, "predict_proba", model.predict)(X), atol=1e-12)


def test_a_continued_fit_is_the_longer_fit():
    X, y = frame()
    continued = linear(n_estimators=3).fit(X, y, init_model=linear(n_estimators=3).fit(X, y))
    assert_array_equal(continued.predict(X), linear(n_estimators=6).fit(X, y).predict(X))


@pytest.mark.parametrize("parameters", [{}, {"zero_as_missing": True}])
def test_every_layout_of_the_table_gives_the_same_model(parameters):
    X, y = numbers()
    expected = linear(n_estimators=4, **parameters).fit(X, y).predict(X)
    for form in (np.asfortranarray, sparse.csr_matrix, pd.DataFrame):
        model = linear(n_estimators=4, **parameters).fit(form(X), y)
        assert_array_equal(model.predict(form(X)), expected)


def test_an_ordered_category_keeps_its_positions():
    def table(levels):
        return pd.DataFrame({"size": pd.Categorical(levels * 100, levels, ordered=True)})

    sizes, y = ["s", "m", "l", "xl"], np.tile(np.arange(4.0), 100)
    model = linear(n_estimators=2, num_leaves=2).fit(table(sizes), y)
    assert len(set(model.predict(table(sizes)))) == 4
    linear(n_estimators=1).fit(table([*sizes, "xxl"]), np.arange(500), init_model=model)
    with pytest.raises(ValueError, match="new levels can only follow"):
        linear(n_estimators=1).fit(table(["xs", *sizes]), np.arange(500), init_model=model)


def test_what_linear_leaves_cannot_do_is_refused():
    X, y = numbers()
    model = linear(n_estimators=2).fit(X, y)
    for explain in (
        model.shap_values,
        model.explain,
        lambda X: model.predict(X, pred_contrib=True),
    ):
        with pytest.raises(ValueError, match="SHAP values are defined for constant leaves"):
            explain(X)
    assert not hasattr(model, "expected_value_")
    with pytest.raises(ValueError, match="monotone_constraints"):
        linear(monotone_constraints=[1, 0, 0, 0]).fit(X, y)
    with pytest.raises(ValueError, match="multi_strategy"):
        linear(multi_strategy="multi_output_tree").fit(X, target(y, "columns"))
    streamed = bocage.Dataset.from_batches(lambda: [(X, y)])
    with pytest.raises(ValueError, match="holds only their bins"):
        linear().fit(streamed)
    with pytest.raises(ValueError, match="has linear leaves"):
        bocage.LGBMRegressor().fit(streamed, init_model=model)
    with pytest.warns(UserWarning, match="linear_lambda: no effect without linear_tree"):
        bocage.LGBMRegressor(n_estimators=1, linear_lambda=1).fit(X, y)
