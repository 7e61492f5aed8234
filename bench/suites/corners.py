"""One step aside from the usual shapes: weights, rare classes, and very small or large trees."""

from collections.abc import Iterator
from dataclasses import replace

from bench.case import Case
from bench.data import Parquet
from bench.settings import Settings
from bench.synthetic import Synthetic

ROWS = Synthetic(150_000, 31)
DEPTH_7 = Settings(depth=7)
CORNERS = {
    "few-valued categories": (Synthetic(2_500, 60, "survey", "multiclass", 3), DEPTH_7),
    "depth 2": (ROWS, Settings(depth=2, rounds=300)),
    "depth 12": (Synthetic(11_000, 15), Settings(depth=12)),
    "log-normal weights": (replace(ROWS, weight_spread=1), DEPTH_7),
    "0.3% positives": (replace(ROWS, positives=0.003), DEPTH_7),
    "63 bins": (ROWS, replace(DEPTH_7, bins=63)),
    "eight columns": (Synthetic(14_000, 8), DEPTH_7),
}


def cases(real: dict[str, Parquet]) -> Iterator[Case]:
    for name, (data, settings) in CORNERS.items():
        yield Case("corners", name, data, settings)
