"""Forests against scikit-learn's: errors on awkward columns, and the shapes of answers."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble
from sklearn.metrics import brier_score_loss, log_loss, mean_squared_error

import bocage
from bocage import _core

PREFIXES = ["RandomForest", "ExtraTrees", "Bagging"]


def fitted_pair(name, X, y, trees, **parameters):
    """Ours, and scikit-learn's with a function that gives it codes for categories."""

    def codes(frame):
        if not isinstance(frame, pd.DataFrame):
            return frame
        return frame.apply(lambda each: each.cat.codes if each.dtype == "category" else each)

    parameters |= {"n_estimators": trees, "random_state": 0, "n_jobs": 1}
    ours = getattr(bocage, name)(**parameters).fit(X, y)
    return ours, getattr(ensemble, name)(**parameters).fit(codes(X), y), codes


def error_ratio(prefix, X, y, rows, trees=10, **parameters):
    ours, theirs, codes = fitted_pair(prefix + "Regressor", X[:rows], y[:rows], trees, **parameters)
    own_error = mean_squared_error(y[rows:], ours.predict(X[rows:]))
    return own_error / mean_squared_error(y[rows:], theirs.predict(codes(X[rows:])))


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("column", ["time", "id", "burst"])
def test_no_detail_of_a_fine_grained_column_is_lost(prefix, column):
    random = np.random.default_rng(0)
    x = random.integers(0, 700 if column == "id" else 10**6, 16_000)
    y = {
        "time": lambda: np.sin(x / 3000) + x / 10**5,
        "id": lambda: random.normal(size=700)[x] + x / 50,
        "burst": lambda: 10 * np.exp(-(((x % 50_000 - 9000) / 1000) ** 2)),
    }[column]()
    X = np.column_stack([x, random.integers(2, size=(len(x), 2))])
    assert error_ratio(prefix, X, y + 0.1 * random.normal(size=len(x)), 12_000) < 1.25


@pytest.mark.parametrize("prefix", PREFIXES)
def test_times_that_float32_merges_are_told_apart(prefix):
    seconds = np.arange(6000)
    X, y = 1.7e9 + seconds[:, np.newaxis], seconds // 7 % 2
    model = getattr(bocage, prefix + "Classifier")(n_estimators=1, bootstrap=False).fit(X, y)
    assert model.score(X, y) == 1
    assert (model.model_.ensemble.trees[0].flags & _core.NEEDS_FLOAT64).any()


@pytest.mark.parametrize("tree_method", ["exact", "hist"])
@pytest.mark.parametrize("prefix", PREFIXES[:2])
@pytest.mark.parametrize("ccp_alpha", [0, 1e-6])
def test_rounding_ordinary_floats_to_float32_moves_no_training_row(prefix, tree_method, ccp_alpha):
    random = np.random.default_rng(0)
    rows = 9000
    hours = np.arange(rows) % 240
    near = random.normal(size=rows // 2)
    X = np.column_stack(
        [
            np.sin(2 * np.pi * hours / 24),
            np.concatenate([near, near * (1 + 1e-12)]),
            random.integers(30, size=rows) * 0.1 + random.integers(30, size=rows) * 0.1,
            np.where(hours % 5 == 0, np.nan, 1000 + random.random(rows) * 3),
            random.integers(900, size=rows),
        ]
    )
    make = getattr(bocage, prefix + "Regressor")
    model = make(4, bootstrap=True, tree_method=tree_method, ccp_alpha=ccp_alpha)
    model.fit(X, random.normal(size=rows))
    np.testing.assert_array_equal(model.apply(X.astype(np.float32)), model.apply(X))
    assert not any((tree.flags & _core.NEEDS_FLOAT64).any() for tree in model.model_.ensemble.trees)


@pytest.mark.parametrize("prefix", PREFIXES[:2])
@pytest.mark.parametrize("shape", ["zero", "sign", "sentinel", "tail"])
def test_bins_keep_rare_values_and_long_tails_apart(prefix, shape):
    random = np.random.default_rng(0)
    z, is_rare = random.normal(size=12_000), random.random(12_000) < 0.002
    x, y = {
        "zero": (z * ~is_rare, 10.0 * is_rare),
        "sign": (z + 2.8, 10.0 * (z < -2.8)),
        "sentinel": (np.where(is_rare, -999, z), 10.0 * is_rare),
        "tail": (np.exp(1.5 * z), np.exp(1.5 * z)),
    }[shape]
    model = getattr(bocage, prefix + "Regressor")(3, tree_method="hist", bootstrap=False)
    assert model.fit(x[:, np.newaxis], y).score(x[:, np.newaxis], y) > 0.99


@pytest.mark.parametrize("prefix", PREFIXES)
def test_constant_columns_cost_no_more_than_in_scikit_learn(prefix):
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=(2000, 3)), np.ones((2000, 37))])
    y = X[:, :3].sum(axis=1)
    share = 0.7 if prefix == "Bagging" else 0.1
    assert error_ratio(prefix, X, y, 1000, trees=100, max_features=share) < 1.25


