"""What a model file holds, and the checks that loading makes. See docs/model-format.md."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np

import bocage
from bocage import _core
from bocage.data import Schema
from bocage.data.labels import classes_by_target
from bocage.io import container
from bocage.io.atomic import write_atomically
from bocage.model import Model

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


class SavedEstimator(NamedTuple):
    """An estimator as a file holds it. `name` is that of one of bocage's own classes."""

    name: str
    parameters: dict[str, Any]
    subclass_parameters: dict[str, Any]
    model: Model


@dataclass(frozen=True, repr=False)
class Unsaved:
    """Stands for a parameter that was a Python object. Only fitting again needs the object."""

    __name__: str

    def __repr__(self) -> str:
        return f"<{self.__name__}, not saved>"

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ValueError(
            f"The model file kept only the name of {self.__name__}. To fit again, pass the object "
            "itself to set_params."
        )

    split = get_n_splits = __call__


def write_model_file(path: str | os.PathLike[str], saved: SavedEstimator) -> None:
    """Save an estimator, atomically."""
    estimator = {
        "name": saved.name,
        "parameters": _storable(saved.parameters),
        "subclass_parameters": _storable(saved.subclass_parameters),
    }
    model = _document_of(saved.model)

    def name_only(value: Any) -> str:
        if isinstance(value, Unsaved):
            return value.__name__
        raise ValueError(
            f"A model file cannot hold {value!r}, a {type(value).__name__}. Use text or numbers as "
            "labels, or save with pickle."
        )

    write_atomically(path, container.encode({"estimator": estimator, **model}, name_only))


def read_model_file(path: str | os.PathLike[str]) -> SavedEstimator:
    """Load an estimator's parts, or raise a ValueError that says what is wrong with the file."""

    def read() -> SavedEstimator:
        with open(path, "rb") as stream:
            # A large file of another kind is refused before it is read.
            container.check_prefix(stream.read(64), os.fstat(stream.fileno()).st_size)
            stream.seek(0)
            content = np.fromfile(stream, dtype=np.uint8)
        document = _decode(content.data, lambda name: Unsaved(str(name)))
        estimator = document["estimator"]
        return SavedEstimator(
            str(estimator["name"]),
            dict(estimator["parameters"]),
            dict(estimator["subclass_parameters"]),
            _model_of(document),
        )

    return _explaining_damage(read, repr(os.fspath(path)))


def pickled(model: Model) -> tuple[bytes, list[Any]]:
    """The bytes of a model file, and the Python objects that those cannot hold."""
    objects: list[Any] = []

    def set_aside(value: Any) -> int:
        objects.append(value)
        return len(objects) - 1

    return b"".join(container.encode(_document_of(model), set_aside)), objects


def unpickled(content: bytes, objects: list[Any]) -> Model:
    """The inverse of `pickled`. Pickles of format version 1 call it by this name."""
    return _explaining_damage(
        lambda: _model_of(_decode(memoryview(content), objects.__getitem__)), "The pickle"
    )


def _decode(content: memoryview, restore_object: Callable[[Any], Any]) -> Any:
    """A file's document, as the current version has it."""
    document = container.decode(content, restore_object)
    if container.version_of(content) == 1 and (lookups := document["schema"].get("lookups")):
        document["schema"]["lookups"] = [
            (features, names, _cells_of_keys(keys, len(features)), values)
            for features, names, keys, values in lookups
        ]
    return document


def _cells_of_keys(keys: np.ndarray, features: int) -> np.ndarray:
    """Version 1 packed a cell into 16 bits a feature, each a code plus one, the last lowest."""
    return keys.astype(">u8").view(">u2").reshape(-1, 4)[:, -features:].astype(np.int32) - 1


def _explaining_damage(read: Callable[[], Any], source: str) -> Any:
    try:
        return read()
    except ValueError as error:
        raise ValueError(f"{source} cannot be loaded: {str(error).rstrip('.')}.") from None
    except _MALFORMED as error:
        raise ValueError(f"{source} cannot be loaded: its header is damaged.") from error


def _storable(value: Any) -> Any:
    """A parameter with its Python objects replaced by their names."""
    if isinstance(value, dict):
        return {key: _storable(item) for key, item in value.items()}
    if isinstance(value, list | range) or (hasattr(value, "tolist") and hasattr(value, "dtype")):
        is_numpy = isinstance(value, np.ndarray | np.generic)
        return value if is_numpy else [_storable(item) for item in value]
    if isinstance(value, tuple):
        return tuple(_storable(item) for item in value)
    if value is None or type(value) in (bool, int, float, str, set, frozenset):
        return value
    return Unsaved(getattr(value, "__name__", type(value).__name__))


def _document_of(model: Model) -> dict[str, Any]:
    ensemble = model.ensemble
    return {
        "written_by": bocage.__version__,
        "schema": model.schema.arguments(),
        "classes": model.classes,
        "needs_offset": model.needs_offset,
        "loss": model.loss,
        "attributes": model.attributes,
        "ensemble": {name: getattr(ensemble, name) for name in _ENSEMBLE_FIELDS},
        "link": ensemble.link.name,
        "trees": ensemble.packed_trees(),
    }


def _model_of(document: dict[str, Any]) -> Model:
    ensemble = _core.Ensemble(link=_core.Link.__members__[document["link"]], **document["ensemble"])
    model = Model(
        ensemble.with_packed_trees(document["trees"]),
        Schema(**document["schema"]),
        _own_arrays(document["classes"]),
        bool(document["needs_offset"]),
        _own_arrays(dict(document["loss"])),
        _own_arrays(dict(document["attributes"])),
    )
    if type(model.schema.features) is not int or model.schema.width != ensemble.features:
        raise ValueError(f"it has {model.schema.width} columns for {ensemble.features} features")
    if model.classes is not None:
        _check_classes(model.classes, ensemble.outputs)
    if "leaf_targets" in model.attributes:
        _check_leaf_targets(model.attributes["leaf_targets"], len(document["trees"]["feature"]))
    return model


def _own_arrays(value: Any) -> Any:
    """Copies of the arrays in a nest, so that none keeps the whole file in memory."""
    if isinstance(value, dict):
        return {key: _own_arrays(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_own_arrays, value))
    return value.copy() if isinstance(value, np.ndarray) else value


def _check_leaf_targets(table: dict[str, np.ndarray], nodes: int) -> None:
    """A quantile forest hands these to scipy as a CSR matrix, and scipy trusts the indices."""
    starts, rows, shares = table["starts"], table["rows"], table["shares"]
    if not (
        starts.dtype.kind == rows.dtype.kind == "i"
        and starts.shape == (nodes + 1,)
        and starts[0] == 0
        and (starts[:-1] <= starts[1:]).all()
        and rows.shape == shares.shape == (starts[-1],)
        and ((rows >= 0) & (rows < len(table["y"]))).all()
        and ((shares >= 0) & (shares <= 1)).all()
    ):
        raise ValueError("its leaves' targets do not fit its trees")


def _check_classes(classes: Any, outputs: int) -> None:
    targets = classes_by_target(classes)
    if not all(isinstance(each, np.ndarray) and each.ndim == 1 and len(each) for each in targets):
        raise ValueError("its classes are not arrays of labels")
    counts = [len(each) for each in targets]
    one_score_each = outputs == len(counts) and max(counts) <= 2
    if not one_score_each and outputs != sum(counts):
        raise ValueError(f"it has {counts} classes for {outputs} outputs")
