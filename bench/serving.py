"""What a service waits for: its start, lists of dicts, reason codes, and the drift summaries."""

import argparse
import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import shap

import bocage
from bench.meters import best_seconds, seconds_of
from bocage.data import infer_schema
from bocage.data.rows import Rows, profiled

_START_BOCAGE = "import bocage; bocage.Predictor.load({path!r}).predict({row})"
_START_ESTIMATOR = "import bocage; bocage.load({path!r}).predict({row})"
_START_LIGHTGBM = "import lightgbm; lightgbm.Booster(model_file={path!r}).predict({row})"
# LightGBM imports these if it finds them, so it starts sooner where they are not installed.
_WITHOUT_EXTRAS = (
    "import sys; sys.modules.update(dict.fromkeys("
    "['sklearn', 'pandas', 'pyarrow', 'polars', 'dask', 'matplotlib', 'cffi'])); "
)


def numbers(rows: int, features: int = 20) -> tuple[np.ndarray, np.ndarray]:
    """Values that float32 holds, since shap rounds to it."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, features)).astype(np.float32).astype(np.float64)
    y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2:8]).sum(axis=1) + 0.3 * X[:, 8:].sum(axis=1)
    return X, y + 0.5 * random.normal(size=rows)


def start(repeats: int = 9) -> None:
    X, y = numbers(20_000)
    model, row = bocage.LGBMRegressor(n_estimators=500).fit(X, y), X[:1].tolist()
    with TemporaryDirectory() as folder:
        model.save(ours := str(Path(folder, "model.bocage")))
        model.export(theirs := str(Path(folder, "model.txt")))
        peer = _START_LIGHTGBM.format(path=theirs, row=row)
        programs = {
            "bocage.Predictor.load": _START_BOCAGE.format(path=ours, row=row),
            "bocage.load": _START_ESTIMATOR.format(path=ours, row=row),
            "LightGBM": peer,
            "LightGBM without scikit-learn or pandas": _WITHOUT_EXTRAS + peer,
            "importing numpy alone": "import numpy",
        }
        # Every library gets its bytecode cached, as an install does, whatever the environment says.
        cached = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        print("A new process loads 500 trees and answers one row:")
        for name, program in programs.items():
            run = partial(subprocess.run, [sys.executable, "-c", program], check=True, env=cached)
            run()
            seconds = statistics.median(seconds_of(run) for _ in range(repeats))
            print(f"  {name}: {seconds:.3f} s")


def dicts() -> None:
    X, y = numbers(20_000)
    plain = pd.DataFrame(X).add_prefix("x")
    mixed = plain.assign(
        **{
            f"x{at}": np.char.add("level ", (3 * X[:, at]).astype(int).astype(str))
            for at in range(6)
        },
        x6=(np.datetime64("2024-01-01") + (99 * X[:, 6]).astype(int)).astype(str),
    )
    print("100 dicts of 20 values, 100 trees:")
    for name, frame in {"numbers": plain, "numbers, text and a date": mixed}.items():
        _dicts(name, bocage.LGBMRegressor().fit(frame, y).predict, frame[:100].to_dict("records"))


def _dicts(name: str, predict: Callable[[Any], Any], rows: list[Any]) -> None:
    singly = best_seconds(lambda: list(map(predict, rows)))
    together = best_seconds(lambda: predict(rows))
    print(
        f"  {name}: {1e6 * together:.0f} us as a list, {1e6 * singly:.0f} us one by one "
        f"({together / singly:.2f} of it)"
    )


def reasons(rows: int = 200) -> None:
    X, y = numbers(20_000)
    models = {
        "100 trees of 31 leaves": bocage.LGBMRegressor(),
        "100 trees of depth 8": bocage.XGBRegressor(max_depth=8, learning_rate=0.1),
        "a forest of 10 full trees": bocage.RandomForestRegressor(10, max_features=0.3),
    }
    print(f"Interventional SHAP of {rows} rows against 100, on one thread:")
    for name, model in models.items():
        with TemporaryDirectory() as folder:
            model.fit(X, y).export(path := Path(folder, "model.txt"))
            _reasons(name, model, lightgbm.Booster(model_file=path), X[:rows], X[-100:])


def _reasons(name: str, model: Any, peer: Any, X: np.ndarray, background: np.ndarray) -> None:
    explainer = shap.TreeExplainer(peer, background, feature_perturbation="interventional")
    found = []
    theirs = seconds_of(lambda: found.append(explainer.shap_values(X, check_additivity=False)))
    explain = partial(model.set_params(n_jobs=1).shap_values, X, background=background)
    ours = best_seconds(explain)
    print(
        f"  {name}: {ours:.3f} s, shap {theirs:.2f} s ({theirs / ours:.0f}x); "
        f"largest difference {np.abs(explain() - found[0]).max():.0e}"
    )


def summaries() -> None:
    print("The share of a fit of 100 rounds that its summaries for check take, on one thread:")
    for shape in (1_000, 10), (20_000, 30), (400_000, 20), (5_000, 1_000):
        X, y = numbers(*shape)
        fit = best_seconds(partial(bocage.LGBMRegressor(n_jobs=1).fit, X, y))
        rows = Rows(X, y).examples(labels=False)
        own = best_seconds(partial(profiled, *infer_schema(X), rows, 1))
        print(f"  {shape[0]:,} x {shape[1]:,}: {own / fit:.1%} of {1e3 * fit:.0f} ms")


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        each.__name__: each for each in (start, dicts, reasons, summaries)
    }
    parser = argparse.ArgumentParser(prog="python -m bench.serving", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    for name in parser.parse_args().only:
        parts[name]()


if __name__ == "__main__":
    main()
