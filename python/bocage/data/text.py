"""Text that spells dates or numbers, as a CSV reader leaves it.

ISO dates have one meaning, and are read. "01/02/2024" and "1.234" have two, and are refused.
"""

import re
from collections.abc import Mapping

import numpy as np

from bocage.data.columns import Column, ColumnTypeError, Kind, count_codes, look_up

_NO_VALUE = ("", "NaT")
_ISO_DATE = re.compile(
    r"\s*(?P<local>(?:19|20)\d\d-(?:0[1-9]|1[0-2])"  # a month alone could be a code, in other years
    r"|\d{4}-(?:0[1-9]|1[0-2])-[0-3]\d(?P<time>[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)?)"
    r"(?(time) ?(?P<zone>Z|UTC|(?P<hours>[+-]\d\d)(?::?(?P<minutes>\d\d))?)?)\s*",
    re.ASCII,
)
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_ANY_DATE = re.compile(
    rf"\s*(?:[a-z]{{3,9}},? )?(?:{_DAY}([-/.]){_DAY}\1(?:(?:19|20)\d\d|(?<!\.\d\.)\d\d)"
    rf"|(?:1[6-9]|2[01])\d\d([-/.]){_DAY}\2{_DAY}"
    rf"|(?:{_DAY}[- /]?{_MONTH}|{_MONTH} {_DAY}(?:st|nd|rd|th)?),?[- /]?\d\d(?:\d\d)?)"
    r"(?:,?[T ]+\d\d?:\d\d.*)?\s*",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r"[-+\u2212($€£¥ ]*(?:\d+|(?P<marked>\d*[.,]\d+(?:e[-+]?\d+)?"
    r"|\d{1,3}(?:[,'\u00a0\u202f]\d{3})+(?:[.,]\d+)?"
    r"|\d{1,3}(?:[. ]\d{3})+[.,]\d\d?|\d{1,3}\.\d{3}\.\d{3}))[\s%€)]*",
    re.IGNORECASE,
)


def holds_dates(counts: Mapping[str, int]) -> bool:
    """Whether plain text, given as the rows of each value, is ISO dates and not categories.

    Text that is neither raises.
    """
    texts = [text for text in counts if text.strip() not in _NO_VALUE]
    rows = sum(map(counts.__getitem__, texts))

    def are_most(some: list[str]) -> bool:
        return 2 * sum(map(counts.__getitem__, some)) > rows

    if texts and all(map(_ISO_DATE.fullmatch, texts)):
        return True
    if are_most(list(filter(_ANY_DATE.fullmatch, texts))):
        example = min(text for text in texts if not _ISO_DATE.fullmatch(text))
        raise _refusal(f"dates as text, but {example!r} is not in ISO form", "dates")
    numbers = list(filter(None, map(_NUMBER.fullmatch, texts)))
    marked = [each.string for each in numbers if each["marked"]]
    # Amounts of which most are "0" still have a mark in most of their distinct values.
    if are_most([each.string for each in numbers]) and (
        are_most(marked) or 2 * len(marked) > len(texts)
    ):
        raise _refusal(f"numbers as text, such as {min(marked)!r}", "numbers")
    return False


def as_dates(column: Column) -> Column:
    """A column of ISO text as times, which are in UTC if they have a zone."""
    assert column.codes is not None
    texts = column.values.tolist()
    used = count_codes(column.codes, len(texts)) > 0
    used &= np.array([text.strip() not in _NO_VALUE for text in texts], dtype=bool)
    matches = [_iso_date(texts[at]) for at in np.flatnonzero(used)]
    zones = [each for each in matches if each["zone"]]
    if 0 < len(zones) < len(matches):
        raise ColumnTypeError(
            f"mixes times with a zone ({zones[0].string!r}) and without. Convert it to one type."
        )
    try:
        times = np.array([each["local"] for each in matches], dtype="datetime64")
    except ValueError as error:
        raise ColumnTypeError(f"holds a date that does not exist: {error}.") from None
    if zones:
        times = times - np.array(list(map(_minutes_ahead, zones)), dtype="timedelta64[m]")
    codes = look_up(np.where(used, np.cumsum(used) - 1, -1), column.codes)
    return Column(Kind.ZONED if zones else Kind.DATETIME, times, codes)


def _iso_date(text: str) -> re.Match[str]:
    if (match := _ISO_DATE.fullmatch(text)) is None:
        raise ColumnTypeError(
            f"held dates during fit but now holds text, such as {text!r}. Convert it to dates, or "
            "write them as in '2024-01-31'."
        )
    return match


def _minutes_ahead(time: re.Match[str]) -> int:
    hours = time["hours"] or "+0"
    return 60 * int(hours) + int(hours[0] + (time["minutes"] or "0"))


def _refusal(what: str, kind: str) -> ColumnTypeError:
    return ColumnTypeError(
        f"holds {what}. Convert it to {kind} or, if its values are categories, give it a "
        "categorical type, as astype('category') does."
    )
