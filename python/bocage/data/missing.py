"""What counts as missing in a fit, besides NaN and null."""

from dataclasses import replace
from typing import NamedTuple

from bocage.data.schema import Schema
from bocage.data.summary import Summary


class Missing(NamedTuple):
    """The default adds nothing."""

    marker: float | None = None  # a number that stands for a missing value
    marks_codes: bool = False  # whether it does in numbers that are declared categorical too
    absent: bool = False  # whether absent sparse entries are missing, while stored zeros are not

    def without_marker(self, summary: Summary) -> Summary:
        """A summary in which the marker is no level."""
        if self.marker is None or not self.marks_codes:
            return summary
        columns = dict(summary.columns)
        for feature, column in summary.columns.items():
            if column.declared and column.counts and self.marker in column.counts:
                kept = {key: rows for key, rows in column.counts.items() if key != self.marker}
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
