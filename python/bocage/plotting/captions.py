"""What the boxes of a drawn tree say."""

from datetime import timedelta

import numpy as np

from bocage.data.columns import Kind
from bocage.io import float32
from bocage.model import Model
from bocage.model.inspection import leaf_equation, left_categories
from bocage.model.nodes import Nodes
from bocage.plotting.canvas import short_names, shortened

_NAME_LENGTH = 26
_LIST_LENGTH = 30
_LEVEL_LENGTH = 16
_SHOWN_OUTPUTS = 3
_SHOWN_TERMS = 4
# Splits beside zero have thresholds in this range of sizes.
_BESIDE_ZERO = (1e-46, 1e-30)


class Captions:
    """Short texts for the nodes of one tree."""

    def __init__(self, model: Model, nodes: Nodes) -> None:
        self._model, self._nodes = model, nodes
        self._names = short_names(model.schema.feature_labels, _NAME_LENGTH)

    def question(self, node: int) -> str:
        """The test that sends a row to the first child."""
        nodes, schema = self._nodes, self._model.schema
        feature = int(nodes.feature[node])
        name = self._names[feature]
        if nodes.categorical[node]:
            levels = left_categories(schema, nodes, node)
            is_range = nodes.is_ordered[node] and 1 < len(levels) == nodes.left_codes(node)[-1] + 1
            test = f"≤ {shortened(levels[-1], _LIST_LENGTH)}" if is_range else _membership(levels)
        elif not nodes.is_cut[node]:
            test = "is present" if nodes.threshold[node] > 0 else "is -inf"
        else:
            threshold = float(nodes.threshold[node]) + schema.origins.get(feature, 0)
            test = _comparison(threshold, schema.kinds.get(feature))
        return f"{name} {test}" if len(name) + len(test) < _LIST_LENGTH else f"{name}\n{test}"

    def answer(self, node: int, is_left: bool) -> str:
        """The label of the branch from a split to one of its children."""
        word = "yes" if is_left else "no"
        if self._nodes.missing_left[node] != is_left:
            return word
        return f"{word}, NaN, 0" if self._nodes.zero_is_missing[node] else f"{word}, NaN"

    def value(self, node: int) -> str:
        """What a leaf gives, or the leaves under a split give on average."""
        if self._nodes.tree.is_linear and not self._nodes.is_split[node]:
            return self._equation(node)
        values, classes = self._nodes.mean_values[node], self._model.classes
        is_vote = self._model.ensemble.average and len(values) > 1
        if is_vote and isinstance(classes, np.ndarray):
            return f"{shortened(classes[values.argmax()], _LEVEL_LENGTH)}: {values.max():.0%}"
        more = ["…"] if len(values) > _SHOWN_OUTPUTS else []
        return ", ".join([*(_number(value, 4) for value in values[:_SHOWN_OUTPUTS]), *more])

    def size(self, node: int) -> str:
        """How much of the training data reached a node. XGBoost's models count no rows."""
        if self._nodes.count[0] == 0:
            return f"cover {_number(self._nodes.cover[node], 4)}"
        count = int(self._nodes.count[node])
        return f"{count:,} row{'' if count == 1 else 's'}"

    def _equation(self, node: int) -> str:
        intercept, slopes = leaf_equation(self._model.schema, self._nodes, node)
        parts = [_number(intercept, 4)] + [
            f"{'-' if slope < 0 else '+'} {_number(abs(slope), 3)} · {self._names[feature]}"
            for feature, slope in slopes.items()
        ]
        if len(slopes) > _SHOWN_TERMS:
            parts[_SHOWN_TERMS:] = [f"+ {len(slopes) - _SHOWN_TERMS + 1} more terms"]
        return "\n".join(filter(None, [" ".join(parts[:3]), " ".join(parts[3:])]))


def _number(value: float, digits: int) -> str:
    """At least `digits` significant digits, and every digit before the point."""
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:.1f}".removesuffix(".0")
    return f"{value + 0.0:.{digits}g}"  # with no sign on zero


def _comparison(threshold: float, kind: Kind | None) -> str:
    if kind in (Kind.DATETIME, Kind.ZONED):
        instant = str(np.datetime64(int(np.floor(threshold)), "s")).replace("T", " ")
        return f"≤ {instant.removesuffix(':00')}{' UTC' if kind is Kind.ZONED else ''}"
    if kind is Kind.DURATION:
        length = timedelta(seconds=float(_number(abs(threshold), 6)))
        return f"≤ {'-' if threshold < 0 else ''}{length}"
    if _BESIDE_ZERO[0] < abs(threshold) < _BESIDE_ZERO[1]:
        return "< 0" if threshold < 0 else "≤ 0"
    written = _number(threshold, 6)
    # XGBoost's "< 3" is stored as "≤ 2.9999999", which must not be shown as "≤ 3".
    is_strict = threshold == float32.last_rounding_below(float32.rounded(float(written)))
    return f"{'<' if is_strict else '≤'} {written}"


def _membership(levels: list[object]) -> str:
    if not levels:
        return "is missing"
    if len(levels) == 1:
        return f"= {shortened(levels[0], _LIST_LENGTH)}"
    listed = [shortened(level, _LEVEL_LENGTH) for level in levels[:_LIST_LENGTH]]
    while len(listed) > 1 and len(", ".join(listed)) > _LIST_LENGTH:
        listed.pop()
    more = f", +{len(levels) - len(listed):,} more" if len(listed) < len(levels) else ""
    return f"in {{{', '.join(listed)}{more}}}"
