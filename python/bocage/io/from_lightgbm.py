"""Reads LightGBM's text format."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage import _core
from bocage.data import Schema
from bocage.io import lightgbm_format as layout
from bocage.io import notes
from bocage.io.categories import Categories, levels_by_position
from bocage.io.importing import (
    CannotConvert,
    Imported,
    NumberedTree,
    build_tree,
    codes_in_bitset,
    numbered_classes,
    split_off_numbers,
    task_of,
)
from bocage.io.vector_leaves import strategy_of
from bocage.model import Model
from bocage.model.attributes import TREE_RATES
from bocage.model.nodes import Equations

Fields = Mapping[str, str]

# Before 2.2 there was no "end of trees", and the trees ran into the next part.
_AFTER_TREES = re.compile(r"\n(end of trees|feature importances:|pandas_categorical:)")
# The categories come last, so a file that is cut short could lose them unnoticed.
_COMPLETE_ENDING = re.compile(r"\n(end of parameters|end of parser|pandas_categorical:.*)\s*\Z")


def read_lightgbm(text: str, categories: Categories | None = None, wrapper: Any = None) -> Imported:
    """The model in `text`. `wrapper` is the scikit-learn object that it came from, if any."""
    header, blocks, trailer = parts_of(text.replace("\r\n", "\n"))
    settings = written_settings(trailer)
    objective, *options = header.get("objective", "custom").split()
    objective = layout.FORMER_NAMES.get(objective, objective)
    loss, link = _loss_and_link(objective, options, settings)
    outputs = int(header.get("num_tree_per_iteration") or header["num_class"])
    schema = _schema(header, trailer, settings, categories)
    trees, attributes = split_off_numbers(
        [_tree(block, index % outputs) for index, block in enumerate(blocks)]
    )
    # A slope on a category makes a number of it, whose missing value must be NaN and not -1.
    sloped = {feature for tree in trees for feature in tree.term_features.tolist()}
    schema = schema.replaced(ordered=sorted({*schema.ordered, *sloped.intersection(schema.levels)}))
    ensemble = _core.Ensemble(
        schema.features,
        np.zeros(outputs),  # LightGBM adds the starting score to its first trees
        trees,
        trees_per_round=outputs,
        average="average_output" in header,
        link=link,
        link_scale=loss.get("steepness", 1.0),
        cover_by_count=True,
    )
    if not trailer.startswith("\nend of trees"):
        _refuse_linked_leaves(ensemble)

    # With a function as its objective, LightGBM's classifier too gives only raw scores.
    task, classes = None if objective == "custom" else task_of(wrapper), None
    if task == "classification":
        classes = np.asarray(wrapper.classes_)
    elif "bocage_classes" in header:  # which bocage 0.1 wrote
        classes = np.array(json.loads(header["bocage_classes"]))
    elif task is None and objective in ("binary", "multiclass", "multiclassova"):
        classes = numbered_classes(ensemble, one_target=True)
    if notes.KEY not in header:  # our own files give every tree a shrinkage of 1
        attributes[TREE_RATES] = np.array([float(block.get("shrinkage", 1)) for block in blocks])
    model = Model(ensemble, schema, classes, loss=loss, attributes=attributes)
    own = notes.read_notes(header.get(notes.KEY))
    is_stand_in = objective == "custom" or "loss" in own
    parameters: dict[str, Any] = {} if is_stand_in else {"objective": objective}
    parameters["importance_type"] = getattr(wrapper, "importance_type", "split")
    if ensemble.has_linear_leaves:
        parameters["linear_tree"] = True
        parameters["linear_lambda"] = float(settings.get("linear_lambda", 0))
    model = notes.with_notes(model, own)
    return Imported(model, "LGBM", parameters | strategy_of(model), task or notes.task_in(own))


def written_settings(text: str) -> dict[str, str]:
    """The parameters that are listed after the trees."""
    listed = text.rpartition("\nparameters:")[2]
    return dict(re.findall(r"^\[(\w+): (.*)\]\r?$", listed, re.MULTILINE))


def parts_of(text: str) -> tuple[Fields, list[Fields], str]:
    """The header, the trees, and the text that follows them."""
    end = _AFTER_TREES.search(text)
    if end is None:
        raise ValueError("it is cut short")
    header, *trees = map(_fields, text[: end.start()].split("\nTree="))
    trailer = text[end.start() :]
    lists_parameters = header.get("version", "v2") != "v2" or "\nparameters:" in trailer
    if lists_parameters and not _COMPLETE_ENDING.search(trailer):
        raise ValueError("it is cut short")
    if "tree_sizes" in header and len(header["tree_sizes"].split()) != len(trees):
        raise ValueError(f"it holds {len(trees)} trees, which is not what its header says")
    return header, trees, trailer


def _refuse_linked_leaves(ensemble: _core.Ensemble) -> None:
    """Before 2.2 the leaves of a forest held predictions, which are never negative under a link."""
    has_link = ensemble.average and ensemble.link != _core.Link.identity
    if has_link and all(tree.values.min() >= 0 for tree in ensemble.trees):
        raise CannotConvert(
            "a random forest of LightGBM 2.1 or earlier whose objective has a link",
            "Later versions of LightGBM misread it too. Fit it again with one of them.",
        )


def _fields(block: str) -> Fields:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def _loss_and_link(
    objective: str, options: list[str], settings: Fields
) -> tuple[dict[str, Any], _core.Link]:
    if objective not in layout.OBJECTIVES:
        raise CannotConvert(f"LightGBM's objective {objective!r}", "bocage lacks its link.")
    name, link = layout.OBJECTIVES[objective]
    loss: dict[str, Any] = {"name": name}
    for option, _, value in (each.partition(":") for each in options):
        if option == "sigmoid" and float(value) != 1:
            loss["steepness"] = float(value)
        elif option == "sqrt":
            loss["fits_roots"], link = True, _core.Link.signed_square
    if objective in layout.LOSS_SETTINGS:
        ours, theirs = layout.LOSS_SETTINGS[objective]
        if theirs in settings:
            loss[ours] = (
                [float(settings[theirs])] if ours == "quantiles" else float(settings[theirs])
            )
    return loss, link


def _schema(
    header: Fields, trailer: str, settings: Fields, categories: Categories | None
) -> Schema:
    features = int(header["max_feature_idx"]) + 1
    names = header["feature_names"].split(" ")
    ranges = header["feature_infos"].split(" ")
    if not len(names) == len(ranges) == features:
        raise ValueError(f"it has {features} features, but describes {len(names)}")
    if "bocage_names" in header:
        names = json.loads(header["bocage_names"])
    listed = settings.get("categorical_feature", "").split(",")
    categorical = [
        feature
        for feature, seen in enumerate(ranges)
        if str(feature) in listed or (seen != "none" and not seen.startswith("["))
    ]
    levels: dict[int, Any]
    if categories is None:
        _, found, stored = trailer.rpartition("\npandas_categorical:")
        lists = json.loads(stored) if found else []
        if "bocage_category_columns" in header:
            levels = dict(zip(json.loads(header["bocage_category_columns"]), lists, strict=True))
        else:
            levels = _place_levels(lists or [], ranges, categorical)
    else:
        renamed = {
            layout.safe_name(c) if isinstance(c, str) else c: v for c, v in categories.items()
        }
        levels = levels_by_position(renamed, list(map(layout.safe_name, names)), features)
    named = names != layout.default_names(features)
    coded = [feature for feature in categorical if feature not in levels]
    return Schema(
        features,
        names if named else None,
        levels,
        coded=coded,
        spaces_as_underscores=named,
        ordered=[feature for feature in levels if ranges[feature].startswith("[")],
        peer="lightgbm",
        level_types={at: "bool" for at, each in levels.items() if np.asarray(each).dtype == bool},
    )


def _place_levels(
    lists: list[list[Any]], ranges: list[str], categorical: list[int]
) -> dict[int, list[Any]]:
    """Find the column of each list of pandas categories. LightGBM records only their order.

    An ordered category is trained as a number, so it shows only in the range of values seen.
    """
    if not lists:
        return {}
    seen = [np.array(each.strip("[]").replace("none", "0").split(":"), float) for each in ranges]
    is_categorical = np.isin(np.arange(len(ranges)), categorical)
    is_code = is_categorical | [np.all((each >= 0) & (each == np.floor(each))) for each in seen]
    highest = np.array([each.max() for each in seen])
    evidence = np.full((len(lists), len(ranges)), -np.inf)
    for row, levels in zip(evidence, lists, strict=True):
        # A wrong guess fails loudly, at the first frame that is predicted.
        fits = is_code & (highest < max(len(levels), 1))
        row[fits] = np.where(is_categorical, len(lists) + 1, highest == len(levels) - 1)[fits]
    earliest = _earliest_best_columns(evidence)
    latest = [len(ranges) - 1 - column for column in _earliest_best_columns(evidence[::-1, ::-1])]
    if not earliest or earliest != latest[::-1]:
        raise CannotConvert(
            "this LightGBM model: it does not record which columns its pandas categories belong to",
            "Pass categories={column: values} for every column of category dtype.",
        )
    return dict(zip(earliest, lists, strict=True))


def _earliest_best_columns(evidence: NDArray[np.float64]) -> list[int]:
    """Ascending columns, one for each row, with the highest total. Empty if there are none."""
    totals = evidence.copy()
    for row in range(1, len(totals)):
        totals[row] += np.append(-np.inf, np.maximum.accumulate(totals[row - 1])[:-1])
    if totals[-1].max() == -np.inf:
        return []
    columns = [totals.shape[1]]
    for row_totals in totals[::-1]:
        columns.append(int(row_totals[: columns[-1]].argmax()))
    return columns[:0:-1]


def _tree(fields: Fields, output: int) -> NumberedTree:
    """LightGBM numbers splits and leaves apart. Here the leaves follow the splits."""
    leaves = int(fields["num_leaves"])
    splits = leaves - 1

    def numbers(key: str, size: int, dtype: Any = np.float64) -> NDArray[Any]:
        found = np.array(fields[key].split() if size else [], dtype=dtype)
        if len(found) != size:
            raise ValueError(f"a tree of {leaves} leaves has {len(found)} entries in {key}")
        return found

    def of_splits(key: str, dtype: Any = np.float64) -> NDArray[Any]:
        return np.append(numbers(key, splits, dtype), np.zeros(leaves, dtype))

    def of_nodes(statistic: str) -> NDArray[np.float64] | None:
        if not fields.get(f"leaf_{statistic}"):
            return None
        return np.append(
            numbers(f"internal_{statistic}", splits), numbers(f"leaf_{statistic}", leaves)
        )

    def children(key: str) -> NDArray[np.int32]:
        child = numbers(key, splits, np.int32)
        return np.append(np.where(child < 0, splits + ~child, child), np.full(leaves, -1))

    feature = of_splits("split_feature", np.int32)
    threshold = of_splits("threshold")
    decision = of_splits("decision_type", np.int32)
    categorical = (decision & layout.CATEGORICAL) != 0
    missing_type = decision & layout.MISSING_TYPE
    zero_is_missing = ~categorical & (missing_type == layout.ZERO_IS_MISSING)
    # With no missing type, NaN is read as 0. At a categorical split it always goes right.
    missing_left = ~categorical & np.where(
        missing_type == 0, threshold >= 0, (decision & layout.DEFAULT_LEFT) != 0
    )

    left_codes: dict[int, NDArray[Any]] = {}
    if categorical.any():
        bounds = numbers("cat_boundaries", int(fields["num_cat"]) + 1, np.intp)
        words = numbers("cat_threshold", bounds[-1], np.uint32)
        for node in np.flatnonzero(categorical).tolist():
            index = int(threshold[node])
            left_codes[node] = codes_in_bitset(words[bounds[index] : bounds[index + 1]])

    equations = None
    if fields.get("is_linear", "0") != "0":
        starts = np.cumsum([0, *numbers("num_features", leaves, np.int32)])
        equations = Equations(
            numbers("leaf_const", leaves),
            starts,
            numbers("leaf_features", starts[-1], np.int32),
            numbers("leaf_coeff", starts[-1]),
        )

    return build_tree(
        left=children("left_child"),
        right=children("right_child"),
        feature=feature,
        threshold=_with_tiny_values_as_zero(threshold),
        missing_left=missing_left,
        zero_is_missing=zero_is_missing,
        left_codes=left_codes,
        values=np.append(np.zeros(splits), numbers("leaf_value", leaves)),
        count=of_nodes("count"),
        cover=of_nodes("weight"),
        gain=of_splits("split_gain"),
        first_output=output,
        equations=equations,
    )


def _with_tiny_values_as_zero(thresholds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Move thresholds to the edge of the band that LightGBM reads as 0."""
    edge = np.where(thresholds < 0, np.nextafter(-layout.ZERO_BAND, -np.inf), layout.ZERO_BAND)
    return np.where(np.abs(thresholds) <= layout.ZERO_BAND, edge, thresholds)
