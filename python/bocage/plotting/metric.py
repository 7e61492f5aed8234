"""Learning curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bocage.estimators.base import model_of
from bocage.plotting import canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAME_LENGTH = 40


@canvas.with_canvas_parameters
def plot_metric(
    model: Any,
    metric: str | None = None,
    *,
    dataset_names: Sequence[str] | None = None,
    ax: Axes | None = None,
    figsize: tuple[float, float] | None = None,
    title: str | None = None,
    grid: bool = True,
    **properties: Any,
) -> Axes:
    """Draw a metric after each round, and mark the round that early stopping kept.

    Parameters
    ----------
    model : estimator or dict
        A booster that was fitted with validation data, or a dict like its ``evals_result_``.
    metric : str, optional
        Which metric. By default, the one that decides early stopping, or else the first.
    dataset_names : sequence of str, optional
        Which data sets. By default, all that have the metric.
    {canvas}
    {chart}

    Returns
    -------
    matplotlib Axes
    """
    notes: Mapping[str, Any]
    notes = {"evals_result": model} if isinstance(model, Mapping) else model_of(model).attributes
    metric, curves = _curves(notes, metric, dataset_names)
    ax = canvas.axes_for(ax, figsize, (7, 4.2))
    earlier = notes.get("first_round", 0)
    names = canvas.short_names(list(curves), _NAME_LENGTH)
    lines = []
    for values in curves.values():
        rounds = earlier + np.arange(1, len(values) + 1)
        lines += ax.plot(rounds, values, marker="." if len(values) < 30 else None)
    last = earlier + max(map(len, curves.values()))
    if (best := notes.get("best_round", last)) < last:
        lines.append(ax.axvline(best, color=canvas.MUTED, linestyle="--", linewidth=1))
        names.append(f"best round: {best:,}")

    # Named afterwards, because a legend may drop a label that starts with an underscore.
    legend = ax.legend(lines, ["line"] * len(lines), frameon=False)
    for text, line, name in zip(legend.get_texts(), lines, names, strict=True):
        text.set(text=name, **canvas.PLAIN_TEXT)
        line.set_label(name)
    ax.set_xlabel("Round")
    ax.set_ylabel(canvas.shortened(metric, _NAME_LENGTH), **canvas.PLAIN_TEXT)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    title = "Learning curve" if title is None else title
    canvas.style_as_chart(ax, title, "y" if grid else None, properties)
    return ax


def _curves(
    notes: Mapping[str, Any], metric: str | None, dataset_names: Sequence[str] | None
) -> tuple[str, dict[str, Sequence[float]]]:
    """The chosen metric, and its values by data set."""
    history = notes.get("evals_result") or {}
    recorded = list(dict.fromkeys(name for metrics in history.values() for name in metrics))
    if not recorded:
        raise ValueError(
            "No metric was recorded. Fit a booster with X_val and y_val, eval_set or validation."
        )
    if metric is None:
        metric = notes["deciding_metric"][1] if "deciding_metric" in notes else recorded[0]
    elif metric not in recorded:
        raise ValueError(f"The metric {metric!r} was not recorded. These were: {recorded}.")
    curves = {name: metrics[metric] for name, metrics in history.items() if metric in metrics}
    for name in dataset_names or ():
        if name not in curves:
            raise ValueError(f"No data set {name!r} has {metric!r}. These do: {list(curves)}.")
    return metric, {name: curves[name] for name in dataset_names or curves}
