"""Validation data, metrics, early stopping and continued training."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from boosting_data import as_classes, fingerprint, smooth_table
from sklearn import metrics
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import bocage

X, y = smooth_table(rows=300, noise=1.5)
X_val, y_val = smooth_table(seed=1, rows=200, noise=1.5)
labels, labels_val = (y > 0).astype(int), (y_val > 0).astype(int)
REGRESSORS = [bocage.LGBMRegressor, bocage.XGBRegressor, bocage.GBDTRegressor]


def only_curve(model):
    (by_metric,) = model.evals_result_.values()
    (curve,) = by_metric.values()
    return curve


def held_out_rows(model, target, **arguments):
    """Which rows `validation=` holds out, read from a target that numbers them."""
    seen = []

    def spy(y_true, _):
        seen.append(y_true)
        return 0.0

    model.set_params(n_estimators=1, metric=spy).fit(X, target, **arguments)
    return seen[0].astype(int)


@pytest.mark.parametrize("family", REGRESSORS)
def test_early_stopping_keeps_the_model_of_the_best_round(family):
    model = family(n_estimators=500, early_stopping_rounds=7).fit(X, y, X_val=X_val, y_val=y_val)
    curve = only_curve(model)
    assert model.best_iteration_ == np.argmin(curve) + 1 == len(curve) - 7
    assert fingerprint(model) == fingerprint(family(n_estimators=model.best_iteration_).fit(X, y))


def test_the_model_is_cut_back_even_if_the_rounds_run_out():
    model = bocage.XGBRegressor(n_estimators=30, early_stopping_rounds=100)
    curve = only_curve(model.fit(X, y, eval_set=(X_val, y_val)))
    assert len(curve) == 30 and model.best_iteration == np.argmin(curve) < 29
    assert model.best_score == pytest.approx(
        metrics.root_mean_squared_error(y_val, model.predict(X_val))
    )


def test_the_linear_booster_goes_back_to_its_best_round():
    model = bocage.XGBRegressor(booster="gblinear", early_stopping_rounds=3, learning_rate=0.2)
    model.fit(X, y, X_val=X_val, y_val=y_val / 2)
    assert model.best_iteration_ == len(only_curve(model)) - 3
    plain = clone(model).set_params(early_stopping_rounds=None, n_estimators=model.best_iteration_)
    np.testing.assert_array_equal(model.coef_, plain.fit(X, y).coef_)


def test_each_set_has_its_own_weights_and_metrics():
    weights = np.linspace(1, 3, len(y_val))
    model = bocage.LGBMClassifier(n_estimators=5, class_weight={0: 1, 1: 4}).fit(
        X,
        labels,
        eval_set=[(X, labels), (X_val, labels_val)],
        eval_sample_weight=[None, weights],
        eval_metric=["auc", "error"],
    )
    assert list(model.evals_result_["valid_1"]) == ["auc", "binary_error", "binary_logloss"]
    assert model.best_score_["training"]["binary_logloss"] == pytest.approx(
        metrics.log_loss(labels, model.predict_proba(X))
    )
    assert model.best_score_["valid_1"]["auc"] == pytest.approx(
        metrics.roc_auc_score(labels_val, model.predict_proba(X_val)[:, 1], sample_weight=weights)
    )


def test_the_training_set_may_be_listed_twice_and_never_decides():
    model = bocage.XGBRegressor(early_stopping_rounds=3)
    history = model.fit(X, y, eval_set=[(X, y), (X_val, y_val), (X, y)]).evals_result()
    assert history["validation_0"] == history["validation_2"]
    assert model.best_iteration == np.argmin(history["validation_1"]["rmse"])


@pytest.mark.parametrize("family", [bocage.LGBMRegressor, bocage.XGBRegressor])
def test_the_users_metric_decides(family):
    values = iter(np.abs(np.arange(100) - 60.0))

    def best_at_sixty(y_true, predictions):
        return "distance", next(values), False

    parameter = "metric" if family is bocage.LGBMRegressor else "eval_metric"
    model = family(early_stopping_rounds=5, **{parameter: best_at_sixty})
    assert model.fit(X, y, X_val=X_val, y_val=y_val).best_iteration_ == 61


def test_scikit_learns_scores_are_maximised_and_get_weights():
    weights = np.linspace(1, 3, len(y_val))
    model = bocage.XGBClassifier(
        eval_metric=["auc", metrics.roc_auc_score], early_stopping_rounds=5
    )
    model.fit(X, labels, X_val=X_val, y_val=labels_val, sample_weight_val=weights)
    history = model.evals_result()["validation_0"]
    np.testing.assert_allclose(history["roc_auc_score"], history["auc"])
    assert model.best_iteration == np.argmax(history["auc"])


def test_an_xgb_rankers_metric_is_called_query_by_query():
    model = bocage.XGBRanker(n_estimators=3, eval_metric=metrics.ndcg_score)
    model.fit(
        X, labels, group=[10] * 30, X_val=X_val, y_val=labels_val, qid_val=np.arange(200) // 10
    )
    by_query = (each.reshape(20, 10) for each in (labels_val, model.predict(X_val)))
    assert model.best_score == pytest.approx(metrics.ndcg_score(*by_query))


def test_a_fraction_holds_out_that_share_and_trains_on_the_rest():
    numbers = np.arange(len(y), dtype=float)
    model = bocage.LGBMRegressor(validation=0.2)
    held_out = held_out_rows(model, numbers)
    assert len(held_out) == 60 and np.ptp(held_out) > 200
    rest = np.setdiff1d(np.arange(len(y)), held_out)
    assert fingerprint(model) == fingerprint(
        bocage.LGBMRegressor(n_estimators=1).fit(X[rest], numbers[rest])
    )


def test_a_fraction_keeps_class_shares_and_leaves_a_lone_row_in_training():
    classes = np.repeat([0, 1, 2], [249, 50, 1])
    held_out = held_out_rows(bocage.LGBMClassifier(validation=0.2), classes)
    assert np.bincount(held_out, minlength=3).tolist() == [50, 10, 0]


@pytest.mark.parametrize("validation", [0.3, GroupKFold(3)])
def test_groups_stay_on_one_side(validation):
    groups = np.arange(len(y)) % 30
    held_out = held_out_rows(bocage.LGBMRegressor(validation=validation), groups, groups=groups)
    assert set(np.bincount(held_out)) == {0, 10}


def test_a_splitter_sees_the_callers_rows_and_its_last_split_is_used():
    weights = np.arange(len(y)) % 2
    model = bocage.LGBMRegressor(validation=TimeSeriesSplit(2))
    held_out = held_out_rows(model, np.arange(len(y)), sample_weight=weights)
    np.testing.assert_array_equal(held_out, np.arange(201, 300, 2))


def test_a_splitter_may_not_cut_a_query():
    model = bocage.LGBMRanker(validation=KFold(3, shuffle=True, random_state=0))
    with pytest.raises(ValueError, match=r"on both sides.*GroupKFold"):
        model.fit(X, labels, qid=np.arange(len(y)) // 10)


def test_groups_may_not_cut_a_query():
    rows = np.arange(len(y))
    with pytest.raises(ValueError, match="groups puts rows of query 0 on both sides"):
        bocage.LGBMRanker(validation=0.3).fit(X, labels, qid=rows // 10, groups=rows % 7)


def test_validation_data_passes_through_a_pipeline():
    with sklearn.config_context(enable_metadata_routing=True):
        booster = bocage.LGBMRegressor(n_estimators=5).set_fit_request(X_val=True, y_val=True)
        steps = [("scale", StandardScaler()), ("boost", booster)]
        pipeline = Pipeline(steps, transform_input=["X_val"])
        pipeline.fit(100 * X + 7, y, X_val=100 * X_val + 7, y_val=y_val)
    error = metrics.mean_squared_error(y_val, pipeline.predict(100 * X_val + 7))
    assert only_curve(pipeline[-1])[-1] == pytest.approx(error)


def test_gbdt_stops_early_by_scikit_learns_parameters():
    model = bocage.GBDTRegressor(n_estimators=500, n_iter_no_change=4, validation_fraction=0.3)
    patient = model.fit(X, y).n_estimators_
    assert len(only_curve(model)) == patient + 4
    assert model.set_params(tol=0.5).fit(X, y).n_estimators_ < patient


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs a metric and validation data"),
        ({"X_val": X_val}, "'valid_0'.*y_val"),
        ({"y_val": labels_val}, "y_val was passed without X_val"),
        ({"X_val": X_val[:, :2], "y_val": labels_val}, "'valid_0'.*2 features"),
        ({"X_val": X_val, "y_val": labels_val + 1}, "'valid_0'.*label.* 2"),
        ({"X_val": X_val, "y_val": labels_val * np.nan}, "'valid_0'.*NaN.*row 0"),
        ({"X_val": X_val, "y_val": labels_val, "offset": y}, "offset_val must be given"),
        ({"X_val": X_val, "y_val": labels_val * 0, "eval_metric": "auc"}, "'valid_0'.*class"),
        ({"eval_set": [X_val, labels_val]}, r"list of \(X, y\) pairs"),
        (
            {"eval_set": [(X_val, labels_val)], "eval_names": ["a", "b"]},
            "eval_names.*each of the 1",
        ),
        ({"eval_set": [(X_val, labels_val)], "eval_metric": "aucc"}, "Did you mean 'auc'"),
        ({"eval_set": [(X_val, labels_val)], "eval_metric": lambda y, p: np.nan}, "is NaN"),
        ({"eval_set": [(X_val, labels_val)], "eval_metric": lambda y, p: None}, "must return"),
        ({"groups": labels}, "validation= makes"),
    ],
)
def test_bad_validation_data_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        bocage.LGBMClassifier(early_stopping_rounds=2).fit(X, labels, **arguments)


def test_the_time_limit_stops_before_a_round_that_would_pass_it(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("bocage.training.boosting.stopping.monotonic", lambda: now[0])

    def take_two_seconds(env):
        now[0] += 2

    for limit, rounds in [(9, 4), (0.5, 1)]:
        model = bocage.LGBMRegressor(time_limit=limit).fit(X, y, callbacks=[take_two_seconds])
        assert model.n_estimators_ == rounds


@pytest.mark.parametrize(
    "model",
    [
        bocage.LGBMRegressor(subsample=0.7, colsample_bytree=0.7),
        bocage.XGBRegressor(tree_method="exact"),
        bocage.XGBRegressor(booster="gblinear"),
        bocage.GBDTRegressor(loss="absolute_error"),
    ],
    ids=["sampled", "exact", "linear", "refitted"],
)
def test_continuing_gives_the_model_of_an_unbroken_fit(model):
    whole = clone(model).set_params(n_estimators=9).fit(X, y)
    first = clone(model).set_params(n_estimators=4).fit(X, y)
    rest = (
        clone(model)
        .set_params(n_estimators=5)
        .fit(X, y, init_model=first, eval_set=[(X_val, y_val)])
    )
    np.testing.assert_allclose(rest.predict(X_val), whole.predict(X_val), atol=1e-9)
    assert (first.n_estimators_, rest.n_estimators_, len(only_curve(rest))) == (4, 9, 5)


def test_a_saved_model_of_ours_or_the_peers_format_can_be_continued(tmp_path):
    first = bocage.LGBMRegressor(n_estimators=4).fit(X, y)
    first.save(tmp_path / "ours")
    first.booster_.save_model(tmp_path / "theirs.txt")
    expected = bocage.LGBMRegressor(n_estimators=8).fit(X, y).predict(X)
    for source in (tmp_path / "ours", str(tmp_path / "theirs.txt"), first.booster_):
        model = bocage.LGBMRegressor(n_estimators=4).fit(X, y, init_model=source)
        np.testing.assert_allclose(model.predict(X), expected, atol=1e-9)


def test_continuing_keeps_the_classes_and_columns():
    frame, names = pd.DataFrame(X, columns=list("wxyz")), np.array(list("abcd"))
    classes = as_classes(y, 3)
    first = bocage.XGBClassifier(n_estimators=3).fit(frame, names[classes])
    some = classes > 0
    model = bocage.XGBClassifier(n_estimators=3)
    model.fit(frame.loc[some, ::-1], names[classes][some], init_model=first)
    assert list(model.classes_) == list("abc") and list(model.feature_names_in_) == list("wxyz")
    with pytest.raises(ValueError, match="'d'"):
        model.fit(frame, names[classes + 1], init_model=first)


def test_a_model_of_another_kind_cannot_be_continued():
    counts = bocage.LGBMRegressor(n_estimators=2, objective="poisson").fit(X, labels)
    with pytest.raises(ValueError, match="does not match this fit in its loss"):
        bocage.LGBMRegressor().fit(X, y, init_model=counts)
    with pytest.raises(ValueError, match="Column 1 is in categorical_feature"):
        bocage.LGBMRegressor(categorical_feature=[1]).fit(X, y, init_model=counts)
    with pytest.raises(ValueError, match="not a classifier"):
        bocage.LGBMClassifier().fit(X, labels, init_model=counts)


def test_warm_start_adds_rounds_up_to_n_estimators():
    model = bocage.GBDTRegressor(n_estimators=3, warm_start=True).fit(X, y)
    model.set_params(n_estimators=7).fit(X, y)
    assert fingerprint(model) == fingerprint(bocage.GBDTRegressor(n_estimators=7).fit(X, y))
    with pytest.raises(ValueError, match="at least the 7"):
        model.set_params(n_estimators=5).fit(X, y)
