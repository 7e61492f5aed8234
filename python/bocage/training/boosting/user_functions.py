"""Losses and metrics written in Python, in LightGBM's style or in XGBoost's."""

import inspect
import re
from collections.abc import Callable, Iterator
from itertools import count, pairwise
from typing import Any

import numpy as np

from bocage.data.labels import Classes, encode_labels
from bocage.data.targets import Examples, query_starts, scaled_weights
from bocage.data.times import in_form
from bocage.support.ranks import SOLO, Ranks

_MAXIMISED_NAMES = ("auc", "aucpr", "map", "ndcg")


class UserRows:
    """One data set, as a user's loss or metric sees it. A class is its position in `classes_`.

    A loss sees its own rank's rows. A metric cannot be put together from parts, so it sees those
    of all `ranks`.
    """

    def __init__(self, rows: Examples, classes: Classes | None, ranks: Ranks = SOLO) -> None:
        y = rows.y if classes is None else encode_labels(rows.y, classes)
        self.y = ranks.joined(np.array(y, dtype=np.float64))
        if rows.time_form:
            self.y = in_form(self.y, rows.time_form)
        self.classes = classes
        self.weights = self.group = None
        if rows.weights is not None:
            self.weights = ranks.joined(np.array(scaled_weights(rows.weights, rows.ranks)))
        if rows.qid is not None:
            self.group = ranks.joined(np.diff(query_starts(rows.qid)))


class UserFunction:
    """A function of (y, predictions), which may also ask for weights and query sizes.

    LightGBM passes those as a third and a fourth argument, and XGBoost as `sample_weight`.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        parameters = inspect.signature(function).parameters
        self._by_keyword = "sample_weight" in parameters
        self._extra_arguments = sum(
            each.kind is each.POSITIONAL_OR_KEYWORD
            and (each.default is each.empty or each.name in ("weight", "weights", "group"))
            for each in list(parameters.values())[2:4]
        )
        self.takes_group = self._extra_arguments == 2 and not self._by_keyword
        self.takes_weights = self._by_keyword or self._extra_arguments > 0

    def __call__(self, y: np.ndarray, predictions: np.ndarray, weights: Any, group: Any) -> Any:
        if self._by_keyword:
            return self._function(y, predictions, sample_weight=weights)
        return self._function(y, predictions, *(weights, group)[: self._extra_arguments])


def by_row(planes: np.ndarray) -> np.ndarray:
    """A copy of the engine's [output][row], as (rows,) or (rows, outputs)."""
    return np.array(planes[0] if len(planes) == 1 else planes.T)


def custom_derivatives(function: Callable[..., Any], rows: UserRows) -> Callable[..., Any]:
    """A user's loss, in the form that the engine calls."""
    user = UserFunction(function)
    weighted = derivatives_by_row(lambda raw: user(rows.y.copy(), raw, rows.weights, rows.group))
    if not user.takes_weights or rows.weights is None:
        return weighted
    # The engine applies the weights, so it must not get them twice.
    return lambda scores: tuple(part / rows.weights for part in weighted(scores))


def derivatives_by_row(function: Callable[[np.ndarray], Any]) -> Callable[..., Any]:
    """The same for a function of the raw scores alone, as (rows,) or (rows, outputs)."""
    calls = count()

    def derivatives(scores: np.ndarray) -> tuple[np.ndarray, ...]:
        raw = by_row(scores)
        answer = function(raw)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise ValueError("A loss function must return two arrays: gradients and hessians.")
        planes = tuple(_as_planes(part, raw.shape) for part in answer)
        if next(calls) == 0 and planes[0].any() and (planes[1] <= 0).all():
            raise ValueError(
                "The loss function returned no hessian above 0, so nothing would be learned. "
                "Return hessians of 1 where the loss has no curvature."
            )
        return planes

    return derivatives


def _as_planes(derivatives: Any, shape: tuple[int, ...]) -> np.ndarray:
    array = np.asarray(derivatives, dtype=np.float64)
    if array.shape not in (shape, (*shape, 1), ()):
        raise ValueError(
            f"The loss function was given scores of shape {shape}, and must return derivatives of "
            f"that shape; got {array.shape}."
        )
    array = np.full(shape, array) if array.ndim == 0 else array
    return np.ascontiguousarray(array.reshape(shape[0], -1).T)


def is_sklearn_gain(name: str) -> bool:
    """Whether higher is better for the function of this name in `sklearn.metrics`."""
    return name.endswith("_score") or name == "matthews_corrcoef"


def is_maximised_by_name(name: str) -> bool:
    """Whether higher is better for a user's metric that does not say."""
    return re.split("[_@-]", name.lower())[0] in _MAXIMISED_NAMES


class UserMetric:
    """A function that returns a number, (name, value, higher is better), or a list of those.

    With `by_query`, it is given a ranker's queries one at a time, as in XGBoost.
    """

    def __init__(self, function: Callable[..., Any], by_query: bool) -> None:
        self._call = UserFunction(function)
        inner = getattr(function, "func", function)  # of a functools.partial
        self._name: str = getattr(inner, "__name__", type(inner).__name__)
        self._is_sklearn = str(getattr(inner, "__module__", "")).startswith("sklearn.")
        self._maximize = is_maximised_by_name(self._name) or (
            self._is_sklearn and is_sklearn_gain(self._name)
        )
        self._is_of_queries = self._is_sklearn and "dcg" in self._name
        self._by_query = (by_query or self._is_of_queries) and not self._call.takes_group

    def __call__(
        self, rows: UserRows, predictions: np.ndarray
    ) -> Iterator[tuple[str, float, bool]]:
        if self._by_query and rows.group is not None:
            answer = self._mean_over_queries(rows, rows.group, predictions)
        else:
            answer = self._call(rows.y.copy(), predictions, rows.weights, rows.group)
        for item in answer if isinstance(answer, list) else [answer]:
            match item:
                case (str(name), value, maximize):
                    yield name, float(value), bool(maximize)
                case _ if not isinstance(item, tuple | str | None) and np.ndim(item) == 0:
                    yield self._name, float(item), self._maximize
                case _:
                    raise ValueError(
                        f"The metric {self._name!r} must return a number to minimise, or (name, "
                        f"value, higher_is_better); got {item!r}."
                    )

    def _mean_over_queries(self, rows: UserRows, sizes: np.ndarray, scores: np.ndarray) -> Any:
        """A query of one row has no order to judge, and is left out."""
        queries = [slice(*ends) for ends in pairwise([0, *np.cumsum(sizes)]) if np.ptp(ends) > 1]
        # scikit-learn's measures of ranking take a row for each query.
        shape = (1, -1) if self._is_of_queries else (-1,)
        values = [
            self._call(
                rows.y[query].reshape(shape).copy(), scores[query].reshape(shape), None, None
            )
            for query in queries
        ]
        weights = rows.weights
        means = None if weights is None else [weights[query].mean() for query in queries]
        return np.average(values, weights=means)
