"""The data among the arguments of `fit`, under one name each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bocage.data.dataset import Dataset, as_rows
from bocage.data.rows import Rows
from bocage.support.aliases import either

# What comes with a validation set: Dataset's argument, that for X_val, and the list for eval_set.
_COMPANIONS = (
    ("sample_weight", "sample_weight_val", "eval_sample_weight"),
    ("offset", "offset_val", "eval_offset"),
    ("qid", "qid_val", "eval_qid"),
    ("group", None, "eval_group"),
)


@dataclass(frozen=True, kw_only=True)
class FitArguments:
    """Each field that starts with `eval_` is a list, with an entry for each of `eval_set`."""

    X: Any = None
    y: Any = None
    sample_weight: Any = None
    offset: Any = None
    qid: Any = None
    group: Any = None
    groups: Any = None
    X_val: Any = None
    y_val: Any = None
    sample_weight_val: Any = None
    offset_val: Any = None
    qid_val: Any = None
    eval_set: Any = None
    eval_names: Any = None
    eval_sample_weight: Any = None
    eval_offset: Any = None
    eval_qid: Any = None
    eval_group: Any = None
    eval_class_weight: Any = None
    feature_names: Any = None
    needs_offset: bool = True  # whether an offset, if there is one, is required at prediction
    names: Mapping[str, str] = field(default_factory=dict)  # the user's, for messages

    def training_data(self) -> Rows:
        companions = {name: getattr(self, name) for name, _, _ in _COMPANIONS}
        return as_rows(self.X, self.y, **companions, feature_names=self.feature_names)

    def validation_data(self, training: Rows, inherits_weights: bool = True) -> list[Rows]:
        """Those of `eval_set`, then X_val. One that is the training data is given as `training`.

        LightGBM gives such a set the training weights, and XGBoost only weights of its own.
        """
        pairs = _pairs(self.eval_set)
        companions: list[dict[str, Any]] = [{} for _ in pairs]
        for name, _, listed in _COMPANIONS:
            for own, value in zip(companions, self.for_each_set(listed), strict=True):
                own[name] = value
        if self.X_val is not None:
            pairs.append((self.X_val, self.y_val))
            companions.append({})
        elif self.y_val is not None:
            raise ValueError("y_val was passed without X_val.")
        for name, single, listed in _COMPANIONS:
            if single is None or (value := getattr(self, single)) is None:
                continue
            if self.X_val is None and len(pairs) != 1:
                raise ValueError(f"{single} belongs to X_val, which was not passed.")
            companions[-1][name] = either(**{single: value, listed: companions[-1].get(name)})

        def data_of(X: Any, y: Any, own: dict[str, Any]) -> Rows:
            if not self._is_training(X, y, own):
                return as_rows(X, y, **own)
            if inherits_weights or own.get("sample_weight") is self.sample_weight:
                return training
            return replace(self, sample_weight=None).training_data()

        return [data_of(X, y, own) for (X, y), own in zip(pairs, companions, strict=True)]

    def for_each_set(self, name: str) -> list[Any]:
        """The list `name`, or a None for each of `eval_set`."""
        values, count = getattr(self, name), len(_pairs(self.eval_set))
        if values is None:
            return [None] * count
        if isinstance(values, str) or not hasattr(values, "__len__") or len(values) != count:
            raise ValueError(
                f"{self.names.get(name, name)} must be a list with an entry for each of the "
                f"{count} validation sets in eval_set."
            )
        return list(values)

    def _is_training(self, X: Any, y: Any, companions: Mapping[str, Any]) -> bool:
        return (
            X is self.X
            and y is self.y
            and all(own is None or own is getattr(self, name) for name, own in companions.items())
        )


def _pairs(eval_set: Any) -> list[tuple[Any, Any]]:
    """`eval_set` as a list of (X, y). It may be one such tuple, and a Dataset stands for one."""
    if eval_set is None:
        return []
    is_one_pair = isinstance(eval_set, tuple) and len(eval_set) == 2 and not _is_set(eval_set[0])
    items = [eval_set] if is_one_pair or not isinstance(eval_set, list | tuple) else eval_set
    if not all(map(_is_set, items)):
        raise ValueError("eval_set must be a list of (X, y) pairs, such as [(X_val, y_val)].")
    return [(item, None) if isinstance(item, Dataset) else (item[0], item[1]) for item in items]


def _is_set(item: Any) -> bool:
    return isinstance(item, Dataset) or (isinstance(item, tuple | list) and len(item) == 2)
