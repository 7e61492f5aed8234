"""Every shape of data in both growth orders, and then one other factor varied at a time."""

from collections.abc import Iterator
from dataclasses import replace

from bench import calls
from bench.case import Case
from bench.data import FASHION_MNIST_FOLDER, FashionMnist, Parquet, Source
from bench.libraries import HESSBOOST, LIGHTGBM, XGBOOST
from bench.settings import GROWTH_ORDERS, LEAF_WISE, LEVEL_WISE, Settings
from bench.synthetic import MEDIUM, SMALL, TALL, WIDE, Synthetic

# Rounds are fewer, for every library alike, where a hundred would take the peers minutes.
SHAPES: dict[str, tuple[Source, int]] = {
    "tall": (TALL, 100),
    "very tall": (Synthetic(10_000_000, 12), 20),
    "medium": (MEDIUM, 100),
    "wide": (WIDE, 50),
    "very wide": (Synthetic(10_000, 2_000), 20),
    "small": (SMALL, 100),
    "smaller": (Synthetic(2_000, 40, task="regression"), 100),
    "smallest": (Synthetic(500, 10), 100),
    "sparse": (Synthetic(100_000, 5_000, "sparse"), 50),
    "one-hot": (Synthetic(200_000, 200, "one-hot"), 50),
    "categories": (Synthetic(200_000, 20, "categories"), 100),
    "missing values": (Synthetic(200_000, 40, "missing", "regression"), 100),
    "26 classes": (Synthetic(20_000, 16, task="multiclass", outputs=26), 30),
    "Fashion-MNIST": (FashionMnist(), 5),
}
HEADLINE = ("tall", "wide", "small")


def shape_case(order: str, shape: str) -> Case:
    data, rounds = SHAPES[shape]
    few_rows = isinstance(data, Synthetic) and data.rows * data.features < 250_000
    settings = replace(GROWTH_ORDERS[order], rounds=rounds)
    return Case(order, shape, data, settings, splits=3 if few_rows else 1)


def tree_cases() -> Iterator[Case]:
    yield Case("leaf-wise", "255 leaves", MEDIUM, Settings(leaves=255, rounds=50))
    yield Case("leaf-wise", "1,023 leaves", MEDIUM, Settings(leaves=1023, rounds=30))
    yield Case("level-wise", "depth 4", MEDIUM, Settings(depth=4))
    yield Case("level-wise", "depth 10", MEDIUM, Settings(depth=10, rounds=50))
    for order, settings in GROWTH_ORDERS.items():
        yield Case(order, "subsampled", MEDIUM, replace(settings, subsample=0.7, colsample=0.7))
        yield Case(order, "validation set", MEDIUM, replace(settings, validation=True))


def input_cases() -> Iterator[Case]:
    """Reading the input does not depend on the growth order, so each form runs under one."""
    for form in ("float32 Fortran", "float64", "pandas"):
        yield Case("leaf-wise", form, MEDIUM, LEAF_WISE, form=form)
    for form in ("float64 Fortran", "polars", "CSR"):
        yield Case("level-wise", form, MEDIUM, LEVEL_WISE, form=form)


def call_cases() -> Iterator[Case]:
    peers = (LIGHTGBM, XGBOOST, HESSBOOST)
    after_fit = (calls.predict, calls.one_row, calls.shap, calls.cv, calls.save, calls.load)
    for order, settings in GROWTH_ORDERS.items():
        yield Case("calls", order, Synthetic(40_000, 28), settings, peers, after_fit)
    yield Case("calls", "a classifier", SMALL, peers=peers, calls=(calls.first_import,))


def cases(real: dict[str, Parquet]) -> Iterator[Case]:
    for order in GROWTH_ORDERS:
        for shape in SHAPES:
            if shape != "Fashion-MNIST" or FASHION_MNIST_FOLDER.exists():
                yield shape_case(order, shape)
    yield from tree_cases()
    yield from input_cases()
    for order in GROWTH_ORDERS:
        for shape in HEADLINE:
            yield replace(shape_case(order, shape), group=f"{order} under AVX2", isa="avx2")
    yield from call_cases()
