"""Writes an ONNX graph: encode the columns, sum the trees, apply the link."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import bocage
from bocage._core import LEAST_GAP, Link
from bocage.data import Schema
from bocage.data.labels import classes_by_target, has_one_score_each
from bocage.data.peer_inputs import UNLISTED_CODE
from bocage.io import float32
from bocage.io.flattening import CannotExport, refuse_computed_columns
from bocage.io.float32_checks import refuse_float64_detail
from bocage.io.lightgbm_format import ZERO_BAND
from bocage.io.onnx_derived import formula_column, lookup_columns, word_columns
from bocage.io.onnx_graph import Graph
from bocage.io.onnx_linear_leaves import linear_tree_sums
from bocage.io.onnx_trees import CODE_SHIFT, MISSING_CODE, tree_sums
from bocage.model import Model
from bocage.model.nodes import Nodes

#: A tensor of text has no missing value. The second is for a column in which the first is a level.
_MISSING_TEXTS = ["", "\uffff"]
_FORMAT = "ONNX"
_LARGEST_FILE = 2**31 - 1  # of any protocol buffer


def onnx_bytes(model: Model, dtype: np.dtype[Any]) -> bytes:
    """The model as an ONNX file whose numeric inputs and outputs have type `dtype`."""
    if dtype not in (np.float32, np.float64):
        raise ValueError(f"dtype must be 'float32' or 'float64', not {dtype.name!r}.")
    dates = _date_origins(model.schema)
    others = {at: origin for at, origin in model.schema.origins.items() if at not in dates}
    checked = replace(model, schema=model.schema.replaced(origins=others)) if dates else model
    refuse_computed_columns(checked, _FORMAT, marks_missing=True)
    if dtype == np.float32 and model.schema.formulas.times:
        raise CannotExport(_FORMAT, "float32 cannot hold its dates. Leave dtype out")
    if dtype == np.float32:
        refuse_float64_detail(model, _FORMAT)
    graph = Graph()
    trees = list(model.nodes())
    features, column_of = _features(graph, model, trees, dtype)
    scores = _raw_scores(graph, model, trees, features, column_of, dtype)
    linked = _linked(graph, model, scores)
    if model.classes is None:
        graph.output("prediction", graph.cast(linked, dtype), dtype, [model.ensemble.outputs])
    else:
        _class_outputs(graph, model, linked, dtype)
    proto = graph.finished(producer_version=bocage.__version__)
    if proto.ByteSize() > _LARGEST_FILE:
        raise CannotExport(_FORMAT, "it would pass the limit of 2 GB. Fit fewer or smaller trees")
    return bytes(proto.SerializeToString())


def _date_origins(schema: Schema) -> dict[int, int]:
    """Those that the graph subtracts. Times whose calendar matters need no nanoseconds."""
    return {at: origin for at, origin in schema.origins.items() if at in schema.formulas.times}


def _inputs(graph: Graph, schema: Schema, dtype: np.dtype[Any]) -> tuple[str, dict[int, str]]:
    """One matrix, in which text has become its code; and the inputs of text, by feature.

    With text, each column is an input of its own.
    """
    text = [feature for feature, levels in schema.levels.items() if _is_text(levels)]
    if not text:
        return graph.input("X", dtype, [schema.features]), {}
    columns = [
        graph.input(label, np.dtype(object) if feature in text else dtype, [1])
        for feature, label in enumerate(schema.feature_labels[: schema.features])
    ]
    texts = {feature: columns[feature] for feature in text}
    for feature in text:
        codes = _looked_up(graph, columns[feature], schema.levels[feature])
        columns[feature] = graph.cast(codes, dtype)
    return graph.concat(columns), texts


def _derived(
    graph: Graph, schema: Schema, doubles: str, texts: dict[int, str], dtype: np.dtype[Any]
) -> list[str]:
    """The derived features, as matrices of doubles."""
    codes = {}
    for feature in sorted({at for sources in schema.lookups.sources for at in sources}):
        levels = schema.levels[feature]
        if feature in texts:
            column = texts[feature]
            marker = _looked_up(graph, column, np.array(_MISSING_TEXTS, dtype=object))
            is_missing = graph.add("GreaterOrEqual", marker, graph.constant(np.int64(0)))
        else:
            column = graph.cast(graph.columns(doubles, [feature]), dtype)
            levels = _numeric_keys(levels, dtype, schema.feature_labels[feature])
            is_missing = graph.is_nan(column)
        code, missing = _looked_up(graph, column, levels), graph.constant(np.int64(MISSING_CODE))
        unmatched = graph.constant(np.int64(schema.codes[feature].unmatched))
        otherwise = graph.add("Where", is_missing, missing, unmatched)
        codes[feature] = graph.add("Where", graph.add("Equal", code, missing), otherwise, code)
    return [
        *(formula_column(graph, each, doubles) for each in schema.formulas.items),
        *word_columns(graph, schema, texts),
        *(lookup_columns(graph, schema, each, codes) for each in schema.lookups.items),
    ]


def _is_text(levels: NDArray[Any]) -> bool:
    return levels.dtype.kind not in "biuf"


def _features(
    graph: Graph, model: Model, trees: list[Nodes], dtype: np.dtype[Any]
) -> tuple[str, NDArray[np.intp]]:
    """A matrix of doubles for the trees, and each feature's column in it.

    The inputs and derived features come first, then a recoded copy of each column that needs one.
    """
    schema, labels = model.schema, model.schema.feature_labels
    matrix, texts = _inputs(graph, schema, dtype)
    categorical = _features_where(trees, [nodes.categorical for nodes in trees])
    zero_is_missing = _features_where(trees, [nodes.zero_is_missing for nodes in trees])
    plain = _features_where(trees, [nodes.is_threshold & ~nodes.zero_is_missing for nodes in trees])
    if mixed := plain & (categorical | zero_is_missing):
        raise CannotExport(
            _FORMAT,
            f"its converted trees and its later ones read {labels[min(mixed)]!r} by different "
            "rules. Export it to LightGBM",
        )
    doubles = graph.cast(matrix, np.float64)
    if origins := _date_origins(schema):
        row = np.array([origins.get(at, 0) for at in range(schema.features)], np.float64)
        doubles = graph.add("Sub", doubles, graph.constant(row))
    if schema.missing_value is not None:
        marker = graph.constant(float32.rounded(schema.missing_value))
        is_marker = graph.add("Equal", graph.cast(matrix, np.float32), marker)
        is_marker = graph.add("And", is_marker, graph.constant(_holds_numbers(schema)))
        doubles = graph.add("Where", is_marker, graph.constant(np.nan), doubles)

    recoded = {}
    for feature in sorted(categorical | zero_is_missing):
        column = graph.columns(doubles, [feature])
        levels = schema.levels.get(feature)
        if feature not in categorical:
            is_zero = graph.add("LessOrEqual", graph.add("Abs", column), graph.constant(ZERO_BAND))
            recoded[feature] = graph.add("Where", is_zero, graph.constant(np.nan), column)
            continue
        if levels is not None and not _is_text(levels):
            keys = _numeric_keys(levels, dtype, labels[feature])
            column = graph.cast(_looked_up(graph, graph.cast(column, dtype), keys), np.float64)
        if levels is None and schema.peer == "xgboost":  # where a negative code is in no set
            is_negative = graph.add("Less", column, graph.constant(0.0))
            column = graph.add("Where", is_negative, graph.constant(UNLISTED_CODE), column)
        is_code = graph.add("GreaterOrEqual", column, graph.constant(0.0))
        codes = graph.add(
            "Where", is_code, graph.add("Floor", column), graph.constant(float(MISSING_CODE))
        )
        recoded[feature] = graph.add("Add", codes, graph.constant(float(CODE_SHIFT)))
    column_of = np.arange(schema.width)
    column_of[list(recoded)] = schema.width + np.arange(len(recoded))
    derived = _derived(graph, schema, doubles, texts, dtype)
    return graph.concat([doubles, *derived, *recoded.values()]), column_of


def _holds_numbers(schema: Schema) -> NDArray[np.bool_]:
    return ~np.isin(np.arange(schema.features), list(schema.levels))


def _features_where(trees: list[Nodes], chosen: list[NDArray[np.bool_]]) -> set[int]:
    pairs = zip(trees, chosen, strict=True)
    return {feature for nodes, mask in pairs for feature in nodes.feature[mask].tolist()}


def _numeric_keys(levels: NDArray[Any], dtype: np.dtype[Any], label: str) -> NDArray[Any]:
    keys = float32.rounded(levels) if dtype == np.float32 else levels.astype(dtype)
    if len(np.unique(keys)) < len(keys):
        raise CannotExport(
            _FORMAT,
            f"{dtype.name} cannot tell the categories of {label!r} apart. Pass dtype='float64', "
            "or fit with that column as text",
        )
    return keys


def _looked_up(graph: Graph, column: str, keys: NDArray[Any]) -> str:
    """The position of each value among `keys`, or `MISSING_CODE`."""
    if not len(keys):  # the operator needs one
        listed: dict[str, Any] = (
            {"keys_strings": [""]} if _is_text(keys) else {"keys_floats": [0.0]}
        )
        column = column if _is_text(keys) else graph.cast(column, np.float32)
    elif keys.dtype == np.float64:
        graph.ml_opset = 4  # the first whose keys may be doubles
        listed = {"keys_tensor": graph.tensor(keys)}
    else:
        listed = {"keys_strings" if _is_text(keys) else "keys_floats": keys.tolist()}
    codes = list(range(len(keys))) or [MISSING_CODE]
    return graph.add_ml(
        "LabelEncoder", column, **listed, values_int64s=codes, default_int64=MISSING_CODE
    )


def _raw_scores(
    graph: Graph,
    model: Model,
    trees: list[Nodes],
    features: str,
    column_of: NDArray[np.intp],
    dtype: np.dtype[Any],
) -> str:
    ensemble = model.ensemble
    terms = [graph.constant(ensemble.base_scores)]
    if model.needs_offset or model.attributes.get("takes_offset"):
        offset = graph.input("offset", dtype, [ensemble.outputs], not model.needs_offset)
        terms.append(graph.cast(offset, np.float64))
    if len(ensemble.coefficients) or not trees:
        filled = graph.add("Where", graph.is_nan(features), graph.constant(0.0), features)
        weights = np.zeros(ensemble.outputs * ensemble.features)
        weights[: len(ensemble.coefficients)] = ensemble.coefficients
        terms.append(
            graph.add("MatMul", filled, graph.constant(weights.reshape(-1, ensemble.features).T))
        )
    if constant := [nodes for nodes in trees if not nodes.tree.is_linear]:
        terms.append(tree_sums(graph, model, constant, features, column_of, dtype))
    if linear := [nodes for nodes in trees if nodes.tree.is_linear]:
        terms.append(linear_tree_sums(graph, model, linear, features, column_of))
    return functools.reduce(functools.partial(graph.add, "Add"), terms)


def _linked(graph: Graph, model: Model, scores: str) -> str:
    ensemble = model.ensemble
    match ensemble.link:
        case Link.logistic:
            scaled = graph.add("Mul", scores, graph.constant(ensemble.link_scale))
            return graph.add("Sigmoid", scaled)
        case Link.softmax:
            return graph.add("Softmax", scores, axis=1)
        case Link.exp:
            return graph.add("Exp", scores)
        case Link.signed_square:
            return graph.add("Mul", scores, graph.add("Abs", scores))
        case Link.softplus:
            return _softplus(graph, scores)
        case Link.step:
            return graph.cast(graph.add("Greater", scores, graph.constant(0.0)), np.float64)
        case Link.gaps:
            gaps = graph.add("Add", _softplus(graph, scores), graph.constant(LEAST_GAP))
            terms = [graph.columns(scores, [0]), graph.columns(gaps, [*range(1, ensemble.outputs)])]
            return graph.add("CumSum", graph.concat(terms), graph.constant(np.int64(1)))
        case Link.sorted:
            count = graph.constant(np.array([ensemble.outputs], dtype=np.int64))
            return graph.add("TopK", scores, count, outputs=2, axis=1, largest=0)
    return scores


def _softplus(graph: Graph, scores: str) -> str:
    """Spelled out, since runtimes have the operator only in float32."""
    decay = graph.add("Exp", graph.add("Neg", graph.add("Abs", scores)))
    bend = graph.add("Log", graph.add("Add", decay, graph.constant(1.0)))
    return graph.add("Add", graph.add("Max", scores, graph.constant(0.0)), bend)


def _class_outputs(graph: Graph, model: Model, linked: str, dtype: np.dtype[Any]) -> None:
    """Labels, and probabilities laid out as by `predict_proba`, with lists side by side."""
    several = isinstance(model.classes, list)
    assert model.classes is not None
    targets = classes_by_target(model.classes)
    one_score_each = has_one_score_each(targets, model.ensemble.outputs)
    parts, start = [], 0
    for classes in targets:
        width = 1 if one_score_each else len(classes)
        part = graph.columns(linked, list(range(start, start + width)))
        if one_score_each:
            part = graph.concat([graph.add("Sub", graph.constant(1.0), part), part])
        parts.append(part)
        start += width

    labels = _label_values(np.concatenate(targets))
    firsts = np.cumsum([0, *map(len, targets[:-1])], dtype=np.int64)
    best = graph.concat([graph.add("ArgMax", part, axis=1) for part in parts])
    chosen = graph.add(
        "Gather", graph.constant(labels), graph.add("Add", best, graph.constant(firsts))
    )
    if several:
        graph.output("label", chosen, labels.dtype, [len(targets)])
        graph.output("probabilities", graph.cast(linked, dtype), dtype, [model.ensemble.outputs])
    else:
        flat = graph.add("Squeeze", chosen, graph.constant(np.array([1], dtype=np.int64)))
        graph.output("label", flat, labels.dtype, [])
        graph.output("probabilities", graph.cast(parts[0], dtype), dtype, [len(labels)])


def _label_values(classes: NDArray[Any]) -> NDArray[Any]:
    """The labels in a type that ONNX has."""
    classes = np.array(classes.tolist()) if classes.dtype == object else classes
    return classes if classes.dtype.kind in "biuf" else classes.astype(str).astype(object)
