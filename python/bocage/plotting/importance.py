"""A bar for each important feature."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from bocage.estimators.base import model_of
from bocage.plotting import canvas
from bocage.support.ranges import NONE, OneOf, Whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KINDS = {
    **dict.fromkeys(("gain", "total_gain"), "gain"),
    **dict.fromkeys(("count", "split", "weight"), "count"),
    **dict.fromkeys(("cover", "total_cover"), "cover"),
}
_AXIS_LABELS = {"gain": "Share of the gain", "count": "Splits", "cover": "Cover"}
_NAME_LENGTH = 44
_FONT_SIZE = 10
_BAR_INCHES = 0.24
_TALLEST_INCHES = 250  # past this the bars get thinner, so that the image can still be saved


@canvas.with_canvas_parameters
def plot_importance(
    model: Any,
    *,
    importance_type: str = "gain",
    max_num_features: int | None = 20,
    height: float = 0.72,
    color: Any = canvas.ACCENT,
    show_values: bool = True,
    ax: Axes | None = None,
    figsize: tuple[float, float] | None = None,
    title: str | None = None,
    grid: bool = True,
    **properties: Any,
) -> Axes:
    """Draw the most important features as bars, the largest on top.

    Parameters
    ----------
    model : estimator
        A fitted model.
    importance_type : {"gain", "count", "cover"}, default="gain"
        The share of the reduction in loss, the number of splits, or the summed hessian of the
        rows that reached them. "split" and "weight" are the peers' words for "count", and
        "total_gain" and "total_cover" are XGBoost's for the other two.
    max_num_features : int or None, default=20
        The most bars to draw, or None for no limit. Unused features get no bar.
    height : float, default=0.72
        A bar's thickness, as a share of the distance between bars.
    color : matplotlib colour, optional
        The bars' colour.
    show_values : bool, default=True
        Write each value beside its bar.
    {canvas}
    {chart}

    Returns
    -------
    matplotlib Axes
    """
    OneOf(*_KINDS).check("importance_type", importance_type)
    (Whole(1) | NONE).check("max_num_features", max_num_features)
    model, kind = model_of(model), _KINDS[importance_type]
    is_linear = len(model.ensemble.coefficients) > 0
    is_share = kind == "gain" and not is_linear
    values = model.gain_shares() if is_share else model.importances(kind)
    count = min(int(np.count_nonzero(values)), max_num_features or len(values))
    write = partial(_written, is_share=is_share) if show_values else None
    names = model.schema.feature_labels
    ax = draw_ranked_bars(names, values, count, write, ax, figsize, height=height, color=color)
    ax.set_xlabel("Size of the coefficient" if is_linear else _AXIS_LABELS[kind])
    if is_share:
        ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    elif kind == "count" and not is_linear:
        ax.locator_params(axis="x", integer=True)
    title = _title(count, len(values)) if title is None else title
    canvas.style_as_chart(ax, title, "x" if grid else None, properties)
    return ax


def draw_ranked_bars(
    names: Sequence[str],
    values: np.ndarray,
    most: int | None,
    write: Callable[[Any], str] | None,
    ax: Axes | None,
    figsize: tuple[float, float] | None,
    **style: Any,
) -> Axes:
    """Bars for the `most` largest values, the largest on top. `write` gives a bar's label."""
    shown = np.argsort(-values, kind="stable")[:most]
    inches = min(1.3 + _BAR_INCHES * max(len(shown), 3), _TALLEST_INCHES)
    ax = canvas.axes_for(ax, figsize, (8, inches))
    font_size = min(_FONT_SIZE, 0.85 * canvas.size_in_points(ax)[1] / max(len(shown), 1))
    short = canvas.short_names(names, _NAME_LENGTH)
    rows = range(len(shown))
    bars = ax.barh(rows, values[shown], **{"color": canvas.ACCENT, **style})
    ax.set_yticks(rows, [short[each] for each in shown], fontsize=font_size, **canvas.PLAIN_TEXT)
    ax.tick_params(axis="y", length=0)
    if write:
        written = list(map(write, values[shown]))
        ax.bar_label(bars, written, padding=3, fontsize=0.9 * font_size, color=canvas.MUTED)
    ax.set_ylim(max(len(shown), 1) - 0.4, -0.6)
    ax.set_xlim(1.15 * values.min(initial=0), 1.15 * (values.max(initial=0) or 1))
    return ax


def _written(value: float, is_share: bool) -> str:
    if is_share:
        return f"{value:.1%}" if value >= 0.001 else "<0.1%"
    return f"{value:,.0f}" if 100 <= value < 1e9 else f"{value:.3g}"


def _title(shown: int, features: int) -> str:
    if shown == 0:
        return "The model uses no feature"
    return "Feature importance" + (f": top {shown:,} of {features:,}" if shown < features else "")
