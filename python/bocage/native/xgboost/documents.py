"""A native booster's model in XGBoost's format, and what its file says of its parameters."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bocage.io.categories import Categories
from bocage.io.conversion import read_xgboost_bytes
from bocage.io.exporting import xgboost_file
from bocage.io.model_file import read_model_file
from bocage.io.to_xgboost import feature_types, objective_name
from bocage.model import Model
from bocage.native.files import is_ours
from bocage.native.xgboost.matrix import DMatrix
from bocage.native.xgboost.parameters import OF_ESTIMATORS, XGBOOST

__all__ = ["document_of", "feature_types", "parameters_of", "read", "refuse_lost_detail"]


def document_of(model: Model, objective: str, categories: Categories | None) -> dict[str, Any]:
    """ "multi:softmax" differs from "multi:softprob" only in what `predict` gives."""
    document = xgboost_file(model, categories)
    if objective == "multi:softmax" and objective_name(model) == "multi:softprob":
        document["learner"]["objective"]["name"] = objective
    return document


def read(source: Any) -> tuple[dict[str, Any], Model]:
    """The model in a file or in bytes, with all its rounds, and the parameters to go on with."""
    if isinstance(source, bytes | bytearray):
        content, name = bytes(source), "The buffer"
    elif isinstance(source, str | os.PathLike):
        if is_ours(path := Path(source).expanduser()):
            saved = read_model_file(path)
            given = saved.parameters if saved.name.startswith("XGB") else {}
            return parameters_of(saved.model, given), saved.model
        content, name = path.read_bytes(), repr(str(path))
    else:
        raise TypeError(
            f"A model is read from a path or from bytes, not from a {type(source).__name__}."
        )
    imported = read_xgboost_bytes(content, name, keeps_all_rounds=True)
    given = {**XGBOOST.parameters_for(imported.model.loss), **imported.parameters}
    return parameters_of(imported.model, given), imported.model


def parameters_of(model: Model, given: Mapping[str, Any]) -> dict[str, Any]:
    """An estimator's parameters or a file's, with what the model says of its shape."""
    kept = {
        name: value
        for name, value in XGBOOST.own_values(given).items()
        if value is not None and name not in OF_ESTIMATORS and not callable(value)
    }
    ensemble = model.ensemble
    has_classes = isinstance(model.classes, np.ndarray) and ensemble.outputs > 1
    objective = kept.get("objective")
    if objective is None or (
        isinstance(model.classes, np.ndarray) and objective.startswith("multi:") != has_classes
    ):
        kept["objective"] = objective_name(model)
    if trees := ensemble.trees[:1]:
        kept["num_parallel_tree"] = ensemble.trees_per_round * trees[0].width // ensemble.outputs
        if trees[0].width > 1:
            kept["multi_strategy"] = "multi_output_tree"
    return {**kept, "num_class": ensemble.outputs if has_classes else 0}


def refuse_lost_detail(model: Model, detailed: Collection[int], data: DMatrix) -> None:
    """Raise if the DMatrix has rounded a column in which the model needs more digits."""
    names, labels = data.feature_names, model.schema.feature_labels
    for feature in detailed:
        is_named = names is not None and labels[feature] in names
        at = (names or []).index(labels[feature]) if is_named else feature
        if at in data.rounded_columns:
            raise ValueError(
                f"This model tells apart values of {labels[feature]!r} that a DMatrix has rounded "
                "to one float32. Use inplace_predict, or the estimator's own methods."
            )
