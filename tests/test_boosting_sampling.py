"""Row sampling, feature sampling and DART."""

import numpy as np
import pytest
import xgboost
from boosting_data import fingerprint, smooth_table
from scipy import sparse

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


def padded(features):
    """`features`, after columns that no split can use."""
    rows = len(features)
    return np.column_stack(
        [np.zeros((rows, 9)), np.full((rows, 3), [7, -np.inf, np.nan]), features]
    )


@pytest.mark.parametrize("as_table", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "model",
    [
        bocage.LGBMRegressor(colsample_bytree=0.3),
        bocage.LGBMRegressor(feature_fraction_bynode=0.3),
        bocage.XGBRegressor(colsample_bylevel=0.5),
        bocage.XGBRegressor(colsample_bytree=0.8, colsample_bynode=0.5, tree_method="exact"),
        bocage.GBDTRegressor(max_features=2, tree_method="exact"),
        bocage.GBDTRegressor(max_features=2, tree_method="hist"),
    ],
    ids=repr,
)
def test_constant_columns_change_no_feature_sample(model, as_table):
    model.set_params(n_estimators=8)
    expected = model.fit(X, y).predict(X_test)
    actual = model.fit(as_table(padded(X)), y).predict(padded(X_test))
    np.testing.assert_array_equal(actual, expected)


def test_flags_too_rare_for_a_leaf_change_no_feature_sample():
    flags = np.arange(len(X))[:, None] // 19 == np.arange(30)
    model = bocage.LGBMRegressor(n_estimators=8, colsample_bytree=0.5, min_child_samples=20)
    expected = model.fit(X, y).predict(X)
    np.testing.assert_array_equal(model.fit(np.c_[X, flags], y).predict(np.c_[X, flags]), expected)


def test_a_table_of_constants_gives_the_mean():
    constants = np.ones((len(y), 3))
    model = bocage.XGBRegressor(n_estimators=2, colsample_bytree=0.5, colsample_bynode=0.5)
    np.testing.assert_allclose(model.fit(constants, y).predict(constants), y.mean(), atol=1e-6)


@pytest.mark.parametrize("tree_method", ["exact", "hist"])
def test_max_features_goes_on_past_columns_that_are_constant_in_a_node(tree_method):
    # Each split of a bit makes that bit constant below it, and the target needs all six.
    bits = np.arange(64).repeat(300)[:, None] >> np.arange(6) & 1
    target = bits @ 2.0 ** np.arange(6)
    model = bocage.GBDTRegressor(
        n_estimators=1, learning_rate=1, max_depth=6, max_features=1, tree_method=tree_method
    )
    np.testing.assert_allclose(model.fit(bits, target).predict(bits), target, atol=1e-4)
    prints = {fingerprint(model.set_params(n_jobs=n).fit(bits, target)) for n in (1, 2)}
    assert len(prints) == 1


@pytest.mark.parametrize(("family", "count"), [(bocage.XGBRegressor, 2), (bocage.LGBMRegressor, 3)])
def test_a_share_is_rounded_as_the_peer_rounds_it(family, count):
    trees = family(n_estimators=6, colsample_bytree=0.7).fit(X, y).model_.ensemble.trees
    assert max(len(set(tree.feature[tree.feature >= 0])) for tree in trees) == count
