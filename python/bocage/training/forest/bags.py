"""What a forest remembers of its draws, so that it can make them again."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage import _core
from bocage.model import Model
from bocage.training.forest.problem import ForestProblem

#: A list with an entry for each fit that drew its bags in another way than the one before.
BAGS = "bags"


def remembered_bags(problem: ForestProblem, earlier: Model | None) -> list[dict[str, Any]]:
    """The entries of `earlier`, and one for the trees that follow it."""
    config, positions = problem.config, problem.examples.positions
    entry = {
        "first_tree": earlier.ensemble.rounds if earlier else 0,
        "seed": config.bag.seed,
        "rows": problem.table.rows,
        "draws": config.bag.draws,
        "with_replacement": config.bag.with_replacement,
        "features": config.tree_features,
        "features_with_replacement": config.tree_features_with_replacement,
        "by_row": {
            name: values
            for name, values in {"odds": problem.odds, "positions": positions}.items()
            if values is not None
        },
    }
    entries: list[dict[str, Any]] = earlier.attributes.get(BAGS, []) if earlier else []
    return entries if entries and _draw_alike(entries[-1], entry) else [*entries, entry]


def without_rows(model: Model) -> Model:
    """A model file does not grow with the training rows, nor give away their weights."""
    if BAGS not in model.attributes:
        return model
    entries = [
        each | {"by_row": None} if each["by_row"] else each for each in model.attributes[BAGS]
    ]
    return replace(model, attributes={**model.attributes, BAGS: entries})


def rows_of_trees(model: Model) -> list[NDArray[np.int32]]:
    """The training rows that each tree drew, in order, and as often as it drew them."""
    drawn = []
    for trees, entry in _runs(model):
        if entry is None or entry["by_row"] is None:
            raise AttributeError(
                "This forest does not know its bags. They are lost by convert, by assigning to "
                "estimators_, by older versions, and by save if rows had weights."
            )
        bag, by_row = _config(entry).bag, entry["by_row"]
        if "odds" in by_row:
            bag.set_odds(by_row["odds"])
        rows = by_row.get("positions", np.arange(entry["rows"])).astype(np.int32)
        drawn += [np.repeat(rows, bag.counts(len(rows), tree)) for tree in trees]
    return drawn


def features_of_trees(model: Model) -> list[NDArray[np.intp]]:
    """The columns that each tree could split, in order."""
    features = model.schema.features
    every, drawn = np.arange(features), []
    for trees, entry in _runs(model):
        if entry is None or (
            entry["features"] == features and not entry["features_with_replacement"]
        ):
            drawn += [every] * len(trees)
        else:
            drawn += [every[_config(entry).features_of_tree(features, tree)] for tree in trees]
    return drawn


def _runs(model: Model) -> Iterator[tuple[range, dict[str, Any] | None]]:
    entries = model.attributes.get(BAGS, [])
    edges = [0, *(entry["first_tree"] for entry in entries), model.ensemble.rounds]
    for first, stop, entry in zip(edges, edges[1:], [None, *entries], strict=False):
        if first < stop:
            yield range(model.ensemble.rounds)[first:stop], entry


def _config(entry: dict[str, Any]) -> _core.ForestConfig:
    config = _core.ForestConfig()
    config.bag.seed, config.bag.draws = entry["seed"], entry["draws"]
    config.bag.with_replacement = entry["with_replacement"]
    config.tree_features = entry["features"]
    config.tree_features_with_replacement = entry["features_with_replacement"]
    return config


def _draw_alike(old: dict[str, Any], new: dict[str, Any]) -> bool:
    if old["by_row"] is None or old["by_row"].keys() != new["by_row"].keys():
        return False
    return all(old[name] == new[name] for name in new.keys() - {"first_tree", "by_row"}) and all(
        np.array_equal(old["by_row"][name], values) for name, values in new["by_row"].items()
    )
