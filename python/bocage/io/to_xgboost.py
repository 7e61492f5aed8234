"""Writes XGBoost's JSON format."""

import json
import warnings
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage import _core
from bocage._core import Link
from bocage.data import Schema
from bocage.io import notes
from bocage.io.categories import Categories
from bocage.io.flattening import (
    CannotExport,
    PeerCategories,
    ScalarTree,
    nearest_objective,
    refuse_computed_columns,
    scalar_rounds,
)
from bocage.io.float32_checks import refuse_float64_detail
from bocage.io.to_xgboost_trees import FORMAT, shortest_floats, write_tree
from bocage.io.xgboost_format import (
    LOSS_SETTINGS,
    OBJECTIVES,
    SORTS_QUANTILES,
    STORES_UTF8_CATEGORIES,
)
from bocage.model import Model
from bocage.model.attributes import (
    FORGOT_LEVELS,
    PEER_ATTRIBUTES,
    REPLACED_BY_OFFSET,
    SPARSE_FEATURES,
)
from bocage.model.nodes import Nodes
from bocage.support.extras import require
from bocage.support.libraries import special

_VERSION = [3, 1, 0]  # the first that stores categories; the rest of the file is as in 2.0
# XGBoost's tags for the type of a list of categories.
_CATEGORY_TYPES = {"int8": 9, "int16": 11, "int32": 13, "int64": 15}
# Settings that XGBoost requires beside an objective's name. They do not affect prediction.
_REQUIRED_SETTINGS = {
    "reg_loss_param": (
        *("reg:squarederror", "reg:squaredlogerror", "reg:gamma"),
        *("reg:logistic", "binary:logistic", "binary:logitraw"),
    ),
    "poisson_regression_param": ("count:poisson",),
    "lambdarank_param": ("rank:ndcg", "rank:map", "rank:pairwise"),
}


def xgboost_document(model: Model, given: Categories | None) -> dict[str, Any]:
    """The model as the JSON that `xgboost.Booster(model_file=...)` reads."""
    refuse_computed_columns(model, FORMAT, marks_missing=True)
    if model.ensemble.link in (Link.signed_square, Link.softplus):
        reason = f"it lacks the link {model.ensemble.link.name}. Export it to LightGBM or ONNX"
        raise CannotExport(FORMAT, reason)
    refuse_float64_detail(model, FORMAT)
    schema = model.schema
    categories = PeerCategories(schema, FORMAT, given)
    if (marker := schema.missing_value) is not None:
        _check_marker(marker, categories, schema.feature_labels)
    if given is None and (features := model.attributes.get(FORGOT_LEVELS)):
        names = [schema.feature_labels[feature] for feature in features]
        warnings.warn(
            f"The model has forgotten levels of {names} that it saw once. bocage reads this file, "
            "but XGBoost refuses a frame that lists them. Export with categories= to write them.",
            stacklevel=5,
        )
    document = described(model, categories)
    if "trees" in (stored := document["learner"]["gradient_booster"]["model"]):
        stored["cats"] = _category_lists(categories, schema.feature_labels)
    return document


def described(model: Model, categories: PeerCategories | None = None) -> dict[str, Any]:
    """The document without its categories, and whether or not XGBoost would predict alike."""
    if model.ensemble.has_linear_leaves:
        raise CannotExport(FORMAT, "its leaves are linear. Export it to LightGBM or ONNX")
    base_score, model = written_base_score(model), model.under_offset()
    schema, ensemble, marker = model.schema, model.ensemble, model.schema.missing_value
    categories = categories or PeerCategories(schema, FORMAT, None)
    scale = ensemble.link_scale if ensemble.link == Link.logistic else 1.0
    if len(ensemble.coefficients):
        booster, outputs, changes = _linear_booster(model, scale), ensemble.outputs, {"trees": 0}
    else:
        rounds = scalar_rounds(model)
        (booster, changes), outputs = (
            _tree_booster(model, rounds, categories, scale),
            len(rounds[0]),
        )

    version = SORTS_QUANTILES if ensemble.link == Link.sorted else _VERSION
    missing = {"missing_value": marker} if marker is not None else {}
    missing |= {"absent_is_missing": True} if schema.absent_is_missing else {}
    own = notes.write_notes(model, categories, version=version, missing=missing, **changes)
    attributes = {**model.attributes.get(PEER_ATTRIBUTES, {}), notes.KEY: own}
    if not ensemble.absent_is_missing:
        attributes["bocage_absent_is_zero"] = "1"
    is_softmax = ensemble.link == Link.softmax
    learner = {
        "attributes": attributes,
        "feature_names": list(schema.names or ()),
        "feature_types": feature_types(schema),
        "gradient_booster": booster,
        "learner_model_param": {
            "base_score": base_score,
            "boost_from_average": "0",
            "num_class": str(outputs if is_softmax else 0),
            "num_feature": str(schema.features),
            "num_target": str(1 if is_softmax else outputs),
        },
        "objective": _objective(model, outputs),
    }
    return {"learner": learner, "version": version}


