"""A model as plain values and arrays, and the checks on reading it. See docs/model-format.md."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from bocage import __version__, _core
from bocage.data import Schema
from bocage.data.labels import classes_by_target, has_one_score_each
from bocage.model import container
from bocage.model.attribute_checks import check_attributes

_ENSEMBLE_FIELDS = (
    "features",
    "base_scores",
    "trees_per_round",
    "coefficients",
    "average",
    "link_scale",
    "absent_is_missing",
    "cover_by_count",
)

# What a header of the wrong form can cause.
_MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, SyntaxError, TypeError)


def changed_ensemble(ensemble: _core.Ensemble, **changes: Any) -> _core.Ensemble:
    """An ensemble with other values for some of the constructor's arguments."""
    kept = {*_ENSEMBLE_FIELDS, "link", "trees"} - changes.keys()
    return _core.Ensemble(**{name: getattr(ensemble, name) for name in kept}, **changes)


def document_of(model: Any) -> dict[str, Any]:
    """What a file holds of a `Model`."""
    ensemble = model.ensemble
    return {
        "written_by": __version__,
        "schema": model.schema.arguments(),
        "classes": model.classes,
        "needs_offset": model.needs_offset,
        "loss": model.loss,
        "attributes": model.attributes,
        "ensemble": {name: getattr(ensemble, name) for name in _ENSEMBLE_FIELDS},
        "link": ensemble.link.name,
        "trees": ensemble.packed_trees(),
    }


def model_fields(document: dict[str, Any]) -> dict[str, Any]:
    """The arguments of the `Model` that a document holds."""
    ensemble = _core.Ensemble(link=_core.Link.__members__[document["link"]], **document["ensemble"])
    ensemble = ensemble.with_packed_trees(document["trees"])
    schema, classes = Schema(**document["schema"]), _own_arrays(document["classes"])
    attributes = _own_arrays(dict(document["attributes"]))
    if type(schema.features) is not int or schema.width != ensemble.features:
        raise ValueError(f"it has {schema.width} columns for {ensemble.features} features")
    if classes is not None:
        _check_classes(classes, ensemble.outputs)
    if not isinstance(document["loss"].get("name", ""), str):
        raise ValueError("the name of its loss is not text")
    check_attributes(attributes, schema, len(document["trees"]["feature"]))
    return {
        "ensemble": ensemble,
        "schema": schema,
        "classes": classes,
        "needs_offset": bool(document["needs_offset"]),
        "loss": _own_arrays(dict(document["loss"])),
        "attributes": attributes,
    }


@contextmanager
def explaining_damage(source: str) -> Iterator[None]:
    """Whatever goes wrong in reading becomes a ValueError that names `source`."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{source} cannot be loaded: {str(error).rstrip('.')}.") from None
    except _MALFORMED as error:
        raise ValueError(f"{source} cannot be loaded: its header is damaged.") from error


def decode(content: memoryview, restore_object: Callable[[Any], Any]) -> Any:
    """A file's document, as the current version has it."""
    document = container.decode(content, restore_object)
    if container.version_of(content) == 1 and (lookups := document["schema"].get("lookups")):
        document["schema"]["lookups"] = [
            (features, names, _unpacked_keys(keys, len(features)), values)
            for features, names, keys, values in lookups
        ]
    return document


def _unpacked_keys(keys: np.ndarray, features: int) -> np.ndarray:
    """Version 1 packed a key into 16 bits a feature, each a code plus one, the last lowest."""
    return keys.astype(">u8").view(">u2").reshape(-1, 4)[:, -features:].astype(np.int32) - 1


def _own_arrays(value: Any) -> Any:
    """Copies of the arrays in a nest, so that none keeps the whole file in memory."""
    if isinstance(value, dict):
        return {key: _own_arrays(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_own_arrays, value))
    return value.copy() if isinstance(value, np.ndarray) else value


def _check_classes(classes: Any, outputs: int) -> None:
    targets = classes_by_target(classes)
    if not all(isinstance(each, np.ndarray) and each.ndim == 1 and len(each) for each in targets):
        raise ValueError("its classes are not arrays of labels")
    counts = [len(each) for each in targets]
    if has_one_score_each(targets, outputs) and (outputs != len(counts) or max(counts) > 2):
        raise ValueError(f"it has {counts} classes for {outputs} outputs")
