"""Sharing a fit's threads and time between boosters, which scale best side by side."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from time import monotonic
from typing import TypeVar

from bocage.auto.progress import Progress
from bocage.training.boosting.stopping import Clock

Job = TypeVar("Job")
Result = TypeVar("Result")


class Budget:
    """The threads and the time of one fit."""

    def __init__(self, threads: int, time_limit: float | None, progress: Progress) -> None:
        self.threads = threads
        self._time_limit = time_limit
        self._progress = progress
        self._started = monotonic()
        self._cancelled = threading.Event()

    def seconds_until(self, share: float) -> float:
        """The time left until `share` of the limit has passed."""
        if self._time_limit is None:
            return float("inf")
        return self._started + share * self._time_limit - monotonic()

    def map(
        self,
        work: Callable[[Job, int, Clock], Result],
        jobs: Sequence[Job],
        until: float,
        rounds: int = 1,
    ) -> list[Result]:
        """``work(job, threads, clock)`` for each job, by the share `until` of the fit.

        The jobs take at most `rounds` together.
        """
        at_once = min(self.threads, len(jobs))
        count_round = partial(
            self._progress.advance, (until - self._progress.done) / max(rounds, 1)
        )

        def run(index: int) -> Result:
            turns_left = -((index - len(jobs)) // at_once)
            seconds = self.seconds_until(until) / turns_left
            clock = _JobClock(seconds, self._cancelled, count_round)
            return work(jobs[index], self.threads // at_once, clock)

        numbers = range(len(jobs))
        results = self._side_by_side(run, numbers, at_once) if at_once > 1 else [*map(run, numbers)]
        self._progress.advance(until - self._progress.done)
        return results

    def _side_by_side(
        self, run: Callable[[int], Result], numbers: range, at_once: int
    ) -> list[Result]:
        with ThreadPoolExecutor(at_once) as pool:
            try:
                futures = [pool.submit(run, index) for index in numbers]
                for future in as_completed(futures):
                    future.result()
            except BaseException:  # Ctrl-C reaches only this thread, and an error only its own
                self._cancelled.set()
                pool.shutdown(cancel_futures=True)
                raise
        return [future.result() for future in futures]


class _JobClock(Clock):
    """A booster asks it after every round."""

    def __init__(
        self, limit: float, cancelled: threading.Event, count_round: Callable[[], None]
    ) -> None:
        super().__init__(limit)
        self._cancelled = cancelled
        self._count_round = count_round

    def is_up(self) -> bool:
        self._count_round()
        return self._cancelled.is_set() or super().is_up()
