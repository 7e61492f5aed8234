"""Which features are derived from the dates in a table."""

import bisect
import contextlib
import datetime as dt
import itertools
from typing import Any

import numpy as np

from bocage import _core
from bocage.data import Schema
from bocage.data.columns import DATE_KINDS, Kind
from bocage.data.formulas import Formula, Formulas
from bocage.data.inputs import as_source

_PARTS = ("hour", "weekday", "day", "month_and_day")
MOST_COMPARED_DATES = 6
#: A zone's changes of offset are kept from 1970 to 2100. None has come within a week of another.
_WEEKS = range(0, 4_102_444_800, 7 * 86400)
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


def date_formulas(schema: Schema, X: Any, table: _core.Table) -> list[Formula]:
    """Each date's calendar parts in its own zone, and the days between dates; none constant."""
    dates = [
        at
        for at, kind in sorted(schema.kinds.items())
        if kind in DATE_KINDS and at not in schema.levels
    ]
    formulas = []
    for at in dates:
        zone = _zone_of(schema, X, at) if schema.kinds[at] is Kind.ZONED else dt.UTC
        shifts = _shifts(zone, schema.origins.get(at, 0))
        formulas += [Formula(part, (at,), shifts) for part in _PARTS]
    for first, second in itertools.combinations(dates[:MOST_COMPARED_DATES], 2):
        apart = schema.origins.get(second, 0) - schema.origins.get(first, 0)
        formulas.append(Formula("days_between", (second, first), (float(apart),)))
    return [each for each in formulas if _varies(each, table)]


def _varies(formula: Formula, table: _core.Table) -> bool:
    (values,) = Formulas([formula]).columns(table)
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def _zone_of(schema: Schema, X: Any, feature: int) -> dt.tzinfo:
    """That of the time nearest to 1970, which is no placeholder, in whatever order the rows are."""
    seconds = schema.encode(feature, schema.column_in(X, feature))
    row = int(np.nanargmin(np.abs(seconds + schema.origins.get(feature, 0))))
    source = as_source(X)
    cell = source.cell(row, schema.positions_in(source)[feature])
    if isinstance(cell, str):
        with contextlib.suppress(ValueError):  # such as after the word UTC
            cell = dt.datetime.fromisoformat(cell.strip())
    return getattr(cell, "tzinfo", None) or dt.UTC


def _shifts(zone: dt.tzinfo, origin: int) -> tuple[float, ...]:
    """From the engine's seconds to local ones. The model so needs no database of zones."""

    def offset(seconds: int) -> float:
        local = (_EPOCH + dt.timedelta(seconds=seconds)).astimezone(zone)
        return (local.utcoffset() or dt.timedelta()).total_seconds()

    shifts = [origin + offset(0)]
    for week in () if isinstance(zone, dt.timezone) else _WEEKS:
        if (later := origin + offset(week)) != shifts[-1]:
            before = range(week - _WEEKS.step, week + 1)
            at = bisect.bisect_left(before, True, key=lambda t: origin + offset(t) != shifts[-1])
            shifts += [float(before[at] - origin), later]
    return tuple(shifts)
