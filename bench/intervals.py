"""AutoBoost's 90% intervals against MAPIE's conformalised quantiles over LightGBM."""

import argparse
import json
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from mapie.regression import ConformalizedQuantileRegressor
from sklearn.model_selection import train_test_split

import bocage
from bench.by_hand import with_calendar

COVERAGE = 0.9
MOST_ROWS = 30_000
FEW_ROWS = 5_000  # a table with fewer is split five times


def ours(X: pd.DataFrame, y: pd.Series, rows: pd.DataFrame) -> Any:
    return bocage.AutoBoostRegressor(intervals=True).fit(X, y).predict_interval(rows, COVERAGE)


def mapies(X: pd.DataFrame, y: pd.Series, rows: pd.DataFrame) -> Any:
    X, later, y, later_y = train_test_split(with_calendar(X), y, test_size=0.25, random_state=0)
    quantiles = lightgbm.LGBMRegressor(objective="quantile", alpha=0.5, verbose=-1)
    conformal = ConformalizedQuantileRegressor(quantiles, confidence_level=COVERAGE)
    conformal.fit(X, y).conformalize(later, later_y)
    return conformal.predict_interval(with_calendar(rows))[1][:, :, 0]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.intervals", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DIR", help="Parquet files and their index.json")
    folder = parser.parse_args().data
    print("| Set | Coverage | MAPIE's | Mean width, over MAPIE's |\n| --- | ---: | ---: | ---: |")
    for name, facts in sorted(json.loads((folder / "index.json").read_text()).items()):
        if facts["task"] != "regression":
            continue
        X = pd.read_parquet(folder / f"{name}.parquet")
        X = X.sample(min(len(X), MOST_ROWS), random_state=0)
        y, results = X.pop("target"), []
        for seed in range(5 if len(X) < FEW_ROWS else 1):
            training, test, known, truth = train_test_split(X, y, test_size=0.2, random_state=seed)
            both = (method(training, known, test).T for method in (ours, mapies))
            results.append(
                [(truth.between(*each).mean(), np.mean(np.diff(each.T))) for each in both]
            )
        (coverage, width), (its_coverage, its_width) = np.mean(results, axis=0)
        print(f"| {name} | {coverage:.1%} | {its_coverage:.1%} | {width / its_width:.2f} |")


if __name__ == "__main__":
    main()
