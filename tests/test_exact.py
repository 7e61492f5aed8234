"""Boosting with the exact split finder, against the histogram finder and against itself."""

import numpy as np
import pandas as pd
import pytest
from conftest import model_bytes
from scipy import sparse

from bocage import GBDTRegressor, XGBClassifier, XGBRegressor


def few_valued(rows):
    random = np.random.default_rng(0)
    X = random.integers(-20, 20, size=(rows, 6)).astype(float)
    X[:, 3] *= random.random(rows) < 0.1
    y = X[:, 0] / 10 + np.sin(X[:, 1]) + (X[:, 2] % 3) + X[:, 3] + random.normal(size=rows)
    X[random.random(rows) < 0.1, :2] = np.nan
    return X, y


@pytest.mark.parametrize(
    ("make", "parameters"),
    [
        (XGBRegressor, {}),
        (XGBRegressor, {"grow_policy": "lossguide", "max_leaves": 20, "max_depth": 0}),
        (XGBRegressor, {"reg_alpha": 2, "colsample_bytree": 0.8, "colsample_bynode": 0.6}),
        (XGBRegressor, {"monotone_constraints": {"a": 1}, "interaction_constraints": [[0, 3]]}),
        (XGBClassifier, {"max_depth": 4}),
        (GBDTRegressor, {"loss": "huber"}),
    ],
)
def test_exact_and_hist_agree_when_every_value_has_its_own_bin(make, parameters):
    X, y = few_valued(12_000)
    X = pd.DataFrame(X, columns=list("abcdef")).astype({"c": int}).astype({"c": "category"})
    y = np.digitize(y, [0, 2]) if make is XGBClassifier else y
    exact, hist = (
        make(n_estimators=4, tree_method=method, **parameters).fit(X, y).apply(X)
        for method in ("exact", "hist")
    )
    np.testing.assert_array_equal(exact, hist)


@pytest.mark.parametrize("parameters", [{"subsample": 0.7}, {"grow_policy": "lossguide"}])
def test_threads_and_storage_leave_the_model_unchanged(parameters):
    X, y = few_valued(9000)
    X[:, 4] += np.linspace(0, 1, len(y))

    def fit(X, threads):
        model = XGBRegressor(n_estimators=3, tree_method="exact", n_jobs=threads, **parameters)
        return model_bytes(model.fit(X, y))

    assert fit(X, 1) == fit(X, 7) == fit(sparse.csr_array(X), 2)


def test_exact_splits_part_values_that_would_share_a_bin():
    X = np.arange(5000.0)[:, np.newaxis]
    model = XGBRegressor(n_estimators=1, max_depth=1, tree_method="exact").fit(X, X[:, 0] > 1234)
    assert model.model_.ensemble.trees[0].threshold[0] == 1234.5
