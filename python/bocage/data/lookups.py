"""Derived features: numbers that are looked up by the levels of a few categorical columns."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import compress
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
    """A schema's look-ups."""

    def __init__(self, tables: Sequence[Sequence[Any]] = ()) -> None:
        self.items = [
            Lookup(tuple(features), tuple(map(str, statistics)), np.array(keys), np.array(values))
            for features, statistics, keys, values in tables
        ]
        for each in self.items:
            shapes = [(len(each.keys), len(part)) for part in (each.features, each.statistics)]
            if [each.keys.shape, each.values.shape] != shapes or not each.features:
                raise ValueError(f"The look-up on features {each.features} is not a whole table.")
        self.sources = [each.features for each in self.items for _ in each.statistics]
        self.names = [name for each in self.items for name in each.statistics]
        self._engine = _core.LookupList(
            [_core.Lookup(each.features, each.keys, each.values) for each in self.items]
        )

    def __len__(self) -> int:
        return len(self.sources)

    def __reduce__(self) -> tuple[type, tuple]:
        return Lookups, (self.items,)

    def among(self, wanted: Collection[Hashable]) -> list[Lookup]:
        """The tables with only those statistics whose (name, sources) is `wanted`."""
        tables = []
        for each in self.items:
            is_kept = [(name, each.features) in wanted for name in each.statistics]
            if names := tuple(compress(each.statistics, is_kept)):
                tables.append(each._replace(statistics=names, values=each.values[:, is_kept]))
        return tables

    def extend(self, table: _core.Table) -> _core.Table:
        return _core.extended_table(table, self._engine.columns(table)) if self.items else table
