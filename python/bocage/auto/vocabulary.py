"""Which columns are free text, and which of their words become features."""

from collections.abc import Sequence
from time import monotonic
from typing import Any

import numpy as np

from bocage import _core
from bocage.data import Schema
from bocage.data.columns import Column, Kind
from bocage.data.names import describe, select_features
from bocage.data.words import Vocabulary, packed

#: A column with fewer texts is served as well by its levels.
FEW_TEXTS = 64
#: Of different texts, so that the model holds no word that only one row had.
LEAST_TEXTS = 5
MOST_SAMPLED_TEXTS = 20_000
MOST_CANDIDATES = 5_000
MOST_TERMS = 1_000  # of all columns together
#: In standard errors. It is low, because the trials decide whether the words are kept at all.
LEAST_EVIDENCE = 1.5


def text_columns(schema: Schema, X: Any, named: Any, seconds: float) -> list[int]:
    """Those `named`, or else the columns of free text that can be read in about `seconds`."""
    if named is not None:
        chosen = select_features(named, schema.labels, schema.features)
        for at in chosen:
            if schema.kinds.get(at) not in (Kind.TEXT, Kind.EMPTY):
                label = describe(schema.labels, at)
                raise ValueError(f"{label} is in text_features, but does not hold text.")
        return [at for at in chosen if schema.kinds[at] is Kind.TEXT]
    found = []
    for at in (at for at in schema.unordered if schema.kinds.get(at) is Kind.TEXT):
        needed = _seconds_to_read(schema.column_in(X, at))
        if needed is not None and needed <= seconds:
            found.append(at)
            seconds -= needed
    return found


def _seconds_to_read(column: Column) -> float | None:
    """Judged by a sample. None unless the column has many texts, some of several words."""
    texts = set(column.present())
    if len(texts) <= FEW_TEXTS:
        return None
    sample = sorted(texts)[:: len(texts) // 1000 + 1]
    start = monotonic()
    terms = _core.common_terms(*packed(sample), len(sample) * 1000, 1)
    seconds = (monotonic() - start) * len(texts) / len(sample)
    return seconds if any(" " in term for term in terms) else None


def choose_words(
    schema: Schema, X: Any, features: Sequence[int], gradients: np.ndarray
) -> list[Vocabulary]:
    """The common terms whose rows' gradients differ most surely from the other rows'."""
    scored = [
        (-evidence, feature, term)
        for feature in features
        for term, evidence in _evidence(schema.column_in(X, feature), gradients).items()
        if evidence > LEAST_EVIDENCE
    ]
    best = sorted(scored)[:MOST_TERMS]
    by_column = (Vocabulary(at, tuple(term for _, of, term in best if of == at)) for at in features)
    return [each for each in by_column if each.terms]


def _evidence(column: Column, gradients: np.ndarray) -> dict[str, float]:
    if column.kind is not Kind.TEXT or column.codes is None:
        return {}
    # In the order of the alphabet, since each library numbers a column's texts in its own way.
    texts = sorted(set(column.present()))
    texts = texts[:: len(texts) // MOST_SAMPLED_TEXTS + 1]
    places = dict(zip(texts, range(len(texts)), strict=True))
    of_code = np.array([*(places.get(text, len(texts)) for text in column.values), len(texts)])
    text_of_row = of_code[column.codes]

    characters = packed(texts)
    terms = _core.common_terms(*characters, MOST_CANDIDATES, LEAST_TEXTS)
    holders, held = _core.Vocabulary(*packed(terms)).find_in(*characters)

    def by_term(by_row: np.ndarray | None) -> np.ndarray:
        by_text = np.bincount(text_of_row, by_row, len(texts) + 1)
        return np.bincount(held, by_text[holders], len(terms))

    rows = by_term(None)
    spread, evidence = np.sqrt(rows * (1 - rows / len(text_of_row))), np.zeros(len(terms))
    for output in gradients:
        errors = spread * output.std()
        sums = np.abs(by_term(output - output.mean()))
        evidence = np.maximum(evidence, sums / np.where(errors > 0, errors, np.inf))
    return dict(zip(terms, evidence.tolist(), strict=True))
