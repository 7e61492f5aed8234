"""How a user's columns become the engine's features."""

import contextlib
import copy
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import cached_property, partial
from types import NoneType
from typing import Any

import numpy as np

from bocage import _core
from bocage.data.columns import (
    DATE_KINDS,
    ENGINE_DTYPES,
    Column,
    ColumnTypeError,
    Kind,
    engine_numbers,
    look_up,
    missing_column,
)
from bocage.data.derived import Derived
from bocage.data.formulas import Formulas
from bocage.data.inputs import as_features, as_source
from bocage.data.levels import Codes, level_array
from bocage.data.lookups import Lookups
from bocage.data.names import check_distinct, column_labels, describe, match_columns, naming_column
from bocage.data.peer_inputs import as_peer_reads_array, as_peer_reads_codes
from bocage.data.profile import Profile
from bocage.data.records import Records, alike_cells, by_field_names
from bocage.data.sources import Source
from bocage.data.sparse_rows import SparseFeatures, recoded
from bocage.data.text import as_dates, as_durations
from bocage.data.values import read_objects
from bocage.data.words import Words
from bocage.support.libraries import sparse

_PLAIN_NUMBERS = frozenset({float, int, bool, np.bool_, *(each.type for each in ENGINE_DTYPES)})
_NUMBERS_OR_NONE = _PLAIN_NUMBERS | {NoneType}


