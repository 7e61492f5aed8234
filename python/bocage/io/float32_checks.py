"""Whether a model would still predict as it does on its training rows in a float32 format."""

import numpy as np
from numpy.typing import NDArray

from bocage._core import Link
from bocage.io.flattening import CannotExport
from bocage.io.float32 import last_rounding_to, rounded, rounded_down
from bocage.model import Model
from bocage.model.attributes import REPLACED_BY_OFFSET
from bocage.model.nodes import Nodes

_FORMATS_IN_FLOAT64 = "export to LightGBM, or to ONNX with dtype='float64'"
# Two numbers nearer than this, relative to their size, are one number computed in two ways.
_ROUNDING_NOISE = 1e-12
# Thresholds of different trees may merge if they are this near, relative to the feature's range.
_NEGLIGIBLE_GAP = 1e-3
# A chance that a row is misplaced, or a share of the predictions' range, that can be accepted.
_NEGLIGIBLE_SHARE = 1e-2

Fault = tuple[int, float] | None  # a feature and a threshold


def refuse_float64_detail(model: Model, format: str) -> None:
    """Raise if rounding the inputs or the predictions to float32 would lose what was learned."""
    trees = list(model.nodes())
    faults = [_first(nodes, nodes.needs_float64) for nodes in trees]
    if model.schema.literal_levels:  # it is converted or from bocage 0.1, and has no such flags
        faults += [*map(_nested_merge, trees), *_crowded_thresholds(trees)]
    for feature, threshold in filter(None, faults):
        raise CannotExport(
            format,
            f"float32 cannot tell the splits of {model.schema.feature_labels[feature]!r} from "
            f"the values beside them, as at {threshold!r}. Round or shift that column before "
            f"fitting (subtract a start time, say), or {_FORMATS_IN_FLOAT64}",
        )
    _refuse_coarse_predictions(model, trees, format)


def _first(nodes: Nodes, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> Fault:
    features, thresholds = nodes.feature[chosen], nodes.threshold[chosen]
    return (int(features[0]), float(thresholds[0])) if len(features) else None


def _nested_merge(nodes: Nodes) -> Fault:
    """A split that float32 merges with one above it, though training rows fell between the two."""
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
            return _first(nodes, below[merged])
        above = nodes.parent[above]
    return None


def _crowded_thresholds(trees: list[Nodes]) -> list[Fault]:
    """Thresholds that float32 would move far, for the range that their feature is split over."""
    if not trees:
        return []
    features = np.concatenate([nodes.feature[nodes.is_cut] for nodes in trees])
    thresholds = np.concatenate([nodes.threshold[nodes.is_cut] for nodes in trees])
    order = np.lexsort((thresholds, features))
    order = order[np.isfinite(rounded(thresholds[order]))]  # the peers write 1e300 for infinity
    features, thresholds = features[order], thresholds[order]
    lowest = thresholds[np.searchsorted(features, features)]
    spread = thresholds[np.searchsorted(features, features, side="right") - 1] - lowest
    noise, bounds = _ROUNDING_NOISE * np.abs(thresholds), rounded_down(thresholds)
    # The trees of a forest often cut one gap in the data at almost the same place.
    merged = np.zeros(len(features), dtype=bool)
    merged[1:] = (features[:-1] == features[1:]) & (bounds[:-1] == bounds[1:])
    merged[1:] &= np.diff(thresholds) > np.maximum(_NEGLIGIBLE_GAP * spread, noise)[1:]
    # Where float32 skips whole numbers, as among times and ids, rows may lie in the stretch
    # between a threshold and the place where rounding changes the answer.
    shift = np.minimum(*(np.abs(thresholds - each) for each in (last_rounding_to(bounds), bounds)))
    rows = max(int(trees[0].count[0]), 1)
    is_crowded = (shift > noise) & (shift > _NEGLIGIBLE_SHARE * spread / rows)
    found = np.flatnonzero(merged | (is_crowded & (np.abs(thresholds) >= 2**24)))
    return [(int(features[at]), float(thresholds[at])) for at in found[:1]]


def _refuse_coarse_predictions(model: Model, trees: list[Nodes], format: str) -> None:
    ensemble = model.ensemble
    if ensemble.link not in (Link.identity, Link.sorted) or REPLACED_BY_OFFSET in model.attributes:
        return  # XGBoost's own models were fitted in float32
    lowest, highest = np.zeros((2, ensemble.outputs))
    for nodes in trees:
        values = nodes.values[~nodes.is_split] / (ensemble.rounds if ensemble.average else 1)
        outputs = slice(nodes.tree.first_output, nodes.tree.first_output + nodes.tree.width)
        lowest[outputs] += values.min(axis=0)
        highest[outputs] += values.max(axis=0)
    size, spread = np.abs(ensemble.base_scores + lowest), highest - lowest
    is_coarse = np.spacing(rounded(size)) > _NEGLIGIBLE_SHARE * spread
    for output in np.flatnonzero(is_coarse & (spread > _ROUNDING_NOISE * size)):
        raise CannotExport(
            format,
            f"its predictions are near {size[output]:g} and differ by at most {spread[output]:g}, "
            f"which float32 would blur. Subtract a constant from y before fitting, or "
            f"{_FORMATS_IN_FLOAT64}",
        )