def with_levels(rows, level_counts, effect):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])
    score = (frame.a + np.sin(2 * frame.b) + frame.a * frame.c / 2).to_numpy()
    for count in level_counts:
        codes = random.integers(count, size=rows)
        frame[f"of {count}"] = pd.Categorical(codes)
        score = score + effect * random.normal(size=count)[codes]
    return frame, score + 0.5 * random.normal(size=rows)


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize(
    ("level_counts", "effect", "most"),
    [([30, 150, 500], 0, 1.02), ([1000], 0, 1.02), ([10, 100], 1, 0.7)],
    ids=["noise", "repeating ids", "signal"],
)
def test_levels_do_no_more_harm_than_codes_and_help_where_they_matter(
    prefix, level_counts, effect, most
):
    assert error_ratio(prefix, *with_levels(9000, level_counts, effect), 2500, trees=30) < most


def test_levels_that_matter_only_with_another_column_are_found():
    frame, _ = with_levels(6000, [60], 0)
    y = np.sign(frame.a) * (frame["of 60"].cat.codes % 2 - 0.5) + frame.a.gt(0)
    assert error_ratio("RandomForest", frame, y.to_numpy(), 3000) < 0.5


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("classes", [2, 6])
def test_the_log_loss_with_many_levels_is_level_with_scikit_learns(prefix, classes):
    random = np.random.default_rng(2)
    rows, score, frame = 16_000, 0, pd.DataFrame()
    for count in (1500, 700, 300, 40):
        codes = random.permutation(count)[(count * random.random(rows) ** 2).astype(int)]
        frame[f"of {count}"] = pd.Categorical(codes)
        score = score + random.normal(size=count)[codes]
    score += random.logistic(size=rows)
    y = np.digitize(score, np.quantile(score, [0.92] if classes == 2 else np.arange(1, 6) / 6))
    ours, theirs, codes = fitted_pair(prefix + "Classifier", frame[:5000], y[:5000], 50)
    found = ours.predict_proba(frame[5000:]), theirs.predict_proba(codes(frame[5000:]))
    own_loss, their_loss = (log_loss(y[5000:], each) for each in found)
    assert own_loss < 1.05 * their_loss
    own_brier, their_brier = (brier_score_loss(y[5000:] == 0, each[:, 0]) for each in found)
    assert own_brier < their_brier


def test_an_unseen_level_gets_the_mean_of_the_known_ones():
    frame = pd.DataFrame({"town": ["large"] * 800 + ["small"] * 200})
    model = bocage.RandomForestClassifier(400).fit(frame, frame.town == "small")
    found = model.predict_proba(pd.DataFrame({"town": ["new"]}))
    assert found[0, 1] == pytest.approx(0.2, abs=0.06)


@pytest.mark.parametrize("prefix", PREFIXES)
def test_no_split_sends_missing_values_with_the_levels_that_it_names(prefix):
    frame, y = with_levels(1000, [5, 40], 1)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    model = getattr(bocage, prefix + "Regressor")(n_estimators=3).fit(frame, y)
    flags = np.concatenate([tree.flags for tree in model.model_.ensemble.trees])
    of_levels = flags[flags & _core.CATEGORICAL > 0]
    assert len(of_levels) > 100
    assert not (of_levels & _core.MISSING_LEFT).any()


