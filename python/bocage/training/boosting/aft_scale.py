"""The scale of the noise in an accelerated failure time model, estimated by a small pilot fit.

Under heavy censoring a wrong scale does more than blur the curves: one that is too large pushes
the predicted times of all censored rows far out.
"""

import math
from dataclasses import replace

import numpy as np

from bocage import _core
from bocage.data import Schema
from bocage.data.shards import row_runs
from bocage.data.targets import Examples
from bocage.support.libraries import Deferred
from bocage.training import losses
from bocage.training.boosting.engine_config import Extent, boost_config
from bocage.training.boosting.loss_choice import chosen_loss
from bocage.training.boosting.settings import Settings

_optimize = Deferred("scipy.optimize")

# The pilot is judged on its own rows, so it must be too small to overfit them. Its size goes by
# rows and not by their weights, which may be those of a survey.
_PILOT = Settings(loss="aft", learning_rate=0.5, min_child_rows=20, category_smoothing=10.0)
_EVENTS_PER_ROUND, _ROUNDS = 50, (2, 24)
_EVENTS_PER_LEAF, _LEAVES = 400, (8, 32)
_SAMPLED_ROWS = 1000  # about this many with an event, and as many without
_LOG_SCALES = (-4.0, 4.0)
_GOLDEN_RATIO = 1.618033988749895  # its multiples fall in step with no pattern in the rows


def estimated_scale(
    settings: Settings,
    rows: Examples,
    schema: Schema,
    binned: _core.Dataset,
    targets: _core.Targets,
    extent: Extent,
) -> float:
    """All ranks call this together, and get the scale that one process would."""
    has_event = np.isfinite(rows.y[:, 1])
    events = rows.ranks.total(int(has_event.sum()))
    pilot = replace(
        _PILOT,
        max_leaves=int(np.clip(events // _EVENTS_PER_LEAF, *_LEAVES)),
        l2=extent.weight / extent.rows,
        aft_noise=settings.aft_noise,
        threads=settings.threads,
    )
    loss = chosen_loss("regression", pilot, None)
    config = boost_config(pilot, loss, schema, extent)
    booster = _core.Booster(binned, targets, config, pilot.threads, None, rows.ranks.engine)
    booster.run(int(np.clip(events // _EVENTS_PER_ROUND, *_ROUNDS)))

    # Rows are taken by their place in the whole table, so that the shards do not matter.
    strides = np.where(
        has_event, *(math.ceil(count / _SAMPLED_ROWS) for count in (events, extent.rows - events))
    )
    places = np.concatenate([first + np.arange(size) for first, size in row_runs(rows)])
    is_taken = places * _GOLDEN_RATIO % 1 * strides < 1
    if not rows.ranks.any((is_taken & has_event).any()):
        is_taken[:], strides[:] = True, 1
    weights = strides * (1.0 if rows.weights is None else rows.weights)
    y, weights, scores = (
        rows.ranks.joined(each[is_taken]) for each in (rows.y, weights, booster.scores(0)[0])
    )
    sample = Examples(None, y, weights, time_form="bounds").targets()
    return _likeliest_scale(loss, sample, scores, extent.rows)


def _likeliest_scale(
    loss: _core.LossConfig, targets: _core.Targets, scores: np.ndarray, rows: int
) -> float:
    """The scores may be shifted and stretched too, since they were fitted with a scale of 1.

    A standard normal prior on its logarithm keeps a handful of events from giving a scale near 0.
    """
    (metric,) = losses.parse_metric("aft", loss)
    centred = scores - np.median(scores)

    def scale_at(log_scale: float) -> float:
        bounded = np.clip(log_scale, *_LOG_SCALES)
        return _core.apply_link(_core.Link.exp, 1, [bounded])[0]  # the same on every machine

    def surprise(point: np.ndarray) -> float:
        log_scale, shift, stretch = point
        metric.config.aft_scale = scale_at(log_scale)
        moved = (scores + shift + stretch * centred)[np.newaxis]
        mean = _core.evaluate_metric(metric.config, targets, moved, _core.Link.exp)
        return float(mean + log_scale * log_scale / (2 * rows))

    simplex = np.vstack([np.zeros(3), np.diag([-0.5, -0.3, 0.2])])
    options = {"initial_simplex": simplex, "xatol": 0.02, "fatol": np.inf}
    found = _optimize.minimize(surprise, simplex[0], method="Nelder-Mead", options=options)
    return float(np.float32(scale_at(found.x[0])))  # which XGBoost's files can hold
