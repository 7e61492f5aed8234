"""Trees in the forms that tools written for scikit-learn read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, TREE_UNDEFINED, Tree

from bocage.data import Schema
from bocage.data.labels import classes_by_target
from bocage.data.names import describe
from bocage.model import Model
from bocage.model.attributes import LEAF_IMPURITIES
from bocage.model.class_answers import stacked_probabilities
from bocage.model.nodes import Nodes

_WAY_OUT = (
    "Use bocage.plot_tree and trees_to_dataframe to see the trees, and the model's own explain or "
    "shap_values in place of shap.TreeExplainer."
)


def sklearn_tree(model: Model, criterion: str) -> Any:
    """The `tree_` of a model of one tree, with the node numbers that `apply` gives."""
    (nodes,) = model.nodes()
    _check_plain_splits(nodes, model.schema)
    if model.classes is None:
        values = nodes.mean_values[:, :, np.newaxis]
        class_counts = np.ones(values.shape[1], np.intp)
        impurity = _impurity_from_gains(nodes) if LEAF_IMPURITIES in model.attributes else np.nan
    else:
        class_counts = np.array([len(each) for each in classes_by_target(model.classes)], np.intp)
        shares = stacked_probabilities(model.classes, nodes.mean_values)
        values = np.atleast_3d(shares).transpose(0, 2, 1)
        terms = values * (1 - values) if criterion == "gini" else entr(values) / np.log(2)
        impurity = terms.sum(axis=2).mean(axis=1)

    order = nodes.number.argsort()
    place = order.argsort()
    table = np.zeros(len(nodes), NODE_DTYPE)
    table["left_child"] = np.where(nodes.is_split, place[nodes.left], TREE_LEAF)
    table["right_child"] = np.where(nodes.is_split, place[nodes.right], TREE_LEAF)
    table["feature"] = np.where(nodes.is_split, nodes.feature, TREE_UNDEFINED)
    table["threshold"] = np.where(nodes.is_split, nodes.threshold, TREE_UNDEFINED)
    table["missing_go_to_left"] = nodes.missing_left
    table["impurity"] = impurity
    table["n_node_samples"] = nodes.count
    table["weighted_n_node_samples"] = _cover(nodes, model)

    features = model.schema.features
    # From version 1.10 a tree also takes each feature's number of levels.
    levels = [np.full(features, -1, np.intp)] if "split_kind" in NODE_DTYPE.names else []
    tree = Tree(features, class_counts, len(class_counts), *levels)
    tree.__setstate__(
        {
            "max_depth": int(nodes.depth.max()),
            "node_count": len(nodes),
            "nodes": table[order],
            "values": np.ascontiguousarray(values[order]),
        }
    )
    return tree


def histogram_nodes(nodes: Nodes, model: Model) -> np.recarray:
    """A tree's nodes as `HistGradientBoosting*` holds them. shap reads the fields by position."""
    _check_plain_splits(nodes, model.schema)
    fields: dict[str, Any] = {
        "value": nodes.values[:, 0],
        "count": _cover(nodes, model),
        "feature_idx": nodes.feature,
        "num_threshold": nodes.threshold,
        "missing_go_to_left": nodes.missing_left,
        "left": nodes.left,
        "right": nodes.right,
        "gain": nodes.gain,
        "depth": nodes.depth,
        "is_leaf": ~nodes.is_split,
    }
    return np.rec.fromarrays(list(fields.values()), names=list(fields))  # type: ignore[call-overload]


def _cover(nodes: Nodes, model: Model) -> NDArray[Any]:
    return nodes.count if model.ensemble.cover_by_count else nodes.cover


def _impurity_from_gains(nodes: Nodes) -> NDArray[np.float64]:
    """A node's weighted impurity is its split's gain, plus what remains in its children."""
    weighted = nodes.tree.gain.astype(np.float64) * nodes.tree.gain_unit
    for level in reversed(list(nodes.levels())):
        splits = level[nodes.is_split[level]]
        weighted[splits] += weighted[nodes.left[splits]] + weighted[nodes.right[splits]]
    return weighted / nodes.cover


def _check_plain_splits(nodes: Nodes, schema: Schema) -> None:
    """Those tools compare the caller's numbers, as float32, with thresholds. They would not notice
    a tree that does anything else."""
    is_encoded = np.isin(nodes.feature, list(schema.encoded)) | (nodes.feature >= schema.features)
    has_marker = nodes.is_split & (schema.missing_value is not None)
    faults = {
        "which holds categories, dates or very large integers": is_encoded | nodes.categorical,
        "between values that are equal as float32": nodes.needs_float64,
        "and reads one of its numbers as missing": nodes.zero_is_missing | has_marker,
    }
    for fault, at in faults.items():
        if at.any():
            column = describe(schema.labels, int(nodes.feature[at][0]))
            raise ValueError(
                f"scikit-learn's form of a tree cannot hold this one, which splits "
                f"{column[0].lower()}{column[1:]}, {fault}. {_WAY_OUT}"
            )
    if nodes.tree.is_linear:
        raise ValueError(f"scikit-learn's form of a tree cannot hold linear leaves. {_WAY_OUT}")
