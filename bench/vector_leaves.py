"""Vector leaves against LightGBM and XGBoost's own: time to a test loss, and 1,000 classes.

Both sides of a pair have the same settings on every set: the peer's defaults, and early stopping
after 20 rounds on a validation split. The peer is timed to its best round, without the rounds that
it then waits. bocage is timed to its first round whose test loss is as low. If it stops above
XGBoost's loss, both are timed to bocage's, and the table says so.
"""

import argparse
import multiprocessing
from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import xgboost

import bocage
from bench.data import FASHION_MNIST_FOLDER, FashionMnist, Rows, as_array
from bench.meters import PeakMemory, best_seconds, seconds_of, usual_loss

FILES = ("letter", "covertype7_50k", "yeast_labels")
STOPPING: dict[str, Any] = {"n_estimators": 5000, "early_stopping_rounds": 20}
VECTOR = {"multi_strategy": "multi_output_tree"}
OURS = {"LightGBM": bocage.LGBMClassifier, "XGBoost": bocage.XGBClassifier}


@dataclass(frozen=True)
class Problem:
    train: Rows
    validation: Rows
    test: Rows

    def loss(self, probabilities: np.ndarray) -> float:
        return usual_loss(self.test, probabilities, "Classifier")


@dataclass(frozen=True)
class Fit:
    seconds: float
    rounds: int
    loss: float
    note: str = ""

    def __str__(self) -> str:
        return f"{self.loss:.4f} in {self.rounds} rounds, {self.seconds:.3g} s{self.note}"


