"""Importances and the table of nodes."""

import numpy as np
import pytest
from exchange_data import ROWS, frame, numbers, target
from sklearn.exceptions import NotFittedError

import bocage

FAMILIES = ["LGBMRegressor", "XGBRegressor", "GBDTRegressor", "RandomForestRegressor"]


def walk(table, row):
    """The leaf that a row reaches, read from the table alone."""
    node = table.loc[0]
    while node["left"] >= 0:
        value = row[node["feature"]]
        if value != value:
            side = node["missing"]
        elif node["categories"] is not None:
            side = "left" if value in node["categories"] else "right"
        else:
            side = "left" if value <= node["threshold"] else "right"
        node = table.loc[node[side]]
    return node


@pytest.mark.parametrize("family", FAMILIES)
def test_the_table_describes_the_trees_completely(family):
    X, y = frame()
    model = getattr(bocage, family)(n_estimators=3, max_depth=4).fit(X, y)
    trees = [tree.set_index("node") for _, tree in model.trees_to_dataframe().groupby("tree")]
    leaves = [[walk(tree, row) for tree in trees] for row in X[:25].to_dict("records")]
    np.testing.assert_array_equal(
        [[leaf.name for leaf in row] for row in leaves], model.apply(X[:25])
    )
    values = np.array([[leaf["value"] for leaf in row] for row in leaves])
    ensemble = model.model_.ensemble
    sums = values.mean(axis=1) if ensemble.average else values.sum(axis=1)
    np.testing.assert_allclose(ensemble.base_scores + sums, model.predict(X[:25]))
    for tree in trees:
        parents = tree.loc[tree["parent"][1:]]
        np.testing.assert_array_equal(parents["depth"] + 1, tree["depth"][1:])


def test_the_table_places_trees_and_lists_vector_leaves():
    X, signal = numbers()
    y = target(signal, "classes")
    roots = bocage.LGBMClassifier(n_estimators=2).fit(X, y).trees_to_dataframe().query("node == 0")
    assert roots["round"].tolist() == [0, 0, 0, 1, 1, 1]
    assert roots["output"].tolist() == [0, 1, 2, 0, 1, 2]
    assert (roots["count"] == ROWS).all()
    table = bocage.RandomForestClassifier(n_estimators=2).fit(X, y).trees_to_dataframe()
    np.testing.assert_allclose(np.sum(table["value"].dropna().tolist(), axis=1), 1)


def test_importances_of_a_stump_follow_from_the_data():
    X = np.column_stack([np.zeros(200), np.repeat([0, 1], 100)])
    model = bocage.LGBMRegressor(n_estimators=1).fit(X, 4.0 * X[:, 1])
    np.testing.assert_allclose(model.importances("gain"), [0, 200 * 2**2], rtol=1e-3)
    np.testing.assert_array_equal(model.importances("count"), [0, 1])
    np.testing.assert_allclose(model.importances("cover"), [0, 200])


def test_a_model_with_no_splits_has_no_importance():
    X, _ = numbers()
    model = bocage.RandomForestRegressor(n_estimators=2).fit(X, np.ones(ROWS))
    np.testing.assert_array_equal(model.feature_importances_, 0)


def test_wrong_use():
    with pytest.raises(NotFittedError):
        bocage.LGBMRegressor().importances()
    linear = bocage.XGBRegressor(booster="gblinear", n_estimators=2).fit(*numbers())
    with pytest.raises(ValueError, match="no trees"):
        linear.trees_to_dataframe()
    with pytest.raises(ValueError, match="'gains'"):
        linear.importances("gains")
