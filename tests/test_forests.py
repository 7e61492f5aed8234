"""Forests and bagged trees against scikit-learn, formulas and themselves."""

import numpy as np
import pandas as pd
import pytest
from conftest import model_bytes
from scipy import sparse
from sklearn import ensemble
from sklearn.datasets import load_diabetes, load_digits, make_friedman1
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import bocage
from bocage import RandomForestClassifier, RandomForestRegressor

PREFIXES = ["RandomForest", "ExtraTrees", "Bagging"]
ONE_FULL_TREE = {"n_estimators": 1, "bootstrap": False, "max_features": None}


def table(rows=600, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 5)).astype(np.float32)
    return X, X[:, 0] + np.sin(2 * X[:, 1]) * X[:, 2] + 0.3 * random.normal(size=rows)


def target_for(criterion, y, columns):
    y = y if columns == 1 else np.column_stack([y, np.abs(y)])
    if criterion in ("gini", "entropy"):
        return np.digitize(y, [0.3, 1])
    return np.exp(y / 2) if criterion == "poisson" else y


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "poisson"])
@pytest.mark.parametrize(
    "limits",
    [
        {"max_depth": 4, "min_samples_leaf": 12},
        {"max_leaf_nodes": 9},
        {"min_samples_split": 0.2, "min_weight_fraction_leaf": 0.03},
        {"min_impurity_decrease": 0.008},
        {"ccp_alpha": 0.008},
    ],
    ids=lambda limits: next(iter(limits)),
)
def test_one_tree_on_all_rows_is_scikit_learns(criterion, columns, limits):
    X, y = table()
    y = target_for(criterion, y, columns)
    weights = np.random.default_rng(1).uniform(0.5, 2, len(y))
    ours, theirs, method = (
        (RandomForestClassifier, DecisionTreeClassifier, "predict_proba")
        if y.dtype.kind == "i"
        else (RandomForestRegressor, DecisionTreeRegressor, "predict")
    )
    ours = ours(criterion=criterion, **ONE_FULL_TREE, **limits).fit(X, y, weights)
    theirs = theirs(criterion=criterion, random_state=0, **limits).fit(X, y, weights)
    assert theirs.get_n_leaves() > 3
    np.testing.assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-6)


@pytest.mark.parametrize("tree_method", ["exact", "hist"])
@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("Classifier", lambda: load_digits(return_X_y=True)),
        ("Regressor", lambda: load_diabetes(return_X_y=True)),
        ("Regressor", lambda: make_friedman1(1500, 6, noise=1, random_state=0)),
    ],
    ids=["digits", "diabetes", "friedman"],
)
def test_scores_are_level_with_scikit_learns(kind, data, prefix, tree_method):
    X, y = data()

    def scores(library, **parameters):
        make = getattr(library, prefix + kind)
        models = (make(n_estimators=30, random_state=seed, **parameters) for seed in range(4))
        return [model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) for model in models]

    ours, theirs = scores(bocage, tree_method=tree_method, n_jobs=1), scores(ensemble)
    assert np.mean(ours) >= np.mean(theirs) - 0.02


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("tree_method", ["exact", "hist"])
def test_threads_storage_and_warm_starts_leave_the_model_unchanged(prefix, tree_method):
    X, y = table(1500)
    X[X < 0.5] = 0
    X[:, 4] *= X[:, 4] > 1.5
    X[::7, 1] = np.nan
    weights = np.exp(X[:, 0])

    def forest(n_estimators=9, **parameters):
        make = getattr(bocage, prefix + "Regressor")
        parameters |= {"bootstrap": True, "oob_importance": True}
        if tree_method == "hist":
            parameters["max_bins"] = 32
        return make(n_estimators=n_estimators, tree_method=tree_method, **parameters)

    expected = model_bytes(forest(n_jobs=1).fit(X, y, weights))
    assert model_bytes(forest(n_jobs=7).fit(X, y, weights)) == expected
    assert model_bytes(forest().fit(sparse.csr_array(X), y, weights)) == expected
    warm = forest(4, warm_start=True).fit(X, y, weights)
    assert model_bytes(warm.set_params(n_estimators=9).fit(X, y, weights)) == expected


def test_exact_and_hist_forests_agree_when_every_value_has_its_own_bin():
    X, y = table()
    X = np.round(X * 20)
    exact, hist = (RandomForestRegressor(5, tree_method=m).fit(X, y) for m in ("exact", "hist"))
    np.testing.assert_array_equal(exact.apply(X), hist.apply(X))


def test_hist_uses_no_more_bins_than_it_is_given():
    X, y = table()
    model = RandomForestRegressor(tree_method="hist", max_bins=7, **ONE_FULL_TREE)
    assert len(np.unique(model.fit(X[:, :1], y).predict(X[:, :1]))) == 7


def test_a_limit_on_bins_without_bins_is_pointed_out():
    with pytest.warns(UserWarning, match="tree_method='hist'"):
        RandomForestRegressor(1, max_bins=7).fit(*table(20))


def test_an_outlier_costs_the_other_rows_no_precision():
    X, y = table()
    y[0] = 1e18
    np.testing.assert_array_equal(RandomForestRegressor(**ONE_FULL_TREE).fit(X, y).predict(X), y)


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_the_targets_unit_does_not_matter(unit):
    X, y = table()
    plain, scaled = (RandomForestRegressor(3, max_depth=4).fit(X, y * u) for u in (1, unit))
    np.testing.assert_allclose(scaled.predict(X) / unit, plain.predict(X))
    np.testing.assert_allclose(scaled.feature_importances_, plain.feature_importances_, atol=1e-6)


