"""Each metric against scikit-learn's, or against its definition where scikit-learn has none."""

import itertools
from functools import partial

import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics

from bocage import _core
from bocage.training import losses

ROWS = 2500
Link = _core.Link


def evaluate(spelling, y, scores, link=Link.identity, *, threads=3, loss=None, **targets):
    if loss is None:
        loss = _core.LossConfig()
        loss.convention = _core.Convention.xgboost
        loss.classes = scores.shape[1] if link == Link.softmax else 0
    (metric,) = losses.parse_metric(spelling, loss)
    planes = [np.atleast_2d(np.transpose(array)) for array in (y, scores)]
    return _core.evaluate_metric(
        metric.config, _core.Targets(planes[0], **targets), planes[1], link, threads=threads
    )


def mean_of(formula):
    return lambda y, p, sample_weight: np.average(formula(y, p), weights=sample_weight)


def complement(score):
    return lambda *arrays, **options: 1 - score(*arrays, **options)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=["unweighted", "weighted"])
def weights(request, rng):
    return rng.uniform(0.1, 3, ROWS) if request.param == "weighted" else None


REGRESSION = {
    "l2": metrics.mean_squared_error,
    "rmse": metrics.root_mean_squared_error,
    "r2": metrics.r2_score,
    "rmsle": metrics.root_mean_squared_log_error,
    "mae": metrics.mean_absolute_error,
    "mape": metrics.mean_absolute_percentage_error,
    "clipped_mape": mean_of(lambda y, p: abs(y - p) / np.maximum(abs(y), 1)),
    "quantile@0.8": partial(metrics.mean_pinball_loss, alpha=0.8),
    "huber@2": mean_of(lambda y, p: special.huber(2, y - p)),
    "mphe@2": mean_of(lambda y, p: special.pseudo_huber(2, y - p)),
    "poisson": mean_of(lambda y, p: p - y * np.log(p)),
    "poisson-nloglik": mean_of(lambda y, p: p - y * np.log(p) + special.gammaln(y + 1)),
    "gamma": mean_of(lambda y, p: -stats.expon.logpdf(y, scale=p)),
    "tweedie@1.2": mean_of(lambda y, p: p**0.8 / 0.8 + y * p**-0.2 / 0.2),
    "poisson_deviance": metrics.mean_poisson_deviance,
    "gamma-deviance": metrics.mean_gamma_deviance,
    **{
        f"tweedie_deviance@{power}": partial(metrics.mean_tweedie_deviance, power=power)
        for power in (1, 1.4, 2)
    },
}


@pytest.mark.parametrize("name", REGRESSION)
def test_regression_metrics(name, rng, weights):
    y, scores = rng.gamma(1, 3, ROWS), rng.normal(size=ROWS)
    if "gamma" not in name and name not in ("mape", "tweedie_deviance@2"):
        y[::5] = 0
    expected = pytest.approx(REGRESSION[name](y, np.exp(scores), sample_weight=weights), rel=1e-10)
    assert evaluate(name, y, scores, Link.exp, weights=weights) == expected
    assert evaluate(name, y, np.exp(scores), weights=weights) == expected


BINARY = {
    "logloss": metrics.log_loss,
    "auc": metrics.roc_auc_score,
    "aucpr": metrics.average_precision_score,
    "error": mean_of(lambda y, p: y != (p > 0.5)),
    "error@0.7": mean_of(lambda y, p: y != (p > 0.7)),
    "exponential": mean_of(lambda y, p: np.exp((0.5 - y) * special.logit(p))),
}


@pytest.mark.parametrize("name", BINARY)
@pytest.mark.parametrize("decimals", [0, 12], ids=["ties", "no ties"])
def test_binary_metrics(name, decimals, rng, weights):
    y = rng.integers(0, 2, ROWS)
    scores = rng.normal(y).round(decimals)
    expected = BINARY[name](y, special.expit(scores), sample_weight=weights)
    assert evaluate(name, y, scores, Link.logistic, weights=weights) == pytest.approx(expected)


MULTICLASS = {
    "mlogloss": metrics.log_loss,
    "merror": mean_of(lambda y, p: y != p.argmax(axis=1)),
    "multi_error@2": complement(partial(metrics.top_k_accuracy_score, k=2)),
    "auc": partial(metrics.roc_auc_score, multi_class="ovr", average="weighted"),
    "average_precision": partial(metrics.average_precision_score, average="weighted"),
}


@pytest.mark.parametrize("name", MULTICLASS)
def test_multiclass_metrics(name, rng, weights):
    y = rng.binomial(5, 0.4, ROWS)
    scores = rng.normal(np.eye(6)[y])
    expected = MULTICLASS[name](y, special.softmax(scores, axis=1), sample_weight=weights)
    assert evaluate(name, y, scores, Link.softmax, weights=weights) == pytest.approx(expected)


