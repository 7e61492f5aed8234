"""Offsets, scores, metrics and attributes answer as a peer's user expects."""

import sys
import threading

import lightgbm
import numpy as np
import pytest
import sklearn
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import accuracy_score, log_loss, r2_score
from sklearn.model_selection import GridSearchCV

import bocage

random = np.random.default_rng(0)
X = random.normal(size=(600, 3))
OFFSET = random.normal(size=600)
y = X[:, 0] + OFFSET + 0.1 * random.normal(size=600)
GRADES = np.digitize(y, [-1, 1])


def test_score_takes_an_offset(booster):
    weights = 1.0 + (X[:, 1] > 0)
    model = booster.regressor(n_estimators=5).fit(X, y, offset=OFFSET)
    expected = r2_score(y, model.predict(X, offset=OFFSET), sample_weight=weights)
    assert model.score(X, y, weights, offset=OFFSET) == expected
    model = booster.classifier(n_estimators=5).fit(X, y > 0, offset=OFFSET)
    expected = accuracy_score(y > 0, model.predict(X, offset=OFFSET))
    assert model.score(X, y > 0, offset=OFFSET) == expected


def test_a_search_routes_the_offset_to_score():
    with sklearn.config_context(enable_metadata_routing=True):
        model = bocage.XGBRegressor(n_estimators=20, max_depth=3)
        model.set_fit_request(offset=True).set_score_request(offset=True)
        search = GridSearchCV(model, {"learning_rate": [1e-4, 0.3]}, cv=2).fit(X, y, offset=OFFSET)
    assert search.best_params_ == {"learning_rate": 0.3}
    assert search.best_score_ > 0.95


@pytest.mark.parametrize(
    ("model", "target", "outputs"),
    [
        (bocage.LGBMRegressor(), y, 1),
        (bocage.LGBMRegressor(), np.c_[y, -y], 2),
        (bocage.LGBMRegressor(objective="quantile", alpha=[0.1, 0.5, 0.9]), y, 3),
        (bocage.LGBMClassifier(), y > 0, 1),
        (bocage.LGBMClassifier(), GRADES, 3),
    ],
)
def test_an_offset_may_be_one_number(model, target, outputs):
    def answers(offset):
        model.set_params(n_estimators=3)
        model.fit(X, target, offset=offset, X_val=X.copy(), y_val=target, offset_val=offset)
        folds = bocage.cv(model, X, target, offset=offset, cv=2)
        return model.predict(X, raw_score=True, offset=offset), folds.predictions

    for ours, expected in zip(answers(0.5), answers(np.full((600, outputs), 0.5)), strict=True):
        assert_array_equal(ours, expected)
    with pytest.raises(ValueError, match="offset contains NaN"):
        model.predict(X, offset=np.nan)


@pytest.mark.parametrize(
    ("make", "name"), [(bocage.LGBMRegressor, "init_score"), (bocage.XGBRegressor, "base_margin")]
)
def test_under_a_peers_name_the_offset_is_optional_at_prediction(make, name, tmp_path):
    make().fit(X, y, **{name: OFFSET}).save(tmp_path / "model")
    model = bocage.load(tmp_path / "model")
    assert r2_score(X[:, 0], model.predict(X)) > 0.98
    assert_allclose(model.predict(X, offset=OFFSET), model.predict(X) + OFFSET, atol=1e-12)
    with pytest.raises(ValueError, match="fitted with an offset"):
        make().fit(X, y, offset=OFFSET).predict(X)


def test_after_init_score_predictions_are_lightgbms():
    ours, theirs = (
        library.LGBMRegressor(verbose=-1).fit(X, y, init_score=OFFSET).predict(X)
        for library in (bocage, lightgbm)
    )
    assert r2_score(theirs, ours) > 0.999


@pytest.mark.parametrize("own_weights", [False, True])
def test_xgb_weighs_a_watched_set_only_by_its_own_weights(own_weights):
    weights = np.where(y > 1, 10.0, 1.0)
    own = weights if own_weights else None
    model = bocage.XGBClassifier(n_estimators=3)
    sets = [(X, labels := y > 1), (X.copy(), labels)]
    model.fit(X, labels, weights, eval_set=sets, sample_weight_eval_set=[own, own])
    expected = log_loss(labels, model.predict_proba(X), sample_weight=own)
    assert_allclose([each["logloss"] for each in model.best_score_.values()], expected)


@pytest.mark.parametrize(
    "model",
    [
        bocage.GBDTRegressor(n_iter_no_change=5),
        bocage.LGBMRegressor(
            early_stopping_rounds=5, early_stopping_min_delta=1e-4, validation=0.2
        ),
    ],
)
def test_gains_below_the_tolerance_end_the_fit_but_are_kept(model):
    ((losses,),) = (each.values() for each in model.fit(X, y / 1000).evals_result_.values())
    assert len(losses) == 6
    assert model.best_iteration_ == np.argmin(losses) + 1 > 1


@pytest.mark.parametrize("target", [y > 0, GRADES])
def test_linear_importances_have_xgboosts_shape(target):
    ours, theirs = (
        library.XGBClassifier(booster="gblinear").fit(X, target).feature_importances_
        for library in (bocage, xgboost)
    )
    assert ours.shape == theirs.shape
    assert ours.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "model",
    [
        bocage.XGBRegressor(device="cuda:0"),
        bocage.XGBRegressor(tree_method="gpu_hist"),
        bocage.LGBMRegressor(device_type="gpu"),
    ],
)
def test_asking_for_a_gpu_warns(model):
    with pytest.warns(UserWarning, match="runs on the CPU"):
        model.fit(X[:50], y[:50])


def test_an_unknown_parameter_lists_each_name_once(booster):
    with pytest.raises(TypeError, match="It has: ") as caught:
        booster.regressor(zzzzzz=1)
    names = str(caught.value).partition("It has: ")[2].rstrip(".").split(", ")
    assert len(names) == len(set(names)) > 10


@pytest.mark.parametrize(
    ("make", "ask"),
    [
        (bocage.RandomForestClassifier, lambda model: model.predict(X)),
        (bocage.GBDTClassifier, lambda model: list(model.staged_predict(X))[-1]),
        (bocage.LGBMClassifier, lambda model: model.predict(X, num_iteration=2)),
        (bocage.XGBClassifier, lambda model: model.predict(X, iteration_range=(0, 9))),
    ],
)
def test_a_call_during_another_fit_answers_from_one_model(make, ask):
    estimator, models, right = make(n_jobs=1), [], []
    for rounds, labels in ((2, np.where(y > 0, "b", "c")), (3, np.array(["a", "b", "c"])[GRADES])):
        models.append(estimator.set_params(n_estimators=rounds).fit(X, labels).model_)
        right.append(ask(estimator).tolist())
    done = threading.Event()

    def swap():
        while not done.is_set():
            estimator.model_ = models[estimator.model_ is models[0]]

    interval, thread = sys.getswitchinterval(), threading.Thread(target=swap)
    sys.setswitchinterval(1e-5)
    thread.start()
    try:
        assert all(ask(estimator).tolist() in right for _ in range(100))
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)
