"""bocage's plots, under the arguments and defaults of XGBoost's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bocage.io.xgboost_dump import as_dot
from bocage.native.xgboost.booster import Booster
from bocage.plotting import canvas
from bocage.plotting.importance import draw_ranked_bars
from bocage.plotting.tree import plot_tree as draw_tree
from bocage.support.aliases import either
from bocage.support.extras import require

__all__ = ["plot_importance", "plot_tree", "to_graphviz"]


def _booster_of(model: Any) -> Booster:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    if not isinstance(booster, Booster):
        raise TypeError(f"Expected a Booster or an XGB estimator, not {type(model).__name__}.")
    return booster


def plot_importance(
    booster: Any,
    ax: Any = None,
    height: float = 0.72,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    title: str | None = "Feature importance",
    xlabel: str | None = "Importance score",
    ylabel: str | None = "Features",
    fmap: Any = "",
    importance_type: str = "weight",
    max_num_features: int | None = None,
    grid: bool = True,
    show_values: bool = True,
    values_format: str = "{v:g}",
    **kwargs: Any,
) -> Any:
    """Draw a model's `get_score`, or such a dict, as bars, and return the axes.

    `kwargs` go to ``barh``.
    """
    is_scores = isinstance(booster, Mapping)
    scores = booster if is_scores else _booster_of(booster).get_score(fmap, importance_type)
    values = np.array(list(scores.values()), dtype=np.float64)
    write = (lambda value: values_format.format(v=value)) if show_values else None
    ax = draw_ranked_bars(
        list(map(str, scores)), values, max_num_features, write, ax, None, height=height, **kwargs
    )
    return canvas.labelled(ax, title, xlabel, ylabel, xlim, ylim, grid and "x", None)


def plot_tree(
    booster: Any,
    *,
    num_trees: int | None = None,
    ax: Any = None,
    tree_idx: int | None = None,
    **looks: Any,
) -> Any:
    """Draw the tree `tree_idx` as `bocage.plot_tree` does, without Graphviz, and return the axes.

    `looks`, such as ``rankdir``, apply only to `to_graphviz`.
    """
    canvas.warn_of_looks([name for name in looks if looks[name] != "LR"], "to_graphviz")
    return draw_tree(_booster_of(booster), tree_idx=tree_idx, num_trees=num_trees, ax=ax)


def to_graphviz(
    booster: Any,
    *,
    fmap: Any = "",
    num_trees: int | None = None,
    rankdir: str | None = None,
    yes_color: str | None = None,
    no_color: str | None = None,
    condition_node_params: Mapping[str, Any] | None = None,
    leaf_node_params: Mapping[str, Any] | None = None,
    with_stats: bool = False,
    tree_idx: int | None = None,
    **kwargs: Any,
) -> Any:
    """Make a ``graphviz.Source`` of the tree `tree_idx`. `kwargs` are the graph's attributes."""
    index = either(tree_idx=tree_idx, num_trees=num_trees) or 0
    style = {
        "graph": {"rankdir": rankdir or "TB", **kwargs},
        "yes": yes_color,
        "no": no_color,
        "split": condition_node_params,
        "leaf": leaf_node_params,
    }
    root = _booster_of(booster).dumped_trees(fmap)[index]
    dot = as_dot(root, with_stats, {key: value for key, value in style.items() if value})
    return require("graphviz", extra="plot").Source(dot)
