"""Derived features that are computed from a row's dates or numbers."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bocage import _core

PAIR_OPERATIONS = ("sum", "difference", "product", "ratio")


class Formula(NamedTuple):
    """One feature. `cpp/src/encode/formula.h` defines the operations and their constants."""

    operation: str
    features: tuple[int, ...]
    constants: tuple[float, ...] = ()

    @property
    def reads_times(self) -> bool:
        return self.operation not in (*PAIR_OPERATIONS, "projection")

    @property
    def name(self) -> str:
        """With its features, this tells it from the others in a model."""
        if self.operation != "projection":
            return self.operation
        return f"projection[{', '.join(f'{weight:.2f}' for weight in self.constants[2::3])}]"

    def rebased(self, old: Mapping[int, int], new: Mapping[int, int]) -> Self:
        """The same feature, for columns whose seconds count from `new` origins and not `old`."""
        first, *second = (new.get(at, 0) - old.get(at, 0) for at in self.features)
        later = first - sum(second)
        shifts = (each + (-later if at % 2 else later) for at, each in enumerate(self.constants))
        return self._replace(constants=tuple(shifts))


class Formulas:
    """A schema's formulas."""

    def __init__(self, formulas: Sequence[Sequence[Any]] = ()) -> None:
        self.items = [
            Formula(operation, tuple(features), tuple(map(float, constants)))
            for operation, features, constants in formulas
        ]
        self.sources = [each.features for each in self.items]
        self.names = [each.name for each in self.items]
        #: The columns that are read as times.
        self.times = {at for each in self.items if each.reads_times for at in each.features}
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
        return [each for each in self.items if (each.name, each.features) in wanted]

    def columns(self, table: _core.Table) -> NDArray[np.float32]:
        """As (formulas, rows)."""
        return self._engine.columns(table)

    def extend(self, table: _core.Table) -> _core.Table:
        return _core.extended_table(table, self.columns(table)) if self.items else table
