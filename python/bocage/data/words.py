"""Derived features that say whether a column of free text holds a word, or a pair of words."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from bocage import _core
from bocage.data.columns import Column, Kind

_BLOCK_ROWS = 16_384


class Vocabulary(NamedTuple):
    """The terms that are looked for in one column. `cpp/src/encode/words.h` defines them."""

    feature: int
    terms: tuple[str, ...]


def folded(text: str) -> str:
    """In lower case, one character at a time: `lower` alone has two exceptions to that."""
    return text.replace("\u0130", "i").lower().replace("\u03c2", "\u03c3")


def packed(texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
    """The code points of all the folded texts, and where each ends."""
    parts = list(map(folded, texts))
    characters = np.frombuffer("".join(parts).encode("utf-32-le", "surrogatepass"), "<u4")
    return characters, np.cumsum(list(map(len, parts)), dtype=np.uint64)


def name_of(term: str) -> str:
    return f"has[{term}]"


class Words:
    """A schema's vocabularies."""

    def __init__(self, vocabularies: Sequence[Sequence[Any]] = ()) -> None:
        self.items = [Vocabulary(feature, tuple(terms)) for feature, terms in vocabularies]
        self.sources = [(each.feature,) for each in self.items for _ in each.terms]
        self.names = [name_of(term) for each in self.items for term in each.terms]
        self._engines = [_core.Vocabulary(*packed(each.terms)) for each in self.items]

    def __len__(self) -> int:
        return len(self.sources)

    def __reduce__(self) -> tuple[type, tuple]:
        return Words, (self.items,)

    def among(self, wanted: Collection[Hashable]) -> list[Vocabulary]:
        """The vocabularies with only those terms whose (name, sources) is `wanted`."""
        cut = (
            Vocabulary(at, tuple(term for term in terms if (name_of(term), (at,)) in wanted))
            for at, terms in self.items
        )
        return [each for each in cut if each.terms]

    def flags(self, read: Callable[[int], Column]) -> list[np.ndarray]:
        """Each vocabulary's, as (terms, rows). `read` gives a column as the user had it."""
        return [
            _flags(read(feature), engine, len(terms))
            for (feature, terms), engine in zip(self.items, self._engines, strict=True)
        ]

    def extend(self, table: _core.Table, read: Callable[[int], Column]) -> _core.Table:
        return reduce(_core.extended_by_flags, self.flags(read), table)


def _flags(column: Column, vocabulary: _core.Vocabulary, terms: int) -> np.ndarray:
    """A missing text has no words. Blocks of rows keep the copies of the texts small."""
    flags = np.zeros((terms, len(column)), dtype=np.uint8)
    if column.kind is not Kind.TEXT or column.codes is None:
        return flags
    for start in range(0, len(column), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        codes, text_of_row = np.unique(column.codes[block], return_inverse=True)
        texts = (column.values[code] if code >= 0 else "" for code in codes.tolist())
        holders, held = vocabulary.find_in(*packed(texts))
        by_text = np.zeros((terms, len(codes)), dtype=np.uint8)
        by_text[held, holders] = 1
        flags[:, block] = by_text.take(text_of_row, axis=1)
    return flags
