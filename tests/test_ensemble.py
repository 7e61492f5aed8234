"""scikit-learn's boosters under its names: their attributes and options, against its own."""

import pickle

import numpy as np
import pandas as pd
import pytest
import shap
from sklearn import ensemble, metrics
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import bocage
from bocage import ensemble as ours

rng = np.random.default_rng(0)
# Few values, so that bins lose nothing; but no two splits divide a node alike.
X = rng.integers(40, size=(2300, 3)) / 10.0
y = X[:, 0] + np.sin(2 * X[:, 1]) * X[:, 2] + rng.normal(size=2300)
grades = np.digitize(y, [1, 3])
weights = rng.uniform(1, 3, 2300)
TRAIN, TEST = slice(1500), slice(1500, None)


def both(name, **parameters):
    return [getattr(library, name)(**parameters) for library in (ours, ensemble)]


def answers(model, rows):
    return getattr(model, "predict_proba", model.predict)(rows)


def test_a_thing_has_one_class():
    assert ours.GradientBoostingClassifier is bocage.GBDTClassifier
    assert all(hasattr(ensemble, name) for name in ours.__all__)
    assert ours.RandomForestRegressor()  # though it has no length yet


@pytest.mark.parametrize("sample_weight", [None, weights], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("kind", "parameters", "target"),
    [
        ("Regressor", {}, y),
        ("Regressor", {"ccp_alpha": 0.03}, y),
        ("Regressor", {"init": LinearRegression()}, y),
        ("Classifier", {}, y > 2),
        ("Classifier", {"loss": "exponential", "init": LogisticRegression()}, y > 2),
        ("Classifier", {"ccp_alpha": 0.002, "tree_method": "hist"}, grades),
        ("Classifier", {"init": LogisticRegression()}, grades),
    ],
)
def test_gradient_boosting_has_scikit_learns_rounds(kind, parameters, target, sample_weight):
    shared = {name: value for name, value in parameters.items() if name != "tree_method"}
    mine, theirs = both("GradientBoosting" + kind, n_estimators=6, min_samples_leaf=30, **shared)
    mine.set_params(**parameters).fit(X, target, sample_weight)
    theirs.fit(X, target, sample_weight)
    mine = pickle.loads(pickle.dumps(mine))
    np.testing.assert_allclose(answers(mine, X), answers(theirs, X), atol=1e-5)
    np.testing.assert_allclose(mine.train_score_, theirs.train_score_, rtol=1e-5)
    np.testing.assert_allclose(answers(mine.init_, X), answers(theirs.init_, X), atol=1e-5)
    assert mine.estimators_.shape == theirs.estimators_.shape
    np.testing.assert_allclose(mine[-1, -1].predict(X), theirs[-1, -1].predict(X), atol=1e-4)
    assert not hasattr(mine, "oob_score_")


@pytest.mark.parametrize(
    ("loss", "measure"),
    [
        ("absolute_error", metrics.mean_absolute_error),
        ("quantile", lambda *pair, **named: metrics.mean_pinball_loss(*pair, alpha=0.9, **named)),
    ],
)
def test_the_training_score_is_the_loss_of_each_stage(loss, measure):
    model = ours.GradientBoostingRegressor(loss=loss, n_estimators=4).fit(X, y, weights)
    expected = [measure(y, stage, sample_weight=weights) for stage in model.staged_predict(X)]
    np.testing.assert_allclose(model.train_score_, expected, rtol=1e-6)


def test_confident_mistakes_count_in_full():
    wrong = np.where(y > 2, -60.0, 60.0)
    model = ours.GradientBoostingClassifier(n_estimators=1, learning_rate=0, init="zero")
    assert model.fit(X, y > 2, offset=wrong).train_score_[0] == pytest.approx(120)


@pytest.mark.parametrize("target", [y > 2, grades])
def test_rows_in_and_out_of_the_sample_add_up_to_all(target, tmp_path):
    model = ours.GradientBoostingClassifier(n_estimators=3, subsample=0.6, warm_start=True)
    model.fit(X, target).set_params(n_estimators=6).fit(X, target).save(tmp_path / "model")
    model = bocage.load(tmp_path / "model")
    share = np.array([trees[0].tree_.n_node_samples[0] for trees in model]) / len(X)
    factor = 2 if len(model.classes_) == 2 else 1
    expected = [factor * metrics.log_loss(target, each) for each in model.staged_predict_proba(X)]
    mixed = share * model.train_score_ + (1 - share) * model.oob_scores_
    np.testing.assert_allclose(mixed, expected, rtol=1e-6)
    np.testing.assert_allclose(model.oob_improvement_[1:], -np.diff(model.oob_scores_))
    assert model.oob_improvement_[0] > 0
    assert model.oob_score_ == model.oob_scores_[-1]


