"""What AutoBoost shows under `verbose=1`: one bar for all its boosters, and then what it chose."""

import threading
from typing import Self

from bocage.training.progress_bar import ProgressBar

_STEPS = 100


class Progress:
    """`done` runs from 0 to `total`. Any thread may advance it."""

    def __init__(self, is_shown: bool, total: float) -> None:
        self.done = 0.0
        self._total = total
        self._bar = ProgressBar(_STEPS, "step", "AutoBoost") if is_shown else None
        self._steps = 0
        self._lines: list[str] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self.advance(self._total - self.done)
        if self._bar:
            self._bar.close()
            print(*self._lines, sep="\n")

    def advance(self, amount: float) -> None:
        with self._lock:
            self.done += max(amount, 0)
            steps = min(round(_STEPS * self.done / self._total), _STEPS)
            if self._bar and steps > self._steps:
                self._bar.advance(steps=steps - self._steps)
            self._steps = steps

    def say(self, line: str) -> None:
        """It is printed at the end, since it would break the bar in two."""
        self._lines.append(line)
