"""Tables end to end."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bocage.data.records import Records
from bocage.support.libraries import nw, sparse


def join_rows(parts: Sequence[Any]) -> Any:
    """The rows of arrays, sparse matrices, frames or records of one kind, as one such table."""
    # An empty part has no types of its own to impose on the others.
    parts = [part for part in parts if part.shape[0]] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    if sparse.issparse(parts[0]):
        return sparse.vstack(parts, format="csr")
    if isinstance(parts[0], Records):
        return Records([row for part in parts for row in part.dicts])
    if isinstance(parts[0], np.ndarray):
        return (np.ma if np.ma.isMaskedArray(parts[0]) else np).concatenate(parts)
    return nw.concat([nw.from_native(part, eager_only=True) for part in parts]).to_native()
