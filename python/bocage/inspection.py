"""Looking inside a fitted model: feature importances and a table of its nodes."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bocage.data import Schema
from bocage.extras import require
from bocage.model import Model
from bocage.nodes import Nodes, nodes_of

if TYPE_CHECKING:
    import pandas as pd

_SPLIT_MEASURES: dict[str, Callable[[Nodes], NDArray[Any]]] = {
    "gain": lambda nodes: nodes.gain,
    "count": lambda nodes: nodes.is_split,
    "cover": lambda nodes: nodes.cover,
}


def model_of(fitted: Any) -> Model:
    """The model inside one of bocage's estimators."""
    if isinstance(fitted, Model):
        return fitted
    if not hasattr(fitted, "_fitted_model"):
        raise TypeError(
            f"Expected one of bocage's estimators, not {type(fitted).__name__}. "
            "Pass another library's model through bocage.convert first."
        )
    model: Model = fitted._fitted_model()
    return model


def feature_labels(schema: Schema) -> list[str]:
    """The columns' names, or x0, x1, ... if they had none; then the derived features'."""
    names = list(schema.names or (f"x{feature}" for feature in range(schema.features)))
    return names + schema.lookups.labels(names)


def left_categories(schema: Schema, nodes: Nodes, node: int) -> list[Any]:
    """The categories that a categorical split sends left, as the user wrote them."""
    codes = nodes.left_codes(node)
    levels = schema.levels.get(int(nodes.feature[node]))
    return list((codes if levels is None else levels[codes]).tolist())


def importances(model: Any, kind: str = "gain") -> NDArray[np.float64]:
    """Total a measure over the splits of each feature.

    Parameters
    ----------
    model : estimator or Model
        A fitted model.
    kind : {"gain", "count", "cover"}, default="gain"
        The reduction in loss, the number of splits, or the summed hessian of the training rows
        that reached them (in a forest, their weight). A linear model has no splits, and gives the
        size of its coefficients whatever the kind.

    Returns
    -------
    ndarray of shape (features,)
        The totals, not normalised.
    """
    if kind not in _SPLIT_MEASURES:
        raise ValueError(f"kind must be one of {list(_SPLIT_MEASURES)}, not {kind!r}.")
    ensemble = model_of(model).ensemble
    totals: NDArray[np.float64] = (
        np.abs(ensemble.coefficients).reshape(-1, ensemble.features).sum(0)
    )
    for nodes in map(Nodes, ensemble.trees):
        splits = nodes.is_split
        np.add.at(totals, nodes.feature[splits], _SPLIT_MEASURES[kind](nodes)[splits].astype(float))
    return model_of(model).schema.lookups.shared_out(totals)


def gain_shares(model: Model) -> NDArray[np.float64]:
    """Each feature's share of the gain. The trees of a forest count equally, as they vote."""
    ensemble = model.ensemble
    if not ensemble.average:
        return shares(importances(model))
    totals = np.zeros(ensemble.features)
    for nodes in map(Nodes, ensemble.trees):
        np.add.at(totals, nodes.feature[nodes.is_split], shares(nodes.gain[nodes.is_split]))
    return shares(totals)


def shares(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    """`totals` scaled to sum to 1, unless they are all 0."""
    return totals / (totals.sum() or 1.0)


def trees_to_dataframe(model: Any) -> pd.DataFrame:
    """List every node of every tree.

    Parameters
    ----------
    model : estimator or Model
        A fitted model.

    Returns
    -------
    pandas.DataFrame
        See `Inspection.trees_to_dataframe`.
    """
    pandas = require("pandas", extra="plot")
    model = model_of(model)
    ensemble = model.ensemble
    if not ensemble.trees:
        raise ValueError("This model has no trees to list. A linear model has coef_ instead.")
    labels = np.array([*feature_labels(model.schema), None], dtype=object)  # a leaf picks the last
    parts = [_node_columns(model.schema, nodes, labels) for nodes in nodes_of(model)]
    tree = np.repeat(np.arange(len(parts)), [len(part["node"]) for part in parts])
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return pandas.DataFrame({"tree": tree, "round": tree // ensemble.trees_per_round, **columns})


def _node_columns(schema: Schema, nodes: Nodes, labels: NDArray[Any]) -> dict[str, NDArray[Any]]:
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
    numbers = np.append(nodes.number, -1)  # -1 picks the last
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
    order = nodes.number.argsort()
    return {name: column[order] for name, column in columns.items()}


class Inspection:
    """The methods that every estimator with trees has for looking inside it and taking it away."""

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share of the reduction in loss. The shares sum to 1."""
        return gain_shares(model_of(self))

    def importances(self, kind: str = "gain") -> NDArray[np.float64]:
        """Total a measure over the splits of each feature.

        Parameters
        ----------
        kind : {"gain", "count", "cover"}, default="gain"
            The reduction in loss, the number of splits, or the summed hessian of the training
            rows that reached them (in a forest, their weight).

        Returns
        -------
        ndarray of shape (features,)
            The totals, not normalised.
        """
        return importances(self, kind)

    def trees_to_dataframe(self) -> pd.DataFrame:
        """List every node of every tree.

        Returns
        -------
        pandas.DataFrame
            One row for each node. ``tree``, ``round`` and ``output`` place its tree; ``node``,
            ``depth``, ``parent``, ``left`` and ``right`` place it in that tree, with -1 for none.
            A row goes left if its ``feature`` is at most ``threshold`` or is among
            ``categories``; ``missing`` is the side that missing values take. ``count`` is the
            number of training rows and ``cover`` their summed hessian. ``value`` is what a leaf
            gives, as a list if it has several outputs.
        """
        return trees_to_dataframe(self)

    def export(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        dtype: Any = None,
        categories: Mapping[Any, Any] | None = None,
    ) -> None:
        """Write the model in another library's format.

        Parameters
        ----------
        path : str or path
            The file to write. An earlier file is replaced only once the new one is complete.
        format : {"lightgbm", "xgboost", "onnx"}, optional
            By default, chosen by the suffix: ``.txt``, ``.json`` or ``.ubj``, and ``.onnx``.
        dtype : {"float32", "float64"}, optional
            The type of an ONNX graph's numeric inputs and outputs. The default is float32.
        categories : mapping from column name or position to values, optional
            For LightGBM and XGBoost, the categories of the pandas columns that will be predicted
            from, such as ``X[name].cat.categories``. XGBoost refuses any that the file does not
            list, and by default it lists only those that occurred in training.

        Raises
        ------
        ValueError
            If the format cannot hold this model. The message says why.
        """
        from bocage.io import export

        export(self, path, format, dtype=dtype, categories=categories)
