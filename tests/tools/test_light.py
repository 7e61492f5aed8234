"""shap, Optuna, MAPIE and Treelite. `make test` runs these."""

import lightgbm
import numpy as np
import optuna
import pytest
import shap
import treelite
import xgboost
from mapie.regression import ConformalizedQuantileRegressor, CrossConformalRegressor
from numpy.testing import assert_allclose
from optuna_integration import LightGBMPruningCallback, XGBoostPruningCallback
from optuna_integration.lightgbm import LightGBMTuner, LightGBMTunerCV

import bocage

REGRESSORS = [lightgbm.LGBMRegressor, xgboost.XGBRegressor]
CLASSIFIERS = [lightgbm.LGBMClassifier, xgboost.XGBClassifier]


def booster_of(model):
    return model.booster_ if hasattr(model, "booster_") else model.get_booster()


def test_the_names_give_bocage():
    assert [bocage.LGBMRegressor, bocage.XGBRegressor] == REGRESSORS


@pytest.mark.parametrize("family", REGRESSORS + CLASSIFIERS)
@pytest.mark.parametrize("classes", [2, 3])
def test_shaps_tree_explainer(family, classes, table_with_levels):
    X, y = table_with_levels
    model = family(n_estimators=5).fit(X, np.digitize(y, [0, 2][: classes - 1]))
    for thing in model, booster_of(model):
        explanation = shap.TreeExplainer(thing)(X[:20])
        assert_allclose(explanation.values, model.shap_values(X[:20]), atol=1e-5)
        assert_allclose(explanation.base_values[0], model.expected_value_, atol=1e-5)


@pytest.mark.parametrize("family", REGRESSORS)
def test_shaps_own_walk_of_the_trees(family, table):
    X, y = table
    model = family(n_estimators=5).fit(X, y)
    found = shap.TreeExplainer(model, X[:50]).shap_values(X[50:70])
    assert_allclose(found, model.shap_values(X[50:70], background=X[:50]), atol=1e-5)
    pairs = shap.TreeExplainer(model).shap_interaction_values(X[:5])
    assert_allclose(pairs, model.shap_interaction_values(X[:5]), atol=1e-5)


def test_optunas_tuners(table):
    X, y = table
    parameters = {"objective": "regression", "metric": "l2", "learning_rate": 0.5, "verbose": -1}
    training = lightgbm.Dataset(X[:400], y[:400])
    options = {"num_boost_round": 8, "show_progress_bar": False, "optuna_seed": 0}
    options["callbacks"] = [lightgbm.early_stopping(2, verbose=False)]
    held_out = [lightgbm.Dataset(X[400:], y[400:])]
    tuner = LightGBMTuner(parameters, training, valid_sets=held_out, **options)
    tuner.run()
    error = np.mean((tuner.get_best_booster().predict(X[400:]) - y[400:]) ** 2)
    assert error == pytest.approx(tuner.best_score)
    assert len({trial.value for trial in tuner.study.trials}) > 5

    by_folds = LightGBMTunerCV(parameters, training, stratified=False, nfold=2, **options)
    by_folds.run()
    assert by_folds.best_score < y.var() / 2


def by_lightgbm_train(trial, X, y):
    data, prune = lightgbm.Dataset(X, y), LightGBMPruningCallback(trial, "l2")
    lightgbm.train({}, data, 50, valid_sets=[data.create_valid(X, y)], callbacks=[prune])


def by_lightgbm_cv(trial, X, y):
    prune = LightGBMPruningCallback(trial, "l2")
    lightgbm.cv({}, lightgbm.Dataset(X, y), 50, stratified=False, callbacks=[prune])


def by_lightgbm_fit(trial, X, y):
    prune = LightGBMPruningCallback(trial, "l2")
    lightgbm.LGBMRegressor().fit(X, y, eval_set=[(X[:99], y[:99])], callbacks=[prune])


def by_xgboost_train(trial, X, y):
    data, prune = xgboost.DMatrix(X, y), XGBoostPruningCallback(trial, "all-rmse")
    xgboost.train({}, data, 50, evals=[(data, "all")], callbacks=[prune], verbose_eval=False)


def by_xgboost_cv(trial, X, y):
    prune = XGBoostPruningCallback(trial, "test-rmse")
    xgboost.cv({}, xgboost.DMatrix(X, y), 50, callbacks=[prune])


def by_xgboost_fit(trial, X, y):
    prune = XGBoostPruningCallback(trial, "validation_0-rmse")
    xgboost.XGBRegressor(callbacks=[prune]).fit(X, y, eval_set=[(X, y)])


@pytest.mark.parametrize(
    "fit",
    [
        *(by_lightgbm_train, by_lightgbm_cv, by_lightgbm_fit),
        *(by_xgboost_train, by_xgboost_cv, by_xgboost_fit),
    ],
)
def test_optunas_pruning_callbacks(fit, table):
    study = optuna.create_study(pruner=optuna.pruners.ThresholdPruner(upper=0, n_warmup_steps=3))
    study.optimize(lambda trial: fit(trial, *table) or 0, n_trials=1)
    (trial,) = study.trials
    assert trial.state == optuna.trial.TrialState.PRUNED
    assert list(trial.intermediate_values) == [0, 1, 2, 3]
    assert trial.intermediate_values[3] < trial.intermediate_values[0]


def assert_useful(intervals, y):
    low, high = intervals[:, :, 0].T
    assert 0.8 < np.mean((low <= y) & (y <= high)) < 0.99
    assert np.mean(high - low) < 2 * y.std()


@pytest.mark.parametrize("family", REGRESSORS)
def test_mapie_across_folds_with_a_category_column(family, table_with_levels):
    X, y = table_with_levels
    conformal = CrossConformalRegressor(family(n_estimators=40), random_state=0)
    conformal.fit_conformalize(X[:400], y[:400])
    assert_useful(conformal.predict_interval(X[400:])[1], y[400:])


def test_mapies_quantiles_with_a_category_column(table_with_levels):
    X, y = table_with_levels
    conformal = ConformalizedQuantileRegressor(lightgbm.LGBMRegressor(objective="quantile"))
    conformal.fit(X[:300], y[:300]).conformalize(X[300:450], y[300:450])
    assert_useful(conformal.predict_interval(X[450:])[1], y[450:])


@pytest.mark.parametrize("family", REGRESSORS + CLASSIFIERS)
def test_treelite(family, table_with_levels):
    X, y = table_with_levels
    X = X.assign(kind=X["kind"].cat.codes).to_numpy(np.float32)
    is_lightgbms = family.__name__.startswith("LGBM")
    codes = {"categorical_feature": [4]} if is_lightgbms else {"feature_types": list("qqqqc")}
    booster = booster_of(family(n_estimators=5, **codes).fit(X, np.digitize(y, [0, 2])))
    if is_lightgbms:
        model, expected = treelite.frontend.from_lightgbm(booster), booster.predict(X)
    else:
        model, expected = treelite.frontend.from_xgboost(booster), booster.inplace_predict(X)
    found = treelite.gtil.predict(model, X)
    assert_allclose(found.reshape(expected.shape), expected, atol=1e-5)
