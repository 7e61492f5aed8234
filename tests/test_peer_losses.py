"""The losses and metrics that only one peer has, against that peer."""

from functools import partial

import lightgbm
import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from sklearn import metrics

import bocage
from bocage import _core

RNG = np.random.default_rng(0)
X = RNG.integers(0, 12, (600, 4)).astype(float)
SIGNAL = (X[:, 0] - X[:, 1]) / 5 + np.sin(X[:, 2]) + RNG.normal(0, 0.5, len(X))
WEIGHTS = RNG.uniform(0.2, 1.2, len(X))
TARGETS = {
    "real": SIGNAL,
    "mild": 1.5 + special.expit(SIGNAL),
    "share": special.expit(SIGNAL),
    "binary": (SIGNAL > -0.3).astype(int),
    "classes": np.digitize(SIGNAL, [-1, 0, 1]),
}
LGBM = {"n_estimators": 6, "num_leaves": 5, "min_child_samples": 1, "n_jobs": 1, "verbose": -1}
XGB = {"n_estimators": 6, "max_depth": 2, "n_jobs": 1}
LGBM_CASES = [
    ("LGBMRegressor", "real", {"objective": "fair", "fair_c": 1.5}),
    ("LGBMRegressor", "real", {"objective": "l2", "reg_sqrt": True}),
    ("LGBMRegressor", "real", {"objective": "fair", "reg_sqrt": True}),
    ("LGBMRegressor", "share", {"objective": "xentlambda"}),
    ("LGBMClassifier", "binary", {"objective": "binary", "sigmoid": 0.6}),
    ("LGBMClassifier", "classes", {"objective": "ova", "sigmoid": 1.7}),
]
XGB_CASES = [
    ("XGBRegressor", "mild", {"objective": "reg:squaredlogerror", "base_score": 2.0}),
    ("XGBRegressor", "binary", {"objective": "binary:logitraw", "base_score": 0.2}),
    ("XGBClassifier", "binary", {"objective": "binary:hinge"}),
]


def fit(library, name, target, parameters, **arguments):
    common = LGBM if name.startswith("LGBM") else XGB
    return getattr(library, name)(**common | parameters).fit(X, TARGETS[target], **arguments)


def answers(model):
    return getattr(model, "predict_proba", model.predict)(X)


@pytest.mark.parametrize(("name", "target", "parameters"), LGBM_CASES + XGB_CASES)
def test_a_loss_fits_converts_and_exports_as_its_peer_has_it(name, target, parameters, tmp_path):
    is_lgbm = name.startswith("LGBM")
    arguments = {"eval_set": [(X[:99], TARGETS[target][:99])]} | ({} if is_lgbm else {"verbose": 0})
    theirs = fit(lightgbm if is_lgbm else xgboost, name, target, parameters, **arguments)
    ours = fit(bocage, name, target, parameters, **arguments)
    assert_allclose(answers(ours), answers(theirs), atol=1e-5)
    assert_allclose(answers(bocage.convert(theirs)), answers(theirs), atol=1e-5)
    ((data, history),) = theirs.evals_result_.items()
    ((metric, values),) = history.items()
    if parameters["objective"] == "binary:logitraw":  # XGBoost takes its scores for probabilities
        values = [metrics.log_loss(TARGETS[target][:99], special.expit(ours.predict(X[:99])))]
    assert ours.evals_result_[data][metric][-1] == pytest.approx(values[-1], rel=1e-4)

    path = tmp_path / ("model.txt" if is_lgbm else "model.json")
    ours.export(path)
    if is_lgbm:
        exported = lightgbm.Booster(model_file=path).predict(X)
    else:
        exported = xgboost.Booster(model_file=path).inplace_predict(X)
    assert_allclose(exported, ours.model_.predict(X, "linked"), atol=1e-5)
    ours.save(tmp_path / "own")
    assert (answers(bocage.load(tmp_path / "own")) == answers(ours)).all()
    continued = fit(bocage, name, target, parameters, init_model=bocage.convert(path))
    assert continued.model_.ensemble.rounds == 12


