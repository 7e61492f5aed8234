"""Linear leaves against LightGBM's on the regression sets: test loss, fit time, prediction time."""

import argparse
import time
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

import bocage
from bench.data import Rows, Split, find_parquet_sets

REPEATS = 3


def with_times_as_seconds(split: Split) -> Split:
    """The harness makes a category of any column that is not a number."""

    def changed(rows: Rows) -> Rows:
        if not isinstance(rows.X, pd.DataFrame):
            return rows
        seconds = {
            name: column.astype(column.cat.categories.dtype).map(pd.Timestamp.timestamp)
            for name, column in rows.X.select_dtypes("category").items()
            if isinstance(column.cat.categories, pd.DatetimeIndex)
        }
        return replace(rows, X=rows.X.assign(**seconds))

    return replace(split, train=changed(split.train), test=changed(split.test))


def measure(library: Any, split: Split, parameters: dict[str, Any], clock: Any) -> list[float]:
    """The root mean squared error, and the least seconds to fit and to predict."""
    model = library.LGBMRegressor(linear_tree=True, verbose=-1, **parameters)
    steps = partial(model.fit, split.train.X, split.train.y), partial(model.predict, split.test.X)
    seconds = [min(timeit.repeat(step, timer=clock, repeat=REPEATS, number=1)) for step in steps]
    return [float(np.sqrt(np.mean((model.predict(split.test.X) - split.test.y) ** 2))), *seconds]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.linear_leaves", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DIR")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--linear-lambda", type=float, default=0.0)
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall")
    options = parser.parse_args()
    clock = time.process_time if options.clock == "cpu" else time.perf_counter
    parameters = {"n_jobs": options.threads, "linear_lambda": options.linear_lambda}

    print("| Set | RMSE | LightGBM's | Fit, s | LightGBM's | Fit speed | Prediction speed |")
    print("| --- |" + " ---: |" * 6)
    ratios = []
    for name, source in find_parquet_sets(options.data).items():
        if source.task != "regression":
            continue
        runs = [
            [measure(library, split, parameters, clock) for library in (bocage, lightgbm)]
            for split in map(with_times_as_seconds, map(source.split, range(options.splits)))
        ]
        # Medians, since either library may extrapolate wildly on one row of one split.
        ours, theirs = np.median(runs, axis=0)
        ratios.append([ours[0] / theirs[0], *theirs[1:] / ours[1:]])
        print(
            f"| {name} | {ours[0]:.5g} | {theirs[0]:.5g} | {ours[1]:.3f} | {theirs[1]:.3f} "
            f"| {ratios[-1][1]:.1f}x | {ratios[-1][2]:.1f}x |",
            flush=True,
        )
    loss, fit, prediction = map(geometric_mean, zip(*ratios, strict=True))
    print(f"| geometric mean | {loss - 1:+.1%} | | | | {fit:.1f}x | {prediction:.1f}x |")


if __name__ == "__main__":
    main()
