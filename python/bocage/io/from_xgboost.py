"""Reads XGBoost's JSON format."""

import json
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from bocage import _core
from bocage.data import Schema
from bocage.io import float32
from bocage.io.categories import Categories, levels_by_position
from bocage.io.importing import CannotConvert, Imported, build_tree
from bocage.io.xgboost_format import (
    LOSS_SETTINGS,
    OBJECTIVES,
    SORTS_QUANTILES,
    STORES_UTF8_CATEGORIES,
)
from bocage.model import REPLACED_BY_OFFSET, Model

Json = Mapping[str, Any]


def read_xgboost(
    document: Json,
    categories: Categories | None = None,
    wrapper: Any = None,
    *,
    from_file: bool = False,
) -> Imported:
    """The model in `document`. `wrapper` is the scikit-learn object that it came from, if any."""
    learner, version = document["learner"], document["version"]
    shape, notes = learner["learner_model_param"], learner.get("attributes", {})
    outputs = max(int(shape["num_class"]), int(shape.get("num_target", 1)))
    objective = learner["objective"]["name"]
    loss, link = _loss_and_link(learner["objective"], outputs, version)
    base_scores = np.broadcast_to(_base_scores(shape["base_score"], link), outputs)
    attributes = {REPLACED_BY_OFFSET: base_scores.tolist()}
    booster = learner["gradient_booster"]
    stored = booster.get("gbtree", booster)["model"]
    schema = _schema(learner, stored, version, categories, getattr(wrapper, "missing", None))

    if booster["name"] == "gblinear":
        weights = _floats(stored["weights"]).reshape(schema.features + 1, outputs)
        base_scores = base_scores + weights[-1]
        terms: dict[str, Any] = {"coefficients": weights[:-1].T}
    else:
        # Only XGBoost's scikit-learn classes stop at the best round; a Booster uses every tree.
        stops_early = (wrapper is not None or "scikit_learn" in notes) and "best_iteration" in notes
        rounds = int(notes["best_iteration"]) + 1 if stops_early else None
        terms = _trees(stored, booster.get("weight_drop"), outputs, rounds)
    # A file of our own gives back the model that was saved, which may read absent entries as 0.
    terms["absent_is_missing"] = not (from_file and "bocage_absent_is_zero" in notes)
    ensemble = _core.Ensemble(schema.features, base_scores, link=link, **terms)
    classes = _classes(objective, outputs, notes, wrapper)
    model = Model(ensemble, schema, classes, loss=loss, attributes=attributes)
    return Imported(model, "XGB", {"objective": objective, "booster": booster["name"]})


def _floats(numbers: Any) -> NDArray[np.float64]:
    """The float32 values that XGBoost wrote in their shortest decimal form."""
    return float32.rounded(numbers).astype(np.float64)


def _loss_and_link(
    objective: Json, outputs: int, version: list[int]
) -> tuple[dict[str, Any], _core.Link]:
    name = objective["name"]
    if name not in OBJECTIVES:
        raise CannotConvert(f"XGBoost's objective {name!r}", "bocage lacks its link.")
    loss_name, link = OBJECTIVES[name]
    loss: dict[str, Any] = {"name": loss_name}
    if name in LOSS_SETTINGS:
        ours, group, theirs = LOSS_SETTINGS[name]
        written = objective.get(group, {}).get(theirs)
        if written is not None:
            numbers = [float(each) for each in written.strip("[](),").split(",")]
            loss[ours] = numbers if ours == "quantiles" else numbers[0]
    if loss_name == "quantile" and outputs > 1 and version >= SORTS_QUANTILES:
        link = _core.Link.sorted
    return loss, link


def _base_scores(written: str, link: _core.Link) -> NDArray[np.float64]:
    """XGBoost keeps them on the scale of predictions, except under softmax."""
    scores = _floats(json.loads(written))
    if link == _core.Link.logistic:
        return np.asarray(logit(scores))
    return np.log(scores) if link == _core.Link.exp else scores


def _classes(objective: str, outputs: int, notes: Json, wrapper: Any) -> Any:
    if "bocage_classes" in notes:
        return np.array(json.loads(notes["bocage_classes"]))
    if objective.startswith("multi:"):
        return np.arange(outputs)
    is_binary = objective == "binary:logistic" if wrapper is None else hasattr(wrapper, "classes_")
    if not is_binary:
        return None
    return np.arange(2) if outputs == 1 else [np.arange(2)] * outputs


