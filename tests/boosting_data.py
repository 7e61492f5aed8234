"""Small seeded problems for the boosters' tests."""

import hashlib

import numpy as np

TREE_ARRAYS = (
    *("feature", "child", "threshold", "flags", "count", "categories", "values"),
    *("intercepts", "term_features", "slopes"),
)


def integer_table(seed, rows=400, features=5, levels=12):
    """Features with few whole values, so that every library bins them alike, and a noisy signal."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, levels, (rows, features)).astype(float)
    unit = X / levels
    return X, 3 * unit[:, 0] + np.sin(6 * unit[:, 1]) * unit[:, 2] + rng.normal(0, 0.3, rows)


def smooth_table(seed=0, rows=600, features=4, noise=0.5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    return X, X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 0] * X[:, 2] / 2 + rng.normal(0, noise, rows)


def as_classes(signal, count=2):
    """`signal` cut into classes of unequal sizes."""
    return np.digitize(signal, np.quantile(signal, np.linspace(0, 1, count + 1)[1:-1] ** 1.3))


def fingerprint(estimator):
    """A digest of every bit that decides a model's predictions."""
    ensemble = estimator.model_.ensemble
    digest = hashlib.sha256(ensemble.base_scores.tobytes() + ensemble.coefficients.tobytes())
    for tree in ensemble.trees:
        digest.update(np.float64(tree.weight).tobytes())
        for name in TREE_ARRAYS:
            digest.update(getattr(tree, name).tobytes())
    return digest.hexdigest()
