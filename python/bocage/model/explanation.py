"""SHAP values in other forms than a dense array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage import _core
from bocage.data import Kind, Schema, as_features
from bocage.model.times import TIME_KINDS, time_texts
from bocage.support.extras import require
from bocage.support.libraries import sparse

_BLOCK_NUMBERS = 2**22  # of SHAP values, before their zeros are dropped


def as_explanation(
    schema: Schema, classes: Any, table: _core.Table, values: np.ndarray, expected: Any
) -> Any:
    """The SHAP `values` of the rows of `table`, as the shap package plots them."""
    numbers = _feature_numbers(schema, table)
    by_class = isinstance(classes, np.ndarray) and values.shape[2:] == classes.shape
    return require("shap", extra="plot").Explanation(
        values,
        base_values=np.full((table.rows, *values.shape[2:]), expected),
        data=numbers,
        display_data=_labelled(schema, numbers) if schema.levels or _times(schema) else None,
        feature_names=list(schema.names or (f"Feature {at}" for at in range(schema.features))),
        output_names=list(map(str, classes)) if by_class else None,
    )


def sparse_shares(
    ensemble: _core.Ensemble,
    schema: Schema,
    X: Any,
    span: tuple[int, int],
    last_column: np.ndarray,
    threads: int,
) -> list[Any]:
    """For each output, the SHAP values of sparse rows, followed by its entry of `last_column`."""
    X, used = as_features(X), _core.used_features(ensemble)
    columns = np.append(used, ensemble.features)
    step = max(_BLOCK_NUMBERS // (len(columns) * ensemble.outputs), 1)
    blocks: list[list[Any]] = [[] for _ in range(ensemble.outputs)]
    for start in range(0, max(X.shape[0], 1), step):
        table = schema.table(X[start : start + step])
        shares = _core.shap_values(ensemble, table, span, False, threads, only_used=True)
        for output, found in enumerate(blocks):
            last = np.full(table.rows, last_column[output])
            narrow = sparse.csr_matrix(np.column_stack([shares[:, :, output], last]))
            entries = narrow.data, columns[narrow.indices], narrow.indptr
            found.append(sparse.csr_matrix(entries, shape=(table.rows, ensemble.features + 1)))
    return [sparse.vstack(found, format="csr") for found in blocks]


def _feature_numbers(schema: Schema, table: _core.Table) -> np.ndarray:
    """Numbers as the user gave them, and categories as codes, with NaN for a missing one."""
    numbers = table.to_array()[:, : schema.features]
    for feature, origin in schema.origins.items():
        numbers[:, feature] += origin
    for feature, levels in schema.levels.items():
        codes = numbers[:, feature]
        codes[(codes < 0) | (codes >= len(levels))] = np.nan
    return numbers


def _labelled(schema: Schema, numbers: np.ndarray) -> NDArray[np.object_]:
    """The same cells, with each category's level in place of its code, and times as text."""
    cells = numbers.astype(object)
    for feature, levels in schema.levels.items():
        codes = numbers[:, feature]
        known = codes >= 0
        cells[known, feature] = levels[codes[known].astype(np.intp)]
    for feature, kind in _times(schema).items():
        known = np.isfinite(cells[:, feature].astype(np.float64))
        texts = time_texts(cells[known, feature].astype(np.float64), kind)
        # shap's bar plot strips a label's last zeros, which would turn the 30th into the 3rd.
        cells[known, feature] = [text + " " * text.endswith("0") for text in texts]
    return cells


def _times(schema: Schema) -> dict[int, Kind]:
    return {feature: kind for feature, kind in schema.kinds.items() if kind in TIME_KINDS}