def test_the_weights_of_cross_entropy_lambda_are_exposures_even_when_small():
    arguments = {
        "sample_weight": WEIGHTS,
        "eval_set": [(X[:99], TARGETS["share"][:99])],
        "eval_sample_weight": [WEIGHTS[:99]],
    }
    ours, theirs = (
        fit(library, "LGBMRegressor", "share", {"objective": "cross_entropy_lambda"}, **arguments)
        for library in (bocage, lightgbm)
    )
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-5)
    found, expected = (m.evals_result_["valid_0"]["cross_entropy_lambda"] for m in (ours, theirs))
    assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "target", "parameters", "format"),
    [
        ("LGBMRegressor", "real", {"reg_sqrt": True}, "xgboost"),
        ("LGBMRegressor", "share", {"objective": "xentlambda"}, "xgboost"),
        ("XGBRegressor", "binary", {"objective": "binary:hinge"}, "lightgbm"),
        (
            "XGBRegressor",
            "real",
            {"objective": "expectile", "expectile_alpha": [0.2, 0.5, 0.9]},
            "lightgbm",
        ),
    ],
)
def test_onnx_has_the_links_that_a_peer_lacks(name, target, parameters, format, tmp_path):
    model = fit(bocage, name, target, parameters)
    with pytest.raises(ValueError, match="lacks the link"):
        model.export(tmp_path / "model", format)
    runtime = pytest.importorskip("onnxruntime")
    model.export(tmp_path / "model.onnx", dtype="float64")
    session = runtime.InferenceSession(tmp_path / "model.onnx")
    (found,) = session.run(None, {session.get_inputs()[0].name: X})
    assert_allclose(found.squeeze(), model.predict(X), atol=1e-6)


def test_fair_loss_learns_a_target_of_any_scale():
    model = bocage.LGBMRegressor(objective="fair").fit(X, 1e6 * SIGNAL)
    assert model.score(X, 1e6 * SIGNAL) > 0.8


def test_expectiles_minimise_their_loss_never_cross_and_return_from_xgboosts_format(tmp_path):
    levels = [0.1, 0.5, 0.95]

    def loss(prediction, level):
        return np.mean(abs(level - (prediction > SIGNAL)) * (SIGNAL - prediction) ** 2)

    best = [optimize.minimize_scalar(loss, args=(level,)).x for level in levels]
    start = bocage.LGBMRegressor(objective="expectile", alpha=levels, n_estimators=0)
    assert_allclose(start.fit(X, SIGNAL).predict(X)[0], best, atol=1e-5)
    model = bocage.XGBRegressor(objective="reg:expectileerror", expectile_alpha=levels, max_depth=3)
    predictions = model.fit(X, SIGNAL, eval_set=[(X, SIGNAL)]).predict(X)
    assert (np.diff(predictions) > 0).all()
    expected = np.mean(list(map(loss, predictions.T, levels)))
    assert model.evals_result_["validation_0"]["expectile"][-1] == pytest.approx(expected)
    assert expected < np.mean(list(map(loss, best, levels))) / 5
    model.export(tmp_path / "model.json")
    assert_allclose(bocage.convert(tmp_path / "model.json").predict(X), predictions, atol=1e-5)

    config, scores = _core.LossConfig(), RNG.normal(size=(3, len(X)))
    config.name, config.quantiles = "expectile", levels

    def total(scores):
        gaps = np.cumsum([scores[0], *np.logaddexp(0, scores[1:])], axis=0) - SIGNAL
        return (abs(np.c_[levels] - (gaps > 0)) * gaps**2).sum(axis=0) / 2

    slopes = [(total(scores + d) - total(scores - d)) / 2e-5 for d in 1e-5 * np.eye(3)[..., None]]
    found, _ = _core.loss_derivatives(config, _core.Targets([SIGNAL]), scores)
    assert_allclose(found, slopes, atol=1e-4)


@pytest.mark.parametrize("parameters", [{"objective": "xendcg"}, {"sigmoid": 2.5}])
def test_rankers_score_as_lightgbms_do(parameters):
    sizes = [1, 19, *[20] * 29]
    arguments = {"group": sizes, "init_score": np.arange(len(X)) % 20 * 1e-3}  # which breaks ties
    ours, theirs = (
        fit(library, "LGBMRanker", "classes", parameters | {"n_estimators": 10}, **arguments)
        for library in (bocage, lightgbm)
    )
    assert np.corrcoef(ours.predict(X), theirs.predict(X))[0, 1] > 0.98
    assert ours.predict(X).std() == pytest.approx(theirs.predict(X).std(), rel=0.05)


