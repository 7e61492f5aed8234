"""Monotone and interaction constraints, given by column name or by position."""

import ast
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from bocage.data import Schema
from bocage.data.names import describe, find_columns
from bocage.support.ranges import OneOf

_SIGN = OneOf(-1, 0, 1)


def monotone_signs(
    constraints: Any, schema: Schema, name: str = "monotone_constraints"
) -> list[int]:
    """-1, 0 or 1 for each feature, or an empty list if none is constrained.

    `constraints` has a sign for each feature, or maps some features to theirs.
    """
    if constraints is None:
        return []
    constraints = _from_text(constraints, name)
    if isinstance(constraints, Mapping):
        signs = [0] * schema.features
        features = find_columns(constraints, schema.labels, schema.features, name)
        for feature, sign in zip(features, constraints.values(), strict=True):
            signs[feature] = sign
    else:
        signs = _as_list(constraints, name, "a list of -1, 0 and 1, or a dict of them by column")
        if signs and len(signs) != schema.features:
            raise ValueError(
                f"{name} has {len(signs)} entries, but X has {schema.features} features. "
                "Give one for each, or a dict of the constrained ones."
            )
    signs = [int(_SIGN.check(f"Each entry of {name}", sign)) for sign in signs]
    for feature in schema.unordered if signs else ():
        if signs[feature]:
            raise ValueError(
                f"{name} needs an order, but {describe(schema.labels, feature)} is categorical "
                "and has none. Give it an ordered type."
            )
    return signs + [0] * len(schema.derived) if any(signs) else []


def interaction_groups(
    constraints: Any, schema: Schema, name: str = "interaction_constraints"
) -> list[list[int]]:
    """The groups of features that may meet on one path, by position."""
    if constraints is None:
        return []
    form = "a list of lists of columns, such as [['a', 'b'], ['c']]"
    groups = _as_list(_from_text(constraints, name), name, form)
    if (
        groups
        and all(isinstance(item, Integral) for item in groups)
        and isinstance(constraints, str)
    ):
        groups = [groups]  # LightGBM writes one group as "[0,1]"
    positions = (
        sorted({*find_columns(_as_list(group, name, form), schema.labels, schema.features, name)})
        for group in groups
    )
    return [group + _derived_within(group, schema) for group in positions if group]


def _derived_within(group: list[int], schema: Schema) -> list[int]:
    sources = enumerate(schema.derived.sources, schema.features)
    return [feature for feature, columns in sources if set(columns) <= set(group)]


def _from_text(constraints: Any, name: str) -> Any:
    """The peers also take constraints as text: "(1,0,-1)" or "[[0, 1], [2]]"."""
    if not isinstance(constraints, str):
        return constraints
    try:
        parsed = ast.literal_eval(constraints.strip() or "()")
    except (ValueError, SyntaxError):
        raise ValueError(f"{name} is {constraints!r}, which cannot be read as a list.") from None
    return [parsed] if isinstance(parsed, int) else parsed


def _as_list(items: Any, name: str, form: str) -> list[Any]:
    if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
        raise ValueError(f"{name} must be {form}; got {items!r}.")
    return list(items)
