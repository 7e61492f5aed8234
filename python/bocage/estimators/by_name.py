"""Estimators whose class is chosen by a file, or by another library's model."""

from typing import Any

from bocage.estimators import auto, bagging, forest, gbdt, hist, lgbm, xgb, xgb_forest
from bocage.estimators.base import restored
from bocage.estimators.boosted import Boosted
from bocage.io.categories import Categories
from bocage.io.conversion import read_foreign
from bocage.io.model_file import File, describe_file, read_model_file
from bocage.model import Model
from bocage.native.view import View
from bocage.training.losses import ranks_queries

_CLASSES: dict[str, Any] = {
    name: cls
    for module in (auto, bagging, forest, gbdt, hist, lgbm, xgb, xgb_forest)
    for name, cls in vars(module).items()
    if name.endswith(("Classifier", "Regressor", "Ranker", "Model"))
    and cls.__module__ == module.__name__
}


def load(path: File) -> Any:
    """Read an estimator of any class from a file that `save` wrote.

    No code in the file is run, and a damaged file raises a ValueError. `Predictor.load` reads
    the same files without waiting for scikit-learn to be imported.

    Parameters
    ----------
    path : str, path or binary file
        The model file. An open file is read from where it stands to the model's end.

    Returns
    -------
    estimator
        Fitted, with the parameters that it was saved with.
    """
    saved = read_model_file(path)
    if saved.name not in _CLASSES:
        raise ValueError(
            f"{describe_file(path)} holds a {saved.name!r}, which bocage does not have."
        )
    return restored(_CLASSES[saved.name], saved.parameters, saved.model, path)


def convert(source: Any, *, categories: Categories | None = None) -> Any:
    """Turn a model of LightGBM, XGBoost or scikit-learn into a fitted bocage estimator.

    The result keeps its source's rules for missing values, zeros, absent sparse entries, float32
    rounding and categories, so it predicts as the source does.

    Parameters
    ----------
    source : fitted model, str or path
        A LightGBM or XGBoost ``Booster``, estimator or model file, or a scikit-learn decision
        tree, forest, bagging of trees or gradient booster. Files from before XGBoost 1.6's
        formats are read through an installed ``xgboost``; the others need nothing. One of bocage's
        own estimators is returned as it is, and one of its boosters as an estimator.
    categories : mapping from column name or position to values, optional
        The categories of each pandas column, in the order that they had in training. Needed only
        where a LightGBM or XGBoost model does not record them.

    Returns
    -------
    estimator
        A classifier, regressor or ranker of the family nearest to the source.

    Raises
    ------
    ValueError
        If the file is damaged, or the model uses something that bocage cannot represent.
    """
    if categories is None and isinstance(source, View):
        imported = source.as_imported()
    elif categories is None and isinstance(getattr(source, "model_", None), Model):
        return source
    else:
        imported = read_foreign(source, categories)
    model = imported.model
    if model.classes is not None:
        task = "Classifier"
    elif imported.task is None:
        task = "Ranker" if ranks_queries(model.loss) else "Regressor"
    else:
        task = "Ranker" if imported.task == "ranking" else "Regressor"
    cls = _CLASSES[imported.family + task]
    of_loss = cls.estimator_family.parameters_for(model.loss) if issubclass(cls, Boosted) else {}
    estimator = cls(
        n_estimators=max(model.ensemble.rounds, 1), **{**of_loss, **imported.parameters}
    )
    estimator.model_ = model
    return estimator
