"""Weights, offsets, several outputs, Python losses and queries."""

import numpy as np
import pytest
from boosting_data import as_classes, fingerprint, smooth_table
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.metrics import ndcg_score

import bocage

X, y = smooth_table()
labels = as_classes(y)
CLASSIFIERS = [bocage.LGBMClassifier, bocage.XGBClassifier, bocage.GBDTClassifier]
REGRESSORS = [bocage.LGBMRegressor, bocage.XGBRegressor, bocage.GBDTRegressor]
RANKERS = [bocage.LGBMRanker, bocage.XGBRanker]


@pytest.mark.parametrize("family", CLASSIFIERS)
def test_class_weights_are_sample_weights_by_label(family):
    names = np.array(["no", "yes"])[labels]
    weighted = family(n_estimators=5, class_weight={"no": 1, "yes": 3}).fit(X, names)
    assert fingerprint(weighted) == fingerprint(
        family(n_estimators=5).fit(X, names, 1 + 2 * labels)
    )


@pytest.mark.parametrize("family", CLASSIFIERS[:2])
def test_the_positive_weight_moves_the_odds_by_its_factor(family):
    model = family(n_estimators=100, learning_rate=0.5, scale_pos_weight=4)
    negative, positive = model.fit(np.zeros((len(y), 1)), labels).predict_proba([[0]])[0]
    assert positive / negative == pytest.approx(4 * labels.mean() / (1 - labels.mean()), rel=1e-3)
    with pytest.warns(UserWarning, match="scale_pos_weight: no effect"):
        model.fit(X, as_classes(y, 3))


def test_is_unbalance_makes_the_classes_weigh_the_same():
    model = bocage.LGBMClassifier(is_unbalance=True).fit(np.zeros((len(y), 1)), labels)
    np.testing.assert_allclose(model.predict_proba([[0]]), 0.5, atol=1e-3)


@pytest.mark.parametrize("family", REGRESSORS)
def test_rows_of_weight_zero_have_no_effect_even_on_the_validation_split(family):
    weights = (np.arange(len(y)) % 3 > 0).astype(float)
    model = family(n_estimators=5, subsample=0.8, validation=0.2)
    edited = clone(model).fit(np.where(weights[:, None], X, 9), np.where(weights, y, -9), weights)
    assert fingerprint(edited) == fingerprint(model.fit(X[weights > 0], y[weights > 0]))


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (bocage.LGBMRegressor(objective="poisson"), "init_score"),
        (bocage.XGBRegressor(objective="count:poisson", max_depth=2), "base_margin"),
        (bocage.GBDTRegressor(loss="poisson"), "offset"),
    ],
)
def test_a_poisson_fit_with_exposure_predicts_the_total(model, name):
    rng = np.random.default_rng(0)
    exposure = rng.uniform(0.1, 30, len(y))
    claims = rng.poisson(exposure * np.exp(X[:, 0] / 2 - 1))
    model.set_params(validation=0.1).fit(X, claims, **{name: np.log(exposure)})
    assert model.predict(X, offset=np.log(exposure)).sum() == pytest.approx(claims.sum(), rel=0.03)
    if name == "offset":
        with pytest.raises(ValueError, match="offset"):
            model.predict(X)


