"""From a model of ours to another library's file."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from bocage.io import ubjson
from bocage.io.atomic import write_atomically
from bocage.io.categories import Categories
from bocage.io.flattening import CannotExport
from bocage.io.to_lightgbm import lightgbm_text
from bocage.io.to_onnx import onnx_bytes
from bocage.io.to_xgboost import xgboost_document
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

    if chosen == "onnx":
        _refuse_what_all_lack(model, chosen)
        usual = np.float64 if model.schema.formulas.times else np.float32
        content = onnx_bytes(model, np.dtype(usual if dtype is None else dtype))
    elif chosen == "lightgbm":
        content = lightgbm_string(model, categories).encode()
    else:  # XGBoost picks its parser by the suffix
        content = xgboost_bytes(xgboost_file(model, categories), is_binary=suffix == ".ubj")
    write_atomically(path, [content])


def lightgbm_string(model: Model, categories: Categories | None, *listed: Any) -> str:
    """LightGBM's text. `listed` are the further arguments of `lightgbm_text`."""
    _refuse_what_all_lack(model, "lightgbm")
    return lightgbm_text(model, categories, *listed)


def xgboost_file(model: Model, categories: Categories | None = None) -> dict[str, Any]:
    """The document in a file of XGBoost's."""
    _refuse_what_all_lack(model, "xgboost")
    return xgboost_document(model, categories)


def xgboost_bytes(document: dict[str, Any], is_binary: bool) -> bytes:
    if is_binary:
        return ubjson.encode(document)
    # XGBoost does not decode \u escapes.
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()


def lightgbm_object(text: str) -> Any:
    return _real_library("lightgbm").Booster(model_str=text)


def xgboost_object(document: dict[str, Any]) -> Any:
    return _real_library("xgboost").Booster(model_file=bytearray(xgboost_bytes(document, True)))


def _real_library(name: str) -> Any:
    library = require(name, extra="test")
    if library.__name__ != name:
        raise RuntimeError(
            f"bocage.patch has taken the place of {name} in this process. Write the model with "
            "save_model, and read it in another."
        )
    return library


def _refuse_what_all_lack(model: Model, format: str) -> None:
    if isinstance(model.classes, np.ndarray) and len(model.classes) == 1:
        raise CannotExport(format, f"it saw only the class {model.classes.tolist()[0]!r}")
    if model.schema.derived and format != "onnx":
        raise CannotExport(
            format,
            f"the format has no place for derived features, such as "
            f"{model.schema.feature_labels[-1]!r}. Export it to ONNX, or fit it with "
            "category_statistics=False, and with neither dates_and_words nor arithmetic",
        )
