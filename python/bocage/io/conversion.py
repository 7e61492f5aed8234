"""From another library's model to a `Model`."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from bocage._core import Link
from bocage.data.names import UnknownColumnError
from bocage.data.targets import Task
from bocage.io import ubjson
from bocage.io.categories import Categories, CategoriesError
from bocage.io.from_lightgbm import read_lightgbm
from bocage.io.from_sklearn import is_supported, read_sklearn
from bocage.io.from_xgboost import read_xgboost
from bocage.io.importing import CannotConvert, Imported, is_a, numbered_classes
from bocage.model import Model
from bocage.support.extras import require


def read_model(source: Any, task: Task | None = None, loader: Any = None) -> Model:
    """The model of `convert(source)`, with no estimator around it.

    Both a classifier and a regressor of rates use the logistic link. If the source does not say
    which it was, `task` decides. `loader` is the estimator whose `load_model` was called.
    """
    imported = read_foreign(source, None, loader)
    model = imported.model
    is_logistic = model.ensemble.link in (Link.logistic, Link.step)
    is_logit = imported.parameters.get("objective") == "binary:logitraw"
    if task is None or imported.task is not None or not (is_logistic or is_logit):
        return model
    if task != "classification":
        return replace(model, classes=None)
    if model.classes is None:
        return replace(model, classes=numbered_classes(model.ensemble, one_target=False))
    return model


def read_foreign(source: Any, categories: Categories | None, loader: Any = None) -> Imported:
    """A peer's model, from an object or a file."""
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source), categories, loader)
    if isinstance(source, bytes | bytearray):  # of XGBoost's `save_raw`
        return read_xgboost_bytes(bytes(source), "The buffer", categories=categories, loader=loader)
    if is_a(source, "lightgbm", "Booster"):
        return read_lightgbm(source.model_to_string(), categories)
    if is_a(source, "lightgbm", "LGBMModel"):
        return read_lightgbm(source.booster_.model_to_string(), categories, source)
    if is_a(source, "xgboost", "Booster"):
        return read_xgboost(_document(source), categories)
    if is_a(source, "xgboost", "XGBModel"):
        return read_xgboost(_document(source.get_booster()), categories, source)
    if not is_supported(source):
        raise TypeError(
            f"Cannot convert a {type(source).__name__}. Pass a model or model file of LightGBM or "
            "XGBoost, or a tree, forest or gradient booster of scikit-learn. From a pipeline or a "
            "search, take the fitted model itself."
        )
    if categories is not None:
        raise ValueError("scikit-learn's models record their categories. Leave categories out.")
    return read_sklearn(source)


def _document(booster: Any) -> Any:
    return json.loads(booster.save_raw("json"))


def _read_file(path: Path, categories: Categories | None, loader: Any) -> Imported:
    content, name = path.read_bytes(), repr(str(path))
    if content[:256].lstrip().startswith(b"tree"):
        with _reporting_damage(name, "LightGBM"):
            return read_lightgbm(content.decode(), categories)
    if not b"".join(content[:256].split()).startswith((b'{"', b"{L", b"binf")):
        raise ValueError(
            f"{name} is not a model file of LightGBM or XGBoost. Read bocage's own files with "
            "bocage.load, and unpickle a pickled model before converting it."
        )
    return read_xgboost_bytes(content, name, categories=categories, loader=loader)


def read_lightgbm_text(text: str, name: str) -> Imported:
    """The model in the text of a file, which errors call `name`."""
    with _reporting_damage(name, "LightGBM"):
        return read_lightgbm(text)


def read_xgboost_bytes(content: bytes, name: str, **options: Any) -> Imported:
    """The model in the bytes of a file. The `options` are those of `read_xgboost`."""
    with _reporting_damage(name, "XGBoost"):
        if content.startswith(b"binf"):  # the format before UBJSON
            booster = require("xgboost", extra="test").Booster(model_file=bytearray(content))
            document = _document(booster)
        else:
            document = ubjson.decode(content) if content.startswith(b"{L") else json.loads(content)
        return read_xgboost(document, from_file=True, **options)


@contextmanager
def _reporting_damage(name: str, library: str) -> Iterator[None]:
    """Whatever a reader trips over in a file, the user hears which file and what was wrong."""
    try:
        yield
    except (CannotConvert, CategoriesError, UnknownColumnError):
        raise
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else str(error).split("\n")[0]
        raise ValueError(
            f"{name} is not a valid {library} model: {fault.rstrip('.')}. "
            f"Save it again from {library}."
        ) from error
