"""How a table differs from the profile of a model's training data, column by column."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bocage.data import Schema
from bocage.data.profile import MARKS, count_levels, count_tails
from bocage.model.drift_report import ColumnDrift, DriftReport, Share
from bocage.model.times import TIME_KINDS, time_texts

#: The relative entropy of a change that matters: 50% to 60%, 1% to 4%, or next to none to 0.5%.
_LEAST_DIVERGENCE = 0.02
#: Chance is to raise an alarm, in any column, less than once in this many checks.
_CHECKS_PER_ALARM = 100
_SHARES_PER_COLUMN = 10


class _Comparison(NamedTuple):
    """`found` of `rows` now, against `training_found` of `training_rows`."""

    found: int
    rows: int
    training_found: int
    training_rows: int
    allowance: float = 0.5  # rows that new data is expected to have beyond the training count

    def share(self, least_evidence: float, only_a_rise: bool = False) -> Share:
        now = self.found / max(self.rows, 1)
        # Never 0 or 1, since the training rows cannot show that something never happens.
        expected = min(self.training_found + self.allowance, self.training_rows + 0.5)
        expected /= self.training_rows + 1
        # Both sides are samples, so this is the log likelihood ratio of two shares against one.
        sides = (now, self.rows), (expected, self.training_rows + 1)
        pooled = sum(share * rows for share, rows in sides) / sum(rows for _, rows in sides)
        drifted = _divergence(now, expected) > _LEAST_DIVERGENCE and (
            sum(rows * _divergence(share, pooled) for share, rows in sides) > least_evidence
        )
        training = self.training_found / max(self.training_rows, 1)
        return Share(now, training, drifted and (now > expected or not only_a_rise))


def _divergence(share: float, expected: float) -> float:
    pairs = (share, expected), (1 - share, 1 - expected)
    return sum(p * math.log(p / q) for p, q in pairs if p > 0)


def drift_report(schema: Schema, profile: Mapping[str, Any], X: Any, threads: int) -> DriftReport:
    """Compare X with `profile`, as `Profile.saved` gives it."""
    table = schema.telling_unseen.table(X)
    if table.rows == 0:
        raise ValueError("X has no rows to check.")
    columns = profile["columns"]
    missing = table.census(columns, threads)[0].astype(np.int64)
    present = table.rows - missing
    outside = count_tails(table, columns, profile["range"], present, threads).sum(axis=1)
    marks = profile.get("marks", np.empty((len(columns), 0)))
    tails = count_tails(table, columns, marks, present, threads)
    by_level = count_levels(table, {at: schema.levels[at] for at in profile["levels"]}, threads)
    # By Chernoff's bound, chance gives a share this much evidence once in e to the power of it.
    least = math.log(_CHECKS_PER_ALARM * _SHARES_PER_COLUMN * max(len(columns), 1))

    def numbers(place: int, column: int) -> ColumnDrift:
        rows, count = profile["rows"], int(min(outside[place], present[place]))
        shifts = {
            _tail_name(schema, column, number, mark): _Comparison(
                int(tails[place, number]),
                int(present[place]),
                int(profile["tails"][place, number]),
                int(profile["sampled"][place]),
            )
            for number, mark in enumerate(marks[place].tolist())
        }
        gaps = _Comparison(int(missing[place]), table.rows, int(profile["missing"][place]), rows)
        # Of n + 1 values in random order, the last is the lowest or the highest 2 in n + 1 times.
        beyond = _Comparison(
            count, table.rows, 0, rows, 2 * rows / (rows - gaps.training_found + 1)
        )
        return ColumnDrift(
            gaps.share(least), None, beyond.share(least, only_a_rise=True), *_largest(shifts, least)
        )

    names = schema.feature_labels
    found = {
        names[column]: numbers(place, column)
        if column not in by_level
        else _categories(schema, column, by_level[column], table.rows, profile, least)
        for place, column in enumerate(columns.tolist())
    }
    return DriftReport(table.rows, profile["rows"], found)


def _categories(
    schema: Schema,
    column: int,
    counts: np.ndarray,
    batch_rows: int,
    profile: Mapping[str, Any],
    least: float,
) -> ColumnDrift:
    then, rows = profile["levels"][column], profile["rows"]
    known, unseen = int(counts[:-1].sum()), int(counts[-1])
    common = schema.levels[column][then["codes"]].tolist()
    if schema.kinds.get(column) in TIME_KINDS:
        common = time_texts(np.array(common, dtype=np.float64), schema.kinds[column])
    shifts = {
        f"is {level!r}": _Comparison(int(counts[code]), known, count, then["known"])
        for level, code, count in zip(common, then["codes"], then["rows"], strict=True)
    }
    gaps = _Comparison(
        batch_rows - known - unseen, batch_rows, rows - then["known"] - then["unseen"], rows
    )
    new = _Comparison(unseen, batch_rows, then["unseen"], rows, then["further"] + 0.5)
    return ColumnDrift(
        gaps.share(least), new.share(least, only_a_rise=True), None, *_largest(shifts, least)
    )


def _largest(shifts: Mapping[str, _Comparison], least: float) -> tuple[Share | None, str | None]:
    shares = [
        (each.share(least), name)
        for name, each in shifts.items()
        if each.rows and each.training_rows
    ]
    if not shares:
        return None, None
    return max(shares, key=lambda pair: (pair[0].drifted, abs(pair[0].now - pair[0].training)))


def _tail_name(schema: Schema, column: int, number: int, mark: float) -> str:
    value, kind = mark + schema.origins.get(column, 0), schema.kinds.get(column)
    if kind is not None and kind in TIME_KINDS:
        (text,) = time_texts(np.array([value]), kind)
    else:
        text = f"{value:,.0f}" if 1e4 <= abs(value) < 1e20 else f"{value:.4g}"
    return f"{'below' if number < len(MARKS) // 2 else 'above'} {text}"
