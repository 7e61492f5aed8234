"""From a model's errors on held-out rows to what its intervals need."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bocage.data import Schema, take_rows
from bocage.data.joining import join_rows
from bocage.data.rows import Rows
from bocage.data.targets import Examples
from bocage.model import Model
from bocage.model.intervals import Noise, noise_columns
from bocage.training.boosting.evaluation import ValidationSet
from bocage.training.boosting.problem import Problem
from bocage.training.boosting.run import Run
from bocage.training.boosting.settings import Settings
from bocage.training.boosting.stopping import Clock
from bocage.training.boosting.trainer import Trainer

WANTED_ROWS = 20_000
LEAST_ROWS = 19  # for a coverage of 90%
_FEW_ROWS = 10_000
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


def finer_folds(rows: int) -> int:
    """Without a fifth of a small table a model errs much more, and the bounds would be too wide."""
    return 3 if rows < _FEW_ROWS else 1


def calibrated(
    problem: Problem,
    schema: Schema,
    held_out: Sequence[Examples],
    predictions: Sequence[np.ndarray],
    units: np.ndarray,
) -> dict[str, Any]:
    """The entry INTERVALS, for a model with this `schema`.

    A row's error is divided by a noise that learned from no row of the same one of `units`.
    """
    if len(units) < LEAST_ROWS:
        raise ValueError(f"intervals=True needs at least {LEAST_ROWS} rows that can be held out.")
    X = join_rows([noise_columns(schema, rows.X) for rows in held_out])
    predicted = np.concatenate(predictions)
    errors = np.concatenate([rows.y.ravel() for rows in held_out]) - predicted
    sizes = np.abs(errors) + (_LEAST_SIZE * np.abs(errors).mean() or 1.0)
    own, units = problem.settings, _numbered(units)
    categorical = list(schema.unordered) or None
    settings = replace(_NOISE, seed=own.seed, threads=own.threads)
    if units.max() < _PARTS:  # too few to learn from, so the noise is a constant
        settings, units = replace(settings, rounds=0, patience=None), np.arange(len(units))

    def noise_of(rows: np.ndarray) -> Noise:
        column, is_watched = predicted[rows, np.newaxis], _numbered(units[rows]) % 4 == 0
        first = _fit(settings, Rows(column, sizes[rows]), is_watched)
        data = Rows(take_rows(X, rows), sizes[rows], offset=first.predict(column, "raw"))
        return Noise(first, _fit(replace(settings, categorical=categorical), data, is_watched))

    every_row = np.arange(len(errors))
    for chosen in np.array_split(np.arange(units.max() + 1), _PARTS):
        part = np.flatnonzero(np.isin(units, chosen))
        noise = noise_of(np.delete(every_row, part))
        errors[part] /= noise.sizes(take_rows(X, part), predicted[part], own.threads)
    return {"noise": noise_of(every_row).saved(), "errors": np.sort(errors).astype(np.float32)}


def _numbered(units: np.ndarray) -> np.ndarray:
    """From 0, in the order in which they first appear."""
    _, firsts, inverse = np.unique(units, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def _fit(settings: Settings, data: Rows, is_watched: np.ndarray) -> Model:
    """Stopped early on the watched rows."""
    problem = Problem.read("regression", settings, data)
    training, watched = (
        problem.examples.take(np.flatnonzero(m)) for m in (~is_watched, is_watched)
    )
    run = Run(problem, problem.training_set(training), [ValidationSet("held out", watched)])
    trainer = Trainer([run], settings, Clock(None))
    trainer.run()
    return replace(run.finished(trainer.models()[0]), attributes={})
