"""A model's levels change twice: a further fit adds some, and the end of a fit forgets some."""

from typing import Any

import numpy as np

from bocage import _core
from bocage.data import Schema


def recoded(ensemble: _core.Ensemble, old: Schema, new: Schema) -> tuple[_core.Ensemble, Schema]:
    """The same trees and look-ups under the levels of `new`. Added ones go as missing."""
    new_codes = {}
    recodings: dict[Any, _core.Recoding] = {}
    for feature, levels in old.levels.items():
        if not np.array_equal(levels, new.levels[feature]):
            places = {level: code for code, level in enumerate(new.levels[feature].tolist())}
            codes = np.array([places.get(level, -1) for level in levels.tolist()], dtype=np.int32)
            added = np.setdiff1d(np.arange(len(places)), codes)
            new_codes[feature] = codes
            recodings[feature] = _core.Recoding(codes.tolist(), added.tolist())
    if tables := [each.recoded(new_codes) for each in old.lookups.items]:
        new = new.replaced(lookups=tables)
    return _core.recoded(ensemble, recodings) if recodings else ensemble, new


def without_unused_levels(ensemble: _core.Ensemble, schema: Schema) -> Schema:
    """Less the levels that were seen once and that no split names, which may be personal."""
    counts: dict[Any, Any] = {
        feature: len(schema.levels[feature]) for feature, once in schema.seen_once.items() if once
    }
    if not counts:
        return schema
    levels = dict(schema.levels)
    for feature, named in _core.named_levels(ensemble, counts).items():
        is_single = [level in schema.seen_once[feature] for level in levels[feature].tolist()]
        levels[feature] = levels[feature][np.array(named) | ~np.array(is_single)]
    return schema.replaced(levels=levels, seen_once=None)