def read(name: str, folder: Path) -> Problem:
    """A fifth of the rows is for testing, and a fifth of the others for validation."""
    if name == "Fashion-MNIST":
        split = FashionMnist().split(seed=0)
        rows, test = split.train, split.test
    else:
        frame = pd.read_parquet(folder / f"{name}.parquet")
        targets = frame.filter(regex="^target")
        y = np.unique(targets, return_inverse=True)[1].reshape(targets.shape).squeeze()
        whole = Rows(as_array(frame.drop(columns=targets.columns)), y)
        order = np.random.default_rng(0).permutation(len(y))
        rows, test = (whole.take(part) for part in np.split(order, [len(y) * 4 // 5]))
    cut = len(rows.y) * 4 // 5
    return Problem(rows.take(slice(cut)), rows.take(slice(cut, None)), test)


class Clock(xgboost.callback.TrainingCallback):
    """Notes when each round of either peer ends, and stops XGBoost after `limit` seconds."""

    def __init__(self, limit: float = np.inf) -> None:
        self.start, self.limit = perf_counter(), limit
        self.ends: list[float] = []

    def __call__(self, *_: Any) -> bool:
        self.ends.append(perf_counter() - self.start)
        return self.ends[-1] > self.limit

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        return self()


def fit_lightgbm(problem: Problem, threads: int) -> Fit:
    """LightGBM takes one label at a time, so each has a model that stops on its own."""
    train, validation = problem.train, problem.validation
    seconds, rounds, answers = 0.0, 0, []
    for y, held_out in zip(*(np.atleast_2d(rows.y.T) for rows in (train, validation)), strict=True):
        model, clock = lightgbm.LGBMClassifier(n_jobs=threads, verbose=-1, **STOPPING), Clock()
        model.fit(train.X, y, eval_X=validation.X, eval_y=held_out, callbacks=[clock])
        seconds += clock.ends[model.best_iteration_ - 1]
        rounds = max(rounds, model.best_iteration_)
        answers.append(np.asarray(model.predict_proba(problem.test.X)))
    joined = answers[0] if train.y.ndim == 1 else np.column_stack([each[:, 1] for each in answers])
    return Fit(seconds, rounds, problem.loss(joined))


def fit_xgboost(problem: Problem, threads: int, limit: float, our_loss: float) -> Fit:
    train, validation, clock = problem.train, problem.validation, Clock(limit)
    model = xgboost.XGBClassifier(n_jobs=threads, callbacks=[clock], **STOPPING, **VECTOR)
    model.fit(train.X, train.y, eval_set=[(validation.X, validation.y)], verbose=False)

    def loss_after(rounds: int) -> float:
        return problem.loss(model.predict_proba(problem.test.X, iteration_range=(0, rounds)))

    rounds, note = model.best_iteration + 1, " (cut off)" * (clock.ends[-1] > limit)
    if (loss := loss_after(rounds)) < our_loss:
        rounds = bisect_left(range(rounds), True, lo=1, key=lambda at: loss_after(at) <= our_loss)
        loss, note = our_loss, f" (goes on to {loss:.4f})"
    return Fit(clock.ends[rounds - 1], rounds, loss, note)


def fit_ours(problem: Problem, model: Any) -> Fit:
    train, validation = problem.train, problem.validation
    watched = [(validation.X, validation.y)]
    seconds = best_seconds(lambda: model.fit(train.X, train.y, eval_set=watched), budget=1)
    loss = problem.loss(model.predict_proba(problem.test.X))
    return Fit(seconds, model.model_.ensemble.rounds, loss)


def race(problem: Problem, peer: str, threads: int, limit: float) -> tuple[Fit, Fit | None, Fit]:
    """The peer's fit, ours to the same loss if it gets there, and ours until it stops."""
    model = OURS[peer](n_jobs=threads, **STOPPING, **VECTOR)
    stopped = fit_ours(problem, model)
    if peer == "LightGBM":
        theirs = fit_lightgbm(problem, threads)
    else:
        theirs = fit_xgboost(problem, threads, limit, stopped.loss)
    for rounds, answers in enumerate(model.staged_predict_proba(problem.test.X), 1):
        if problem.loss(answers) <= theirs.loss:
            model.set_params(n_estimators=rounds, early_stopping_rounds=None)
            return theirs, fit_ours(problem, model), stopped
    return theirs, None, stopped


def compare(peer: str, options: argparse.Namespace) -> None:
    print(f"\n| Data | {peer} | bocage, to that loss | Times as fast | bocage, until it stops |")
    print("| --- | --- | --- | ---: | --- |")
    ratios = []
    for name in options.sets:
        theirs, level, stopped = race(
            read(name, options.data), peer, options.threads, options.limit
        )
        result = "not reached | -"
        if level:
            ratios.append(theirs.seconds / level.seconds)
            result = f"{level} | {ratios[-1]:.1f}"
        print(f"| {name} | {theirs} | {result} | {stopped} |", flush=True)
    if len(ratios) == len(options.sets):
        print(f"\nGeometric mean: {geometric_mean(ratios):.1f} times as fast as {peer}.")


def thousand_classes(library: str, rounds: int, threads: int) -> None:
    """50,000 rows of 16 features, scattered around a centre for each class."""
    generator = np.random.default_rng(0)
    y = generator.permutation(60_000) % 1000
    X = 2 * generator.normal(size=(1000, 16))[y] + generator.normal(size=(len(y), 16))
    train, test = (Rows(as_array(X), y).take(part) for part in (slice(50_000), slice(50_000, None)))
    model = {
        "bocage, vector leaves": bocage.LGBMClassifier(**VECTOR),
        "bocage, a tree a class": bocage.LGBMClassifier(),
        "LightGBM": lightgbm.LGBMClassifier(verbose=-1),
        "XGBoost, vector leaves": xgboost.XGBClassifier(**VECTOR),
    }[library].set_params(n_estimators=rounds, n_jobs=threads)
    memory = PeakMemory()
    seconds = seconds_of(lambda: model.fit(train.X, train.y))
    megabytes = memory.megabytes()
    loss = usual_loss(test, model.predict_proba(test.X), "Classifier")
    print(f"| {library} | {rounds} | {seconds:.3g} | {megabytes:,.0f} | {loss:.3f} |", flush=True)


def compare_on_thousand_classes(threads: int) -> None:
    print(
        "\n| 1,000 classes | Rounds | Seconds | Peak MB | Test loss |\n| --- |" + " ---: |" * 4,
        flush=True,
    )
    libraries = (
        "XGBoost, vector leaves",
        "LightGBM",
        "bocage, a tree a class",
        "bocage, vector leaves",
    )
    for library, rounds in [*((each, 3) for each in libraries), (libraries[-1], 100)]:
        arguments = (library, rounds, threads)
        child = multiprocessing.get_context("spawn").Process(
            target=thousand_classes, args=arguments
        )
        child.start()  # so that no fit inherits another's memory
        child.join()


def main() -> None:
    parts = [*OURS, "classes"]
    sets = [*FILES, *["Fashion-MNIST"] * FASHION_MNIST_FOLDER.exists()]
    parser = argparse.ArgumentParser(prog="python -m bench.vector_leaves", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DIR", help=f"has Parquet files {FILES}")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sets", nargs="+", default=sets)
    parser.add_argument("--threads", type=int, default=multiprocessing.cpu_count())
    parser.add_argument("--limit", type=float, default=120, help="seconds for a fit of XGBoost")
    options = parser.parse_args()
    for part in options.parts:
        if part in OURS:
            compare(part, options)
        else:
            compare_on_thousand_classes(options.threads)


if __name__ == "__main__":
    main()
