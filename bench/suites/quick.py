"""A part of the matrix for daily work. With `--reuse` it takes a few seconds."""

from collections.abc import Iterator

from bench.case import Case
from bench.data import Parquet
from bench.suites import matrix

CHOSEN = {
    "leaf-wise": {"medium", "small", "smallest", "one-hot", "categories", "255 leaves"},
    "level-wise": {"medium", "small", "wide", "sparse", "26 classes"},
}


def cases(real: dict[str, Parquet]) -> Iterator[Case]:
    return (case for case in matrix.cases(real) if case.name in CHOSEN.get(case.group, ()))
