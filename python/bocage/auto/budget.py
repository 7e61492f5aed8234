"""Sharing a fit's threads and time between boosters, which scale best side by side."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from time import monotonic
from typing import TypeVar

from bocage.training.boosting.stopping import Clock

Job = TypeVar("Job")
Result = TypeVar("Result")


class Budget:
    """The threads and the time of one fit."""

    def __init__(self, threads: int, time_limit: float | None) -> None:
        self.threads = threads
        self._time_limit = time_limit
        self._started = monotonic()
        self._cancelled = threading.Event()

    def seconds_until(self, share: float) -> float:
        """The time left until `share` of the limit has passed."""
        if self._time_limit is None:
            return float("inf")
        return self._started + share * self._time_limit - monotonic()

    def map(
        self, work: Callable[[Job, int, Clock], Result], jobs: Sequence[Job], until: float
    ) -> list[Result]:
        """``work(job, threads, clock)`` for each job, by the share `until` of the time limit."""
        at_once = min(self.threads, len(jobs))

        def run(index: int) -> Result:
            turns_left = -((index - len(jobs)) // at_once)
            clock = _CancellableClock(self.seconds_until(until) / turns_left, self._cancelled)
            return work(jobs[index], self.threads // at_once, clock)

        if at_once <= 1:
            return list(map(run, range(len(jobs))))
        with ThreadPoolExecutor(at_once) as pool:
            try:
                futures = [pool.submit(run, index) for index in range(len(jobs))]
                for future in as_completed(futures):
                    future.result()
            except BaseException:  # Ctrl-C reaches only this thread, and an error only its own
                self._cancelled.set()
                pool.shutdown(cancel_futures=True)
                raise
        return [future.result() for future in futures]


class _CancellableClock(Clock):
    def __init__(self, limit: float, cancelled: threading.Event) -> None:
        super().__init__(limit)
        self._cancelled = cancelled

    def is_up(self) -> bool:
        return self._cancelled.is_set() or super().is_up()
