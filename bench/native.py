"""The native `train`, `cv`, `update` and `predict` against the same work through the estimators."""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

import bocage
import bocage.lightgbm as lgb
import bocage.xgboost as xgb
from bench.meters import best_seconds

ROUNDS = 100
FOLDS = KFold(3)
Work = Callable[[], object]


def table(rows: int, columns: int, as_frame: bool) -> tuple[Any, np.ndarray]:
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns)).astype(np.float32)
    y = (X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3] > random.normal(size=rows)).astype(int)
    if not as_frame:
        return X, y
    frame = pd.DataFrame(X, dtype=float).add_prefix("x")
    return frame.assign(kind=pd.Categorical(random.integers(30, size=rows))), y


def lightgbm_work(X: Any, y: np.ndarray, threads: int) -> Iterator[tuple[Work, Work]]:
    parameters = {"objective": "binary", "num_threads": threads}
    model = lgb.LGBMClassifier(n_estimators=ROUNDS, n_jobs=threads)
    held_out = X[: len(y) // 4].copy(), y[: len(y) // 4]

    def train(**options: Any) -> lgb.Booster:
        return lgb.train(parameters, lgb.Dataset(X, y), ROUNDS, **options)

    def update() -> object:
        booster = lgb.Booster(parameters, lgb.Dataset(X, y))
        for _ in range(ROUNDS):
            booster.update()
        return booster.model_

    yield train, lambda: model.fit(X, y)
    yield (
        lambda: train(valid_sets=[lgb.Dataset(*held_out)]),
        lambda: model.fit(X, y, eval_set=[held_out]),
    )
    yield update, lambda: model.fit(X, y)
    yield (
        lambda: lgb.cv(parameters, lgb.Dataset(X, y), ROUNDS, folds=FOLDS),
        lambda: bocage.cv(model, X, y, cv=FOLDS),
    )
    booster, row = train(), X[:1]
    yield lambda: booster.predict(X), lambda: model.predict_proba(X)
    yield repeated(booster.predict, row), repeated(model.predict_proba, row)


def xgboost_work(X: Any, y: np.ndarray, threads: int) -> Iterator[tuple[Work, Work]]:
    parameters = {"objective": "binary:logistic", "nthread": threads}
    model = xgb.XGBClassifier(n_estimators=ROUNDS, n_jobs=threads)
    held_out = X[: len(y) // 4].copy(), y[: len(y) // 4]

    def train(**options: Any) -> xgb.Booster:
        return xgb.train(parameters, xgb.DMatrix(X, y), ROUNDS, verbose_eval=False, **options)

    def update() -> object:
        booster = xgb.Booster(parameters, [data := xgb.DMatrix(X, y)])
        for round in range(ROUNDS):
            booster.update(data, round)
        return booster.model_

    yield train, lambda: model.fit(X, y)
    yield (
        lambda: train(evals=[(xgb.DMatrix(*held_out), "held out")]),
        lambda: model.fit(X, y, eval_set=[held_out]),
    )
    yield update, lambda: model.fit(X, y)
    yield (
        lambda: xgb.cv(parameters, xgb.DMatrix(X, y), ROUNDS, folds=FOLDS),
        lambda: bocage.cv(model, X, y, cv=FOLDS),
    )
    booster, row = train(), X[:1]
    matrix = xgb.DMatrix(X)
    yield lambda: booster.predict(matrix), lambda: model.predict_proba(X)
    yield repeated(booster.inplace_predict, row), repeated(model.predict_proba, row)
    yield lambda: booster.predict(xgb.DMatrix(X)), lambda: model.predict_proba(X)


def repeated(predict: Callable[[Any], object], row: Any) -> Work:
    return lambda: [predict(row) for _ in range(100)]


def time_ratio(native: Work, estimator: Work, turns: int) -> float:
    """The two take turns, so that both meet the same disturbances. The median turn counts."""
    seconds = [[best_seconds(work, 0.05) for work in (native, estimator)] for _ in range(turns)]
    return float(np.median([ours / through_estimator for ours, through_estimator in seconds]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.native", description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--turns", type=int, default=15)
    options = parser.parse_args()
    jobs = "train", "validated", "update", "cv", "predict", "one row", "new DMatrix, predict"
    print("| Interface | Table |", " | ".join(jobs), "|")
    print("| --- | --- |" + " ---: |" * len(jobs))
    for name, work in ("LightGBM's", lightgbm_work), ("XGBoost's", xgboost_work):
        for rows, columns, as_frame in (2_000, 10, False), (30_000, 20, True), (200_000, 30, False):
            pairs = work(*table(rows, columns, as_frame), options.threads)
            ratios = [f"{time_ratio(*pair, options.turns):.2f}" for pair in pairs]
            ratios += [""] * (len(jobs) - len(ratios))
            shape = f"{rows:,} x {columns}, {'frame' if as_frame else 'array'}"
            print("|", " | ".join([name, shape, *ratios]), "|", flush=True)


if __name__ == "__main__":
    main()
