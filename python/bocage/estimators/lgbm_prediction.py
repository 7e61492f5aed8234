"""LightGBM's ways of asking a fitted model for things."""

import os
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from bocage.boosting.translation import either
from bocage.data.targets import read_offsets
from bocage.estimators.boosted_docs import documented_with
from bocage.estimators.explanation import expected_value, sparse_shares
from bocage.estimators.peer_style import PeerStyle
from bocage.estimators.prediction import Rounds, round_range
from bocage.io.lightgbm_format import default_names
from bocage.nodes import leaf_ranks, numbered_trees
from bocage.ranges import OneOf

_documented = documented_with(
    parameters="""\
{X}
raw_score : bool, default=False
    Return scores before the link.
start_iteration, num_iteration : int, optional
    Use `num_iteration` rounds from `start_iteration` on; by default, all. The starting score
    belongs to the first round, so the raw scores of consecutive ranges add up.
pred_leaf : bool, default=False
    Return the leaf that each row reaches in each tree, numbered from 0 within the tree.
pred_contrib : bool, default=False
    Return, for each output in turn, the SHAP values and then the expected value. Sparse rows
    give a sparse matrix, or with several outputs a list of them.
validate_features : bool, default=False
    Accepted for LightGBM's scripts. Columns are always matched by name.
{offset}
{rounds}"""
)


class LGBMPrediction(PeerStyle):
    """`predict`, with LightGBM's arguments beside ours."""

    @_documented
    def predict(
        self,
        X: Any,
        raw_score: bool = False,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        validate_features: bool = False,
        *,
        offset: ArrayLike | None = None,
        rounds: Rounds = None,
    ) -> Any:
        """Predict each row's target, label or ranking score.

        Parameters
        ----------
        {parameters}

        Returns
        -------
        ndarray of shape (rows,) or (rows, outputs)
            The predictions.
        """
        if not (raw_score or start_iteration or num_iteration or pred_leaf or pred_contrib):
            return super().predict(X, offset=offset, rounds=rounds)  # type: ignore[misc]
        held, span = self._held(), (start_iteration, num_iteration)
        usual = super(LGBMPrediction, held).predict  # type: ignore[misc]
        return held._answer(usual, X, offset, rounds, span, raw_score, pred_leaf, pred_contrib)

    def _iterations(self, first: int, count: int | None, rounds: Rounds) -> Rounds:
        if not first and not count:
            return rounds
        span = self._rounds_within(first, first + count if count and count > 0 else None)
        chosen: Rounds = either(rounds=rounds, num_iteration=span)
        return chosen

    def _answer(
        self,
        usual: Callable[..., Any],
        X: Any,
        offset: ArrayLike | None,
        rounds: Rounds,
        iterations: tuple[int, int | None],
        raw_score: bool,
        pred_leaf: bool,
        pred_contrib: bool,
    ) -> Any:
        rounds = self._iterations(*iterations, rounds)
        if pred_leaf:
            return self._leaf_numbers(X, rounds)
        # LightGBM keeps the starting score in the first round's trees, so later rounds lack it.
        left_out = self._fitted_model().ensemble.base_scores if iterations[0] > 0 else None
        if pred_contrib:
            return self._contributions(X, rounds, 0.0 if left_out is None else left_out)
        if left_out is not None and (offset is not None or not self.model_.needs_offset):
            offset = read_offsets(0 if offset is None else offset, X, len(left_out)) - left_out
        if raw_score:
            return self._raw_scores(X, offset, rounds) * self._raw_scale(rounds)
        return usual(X, offset=offset, rounds=rounds)

    def _raw_scale(self, rounds: Rounds) -> int:
        """LightGBM's raw scores of a forest are the sums of its trees, where ours are the means."""
        ensemble = self.model_.ensemble
        first, stop = round_range(rounds, ensemble.rounds)
        return stop - first if ensemble.average else 1

    def _leaf_numbers(self, X: Any, rounds: Rounds) -> np.ndarray:
        leaves, first_tree = self._leaf_positions(self.model_, X, rounds)
        trees = islice(numbered_trees(self.model_), first_tree, None)
        for column, (tree, numbers) in zip(leaves.T, trees, strict=False):
            column[:] = leaf_ranks(tree, numbers)[column]
        return leaves

    def _contributions(self, X: Any, rounds: Rounds, left_out: Any) -> Any:
        model, scale = self.model_, self._raw_scale(rounds)
        expected = np.atleast_1d(expected_value(model, rounds) - left_out)
        if sparse.issparse(X):
            layout = sparse.csc_matrix if X.format == "csc" else sparse.csr_matrix
            by_output = sparse_shares(model, X, rounds, expected, self._threads())
            matrices = [layout(each * scale) for each in by_output]
            return matrices if len(matrices) > 1 else matrices[0]
        shares = np.atleast_3d(self.shap_values(X, rounds=rounds)).transpose(0, 2, 1)
        rows, outputs, features = shares.shape
        table = np.empty((rows, outputs, features + 1))
        table[:, :, :-1] = shares
        table[:, :, -1] = expected
        table *= scale
        return table.reshape(rows, outputs * (features + 1))


