"""From the seconds that the engine sees to the dates and durations that people read."""

from datetime import timedelta

import numpy as np

from bocage.data import Kind

TIME_KINDS = (Kind.DATETIME, Kind.ZONED, Kind.DURATION)
_MICROSECONDS = 10**6


def time_texts(seconds: np.ndarray, kind: Kind) -> list[str]:
    """Such as "2024-01-31", "2024-01-31 08:30:00 UTC" or "2 days, 1:00:00". All are finite."""
    if kind is Kind.DURATION:
        return ["-" * (each < 0) + str(timedelta(seconds=abs(each))) for each in seconds.tolist()]
    whole = np.floor(seconds)
    ticks = whole.astype(np.int64) * _MICROSECONDS
    ticks += np.round((seconds - whole) * _MICROSECONDS).astype(np.int64)
    texts = np.datetime_as_string(ticks.view("M8[us]")).tolist()
    texts = [text.replace("T", " ").removesuffix(".000000") for text in texts]
    if kind is Kind.ZONED:
        return [f"{text} UTC" for text in texts]
    return [text.removesuffix(" 00:00:00") for text in texts]
