"""Cox and accelerated failure time, against their definitions, scikit-survival and XGBoost."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from sklearn.model_selection import cross_val_score

import bocage
from bocage import _core

RNG = np.random.default_rng(0)
ROWS = 500
X = RNG.integers(0, 10, (ROWS, 3)).astype(float)
LIFE = np.ceil(20 * np.exp((X[:, 0] - X[:, 1]) / 5 + RNG.normal(0, 0.5, ROWS)))  # with many ties
WATCHED = np.ceil(RNG.uniform(0, 60, ROWS))
EVENT, TIME = LIFE <= WATCHED, np.minimum(LIFE, WATCHED)
Y = np.rec.fromarrays([EVENT, TIME], names="event,time")
RIGHT = np.array([TIME, np.where(EVENT, TIME, np.inf)])
KIND = np.arange(ROWS) % 4  # seen, and censored on the right, on the left and on both sides
MIXED = np.array(
    [LIFE * np.array([1, 0.8, 0, 0.7])[KIND], LIFE * np.array([1, np.inf, 1.2, 1.5])[KIND]]
)
WEIGHTS = RNG.integers(1, 4, ROWS).astype(float)
SCORES = RNG.normal(size=ROWS).round(1)
TIMES = [0, 3, 10.5, 40, 1000]
NOISES = {"normal": stats.norm, "logistic": stats.logistic, "extreme": stats.gumbel_l}
SMALL = {"n_estimators": 10, "max_depth": 2, "n_jobs": 1}


def loss_of(name, **settings):
    loss = _core.LossConfig()
    for key, value in {"name": name, **settings}.items():
        setattr(loss, key, value)
    return loss


def targets(bounds, weights=None):
    return _core.Targets(bounds, weights, are_times=True)


def measure(name, loss, bounds, scores, weights=None):
    config = _core.MetricConfig(loss)
    config.name = name
    return _core.evaluate_metric(config, targets(bounds, weights), [scores], _core.Link.exp)


def partial_likelihood(scores, weights):
    totals = special.logsumexp(scores, b=weights * (TIME[EVENT, None] <= TIME), axis=1)
    return weights[EVENT] @ (totals - scores[EVENT])


def aft_losses(noise, scale, scores):
    with np.errstate(divide="ignore"):
        (lower, upper), law = np.log(MIXED), NOISES[noise](scores, scale)
        tail = np.maximum(law.sf(lower) - law.sf(upper), 0)
        chance = np.where(lower > scores, tail, law.cdf(upper) - law.cdf(lower))
        return np.where(KIND == 0, upper - law.logpdf(np.log(LIFE)), -np.log(chance))


def test_cox_derivatives_are_those_of_the_partial_likelihood():
    weights, cox = WEIGHTS / 3, loss_of("cox")
    (gradients,), (hessians,) = _core.loss_derivatives(cox, targets(RIGHT, weights), [SCORES])
    at = partial_likelihood(SCORES, weights)
    assert measure("cox", cox, RIGHT, SCORES, weights) == pytest.approx(at / weights[EVENT].sum())
    for row, step in enumerate(1e-3 * np.eye(ROWS)[:12]):
        above, below = (partial_likelihood(SCORES + d, weights) for d in (step, -step))
        assert gradients[row] == pytest.approx((above - below) / 2e-3, abs=1e-5)
        assert hessians[row] == pytest.approx((above - 2 * at + below) / 1e-6, abs=1e-5)


@pytest.mark.parametrize("noise", NOISES)
def test_aft_derivatives_are_those_of_the_likelihood_under_any_censoring(noise):
    loss = loss_of("aft", aft_noise=getattr(_core.Noise, noise), aft_scale=1.3)
    scores = np.log(LIFE) + SCORES.clip(-2, 9)
    below, at, above = (aft_losses(noise, 1.3, scores + d) for d in (-1e-4, 0, 1e-4))
    found = measure("aft", loss, MIXED, scores, WEIGHTS)
    assert found == pytest.approx(np.average(at, weights=WEIGHTS), rel=1e-11)
    (gradients,), (hessians,) = _core.loss_derivatives(loss, targets(MIXED, WEIGHTS), [scores])
    assert_allclose(gradients / WEIGHTS, (above - below) / 2e-4, atol=1e-6)
    assert_allclose(hessians / WEIGHTS, (above - 2 * at + below) / 1e-8, atol=1e-5)

    (start,) = _core.initial_scores(loss, targets(MIXED))
    near = [aft_losses(noise, 1.3, np.full(ROWS, start + d)).sum() for d in (-1e-3, 0, 1e-3)]
    assert np.argmin(near) == 1
    for far in (-1e6, -60, 60, 1e6):
        gradients, hessians = _core.loss_derivatives(loss, targets(MIXED), [scores + far])
        assert (hessians > 0).all() and (gradients * far > -1e-9).all()
        assert (abs(gradients[0, (1 if far > 0 else 2) != KIND]) > 0.7).all()


@pytest.mark.parametrize("bounds", [RIGHT, MIXED])
def test_concordance_counts_the_pairs_whose_order_is_known(bounds):
    lower, upper = bounds
    is_before = (upper[:, None] < lower) | ((upper[:, None] == lower) & (lower < upper))
    pairs = is_before * np.outer(WEIGHTS, WEIGHTS)
    expected = np.average((1 + np.sign(SCORES - SCORES[:, None])) / 2, weights=pairs)
    for name, sign in (("aft", 1), ("cox", -1)):
        found = measure("concordance", loss_of(name), bounds, sign * SCORES, WEIGHTS)
        assert found == pytest.approx(expected)


def test_cox_curves_and_scores_are_scikit_survivals():
    coxph = pytest.importorskip("sksurv.linear_model.coxph")
    from sksurv.metrics import concordance_index_censored

    model = bocage.LGBMRegressor(objective="cox", **SMALL).fit(X, Y, eval_set=[(X, Y)])
    raw, times = model.predict(X, raw_score=True), [1, 3, 10.5, 40]
    curves = coxph.BreslowEstimator().fit(raw, EVENT, TIME).get_survival_function(raw)
    assert_allclose(model.predict_survival(X, times), [curve(times) for curve in curves])
    assert model.score(X, Y) == pytest.approx(concordance_index_censored(EVENT, TIME, raw)[0])
    likelihood = coxph.CoxPHOptimizer(raw[:, None], EVENT, TIME, np.zeros(1), "breslow")
    expected = likelihood.nlog_likelihood(np.ones(1)) / EVENT.mean()
    assert model.best_score_["training"]["cox"] == pytest.approx(expected)


@pytest.mark.parametrize("noise", NOISES)
def test_aft_fits_measures_and_converts_as_xgboost_does(noise):
    shared = {"objective": "survival:aft", "base_score": 20.0, "max_depth": 2}
    shared |= {"aft_loss_distribution": noise, "aft_loss_distribution_scale": 1.2}
    names = ["aft-nloglik", "interval-regression-accuracy"]
    data = xgboost.DMatrix(X, label_lower_bound=MIXED[0], label_upper_bound=MIXED[1])
    parameters, history = shared | {"eval_metric": names, "nthread": 1}, {}
    theirs = xgboost.train(parameters, data, 6, evals=[(data, "own")], evals_result=history)
    y = pd.DataFrame({"upper": MIXED[1], "lower": MIXED[0]})
    ours = bocage.XGBRegressor(**shared, eval_metric=names, n_estimators=6)
    ours.fit(X, y, eval_set=[(X, y)])
    tolerance = 0.1 if noise == "extreme" else 1e-4  # where we shorten a few steps
    assert_allclose(ours.predict(X), theirs.predict(data), rtol=tolerance)
    for name in names:
        assert_allclose(ours.evals_result_["validation_0"][name], history["own"][name], tolerance)
    expected = NOISES[noise].sf(np.log(np.array(TIMES[1:]) / theirs.predict(data)[:, None]) / 1.2)
    assert_allclose(bocage.convert(theirs).predict_survival(X, TIMES[1:]), expected, atol=1e-5)


def test_xgboosts_signed_times_fit_and_convert():
    signed = np.where(EVENT, 1, -1) * (TIME + RNG.uniform(0, 0.5, ROWS))  # XGBoost mishandles ties
    theirs, ours = (
        library.XGBRegressor(
            objective="survival:cox", base_score=1.0, **SMALL | {"n_estimators": 4}
        )
        .set_params(reg_lambda=20)
        .fit(X, signed, eval_set=[(X, signed)], verbose=False)
        for library in (xgboost, bocage)
    )
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=1e-4)
    assert_allclose(
        *(m.evals_result()["validation_0"]["cox-nloglik"] for m in (ours, theirs)), 1e-5
    )
    converted = bocage.convert(theirs)
    assert converted.score(X, signed) == pytest.approx(ours.score(X, signed), abs=1e-3)
    with pytest.raises(ValueError, match="no baseline hazard"):
        converted.predict_survival(X, TIMES)
    completed = bocage.XGBRegressor(objective="cox", n_estimators=0)
    completed.fit(X, np.c_[EVENT, abs(signed)], init_model=converted)
    assert_allclose(
        completed.predict_survival(X, TIMES), ours.predict_survival(X, TIMES), atol=1e-4
    )


@pytest.mark.parametrize("family", ["LGBM", "XGB", "GBDT", "AutoBoost"])
@pytest.mark.parametrize("objective", ["cox", "aft"])
def test_every_family_learns_the_true_curves(family, objective):
    stopping = {} if family == "AutoBoost" else {"validation": 0.2, "early_stopping_rounds": 5}
    model = getattr(bocage, f"{family}Regressor")(objective=objective, random_state=0, **stopping)
    times = np.array([5, 15, 30])
    truth = stats.norm.sf(np.log(times / 20), (X[:, :1] - X[:, 1:2]) / 5, 0.5)
    assert abs(model.fit(X, Y).predict_survival(X, times) - truth).mean() < 0.08
    assert model.score(X, Y) > 0.8
    assert (model.predict_survival(X, 0) == 1).all()


@pytest.mark.parametrize("objective", ["cox", "aft"])
def test_every_form_of_the_targets_gives_one_model(objective):
    def curves(y, X=X, weights=None, **parameters):
        model = bocage.XGBRegressor(objective=objective, **SMALL, **parameters)
        return model.fit(X, y, sample_weight=weights).predict_survival(globals()["X"], TIMES)

    expected, order = curves(Y), RNG.permutation(ROWS)
    for y in (
        np.c_[EVENT, TIME],
        np.c_[TIME, EVENT],
        list(zip(EVENT.tolist(), TIME.tolist(), strict=True)),
        pd.DataFrame({"days": TIME.astype(int), "died": EVENT}),
        pd.DataFrame({"inactive": EVENT, "days_active": TIME}),
        pd.DataFrame({"status": EVENT, "days": TIME}).convert_dtypes(),
        np.rec.fromarrays(RIGHT, names="lower,upper"),
        RIGHT.T,
    ):
        assert_array_equal(curves(y), expected)
    assert_allclose(curves(Y[order], X[order]), expected, atol=1e-9)
    copies = np.repeat(np.arange(ROWS), WEIGHTS.astype(int))
    given = {"aft_loss_distribution_scale": 0.6} if objective == "aft" else {}
    assert_allclose(
        curves(Y, X, WEIGHTS, **given), curves(Y[copies], X[copies], **given), atol=1e-5
    )
    batches = bocage.Dataset.from_batches(
        lambda: ((X[at], Y[at]) for at in np.split(np.arange(ROWS), 2))
    )
    assert_array_equal(curves(None, batches), expected)


@pytest.mark.parametrize("objective", ["cox", "aft"])
def test_curves_survive_saving_and_export(objective, tmp_path):
    model = bocage.LGBMRegressor(objective=objective, **SMALL).fit(X, Y)
    expected = model.predict_survival(X, TIMES)
    model.save(tmp_path / "own")
    loaded = [load(tmp_path / "own") for load in (bocage.load, bocage.Predictor.load)]
    for copy in (*loaded, pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict_survival(X, TIMES), expected)
    for name in ("model.txt", "model.json"):
        model.export(tmp_path / name)
        back = bocage.convert(tmp_path / name)
        assert_allclose(back.predict_survival(X, TIMES), expected, atol=1e-5)
        assert back.score(X, Y) == pytest.approx(model.score(X, Y), abs=1e-3)
        with warnings.catch_warnings(action="error"):
            assert back.fit(X, Y).model_.loss["name"] == objective
    theirs = xgboost.Booster(model_file=tmp_path / "model.json")
    assert f"survival:{objective}" in theirs.save_config()
    assert_allclose(theirs.inplace_predict(X), model.predict(X), rtol=1e-5)


@pytest.mark.parametrize("objective", ["cox", "aft"])
def test_cross_validation_stops_on_concordance_and_spreads_rare_events(objective):
    model = bocage.LGBMRegressor(objective=objective, metric="concordance", random_state=0, **SMALL)
    assert cross_val_score(model, X, Y, cv=2).min() > 0.75
    result = bocage.cv(model.set_params(early_stopping_rounds=3), X, Y, cv=3)
    assert result.best_iteration == result.history["concordance"].argmax() + 1 > 1
    assert result.models[0].predict_survival(X, TIMES).shape == (ROWS, len(TIMES))
    rare = np.isin(np.arange(ROWS), np.flatnonzero(TIME < 9)[:5])
    assert len(bocage.cv(model, X, np.c_[rare, TIME]).scores["concordance"]) == 5


@pytest.mark.parametrize(("noise", "scale"), [("normal", 0.3), ("extreme", 0.5), ("logistic", 2)])
def test_aft_finds_the_scale_and_the_times_under_heavy_censoring(noise, scale):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 3))
    life = np.exp(X[:, 0] + scale * NOISES[noise].rvs(size=len(X), random_state=rng))
    watched = rng.exponential(0.55, len(X))
    y = np.c_[life <= watched, np.minimum(life, watched)]
    model = bocage.XGBRegressor(objective="aft", aft_loss_distribution=noise, **SMALL)
    model.set_params(n_estimators=40).fit(X, y)
    assert model.model_.loss["aft_scale"] == pytest.approx(scale, rel=0.15)
    assert model.predict_survival(X, [1]).mean() == pytest.approx(np.mean(life > 1), abs=0.04)
    longer = model.fit(X[:900], y[:900], init_model=(first := model.model_))
    assert longer.model_.loss == first.loss


def test_the_estimated_scale_follows_the_weights_but_not_their_unit_or_a_pattern_in_the_rows():
    rng = np.random.default_rng(0)
    X, is_odd = rng.normal(size=(4000, 2)), np.arange(4000) % 2 == 1
    times = np.exp(X[:, 0] + rng.normal(0, np.where(is_odd, 2, 0.5)))

    def scale(weights):
        model = bocage.LGBMRegressor(objective="aft", **SMALL)
        return model.fit(X, times, sample_weight=weights).model_.loss["aft_scale"]

    for weights in (np.ones(len(X)), np.where(is_odd, 1.0, 4.0)):
        expected = np.sqrt(np.average(np.where(is_odd, 4, 0.25), weights=weights))
        assert scale(weights) == pytest.approx(expected, rel=0.1)
        assert scale(1024 * weights) == pytest.approx(scale(weights))


@pytest.mark.parametrize("objective", ["cox", "aft"])
@pytest.mark.parametrize("events", [1, 2])
def test_autoboost_takes_fewer_events_than_it_has_folds(objective, events):
    y = np.c_[np.isin(np.arange(ROWS), np.flatnonzero(TIME < 9)[:events]), TIME]
    model = bocage.AutoBoostRegressor(objective=objective, random_state=0).fit(X, y)
    assert model.predict_survival(X, [9]).mean() == pytest.approx(1 - events / ROWS, abs=0.01)


def test_one_event_does_not_make_the_curves_certain():
    y = np.c_[np.arange(ROWS) == TIME.argmax(), TIME + (np.arange(ROWS) == TIME.argmax())]
    assert bocage.LGBMRegressor(objective="aft", **SMALL).fit(X, y).model_.loss["aft_scale"] > 0.1


def test_an_offset_is_part_of_the_baseline_and_of_the_curves():
    model = bocage.LGBMRegressor(objective="cox", **SMALL)
    expected = model.fit(X, Y).predict_survival(X, TIMES)
    assert_allclose(model.fit(X, Y, offset=900).predict_survival(X, TIMES, offset=900), expected)


def test_an_event_at_time_zero_came_before_the_earliest_other_time():
    model, lower, upper = bocage.LGBMRegressor(objective="aft", **SMALL), *RIGHT.copy()
    lower[:40], upper[:20], upper[20:40] = 0, 0, np.inf
    found = model.fit(X, np.c_[lower, upper]).predict(X)
    upper[:20] = lower[40:].min()
    assert_allclose(found, model.fit(X, np.c_[lower, upper]).predict(X))


@pytest.mark.parametrize(
    ("parameters", "y", "message"),
    [
        ({}, np.c_[EVENT, TIME - 2], "is -1 in row .*cannot be negative"),
        ({}, np.where(EVENT, TIME, -TIME), "cannot be negative"),
        ({}, np.c_[0 * TIME, TIME], "no event"),
        ({"objective": "aft"}, np.c_[0 * TIME, TIME], "no event"),
        ({"objective": "survival:cox"}, -TIME, "no event"),
        ({}, np.c_[EVENT + 1, TIME], "neither is the event"),
        ({}, np.c_[EVENT, np.where(TIME > 50, np.nan, TIME)], "time of y.*row"),
        ({}, pd.DataFrame({"censored": ~EVENT, "time": TIME}), "mark censored rows"),
        ({}, pd.DataFrame({"is_active": ~EVENT, "time": TIME}), "mark censored rows"),
        ({}, np.c_[EVENT, np.where(EVENT, TIME, np.nan)], "time for which it was watched"),
        ({}, pd.DataFrame({"lower": TIME, "upper": np.where(EVENT, TIME, np.nan)}), "be infinity"),
        ({}, MIXED.T, "only right censoring.*row 2"),
        ({"objective": "aft"}, pd.DataFrame({"lower": TIME, "upper": 9}), "below the lower"),
        ({"objective": "l2"}, Y, "objective 'cox' or 'aft'"),
        ({"metric": "rmse", "validation": 0.2}, Y, "cannot judge censored"),
        ({"metric": "aft", "validation": 0.2}, Y, "is for the objective aft"),
        ({"objective": "l2", "metric": "concordance", "validation": 0.2}, TIME, "needs times"),
    ],
)
def test_unsuitable_targets_and_metrics_are_refused_by_name(parameters, y, message):
    with pytest.raises(ValueError, match=message):
        bocage.LGBMRegressor(**{"objective": "cox"} | parameters).fit(X, y)


@pytest.mark.parametrize(("first", "then"), [("cox", "aft"), ("aft", "cox")])
def test_hazards_and_times_do_not_continue_each_other(first, then):
    model = bocage.LGBMRegressor(objective=first, **SMALL).fit(X, Y)
    with pytest.raises(ValueError, match="opposite directions"):
        bocage.LGBMRegressor(objective=then, **SMALL).fit(X, Y, init_model=model)
