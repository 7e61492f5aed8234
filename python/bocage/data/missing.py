"""What counts as missing in a fit, besides NaN and null."""

from dataclasses import replace
from typing import NamedTuple

from bocage.data.columns import Kind
from bocage.data.schema import Schema
from bocage.data.summary import Summary


class Missing(NamedTuple):
    """The default adds nothing."""

    marker: float | None = None  # a number that stands for a missing value
    marks_codes: bool = False  # whether it does in numbers that are declared categorical too
    absent: bool = False  # whether absent sparse entries are missing, while stored zeros are not
    negative_codes: bool = False  # whether those are, in numbers that are declared categorical

    def without_marker(self, summary: Summary) -> Summary:
        """A summary in which no code that stands for a missing value is a level."""
        marker = self.marker if self.marks_codes else None
        if marker is None and not self.negative_codes:
            return summary
        columns = dict(summary.columns)
        for feature, column in summary.columns.items():
            if column.declared and column.counts and column.kind is Kind.NUMBER:
                kept = {
                    code: rows
                    for code, rows in column.counts.items()
                    if code != marker and not (self.negative_codes and code < 0)
                }
                columns[feature] = replace(column, counts=kept)
        return replace(summary, columns=columns)

    def applied(self, schema: Schema) -> Schema:
        """`schema` under these rules. That of a continued model keeps its own too."""
        if self.marker is not None and schema.missing_value != self.marker:
            if schema.missing_value is not None:
                raise ValueError(
                    f"The model to continue reads {schema.missing_value:g} as missing, and this "
                    f"fit {self.marker:g}. Give both the same value."
                )
            schema = schema.replaced(missing_value=self.marker)
        return schema.replaced(absent_is_missing=True) if self.absent else schema
