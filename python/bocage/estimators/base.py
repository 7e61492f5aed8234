"""What every estimator shares: parameters, fitted state, saving and loading."""

import difflib
import functools
import inspect
import os
from collections.abc import Collection
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

import bocage
from bocage.io.model_file import SavedEstimator, read_model_file, write_model_file
from bocage.model import Model

DEFAULT_SEED = 0


class Estimator(BaseEstimator):
    """The base of every estimator.

    A fitted estimator is its parameters and `model_`. `fit` assigns `model_` last, and every other
    fitted attribute is a property of it, so a failed fit cannot leave a mixture of two models.
    """

    model_: Model

    def __new__(cls, *args: Any, **parameters: Any) -> Self:
        # Python's own error for an unknown keyword would not suggest the right one.
        known, takes_any_keyword = _signature(cls)
        for name in () if takes_any_keyword else parameters:
            if name not in known:
                raise TypeError(unknown_parameter(cls.__name__, name, known))
        return super().__new__(cls)

    @classmethod
    def _get_param_names(cls) -> list[str]:
        return list(_signature(cls).names)

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters of the estimator.

        Parameters
        ----------
        **parameters
            New values, by name. An unknown name raises, and nothing is changed.

        Returns
        -------
        self
        """
        known = self._get_param_names()
        for name in parameters:
            if name.partition("__")[0] not in known:
                raise ValueError(unknown_parameter(type(self).__name__, name, known))
        super().set_params(**parameters)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted estimator to a model file, which holds no pickle.

        The file appears whole or not at all: if saving fails, an earlier file stays as it was. Of
        a parameter that is a Python object, such as a callable loss, only the name is kept.

        Parameters
        ----------
        path : str or path
            Where to write.
        """
        parameters = self.get_params(deep=False)
        for name, value in parameters.items():
            if hasattr(value, "fit"):
                raise ValueError(
                    f"{name} is a {type(value).__name__}, which a model file cannot hold. "
                    "Use pickle or joblib.dump instead."
                )
        public = next(cls for cls in type(self).__mro__ if _public_class(cls.__name__) is cls)
        own = parameters.keys() - public._get_param_names() if public is not type(self) else set()
        saved = SavedEstimator(
            public.__name__,
            {name: value for name, value in parameters.items() if name not in own},
            {name: value for name, value in parameters.items() if name in own},
            self._fitted_model(),
        )
        write_model_file(path, saved)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read an estimator of this class from a file that `save` wrote.

        Parameters
        ----------
        path : str or path
            The model file.

        Returns
        -------
        estimator
            Fitted, with the parameters that it was saved with.
        """
        saved = read_model_file(path)
        stored = _stored_class(saved, path)
        if issubclass(stored, cls):
            return _restore(stored, saved.parameters, saved.model, path)
        if issubclass(cls, stored):
            return _restore(cls, saved.parameters | saved.subclass_parameters, saved.model, path)
        raise ValueError(
            f"{os.fspath(path)!r} holds a {saved.name}, not a {cls.__name__}. Use bocage.load."
        )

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

    def _seed(self) -> int:
        """The engine's seed for one fit."""
        return seed_from(self.random_state)

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen during fit."""
        return self._fitted_model().schema.features

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the columns seen during fit, if they had names."""
        names = self._fitted_model().schema.names
        if names is None:
            raise AttributeError(f"This {type(self).__name__} was fitted without column names.")
        return np.array(names, dtype=object)

    @property
    def classes_(self) -> Any:
        """A classifier's labels, in the order of the columns of `predict_proba`."""
        classes = self._fitted_model().classes
        if classes is None:
            raise AttributeError(f"{type(self).__name__} has no classes_.")
        return classes


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator of any class from a file that `save` wrote.

    No code in the file is run, and a damaged file raises a ValueError.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    estimator
        Fitted, with the parameters that it was saved with.
    """
    return Estimator.load(path)


def _public_class(name: str) -> type[Estimator] | None:
    """Only bocage's own estimators can be named by a file."""
    found = getattr(bocage, name) if name in dir(bocage) and name[0].isupper() else None
    return found if isinstance(found, type) and issubclass(found, Estimator) else None


def _stored_class(saved: SavedEstimator, path: str | os.PathLike[str]) -> type[Estimator]:
    stored = _public_class(saved.name)
    if stored is None:
        raise ValueError(f"{os.fspath(path)!r} holds a {saved.name!r}, which bocage does not have.")
    return stored


def _restore(cls: Any, parameters: dict[str, Any], model: Model, path: Any) -> Any:
    # A subclass's constructor may fix a parameter, and then cannot be given it again.
    names, takes_any_keyword = _signature(cls)
    unnamed = {name: parameters[name] for name in parameters if name not in names}
    later = unnamed if takes_any_keyword else {}
    try:
        estimator = cls(**{name: parameters[name] for name in parameters if name not in later})
        estimator.set_params(**later)
    except TypeError as error:
        raise ValueError(f"{os.fspath(path)!r} cannot be loaded: {error}") from None
    if issubclass(cls, ClassifierMixin) != (model.classes is not None):
        raise ValueError(f"{os.fspath(path)!r} is damaged: its classes do not suit {cls.__name__}.")
    estimator.model_ = model
    return estimator


def seed_from(random_state: Any) -> int:
    """A 64-bit seed: fixed for None, and drawn afresh from a numpy generator."""
    if random_state is None:
        return DEFAULT_SEED
    if isinstance(random_state, Integral):
        return int(random_state) % 2**64
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(8), "little")
    raise ValueError(
        f"random_state must be None, an integer or a numpy generator, not {random_state!r}."
    )


def unknown_parameter(
    owner: str, name: str, known: Collection[str], preferred: Collection[str] = ()
) -> str:
    """The message for a parameter that does not exist, with the nearest one that does."""
    nearest = difflib.get_close_matches(name, preferred, n=1, cutoff=0.8)
    nearest = nearest or difflib.get_close_matches(name, known, n=1, cutoff=0.5)
    advice = (
        f"Did you mean {nearest[0]!r}?" if nearest else f"It has: {', '.join(sorted({*known}))}."
    )
    return f"Invalid parameter {name!r} for {owner}. {advice}"


class _Signature(NamedTuple):
    names: tuple[str, ...]
    takes_any_keyword: bool


def _signature(cls: Any) -> _Signature:
    return _read_signature(cls.__init__)


@functools.cache
def _read_signature(constructor: Any) -> _Signature:
    kinds = {each.name: each.kind for each in inspect.signature(constructor).parameters.values()}
    variadic = (inspect.Parameter.VAR_KEYWORD, inspect.Parameter.VAR_POSITIONAL)
    names = [name for name in list(kinds)[1:] if kinds[name] not in variadic]
    return _Signature(tuple(sorted(names)), inspect.Parameter.VAR_KEYWORD in kinds.values())
