"""What every estimator shares: parameters, saving and loading, and a view of its model."""

import copy
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from bocage.estimators.docs import documented
from bocage.io.exporting import (
    export,
    lightgbm_object,
    lightgbm_string,
    xgboost_file,
    xgboost_object,
)
from bocage.io.model_file import (
    File,
    SavedEstimator,
    describe_file,
    read_model_file,
    write_model_file,
)
from bocage.model import Model
from bocage.model.drift_report import DriftReport
from bocage.model.model import Floats, Rounds
from bocage.support.parameters import UnknownParameterError, signature_of, unknown_parameter
from bocage.support.ranges import FLAG

Fitted = TypeVar("Fitted", bound="Estimator")


class Estimator(BaseEstimator):
    """The base of every estimator.

    A fitted estimator is its parameters and `model_`. `fit` assigns `model_` last, and every call
    reads it once, so neither a failed fit nor one in another thread can mix two models.
    """

    #: That makes a file a third of the size, and several times slower to save and load.
    _has_deflated_file: ClassVar[bool] = False

    model_: Model
    n_jobs: int | None

    def __new__(cls, *args: Any, **parameters: Any) -> Self:
        # Python's own error for an unknown keyword would not suggest the right one.
        known, takes_any_keyword = signature_of(cls)
        for name in () if takes_any_keyword else parameters:
            if name not in known:
                raise UnknownParameterError(unknown_parameter(cls.__name__, name, known))
        return super().__new__(cls)

    @classmethod
    def _get_param_names(cls) -> list[str]:
        return list(signature_of(cls).names)

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters of the estimator.

        Parameters
        ----------
        **parameters
            New values, by name. An unknown name raises, and nothing is changed.
        """
        self._check_names(parameters)
        super().set_params(**parameters)
        return self

    def save(self, path: File) -> None:
        """Write the fitted estimator to a model file, which holds no pickle.

        At a path, the file appears whole or not at all, and a failure leaves an earlier one. Of
        a parameter that is a Python object, such as a callable loss, only the name is kept.

        Parameters
        ----------
        path : str, path or binary file
            Where to write. An open file is written from where it stands, and left open.
        """
        parameters = self.get_params(deep=False)
        for name, value in parameters.items():
            if hasattr(value, "fit"):
                raise ValueError(
                    f"{name} is a {type(value).__name__}, which a model file cannot hold. "
                    "Use pickle or joblib.dump instead."
                )
        public: Any = next(filter(_is_ours, type(self).__mro__))
        own = parameters.keys() - public._get_param_names() if public is not type(self) else set()
        saved = SavedEstimator(
            public.__name__,
            {name: value for name, value in parameters.items() if name not in own},
            {name: value for name, value in parameters.items() if name in own},
            self._fitted_model(),
        )
        write_model_file(path, saved, self._has_deflated_file)

    @classmethod
    def load(cls, path: File) -> Self:
        """Read an estimator of this class from a file that `save` wrote.

        Parameters
        ----------
        path : str, path or binary file
            The model file.

        Returns
        -------
        estimator
            Fitted, with the parameters that it was saved with.
        """
        saved = read_model_file(path)
        if saved.name not in (base.__name__ for base in cls.__mro__):
            raise ValueError(
                f"{describe_file(path)} holds a {saved.name}, not a {cls.__name__}. "
                "Use bocage.load."
            )
        own = saved.subclass_parameters if not _is_ours(cls) else {}
        return restored(cls, saved.parameters | own, saved.model, path)

    @documented
    def predict(self, X: Any, *, offset: ArrayLike | None = None, rounds: Rounds = None) -> Any:
        """Predict each row's target, its most likely class or, for a ranker, its score.

        {takes_offset_and_rounds}

        {returns_predictions}
        """
        return self._fitted_model().predict(X, "prediction", offset, rounds, self._n_jobs())

    @documented
    def staged_predict(self, X: Any, *, offset: ArrayLike | None = None) -> Iterator[Any]:
        """Predict after each round in turn.

        {takes_offset}

        Yields
        ------
        ndarray of shape (rows,) or (rows, outputs)
            What ``predict`` gives for the rounds so far.
        """
        yield from self._fitted_model().staged_predict(X, "prediction", offset, self._n_jobs())

    @documented
    def apply(self, X: Any, *, rounds: Rounds = None) -> NDArray[np.int32]:
        """Find the leaf that each row reaches in each tree.

        {takes_rounds}

        Returns
        -------
        ndarray of shape (rows, trees)
            Node numbers, as in ``trees_to_dataframe``. A converted model keeps its source's.
        """
        return self._fitted_model().leaves(X, rounds, self._n_jobs())

    @documented
    def shap_values(self, X: Any, *, rounds: Rounds = None, background: Any = None) -> Floats:
        """Share out each row's raw score among its features.

        {takes_rounds}
        {background}

        Returns
        -------
        ndarray of shape (rows, features) or (rows, features, outputs)
            With ``expected_value_``, or the background's mean raw score, a row's values sum to its
            raw score, offset aside.
        """
        return self._fitted_model().shap_values(X, rounds, self._n_jobs(), background=background)

    @documented
    def shap_interaction_values(self, X: Any, *, rounds: Rounds = None) -> Floats:
        """Share out each row's raw score among features and pairs of features.

        {takes_rounds}

        Returns
        -------
        ndarray of shape (rows, features, features) or (rows, features, features, outputs)
            A symmetric matrix for each row, with main effects on its diagonal and half of a
            pair's effect on each side. Its rows sum to ``shap_values``.
        """
        return self._fitted_model().shap_values(X, rounds, self._n_jobs(), pairs=True)

    @documented
    def explain(self, X: Any, *, rounds: Rounds = None, background: Any = None) -> Any:
        """Compute SHAP values in the form that the ``shap`` package plots.

        {takes_rounds}
        {background}

        Returns
        -------
        shap.Explanation
            With the features' names and values. Categories and dates are numbers in ``data``,
            which colours the plots, and levels and ISO text in ``display_data``, which labels them.
        """
        return self._fitted_model().explain(X, rounds, self._n_jobs(), background)

    @documented
    def check(self, X: Any) -> DriftReport:
        """Compare X with the training data, column by column.

        Parameters
        ----------
        {X}

        Returns
        -------
        DriftReport
            Each column's shares of missing values, unseen levels and values out of range, and its
            largest shift. It prints as a table, and ``drifted`` names the columns that changed.

        Raises
        ------
        ValueError
            If the model holds no summary of its training data, as a converted one does not.
        """
        return self._fitted_model().check(X, self._n_jobs())

    def importances(self, kind: str = "gain") -> NDArray[np.float64]:
        """Total a measure over the splits of each feature.

        Parameters
        ----------
        kind : {"gain", "count", "cover"}, default="gain"
            The reduction in loss, the number of splits, or the summed hessian of the training
            rows that reached them (in a forest, their weight).

        Returns
        -------
        ndarray of shape (features,)
            The totals, not normalised.
        """
        return self._fitted_model().importances(kind)

    def trees_to_dataframe(self) -> Any:
        """List every node of every tree.

        Returns
        -------
        pandas.DataFrame
            One row for each node. ``tree``, ``round`` and ``output`` place its tree; ``node``,
            ``depth``, ``parent``, ``left`` and ``right`` place it in that tree, with -1 for none.
            A row goes left if its ``feature`` is at most ``threshold`` or is among
            ``categories``; ``missing`` is the side that missing values take. ``count`` is the
            number of training rows and ``cover`` their summed hessian. ``value`` is what a leaf
            gives, as a list if it has several outputs.
        """
        return self._fitted_model().node_table()

    def export(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        dtype: Any = None,
        categories: Mapping[Any, Any] | None = None,
    ) -> None:
        """Write the model in another library's format.

        Parameters
        ----------
        path : str or path
            The file to write. An earlier file is replaced only once the new one is complete.
        format : {"lightgbm", "xgboost", "onnx"}, optional
            By default, chosen by the suffix: ``.txt``, ``.json`` or ``.ubj``, and ``.onnx``.
        dtype : {"float32", "float64"}, optional
            The type of an ONNX graph's numeric inputs and outputs. The default is float32, or
            float64 for an AutoBoost model that reads the calendar.
        categories : mapping from column name or position to values, optional
            For LightGBM and XGBoost, the categories of the pandas columns that will be predicted
            from, such as ``X[name].cat.categories``. XGBoost refuses any that the file does not
            list, and by default it lists only those that occurred in training.

        Raises
        ------
        ValueError
            If the format cannot hold this model. The message says why.
        """
        export(self._fitted_model(), path, format, dtype=dtype, categories=categories)

    def to_lightgbm(self, *, categories: Mapping[Any, Any] | None = None) -> Any:
        """Make LightGBM's own ``Booster`` of this model, for a tool that needs the real object.

        Parameters
        ----------
        categories : mapping, optional
            As for `export`, which also refuses the same models.

        Returns
        -------
        lightgbm.Booster
        """
        return lightgbm_object(lightgbm_string(self._fitted_model(), categories))

    def to_xgboost(self, *, categories: Mapping[Any, Any] | None = None) -> Any:
        """Make XGBoost's own ``Booster`` of this model, for a tool that needs the real object.

        Parameters
        ----------
        categories : mapping, optional
            As for `export`, which also refuses the same models.

        Returns
        -------
        xgboost.Booster
        """
        return xgboost_object(xgboost_file(self._fitted_model(), categories))

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in self.__dict__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags

    def _fitted_model(self) -> Model:
        """`model_`, or a NotFittedError, which is also an AttributeError."""
        try:
            return self.model_
        except AttributeError:
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet. Call 'fit' first."
            ) from None

    def _fitted_attribute(self, name: str, hint: str = "") -> Any:
        """An entry of `model_.attributes`, or an AttributeError that ends with `hint`."""
        attributes = self._fitted_model().attributes
        if name not in attributes:
            raise AttributeError(f"This {type(self).__name__} has no {name}. {hint}".strip())
        return attributes[name]

    def _check_names(self, names: Iterable[str]) -> None:
        known = self._get_param_names()
        for name in names:
            if name.partition("__")[0] not in known:
                raise UnknownParameterError(unknown_parameter(type(self).__name__, name, known))

    def _n_jobs(self) -> int | None:
        return self.n_jobs

    def _keep_model(self, model: Model) -> None:
        self.model_ = model

    def _warm_model(self, warm_start: Any, rounds: int, name: str = "n_estimators") -> Model | None:
        """The model that a fit is to extend to `rounds`, if any."""
        model: Model | None = vars(self).get("model_")
        if not FLAG.check("warm_start", warm_start) or model is None:
            return None
        if rounds < model.ensemble.rounds:
            raise ValueError(
                f"{name}={rounds} must be at least the {model.ensemble.rounds} already fitted "
                "when warm_start is set."
            )
        return model

    @property
    def expected_value_(self) -> float | Floats:
        """The raw score when no feature is known: a number, or one for each output."""
        model = self._fitted_model()
        if model.ensemble.has_linear_leaves:
            raise AttributeError("Linear leaves have no SHAP values, and so no expected_value_.")
        return model.expected_value()

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share of the reduction in loss. The shares sum to 1."""
        return self._fitted_model().gain_shares()

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen during fit."""
        return self._fitted_model().schema.features

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the columns seen during fit, if they had names."""
        names = self._fitted_model().schema.names
        if names is None:
            raise AttributeError("feature_names_in_ needs a fit on columns that have names.")
        return np.array(names, dtype=object)


