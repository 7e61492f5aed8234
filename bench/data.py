"""A split data set, the sources of real ones, and the forms in which features are handed over."""

import gzip
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from scipy import sparse

FASHION_MNIST_FOLDER = Path("/usr/share/datasets/fashion-mnist")
FEWEST_ROWS = 500
MOST_CLASSES = 100


@dataclass(frozen=True)
class Rows:
    X: Any
    y: np.ndarray
    #: Log exposure.
    offset: np.ndarray | None = None
    #: Ascending.
    qid: np.ndarray | None = None
    weight: np.ndarray | None = None

    def take(self, index: np.ndarray | slice) -> "Rows":
        is_frame = isinstance(self.X, pd.DataFrame)
        X = self.X.iloc[index].reset_index(drop=True) if is_frame else self.X[index]
        parts = (self.offset, self.qid, self.weight)
        return Rows(X, self.y[index], *(None if part is None else part[index] for part in parts))


@dataclass(frozen=True)
class Split:
    train: Rows
    test: Rows
    #: "Classifier", "Regressor" or "Ranker": the end of an estimator's name.
    kind: str


class Source(Protocol):
    """A frozen dataclass whose fields decide the data, since they are its key in the cache."""

    def split(self, seed: int) -> Split: ...

    def scaled(self, scale: float) -> Self: ...


def scale_rows(rows: int, scale: float) -> int:
    return min(rows, max(FEWEST_ROWS, round(rows * scale)))


def kind_of(task: str) -> str:
    if task in ("binary", "multiclass", "multilabel"):
        return "Classifier"
    return "Ranker" if task.endswith("ranking") else "Regressor"


@dataclass(frozen=True)
class Parquet:
    """A file with the label in `target` and, for ranking, the query in `qid`. Split 80 to 20."""

    path: Path
    task: str
    #: The most rows to train on.
    rows: int
    #: A column to take out of the features and use as the offset of a log link.
    exposure: str | None = None
    #: Otherwise dates become numbers, and plain text becomes categories.
    keeps_dates_and_text: bool = False

    def scaled(self, scale: float) -> Self:
        return replace(self, rows=scale_rows(self.rows, scale))

    def split(self, seed: int) -> Split:
        whole = self._read()
        generator = np.random.default_rng(seed)
        if whole.qid is None:
            order = generator.permutation(len(whole.y))
        else:
            place = generator.permutation(whole.qid.max() + 1)[whole.qid]
            whole, order = replace(whole, qid=place), np.argsort(place, kind="stable")
        cut = len(order) * 4 // 5
        if whole.qid is not None:
            cut = int(np.searchsorted(whole.qid[order], whole.qid[order[cut]]))
        train, test = order[:cut][: self.rows], order[cut:]
        return Split(whole.take(train), whole.take(test), kind_of(self.task))

    def _read(self) -> Rows:
        frame = pd.read_parquet(self.path)
        y = frame.pop("target").to_numpy()
        if kind_of(self.task) == "Classifier":
            y = np.unique(y, return_inverse=True)[1]
        qid = pd.factorize(frame.pop("qid"))[0] if "qid" in frame else None
        offset = np.log(frame.pop(self.exposure).to_numpy(float)) if self.exposure else None
        # The peers refuse some characters in names, and plain text in columns.
        frame.columns = [f"f{index}" for index in range(frame.shape[1])]
        text = frame.select_dtypes(exclude=["number", "bool"]).columns
        if self.keeps_dates_and_text and len(text):
            return Rows(frame, y, offset, qid)
        for name in frame.select_dtypes(["datetime", "datetimetz"]):
            frame[name] = (frame[name] - frame[name].min()).dt.total_seconds()
            text = text.drop(name)
        X = frame.astype(dict.fromkeys(text, "category")) if len(text) else as_array(frame)
        return Rows(X, y, offset, qid)


