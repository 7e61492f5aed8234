"""`estimators_`, paths and bags, and the tools that read them: scikit-learn's and shap."""

import pickle

import numpy as np
import pandas as pd
import pytest
import shap
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.inspection import partial_dependence

import bocage
from bocage import ensemble as ours

rng = np.random.default_rng(0)
X = rng.normal(size=(300, 4))
y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=300) / 3
labels = np.array(["low", "mid", "top"])[np.digitize(y, [-0.5, 0.5])]
weights = rng.integers(4, size=300)
gappy = np.where(rng.random(X.shape) < 0.1, np.nan, X)
frame = pd.DataFrame({"x": X[:, 0], "shop": pd.Categorical(np.digitize(X[:, 1], [-1, 0, 1]) * 10)})
by_shop = X[:, 0] + 3 * (frame["shop"] == 10).to_numpy()
STUMPS = {"n_estimators": 1, "bootstrap": False, "max_depth": 2, "max_features": None}


def in_preorder(nodes, node=0):
    left, right = nodes.children_left[node], nodes.children_right[node]
    return [node] if left < 0 else [node, *in_preorder(nodes, left), *in_preorder(nodes, right)]


@pytest.mark.parametrize(
    ("kind", "criterion", "target"),
    [
        ("Regressor", "squared_error", y),
        ("Regressor", "squared_error", np.column_stack([y, X[:, 3]]) * 1e6),
        ("Regressor", "poisson", np.exp(y / 2).round()),
        ("Classifier", "gini", labels),
        ("Classifier", "entropy", np.column_stack([np.digitize(y, [-1, 1]), X[:, 3] > 0])),
    ],
)
def test_a_tree_has_the_arrays_of_scikit_learns(kind, criterion, target):
    first, second = (
        getattr(library, "RandomForest" + kind)(criterion=criterion, **STUMPS)
        .fit(X, target, weights + 1)[0]
        .tree_
        for library in (ours, ensemble)
    )
    for name in ("feature", "threshold", "value", "impurity", "n_node_samples"):
        found = getattr(first, name)[in_preorder(first)]
        np.testing.assert_allclose(found, getattr(second, name), rtol=1e-5, atol=1e-6)
    assert first.weighted_n_node_samples[0] == (weights + 1).sum()


def test_scikit_learn_draws_and_prints_the_trees():
    mine, theirs = (each.RandomForestRegressor(**STUMPS).fit(X, y) for each in (ours, ensemble))
    assert tree.export_text(mine[0]) == tree.export_text(theirs[0])
    forest = ours.ExtraTreesClassifier(2, max_depth=2).fit(X, labels)
    assert "class = top" in tree.export_graphviz(forest[1], class_names=forest.classes_)
    boxes = tree.plot_tree(forest[0], filled=True, ax=FigureCanvasAgg(Figure()).figure.subplots())
    assert sum("samples" in box.get_text() for box in boxes) == forest[0].tree_.node_count


@pytest.mark.parametrize("converts", [False, True])
def test_paths_and_leaves_agree_with_the_trees_own_walk(converts):
    model = (ensemble if converts else ours).RandomForestClassifier(3).fit(gappy, labels)
    model = bocage.convert(model)
    paths, starts = model.decision_path(gappy)
    rounded = gappy.astype(np.float32)
    assert len(model) == len(starts) - 1 == 3
    for number, member in enumerate(model):
        np.testing.assert_array_equal(model.apply(gappy)[:, number], member.tree_.apply(rounded))
        own = paths[:, starts[number] : starts[number + 1]]
        assert (own != member.tree_.decision_path(rounded)).nnz == 0
    votes = np.mean([member.predict_proba(gappy) for member in model], axis=0)
    np.testing.assert_allclose(votes, model.predict_proba(gappy))
    assert set(model[0].predict(X)) == {0, 1, 2}


@pytest.mark.parametrize("sample_weight", [None, weights])
def test_each_tree_was_grown_on_the_rows_and_columns_that_it_names(sample_weight):
    model = ours.BaggingRegressor(None, 2, max_samples=100, max_features=2, warm_start=True)
    model.fit(X, y, sample_weight).set_params(n_estimators=4, max_samples=50, max_features=3)
    model = pickle.loads(pickle.dumps(model.fit(X, y, sample_weight)))
    assert [len(rows) for rows in model.estimators_samples_] == [100, 100, 50, 50]
    parts = list(zip(model, model.estimators_samples_, model.estimators_features_, strict=True))
    for member, rows, columns in parts:
        np.testing.assert_array_equal(member.predict(X[rows][:, columns]), y[rows])
        assert member.tree_.value[0, 0, 0] == pytest.approx(y[rows].mean())
    means = np.mean([member.predict(X[:, columns]) for member, _, columns in parts], axis=0)
    np.testing.assert_allclose(means, model.predict(X))


