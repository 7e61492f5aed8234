"""A model in the shape that LightGBM and XGBoost share: a plain sum of trees of one output."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage import _core
from bocage.data import Schema
from bocage.data.columns import Kind
from bocage.io.categories import BOOL_OR_NUMBER, Categories, levels_by_position
from bocage.model import Model
from bocage.model.attributes import START
from bocage.model.nodes import Equations, Nodes

# The peers keep a bit for every integer up to a split's largest category.
_LARGEST_CATEGORY_BY_VALUE = 2**17 - 1
_INTERVAL = re.compile(r"[(\[]-?(inf|\d[^,]*), -?(inf|\d[^,]*)[)\]]")


class CannotExport(ValueError):
    """A model that a format cannot hold."""

    def __init__(self, format: str, reason: str) -> None:
        super().__init__(f"Cannot export this model to {format}: {reason}.")


@dataclass(frozen=True)
class ScalarTree:
    """One output of a tree, with the model's averaging and base score folded into its values."""

    nodes: Nodes
    values: NDArray[np.float64]  # for every node
    scale: float = 1.0  # the averaging and the base score themselves
    shift: float = 0.0

    def equations(self) -> Equations:
        """The leaves as linear functions, with the same folded in."""
        own, factor = self.nodes.equations, self.nodes.tree.weight * self.scale
        return own._replace(
            intercepts=own.intercepts * factor + self.shift, slopes=own.slopes * factor
        )


def scalar_rounds(model: Model, averaged: bool = True) -> list[tuple[ScalarTree, ...]]:
    """Rounds of one tree for each output, whose sum is the raw score.

    A forest that is not `averaged` keeps its leaves' size, and the mean is the raw score.
    """
    ensemble = model.ensemble
    scale = 1 / max(ensemble.rounds, 1) if ensemble.average and averaged else 1.0
    by_output: list[list[ScalarTree]] = [[] for _ in range(ensemble.outputs)]
    for nodes in model.nodes():
        for output, values in enumerate(nodes.mean_values.T, nodes.tree.first_output):
            by_output[output].append(ScalarTree(nodes, values * scale, scale))

    empty = ScalarTree(Nodes(_core.Tree([_core.LEAF], [0], [0.0], [0.0], hessian=[1])), np.zeros(1))
    rounds = max(1, *map(len, by_output))
    for trees, base_score in zip(by_output, ensemble.base_scores, strict=True):
        trees += [empty] * (rounds - len(trees))
        for index, tree in enumerate(trees if ensemble.average and not averaged else trees[:1]):
            trees[index] = replace(tree, values=tree.values + base_score, shift=base_score)
    if _has_two_class_shares(model):
        del by_output[0]  # the peers give only the second class's probability
    return list(zip(*by_output, strict=True))


def _has_two_class_shares(model: Model) -> bool:
    return (
        isinstance(model.classes, np.ndarray)
        and model.ensemble.average
        and model.ensemble.outputs == 2
        and model.ensemble.link == _core.Link.identity
    )


def nearest_objective(
    objectives: Mapping[str, tuple[str, _core.Link]], model: Model, link: _core.Link
) -> str:
    """The peer's objective for the model's loss, or else its first with the same link."""
    with_link = [name for name, (_, each) in objectives.items() if each == link]
    loss = model.loss.get("name")
    same_loss = [name for name in with_link if objectives[name][0] == loss != "custom"]
    return (same_loss or with_link)[0]


def refuse_computed_columns(model: Model, format: str, marks_missing: bool = False) -> None:
    """Raise if features or offsets are made in a way that the exported model would not."""
    schema = model.schema
    if START in model.attributes:
        raise CannotExport(format, "it starts from the estimator in init. Pass an offset instead")
    if shifted := [feature for feature in schema.origins if model.importances("count")[feature]]:
        raise CannotExport(
            format,
            f"{schema.feature_labels[shifted[0]]!r} has more digits than float64. Before fitting, "
            "subtract a constant from integers, or round times to microseconds",
        )
    if schema.missing_value is not None and not marks_missing:
        raise CannotExport(
            format,
            f"the file cannot say that {schema.missing_value:g} means missing. Export it to ONNX",
        )