def _is_ours(cls: type) -> bool:
    """After `bocage.patch`, a class may name a peer's module, which is then one of ours."""
    return getattr(sys.modules.get(cls.__module__), "__name__", "").startswith("bocage.")


def model_of(fitted: Any) -> Model:
    """The model inside one of bocage's estimators or boosters."""
    if isinstance(fitted, Estimator):
        return fitted._fitted_model()
    if not isinstance(model := getattr(fitted, "model_", fitted), Model):
        raise TypeError(
            f"Expected one of bocage's estimators, not {type(fitted).__name__}. "
            "Pass another library's model through bocage.convert first."
        )
    return model


def with_model(estimator: Fitted, model: Model) -> Fitted:
    """A copy with the same parameters, fitted as `model`."""
    fitted = copy.copy(estimator)
    fitted.model_ = model
    return fitted


def restored(cls: Any, parameters: dict[str, Any], model: Model, path: Any) -> Any:
    """An estimator of the class `cls`, from the parts in the file at `path`."""
    # A subclass's constructor may fix a parameter, and then cannot be given it again.
    names, takes_any_keyword = signature_of(cls)
    unnamed = {name: parameters[name] for name in parameters if name not in names}
    later = unnamed if takes_any_keyword else {}
    try:
        estimator = cls(**{name: parameters[name] for name in parameters if name not in later})
        estimator.set_params(**later)
    except TypeError as error:
        raise ValueError(f"{describe_file(path)} cannot be loaded: {error}") from None
    if issubclass(cls, ClassifierMixin) != (model.classes is not None):
        raise ValueError(
            f"{describe_file(path)} is damaged: its classes do not suit {cls.__name__}."
        )
    estimator.model_ = model
    return estimator
