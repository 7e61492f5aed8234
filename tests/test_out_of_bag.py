"""What a forest derives from its bags: out-of-bag results and quantiles."""

import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error, r2_score

from bocage import BaggingClassifier, RandomForestClassifier, RandomForestRegressor, _core, load


def table(rows=300):
    random = np.random.default_rng(0)
    X = random.uniform(size=(rows, 3))
    return X, 3 * X[:, 0] + (0.2 + X[:, 1]) * random.normal(size=rows)


def bags(model, rows):
    bag = _core.BagConfig()
    bag.draws = rows
    return np.array([bag.counts(rows, tree) for tree in range(model.n_estimators)])


def test_a_row_is_predicted_by_the_trees_that_did_not_see_it():
    X, y = table()
    model = RandomForestRegressor(30, oob_score=True).fit(X, y)
    predictions = np.array([tree.predict(X) for tree in model.estimators_])
    # A full tree returns the exact target of the rows that it saw, and of no others.
    expected = np.average(predictions, axis=0, weights=predictions != y)
    np.testing.assert_allclose(model.oob_prediction_, expected)
    assert model.oob_score_ == pytest.approx(r2_score(y, expected))
    model.set_params(oob_score=mean_absolute_error).fit(X, y)
    assert model.oob_score_ == pytest.approx(np.abs(y - expected).mean())


@pytest.mark.parametrize("make", [RandomForestClassifier, BaggingClassifier])
def test_the_out_of_bag_accuracy_is_that_of_new_rows(make):
    X, y = table(4000)
    labels = np.array(["low", "middle", "high"])[np.digitize(y, [1, 2])]
    model = make(n_estimators=30, oob_score=True).fit(X[:2000], labels[:2000])
    assert model.oob_score_ == pytest.approx(model.score(X[2000:], labels[2000:]), abs=0.04)
    np.testing.assert_allclose(model.oob_decision_function_.sum(axis=1), 1)


def test_rows_in_every_bag_have_no_prediction_and_rows_in_none_have_the_forests():
    X, y = table()
    with pytest.warns(UserWarning, match="in the bag of every tree"):
        model = RandomForestRegressor(2, oob_score=True).fit(X, y, np.arange(300) >= 100)
    np.testing.assert_array_equal(model.oob_prediction_[:100], model.predict(X[:100]))
    np.testing.assert_array_equal(np.isnan(model.oob_prediction_[100:]), bags(model, 200).all(0))
    assert np.isfinite(model.oob_score_)


def test_several_targets_stack_their_probabilities_on_the_last_axis():
    X, y = table()
    Y = np.column_stack([y > 1, np.digitize(y, [1, 2])])
    model = RandomForestClassifier(30, oob_score=True).fit(X, Y)
    unseen = bags(model, len(y)) == 0
    assert model.oob_decision_function_.shape == (300, 3, 2)
    for target, classes in enumerate([2, 3]):
        shares = np.array([tree.predict_proba(X)[target] for tree in model.estimators_])
        expected = np.einsum("tr,trc->rc", unseen / unseen.sum(axis=0), shares)
        np.testing.assert_allclose(model.oob_decision_function_[:, :classes, target], expected)
    assert not model.oob_decision_function_[:, 2, 0].any()


@pytest.mark.parametrize(
    ("make", "parameters", "answer"),
    [
        (RandomForestRegressor, {"quantile_forest": True}, lambda m, X: m.predict_quantiles(X)),
        (RandomForestRegressor, {}, lambda m, X: m.oob_prediction_),
        (RandomForestClassifier, {}, lambda m, X: m.oob_decision_function_),
        (RandomForestClassifier, {}, lambda m, X: m.n_classes_),
    ],
)
def test_an_answer_reads_the_model_once_so_that_a_refit_cannot_mix_two(make, parameters, answer):
    reads = []

    class Watched(make):
        def __getattribute__(self, name):
            reads.append(name)
            return super().__getattribute__(name)

    X, y = table()
    model = Watched(30, oob_score=True, **parameters).fit(X, y > 1)
    reads.clear()
    answer(model, X)
    assert reads.count("model_") == 1


def test_a_warm_start_on_other_rows_has_no_out_of_bag_score():
    X, y = table()
    model = RandomForestRegressor(30, oob_score=True, warm_start=True).fit(X[:150], y[:150])
    with pytest.raises(ValueError, match="same rows"):
        model.set_params(n_estimators=40).fit(X[150:], y[150:])
    assert len(model.set_params(oob_score=False).fit(X[150:], y[150:]).estimators_) == 40


def test_permutation_importance_does_not_favour_a_many_valued_column():
    random = np.random.default_rng(0)
    flag, noise = random.integers(2, size=2000), random.normal(size=2000)
    y = flag + random.normal(size=2000)
    model = RandomForestRegressor(200, oob_importance=True).fit(np.column_stack([flag, noise]), y)
    assert model.feature_importances_[1] > model.feature_importances_[0]
    # Shuffling a feature adds twice the variance that it explains.
    np.testing.assert_allclose(model.oob_importances_, [2 * flag.var(), 0], atol=0.1)


def test_quantiles_are_those_of_the_targets_that_share_a_leaf(tmp_path):
    X, y = table()
    Y = np.column_stack([y, -(y**2)])
    model = RandomForestRegressor(7, min_samples_leaf=8, quantile_forest=True).fit(X, Y)
    new, levels = X[:20] + 0.01, [0, 0.101, 0.503, 0.907, 1]
    counts, leaves = bags(model, len(y)), model.apply(X).T
    expected = []
    for reached in model.apply(new):
        shared = counts * (leaves == reached[:, np.newaxis])
        weights = (shared / shared.sum(axis=1, keepdims=True)).mean(axis=0)
        for column in Y.T:
            order = [row for row in np.argsort(column) if weights[row] > 0]
            places = np.searchsorted(np.cumsum(weights[order]), np.array(levels) - 1e-9)
            expected.append(column[order][places])
    model.save(tmp_path / "model")
    found = load(tmp_path / "model").predict_quantiles(new, levels)
    np.testing.assert_array_equal(found, np.reshape(expected, (20, 2, 5)))


def test_quantiles_cover_new_targets():
    X, y = table(6000)
    model = RandomForestRegressor(30, min_samples_leaf=20, quantile_forest=True)
    found = model.fit(X[:3000], y[:3000]).predict_quantiles(X[3000:], [0.1, 0.5, 0.9])
    np.testing.assert_allclose((y[3000:, np.newaxis] <= found).mean(0), [0.1, 0.5, 0.9], atol=0.03)
    assert model.predict_quantiles(X[:4], 0.5).shape == (4,)
    assert model.predict_quantiles(X[:0]).shape == (0, 3)
    with pytest.raises(ValueError, match="from 0 to 1"):
        model.predict_quantiles(X, [50])
    with pytest.raises(ValueError, match="quantile_forest=True"):
        RandomForestRegressor(1).fit(X, y).predict_quantiles(X)
