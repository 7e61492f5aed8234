"""Everything that fitting learns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bocage import _core
from bocage.data import Schema

#: The attribute that holds the part of the base scores that XGBoost drops when given an offset.
REPLACED_BY_OFFSET = "replaced_by_offset"
#: The attribute of a model fitted on sparse rows, which holds their `SparseFeatures` as a dict.
SPARSE_FEATURES = "sparse_features"


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted model of any family. Use `dataclasses.replace` to make a changed one.

    Attributes
    ----------
    ensemble : Ensemble
        The trees, base scores and link.
    schema : Schema
        How the user's columns become the ensemble's features.
    classes : ndarray, list of ndarray or None
        A classifier's labels; one array for each target if it has several.
    needs_offset : bool
        Whether it was fitted with an offset, and refuses to predict without one.
    loss : mapping
        The engine's name for the loss, under "name", and its settings.
    attributes : mapping
        Whatever else a family wants saved: plain Python values and numpy arrays.
    """

    ensemble: _core.Ensemble
    schema: Schema
    classes: np.ndarray | list[np.ndarray] | None = None
    needs_offset: bool = False
    loss: Mapping[str, Any] = field(default_factory=dict)
    attributes: Mapping[str, Any] = field(default_factory=dict)

    def under_offset(self) -> "Model":
        """The model to which an offset is simply added: itself, unless it came from XGBoost."""
        attributes, old = dict(self.attributes), self.ensemble
        if (replaced := attributes.pop(REPLACED_BY_OFFSET, None)) is None:
            return self
        ensemble = _core.Ensemble(
            old.features,
            old.base_scores - replaced,
            old.trees,
            trees_per_round=old.trees_per_round,
            coefficients=old.coefficients if old.coefficients.size else None,
            link=old.link,
            absent_is_missing=old.absent_is_missing,
        )
        return replace(self, ensemble=ensemble, attributes=attributes)

    def with_levels_of(self, schema: Schema) -> "Model":
        """The same model under a schema with other levels. To its trees, new ones are missing."""
        new_codes, recodings = {}, {}
        for feature, old in self.schema.levels.items():
            if not np.array_equal(old, new := schema.levels[feature]):
                places = {level: code for code, level in enumerate(new.tolist())}
                codes = np.array([places.get(level, -1) for level in old.tolist()], dtype=np.int32)
                new_codes[feature] = codes
                added = np.setdiff1d(np.arange(len(new)), codes)
                recodings[feature] = _core.Recoding(codes.tolist(), added.tolist())
        ensemble = _core.recoded(self.ensemble, recodings) if recodings else self.ensemble
        if tables := [each.recoded(new_codes) for each in self.schema.lookups.tables]:
            schema = schema.replaced(lookups=tables)
        return replace(self, ensemble=ensemble, schema=schema)

    def without_unused_levels(self) -> "Model":
        """Forget the levels that were seen once and that no split names: they may be personal.

        This ends a fit, so what the schema knows of sparse rows becomes an attribute here.
        """
        schema, model = self.schema, self
        if seen := schema.sparse_features:
            model = replace(self, attributes={**self.attributes, SPARSE_FEATURES: seen._asdict()})
        counts = {at: len(schema.levels[at]) for at, levels in schema.seen_once.items() if levels}
        if not counts:
            return model
        levels = dict(schema.levels)
        for feature, named in _core.named_levels(self.ensemble, counts).items():
            is_single = [level in schema.seen_once[feature] for level in levels[feature].tolist()]
            levels[feature] = levels[feature][np.array(named) | ~np.array(is_single)]
        return model.with_levels_of(schema.replaced(levels=levels, seen_once=None))

    def __getstate__(self) -> tuple[bytes, list[Any]]:
        from bocage.io.model_file import pickled

        return pickled(self)

    def __setstate__(self, state: tuple[bytes, list[Any]]) -> None:
        from bocage.io.model_file import unpickled

        vars(self).update(vars(unpickled(*state)))
