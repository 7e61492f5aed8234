"""One tree, drawn from left to right so that long names and many leaves both have room."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from bocage.estimators.base import model_of
from bocage.model import Model
from bocage.model.nodes import Nodes
from bocage.plotting import canvas
from bocage.plotting.captions import Captions
from bocage.support.aliases import either
from bocage.support.extras import require
from bocage.support.ranges import OneOf

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Without a max_depth, as much of the tree is drawn as stays within both of these.
_DEFAULT_DEPTH, _DEFAULT_ENDS = 10, 32
# Larger pictures could not be saved.
_LARGEST_DEPTH, _MOST_ENDS = 64, 512

# Lengths are in points, before the picture is scaled to its axes.
_FONT_SIZE = 9
_ROW_HEIGHT = 33
_PADDING = 4
_BRANCH_LENGTH = 64
_THICKEST_BRANCH = 5


@dataclass
class _Box:
    node: int
    text: str
    children: list[_Box]
    width: float = 0
    x: float = 0  # of its left side
    y: float = 0  # of its middle


@canvas.with_canvas_parameters
def plot_tree(
    model: Any,
    tree_index: int | None = None,
    *,
    max_depth: int | None = None,
    node: int = 0,
    ax: Axes | None = None,
    figsize: tuple[float, float] | None = None,
    title: str | None = None,
    tree_idx: int | None = None,
    num_trees: int | None = None,
    rankdir: str = "LR",
) -> Axes:
    """Draw one tree, with its root on the left.

    A branch is as thick as its share of the rows, and is marked NaN if missing values take it. A
    dashed box stands for a part that is not drawn.

    Parameters
    ----------
    model : estimator
        A fitted model.
    tree_index : int, default=0
        Which tree, numbered as in ``trees_to_dataframe``. Negative numbers count from the end.
    max_depth : int, optional
        How many levels of splits to draw. By default, up to 10 that end in at most 32 boxes.
    node : int, default=0
        The node to start from, such as one that a dashed box names.
    {canvas}
    tree_idx, num_trees : int, optional
        XGBoost's names for `tree_index`.
    rankdir : {"LR"}, default="LR"
        XGBoost's word for left to right, which is the only layout.

    Returns
    -------
    matplotlib Axes
    """
    OneOf("LR").check("rankdir", rankdir)
    tree_index = either(tree_index=tree_index, tree_idx=tree_idx, num_trees=num_trees) or 0
    model = model_of(model)
    trees = model.ensemble.trees
    if not -len(trees) <= tree_index < len(trees):
        raise ValueError(f"tree_index is {tree_index}, but the model has {len(trees)} trees.")
    nodes = next(islice(model.nodes(), tree_index % len(trees), None))
    if node not in nodes.number:
        raise ValueError(f"node is {node}, but tree {tree_index} has {len(nodes)} nodes.")
    captions = Captions(model, nodes)
    top = nodes.number.tolist().index(node)
    boxes = _laid_out(_box(nodes, captions, top, _depth_to_draw(nodes, top, max_depth)))
    width = max(box.x + box.width for box in boxes) + _PADDING
    height = max(box.y for box in boxes) + _ROW_HEIGHT / 2

    inches = (max(width / canvas.POINTS_PER_INCH, 3) + 0.1, height / canvas.POINTS_PER_INCH + 0.4)
    ax = canvas.axes_for(ax, figsize, inches)
    ax.set_axis_off()
    if title is None:
        title = _title(model, nodes, tree_index % len(trees), node)
    ax.set_title(title, loc="left", **canvas.PLAIN_TEXT)
    ax.figure.canvas.figure.draw_without_rendering()  # settles the size of the axes
    room = canvas.size_in_points(ax)
    scale = min(room[0] / width, room[1] / height, 1.5)
    ax.set(xlim=(-_PADDING / 2, max(width, room[0] / scale)), ylim=(height, 0))
    _draw_branches(ax, boxes, nodes, captions, scale)
    _draw_boxes(ax, boxes, nodes, scale)
    return ax


def _title(model: Model, nodes: Nodes, index: int, node: int) -> str:
    leaves, ensemble = (len(nodes) + 1) // 2, model.ensemble
    parts = [f"Tree {index}", f"{leaves:,} {'leaf' if leaves == 1 else 'leaves'}"]
    if nodes.tree.width < ensemble.outputs:
        output = nodes.tree.first_output
        if isinstance(model.classes, np.ndarray):
            parts.insert(1, f"class {canvas.shortened(model.classes[output], 30)}")
        else:
            parts.insert(1, f"output {output}")
    return ", ".join([*parts, f"from node {node}"] if node else parts)


def _depth_to_draw(nodes: Nodes, root: int, max_depth: int | None) -> int:
    splits = [int(nodes.is_split[level].sum()) for level in nodes.levels(root)]
    ends = 1 + np.cumsum([0, *splits[:-1]])  # by the depth at which drawing stops
    if max_depth is None:
        return min(_DEFAULT_DEPTH, int((ends <= _DEFAULT_ENDS).sum()) - 1)
    depth = min(max_depth, len(ends) - 1)
    deepest = min(_LARGEST_DEPTH, int((ends <= _MOST_ENDS).sum()) - 1)
    if not 0 <= depth <= deepest:
        raise ValueError(
            f"max_depth is {max_depth}, but a picture of this tree can hold from 0 to {deepest} "
            "levels. Pass node= to draw a deeper part."
        )
    return depth


def _box(nodes: Nodes, captions: Captions, node: int, depth: int) -> _Box:
    outcome = f"{captions.value(node)}  ({captions.size(node)})"
    if not nodes.is_split[node]:
        return _Box(node, outcome, [])
    if depth == 0:
        leaves = (sum(map(len, nodes.levels(node))) + 1) // 2
        return _Box(node, f"{outcome}\n{leaves:,} leaves under node {nodes.number[node]}", [])
    children = [int(nodes.left[node]), int(nodes.right[node])]
    below = [_box(nodes, captions, child, depth - 1) for child in children]
    return _Box(node, captions.question(node), below)


def _laid_out(root: _Box) -> list[_Box]:
    """Every box, placed. Each end has a row, and a split lies midway between its children."""
    measure = require("matplotlib.textpath", extra="plot").text_to_path
    font = require("matplotlib.font_manager", extra="plot").FontProperties(size=_FONT_SIZE)
    boxes: list[_Box] = []
    rows = itertools.count()

    def place(box: _Box, x: float) -> None:
        sizes = [
            measure.get_text_width_height_descent(line, font, ismath=False)
            for line in box.text.split("\n")
        ]
        box.x, box.width = x, max(size[0] for size in sizes) + 2 * _PADDING
        for child in box.children:
            place(child, x + max(box.width / 2 + _BRANCH_LENGTH, box.width + 4 * _PADDING))
        ys = [child.y for child in box.children]
        box.y = sum(ys) / 2 if ys else (next(rows) + 0.5) * _ROW_HEIGHT
        boxes.append(box)

    place(root, 0)
    return boxes


def _draw_branches(
    ax: Axes, boxes: list[_Box], nodes: Nodes, captions: Captions, scale: float
) -> None:
    sizes = nodes.count if nodes.count[0] else nodes.cover
    total = max(sizes[box.node] for box in boxes) or 1
    for box in boxes:
        stem = box.x + box.width / 2
        for child, is_left in zip(box.children, (True, False), strict=False):
            thickness = 0.7 + _THICKEST_BRANCH * sizes[child.node] / total
            ax.plot(
                [stem, stem, child.x],
                [box.y, child.y, child.y],
                color="#b8bec6",
                linewidth=thickness * scale,
                solid_capstyle="butt",
            )
            ax.annotate(
                captions.answer(box.node, is_left),
                (child.x, child.y),
                xytext=(-5 * scale, (1 if is_left else -1) * (1 + thickness / 2) * scale),
                textcoords="offset points",
                ha="right",
                va="bottom" if is_left else "top",
                fontsize=0.8 * _FONT_SIZE * scale,
                color=canvas.MUTED,
                in_layout=False,
            )


def _draw_boxes(ax: Axes, boxes: list[_Box], nodes: Nodes, scale: float) -> None:
    colours = _end_colours(nodes, [box.node for box in boxes if not box.children])
    for box in boxes:
        is_summary = nodes.is_split[box.node] and not box.children
        ax.text(
            box.x + box.width / 2,
            box.y,
            box.text,
            ha="center",
            va="center",
            fontsize=_FONT_SIZE * scale,
            color="black",
            bbox={
                "boxstyle": f"round,pad={0.75 * _PADDING / _FONT_SIZE}",
                "facecolor": colours.get(box.node, "white"),
                "edgecolor": canvas.MUTED,
                "linewidth": 0.7 * scale,
                "linestyle": "--" if is_summary else "-",
            },
            in_layout=False,
            **canvas.PLAIN_TEXT,
        )


def _end_colours(nodes: Nodes, ends: list[int]) -> dict[int, Any]:
    """From blue for the lowest value to red for the highest, or a hue for the largest output."""
    colormaps = require("matplotlib", extra="plot").colormaps
    values = nodes.mean_values[ends]
    if nodes.tree.width > 1:
        palette = colormaps["Set3"]
        return dict(zip(ends, palette(values.argmax(axis=1) % palette.N), strict=True))
    offsets = values[:, 0] - nodes.mean_values[0, 0]
    shades = 0.5 + 0.3 * offsets / (np.abs(offsets).max() or 1)
    return dict(zip(ends, colormaps["coolwarm"](shades), strict=True))
