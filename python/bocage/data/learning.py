"""Learning a schema: from one table, or from the merged summaries of its parts."""

from typing import Any

import numpy as np
from scipy import sparse

from bocage import _core
from bocage.data.columns import Column, ColumnTypeError, Kind
from bocage.data.inputs import as_features, as_source, check_size
from bocage.data.names import check_distinct, column_labels, describe, select_features
from bocage.data.schema import Schema, read_column
from bocage.data.sparse_rows import stored_columns
from bocage.data.summary import (
    PLAIN,
    ColumnSummary,
    Summary,
    check_told_apart,
    count_levels,
    has_large_integers,
    summarize_column,
)


def learn_schema(X: Any, categorical: Any = None) -> tuple[Schema, _core.Table]:
    """The schema of X, and X encoded by it.

    Text and categorical columns are always categorical. `categorical` adds others, by name, by
    position or as a mask.
    """
    X = as_features(X)
    summary, columns = _read(X, categorical)
    schema = schema_of(summary)
    if columns is None:
        return schema, schema.table(X)
    # One at a time, so that each column's codes are freed as its encoding takes their place.
    columns.reverse()
    encoded = [schema.encode(feature, columns.pop()) for feature in range(schema.features)]
    return schema, _core.Table.from_columns(encoded, summary.rows)


def summarize(X: Any, categorical: Any = None) -> Summary:
    """The summary of one part of a table, which may have no rows. It can be pickled."""
    return _read(as_features(X), categorical)[0]


def schema_of(summary: Summary) -> Schema:
    """The schema of the table that `summary` describes."""
    shape = summary.rows, summary.features
    check_size(*shape)
    if 0 in shape:
        what = "sample" if summary.rows == 0 else "feature"
        raise ValueError(f"X has 0 {what}(s) (shape={shape}) while a minimum of 1 is required.")
    columns = summary.columns.items()
    return Schema(
        summary.features,
        summary.labels,
        levels={at: column.levels() for at, column in columns if column.counts is not None},
        kinds={at: column.kind.name for at, column in columns if column.kind is not Kind.NUMBER},
        origins={at: origin for at, column in columns if (origin := column.origin())},
        declared=[at for at, column in columns if column.declared],
    )


def _read(X: Any, categorical: Any) -> tuple[Summary, list[Column] | None]:
    """The summary, and the columns if they all had to be read for it."""
    if sparse.issparse(X):
        return _summarize_sparse(X, select_features(categorical, None, X.shape[1])), None
    source = as_source(X)
    check_size(source.rows, source.width)
    labels = None if source.labels is None else column_labels(source.labels)
    check_distinct(labels or (), labels or ())
    chosen = set(select_features(categorical, labels, source.width))
    is_numeric = type(X) is np.ndarray and X.dtype.kind in "fiub"
    if is_numeric and not chosen and not has_large_integers(X):
        return Summary(source.rows, source.width, None, {}), None

    columns = [read_column(source, position) for position in range(source.width)]
    summaries = {}
    for feature, column in enumerate(columns):
        try:
            summary = summarize_column(column, feature in chosen)
        except ColumnTypeError as error:
            raise ColumnTypeError(f"{describe(labels, feature)} {error}") from None
        if summary is not PLAIN:
            summaries[feature] = summary
    return Summary(source.rows, source.width, labels, summaries), columns


def _summarize_sparse(X: Any, chosen: list[int]) -> Summary:
    rows, features = X.shape
    summaries = {}
    for feature, stored, column in stored_columns(X, chosen):
        counts = count_levels(column)
        if len(stored) < rows:
            counts[0] = counts.get(0, 0) + rows - len(stored)
        summary = ColumnSummary(counts=counts, declared=True)
        summaries[feature] = summary if counts else ColumnSummary(Kind.EMPTY)
    if has_large_integers(X.data):
        others = np.setdiff1d(X.indices, chosen).tolist()
        for feature, _, column in stored_columns(X, others):
            try:
                check_told_apart(column.values)
            except ColumnTypeError as error:
                raise ColumnTypeError(f"{describe(None, feature)} {error}") from None
    return Summary(rows, features, None, summaries)
