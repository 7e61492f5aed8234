"""Every parameter is checked, named in its errors, and has an effect."""

import inspect
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from boosting_data import as_classes, fingerprint, smooth_table
from sklearn.base import clone

import bocage
from bocage.training.boosting.common_parameters import COMMON_PARAMETERS

X, y = smooth_table(rows=500)
codes = np.random.default_rng(0).integers(0, 12, len(y))
y = np.exp((y + codes * 7 % 5 / 2) / 3)
FRAME = pd.DataFrame(X, columns=list("abcd")).assign(code=codes % 7, town=codes.astype(str))

DART = {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0.1}
XGB_DART = {"rate_drop": 0.3, "learning_rate": 0.9}
SETS = {"min_data_per_group": 5}
STOPPING = {"validation": 0.3, "early_stopping_rounds": 1}

# By estimator and parameter: another value, and the settings under which it matters.
EFFECTS = {
    "LGBMRegressor": {
        "boosting_type": ("dart", {}),
        "num_leaves": (3, {}),
        "max_depth": (2, {}),
        "learning_rate": (0.3, {}),
        "n_estimators": (2, {}),
        "objective": ("l1", {}),
        "min_split_gain": (5, {}),
        "min_child_weight": (90, {}),
        "min_child_samples": (90, {}),
        "subsample": (0.5, {}),
        "subsample_freq": (3, {"subsample": 0.5}),
        "colsample_bytree": (0.5, {}),
        "feature_fraction_bynode": (0.5, {}),
        "reg_alpha": (1, {}),
        "reg_lambda": (1, {}),
        "max_delta_step": (0.1, {}),
        "path_smooth": (5, {}),
        "extra_trees": (True, {}),
        "linear_tree": (True, {}),
        "linear_lambda": (10, {"linear_tree": True}),
        "data_sample_strategy": ("minimal_variance", {"subsample": 0.5}),
        "top_rate": (0.5, {"boosting_type": "goss", "learning_rate": 0.5}),
        "other_rate": (0.5, {"boosting_type": "goss", "learning_rate": 0.5}),
        "drop_rate": (0.9, DART),
        "skip_drop": (0.9, DART),
        "max_drop": (1, DART),
        "uniform_drop": (True, DART),
        "xgboost_dart_mode": (True, DART),
        "max_bin": (5, {}),
        "min_data_in_bin": (50, {}),
        "subsample_for_bin": (50, {}),
        "categorical_feature": (["code"], {"max_cat_to_onehot": 7}),
        "max_cat_to_onehot": (20, {}),
        "max_cat_threshold": (1, SETS),
        "cat_smooth": (45, SETS),
        "cat_l2": (500, SETS),
        "min_data_per_group": (5, {}),
        "alpha": (0.2, {"objective": "huber"}),
        "tweedie_variance_power": (1.1, {"objective": "tweedie"}),
        "poisson_max_delta_step": (0.1, {"objective": "poisson"}),
        "boost_from_average": (False, {}),
        "metric": (lambda y_true, predictions: predictions.std(), STOPPING),
        "early_stopping_min_delta": (10, STOPPING),
        "monotone_constraints": ({"a": -1}, {}),
        "interaction_constraints": ([["a"]], {}),
        "validation": (0.2, {}),
        "time_limit": (1e-9, {}),
        "random_state": (1, {"subsample": 0.5}),
        "bagging_seed": (1, {"subsample": 0.5}),
        "feature_fraction_seed": (1, {"feature_fraction_bynode": 0.5}),
        "extra_seed": (1, {"extra_trees": True}),
        "drop_seed": (1, DART),
        "data_random_seed": (1, {"subsample_for_bin": 50}),
        "max_bin_by_feature": ([5] * 6, {}),
        "feature_contri": ([0.1, 1, 1, 1, 1, 1], {}),
        "monotone_penalty": (2, {"monotone_constraints": {"a": 1}}),
        "zero_as_missing": (True, {}),
    },
    "LGBMClassifier": {
        "class_weight": ("balanced", {}),
        "scale_pos_weight": (2, {}),
        "is_unbalance": (True, {}),
        "pos_bagging_fraction": (0.5, {}),
        "neg_bagging_fraction": (0.5, {}),
    },
    "LGBMRanker": {
        "lambdarank_truncation_level": (2, {}),
        "lambdarank_norm": (False, {}),
        "label_gain": ([0, 1, 20], {}),
        "bagging_by_query": (True, {"subsample": 0.5}),
    },
    "XGBRegressor": {
        "tree_method": ("exact", {}),
        "learning_rate": (0.1, {}),
        "max_depth": (2, {}),
        "max_leaves": (3, {}),
        "grow_policy": ("lossguide", {"max_leaves": 9}),
        "max_bin": (5, {}),
        "gamma": (5, {}),
        "min_child_weight": (50, {}),
        "max_delta_step": (0.1, {}),
        "reg_alpha": (1, {}),
        "reg_lambda": (9, {}),
        "sampling_method": ("gradient_based", {"subsample": 0.5}),
        "colsample_bytree": (0.5, {}),
        "colsample_bylevel": (0.5, {}),
        "colsample_bynode": (0.5, {}),
        "feature_weights": ([9, 1, 1, 1, 1, 1], {"colsample_bytree": 0.5}),
        "missing": (0, {}),
        "num_parallel_tree": (2, {}),
        "feature_types": (list("qqqqcc"), {}),
        "max_cat_to_onehot": (20, {}),
        "max_cat_threshold": (1, {}),
        "rate_drop": (0.9, XGB_DART),
        "skip_drop": (0.9, XGB_DART),
        "one_drop": (True, {"booster": "dart"}),
        "sample_type": ("weighted", XGB_DART),
        "normalize_type": ("forest", XGB_DART),
        "objective": ("reg:gamma", {}),
        "base_score": (9, {}),
        "quantile_alpha": (0.2, {"objective": "reg:quantileerror"}),
        "huber_slope": (0.2, {"objective": "reg:pseudohubererror"}),
        "tweedie_variance_power": (1.1, {"objective": "reg:tweedie"}),
        "eval_metric": (lambda y_true, predictions: predictions.std(), STOPPING),
        "callbacks": ([lambda env: True], {}),
    },
    "XGBClassifier": {"class_weight": ("balanced", {}), "scale_pos_weight": (2, {})},
    "XGBRanker": {
        "lambdarank_num_pair_per_sample": (2, {}),
        "lambdarank_normalization": (False, {}),
        "lambdarank_score_normalization": (False, {}),
        "ndcg_exp_gain": (False, {}),
    },
    "GBDTRegressor": {
        "loss": ("huber", {}),
        "alpha": (0.5, {"loss": "huber"}),
        "min_samples_split": (200, {}),
        "min_samples_leaf": (0.2, {}),
        "min_weight_fraction_leaf": (0.2, {}),
        "max_depth": (None, {}),
        "max_leaf_nodes": (3, {}),
        "min_impurity_decrease": (0.05, {}),
        "ccp_alpha": (0.05, {}),
        "max_features": ("sqrt", {}),
        "init": ("zero", {}),
        "tree_method": ("hist", {}),
        "max_bins": (5, {"tree_method": "hist"}),
        "categorical_features": (["code"], {"max_depth": 6}),
        "eval_metric": (lambda y_true, predictions: predictions.std(), STOPPING),
        "n_iter_no_change": (2, {}),
        "validation_fraction": (0.4, {"n_iter_no_change": 2}),
        "tol": (10, {"n_iter_no_change": 2}),
    },
    "GBDTClassifier": {"class_weight": ("balanced", {})},
}
# These have tests of their own, or leave the model alone by design.
ELSEWHERE = {"early_stopping_rounds", "eval_at", "importance_type", "warm_start", "booster"}
ELSEWHERE |= {"n_jobs", "multi_strategy", "tree_learner", "verbose", "enable_categorical"}


