"""The files that the native data classes read: the peers' text tables, and our own binary one."""

import os
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from bocage.io.atomic import write_atomically
from bocage.model import container
from bocage.model.document import explaining_damage
from bocage.native.contents import Contents
from bocage.support.extras import require
from bocage.support.libraries import Deferred, nw, sparse

_FIELDS = [each.name for each in fields(Contents) if each.name not in ("X", "bins")]


def is_ours(path: str | os.PathLike[str]) -> bool:
    """Whether a file is in bocage's own format."""
    with open(path, "rb") as stream:
        return stream.read(len(container.MAGIC)) == container.MAGIC


def read_table(
    path: str | os.PathLike[str], header: bool = False, label_column: int | str | None = 0
) -> Contents:
    """A file of `save_table`, or LIBSVM text, or numbers between commas or tabs."""
    if is_ours(path):
        return _load_table(path)
    with open(path, "rb") as stream:
        first = stream.readline(1 << 24)
    if b"\0" in first or first.startswith(b"______LightGBM"):
        raise ValueError(
            f"{os.fspath(path)!r} is a binary file of another library. bocage reads text tables, "
            "and the files of its own save_binary."
        )
    if re.match(rb"\S+\s+(qid|\d+):", first):
        return _read_libsvm(path)
    delimiter = "," if b"," in first else "\t" if b"\t" in first else None
    cells = np.loadtxt(
        path, delimiter=delimiter, skiprows=int(header), ndmin=2, converters=_number, comments=None
    )
    names = first.decode("utf-8-sig").rstrip("\r\n").split(delimiter) if header else None
    if label_column is None:
        return Contents(cells, names)
    if isinstance(label_column, str) and label_column not in (names or ()):
        raise ValueError(f"{os.fspath(path)!r} has no column named {label_column!r} in a header.")
    at = (names or []).index(label_column) if isinstance(label_column, str) else label_column
    names = names and names[:at] + names[at + 1 :]
    return Contents(np.delete(cells, at, axis=1), names, label=cells[:, at].copy())


def _number(cell: str) -> float:
    return np.nan if cell.strip().lower() in ("", "na", "null") else float(cell)


def _read_libsvm(path: str | os.PathLike[str]) -> Contents:
    load = Deferred("sklearn.datasets").load_svmlight_file
    X, label, qid = load(os.fspath(path), zero_based=True, query_id=True)
    return Contents(X, label=label, group=sizes_of(qid) if len(qid) else None, is_open_ended=True)


def sizes_of(qid: np.ndarray) -> np.ndarray:
    """The sizes of the queries, whose rows must lie together."""
    starts = np.flatnonzero(np.append(True, qid[1:] != qid[:-1]))
    if len(np.unique(qid)) < len(starts):
        raise ValueError("The rows of each query must lie together. Sort the rows by qid.")
    return np.diff(starts, append=len(qid))


def save_table(contents: Contents, path: str | os.PathLike[str]) -> None:
    """Write the features and all their fields, without a pickle."""

    def refuse(value: Any) -> None:
        raise ValueError(f"save_binary cannot hold {value!r}, a {type(value).__name__}.")

    document = {name: getattr(contents, name) for name in _FIELDS}
    chunks = container.encode({"table": _packed(contents.X), **document}, refuse)
    write_atomically(path, chunks)


def _packed(X: Any) -> dict[str, Any]:
    if isinstance(X, np.ndarray):
        return {"array": np.ma.filled(X.astype(float), np.nan) if np.ma.is_masked(X) else X}
    if sparse.issparse(X):
        return {"csr": (X.data, X.indices, X.indptr), "shape": X.shape}
    columns: list[tuple[Any, ...]] = []
    for name, column in nw.from_native(X).to_pandas().items():
        if column.dtype == "category":
            levels = column.cat.categories.to_numpy()
            columns.append((name, column.cat.codes.to_numpy(), levels, column.cat.ordered))
        elif isinstance(column.dtype, np.dtype) and column.dtype != object:
            columns.append((name, column.to_numpy()))
        else:
            columns.append((name, column.to_numpy(object, na_value=None)))
    return {"columns": columns}


def _load_table(path: str | os.PathLike[str]) -> Contents:
    with explaining_damage(repr(os.fspath(path))):
        document = container.decode(memoryview(Path(path).read_bytes()), str)
        if "table" not in document:
            raise ValueError("it holds a model, and not a table")
        return Contents(_unpacked(document["table"]), **{name: document[name] for name in _FIELDS})


def _unpacked(packed: dict[str, Any]) -> Any:
    if "array" in packed:
        return packed["array"]
    if "csr" in packed:
        return sparse.csr_matrix(packed["csr"], shape=packed["shape"])
    pandas = require("pandas", extra="plot")
    return pandas.DataFrame(
        {
            name: pandas.Categorical.from_codes(values, *kind) if kind else values
            for name, values, *kind in packed["columns"]
        }
    )
