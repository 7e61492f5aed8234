"""Survival targets, from the forms in which people hold them to bounds on each event's time.

An event that was seen has equal bounds. A right-censored one has an upper bound of infinity, and
a left-censored one a lower bound of 0.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bocage.data.targets import TimeForm, finite_numbers, read_rows

_KEEP_CENSORED = "A censored row needs the time for which it was watched."
_EVENT_WORDS = ("event", "status", "observed")
_MEANS_NO_EVENT = re.compile(r"(?<!un)censor|(?<![a-z])(alive|active|survived|retained)")
_FORMS = (
    "Pass a structured array or a frame with the two columns (event, time), where event is true "
    "or 1 if it was seen, or with columns named lower and upper."
)


def as_bounds(lower: ArrayLike, upper: ArrayLike) -> np.ndarray:
    """A structured array that `read_times` reads as bounds."""
    return _structured(lower=np.asarray(lower, np.float64), upper=np.asarray(upper, np.float64))


def read_times(y: Any, name: str, signed: bool = False) -> tuple[np.ndarray, TimeForm]:
    """The bounds, of shape (rows, 2). With `signed`, a lone time of 0 or less is censored."""
    columns = _columns(y, name)
    if len(columns) == 1:
        times = finite_numbers(columns.popitem()[1], name)
        if signed:
            return _right_censored(times > 0, np.abs(times), name), "signed"
        return _right_censored(np.ones(len(times), bool), times, name), "events"
    if len(columns) != 2:
        raise ValueError(f"{name} has {len(columns)} columns. {_FORMS}")
    lower, upper = (_named(columns, word) for word in ("lower", "upper"))
    first, second = columns.values()
    if lower is not None and upper is not None:
        return _between(columns[lower], columns[upper], name), "bounds"
    if second.dtype.kind == "f" and np.isposinf(second).any() and not _is_flag(first):
        return _between(first, second, name), "bounds"
    events = columns.pop(_event_column(columns, name))
    (times,) = columns.values()
    flags = finite_numbers(events, f"The event of {name}")
    _refuse(flags * (flags - 1) != 0, flags, f"The event of {name}", "It must be 0 or 1.")
    subject = f"The time of {name}"
    if times.dtype.kind == "f":
        _refuse(~np.isfinite(times) & (flags == 0), times, subject, _KEEP_CENSORED)
    return _right_censored(flags == 1, finite_numbers(times, subject), name), "events"


def in_form(bounds: np.ndarray, form: TimeForm) -> np.ndarray:
    """The inverse of `read_times`."""
    lower, upper = bounds.T
    if form == "signed":
        return np.where(lower == upper, lower, -lower)
    return (
        as_bounds(lower, upper)
        if form == "bounds"
        else _structured(event=lower == upper, time=lower)
    )


def _structured(**fields: np.ndarray) -> np.ndarray:
    return np.asarray(np.rec.fromarrays(list(fields.values()), names=list(fields)))  # type: ignore[call-overload]


def _columns(y: Any, name: str) -> dict[Any, np.ndarray]:
    """By name, or else by position."""
    if hasattr(y, "columns"):
        labels = getattr(y, "column_names", y.columns)
        return {label: np.asarray(y[label]) for label in labels}
    array = read_rows(y, name)
    if array.dtype.names:
        return {label: array[label] for label in array.dtype.names}
    return dict(enumerate(np.atleast_2d(array.T)))


def _named(columns: dict[Any, np.ndarray], *words: str) -> Any:
    """The one label that contains any of `words`, or None."""
    found = [label for label in columns if any(word in str(label).lower() for word in words)]
    return found[0] if len(found) == 1 else None


def _is_flag(values: np.ndarray) -> bool:
    return set(values[:64].tolist()) <= {0, 1} and set(values.tolist()) <= {0, 1}


def _event_column(columns: dict[Any, np.ndarray], name: str) -> Any:
    """The column of booleans, or of zeros and ones, or the one whose name says so."""
    booleans = [label for label, values in columns.items() if values.dtype == bool]
    flags = booleans or [label for label, values in columns.items() if _is_flag(values)]
    label = flags[0] if len(flags) == 1 else _named(columns, *_EVENT_WORDS)
    if label is None and not flags:
        raise ValueError(
            f"Neither column of {name} holds only 0 and 1, so neither is the event. {_FORMS}"
        )
    label = flags[0] if label is None else label
    if _MEANS_NO_EVENT.search(str(label).lower()) and _named(columns, *_EVENT_WORDS) != label:
        raise ValueError(
            f"The column {label!r} of {name} seems to mark censored rows. Pass a column named "
            "event instead, which is true or 1 where the event was seen."
        )
    return label


def _right_censored(is_seen: np.ndarray, times: np.ndarray, name: str) -> np.ndarray:
    _refuse(times < 0, times, f"The time of {name}", f"A time cannot be negative. {_FORMS}")
    return np.column_stack([times, np.where(is_seen, times, np.inf)]) + 0.0  # and never -0


def _between(lower: np.ndarray, upper: np.ndarray, name: str) -> np.ndarray:
    if upper.dtype.kind == "f":
        advice = "Where the event has not been seen, it must be infinity."
        _refuse(np.isnan(upper), upper, f"The upper bound of {name}", advice)
    is_endless = upper == np.inf
    lower = finite_numbers(np.where(lower == -np.inf, 0, lower), f"The lower bound of {name}")
    upper = finite_numbers(np.where(is_endless, lower, upper), f"The upper bound of {name}")
    _refuse(lower < 0, lower, f"The lower bound of {name}", "A time cannot be negative.")
    _refuse(upper < lower, upper, f"The upper bound of {name}", "It is below the lower bound.")
    return np.column_stack([lower, np.where(is_endless, np.inf, upper)]) + 0.0


def _refuse(is_wrong: np.ndarray, values: np.ndarray, subject: str, reason: str) -> None:
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise ValueError(f"{subject} is {values[row]:g} in row {row}. {reason}")
