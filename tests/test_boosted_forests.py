"""The boosting families' random forests: `boosting_type="rf"` and XGBRF."""

import lightgbm
import numpy as np
import pytest
import xgboost
from boosting_data import as_classes, fingerprint, integer_table
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import log_loss
from test_export import assert_exports

import bocage

X, y = integer_table(0)
FOREST = {"boosting_type": "rf", "num_leaves": 6, "n_estimators": 5, "n_jobs": 1}


def problem(classes):
    return ("LGBMClassifier", as_classes(y, classes)) if classes else ("LGBMRegressor", y + 10)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_rf_gives_lightgbms_model_when_its_draws_keep_every_feature(classes):
    name, target = problem(classes)
    parameters = dict(FOREST, colsample_bytree=0.99, min_child_samples=0, verbose=-1)
    ours, theirs = (getattr(each, name)(**parameters).fit(X, target) for each in (bocage, lightgbm))
    for options in ({}, {"raw_score": True}, {"start_iteration": 2}, {"pred_contrib": True}):
        expected = theirs.booster_.predict(X, **options)
        assert_allclose(ours.booster_.predict(X, **options), expected, atol=1e-4)


def test_rf_averages_trees_that_are_each_fitted_to_the_target():
    model = bocage.LGBMRegressor(**FOREST, colsample_bytree=0.4).fit(X, y)
    means = [
        (np.bincount(leaves, y) / np.maximum(np.bincount(leaves), 1))[leaves]
        for leaves in model.apply(X).T
    ]
    assert len({tuple(each) for each in means}) > 2
    assert_allclose(model.predict(X), np.mean(means, axis=0), atol=1e-6)


def test_rf_records_and_stops_on_the_scores_of_its_average():
    labels, offset = as_classes(y, 3), np.random.default_rng(0).normal(size=(len(y), 3))
    model = bocage.LGBMClassifier(**FOREST, subsample=0.3, early_stopping_rounds=2)
    held_out = {"X_val": X[300:], "y_val": labels[300:], "offset_val": offset[300:]}
    model.set_params(n_estimators=200).fit(X[:300], labels[:300], offset=offset[:300], **held_out)
    stages = model.staged_predict_proba(X[300:], offset=offset[300:])
    losses = [log_loss(labels[300:], stage) for stage in stages]
    recorded = model.evals_result_["valid_0"]["multi_logloss"]
    assert len(recorded) < 200
    assert_allclose(recorded[:-2], losses)


def test_rf_can_be_continued_from_a_model_or_a_checkpoint(tmp_path):
    def fitted(rounds, **arguments):
        model = bocage.LGBMRegressor(**FOREST, subsample=0.5).set_params(n_estimators=rounds)
        return fingerprint(model.fit(X, y, **arguments)), model

    whole, _ = fitted(5)
    checkpoint = [bocage.callbacks.Checkpoint(tmp_path / "forest", period=1)]
    _, first = fitted(2, callbacks=checkpoint)
    assert fitted(3, init_model=first)[0] == fitted(5, callbacks=checkpoint)[0] == whole
    with pytest.raises(ValueError, match="init_model is a forest"):
        bocage.LGBMRegressor().fit(X, y, init_model=first)


@pytest.mark.parametrize("format", ["lightgbm", "xgboost", "onnx"])
@pytest.mark.parametrize(("classes", "objective"), [(0, None), (0, "poisson"), (3, None)])
def test_rf_is_exported_with_its_starting_score(format, classes, objective, tmp_path):
    name, target = problem(classes)
    model = getattr(bocage, name)(**FOREST, subsample=0.7, objective=objective).fit(X, target)
    assert_exports(model, X, format, tmp_path)


def test_rf_lays_out_several_labels_as_a_booster_does():
    labels = np.column_stack([y > 1, X[:, 3] > 5]).astype(int)
    model = bocage.LGBMClassifier(**FOREST, subsample=0.7).fit(X, labels)
    assert model.classes_.tolist() == [0, 1] and model.n_classes_ == 2
    assert_array_equal(model.predict(X), model.predict_proba(X) > 0.5)


def test_rf_refuses_to_repeat_one_tree():
    with pytest.raises(ValueError, match="Set subsample or colsample_bytree below 1"):
        bocage.LGBMRegressor(**FOREST).fit(X, y)


@pytest.mark.filterwarnings("ignore:.*XGBRF.*deprecated")
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_xgbrf_gives_xgboosts_model_when_it_draws_nothing(classes):
    name = "XGBRFClassifier" if classes else "XGBRFRegressor"
    parameters = dict(n_estimators=3, max_depth=2, subsample=1, colsample_bynode=1, n_jobs=1)
    ours, theirs = (
        getattr(library, name)(**parameters).fit(X, problem(classes)[1])
        for library in (bocage, xgboost)
    )
    margins = [model.predict(X, output_margin=True) for model in (ours, theirs)]
    assert_allclose(*margins, atol=1e-4)
    assert ours.apply(X).shape == theirs.apply(X).shape
    assert ours.get_xgb_params()["num_parallel_tree"] == 3


def test_xgbrf_is_one_round_of_parallel_trees_with_its_own_defaults(tmp_path):
    forest = clone(bocage.XGBRFRegressor(n_estimators=7, max_depth=3, eta=0.5)).fit(X, y)
    shares = {"subsample": 0.8, "colsample_bynode": 0.8, "reg_lambda": 1e-5}
    booster = bocage.XGBRegressor(n_estimators=1, num_parallel_tree=7, max_depth=3, eta=0.5)
    assert fingerprint(forest) == fingerprint(booster.set_params(**shares).fit(X, y))
    forest.save(tmp_path / "forest")
    loaded = bocage.load(tmp_path / "forest")
    assert type(loaded) is bocage.XGBRFRegressor
    assert fingerprint(loaded.fit(X, y)) == fingerprint(forest)
    with pytest.raises(NotImplementedError, match="early_stopping_rounds"):
        forest.set_params(early_stopping_rounds=3).fit(X, y, eval_set=[(X, y)])
