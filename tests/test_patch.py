"""`bocage.patch`, and the ways into other people's tools that need no patch."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import optuna
import pytest
import shap
import treelite
from boosting_data import smooth_table
from numpy.testing import assert_allclose, assert_array_equal
from optuna_integration import LightGBMPruningCallback, XGBoostPruningCallback
from test_cold_start import SLOW_TO_IMPORT, packages_loaded_by
from test_package import python

import bocage
import bocage.lightgbm as lgb
import bocage.xgboost as xgb

X, y = smooth_table()
TOOLS = Path(__file__).parent / "tools"


def test_other_peoples_tools_run_in_a_patched_process():
    command = [sys.executable, "-m", "pytest", TOOLS / "test_light.py", "--confcutdir", TOOLS]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


def test_only_the_named_library_is_patched_and_only_when_asked():
    program = """
import sys
import bocage.lightgbm, bocage.xgboost
assert not {"lightgbm", "xgboost"} & sys.modules.keys()
bocage.patch("lightgbm")
bocage.patch("lightgbm")
import lightgbm.callback, xgboost
from lightgbm.sklearn import LGBMRanker
print(lightgbm.__name__, xgboost.__name__, LGBMRanker is bocage.LGBMRanker)
"""
    assert python(program) == ["bocage.lightgbm", "xgboost", "True"]


def test_it_raises_and_changes_nothing_once_a_real_library_is_imported():
    import lightgbm

    with pytest.raises(RuntimeError, match="lightgbm has been imported already"):
        bocage.patch("lightgbm", "xgboost")
    assert sys.modules["lightgbm"] is lightgbm
    assert bocage.XGBRegressor.__module__.startswith("bocage.")
    with pytest.raises(ValueError, match="catboost"):
        bocage.patch("catboost")


def test_what_a_patched_process_stores_opens_in_any_other(tmp_path):
    np.save(tmp_path / "rows.npy", np.c_[X, y])
    program = f"""
import os, pickle, numpy as np, bocage
bocage.patch()
import lightgbm, xgboost
os.chdir({str(tmp_path)!r})
rows = np.load("rows.npy")
models = [each(n_estimators=3).fit(rows[:, :-1], rows[:, -1])
          for each in (lightgbm.LGBMRegressor, xgboost.XGBRegressor)]
models[0].save("model.bocage")
open("all.pickle", "wb").write(pickle.dumps([*models, models[0].booster_]))
"""
    python(program)
    light, extreme, booster = pickle.loads((tmp_path / "all.pickle").read_bytes())
    assert_array_equal(extreme.predict(X), xgb.XGBRegressor(n_estimators=3).fit(X, y).predict(X))
    for model in light, booster, bocage.load(tmp_path / "model.bocage"):
        assert_array_equal(model.predict(X), lgb.LGBMRegressor(n_estimators=3).fit(X, y).predict(X))


def test_a_booster_loads_and_predicts_with_numpy_alone(tmp_path):
    lgb.train({}, lgb.Dataset(X, y), 2).save_model(tmp_path / "model.txt")
    xgb.train({}, xgb.DMatrix(X, y), 2).save_model(tmp_path / "model.ubj")
    program = f"""
import os, numpy as np, bocage.lightgbm as lgb, bocage.xgboost as xgb
os.chdir({str(tmp_path)!r})
assert lgb.Booster(model_file="model.txt").predict(np.ones((9, 4))).shape == (9,)
assert xgb.Booster(model_file="model.ubj").predict(xgb.DMatrix(np.ones((9, 4)))).shape == (9,)
"""
    assert packages_loaded_by(program) & SLOW_TO_IMPORT == set()


@pytest.mark.parametrize("family", [bocage.LGBMRegressor, bocage.XGBRegressor])
def test_the_peers_own_boosters_serve_shap_and_treelite(family):
    rows = X.astype(np.float32)
    model = family(n_estimators=5).fit(rows, y)
    for real, read in (
        (model.to_lightgbm(), treelite.frontend.from_lightgbm),
        (model.to_xgboost(), treelite.frontend.from_xgboost),
    ):
        assert_allclose(shap.TreeExplainer(real)(rows).values, model.shap_values(rows), atol=1e-5)
        found = treelite.gtil.predict(read(real), rows).ravel()
        assert_allclose(found, model.predict(rows), atol=1e-5)


@pytest.mark.parametrize(
    "fit",
    [
        lambda trial: lgb.cv(
            {},
            lgb.Dataset(X, y),
            stratified=False,
            callbacks=[LightGBMPruningCallback(trial, "l2")],
        ),
        lambda trial: lgb.LGBMRegressor(validation=0.2).fit(
            X, y, callbacks=[LightGBMPruningCallback(trial, "l2")]
        ),
        lambda trial: xgb.train(
            {},
            data := xgb.DMatrix(X, y),
            evals=[(data, "all")],
            callbacks=[XGBoostPruningCallback(trial, "all-rmse")],
        ),
        lambda trial: xgb.cv(
            {}, xgb.DMatrix(X, y), callbacks=[XGBoostPruningCallback(trial, "test-rmse")]
        ),
        lambda trial: xgb.XGBRegressor(
            callbacks=[XGBoostPruningCallback(trial, "validation_0-rmse")]
        ).fit(X, y, eval_set=[(X, y)]),
    ],
)
def test_optunas_callbacks_for_the_real_libraries_prune(fit):
    study = optuna.create_study(pruner=optuna.pruners.ThresholdPruner(upper=0, n_warmup_steps=2))
    study.optimize(fit, n_trials=1)
    assert study.trials[0].state == optuna.trial.TrialState.PRUNED
    assert list(study.trials[0].intermediate_values) == [0, 1, 2]


def test_an_estimators_callback_can_read_the_model_as_a_booster():
    seen = []
    model = lgb.LGBMRegressor(n_estimators=2, num_leaves=3)
    model.fit(X, y, callbacks=[lambda env: seen.append(env.model.feature_importance().sum())])
    assert seen == [2, 4]