def feature_types(schema: Schema) -> list[str]:
    """XGBoost's word for each column. A table without names or categories has none."""
    categorical = set(schema.levels) | set(schema.coded)
    types = ["c" if feature in categorical else "float" for feature in range(schema.features)]
    return types if schema.names or categorical else []


def objective_name(model: Model) -> str:
    """XGBoost's nearest objective."""
    return str(_objective(model, model.ensemble.outputs)["name"])


def written_base_score(model: Model) -> str:
    """What an offset replaces, on the scale of predictions: nothing, unless it is XGBoost's model.

    Our base scores go into the first trees, so that an offset is added to them.
    """
    scores = np.array(model.attributes.get(REPLACED_BY_OFFSET, [0.0]))
    if model.ensemble.link in (Link.logistic, Link.exp):
        scores = np.exp(scores) if model.ensemble.link == Link.exp else special.expit(scores)
    elif model.ensemble.link == Link.gaps:
        scores = np.array(_core.apply_link(Link.gaps, 1, np.resize(scores, model.ensemble.outputs)))
    written = shortest_floats(scores)
    return json.dumps(written if len(set(written)) > 1 else written[0])  # a list needs 3.1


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
        group, names = LOSS_SETTINGS[name]
        objective[group] = {
            theirs: str(model.loss[ours]) for ours, theirs in names.items() if ours in model.loss
        }
    return objective


def _linear_booster(model: Model, scale: float) -> dict[str, Any]:
    ensemble = model.ensemble
    if ensemble.trees or model.schema.levels:
        raise CannotExport(FORMAT, "its linear models have no trees or categories. Use ONNX")
    weights = np.append(ensemble.coefficients.reshape(ensemble.outputs, -1).T, ensemble.base_scores)
    return {
        "name": "gblinear",
        "model": {"boosted_rounds": 1, "weights": shortest_floats(weights * scale)},
    }


