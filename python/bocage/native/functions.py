"""Objectives and metrics in the native signature: a function of (predictions, data set)."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from bocage.callbacks import EvalResult
from bocage.native.learner import Derivatives
from bocage.training.boosting.settings import as_list
from bocage.training.boosting.user_functions import is_maximised_by_name


def derivatives_of(
    objective: Callable[..., Any] | None, data: Any, order: Any
) -> Derivatives | None:
    """A native objective on `data`. Flat derivatives of several outputs are laid out in `order`."""
    if objective is None:
        return None

    def derivatives(scores: np.ndarray) -> Any:
        answer = objective(scores, data)
        if not isinstance(answer, tuple | list):
            return answer
        arrays = map(np.asarray, answer)
        return [
            part.reshape(scores.shape, order=order) if part.shape == (scores.size,) else part
            for part in arrays
        ]

    return derivatives


def split_metrics(metrics: Any) -> tuple[list[Any], list[Any]]:
    """Native functions, and those of scikit-learn, which take the targets first."""
    given = [metric for metric in as_list(metrics) if metric is not None]
    for metric in given:
        if not callable(metric):
            raise TypeError(
                f"A custom metric must be a function, not {metric!r}. Name built-in ones in the "
                "parameters."
            )
    theirs = [metric for metric in given if _is_sklearns(metric)]
    return [metric for metric in given if metric not in theirs], theirs


def _is_sklearns(metric: Any) -> bool:
    inner = getattr(metric, "func", metric)  # of a functools.partial
    return str(getattr(inner, "__module__", "")).startswith("sklearn.")


def custom_results(
    metrics: Iterable[Callable[..., Any]], predict: Callable[[], np.ndarray], data: Any, name: str
) -> Iterator[EvalResult]:
    """What native metrics make of the predictions for the data set `data`, called `name`."""
    for metric in metrics:
        answer = metric(predict(), data)
        for item in answer if isinstance(answer, list) else [answer]:
            match item:
                case (str(label), value, maximize):
                    yield EvalResult(name, label, float(value), bool(maximize))
                case (str(label), value):
                    yield EvalResult(name, label, float(value), is_maximised_by_name(label))
                case _:
                    raise ValueError(
                        "A custom metric must return (name, value), (name, value, "
                        f"higher_is_better), or a list of those; got {item!r}."
                    )
