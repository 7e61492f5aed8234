"""bocage's plots, under the arguments and defaults of LightGBM's."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bocage.native.lightgbm.booster import Booster
from bocage.plotting import canvas
from bocage.plotting.importance import draw_ranked_bars
from bocage.plotting.metric import plot_metric as draw_curves
from bocage.plotting.tree import plot_tree as draw_tree
from bocage.support.extras import require
from bocage.support.ranges import OneOf

__all__ = [
    "create_tree_digraph",
    "plot_importance",
    "plot_metric",
    "plot_split_value_histogram",
    "plot_tree",
]

Pair = tuple[float, float] | None
_DIRECTIONS = {"horizontal": "LR", "vertical": "TB"}
_NODE_FACTS = {
    "split_gain": "gain",
    **{f"internal_{fact}": fact for fact in ("value", "weight", "count")},
    **{f"leaf_{fact}": fact for fact in ("weight", "count")},
    "data_percentage": "of the rows",
}


def _booster_of(model: Any) -> Booster:
    if not isinstance(booster := getattr(model, "booster_", model), Booster):
        raise TypeError(f"Expected a Booster or an LGBM estimator, not {type(model).__name__}.")
    return booster


def plot_importance(
    booster: Any,
    ax: Any = None,
    height: float = 0.72,
    xlim: Pair = None,
    ylim: Pair = None,
    title: str | None = "Feature importance",
    xlabel: str | None = "Feature importance",
    ylabel: str | None = "Features",
    importance_type: str = "auto",
    max_num_features: int | None = None,
    ignore_zero: bool = True,
    figsize: Pair = None,
    dpi: int | None = None,
    grid: bool = True,
    precision: int | None = 3,
    **kwargs: Any,
) -> Any:
    """Draw each feature's "split" count or total "gain" as a bar, and return the axes.

    "auto" is an estimator's `importance_type`, or else "split". `kwargs` go to ``barh``.
    """
    if importance_type == "auto":
        importance_type = getattr(booster, "importance_type", "split")
    model = _booster_of(booster)
    values = model.feature_importance(importance_type)
    form = f"{{:.{precision}f}}" if importance_type == "gain" and precision is not None else "{}"
    most = min(
        np.count_nonzero(values) if ignore_zero else len(values), max_num_features or len(values)
    )
    ax = draw_ranked_bars(
        model.feature_name(), values, int(most), form.format, ax, figsize, height=height, **kwargs
    )
    xlabel = xlabel and xlabel.replace("@importance_type@", importance_type)
    return canvas.labelled(ax, title, xlabel, ylabel, xlim, ylim, grid and "x", dpi)


def plot_split_value_histogram(
    booster: Any,
    feature: int | str,
    bins: Any = None,
    ax: Any = None,
    width_coef: float = 0.8,
    xlim: Pair = None,
    ylim: Pair = None,
    title: str | None = "Split value histogram for feature with @index/name@ @feature@",
    xlabel: str | None = "Feature split value",
    ylabel: str | None = "Count",
    figsize: Pair = None,
    dpi: int | None = None,
    grid: bool = True,
    **kwargs: Any,
) -> Any:
    """Draw a histogram of one feature's thresholds, and return the axes. `kwargs` go to ``bar``."""
    counts, edges = _booster_of(booster).get_split_value_histogram(feature, bins)
    if not counts.any():
        raise ValueError(f"The model does not split {feature!r}.")
    ax = canvas.axes_for(ax, figsize, (7, 4.2))
    style = {"color": canvas.ACCENT, **kwargs}
    ax.bar((edges[:-1] + edges[1:]) / 2, counts, width=width_coef * np.diff(edges), **style)
    ax.locator_params(axis="y", integer=True)
    if title:
        title = title.replace("@index/name@", "name" if isinstance(feature, str) else "index")
        title = title.replace("@feature@", str(feature))
    return canvas.labelled(ax, title, xlabel, ylabel, xlim, ylim, grid and "y", dpi)


