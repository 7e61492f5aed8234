"""Reads XGBoost's JSON format."""

import json
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage import _core
from bocage.data import Schema
from bocage.data.targets import Task
from bocage.io import notes
from bocage.io.categories import Categories, levels_by_position
from bocage.io.from_xgboost_trees import Json, read_floats, read_trees, trees_per_round
from bocage.io.importing import (
    CannotConvert,
    Imported,
    numbered_classes,
    task_of,
)
from bocage.io.vector_leaves import strategy_of
from bocage.io.xgboost_format import (
    LOGITRAW_BASE_IS_RAW,
    LOSS_SETTINGS,
    OBJECTIVES,
    SORTS_QUANTILES,
    STORES_UTF8_CATEGORIES,
)
from bocage.model import Model
from bocage.model.attributes import PEER_ATTRIBUTES, REPLACED_BY_OFFSET

_NOT_THE_USERS = (notes.KEY, "scikit_learn", "best_ntree_limit")
_TASKS: dict[str, Task] = {
    "regressor": "regression",
    "classifier": "classification",
    "ranker": "ranking",
}


def read_xgboost(
    document: Json,
    categories: Categories | None = None,
    wrapper: Any = None,
    *,
    from_file: bool = False,
    loader: Any = None,
    keeps_all_rounds: bool = False,
) -> Imported:
    """The model in `document`.

    `wrapper` is the scikit-learn object that it came from, and `loader` the one that loads it.
    """
    learner = document["learner"]
    shape, attributes = learner["learner_model_param"], learner.get("attributes", {})
    saved_by = json.loads(attributes.get("scikit_learn", "{}"))
    booster, objective = learner["gradient_booster"], learner["objective"]["name"]
    stored = booster.get("gbtree", booster)["model"]
    own = notes.read_notes(attributes.get(notes.KEY))
    # XGBoost keeps our notes when it adds trees, and puts its own version on a binary file.
    is_ours = from_file and own.get("trees") == len(stored.get("trees", ()))
    version = own["version"] if is_ours else document["version"]
    outputs = max(int(shape["num_class"]), int(shape.get("num_target", 1)))
    loss, link = _loss_and_link(learner["objective"], outputs, version)
    missing = _missing_value(getattr(wrapper or loader, "missing", None), saved_by.get("missing"))
    schema = _schema(
        learner, stored, is_ours or version >= STORES_UTF8_CATEGORIES, categories, missing
    )

    is_share = objective == "binary:logitraw" and version < LOGITRAW_BASE_IS_RAW
    base_scores = _base_scores(shape["base_score"], _core.Link.logistic if is_share else link)
    kept: dict[str, Any] = {}
    if booster["name"] == "gblinear":
        replaced = np.full(outputs, base_scores.flat[0])  # it starts every output from the first
        weights = read_floats(stored["weights"]).reshape(schema.features + 1, outputs)
        terms = {"base_scores": replaced + weights[-1], "coefficients": weights[:-1].T}
    else:
        replaced = np.broadcast_to(base_scores, outputs)
        # Only XGBoost's scikit-learn classes stop at the best round; a Booster uses every tree.
        stops = wrapper is not None or loader is not None or "scikit_learn" in attributes
        rounds = (
            int(attributes.get("best_iteration", -1)) + 1 if stops and not keeps_all_rounds else 0
        )
        per_round = trees_per_round(stored, attributes, saved_by)
        terms, kept = read_trees(booster, stored, per_round, rounds, schema, own if is_ours else {})
        terms["base_scores"] = replaced + (own["folded"] if is_ours else 0)
    # A file of our own gives back the model that was saved, which may read absent entries as 0.
    absent_is_zero = (is_ours or (from_file and not own)) and "bocage_absent_is_zero" in attributes
    absent_is_missing = not absent_is_zero or missing == 0
    ensemble = _core.Ensemble(
        schema.features, link=link, absent_is_missing=absent_is_missing, **terms
    )

    task = task_of(wrapper) or _saved_task(saved_by) or notes.task_in(own)
    classes = _classes(ensemble, objective, task, attributes, saved_by)
    if wrapper is None and own.get("classes") is not None:
        classes = own["classes"]
    kept[REPLACED_BY_OFFSET] = replaced.tolist()
    theirs = {key: text for key, text in attributes.items() if not key.startswith(_NOT_THE_USERS)}
    kept |= {PEER_ATTRIBUTES: theirs} if theirs else {}
    model = Model(ensemble, schema, classes, loss=loss, attributes=kept)
    model = notes.with_notes(model, own if is_ours else {})
    parameters = {"objective": objective, "booster": booster["name"], **strategy_of(model)}
    return Imported(
        model,
        "XGB",
        parameters | {"importance_type": getattr(wrapper, "importance_type", None)},
        "classification" if objective == "multi:softmax" else task,
    )


