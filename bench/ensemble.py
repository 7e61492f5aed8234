"""`bocage.ensemble` against scikit-learn: histogram boosting, and forests on absolute error."""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, metrics
from threadpoolctl import threadpool_limits

import bocage.ensemble
from bench.data import Rows, Split, find_parquet_sets

MOST_LEVELS = 255  # that scikit-learn takes
FOREST = {"n_estimators": 10, "criterion": "absolute_error", "min_samples_leaf": 5}


def with_codes(split: Split, most_levels: int) -> Split:
    """Categories of more levels become numbers."""

    def changed(rows: Rows) -> Rows:
        if not isinstance(rows.X, pd.DataFrame):
            return rows
        codes = {
            name: column.cat.codes
            for name, column in rows.X.select_dtypes("category").items()
            if len(column.cat.categories) > most_levels
        }
        return replace(rows, X=rows.X.assign(**codes))

    return replace(split, train=changed(split.train), test=changed(split.test))


def measure(model: Any, split: Split, clock: Any) -> tuple[float, float]:
    """The test loss, and the seconds to fit."""
    start = clock()
    model.fit(split.train.X, split.train.y)
    seconds = clock() - start
    X, y = split.test.X, split.test.y
    if split.kind == "Classifier":
        return metrics.log_loss(y, model.predict_proba(X), labels=model.classes_), seconds
    if hasattr(model, "criterion"):
        return metrics.mean_absolute_error(y, model.predict(X)), seconds
    return metrics.root_mean_squared_error(y, model.predict(X)), seconds


def compare(family: str, sets: dict[str, Any], options: argparse.Namespace) -> None:
    is_forest = family == "RandomForest"
    clock = time.process_time if options.clock == "cpu" else time.perf_counter
    print(f"\n| {family} | Test loss | scikit-learn's | Fit, s | scikit-learn's | Speed |")
    print("| --- |" + " ---: |" * 5)
    ratios = []
    for name, source in sets.items():
        runs = []
        for seed in range(options.splits):
            split = replace(source, rows=min(source.rows, options.rows)).split(seed)
            split = with_codes(split, 0 if is_forest else MOST_LEVELS)
            models = [
                getattr(library, family + split.kind)(
                    random_state=seed, **FOREST if is_forest else {}
                )
                for library in (bocage.ensemble, ensemble)
            ]
            for model in models if is_forest else models[:1]:
                model.set_params(n_jobs=options.threads)
            runs.append([measure(model, split, clock) for model in models])
        ours, theirs = np.mean(runs, axis=0)
        ratios.append([ours[0] / theirs[0], theirs[1] / ours[1]])
        print(
            f"| {name} | {ours[0]:.5g} | {theirs[0]:.5g} | {ours[1]:.3f} | {theirs[1]:.3f} "
            f"| {ratios[-1][1]:.1f}x |",
            flush=True,
        )
    loss, speed = map(geometric_mean, zip(*ratios, strict=True))
    print(f"| geometric mean | {loss - 1:+.1%} | | | | {speed:.1f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.ensemble", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DIR")
    for name, default in {"splits": 2, "threads": 1, "rows": 30_000}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall")
    options = parser.parse_args()
    sets = find_parquet_sets(options.data)
    with threadpool_limits(options.threads):
        for family, tasks in {
            "HistGradientBoosting": ("regression", "binary", "multiclass"),
            "RandomForest": ("regression",),
        }.items():
            compare(
                family, {name: each for name, each in sets.items() if each.task in tasks}, options
            )


if __name__ == "__main__":
    main()
