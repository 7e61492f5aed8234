"""One fit of a forest, from the caller's data to a model."""

import functools
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bocage import _core
from bocage.data import Schema, learn_schema, summarize
from bocage.data.labels import Classes, classes_by_target, find_classes
from bocage.data.learning import extended_schema
from bocage.data.targets import Examples
from bocage.estimators.forest_settings import bin_limit, divide_weights, draw_count
from bocage.fingerprints import describe_ensemble, describe_rows, describe_value
from bocage.model import Model
from bocage.nodes import NODE_NUMBERS
from bocage.ranks import Ranks

_LOSS_NAMES = {"gini": "softmax", "entropy": "softmax"}


@dataclass(frozen=True, eq=False)
class ForestProblem:
    """Training data as the engine takes it.

    Attributes
    ----------
    examples : Examples
        The rows in use, with the weights that multiply a row each time it is drawn.
    config : ForestConfig
        With its classes, bins and bag filled in.
    bag_checksum : int
        Equal in two fits that draw the same bags of the same targets.
    """

    examples: Examples
    schema: Schema
    table: _core.Table
    classes: Classes | None
    targets: _core.Targets
    config: _core.ForestConfig
    bag_checksum: int

    @classmethod
    def read(
        cls,
        examples: Examples,
        parameters: Mapping[str, Any],
        *,
        is_classifier: bool,
        seed: int,
        earlier: Model | None,
    ) -> Self:
        """Encode `examples`, in the terms of the `earlier` model if there is one to extend."""
        config = _core.ForestConfig()
        bootstrap = bool(parameters["bootstrap"])
        classes = None
        if is_classifier:
            classes = find_classes(examples.y) if earlier is None else earlier.classes
            assert classes is not None
            config.classes = [len(each) for each in classes_by_target(classes)]
            class_weight = parameters.get("class_weight")
            if isinstance(class_weight, str) and class_weight == "balanced_subsample":
                config.balance_classes, class_weight = True, None
            examples = examples.with_class_weight(class_weight)
        if earlier is None:
            schema, table = learn_schema(examples.X, parameters["categorical_features"])
        else:
            summary = summarize(examples.X, parameters["categorical_features"], earlier.schema)
            schema = extended_schema(earlier.schema, summary)
            table = schema.table(examples.X)
        if table.rows == 0:
            raise ValueError("X has 0 rows. At least 1 sample is required to fit.")

        config.max_bins = bin_limit(parameters)
        config.bag.seed = seed if earlier is None else earlier.attributes.get("seed", seed)
        config.bag.with_replacement = bootstrap
        config.bag.draws = draw_count(parameters["max_samples"], table.rows, bootstrap)
        # With the way of drawing them, which was another in format version 1.
        checksum = zlib.crc32(f"bags 2: {table.rows} {config.bag.draws} {bootstrap}".encode())
        weights = examples.weights
        if weights is not None and weights.min() == weights.max():
            examples = replace(examples, weights=None)
        elif weights is not None and bootstrap:
            odds, factors = divide_weights(weights)
            config.bag.set_odds(odds)
            examples = replace(examples, weights=factors)
            checksum = zlib.crc32(odds.data, checksum)
        if not examples.y.dtype.hasobject:
            checksum = zlib.crc32(examples.y.tobytes(), checksum)
        return cls(examples, schema, table, classes, examples.targets(classes), config, checksum)

    def check_ranks_agree(
        self, parameters: Mapping[str, Any], earlier: Model | None, ranks: Ranks, threads: int
    ) -> None:
        """Trees from several ranks make one forest only if all grow them from the same things."""
        shared = {**parameters, "random_state": self.config.bag.seed, "n_jobs": 0, "verbose": 0}
        facts = {name: describe_value(value) for name, value in shared.items()}
        facts["the training data"] = describe_rows(
            self.examples, self.classes, [self.table], threads
        )
        facts["their bags"] = str(self.bag_checksum)
        facts["their earlier trees"] = describe_ensemble(earlier.ensemble) if earlier else "None"
        ranks.require_same(
            facts, "For a forest, every rank passes the same parameters and all rows."
        )

    def bag_weights(self, tree: int) -> np.ndarray:
        """The weight of each row in one tree, which is 0 out of its bag."""
        counts = self.config.bag.counts(self.table.rows, tree)
        return counts if self.examples.weights is None else counts * self.examples.weights


class ForestGrowth:
    """Adds trees to a model. If `grow` is interrupted, `model` has those that were finished."""

    def __init__(self, problem: ForestProblem, earlier: Model | None, threads: int) -> None:
        if problem.config.impurity == _core.Impurity.poisson:
            _check_counts(problem.examples.y)
        outputs = sum(problem.config.classes) or problem.examples.y[0].size
        if earlier is not None and earlier.ensemble.outputs != outputs:
            raise ValueError("y has other columns than the fitted trees. Set warm_start=False.")
        self._problem = problem
        self._earlier = earlier
        self._threads = threads
        self._of_all_ranks: _core.Ensemble | None = None
        categories = problem.schema.categories
        self._engine = _core.Forest(
            problem.table, categories, problem.targets, problem.config, threads
        )

    def grow(self, total: int, verbose: bool, ranks: Ranks) -> None:
        """Grow trees until the forest has `total`. Each rank grows a run of them."""
        numbers = range(0 if self._earlier is None else self._earlier.ensemble.rounds, total)
        first, stop = (len(numbers) * rank // ranks.size for rank in (ranks.rank, ranks.rank + 1))
        numbers = numbers[first:stop]
        for batch in _with_progress(numbers, 2 * self._threads) if verbose else [numbers]:
            self._engine.grow(batch.start, batch.stop)
        if ranks.size > 1:
            parts = ranks.gather(Model(self._engine.take_trees(), self._problem.schema))
            ensembles = (part.ensemble for part in parts)
            self._of_all_ranks = functools.reduce(_core.Ensemble.joined, ensembles)

    def model(self) -> Model:
        """The earlier trees and the new ones. Call it once."""
        problem, ensemble = self._problem, self._of_all_ranks or self._engine.take_trees()
        checksum: int | None = problem.bag_checksum
        if self._earlier is not None:
            ensemble = self._earlier.with_levels_of(problem.schema).ensemble.joined(ensemble)
            if self._earlier.attributes.get("bag_checksum") != checksum:
                checksum = None
        impurity = problem.config.impurity.name
        attributes = {"seed": problem.config.bag.seed, "bag_checksum": checksum}
        if self._earlier is not None and NODE_NUMBERS in self._earlier.attributes:
            attributes[NODE_NUMBERS] = self._earlier.attributes[NODE_NUMBERS]
        return Model(
            ensemble,
            problem.schema,
            problem.classes,
            loss={"name": _LOSS_NAMES.get(impurity, impurity)},
            attributes=attributes,
        )


def _with_progress(numbers: range, step: int) -> Iterator[range]:
    from tqdm import tqdm

    with tqdm(total=len(numbers), unit="tree", desc="Growing") as bar:
        for start in range(0, len(numbers), step):
            yield (batch := numbers[start : start + step])
            bar.update(len(batch))


def _check_counts(y: np.ndarray) -> None:
    if y.min() < 0:
        raise ValueError(f"y holds {y.min()}, but criterion='poisson' allows no negative value.")
    if not y.any():
        raise ValueError("y is all zeros, but criterion='poisson' needs a positive sum.")
