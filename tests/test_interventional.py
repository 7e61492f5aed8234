"""SHAP values against a background: by Shapley's formula, and beside the shap package."""

import itertools
import math

import lightgbm
import numpy as np
import pandas as pd
import pytest
import shap
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier

import bocage


def customers(rows=600):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, 3)), columns=["age", "income", "debt"])
    X["town"] = random.choice(list("abcdefg"), rows)
    y = X.age * X.income + X.debt * X.town.isin(["a", "d"]) + 2 * (X.town > "d")
    return X.mask(random.random(X.shape) < 0.1), y


def brute_force(model, X, background):
    """From the predictions for every mix of each row's columns with the background's."""
    own, others = (
        X.iloc[np.repeat(range(len(X)), len(background))],
        pd.concat([background] * len(X)),
    )
    width, values = X.shape[1], 0
    for known in itertools.product([False, True], repeat=width):
        mixed = {
            name: (own if is_known else others)[name].array
            for name, is_known in zip(X, known, strict=True)
        }
        scores = model.model_.predict(pd.DataFrame(mixed), "raw")
        worth = scores.reshape(len(X), len(background), -1).mean(axis=1)
        weights = [
            (1 if is_known else -1) / width / math.comb(width - 1, sum(known) - is_known)
            for is_known in known
        ]
        values = values + np.einsum("ro,f->rfo", worth, weights)
    return values[..., 0] if values.shape[-1] == 1 else values


def test_every_family_equals_brute_force(family):
    (X, y), family = customers(), family.without_arithmetic()
    labels = np.digitize(y, [0, 1.5])
    for model in (
        family.regressor(n_estimators=4).fit(X, y),
        family.classifier(n_estimators=2).fit(X, labels),
    ):
        found = model.shap_values(X[:9], background=X[5:75])
        assert_allclose(found, brute_force(model, X[:9], X[5:75]), atol=1e-12)


@pytest.mark.parametrize(
    "parameters",
    [{"booster": "gblinear"}, {"booster": "dart"}, {"multi_strategy": "multi_output_tree"}],
    ids=str,
)
def test_other_boosters_equal_brute_force_on_a_background_of_several_parts(parameters):
    X, y = customers()
    X = X.drop(columns="town")
    model = bocage.XGBRegressor(n_estimators=5, **parameters).fit(X, np.column_stack([y, y**2]))
    assert_allclose(
        model.shap_values(X[:3], background=X), brute_force(model, X[:3], X), atol=1e-11
    )


@pytest.mark.parametrize("source", ["fitted", "classes", "converted"])
def test_linear_leaves_equal_brute_force_where_their_constants_stand_in_too(source):
    X, y = customers()
    X["town"] = X["town"].astype("category")
    options = {"n_estimators": 6, "linear_tree": True, "learning_rate": 0.5}
    if source == "converted":
        model = bocage.convert(lightgbm.LGBMRegressor(verbose=-1, n_jobs=1, **options).fit(X, y))
    elif source == "classes":
        model = bocage.LGBMClassifier(**options).fit(X, np.digitize(y, [0, 1.5]))
    else:
        model = bocage.LGBMRegressor(**options).fit(X, y)
    X.loc[[2, 7], "age"] = np.inf
    found = model.shap_values(X[:20], background=X[5:305])
    assert_allclose(found, brute_force(model, X[:20], X[5:305]), atol=1e-11)
    assert_array_equal(model.shap_values(X[3:4], background=X[5:305]), found[3:4])


def test_a_columns_statistics_are_known_together_with_it(brief_recipe):
    random = np.random.default_rng(0)
    shops = random.integers(150, size=3000)
    X = pd.DataFrame({"shop": shops.astype(str), "price": random.normal(size=3000)})
    X["shop"] = "s" + X["shop"]
    y = random.normal(size=150)[shops] * (1 + X.price) + random.normal(size=3000)
    model = bocage.AutoBoostRegressor().fit(X, y)
    assert model.model_.schema.lookups
    assert_allclose(
        model.shap_values(X[:9], background=X[:20]), brute_force(model, X[:9], X[:20]), atol=1e-12
    )


@pytest.mark.parametrize(
    "theirs",
    [
        lightgbm.LGBMClassifier(
            n_estimators=20, num_leaves=100, min_child_samples=3, verbose=-1, n_jobs=1
        ),
        RandomForestClassifier(4, random_state=0),
    ],
    ids=["booster", "forest"],
)
def test_large_models_agree_with_the_shap_package(theirs):
    random = np.random.default_rng(0)
    X = random.integers(-99, 99, size=(3000, 25)).astype(float)  # shap rounds to float32
    theirs.fit(X, X[:, 0] * X[:, 1] / 50 + X[:, 2:].sum(axis=1) / 3 > 0)
    explainer = shap.TreeExplainer(theirs, X[:100], feature_perturbation="interventional")
    found = bocage.convert(theirs).explain(X[100:130], background=X[:100])
    assert_allclose(found.values, explainer.shap_values(X[100:130]), atol=1e-6)
    assert_allclose(found.base_values[0], explainer.expected_value, atol=1e-6)


def test_a_row_gets_the_same_bits_alone_sparse_and_on_any_threads():
    random = np.random.default_rng(0)
    X = random.normal(size=(700, 14)) * (random.random((700, 14)) < 0.6)
    model = bocage.RandomForestRegressor(2, n_jobs=1).fit(X, X.sum(axis=1))
    rows, background = X[:300], X[100:]
    expected = model.shap_values(rows, background=background)
    assert_array_equal(model.shap_values(rows[299:], background=background), expected[299:])
    found = model.set_params(n_jobs=3).shap_values(
        sparse.csr_array(rows), background=sparse.csc_array(background)
    )
    assert_array_equal(found, expected)


def test_some_rounds_add_up_to_their_own_scores():
    X, y = customers()
    model = bocage.LGBMRegressor(n_estimators=9).fit(X, y)
    found = model.explain(X[:20], rounds=(2, 5), background=X[:30].to_dict("records"))
    assert_allclose(
        found.base_values + found.values.sum(axis=1), model.predict(X[:20], rounds=(2, 5))
    )


def test_a_bad_background_is_named():
    X, y = customers()
    model = bocage.LGBMRegressor(n_estimators=2).fit(X, y)
    with pytest.raises(ValueError, match="background has no rows"):
        model.shap_values(X, background=X[:0])
    with pytest.raises(ValueError, match=r"In background: .*'town'"):
        model.shap_values(X, background=X.drop(columns="town"))


def test_explain_shows_times_as_times():
    times = pd.to_datetime(
        ["2024-01-31", "1969-05-30 08:15:01.25", "2024-01-30", None], format="ISO8601"
    )
    X = pd.DataFrame(
        {"day": times, "zoned": times.tz_localize("Asia/Tokyo"), "wait": times - times[0]}
    )
    shown = bocage.XGBRegressor(n_estimators=2).fit(X, range(4)).explain(X).display_data
    assert shown[0].tolist() == ["2024-01-31", "2024-01-30 15:00:00 UTC", "0:00:00 "]
    assert pd.to_datetime(shown[:, 0], format="mixed").equals(times)
    assert shown[2, 2].strip() == "-1 day, 0:00:00"
    assert shap.utils.format_value(shown[2, 0], "%f").strip() == "2024-01-30"
