"""The features that the engine sees after the user's columns, and the way back to those."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bocage.data.formulas import Formulas
from bocage.data.lookups import Lookups
from bocage.data.words import Words


class Derived:
    """The features of several kinds, one kind after another. False if there are none."""

    def __init__(self, columns: int, *kinds: Formulas | Words | Lookups) -> None:
        self._columns = columns
        #: For each derived feature, the columns that it is made from.
        self.sources = [each for kind in kinds for each in kind.sources]
        #: With those, its name tells it from every other.
        self.keys = list(
            zip((name for kind in kinds for name in kind.names), self.sources, strict=True)
        )

    def __len__(self) -> int:
        return len(self.sources)

    def labels(self, names: Sequence[str]) -> list[str]:
        """Such as "count(city, shop)", for each derived feature."""
        return [f"{name}({', '.join(names[at] for at in sources)})" for name, sources in self.keys]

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
        if not self.sources:
            return amounts
        by_feature = np.moveaxis(amounts, axis, 0)
        by_column = by_feature[: self._columns].copy(order="K")
        for feature, sources in enumerate(self.sources, self._columns):
            share = by_feature[feature] / len(sources)
            for column in sources:
                by_column[column] += share
        return np.moveaxis(by_column, 0, axis)
