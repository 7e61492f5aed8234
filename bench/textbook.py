"""Measure six textbook claims about tree ensembles: `python -m bench.textbook [FOLDER]`.

Prints what it finds, and draws the figures of docs/algorithms.md into FOLDER.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import expit
from sklearn.datasets import load_digits

from bench.data import Rows, Split
from bench.meters import PeakMemory, best_seconds, usual_loss
from bench.synthetic import Synthetic
from bocage import (
    BaggingClassifier,
    GBDTClassifier,
    LGBMRegressor,
    RandomForestClassifier,
    XGBClassifier,
    XGBRegressor,
)

SEEDS = range(5)
GROWTH = {"leaf-wise": "lossguide", "level-wise": "depthwise"}


def fit(model: Any, data: Split) -> Any:
    return model.fit(data.train.X, data.train.y)


def fit_seconds(model: Any, data: Split) -> float:
    return best_seconds(partial(fit, model.set_params(n_jobs=1), data), budget=0.5)


def rmse(model: Any, rows: Rows) -> float:
    return usual_loss(rows, model.predict(rows.X), "Regressor")


def forest_against_bagging(axes: Axes) -> None:
    whole = Rows(*load_digits(return_X_y=True))
    data = Split(whole.take(slice(0, None, 2)), whole.take(slice(1, None, 2)), "Classifier")
    for name, make in {"bagging": BaggingClassifier, "forest": RandomForestClassifier}.items():
        models = [fit(make(n_estimators=100, random_state=seed), data) for seed in SEEDS]
        wrong = [[p != data.test.y for p in model.staged_predict(data.test.X)] for model in models]
        errors = np.mean(wrong, axis=(0, 2))
        seconds = fit_seconds(models[0], data)
        print(f"{name}: error {errors[0]:.3f} with 1 tree, {errors[-1]:.3f} with 100; ", end="")
        print(f"{seconds:.3f} s")
        axes.loglog(np.arange(1, 101), 100 * errors, label=name)
    axes.set(title="Digits", xlabel="trees", ylabel="test error, %")
    axes.set_yticks([3, 5, 10, 20], ["3", "5", "10", "20"], minor=False)
    axes.tick_params(which="minor", labelleft=False)


def gradient_alone(y: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Log loss with its hessian replaced by the constant that bounds it."""
    return expit(scores) - y, np.full_like(scores, 0.25)


def second_against_first_order(axes: Axes) -> None:
    data = Synthetic(20_000, 10).split(0)
    shared: dict[str, Any] = {
        "n_estimators": 300,
        "max_depth": 4,
        "learning_rate": 0.1,
        "tree_method": "hist",
    }
    models = {
        "gradient alone": XGBClassifier(objective=gradient_alone, reg_lambda=0, **shared),
        "GBDT": GBDTClassifier(**shared),
        "XGB": XGBClassifier(reg_lambda=0, **shared),
    }
    goal = None
    for name, model in models.items():
        stages = fit(model, data).staged_predict_proba(data.train.X)
        losses = np.array([usual_loss(data.train, stage, data.kind) for stage in stages])
        goal = goal or losses[-1]
        print(f"{name}: {np.argmax(losses <= goal) + 1} rounds to a training loss of {goal:.4f}")
        axes.plot(np.arange(1, len(losses) + 1), losses, label=name)
    axes.set(title="20,000 rows", xlabel="rounds", ylabel="training log loss")


def leaf_against_level_wise(large: Axes, small: Axes) -> None:
    data, sizes = Synthetic(20_000, 10, task="regression").split(0), [4, 8, 16, 32, 64, 128]
    make = partial(XGBRegressor, learning_rate=0.1, max_depth=0)
    for name, policy in GROWTH.items():
        models = (make(n_estimators=30, grow_policy=policy, max_leaves=size) for size in sizes)
        losses = [rmse(fit(model, data), data.train) for model in models]
        print(f"{name}: training RMSE {np.round(losses, 3)} with {sizes} leaves")
        large.plot(list(map(str, sizes)), losses, "o-", label=name)
    large.set(title="20,000 rows", xlabel="leaves", ylabel="training RMSE")

    splits = [Synthetic(300, 10, task="regression").split(seed) for seed in SEEDS]
    depths = [2, 3, 4, 6, 8, 0]
    fits = [
        [fit(make(grow_policy="lossguide", max_leaves=31, max_depth=depth), few) for few in splits]
        for depth in depths
    ]
    for part in ("train", "test"):
        rows = [getattr(few, part) for few in splits]
        losses = [float(np.mean(list(map(rmse, models, rows)))) for models in fits]
        print(f"300 rows: {part} RMSE {np.round(losses, 3)} at depths {depths}")
        small.plot([str(depth or "none") for depth in depths], losses, "o-", label=part)
    small.set(title="300 rows, leaf-wise", xlabel="depth limit", ylabel="RMSE")


