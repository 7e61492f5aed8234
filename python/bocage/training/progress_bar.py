"""What `verbose=1` shows."""

from bocage.callbacks import EvalResult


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

    def close(self) -> None:
        self._bar.close()
