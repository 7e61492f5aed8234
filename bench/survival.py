"""Cox and accelerated failure time against XGBoost: time to fit, and concordance on test rows."""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from sklearn.model_selection import KFold

import bocage

ROUNDS = 100
PARAMETERS = {"max_depth": 6, "learning_rate": 0.1}
REAL_SETS = ("building_complaints", "cran_check_times")


def simulated(rows: int, features: int = 20) -> pd.DataFrame:
    """Weibull times, 70% of which are censored by independent ones."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, features)).astype(np.float32)
    signal = X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3] / 2 + X[:, 4:10].sum(axis=1) / 5
    life, watched = np.exp(signal / 2) * random.weibull(1.5, rows), random.exponential(size=rows)
    watched *= np.quantile(life / watched, 0.3)
    table = pd.DataFrame(X).add_prefix("x")
    return table.assign(target=np.minimum(life, watched), event=life <= watched)


def tables(directory: Path | None) -> Iterator[tuple[str, pd.DataFrame, int]]:
    """Each with the number of its five folds to use."""
    for name in REAL_SETS if directory else ():
        yield name, pd.read_parquet(Path(directory or "", f"{name}.parquet")), 5
    yield "simulated, 20,000", simulated(25_000), 2
    yield "simulated, 200,000", simulated(250_000), 1


def fit_ours(objective: str, X: pd.DataFrame, y: pd.DataFrame, threads: int) -> Any:
    settings: dict[str, Any] = {"objective": objective, "n_jobs": threads, **PARAMETERS}
    return bocage.XGBRegressor(n_estimators=ROUNDS, **settings).fit(X, y)


def fit_theirs(objective: str, X: pd.DataFrame, y: pd.DataFrame, threads: int) -> Any:
    times, is_seen = y["target"].to_numpy(float), y["event"].to_numpy(bool)
    labels: dict[str, Any] = {"label": np.where(is_seen, times, -times)}
    if objective.endswith("aft"):
        objective = "survival:aft"
        labels = {"label_lower_bound": times, "label_upper_bound": np.where(is_seen, times, np.inf)}
    data = xgboost.QuantileDMatrix(X, enable_categorical=True, nthread=threads, **labels)
    return xgboost.train({"objective": objective, "nthread": threads, **PARAMETERS}, data, ROUNDS)


def timed(fit: Callable[[], Any], clock: Callable[[], float]) -> tuple[float, Any]:
    start = clock()
    model = fit()
    return clock() - start, model


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.survival", description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR", help="holds the real sets as Parquet")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall")
    options = parser.parse_args()
    clock = time.perf_counter if options.clock == "wall" else time.process_time

    print("| Data | Loss | bocage, s | XGBoost, s | Ratio | Concordance | XGBoost's |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for name, table, folds in tables(options.data):
        X, y = table.drop(columns=["event", "target"]), table[["event", "target"]]
        splits = list(KFold(5, shuffle=True, random_state=0).split(X))[:folds]
        for objective in ("survival:cox", "survival:aft", "aft"):  # the last estimates its scale
            seconds, scores = np.empty((2, 2, folds))
            for fold, (train, test) in enumerate(splits):
                for at, fit in enumerate((fit_ours, fit_theirs)):
                    call = partial(fit, objective, X.iloc[train], y.iloc[train], options.threads)
                    seconds[at, fold], model = timed(call, clock)
                    scores[at, fold] = bocage.convert(model).score(X.iloc[test], y.iloc[test])
            ours, theirs = np.median(seconds, axis=1)
            cells = [name, objective, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}"]
            print("|", " | ".join([*cells, *(f"{each:.4f}" for each in scores.mean(axis=1))]), "|")


if __name__ == "__main__":
    main()
