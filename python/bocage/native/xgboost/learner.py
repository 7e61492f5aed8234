"""What XGBoost's native parameters and fields mean."""

import json
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from bocage import _core
from bocage.data.targets import Task
from bocage.data.times import as_bounds
from bocage.io.importing import numbered_classes
from bocage.io.to_xgboost import written_base_score
from bocage.io.xgboost_format import OBJECTIVES
from bocage.model import Model
from bocage.model.attributes import REPLACED_BY_OFFSET
from bocage.native.contents import Contents
from bocage.native.editing import with_float32_thresholds
from bocage.native.learner import Learner, check_class_count
from bocage.native.view import known_parameters
from bocage.native.xgboost.parameters import OF_ESTIMATORS, XGBOOST
from bocage.native.xgboost.prediction import features_needing_float64
from bocage.support.aliases import same
from bocage.support.ranges import OneOf
from bocage.training.boosting.settings import DEFAULT_METRIC, Settings, as_list

_OF_REFRESH = ("process_type", "updater", "refresh_leaf")

Parameters = Mapping[str, Any] | Iterable[tuple[str, Any]]


def native_parameters(parameters: Parameters | None) -> dict[str, Any]:
    """Those that are known. In a list of pairs, "eval_metric" may come several times."""
    pairs = list(parameters.items() if isinstance(parameters, Mapping) else parameters or ())
    merged = dict(pairs)
    if metrics := [
        each for name, value in pairs if name == "eval_metric" for each in as_list(value)
    ]:
        merged["eval_metric"] = metrics
    return known_parameters(XGBOOST, merged, OF_ESTIMATORS)


class XGBoostLearner(Learner):
    """A margin takes the place of the model's starting score, as in XGBoost."""

    family = XGBOOST

    @property
    def class_count(self) -> int:
        return int(self.parameters.get("num_class", 0))

    @property
    def objective(self) -> str:
        default = "multi:softmax" if self.class_count > 1 else "reg:squarederror"
        objective = self.parameters.get("objective", default)
        if not isinstance(objective, str):
            raise ValueError("objective must be a name. Pass a function to train as obj.")
        return objective

    @property
    def refreshes(self) -> bool:
        """Whether training is to fit the leaves of the trees that are there, and add none."""
        return self.parameters.get("process_type") == "update"

    @cached_property
    def detailed_features(self) -> set[int]:
        """Those in which a model that was given tells apart values that float32 does not."""
        return set() if self._model is None else features_needing_float64(self._model)

    def check_fit_with_model(self, changes: Mapping[str, Any]) -> None:
        """XGBoost would put a new link or starting score under the trees that are there."""
        if not self.has_model:
            return
        objectives = self.objective, str(changes.get("objective"))
        if len({OBJECTIVES[name][1] for name in objectives if name in OBJECTIVES}) > 1:
            raise ValueError(
                f"objective={objectives[1]!r} has another link than the model's "
                f"{objectives[0]!r}. For raw scores, predict with output_margin=True. To train "
                "on from them, pass them as base_margin."
            )
        score = changes.get("base_score")
        if score is None or same(score, self.parameters.get("base_score")):
            return
        given = json.loads(score) if isinstance(score, str) else score
        if not np.allclose(given, json.loads(written_base_score(self.model)), atol=0):
            warnings.warn("base_score: no effect, since the model has its own.", stacklevel=3)

    @property
    def predicting_model(self) -> Model:
        """Before the first round, the start of `boost`, whose gradients come from a prediction."""
        if self.has_model or self.training_data is None:
            return self.model
        return XGBoostLearner(self.parameters).start_on(self.training_data, is_custom=True)

    def settings_of(self, parameters: Mapping[str, Any]) -> Settings:
        if parameters.get("process_type") == "update":
            OneOf("refresh").check("With process_type='update', updater", parameters.get("updater"))
            parameters = {name: parameters[name] for name in parameters if name not in _OF_REFRESH}
        return super().settings_of(parameters)

    def plan(self, contents: Contents, is_custom: bool) -> tuple[Task, Settings]:
        objective, classes = self.objective, self.class_count
        parameters = {**self.parameters, "objective": objective}
        if contents.feature_weights is not None:
            parameters["feature_weights"] = contents.feature_weights
        if contents.max_bin is not None:
            parameters.setdefault("max_bin", contents.max_bin)
        if is_custom:
            parameters.setdefault("base_score", 0.5)
        settings = self.settings_of(parameters)
        if self.more_metrics:
            metrics = as_list(settings.metrics) or [DEFAULT_METRIC]
            settings = replace(settings, metrics=[*metrics, *self.more_metrics])
        settings = replace(settings, absent_is_missing=self._model is None)

        kind = check_class_count(objective, classes)
        if classes > 1:
            return "classification", replace(settings, class_count=classes, output_per_class=True)
        has_queries = contents.group is not None or kind == _core.TargetKind.relevance
        return (
            "ranking" if has_queries and kind != _core.TargetKind.times else "regression",
            settings,
        )

    def queries(self, contents: Contents) -> np.ndarray | None:
        """Rows without queries are one query."""
        return np.array([contents.X.shape[0]]) if contents.group is None else contents.group

    def targets(self, contents: Contents, settings: Settings) -> Any:
        if self.objective == "survival:aft":
            if contents.lower_bound is None or contents.upper_bound is None:
                raise ValueError("survival:aft needs label_lower_bound and label_upper_bound.")
            return as_bounds(contents.lower_bound, contents.upper_bound)
        if contents.label is None:
            raise ValueError("The DMatrix has no label. Pass one, or call set_label.")
        return contents.label

    def offsets(self, contents: Contents) -> np.ndarray | None:
        if contents.offset is None:
            return None
        replaced = self.model.attributes.get(REPLACED_BY_OFFSET, 0.0)
        return np.asarray(contents.offset.reshape(len(contents.offset), -1) - replaced)

    def starting_model(self, contents: Contents, task: Task, settings: Settings) -> Model | None:
        if self._model is None and contents.offset is not None:
            # The starting score serves predictions that come without a margin.
            plain = XGBoostLearner(self.parameters)
            self._model = plain.start_on(
                replace(contents, offset=None), settings.derivatives is not None
            )
        model = super().starting_model(contents, task, settings)
        if model is None:
            return None
        attributes = {
            key: item for key, item in model.attributes.items() if key != REPLACED_BY_OFFSET
        }
        return replace(model, attributes=attributes)

    def presented(self, trained: Model, first_scores: np.ndarray) -> Model:
        model = with_float32_thresholds(super().presented(trained, first_scores))
        earlier = (
            {REPLACED_BY_OFFSET: first_scores.tolist()}
            if self._model is None
            else self._model.attributes
        )
        if REPLACED_BY_OFFSET in earlier:
            attributes = {**model.attributes, REPLACED_BY_OFFSET: earlier[REPLACED_BY_OFFSET]}
            model = replace(model, attributes=attributes)
        if model.classes is None and self.objective.startswith("binary:"):
            model = replace(model, classes=numbered_classes(model.ensemble, one_target=False))
        return model
