"""Draws of rows by class and query, of features by share and weight, and of DART's trees."""

import json

import lightgbm
import numpy as np
import pytest
import xgboost
from boosting_data import as_classes, fingerprint, integer_table
from numpy.testing import assert_allclose

import bocage

X, y = integer_table(0)


def features_by_tree(model):
    return [set(tree.feature[tree.feature >= 0]) for tree in model.model_.ensemble.trees]


def root_counts(model):
    return np.array([tree.count[0] for tree in model.model_.ensemble.trees])


@pytest.mark.parametrize(
    ("features", "share"), [(10, 0.29), (10, 0.35), (10, 0.7), (3, 0.1), (100, 0.29), (100, 0.53)]
)
def test_a_share_of_the_features_is_rounded_as_in_the_peer(features, share):
    # Each feature marks rows of its own, so a deep tree uses every one that it is given.
    rows, target = np.eye(features + 1)[:, 1:], np.arange(features + 1.0) ** 2
    shared = {"n_estimators": 1, "colsample_bytree": share, "max_depth": 0, "n_jobs": 1}
    leaves = {"min_child_samples": 1, "min_data_in_bin": 1, "num_leaves": 200, "verbose": -1}
    for name, peer, own in (
        ("XGBRegressor", xgboost, {"reg_lambda": 0}),
        ("LGBMRegressor", lightgbm, leaves),
    ):
        ours, theirs = (
            getattr(library, name)(**shared, **own).fit(rows, target).feature_importances_
            for library in (bocage, peer)
        )
        assert np.count_nonzero(ours) == np.count_nonzero(theirs)


@pytest.mark.parametrize("share", ["colsample_bytree", "colsample_bylevel", "colsample_bynode"])
def test_features_are_drawn_in_proportion_to_their_weights(share):
    weights = np.array([1, 0, 2, 7])
    model = bocage.XGBRegressor(n_estimators=1000, max_depth=1, eta=0, **{share: 0.25})
    model.fit(X[:, :4], y, feature_weights=weights)
    drawn = np.bincount([tree.feature[0] for tree in model.model_.ensemble.trees])
    assert drawn[1] == 0
    assert_allclose(drawn / 1000, weights / 10, atol=0.04)
    expected = fingerprint(model)
    assert fingerprint(model.set_params(feature_weights=weights / 4).fit(X[:, :4], y)) == expected
    with pytest.raises(ValueError, match="given twice"):
        model.fit(X[:, :4], y, feature_weights=weights)
    with pytest.raises(ValueError, match="feature_weights has 4 entries, but X has 5"):
        model.fit(X, y)


@pytest.mark.parametrize(("positive", "negative"), [(1, 0.2), (0.3, 1), (0.5, 0.1)])
def test_each_class_is_drawn_at_its_own_share(positive, negative):
    labels = np.where(y > 2, "yes", "no")
    model = bocage.LGBMClassifier(pos_bagging=positive, neg_bagging=negative, min_child_samples=1)
    model.fit((labels == "yes")[:, None], labels)
    sides = [tree.count[1:3] for tree in model.model_.ensemble.trees[:40]]
    expected = negative * np.sum(labels == "no"), positive * np.sum(labels == "yes")
    assert_allclose(np.mean(sides, axis=0), expected, rtol=0.1)


def test_queries_are_drawn_whole():
    model = bocage.LGBMRanker(n_estimators=40, subsample=0.5, bagging_by_query=True)
    counts = root_counts(model.fit(X, as_classes(y, 3), group=[20] * 20))
    assert (counts % 20 == 0).all() and len(set(counts)) > 3
    assert counts.mean() == pytest.approx(200, rel=0.1)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("LGBMRegressor", {"pos_bagging_fraction": 0.5}),
        ("LGBMRegressor", {"bagging_by_query": True}),
        ("LGBMRegressor", {"monotone_penalty": 1}),
        ("XGBRegressor", {"feature_weights": [1, 2, 3, 4, 5]}),
    ],
)
def test_a_parameter_that_cannot_act_warns(name, parameters):
    with pytest.warns(UserWarning, match=f"{next(iter(parameters))}: no effect"):
        model = getattr(bocage, name)(n_estimators=2, **parameters).fit(X, y)
    assert fingerprint(model) == fingerprint(getattr(bocage, name)(n_estimators=2).fit(X, y))


