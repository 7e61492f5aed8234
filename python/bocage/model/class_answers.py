"""From the engine's columns of probabilities to what a classifier returns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage.data.labels import has_one_score_each


def class_probabilities(classes: Any, answers: NDArray[np.float64]) -> Any:
    """`answers`, laid out as `predict_proba` gives them."""
    if not isinstance(classes, list):
        return answers if len(classes) > 1 else np.ones((len(answers), 1))
    if has_one_score_each(classes, answers.shape[1]):
        return answers
    return np.split(answers, np.cumsum([len(labels) for labels in classes[:-1]]), axis=1)


def stacked_probabilities(classes: Any, answers: NDArray[np.float64]) -> NDArray[np.float64]:
    """A forest's `answers` as (rows, classes), or (rows, classes, targets) padded with zeros."""
    if not isinstance(classes, list):
        return answers
    stacked = np.zeros((len(answers), max(map(len, classes)), len(classes)))
    for target, part in enumerate(class_probabilities(classes, answers)):
        stacked[:, : part.shape[1], target] = part
    return stacked


def likeliest_labels(classes: Any, answers: NDArray[np.float64]) -> NDArray[Any]:
    """Each row's most probable label, with a column for each target if there are several."""
    if not isinstance(classes, list):
        # On two columns, a comparison is several times faster than argmax.
        best = answers[:, 1] > answers[:, 0] if answers.shape[1] == 2 else answers.argmax(axis=1)
        return np.asarray(classes.take(best, mode="clip"))
    if has_one_score_each(classes, answers.shape[1]):
        chosen = list((answers.T > 0.5).astype(np.intp))
    else:
        chosen = [part.argmax(axis=1) for part in class_probabilities(classes, answers)]
    return np.column_stack(
        [labels.take(index, mode="clip") for labels, index in zip(classes, chosen, strict=True)]
    )