class Schema:
    """The columns that a model was fitted on.

    Parameters
    ----------
    features : int
        The number of columns.
    names : sequence of str, optional
        Their names.
    levels : mapping from int to sequence, optional
        For each categorical feature, its values: all text or all numbers, in any order. The engine
        sees a value's position, or a negative number.
    kinds : mapping from int to str, optional
        The name of a `Kind`, for features that hold neither numbers nor text. The engine sees
        times as seconds since 1970.
    origins : mapping from int to int, optional
        What is subtracted from features whose values have more digits than float64.
    declared : sequence of int, optional
        The features with levels that were plain numbers during fit. Exporters need to know.
    coded : sequence of int, optional
        In a converted model, the features that are split by category but whose levels its source
        did not keep. They take the source's codes; a categorical column is refused.
    missing_value : float, optional
        A number that means "missing" in features without levels, once rounded to float32.
    absent_is_missing : bool, default=False
        Whether an absent sparse entry stands for NaN, and not for 0.
    spaces_as_underscores : bool, default=False
        Whether a column's name also matches with its spaces replaced, as LightGBM stores names.
    formulas, words, lookups : sequence of Formula, of Vocabulary and of Lookup, optional
        Derived features, which the engine sees after the columns, in this order.
    ordered : sequence of int, optional
        The features whose levels are in order. Their positions are split as numbers.
    literal_levels : bool, default=True
        Whether a value that is not exactly a level is simply missing, as it is to the peers. If
        not, it may differ in case and outer spaces, and look-ups tell unseen from missing.
    seen_once : mapping from int to collection, optional
        During a fit, each feature's levels that have one row. It is not saved.
    peer : {"lightgbm", "xgboost"}, optional
        The source of a converted model, whose way of reading arrays and codes it keeps.
    level_types : mapping from int to str, optional
        The `Column.python_type` of features whose levels had one. Exporters need to know.
    former_names : sequence of str, optional
        What the training frame called the columns, if they were given other names. A frame with
        these is matched by them.
    sparse_features : SparseFeatures, optional
        During a fit on sparse rows, what they stored. The model keeps it among its attributes.
    profile : Profile, optional
        During a fit, what the training rows held. The model keeps that among its attributes too.
    """

    def __init__(
        self,
        features: int,
        names: Sequence[Any] | None = None,
        levels: Mapping[int, Any] | None = None,
        kinds: Mapping[int, str] | None = None,
        origins: Mapping[int, int] | None = None,
        declared: Sequence[int] = (),
        coded: Sequence[int] = (),
        missing_value: float | None = None,
        spaces_as_underscores: bool = False,
        lookups: Sequence[Sequence] = (),
        ordered: Sequence[int] = (),
        literal_levels: bool = True,
        seen_once: Mapping[int, Collection[Any]] | None = None,
        peer: str | None = None,
        level_types: Mapping[int, str] | None = None,
        sparse_features: SparseFeatures | None = None,
        absent_is_missing: bool = False,
        profile: Profile | None = None,
        former_names: Sequence[str] | None = None,
        formulas: Sequence[Sequence] = (),
        words: Sequence[Sequence] = (),
    ) -> None:
        self.features = features
        self.labels = None if names is None else column_labels(names)
        self.former_names = None if former_names is None else list(former_names)
        self.levels = {
            int(at): level_array(each, (kinds or {}).get(at) == Kind.TEXT.name)
            for at, each in sorted((levels or {}).items())
        }
        self.kinds = {at: Kind.TEXT for at, each in self.levels.items() if _is_text(each)}
        self.kinds |= {at: Kind[kind] for at, kind in (kinds or {}).items()}
        self.origins = {at: int(origin) for at, origin in (origins or {}).items()}
        self.declared = sorted(map(int, declared))
        self.coded = sorted(map(int, coded))
        self.missing_value = None if missing_value is None else float(missing_value)
        self.absent_is_missing = bool(absent_is_missing)
        self.spaces_as_underscores = bool(spaces_as_underscores)
        self.formulas, self.words, self.lookups = Formulas(formulas), Words(words), Lookups(lookups)
        self.derived = Derived(features, self.formulas, self.words, self.lookups)
        self.ordered = sorted(map(int, ordered))
        self.literal_levels = bool(literal_levels)
        self.seen_once = seen_once or {}
        self.peer = peer
        self.level_types = dict(level_types or {})
        self.sparse_features = sparse_features
        self.profile = profile
        times = (at for at, kind in self.kinds.items() if kind is not Kind.EMPTY)
        #: The features that do not reach the engine as the numbers they are.
        self.encoded = frozenset([*self.levels, *self.origins, *self.coded, *times])
        self._validate()

    def arguments(self) -> dict[str, Any]:
        """What the constructor needs to make this schema again."""
        names = (
            *("levels", "ordered", "literal_levels", "origins", "declared"),
            *("coded", "missing_value", "spaces_as_underscores", "peer", "level_types"),
        )
        derived: dict[str, Any] = {
            name: getattr(self, name) for name in ("formulas", "words", "lookups")
        }
        return {
            "features": int(self.features),
            "names": self.labels,
            "kinds": {at: kind.name for at, kind in sorted(self.kinds.items())},
            **{name: getattr(self, name) for name in names},
            **{name: list(map(tuple, kind.items)) for name, kind in derived.items() if kind},
            **({"absent_is_missing": True} if self.absent_is_missing else {}),
            **({"former_names": self.former_names} if self.former_names else {}),
        }

    def replaced(self, **changes: Any) -> "Schema":
        """A schema with other values for some of the constructor's arguments."""
        of_fit = {name: getattr(self, name) for name in ("seen_once", "sparse_features", "profile")}
        arguments: dict[str, Any] = {**self.arguments(), **of_fit, **changes}
        return Schema(**arguments)

    def renamed(self, names: Sequence[Any] | None) -> "Schema":
        """The same columns under other names, or none."""
        former = self.former_names or (self.labels and list(map(str, self.labels)))
        is_renamed = names is not None and former is not None and list(former) != list(names)
        return self.replaced(names=names, former_names=former if is_renamed else None)

    def with_profile(self, profile: Profile | None) -> "Schema":
        """As `replaced`, without reading the levels again."""
        schema = copy.copy(self)
        schema.profile = profile
        return schema

    @cached_property
    def telling_unseen(self) -> "Schema":
        """The same columns, with one code for missing and another for unseen in every category."""
        schema = self.replaced(ordered=(), formulas=(), words=(), lookups=())
        for codes in schema.codes.values():
            codes.unmatched = _core.UNSEEN_LEVEL
        return schema

    @cached_property
    def names(self) -> tuple[str, ...] | None:
        """The columns' names, or None if they had none or were only numbered."""
        if self.labels is None or not any(isinstance(label, str) for label in self.labels):
            return None
        return tuple(map(str, self.labels))

    @property
    def feature_labels(self) -> list[str]:
        """The columns' names, or x0, x1, ... if they had none; then the derived features'."""
        names = list(self.names or (f"x{feature}" for feature in range(self.features)))
        return names + self.derived.labels(names)

    @property
    def width(self) -> int:
        """The number of features that the engine sees: the columns, then the derived ones."""
        return self.features + len(self.derived)

    @property
    def leaves_missing_absent(self) -> bool:
        """Whether an entry that is absent from the engine's sparse table is missing."""
        return self.absent_is_missing or self.missing_value == 0

    @cached_property
    def unordered(self) -> dict[int, np.ndarray]:
        """The levels of the features that are split by sets of them."""
        return {at: self.levels[at] for at in sorted(self.levels.keys() - self.ordered)}

    @property
    def categories(self) -> np.ndarray:
        """Each feature's number of levels, or 0 if it is numeric or has too many for a tree."""
        counts = np.zeros(self.width, dtype=np.uint32)
        for feature, levels in self.unordered.items():
            counts[feature] = max(len(levels), 1) if len(levels) <= _core.MAX_CATEGORIES else 0
        return counts

    def table(self, X: Any) -> _core.Table:
        """Check X against the schema, and encode it. Plain numbers are not copied."""
        if not self.derived.sources:
            return self.table_of_columns(X)
        if isinstance(X, list | tuple) and self.names:
            X = by_field_names(X, self.names)
        X = as_features(X)
        table = self.formulas.extend(self.table_of_columns(X))
        return self.lookups.extend(self.words.extend(table, partial(self.column_in, X)))

    def column_in(self, X: Any, feature: int) -> Column:
        """A feature's column as X holds it."""
        source = as_source(X)
        if source.rows == 0:
            return missing_column(0)
        return read_column(source, self.positions_in(source)[feature])

    def with_derived(self, keys: Collection[Hashable]) -> "Schema":
        """The schema with only these of `derived.keys`."""
        return self.replaced(
            formulas=self.formulas.among(keys),
            words=self.words.among(keys),
            lookups=self.lookups.among(keys),
        )

    def holds_codes(self, X: Any) -> bool:
        """Whether X gives categories by their codes, as the peers take an array of numbers to."""
        is_array = type(X) is np.ndarray or sparse.issparse(X)
        return self.peer is not None and is_array and X.dtype.kind in "fiub"

    @cached_property
    def _of_codes(self) -> "Schema":
        """The schema of arrays in which `holds_codes`."""
        kinds = {at: kind.name for at, kind in self.kinds.items() if at not in self.levels}
        coded = [*self.coded, *self.unordered]
        return self.replaced(levels={}, ordered=(), kinds=kinds, coded=coded)

    def table_of_columns(self, X: Any) -> _core.Table:
        if isinstance(X, list | tuple) and self.names:
            X = by_field_names(X, self.names)
        X = as_features(X)
        if self.holds_codes(X):
            if self.levels:
                return self._of_codes.table_of_columns(X)
            X = as_peer_reads_array(X, self.peer)
        if type(X) is np.ndarray and not self.encoded and X.dtype.kind in "fiub":
            self.check_width(X.shape[1])
            return _core.Table.from_array(self._marked(engine_numbers(X)))
        if sparse.issparse(X):
            self.check_width(X.shape[1])
            return self._sparse_table(X)

        source = as_source(X)
        if isinstance(source, Records):
            return self._records_table(source)
        positions = self.positions_in(source)
        if source.rows == 1 and self.missing_value is None and (cells := source.first_row()):
            if not isinstance(positions, range):
                cells = [cells[position] for position in positions]
            try:
                return self._one_row(cells, source, positions)
            except OverflowError:
                pass  # reading it as a column says which integer is too large
        columns = [self._read(source, position, at) for at, position in enumerate(positions)]
        return _core.Table.from_columns(columns, source.rows)

    def _sparse_table(self, X: Any) -> _core.Table:
        values, left_out = self._marked(engine_numbers(X.data)), self.leaves_missing_absent
        if self.encoded:
            absent = np.nan if self.absent_is_missing else 0
            X = recoded(X, values, self.encoded, self.encode, absent, left_out)
            values = X.data
        return _core.Table.from_csr(X.indptr, X.indices, values, self.features, left_out)

    def positions_in(self, source: Source) -> Sequence[int]:
        """Where each feature's column is."""
        positions = match_columns(self.labels, self._labels_of(source))
        if positions is not None:
            return positions
        self.check_width(source.width)
        return range(self.features)

    def encode(self, feature: int, column: Column) -> np.ndarray:
        """One feature's column, as the engine reads it."""
        kind = self.kinds.get(feature, Kind.NUMBER)
        # LightGBM would read the codes of any categorical column, and not its values.
        is_bare = self.peer == "lightgbm" and column.categorical and feature not in self.levels
        if is_bare or (column.has_levels and feature in self.coded):
            raise ValueError(
                f"{describe(self.labels, feature)} is categorical, but the converted model knows "
                "only the codes of its levels. Pass those, or give categories to bocage.convert."
            )
        if column.kind is Kind.TEXT and kind in (Kind.DATETIME, Kind.ZONED, Kind.DURATION):
            with naming_column(self.labels, feature):
                column = as_durations(column) if kind is Kind.DURATION else as_dates(column)
        if column.kind is not kind:
            # A column that was empty during fit is in no split, so it may hold anything now.
            # But a model of format version 1 may have been trained further on numbers in it.
            if kind is Kind.EMPTY and column.kind is Kind.NUMBER:
                return column.numbers()
            if kind is Kind.EMPTY or column.is_empty():
                return missing_column(len(column)).values
            way_out = ", or give categories to bocage.convert" if self.peer == "lightgbm" else ""
            raise ValueError(
                f"{describe(self.labels, feature)} held {kind} during fit but now holds "
                f"{column.kind}, such as {str(column.present()[0])!r}. Convert it to {kind}"
                f"{way_out}."
            )
        if feature not in self.levels:
            origin = self.origins.get(feature, 0)
            numbers = column.numbers(origin)
            if self.missing_value is not None:
                numbers = self._marked(numbers, origin)
            return as_peer_reads_codes(numbers, self.peer) if feature in self.coded else numbers
        rows, values = column.as_levels()
        codes = look_up(self.codes[feature].of(values), rows)
        return codes if feature in self.unordered else np.where(codes < 0, np.nan, codes)

    @cached_property
    def codes(self) -> dict[int, Codes]:
        """For each feature with levels, the way from values to their codes."""
        return {at: Codes(levels, self.literal_levels) for at, levels in self.levels.items()}

    def _marked(self, numbers: np.ndarray, origin: int = 0) -> np.ndarray:
        if self.missing_value is None:
            return numbers
        with np.errstate(over="ignore"):
            given = numbers + float(origin) if origin else numbers
            missing = given.astype(np.float32, copy=False) == np.float32(self.missing_value)
        return np.where(missing, np.nan, numbers)

    def _labels_of(self, source: Source) -> list[Any] | None:
        if self.former_names and {*self.former_names} <= {*map(str, source.labels or ())}:
            current = dict(zip(self.former_names, self.labels or (), strict=True))
            return [current.get(str(label)) for label in source.labels or ()]
        if self.peer == "xgboost" and source.labels and type(source.labels[0]) is tuple:
            return [" ".join(map(str, label)) for label in source.labels]
        if not self.spaces_as_underscores or source.labels is None or source.labels == self.labels:
            return source.labels
        known = set(self.labels or ())
        if all(type(label) is int for label in source.labels) and known.isdisjoint(
            map(str, source.labels)
        ):
            return source.labels
        return [each if each in known else str(each).replace(" ", "_") for each in source.labels]

    def _read(self, source: Source, position: int, feature: int) -> np.ndarray:
        return self.encode(feature, read_column(source, position))

    def _one_row(self, cells: list[Any], source: Source, positions: Sequence[int]) -> _core.Table:
        """Numbers and text are encoded here, without numpy; the rest as columns of one row."""
        for feature in self.encoded:
            cell, kind = cells[feature], self.kinds.get(feature)
            is_text = kind is Kind.TEXT and type(cell) is str
            is_level = kind is None and type(cell) in _PLAIN_NUMBERS and feature in self.levels
            if (is_text or is_level) and (code := self.codes[feature].exact.get(cell)) is not None:
                cells[feature] = code
            else:
                cells[feature] = self._read(source, positions[feature], feature)[0]
        if not _PLAIN_NUMBERS.issuperset(map(type, cells)):
            for feature, cell in enumerate(cells):
                if cell is not None and type(cell) not in _PLAIN_NUMBERS:
                    cells[feature] = self._read(source, positions[feature], feature)[0]
        return _core.Table.from_array(np.array([cells], dtype=np.float64))

    def _records_table(self, records: Records) -> _core.Table:
        if records.rows == 0:
            return _core.Table.from_array(np.empty((0, self.features)))
        positions = self.positions_in(records)
        if isinstance(positions, range) and self._labels_of(records) != self.labels:
            records.check_one_order()
        columns = []
        for feature, position in enumerate(positions):
            try:
                cells = records.cells(position)
            except ColumnTypeError as error:
                raise ColumnTypeError(f"{describe(records.labels, position)} {error}") from None
            columns.append(self._encode_cells(feature, cells))
        return _core.Table.from_columns(columns, records.rows)

    def _encode_cells(self, feature: int, cells: list[Any]) -> np.ndarray:
        """Python values, each as it would be encoded alone."""
        types = set(map(type, cells))
        if feature not in self.encoded and types <= _NUMBERS_OR_NONE:
            with contextlib.suppress(OverflowError):
                return self._marked(np.array(cells, dtype=np.float64))
        if self.kinds.get(feature) is Kind.TEXT and types <= {str, NoneType}:
            with contextlib.suppress(KeyError):
                exact, missing = (
                    self.codes[feature].exact,
                    -1 if feature in self.unordered else None,
                )
                codes = [missing if cell is None else exact[cell] for cell in cells]
                return np.array(codes, dtype=np.float64)
        groups = alike_cells(cells, types)
        if len(groups) == 1:
            with naming_column(self.labels, feature):
                column = read_objects(cells)
            return self.encode(feature, column)
        encoded = np.empty(len(cells))
        for rows in groups:
            encoded[rows] = self._encode_cells(feature, [cells[row] for row in rows])
        return encoded

    def check_width(self, width: int) -> None:
        """Refuse a table without names that has another number of columns."""
        if width != self.features:
            raise ValueError(
                f"X has {width} features, but bocage is expecting {self.features} features as "
                "input, as during fit."
            )

    def _validate(self) -> None:
        if self.labels is not None:
            if len(self.labels) != self.features:
                raise ValueError(f"There are {len(self.labels)} names for {self.features} columns.")
            check_distinct(self.labels, self.labels)
        for feature in self.encoded | self.kinds.keys():
            if not (isinstance(feature, int | np.integer) and 0 <= feature < self.features):
                raise ValueError(f"There is no feature {feature} among {self.features}.")
            has_text_levels = feature in self.levels and _is_text(self.levels[feature])
            if has_text_levels != (self.kinds.get(feature) is Kind.TEXT):
                raise ValueError(f"The levels of feature {feature} are not of its kind.")
        if any(abs(origin) > 2**64 for origin in self.origins.values()):
            raise ValueError("The origin of a feature is not a 64-bit integer.")
        if not self.levels.keys() >= {*self.ordered}:
            raise ValueError("An ordered feature has no levels.")
        for sources in self.lookups.sources:
            if not all(type(feature) is int and feature in self.levels for feature in sources):
                raise ValueError(f"The features {sources} of a look-up are not all categorical.")
        needs = [(each, (Kind.TEXT,)) for each in self.words.sources] + [
            (each.features, DATE_KINDS if each.reads_times else (Kind.NUMBER, Kind.EMPTY))
            for each in self.formulas.items
        ]
        for sources, allowed in needs:
            if not all(
                0 <= at < self.features and self.kinds.get(at, Kind.NUMBER) in allowed
                for at in sources
            ):
                raise ValueError("A derived feature is made from a column of the wrong kind.")


def read_column(source: Source, position: int) -> Column:
    """A column of `source`, or an error that names it."""
    try:
        return source.column(position)
    except ColumnTypeError as error:
        raise ColumnTypeError(f"{describe(source.labels, position)} {error}") from None


def _is_text(levels: np.ndarray) -> bool:
    return levels.dtype == object