@pytest.mark.parametrize(
    ("name", "target", "parameters"),
    [
        ("LGBMRegressor", "real", {"metric": "fair", "fair_c": 0.3}),
        ("LGBMRegressor", "share", {"objective": "xentropy", "metric": "kldiv"}),
        ("LGBMClassifier", "classes", {"metric": "auc_mu"}),
        ("LGBMClassifier", "classes", {"metric": "auc_mu", "auc_mu_weights": [*range(16)]}),
        ("LGBMClassifier", "classes", {"metric": "multi_error", "multi_error_top_k": 2}),
        ("LGBMClassifier", "classes", {"objective": "ovr", "metric": "multi_error"}),
    ],
)
def test_a_metric_has_lightgbms_name_and_values(name, target, parameters):
    arguments = {
        "eval_set": [(X[:300], TARGETS[target][:300])],
        "eval_sample_weight": [WEIGHTS[:300]],
    }
    ours, theirs = (
        fit(library, name, target, parameters, **arguments).evals_result_["valid_0"]
        for library in (bocage, lightgbm)
    )
    assert ours.keys() == theirs.keys()
    assert_allclose(*(list(each.values()) for each in (ours, theirs)), rtol=1e-4)


def test_a_rankers_auc_is_the_share_of_each_querys_pairs_in_order():
    y, qid = TARGETS["classes"] * (np.arange(len(X)) >= 20), np.arange(len(X)) // 20
    model = bocage.XGBRanker(**XGB, eval_metric="auc").fit(X, y, qid=qid, eval_set=[(X, y)])
    queries = zip(y.reshape(-1, 20), model.predict(X).reshape(-1, 20), strict=True)
    shares = [(1 + stats.somersd(*query).statistic) / 2 for query in list(queries)[1:]]
    assert model.best_score == pytest.approx(np.mean(shares))
    linear_gain = model.set_params(ndcg_exp_gain=False).score(X[20:], y[20:], qid=qid[20:])
    found = model.score(X[20:], y[20:], qid=qid[20:], metric=metrics.ndcg_score)
    assert found == pytest.approx(linear_gain)


LABELS = np.array(["no", "yes"])[TARGETS["binary"]]
F1_OF_NO = partial(metrics.f1_score, pos_label="no")


@pytest.mark.parametrize(
    ("metric", "y", "scorer", "sign"),
    [
        (metrics.accuracy_score, LABELS, "accuracy", 1),
        (metrics.matthews_corrcoef, LABELS, "matthews_corrcoef", 1),
        (metrics.f1_score, LABELS, metrics.make_scorer(metrics.f1_score, pos_label="yes"), 1),
        (F1_OF_NO, LABELS, metrics.make_scorer(F1_OF_NO), 1),
        (metrics.roc_auc_score, LABELS, "roc_auc", 1),
        (metrics.zero_one_loss, TARGETS["classes"], metrics.make_scorer(metrics.zero_one_loss), -1),
        ("precision", TARGETS["binary"], "precision", 1),
        ("f1_macro", TARGETS["classes"], "f1_macro", 1),
        ("roc_auc_ovr", TARGETS["classes"], "roc_auc_ovr", 1),
        ("f1_micro", np.c_[TARGETS["binary"], SIGNAL > 1], "f1_micro", 1),
        (metrics.get_scorer("neg_log_loss"), LABELS, "neg_log_loss", 1),
        ("neg_median_absolute_error", SIGNAL, "neg_median_absolute_error", 1),
    ],
)
def test_scikit_learns_metrics_and_scorers_stop_a_fit_at_their_best(metric, y, scorer, sign):
    family = bocage.LGBMRegressor if y is SIGNAL else bocage.LGBMClassifier
    model = family(metric=metric, n_estimators=12, early_stopping_rounds=4)
    model.fit(X[:400], y[:400], X_val=X[400:], y_val=y[400:], sample_weight_val=WEIGHTS[400:] + 1)
    (history,) = model.evals_result_["valid_0"].values()
    expected = metrics.get_scorer(scorer)(model, X[400:], y[400:], sample_weight=WEIGHTS[400:] + 1)
    assert model.best_iteration_ == np.argmax(sign * np.array(history)) + 1 > 1
    assert history[model.best_iteration_ - 1] == pytest.approx(expected)
