"""Data and checks for the tests of conversion and export."""

import numpy as np
import pandas as pd

from bocage.model.nodes import Nodes

ROWS = 600
CITIES = ["oslo", "bern", "lima", "rome", "kyiv", "apia", "doha"]
SHOPS = [40, 3, 17, 5, 8, 120]


def numbers(missing=True, seed=0):
    """Float32 values in four columns, one with zeros and one with ties, and a signal."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(ROWS, 4)).astype(np.float32).astype(np.float64)
    X[random.random(ROWS) < 0.3, 1] = 0
    X[:, 2] = random.integers(-2, 4, ROWS)
    absent = random.random(ROWS) < 0.2
    signal = X[:, 0] + (X[:, 1] == 0) - X[:, 1] + X[:, 2] * X[:, 3] / 2 + 3 * absent
    if missing:
        X[absent, 0] = np.nan
        X[random.random(ROWS) < 0.1, 1] = np.nan
    return X, signal + random.normal(scale=0.2, size=ROWS)


def frame(seed=0):
    """`numbers`, with a text and an integer category that both have missing values."""
    X, signal = numbers(seed=seed)
    random = np.random.default_rng(seed + 1)
    city, shop = random.integers(-1, len(CITIES), ROWS), random.integers(-1, len(SHOPS), ROWS)
    table = pd.DataFrame(X, columns=["a", "b c", "d", "größe"])
    table.insert(1, "city", pd.Categorical.from_codes(city, CITIES))
    table["shop"] = pd.Categorical.from_codes(shop, SHOPS)
    return table, signal + 3 * (city % 3 == 2) + 2 * np.sin(city) - 2 * (shop % 2)


def target(signal, kind):
    """A target of some kind that follows `signal`."""
    ranks = signal.argsort().argsort() / len(signal)
    return {
        "real": signal,
        "positive": np.exp(signal / 4),
        "share": ranks,
        "binary": (ranks > 0.6).astype(int),
        "classes": (ranks * 3).astype(int),
        "columns": np.column_stack([signal, -signal * signal]),
        "labels": np.column_stack([ranks > 0.6, np.sin(signal) > 0]).astype(int),
    }[kind]


def probes(model, X, dtype=np.float64, missing=True):
    """The rows of X, then copies whose cells are on, just under or just over a threshold."""
    random = np.random.default_rng(0)
    trees = [Nodes(tree) for tree in model.model_.ensemble.trees]
    rows = np.tile(np.arange(len(X)), 3)
    probed = X.iloc[rows].reset_index(drop=True) if isinstance(X, pd.DataFrame) else X[rows]
    for feature in set(range(X.shape[1])) - model.model_.schema.encoded:
        cuts = [nodes.threshold[nodes.is_cut & (nodes.feature == feature)] for nodes in trees]
        values = np.concatenate([[0.0], *cuts])
        for precision in {np.float32, dtype}:
            near = values.astype(precision)
            values = np.concatenate(
                [values, near, np.nextafter(near, -9e9), np.nextafter(near, 9e9)]
            )
        values = values.astype(dtype)
        # LightGBM reads these as 0, and no exported threshold can tell them from it.
        values = values[(values == 0) | (np.abs(values) > 2e-35)]
        drawn = random.choice(values, 2 * len(X)).astype(np.float64)
        if missing:
            drawn[random.random(len(drawn)) < 0.05] = np.nan
        getattr(probed, "iloc", probed)[len(X) :, feature] = drawn
    return probed


def answers(model, X, **options):
    """Probabilities or predictions, as one array."""
    found = getattr(model, "predict_proba", model.predict)(X, **options)
    return np.hstack(found) if isinstance(found, list) else found


def assert_close(found, expected, tolerance=1e-5):
    """Equal within a share of the predictions' scale. The second of two classes may be alone."""
    found, expected = (np.reshape(each, (len(each), -1)) for each in (found, expected))
    if {found.shape[1], expected.shape[1]} == {1, 2}:
        found, expected = found[:, -1:], expected[:, -1:]
    assert found.shape == expected.shape
    assert np.ptp(expected) > 0
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())