@pytest.mark.filterwarnings("error")
def test_a_further_keyword_at_its_default_does_not_warn():
    idle = {"pos_bagging_fraction": 1.0, "bagging_by_query": False, "monotone_penalty": 0}
    assert bocage.LGBMRegressor(n_estimators=1, **idle).fit(X, y).n_estimators_ == 1


def test_a_seed_decides_its_own_draws_and_no_others():
    def draws(**seeds):
        model = bocage.LGBMRegressor(boosting="dart", drop_rate=0.5, n_estimators=8, **seeds)
        model.set_params(subsample=0.6, colsample_bytree=0.2).fit(X, y)
        return {
            "bagging_seed": root_counts(model).tolist(),
            "feature_fraction_seed": features_by_tree(model),
            "drop_seed": [tree.weight for tree in model.model_.ensemble.trees],
        }

    plain, reseeded = draws(), draws(random_state=1)
    for seed in plain:
        assert [kind for kind, drawn in draws(**{seed: 5}).items() if drawn != plain[kind]] == [
            seed
        ]
        assert reseeded[seed] != plain[seed]
        assert draws(random_state=1, **{seed: 5})[seed] == draws(**{seed: 5})[seed]


@pytest.mark.parametrize("normalization", ["tree", "forest"])
def test_xgboosts_dart_counts_the_trees_of_all_classes(normalization):
    model = bocage.XGBClassifier(n_estimators=2, rate_drop=1, normalize_type=normalization, eta=0.5)
    weights = [tree.weight for tree in model.fit(X, as_classes(y, 3)).model_.ensemble.trees]
    dropped = 3 if normalization == "tree" else 1
    assert_allclose(weights, np.repeat([dropped, 1], 3) / (dropped + 0.5))


def test_xgboosts_dart_drops_single_trees_and_lightgbms_whole_rounds():
    def rounds_are_even(model):
        trees = model.fit(X, as_classes(y, 3)).model_.ensemble.trees
        return not np.ptp(np.reshape([tree.weight for tree in trees], (-1, 3)), axis=1).any()

    assert not rounds_are_even(bocage.XGBClassifier(n_estimators=5, rate_drop=0.5))
    assert rounds_are_even(bocage.LGBMClassifier(n_estimators=5, boosting="dart", drop_rate=0.5))


@pytest.mark.parametrize("by_weight", [False, True])
def test_dropping_by_weight_evens_the_weights_out_as_in_the_peers(by_weight):
    X, y = integer_table(0, rows=50, features=3)
    shared = {"n_estimators": 150, "max_depth": 1, "rate_drop": 0.05, "skip_drop": 0, "n_jobs": 1}
    lgbm = dict(shared, boosting_type="dart", uniform_drop=not by_weight, verbose=-1)
    xgb = dict(shared, booster="dart", sample_type="weighted" if by_weight else "uniform")
    dump = lightgbm.LGBMRegressor(**lgbm).fit(X, y).booster_.dump_model()["tree_info"]
    saved = json.loads(xgboost.XGBRegressor(**xgb).fit(X, y).get_booster().save_raw("json"))
    booster = saved["learner"]["gradient_booster"]
    for model, theirs in (
        (bocage.LGBMRegressor(**lgbm), [tree["shrinkage"] * 10 for tree in dump]),
        (bocage.XGBRegressor(**xgb), booster.get("model", booster)["weight_drop"]),
    ):
        ours = [tree.weight for tree in model.fit(X, y).model_.ensemble.trees]
        assert np.mean(ours[1:]) == pytest.approx(np.mean(theirs[1:]), rel=0.12)
        assert np.std(ours[1:]) == pytest.approx(np.std(theirs[1:]), rel=0.18)


def test_dart_does_not_depend_on_where_the_targets_zero_lies():
    model = bocage.LGBMRegressor(n_estimators=10, boosting="dart", drop_rate=0.5)
    assert_allclose(model.fit(X, y + 100).predict(X) - 100, model.fit(X, y).predict(X), atol=1e-5)
