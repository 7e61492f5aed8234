"""The input layer: from data as people hold it to the numbers that the engine reads."""

from bocage.data.inputs import as_features, count_rows, take_rows
from bocage.data.schema import Schema, learn_schema

__all__ = ["Schema", "as_features", "count_rows", "learn_schema", "take_rows"]