def _schema(
    learner: Json, stored: Json, version: list[int], categories: Categories | None, missing: Any
) -> Schema:
    features = int(learner["learner_model_param"]["num_feature"])
    names = learner.get("feature_names") or None
    levels: dict[int, Any] = levels_by_position(categories or {}, names, features)
    for feature, encoded in enumerate(stored.get("cats", {}).get("enc", [])):
        if encoded["values"] and feature not in levels:
            levels[feature] = _levels(encoded, version, names[feature] if names else feature)
    types = learner.get("feature_types", [])
    coded = [feature for feature, kind in enumerate(types) if kind == "c" and feature not in levels]
    missing_value = None if missing is None or np.isnan(missing) else float(missing)
    # XGBoost stores integer labels as text, which only the looser matching of names allows for.
    numbered = any(name.isdecimal() for name in names or ())
    return Schema(
        features,
        names,
        levels,
        coded=coded,
        missing_value=missing_value,
        spaces_as_underscores=numbered,
    )


def _levels(encoded: Json, version: list[int], column: str | int) -> list[Any]:
    if "offsets" not in encoded:
        return list(encoded["values"])
    text = np.array(encoded["values"]).astype(np.uint8).tobytes()
    if version < STORES_UTF8_CATEGORIES and not text.isascii():
        raise CannotConvert(
            f"the categories of column {column!r}: this XGBoost version cuts non-ASCII text short",
            f"Pass categories={{{column!r}: values}}, in the order of the column's categories.",
        )
    return [text[start:stop].decode() for start, stop in pairwise(encoded["offsets"])]


def _trees(
    stored: Json, dart_weights: list[float] | None, outputs: int, rounds: int | None
) -> dict[str, Any]:
    trees = stored["trees"]
    if len(trees) != int(stored["gbtree_model_param"]["num_trees"]):
        raise ValueError(f"it holds {len(trees)} trees, which is not what its header says")
    weights = _floats(dart_weights or stored.get("weight_drop") or np.ones(len(trees)))
    starts = stored.get("iteration_indptr", [0, outputs])
    per_round = starts[1] if len(starts) > 1 else 1
    entries = list(zip(trees, stored["tree_info"], weights, strict=True))
    kept = entries if rounds is None else entries[: rounds * per_round]
    return {"trees": [_tree(*entry) for entry in kept], "trees_per_round": per_round}


def _tree(tree: Json, output: int, weight: float) -> _core.Tree:
    keys = ("left_children", "right_children", "split_indices", "default_left")
    indices = np.array([tree[key] for key in keys], dtype=np.int64)
    left, right, feature, default_left = narrow = indices.astype(np.int32)
    if (narrow != indices).any():
        raise OverflowError("An index of a tree does not fit 32 bits.")
    conditions = float32.rounded(tree["split_conditions"])
    width = int(tree["tree_param"]["size_leaf_vector"])
    if width <= 1:
        values = np.where(left < 0, conditions, 0)
    elif "leaf_weights" in tree:
        values = _floats(tree["leaf_weights"]).reshape(-1, width)[np.where(left < 0, right, 0)]
    else:
        values = _floats(tree["base_weights"]).reshape(-1, width)

    # XGBoost lists the categories that go right, so those splits change sides.
    sets = (tree.get(f"categories_{part}", []) for part in ("nodes", "segments", "sizes"))
    left_codes = {
        node: tree["categories"][start : start + size]
        for node, start, size in zip(*sets, strict=True)
    }
    mirrored = np.isin(np.arange(len(left)), list(left_codes)) & (left >= 0)
    return build_tree(
        left=np.where(mirrored, right, left),
        right=np.where(mirrored, left, right),
        feature=feature,
        threshold=float32.last_rounding_below(conditions),
        missing_left=(default_left != 0) ^ mirrored,
        left_codes=left_codes,
        values=values,
        count=None,
        cover=tree.get("sum_hessian"),
        gain=tree.get("loss_changes", np.zeros(len(left))),
        first_output=output,
        weight=weight,
    )
