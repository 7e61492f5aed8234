"""A booster's parameters in the JSON of XGBoost's `save_config`."""

import json
from collections.abc import Mapping
from typing import Any

from bocage.io.to_xgboost import written_base_score
from bocage.io.xgboost_format import INTERFACE_VERSION
from bocage.model import Model
from bocage.native.xgboost.learner import XGBoostLearner
from bocage.native.xgboost.parameters import XGBOOST

_GROUPS = {
    "gbtree_model_param": "num_parallel_tree",
    "gbtree_train_param": "tree_method",
    "dart_train_param": "rate_drop skip_drop one_drop sample_type normalize_type",
    "tree_train_param": "learning_rate eta reg_alpha alpha reg_lambda lambda gamma min_split_loss "
    "max_depth max_leaves max_bin grow_policy min_child_weight max_delta_step subsample "
    "sampling_method colsample_bytree colsample_bylevel colsample_bynode max_cat_to_onehot "
    "max_cat_threshold monotone_constraints interaction_constraints",
}
_GENERIC = "nthread n_jobs seed random_state"
_OF_OBJECTIVE = "scale_pos_weight quantile_alpha huber_slope tweedie_variance_power"


def config_json(learner: XGBoostLearner) -> str:
    parameters = learner.parameters
    settings = learner.settings_of(parameters)
    resolved = {
        "learning_rate": settings.learning_rate,
        "reg_alpha": settings.l1,
        "reg_lambda": settings.l2,
        "max_delta_step": settings.max_step,
        "n_jobs": learner.n_jobs or 0,
        "random_state": settings.seed,
    }

    def group(names: str) -> dict[str, str]:
        mains = {name: XGBOOST.main_name(name) for name in names.split()}
        return {
            name: _text(resolved[main] if main in resolved else XGBOOST.value_of(main, parameters))
            for name, main in mains.items()
        }

    kind = XGBOOST.value_of("booster", parameters)
    has_model = learner.has_model or learner.training_data is not None
    metrics = [each for each in parameters.get("eval_metric", ()) if isinstance(each, str)]
    document = {
        "generic_param": {"device": "cpu", **group(_GENERIC)},
        "gradient_booster": {"name": kind, **{key: group(names) for key, names in _GROUPS.items()}},
        "learner_model_param": _model_shape(learner.model, learner.class_count)
        if has_model
        else {},
        "learner_train_param": {
            "booster": kind,
            "objective": learner.objective,
            **group("multi_strategy"),
        },
        "metrics": [{"name": name} for name in metrics],
        "objective": {"name": learner.objective, "reg_loss_param": group(_OF_OBJECTIVE)},
    }
    return json.dumps({"learner": document, "version": INTERFACE_VERSION})


def _text(value: Any) -> str:
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def _model_shape(model: Model, classes: int) -> dict[str, str]:
    base_score = written_base_score(model)
    return {
        "base_score": base_score if base_score.startswith("[") else f"[{base_score}]",
        "num_class": str(classes),
        "num_feature": str(model.schema.features),
        "num_target": str(1 if classes else model.ensemble.outputs),
    }


def parameters_in(config: str) -> dict[str, Any]:
    """The parameters of ours in a configuration, be it ours or XGBoost's."""
    learner = json.loads(config)["learner"]
    found: dict[str, Any] = {}

    def gather(group: Mapping[str, Any]) -> None:
        for name, value in group.items():
            if isinstance(value, dict):
                gather(value)
            elif XGBOOST.main_name(name) in XGBOOST.defaults and value not in ("", "()"):
                found[XGBOOST.main_name(name)] = value

    gather({key: item for key, item in learner.items() if key != "learner_model_param"})
    if float(found.get("max_delta_step", 1)) == 0:
        del found["max_delta_step"]
    if metrics := [each["name"] for each in learner.get("metrics", ())]:
        found["eval_metric"] = metrics
    return {**found, "num_class": int(learner["learner_model_param"].get("num_class", 0))}
