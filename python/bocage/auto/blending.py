"""One model from several: which trials deserve a vote, and the weighted sum of their trees."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bocage import _core
from bocage.auto.trials import Trial
from bocage.data import Schema
from bocage.data.derived import Derived
from bocage.model import Model
from bocage.model.document import changed_ensemble
from bocage.training.boosting.objective import loss_config
from bocage.training.boosting.problem import Problem, TrainingSet

_SIGNIFICANT_BITS = {"values": 21, "hessian": 16, "gain": 8}


def select_greedily(
    trials: Sequence[Trial], loss: Callable[..., float], votes: int
) -> Counter[Trial]:
    """Give each vote to the trial that most improves the average (Caruana et al., 2004)."""
    elected: list[Trial] = []
    for _ in range(votes):
        elected.append(min(trials, key=lambda trial: loss(*elected, trial)))
    return Counter(elected)


def under_one_schema(
    members: Sequence[_core.Ensemble], derived: Sequence[Derived], schema: Schema
) -> tuple[Schema, list[_core.Ensemble]]:
    """`schema` with only the derived features that some tree uses, and the members under it."""
    columns = schema.features
    schema = schema.with_derived(
        {
            own.keys[feature - columns]
            for member, own in zip(members, derived, strict=True)
            for feature in _core.used_features(member)
            if feature >= columns
        }
    )
    places = {key: at for at, key in enumerate(schema.derived.keys, columns)}
    moved = []
    for member, own in zip(members, derived, strict=True):
        new_numbers = np.array([*range(columns), *(places.get(key, 0) for key in own.keys)])
        packed = member.packed_trees()
        is_split = packed["feature"] >= 0
        packed["feature"][is_split] = new_numbers[packed["feature"][is_split]]
        empty = changed_ensemble(member, features=schema.width, trees=[])
        moved.append(empty.with_packed_trees(packed))
    return schema, moved


def blend(members: Sequence[_core.Ensemble], shares: Sequence[float]) -> _core.Ensemble:
    """The ensemble whose raw score is a weighted mean. The members must share their base scores.

    Their rounds are interleaved, so that the first rounds of the blend are an earlier stage of all.
    """
    first, rounds = members[0], []
    size = first.trees_per_round
    for member, share in zip(members, shares, strict=True):
        packed = member.packed_trees()
        trees = member.with_packed_trees(packed | {"weight": packed["weight"] * share}).trees
        for start in range(0, len(trees), size):
            rounds.append((start / len(trees), trees[start : start + size]))
    rounds.sort(key=lambda each: each[0])
    trees = [tree for _, trees in rounds for tree in trees]
    return changed_ensemble(first, trees=trees)


def with_short_numbers(ensemble: _core.Ensemble) -> _core.Ensemble:
    """Rounded so that their last bytes are zeros, which cost a compressed file nothing."""
    packed = ensemble.packed_trees()
    for name, bits in _SIGNIFICANT_BITS.items():
        fractions, exponents = np.frexp(packed[name])
        packed[name] = np.ldexp(np.rint(np.ldexp(fractions, bits)), exponents - bits)
    return ensemble.with_packed_trees(packed)


def recentred(model: Model, problem: Problem, training: TrainingSet) -> Model:
    """Under a log link, the blend with the starting score that is best for its trees.

    A mean of logs is below the log of the mean, so the predictions would fall short of the total.
    """
    loss, rows = loss_config(problem, training), training.examples
    if loss.traits.link != _core.Link.exp or rows.time_form:
        return model
    scores = model.predict(rows.X, "raw", rows.offsets, n_jobs=problem.settings.threads)
    beside_scores = replace(rows, offsets=scores.reshape(len(rows), -1))
    shifts = _core.initial_scores(loss, beside_scores.targets())
    base_scores = model.ensemble.base_scores + shifts
    return replace(model, ensemble=changed_ensemble(model.ensemble, base_scores=base_scores))
