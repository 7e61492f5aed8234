"""Each loss's derivatives and start value, against its definition."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import bocage
from bocage import _core
from bocage.training import losses

ROWS = 203
DELTA, POWER, LEVEL = 0.8, 1.3, 0.7

DEFINITIONS = {
    "squared_error": lambda y, s: (y - s) ** 2 / 2,
    "absolute_error": lambda y, s: abs(y - s),
    "quantile": lambda y, s: np.maximum(LEVEL * (y - s), (LEVEL - 1) * (y - s)),
    "mape": lambda y, s: abs(y - s) / np.maximum(abs(y), 1),
    "huber": lambda y, s: special.huber(DELTA, y - s),
    "pseudo_huber": lambda y, s: special.pseudo_huber(DELTA, y - s),
    "fair": lambda y, s: abs(y - s) - np.log1p(abs(y - s)),
    "expectile": lambda y, s: abs(LEVEL - (s > y)) * (y - s) ** 2 / 2,
    "poisson": lambda y, s: np.exp(s) - y * s,
    "gamma": lambda y, s: y * np.exp(-s) + s,
    "tweedie": lambda y, s: (
        np.exp((2 - POWER) * s) / (2 - POWER) - y * np.exp((1 - POWER) * s) / (1 - POWER)
    ),
    "log_loss": lambda y, s: np.logaddexp(0, s) - y * s,
    "exponential": lambda y, s: y * np.exp(-s) + (1 - y) * np.exp(s),
}

# What stands in for the true hessian, as docs/losses.md lists it.
STAND_INS = {
    **dict.fromkeys(["absolute_error", "quantile", "mape", "huber"], lambda true, y, s: 1),
    "pseudo_huber": lambda true, y, s: np.maximum(true, 5**-1.5),
    "poisson": lambda true, y, s: true * np.exp(0.7),
    "gamma": lambda true, y, s: np.maximum(true, 1 / 32),
}


def configure(name, **settings):
    config = _core.LossConfig()
    defaults = {"name": name, "huber_delta": DELTA, "tweedie_power": POWER, "quantiles": [LEVEL]}
    for setting, value in (defaults | settings).items():
        setattr(config, setting, value)
    return config


def draw(name, columns=1):
    """Return targets in the loss's domain, weights and scores."""
    rng = np.random.default_rng(0)
    shape = (columns, ROWS)
    y = rng.uniform(size=shape) if name in ("log_loss", "exponential") else rng.gamma(1, 2, shape)
    return y, rng.uniform(0.5, 2, ROWS), rng.normal(size=shape)


def differences(loss, step=1e-4):
    """Return the first and second central differences of loss(shift) at 0."""
    above, at, below = loss(step), loss(0), loss(-step)
    return (above - below) / (2 * step), (above - 2 * at + below) / step**2


@pytest.mark.parametrize("name", DEFINITIONS)
def test_derivatives_match_numerical_ones(name):
    y, weights, scores = draw(name, columns=1 if name == "mape" else 2)
    gradients, hessians = _core.loss_derivatives(configure(name), _core.Targets(y, weights), scores)
    slope, curvature = differences(lambda shift: DEFINITIONS[name](y, scores + shift))
    assert_allclose(gradients, weights * slope, atol=1e-5)
    used = STAND_INS[name](curvature, y, scores) if name in STAND_INS else curvature
    assert_allclose(hessians, np.broadcast_to(weights * used, y.shape), atol=1e-4)


@pytest.mark.parametrize("name", ["absolute_error", "quantile"])
def test_xgb_rounds_off_the_corner_and_bounds_the_loss_by_a_parabola(name):
    y, weights, scores = draw(name)
    scale = np.average(np.sqrt(abs(y - scores)[0]), weights=weights) ** 2

    def smoothed(shift):
        gap, width = scores + shift - y, 0.04 * scale
        if name == "absolute_error":
            return scale * np.hypot(scale, gap)
        return scale / 2 * width * np.logaddexp(gap / width, -gap / width)

    config = configure(name, convention=_core.Convention.xgboost)
    gradients, hessians = _core.loss_derivatives(config, _core.Targets(y, weights), scores)
    slope, _ = differences(smoothed)
    tilt = scale * (0.5 - LEVEL) if name == "quantile" else 0
    assert_allclose(gradients, weights * (slope + tilt), atol=1e-5)
    assert_allclose(hessians, weights * slope / (scores - y), rtol=1e-4)


