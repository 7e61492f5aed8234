"""What boosters and data classes keep between calls, and what they must not."""

import copy
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from test_native_lightgbm import SMALL as LIGHT
from test_native_lightgbm import X_VAL, Y_VAL, X, assert_alike, y
from test_native_xgboost import SMALL as EXTREME

import bocage.lightgbm as lgb
import bocage.xgboost as xgb
from bocage.training.boosting.evaluation import Evaluation


def test_threads_predict_at_once_from_a_booster_in_training():
    data = xgb.DMatrix(X, y)
    others = [xgb.DMatrix(np.tile(X[at:], (8, 1)), np.tile(y[at:], 8)) for at in range(8)]
    others.append(xgb.DMatrix(X_VAL))  # with no labels
    for _ in range(30):
        booster = xgb.Booster(EXTREME, [data, *others])
        booster.advance(data, 5)
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(booster.predict, others * 2))
        finished = booster.copy()
        for answer, other in zip(answers, others * 2, strict=True):
            assert_allclose(answer, finished.predict(other))


def test_a_loop_over_fresh_matrices_does_not_pile_them_up(monkeypatch):
    added, add = [], Evaluation.add
    monkeypatch.setattr(Evaluation, "add", lambda *given: added.append(given[0]) or add(*given))
    data = xgb.DMatrix(X, y)
    booster, contents = xgb.Booster(EXTREME, [data]), []
    for round in range(20):
        booster.update(data, round)
        fresh = xgb.DMatrix(X_VAL, Y_VAL + round)
        contents.append(weakref.ref(fresh.contents))
        error = float(booster.eval(fresh).split(":")[1])
        expected = np.sqrt(np.mean((booster.predict(fresh) - Y_VAL - round) ** 2))
        assert error == pytest.approx(expected)
    assert max(map(added.count, added)) <= 5
    assert sum(each() is not None for each in contents) == 1


@pytest.mark.parametrize("holder", [np.array, pd.DataFrame, sparse.csr_matrix])
def test_a_constructed_dataset_keeps_its_features(holder):
    features = holder(X.copy())
    data = lgb.Dataset(features, y).construct()
    if holder is pd.DataFrame:
        features.iloc[:, 0] = 0
    else:
        (features if holder is np.array else features.data)[:] = 0
    expected = lgb.train(LIGHT, lgb.Dataset(X, y), 3).predict(X_VAL)
    assert_array_equal(lgb.train(LIGHT, data, 3).predict(X_VAL), expected)


def test_a_column_added_after_training_is_no_feature_of_the_dataset():
    frame = pd.DataFrame(X, columns=list("abcde"))
    data = lgb.Dataset(frame, y)
    frame["predicted"] = lgb.train(LIGHT, data, 3).predict(frame)
    assert lgb.train(LIGHT, data, 3).feature_name() == list("abcde")


def test_an_estimator_has_one_booster_for_each_fit():
    def script(library):
        model = library.XGBRegressor(n_estimators=2, max_depth=2).fit(X, y)
        first = model.get_booster()
        model.get_booster().set_param("eta", 0.05)
        model.get_booster().set_attr(note="kept")
        first.update(library.DMatrix(X, y), 2)
        updated, other = model.predict(X_VAL), copy.deepcopy(model)
        other.get_booster().update(library.DMatrix(X, y), 3)
        unchanged = model.predict(X_VAL)
        model.fit(X, -y)
        first.update(library.DMatrix(X, y), 3)
        return updated, unchanged, model.predict(X_VAL), model.get_booster() is first

    assert_alike(script(xgb), script(xgboost))


def test_an_estimators_booster_is_not_pickled_and_does_not_keep_it_alive():
    model = lgb.LGBMRegressor(n_estimators=2).fit(X, y)
    before, booster = pickle.dumps(model), model.booster_
    assert model.booster_ is booster
    assert pickle.dumps(model) == before
    assert model.set_params(n_jobs=1).booster_.params["n_jobs"] == 1
    alive = weakref.ref(model)
    del model
    assert alive() is None
    assert booster.rollback_one_iter().current_iteration() == 1


def test_early_stopping_inside_the_users_own_callback():
    def script(library):
        stop = library.early_stopping(3, verbose=False)

        def delayed(env):
            if env.iteration == 0 or env.iteration >= 25:
                stop(env)

        parameters, data = LIGHT | {"learning_rate": 0.9}, library.Dataset(X, y)
        sets = [data, library.Dataset(X_VAL, Y_VAL)]
        found = [
            library.train(parameters, data, rounds, sets, callbacks=[delayed]).best_iteration
            for rounds in (80, 27)
        ]
        options = {"nfold": 3, "stratified": False, "callbacks": [delayed]}
        return found, len(
            library.cv(parameters, library.Dataset(X, y), 80, **options)["valid l2-mean"]
        )

    assert_alike(script(lgb), script(lightgbm))


def test_a_subclass_of_early_stopping_is_not_passed_over():
    class Delayed(xgb.callback.EarlyStopping):
        def after_iteration(self, model, epoch, evals_log):
            return epoch > 5

    data = xgb.DMatrix(X, y)
    with pytest.raises(TypeError, match="after_iteration would not be called"):
        xgb.train(EXTREME, data, evals=[(data, "same")], callbacks=[Delayed(3)])


def test_parameters_that_would_change_the_trees_that_are_there():
    data, parameters = xgb.DMatrix(X, y > 0), {"objective": "binary:logistic", "base_score": 0.3}
    booster = xgb.train(parameters, data, 2)
    xgb.train(parameters, data, 1, xgb_model=booster.save_raw())
    with pytest.warns(UserWarning, match="base_score: no effect"):
        booster.set_param("base_score", 0.6)
    with pytest.raises(ValueError, match="another link"):
        booster.set_param("objective", "binary:logitraw")
