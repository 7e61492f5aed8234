"""What may be derived from a table's dates, text and numbers, given the user's constraints."""

from dataclasses import dataclass, replace
from typing import Any, Self

from bocage.auto.dates import date_formulas
from bocage.auto.vocabulary import text_columns
from bocage.data import Schema
from bocage.data.formulas import Formula
from bocage.training.boosting.problem import TrainingSet
from bocage.training.boosting.settings import Settings
from bocage.training.constraints import interaction_groups, monotone_signs


@dataclass(frozen=True)
class Readable:
    """These depend on no target, so they are found once, for every split.

    The formulas are for seconds since 1970, since each split may count from its own origins.
    """

    groups: tuple[set[int], ...] = ()  # of the columns that may be combined
    formulas: tuple[Formula, ...] = ()
    text_columns: tuple[int, ...] = ()
    numbers: tuple[int, ...] = ()

    @classmethod
    def under(cls, settings: Settings, schema: Schema) -> Self:
        """The constraints, with nothing to read yet."""
        signs = monotone_signs(settings.monotone, schema, settings.name("monotone"))
        groups = interaction_groups(settings.interactions, schema, settings.name("interactions"))
        monotone = {at for at, sign in enumerate(signs) if sign}
        every_group = [*map(set, groups), set(range(schema.features)).difference(*groups)]
        return cls(tuple(group - monotone for group in every_group))

    def keeps_constraints(self, features: tuple[int, ...]) -> bool:
        return any(group.issuperset(features) for group in self.groups)

    def with_dates_and_words(
        self, training: TrainingSet, text_features: Any, seconds: float
    ) -> Self:
        """`seconds` is the time there is for reading text that the user did not name."""
        schema, X = training.schema, training.examples.X
        (table,) = training.tables()
        formulas = date_formulas(schema, X, table)
        texts = text_columns(schema, X, text_features, seconds)
        return replace(
            self,
            formulas=tuple(
                each.rebased(schema.origins, {})
                for each in formulas
                if self.keeps_constraints(each.features)
            ),
            text_columns=tuple(at for at in texts if self.keeps_constraints((at,))),
        )

    def with_numbers(self, schema: Schema) -> Self:
        plain = set().union(*self.groups).difference(schema.encoded, schema.kinds)
        return replace(self, numbers=tuple(sorted(plain)))
