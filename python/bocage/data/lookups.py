"""Derived features: numbers that are looked up by the levels of a few categorical columns."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bocage import _core
from bocage.data.columns import look_up


class Lookup(NamedTuple):
    """A table with a row of numbers for each key, or combination of levels, seen in training."""

    features: tuple[int, ...]
    statistics: tuple[str, ...]  # a name for each derived feature
    keys: NDArray[np.int32]  # (keys, features): codes, or -1 for missing
    values: NDArray[np.float32]  # (keys, statistics)

    def recoded(self, new_codes: Mapping[int, NDArray[Any]]) -> "Lookup":
        """The table under new codes for some features, less the keys of levels that have none."""
        keys = self.keys.copy()
        for codes, feature in zip(keys.T, self.features, strict=True):
            if feature in new_codes:
                codes[:] = look_up(new_codes[feature], codes)
        kept = ((keys < 0) == (self.keys < 0)).all(axis=1)
        return self._replace(keys=keys[kept], values=self.values[kept])


class Lookups:
    """A schema's look-ups. Their features follow the user's columns. False if there are none."""

    def __init__(self, columns: int, tables: Sequence[Sequence] = ()) -> None:
        self._columns = columns
        self.tables = [
            Lookup(tuple(features), tuple(map(str, statistics)), np.array(keys), np.array(values))
            for features, statistics, keys, values in tables
        ]
        for each in self.tables:
            shapes = [(len(each.keys), len(part)) for part in (each.features, each.statistics)]
            if [each.keys.shape, each.values.shape] != shapes or not each.features:
                raise ValueError(f"The look-up on features {each.features} is not a whole table.")
        #: For each derived feature, the columns that it is made from.
        self.sources = [each.features for each in self.tables for _ in each.statistics]
        self._engine = _core.LookupList(
            [_core.Lookup(each.features, each.keys, each.values) for each in self.tables]
        )

    def __len__(self) -> int:
        return len(self.sources)

    def __reduce__(self) -> tuple[type, tuple]:
        return Lookups, (self._columns, self.tables)

    def extend(self, table: _core.Table) -> _core.Table:
        """The table of the user's columns, followed by the derived features."""
        return _core.extended_table(table, self._engine.columns(table)) if self.tables else table

    def labels(self, names: Sequence[str]) -> list[str]:
        """Such as "count(city, shop)", for each derived feature."""
        return [
            f"{statistic}({', '.join(names[feature] for feature in each.features)})"
            for each in self.tables
            for statistic in each.statistics
        ]

    def players(self) -> NDArray[np.uint32]:
        """For each feature, the first that is made from the same columns, and changes with it."""
        first: dict[frozenset[int], int] = {}
        derived = [
            sources[0] if len(sources) == 1 else first.setdefault(frozenset(sources), feature)
            for feature, sources in enumerate(self.sources, self._columns)
        ]
        return np.append(np.arange(self._columns), derived).astype(np.uint32)

    def shared_out(self, amounts: NDArray[np.float64], axis: int = 0) -> NDArray[np.float64]:
        """From an amount for each feature to one for each column: sources get equal shares."""
        if not self.tables:
            return amounts
        by_feature = np.moveaxis(amounts, axis, 0)
        by_column = by_feature[: self._columns].copy(order="K")
        for feature, sources in enumerate(self.sources, self._columns):
            share = by_feature[feature] / len(sources)
            for column in sources:
                by_column[column] += share
        return np.moveaxis(by_column, 0, axis)
