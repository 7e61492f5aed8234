"""Writes XGBoost's JSON format."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage._core import Link
from bocage.inspection import feature_labels
from bocage.io import float32
from bocage.io.categories import Categories
from bocage.io.flattening import (
    CannotExport,
    PeerCategories,
    ScalarTree,
    labels_as_json,
    nearest_objective,
    refuse_computed_columns,
    scalar_rounds,
)
from bocage.io.xgboost_format import LOSS_SETTINGS, OBJECTIVES, SORTS_QUANTILES
from bocage.model import Model

_FORMAT = "XGBoost"
_VERSION = [3, 1, 0]  # the first that stores categories; the rest of the file is as in 2.0
_NO_PARENT = 2**31 - 1
# XGBoost's tags for the type of a list of categories.
_CATEGORY_TYPES = {"int8": 9, "int16": 11, "int32": 13, "int64": 15}
_LARGEST = np.finfo(np.float32).max
# The base score that stands for a raw score of 0. Ours goes into the first trees, because XGBoost
# replaces its base score with an offset and before 3.1 had only one for all outputs.
_NEUTRAL_BASE_SCORE = {Link.logistic: "0.5", Link.exp: "1"}
# Settings that XGBoost requires beside an objective's name. They do not affect prediction.
_REQUIRED_SETTINGS = {
    "reg_loss_param": ("reg:squarederror", "reg:logistic", "binary:logistic", "reg:gamma"),
    "poisson_regression_param": ("count:poisson",),
    "lambdarank_param": ("rank:ndcg", "rank:map", "rank:pairwise"),
}


def xgboost_json(model: Model, given: Categories | None) -> str:
    """The model as the text that `xgboost.Booster(model_file=...)` reads."""
    schema, ensemble = model.schema, model.ensemble
    refuse_computed_columns(model, _FORMAT)
    if merged := float32.find_merged_splits(model):
        raise CannotExport(_FORMAT, merged)
    categories = PeerCategories(schema, _FORMAT, given)
    scale = ensemble.link_scale if ensemble.link == Link.logistic else 1.0
    if len(ensemble.coefficients):
        booster, outputs = _linear_booster(model, scale), ensemble.outputs
    else:
        rounds = scalar_rounds(model)
        booster, outputs = _tree_booster(model, rounds, categories, scale), len(rounds[0])

    categorical = set(schema.levels) | set(schema.coded)
    types = ["c" if feature in categorical else "float" for feature in range(schema.features)]
    labels = labels_as_json(model)
    notes = {"bocage_classes": labels} if labels else {}
    if not ensemble.absent_is_missing:
        notes["bocage_absent_is_zero"] = "1"
    is_softmax = ensemble.link == Link.softmax
    learner = {
        "attributes": notes,
        "feature_names": list(schema.names or ()),
        "feature_types": types if schema.names or categorical else [],
        "gradient_booster": booster,
        "learner_model_param": {
            "base_score": _NEUTRAL_BASE_SCORE.get(ensemble.link, "0"),
            "boost_from_average": "0",
            "num_class": str(outputs if is_softmax else 0),
            "num_feature": str(schema.features),
            "num_target": str(1 if is_softmax else outputs),
        },
        "objective": _objective(model, outputs),
    }
    document = {
        "learner": learner,
        "version": SORTS_QUANTILES if ensemble.link == Link.sorted else _VERSION,
    }
    # XGBoost does not decode \u escapes.
    return json.dumps(document, ensure_ascii=False, separators=(",", ":"))


def _objective(model: Model, outputs: int) -> dict[str, Any]:
    link = model.ensemble.link
    if link == Link.softmax:
        return {"name": "multi:softprob", "softmax_multiclass_param": {"num_class": str(outputs)}}
    if link == Link.logistic:
        name = "reg:logistic" if model.classes is None else "binary:logistic"
    elif link == Link.sorted:
        name = "reg:quantileerror"
    elif link == Link.identity and outputs > 1:
        name = "reg:squarederror"
    else:
        name = nearest_objective(OBJECTIVES, model, link)
    objective: dict[str, Any] = {"name": name}
    objective.update({group: {} for group, names in _REQUIRED_SETTINGS.items() if name in names})
    if name in LOSS_SETTINGS:
        ours, group, theirs = LOSS_SETTINGS[name]
        objective[group] = {theirs: json.dumps(model.loss[ours])} if ours in model.loss else {}
    return objective


def _floats(values: NDArray[np.float64]) -> list[float]:
    """The values as float32, in the fewest digits that give it back."""
    nearest = float32.rounded(values)
    if not np.isfinite(nearest).all():
        raise CannotExport(
            _FORMAT,
            f"it holds the value {np.abs(values).max():g}, which is beyond float32. Scale the "
            "data before fitting, or export to LightGBM",
        )
    return list(nearest.astype(str).astype(np.float64).tolist())


def _linear_booster(model: Model, scale: float) -> dict[str, Any]:
    ensemble = model.ensemble
    if ensemble.trees or model.schema.levels:
        raise CannotExport(_FORMAT, "its linear models have no trees or categories. Use ONNX")
    weights = np.append(ensemble.coefficients.reshape(ensemble.outputs, -1).T, ensemble.base_scores)
    return {"name": "gblinear", "model": {"boosted_rounds": 1, "weights": _floats(weights * scale)}}


def _tree_booster(
    model: Model, rounds: list[tuple[ScalarTree, ...]], categories: PeerCategories, scale: float
) -> dict[str, Any]:
    outputs, labels = len(rounds[0]), feature_labels(model.schema)
    trees = [_tree(tree, categories, labels, scale) for trees in rounds for tree in trees]
    stored = {
        "cats": _category_lists(categories, labels),
        "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(len(trees))},
        "iteration_indptr": list(range(0, len(trees) + 1, outputs)),
        "tree_info": list(range(outputs)) * len(rounds),
        "trees": [{"id": index, **tree} for index, tree in enumerate(trees)],
    }
    return {"name": "gbtree", "model": stored}


def _category_lists(categories: PeerCategories, labels: list[str]) -> dict[str, Any]:
    """What XGBoost matches a data frame's categories against, with each list's sorted order."""
    if not categories.lists:
        return {"enc": [], "feature_segments": [], "sorted_idx": []}
    encoded, order, starts = [], [], [0]
    for feature, label in enumerate(labels):
        listed = categories.lists.get(feature, np.empty(0))
        keys = listed.tolist()
        if all(isinstance(level, str) for level in keys):
            keys = [level.encode() for level in keys]
            offsets = np.cumsum([0, *map(len, keys)]).tolist() if keys else []
            octets = np.frombuffer(b"".join(keys), dtype=np.int8).tolist()
            encoded.append({"offsets": offsets, "values": octets})
        elif listed.dtype.name in _CATEGORY_TYPES:
            encoded.append({"type": _CATEGORY_TYPES[listed.dtype.name], "values": keys})
        else:
            raise CannotExport(
                _FORMAT,
                f"the categories of {label!r} are neither text nor signed integers. Export it to "
                "LightGBM or ONNX",
            )
        order += sorted(range(len(keys)), key=keys.__getitem__)
        starts.append(len(order))
    return {"enc": encoded, "feature_segments": starts, "sorted_idx": order}


def _tree(
    tree: ScalarTree, categories: PeerCategories, labels: list[str], scale: float
) -> dict[str, Any]:
    nodes = tree.nodes
    if nodes.zero_is_missing.any():
        raise CannotExport(_FORMAT, "it has LightGBM's zero_as_missing. Export it to ONNX")
    # XGBoost goes left if x < condition. Where no finite condition is high enough for that, the
    # children change places and the lowest condition sends every value right.
    above = float32.next_toward(float32.rounded_down(nodes.threshold), np.inf)
    mirrored = nodes.is_threshold & (above > _LARGEST)
    conditions = np.where(mirrored, -_LARGEST, above).astype(np.float64)
    conditions[nodes.categorical] = 0

    listed = {}
    for node in np.flatnonzero(nodes.categorical).tolist():
        # XGBoost's listed categories go right.
        mirrored[node], listed[node] = categories.listed_side(nodes, node)
        if not len(listed[node]):  # XGBoost needs a category, so list one that never occurs
            listed[node] = np.array([categories.unused_number(nodes.feature[node])])

    # A right child must follow its sibling, so mirroring swaps their places. `order` is its own
    # inverse: it maps old places to new ones and back.
    order = np.arange(len(nodes))
    order[nodes.left[mirrored]] += 1
    order[nodes.right[mirrored]] -= 1
    sets = [listed[node] for node in order[nodes.categorical[order]]]
    sizes = [len(each) for each in sets]
    values = tree.values * scale
    return {
        "base_weights": _floats(values[order]),
        "categories": np.concatenate(sets).tolist() if sets else [],
        "categories_nodes": np.flatnonzero(nodes.categorical[order]).tolist(),
        "categories_segments": np.cumsum([0, *sizes])[:-1].tolist(),
        "categories_sizes": sizes,
        "default_left": (nodes.missing_left ^ mirrored)[order].astype(int).tolist(),
        "left_children": nodes.left[order].tolist(),
        "loss_changes": _floats(nodes.gain[order].clip(-_LARGEST, _LARGEST)),
        "parents": [_NO_PARENT, *order[nodes.parent[order[1:]]].tolist()],
        "right_children": nodes.right[order].tolist(),
        "split_conditions": _floats(np.where(nodes.is_split, conditions, values)[order]),
        "split_indices": nodes.feature[order].clip(0).tolist(),
        "split_type": nodes.categorical[order].astype(int).tolist(),
        "sum_hessian": _floats(nodes.cover[order].clip(max=_LARGEST)),
        "tree_param": {
            "num_deleted": "0",
            "num_feature": str(len(labels)),
            "num_nodes": str(len(nodes)),
            "size_leaf_vector": "1",
        },
    }
