"""An estimator's parameters: their names, a misspelt one, and the seed."""

import difflib
import functools
import inspect
from collections.abc import Collection
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

DEFAULT_SEED = 0


class UnknownParameterError(TypeError, ValueError):
    """An unknown keyword is a TypeError to Python, and a ValueError to `set_params`."""


def seed_from(random_state: Any) -> int:
    """A 64-bit seed: fixed for None, and drawn afresh from a numpy generator."""
    if random_state is None:
        return DEFAULT_SEED
    if isinstance(random_state, Integral):
        return int(random_state) % 2**64
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(8), "little")
    raise ValueError(
        f"random_state must be None, an integer or a numpy generator, not {random_state!r}."
    )


def unknown_parameter(
    owner: str, name: str, known: Collection[str], preferred: Collection[str] = ()
) -> str:
    """The message for a parameter that does not exist, with the nearest one that does."""
    nearest = difflib.get_close_matches(name, preferred, n=1, cutoff=0.8)
    nearest = nearest or difflib.get_close_matches(name, known, n=1, cutoff=0.5)
    advice = (
        f"Did you mean {nearest[0]!r}?" if nearest else f"It has: {', '.join(sorted({*known}))}."
    )
    return f"Invalid parameter {name!r} for {owner}. {advice}"


class Signature(NamedTuple):
    names: tuple[str, ...]
    takes_any_keyword: bool


def signature_of(cls: Any) -> Signature:
    return _read_signature(cls.__init__)


@functools.cache
def _read_signature(constructor: Any) -> Signature:
    kinds = {each.name: each.kind for each in inspect.signature(constructor).parameters.values()}
    variadic = (inspect.Parameter.VAR_KEYWORD, inspect.Parameter.VAR_POSITIONAL)
    names = [name for name in list(kinds)[1:] if kinds[name] not in variadic]
    return Signature(tuple(sorted(names)), inspect.Parameter.VAR_KEYWORD in kinds.values())