class PeerCategories:
    """The integers by which a peer knows each categorical column's values.

    Small whole numbers stand for themselves, so that arrays work too. Other values become their
    positions in a list, against which the peer matches a data frame's categories.
    """

    def __init__(self, schema: Schema, format: str, given: Categories | None) -> None:
        labels = schema.feature_labels
        chosen = levels_by_position(given or {}, schema.names, schema.features)
        self.numbers: dict[int, NDArray[np.int64]] = {}
        self.lists: dict[int, NDArray[Any]] = {}
        self._by_value: set[int] = set()
        for feature in sorted(schema.levels.keys() | chosen.keys()):
            levels = schema.levels.get(feature)
            if levels is None:
                raise ValueError(f"categories names {labels[feature]!r}, which has none.")
            if feature in chosen:
                self.lists[feature] = chosen[feature]
                self.numbers[feature] = _positions(levels, chosen[feature], labels[feature])
            elif schema.level_types.get(feature) == BOOL_OR_NUMBER:
                raise CannotExport(
                    format,
                    f"its source did not record whether the categories of {labels[feature]!r} are "
                    "booleans or numbers. List them in categories=",
                )
            elif held := _unmatchable_type(schema, feature):
                raise CannotExport(
                    format,
                    f"the categories of {labels[feature]!r} are {held}, which {format} cannot "
                    "match with those in a file. Make them text or whole numbers before fitting, "
                    "or export to ONNX",
                )
            elif _are_small_whole_numbers(levels) and (
                schema.peer is None or feature in schema.declared
            ):
                self.numbers[feature] = levels.astype(np.int64)
                self._by_value.add(feature)
                if feature not in schema.declared:
                    self.lists[feature] = np.arange(int(levels.max(initial=0)) + 1, dtype=np.int64)
            elif feature not in schema.declared:
                self.lists[feature], self.numbers[feature] = levels, np.arange(len(levels))
            else:
                raise CannotExport(
                    format,
                    f"the categories of {labels[feature]!r} are not all whole numbers from 0 to "
                    f"{_LARGEST_CATEGORY_BY_VALUE}. List them in categories= and predict from a "
                    "column of category dtype, or export to ONNX",
                )

    def listed_side(
        self, nodes: Nodes, node: int, prefer_left: bool | None = None
    ) -> tuple[bool, NDArray[np.int64]]:
        """Whether a split's listed categories go left, and their numbers.

        A peer sends every unlisted value one way. That must be the way of missing values, because
        an unseen category counts as missing. Bare codes have no unseen values, and keep their list.
        So have positions in a list, of which either side may be listed, as `prefer_left` says.
        """
        codes, feature = nodes.left_codes(node), int(nodes.feature[node])
        numbers = self.numbers.get(feature)
        if numbers is None:
            return True, codes.astype(np.int64)
        go_left = not nodes.missing_left[node]
        listed = np.sort(numbers[codes] if go_left else np.delete(numbers, codes))
        if prefer_left in (None, go_left) or feature in self._by_value:
            return go_left, listed
        return not go_left, np.delete(np.arange(len(self.lists[feature])), listed)

    def unused_number(self, feature: int) -> int:
        """A number that stands for none of the feature's categories."""
        return max(len(self.lists.get(feature, ())), _LARGEST_CATEGORY_BY_VALUE + 1)


def _unmatchable_type(schema: Schema, feature: int) -> str | None:
    """What a column's categories were, if its levels are only our way of writing them."""
    kind, levels = schema.kinds.get(feature), schema.levels[feature]
    if kind not in (None, Kind.TEXT):
        return str(kind)
    if (name := schema.level_types.get(feature, "bool")) != "bool":
        return f"of type {name}"
    is_from_first_release = schema.literal_levels and schema.peer is None  # which kept no types
    if is_from_first_release and len(levels) and all(_INTERVAL.fullmatch(str(v)) for v in levels):
        return "of type Interval"
    return None


def _positions(levels: NDArray[Any], listed: NDArray[Any], label: str) -> NDArray[np.int64]:
    positions = {value: position for position, value in enumerate(listed.tolist())}
    if absent := [level for level in levels.tolist() if level not in positions]:
        raise ValueError(
            f"categories lacks {absent[0]!r}, which {label!r} held during fit. Add it."
        )
    return np.array([positions[level] for level in levels.tolist()], dtype=np.int64)


def _are_small_whole_numbers(levels: NDArray[Any]) -> bool:
    if levels.dtype.kind not in "iuf":
        return False
    in_range = (levels >= 0) & (levels <= _LARGEST_CATEGORY_BY_VALUE)
    return bool(np.all(in_range & (levels == np.floor(levels))))