def _tree_booster(
    model: Model, rounds: list[tuple[ScalarTree, ...]], categories: PeerCategories, scale: float
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The booster, and notes of what its trees had to change."""
    ensemble, outputs = model.ensemble, len(rounds[0])
    parallel = len(rounds) // max(ensemble.rounds, 1)
    placed = [
        (trees[output], output)
        for start in range(0, len(rounds), parallel)
        for output in range(outputs)
        for trees in rounds[start : start + parallel]
    ]
    written, numbers, turned = [], {}, {}
    for index, (tree, _) in enumerate(placed):
        nodes = tree.nodes
        missing_left = _missing_left(model, nodes)
        fields, ids = write_tree(tree, missing_left, categories, ensemble.features, scale)
        written.append({"id": index, **fields})
        if (ids != nodes.number).any():
            numbers[index] = np.zeros(ids.max() + 1, dtype=np.int32)
            numbers[index][ids] = nodes.number
        if (missing_left != nodes.missing_left).any():
            turned[index] = ids[missing_left != nodes.missing_left]
    stored = {
        "gbtree_model_param": {"num_parallel_tree": str(parallel), "num_trees": str(len(placed))},
        "iteration_indptr": list(range(0, len(placed) + 1, outputs * parallel)),
        "tree_info": [output for _, output in placed],
        "trees": written,
    }
    folded = ensemble.base_scores[-outputs:] * scale
    changes = {"trees": len(placed), "folded": folded, "numbers": numbers, "turned": turned}
    return {"name": "gbtree", "model": stored}, changes


def _check_marker(marker: float, categories: PeerCategories, labels: list[str]) -> None:
    for feature, codes in categories.numbers.items():
        if marker in codes:
            raise CannotExport(
                FORMAT,
                f"{marker:g} means missing, and XGBoost would also read the category of "
                f"{labels[feature]!r} that has this code so. Export it to ONNX, or use save",
            )
    warnings.warn(
        f"XGBoost's format has no place for missing={marker:g}. bocage reads it back, but XGBoost "
        "must be given it again, in its DMatrix or its estimator.",
        stacklevel=6,
    )


def _missing_left(model: Model, nodes: Nodes) -> NDArray[np.bool_]:
    """To XGBoost an absent sparse entry is missing, and to us it is 0.

    So if training had absent entries in a feature, missing values must take the way of 0.
    """
    schema, seen = model.schema, model.attributes.get(SPARSE_FEATURES)
    if seen is None or model.ensemble.absent_is_missing:
        return nodes.missing_left
    zero_left = nodes.threshold >= 0
    for node in np.flatnonzero(nodes.categorical).tolist():
        levels = schema.levels.get(int(nodes.feature[node]), np.zeros(1))
        zero_left[node] = nodes.missing_left[node]
        for code in np.flatnonzero(levels == 0):
            zero_left[node] = code in nodes.left_codes(node)
    turned = nodes.is_split & (zero_left != nodes.missing_left)
    turned &= ~np.isin(nodes.feature, seen["complete"])
    for feature in np.intersect1d(nodes.feature[turned], seen["with_nan"]):
        raise CannotExport(
            FORMAT,
            f"it tells NaN from absent sparse entries in {schema.feature_labels[feature]!r}, and "
            "XGBoost cannot. Export it to LightGBM or ONNX, or fit and predict on dense rows",
        )
    return np.asarray(nodes.missing_left ^ turned)


def _refuse_if_xgboost_cuts_text(label: str) -> None:
    """It would match a data frame's categories with the wrong ones of the file, and not raise."""
    version = find_spec("xgboost") and require("xgboost", extra="test").__version__
    if version and [*map(int, version.split(".")[:2]), 0] < STORES_UTF8_CATEGORIES:
        raise CannotExport(
            FORMAT,
            f"the categories of {label!r} are not all ASCII, and XGBoost {version}, which is "
            "installed, would confuse them. Install 3.4 or later, or use LightGBM's format, ONNX "
            "or save",
        )


def _category_lists(categories: PeerCategories, labels: list[str]) -> dict[str, Any]:
    """What XGBoost matches a data frame's categories against, with each list's sorted order."""
    if not categories.lists:
        return {"enc": [], "feature_segments": [], "sorted_idx": []}
    encoded, order, starts = [], [], [0]
    for feature, label in enumerate(labels):
        listed = categories.lists.get(feature, np.empty(0))
        keys = listed.tolist()
        if all(isinstance(level, str) for level in keys):
            if not all(map(str.isascii, keys)):
                _refuse_if_xgboost_cuts_text(label)
            # XGBoost keeps text, and orders it, as signed bytes.
            keys = [np.frombuffer(level.encode(), dtype=np.int8).tolist() for level in keys]
            offsets = np.cumsum([0, *map(len, keys)]).tolist() if keys else []
            octets = [octet for key in keys for octet in key]
            encoded.append({"offsets": offsets, "values": octets})
        elif listed.dtype.name in _CATEGORY_TYPES:
            encoded.append({"type": _CATEGORY_TYPES[listed.dtype.name], "values": keys})
        else:
            raise CannotExport(
                FORMAT,
                f"the categories of {label!r} are neither text nor signed integers. Export it to "
                "LightGBM or ONNX",
            )
        order += sorted(range(len(keys)), key=keys.__getitem__)
        starts.append(len(order))
    return {"enc": encoded, "feature_segments": starts, "sorted_idx": order}
