"""From a model of ours to another library's file."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from bocage.extras import require
from bocage.inspection import model_of
from bocage.io.atomic import write_atomically
from bocage.io.categories import Categories
from bocage.io.flattening import CannotExport
from bocage.io.to_lightgbm import lightgbm_text
from bocage.io.to_onnx import onnx_bytes
from bocage.io.to_xgboost import xgboost_json

_FORMAT_OF_SUFFIX = {".txt": "lightgbm", ".json": "xgboost", ".ubj": "xgboost", ".onnx": "onnx"}
_FORMATS = ("lightgbm", "xgboost", "onnx")


def export(
    model: Any,
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    dtype: Any = None,
    categories: Categories | None = None,
) -> None:
    """Write a model in another library's format.

    Parameters
    ----------
    model : estimator or Model
        A fitted model.
    path, format, dtype, categories
        As for an estimator's `export` method.
    """
    model, suffix = model_of(model), Path(path).suffix.lower()
    chosen = _FORMAT_OF_SUFFIX.get(suffix) if format is None else format
    if chosen not in _FORMATS:
        raise ValueError(f"format must be one of {list(_FORMATS)}, not {format!r}.")
    if dtype is not None and chosen != "onnx":
        raise ValueError(f"dtype applies only to ONNX. Leave it out for {chosen!r}.")
    if categories is not None and chosen == "onnx":
        raise ValueError("ONNX matches every category by value. Leave categories out.")
    if isinstance(model.classes, np.ndarray) and len(model.classes) == 1:
        raise CannotExport(chosen, f"it saw only the class {model.classes.tolist()[0]!r}")
    if model.schema.lookups:
        raise CannotExport(
            chosen,
            "the format has no place for its statistics of categories. Fit it with "
            "category_statistics=False",
        )

    if chosen == "onnx":
        content = onnx_bytes(model, np.dtype(np.float32 if dtype is None else dtype))
    elif chosen == "lightgbm":
        content = lightgbm_text(model, categories).encode()
    else:
        content = xgboost_json(model, categories).encode()
        if suffix == ".ubj":  # XGBoost picks its parser by the suffix
            booster = require("xgboost", extra="test").Booster(model_file=bytearray(content))
            content = bytes(booster.save_raw("ubj"))
    write_atomically(path, [content])