def test_a_file_keeps_the_bags_but_not_the_weights(tmp_path):
    model = ours.RandomForestRegressor(2).fit(X, y)
    model.save(tmp_path / "model")
    loaded = bocage.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.estimators_samples_, model.estimators_samples_)
    np.testing.assert_array_equal(loaded[0].tree_.impurity, model[0].tree_.impurity)
    model.fit(X, y, weights).save(tmp_path / "model")
    with pytest.raises(AttributeError, match="by save if rows had weights"):
        bocage.load(tmp_path / "model").estimators_samples_  # noqa: B018


def test_forests_are_cut_and_joined_by_assigning_their_trees():
    first, second = (ours.RandomForestClassifier(3, random_state=seed) for seed in (1, 2))
    expected = first.fit(X, labels).predict_proba(X) + second.fit(X, labels).predict_proba(X)
    first.estimators_ += second.estimators_
    np.testing.assert_allclose(first.predict_proba(X), expected / 2)
    first.estimators_ = first.estimators_[3:]
    np.testing.assert_array_equal(first.predict(X), second.predict(X))
    with pytest.raises(TypeError, match="Assign a new list"):
        first.estimators_.pop()
    with pytest.raises(ValueError, match="same columns, levels and classes"):
        first.estimators_ += clone(second).fit(X, np.char.upper(labels)).estimators_


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (ours.RandomForestRegressor(3, max_depth=5), y),
        (ours.RandomForestClassifier(3, max_depth=5), labels),
        (ours.ExtraTreesRegressor(3, max_depth=5), np.column_stack([y, -y])),
        (ours.ExtraTreesClassifier(3, max_depth=5), y > 0),
        (ours.GradientBoostingRegressor(n_estimators=9, loss="huber", subsample=0.5), y),
        (ours.GradientBoostingClassifier(n_estimators=9), y > 1),
        (ours.HistGradientBoostingRegressor("poisson", max_iter=9), np.exp(y)),
        (ours.HistGradientBoostingClassifier(max_iter=9), y > 1),
        (ours.HistGradientBoostingClassifier(max_iter=5), labels),
    ],
    ids=lambda each: type(each).__name__,
)
def test_shaps_tree_explainer_gives_our_own_values(model, target):
    explainer = shap.TreeExplainer(model.fit(gappy, target, weights))
    np.testing.assert_allclose(explainer.shap_values(gappy), model.shap_values(gappy), atol=1e-6)
    np.testing.assert_allclose(explainer.expected_value, model.expected_value_, atol=1e-6)
    against = shap.TreeExplainer(model, gappy[:20]).shap_values(gappy[20:40])
    expected = model.shap_values(gappy[20:40], background=gappy[:20])
    np.testing.assert_allclose(against, expected, atol=1e-6)


@pytest.mark.parametrize("name", ["RandomForest", "GradientBoosting", "HistGradientBoosting"])
def test_shap_is_refused_the_trees_that_it_would_misread(name):
    model = getattr(ours, name + "Regressor")(n_estimators=2)
    for table in (frame, frame.assign(shop=frame["shop"].cat.as_ordered())):
        with pytest.raises(ValueError, match="column 'shop', which holds categories"):
            shap.TreeExplainer(model.fit(table, by_shop))
    seconds = 1.7e9 + np.arange(300.0)[:, None]
    with pytest.raises(ValueError, match="equal as float32"):
        shap.TreeExplainer(model.fit(seconds, np.arange(300) > 100))


@pytest.mark.parametrize(
    ("name", "parameters", "target"),
    [
        ("RandomForestRegressor", STUMPS, y),
        ("GradientBoostingClassifier", {"n_estimators": 3, "max_depth": 2}, y > 0),
        ("HistGradientBoostingClassifier", {"max_iter": 3, "max_depth": 2}, labels),
    ],
)
def test_partial_dependence_is_that_of_scikit_learn(name, parameters, target):
    table = X.round(1)
    first, second = (
        partial_dependence(
            getattr(library, name)(**parameters).fit(table, target),
            table,
            [2, 0],
            custom_values={2: np.unique(table[:, 2])[::9], 0: np.unique(table[:, 0])[::7]},
        )["average"]
        for library in (ours, ensemble)
    )
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_partial_dependence_reads_levels_by_value():
    model = ours.RandomForestRegressor(5).fit(frame, by_shop)
    curve = partial_dependence(model, frame, ["shop"], categorical_features=["shop"])
    np.testing.assert_allclose(curve["average"][0], 3 * (curve["grid_values"][0] == 10), atol=0.4)
