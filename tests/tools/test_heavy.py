"""MLflow, FLAML, mlforecast and skforecast. `make release-check` installs them and runs these."""

import flaml
import lightgbm
import mlflow
import numpy as np
import pandas as pd
import pytest
import xgboost
from mlforecast import MLForecast
from mlforecast.lgb_cv import LightGBMCV
from numpy.testing import assert_allclose
from skforecast.recursive import ForecasterRecursive

REGRESSORS = [lightgbm.LGBMRegressor, xgboost.XGBRegressor]
FLAVOURS = {"lightgbm": mlflow.lightgbm, "xgboost": mlflow.xgboost}


@pytest.fixture(scope="module")
def tracking(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mlflow")
    mlflow.set_tracking_uri(f"sqlite:///{folder}/runs.db")
    mlflow.set_experiment(experiment_id=mlflow.create_experiment("tools", folder.as_uri()))


def fit(library, is_native, X, y):
    """The model, and its predictions for X."""
    if library == "lightgbm" and is_native:
        data = lightgbm.Dataset(X, y)
        model = lightgbm.train({"learning_rate": 0.25}, data, 5, valid_sets=[data])
    elif is_native:
        data = xgboost.DMatrix(X, y)
        model = xgboost.train({"learning_rate": 0.25}, data, 5, evals=[(data, "all")])
        return model, model.inplace_predict(X)
    else:
        family = REGRESSORS[library == "xgboost"]
        model = family(n_estimators=5, learning_rate=0.25).fit(X, y, eval_set=[(X, y)])
    return model, model.predict(X)


@pytest.mark.parametrize("library", FLAVOURS)
@pytest.mark.parametrize("is_native", [True, False])
def test_mlflow_logs_and_loads(library, is_native, table, tracking):
    model, expected = fit(library, is_native, *table)
    with mlflow.start_run():
        uri = FLAVOURS[library].log_model(model, name="model", pip_requirements=[]).model_uri
    assert type(FLAVOURS[library].load_model(uri)) is type(model)
    assert_allclose(mlflow.pyfunc.load_model(uri).predict(table[0]), expected, atol=1e-5)


@pytest.mark.parametrize("library", FLAVOURS)
@pytest.mark.parametrize("is_native", [True, False])
def test_mlflow_autologs(library, is_native, table, tracking, monkeypatch):
    monkeypatch.setenv("MLFLOW_REQUIREMENTS_INFERENCE_TIMEOUT", "1")
    FLAVOURS[library].autolog()
    try:
        _, expected = fit(library, is_native, *table)
    finally:
        FLAVOURS[library].autolog(disable=True)
    run, client = mlflow.last_active_run(), mlflow.MlflowClient()
    assert run.data.params["learning_rate"] == "0.25"
    (metric,) = (name for name in run.data.metrics if name.endswith(("-l2", "-rmse")))
    curve = [each.value for each in client.get_metric_history(run.info.run_id, metric)]
    assert len(set(curve)) == 5
    assert any("importance" in each.path for each in client.list_artifacts(run.info.run_id))
    logged = mlflow.pyfunc.load_model(mlflow.last_logged_model().model_uri)
    assert_allclose(logged.predict(table[0]), expected, atol=1e-5)


@pytest.mark.parametrize("learner", ["lgbm", "xgboost", "xgb_limitdepth"])
@pytest.mark.parametrize("task", ["regression", "classification"])
def test_flaml(learner, task, table_with_levels):
    X, y = table_with_levels
    y = y if task == "regression" else y > 1
    search = flaml.AutoML(estimator_list=[learner], max_iter=15, time_budget=60, verbose=0)
    search.fit(X[:400], y[:400], task=task, mlflow_logging=False)
    assert type(search.model.estimator).__module__ in ("lightgbm.sklearn", "xgboost.sklearn")
    assert search.score(X[400:], y[400:]) > 0.7


def weekly_sales(days=210):
    week = np.array([1, 2, 3, 5, 8, 13, 4.0])
    sales = np.resize(week, days)
    return pd.Series(sales, pd.date_range("2024-01-01", periods=days)), week


@pytest.mark.parametrize("family", REGRESSORS)
def test_mlforecast(family):
    sales, week = weekly_sales()
    frame = pd.DataFrame({"unique_id": "shop", "ds": sales.index, "y": sales.to_numpy()})
    forecast = MLForecast({"model": family()}, "D", lags=[7], date_features=["dayofweek"])
    assert_allclose(forecast.fit(frame).predict(7)["model"], week, atol=0.3)


def test_mlforecasts_own_loop_over_boosters():
    sales, week = weekly_sales()
    frame = pd.DataFrame({"unique_id": "shop", "ds": sales.index, "y": sales.to_numpy()})
    folds = LightGBMCV("D", lags=[7])
    folds.fit(frame, n_windows=2, h=7, num_iterations=60, verbose_eval=False)
    assert_allclose(MLForecast.from_cv(folds).fit(frame).predict(7).iloc[:, 2], week, atol=0.5)


@pytest.mark.parametrize("family", REGRESSORS)
def test_skforecast(family):
    sales, week = weekly_sales()
    holiday = pd.Series(pd.Categorical(["no"] * 217), pd.date_range("2024-01-01", periods=217))
    exog = holiday.to_frame("holiday")
    for given in None, exog:
        forecaster = ForecasterRecursive(family(), lags=7)
        forecaster.fit(sales, exog=None if given is None else given[:210])
        found = forecaster.predict(7, exog=None if given is None else given[210:])
        assert_allclose(found, week, atol=0.3)
    assert len(forecaster.get_feature_importances()) == 8
