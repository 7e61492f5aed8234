"""Scores and predictions from the trees that did not see a row."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from bocage import _core
from bocage.data import count_rows
from bocage.model import Model
from bocage.model.class_answers import likeliest_labels
from bocage.support.libraries import Deferred
from bocage.training.forest.problem import ForestProblem


def out_of_bag_results(
    model: Model, problem: ForestProblem, X: Any, metric: Callable[..., float] | None, threads: int
) -> dict[str, Any]:
    """The score, and the mean leaf values for each row of the caller's `X`."""
    means = _core.out_of_bag_means(model.ensemble, problem.table, problem.config.bag, threads)
    judged = ~np.isnan(means[:, 0])
    if not judged.all():
        warnings.warn(
            f"{np.count_nonzero(~judged)} rows were in the bag of every tree. Their out-of-bag "
            "predictions are NaN, and the score leaves them out. Use more trees.",
            UserWarning,
            stacklevel=4,
        )
    score = _score(model, problem.examples.y[judged], means[judged], metric)
    positions = problem.examples.positions
    if positions is not None and len(positions) < count_rows(X):
        # A row of weight 0 is in no bag, so the whole forest predicts it.
        everyone = model.predict(X, "raw", n_jobs=threads).reshape(-1, means.shape[1])
        everyone[positions] = means
        means = everyone
    return {"oob_score": score, "oob_means": means}


def _score(
    model: Model, y: np.ndarray, means: np.ndarray, metric: Callable[..., float] | None
) -> float:
    if len(y) == 0:
        return np.nan
    if model.classes is None:
        metric = metric or Deferred("sklearn.metrics").r2_score
        return float(metric(y, means.reshape(y.shape)))
    labels = likeliest_labels(model.classes, means)
    if metric is not None:
        return float(metric(y, labels))
    return float((labels == y).reshape(len(y), -1).all(axis=1).mean())
