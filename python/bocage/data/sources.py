"""Dense data, read one column at a time."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from bocage.data.columns import Column, ColumnTypeError
from bocage.data.values import as_array, read_array, read_objects


class Source(ABC):
    """`rows` rows of `width` columns, with the columns' `labels` if they have any."""

    rows: int
    width: int
    labels: list[Any] | None = None

    @abstractmethod
    def column(self, position: int) -> Column:
        """One column, read only now: a column that no model uses may hold anything."""

    @abstractmethod
    def cell(self, row: int, position: int) -> Any:
        """One value, as the table's own library gives it."""

    @abstractmethod
    def take(self, index: np.ndarray) -> Any:
        """The rows at the positions `index`, as the caller's kind of table."""

    def first_row(self) -> list[Any] | None:
        """The first row as Python values, if that is quicker than reading the columns."""
        return None


class ArraySource(Source):
    """A two-dimensional numpy array."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array
        self.rows, self.width = array.shape

    def column(self, position: int) -> Column:
        column = read_array(self.array[:, position])
        if self.array.dtype.kind in "US" and _spell_numbers(column.values):
            # numpy does this to every number in an array that holds any text.
            raise ColumnTypeError(
                f"holds numbers as text, such as {column.values[0]!r}. Convert it to numbers or, "
                "if they are categories, pass X as a frame or an array of objects."
            )
        return column

    def cell(self, row: int, position: int) -> Any:
        return self.array[row, position]

    def take(self, index: np.ndarray) -> Any:
        return self.array[index]

    def first_row(self) -> list[Any] | None:
        return self.array[0].tolist() if self.array.dtype.kind in "fiuO" else None


class RowSource(Source):
    """One row, as a mapping from column names to values."""

    rows = 1

    def __init__(self, row: Mapping[Any, Any]) -> None:
        self.labels = list(row)
        self.cells = list(row.values())
        self.width = len(self.cells)

    def column(self, position: int) -> Column:
        return read_objects([self.cells[position]])

    def cell(self, row: int, position: int) -> Any:
        return self.cells[position]

    def take(self, index: np.ndarray) -> Any:
        raise ValueError(
            "A dict or a Series is one row. Fit on a frame, an array or a list of rows."
        )

    def first_row(self) -> list[Any]:
        return self.cells.copy()


def _spell_numbers(texts: np.ndarray) -> bool:
    try:
        return not np.isnan(texts.astype(np.float64)).all()
    except ValueError:
        return False


def read_list(rows: Any) -> np.ndarray:
    """Nested lists, or anything else that numpy can read."""
    try:
        return as_array(rows)
    except ValueError as error:
        raise ValueError(
            f"The rows of X must be equally long, and hold single values: {error}"
        ) from None
