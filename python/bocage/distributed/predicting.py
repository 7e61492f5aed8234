"""Prediction on Dask, one partition at a time."""

from typing import Any

import numpy as np

from bocage.distributed.partitions import by_rows, is_array
from bocage.support.extras import require
from bocage.support.ranges import OneOf

_METHODS = OneOf("predict", "predict_proba", "predict_log_proba", "decision_function")


def predict(model: Any, X: Any, *, offset: Any = None, method: str = "predict") -> Any:
    """Predict lazily, on each partition where it is.

    Parameters
    ----------
    model : estimator
        Fitted, in any way.
    X : Dask array or frame
        The features.
    offset : Dask array, series or frame, optional
        For a model that was fitted with one. Of X's kind, and partitioned like it.
    method : {"predict", "predict_proba", "predict_log_proba", "decision_function"}
        The model's method to call.

    Returns
    -------
    Dask array, series or frame
        An array for an array. For a frame, a series or a frame with the index of X.
    """
    _METHODS.check("method", method)
    X = by_rows(X, "X")
    offsets = [] if offset is None else [by_rows(offset, "offset")]
    # One key, so that the model travels once to each worker and not once with each partition.
    shared = require("dask", extra="dask").delayed(model, traverse=False)
    if not is_array(X):
        no_rows = _predict_frame(X._meta, model, method, *(each._meta for each in offsets))
        return X.map_partitions(_predict_frame, shared, method, *offsets, meta=no_rows)

    no_rows = [np.empty((0, *each.shape[1:])) for each in (X, *offsets)]
    answer = _predict_rows(no_rows[0], model, method, *no_rows[1:])
    return require("dask.array", extra="dask").blockwise(
        _predict_rows,
        "ik"[: answer.ndim],
        *(X, "ij", shared, None, method, None),
        *(item for each in offsets for item in (each, "io"[: each.ndim])),
        new_axes={"k": answer.shape[1]} if answer.ndim == 2 else {},
        concatenate=True,
        meta=answer,
    )


def _predict_rows(X: Any, model: Any, method: str, offset: Any = None) -> np.ndarray:
    answers = getattr(model, method)(X, offset=offset)
    if not isinstance(answers, np.ndarray):
        raise ValueError(f"With several targets, {method} gives a list, which Dask cannot hold.")
    return answers


def _predict_frame(X: Any, model: Any, method: str, offset: Any = None) -> Any:
    pandas = require("pandas", extra="dask")
    answers = _predict_rows(X, model, method, offset)
    return (pandas.Series if answers.ndim == 1 else pandas.DataFrame)(answers, index=X.index)
