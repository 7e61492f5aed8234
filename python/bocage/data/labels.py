"""Class labels, and their places among a model's classes."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from bocage import _core
from bocage.data.columns import factorize
from bocage.data.values import factorize_objects, is_missing

Classes: TypeAlias = np.ndarray | list[np.ndarray]


def read_labels(labels: np.ndarray, name: str, positions: np.ndarray | None = None) -> np.ndarray:
    """Check that labels or ids are all there, and can be put in order."""
    if labels.dtype.kind == "c":
        raise ValueError(f"{name} holds complex numbers. Complex data not supported.")
    if labels.dtype != object:
        if labels.dtype.kind in "fmM":
            refuse_first(~np.isfinite(labels), labels, name, positions)
        return labels
    cells = labels.ravel().tolist()
    try:
        distinct = set(cells)
        if any(map(is_missing, distinct)):
            missing = np.reshape([is_missing(cell) for cell in cells], labels.shape)
            refuse_first(missing, labels, name, positions)
        if labels.ndim == 1:
            sorted(distinct)
    except TypeError:
        types = " and ".join(sorted({type(cell).__name__ for cell in cells}))
        raise ValueError(
            f"Unknown label type: {name} holds {types}. Use all text or all numbers."
        ) from None
    is_numeric = all(isinstance(label, int | float | np.number | np.bool_) for label in distinct)
    return read_labels(np.array(labels.tolist()), name, positions) if is_numeric else labels


def find_classes(labels: np.ndarray) -> Classes:
    """The distinct labels in order; a list of such arrays if there are several columns."""
    if labels.ndim == 2:
        return [np.asarray(find_classes(column)) for column in labels.T]
    if labels.dtype == object:
        classes = np.fromiter(sorted(set(labels.tolist())), dtype=object)
    else:
        classes = _factorize(labels)[1]
    if classes.dtype.kind == "f" and (fractions := classes[classes != np.round(classes)]).size:
        raise ValueError(
            f"Unknown label type: continuous. y holds {fractions[0]}, which does not look like a "
            "class. Use a regressor, or turn the labels into text."
        )
    if len(classes) > _core.MAX_OUTPUTS:
        raise ValueError(
            f"y has {len(classes):,} classes, past the limit of {_core.MAX_OUTPUTS:,}."
        )
    return classes


def classes_by_target(classes: Classes) -> list[np.ndarray]:
    """A classifier's labels as a list, even if it has one target."""
    return classes if isinstance(classes, list) else [classes]


def has_one_score_each(classes: Classes, outputs: int) -> bool:
    """Whether each target has one score, for its second class, and not one for every class."""
    return outputs != sum(map(len, classes_by_target(classes)))


def merge_classes(parts: Sequence[Classes]) -> Classes:
    """The classes of a whole table, from those of its batches or ranks."""
    if isinstance(parts[0], list):
        return [np.asarray(merge_classes(column)) for column in zip(*parts, strict=True)]
    # An empty part has no type of its own to impose on the others.
    labels = np.concatenate([part for part in parts if len(part)] or parts)
    return find_classes(read_labels(labels, "y"))


def encode_labels(labels: np.ndarray, classes: Classes, name: str = "y") -> np.ndarray:
    """Each label's position in `classes`, in the shape of `labels`."""
    columns = len(classes) if isinstance(classes, list) else 1
    if labels.shape[1:] != ((columns,) if isinstance(classes, list) else ()):
        raise ValueError(f"{name} has shape {labels.shape}, but the model has {columns} target(s).")
    if isinstance(classes, list):
        pairs = zip(labels.T, classes, strict=True)
        return np.column_stack([encode_labels(column, each, name) for column, each in pairs])
    codes, distinct = _factorize(labels)
    if len(distinct) == len(classes) and distinct.tolist() == classes.tolist():
        return codes
    known = {label: position for position, label in enumerate(classes.tolist())}
    for label in distinct.tolist():
        if label not in known:
            raise ValueError(
                f"{name} holds the label {label!r}, which is not among the model's classes, "
                f"{np.array2string(classes, threshold=10)}. Drop those rows, or fit on all classes."
            )
    return np.array([known[label] for label in distinct.tolist()], dtype=np.intp)[codes]


def numbered(values: np.ndarray) -> np.ndarray:
    """Each value's place among the distinct ones, sorted."""
    return np.unique(values, return_inverse=True)[1]


def refuse_first(
    faulty: np.ndarray, values: np.ndarray, name: str, positions: np.ndarray | None
) -> None:
    """Name the first missing or infinite entry, by its row in the caller's data."""
    if not faulty.any():
        return
    cell = tuple(np.argwhere(faulty)[0])
    row = cell[0] if positions is None else positions[cell[0]]
    what = "NaN or a missing value" if is_missing(values[cell]) else "infinity"
    raise ValueError(f"{name} contains {what}, first in row {row}. Drop or fill such rows.")


def _factorize(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if labels.dtype.kind in "fiub":
        return factorize(labels)
    if labels.dtype == object:
        codes, found = factorize_objects(labels.tolist())
        return codes, np.fromiter(found, dtype=object)
    distinct = np.unique(labels)
    return distinct.searchsorted(labels), distinct
