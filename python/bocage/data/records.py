"""Rows as services hold them: a list of mappings from column names to values."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import chain
from operator import itemgetter
from types import NoneType
from typing import Any

import numpy as np

from bocage.data.columns import EXACT_INTEGERS, Column, ColumnTypeError
from bocage.data.names import check_distinct
from bocage.data.sources import Source
from bocage.data.values import read_objects
from bocage.support.libraries import get_pandas

_EXACT_BELOW: dict[type, int] = {int: 2**63, Decimal: EXACT_INTEGERS}


class Records(Source):
    """Dicts, whose keys may come in any order."""

    def __init__(self, dicts: Sequence[dict[Any, Any]]) -> None:
        self.dicts = dicts
        self.labels: list[Any] = list(dict.fromkeys(chain.from_iterable(dicts)))
        self.shape = self.rows, self.width = len(dicts), len(self.labels)

    @classmethod
    def of(cls, rows: Sequence[Any]) -> "Records":
        """From a list whose items pass `is_row`."""
        if set(map(type, rows)) <= {dict}:
            return cls(rows)
        for number, row in enumerate(rows):
            if not is_row(row):
                raise ValueError(
                    f"Row {number} of X is a {type(row).__name__}, but others hold values by name. "
                    "Pass every row as a dict."
                )
        return cls(list(map(as_dict, rows)))

    def cells(self, position: int) -> list[Any]:
        """One column as Python values."""
        label = self.labels[position]
        try:
            return list(map(itemgetter(label), self.dicts))
        except KeyError:
            number = next(number for number, row in enumerate(self.dicts) if label not in row)
            raise ColumnTypeError(
                f"is not in row {number} of X. Add it; None stands for a missing value."
            ) from None

    def column(self, position: int) -> Column:
        return read_objects(self.cells(position))

    def cell(self, row: int, position: int) -> Any:
        return self.dicts[row][self.labels[position]]

    def take(self, index: np.ndarray) -> "Records":
        return Records([self.dicts[row] for row in index.tolist()])

    def check_one_order(self) -> None:
        """For a model that pairs its features with the keys by position."""
        for number, row in enumerate(self.dicts):
            if list(row) != self.labels:
                raise ValueError(
                    "The model reads the keys of X by position, since it does not know their "
                    f"names, but row {number} has {list(row)} and not {self.labels}. Give every "
                    "row the same keys in the same order."
                )


def alike_cells(cells: list[Any], types: set[type]) -> list[Sequence[int]]:
    """The positions of `cells`, which have these `types`, in groups that one array holds exactly.

    Dates go apart from ISO text, say. A huge number goes alone, or it would round the others.
    """
    may_be_huge = not types.isdisjoint(_EXACT_BELOW)
    if len(types - {NoneType}) <= 1 and not (may_be_huge and any(map(_is_huge, cells))):
        return [range(len(cells))]
    groups: dict[Any, list[int]] = {}
    for row, cell in enumerate(cells):
        groups.setdefault(cell if _is_huge(cell) else type(cell), []).append(row)
    return list(groups.values())


def _is_huge(cell: Any) -> bool:
    limit = _EXACT_BELOW.get(type(cell))
    return limit is not None and cell == cell and not -limit <= cell < limit


def by_field_names(X: Any, names: Sequence[str]) -> Any:
    """Named tuples as dicts, if they have all these `names`. Other tuples are read by position."""
    rows = [X] if hasattr(X, "_asdict") else X
    if len(rows) == 0 or not hasattr(rows[0], "_asdict") or not {*names} <= {*rows[0]._asdict()}:
        return X
    return [row._asdict() if hasattr(row, "_asdict") else row for row in rows]


def is_row(X: Any) -> bool:
    """Whether X is one row of values by name: a mapping, or a row of a pandas frame."""
    if isinstance(X, Mapping):
        return True
    pandas = get_pandas()
    if pandas is None or not isinstance(X, pandas.Series):
        return False
    # A column is a Series too. A row has text as its index, or else a row's label as its name.
    is_labelled = not (X.name is None or isinstance(X.name, str))
    return is_labelled or any(isinstance(label, str) for label in X.index)


def as_dict(row: Any) -> dict[Any, Any]:
    """What passes `is_row`, as a dict."""
    if isinstance(row, Mapping):
        return dict(row)
    labels = row.index.tolist()
    check_distinct(labels, labels)
    return dict(zip(labels, row.tolist(), strict=True))
