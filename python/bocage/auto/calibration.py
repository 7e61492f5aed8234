"""From a model's errors on held-out rows to what its intervals need."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bocage.data import take_rows
from bocage.data.joining import join_rows
from bocage.data.rows import Rows
from bocage.data.targets import Examples
from bocage.model import Model
from bocage.model.intervals import Noise
from bocage.training.boosting.evaluation import ValidationSet
from bocage.training.boosting.problem import Problem
from bocage.training.boosting.run import Run
from bocage.training.boosting.settings import Settings
from bocage.training.boosting.stopping import Clock
from bocage.training.boosting.trainer import Trainer

WANTED_ROWS = 20_000
LEAST_ROWS = 19  # for a coverage of 90%
_PARTS = 4
#: Of the mean error. It keeps a row that was predicted exactly from having no noise at all.
_LEAST_SIZE = 0.01
_NOISE = Settings(
    loss="gamma",
    rounds=300,
    learning_rate=0.07,
    max_leaves=10,
    min_child_rows=30,
    l2=20.0,
    category_smoothing=10.0,
    category_l2=40.0,
    patience=15,
)


def check_has_intervals(problem: Problem) -> None:
    rows = problem.examples
    if rows.time_form or rows.target_count > 1 or np.ndim(problem.settings.quantiles):
        raise ValueError("intervals=True is for one numeric target, and one prediction of it.")


def calibrated(
    problem: Problem, held_out: Sequence[Examples], predictions: Sequence[np.ndarray]
) -> dict[str, Any]:
    """The entry INTERVALS. No row's error is in the noise by which it is divided."""
    if sum(map(len, held_out)) < LEAST_ROWS:
        raise ValueError(f"intervals=True needs at least {LEAST_ROWS} rows that can be held out.")
    X, predicted = join_rows([rows.X for rows in held_out]), np.concatenate(predictions)
    errors = np.concatenate([rows.y.ravel() for rows in held_out]) - predicted
    sizes = np.abs(errors) + (_LEAST_SIZE * np.abs(errors).mean() or 1.0)
    own = problem.settings
    categorical = (
        own.categorical if own.categorical is not None else problem.data.categorical_feature
    )
    settings = replace(_NOISE, seed=own.seed, threads=own.threads)

    def noise_of(rows: np.ndarray) -> Noise:
        column = predicted[rows, np.newaxis]
        first = _fit(settings, Rows(column, sizes[rows]))
        data = Rows(take_rows(X, rows), sizes[rows], offset=first.predict(column, "raw"))
        return Noise(first, _fit(replace(settings, categorical=categorical), data))

    every_row = np.arange(len(errors))
    for part in np.array_split(every_row, _PARTS):
        noise = noise_of(np.delete(every_row, part))
        errors[part] /= noise.sizes(take_rows(X, part), predicted[part], own.threads)
    return {"noise": noise_of(every_row).saved(), "errors": np.sort(errors).astype(np.float32)}


def _fit(settings: Settings, data: Rows) -> Model:
    """Stopped early on every fourth row."""
    problem = Problem.read("regression", settings, data)
    is_watched = np.arange(len(problem.examples)) % 4 == 0
    training, watched = (
        problem.examples.take(np.flatnonzero(m)) for m in (~is_watched, is_watched)
    )
    run = Run(problem, problem.training_set(training), [ValidationSet("held out", watched)])
    trainer = Trainer([run], settings, Clock(None))
    trainer.run()
    return replace(run.finished(trainer.models()[0]), attributes={})
