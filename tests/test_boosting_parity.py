"""On small whole-valued tables, each family makes the predictions of the library it follows."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from boosting_data import as_classes, integer_table
from sklearn import ensemble

import bocage

SEEDS = range(8)


def assert_same_scores(ours, theirs, classes, seed, weighted=False, missing=False):
    X, y = integer_table(seed)
    rng = np.random.default_rng(seed + 100)
    if missing:
        X[rng.random(X.shape) < 0.1] = np.nan
    y = as_classes(y, classes) if classes else y
    weights = rng.uniform(1, 3, len(y)) if weighted else None
    method = "predict_proba" if classes else "predict"
    expected = getattr(theirs.fit(X, y, sample_weight=weights), method)(X)
    actual = getattr(ours.fit(X, y, sample_weight=weights), method)(X)
    np.testing.assert_allclose(
        actual, expected, rtol=0, atol=1e-4 * expected.std(), err_msg=f"seed {seed}"
    )


def xgb_pair(classes, **parameters):
    name = "XGBClassifier" if classes else "XGBRegressor"
    return (getattr(library, name)(n_jobs=1, **parameters) for library in (bocage, xgboost))


@pytest.mark.parametrize("tree_method", ["hist", "exact"])
@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    "extra",
    [{}, {"reg_alpha": 0.5, "reg_lambda": 3, "gamma": 0.4}, {"max_delta_step": 0.8}],
    ids=["plain", "penalties", "step limit"],
)
def test_xgb_trees_match_xgboost(tree_method, classes, extra):
    for seed in SEEDS:
        pair = xgb_pair(
            classes,
            n_estimators=6,
            max_depth=3,
            min_child_weight=4,
            tree_method=tree_method,
            **extra,
        )
        assert_same_scores(*pair, classes, seed, weighted=True, missing=seed % 2)


def test_leaf_wise_xgb_matches_xgboost():
    for seed in SEEDS:
        pair = xgb_pair(
            0,
            n_estimators=6,
            max_depth=0,
            max_leaves=7,
            grow_policy="lossguide",
            min_child_weight=9,
        )
        assert_same_scores(*pair, 0, seed)


@pytest.mark.filterwarnings("ignore:.*gblinear.*deprecated")
@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("penalties", [{}, {"reg_alpha": 0.01, "reg_lambda": 0.1}])
def test_linear_booster_matches_xgboost(classes, penalties):
    for seed in SEEDS[:3]:
        ours, theirs = xgb_pair(
            classes, booster="gblinear", updater="coord_descent", n_estimators=10, **penalties
        )
        assert_same_scores(ours, theirs, classes, seed, weighted=seed % 2)
        by_feature = theirs.coef_.ravel()  # whatever its shape says
        np.testing.assert_allclose(ours.coef_.T.ravel(), by_feature, atol=1e-4)


@pytest.mark.parametrize(
    "extra",
    [{}, {"reg_alpha": 0.5, "reg_lambda": 3, "max_depth": 3}, {"path_smooth": 10}],
    ids=["plain", "penalties", "smoothing"],
)
def test_lgbm_regression_matches_lightgbm(extra):
    for seed in SEEDS:
        parameters = dict(n_estimators=8, num_leaves=6, n_jobs=1, verbose=-1, **extra)
        pair = (library.LGBMRegressor(**parameters) for library in (bocage, lightgbm))
        assert_same_scores(*pair, 0, seed, missing=seed % 2)


@pytest.mark.parametrize(
    ("loss", "classes"),
    [("squared_error", 0), ("huber", 0), ("log_loss", 2), ("log_loss", 3), ("exponential", 2)],
)
def test_gbdt_matches_scikit_learn(loss, classes):
    kind = "Classifier" if classes else "Regressor"
    for seed in SEEDS:
        parameters = dict(loss=loss, n_estimators=6, max_depth=2, min_samples_leaf=15)
        ours = getattr(bocage, f"GBDT{kind}")(**parameters)
        theirs = getattr(ensemble, f"GradientBoosting{kind}")(random_state=0, **parameters)
        assert_same_scores(ours, theirs, classes, seed, weighted=True)


@pytest.mark.parametrize("loss", ["absolute_error", "quantile"])
def test_gbdt_line_searches_match_scikit_learn(loss):
    for seed in SEEDS:
        parameters = dict(loss=loss, n_estimators=6, max_depth=2, min_samples_leaf=15)
        theirs = ensemble.GradientBoostingRegressor(random_state=0, **parameters)
        assert_same_scores(bocage.GBDTRegressor(**parameters), theirs, 0, seed, weighted=True)


@pytest.mark.parametrize(
    "limits",
    [
        {"max_leaf_nodes": 5, "max_depth": None},
        {"min_impurity_decrease": 0.02},
        {"min_weight_fraction_leaf": 0.15},
        {"min_samples_split": 0.4},
        {"init": "zero"},
    ],
    ids=lambda limits: next(iter(limits)),
)
def test_gbdt_limits_mean_what_they_do_in_scikit_learn(limits):
    for seed in SEEDS[:3]:
        parameters = dict(n_estimators=5, min_samples_leaf=15, **limits)
        theirs = ensemble.GradientBoostingRegressor(random_state=0, **parameters)
        # Older versions have a criterion that scales the decrease in its own way.
        if getattr(theirs, "criterion", None) == "friedman_mse":
            theirs.criterion = "squared_error"
        assert_same_scores(bocage.GBDTRegressor(**parameters), theirs, 0, seed, weighted=True)


@pytest.mark.parametrize(
    "model",
    [
        bocage.XGBRegressor(n_estimators=5, max_depth=5),
        bocage.XGBRegressor(n_estimators=5, max_depth=0, max_leaves=20, grow_policy="lossguide"),
        bocage.GBDTRegressor(n_estimators=5, max_depth=4),
    ],
    ids=["level-wise", "leaf-wise", "first-order"],
)
def test_exact_and_histogram_trees_agree_when_every_value_has_its_own_bin(model):
    for seed in SEEDS:
        X, y = integer_table(seed)
        X[np.random.default_rng(seed).random(X.shape) < 0.05 * (seed % 2)] = np.nan
        exact = model.set_params(tree_method="exact").fit(X, y).apply(X)
        np.testing.assert_array_equal(
            model.set_params(tree_method="hist").fit(X, y).apply(X), exact
        )


@pytest.mark.parametrize("levels", [12, 400])
def test_xgb_category_sets_match_xgboost(levels):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        codes, number = rng.permutation(3000) % levels, rng.integers(10, size=3000)
        X = pd.DataFrame({"level": pd.Categorical(codes), "number": number})
        y = rng.normal(size=levels)[codes] + number / 3 + rng.normal(size=3000)
        pair = xgb_pair(0, n_estimators=3, max_depth=3, enable_categorical=True)
        actual, expected = (model.fit(X, y).predict(X) for model in pair)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4 * expected.std())


def test_levels_absent_from_a_node_cost_no_more_than_in_xgboost():
    rng, errors = np.random.default_rng(0), []
    for _ in range(20):
        codes = rng.choice(60, 3000, p=rng.dirichlet(np.ones(60)))
        X = pd.DataFrame({"level": pd.Categorical(codes), "x": rng.normal(size=3000)})
        y = rng.normal(size=60)[codes] + X.x + rng.normal(0, 0.3, 3000)
        models = xgb_pair(0, enable_categorical=True, n_estimators=30)
        errors.append([1 - one.fit(X[:200], y[:200]).score(X[200:], y[200:]) for one in models])
    ours, theirs = np.mean(errors, axis=0)
    assert ours < 1.08 * theirs