def test_several_outputs_are_averaged(rng):
    y = rng.integers(0, 2, (ROWS, 3))
    scores = rng.normal(y)
    assert evaluate("mae", y, scores) == pytest.approx(metrics.mean_absolute_error(y, scores))
    assert evaluate("auc", y, scores) == pytest.approx(metrics.roc_auc_score(y, scores))


def test_several_quantiles_are_scored_after_sorting(rng):
    y, scores = rng.normal(size=ROWS), rng.normal(size=(ROWS, 3))
    loss = _core.LossConfig()
    loss.quantiles = [0.1, 0.5, 0.9]
    each = zip(loss.quantiles, np.sort(scores).T, strict=True)
    expected = np.mean([metrics.mean_pinball_loss(y, p, alpha=level) for level, p in each])
    assert evaluate("quantile", y, scores, Link.sorted, loss=loss) == pytest.approx(expected)


@pytest.mark.parametrize("top", [None, 1, 5, 99])
def test_ndcg_matches_scikit_learn_with_ties_and_weights(top, rng):
    labels = rng.choice([0, 0, 0.5, 2, 40], (60, 11))
    labels[3] = 0
    scores, weights = rng.normal(size=labels.shape).round(), rng.uniform(1, 2, 60)
    found = evaluate(
        "ndcg-" if top is None else f"ndcg@{top}-",
        labels.ravel(),
        scores.ravel(),
        weights=weights.repeat(11),
        query_starts=np.arange(61) * 11,
    )
    assert found == pytest.approx(
        metrics.ndcg_score(2**labels - 1, scores, k=top, sample_weight=weights)
    )


def test_map_without_ties_is_the_mean_of_scikit_learns_average_precision(rng):
    labels, scores = rng.integers(0, 2, (20, 30)), rng.normal(size=(20, 30))
    found = evaluate("map", labels.ravel(), scores.ravel(), query_starts=np.arange(21) * 30)
    assert found == pytest.approx(
        metrics.average_precision_score(labels, scores, average="samples")
    )


@pytest.mark.parametrize("top", [2, 4, 6])
def test_map_and_precision_average_over_the_orders_of_tied_rows(top):
    labels, scores = np.array([1, 0, 1, 1, 0, 1]), np.array([3, 2, 2, 2, 2, 0])
    orders = [[0, *tied, 5] for tied in itertools.permutations(range(1, 5))]
    hits = labels[np.array(orders)][:, :top]
    precisions = hits * hits.cumsum(axis=1) / np.arange(1, top + 1)
    measure = partial(evaluate, y=labels, scores=scores, query_starts=[0, 6])
    assert measure(f"map@{top}") == pytest.approx(precisions.sum(axis=1).mean() / min(top, 4))
    assert measure(f"pre@{top}") == pytest.approx(hits.mean())


def test_a_query_without_a_relevant_row_scores_one_as_in_the_peers():
    assert evaluate("ndcg", np.zeros(3), np.arange(3), query_starts=[0, 3]) == 1


@pytest.mark.parametrize("name", ["auc", "logloss"])
def test_metrics_have_the_same_bits_on_any_threads(name, rng):
    y, scores, weights = rng.integers(0, 2, 70_000), rng.normal(size=70_000), rng.random(70_000)
    measure = partial(evaluate, name, y, scores, Link.logistic, weights=weights)
    assert measure(threads=1) == measure(threads=7)


@pytest.mark.parametrize(
    ("name", "y", "message"),
    [
        ("auc", [1, 1], "needs two classes, but the holdout has only one"),
        ("auc", [0, 2], "in the holdout, row 1 is 2"),
        ("poisson", [-3, 2], "in the holdout, row 0 is -3"),
        ("ndcg", [0, 1], "queries of the holdout"),
        ("acu", [0, 1], "Did you mean 'auc'"),
        ("auc@3", [0, 1], "takes no argument"),
        ("ndcg@0", [0, 1], "whole number from 1"),
    ],
)
def test_an_unsuitable_metric_is_refused(name, y, message):
    with pytest.raises(ValueError, match=message):
        evaluate(name, np.array(y), np.zeros(2), name="the holdout")


def test_eval_at_expands_a_ranking_metric():
    found = losses.parse_metric("ndcg", _core.LossConfig(), eval_at=[1, 5])
    assert [(m.label, m.config.top, m.higher_is_better) for m in found] == [
        ("ndcg@1", 1, True),
        ("ndcg@5", 5, True),
    ]