def test_positive_weight_multiplies_the_positive_class_loss():
    y, _, scores = draw("log_loss")
    found = _core.loss_derivatives(
        configure("log_loss", positive_weight=3), _core.Targets(y), scores
    )
    expected = differences(
        lambda d: 3 * y * np.logaddexp(0, -scores - d) + (1 - y) * np.logaddexp(0, scores + d)
    )
    assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("convention", "factor"), [("lightgbm", 4 / 3), ("sklearn", 4 / 3), ("xgboost", 2)]
)
def test_softmax_derivatives_match_numerical_ones(convention, factor):
    _, weights, scores = draw("softmax", columns=4)
    y = np.arange(ROWS) % 4
    config = configure("softmax", classes=4, convention=getattr(_core.Convention, convention))
    gradients, hessians = _core.loss_derivatives(config, _core.Targets([y], weights), scores)
    for label, direction in enumerate(np.eye(4)[:, :, None]):
        slope, curvature = differences(
            lambda shift, d=direction: -special.log_softmax(scores + shift * d, 0)[y, range(ROWS)]
        )
        assert_allclose(gradients[label], weights * slope, atol=1e-6)
        assert_allclose(hessians[label], weights * factor * curvature, atol=1e-5)


@pytest.mark.parametrize("name", DEFINITIONS)
def test_derivatives_stay_finite_at_extreme_scores(name):
    scores = np.array([[-1e6, -800, 800, 1e6]])
    found = _core.loss_derivatives(configure(name), _core.Targets([[1, 0.5, 0.5, 0.1]]), scores)
    assert np.isfinite(found).all()
    assert (np.sign(found[0]) * np.sign(scores) >= 0).all()
    assert (found[1] > 0).all()


@pytest.mark.parametrize("name", sorted(DEFINITIONS.keys() - {"huber", "pseudo_huber", "fair"}))
def test_start_value_minimises_the_loss_given_offsets(name):
    y, weights, offsets = draw(name)
    offsets += 5
    (start,) = _core.initial_scores(configure(name), _core.Targets(y, weights, offsets))
    best = optimize.minimize_scalar(
        lambda score: np.sum(weights * DEFINITIONS[name](y, offsets + score)),
        bounds=(-10, 10),
        options={"xatol": 1e-8},
    )
    assert start == pytest.approx(best.x, abs=1e-5)


def test_softmax_start_matches_the_class_shares_given_offsets():
    _, weights, offsets = draw("softmax", columns=3)
    y = np.arange(ROWS) % 5 % 3
    start = _core.initial_scores(
        configure("softmax", classes=3), _core.Targets([y], weights, offsets)
    )
    predicted = special.softmax(offsets + np.array(start)[:, None], axis=0) @ weights
    assert_allclose(predicted, np.bincount(y, weights), rtol=1e-8)


def test_unweighted_quantiles_start_where_numpy_puts_them():
    y, _, _ = draw("quantile")
    levels = [0.01, 0.25, 0.5, 0.999]
    start = _core.initial_scores(configure("quantile", quantiles=levels), _core.Targets(y))
    assert_allclose(start, np.quantile(y, levels))


def test_huber_starts_from_the_mean_unless_an_outlier_has_moved_it():
    assert _core.initial_scores(configure("huber"), _core.Targets([[0, 1, 5]])) == [2]
    assert _core.initial_scores(configure("huber"), _core.Targets([[0, 1, 1e9]])) == [1]


def test_a_constant_target_is_its_own_start():
    for value, rows in itertools.product([0.1, 1.7e9 + 0.3, 1e-300], [3, 7, 1001]):
        targets = _core.Targets(np.full((1, rows), value), np.linspace(1, 2, rows))
        assert _core.initial_scores(configure("squared_error"), targets) == [value]


def ndcg(labels, top):
    discounts = 1 / np.log2(np.arange(len(labels)) + 2)
    ideal = (np.sort(2**labels - 1)[::-1] * discounts)[:top].sum()
    return (2**labels - 1) @ discounts / ideal if ideal else 0


def average_precision(labels, top):
    hits = labels > 0
    return (hits * hits.cumsum() / np.arange(1, len(hits) + 1)).sum() / max(hits.sum(), 1)


def lambdas_by_swapping(measure, labels, scores, top):
    """Return LambdaMART's derivatives for one query, by really swapping each pair."""
    order = np.argsort(-scores, kind="stable")
    gradients, hessians, total = np.zeros(len(order)), np.zeros(len(order)), 0
    for i, j in itertools.combinations(range(len(order)), 2):
        high, low = sorted(order[[i, j]], key=lambda row: -labels[row])
        if i >= top or labels[high] == labels[low]:
            continue
        swapped = order.copy()
        swapped[[i, j]] = order[[j, i]]
        weight = abs(measure(labels[swapped], top) - measure(labels[order], top)) if measure else 1
        if np.ptp(scores):
            weight /= 0.01 + abs(scores[high] - scores[low])
        wrong = special.expit(scores[low] - scores[high])
        gradients[[high, low]] += [-weight * wrong, weight * wrong]
        hessians[[high, low]] += weight * wrong * (1 - wrong)
        total += 2 * weight * wrong
    return np.array([gradients, hessians]) * (np.log2(1 + total) / total if total else 1)


