"""Where a model splits one feature."""

from typing import Any

import numpy as np

from bocage.model import Model
from bocage.support.extras import require


def split_value_histogram(model: Model, feature: int | None, bins: Any, as_table: bool) -> Any:
    """As `numpy.histogram`; or `as_table`, a frame of the bins' upper ends and counts above 0."""
    if feature in model.schema.unordered or feature in model.schema.coded:
        name = model.schema.feature_labels[feature]  # type: ignore[index]
        raise ValueError(f"{name!r} is categorical, so its splits have no thresholds.")
    cuts = (nodes.threshold[nodes.is_cut & (nodes.feature == feature)] for nodes in model.nodes())
    values = np.concatenate([[], *cuts])
    distinct = len(np.unique(values))
    if bins is None or (as_table and isinstance(bins, int)):
        bins = max(distinct if bins is None else min(bins, distinct), 1)
    counts, edges = np.histogram(values, bins)
    if not as_table:
        return counts, edges
    table = np.column_stack([edges[1:], counts])[counts > 0]
    return require("pandas", extra="plot").DataFrame(table, columns=["SplitValue", "Count"])
