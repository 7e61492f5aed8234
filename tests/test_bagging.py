"""Bagging's own options, other base estimators, and scikit-learn's checks of the family."""

import pickle

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression, Perceptron, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import bocage
from bocage import BaggingClassifier, BaggingRegressor

X, y = load_iris(return_X_y=True)


def expected_failures(estimator):
    if not estimator.bootstrap:
        return {}
    reason = "Repeating a row changes the size of the bootstrap sample, as in scikit-learn."
    return {
        f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")
    }


@parametrize_with_checks(
    [
        getattr(bocage, prefix + kind)(n_estimators=5, n_jobs=1)
        for prefix in ("RandomForest", "ExtraTrees", "Bagging")
        for kind in ("Classifier", "Regressor")
    ]
    + [BaggingRegressor(Ridge(), 2), BaggingClassifier(LogisticRegression(), 2)],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_each_tree_has_its_own_features_and_rows():
    model = BaggingRegressor(n_estimators=30, max_features=2, max_samples=0.4, bootstrap=False)
    trees = model.fit(X, np.arange(150)).model_.ensemble.trees
    assert len({frozenset(tree.feature[tree.feature >= 0]) for tree in trees}) == 6
    assert {tree.count[0] for tree in trees} == {60}


def test_features_drawn_with_replacement_repeat():
    model = BaggingRegressor(n_estimators=200, bootstrap_features=True).fit(X, np.arange(150))
    used = [len(set(tree.feature[tree.feature >= 0])) for tree in model.model_.ensemble.trees]
    assert np.mean(used) == pytest.approx(4 * (1 - 0.75**4), abs=0.15)


@pytest.mark.parametrize("base", [SVC(), Perceptron()], ids=repr)
def test_other_estimators_vote_as_in_scikit_learn(base):
    parameters = {"max_features": 3, "max_samples": 0.5, "oob_score": True, "random_state": 4}
    parameters["n_estimators"] = 20
    ours = pickle.loads(pickle.dumps(BaggingClassifier(base, **parameters).fit(X, y)))
    theirs = ensemble.BaggingClassifier(base, **parameters).fit(X, y)
    np.testing.assert_array_equal(ours.predict_proba(X), theirs.predict_proba(X))
    assert ours.oob_score_ == theirs.oob_score_
    assert ours.score(X, y) == theirs.score(X, y)


@pytest.mark.parametrize("base", [DecisionTreeRegressor(), KNeighborsRegressor()], ids=repr)
def test_other_regressors_take_several_targets(base):
    Y = np.column_stack([y, X[:, 0]])
    ours = BaggingRegressor(base, random_state=1).fit(X, Y)
    theirs = ensemble.BaggingRegressor(base, random_state=1).fit(X, Y)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
    with pytest.raises(ValueError, match="oob_score with several targets"):
        ours.set_params(oob_score=True).fit(X, Y)


@pytest.mark.parametrize(
    ("kind", "base", "attribute"),
    [
        ("Regressor", DecisionTreeRegressor(), "oob_prediction_"),
        ("Classifier", DecisionTreeClassifier(), "oob_decision_function_"),
    ],
)
def test_rows_of_weight_zero_keep_their_numbers_for_other_estimators(kind, base, attribute):
    weights = np.arange(150) % 3
    kept = np.flatnonzero(weights)
    ours, theirs = (
        getattr(library, "Bagging" + kind)(base, 30, oob_score=True, random_state=1)
        for library in (bocage, ensemble)
    )
    ours.fit(X, np.where(weights, y, -999), weights)
    theirs.fit(X[kept], y[kept], sample_weight=weights[kept])
    np.testing.assert_array_equal(ours.estimators_samples_, kept[theirs.estimators_samples_])
    expected = getattr(theirs, "predict_proba", theirs.predict)(X)
    expected[kept] = getattr(theirs, attribute)
    np.testing.assert_array_equal(getattr(ours, attribute), expected)
    assert ours.oob_score_ == theirs.oob_score_


def test_the_base_estimator_may_change_between_fits():
    model = BaggingRegressor(Ridge(), warm_start=True).fit(X, y)
    assert len(model.set_params(n_estimators=12, estimator__alpha=2).fit(X, y).estimators_) == 12
    model.set_params(estimator=None).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), BaggingRegressor(None, 12).fit(X, y).predict(X))


def test_what_needs_trees_is_refused_for_other_estimators():
    with pytest.raises(ValueError, match="tree_method is for bocage's own trees"):
        BaggingRegressor(Ridge(), tree_method="hist").fit(X, y)
    with pytest.raises(ValueError, match="90% of sample_weight"):
        BaggingRegressor(Ridge()).fit(X, y, [1e6] + [1] * 149)
    with pytest.raises(AttributeError, match="holds Ridge"):
        BaggingRegressor(Ridge()).fit(X, y).shap_values(X)
