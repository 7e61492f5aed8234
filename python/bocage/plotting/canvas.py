"""What the plots share: new figures, colours and the handling of users' text."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from bocage.support.docstrings import filled_from
from bocage.support.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POINTS_PER_INCH = 72
ACCENT = "#3d7a5a"
MUTED = "#6b7280"
# Keeps matplotlib from reading $, _ and backslashes in names as mathematics or TeX.
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}

with_canvas_parameters = filled_from(
    {
        "canvas": """\
ax : matplotlib Axes, optional
    Where to draw. By default, a new figure.
figsize : (float, float), optional
    The size of the new figure, in inches. By default it suits what is drawn.
title : str, optional
    Replaces the default title.""",
        "chart": """\
grid : bool, default=True
    Draw faint lines along the values.
**properties
    Passed to ``Axes.set``, such as `xlabel`, `ylabel`, `xlim` and `ylim`.""",
    }
)


def axes_for(
    ax: Axes | None, figsize: tuple[float, float] | None, natural_size: tuple[float, float]
) -> Axes:
    """The caller's axes, or those of a new figure."""
    if ax is None:
        pyplot = require("matplotlib.pyplot", extra="plot")
        ax = pyplot.subplots(figsize=figsize or natural_size, layout="constrained")[1]
    elif figsize is not None:
        raise ValueError("figsize is the size of a new figure. Pass either ax or figsize.")
    return ax


def size_in_points(ax: Axes) -> tuple[float, float]:
    """The width and height of the area inside the axes."""
    scale = POINTS_PER_INCH / ax.figure.dpi
    return ax.bbox.width * scale, ax.bbox.height * scale


def style_as_chart(ax: Axes, title: str, grid: Any, properties: Mapping[str, Any]) -> None:
    """A title, a faint grid along an axis or None, an open frame, and the user's `properties`."""
    ax.set_title(title, loc="left", **PLAIN_TEXT)
    ax.spines[["top", "right"]].set_visible(False)
    if grid:
        ax.grid(axis=grid, alpha=0.25)
    ax.set_axisbelow(True)
    ax.set(**properties)


def shortened(value: object, length: int) -> str:
    """Text on one line, with its middle left out if it is too long."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(value))
    if len(text) <= length:
        return text
    tail = (length - 1) // 2
    return f"{text[: length - 1 - tail]}…{text[-tail:]}"


def short_names(names: Sequence[str], length: int) -> list[str]:
    """Shortened names. Those that end up alike are told apart by their position."""
    short = [shortened(name, length) for name in names]
    uses = Counter(short)
    return [name if uses[name] == 1 else f"{name} #{at}" for at, name in enumerate(short)]


def labelled(
    ax: Axes,
    title: str | None,
    xlabel: str | None,
    ylabel: str | None,
    xlim: Any,
    ylim: Any,
    grid: Any,
    dpi: int | None,
) -> Axes:
    """Dress a chart from the arguments of the peers' plots, to which None means no text."""
    limits = {name: pair for name, pair in (("xlim", xlim), ("ylim", ylim)) if pair is not None}
    style_as_chart(ax, "", grid, limits)
    ax.set_title(title or "", **PLAIN_TEXT)
    ax.set_xlabel(xlabel or "", **PLAIN_TEXT)
    ax.set_ylabel(ylabel or "", **PLAIN_TEXT)
    if dpi:
        ax.figure.set_dpi(dpi)
    return ax


def warn_of_looks(names: Iterable[str], graphviz_function: str) -> None:
    """For the arguments by which the peers pass a tree's looks to Graphviz."""
    if listed := ", ".join(names):
        warnings.warn(
            f"{listed}: no effect, since plot_tree does not use Graphviz. See {graphviz_function}.",
            stacklevel=3,
        )
