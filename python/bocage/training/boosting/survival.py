"""The baseline hazard that a Cox model needs to give curves, and a survival model's concordance."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from bocage import _core
from bocage.data.targets import Examples
from bocage.model import Model
from bocage.model.survival import BASELINE_HAZARD, is_survival
from bocage.training import losses

_LOG_HAZARD = _core.ScoreMeaning.log_hazard


def with_baseline(
    model: Model,
    rows: Examples,
    threads: int,
    tables: Callable[[], Iterable[_core.Table]] | None = None,
) -> Model:
    """The model with its BASELINE_HAZARD, if it needs one. All ranks call this together.

    `tables` gives the training `rows` as they are encoded, if that is at hand.
    """
    if not rows.time_form or losses.traits_of(model.loss["name"]).scores != _LOG_HAZARD:
        return model
    parts = [
        model.predictor.predict(table, model.span(None), _core.Answer.raw, None, threads)
        for table in ([model.schema.table(rows.X)] if tables is None else tables())
    ]
    scores = np.concatenate([np.empty((0, 1)), *parts])
    if rows.offsets is not None:
        scores += rows.offsets
    joined = rows.ranks.joined
    weights = None if rows.weights is None else joined(rows.weights)
    whole = Examples(None, joined(rows.y), weights, time_form=rows.time_form)
    times, hazards = _core.baseline_hazard(whole.targets(), joined(scores[:, 0]))
    baseline = {"times": times, "cumulative": np.cumsum(hazards)}
    return replace(model, attributes={**model.attributes, BASELINE_HAZARD: baseline})


def check_continuation(model: Model, loss: _core.LossConfig) -> None:
    """A high hazard means a short time, so one kind of score cannot be added to the other."""
    if is_survival(model.loss) and loss.traits.targets == _core.TargetKind.times:
        earlier = model.loss["name"]
        if losses.traits_of(earlier).scores != loss.traits.scores:
            raise ValueError(
                f"A model fitted with {earlier!r} cannot go on with {loss.name!r}: their scores "
                "run in opposite directions. Keep its objective, or fit from the start."
            )


def concordance(model: Model, rows: Examples, n_jobs: int | None) -> float:
    """The share of pairs of `rows` that the model puts in the order of their events."""
    (metric,) = losses.parse_metric("concordance", losses.loss_of(model.loss))
    scores = model.predict(rows.X, "raw", rows.offsets, n_jobs=n_jobs)[np.newaxis]
    return _core.evaluate_metric(metric.config, rows.targets(), scores, model.ensemble.link)
