"""SHAP values for every estimator. They read only ``model_`` and ``n_jobs``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from bocage import _core
from bocage.estimators.prediction import Floats, Rounds, round_range, with_parameters
from bocage.threads import resolve_threads

if TYPE_CHECKING:
    from bocage.model import Model


def _drop_lone_output(values: Floats) -> Floats:
    return values[..., 0] if values.shape[-1] == 1 else values


class Explanation:
    """Exact Shapley values of the raw score, with branches weighed by their training cover."""

    n_jobs: int | None

    if TYPE_CHECKING:

        def _fitted_model(self) -> Model: ...

    @property
    def expected_value_(self) -> float | Floats:
        """The raw score when no feature is known: a number, or one for each output."""
        return self._expected_value()

    @with_parameters
    def shap_values(self, X: Any, *, rounds: Rounds = None) -> Floats:
        """Share out each row's raw score among its features.

        Parameters
        ----------
        {X}
        {rounds}

        Returns
        -------
        ndarray of shape (rows, features) or (rows, features, outputs)
            With ``expected_value_``, a row's values sum to its raw score, offset aside.
        """
        return self._shares(X, rounds, pairs=False)

    @with_parameters
    def shap_interaction_values(self, X: Any, *, rounds: Rounds = None) -> Floats:
        """Share out each row's raw score among features and pairs of features.

        Parameters
        ----------
        {X}
        {rounds}

        Returns
        -------
        ndarray of shape (rows, features, features) or (rows, features, features, outputs)
            A symmetric matrix for each row, with main effects on its diagonal and half of a
            pair's effect on each side. Its rows sum to ``shap_values``.
        """
        return self._shares(X, rounds, pairs=True)

    def _expected_value(self, rounds: Rounds = None) -> float | Floats:
        ensemble = self._fitted_model().ensemble
        expected = _core.expected_scores(ensemble, round_range(rounds, ensemble.rounds))
        return float(expected[0]) if len(expected) == 1 else expected

    def _shares(self, X: Any, rounds: Rounds, pairs: bool) -> Floats:
        model = self._fitted_model()
        span = round_range(rounds, model.ensemble.rounds)
        table, threads = model.schema.table(X), resolve_threads(self.n_jobs)
        return _drop_lone_output(_core.shap_values(model.ensemble, table, span, pairs, threads))