def _loss_and_link(
    objective: Json, outputs: int, version: list[int]
) -> tuple[dict[str, Any], _core.Link]:
    name = objective["name"]
    if name not in OBJECTIVES:
        raise CannotConvert(f"XGBoost's objective {name!r}", "bocage lacks its link.")
    loss_name, link = OBJECTIVES[name]
    loss: dict[str, Any] = {"name": loss_name}
    group, names = LOSS_SETTINGS.get(name, ("", {}))
    for ours, theirs in names.items():
        written = objective.get(group, {}).get(theirs)
        if written is not None and ours == "aft_noise":
            loss[ours] = _core.Noise.__members__[written].name
        elif written is not None:
            numbers = [float(each) for each in written.strip("[](),").split(",")]
            loss[ours] = numbers if ours == "quantiles" else numbers[0]
    if link == _core.Link.gaps and outputs == 1:
        link = _core.Link.identity
    if loss_name == "quantile" and outputs > 1 and version >= SORTS_QUANTILES:
        link = _core.Link.sorted
    return loss, link


def _base_scores(written: str, link: _core.Link) -> NDArray[np.float64]:
    """XGBoost keeps them on the scale of predictions, except under softmax."""
    scores = read_floats(json.loads(written))
    if link == _core.Link.gaps:
        return np.array(_core.invert_link(link, 1, scores))
    if link == _core.Link.logistic:
        return np.log(scores / (1 - scores))
    return np.log(scores) if link == _core.Link.exp else scores


def _saved_task(saved_by: Json) -> Task | None:
    """An estimator notes its kind in its file, or before 1.4 the name of its class."""
    kind = saved_by.get("_estimator_type") or saved_by.get("type", "")
    return next((task for word, task in _TASKS.items() if kind.lower().endswith(word)), None)


def _classes(
    ensemble: _core.Ensemble, objective: str, task: Task | None, attributes: Json, saved_by: Json
) -> Any:
    if "bocage_classes" in attributes:  # which bocage 0.1 wrote
        return np.array(json.loads(attributes["bocage_classes"]))
    if "_le" in saved_by:  # until 1.5 a classifier encoded its labels
        return np.array(saved_by["_le"]["classes_"])
    is_usual = task is None and objective in ("binary:logistic", "binary:hinge", "multi:softprob")
    # multi:softmax predicts a class, whichever estimator holds it.
    if task == "classification" or is_usual or objective == "multi:softmax":
        return numbered_classes(ensemble, one_target=objective.startswith("multi:"))
    return None


def _missing_value(*choices: Any) -> float | None:
    """The first that is a number. Estimators before 2.0 saved theirs."""
    return next((float(each) for each in choices if each is not None and each == each), None)


def _schema(
    learner: Json,
    stored: Json,
    has_whole_text: bool,
    categories: Categories | None,
    missing_value: float | None,
) -> Schema:
    features = int(learner["learner_model_param"]["num_feature"])
    names = learner.get("feature_names") or None
    levels: dict[int, Any] = levels_by_position(categories or {}, names, features)
    for feature, encoded in enumerate(stored.get("cats", {}).get("enc", [])):
        if encoded["values"] and feature not in levels:
            levels[feature] = _levels(encoded, has_whole_text, names[feature] if names else feature)
    types = learner.get("feature_types", [])
    coded = [feature for feature, kind in enumerate(types) if kind == "c" and feature not in levels]
    # XGBoost stores integer labels as text, which only the looser matching of names allows for.
    numbered = any(name.isdecimal() for name in names or ())
    return Schema(
        features,
        names,
        levels,
        coded=coded,
        missing_value=missing_value,
        spaces_as_underscores=numbered,
        peer="xgboost",
    )


def _levels(encoded: Json, has_whole_text: bool, column: str | int) -> list[Any]:
    if "offsets" not in encoded:
        return list(encoded["values"])
    text = np.array(encoded["values"]).astype(np.uint8).tobytes()
    if not (has_whole_text or text.isascii()):
        raise CannotConvert(
            f"the categories of column {column!r}: this XGBoost version cuts non-ASCII text short",
            f"Pass categories={{{column!r}: values}}, in the order of the column's categories.",
        )
    return [text[start:stop].decode() for start, stop in pairwise(encoded["offsets"])]
