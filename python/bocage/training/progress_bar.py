"""What `verbose=1` shows."""

from bocage.callbacks import EvalResult

INTERRUPTED = "Interrupted"
_WITHOUT_TIME_LEFT = "{desc}: {n_fmt}/{total_fmt} {unit}s [{elapsed}{postfix}]"


class ProgressBar:
    """Rounds or trees done, time left and the deciding metric, in a terminal or a notebook."""

    def __init__(self, total: int, unit: str = "round", title: str = "Boosting") -> None:
        # Not tqdm.auto: its notebook bar needs widgets, and the text one works everywhere.
        from tqdm import tqdm

        self._bar = tqdm(total=total, unit=unit, desc=title)

    def advance(self, result: EvalResult | None = None, steps: int = 1) -> None:
        if result is not None:
            text = f"{result.dataset_name} {result.metric_name}={result.metric_value:.5g}"
            self._bar.set_postfix_str(text, refresh=False)
        self._bar.update(steps)

    def close(self, why: str = INTERRUPTED) -> None:
        """If steps remain, a line that says `why` replaces the bar, which would look stuck."""
        if self._bar.n < self._bar.total:
            self._bar.desc, self._bar.bar_format = why, _WITHOUT_TIME_LEFT
        self._bar.close()
