"""Properties that hold for any shape, type and parameters, on examples that Hypothesis draws."""

import pickle

import numpy as np
from conftest import BOOSTERS, FAMILIES, model_bytes
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=120,
    suppress_health_check=list(HealthCheck),
)

SHARES = st.sampled_from([1.0, 0.7, 0.3])
SMALL = st.integers(1, 6)
PENALTIES = st.sampled_from([0, 0.1, 10])
NEWTON = {
    "subsample": SHARES,
    "colsample_bytree": SHARES,
    "reg_alpha": PENALTIES,
    "reg_lambda": PENALTIES,
    "min_child_weight": st.sampled_from([0, 1e-3, 2]),
    "learning_rate": SHARES,
    "max_depth": SMALL,
}
CART = {
    "max_depth": SMALL,
    "min_samples_leaf": SMALL,
    "max_features": SHARES,
    "max_leaf_nodes": st.integers(2, 20),
}
OPTIONS = {
    "LGBM": NEWTON | {"num_leaves": st.integers(2, 40), "max_bin": st.sampled_from([2, 16, 1000])},
    "XGB": NEWTON | {"gamma": PENALTIES, "booster": st.sampled_from(["gbtree", "dart"])},
    "GBDT": CART | {"subsample": SHARES},
    "RandomForest": CART | {"bootstrap": st.booleans()},
    "ExtraTrees": CART,
    "Bagging": {"max_features": SHARES, "bootstrap_features": st.booleans()},
}
ALWAYS = {"LGBM": {"min_child_samples": SMALL}}


@st.composite
def problems(draw):
    """An unfitted estimator, features of any real type with any values, and targets."""
    family = FAMILIES[draw(st.sampled_from(sorted(FAMILIES)))]
    shape = draw(st.sampled_from([1, 2, 7, 33, 64, 65, 257])), draw(st.sampled_from([1, 2, 5, 17]))
    dtype = np.dtype(draw(st.sampled_from([*"dfebBhiI?", ">f8", ">u2"])))
    palette = draw(arrays.arrays(dtype, st.integers(1, 12), fill=st.nothing()))
    generator = np.random.default_rng(draw(st.integers(0, 100)))
    X = generator.choice(palette, shape).astype(dtype)
    spread = generator.random(shape) < draw(st.sampled_from([0, 0.5]))
    X[spread] = generator.uniform(0, 100, spread.sum())

    parameters = draw(
        st.fixed_dictionaries(
            {"n_estimators": st.integers(1, 4), **ALWAYS.get(family.prefix, {})},
            optional=OPTIONS.get(family.prefix, {}),
        )
    )
    if parameters.get("booster") == "dart":
        parameters |= {"rate_drop": draw(SHARES), "one_drop": True}
    if classes := draw(st.sampled_from([0, 0, 2, 5])):
        model, y = family.classifier(**parameters), generator.integers(classes, size=shape[0])
    else:
        scale = draw(st.sampled_from([1e-12, 1, 1e12]))
        model, y = family.regressor(**parameters), scale * generator.normal(size=shape[0])
    weights = generator.exponential(size=shape[0]) if draw(st.booleans()) else None
    return model, X, y, weights, family in BOOSTERS.values()


def scores(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


@seeded
@given(problems(), st.sampled_from([2, 3, 7]))
def test_the_model_depends_on_values_and_not_on_layout_or_threads(problem, threads):
    model, X, y, weights, _ = problem
    untouched = X.tobytes()
    expected = model_bytes(model.set_params(n_jobs=1).fit(X, y, weights))
    doubles = X.astype(np.float64)
    strided = np.repeat(np.asfortranarray(doubles[::-1]), 2, axis=0)[::-2]
    for form in (strided, sparse.csc_array(doubles)):
        assert model_bytes(model.set_params(n_jobs=threads).fit(form, y, weights)) == expected
    assert X.tobytes() == untouched


@seeded
@given(problems())
def test_every_way_to_predict_agrees(problem):
    model, X, y, weights, boosts = problem
    expected = scores(model.fit(X, y, weights), X)
    assert np.isfinite(expected).all()
    assert_array_equal(scores(pickle.loads(pickle.dumps(model)), X), expected)
    assert_array_equal(scores(model, sparse.csr_array(X.astype(np.float64))), expected)
    assert_array_equal(scores(model, X[-1:].tolist()), expected[-1:])
    raw = getattr(model, "decision_function", model.predict)(X) if boosts else expected
    explained = model.shap_values(X).sum(axis=1) + model.expected_value_
    assert_allclose(explained.reshape(raw.shape), raw, atol=1e-5 * np.abs([*y, *raw.flat]).max())