def test_a_split_of_no_gain_opens_the_way_to_xor():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (5, 1))
    y = X[:, 0] ^ X[:, 1]
    assert RandomForestClassifier(**ONE_FULL_TREE).fit(X, y).score(X, y) == 1


def test_constant_features_do_not_end_a_nodes_search():
    X, y = table(100)
    X = np.column_stack([np.ones((100, 30)), X[:, 0]])
    model = RandomForestRegressor(1, bootstrap=False, max_features=1).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), y)


def test_a_tree_may_be_thousands_of_levels_deep():
    X = np.arange(5000.0)[:, np.newaxis]
    y = np.arange(5000) % 2
    assert RandomForestClassifier(**ONE_FULL_TREE).fit(X, y).score(X, y) == 1


def test_one_split_parts_any_two_sets_of_categories():
    codes = np.arange(3000) % 300
    X, y = pd.DataFrame({"town": codes.astype(str)}), codes % 3 == 0
    assert RandomForestClassifier(max_depth=1, **ONE_FULL_TREE).fit(X, y).score(X, y) == 1


def test_a_column_of_ids_does_not_crowd_out_a_useful_one():
    X, y = table(1000)
    frame = pd.DataFrame({"useful": X[:, 0], "id": pd.Categorical(np.arange(1000))})
    model = RandomForestRegressor(10, max_depth=2).fit(frame, y)
    assert model.feature_importances_[0] > 0.9


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "poisson"])
@pytest.mark.parametrize("prefix", PREFIXES[:2])
def test_monotone_constraints_hold_everywhere(prefix, criterion):
    X, y = table()
    X[::9, 0] = np.nan
    is_class = criterion in ("gini", "entropy")
    make = getattr(bocage, prefix + ("Classifier" if is_class else "Regressor"))
    model = make(5, criterion=criterion, monotonic_cst=[1, -1, 0, 0, 0])
    model.fit(X, y > 0 if is_class else np.exp(y))
    for feature, sign in enumerate([1, -1]):
        grid = np.repeat(X[:40], 50, axis=0)
        grid[:, feature] = np.tile(np.linspace(-3, 3, 50), 40)
        values = model.predict_proba(grid)[:, 1] if is_class else model.predict(grid)
        steps = sign * np.diff(values.reshape(40, 50))
        assert steps.min() >= 0 < steps.max()


@pytest.mark.parametrize(
    ("class_weight", "share"),
    [(None, 0.1), ("balanced", 0.5), ("balanced_subsample", 0.5), ({0: 1, 1: 27}, 0.75)],
)
def test_class_weights_set_the_classes_shares(class_weight, share):
    X, y = np.zeros((1000, 1)), np.arange(1000) % 10 == 0
    model = RandomForestClassifier(40, class_weight=class_weight).fit(X, y.astype(int))
    assert model.predict_proba(X[:1])[0, 1] == pytest.approx(share, abs=0.01)


def test_a_very_heavy_row_keeps_its_weight_without_filling_the_bags():
    y = np.arange(400.0) == 0
    model = RandomForestRegressor(50).fit(np.zeros((400, 1)), y, np.where(y, 3591, 1))
    assert model.predict([[0]])[0] == pytest.approx(0.9, abs=0.01)
    assert min(tree.count[0] for tree in model.model_.ensemble.trees) > 150


@pytest.mark.parametrize(
    ("max_samples", "draws"), [(None, 600), (50, 50), (0.25, 150), (2.0, 1200)]
)
def test_max_samples_is_the_weight_of_each_bag(max_samples, draws):
    model = RandomForestRegressor(3, max_samples=max_samples).fit(*table())
    assert [tree.hessian[0] for tree in model.model_.ensemble.trees] == [draws] * 3


def test_the_estimators_average_to_the_forest():
    X, y = table()
    model = RandomForestRegressor(4).fit(X, y)
    members = [member.predict(X) for member in model.estimators_]
    np.testing.assert_allclose(np.mean(members, axis=0), model.predict(X))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"criterion": "median"}, "absolute_error"),
        ({"criterion": "gini"}, "criterion must be"),
        ({"criterion": "poisson"}, "no negative value"),
        ({"max_samples": 10, "bootstrap": False}, "max_samples needs bootstrap"),
        ({"max_samples": 10**12}, "max_samples must be"),
        ({"oob_score": True, "bootstrap": False}, "bootstrap=True"),
        ({"min_samples_leaf": 0}, "min_samples_leaf must be"),
        ({"tree_method": "approx"}, "tree_method must be"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        RandomForestRegressor(**parameters).fit(*table(20))


def test_monotone_constraints_are_refused_for_three_classes():
    X, _ = table(30)
    with pytest.raises(ValueError, match="one of two classes"):
        RandomForestClassifier(monotonic_cst=[1, 0, 0, 0, 0]).fit(X, np.arange(30) % 3)


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_dataset_gives_the_model_of_its_parts(prefix):
    (X, y), family = table(100), getattr(bocage, f"{prefix}Regressor")
    X, weights = X.round(), np.arange(100) % 3
    expected = family(n_estimators=3, categorical_features=[0]).fit(X, y, weights).predict(X)
    data = bocage.Dataset(X, y, weights, categorical_feature=[0])
    np.testing.assert_array_equal(family(n_estimators=3).fit(data).predict(X), expected)
    with pytest.raises(ValueError, match="offsets"):
        family().fit(bocage.Dataset(X, y, offset=y))


def test_a_subclass_with_other_parameters_lists_its_trees():
    class Small(RandomForestRegressor):
        def __init__(self, trees=3):
            self.trees = trees
            super().__init__(n_estimators=trees)

    X, y = table(100)
    model = Small().fit(X, y)
    means = np.mean([tree.predict(X) for tree in model.estimators_], axis=0)
    np.testing.assert_allclose(means, model.predict(X), atol=1e-6)
