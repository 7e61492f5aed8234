"""Short descriptions of a fit, by which ranks and checkpoints tell that they belong together."""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from bocage import _core
from bocage.data.labels import Classes, encode_labels
from bocage.data.shards import row_runs
from bocage.data.targets import Examples


def describe_value(value: Any) -> str:
    """A parameter's value as text that is the same in every process. Objects go by name."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    if isinstance(value, Mapping):
        return describe_value({f"{key}: {describe_value(item)}" for key, item in value.items()})
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(str, value)))}}}"
    if isinstance(value, Iterable) and hasattr(value, "__len__") and not hasattr(value, "fit"):
        return f"[{', '.join(map(describe_value, value))}]"
    return str(getattr(value, "__name__", type(value).__name__))


def describe_rows(
    rows: Examples, classes: Classes | None, tables: Iterable[_core.Table], threads: int
) -> str:
    """The number and a checksum of all ranks' `rows`, whose features are in `tables`."""
    y = rows.y if classes is None else encode_labels(rows.y, classes, f"y{rows.suffix}")
    new_query = None if rows.qid is None else rows.qid != np.roll(rows.qid, 1)
    if new_query is not None:
        new_query[:1] = True
    beside = [each for each in (y, rows.weights, rows.offsets, new_query) if each is not None]
    columns = [column for each in beside for column in np.atleast_2d(each.T)]
    hashes = 3 * _core.row_hashes(_core.Table.from_columns(columns, len(rows)), threads)
    hashes += np.concatenate([_core.row_hashes(table, threads) for table in tables])
    # An odd factor for each place in the whole table makes the order count.
    places = [np.arange(first, first + size, dtype=np.uint64) for first, size in row_runs(rows)]
    checksum = rows.ranks.total(int(hashes @ (2 * np.concatenate(places) + 1))) % 2**64
    return f"{rows.ranks.total(len(rows))} rows with checksum {checksum:x}"


def describe_ensemble(ensemble: _core.Ensemble) -> str:
    """The number of rounds, and a checksum."""
    checksum = 0
    for array in (ensemble.base_scores, ensemble.coefficients, *ensemble.packed_trees().values()):
        checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
    return f"{ensemble.rounds} rounds with checksum {checksum:x}"
