"""What LightGBM's native parameters and fields mean."""

import functools
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bocage import _core
from bocage.data.targets import Task
from bocage.model import Model
from bocage.native.contents import Contents
from bocage.native.editing import with_ensemble
from bocage.native.learner import Learner, check_class_count
from bocage.native.lightgbm.aliases import OWN_NAMES
from bocage.native.lightgbm.parameters import LIGHTGBM
from bocage.native.view import known_parameters
from bocage.support.aliases import same
from bocage.training.boosting.settings import DEFAULT_METRIC, Settings, as_list

#: How `Dataset` reads a text file.
FILE_PARAMETERS = {
    "header": ("header", "has_header"),
    "label_column": ("label_column", "label"),
    "weight_column": ("weight_column", "weight"),
    "group_column": ("group_column", "group", "group_id", "query_column", "query", "query_id"),
    "ignore_column": ("ignore_column", "ignore_feature", "blacklist"),
}
OF_ESTIMATORS = ("class_weight", "importance_type", "validation")
_NO_OBJECTIVE = ("none", "null", "custom", "na")


def native_parameters(parameters: Mapping[str, Any] | None) -> dict[str, Any]:
    """Those that are known, each under one name. Of several, LightGBM's main one wins."""
    for_files = {name for names in FILE_PARAMETERS.values() for name in names}
    others = {name: item for name, item in (parameters or {}).items() if name not in for_files}
    known = known_parameters(LIGHTGBM, others, OF_ESTIMATORS)
    winners: dict[str, str] = {}
    for name in sorted(known, key=lambda name: (name != own_name(name), len(name), name)):
        winner = winners.setdefault(own_name(name), name)
        if not same(known[name], known[winner]):
            warnings.warn(
                f"{name}={known[name]!r}: no effect, since {winner}={known[winner]!r} is another "
                "name for it.",
                stacklevel=2,
            )
    return {name: value for name, value in known.items() if name in winners.values()}


@functools.cache
def own_name(name: str) -> str:
    """LightGBM's main name for a parameter."""
    main = LIGHTGBM.main_name(name)
    return OWN_NAMES.get(main, main)


def value_in(parameters: Mapping[str, Any], name: str, default: Any = None) -> Any:
    """What the parameters give for `name`, under any of its names."""
    if name in parameters:
        return parameters[name]
    given = (item for key, item in parameters.items() if own_name(key) == own_name(name))
    return next(given, default)


def with_value(parameters: Mapping[str, Any], name: str, value: Any) -> dict[str, Any]:
    """The parameters with `value` under `name`, and nothing under its other names."""
    others = {key: item for key, item in parameters.items() if own_name(key) != own_name(name)}
    return {**others, name: value}


class LightGBMLearner(Learner):
    family = LIGHTGBM

    @property
    def has_objective(self) -> bool:
        """Without one, training needs a function, and predictions are raw scores."""
        objective = value_in(self.parameters, "objective")
        return objective is None or not (callable(objective) or objective.lower() in _NO_OBJECTIVE)

    def plan(self, contents: Contents, is_custom: bool) -> tuple[Task, Settings]:
        parameters = self.parameters
        classes = int(value_in(parameters, "num_class", 1))
        objective = value_in(parameters, "objective", "regression")
        metrics = as_list(value_in(parameters, "metric"))
        if not self.has_objective:
            objective = "multiclass" if classes > 1 else "regression"
            metrics = metrics or ["None"]
        if self.more_metrics:
            metrics = [*(metrics or [DEFAULT_METRIC]), *self.more_metrics]
        parameters = with_value(with_value(parameters, "objective", objective), "metric", metrics)
        settings = _without_idle_bagging(LIGHTGBM.settings(parameters))
        # Without a starting score, LightGBM still gives a table with no split its best constant.
        has_start = settings.start_from_average or contents.offset is not None or is_custom
        settings = replace(settings, needs_splits=has_start)
        if contents.categorical is not None or settings.categorical is not None:
            settings = replace(settings, negative_codes_are_missing=True)
        if contents.offset is not None:
            settings = replace(settings, start_from_average=False)

        kind = check_class_count(objective, classes)
        if classes > 1:
            return "classification", replace(settings, class_count=classes, output_per_class=True)
        if contents.group is not None or kind == _core.TargetKind.relevance:
            return "ranking", settings
        if _is_binary(settings):
            return "classification", replace(settings, class_count=2)
        return "regression", settings

    def targets(self, contents: Contents, settings: Settings) -> Any:
        label = contents.label
        if label is None:
            raise ValueError("The Dataset has no label. Pass one, or call set_label.")
        if not _is_binary(settings) or ((label == 0) | (label == 1)).all():
            return label
        if len(np.unique(label[label > 0])) > 1:
            warnings.warn(
                "objective='binary' takes every label above 0 for the same class, and there are "
                "several. For shares between 0 and 1, use 'cross_entropy'.",
                stacklevel=2,
            )
        return np.where(np.isnan(label), np.nan, label > 0)

    def starting_model(self, contents: Contents, task: Task, settings: Settings) -> Model | None:
        model = super().starting_model(contents, task, settings)
        if model is None or self.has_objective:
            return model
        link = _core.Link.softmax if settings.output_per_class else _core.Link.identity
        return with_ensemble(model, link=link, link_scale=1.0)

    def presented(self, trained: Model, first_scores: np.ndarray) -> Model:
        model = super().presented(trained, first_scores)
        if self.has_objective:
            return model
        raw = with_ensemble(model, link=_core.Link.identity)
        return replace(raw, classes=None, loss={"name": "custom"})


def _is_binary(settings: Settings) -> bool:
    return str(settings.loss).lower() == "binary"


def _without_idle_bagging(settings: Settings) -> Settings:
    if settings.sample_period or settings.sampling != "uniform" or settings.subsample == 1:
        return settings
    settings.warn_if_chosen(["subsample"], "without bagging_freq")
    return replace(settings, subsample=1.0)
