"""Test loss with no tuning: AutoBoost against CatBoost's defaults and an early-stopped LightGBM.

    python -m bench.accuracy DIR

Peers' results are stored and measured only once. See README.md for the method.
"""

import argparse
import json
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import mean_tweedie_deviance

from bench.accuracy_report import DEFAULT, EFFORTS, FIRST_RELEASE, render
from bench.by_hand import with_calendar, with_words
from bench.data import Parquet, Rows, as_frame, find_parquet_sets
from bench.libraries import CATBOOST, Bocage, CatBoost, Library, LightGBM
from bench.meters import usual_loss
from bench.settings import Parameters, Settings

MOST_ROWS = 100_000
FEW_ROWS = 6_000
SMALL_SPLITS = 5
TIMED_ROWS = 200
CATBOOST_CPU_SECONDS = 150
#: Large trees or ratios win so much on these that they would swamp a mean.
FLATTERING_SETS = ("covertype", "covertype7_50k", "polish_bankruptcy")

DEFAULTS = Settings("defaults")
POISSON = replace(
    DEFAULTS,
    test_loss=partial(mean_tweedie_deviance, power=1),
    lightgbm={"objective": "poisson"},
    xgboost={"objective": "count:poisson"},
    catboost={"loss_function": "Poisson"},
    bocage={"loss": "poisson"},
)
TWEEDIE = replace(
    DEFAULTS,
    test_loss=partial(mean_tweedie_deviance, power=1.5),
    lightgbm={"objective": "tweedie"},
    xgboost={"objective": "reg:tweedie"},
    catboost={"loss_function": "Tweedie:variance_power=1.5"},
    bocage={"loss": "tweedie"},
)
LOSS_OF_SET = {"fremtpl2": POISSON, "bemtpl97": TWEEDIE}

Result = dict[str, float]


class StoppedLightGBM(LightGBM):
    """What a practised user does: a low rate, stopped on a fifth of the rows, then refitted."""

    name = "Stopped"

    def parameters(self, settings: Settings, threads: int) -> Parameters:
        shape = {"n_estimators": 3000, "learning_rate": 0.04, "num_leaves": 50}
        sampling = {"subsample": 0.8, "subsample_freq": 1, "colsample_bytree": 0.8}
        return super().parameters(settings, threads) | shape | sampling

    def fit(self, model: Any, train: Rows, validation: Rows | None) -> None:
        cut = len(train.y) * 4 // 5
        if train.qid is not None:
            cut = int(np.searchsorted(train.qid, train.qid[cut]))
            model.set_params(eval_at=[10])
        model.set_params(early_stopping_round=50)
        super().fit(model, train.take(slice(cut)), train.take(slice(cut, None)))
        model.set_params(early_stopping_round=0, n_estimators=model.best_iteration_)
        super().fit(model, train, None)


class CappedCatBoost(CatBoost):
    """Stops after `CATBOOST_CPU_SECONDS`, which flatters its time and may cost it some loss."""

    def fit(self, model: Any, train: Rows, validation: Rows | None) -> None:
        self._deadline = process_time() + CATBOOST_CPU_SECONDS
        model.fit(self.pool(train), callbacks=[self])

    def after_iteration(self, _: Any) -> bool:
        return process_time() < self._deadline


class AutoBoost(Bocage):
    def __init__(self, name: str, **own: str) -> None:
        self.name, self._own = name, own

    def parameters(self, settings: Settings, threads: int) -> Parameters:
        return super().parameters(settings, threads) | self._own


def measure(library: Library, source: Parquet, settings: Settings, threads: int) -> Result:
    warnings.simplefilter("ignore")
    seeds = range(SMALL_SPLITS if source.rows <= FEW_ROWS else 1)
    trials = [measure_split(library, source, settings, threads, seed) for seed in seeds]
    return {figure: fmean(trial[figure] for trial in trials) for figure in trials[0]}


