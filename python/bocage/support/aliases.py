"""One setting that goes by several names."""

from typing import Any

import numpy as np


def same(first: Any, second: Any) -> bool:
    """Whether two parameter values, of any types, ask for the same thing."""
    if first is second:
        return True
    if isinstance(first, str | int | float) and isinstance(second, str | int | float):
        return first == second or (first != first and second != second)
    if first is None or second is None:
        return False
    return np.array_equal(np.asarray(first, dtype=object), np.asarray(second, dtype=object))


def conflict(first_name: str, first: Any, second_name: str, second: Any) -> ValueError:
    return ValueError(
        f"{first_name}={first!r} and {second_name}={second!r} are two names for one setting. "
        "Give only one of them."
    )


def either(**arguments: Any) -> Any:
    """The value of an argument that has several names, of which at most one may be used."""
    given = {name: value for name, value in arguments.items() if value is not None}
    first = next(iter(given.values()), None)
    if not all(same(first, value) for value in given.values()):
        raise ValueError(f"{' and '.join(given)} are names for one argument. Give only one.")
    return first
