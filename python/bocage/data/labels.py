"""Class labels, and their places among a model's classes."""

from typing import Any, TypeAlias

import numpy as np

from bocage import _core

Classes: TypeAlias = np.ndarray | list[np.ndarray]


def read_labels(labels: np.ndarray, name: str, positions: Any = None) -> np.ndarray:
    """Check that no label is missing."""
    missing = labels != labels
    if missing.any():
        row = np.argwhere(missing)[0][0]
        row = row if positions is None else positions[row]
        raise ValueError(f"{name} contains NaN, first in row {row}. Drop or fill such rows.")
    return labels


def find_classes(labels: np.ndarray) -> Classes:
    """The distinct labels in order; a list of such arrays if there are several columns."""
    if labels.ndim == 2:
        return [np.asarray(find_classes(column)) for column in labels.T]
    classes = np.unique(labels)
    if len(classes) > _core.MAX_OUTPUTS:
        raise ValueError(f"y has {len(classes)} classes, past the limit of {_core.MAX_OUTPUTS}.")
    return classes


def encode_labels(labels: np.ndarray, classes: Classes, name: str = "y") -> np.ndarray:
    """Each label's position in `classes`, in the shape of `labels`."""
    if isinstance(classes, list):
        columns = zip(labels.T, classes, strict=True)
        return np.column_stack([encode_labels(column, each, name) for column, each in columns])
    codes = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    unknown = classes[codes] != labels
    if unknown.any():
        raise ValueError(f"{name} holds the label {labels[unknown].tolist()[0]!r}, which is new.")
    return codes