def measure_split(
    library: Library, source: Parquet, settings: Settings, threads: int, seed: int
) -> Result:
    data = replace(source, rows=min(source.rows, MOST_ROWS), keeps_dates_and_text=True).split(seed)

    def prepared(X: Any) -> Any:
        if isinstance(X, pd.DataFrame) and not isinstance(library, AutoBoost):
            X = with_calendar(with_words(X, data.train.X))
        return library.prepare(X, settings)

    train, test = (replace(rows, X=prepared(rows.X)) for rows in (data.train, data.test))
    model = library.estimator_class(settings, data.kind)(**library.parameters(settings, threads))
    wall, cpu = perf_counter(), process_time()
    library.fit(model, train, None)
    result = {"seconds": perf_counter() - wall, "cpu": process_time() - cpu}
    if isinstance(library, CatBoost):
        result["finished"] = model.tree_count_ / model.get_all_params()["iterations"]
    if library.name in (CATBOOST.name, DEFAULT):
        result |= serving_costs(library, model, test, data.kind)
    predictions = library.predict(model, test, data.kind)
    if settings.test_loss:
        return result | {"loss": settings.test_loss(test.y, np.maximum(predictions, 1e-12))}
    return result | {"loss": usual_loss(test, predictions, data.kind)}


def serving_costs(library: Library, model: Any, test: Rows, kind: str) -> Result:
    """The size of the file, and the median time for a row that arrives as a dict."""
    with TemporaryDirectory() as folder:
        library.save(model, path := Path(folder, "model"))
        size = path.stat().st_size
    takes_dicts = isinstance(library, AutoBoost) and isinstance(test.X, pd.DataFrame)
    seconds = []
    for row in as_frame(test.X).head(TIMED_ROWS).to_dict("records"):
        start = perf_counter()
        values = list(row.values())
        X = row if takes_dicts else [values] if isinstance(library, AutoBoost) else values
        library.predict(model, Rows(X, test.y), kind)
        seconds.append(perf_counter() - start)
    return {"bytes": size, "row_seconds": median(seconds)}


def in_own_process(work: Callable[[], Result]) -> Result:
    with ProcessPoolExecutor(1, get_context("fork")) as process:
        return process.submit(work).result()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.accuracy", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, metavar="DIR", help="Parquet files, each with a column `target`")
    add("--only", nargs="+", metavar="SET", help="run only these sets")
    add("--efforts", nargs="+", choices=EFFORTS, default=EFFORTS)
    add("--peers-only", action="store_true", help="store the peers' results, and print nothing")
    add("--threads", type=int, default=2)
    add("--clock", choices=["seconds", "cpu"], default="seconds", help="cpu suits a busy machine")
    add("--cache", type=Path, default=Path("build/bench/accuracy"), metavar="DIR")
    add("--output", type=Path, metavar="FILE", help="JSON; results.json in the cache by default")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    options.cache.mkdir(parents=True, exist_ok=True)
    sets = find_parquet_sets(options.data)
    peers = [CappedCatBoost(), StoppedLightGBM(), AutoBoost(FIRST_RELEASE)]
    ours = [AutoBoost(effort, effort=effort) for effort in options.efforts]
    results: dict[str, dict[str, Result]] = {}
    usual = [name for name in sets if name not in FLATTERING_SETS and sets[name].task != "survival"]
    for name in options.only or usual:
        for library in peers if options.peers_only else peers + ours:
            stored = options.cache / f"{name}, {library.name}, {options.threads} threads.json"
            can_run = library.name != FIRST_RELEASE or version("bocage") == FIRST_RELEASE
            if library in ours or (can_run and not stored.exists()):
                settings = LOSS_OF_SET.get(name, DEFAULTS)
                work = partial(measure, library, sets[name], settings, options.threads)
                stored.write_text(json.dumps(in_own_process(work)))
            if stored.exists():
                results.setdefault(name, {})[library.name] = json.loads(stored.read_text())
    if options.peers_only:
        return
    run = {"threads": options.threads, "clock": options.clock, "sets": results}
    (options.output or options.cache / "results.json").write_text(json.dumps(run, indent=1))
    print(render(run))


if __name__ == "__main__":
    main()
