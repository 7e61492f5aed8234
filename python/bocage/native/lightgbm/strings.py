"""The parameters and importances that LightGBM's text holds beside the trees."""

import ast
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bocage.io.conversion import read_lightgbm_text
from bocage.io.from_lightgbm import written_settings
from bocage.io.model_file import read_model_file
from bocage.io.to_lightgbm import objective_name
from bocage.model import Model
from bocage.native.files import is_ours
from bocage.native.lightgbm.learner import OF_ESTIMATORS, own_name, value_in, with_value
from bocage.native.lightgbm.parameters import LIGHTGBM
from bocage.native.lightgbm.prediction import importances
from bocage.training.boosting.settings import as_list
from bocage.training.constraints import monotone_signs

_WORD = re.compile(r"[\w.@+-]*", re.ASCII)
# The writer of the trees knows these better.
_NOT_WRITTEN = ("objective", "num_class", "categorical_feature", "time_limit", "multi_strategy")
_LISTS = ("metric", "eval_at", "label_gain", "monotone_constraints", "categorical_feature")
_LISTS += ("feature_contri", "max_bin_by_feature", "auc_mu_weights")  # type: ignore[assignment]
_FLAGS = frozenset(
    """
    deterministic force_col_wise force_row_wise first_metric_only use_quantized_grad linear_tree
    quant_train_renew_leaf stochastic_rounding is_enable_sparse enable_bundle use_missing two_round
    zero_as_missing feature_pre_filter pre_partition precise_float_parser reg_sqrt gpu_use_dp
    bagging_by_query extra_trees xgboost_dart_mode uniform_drop is_unbalance boost_from_average
    lambdarank_norm
    """.split()  # noqa: SIM905
)


def written_parameters(parameters: Mapping[str, Any]) -> dict[str, str]:
    """Those that can be written as numbers or single words, under LightGBM's main names."""
    written = {}
    for name, value in parameters.items():
        if (name := own_name(name)) in _NOT_WRITTEN:
            continue
        groups = as_list(value) if name == "interaction_constraints" else [value]
        texts = [_joined(group, numbers_only=name.endswith("_constraints")) for group in groups]
        if None not in texts:
            is_nested = name == "interaction_constraints"
            written[name] = ",".join(f"[{text}]" if is_nested else str(text) for text in texts)
    return written


def _joined(value: Any, numbers_only: bool) -> str | None:
    items = [int(item) if isinstance(item, bool | np.bool_) else item for item in as_list(value)]
    kinds = int | float | np.number if numbers_only else int | float | np.number | str
    if all(isinstance(item, kinds) and _WORD.fullmatch(str(item)) for item in items):
        return ",".join(map(str, items))
    return None


def ranked_importances(model: Model, importance_type: str) -> dict[int, int]:
    """Each used feature's importance as a whole number, the largest first."""
    values = importances(model, importance_type).astype(np.int64)
    return {
        at: int(values[at]) for at in np.argsort(-values, kind="stable").tolist() if values[at] > 0
    }


def monotone_list(parameters: Mapping[str, Any], model: Model) -> list[int]:
    return list(monotone_signs(value_in(parameters, "monotone_constraints"), model.schema))


def read_file(path: Path) -> tuple[dict[str, Any], Model]:
    """The parameters and the model in a file of LightGBM's or of ours."""
    if not is_ours(path):
        return read_string(path.read_text(encoding="utf-8", errors="replace"), repr(str(path)))
    saved = read_model_file(path)
    given = saved.parameters if saved.name.startswith("LGBM") else {}
    return parameters_of(saved.model, given), saved.model


def read_string(text: str, source: str = "The string") -> tuple[dict[str, Any], Model]:
    imported = read_lightgbm_text(text, source)
    parameters = LIGHTGBM.own_values(
        {name: _parsed(name, item) for name, item in written_settings(text).items() if item}
    )
    objective = imported.parameters.get("objective", "custom")
    return parameters_of(imported.model, {**parameters, "objective": objective}), imported.model


def _parsed(name: str, text: str) -> Any:
    try:
        value = ast.literal_eval(f"[{text}]")
    except (ValueError, SyntaxError):
        value = text.split(",")
    if name in _LISTS or name == "interaction_constraints" or len(value) != 1:
        return value
    return bool(value[0]) if name in _FLAGS else value[0]


def parameters_of(model: Model, given: Mapping[str, Any]) -> dict[str, Any]:
    """An estimator's parameters or a file's, with what the model says of its objective."""
    kept = {
        name: value
        for name, value in LIGHTGBM.own_values(given).items()
        if value is not None and name not in OF_ESTIMATORS
    }
    objective = value_in(kept, "objective")
    if not isinstance(objective, str) or model.loss.get("name") in ("log_loss", "softmax"):
        objective = objective_name(model)
    kept = with_value(kept, "objective", objective)
    is_multiclass = isinstance(model.classes, np.ndarray) or objective == "custom"
    return with_value(kept, "num_class", model.ensemble.outputs if is_multiclass else 1)
