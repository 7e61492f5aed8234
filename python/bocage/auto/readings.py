"""What may be read out of a table's dates and text, given the user's constraints."""

from dataclasses import dataclass
from typing import Any, Self

from bocage.auto.dates import date_formulas
from bocage.auto.vocabulary import text_columns
from bocage.data.formulas import Formula
from bocage.training.boosting.problem import TrainingSet
from bocage.training.boosting.settings import Settings
from bocage.training.constraints import interaction_groups, monotone_signs


@dataclass(frozen=True)
class Readable:
    """These depend on no target, so they are found once, for every split.

    The formulas are for seconds since 1970, since each split may count from its own origins.
    """

    formulas: tuple[Formula, ...] = ()
    text_columns: tuple[int, ...] = ()

    @classmethod
    def of(
        cls, training: TrainingSet, settings: Settings, text_features: Any, seconds: float
    ) -> Self:
        """`seconds` is the time there is for reading text that the user did not name."""
        schema, X = training.schema, training.examples.X
        (table,) = training.tables()
        signs = monotone_signs(settings.monotone, schema, settings.name("monotone"))
        groups = interaction_groups(settings.interactions, schema, settings.name("interactions"))
        allowed = [*map(set, groups), set(range(schema.features)).difference(*groups)]

        def keeps_constraints(features: tuple[int, ...]) -> bool:
            is_monotone = bool(signs) and any(signs[at] for at in features)
            return not is_monotone and any(group.issuperset(features) for group in allowed)

        formulas = date_formulas(schema, X, table)
        return cls(
            tuple(
                each.rebased(schema.origins, {})
                for each in formulas
                if keeps_constraints(each.features)
            ),
            tuple(
                at
                for at in text_columns(schema, X, text_features, seconds)
                if keeps_constraints((at,))
            ),
        )
