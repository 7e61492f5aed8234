"""Test loss with no tuning: AutoBoost against the peers' defaults and an early-stopped LightGBM.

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
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, geometric_mean
from time import perf_counter, process_time
from typing import Any

import numpy as np
from sklearn.metrics import mean_tweedie_deviance

from bench.data import Parquet, Rows, find_parquet_sets
from bench.libraries import BOCAGE, CATBOOST, LIGHTGBM, XGBOOST, CatBoost, Library, LightGBM
from bench.meters import usual_loss
from bench.settings import Parameters, Settings

MOST_ROWS = 100_000
RANKING_SPLITS = 5
CATBOOST_CPU_SECONDS = 100
#: AutoBoost's recipe was chosen on these sets. It saw the others only once it was fixed.
TUNING_SETS = (
    *("adult", "amazon_access", "bemtpl97", "california_housing"),
    *("letter", "protein", "rank_sample"),
)
SKIPPED = {("diabetes130", CATBOOST.name)}  # takes over seven minutes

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


PEERS = (LIGHTGBM, XGBOOST, CappedCatBoost(), StoppedLightGBM())


def measure(library: Library, source: Parquet, settings: Settings, threads: int) -> Result:
    warnings.simplefilter("ignore")
    seeds = range(RANKING_SPLITS if source.task == "ranking" else 1)
    trials = [measure_split(library, source, settings, threads, seed) for seed in seeds]
    return {figure: fmean(trial[figure] for trial in trials) for figure in trials[0]}


def measure_split(
    library: Library, source: Parquet, settings: Settings, threads: int, seed: int
) -> Result:
    data = replace(source, rows=min(source.rows, MOST_ROWS)).split(seed)
    train, test = (
        replace(rows, X=library.prepare(rows.X, settings)) for rows in (data.train, data.test)
    )
    model = library.estimator_class(settings, data.kind)(**library.parameters(settings, threads))
    wall, cpu = perf_counter(), process_time()
    library.fit(model, train, None)
    result = {"seconds": perf_counter() - wall, "cpu": process_time() - cpu}
    if isinstance(library, CatBoost):
        result["finished"] = model.tree_count_ / model.get_all_params()["iterations"]
    predictions = library.predict(model, test, data.kind)
    if settings.test_loss:
        return result | {"loss": settings.test_loss(test.y, np.maximum(predictions, 1e-12))}
    return result | {"loss": usual_loss(test, predictions, data.kind)}


def in_own_process(work: Callable[[], Result]) -> Result:
    with ProcessPoolExecutor(1, get_context("fork")) as process:
        return process.submit(work).result()


def table(results: dict[str, dict[str, Result]], clock: str) -> str:
    """Each loss over the best peer's, and CatBoost's time over ours."""
    names = [library.name for library in (*PEERS, BOCAGE)]
    lines = [["Set", *names, "Our seconds", "CatBoost's over ours"], ["---"] + ["---:"] * 7]
    ratios, speedups = [], []
    for name, by_library in results.items():
        best = min(by_library[peer.name]["loss"] for peer in PEERS if peer.name in by_library)
        ours, speedup = by_library[BOCAGE.name], "not run"
        ratios.append(ours["loss"] / best)
        if catboost := by_library.get(CATBOOST.name):
            speedups.append(catboost[clock] / ours[clock])
            cut = f" (cut at {catboost['finished']:.0%})" if catboost["finished"] < 1 else ""
            speedup = f"{speedups[-1]:.1f}{cut}"
        losses = (by_library.get(each, {}).get("loss") for each in names)
        cells = [f"{loss / best:.3f}" if loss else "" for loss in losses]
        lines.append([name, *cells, f"{ours[clock]:.1f}", speedup])
    means = [f"{geometric_mean(ratios):.3f}", "", f"{geometric_mean(speedups or [np.nan]):.1f}"]
    lines.append(["Geometric mean", *[""] * len(PEERS), *means])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.accuracy", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, metavar="DIR", help="Parquet files, each with a column `target`")
    add("--only", nargs="+", metavar="SET", help="run only these sets")
    add("--peers-only", action="store_true", help="store the peers' results, and print nothing")
    add("--threads", type=int, default=2)
    add("--clock", choices=["seconds", "cpu"], default="seconds", help="cpu suits a busy machine")
    add("--cache", type=Path, default=Path("build/bench/accuracy"), metavar="DIR")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    options.cache.mkdir(parents=True, exist_ok=True)
    sets = find_parquet_sets(options.data)
    results: dict[str, dict[str, Result]] = {}
    for name in options.only or sets:
        for library in PEERS if options.peers_only else (*PEERS, BOCAGE):
            if (name, library.name) in SKIPPED:
                continue
            stored = options.cache / f"{name}, {library.name}, {options.threads} threads.json"
            if library is BOCAGE or not stored.exists():
                settings = LOSS_OF_SET.get(name, DEFAULTS)
                work = partial(measure, library, sets[name], settings, options.threads)
                stored.write_text(json.dumps(in_own_process(work)))
            results.setdefault(name, {})[library.name] = json.loads(stored.read_text())
    if options.peers_only:
        return
    tuning = {name: each for name, each in results.items() if name in TUNING_SETS}
    held_out = {name: each for name, each in results.items() if name not in tuning}
    for title, part in {"Tuning sets": tuning, "Held-out sets": held_out}.items():
        if part:
            print(f"## {title}\n\n{table(part, options.clock)}\n")


if __name__ == "__main__":
    main()
