"""Forests, bagging, exact boosting and GBDT against the fastest peers that have each."""

from collections.abc import Iterator
from dataclasses import replace

from bench.case import Case
from bench.data import Parquet, Source, plain_tables
from bench.libraries import HESSBOOST, ONEDAL, SKLEARN, XGBOOST
from bench.settings import Settings
from bench.synthetic import MEDIUM, SMALL, Synthetic

MOST_REAL_ROWS = 100_000
BINS_LIKE_ONEDAL = {"tree_method": "hist", "max_bins": 256}
SMALL_REGRESSION = Synthetic(20_000, 20, task="regression")

# With the number of trees, which is lower where a peer's would take seconds each.
SHAPES: dict[str, tuple[Source, int]] = {
    "tall": (MEDIUM, 6),
    "tall regression": (Synthetic(100_000, 12, task="regression"), 4),
    "wide": (Synthetic(10_000, 500), 10),
    "small": (SMALL, 30),
    "smallest": (Synthetic(500, 10, task="regression"), 100),
    "26 classes": (Synthetic(20_000, 16, task="multiclass", outputs=26), 10),
}


def cases(real: dict[str, Parquet]) -> Iterator[Case]:
    sets: dict[str, tuple[Source, int]] = {
        name: (replace(data, rows=min(data.rows, MOST_REAL_ROWS)), 10)
        for name, data in plain_tables(real).items()
    }
    for name, (data, trees) in (sets | SHAPES).items():
        exact = Case("random forest", name, data, Settings("forest", trees), (SKLEARN, ONEDAL))
        binned = replace(exact.settings, bocage=BINS_LIKE_ONEDAL)
        yield from (exact, replace(exact, group="random forest with bins", settings=binned))
    for name, data in {"small": SMALL, "regression": SMALL_REGRESSION}.items():
        yield Case("extra trees", name, data, Settings("extra_trees", 10), (SKLEARN, ONEDAL))
        yield Case("bagging", name, data, Settings("bagging", 6), (SKLEARN,))
        yield Case("GBDT", name, data, Settings("gbdt", 20, depth=3), (SKLEARN,))
    for name, (data, trees) in (sets | SHAPES).items():
        # A round has a tree for each class.
        rounds = 2 if getattr(data, "task", None) == "multiclass" else max(trees, 10)
        yield Case("exact", name, data, Settings("exact", rounds, depth=6), (XGBOOST, HESSBOOST))
