"""From a forest to models of its single trees, and back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bocage.data import Schema
from bocage.data.fingerprints import describe_value
from bocage.estimators.members import changed_tree
from bocage.model import Model
from bocage.model.attributes import FORGOT_LEVELS, LEAF_IMPURITIES, NODE_NUMBERS, PROFILE
from bocage.model.document import changed_ensemble
from bocage.training.forest.bags import features_of_trees

_OF_THE_DATA = frozenset({FORGOT_LEVELS, PROFILE})


def each_tree(forest: Model) -> Iterator[Model]:
    """As in scikit-learn, a tree knows classes by position, and only the columns drawn for it."""
    classes: Any = forest.classes
    if classes is not None:
        is_list = isinstance(classes, list)
        classes = [np.arange(len(each)) for each in classes] if is_list else np.arange(len(classes))
    shared = {name: True for name in (LEAF_IMPURITIES,) if name in forest.attributes}
    for model, columns in zip(forest.each_tree(), features_of_trees(forest), strict=True):
        model = replace(model, classes=classes, attributes={**model.attributes, **shared})
        yield model if len(columns) == forest.schema.features else _on_columns(model, columns)


def forest_of(members: Sequence[Any], like: Model) -> Model:
    """A forest of these trees, which must read the columns and have the outputs of `like`."""
    if len(members) == 0 or not all(hasattr(member, "labels_") for member in members):
        raise ValueError("estimators_ takes one or more trees from the estimators_ of bocage's.")
    expected = _describe(like.schema, like.classes, like.ensemble.outputs)
    models: list[Model] = [member.model_ for member in members]
    alike = {id(member.model_.schema): member for member in members}.values()
    for member in alike:
        model = member.model_
        found = _describe(model.schema, member.labels_, model.ensemble.outputs)
        if found != expected or not model.ensemble.average:
            raise ValueError(
                "These trees are not of a forest with the same columns, levels and classes as this "
                "one. To grow one forest on several tables, use warm_start."
            )
    attributes = {name: like.attributes[name] for name in like.attributes.keys() & _OF_THE_DATA}
    if all(LEAF_IMPURITIES in model.attributes for model in models):
        attributes[LEAF_IMPURITIES] = True
    if any(NODE_NUMBERS in model.attributes for model in models):
        attributes[NODE_NUMBERS] = np.concatenate([next(each.nodes()).number for each in models])
    trees = [model.ensemble.trees[0] for model in models]
    return replace(
        like, ensemble=changed_ensemble(like.ensemble, trees=trees), attributes=attributes
    )


def _describe(schema: Schema, classes: Any, outputs: int) -> str:
    return describe_value([schema.arguments(), classes, outputs])


def _on_columns(model: Model, columns: np.ndarray) -> Model:
    place = {int(column): at for at, column in enumerate(columns)}
    arguments = model.schema.arguments()
    for name in ("levels", "kinds", "origins", "level_types"):
        arguments[name] = {place[at]: each for at, each in arguments[name].items() if at in place}
    for name in ("declared", "ordered"):
        arguments[name] = [place[at] for at in arguments[name] if at in place]
    names = arguments["names"] and [arguments["names"][at] for at in place]
    (tree,) = model.ensemble.trees
    feature = np.where(tree.feature < 0, tree.feature, columns.searchsorted(tree.feature))
    trees = [changed_tree(tree, feature=feature)]
    arguments |= {"features": len(columns), "names": names}
    return replace(
        model,
        ensemble=changed_ensemble(model.ensemble, features=len(columns), trees=trees),
        schema=Schema(**arguments),
    )