@pytest.mark.filterwarnings("ignore:.*(OOB scores|bag of every tree|divide by zero)")
@pytest.mark.parametrize("prefix", PREFIXES[:2])
@pytest.mark.parametrize("rows", ["dense", "sparse", "weights of 0", "warm start"])
@pytest.mark.parametrize("target", ["number", "numbers", "class", "labels"])
def test_answers_have_scikit_learns_shapes(prefix, rows, target):
    X = np.random.default_rng(0).normal(size=(90, 4))
    y = {
        "number": X[:, 0],
        "numbers": X[:, :2],
        "class": np.array(["a", "b", "c"])[X[:, :3].argmax(axis=1)],
        "labels": X[:, :3] > 0,
    }[target]
    kind = "Regressor" if "number" in target else "Classifier"
    X = sparse.csr_array(X) if rows == "sparse" else X
    weights = np.arange(90) % 3 if rows == "weights of 0" else None

    def shapes(library):
        model = getattr(library, prefix + kind)(5, bootstrap=True, oob_score=True)
        if rows == "warm start":
            model.fit(X, y).set_params(warm_start=True, n_estimators=8)
        model.fit(X, y, sample_weight=weights)
        methods = ["predict", "predict_proba", "predict_log_proba", "apply"]
        attributes = ["classes_", "n_classes_", "n_outputs_", "feature_importances_"]
        attributes += ["oob_score_", "oob_prediction_", "oob_decision_function_"]
        answers = {name: getattr(model, name)(X) for name in methods if hasattr(model, name)}
        answers |= {name: getattr(model, name) for name in attributes if hasattr(model, name)}
        return {
            name: (isinstance(answer, list), np.shape(answer), np.asarray(answer).dtype.kind)
            for name, answer in answers.items()
        }

    assert shapes(bocage) == shapes(ensemble)


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("levels", [300, 900])
def test_levels_whose_neighbours_are_alike_do_as_well_as_their_codes(prefix, levels):
    random = np.random.default_rng(3)
    codes = random.permuted(np.arange(5400).reshape(2, -1) % levels, axis=1).ravel()
    frame = pd.DataFrame(random.normal(size=(len(codes), 2)), columns=["a", "b"])
    frame["postcode"] = pd.Categorical([f"P{code:04}" for code in codes])
    y = np.sin(12 * codes / levels) + 0.3 * random.normal(size=len(codes))
    assert error_ratio(prefix, frame, y, 2700, trees=20) < 1.1


@pytest.mark.parametrize("prefix", PREFIXES[:2])
def test_many_classes_that_a_level_decides_are_learned(prefix):
    frame, _ = with_levels(4500, [100], 0)
    y = np.random.default_rng(4).integers(30, size=100)[frame["of 100"].cat.codes]
    ours, theirs, codes = fitted_pair(prefix + "Classifier", frame[:3000], y[:3000], 30)
    found = ours.predict_proba(frame[3000:]), theirs.predict_proba(codes(frame[3000:]))
    assert log_loss(y[3000:], found[0]) < log_loss(y[3000:], found[1])


@pytest.mark.parametrize("tree_method", ["exact", "hist"])
@pytest.mark.parametrize(("origin", "span"), [(2_460_000, 2), (1.7e9, 1000), (1.7e9, 20_000)])
def test_random_thresholds_do_not_depend_on_the_origin_of_a_time(origin, span, tree_method):
    random = np.random.default_rng(5)
    noise, share = random.normal(size=(6000, 2)), random.random(6000)
    model = bocage.ExtraTreesRegressor(20, tree_method=tree_method, random_state=0)
    y = np.sin(100 * share)
    near, far = (
        mean_squared_error(y[4000:], model.fit(X[:4000], y[:4000]).predict(X[4000:]))
        for X in (np.c_[noise, start + span * share] for start in (0, origin))
    )
    assert far < 1.5 * near


@pytest.mark.parametrize("tree_method", ["exact", "hist"])
@pytest.mark.parametrize("sign", [-1, 1])
def test_extra_trees_split_off_an_infinite_value_as_they_do_a_huge_one(sign, tree_method):
    random = np.random.default_rng(6)
    X, is_special = random.normal(size=(6000, 3)), random.random(6000) < 0.01
    y = X[:, 1] + 5 * is_special
    model = bocage.ExtraTreesRegressor(20, tree_method=tree_method, random_state=0)
    errors = []
    for value in (1e30, np.inf):
        X[is_special, 0] = sign * value
        found = model.fit(X[:2000], y[:2000]).predict(X[2000:])
        errors.append(mean_squared_error(y[2000:], found))
    assert errors[1] < 1.5 * errors[0]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_rare_levels_that_decide_the_target_do_as_well_as_one_hot_columns(prefix):
    frame, y = with_levels(4300, [80], 5)
    ours, theirs = (
        getattr(library, prefix + "Regressor")(n_estimators=30, random_state=0)
        .fit(X[:300], y[:300])
        .predict(X[300:])
        for library, X in ((bocage, frame), (ensemble, pd.get_dummies(frame)))
    )
    assert mean_squared_error(y[300:], ours) < 1.1 * mean_squared_error(y[300:], theirs)
