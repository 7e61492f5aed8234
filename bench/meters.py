"""Seconds, memory and test loss."""

import ctypes
import gc
import re
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import numpy as np

from bench.data import Rows

MOST_REPEATS = 50
NDCG_DEPTH = 10


def seconds_of(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def best_seconds(work: Callable[[], object], budget: float = 0.2) -> float:
    """The fastest of as many runs as fill `budget` seconds, so that only short work repeats."""
    runs = [seconds_of(work)]
    while sum(runs) < budget and len(runs) < MOST_REPEATS:
        runs.append(seconds_of(work))
    return min(runs)


class PeakMemory:
    """The highest resident size since this was made, beyond what was resident then."""

    def __init__(self) -> None:
        gc.collect()
        # Memory that is free but still resident would otherwise be reused unseen.
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        self._start = self._high_water_mark()

    def megabytes(self) -> float:
        return (self._high_water_mark() - self._start) / 1e6

    @staticmethod
    def _high_water_mark() -> int:
        (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        return int(kibibytes) * 1024


def usual_loss(test: Rows, predictions: np.ndarray, kind: str) -> float:
    """Log loss, root mean squared error, or 1 - NDCG@10."""
    predictions = np.asarray(predictions, float)
    if test.qid is not None:
        starts = np.flatnonzero(np.diff(test.qid)) + 1
        queries = zip(np.split(test.y, starts), np.split(predictions, starts), strict=True)
        return 1 - float(np.mean([ndcg(grades, scores) for grades, scores in queries]))
    if kind == "Regressor":
        return float(np.sqrt(np.mean((test.y - predictions) ** 2)))
    if test.y.ndim == 2:
        likelihoods = np.where(test.y, predictions, 1 - predictions)
    else:
        likelihoods = predictions[np.arange(len(test.y)), test.y]
    return float(-np.mean(np.log(np.maximum(likelihoods, 1e-15))))


def ndcg(grades: np.ndarray, scores: np.ndarray) -> float:
    def discounted_gain(key: np.ndarray) -> float:
        top = grades[np.argsort(-key, kind="stable")[:NDCG_DEPTH]].astype(float)
        return float(np.sum((2**top - 1) / np.log2(np.arange(len(top)) + 2)))

    ideal = discounted_gain(grades.astype(float))
    return discounted_gain(scores) / ideal if ideal > 0 else 1.0