class LGBMProbabilities(LGBMPrediction):
    """`predict_proba`, with LightGBM's arguments beside ours."""

    @_documented
    def predict_proba(
        self,
        X: Any,
        raw_score: bool = False,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        validate_features: bool = False,
        *,
        offset: ArrayLike | None = None,
        rounds: Rounds = None,
    ) -> Any:
        """Predict the probability of each class.

        Parameters
        ----------
        {parameters}

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of ``classes_``. With several labels, one column for each.
        """
        if not (raw_score or start_iteration or num_iteration or pred_leaf or pred_contrib):
            return super().predict_proba(X, offset=offset, rounds=rounds)  # type: ignore[misc]
        held, span = self._held(), (start_iteration, num_iteration)
        usual = super(LGBMProbabilities, held).predict_proba  # type: ignore[misc]
        return held._answer(usual, X, offset, rounds, span, raw_score, pred_leaf, pred_contrib)

    @_documented
    def decision_function(
        self,
        X: Any,
        *,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        offset: ArrayLike | None = None,
        rounds: Rounds = None,
    ) -> Any:
        """Compute the raw scores, as `predict` does with `raw_score`.

        Parameters
        ----------
        {X}
        start_iteration, num_iteration : int, optional
            As in `predict`.
        {offset}
        {rounds}

        Returns
        -------
        ndarray of shape (rows,) or (rows, classes)
            With two classes, one score, which is positive where the second is the more likely.
        """
        held, span = self._held(), (start_iteration, num_iteration)
        return held._answer(held._raw_scores, X, offset, rounds, span, True, False, False)


class BoosterView:
    """A fitted model, under the method names of LightGBM's ``Booster``."""

    def __init__(self, estimator: LGBMPrediction) -> None:
        self._estimator = estimator
        self.model_ = estimator.model_
        self.best_iteration = estimator.best_iteration_
        self.best_score = estimator.best_score_

    def _fitted_model(self) -> Any:
        return self.model_

    def feature_importance(self, importance_type: str = "split") -> np.ndarray:
        """Each feature's number of splits ("split"), or their total gain ("gain")."""
        if OneOf("split", "gain").check("importance_type", importance_type) == "gain":
            return self._estimator.importances("gain")
        return self._estimator.importances("count").astype(np.int32)

    def feature_name(self) -> list[str]:
        """The columns' names, or Column_0, Column_1 and so on if they had none."""
        schema = self.model_.schema
        return list(schema.names or default_names(schema.features))

    def current_iteration(self) -> int:
        """The number of rounds."""
        return self.best_iteration

    def num_trees(self) -> int:
        """The number of trees."""
        return len(self.model_.ensemble.trees)

    def predict(
        self,
        data: Any,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        raw_score: bool = False,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        *,
        offset: ArrayLike | None = None,
    ) -> Any:
        """As the estimator's `predict`, but with probabilities in place of labels."""
        estimator = self._estimator
        span = start_iteration, num_iteration
        return estimator._answer(
            estimator._linked_scores, data, offset, None, span, raw_score, pred_leaf, pred_contrib
        )

    def save_model(
        self, filename: str | os.PathLike[str], num_iteration: int | None = None
    ) -> None:
        """Write the first `num_iteration` rounds, or all, in LightGBM's format."""
        model = self.model_
        if num_iteration and 0 < num_iteration < model.ensemble.rounds:
            model = replace(model, ensemble=model.ensemble.first_rounds(num_iteration))
        self._estimator._with_model(model).save_model(filename)