def test_a_monitor_sees_the_rounds_so_far_and_stops_the_fit():
    seen = []

    def monitor(number, model, data):
        seen.append((len(model), model.train_score_[number]))
        return number == 2

    model = ours.GradientBoostingRegressor().fit(X, y, monitor=monitor)
    assert seen == list(zip([1, 2, 3], model.train_score_, strict=True))


def test_init_never_sees_the_validation_rows_and_is_never_dropped(tmp_path):
    model = ours.GradientBoostingRegressor(init=KNeighborsRegressor(), n_iter_no_change=2)
    model.set_params(init__n_neighbors=9).fit(X, y)
    assert (model.init_.n_samples_fit_, model.init_.n_neighbors) == (2070, 9)
    *_, last = model.staged_predict(X)
    np.testing.assert_allclose(last, model.predict(X))
    for refused in (
        lambda: model.shap_values(X),
        lambda: model.export(tmp_path / "model.txt"),
        lambda: model.save(tmp_path / "model"),
        lambda: bocage.cv(model, X, y),
        lambda: partial_dependence(model, X, [0], method="recursion"),
    ):
        with pytest.raises(ValueError, match="init"):
            refused()


def test_shap_is_refused_the_exponential_loss_whose_start_it_would_double():
    model = ours.GradientBoostingClassifier(loss="exponential", n_estimators=2).fit(X, y > 3)
    assert model.init_.predict_proba(X[:1])[0, 1] == pytest.approx((y > 3).mean())
    with pytest.raises(ValueError, match="init"):
        shap.TreeExplainer(model)


@pytest.mark.parametrize(
    ("kind", "parameters", "target"),
    [
        ("Regressor", {"l2_regularization": 5}, y),
        ("Regressor", {"loss": "poisson", "interaction_cst": "pairwise"}, np.exp(y / 3).round()),
        ("Regressor", {"loss": "gamma", "interaction_cst": "no_interactions"}, np.exp(y / 6)),
        ("Classifier", {"scoring": "roc_auc"}, y > 2),
        ("Classifier", {"scoring": None}, y > 2),
        ("Classifier", {}, grades),
    ],
)
def test_histogram_boosting_has_scikit_learns_rounds_and_scores(kind, parameters, target):
    shape = {"max_leaf_nodes": 6, "min_samples_leaf": 60, "tol": 0.02, "n_iter_no_change": 3}
    mine, theirs = (
        model.fit(X[TRAIN], target[TRAIN], X_val=X[TEST], y_val=target[TEST])
        for model in both("HistGradientBoosting" + kind, early_stopping=True, **shape, **parameters)
    )
    assert mine.n_iter_ == theirs.n_iter_ < 100
    np.testing.assert_allclose(answers(mine, X[TRAIN]), answers(theirs, X[TRAIN]), atol=1e-4)
    np.testing.assert_allclose(mine.train_score_, theirs.train_score_, atol=1e-5)
    np.testing.assert_allclose(mine.validation_score_, theirs.validation_score_, atol=2e-3)


@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_histogram_boosting_has_scikit_learns_defaults(kind):
    mine, theirs = both("HistGradientBoosting" + kind)
    assert theirs.get_params().items() <= mine.get_params().items()


def test_only_large_tables_stop_early_by_themselves():
    model = ours.HistGradientBoostingRegressor(max_iter=3)
    assert (model.fit(X, y).do_early_stopping_, len(model.train_score_)) == (False, 0)
    table = pd.DataFrame({"x": np.arange(10_001.0), "shop": ["a", "b", "c"] * 3333 + ["a"] * 2})
    model.set_params(validation_fraction=500).fit(table, table["x"])
    assert (model.do_early_stopping_, len(model.validation_score_)) == (True, 4)
    assert model.trees_to_dataframe()["count"][0] == 9501
    assert model.is_categorical_.tolist() == [False, True]


def test_scores_go_on_after_a_warm_start_and_a_checkpoint(tmp_path):
    def model(rounds, **parameters):
        return ours.HistGradientBoostingRegressor(
            max_iter=rounds, early_stopping=True, **parameters
        )

    whole = model(6).fit(X, y)
    warm = model(3, warm_start=True).fit(X, y).set_params(max_iter=6, random_state=7).fit(X, y)
    for rounds in (4, 6):
        resumed = model(rounds).fit(
            X, y, callbacks=[bocage.callbacks.Checkpoint(tmp_path / "c", 2)]
        )
    for other in (warm, resumed):
        np.testing.assert_allclose(other.validation_score_, whole.validation_score_)
        np.testing.assert_allclose(other.train_score_, whole.train_score_, rtol=1e-6)


@parametrize_with_checks(
    [
        ours.HistGradientBoostingClassifier(max_iter=8, min_samples_leaf=1, n_jobs=1),
        ours.HistGradientBoostingRegressor(
            max_iter=8, min_samples_leaf=1, learning_rate=0.5, n_jobs=1
        ),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