@pytest.mark.parametrize(
    ("name", "measure"),
    [("rank_ndcg", ndcg), ("rank_map", average_precision), ("rank_pairwise", None)],
)
@pytest.mark.parametrize("spread", [0, 2])
def test_ranking_derivatives_match_swapping_each_pair(name, measure, spread):
    rng = np.random.default_rng(1)
    starts = np.cumsum([0, 1, 2, 8, 9, 3, 41, 5, 800 if measure is None else 17])
    labels = rng.choice([0, 0, 0.5, 1, 3], starts[-1])
    labels[:20:7], labels[starts[6] : starts[7]] = 40, 0
    scores = spread * rng.normal(size=starts[-1]).round(1)
    config = configure(name, rank_truncation=6)
    found = _core.loss_derivatives(config, _core.Targets([labels], query_starts=starts), [scores])
    expected = [
        lambdas_by_swapping(measure, labels[begin:end], scores[begin:end], top=6)
        for begin, end in itertools.pairwise(starts)
    ]
    assert_allclose(np.vstack(found), np.hstack(expected), rtol=1e-7, atol=1e-12)


def test_custom_derivatives_are_weighted_and_never_concave():
    config = configure("custom", custom=lambda scores: (scores + 1, scores))
    found = _core.loss_derivatives(config, _core.Targets([[0, 0]], [2, 3]), [[-1.5, 4]])
    assert_allclose(found, [[[-1, 15]], [[0, 12]]])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda s: (s, np.where(s > 0, np.nan, 1)), "hessian in row 8 is nan"),
        (lambda s: (s[:, :1], s), "returned 1 derivatives for 2 scores"),
        (lambda s: s, "a pair of arrays"),
    ],
)
def test_a_custom_loss_must_return_finite_derivatives_for_every_row(function, message):
    targets = _core.Targets([[0, 0]], row_numbers=[3, 8])
    with pytest.raises(ValueError, match=message):
        _core.loss_derivatives(configure("custom", custom=function), targets, [[0, 1]])


@pytest.mark.parametrize(
    ("name", "bad"),
    [("poisson", -1), ("tweedie", -0.5), ("gamma", 0), ("log_loss", 2), ("rank_ndcg", -1)],
)
def test_a_target_outside_the_domain_is_named_by_the_users_row(name, bad):
    targets = _core.Targets([[1, bad, bad]], query_starts=[0, 3], row_numbers=[0, 9, 4])
    with pytest.raises(ValueError, match=f"{name} loss needs .* row 4 is {bad}\\."):
        _core.initial_scores(configure(name), targets)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("quantile", {"quantiles": [0.9, 0.1]}, "must ascend"),
        ("quantile", {"quantiles": [1.0]}, "below 1"),
        ("huber", {"huber_delta": 0}, "positive"),
        ("tweedie", {"tweedie_power": 3}, "from 1 to 2"),
        ("rank_map", {}, "queries"),
        ("softmax", {"classes": 2}, "has 1 columns.*2 outputs"),
    ],
)
def test_unsuitable_settings_are_refused(name, settings, message):
    with pytest.raises(ValueError, match=message):
        _core.initial_scores(configure(name, **settings), _core.Targets([[1]], offsets=[[0]]))


def test_every_loss_in_the_table_exists_and_has_known_metrics():
    for name, convention in itertools.product(losses.LOSSES, _core.Convention.__members__.values()):
        config = configure(name, classes=2, convention=convention)
        are_times = config.traits.targets == _core.TargetKind.times
        targets = _core.Targets([[1]] * (1 + are_times), query_starts=[0, 1], are_times=are_times)
        assert np.isfinite(_core.initial_scores(config, targets)).all()
        assert len(losses.parse_metric(losses.default_metric(config), config)) == 1


def test_an_unknown_loss_suggests_the_nearest():
    assert losses.loss_name("count:poisson") == "poisson"
    with pytest.raises(ValueError, match="Did you mean 'poisson'"):
        losses.loss_name("poison")


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in losses.LOSSES
        if losses.traits_of(name).targets.name not in ("relevance", "classes") and name != "hinge"
    ],
)
def test_base_score_is_the_prediction_that_a_model_starts_from(name):
    X, y = np.zeros((40, 1)), np.arange(40) % 2
    settings = {"objective": name, "base_score": 0.3, "n_estimators": 1, "learning_rate": 1e-9}
    if losses.task_of(name) == "classification":
        start = bocage.XGBClassifier(**settings).fit(X, y).predict_proba(X)[:, 1]
    else:
        start = bocage.XGBRegressor(**settings).fit(X, y + 1).predict(X)
    assert_allclose(start, 0.3, rtol=1e-6)
