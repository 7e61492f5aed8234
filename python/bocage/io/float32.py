"""Thresholds between our float64 comparisons and formats that compare in float32."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bocage.inspection import feature_labels
from bocage.model import Model
from bocage.nodes import Nodes

# Two thresholds nearer than this, relative to their size, are one midpoint computed in two ways.
_ROUNDING_NOISE = 1e-12
# Thresholds of different trees may merge if they are this near, relative to the feature's range.
_NEGLIGIBLE_GAP = 1e-3


def rounded(values: ArrayLike) -> NDArray[np.float32]:
    """The nearest float32 values, which are infinite past its range."""
    with np.errstate(over="ignore"):
        return np.asarray(values).astype(np.float32)


def next_toward(values: NDArray[np.float32], direction: float) -> NDArray[np.float32]:
    """The neighbouring float32 values."""
    with np.errstate(over="ignore"):
        return np.asarray(np.nextafter(values, np.float32(direction)))


def rounded_down(values: NDArray[np.float64]) -> NDArray[np.float32]:
    """The largest float32 values that are not above `values`."""
    nearest = rounded(values)
    return np.where(nearest > values, next_toward(nearest, -np.inf), nearest)


def last_rounding_to(bounds: NDArray[np.float32]) -> NDArray[np.float64]:
    """Thresholds t for which `x <= t` means exactly `float32(x) <= bound`."""
    halfway = bounds.astype(np.float64) / 2 + next_toward(bounds, np.inf).astype(np.float64) / 2
    return np.where(rounded(halfway) <= bounds, halfway, np.nextafter(halfway, -np.inf))


def last_rounding_below(bounds: NDArray[np.float32]) -> NDArray[np.float64]:
    """Thresholds t for which `x <= t` means exactly `float32(x) < bound`."""
    return last_rounding_to(next_toward(bounds, -np.inf))


def find_merged_splits(model: Model) -> str | None:
    """Describe two splits that float32 inputs could not tell apart, if that would matter.

    The trees of a forest often cut one gap in the data at almost the same place, and merging those
    cuts moves no row. A merge matters if one split lies under the other, since training rows fell
    between them, or if the two are far apart for their feature.
    """
    trees = [Nodes(tree) for tree in model.ensemble.trees]
    for merged in (*map(_nested_merge, trees), _wide_merge(trees)):
        if merged:
            feature, one, other = merged
            return (
                f"float32 cannot tell the splits of {feature_labels(model.schema)[feature]!r} at "
                f"{one!r} and {other!r} apart. Round or shift that column before fitting (subtract "
                "a start time, say), or export to LightGBM, or to ONNX with dtype='float64'"
            )
    return None


def _nested_merge(nodes: Nodes) -> tuple[int, float, float] | None:
    bounds = rounded_down(nodes.threshold)
    below = np.flatnonzero(nodes.is_threshold)
    above = nodes.parent[below]
    while len(below):
        below, above = below[above >= 0], above[above >= 0]
        merged = (
            nodes.is_threshold[above]
            & (nodes.feature[above] == nodes.feature[below])
            & (bounds[above] == bounds[below])
            & (nodes.threshold[above] != nodes.threshold[below])
        )
        if merged.any():
            lower, upper = below[merged][0], above[merged][0]
            return (
                int(nodes.feature[lower]),
                nodes.threshold.item(lower),
                nodes.threshold.item(upper),
            )
        above = nodes.parent[above]
    return None


def _wide_merge(trees: list[Nodes]) -> tuple[int, float, float] | None:
    if not trees:
        return None
    features = np.concatenate([nodes.feature[nodes.is_cut] for nodes in trees])
    thresholds = np.concatenate([nodes.threshold[nodes.is_cut] for nodes in trees])
    order = np.lexsort((thresholds, features))
    features, thresholds = features[order], thresholds[order]
    lowest = thresholds[np.searchsorted(features, features)]
    highest = thresholds[np.searchsorted(features, features, side="right") - 1]
    matters = np.maximum(_NEGLIGIBLE_GAP * (highest - lowest), _ROUNDING_NOISE * np.abs(thresholds))
    bounds = rounded_down(thresholds)
    merged = (
        (features[:-1] == features[1:])
        & (bounds[:-1] == bounds[1:])
        & (np.diff(thresholds) > matters[1:])
    )
    if not merged.any():
        return None
    first = merged.argmax()
    return int(features[first]), float(thresholds[first]), float(thresholds[first + 1])
