"""Writes LightGBM's text format."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage._core import Link
from bocage.io import lightgbm_format as layout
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
from bocage.model import Model
from bocage.model.nodes import Equations, Nodes, leaf_indices

_FORMAT = "LightGBM"
# Models from float32 libraries split at zero with thresholds of about this size.
_FLOAT32_ZERO = 2.0**-150


def lightgbm_text(
    model: Model,
    given: Categories | None,
    parameters: Mapping[str, str] | None = None,
    importances: Mapping[int, int] | None = None,
) -> str:
    """The model as the text that `lightgbm.Booster(model_file=...)` reads.

    It lists the `parameters` of the training and the features' `importances`, if they are given.
    """
    _refuse_what_it_lacks(model)
    categories = PeerCategories(model.schema, _FORMAT, given)
    # LightGBM's own forests are written as such, since their raw scores are sums and not means.
    is_forest = model.ensemble.average and model.ensemble.cover_by_count
    rounds = scalar_rounds(model, averaged=not is_forest)
    objective, settings = _objective(model, outputs=len(rounds[0]))
    labels = model.schema.feature_labels
    marked = np.full(len(labels), model.schema.missing_value == 0)  # where 0 means missing
    marked[list(model.schema.levels)] = False
    trees = [tree for trees in rounds for tree in trees]
    is_linear = model.ensemble.has_linear_leaves
    if is_linear:
        _refuse_renumbered_terms(model, categories)
        settings = {"linear_tree": 1, **settings}
    blocks = [
        f"Tree={index}\n{_lines(_tree_fields(tree, categories, labels, is_linear, marked))}\n\n"
        for index, tree in enumerate(trees)
    ]
    names = _distinct_names(model)
    header = {
        "version": "v4",
        "num_class": len(rounds[0]),
        "num_tree_per_iteration": len(rounds[0]),
        "label_index": 0,
        "max_feature_idx": model.schema.features - 1,
        "objective": objective,
        "average_output": "" if is_forest else None,
        "feature_names": " ".join(names),
        "feature_infos": " ".join(_value_ranges(model, categories)),
        **_notes(model, categories),
        "tree_sizes": np.array([len(block) for block in blocks]),
    }
    settings = {**(parameters or {}), **settings}
    listed = "".join(f"[{name}: {value}]\n" for name, value in settings.items())
    ranked = _lines({names[feature]: value for feature, value in (importances or {}).items()})
    return (
        f"tree\n{_lines(header)}\n{''.join(blocks)}end of trees\n\n"
        f"feature_importances:\n{ranked}\nparameters:\n{listed}\nend of parameters\n\n"
        f"pandas_categorical:{json.dumps(pandas_categories(model, categories))}\n"
    )


def pandas_categories(model: Model, categories: PeerCategories) -> list[list[Any]]:
    """LightGBM hands these to pandas, to which True is not the category 1."""
    types = model.schema.level_types
    return [
        (listed.astype(bool) if types.get(feature) == "bool" else listed).tolist()
        for feature, listed in categories.lists.items()
    ]


def _lines(fields: Mapping[str, Any]) -> str:
    def text(value: Any) -> Any:
        return " ".join(map(repr, value.tolist())) if isinstance(value, np.ndarray) else value

    return "".join(f"{key}={text(value)}\n" for key, value in fields.items() if value is not None)


def _refuse_what_it_lacks(model: Model) -> None:
    # Its splits can read 0 as missing, but not its categories or its linear leaves.
    schema = model.schema
    marks_codes = schema.coded or (schema.peer and schema.levels)
    marks_missing = schema.missing_value == 0 and not (
        marks_codes or model.ensemble.has_linear_leaves
    )
    refuse_computed_columns(model, _FORMAT, marks_missing)
    ensemble = model.ensemble
    if len(ensemble.coefficients):
        reason = "it is a linear model"
    elif model.needs_offset:
        reason = "it needs an offset, and LightGBM takes none when it predicts"
    elif ensemble.outputs > 1 and ensemble.link == Link.sorted:
        reason = "LightGBM cannot sort several quantiles so that they never cross"
    elif ensemble.outputs > 1 and ensemble.link == Link.exp:
        reason = "LightGBM has no log link for several outputs"
    elif ensemble.link in (Link.step, Link.gaps):
        reason = f"it lacks the link {ensemble.link.name}"
    elif ensemble.outputs > 1 and ensemble.link == Link.signed_square:
        raise CannotExport(_FORMAT, "its reg_sqrt is for one output. Export it to ONNX")
    else:
        return
    raise CannotExport(_FORMAT, f"{reason}. Export it to XGBoost or ONNX")


def objective_name(model: Model) -> str:
    """LightGBM's nearest objective."""
    if model.loss.get("name") == "custom" and model.ensemble.link == Link.identity:
        return "custom"
    return str(_objective(model, model.ensemble.outputs)[1]["objective"])