def fit(name, **parameters):
    model = getattr(bocage, name)(**{"n_estimators": 12, **parameters})
    if name.endswith("Ranker"):
        return model.fit(FRAME, as_classes(y, 3), qid=np.arange(len(y)) // 20)
    return model.fit(FRAME, as_classes(y) if name.endswith("Classifier") else y)


@pytest.mark.parametrize(
    ("name", "parameter"), [(name, each) for name in EFFECTS for each in EFFECTS[name]]
)
def test_each_parameter_changes_the_model_and_rejects_nonsense(name, parameter):
    value, context = EFFECTS[name][parameter]
    changed = fit(name, **{**context, parameter: value})
    assert fingerprint(changed) != fingerprint(fit(name, **context))
    with pytest.raises(ValueError, match=parameter.removeprefix("eval_").partition("_feature")[0]):
        fit(name, **{**context, parameter: "nonsense"})


@pytest.mark.parametrize("name", EFFECTS)
def test_no_parameter_is_left_out_of_that_test_or_of_the_docstring(name):
    from_family = {each for other in EFFECTS if other[:3] == name[:3] for each in EFFECTS[other]}
    shared = set(COMMON_PARAMETERS) & set(EFFECTS["LGBMRegressor"])
    estimator = getattr(bocage, name)
    parameters = set(inspect.signature(estimator).parameters)
    assert parameters <= from_family | shared | ELSEWHERE
    entries = [line.partition(" : ")[0] for line in estimator.__doc__.splitlines() if " : " in line]
    assert parameters <= {each for entry in entries for each in entry.split(", ")}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"num_leaves": 1}, "num_leaves must be an integer from 2"),
        ({"num_leaves": 7.5}, "num_leaves must be an integer.*7.5"),
        ({"n_estimators": 2**70}, "n_estimators must be"),
        ({"max_bin": 70_000}, "max_bin must be an integer from 2 to 65,535"),
        ({"feature_fraction": 0}, r"feature_fraction must be a number in \(0, 1\]"),
        ({"lambda_l2": np.nan}, "lambda_l2 must be a finite number"),
        ({"validation": 1.0}, "validation must be a fraction"),
        ({"objective": "quantile", "alpha": [0.9, 0.1]}, "alpha must list quantiles in rising"),
        ({"boosting_type": "goss", "top_rate": 0.95}, "top_rate and other_rate"),
        ({"boosting_type": "rf"}, "boosting_type asks for a random forest"),
        ({"class_weight": "balanced"}, "class_weight is for classifiers"),
        ({"reg_alpha": 1, "lambda_l1": 2}, "reg_alpha=1 and lambda_l1=2"),
        ({"seed": 1, "random_seed": 2}, "seed=1 and random_seed=2"),
    ],
)
def test_errors_use_the_name_that_was_typed(parameters, message):
    with pytest.raises(ValueError, match=message):
        fit("LGBMRegressor", **parameters)


