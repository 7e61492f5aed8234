"""One tree for all outputs: its leaves against a formula, and its models against scalar trees."""

import numpy as np
import pytest
from boosting_data import as_classes, fingerprint, smooth_table
from numpy.testing import assert_allclose
from scipy import sparse, special
from sklearn.metrics import log_loss, mean_pinball_loss

import bocage

VECTOR = {"multi_strategy": "multi_output_tree", "n_jobs": 1}
X, SIGNAL = smooth_table(rows=603)  # no whole number of vectors
COLUMNS = np.column_stack([SIGNAL, X[:, 3] ** 2, 50 * X[:, 1]])
WEIGHT = np.random.default_rng(1).uniform(0.5, 3, len(X))


def derivatives(kind, y, raw):
    if kind == "columns":
        return raw - y, np.ones_like(raw)
    if kind == "labels":
        p = special.expit(raw)
        return p - y, p * (1 - p)
    p = special.softmax(raw, axis=1)
    return p - np.eye(raw.shape[1])[y], 2 * p * (1 - p)


def leaves_and_rows(model, index):
    """Each leaf's values, and which training rows it holds."""
    tree, nodes = model.model_.ensemble.trees[index], model.apply(X).reshape(len(X), -1)[:, index]
    values = tree.values.reshape(-1, tree.width)
    return [(values[tree.child[node]], nodes == node) for node in np.unique(nodes).astype(int)]


@pytest.mark.parametrize("method", ["hist", "exact"])
@pytest.mark.parametrize(
    ("kind", "y"),
    [
        ("columns", COLUMNS),
        ("labels", (COLUMNS > 0.5).astype(int)),
        *(("classes", as_classes(SIGNAL, count)) for count in (3, 8, 37)),
    ],
)
def test_each_leaf_takes_newtons_step_for_each_output(kind, y, method):
    estimator = bocage.XGBRegressor if kind == "columns" else bocage.XGBClassifier
    model = estimator(
        n_estimators=4, max_depth=3, reg_alpha=0.2, reg_lambda=0.5, tree_method=method, **VECTOR
    ).fit(X, y, sample_weight=WEIGHT)
    ensemble = model.model_.ensemble
    assert len(ensemble.trees) == ensemble.rounds == 4
    raw = np.tile(ensemble.base_scores, (len(X), 1))
    for index in range(4):
        gradients, hessians = derivatives(kind, y, raw)
        leaves = leaves_and_rows(model, index)
        assert len(leaves) > 3
        for values, rows in leaves:
            total = WEIGHT[rows] @ gradients[rows]
            shrunk = np.sign(total) * np.maximum(np.abs(total) - 0.2, 0)
            step = -shrunk / (WEIGHT[rows] @ hessians[rows] + 0.5)
            assert_allclose(
                values, 0.3 * (step if kind == "columns" else step.clip(-4, 4)), atol=1e-5
            )
            raw[rows] += values
    assert_allclose(model.predict(X, output_margin=True), raw, atol=1e-9)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"path_smooth": 30},
        {"subsample": 0.5},
        {"objective": "l1"},
        {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0},
        {"boosting_type": "rf", "subsample": 0.5},
    ],
)
def test_copies_of_one_target_get_the_model_of_that_target(parameters):
    settings = {"n_estimators": 5, "num_leaves": 5, **parameters}
    alone = bocage.LGBMRegressor(**settings).fit(X, SIGNAL).predict(X)
    copies = bocage.LGBMRegressor(**settings, **VECTOR).fit(X, np.column_stack([SIGNAL, SIGNAL]))
    assert_allclose(copies.predict(X), np.column_stack([alone, alone]), atol=1e-5)


def test_one_output_gets_the_ordinary_model():
    plain, vector = (bocage.XGBClassifier(n_estimators=3, **each) for each in ({}, VECTOR))
    assert fingerprint(plain.fit(X, SIGNAL > 0)) == fingerprint(vector.fit(X, SIGNAL > 0))


def test_a_targets_units_change_nothing_else():
    units = np.array([2.0**-200, 1, 2.0**200])
    plain, scaled = (
        bocage.LGBMRegressor(n_estimators=20, **VECTOR).fit(X, y).predict(X)
        for y in (COLUMNS, COLUMNS * units)
    )
    assert_allclose(scaled / units, plain, atol=1e-9)


