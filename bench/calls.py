"""What can be measured. A call takes a `Trial` and returns figures, "seconds" among them.

The calls of one case share one fitted model. A suite may define calls of its own.
"""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench.data import Rows, Split
from bench.libraries import Library
from bench.meters import PeakMemory, best_seconds, seconds_of, usual_loss
from bench.settings import Settings

Figures = dict[str, float]
#: A fit that takes less than this many seconds is repeated.
SHORT_FIT = 0.4
SHAP_ROWS = 1_000


@dataclass
class Trial:
    """One library on one split of one case."""

    library: Library
    settings: Settings
    data: Split
    threads: int
    #: How many splits the case has. They are repeats already, so they share the time for those.
    splits: int

    def unfitted(self) -> Any:
        estimator = self.library.estimator_class(self.settings, self.data.kind)
        return estimator(**self.library.parameters(self.settings, self.threads))

    def fit(self, model: Any) -> Any:
        validation = self.data.test if self.settings.validation else None
        self.library.fit(model, self.data.train, validation)
        return model

    @cached_property
    def model(self) -> Any:
        return self.fit(self.unfitted())

    def predict(self, rows: Rows) -> Any:
        return self.library.predict(self.model, rows, self.data.kind)


Call = Callable[[Trial], Figures]


def fit(trial: Trial) -> Figures:
    """Fit, binning included; then predict the test rows once, and score them."""
    trial.model = trial.unfitted()
    memory = PeakMemory()
    seconds = seconds_of(lambda: trial.fit(trial.model))
    megabytes = memory.megabytes()
    if (spare := SHORT_FIT / trial.splits - seconds) > 0:
        seconds = min(seconds, best_seconds(lambda: trial.fit(trial.unfitted()), spare))

    test, test_loss, outputs = trial.data.test, trial.settings.test_loss, []
    predicting = best_seconds(lambda: outputs.append(trial.predict(test)), 0.05 / trial.splits)
    if test_loss is None:
        loss = usual_loss(test, outputs[0], trial.data.kind)
    else:
        loss = float(test_loss(test.y, outputs[0]))
    return {"seconds": seconds, "megabytes": megabytes, "predict": predicting, "loss": loss}


def predict(trial: Trial) -> Figures:
    """All test rows, after a first call in which a library may compile its model."""
    trial.predict(trial.data.test.take(slice(100)))
    return {"seconds": best_seconds(lambda: trial.predict(trial.data.test))}


def one_row(trial: Trial) -> Figures:
    rows = [trial.data.test.take(slice(row, row + 1)) for row in range(50)]
    trial.predict(rows[0])
    return {"seconds": best_seconds(lambda: [trial.predict(row) for row in rows]) / len(rows)}


def shap(trial: Trial) -> Figures:
    model, X = trial.model, trial.data.test.take(slice(SHAP_ROWS)).X
    return {"seconds": best_seconds(lambda: trial.library.shap_values(model, X))}


def cv(trial: Trial) -> Figures:
    """Five folds, by the library's own routine where it has one. For two classes or regression."""
    model = trial.unfitted()
    return {"seconds": best_seconds(lambda: trial.library.cross_validate(model, trial.data))}


def save(trial: Trial) -> Figures:
    model = trial.model
    with TemporaryDirectory() as folder:
        return {"seconds": best_seconds(lambda: trial.library.save(model, Path(folder, "model")))}


def load(trial: Trial) -> Figures:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model")
        trial.library.save(trial.model, path)
        return {"seconds": best_seconds(lambda: trial.library.load(path))}


def first_import(trial: Trial) -> Figures:
    """A new interpreter that imports the estimator, which a lazy package cannot put off."""
    name = trial.library.estimator_class(trial.settings, trial.data.kind).__name__
    command = [sys.executable, "-c", f"from {trial.library.module} import {name}"]
    return {"seconds": best_seconds(lambda: subprocess.run(command, check=True), budget=2)}
