"""An estimator's file: its class, its parameters and its model. See docs/model-format.md."""

import io
import os
from dataclasses import dataclass
from typing import IO, Any, NamedTuple, NoReturn, TypeAlias, TypeGuard

import numpy as np

from bocage.io.atomic import write_atomically
from bocage.model import Model, container
from bocage.model.document import decode, document_of, explaining_damage, model_fields

#: A path, or an open binary file, which is used from where it stands and left open.
File: TypeAlias = str | os.PathLike[str] | IO[bytes]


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


def write_model_file(file: File, saved: SavedEstimator, deflate: bool = False) -> None:
    """Save an estimator; to a path, atomically."""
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

    chunks = container.encode({"estimator": estimator, **model}, name_only, deflate)
    if _is_path(file):
        return write_atomically(file, chunks)
    _check_binary(file, "write", 'open(path, "wb")')
    _write_stream(file, b"".join(chunks))


def read_model_file(file: File) -> SavedEstimator:
    """Load an estimator's parts, or raise a ValueError that says what is wrong with the file."""
    if not _is_path(file):
        _check_binary(file, "read", 'open(path, "rb") or io.BytesIO(content)')
    with explaining_damage(describe_file(file)):
        content = _read_path(file) if _is_path(file) else _read_stream(file)
        document = decode(content, lambda name: Unsaved(str(name)))
        estimator = document["estimator"]
        return SavedEstimator(
            str(estimator["name"]),
            dict(estimator["parameters"]),
            dict(estimator["subclass_parameters"]),
            Model(**model_fields(document)),
        )


def describe_file(file: File) -> str:
    """How an error names a file, at the start of a sentence."""
    return repr(os.fspath(file)) if _is_path(file) else f"The {type(file).__name__}"


def _is_path(file: Any) -> TypeGuard[str | os.PathLike[str]]:
    # Bytes with a NUL are no path, and are most likely a file's content.
    return isinstance(file, str | os.PathLike) or (isinstance(file, bytes) and b"\0" not in file)


def _check_binary(file: Any, method: str, example: str) -> None:
    # tempfile wraps text files in classes of its own.
    is_text = isinstance(file, io.TextIOBase) or (
        hasattr(file, "encoding") and "b" not in str(getattr(file, "mode", "b"))
    )
    if is_text or not hasattr(file, method):
        raise TypeError(
            f"Expected a path or a binary file, such as {example}; got {type(file).__name__}."
        )


def _write_stream(stream: Any, content: bytes) -> None:
    if not isinstance(stream, io.RawIOBase):
        stream.write(content)
        return
    rest = memoryview(content)
    while rest:  # an unbuffered file may take less than it is given
        rest = rest[stream.write(rest) :]


def _read_path(path: str | os.PathLike[str]) -> memoryview:
    with open(path, "rb") as stream:
        if not stream.seekable():  # a pipe, such as /dev/stdin
            return _read_stream(stream)
        # A large file of another kind is refused before it is read.
        container.check_prefix(stream.read(64), os.fstat(stream.fileno()).st_size)
        stream.seek(0)
        return np.fromfile(stream, dtype=np.uint8).data


def _read_stream(stream: Any) -> memoryview:
    """One model's bytes and no more, from a stream that need not seek or fill each read."""
    content = bytearray()

    def read_up_to(size: int) -> None:
        # In parts, so that a damaged size cannot ask for more memory than the stream has bytes.
        while len(content) < size and (part := stream.read(min(size - len(content), 2**24))):
            content.extend(part)

    try:
        read_up_to(container.SMALLEST_FILE)
        if not content:
            raise ValueError(
                "it has nothing left to read. If it was just written, call seek(0) first"
            )
        read_up_to(container.stated_size(content))
    except io.UnsupportedOperation:
        raise ValueError("it is not open for reading") from None
    except EOFError:  # from gzip and its like
        raise ValueError("it is damaged: it ends too soon") from None
    return memoryview(content)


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
