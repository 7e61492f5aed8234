"""Tables and settings drawn at random, from the ranges that people search over in tuning.

The environment variable DRAWS_SEED picks other draws. Tune on one seed, and report another.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bench.case import Case
from bench.data import Parquet
from bench.settings import Settings
from bench.suites.options import POISSON, QUANTILE, TWEEDIE
from bench.synthetic import Generator, Synthetic

DRAWS = 40
DEFAULT_SEED = 1
MOST_CELLS = 10_000_000
#: Rounds are cut so that no case has more cells times trees, which keeps the peers to seconds.
MOST_WORK = 600_000_000
LAYOUTS = ("dense", "dense", "missing", "mixed", "mixed", "categories", "survey", "one-hot")
TASKS = ("binary",) * 4 + ("regression",) * 3 + ("multiclass",) * 2 + ("other",)
OTHER_LOSSES = (("counts", POISSON), ("claims", TWEEDIE), ("regression", QUANTILE))


def one_of(generator: Generator, *choices: Any) -> Any:
    return choices[generator.integers(len(choices))]


def log_uniform(generator: Generator, low: float, high: float) -> int:
    return round(low * (high / low) ** generator.random())


def draw_table(generator: Generator, task: str) -> Synthetic:
    rows, layout = log_uniform(generator, 1_000, 500_000), one_of(generator, *LAYOUTS)
    features = log_uniform(generator, 6, min(300, MOST_CELLS / rows))
    rare = one_of(generator, None, None, 0.1, 0.02, 0.005)
    return Synthetic(
        rows,
        max(features // 10, 2) * 10 if layout == "one-hot" else features,
        layout,
        task,
        outputs=log_uniform(generator, 3, 12) if task == "multiclass" else 1,
        positives=max(rare, 50 / rows) if rare and task == "binary" else None,
        weight_spread=one_of(generator, 0, 0, 0, 0, 0.5, 1),
    )


def draw_settings(generator: Generator, table: Synthetic) -> Settings:
    leaves, depth = log_uniform(generator, 8, 255), int(generator.integers(2, 13))
    affordable = MOST_WORK // (table.rows * table.features * table.outputs)
    return replace(
        one_of(generator, Settings(leaves=leaves), Settings(depth=depth)),
        rounds=max(min(one_of(generator, 100, 100, 200, 300), affordable), 20),
        rate=one_of(generator, 0.03, 0.05, 0.1, 0.2),
        bins=one_of(generator, 63, 127, 255, 255, 255, 511),
        subsample=one_of(generator, 1.0, 1.0, 0.8, 0.6),
        colsample=one_of(generator, 1.0, 1.0, 0.8, 0.5),
    )


def describe(table: Synthetic, settings: Settings) -> str:
    parts = (
        table.layout,
        f"{table.outputs} classes" if table.outputs > 1 else None,
        table.task == "binary" and "two classes",
        table.positives and f"{table.positives:.1%} positive",
        table.task not in ("binary", "multiclass") and settings.lightgbm.get("objective", "l2"),
        table.weight_spread and "weights",
        f"{settings.leaves} leaves" if settings.leaves else f"depth {settings.depth}",
        settings.bins != 255 and f"{settings.bins} bins",
        settings.subsample < 1 and f"{settings.subsample:.0%} of rows",
        settings.colsample < 1 and f"{settings.colsample:.0%} of columns",
    )
    return ", ".join(str(part) for part in parts if part)


def draw_case(seed: int, number: int) -> Case:
    generator = np.random.default_rng([seed, number])
    task, loss = one_of(generator, *TASKS), None
    if task == "other":
        task, loss = one_of(generator, *OTHER_LOSSES)
    table = draw_table(generator, task)
    settings = draw_settings(generator, table)
    if loss is not None:
        settings = replace(settings, lightgbm=loss[0], xgboost=loss[1], test_loss=loss[2])
    return Case("draws", f"{seed}.{number}: {describe(table, settings)}", table, settings)


def cases(real: dict[str, Parquet]) -> Iterator[Case]:
    seed = int(os.environ.get("DRAWS_SEED", DEFAULT_SEED))
    return (draw_case(seed, number) for number in range(DRAWS))