def wide_table(rows=4000):
    random = np.random.default_rng(0)
    return random.normal(size=(rows, 8)), random, slice(rows // 2), slice(rows // 2, None)


def test_unrelated_targets_are_all_learnt_beside_constant_and_noiseless_ones():
    X, random, train, test = wide_table()
    noisy = np.sin(2 * X[:, :4]) + random.normal(0, 0.3, (len(X), 4))
    y = np.column_stack([noisy * [1e-3, 1, 1e3, 1e6], np.full(len(X), 0.1), np.floor(4 * X[:, 5])])
    predicted = bocage.XGBRegressor(**VECTOR).fit(X[train], y[train]).predict(X[test])
    errors = np.sqrt(np.mean((predicted - y[test]) ** 2, axis=0))
    assert (errors < [0.4e-3, 0.4, 0.4e3, 0.4e6, 1e-12, 0.8]).all()


@pytest.mark.parametrize("learning_rate", [0.1, 0.5])
def test_rare_classes_do_not_make_the_steps_explode(learning_rate):
    X, random, train, test = wide_table()
    shares = 0.7 ** np.arange(15)
    y = random.choice(15, len(X), p=shares / shares.sum())
    y[:15] = np.arange(15)
    X += random.normal(size=(15, 8))[y]
    settings = {"learning_rate": learning_rate, "n_estimators": int(5 / learning_rate), "n_jobs": 1}
    scalar = bocage.LGBMClassifier(**settings, reg_lambda=1)
    losses = [
        log_loss(y[test], model.fit(X[train], y[train]).predict_proba(X[test]), labels=range(15))
        for model in (scalar, bocage.LGBMClassifier(**settings | VECTOR))
    ]
    assert losses[1] < 1.1 * losses[0]


@pytest.mark.parametrize("estimator", [bocage.LGBMRegressor, bocage.XGBRegressor])
def test_quantiles_are_as_good_as_with_a_tree_for_each(estimator):
    X, random, train, test = wide_table()
    y, levels = X[:, 0] + np.exp(X[:, 1] / 2) * random.normal(size=len(X)), [0.1, 0.5, 0.9]
    name = "alpha" if estimator is bocage.LGBMRegressor else "quantile_alpha"
    settings = {"objective": "quantile", name: levels, "n_estimators": 40, "n_jobs": 1}
    losses = []
    for model in (estimator(**settings), estimator(**settings | VECTOR)):
        predicted = model.fit(X[train], y[train]).predict(X[test]).T
        losses.append([mean_pinball_loss(y[test], predicted[k], alpha=levels[k]) for k in range(3)])
    assert (np.divide(losses[1], losses[0]) < 1.04).all()


def test_each_tree_of_a_forest_has_its_own_sketch():
    forest = bocage.XGBRegressor(n_estimators=1, num_parallel_tree=20, max_depth=1, **VECTOR)
    trees = forest.fit(X, X[:, :3]).model_.ensemble.trees
    assert {tree.feature[0] for tree in trees} == {0, 1, 2}


@pytest.mark.parametrize("sampling", [{}, {"boosting_type": "goss", "learning_rate": 0.5}])
def test_validation_reports_the_loss_of_the_predictions(sampling):
    y = as_classes(SIGNAL, 11)
    model = bocage.LGBMClassifier(n_estimators=500, early_stopping_rounds=3, **sampling, **VECTOR)
    model.fit(X[:400], y[:400], eval_set=[(X[400:], y[400:])])
    staged = [log_loss(y[400:], each) for each in model.staged_predict_proba(X[400:])]
    assert 1 < len(staged) == model.best_iteration_ < 500
    assert_allclose(model.evals_result_["valid_0"]["multi_logloss"][: len(staged)], staged)


@pytest.mark.parametrize("y", [COLUMNS, as_classes(SIGNAL, 5)], ids=["columns", "classes"])
def test_a_continued_fit_is_the_unbroken_one(y):
    estimator = bocage.LGBMRegressor if y.ndim == 2 else bocage.LGBMClassifier
    half, whole = (estimator(n_estimators=count, **VECTOR).fit(X, y) for count in (40, 80))
    continued = estimator(n_estimators=40, **VECTOR).fit(X, y, init_model=half)
    assert fingerprint(continued) == fingerprint(whole)


def test_a_custom_loss_and_sparse_rows_give_the_same_model():
    def squared_error(y, raw):
        return raw - y, np.ones_like(raw)

    def predictions(rows, **parameters):
        model = bocage.XGBRegressor(n_estimators=5, base_score=0, **parameters, **VECTOR)
        return model.fit(rows, COLUMNS).predict(rows)

    rows = np.maximum(X, 0)
    assert_allclose(predictions(rows, objective=squared_error), predictions(rows))
    assert_allclose(predictions(sparse.csr_matrix(rows)), predictions(rows))


@pytest.mark.parametrize(
    ("parameters", "y", "message"),
    [
        ({"monotone_constraints": [1, 0, 0, 0]}, COLUMNS, "cannot keep monotone_constraints"),
        ({"linear_tree": True}, COLUMNS, "linear"),
        ({"multi_strategy": "vector"}, COLUMNS, "multi_strategy must be"),
        ({}, COLUMNS * [1, 1, 1e200], "rescale the target"),
        ({}, COLUMNS * 1e-200, "Rescale it"),
    ],
)
def test_what_cannot_be_fitted_is_refused(parameters, y, message):
    with pytest.raises(ValueError, match=message):
        bocage.LGBMRegressor(n_estimators=2, **VECTOR | parameters).fit(X, y)


def test_a_model_is_continued_with_its_own_strategy():
    scalar = bocage.XGBRegressor(n_estimators=2).fit(X, COLUMNS)
    with pytest.raises(ValueError, match="multi_strategy"):
        bocage.XGBRegressor(**VECTOR).fit(X, COLUMNS, init_model=scalar)
