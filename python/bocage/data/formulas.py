"""Derived features that are computed from a row's dates."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple

from bocage import _core


class Formula(NamedTuple):
    """One feature. `cpp/src/encode/formula.h` defines the operations and the shifts."""

    operation: str
    features: tuple[int, ...]
    shifts: tuple[float, ...] = (0.0,)


class Formulas:
    """A schema's formulas."""

    def __init__(self, formulas: Sequence[Sequence[Any]] = ()) -> None:
        self.items = [
            Formula(operation, tuple(features), tuple(map(float, shifts)))
            for operation, features, shifts in formulas
        ]
        self.sources = [each.features for each in self.items]
        self.names = [each.operation for each in self.items]
        operations = _core.Operation.__members__
        self._engine = _core.FormulaList(
            [_core.Formula(operations[name], *rest) for name, *rest in self.items]
        )

    def __len__(self) -> int:
        return len(self.items)

    def __reduce__(self) -> tuple[type, tuple]:
        return Formulas, (self.items,)

    def among(self, wanted: Collection[Hashable]) -> list[Formula]:
        """Those whose (name, sources) is `wanted`."""
        return [each for each in self.items if (each.operation, each.features) in wanted]

    def extend(self, table: _core.Table) -> _core.Table:
        return _core.extended_table(table, self._engine.columns(table)) if self.items else table
