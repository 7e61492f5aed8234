"""SHAP values for every estimator. They read only ``model_`` and ``n_jobs``."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bocage import _core
from bocage.data import Schema
from bocage.data.inputs import as_features
from bocage.estimators.prediction import Floats, ModelUser, Rounds, round_range, with_parameters
from bocage.extras import require
from bocage.model import Model

_BLOCK_NUMBERS = 2**22  # of SHAP values, before their zeros are dropped


def _feature_numbers(schema: Schema, table: _core.Table) -> Floats:
    """Numbers as the user gave them, and categories as codes, with NaN for a missing one."""
    numbers = table.to_array()[:, : schema.features]
    for feature, origin in schema.origins.items():
        numbers[:, feature] += origin
    for feature, levels in schema.levels.items():
        codes = numbers[:, feature]
        codes[(codes < 0) | (codes >= len(levels))] = np.nan
    return numbers


def _labelled(schema: Schema, numbers: Floats) -> NDArray[np.object_]:
    """The same cells, with each category's level in place of its code."""
    cells = numbers.astype(object)
    for feature, levels in schema.levels.items():
        codes = numbers[:, feature]
        known = codes >= 0
        cells[known, feature] = levels[codes[known].astype(np.intp)]
    return cells


def expected_value(model: Model, rounds: Rounds = None) -> float | Floats:
    """The raw score when no feature is known: a number, or one for each output."""
    expected = _core.expected_scores(model.ensemble, round_range(rounds, model.ensemble.rounds))
    return float(expected[0]) if len(expected) == 1 else expected


def sparse_shares(
    model: Model, X: Any, rounds: Rounds, last_column: Floats, threads: int
) -> list[sparse.csr_matrix]:
    """For each output, the SHAP values of sparse rows, followed by its entry of `last_column`."""
    ensemble, X = model.ensemble, as_features(X)
    span, used = round_range(rounds, ensemble.rounds), _core.used_features(ensemble)
    columns = np.append(used, ensemble.features)
    step = max(_BLOCK_NUMBERS // (len(columns) * ensemble.outputs), 1)
    blocks: list[list[sparse.csr_matrix]] = [[] for _ in range(ensemble.outputs)]
    for start in range(0, max(X.shape[0], 1), step):
        table = model.schema.table(X[start : start + step])
        shares = _core.shap_values(ensemble, table, span, False, threads, only_used=True)
        for output, found in enumerate(blocks):
            last = np.full(table.rows, last_column[output])
            narrow = sparse.csr_matrix(np.column_stack([shares[:, :, output], last]))
            entries = narrow.data, columns[narrow.indices], narrow.indptr
            found.append(sparse.csr_matrix(entries, shape=(table.rows, ensemble.features + 1)))
    return [sparse.vstack(found, format="csr") for found in blocks]


class Explanation(ModelUser):
    """Exact Shapley values of the raw score, with branches weighed by their training cover."""

    @property
    def expected_value_(self) -> float | Floats:
        """The raw score when no feature is known: a number, or one for each output."""
        return expected_value(self._fitted_model())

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
        model = self._fitted_model()
        return self._shares(model, model.schema.table(X), rounds, pairs=False)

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
        model = self._fitted_model()
        return self._shares(model, model.schema.table(X), rounds, pairs=True)

    @with_parameters
    def explain(self, X: Any, *, rounds: Rounds = None) -> Any:
        """Compute SHAP values in the form that the ``shap`` package plots.

        Parameters
        ----------
        {X}
        {rounds}

        Returns
        -------
        shap.Explanation
            With the features' names and values. Categories are codes in ``data``, which colours
            the plots, and levels in ``display_data``, which labels them.
        """
        shap = require("shap", extra="plot")
        model = self._fitted_model()
        schema, table = model.schema, model.schema.table(X)
        values = self._shares(model, table, rounds, pairs=False)
        expected = expected_value(model, rounds)
        numbers = _feature_numbers(schema, table)
        by_class = isinstance(model.classes, np.ndarray) and values.shape[2:] == model.classes.shape
        return shap.Explanation(
            values,
            base_values=np.full((table.rows, *values.shape[2:]), expected),
            data=numbers,
            display_data=_labelled(schema, numbers) if schema.levels else None,
            feature_names=list(schema.names or (f"Feature {at}" for at in range(schema.features))),
            output_names=list(map(str, np.asarray(model.classes))) if by_class else None,
        )

    def _shares(self, model: Model, table: _core.Table, rounds: Rounds, pairs: bool) -> Floats:
        span = round_range(rounds, model.ensemble.rounds)
        values = _core.shap_values(model.ensemble, table, span, pairs, self._threads())
        for axis in (1, 2) if pairs else (1,):
            values = model.schema.lookups.shared_out(values, axis)
        return values[..., 0] if values.shape[-1] == 1 else values