def slope(measure: Callable[[int], float], low: int, high: int) -> float:
    """The rise for each unit, which leaves out whatever does not depend on it."""
    return (measure(high) - measure(low)) / (high - low)


def peak_bytes(method: str, rows: int, features: int) -> float:
    X = np.random.default_rng(0).random((rows, features), np.float32)
    memory = PeakMemory()
    XGBRegressor(n_estimators=1, max_depth=2, tree_method=method, n_jobs=1).fit(X, X[:, 0])
    return memory.megabytes() * 1e6


def seconds_a_stump(data: Split, **parameters: Any) -> float:
    make = partial(XGBRegressor, max_depth=1, learning_rate=0.01, **parameters)
    return slope(lambda rounds: fit_seconds(make(n_estimators=rounds), data), 10, 210)


def histograms_against_presorting() -> None:
    for method in ("hist", "exact"):
        cell = slope(partial(peak_bytes, method, 1_000_000), 8, 40) / 1_000_000
        print(f"{method}: {cell:.1f} bytes a cell")
    for rows in (5_000, 50_000):
        data = Synthetic(rows, 40, task="regression").split(0)
        times = [seconds_a_stump(data, max_bin=bins) for bins in (16, 255)]
        times.append(seconds_a_stump(data, tree_method="exact"))
        print(f"{rows} rows: {np.round(1e6 * np.array(times))} µs a split ", end="")
        print("with 16 bins, 255 bins and exact")


def subtraction() -> None:
    """Counts the rows that go into histograms. The root's always do, and the last level's never."""
    data = Synthetic(100_000, 10, task="regression").split(0)
    for name, policy in GROWTH.items():
        model = XGBRegressor(n_estimators=30, grow_policy=policy, max_leaves=64, max_depth=0)
        without = needed = 0
        for tree in fit(model, data).model_.ensemble.trees:
            lefts = np.sort(tree.child[tree.feature >= 0])[: 31 if policy == "depthwise" else -1]
            children = np.array([tree.count[lefts], tree.count[lefts + 1]], np.int64)
            without += tree.count[0] + children.sum()
            needed += tree.count[0] + children.min(axis=0).sum()
        print(f"{name}: subtraction leaves {needed / without:.2f} of the rows to add")


def categories_against_one_hot(axes: Axes) -> None:
    level_counts = [4, 16, 64, 256, 1024]
    losses: dict[str, list[float]] = {"native": [], "one-hot": []}
    for levels in level_counts:
        generator = np.random.default_rng(0)
        codes = generator.integers(levels, size=(30_000, 3))
        first, second, third = generator.normal(size=levels)[codes.T]
        y = first + second * (third > 0) + generator.normal(size=len(codes))
        frame = pd.DataFrame(codes).astype("category")
        forms = {
            "native": frame,
            "one-hot": pd.get_dummies(frame, sparse=True).sparse.to_coo().tocsr(),
        }
        for name, X in forms.items():
            whole = Rows(X, y)
            data = Split(whole.take(slice(20_000)), whole.take(slice(20_000, None)), "Regressor")
            losses[name].append(rmse(fit(LGBMRegressor(), data), data.test))
    for name, values in losses.items():
        print(f"{name}: test RMSE {np.round(values, 3)} with {level_counts} levels")
        axes.plot(list(map(str, level_counts)), values, "o-", label=name)
    axes.set(title="20,000 rows, 100 rounds", xlabel="levels", ylabel="test RMSE")


def draw(path: Path, panels: int, measure: Callable[..., None]) -> None:
    figure = Figure(figsize=(3.8 * panels, 2.7), layout="constrained")
    all_axes = figure.subplots(1, panels, squeeze=False)[0]
    measure(*all_axes)
    for axes in all_axes:
        axes.legend(frameon=False)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("docs/images"))
    folder = parser.parse_args().folder
    draw(folder / "forest-and-bagging.png", 1, forest_against_bagging)
    draw(folder / "boosting-order.png", 1, second_against_first_order)
    draw(folder / "growth-order.png", 2, leaf_against_level_wise)
    histograms_against_presorting()
    subtraction()
    draw(folder / "categories.png", 1, categories_against_one_hot)


if __name__ == "__main__":
    main()
