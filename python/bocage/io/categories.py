"""The `categories` argument of `convert` and `export`."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bocage.data.names import find_columns

# Each categorical column's values in the order of their codes, by column name or position.
Categories: TypeAlias = Mapping[Any, Any]

#: The type of the levels 0 and 1 where a source keeps booleans as floats too.
BOOL_OR_NUMBER = "bool or number"


class CategoriesError(ValueError):
    """A fault in the argument, and not in the model."""


def levels_by_position(
    categories: Categories, names: Sequence[str] | None, features: int
) -> dict[int, NDArray[Any]]:
    """The same values as arrays, keyed by position."""
    found = {}
    positions = find_columns(categories, names, features, "categories")
    for position, (column, values) in zip(positions, categories.items(), strict=True):
        levels = np.asarray(values)
        if levels.ndim != 1 or len(set(levels.tolist())) < len(levels):
            raise CategoriesError(
                f"categories must list each value of {column!r} once, as "
                "X[column].cat.categories does."
            )
        found[position] = levels
    return found
