"""XGBoost's ways of asking a fitted model for things."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bocage.boosting.translation import either
from bocage.estimators.boosted_docs import documented_with
from bocage.estimators.peer_style import PeerStyle
from bocage.estimators.prediction import Rounds
from bocage.estimators.xgb_parameters import IMPORTANCE_TYPES
from bocage.ranges import OneOf

_documented = documented_with(
    parameters="""\
base_margin : array, optional
    XGBoost's name for `offset`.
iteration_range : (int, int), optional
    XGBoost's name for `rounds`. An end of 0, or one past the model's, means its end.
validate_features : bool, default=True
    Accepted for XGBoost's scripts. Columns are always matched by name.
{offset}
{rounds}"""
)


class XGBPrediction(PeerStyle):
    """`predict`, with XGBoost's arguments beside ours."""

    @_documented
    def predict(
        self,
        X: Any,
        *,
        output_margin: bool = False,
        base_margin: ArrayLike | None = None,
        iteration_range: tuple[int, int] | None = None,
        validate_features: bool = True,
        offset: ArrayLike | None = None,
        rounds: Rounds = None,
    ) -> Any:
        """Predict each row's target, label or ranking score.

        Parameters
        ----------
        {X}
        output_margin : bool, default=False
            Return scores before the link.
        {parameters}

        Returns
        -------
        ndarray of shape (rows,) or (rows, outputs)
            The predictions.
        """
        held = self if iteration_range is None else self._held()
        if base_margin is not None or iteration_range is not None:
            offset, rounds = held._in_our_names(offset, base_margin, rounds, iteration_range)
        answer = held._raw_scores if output_margin else super(XGBPrediction, held).predict  # type: ignore[misc]
        return answer(X, offset=offset, rounds=rounds)

    @_documented
    def apply(
        self, X: Any, iteration_range: tuple[int, int] | None = None, *, rounds: Rounds = None
    ) -> np.ndarray:
        """Find the leaf that each row reaches in each tree.

        Parameters
        ----------
        {X}
        iteration_range : (int, int), optional
            XGBoost's name for `rounds`.
        {rounds}

        Returns
        -------
        ndarray of shape (rows, trees)
            Node numbers, as in ``trees_to_dataframe``. A converted model keeps its source's.
        """
        held = self._held()
        _, rounds = held._in_our_names(None, None, rounds, iteration_range)
        return super(XGBPrediction, held).apply(X, rounds=rounds)

    def _in_our_names(
        self, offset: Any, base_margin: Any, rounds: Rounds, iteration_range: tuple[int, int] | None
    ) -> tuple[Any, Rounds]:
        span = None if iteration_range is None else self._rounds_within(*iteration_range)
        return (
            either(offset=offset, base_margin=base_margin),
            either(rounds=rounds, iteration_range=span),
        )


class XGBProbabilities(XGBPrediction):
    """`predict_proba`, with XGBoost's arguments beside ours."""

    @_documented
    def predict_proba(
        self,
        X: Any,
        *,
        base_margin: ArrayLike | None = None,
        iteration_range: tuple[int, int] | None = None,
        validate_features: bool = True,
        offset: ArrayLike | None = None,
        rounds: Rounds = None,
    ) -> Any:
        """Predict the probability of each class.

        Parameters
        ----------
        {X}
        {parameters}

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of ``classes_``. With several labels, one column for each.
        """
        held = self if iteration_range is None else self._held()
        if base_margin is not None or iteration_range is not None:
            offset, rounds = held._in_our_names(offset, base_margin, rounds, iteration_range)
        usual = super(XGBProbabilities, held).predict_proba  # type: ignore[misc]
        return usual(X, offset=offset, rounds=rounds)


class BoosterView:
    """A fitted model, under the method names of XGBoost's ``Booster``."""

    def __init__(self, estimator: XGBPrediction) -> None:
        self._estimator = estimator
        self.model_ = estimator.model_
        self.best_iteration = estimator.best_iteration_ - 1

    def _fitted_model(self) -> Any:
        return self.model_

    @property
    def feature_names(self) -> list[str] | None:
        """The columns' names, if they had any."""
        names = self.model_.schema.names
        return None if names is None else list(names)

    def num_boosted_rounds(self) -> int:
        """The number of rounds."""
        return self.best_iteration + 1

    def get_score(self, *, importance_type: str = "weight") -> dict[str, float]:
        """The importance of each feature that is used, by name; f0, f1 and so on without names."""
        scores = self._scores(importance_type)
        names = self.feature_names or [f"f{index}" for index in range(len(scores))]
        used = np.flatnonzero(self._estimator.importances("count"))
        return {names[feature]: float(scores[feature]) for feature in used}

    def get_fscore(self) -> dict[str, float]:
        """The number of splits on each feature that is used."""
        return self.get_score()

    def save_model(self, fname: str | os.PathLike[str]) -> None:
        """Write the model in XGBoost's format."""
        self._estimator.save_model(fname)

    def _scores(self, importance_type: str) -> np.ndarray:
        OneOf(*IMPORTANCE_TYPES).check("importance_type", importance_type)
        counts = self._estimator.importances("count")
        if importance_type == "weight":
            return counts
        totals = self._estimator.importances(importance_type.removeprefix("total_"))
        return totals if importance_type.startswith("total_") else totals / np.maximum(counts, 1)
