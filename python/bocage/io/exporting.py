"""From a model of ours to another library's file."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from bocage.io.atomic import write_atomically
from bocage.io.categories import Categories
from bocage.io.flattening import CannotExport
from bocage.io.to_lightgbm import lightgbm_text
from bocage.io.to_onnx import onnx_bytes
from bocage.io.to_xgboost import xgboost_json
from bocage.model import Model
from bocage.support.extras import require
from bocage.support.ranges import OneOf

_FORMAT_OF_SUFFIX = {".txt": "lightgbm", ".json": "xgboost", ".ubj": "xgboost", ".onnx": "onnx"}
_FORMATS = OneOf("lightgbm", "xgboost", "onnx")


def export(
    model: Model,
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    dtype: Any = None,
    categories: Categories | None = None,
) -> None:
    """Write a model in another library's format. An estimator's `export` has the arguments."""
    suffix = Path(path).suffix.lower()
    chosen = _FORMATS.check("format", _FORMAT_OF_SUFFIX.get(suffix) if format is None else format)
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
