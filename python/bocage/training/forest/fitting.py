"""From the arguments of one `fit` to a forest."""

import functools
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from bocage import _core
from bocage.data.rows import Rows
from bocage.data.targets import Task
from bocage.model import Model
from bocage.model.attributes import LEAF_IMPURITIES, LEAF_TARGETS
from bocage.support.libraries import sparse
from bocage.support.ranks import Ranks
from bocage.support.threads import resolve_threads
from bocage.training.forest.bags import BAGS, remembered_bags
from bocage.training.forest.out_of_bag import out_of_bag_results
from bocage.training.forest.problem import ForestProblem
from bocage.training.forest.settings import ForestFamily
from bocage.training.progress_bar import ProgressBar

_LOSS_NAMES = {"gini": "softmax", "entropy": "softmax"}
_NEED_BAGS = ("oob_score", "oob_importance", "quantile_forest")


def train_forest(
    task: Task,
    family: ForestFamily,
    parameters: Mapping[str, Any],
    data: Rows,
    earlier: Model | None,
    ranks: Ranks,
    on_interrupt: Callable[[Model], None],
) -> Model:
    """Grow a forest, or extend `earlier`. After Ctrl-C, `on_interrupt` gets the finished trees.

    `parameters` have been checked, and their `random_state` is a seed.
    """
    check_plain_rows(data)
    threads = resolve_threads(parameters["n_jobs"])
    problem = ForestProblem.read(task, parameters, data, earlier)
    family.configure(problem.config, parameters, problem.schema, problem.table.rows)
    if earlier is not None:
        _check_same_bags(earlier, problem, parameters)
    if ranks.size > 1:
        problem.check_ranks_agree(parameters, earlier, ranks, threads)
    growth, model = _Growth(problem, earlier, threads), None
    try:
        growth.grow(
            parameters["n_estimators"], parameters["verbose"] > 0 and ranks.rank == 0, ranks
        )
        model = growth.model()
        # The results come first, since they read the table by all its levels.
        results = _requested_results(model, problem, parameters, data.X, threads)
        return replace(model, attributes={**model.attributes, **results}).finished(earlier)
    except KeyboardInterrupt:
        model = model or growth.model()
        if model.ensemble.rounds > 0:
            on_interrupt(model.finished(earlier))
        raise


def check_plain_rows(data: Rows) -> None:
    """Refuse what only boosting can use."""
    if not data.holds_features or data.offset is not None or data.qid is not None:
        raise ValueError("Only a booster can fit a Dataset of batches, or with offsets or queries.")


class _Growth:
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
        if verbose:
            with closing(ProgressBar(len(numbers), "tree", "Growing")) as bar:
                for start in numbers[:: 2 * self._threads]:
                    stop = min(start + 2 * self._threads, numbers.stop)
                    self._engine.grow(start, stop)
                    bar.advance(steps=stop - start)
        else:
            self._engine.grow(numbers.start, numbers.stop)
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
        attributes = {
            "seed": problem.config.bag.seed,
            "bag_checksum": checksum,
            BAGS: remembered_bags(problem, self._earlier),
        }
        if self._earlier is None or LEAF_IMPURITIES in self._earlier.attributes:
            attributes[LEAF_IMPURITIES] = True
        impurity = problem.config.impurity.name
        return Model(
            ensemble,
            problem.schema,
            problem.classes,
            loss={"name": _LOSS_NAMES.get(impurity, impurity)},
            attributes=attributes,
        )


def _requested_results(
    model: Model, problem: ForestProblem, parameters: Mapping[str, Any], X: Any, threads: int
) -> dict[str, Any]:
    results: dict[str, Any] = {}
    if metric := parameters["oob_score"]:
        results |= out_of_bag_results(
            model, problem, X, metric if callable(metric) else None, threads
        )
    if parameters["oob_importance"]:
        results["oob_importances"] = _core.out_of_bag_importances(
            model.ensemble, problem.table, problem.targets, problem.config, threads
        )
    if parameters.get("quantile_forest"):
        results[LEAF_TARGETS] = _leaf_targets(model, problem, threads)
    return results


def _leaf_targets(model: Model, problem: ForestProblem, threads: int) -> dict[str, np.ndarray]:
    """The training targets, and a sparse matrix of each training row's share of each node."""
    blocks = []
    for number, tree in enumerate(model.ensemble.trees):
        weights = problem.bag_weights(number)
        rows = np.flatnonzero(weights).astype(np.int32)
        leaves = model.predictor.find_leaves(problem.table, (number, number + 1), threads)[rows, 0]
        shares = weights[rows] / np.bincount(leaves, weights[rows])[leaves]
        blocks.append(sparse.csr_array((shares, (leaves, rows)), (len(tree), len(weights))))
    matrix = sparse.vstack(blocks, format="csr")
    return {
        "y": problem.examples.y.copy(),
        "starts": matrix.indptr,
        "rows": matrix.indices,
        "shares": matrix.data,
    }


def _check_same_bags(earlier: Model, problem: ForestProblem, parameters: Mapping[str, Any]) -> None:
    if earlier.attributes.get("bag_checksum") == problem.bag_checksum:
        return
    for name in _NEED_BAGS:
        if parameters.get(name):
            raise ValueError(
                f"{name} needs every tree to be grown on the same rows, weights and max_samples, "
                f"and the fitted trees were not. Turn off warm_start or {name}."
            )


def _check_counts(y: np.ndarray) -> None:
    if y.min() < 0:
        raise ValueError(f"y holds {y.min()}, but criterion='poisson' allows no negative value.")
    if not y.any():
        raise ValueError("y is all zeros, but criterion='poisson' needs a positive sum.")
