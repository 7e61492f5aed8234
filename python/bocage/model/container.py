"""The bytes of a model file: a JSON header, raw arrays and a checksum. See docs/model-format.md."""

import json
import math
import struct
import zlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

MAGIC = b"\x89bocage\n"
VERSION = 3

_PREFIX = struct.Struct("<8sIIQ")  # magic, version, bytes of header, bytes of file
_CHECKSUM = struct.Struct("<I")
SMALLEST_FILE = _PREFIX.size + _CHECKSUM.size
_ALIGNMENT = 8
_RAW_KINDS = "biufMm"
_LEAST_DEFLATED_BYTES = 1024
_SAMPLED_BYTES = 2**18


def encode(document: Any, replace_object: Callable[[Any], Any], deflate: bool = False) -> list[Any]:
    """The file for a nest of plain values and arrays, in chunks.

    Any other object is stored as {"$object": replace_object(it)}. `deflate` compresses arrays.
    """
    writer = _Writer(replace_object, deflate)
    text = json.dumps(writer.encode(document), allow_nan=False, separators=(",", ":"))
    header = text.encode("ascii") + b" " * (-len(text) % _ALIGNMENT)
    size = _PREFIX.size + len(header) + writer.size + _CHECKSUM.size
    chunks = [_PREFIX.pack(MAGIC, VERSION, len(header), size), header, *writer.chunks]
    checksum = 0
    for chunk in chunks:
        checksum = zlib.crc32(chunk, checksum)
    return [*chunks, _CHECKSUM.pack(checksum)]


def stated_size(start: bytes | bytearray | memoryview) -> int:
    """The size of a file that starts with these bytes, unless they show that it cannot be read."""
    if len(start) < SMALLEST_FILE or start[: len(MAGIC)] != MAGIC:
        raise ValueError(
            "it does not start like a bocage model. bocage.convert reads other libraries' files"
        )
    _, version, _, size = _PREFIX.unpack_from(start)
    if not 1 <= version <= VERSION:
        raise ValueError(f"it has format version {version}, not 1 to {VERSION}. Try a newer bocage")
    return int(size)


def check_prefix(start: bytes | memoryview, size: int) -> None:
    """Refuse a file of `size` bytes by its first bytes alone."""
    if size != (expected := stated_size(start)):
        raise ValueError(f"it is damaged: it has {size} bytes, not {expected}")


def version_of(content: memoryview) -> int:
    """The format version of a file that has passed `check_prefix`."""
    return int(_PREFIX.unpack_from(content)[1])


def decode(content: memoryview, restore_object: Callable[[Any], Any]) -> Any:
    """The document in a file. Its arrays are read-only views of `content`."""
    check_prefix(content, len(content))
    body = content[: -_CHECKSUM.size]
    if _CHECKSUM.pack(zlib.crc32(body)) != content[len(body) :]:
        raise ValueError("it is damaged: its checksum does not match")
    end = _PREFIX.size + _PREFIX.unpack_from(content)[2]
    data = body[end:].toreadonly()
    return json.loads(
        bytes(body[_PREFIX.size : end]),
        object_hook=lambda entries: _decode_object(entries, data, restore_object),
    )


class _Writer:
    def __init__(self, replace_object: Callable[[Any], Any], deflate: bool) -> None:
        self.replace_object = replace_object
        self.deflate = deflate
        self.chunks: list[Any] = []
        self.size = 0

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, str):
            return value
        if kind is float:
            return value if math.isfinite(value) else {"$float": str(value)}
        if kind is list:
            return [self.encode(item) for item in value]
        if kind is tuple:
            return {"$tuple": self.encode(list(value))}
        if kind in (set, frozenset):
            return {"$set": self.encode(sorted(value, key=repr))}
        if isinstance(value, Mapping):
            if all(type(key) is str and not key.startswith("$") for key in value):
                return {key: self.encode(item) for key, item in value.items()}
            return {"$dict": self.encode([list(pair) for pair in value.items()])}
        if isinstance(value, np.ndarray):
            return self._encode_array(value)
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            return self.encode(float(value) if isinstance(value, np.floating) else value.item())
        return {"$object": self.replace_object(value)}

    def _encode_array(self, array: np.ndarray) -> Any:
        shape, kind = list(array.shape), array.dtype.kind
        if kind not in _RAW_KINDS:
            items = (array.astype(str) if kind == "S" else array).ravel().tolist()
            return {"$items": [kind if kind in "US" else "O", shape, self.encode(items)]}
        array = np.ascontiguousarray(array, dtype=array.dtype.newbyteorder("<"))
        entry = {"$array": [array.dtype.str, shape, self.size]}
        raw = array.reshape(-1).view(np.uint8)
        content = raw.data
        if self.deflate and array.nbytes >= _LEAST_DEFLATED_BYTES:
            sample = raw[:_SAMPLED_BYTES]
            planes = min(1, array.itemsize, key=lambda count: len(_deflated(sample, count)))
            content = memoryview(_deflated(raw, planes))
            entry = {"$deflated": [*entry["$array"], len(content), planes]}
        padding = bytes(-len(content) % _ALIGNMENT)
        self.chunks += [content, padding]
        self.size += len(content) + len(padding)
        return entry


def _decode_object(entries: dict, data: memoryview, restore_object: Callable[[Any], Any]) -> Any:
    match entries:
        case {"$float": str(text)}:
            return float(text)
        case {"$tuple": list(items)}:
            return tuple(items)
        case {"$set": list(items)}:
            return set(items)
        case {"$dict": list(pairs)}:
            return dict(pairs)
        case {"$items": ["O" | "U" | "S" as kind, list(shape), list(items)]}:
            return np.fromiter(items, dtype=object).astype(kind).reshape(shape)
        case {"$array": [str(dtype), list(shape), int(start)]}:
            count = _checked_count(dtype, shape, start)
            return np.frombuffer(data, np.dtype(dtype), count, start).reshape(shape)
        case {"$deflated": [str(dtype), list(shape), int(start), int(size), int(planes)]}:
            length = _checked_count(dtype, shape, start) * np.dtype(dtype).itemsize
            raw = _inflated(data[start : start + size], length, planes)
            return np.frombuffer(raw, np.dtype(dtype)).reshape(shape)
        case {"$object": replacement}:
            return restore_object(replacement)
    return entries


def _checked_count(dtype: str, shape: list[Any], start: int) -> int:
    if dtype[0] not in "<|" or dtype[1] not in _RAW_KINDS or min([start, *shape]) < 0:
        raise ValueError(f"it is damaged: an array is described as {[dtype, shape, start]}")
    return math.prod(map(int, shape))


def _deflated(raw: np.ndarray, planes: int) -> bytes:
    """With a plane for each byte of a number, the high bytes lie side by side. They are alike even
    where no number repeats.
    """
    return zlib.compress(raw.reshape(-1, planes).T.tobytes(), 4)


def _inflated(content: memoryview, length: int, planes: int) -> bytes:
    try:
        raw = zlib.decompressobj().decompress(content, length + 1)
        return np.frombuffer(raw, np.uint8).reshape(planes, length // planes).T.tobytes()
    except (zlib.error, ValueError):
        raise ValueError("it is damaged: a compressed array does not match its shape") from None