def test_an_unknown_name_raises_at_once_with_the_nearest():
    with pytest.raises(TypeError, match=r"'num_leafs'.*'num_leaves'"):
        bocage.LGBMRegressor(num_leafs=3)
    model = bocage.XGBRegressor()
    with pytest.raises(ValueError, match=r"'max_dept'.*'max_depth'"):
        model.set_params(gamma=1, max_dept=3)
    assert model.gamma == 0


def test_other_names_survive_cloning_pickling_and_saving(tmp_path):
    model = bocage.XGBRegressor(n_estimators=3, **{"lambda": 9}).set_params(eta=0.1).fit(X, y)
    expected = bocage.XGBRegressor(n_estimators=3, reg_lambda=9, learning_rate=0.1).fit(X, y)
    model.save(tmp_path / "model")
    for copy in (clone(model), pickle.loads(pickle.dumps(model)), bocage.load(tmp_path / "model")):
        assert fingerprint(copy.fit(X, y)) == fingerprint(expected)


def test_a_subclass_keeps_the_parameters_that_it_passes_on():
    class Clipped(bocage.LGBMRegressor):
        def __init__(self, ceiling=1.0, **others):
            super().__init__(**others)
            self.ceiling = ceiling

    model = clone(Clipped(ceiling=2, n_estimators=3, lambda_l1=1)).fit(X, y)
    assert (model.ceiling, model.n_estimators_, model.lambda_l1) == (2, 3, 1)


@pytest.mark.parametrize("family", [bocage.LGBMRegressor, bocage.XGBRegressor])
def test_a_subclass_that_fixes_a_parameter_can_be_cloned_and_loaded(family, tmp_path):
    class Shallow(family):
        def __init__(self, **others):
            super().__init__(max_depth=2, **others)

    model = clone(Shallow(n_estimators=3, eta=0.5)).fit(X, y)
    assert fingerprint(model) == fingerprint(family(max_depth=2, n_estimators=3, eta=0.5).fit(X, y))
    model.save(tmp_path / "model.bocage")
    assert Shallow.load(tmp_path / "model.bocage").get_params() == model.get_params()
    deeper = clone(model.set_params(max_depth=4))
    assert deeper.max_depth == 4 and not hasattr(deeper, "model_")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (bocage.LGBMRegressor(drop_rate=0.3), "drop_rate: no effect without DART"),
        (bocage.LGBMRegressor(alpha=0.3), "alpha: no effect on the loss"),
        (
            bocage.XGBRegressor(booster="gblinear", max_depth=2),
            "max_depth: no effect on the linear",
        ),
        (bocage.XGBRegressor(tree_method="exact", max_bin=9), "max_bin: no effect with exact"),
    ],
)
def test_an_idle_parameter_warns(model, message):
    with pytest.warns(UserWarning, match=message):
        model.set_params(n_estimators=1).fit(X, y)


def test_a_parameter_with_two_uses_does_not_warn_of_the_other():
    with warnings.catch_warnings(action="error"):
        fit("LGBMRegressor", objective="quantile", alpha=0.3)
        fit("XGBRegressor", max_delta_step=0.5)
        bocage.XGBRegressor(booster="gblinear", tree_method="exact", n_estimators=1).fit(X, y)


def test_the_linear_booster_refuses_what_it_cannot_do():
    with pytest.raises(ValueError, match="'town' is categorical"):
        fit("XGBRegressor", booster="gblinear")
    with pytest.raises(ValueError, match="monotone_constraints"):
        bocage.XGBRegressor(booster="gblinear", monotone_constraints=[1, 0, 0, 0]).fit(X, y)


def test_the_linear_booster_converges_to_least_squares():
    model = bocage.XGBRegressor(booster="gblinear").fit(X, y)
    solution = np.linalg.lstsq(np.column_stack([X, np.ones(len(y))]), y, rcond=None)[0]
    np.testing.assert_allclose([*model.coef_, *model.intercept_], solution, atol=1e-6)
    assert not hasattr(bocage.XGBRegressor(n_estimators=1).fit(X, y), "coef_")


@pytest.mark.parametrize(("rows", "method"), [(2000, "exact"), (2001, "hist")])
def test_gbdt_chooses_its_split_finder_by_the_number_of_rows(rows, method):
    data = smooth_table(rows=rows)
    chosen = bocage.GBDTRegressor(n_estimators=2, tree_method=method).fit(*data)
    assert fingerprint(bocage.GBDTRegressor(n_estimators=2).fit(*data)) == fingerprint(chosen)
