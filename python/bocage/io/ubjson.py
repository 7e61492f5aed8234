"""The dialect of Universal Binary JSON in XGBoost's files.

General libraries write lengths in the fewest bytes, and XGBoost reads only eight. It also requires
each of a model's arrays to have the one type that its own writer gives it.
"""

import struct
from typing import Any

import numpy as np

_NUMBERS = {"i": ">i1", "U": ">u1", "I": ">i2", "l": ">i4", "L": ">i8", "d": ">f4", "D": ">f8"}
_CONSTANTS = {"Z": None, "T": True, "F": False}
_MARKER_OF_ARRAY = {
    **dict.fromkeys(("base_weights", "loss_changes", "split_conditions", "sum_hessian"), "d"),
    **dict.fromkeys(("leaf_weights", "weights"), "d"),
    **dict.fromkeys(("left_children", "right_children", "parents", "split_indices"), "l"),
    **dict.fromkeys(("categories", "categories_nodes"), "l"),
    **dict.fromkeys(("offsets", "feature_segments", "sorted_idx"), "l"),
    **dict.fromkeys(("categories_segments", "categories_sizes"), "L"),
    **dict.fromkeys(("default_left", "split_type"), "U"),
}
# A list of categories says its own type, by XGBoost's tag, and text has none.
_MARKER_OF_CATEGORIES = {None: "i", 9: "i", 11: "I", 13: "l", 15: "L"}


def encode(value: Any, marker: str | None = None) -> bytes:
    """A document's bytes. `marker` is the type of the numbers in a list."""
    if isinstance(value, dict):
        markers = {**_MARKER_OF_ARRAY, "values": _MARKER_OF_CATEGORIES.get(value.get("type"))}
        items = (_text(key) + encode(item, markers.get(key)) for key, item in value.items())
        return b"{%b}" % b"".join(items)
    if isinstance(value, list) and marker:
        numbers = np.array(value, dtype=_NUMBERS[marker]).tobytes()
        return b"[$%b#%b%b" % (marker.encode(), _length(value), numbers)
    if isinstance(value, list):
        return b"[#%b%b" % (_length(value), b"".join(map(encode, value)))
    if isinstance(value, str):
        return b"S" + _text(value)
    return b"d" + struct.pack(">f", value) if isinstance(value, float) else _integer(value)


def _integer(value: int) -> bytes:
    return b"i" + struct.pack(">b", value) if abs(value) < 127 else b"L" + struct.pack(">q", value)


def _length(items: Any) -> bytes:
    return b"L" + struct.pack(">q", len(items))


def _text(text: str) -> bytes:
    encoded = text.encode()
    return _length(encoded) + encoded


def decode(content: bytes) -> Any:
    """The document in `content`."""
    return _Reader(content).value()


class _Reader:
    def __init__(self, content: bytes) -> None:
        self._content, self._at = content, 0

    def value(self) -> Any:
        marker = self._take(1).decode("latin-1")
        if marker in _NUMBERS:
            return self._numbers(marker, 1)[0]
        if marker == "S":
            return self._text()
        if marker == "[":
            return self._list()
        if marker == "{":
            entries = {}
            while not self._skips(b"}"):
                key = self._text()
                entries[key] = self.value()
            return entries
        if marker not in _CONSTANTS:
            raise ValueError(f"byte {self._at - 1} starts no value")
        return _CONSTANTS[marker]

    def _list(self) -> list[Any]:
        if self._skips(b"$"):
            marker = chr(self._take(2)[0])  # the second is the "#" before the count
            return self._numbers(marker, self.value())
        if self._skips(b"#"):
            return [self.value() for _ in range(self.value())]
        items = []
        while not self._skips(b"]"):
            items.append(self.value())
        return items

    def _numbers(self, marker: str, count: int) -> list[Any]:
        dtype = np.dtype(_NUMBERS[marker])
        return list(np.frombuffer(self._take(count * dtype.itemsize), dtype).tolist())

    def _text(self) -> str:
        return self._take(self.value()).decode()

    def _skips(self, marker: bytes) -> bool:
        is_next = self._content.startswith(marker, self._at)
        self._at += is_next
        return is_next

    def _take(self, size: int) -> bytes:
        if not 0 <= size <= len(self._content) - self._at:
            raise ValueError("it is cut short")
        self._at += size
        return self._content[self._at - size : self._at]
