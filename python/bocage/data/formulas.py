"""Derived features that are computed from a row's dates."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from bocage import _core


class Formula(NamedTuple):
    """One feature. `cpp/src/encode/formula.h` defines the operations and the shifts."""

    operation: str
    features: tuple[int, ...]
    shifts: tuple[float, ...] = (0.0,)

    def rebased(self, old: Mapping[int, int], new: Mapping[int, int]) -> Self:
        """The same feature, for columns whose seconds count from `new` origins and not `old`."""
        first, *second = (new.get(at, 0) - old.get(at, 0) for at in self.features)
        later = first - sum(second)
        shifts = (each - later if at % 2 else each + later for at, each in enumerate(self.shifts))
        return self._replace(shifts=tuple(shifts))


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