def _objective(model: Model, outputs: int) -> tuple[str | None, dict[str, Any]]:
    """The header's objective, which sets the link, and the parameters that go with it."""
    link, scale = model.ensemble.link, model.ensemble.link_scale
    options = ""
    if link == Link.softmax:
        name, options = "multiclass", f" num_class:{outputs}"
    elif link == Link.logistic and outputs > 1:
        name, options = "multiclassova", f" num_class:{outputs} sigmoid:{scale!r}"
    elif link == Link.logistic and (model.classes is not None or scale != 1):
        name, options = "binary", f" sigmoid:{scale!r}"
    elif link == Link.logistic:
        name = "cross_entropy"
    elif outputs > 1:
        return None, {"objective": "custom", "num_class": outputs}
    else:
        own_link = link if link in (Link.exp, Link.softplus) else Link.identity
        name = nearest_objective(layout.OBJECTIVES, model, own_link)
        options = " sqrt" if link == Link.signed_square else ""
    settings = {"objective": name, "num_class": outputs}
    if name in layout.LOSS_SETTINGS:
        ours, theirs = layout.LOSS_SETTINGS[name]
        if ours in model.loss:
            settings[theirs] = float(np.ravel(model.loss[ours])[0])
    return name + options, settings


def _distinct_names(model: Model) -> list[str]:
    """Names that the format can hold. One that it must change gives way to one that it need not."""
    names = model.schema.names or layout.default_names(model.schema.features)
    taken = {name for name in names if layout.safe_name(name) == name}
    written = []
    for name in names:
        safe = layout.safe_name(name)
        while safe != name and safe in taken:
            safe += "_"
        taken.add(safe)
        written.append(safe)
    return written


def _notes(model: Model, categories: PeerCategories) -> dict[str, str]:
    """What the format would lose, as header lines that LightGBM skips and our reader uses."""
    names = model.schema.names
    lines = {
        "bocage_names": json.dumps(names) if names else None,
        notes.KEY: notes.write_notes(model, categories),
        "bocage_category_columns": json.dumps(list(categories.lists)),
    }
    return {key: note.replace("=", r"\u003d") for key, note in lines.items() if note}


def _value_ranges(model: Model, categories: PeerCategories) -> list[str]:
    """LightGBM records the values seen in training. The thresholds are all we know of them."""
    lowest = np.full(model.schema.features, np.inf)
    highest = -lowest
    for nodes in model.nodes():
        np.minimum.at(lowest, nodes.feature[nodes.is_cut], nodes.threshold[nodes.is_cut])
        np.maximum.at(highest, nodes.feature[nodes.is_cut], nodes.threshold[nodes.is_cut])
    ranges = [
        f"[{low!r}:{high!r}]" if low <= high else "none"
        for low, high in zip(lowest.tolist(), highest.tolist(), strict=True)
    ]
    for feature in model.schema.coded:
        ranges[feature] = "-1:0"
    for feature, numbers in categories.numbers.items():
        ranges[feature] = ":".join(map(str, [-1, *numbers.tolist()]))
    return ranges


