"""What XGBoost's `get_categories` gives."""

from typing import Any

from bocage.data import Schema
from bocage.support.extras import require


class Categories:
    """The levels of a table's or a model's categorical columns."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema

    def empty(self) -> bool:
        """Whether no column has any."""
        return not self._schema.levels

    def to_arrow(self) -> list[tuple[str, Any]]:
        """Each column's name, with an Arrow array of its levels or None."""
        pyarrow, schema = require("pyarrow", extra="test"), self._schema
        return [
            (name, pyarrow.array(schema.levels[at].tolist()) if at in schema.levels else None)
            for at, name in enumerate(schema.names or map(str, range(schema.features)))
        ]
