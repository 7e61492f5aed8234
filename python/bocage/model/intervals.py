"""Conformal intervals: a prediction, plus held-out errors scaled to the row's own noise."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bocage import _core
from bocage.data import Schema
from bocage.model import document
from bocage.model.attributes import INTERVALS
from bocage.model.model import Floats, Model
from bocage.support.ranges import Number


@dataclass(frozen=True)
class Noise:
    """Two models of the size of a row's error, whose raw scores add up to its logarithm."""

    of_prediction: Model
    of_columns: Model

    def sizes(self, X: Any, predictions: Floats, n_jobs: int | None) -> Floats:
        """X is as `noise_columns` gives it."""
        offset = self.of_prediction.predict(predictions[:, np.newaxis], "raw", n_jobs=n_jobs)
        return np.asarray(self.of_columns.predict(X, offset=offset, n_jobs=n_jobs))

    def saved(self) -> list[dict[str, Any]]:
        return [document.document_of(each) for each in (self.of_prediction, self.of_columns)]

    @classmethod
    def restored(cls, saved: list[dict[str, Any]]) -> Self:
        return cls(*(Model(**document.model_fields(each)) for each in saved))


def noise_columns(schema: Schema, X: Any) -> Any:
    """The columns as the model itself reads them, so that every form of X gives one answer.

    Plain numbers stay as they are, since they may be sparse.
    """
    if schema.labels is None and not schema.kinds:
        return X
    return schema.table_of_columns(X).to_array()


def predict_interval(
    model: Model, X: Any, coverage: float, offset: ArrayLike | None, n_jobs: int | None
) -> Floats:
    """A lower and an upper bound for each row. Misses are shared equally between the two."""
    if INTERVALS not in model.attributes:
        raise ValueError("predict_interval needs an AutoBoostRegressor fitted with intervals=True.")
    tail = (1 - Number(0, 1, "()").check("coverage", coverage)) / 2
    with document.explaining_damage("The model's intervals"):
        noise = Noise.restored(model.attributes[INTERVALS]["noise"])
        errors = np.sort(model.attributes[INTERVALS]["errors"])
    # A new row's error is as likely to fall in any one of the gaps between these, or beyond them.
    beyond = math.floor(tail * (len(errors) + 1) + 1e-9)
    if beyond == 0:
        raise ValueError(
            f"coverage={coverage} needs {math.ceil(1 / tail - 1)} held-out rows, and the fit had "
            f"{len(errors)}. Ask for less, or fit on more rows."
        )
    predictions = model.predict(X, offset=offset, n_jobs=n_jobs)
    sizes = noise.sizes(noise_columns(model.schema, X), predictions, n_jobs)
    reach = np.outer(sizes, errors[[beyond - 1, -beyond]])
    bounds = predictions[:, np.newaxis] + reach
    return np.maximum(bounds, 0) if model.ensemble.link == _core.Link.exp else bounds
