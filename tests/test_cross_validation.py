"""`cv` and `Dataset`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from boosting_data import as_classes, fingerprint, smooth_table
from scipy import sparse
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import KFold, RepeatedKFold, TimeSeriesSplit, cross_val_predict

import bocage
import bocage.data.dataset
from bocage import _core
from bocage.training.boosting.holdout import folds
from bocage.training.boosting.problem import Problem
from bocage.training.boosting.settings import Settings

X, y = smooth_table(rows=300, noise=1.5)


def test_folds_stop_together_at_the_best_mean():
    thirds = KFold(3)
    model = bocage.LGBMRegressor(n_estimators=300, early_stopping_rounds=5)
    result = bocage.cv(model, X, y, cv=thirds)
    curves = [each.evals_result_["valid"]["l2"] for each in result.models]
    np.testing.assert_allclose(result.history["l2"], np.mean(curves, axis=0))
    assert result.best_iteration == np.argmin(result.history["l2"]) + 1 == len(curves[0]) - 5

    plain = bocage.LGBMRegressor(n_estimators=result.best_iteration)
    np.testing.assert_array_equal(result.predictions, cross_val_predict(plain, X, y, cv=thirds))
    errors = [mean_squared_error(y[rows], result.predictions[rows]) for _, rows in thirds.split(X)]
    np.testing.assert_allclose(result.scores["l2"], errors)
    assert not hasattr(model, "model_")


def test_sorted_labels_and_a_class_that_a_fold_lacks_keep_their_columns():
    order = np.argsort(y)
    labels = np.array(["low", "high"], dtype=object)[as_classes(y)][order]
    labels[0] = "lone"
    frame = pd.DataFrame(X[order]).assign(town=np.resize(["bern", "oslo"], len(y)))
    frame.columns = frame.columns.astype(str)
    result = bocage.cv(bocage.XGBClassifier(n_estimators=10, max_depth=2), frame, labels, cv=3)
    assert all(list(each.classes_) == ["high", "lone", "low"] for each in result.models)
    assert np.mean(result.models[0].classes_[result.predictions.argmax(axis=1)] == labels) > 0.6


def test_rows_held_out_never_or_often():
    model = bocage.GBDTRegressor(n_estimators=3)
    predictions = bocage.cv(model, X, y, cv=TimeSeriesSplit(2)).predictions
    assert np.isnan(predictions[:100]).all() and np.isfinite(predictions[100:]).all()

    splits = list(RepeatedKFold(n_splits=2, n_repeats=2, random_state=0).split(X))
    halves = [bocage.cv(model, X, y, cv=half).predictions for half in (splits[:2], splits[2:])]
    np.testing.assert_allclose(
        bocage.cv(model, X, y, cv=splits).predictions, np.mean(halves, axis=0)
    )


def test_weights_and_offsets_follow_their_rows():
    weights, offset = np.arange(len(y)) % 3, 100 * X[:, 3]
    model = bocage.LGBMRegressor(n_estimators=3)
    shifted = bocage.cv(model, X, y + offset, sample_weight=weights, offset=offset)
    plain = bocage.cv(model, X, y, sample_weight=weights)
    np.testing.assert_allclose(shifted.predictions - offset, plain.predictions, atol=1e-6)


def test_a_rankers_folds_keep_queries_whole():
    qid = np.arange(len(y)) % 30
    model = bocage.LGBMRanker(n_estimators=5, eval_at=3)
    result = bocage.cv(model, X, as_classes(y, 3), cv=3, qid=qid)
    assert list(result.scores) == ["ndcg@3"] and result.scores["ndcg@3"].min() > 0.5
    assert np.corrcoef(result.predictions, y)[0, 1] > 0.2


def test_a_dataset_gives_the_same_models_and_is_binned_once(monkeypatch):
    weights = np.arange(len(y)) % 3
    data, binned = bocage.Dataset(X, y, weights), set()
    models = [
        bocage.LGBMRegressor(n_estimators=3),
        bocage.LGBMRegressor(n_estimators=3, num_leaves=4, subsample=0.5, random_state=3),
        bocage.XGBRegressor(n_estimators=3, max_bin=8),
    ]
    expected = [fingerprint(model.fit(X, y, weights)) for model in models]
    booster = _core.Booster
    monkeypatch.setattr(_core, "Booster", lambda *given: binned.add(given[0]) or booster(*given))
    assert [fingerprint(model.fit(data)) for model in models] == expected
    assert len(binned) == 2
    for _ in range(2):
        bocage.cv(models[0], data, cv=3)
    assert len(binned) == 5
    assert fingerprint(models[0].fit(pickle.loads(pickle.dumps(data)))) == expected[0]


@pytest.mark.parametrize("make", [np.array, pd.DataFrame, sparse.csr_array, sparse.csc_array])
def test_a_dataset_whose_rows_have_changed_is_binned_again(make):
    rows = make(X.copy())
    data, model = bocage.Dataset(rows, y), bocage.LGBMRegressor(n_estimators=3)
    before = fingerprint(model.fit(data))
    if sparse.issparse(rows):
        rows.data *= 100
    else:
        rows *= 100
    assert fingerprint(model.fit(data)) == fingerprint(model.fit(X * 100, y)) != before


def test_a_dataset_can_be_validation_data():
    data, other = bocage.Dataset(X, y), bocage.Dataset(*smooth_table(seed=1))
    model = bocage.LGBMRegressor(n_estimators=3)
    expected = model.fit(X, y, eval_set=[(X, y), smooth_table(seed=1)]).evals_result_
    assert model.fit(data, eval_set=[data], X_val=other).evals_result_ == expected
    with pytest.raises(ValueError, match="sample_weight was passed beside a Dataset"):
        model.fit(data, sample_weight=y)


def test_the_peers_way_shows_what_to_write():
    with pytest.raises(TypeError, match=r"bocage.Dataset\(X, y"):
        bocage.Dataset(X, label=y)
    with pytest.raises(TypeError, match=r"bocage.cv\(model, X, y"):
        bocage.cv({"objective": "l2"}, bocage.Dataset(X, y), num_boost_round=10, nfold=3)


def test_folds_share_out_each_class_and_keep_groups_whole():
    labels = np.repeat([0, 1, 2], [len(y) - 30, 20, 10])
    problem = Problem.read("classification", Settings(), bocage.Dataset(X, labels).rows)
    splits = folds(problem, 5, None)
    assert sorted(np.concatenate([held_out for _, held_out in splits])) == list(range(len(y)))
    assert all(np.bincount(labels[held_out])[1:].tolist() == [4, 2] for _, held_out in splits)
    groups = np.arange(len(y)) % 7
    for training, held_out in folds(problem, 5, groups):
        assert not set(groups[training]) & set(groups[held_out])
    with pytest.raises(ValueError, match="cv=8 is more than the 7"):
        folds(problem, 8, groups)


def test_a_weightless_row_needs_no_group_and_otherwise_follows_its_own():
    groups, weights = np.arange(len(y)) // 10 * 1.0, np.ones(len(y))
    groups[:10], weights[:13] = np.nan, 0
    problem = Problem.read("regression", Settings(), bocage.Dataset(X, y, weights).rows)
    held_out = [set(rows) for _, rows in folds(problem, 3, groups)]
    assert sum(map(len, held_out)) == len(y)
    assert any(rows >= set(range(10, 20)) for rows in held_out)
