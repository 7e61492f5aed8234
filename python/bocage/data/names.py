"""Column names: how they are read, and how a table's columns are matched to a model's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from bocage.data.columns import ColumnTypeError

#: pandas also labels columns with integers. They are matched like names, but not reported as such.
Label: TypeAlias = str | int


class UnknownColumnError(ValueError):
    """An argument names a column that the table does not have."""


def column_labels(labels: Iterable[Any]) -> list[Label]:
    """Column labels as plain text or integers."""
    return [
        label if type(label) is str else int(label) if isinstance(label, Integral) else str(label)
        for label in labels
    ]


def check_distinct(labels: Sequence[Label], needed: Iterable[Label]) -> None:
    """Refuse a name that is needed and stands for two columns."""
    if len(set(labels)) < len(labels):
        counts = Counter(labels)
        for label in needed:
            if counts[label] > 1:
                raise ValueError(f"X has {counts[label]} columns named {label!r}. Rename them.")


def match_columns(fitted: list[Label] | None, given: list[Any] | None) -> list[int] | None:
    """Where each fitted column is among those given, or None if they are paired by position."""
    if fitted is None or given is None or given == fitted:
        return None
    given = column_labels(given)
    positions = {label: position for position, label in enumerate(given)}
    absent = [label for label in fitted if label not in positions]
    if not absent:
        check_distinct(given, fitted)
        return [positions[label] for label in fitted]
    if _are_positions(given) or _are_positions(fitted):
        return None
    more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
    raise ValueError(
        f"X lacks columns that the model was fitted on: {', '.join(map(repr, absent[:5]))}{more}. "
        "Add them; they may hold only missing values."
    )


def select_features(selection: Any, labels: Sequence[Label] | None, features: int) -> list[int]:
    """The positions of the categorical features, from names, positions or a boolean mask."""
    if selection is None or (isinstance(selection, str) and selection in ("auto", "from_dtype")):
        return []
    chosen = [selection] if isinstance(selection, str | Integral) else list(selection)
    if chosen and all(isinstance(item, bool | np.bool_) for item in chosen):
        if len(chosen) != features:
            raise ValueError(
                f"The mask of categorical features has {len(chosen)} entries, not {features}."
            )
        return [feature for feature, is_chosen in enumerate(chosen) if is_chosen]
    return sorted(set(find_columns(chosen, labels, features, "categorical feature")))


def find_columns(
    columns: Iterable[Any], labels: Sequence[Label] | None, features: int, argument: str
) -> list[int]:
    """The position of each of `columns`, given by name or position in the user's `argument`."""
    positions: dict[Any, int] = {str(label): at for at, label in enumerate(labels or ())}

    def find(column: Any) -> int:
        if isinstance(column, str) and column in positions:
            return positions[column]
        if isinstance(column, Integral) and 0 <= int(column) < features:
            return int(column)
        by_name = "a column's name, or " if labels else ""
        raise UnknownColumnError(
            f"{argument} names {column!r}, which is not a column. Give {by_name}a position from 0 "
            f"to {features - 1}."
        )

    return list(map(find, columns))


def describe(labels: Sequence[Label] | None, feature: int) -> str:
    """How an error names a column."""
    return f"Column {feature if labels is None else labels[feature]!r}"


@contextmanager
def naming_column(labels: Sequence[Label] | None, feature: int) -> Iterator[None]:
    """Put the column's name before the message of a ColumnTypeError."""
    try:
        yield
    except ColumnTypeError as error:
        raise ColumnTypeError(f"{describe(labels, feature)} {error}") from None


def _are_positions(labels: list[Label]) -> bool:
    return bool(labels) and labels == list(range(len(labels)))
