"""From another library's model to an estimator of ours."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import bocage
from bocage._core import Link
from bocage.extras import require
from bocage.io.categories import Categories, CategoriesError
from bocage.io.from_lightgbm import read_lightgbm
from bocage.io.from_xgboost import read_xgboost
from bocage.io.importing import CannotConvert, Imported, Task, numbered_classes
from bocage.model import Model

# The end of a UBJSON file: its last key, and an array of three one-byte integers.
_UBJSON_VERSION = re.compile(rb"version\[#L\0{7}\x03i(.)i(.)i(.)}\Z", re.DOTALL)
# Each family's parameters for the entries of `Model.loss`.
_LOSS_PARAMETERS = {
    "LGBM": {
        "name": "objective",
        "quantiles": "alpha",
        "huber_delta": "alpha",
        "tweedie_power": "tweedie_variance_power",
    },
    "XGB": {
        "name": "objective",
        "quantiles": "quantile_alpha",
        "huber_delta": "huber_slope",
        "tweedie_power": "tweedie_variance_power",
    },
    "GBDT": {"name": "loss", "quantiles": "alpha"},
}


def convert(source: Any, *, categories: Categories | None = None) -> Any:
    """Turn a model of LightGBM, XGBoost or scikit-learn into a fitted bocage estimator.

    The result keeps its source's rules for missing values, zeros, absent sparse entries, float32
    rounding and categories, so it predicts as the source does.

    Parameters
    ----------
    source : fitted model, str or path
        A LightGBM or XGBoost ``Booster``, estimator or model file, or a scikit-learn decision
        tree, forest, bagging of trees or gradient booster. XGBoost's binary files are read
        through an installed ``xgboost``; the other files need nothing. One of bocage's own
        estimators is returned as it is.
    categories : mapping from column name or position to values, optional
        The categories of each pandas column, in the order that they had in training. Needed only
        where a LightGBM or XGBoost model does not record them.

    Returns
    -------
    estimator
        A classifier, regressor or ranker of the family nearest to the source.

    Raises
    ------
    ValueError
        If the file is damaged, or the model uses something that bocage cannot represent.
    """
    if categories is None and isinstance(getattr(source, "model_", None), Model):
        return source
    imported = _read(source, categories)
    model = imported.model
    if model.classes is not None:
        task = "Classifier"
    elif imported.task is None:
        task = "Ranker" if model.loss.get("name", "").startswith("rank_") else "Regressor"
    else:
        task = "Ranker" if imported.task == "ranking" else "Regressor"
    estimator = getattr(bocage, imported.family + task)(
        n_estimators=max(model.ensemble.rounds, 1),
        **{**loss_parameters(model, imported.family), **imported.parameters},
    )
    estimator.model_ = model
    return estimator


def read_model(source: Any, task: Task | None = None, loader: Any = None) -> Model:
    """The model of `convert(source)`, with no estimator around it.

    Both a classifier and a regressor of rates use the logistic link. If the source does not say
    which it was, `task` decides. `loader` is the estimator whose `load_model` was called.
    """
    imported = _read(source, None, loader)
    model = imported.model
    is_logistic = model.ensemble.link == Link.logistic
    is_logit = imported.parameters.get("objective") == "binary:logitraw"
    if task is None or imported.task is not None or not (is_logistic or is_logit):
        return model
    if task != "classification":
        return replace(model, classes=None)
    if model.classes is None:
        return replace(model, classes=numbered_classes(model.ensemble, one_target=False))
    return model


def loss_parameters(model: Model, family: str) -> dict[str, Any]:
    """The parameters with which `family` would go on training an imported model on its loss."""
    if model.loss.get("name") in (None, "custom"):
        return {}
    names = _LOSS_PARAMETERS.get(family, {})
    return {
        names[setting]: value[0] if isinstance(value, list) and len(value) == 1 else value
        for setting, value in model.loss.items()
        if setting in names
    }


def _read(source: Any, categories: Categories | None, loader: Any = None) -> Imported:
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source), categories, loader)
    if _is_a(source, "lightgbm", "Booster"):
        return read_lightgbm(source.model_to_string(), categories)
    if _is_a(source, "lightgbm", "LGBMModel"):
        return read_lightgbm(source.booster_.model_to_string(), categories, source)
    if _is_a(source, "xgboost", "Booster"):
        return read_xgboost(_document(source), categories)
    if _is_a(source, "xgboost", "XGBModel"):
        return read_xgboost(_document(source.get_booster()), categories, source)

    from bocage.io import from_sklearn  # slow to import, and not needed to load or export

    if not isinstance(source, from_sklearn.SUPPORTED):
        raise TypeError(
            f"Cannot convert a {type(source).__name__}. Pass a model or model file of LightGBM or "
            "XGBoost, or a tree, forest or gradient booster of scikit-learn. From a pipeline or a "
            "search, take the fitted model itself."
        )
    if categories is not None:
        raise ValueError("scikit-learn's models record their categories. Leave categories out.")
    return from_sklearn.read_sklearn(source)


def _is_a(source: Any, library: str, name: str) -> bool:
    """`isinstance` that imports nothing: an object's library is already loaded."""
    return isinstance(source, getattr(sys.modules.get(library), name, ()))


def _document(booster: Any) -> Any:
    return json.loads(booster.save_raw("json"))


def _read_file(path: Path, categories: Categories | None, loader: Any) -> Imported:
    content = path.read_bytes()
    start = b"".join(content[:256].split())
    if start.startswith(b"tree"):
        with _reporting_damage(path, "LightGBM"):
            return read_lightgbm(content.decode(), categories)
    if start.startswith(b'{"'):
        with _reporting_damage(path, "XGBoost"):
            return read_xgboost(json.loads(content), categories, from_file=True, loader=loader)
    if start.startswith((b"{L", b"binf")):  # UBJSON, and the format before it
        xgboost = require("xgboost", extra="test")
        with _reporting_damage(path, "XGBoost"):
            document = _document(xgboost.Booster(model_file=bytearray(content)))
            if written_by := _UBJSON_VERSION.search(content[-32:]):  # and not the installed one
                document["version"] = list(map(ord, written_by.groups()))
            return read_xgboost(document, categories, from_file=True, loader=loader)
    raise ValueError(
        f"{str(path)!r} is not a model file of LightGBM or XGBoost. Read bocage's own files with "
        "bocage.load, and unpickle a pickled model before converting it."
    )


@contextmanager
def _reporting_damage(path: Path, library: str) -> Iterator[None]:
    """Whatever a reader trips over in a file, the user hears which file and what was wrong."""
    try:
        yield
    except (CannotConvert, CategoriesError):
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else str(error).split("\n")[0]
        raise ValueError(
            f"{str(path)!r} is not a valid {library} model: {fault.rstrip('.')}. "
            f"Save it again from {library}."
        ) from error
