"""What a forest is to learn from, and how its bags are drawn."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bocage import _core
from bocage.data import Schema, infer_schema, summarize
from bocage.data.fingerprints import describe_ensemble, describe_rows, describe_value
from bocage.data.inference import extended_schema
from bocage.data.labels import Classes, classes_by_target, find_classes
from bocage.data.rows import Rows, profiled
from bocage.data.targets import Examples, Task
from bocage.model import Model
from bocage.support.aliases import either
from bocage.support.ranks import Ranks
from bocage.support.threads import resolve_threads
from bocage.training.forest.settings import bin_limit, divide_weights, draw_count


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
    odds : ndarray or None
        Each row's chance of being drawn, unless all are equal.
    """

    examples: Examples
    schema: Schema
    table: _core.Table
    classes: Classes | None
    targets: _core.Targets
    config: _core.ForestConfig
    bag_checksum: int
    odds: np.ndarray | None

    @classmethod
    def read(
        cls, task: Task, parameters: Mapping[str, Any], data: Rows, earlier: Model | None
    ) -> Self:
        """Encode `data`, in the terms of the `earlier` model if there is one to extend."""
        categorical = either(
            categorical_features=parameters["categorical_features"],
            categorical_feature=data.categorical_feature,
        )
        examples, seed = data.examples(labels=task == "classification"), parameters["random_state"]
        config = _core.ForestConfig()
        bootstrap = bool(parameters["bootstrap"])
        classes = None
        if task == "classification":
            classes = find_classes(examples.y) if earlier is None else earlier.classes
            assert classes is not None
            config.classes = [len(each) for each in classes_by_target(classes)]
            class_weight = parameters.get("class_weight")
            if isinstance(class_weight, str) and class_weight == "balanced_subsample":
                config.balance_classes, class_weight = True, None
            examples = examples.with_class_weight(class_weight)
        if earlier is None:
            schema, table = infer_schema(examples.X, categorical)
        else:
            known = earlier.schema
            schema = extended_schema(known, summarize(examples.X, categorical, known))
            table = schema.table(examples.X)
        if table.rows == 0:
            raise ValueError("X has 0 rows. At least 1 sample is required to fit.")
        schema = profiled(schema, table, examples, resolve_threads(parameters["n_jobs"]))

        config.max_bins = bin_limit(parameters)
        config.bag.seed = seed if earlier is None else earlier.attributes.get("seed", seed)
        config.bag.with_replacement = bootstrap
        config.bag.draws = draw_count(parameters["max_samples"], table.rows, bootstrap)
        # With the way of drawing them, which was another in format version 1.
        checksum = zlib.crc32(f"bags 2: {table.rows} {config.bag.draws} {bootstrap}".encode())
        weights, odds = examples.weights, None
        if weights is not None and weights.min() == weights.max():
            examples = replace(examples, weights=None)
        elif weights is not None and bootstrap:
            odds, factors = divide_weights(weights)
            config.bag.set_odds(odds)
            examples = replace(examples, weights=factors)
            checksum = zlib.crc32(odds.data, checksum)
        if not examples.y.dtype.hasobject:
            checksum = zlib.crc32(examples.y.tobytes(), checksum)
        targets = examples.targets(classes)
        return cls(examples, schema, table, classes, targets, config, checksum, odds)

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