def plot_metric(
    booster: Any,
    metric: str | None = None,
    dataset_names: Sequence[str] | None = None,
    ax: Any = None,
    xlim: Pair = None,
    ylim: Pair = None,
    title: str | None = "Metric during training",
    xlabel: str | None = "Iterations",
    ylabel: str | None = "@metric@",
    figsize: Pair = None,
    dpi: int | None = None,
    grid: bool = True,
) -> Any:
    """Draw a metric after each round, from an estimator or the dict of `record_evaluation`."""
    if isinstance(booster, Booster):
        raise TypeError("A Booster keeps no history. Pass the dict that record_evaluation filled.")
    ax = draw_curves(
        booster, metric, dataset_names=dataset_names, ax=ax, figsize=figsize, title="", grid=False
    )
    ylabel = ylabel and ylabel.replace("@metric@", ax.get_ylabel())
    return canvas.labelled(ax, title, xlabel, ylabel, xlim, ylim, grid and "y", dpi)


def plot_tree(
    booster: Any,
    ax: Any = None,
    tree_index: int = 0,
    figsize: Pair = None,
    dpi: int | None = None,
    **looks: Any,
) -> Any:
    """Draw one tree as `bocage.plot_tree` does, without Graphviz, and return the axes.

    `looks`, such as ``show_info``, apply only to `create_tree_digraph`.
    """
    canvas.warn_of_looks(looks, "create_tree_digraph")
    ax = draw_tree(_booster_of(booster), tree_index, ax=ax, figsize=figsize)
    ax.figure.set_dpi(dpi or ax.figure.dpi)
    return ax


def create_tree_digraph(
    booster: Any,
    tree_index: int = 0,
    show_info: Sequence[str] | None = None,
    precision: int | None = 3,
    orientation: str = "horizontal",
    example_case: None = None,
    max_category_values: int = 10,
    **kwargs: Any,
) -> Any:
    """Make a ``graphviz.Digraph`` of one tree, with the constructor's arguments `kwargs`.

    `show_info` names further entries of each node in ``dump_model``, or "data_percentage".
    """
    if example_case is not None:
        raise ValueError("example_case is not supported. pred_leaf=True gives a row's leaf.")
    shown = [OneOf(*_NODE_FACTS).check("show_info", fact) for fact in show_info or ()]
    dumped = _booster_of(booster).dump_model(-1)
    graphviz = require("graphviz", extra="plot")
    graph = graphviz.Digraph(**kwargs)
    graph.attr("graph", rankdir=_DIRECTIONS[OneOf(*_DIRECTIONS).check("orientation", orientation)])
    root = dumped["tree_info"][tree_index]["tree_structure"]

    def written(value: Any) -> str:
        is_rounded = isinstance(value, float) and precision is not None
        return f"{value:.{precision}f}" if is_rounded else str(value)

    def count(node: Any) -> int:
        return int(node.get("internal_count", node.get("leaf_count")))

    waiting: list[tuple[Any, str | None, str]] = [(root, None, "")]
    while waiting:
        node, parent, answer = waiting.pop()
        if "split_index" in node:
            name, test = f"split{node['split_index']}", written(node["threshold"])
            if len(levels := test.split("||")) > max_category_values:
                test = "||".join([*levels[:2], "...", levels[-1]])
            feature = dumped["feature_names"][node["split_feature"]]
            lines = [f"{feature} {node['decision_type']} {test}"]
            waiting += [(node["right_child"], name, "no"), (node["left_child"], name, "yes")]
        else:
            name = f"leaf{node.get('leaf_index', 0)}"
            lines = [f"leaf {node.get('leaf_index', 0)}: {written(node['leaf_value'])}"]
        facts = {**node, "data_percentage": f"{count(node) / count(root):.2%}"}
        lines += [f"{written(facts[fact])} {_NODE_FACTS[fact]}" for fact in shown if fact in facts]
        label = graphviz.nohtml("\\n".join(map(graphviz.escape, lines)))
        graph.node(name, label, shape="rectangle" if "split_index" in node else "ellipse")
        if parent:
            graph.edge(parent, name, answer)
    return graph
