"""Text that spells dates or numbers, as a CSV or JSON reader leaves it.

ISO dates have one meaning, and are read. "01/02/2024" and "1.234" have two, and are refused.
"""

import re
from collections.abc import Mapping
from decimal import Decimal

import numpy as np

from bocage.data.columns import Column, ColumnTypeError, Kind, count_codes, look_up

_NO_VALUE = ("", "NaT")
_ISO_DATE = re.compile(
    r"\s*(?P<local>(?:19|20)\d\d-(?:0[1-9]|1[0-2])"  # a month alone could be a code, in other years
    r"|\d{4}-(?:0[1-9]|1[0-2])-[0-3]\d(?P<time>[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)?)"
    r"(?(time) ?(?P<zone>Z|UTC|(?P<hours>[+-]\d\d)(?::?(?P<minutes>\d\d))?)?)\s*",
    re.ASCII,
)
_CLOCK = re.compile(
    r"(?P<hours>[01]\d|2[0-3]):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?"
)
# Years and months have no fixed length, so they are left out.
_ISO_DURATION = re.compile(
    r"(?P<minus>-)?P(?=.)(?:(?P<weeks>\d+)W)?(?:(?P<days>-?\d+)D)?"
    r"(?:T(?=.)(?:(?P<hours>\d+)H)?(?:(?P<minutes>\d+)M)?(?:(?P<seconds>\d+(?:\.\d+)?)S)?)?"
)
_SECONDS_IN = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_YEAR = r"(?:1[6-9]|2[01])\d\d"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_ANY_DATE = re.compile(
    rf"\s*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:{_DAY}([-/.] ?){_DAY}\1(?:{_YEAR}|(?<!\.\d\.)\d\d)"  # but not the version 4.1.10
    rf"|{_YEAR}([-/.] ?)(?:{_DAY}|{_MONTH})\2{_DAY}"
    rf"|{_YEAR}(?:0[1-9]|1[0-2])(?=\d\d){_DAY}"
    rf"|(?:{_DAY}\.?[- /]?{_MONTH}|{_MONTH} +{_DAY}(?:st|nd|rd|th)?)(?:,?[- /]?\d\d(?:\d\d)?)?)"
    r"(?:,?[T :]+\d\d?(?:\W.*)?)?\s*",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r"[-+\u2212($€£¥₹ ]*(?:\d+|(?P<decimal>\d*[.,]\d+(?:e[-+]?\d+)?)"
    r"|(?P<grouped>\d{1,3}(?:[,'\u00a0\u202f]\d\d\d?)+(?:[.,]\d+)?"
    r"|\d{1,3}(?:[. ]\d{3})+[.,]\d\d?|\d{1,3}(?:\.\d{3}){2,}|\d{1,3}(?: \d{3}){2,}))[\s%€)]*",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"\D*\d{1,3}(?:,\d{3})+\D*")
_ADDRESS = re.compile(r"(?:(?:[01]?\d?\d|2[0-4]\d|25[0-5])\.){4}")
_CODE = re.compile(r"[A-Z]\d{2,}(?:\.\d+)?|0\d\d\.\d+")  # as ICD-9 has among its numbers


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
    numbers = [each for each in map(_NUMBER.fullmatch, texts) if each]
    marked = [each.string for each in numbers if each["decimal"] or each["grouped"]]
    marked = [text for text in marked if not _ADDRESS.fullmatch(f"{text}.")]
    # Most amounts may be "0", or under a thousand, and so have no mark.
    are_amounts = (
        are_most(marked) or 2 * len(marked) > len(texts) or any(map(_THOUSANDS.fullmatch, marked))
    )
    are_numbers = are_amounts and are_most([each.string for each in numbers])
    if are_numbers and not any(map(_CODE.fullmatch, texts)):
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
    spelt = [each["local"] for each in matches]
    if spelt and not "1678" <= min(spelt) <= max(spelt) < "2262":  # where nanoseconds would wrap
        spelt = [text[: len("2024-01-31T08:00:00.123456")] for text in spelt]
    try:
        times = np.array(spelt, dtype="datetime64")
    except ValueError as error:
        raise ColumnTypeError(f"holds a date that does not exist: {error}.") from None
    if zones:
        times = times - np.array(list(map(_minutes_ahead, zones)), dtype="timedelta64[m]")
    codes = look_up(np.where(used, np.cumsum(used) - 1, -1), column.codes)
    return Column(Kind.ZONED if zones else Kind.DATETIME, times, codes)


def as_durations(column: Column) -> Column:
    """A column of text such as "P2DT1H" or "08:30:00", as JSON holds durations and times of day."""
    assert column.codes is not None
    used = count_codes(column.codes, len(column.values)) > 0
    durations = np.array(list(map(_duration, column.values[used].tolist())), dtype="m8")
    return Column(Kind.DURATION, durations, look_up(np.cumsum(used) - 1, column.codes))


def _duration(text: str) -> np.timedelta64:
    if text.strip() in _NO_VALUE:
        return np.timedelta64("NaT", "us")
    if match := _ISO_DURATION.fullmatch(text) or _CLOCK.fullmatch(text):
        parts = match.groupdict()
        terms = (Decimal(parts.get(unit) or 0) * size for unit, size in _SECONDS_IN.items())
        seconds = sum(terms, Decimal())
        if abs(seconds) < 2**43:  # microseconds fit in 64 bits
            return np.timedelta64(
                round(seconds * (-(10**6) if parts.get("minus") else 10**6)), "us"
            )
    raise ColumnTypeError(
        f"held durations during fit but now holds text, such as {text!r}. Convert it to durations, "
        "or write them as in 'P2DT1H30M' or '01:30:00'."
    )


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
