"""What a survival model needs besides its trees to give curves, and its concordance."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from bocage import _core
from bocage.data.targets import Examples
from bocage.model import Model
from bocage.model.survival import SURVIVAL_CURVE
from bocage.support.libraries import Deferred
from bocage.training import losses
from bocage.training.boosting.settings import Settings

_Tables = Callable[[], Iterable[_core.Table]]
_optimize = Deferred("scipy.optimize")
_LOG_SCALES = (-7.0, 4.0)  # the range that is searched


def with_curve(
    model: Model,
    settings: Settings,
    training: Examples,
    tables: _Tables | None = None,
    held_out: Examples | None = None,
) -> Model:
    """The model with its SURVIVAL_CURVE, if it needs one. All ranks call this together.

    `tables` gives the encoded training rows, if they are at hand.
    """
    if training.time_form is None:
        return model
    loss = losses.loss_of(model.loss)
    curve: dict[str, Any]
    if loss.traits.scores == _core.ScoreMeaning.log_hazard:
        targets, scores = _scored(model, training, tables, settings.threads)
        times, hazards = _core.baseline_hazard(targets, scores[0])
        curve = {"times": times, "hazard": np.cumsum(hazards)}
    elif settings.aft_scale is None and not losses.is_xgboost_spelling(settings.loss):
        # Residuals on the training rows are too small, so any others are better.
        if held_out is not None and held_out.ranks.any(np.isfinite(held_out.y[:, 1]).any()):
            training, tables = held_out, None
        curve = {
            "scale": _likeliest_scale(loss, *_scored(model, training, tables, settings.threads))
        }
    else:
        return model
    return replace(model, attributes={**model.attributes, SURVIVAL_CURVE: curve})


def concordance(model: Model, rows: Examples, n_jobs: int | None) -> float:
    """The share of pairs of `rows` that the model puts in the order of their events."""
    (metric,) = losses.parse_metric("concordance", losses.loss_of(model.loss))
    scores = model.predict(rows.X, "raw", rows.offsets, n_jobs=n_jobs)[np.newaxis]
    return _core.evaluate_metric(metric.config, rows.targets(), scores, model.ensemble.link)


def _scored(
    model: Model, rows: Examples, tables: _Tables | None, threads: int
) -> tuple[_core.Targets, np.ndarray]:
    """The targets and raw scores of all ranks' rows."""
    parts = [
        model.predictor.predict(table, model.span(None), _core.Answer.raw, None, threads)
        for table in ([model.schema.table(rows.X)] if tables is None else tables())
    ]
    scores = np.concatenate([np.empty((0, 1)), *parts]) + (
        0 if rows.offsets is None else rows.offsets
    )
    joined = rows.ranks.joined
    weights = None if rows.weights is None else joined(rows.weights)
    whole = Examples(None, joined(rows.y), weights, time_form=rows.time_form)
    return whole.targets(), joined(scores).T


def _likeliest_scale(loss: _core.LossConfig, targets: _core.Targets, scores: np.ndarray) -> float:
    (metric,) = losses.parse_metric("aft", loss)

    def scale_at(log_scale: float) -> float:
        return _core.apply_link(_core.Link.exp, 1, [log_scale])[0]  # the same on every machine

    def surprise(log_scale: float) -> float:
        metric.config.aft_scale = scale_at(log_scale)
        return _core.evaluate_metric(metric.config, targets, scores, _core.Link.exp)

    found = _optimize.minimize_scalar(surprise, bounds=_LOG_SCALES, options={"xatol": 1e-3})
    return scale_at(found.x)