def _tree_fields(
    tree: ScalarTree,
    categories: PeerCategories,
    labels: list[str],
    is_linear: bool,
    marked: NDArray[np.bool_],
) -> dict[str, Any]:
    nodes = tree.nodes
    _refuse_tiny_thresholds(nodes, labels)
    splits, indices = nodes.is_split, leaf_indices(nodes.tree, nodes.number)
    leaves = np.flatnonzero(~splits)[indices[~splits].argsort()]
    number = np.where(splits, np.cumsum(splits) - 1, ~indices)
    left, right, threshold = nodes.left.copy(), nodes.right.copy(), nodes.threshold.copy()
    zero_is_missing = nodes.zero_is_missing | marked[nodes.feature]
    decision = np.where(zero_is_missing, layout.ZERO_IS_MISSING, layout.NAN_IS_MISSING)
    decision |= np.where(nodes.missing_left, layout.DEFAULT_LEFT, 0)
    decision[nodes.categorical] = layout.CATEGORICAL | layout.NAN_IS_MISSING

    bitsets = []
    for index, node in enumerate(np.flatnonzero(nodes.categorical).tolist()):
        listed_go_left, listed = categories.listed_side(nodes, node)
        if listed_go_left and nodes.missing_left[node]:
            raise CannotExport(
                _FORMAT,
                f"it sends missing and unknown codes of {labels[nodes.feature[node]]!r} different "
                "ways, which LightGBM cannot. Convert it with categories=, or export it to ONNX",
            )
        if not listed_go_left:
            left[node], right[node] = right[node], left[node]
        threshold[node] = index
        bitsets.append(_bitset(listed))

    # LightGBM's SHAP divides by these counts, which XGBoost's models do not have.
    count = nodes.count if nodes.count[0] else np.ceil(nodes.cover).astype(np.int64).clip(1)
    return {
        "num_leaves": len(leaves),
        "num_cat": len(bitsets),
        "split_feature": nodes.feature[splits],
        "split_gain": nodes.gain[splits].clip(max=np.finfo(np.float32).max),
        "threshold": threshold[splits],
        "decision_type": decision[splits],
        "left_child": number[left[splits]],
        "right_child": number[right[splits]],
        "leaf_value": tree.values[leaves],
        "leaf_weight": nodes.cover[leaves],
        "leaf_count": count[leaves],
        "internal_value": tree.values[splits],
        "internal_weight": nodes.cover[splits],
        "internal_count": count[splits],
        "cat_boundaries": np.cumsum([0, *map(len, bitsets)]) if bitsets else None,
        "cat_threshold": np.concatenate(bitsets) if bitsets else None,
        "is_linear": int(is_linear),
        **(_linear_fields(tree.equations(), nodes.tree.child[leaves]) if is_linear else {}),
        "shrinkage": 1,
    }


def _linear_fields(equations: Equations, rows: NDArray[np.int32]) -> dict[str, Any]:
    terms = list(map(equations.terms, rows))
    return {
        "leaf_const": equations.intercepts[rows],
        "num_features": np.diff(equations.starts)[rows],
        "leaf_features": np.concatenate([equations.features[each] for each in terms]),
        "leaf_coeff": np.concatenate([equations.slopes[each] for each in terms]),
    }


def _refuse_renumbered_terms(model: Model, categories: PeerCategories) -> None:
    """A slope on an ordered category multiplies its position, by which LightGBM must know it."""
    used = np.concatenate([tree.term_features for tree in model.ensemble.trees])
    for feature, numbers in categories.numbers.items():
        if feature in used and not np.array_equal(numbers, np.arange(len(numbers))):
            label, levels = model.schema.feature_labels[feature], model.schema.levels[feature]
            raise CannotExport(
                _FORMAT,
                f"its leaves are linear in the position of {label!r} among its levels, which "
                f"LightGBM would number otherwise. Pass categories={ {label: levels.tolist()} }",
            )


def _refuse_tiny_thresholds(nodes: Nodes, labels: list[str]) -> None:
    size = np.abs(nodes.threshold)
    at_zero = (size == 0) | np.isclose(size, _FLOAT32_ZERO, atol=0)
    tiny = np.flatnonzero(
        nodes.is_cut & (size < layout.ZERO_BAND) & (nodes.needs_float64 | ~at_zero)
    )
    if len(tiny):
        raise CannotExport(
            _FORMAT,
            f"it splits {labels[nodes.feature[tiny[0]]]!r} at {nodes.threshold[tiny[0]]:g}, and "
            "LightGBM reads every value within 1e-35 of 0 as 0. Scale that column before fitting, "
            "or export to ONNX with dtype='float64'",
        )


def _bitset(numbers: NDArray[np.int64]) -> NDArray[np.uint32]:
    bits = np.zeros((numbers.max(initial=0) // 32 + 1) * 32, dtype=bool)
    bits[numbers] = True
    return np.packbits(bits, bitorder="little").view("<u4")
