"""The input layer: from data as people hold it to the numbers that the engine reads."""

from bocage.data.columns import Kind
from bocage.data.inference import infer_schema, schema_of, summarize
from bocage.data.inputs import as_features, count_rows, take_rows
from bocage.data.schema import Schema
from bocage.data.summary import Summary

__all__ = [
    "Kind",
    "Schema",
    "Summary",
    "as_features",
    "count_rows",
    "infer_schema",
    "schema_of",
    "summarize",
    "take_rows",
]
