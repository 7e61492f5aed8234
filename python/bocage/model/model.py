"""The fitted model of every family."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bocage import _core
from bocage.data import Schema
from bocage.data.profile import MOST_COLUMNS
from bocage.data.targets import read_offsets
from bocage.model import container, document, levels
from bocage.model.attributes import (
    FORGOT_LEVELS,
    LEAF_TARGETS,
    NODE_NUMBERS,
    PROFILE,
    REPLACED_BY_OFFSET,
    SPARSE_FEATURES,
)
from bocage.model.class_answers import class_probabilities, likeliest_labels
from bocage.model.drift import drift_report
from bocage.model.drift_report import DriftReport
from bocage.model.explanation import as_explanation
from bocage.model.inspection import node_table, shares, split_totals
from bocage.model.nodes import Nodes, leaf_indices
from bocage.model.quantiles import predict_quantiles
from bocage.support.threads import resolve_threads

Floats: TypeAlias = NDArray[np.float64]
Rounds: TypeAlias = int | tuple[int, int] | None
#: Scores before the link or after it; each class's probability; or a label, else a linked score.
Answer: TypeAlias = Literal["raw", "linked", "probabilities", "prediction"]

_RAW, _LINKED, _PROBABILITIES = _core.Answer.raw, _core.Answer.linked, _core.Answer.probabilities


@dataclass(frozen=True, eq=False)
class Model:
    """Trees that predict and explain. A model never changes, so threads may share it.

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

    @cached_property
    def predictor(self) -> _core.Predictor:
        return _core.Predictor(self.ensemble)

    def predict(
        self,
        X: Any,
        answer: Answer = "prediction",
        offset: ArrayLike | None = None,
        rounds: Rounds = None,
        n_jobs: int | None = None,
    ) -> Any:
        """An answer for each row of X. One column of scores comes as a flat array."""
        schema, kind = self.schema, self._engine_answer(answer)
        if type(X) is np.ndarray and offset is None and rounds is None:
            is_plain = not (schema.encoded or self.needs_offset) and schema.missing_value is None
            if is_plain and (columns := self.predictor.predict_row(X, kind)) is not None:
                return self._laid_out(columns, answer)
        span, table = self.span(rounds), schema.table(X)
        threads = 1 if table.rows == 1 else resolve_threads(n_jobs)
        columns = self.predictor.predict(table, span, kind, self._offsets(offset, X), threads)
        return self._laid_out(columns, answer)

    def staged_predict(
        self, X: Any, answer: Answer, offset: ArrayLike | None, n_jobs: int | None
    ) -> Iterator[Any]:
        """The answers after each round, by adding that round's trees to a running sum."""
        predictor, threads, table = self.predictor, resolve_threads(n_jobs), self.schema.table(X)
        start = predictor.predict(table, (0, 0), _RAW, self._offsets(offset, X), threads).T.copy()
        average, kind = self.ensemble.average, self._engine_answer(answer)
        sums = np.zeros_like(start) if average else start
        if predictor.rounds == 0:  # a linear model has one stage
            yield self._laid_out(predictor.answers_from(start, kind), answer)
        for done in range(1, predictor.rounds + 1):
            predictor.add_trees(table, (done - 1, done), sums, threads)
            scores = start + sums / done if average else sums
            yield self._laid_out(predictor.answers_from(scores, kind), answer)

    def predict_quantiles(self, X: Any, quantiles: ArrayLike, n_jobs: int | None) -> np.ndarray:
        """A quantile forest's answers, of shape (rows, *targets, *quantiles)."""
        if LEAF_TARGETS not in self.attributes:
            raise ValueError("predict_quantiles needs a fit with quantile_forest=True.")
        table, threads = self.schema.table(X), resolve_threads(n_jobs)
        leaves = self.predictor.find_leaves(table, self.span(None), threads)
        return predict_quantiles(self.ensemble, self.attributes[LEAF_TARGETS], leaves, quantiles)

    def leaves(
        self, X: Any, rounds: Rounds, n_jobs: int | None, among_leaves: bool = False
    ) -> NDArray[np.int32]:
        """Each row's leaf in each tree: its node's number or, as in LightGBM, `among_leaves`."""
        span = self.span(rounds)
        found = self.predictor.find_leaves(self.schema.table(X), span, resolve_threads(n_jobs))
        if among_leaves or NODE_NUMBERS in self.attributes:
            trees = islice(self.numbered_trees(), span[0] * self.ensemble.trees_per_round, None)
            for column, (tree, numbers) in zip(found.T, trees, strict=False):
                numbers = leaf_indices(tree, numbers) if among_leaves else numbers
                if numbers is not None:
                    column[:] = numbers[column]
        return found

    def shap_values(
        self,
        X: Any,
        rounds: Rounds,
        n_jobs: int | None,
        pairs: bool = False,
        background: Any = None,
    ) -> Floats:
        """Each column's share of each raw score or, with `pairs`, each pair of columns'."""
        table = self.schema.table(X)
        return self._shap_values(table, rounds, n_jobs, pairs, self._background(background))

    def expected_value(self, rounds: Rounds = None) -> float | Floats:
        """The raw score when no feature is known: a number, or one for each output."""
        expected = _core.expected_scores(self.ensemble, self.span(rounds))
        return float(expected[0]) if len(expected) == 1 else expected

    def explain(self, X: Any, rounds: Rounds, n_jobs: int | None, background: Any = None) -> Any:
        """SHAP values as a ``shap.Explanation``."""
        table, others = self.schema.table(X), self._background(background)
        values = self._shap_values(table, rounds, n_jobs, False, others)
        if others is None:
            expected = self.expected_value(rounds)
        else:
            threads = resolve_threads(n_jobs)
            scores = self.predictor.predict(others, self.span(rounds), _RAW, None, threads)
            expected = scores.mean(axis=0)
        return as_explanation(self.schema, self.classes, table, values, expected)

    def check(self, X: Any, n_jobs: int | None = None) -> DriftReport:
        """How X differs from the training data."""
        if PROFILE not in self.attributes:
            raise ValueError(
                "This model holds no summary of its training data, so it has nothing to compare X "
                "with. Models that were converted, or fitted before bocage 0.3, have none. Fit it "
                "again."
            )
        return drift_report(self.schema, self.attributes[PROFILE], X, resolve_threads(n_jobs))

    def importances(self, kind: str = "gain") -> Floats:
        """Each column's total "gain", "count" or "cover" of splits."""
        return self.schema.derived.shared_out(split_totals(self.ensemble, kind, by_tree=False))

    def gain_shares(self) -> Floats:
        """Each column's share of the gain. The trees of a forest count equally, as they vote."""
        totals = split_totals(self.ensemble, "gain", by_tree=self.ensemble.average)
        return shares(self.schema.derived.shared_out(totals))

    def numbered_trees(self) -> Iterator[tuple[_core.Tree, NDArray[np.int32] | None]]:
        """Each tree, with its source's numbers for its nodes if it has any."""
        numbers, start = self.attributes.get(NODE_NUMBERS, ()), 0
        for tree in self.ensemble.trees:
            yield tree, numbers[start : start + len(tree)] if start < len(numbers) else None
            start += len(tree)

    def nodes(self) -> Iterator[Nodes]:
        """The nodes of each tree."""
        ordered = {feature: len(self.schema.levels[feature]) for feature in self.schema.ordered}
        return (Nodes(tree, numbers, ordered) for tree, numbers in self.numbered_trees())

    def node_table(self) -> Any:
        """A pandas frame with a row for every node."""
        return node_table(self.schema, self.nodes(), self.ensemble.trees_per_round)

    def span(self, rounds: Rounds) -> tuple[int, int]:
        """The first of `rounds`, and the one after the last."""
        total = self.ensemble.rounds
        if rounds is None:
            return 0, total
        match rounds if isinstance(rounds, tuple | list) else (0, rounds):
            case (int() | np.integer() as first, int() | np.integer() as stop):
                if 0 <= first <= stop <= total:
                    return int(first), int(stop)
        raise ValueError(
            f"rounds is {rounds!r}, but the model has {total} rounds. Pass a whole number up to "
            f"{total}, or a pair (first, stop) with 0 <= first <= stop <= {total}."
        )

    def each_tree(self) -> Iterator[Self]:
        """Each tree of a forest, as a model of its own."""
        for tree, numbers in self.numbered_trees():
            alone = document.changed_ensemble(self.ensemble, trees=[tree])
            attributes = {} if numbers is None else {NODE_NUMBERS: numbers}
            yield replace(self, ensemble=alone, attributes=attributes)

    def under_offset(self) -> Self:
        """The model to which an offset is simply added: itself, unless it came from XGBoost."""
        attributes = dict(self.attributes)
        if (replaced := attributes.pop(REPLACED_BY_OFFSET, None)) is None:
            return self
        start = self.ensemble.base_scores - replaced
        ensemble = document.changed_ensemble(self.ensemble, base_scores=start)
        return replace(self, ensemble=ensemble, attributes=attributes)

    def with_levels_of(self, schema: Schema) -> Self:
        """The same model under a schema with other levels."""
        ensemble, schema = levels.recoded(self.ensemble, self.schema, schema)
        return replace(self, ensemble=ensemble, schema=schema)

    def finished(self, earlier: "Model | None" = None) -> Self:
        """The model as a fit hands it over, if it went on from `earlier` or started afresh."""
        attributes = dict(self.attributes)
        if seen := self.schema.sparse_features:
            attributes[SPARSE_FEATURES] = seen._asdict()
        if earlier and NODE_NUMBERS in earlier.attributes:
            attributes[NODE_NUMBERS] = earlier.attributes[NODE_NUMBERS]
        schema = levels.without_unused_levels(self.ensemble, self.schema)
        known = self.schema.levels
        if fewer := [at for at, kept in schema.levels.items() if len(kept) < len(known[at])]:
            attributes[FORGOT_LEVELS] = fewer
        if profile := self.schema.profile:
            attributes[PROFILE] = profile.saved(self._checked_columns(), schema.levels)
        model = replace(self, attributes=attributes)
        model = model if schema is self.schema else model.with_levels_of(schema)
        return replace(model, schema=model.schema.with_profile(None))

    def __getstate__(self) -> tuple[bytes, list[Any]]:
        """The bytes of a model file, and the Python objects that those cannot hold."""
        objects: list[Any] = []

        def set_aside(value: Any) -> int:
            objects.append(value)
            return len(objects) - 1

        return b"".join(container.encode(document.document_of(self), set_aside)), objects

    def __setstate__(self, state: tuple[bytes, list[Any]]) -> None:
        content, objects = state
        with document.explaining_damage("The pickle"):
            fields = document.model_fields(
                document.decode(memoryview(content), objects.__getitem__)
            )
        vars(self).update(fields)

    def _checked_columns(self) -> NDArray[np.intp]:
        columns = self.schema.features
        if columns <= MOST_COLUMNS:
            return np.arange(columns)
        sources = (column for each in self.schema.derived.sources for column in each)
        used = np.unique(np.array([*_core.used_features(self.ensemble), *sources], dtype=np.intp))
        return used[used < columns]

    def _background(self, background: Any) -> _core.Table | None:
        try:
            return None if background is None else self.schema.table(background)
        except ValueError as error:
            raise ValueError(f"In background: {error}") from None

    def _engine_answer(self, answer: Answer) -> _core.Answer:
        if answer == "raw":
            return _RAW
        return _LINKED if answer == "linked" or self.classes is None else _PROBABILITIES

    def _laid_out(self, columns: Floats, answer: Answer) -> Any:
        if answer == "probabilities":
            return class_probabilities(self.classes, columns)
        if answer == "prediction" and self.classes is not None:
            return likeliest_labels(self.classes, columns)
        return columns.ravel() if columns.shape[1] == 1 else columns

    def _offsets(self, offset: ArrayLike | None, X: Any) -> Floats | None:
        if offset is not None:
            offsets = read_offsets(offset, X, self.ensemble.outputs).T
            replaced = self.attributes.get(REPLACED_BY_OFFSET)
            return offsets if replaced is None else offsets - np.reshape(replaced, (-1, 1))
        if self.needs_offset:
            raise ValueError(
                "This model was fitted with an offset, so its predictions mean nothing without "
                "one. Pass offset=..., or offset=0 if you want none."
            )
        return None

    def _shap_values(
        self,
        table: _core.Table,
        rounds: Rounds,
        n_jobs: int | None,
        pairs: bool,
        background: _core.Table | None,
    ) -> Floats:
        span, threads = self.span(rounds), resolve_threads(n_jobs)
        if background is None:
            values = _core.shap_values(self.ensemble, table, span, pairs, threads)
        else:
            players = self.schema.derived.players()
            values = _core.interventional_values(
                self.ensemble, table, background, players, span, threads
            )
        for axis in (1, 2) if pairs else (1,):
            values = self.schema.derived.shared_out(values, axis)
        if pairs and self.schema.derived:  # the two sides were summed in different orders
            values = (values + values.swapaxes(1, 2)) / 2
        return values[..., 0] if values.shape[-1] == 1 else values
