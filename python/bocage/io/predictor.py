"""A saved model that answers without an estimator around it."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bocage.io.model_file import File, read_model_file
from bocage.model import Model
from bocage.model.drift_report import DriftReport
from bocage.model.intervals import predict_interval
from bocage.model.model import Floats
from bocage.model.survival import survival_curves


class Predictor:
    """A saved model, for a process that must start quickly. Make one with `Predictor.load`.

    It answers as the estimator that was saved. But it is no scikit-learn estimator, so it needs
    only numpy until it is given a data frame or a sparse matrix. Threads may share it.

    Parameters
    ----------
    model : Model
        An estimator's ``model_``.
    n_jobs : int, optional
        The threads of each call. By default, every core that this process may use.
    """

    def __init__(self, model: Model, n_jobs: int | None = None) -> None:
        self.model_ = model
        self.n_jobs = n_jobs

    @classmethod
    def load(cls, path: File, *, n_jobs: int | None = None) -> Self:
        """Read a file that any estimator's `save` wrote.

        Parameters
        ----------
        path : str, path or binary file
            The model file.
        n_jobs : int, optional
            The threads of each call. By default, every core that this process may use.

        Returns
        -------
        Predictor
        """
        return cls(read_model_file(path).model, n_jobs)

    def predict(self, X: Any, *, offset: ArrayLike | None = None) -> Any:
        """Predict each row's target, its most likely class or its ranking score.

        Parameters
        ----------
        X, offset
            As for an estimator's `predict`.
        """
        return self.model_.predict(X, "prediction", offset, None, self.n_jobs)

    def predict_proba(self, X: Any, *, offset: ArrayLike | None = None) -> Any:
        """Predict the probability of each of `classes_`.

        Parameters
        ----------
        X, offset
            As for an estimator's `predict_proba`.
        """
        if self.model_.classes is None:
            raise ValueError(
                "This model is no classifier, so it has no probabilities. Use predict."
            )
        return self.model_.predict(X, "probabilities", offset, None, self.n_jobs)

    def predict_survival(
        self, X: Any, times: ArrayLike, *, offset: ArrayLike | None = None
    ) -> Floats:
        """Predict the chance that each row's event comes after each of `times`.

        Parameters
        ----------
        X, times, offset
            As for an estimator's `predict_survival`.
        """
        return survival_curves(self.model_, X, times, offset, self.n_jobs)

    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, offset: ArrayLike | None = None
    ) -> Floats:
        """Predict a lower and an upper bound on each row's target.

        Parameters
        ----------
        X, coverage, offset
            As for `AutoBoostRegressor.predict_interval`.
        """
        return predict_interval(self.model_, X, coverage, offset, self.n_jobs)

    def shap_values(self, X: Any, *, background: Any = None) -> Floats:
        """Share out each row's raw score among its features.

        Parameters
        ----------
        X, background
            As for an estimator's `shap_values`.
        """
        return self.model_.shap_values(X, None, self.n_jobs, background=background)

    def check(self, X: Any) -> DriftReport:
        """Compare X with the training data, column by column.

        Parameters
        ----------
        X
            As for an estimator's `check`.
        """
        return self.model_.check(X, self.n_jobs)

    @property
    def classes_(self) -> Any:
        """A classifier's labels, as a list of arrays if it has several targets; or else None."""
        return self.model_.classes

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the columns, or x0, x1, ... if they had none."""
        schema = self.model_.schema
        return np.array(schema.feature_labels[: schema.features], dtype=object)
