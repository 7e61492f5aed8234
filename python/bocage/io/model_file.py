"""An estimator's file: its class, its parameters and its model. See docs/model-format.md."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np

from bocage.io.atomic import write_atomically
from bocage.model import Model, container
from bocage.model.document import decode, document_of, explaining_damage, model_fields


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
    model = document_of(saved.model)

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
    with explaining_damage(repr(os.fspath(path))):
        with open(path, "rb") as stream:
            # A large file of another kind is refused before it is read.
            container.check_prefix(stream.read(64), os.fstat(stream.fileno()).st_size)
            stream.seek(0)
            content = np.fromfile(stream, dtype=np.uint8)
        document = decode(content.data, lambda name: Unsaved(str(name)))
        estimator = document["estimator"]
        return SavedEstimator(
            str(estimator["name"]),
            dict(estimator["parameters"]),
            dict(estimator["subclass_parameters"]),
            Model(**model_fields(document)),
        )


def unpickled(content: bytes, objects: list[Any]) -> Model:
    """Pickles of format version 1 call this."""
    model = Model.__new__(Model)
    model.__setstate__((content, objects))
    return model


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
