"""What the migration page calls "same" or "no effect" is so, by the peers' own models."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from boosting_data import as_classes, integer_table
from numpy.testing import assert_allclose
from test_migration import documented, with_status

import bocage

pytestmark = pytest.mark.filterwarnings("ignore:The argument .eval_set. is deprecated")

X, y = integer_table(0, rows=600)
LEVELS = pd.DataFrame({"level": pd.Categorical(X[:, 1].astype(int)), "number": X[:, 0]})
QUERIES = [10, 30] * 15
ALWAYS_DROP = {"boosting_type": "dart", "drop_rate": 1, "skip_drop": 0, "boost_from_average": False}
SETS = {"data": LEVELS, "min_data_per_group": 5, "cat_smooth": 1}
RANKER = {"task": "Ranker"}

# A value of the parameter, and the circumstances in which it matters.
LIGHTGBM = {
    "num_leaves": (4, {}),
    "max_depth": (2, {}),
    "learning_rate": (0.5, {}),
    "n_estimators": (2, {}),
    "min_split_gain": (8, {}),
    "min_child_weight": (20, {"task": "Classifier"}),
    "reg_alpha": (5, {}),
    "reg_lambda": (5, {}),
    "max_delta_step": (1.2, {}),
    "path_smooth": (30, {}),
    "feature_contri": ([0.05, 1, 0, 2, 1], {"min_split_gain": 0.5}),
    "monotone_penalty": (1.7, {"monotone_constraints": [1, 0, 0, 0, 0]}),
    "drop_rate": (1, {**ALWAYS_DROP, "drop_rate": 0, "uniform_drop": True}),
    "skip_drop": (1, {**ALWAYS_DROP, "uniform_drop": True}),
    "xgboost_dart_mode": (True, {**ALWAYS_DROP, "uniform_drop": True, "classes": 3}),
    "max_cat_to_onehot": (13, {**SETS, "max_cat_to_onehot": 12}),
    "max_cat_threshold": (2, SETS),
    "cat_l2": (200, SETS),
    "min_data_per_group": (120, SETS),
    "tweedie_variance_power": (1.2, {"objective": "tweedie"}),
    "poisson_max_delta_step": (0.2, {"objective": "poisson"}),
    "boost_from_average": (False, {}),
    "lambdarank_truncation_level": (3, RANKER),
    "lambdarank_norm": (False, RANKER),
    "label_gain": ([0, 1, 20], RANKER),
    "reg_sqrt": (True, {}),
    "fair_c": (30, {"objective": "fair", "fair_c": 10}),
}
XGBOOST = {
    "n_estimators": (2, {}),
    "learning_rate": (0.5, {}),
    "max_depth": (2, {}),
    "max_leaves": (5, {}),
    "grow_policy": ("lossguide", {"max_leaves": 5}),
    "gamma": (8, {}),
    "min_child_weight": (20, {"task": "Classifier"}),
    "reg_alpha": (5, {}),
    "reg_lambda": (20, {}),
    "rate_drop": (1, {"booster": "dart"}),
    "skip_drop": (1, {"booster": "dart", "rate_drop": 1}),
    "one_drop": (True, {"booster": "dart", "n_estimators": 2}),
    "normalize_type": ("forest", {"booster": "dart", "rate_drop": 1}),
    "feature_types": (list("qcqqq"), {}),
    "max_cat_to_onehot": (13, {"data": LEVELS, "max_cat_to_onehot": 12}),
    "max_cat_threshold": (3, {"data": LEVELS}),
    "base_score": (0.2, {"task": "Classifier"}),
    "huber_slope": (3, {"objective": "reg:pseudohubererror", "huber_slope": 6, "base_score": 3}),
    "tweedie_variance_power": (1.2, {"objective": "reg:tweedie"}),
    "lambdarank_num_pair_per_sample": (3, RANKER),
    "lambdarank_normalization": (False, RANKER),
    "lambdarank_score_normalization": (False, RANKER),
    "ndcg_exp_gain": (False, RANKER),
}

# These draw at random or leave the trees alone, and have tests of their own.
ELSEWHERE = {
    *("colsample_bytree", "feature_fraction_bynode", "extra_trees", "uniform_drop", "sample_type"),
    *("subsample", "feature_weights", "num_parallel_tree", "use_missing", "zero_as_missing"),
    *(
        "importance_type",
        "eval_at",
        "expectile_alpha",
        "aft_loss_distribution",
        "early_stopping_min_delta",
        "callbacks",
    ),
    *("disable_default_eval_metric", "multi_error_top_k", "auc_mu_weights"),
    *("pred_early_stop", "pred_early_stop_freq", "pred_early_stop_margin"),
}
FAMILIES = {"LGBM": (lightgbm, LIGHTGBM, "LightGBM"), "XGB": (xgboost, XGBOOST, "XGBoost")}


def raw_scores(library, family, task="Regressor", data=X, classes=0, weights=None, **parameters):
    task = "Classifier" if classes else task
    target = {"Regressor": y + 2, "Classifier": as_classes(y, classes or 2)}.get(task)
    fit = {"y": as_classes(y, 3), "group": QUERIES} if task == "Ranker" else {"y": target}
    if family == "LGBM":
        own, raw = {"verbose": -1, "num_leaves": 7, "min_child_samples": 0}, {"raw_score": True}
    else:
        own, raw = {"enable_categorical": True, "max_depth": 3}, {"output_margin": True}
    model = getattr(library, family + task)(**{"n_estimators": 3, "n_jobs": 1, **own, **parameters})
    return model.fit(data, sample_weight=weights, **fit).predict(data, **raw)


def assert_same_model(family, **parameters):
    ours, theirs = (
        raw_scores(each, family, **parameters) for each in (bocage, FAMILIES[family][0])
    )
    assert_allclose(ours, theirs, atol=2e-5)
    return ours


@pytest.mark.parametrize(
    ("family", "name"), [(family, name) for family in FAMILIES for name in FAMILIES[family][1]]
)
def test_a_parameter_changes_the_model_as_it_does_in_the_peer(family, name):
    value, context = FAMILIES[family][1][name]
    before = assert_same_model(family, **context)
    assert np.abs(assert_same_model(family, **{**context, name: value}) - before).max() > 1e-3


@pytest.mark.parametrize("family", FAMILIES)
def test_no_row_of_the_page_is_left_out_of_that_test(family):
    _, checked, heading = FAMILIES[family]
    assert (
        with_status(documented(f"{heading} parameters"), "same") - ELSEWHERE - set(checked) == set()
    )


@pytest.mark.parametrize(
    ("family", "parameters"),
    [
        ("LGBM", {"force_row_wise": True, "deterministic": True, "histogram_pool_size": 0.001}),
        ("LGBM", {"force_col_wise": True, "enable_bundle": False, "is_enable_sparse": False}),
        ("LGBM", {"feature_pre_filter": False, "two_round": True, "precise_float_parser": True}),
        ("LGBM", {"pre_partition": True, "gpu_use_dp": True, "saved_feature_importance_type": 1}),
        ("LGBM", {"metric_freq": 2, "is_provide_training_metric": True}),
        ("XGB", {"max_cached_hist_node": 1, "seed_per_iteration": True, "verbosity": 0}),
        ("XGB", {"validate_parameters": False, "use_rmm": False, "device": "cpu"}),
    ],
    ids=str,
)
def test_what_has_no_effect_here_has_none_in_the_peer(family, parameters):
    assert_same_model(family, **parameters)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("limit", [3, 4, 5])
@pytest.mark.parametrize("has_missing", [False, True])
def test_one_level_is_split_off_at_the_same_number_of_levels(family, limit, has_missing):
    codes = np.where(has_missing & (X[:, 3] == 0), -1, X[:, 1].astype(int) // 2 % 4)
    data = LEVELS.assign(level=pd.Categorical.from_codes(codes, range(4)))
    own = {"min_data_per_group": 5, "cat_smooth": 1} if family == "LGBM" else {}
    assert_same_model(family, data=data, max_cat_to_onehot=limit, **own)


@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_only_the_ratios_of_xgboosts_query_weights_count(scale):
    weights = scale * np.resize([1.0, 5, 2, 9], len(QUERIES))
    assert_same_model("XGB", **RANKER, weights=weights)


def test_lightgbms_ranker_weighs_rows():
    assert_same_model("LGBM", **RANKER, weights=X[:, 3] + 1, reg_lambda=1, num_leaves=2)


@pytest.mark.parametrize(
    ("updater", "method"), [("grow_colmaker,prune", "exact"), ("grow_quantile_histmaker", "hist")]
)
def test_an_updater_chooses_the_method(updater, method):
    data = X + np.random.default_rng(0).random(X.shape)
    expected = raw_scores(bocage, "XGB", data=data, tree_method=method)
    assert_allclose(raw_scores(bocage, "XGB", data=data, updater=updater), expected, rtol=0)


@pytest.mark.parametrize("updater", ["shotgun", "coord_descent"])
def test_either_linear_updater_gives_xgboosts_model(updater):
    assert_same_model("XGB", booster="gblinear", updater=updater, max_depth=None)


@pytest.mark.parametrize("metric", [None, "mae", "function"])
def test_the_default_metric_can_be_turned_off(metric):
    def largest_error(y_true, predictions):
        return np.abs(y_true - predictions).max()

    parameters = {"eval_metric": largest_error if metric == "function" else metric, "n_jobs": 1}
    ours, theirs = (
        library.XGBRegressor(n_estimators=1, disable_default_eval_metric=1, **parameters).fit(
            X, y, eval_set=[(X, y)], verbose=False
        )
        for library in (bocage, xgboost)
    )
    recorded = [
        getattr(model, "evals_result_", {}).get("validation_0", {}) for model in (ours, theirs)
    ]
    assert list(recorded[0]) == list(recorded[1])


def test_eval_at_gives_lightgbms_metrics():
    # Many trees, since the two order rows of equal score differently.
    labels, rows = as_classes(y, 3), np.column_stack([X[:, :2], np.arange(len(y)) % 40])
    validation = {"eval_set": [(rows[10:], labels[10:])], "eval_group": [QUERIES[1:]]}
    ours, theirs = (
        library.LGBMRanker(n_estimators=20, min_child_samples=0, verbose=-1, n_jobs=1)
        .fit(rows, labels, group=QUERIES, eval_at=[2, 7], **validation)
        .best_score_["valid_0"]
        for library in (bocage, lightgbm)
    )
    assert ours == pytest.approx(dict(theirs), abs=0.01)


@pytest.mark.parametrize("min_delta", [0, 0.01])
def test_min_delta_ends_the_fit_in_lightgbms_round(min_delta):
    parameters = dict(early_stopping_rounds=3, early_stopping_min_delta=min_delta, num_leaves=4)
    ours, theirs = (
        library.LGBMRegressor(**parameters, learning_rate=0.3, verbose=-1, n_jobs=1)
        .fit(X[:400], y[:400], eval_set=[(X[400:], y[400:])])
        .evals_result_["valid_0"]["l2"]
        for library in (bocage, lightgbm)
    )
    assert_allclose(ours, theirs, rtol=1e-5)


def test_extra_trees_draws_the_thresholds_that_lightgbm_draws():
    parameters = dict(extra_trees=True, num_leaves=2, n_estimators=150, learning_rate=1e-9)
    ours, theirs = (
        library.LGBMRegressor(**parameters, verbose=-1, n_jobs=1).fit(X[:, :1], y)
        for library in (bocage, lightgbm)
    )
    ours, theirs = (
        {int(leaves.sum()) for leaves in model.predict(X[:, :1], pred_leaf=True).T}
        for model in (ours, theirs)
    )
    assert len(ours) == len(np.unique(X[:, 0])) - 1
    assert len(ours ^ theirs) <= 1  # LightGBM never draws the last one
