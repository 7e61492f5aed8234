"""Row sampling, feature sampling and DART."""

import numpy as np
import pytest
import xgboost
from boosting_data import fingerprint, smooth_table

import bocage

X, y = smooth_table(rows=4000)
X_test, y_test = smooth_table(seed=1, rows=2000)


def root_counts(model):
    return np.array([tree.count[0] for tree in model.model_.ensemble.trees])


def test_subsample_needs_no_second_switch():
    model = bocage.LGBMRegressor(n_estimators=6, subsample=0.3).fit(X, y)
    np.testing.assert_allclose(root_counts(model), 0.3 * len(y), rtol=0.1)
    assert len(set(root_counts(model))) > 1


def test_a_sample_is_kept_for_its_period():
    model = bocage.LGBMRegressor(n_estimators=6, subsample=0.3, subsample_freq=3).fit(X, y)
    first, second = root_counts(model).reshape(2, 3)
    assert len(set(first)) == len(set(second)) == 1 and first[0] != second[0]


def test_goss_starts_after_one_whole_step_and_keeps_the_total_weight():
    model = bocage.LGBMRegressor(n_estimators=10, learning_rate=0.25, boosting_type="goss")
    counts = root_counts(model.fit(X, y))
    assert (counts[:4] == len(y)).all()
    np.testing.assert_allclose(counts[4:], 0.3 * len(y), rtol=0.1)
    hessians = [tree.hessian[0] for tree in model.model_.ensemble.trees]
    np.testing.assert_allclose(hessians, len(y), rtol=0.15)


@pytest.mark.parametrize(
    "parameters",
    [
        {"boosting_type": "goss"},
        {"data_sample_strategy": "minimal_variance", "subsample": 0.3},
        {"boosting_type": "dart", "learning_rate": 0.4},
        {"extra_trees": True},
    ],
    ids=["goss", "minimal variance", "dart", "extra trees"],
)
def test_samplers_cost_little_accuracy_and_follow_the_seed(parameters):
    def fit(**chosen):
        return bocage.LGBMRegressor(n_estimators=60, num_leaves=12, **chosen).fit(X, y)

    model = fit(**parameters)
    assert model.score(X_test, y_test) > fit().score(X_test, y_test) - 0.03
    assert fingerprint(model) == fingerprint(fit(**parameters))
    assert fingerprint(model) != fingerprint(fit(**parameters, random_state=1))


def test_each_tree_keeps_to_its_share_of_features():
    model = bocage.XGBRegressor(n_estimators=12, colsample_bytree=0.5).fit(X, y)
    used = [set(tree.feature[tree.feature >= 0]) for tree in model.model_.ensemble.trees]
    assert max(map(len, used)) == 2 and set().union(*used) == {0, 1, 2, 3}


@pytest.mark.filterwarnings("ignore:.*dart.*deprecated")
@pytest.mark.parametrize("normalize_type", ["tree", "forest"])
def test_dart_matches_xgboost_when_every_tree_is_dropped(normalize_type):
    rounded = X.round()
    parameters = dict(n_estimators=5, max_depth=2, rate_drop=1, normalize_type=normalize_type)
    ours, theirs = (
        library.XGBRegressor(booster="dart", n_jobs=1, **parameters)
        .fit(rounded, y)
        .predict(rounded)
        for library in (bocage, xgboost)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_dart_that_drops_nothing_is_plain_boosting():
    plain = bocage.LGBMRegressor(n_estimators=8).fit(X, y)
    dart = bocage.LGBMRegressor(n_estimators=8, boosting_type="dart", skip_drop=1).fit(X, y)
    np.testing.assert_allclose(dart.predict(X), plain.predict(X), atol=1e-12)


def test_dart_rescales_the_validation_scores_with_its_trees():
    model = bocage.LGBMRegressor(n_estimators=15, boosting_type="dart", drop_rate=0.4, skip_drop=0)
    model.fit(X, y, eval_set=[(X, y), (X_test, y_test)])
    for name, (features, target) in {"training": (X, y), "valid_1": (X_test, y_test)}.items():
        error = np.mean((model.predict(features) - target) ** 2)
        assert model.best_score_[name]["l2"] == pytest.approx(error)


@pytest.mark.parametrize(
    ("parameters", "callbacks"),
    [({"early_stopping_rounds": 3}, None), ({}, [bocage.early_stopping(3)])],
)
def test_dart_refuses_early_stopping(parameters, callbacks):
    with pytest.raises(ValueError, match="DART"):
        model = bocage.LGBMRegressor(boosting_type="dart", validation=0.2, **parameters)
        model.fit(X, y, callbacks=callbacks)


def test_parallel_trees_are_averaged():
    single = bocage.XGBRegressor(n_estimators=3, max_depth=2).fit(X, y)
    triple = bocage.XGBRegressor(n_estimators=3, max_depth=2, num_parallel_tree=3).fit(X, y)
    assert len(triple.model_.ensemble.trees) == 9
    np.testing.assert_allclose(triple.predict(X), single.predict(X), atol=1e-3)
