"""Looking inside a model's trees: feature importances and a table of nodes."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage import _core
from bocage.data import Schema
from bocage.model.nodes import Nodes
from bocage.support.extras import require
from bocage.support.ranges import OneOf

_SPLIT_MEASURES: dict[str, Callable[[Nodes], NDArray[Any]]] = {
    "gain": lambda nodes: nodes.gain,
    "count": lambda nodes: nodes.is_split,
    "cover": lambda nodes: nodes.cover,
}


def left_categories(schema: Schema, nodes: Nodes, node: int) -> list[Any]:
    """The categories that a categorical split sends left, as the user wrote them."""
    codes = nodes.left_codes(node)
    levels = schema.levels.get(int(nodes.feature[node]))
    return list((codes if levels is None else levels[codes]).tolist())


def split_totals(ensemble: _core.Ensemble, kind: str, by_tree: bool) -> NDArray[np.float64]:
    """A measure over the splits of each feature, or the size of a linear model's coefficients.

    With `by_tree`, each tree's splits share a total of 1.
    """
    measure = _SPLIT_MEASURES[OneOf(*_SPLIT_MEASURES).check("kind", kind)]
    totals: NDArray[np.float64] = (
        np.abs(ensemble.coefficients).reshape(-1, ensemble.features).sum(0)
    )
    for nodes in map(Nodes, ensemble.trees):
        amounts = measure(nodes)[nodes.is_split].astype(float)
        np.add.at(totals, nodes.feature[nodes.is_split], shares(amounts) if by_tree else amounts)
    return totals


def shares(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    """`totals` scaled to sum to 1, unless they are all 0."""
    return totals / (totals.sum() or 1.0)


def leaf_equation(schema: Schema, nodes: Nodes, node: int) -> tuple[float, dict[int, float]]:
    """A leaf's intercept and slopes, for the numbers as the user wrote them."""
    intercept, slopes = nodes.equation(node)
    shift = sum(slope * schema.origins.get(feature, 0) for feature, slope in slopes.items())
    return intercept - shift, slopes


def node_table(schema: Schema, trees: Iterable[Nodes], trees_per_round: int) -> Any:
    """A pandas frame with a row for every node."""
    pandas = require("pandas", extra="plot")
    labels = np.array([*schema.feature_labels, None], dtype=object)  # a leaf picks the last
    trees = list(trees)
    is_linear = any(nodes.tree.is_linear for nodes in trees)
    parts = [_node_columns(schema, nodes, labels, is_linear) for nodes in trees]
    if not parts:
        raise ValueError("This model has no trees to list. A linear model has coef_ instead.")
    tree = np.repeat(np.arange(len(parts)), [len(part["node"]) for part in parts])
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return pandas.DataFrame({"tree": tree, "round": tree // trees_per_round, **columns})


def _node_columns(
    schema: Schema, nodes: Nodes, labels: NDArray[Any], is_linear: bool
) -> dict[str, NDArray[Any]]:
    categories = np.full(len(nodes), None, dtype=object)
    for node in np.flatnonzero(nodes.categorical):
        categories[node] = left_categories(schema, nodes, int(node))
    if nodes.tree.width == 1:
        values = np.where(nodes.is_split, np.nan, nodes.values[:, 0])
    else:
        values = np.fromiter(nodes.values.tolist(), dtype=object, count=len(nodes))
        values[nodes.is_split] = None
    sides = np.array(["right", "left", None], dtype=object)
    origins = np.zeros(len(nodes))
    for feature, origin in schema.origins.items():
        origins[nodes.feature == feature] = origin
    numbers = np.append(nodes.number, [-1])  # -1 picks the last
    columns = {
        "output": np.full(len(nodes), nodes.tree.first_output),
        "node": numbers[:-1],
        "depth": nodes.depth,
        "parent": numbers[nodes.parent],
        "left": numbers[nodes.left],
        "right": numbers[nodes.right],
        "feature": labels[nodes.feature],
        "threshold": np.where(nodes.is_threshold, nodes.threshold + origins, np.nan),
        "categories": categories,
        "missing": sides[np.where(nodes.is_split, nodes.missing_left, 2)],
        "gain": np.where(nodes.is_split, nodes.gain, np.nan),
        "count": nodes.count.astype(np.int64),
        "cover": nodes.cover,
        "value": values,
    }
    if is_linear:
        columns |= {"intercept": np.full(len(nodes), np.nan), "slopes": np.full(len(nodes), None)}
        for leaf in np.flatnonzero(~nodes.is_split).tolist():
            columns["intercept"][leaf], slopes = leaf_equation(schema, nodes, leaf)
            columns["slopes"][leaf] = {labels[feature]: slope for feature, slope in slopes.items()}
    order = nodes.number.argsort()
    return {name: column[order] for name, column in columns.items()}