@pytest.mark.parametrize("family", REGRESSORS)
def test_several_targets_are_fitted_as_if_apart(family):
    targets = np.column_stack([y, 1000 * X[:, 3]])
    apart = [family(n_estimators=5).fit(X, column).predict(X) for column in targets.T]
    together = family(n_estimators=5).fit(X, targets).predict(X)
    np.testing.assert_allclose(together, np.column_stack(apart), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("family", CLASSIFIERS)
def test_several_labels_are_fitted_as_if_apart(family):
    present = np.column_stack([labels, X[:, 3] > 0, np.ones(len(y), int)])
    model = family(n_estimators=5).fit(X, present)
    apart = [family(n_estimators=5).fit(X, each).predict_proba(X)[:, 1] for each in present.T[:2]]
    np.testing.assert_allclose(model.predict_proba(X)[:, :2], np.column_stack(apart), atol=1e-6)
    assert (model.predict(X)[:, 2] == 1).all() and list(model.classes_) == [0, 1, 2]
    with pytest.raises(ValueError, match="column 1 has 3"):
        model.fit(X, np.column_stack([labels, as_classes(y, 3)]))


@pytest.mark.parametrize(
    ("family", "names"),
    [
        (bocage.LGBMRegressor, ("objective", "alpha")),
        (bocage.XGBRegressor, ("objective", "quantile_alpha")),
        (bocage.GBDTRegressor, ("loss", "alpha")),
    ],
)
def test_several_quantiles_cover_their_share_and_never_cross(family, names):
    levels = [0.1, 0.3, 0.5, 0.7, 0.9]
    model = family(
        n_estimators=40, max_depth=3, **dict(zip(names, ("quantile", levels), strict=True))
    )
    model.fit(X, y)
    np.testing.assert_allclose((y[:, None] <= model.predict(X)).mean(axis=0), levels, atol=0.05)
    assert (np.diff(model.predict(3 * X)) >= 0).all()


@pytest.mark.parametrize("family", CLASSIFIERS)
def test_one_class_gives_one_probability_column(family):
    model = family(n_estimators=3, validation=0.2).fit(X, ["only"] * len(y))
    assert model.predict_proba(X[:2]).tolist() == [[1], [1]]
    assert model.predict(X[:1]).tolist() == ["only"]


def log_loss(y_true, raw):
    return expit(raw) - y_true, expit(raw) * expit(-raw)


def weighted_as_in_lightgbm(y_true, raw, weight):
    return tuple(part * weight for part in log_loss(y_true, raw))


def weighted_as_in_xgboost(y_true, raw, sample_weight=None):
    return weighted_as_in_lightgbm(y_true, raw, sample_weight)


@pytest.mark.parametrize("loss", [log_loss, weighted_as_in_lightgbm, weighted_as_in_xgboost])
def test_a_python_log_loss_gives_the_built_in_classifier(loss):
    names, weights = np.array(["no", "yes"])[labels], np.linspace(1, 3, len(y))
    built_in = bocage.LGBMClassifier(n_estimators=5, boost_from_average=False).fit(
        X, names, weights
    )
    custom = clone(built_in).set_params(objective=loss).fit(X, names, weights)
    np.testing.assert_allclose(custom.predict_proba(X), built_in.predict_proba(X), atol=1e-6)
    np.testing.assert_array_equal(custom.predict(X), built_in.predict(X))


def test_a_python_softmax_gives_the_built_in_classifier():
    def cross_entropy(y_true, raw):
        chances = softmax(raw, axis=1)
        return chances - np.eye(3)[y_true.astype(int)], 2 * chances * (1 - chances)

    built_in = bocage.XGBClassifier(n_estimators=3, max_depth=2, base_score=0)
    custom = clone(built_in).set_params(objective=cross_entropy)
    expected, actual = (
        each.fit(X, as_classes(y, 3)).predict_proba(X) for each in (built_in, custom)
    )
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda y_true, raw: raw, "two arrays"),
        (lambda y_true, raw: (raw[1:], raw[1:]), r"shape \(600,\)"),
        (lambda y_true, raw: (raw * np.nan, 1), "row 0"),
        ("multiclass", "for classification"),
        ("lambdarank", "for ranking"),
        ("poison", "objective.*Did you mean 'poisson'"),
        ("poisson", "row"),
    ],
)
def test_a_bad_loss_is_named(loss, message):
    with pytest.raises(ValueError, match=message):
        bocage.LGBMRegressor(objective=loss).fit(X, y)


def test_base_score_is_given_as_a_prediction():
    model = bocage.XGBClassifier(n_estimators=0, base_score=0.2).fit(X, labels)
    np.testing.assert_allclose(model.predict_proba(X[:1]), [[0.8, 0.2]])
    with pytest.raises(ValueError, match="base_score"):
        model.set_params(base_score=1.5).fit(X, labels)


@pytest.mark.parametrize("family", RANKERS)
def test_queries_may_be_sizes_or_ids_in_any_order(family):
    grades, qid = as_classes(y, 4), np.arange(len(y)) // 20
    by_size = family(n_estimators=10).fit(X, grades, group=[20] * 30)
    ndcg = ndcg_score(2 ** grades.reshape(30, 20) - 1, by_size.predict(X).reshape(30, 20))
    assert ndcg > 0.9 and by_size.score(X, grades, qid=qid) == pytest.approx(ndcg, abs=0.01)

    interleaved = np.arange(len(y)).reshape(30, 20).T.ravel()
    names = np.array([f"query {index:02}" for index in qid])
    by_id = family(n_estimators=10).fit(X[interleaved], grades[interleaved], qid=names[interleaved])
    assert fingerprint(by_id) == fingerprint(by_size)


@pytest.mark.parametrize("family", RANKERS)
def test_a_ranker_takes_a_weight_for_each_query_and_any_grades(family):
    grades, qid, weights = np.where(labels, 40, 0.5), np.arange(len(y)) // 20, np.arange(30.0)
    by_query = family(n_estimators=5).fit(X, grades, weights, qid=qid)
    by_row = family(n_estimators=5).fit(X, grades, weights[qid], qid=qid)
    assert fingerprint(by_query) == fingerprint(by_row)
    assert np.corrcoef(by_row.predict(X), labels)[0, 1] > 0.6


def test_queries_are_for_rankers_and_must_cover_the_rows():
    with pytest.raises(ValueError, match="Pass qid"):
        bocage.LGBMRanker().fit(X, labels)
    with pytest.raises(ValueError, match="add up to 30"):
        bocage.LGBMRanker().fit(X, labels, group=[10, 20])
    with pytest.raises(ValueError, match="for rankers"):
        bocage.LGBMRegressor().fit(X, y, qid=labels)


@pytest.mark.parametrize("family", REGRESSORS[:2])
def test_a_python_loss_without_curvature_raises_instead_of_learning_nothing(family):
    with pytest.raises(ValueError, match="no hessian above 0"):
        family(objective=lambda y, raw: (np.sign(raw - y), np.zeros_like(y))).fit(X, y)
