"""Reads scikit-learn's fitted trees, forests and boosters."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bocage import _core
from bocage.data import Schema
from bocage.data.columns import Kind
from bocage.data.values import read_objects
from bocage.io import float32
from bocage.io.categories import BOOL_OR_NUMBER
from bocage.io.importing import (
    CannotConvert,
    Imported,
    NumberedTree,
    build_tree,
    codes_in_bitset,
    is_a,
    split_off_numbers,
)
from bocage.model import Model
from bocage.support.libraries import Deferred

_AVERAGED = ("RandomForest", "ExtraTrees", "Bagging")

# By the name of scikit-learn's class: our link and its scale.
_LINKS = {
    "IdentityLink": (_core.Link.identity, 1.0),
    "LogLink": (_core.Link.exp, 1.0),
    "LogitLink": (_core.Link.logistic, 1.0),
    "HalfLogitLink": (_core.Link.logistic, 2.0),
    "MultinomialLogit": (_core.Link.softmax, 1.0),
}
_BITSET_SPLIT, _HASH_SPLIT = 1, 2  # values of a node's `split_kind`


def is_supported(estimator: Any) -> bool:
    """Whether `read_sklearn` takes it."""
    boosters = ("GradientBoosting", "HistGradientBoosting")
    return _is_in(estimator, "tree", "DecisionTree") or _is_in(
        estimator, "ensemble", *_AVERAGED, *boosters
    )


def _is_in(estimator: Any, module: str, *families: str) -> bool:
    names = (family + task for family in families for task in ("Classifier", "Regressor"))
    return is_a(estimator, f"sklearn.{module}", *names)


def read_sklearn(estimator: Any) -> Imported:
    """The model of a fitted estimator."""
    Deferred("sklearn.utils.validation").check_is_fitted(estimator)
    schema = _schema(estimator)
    if _is_in(estimator, "ensemble", "GradientBoosting"):
        return Imported(_booster(estimator, schema), "GBDT")
    if _is_in(estimator, "ensemble", "HistGradientBoosting"):
        return Imported(_histogram_booster(estimator, schema), "LGBM")
    is_extra = _is_in(estimator, "ensemble", "ExtraTrees") or _is_in(estimator, "tree", "ExtraTree")
    family: Any = "ExtraTrees" if is_extra else "RandomForest"
    return Imported(_forest(estimator, schema), family)


def _schema(estimator: Any) -> Schema:
    names = getattr(estimator, "feature_names_in_", None)
    columns = {}
    if getattr(estimator, "is_categorical_", None) is not None:
        encoder = estimator._preprocessor.transformers_[0][1]
        features = np.flatnonzero(estimator.is_categorical_).tolist()
        for feature, values in zip(features, encoder.categories_, strict=True):
            if any(value is None for value in values):
                raise CannotConvert(
                    f"column {feature if names is None else names[feature]!r}, in which "
                    "scikit-learn took None for a category and not for a missing value",
                    "Fit with NaN, or with a category of its own, in place of None.",
                )
            columns[feature] = read_objects([value for value in values if value == value])
            is_binary = values.dtype.kind == "f" and set(columns[feature].values) <= {0, 1}
            if is_binary and names is not None:
                columns[feature].python_type = BOOL_OR_NUMBER
    levels = {}
    for feature, column in columns.items():
        codes, distinct = column.as_levels()
        levels[feature] = [distinct[code] for code in codes]
    return Schema(
        estimator.n_features_in_,
        None if names is None else names.tolist(),
        levels,
        kinds={at: each.kind.name for at, each in columns.items() if each.kind is not Kind.NUMBER},
        level_types={at: each.python_type for at, each in columns.items() if each.python_type},
    )


def _forest(estimator: Any, schema: Schema) -> Model:
    members = getattr(estimator, "estimators_", [estimator])
    if not _is_in(members[0], "tree", "DecisionTree"):
        raise CannotConvert(f"bagging of {type(members[0]).__name__}", "Only trees convert.")
    if _is_in(estimator, "ensemble", "Bagging"):
        if getattr(members[0], "is_categorical_", None) is not None:
            raise CannotConvert("bagging of trees that have categorical_features")
        columns = estimator.estimators_features_
    else:
        columns = [np.arange(schema.features)] * len(members)
    built = [_tree(member, used, schema) for member, used in zip(members, columns, strict=True)]
    trees, numbers = split_off_numbers(built)
    ensemble = _core.Ensemble(schema.features, np.zeros(trees[0].width), trees, average=True)
    return Model(ensemble, schema, getattr(estimator, "classes_", None), attributes=numbers)


def _booster(estimator: Any, schema: Schema) -> Model:
    start = estimator.init_
    is_random = getattr(start, "strategy", None) == "stratified"
    if is_random or not (isinstance(start, str) or _is_in(start, "dummy", "Dummy")):
        raise CannotConvert(f"a booster with init={start!r}", "Its start must be a constant.")
    base_scores = estimator._raw_predict_init(np.zeros((1, schema.features), dtype=np.float32))
    columns = np.arange(schema.features)
    trees = [
        _tree(member, columns, schema, first_output=output, weight=estimator.learning_rate)
        for (_, output), member in np.ndenumerate(estimator.estimators_)
    ]
    return _boosted_model(estimator, schema, base_scores.ravel(), trees)


def _histogram_booster(estimator: Any, schema: Schema) -> Model:
    # Its trees number the categorical columns first.
    is_numeric = [feature not in schema.levels for feature in range(schema.features)]
    columns = np.argsort(is_numeric, kind="stable")
    trees = [
        _histogram_tree(predictor, columns, output)
        for predictors in estimator._predictors
        for output, predictor in enumerate(predictors)
    ]
    return _boosted_model(estimator, schema, estimator._baseline_prediction.ravel(), trees)


def _boosted_model(
    estimator: Any, schema: Schema, base_scores: NDArray[np.float64], built: list[NumberedTree]
) -> Model:
    trees, numbers = split_off_numbers(built)
    link_name = type(estimator._loss.link).__name__
    if link_name not in _LINKS:
        raise CannotConvert(f"a loss with scikit-learn's {link_name}", "bocage lacks that link.")
    link, scale = _LINKS[link_name]
    loss: dict[str, Any] = {"name": estimator.loss if isinstance(estimator.loss, str) else "custom"}
    if link == _core.Link.softmax:
        loss["name"] = "softmax"
    elif loss["name"] == "quantile":
        loss["quantiles"] = [getattr(estimator, "quantile", None) or estimator.alpha]
    ensemble = _core.Ensemble(
        schema.features,
        base_scores,
        trees,
        trees_per_round=len(base_scores),
        link=link,
        link_scale=scale,
    )
    return Model(
        ensemble, schema, getattr(estimator, "classes_", None), loss=loss, attributes=numbers
    )


def _tree(member: Any, columns: NDArray[np.intp], schema: Schema, **placing: Any) -> NumberedTree:
    tree = member.tree_
    nodes = tree.__getstate__()["nodes"]
    left, right = tree.children_left, tree.children_right
    feature = columns[np.maximum(tree.feature, 0)]
    impurity = tree.impurity * tree.weighted_n_node_samples
    # `value` is (nodes, targets, classes), padded to the most classes of any target.
    widths = tree.n_classes if hasattr(member, "classes_") else np.ones(tree.n_outputs)
    values = tree.value[:, np.arange(tree.value.shape[2]) < widths[:, None]]
    is_categorical = (left >= 0) & np.isin(feature, list(schema.levels))
    return build_tree(
        left=left,
        right=right,
        feature=feature,
        # A row goes left if float32(x) <= threshold.
        threshold=float32.last_rounding_to(float32.rounded_down(tree.threshold)),
        missing_left=tree.missing_go_to_left,
        left_codes={
            node: _left_codes(nodes[node], len(schema.levels[feature[node]]))
            for node in np.flatnonzero(is_categorical).tolist()
        },
        values=values,
        count=tree.n_node_samples,
        cover=tree.weighted_n_node_samples,
        gain=np.where(left >= 0, impurity - impurity[left] - impurity[right], 0),
        **placing,
    )


def _left_codes(node: Any, levels: int) -> NDArray[np.intp]:
    if node["split_kind"] == _BITSET_SPLIT:
        codes = codes_in_bitset(node["left_cat_bitset"])
        return codes[codes < levels]
    if node["split_kind"] == _HASH_SPLIT:
        seed = node["left_cat_bitset"][0]
        return np.flatnonzero(_lowbias32(np.arange(levels, dtype=np.uint32) ^ seed) & 1)
    return np.flatnonzero(np.arange(levels) <= node["threshold"])


def _lowbias32(keys: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Chris Wellons' integer hash, by which extra trees deal categories to the two sides."""
    keys = (keys ^ (keys >> 16)) * np.uint32(0x7FEB352D)
    keys = (keys ^ (keys >> 15)) * np.uint32(0x846CA68B)
    return (keys ^ (keys >> 16)).astype(np.uint32)


def _histogram_tree(predictor: Any, columns: NDArray[np.intp], output: int) -> NumberedTree:
    nodes = predictor.nodes
    is_split = nodes["is_leaf"] == 0
    # Between -inf and inf its threshold is NaN, which sends every value right.
    mirrored = np.isnan(nodes["num_threshold"]) & (nodes["is_categorical"] == 0)
    left, right = (nodes[side].astype(np.int32) for side in ("left", "right"))
    return build_tree(
        left=np.where(is_split, np.where(mirrored, right, left), -1),
        right=np.where(mirrored, left, right),
        feature=columns[nodes["feature_idx"]],
        threshold=np.where(mirrored, np.inf, nodes["num_threshold"]),
        missing_left=(nodes["missing_go_to_left"] != 0) ^ mirrored,
        left_codes={
            node: codes_in_bitset(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
            for node in np.flatnonzero(is_split & (nodes["is_categorical"] != 0)).tolist()
        },
        values=nodes["value"],
        count=nodes["count"],
        cover=nodes["count"],
        gain=np.where(is_split, nodes["gain"], 0),
        first_output=output,
    )
