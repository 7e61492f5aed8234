"""The values that a parameter may take, and errors that say so under the user's name for it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np


class Range(ABC):
    """A set of allowed values. `a | b` allows those of either."""

    @abstractmethod
    def holds(self, value: Any) -> bool: ...

    @abstractmethod
    def __str__(self) -> str: ...

    def check(self, name: str, value: Any) -> Any:
        """Return `value` as a plain Python object, or raise a ValueError that names `name`."""
        if isinstance(value, np.generic):
            value = value.item()
        if not self.holds(value):
            raise ValueError(f"{name} must be {self}; got {value!r}.")
        return value

    def __or__(self, other: "Range") -> "Range":
        return _Either(self, other)


@dataclass(frozen=True)
class _Either(Range):
    first: Range
    second: Range

    def holds(self, value: Any) -> bool:
        return self.first.holds(value) or self.second.holds(value)

    def __str__(self) -> str:
        return f"{self.first}, or {self.second}"


@dataclass(frozen=True)
class Whole(Range):
    """Integers from `low` to `high`, both included."""

    low: int
    high: int = 2**31 - 1

    def holds(self, value: Any) -> bool:
        is_integer = isinstance(value, Integral) and not isinstance(value, bool)
        return is_integer and self.low <= value <= self.high

    def __str__(self) -> str:
        return f"an integer from {self.low:,} to {self.high:,}"


@dataclass(frozen=True)
class Number(Range):
    """Finite numbers in an interval, whose `ends` are written as in mathematics: "(]"."""

    low: float = -math.inf
    high: float = math.inf
    ends: str = "[]"

    def holds(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
            return False
        number = float(value)
        above = number >= self.low if self.ends[0] == "[" else number > self.low
        below = number <= self.high if self.ends[1] == "]" else number < self.high
        return above and below

    def __str__(self) -> str:
        if math.isfinite(self.high):
            return f"a number in {self.ends[0]}{self.low:g}, {self.high:g}{self.ends[1]}"
        if math.isfinite(self.low):
            return (
                f"a finite number {'of at least' if self.ends[0] == '[' else 'above'} {self.low:g}"
            )
        return "a finite number"


class OneOf(Range):
    """A few listed values: strings, numbers or None."""

    def __init__(self, *options: str | float | None) -> None:
        self.options = options

    def holds(self, value: Any) -> bool:
        return (value is None or isinstance(value, str | Real)) and value in self.options

    def __str__(self) -> str:
        *others, last = map(repr, self.options)
        return f"{', '.join(others)} or {last}" if others else last


FLAG = OneOf(True, False)
NONE = OneOf(None)
POSITIVE = Number(0, ends="()")
NON_NEGATIVE = Number(0)
PROBABILITY = Number(0, 1)
SHARE = Number(0, 1, "(]")
FRACTION = Number(0, 1, "()")
