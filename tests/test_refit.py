"""Refitted leaves are those of LightGBM's refit and of XGBoost's refresh."""

import numpy as np
import pytest
from exchange_data import assert_close, frame, numbers, target
from numpy.testing import assert_allclose, assert_array_equal

import bocage
from bocage.data.dataset import as_rows
from bocage.training.boosting.refit import refit

lightgbm = pytest.importorskip("lightgbm")
xgboost = pytest.importorskip("xgboost")

FEW = {"n_estimators": 5, "n_jobs": 1}


def refitted(model, X, y, decay_rate, like=None, **companions):
    """`like` is an estimator whose parameters take the place of the model's."""
    like = model if like is None else like
    settings = like.estimator_family.settings(vars(like), None)
    task = "regression" if model.model_.classes is None else "classification"
    return refit(model.model_, task, settings, as_rows(X, y, **companions), decay_rate)


@pytest.mark.parametrize("decay_rate", [0.0, 0.9])
@pytest.mark.parametrize(
    ("name", "kind", "parameters"),
    [
        ("LGBMRegressor", "real", {"reg_lambda": 3.0, "reg_alpha": 0.5, "max_delta_step": 2.0}),
        ("LGBMRegressor", "real", {"boost_from_average": False, "learning_rate": 0.3}),
        ("LGBMRegressor", "positive", {"objective": "poisson"}),
        ("LGBMClassifier", "binary", {}),
        ("LGBMClassifier", "classes", {}),
    ],
)
def test_it_matches_lightgbm(name, kind, parameters, decay_rate, tmp_path):
    (X, signal), (new_X, new_signal) = numbers(), numbers(seed=1)
    new_X, new_y = new_X[:150], target(new_signal, kind)[:150]  # some leaves get no rows
    weights = np.random.default_rng(0).integers(1, 4, 150).astype(float)
    theirs = getattr(lightgbm, name)(verbose=-1, **FEW, **parameters).fit(X, target(signal, kind))
    expected = theirs.booster_.refit(new_X, new_y, decay_rate, weight=weights)
    like = getattr(bocage, name)(**FEW, **parameters)
    found = refitted(bocage.convert(theirs), new_X, new_y, decay_rate, like, sample_weight=weights)
    assert_close(found.predict(X, "raw"), expected.predict(X, raw_score=True))


def test_a_starting_score_is_refitted_as_if_the_first_tree_held_it(tmp_path):
    (X, y), (new_X, new_y) = frame(), frame(seed=1)
    model = bocage.LGBMRegressor(**FEW).fit(X, y + 10)
    model.export(tmp_path / "model.txt")
    folded = bocage.convert(tmp_path / "model.txt")
    found, expected = (refitted(each, new_X, new_y, 0.6, model) for each in (model, folded))
    assert_close(found.predict(X), expected.predict(X))
    assert_array_equal(found.leaves(X, None, 1), model.apply(X))
    assert_array_equal(refitted(model, new_X, new_y, 1.0).predict(X), model.predict(X))


def test_linear_leaves_match_lightgbm_where_each_has_one_feature():
    random = np.random.default_rng(0)
    X, new_X = random.normal(size=(2, 2000, 1)).astype(np.float32)
    parameters = {"linear_tree": True, "linear_lambda": 0.5, "num_leaves": 4, **FEW}
    theirs = lightgbm.LGBMRegressor(verbose=-1, **parameters).fit(X, np.sin(X[:, 0]))
    expected = theirs.booster_.refit(new_X, new_X[:, 0] ** 2, 0.5)
    assert_close(
        refitted(bocage.convert(theirs), new_X, new_X[:, 0] ** 2, 0.5).predict(X),
        expected.predict(X),
    )


def test_linear_leaves_without_slopes_are_refitted_as_constants_despite_missing_values():
    """There LightGBM applies the decay twice, so its constant leaves are the reference."""
    X = np.c_[np.where(np.arange(400) < 200, np.nan, 1.0)]
    y, new_y = 10.0 * np.isnan(X[:, 0]), np.arange(400.0)
    expected = lightgbm.LGBMRegressor(verbose=-1, **FEW).fit(X, y).booster_.refit(X, new_y, 0.5)
    model = bocage.LGBMRegressor(linear_tree=True, **FEW).fit(X, y)
    assert_close(refitted(model, X, new_y, 0.5).predict(X), expected.predict(X))


@pytest.mark.filterwarnings("ignore:.*updater")
@pytest.mark.parametrize(
    ("name", "kind"),
    [("XGBRegressor", "real"), ("XGBClassifier", "binary"), ("XGBClassifier", "classes")],
)
def test_it_matches_xgboosts_refresh(name, kind):
    (X, signal), (new_X, new_signal) = numbers(), numbers(seed=1)
    new_y, parameters = target(new_signal, kind), {"max_depth": 4, "reg_lambda": 2.0, **FEW}
    if not xgboost.__version__.startswith("3.2."):
        parameters["min_child_weight"] = 0  # it no longer gives a lighter leaf 0, as we do
    theirs = getattr(xgboost, name)(**parameters).fit(X, target(signal, kind))
    like = getattr(bocage, name)(**parameters)
    found = refitted(bocage.convert(theirs), new_X, new_y, 0.0, like)
    update = theirs.get_xgb_params() | {"process_type": "update", "updater": "refresh"}
    update["num_class"] = 3 if kind == "classes" else 0
    data = xgboost.DMatrix(new_X, new_y)
    expected = xgboost.train(update, data, 5, xgb_model=theirs.get_booster())
    assert_close(found.predict(X, "raw"), expected.inplace_predict(X, predict_type="margin"))
    for ours, peers in (("gain", "total_gain"), ("cover", "total_cover")):
        scores = expected.get_score(importance_type=peers)
        assert_allclose(found.importances(ours), [scores[f"f{at}"] for at in range(4)], 1e-4)


def test_a_robust_loss_keeps_its_line_search():
    X, y = numbers()
    model = bocage.LGBMRegressor(objective="l1", **FEW).fit(X, y)
    residuals = y + 1000 - refitted(model, X, y + 1000, 0.0).predict(X)
    assert np.abs(residuals).mean() < np.abs(y - np.median(y)).mean()


def test_a_cox_model_gets_the_new_rows_baseline():
    X, signal = numbers()
    y = np.rec.fromarrays([signal < 4, np.exp(signal / 3)], names=["event", "time"])
    slower = np.rec.fromarrays([y.event, 10 * y.time], names=["event", "time"])
    model = bocage.LGBMRegressor(objective="cox", **FEW).fit(X, y)
    expected = model.predict_survival(X, [1.0, 2.0])
    model.model_ = refitted(model, X, slower, 1.0)
    assert_allclose(model.predict_survival(X, [10.0, 20.0]), expected)


def test_what_cannot_be_refitted_is_refused():
    X, y = numbers()
    with pytest.raises(ValueError, match="decay_rate"):
        refitted(bocage.LGBMRegressor(**FEW).fit(X, y), X, y, 1.5)
    with pytest.raises(ValueError, match="Only boosted trees"):
        refitted(bocage.XGBRegressor(booster="gblinear").fit(X, y), X, y, 0.5)
    with pytest.raises(ValueError, match="monotone_constraints"):
        model = bocage.LGBMRegressor(monotone_constraints=[1, 0, 0, 0], **FEW).fit(X, y)
        refitted(model, X, y, 0.5)
