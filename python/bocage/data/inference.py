"""Learning a schema: from one table, or from the merged summaries of its parts."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from bocage import _core
from bocage.data.columns import Column, ColumnTypeError, Kind
from bocage.data.inputs import as_features, as_source, check_size
from bocage.data.levels import FOR_FORESTS, LevelRule, choose_levels, merged_order
from bocage.data.names import check_distinct, column_labels, naming_column, select_features
from bocage.data.schema import Schema, read_column
from bocage.data.sparse_rows import SparseFeatures, stored_columns
from bocage.data.summary import (
    PLAIN,
    ColumnSummary,
    Summary,
    check_told_apart,
    count_levels,
    has_large_integers,
    summarize_column,
)
from bocage.support.libraries import sparse


def infer_schema(
    X: Any, categorical: Any = None, rule: LevelRule = FOR_FORESTS
) -> tuple[Schema, _core.Table]:
    """The schema of X, and X encoded by it.

    Text and categorical columns are always categorical. `categorical` adds others, by name, by
    position or as a mask.
    """
    X = as_features(X)
    summary, columns = _read(X, categorical)
    schema = schema_of(summary, rule)
    if columns is None:
        return schema, schema.table(X)
    # One at a time, so that each column's codes are freed as its encoding takes their place.
    columns.reverse()
    encoded = [schema.encode(feature, columns.pop()) for feature in range(schema.features)]
    return schema, _core.Table.from_columns(encoded, summary.rows)


def summarize(X: Any, categorical: Any = None, earlier: Schema | None = None) -> Summary:
    """The summary of one part of a table, which may have no rows. It can be pickled.

    With the schema of an `earlier` model, it covers the columns in which that can learn more.
    """
    X = as_features(X)
    return (
        _read(X, categorical)[0] if earlier is None else _summarize_again(X, categorical, earlier)
    )


def schema_of(summary: Summary, rule: LevelRule = FOR_FORESTS) -> Schema:
    """The schema of the table that `summary` describes."""
    shape = summary.rows, summary.features
    check_size(*shape)
    if 0 in shape:
        what = "sample" if summary.rows == 0 else "feature"
        raise ValueError(f"X has 0 {what}(s) (shape={shape}) while a minimum of 1 is required.")
    columns, levels, seen_once = {}, {}, {}
    for at, column in summary.columns.items():
        with naming_column(summary.labels, at):
            columns[at] = column = column.with_text_read()
        if column.order:
            levels[at] = column.order
        elif column.counts is not None:
            chosen, seen_once[at] = choose_levels(column.counts, summary.rows, rule)
            levels[at] = sorted(chosen)
    return Schema(
        summary.features,
        summary.labels,
        levels=levels,
        kinds={at: each.kind.name for at, each in columns.items() if each.kind is not Kind.NUMBER},
        origins={at: origin for at, each in columns.items() if (origin := each.origin())},
        declared=[at for at, each in columns.items() if each.declared],
        ordered=[at for at, each in columns.items() if each.order],
        literal_levels=False,
        level_types={at: each.python_type for at, each in columns.items() if each.python_type},
        sparse_features=summary.sparse_features,
        seen_once=seen_once,
    )


def extended_schema(earlier: Schema, summary: Summary, rule: LevelRule = FOR_FORESTS) -> Schema:
    """`earlier`, with the levels that are new in `summary`, and the columns no longer empty."""
    if summary.rows == 0:
        return earlier
    filled = {at: each for at, each in summary.columns.items() if at not in earlier.levels}
    fresh = schema_of(replace(summary, columns=filled), rule)
    levels: dict[int, Any] = earlier.levels | fresh.levels
    seen_once = dict(fresh.seen_once)
    for at, known in earlier.levels.items():
        column = summary.columns.get(at, PLAIN)
        if column.counts is None or column.kind is not earlier.kinds.get(at, Kind.NUMBER):
            continue  # it is empty, or encoding will refuse it
        values = list(column.counts)
        unseen = itertools.compress(values, earlier.codes[at].of(values) < 0)
        new = {value: column.counts[value] for value in unseen}
        if new and at in earlier.ordered:
            with naming_column(earlier.labels, at):
                levels[at] = _longer_order(known.tolist(), column, min(new))
        elif new:
            rows = summary.rows - sum(column.counts.values()) + sum(new.values())
            room = rule._replace(most_levels=rule.most_levels - len(known))
            added, seen_once[at] = choose_levels(new, rows, room)
            # Sorted as by one fit, unless the order is a peer's and its trees may rely on it.
            old = known.tolist()
            is_sorted = earlier.peer is None and old == sorted(old)
            levels[at] = sorted(old + added) if is_sorted else old + sorted(added)
    kinds = {at: kind for at, kind in earlier.kinds.items() if kind is not Kind.EMPTY} | fresh.kinds
    return earlier.replaced(
        levels=levels,
        kinds={at: kind.name for at, kind in kinds.items()},
        origins=earlier.origins | fresh.origins,
        declared=earlier.declared + fresh.declared,
        ordered=earlier.ordered + fresh.ordered,
        level_types=earlier.level_types | fresh.level_types,
        sparse_features=summary.sparse_features,
        seen_once=seen_once,
    )


def _longer_order(known: list[Any], column: ColumnSummary, example: Any) -> Any:
    if column.order is None:
        raise ColumnTypeError(
            f"was ordered in the earlier fit, and its new level {example!r} has no place in that "
            "order. Give it an ordered type that lists all its levels."
        )
    return merged_order(known, column.order)


def _summarize_again(X: Any, categorical: Any, earlier: Schema) -> Summary:
    empty = {at for at, kind in earlier.kinds.items() if kind is Kind.EMPTY}
    named = empty.intersection(select_features(categorical, earlier.labels, earlier.features))
    with_levels = () if earlier.holds_codes(X) else earlier.levels
    if sparse.issparse(X):
        earlier.check_width(X.shape[1])
        return replace(
            _summarize_sparse(X, sorted(named.union(with_levels))), labels=earlier.labels
        )
    source, columns = as_source(X), {}
    positions = earlier.positions_in(source)
    for at in sorted(empty.union(with_levels)):
        column = read_column(source, positions[at])
        keeps_order = at in earlier.ordered and column.read_order is not None
        as_category = at in named or (at in earlier.levels and not keeps_order)
        with naming_column(earlier.labels, at):
            columns[at] = summarize_column(column, as_category)
    return Summary(source.rows, earlier.features, earlier.labels, columns)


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
        with naming_column(labels, feature):
            summary = summarize_column(column, feature in chosen)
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
            with naming_column(None, feature):
                check_told_apart(column.values)
    return Summary(rows, features, None, summaries, SparseFeatures.of(X))