def find_parquet_sets(folder: Path) -> dict[str, Parquet]:
    """Tasks come from the folder's `index.json`, {name: {"task": ...}}, or else from the labels."""
    from pyarrow.parquet import read_schema

    index_file = folder / "index.json"
    index = json.loads(index_file.read_text()) if index_file.exists() else {}
    sets = {}
    for path in sorted(folder.glob("*.parquet")):
        if "target" not in read_schema(path).names:
            continue  # several labels, or survival times
        y = pd.read_parquet(path, columns=["target"])["target"]
        task = index[path.stem]["task"] if path.stem in index else _guess_task(path, y)
        sets[path.stem] = Parquet(path.resolve(), task, rows=len(y) * 4 // 5)
    if not sets:
        raise FileNotFoundError(f"There is no .parquet file in {folder}.")
    return sets


def plain_tables(sets: dict[str, Parquet]) -> dict[str, Parquet]:
    """Those for a classifier or a regressor. A lone column is free text, which no peer reads."""
    from pyarrow.parquet import read_schema

    return {
        name: data
        for name, data in sets.items()
        if data.task in ("binary", "multiclass", "regression") and len(read_schema(data.path)) > 2
    }


def _guess_task(path: Path, y: pd.Series) -> str:
    from pyarrow.parquet import read_schema

    if "qid" in read_schema(path).names:
        return "ranking"
    if y.nunique() == 2:
        return "binary"
    return "regression" if y.dtype.kind == "f" or y.nunique() > MOST_CLASSES else "multiclass"


@dataclass(frozen=True)
class FashionMnist:
    """784 pixels and 10 classes, from the Debian package `dataset-fashion-mnist`."""

    rows: int = 60_000

    def scaled(self, scale: float) -> Self:
        return replace(self, rows=scale_rows(self.rows, scale))

    def split(self, seed: int) -> Split:
        return Split(self._read("train").take(slice(self.rows)), self._read("t10k"), "Classifier")

    @staticmethod
    def _read(part: str) -> Rows:
        def body(name: str, header: int) -> np.ndarray:
            packed = (FASHION_MNIST_FOLDER / f"{part}-{name}-ubyte.gz").read_bytes()
            return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

        images = body("images-idx3", 16).reshape(-1, 784)
        return Rows(images.astype(np.float32), body("labels-idx1", 8).astype(np.int64))


def as_array(X: Any, dtype: type = np.float32, order: Any = "C") -> np.ndarray:
    """Categories become their codes."""
    if sparse.issparse(X):
        X = X.toarray()
    elif isinstance(X, pd.DataFrame):
        codes = {name: X[name].cat.codes.replace(-1, np.nan) for name in category_columns(X)}
        X = X.assign(**codes).to_numpy(dtype)
    return np.asarray(X, dtype, order=order)


def as_frame(X: Any) -> pd.DataFrame:
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("f")


def as_text_frame(X: pd.DataFrame) -> pd.DataFrame:
    return X.astype({name: X[name].cat.categories.dtype for name in category_columns(X)})


def as_polars(X: Any) -> Any:
    import polars

    return polars.from_pandas(as_frame(X))


def category_columns(X: Any) -> list[str]:
    return list(X.select_dtypes("category")) if isinstance(X, pd.DataFrame) else []


FORMS: dict[str, Callable[[Any], Any]] = {
    # A pandas frame where there are categories, CSR for sparse data, else float32 in C order.
    "native": lambda X: X,
    "float32": as_array,
    "float32 Fortran": lambda X: as_array(X, order="F"),
    "float64": lambda X: as_array(X, np.float64),
    "float64 Fortran": lambda X: as_array(X, np.float64, "F"),
    "pandas": as_frame,
    "pandas text": as_text_frame,
    "polars": as_polars,
    "polars text": lambda X: as_polars(as_text_frame(X)),
    "CSR": lambda X: X if sparse.issparse(X) else sparse.csr_matrix(as_array(X)),
}
