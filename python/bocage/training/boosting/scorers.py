"""scikit-learn's scorers as validation metrics, and those of its metrics that judge labels."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bocage.data.labels import Classes
from bocage.model.class_answers import class_probabilities, likeliest_labels
from bocage.support.libraries import Deferred
from bocage.training.boosting.user_functions import UserRows, is_sklearn_gain

_metrics, _utils = Deferred("sklearn.metrics"), Deferred("sklearn.utils")
_MODULES_FOR_LABELS = ("sklearn.metrics._classification", "sklearn.metrics.cluster")


class Scorer:
    """Calls a scorer with a stand-in for the estimator, which already holds its answers."""

    def __init__(
        self, label: str, scorer: Callable[..., float], maximize: bool, by_position: bool = False
    ) -> None:
        """With `by_position` the scorer sees a class as its position, and not as its label."""
        self.label = label
        self._scorer, self._maximize, self._by_position = scorer, maximize, by_position

    def __call__(
        self, rows: UserRows, raw: np.ndarray, linked: np.ndarray
    ) -> Iterator[tuple[str, float, bool]]:
        """The scores have the shape (rows, outputs)."""
        classes, y = rows.classes, rows.y
        if isinstance(classes, list):
            classes = [np.arange(2)] * len(classes)
        elif classes is not None:
            classes = np.arange(len(classes)) if self._by_position else classes
            y = classes[y.astype(np.intp)]
        weights = {} if rows.weights is None else {"sample_weight": rows.weights}
        value = self._scorer(_Answered(classes, raw, linked), raw, y, **weights)
        yield self.label, float(value), self._maximize


def named_scorer(name: str) -> Scorer | None:
    """The scorer of scikit-learn's that has this name, if any does."""
    is_known = name in _metrics.get_scorer_names()
    return Scorer(name, _metrics.get_scorer(name), True) if is_known else None


def as_scorer(function: Any) -> Scorer | None:
    """None for a function that takes the predictions as they are, such as probabilities."""
    if type(function).__module__ == "sklearn.metrics._scorer":
        name = getattr(getattr(function, "_score_func", None), "__name__", "score")
        return Scorer(f"neg_{name}" if getattr(function, "_sign", 1) < 0 else name, function, True)
    inner = function.func if isinstance(function, functools.partial) else function
    if not str(getattr(inner, "__module__", "")).startswith(_MODULES_FOR_LABELS):
        return None
    second = list(inspect.signature(inner).parameters)[1]
    if second not in ("y_pred", "y2", "labels_pred") or "log_loss" in inner.__name__:
        return None
    names_labels = {"pos_label", "labels"} & getattr(function, "keywords", {}).keys()
    scorer = _metrics.make_scorer(function)
    return Scorer(inner.__name__, scorer, is_sklearn_gain(inner.__name__), not names_labels)


class _Answered:
    """As much of a fitted estimator as a scorer uses."""

    def __init__(self, classes: Classes | None, raw: np.ndarray, linked: np.ndarray) -> None:
        self._classes, self._raw, self._linked = classes, raw, linked
        if isinstance(classes, np.ndarray) and linked.shape[1] == 1:
            self._linked = np.hstack([1 - linked, linked])
        self.classes_ = np.arange(len(classes)) if isinstance(classes, list) else classes

    def __sklearn_tags__(self) -> Any:
        kind = "regressor" if self._classes is None else "classifier"
        return _utils.Tags(estimator_type=kind, target_tags=_utils.TargetTags(required=True))

    def predict(self, X: Any) -> np.ndarray:
        if self._classes is None:
            return _flat(self._linked)
        return likeliest_labels(self._classes, self._linked)

    def predict_proba(self, X: Any) -> Any:
        return class_probabilities(self._classes, self._linked)

    def decision_function(self, X: Any) -> np.ndarray:
        return _flat(self._raw)


def _flat(columns: np.ndarray) -> np.ndarray:
    return columns[:, 0] if columns.shape[1] == 1 else columns
