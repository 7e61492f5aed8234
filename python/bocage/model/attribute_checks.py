"""Whether the attributes in a file fit its model, as the code that reads them assumes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bocage.data import Schema
from bocage.model.attributes import LEAF_TARGETS, PROFILE
from bocage.model.survival import BASELINE_HAZARD


def check_attributes(attributes: Mapping[str, Any], schema: Schema, nodes: int) -> None:
    """Raise a ValueError, or whatever a missing or malformed entry causes."""
    if LEAF_TARGETS in attributes and not _targets_fit(attributes[LEAF_TARGETS], nodes):
        raise ValueError("its leaves' targets do not fit its trees")
    if PROFILE in attributes and not _profile_fits(attributes[PROFILE], schema):
        raise ValueError("its profile of the training data does not fit its columns")
    if BASELINE_HAZARD in attributes and not _is_hazard(attributes[BASELINE_HAZARD]):
        raise ValueError("its baseline hazard is damaged")


def _targets_fit(table: Mapping[str, np.ndarray], nodes: int) -> bool:
    """A quantile forest hands these to scipy as a CSR matrix, and scipy trusts the indices."""
    starts, rows, shares = table["starts"], table["rows"], table["shares"]
    return bool(
        starts.dtype.kind == rows.dtype.kind == "i"
        and starts.shape == (nodes + 1,)
        and starts[0] == 0
        and (starts[:-1] <= starts[1:]).all()
        and rows.shape == shares.shape == (starts[-1],)
        and ((rows >= 0) & (rows < len(table["y"]))).all()
        and ((shares >= 0) & (shares <= 1)).all()
    )


def _profile_fits(profile: Mapping[str, Any], schema: Schema) -> bool:
    columns, rows = profile["columns"], profile["rows"]
    size = len(columns)
    shapes = {"columns": (size,), "missing": (size,), "range": (size, 2)}
    counts = [rows, *profile["missing"].tolist()]
    if "marks" in profile:
        counts += profile["sampled"].tolist() + profile["tails"].ravel().tolist()
        shapes |= {"sampled": (size,), "marks": (size, 6), "tails": (size, 6)}
    return (
        all(profile[name].shape == shape for name, shape in shapes.items())
        and _are_below(columns.tolist(), schema.features)
        and _are_below(counts, rows + 1)
        and all(
            _are_below(each["codes"], len(schema.levels[column]))
            and _are_below([each["known"], each["unseen"], *each["rows"]], rows + 1)
            and each["further"] >= 0
            for column, each in profile["levels"].items()
        )
    )


def _are_below(numbers: list[Any], limit: int) -> bool:
    return type(numbers) is list and all(type(x) is int and 0 <= x < limit for x in numbers)


def _is_hazard(baseline: Mapping[str, np.ndarray]) -> bool:
    """Neither array may fall, or the curves would rise or leave the range of a chance."""
    times, cumulative = baseline["times"], baseline["cumulative"]
    return times.shape == cumulative.shape == (len(times),) and all(
        (each >= np.append(0, each[:-1])).all() for each in (times, cumulative)
    )
