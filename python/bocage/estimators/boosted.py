"""What every boosting estimator shares. A subclass adds a signature and a `Family`."""

import copy
import inspect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import Tags

from bocage.callbacks import History
from bocage.estimators.base import Estimator, with_model
from bocage.estimators.docs import documented
from bocage.estimators.peers import KEPT_BOOSTER, initial_model
from bocage.estimators.tasks import task_of
from bocage.model import Model
from bocage.model.model import Floats, Rounds
from bocage.native.rounds import best_round, best_scores
from bocage.support.parameters import UnknownParameterError, signature_of, unknown_parameter
from bocage.support.ranks import Ranks
from bocage.training.boosting.arguments import FitArguments
from bocage.training.boosting.family import Family
from bocage.training.boosting.fitting import train_booster
from bocage.training.boosting.settings import Settings
from bocage.training.boosting.trainer import Audience


class Boosted(Estimator):
    """The base of the boosters."""

    estimator_family: ClassVar[Family]
    # A search that routes `groups` to its splitter should not have to mention the estimator.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # To help() and to scikit-learn, each setting has one name: the one in the signature.
        parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
        named = [each for each in parameters if each.kind is not each.VAR_KEYWORD]
        cls.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]

    def _keep(self, arguments: Mapping[str, Any]) -> None:
        """Store the `locals()` of an `__init__`, whose other keywords are in `aliases`."""
        self._check_names(arguments["aliases"])
        self.__dict__.update({name: arguments[name] for name in self.estimator_family.defaults})
        self.__dict__.update(arguments["aliases"])

    def _check_names(self, names: Iterable[str]) -> None:
        known = [*self._get_param_names(), *self.estimator_family.defaults] if names else []
        for name in names:
            if name not in known and name not in self.estimator_family.other_names:
                spellings = [*known, *self.estimator_family.aliases]
                owner, documented = type(self).__name__, self._get_param_names()
                raise UnknownParameterError(unknown_parameter(owner, name, spellings, documented))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the estimator's parameters, with any that were given under a peer's other name.

        Parameters
        ----------
        deep : bool, default=True
            Include the parameters of parameters.

        Returns
        -------
        dict
            The values, by name.
        """
        parameters: dict[str, Any] = super().get_params(deep)
        if signature_of(type(self)).takes_any_keyword:
            parameters.update(self.estimator_family.own_values(vars(self)))
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        self._check_names(parameters)
        self.__dict__.update(parameters)
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: item for name, item in super().__getstate__().items() if name != KEPT_BOOSTER}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # An older pickle lacks the parameters that were added since.
        super().__setstate__({**self.estimator_family.defaults, **state})

    def __sklearn_clone__(self) -> Self:
        # A subclass may fix a parameter and pass on the rest. Its constructor cannot be given
        # that one again, so whatever its signature does not name is set afterwards.
        bare = copy.copy(self)
        unnamed = self.get_params(deep=False).keys() - self._get_param_names()
        others = {
            name: bare.__dict__.pop(name)
            for name in self.estimator_family.own_values(vars(self))
            if name in unnamed
        }
        fresh: Self = super(Boosted, bare).__sklearn_clone__()
        return fresh.set_params(**clone(others, safe=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = task_of(self) != "ranking"
        return tags

    @documented
    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: Any = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
        eval_set: Any = None,
        offset: ArrayLike | None = None,
        offset_val: ArrayLike | None = None,
        qid: ArrayLike | None = None,
        qid_val: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        callbacks: list[Any] | None = None,
        init_model: Any = None,
        comm: Any = None,
    ) -> Self:
        """{fit_summary}

        Parameters
        ----------
        {fit_parameters}
        """
        arguments = FitArguments(
            X=X,
            y=y,
            sample_weight=sample_weight,
            offset=offset,
            qid=qid,
            groups=groups,
            X_val=X_val,
            y_val=y_val,
            sample_weight_val=sample_weight_val,
            offset_val=offset_val,
            qid_val=qid_val,
            eval_set=eval_set,
        )
        with Ranks.of(comm) as ranks:
            self.model_ = self._train(self._settings(callbacks), arguments, init_model, ranks)
        return self

    def _settings(self, callbacks: Any) -> Settings:
        return self.estimator_family.settings(vars(self), callbacks)

    def _warm_started(
        self, warm_start: Any, settings: Settings, init_model: Any
    ) -> tuple[Settings, Any]:
        """With `warm_start`, the rounds that are still to add, and the fitted model to continue."""
        earlier = self._warm_model(warm_start, settings.rounds, settings.name("rounds"))
        if earlier is None:
            return settings, init_model
        if init_model is not None:
            raise ValueError("warm_start and init_model both give a model to continue.")
        return replace(settings, rounds=settings.rounds - earlier.ensemble.rounds), earlier

    def _train(
        self, settings: Settings, arguments: FitArguments, init_model: Any, ranks: Ranks
    ) -> Model:
        task, audience = task_of(self), Audience(self.get_params, partial(with_model, self))
        init = initial_model(init_model, task)
        return train_booster(task, settings, arguments, init, ranks, audience, self._keep_model)

    def _n_jobs(self) -> int | None:
        if self.n_jobs is not None:
            return self.n_jobs
        if vars(self).keys().isdisjoint(("nthread", "nthreads", "num_thread", "num_threads")):
            return None
        threads: int | None = self.estimator_family.value_of("n_jobs", vars(self))
        return threads

    @property
    def evals_result_(self) -> History:
        """Each metric after each round of the last fit: ``[data set][metric][round]``."""
        history: History = self._fitted_model().attributes.get("evals_result", {})
        return history

    @property
    def best_iteration_(self) -> int:
        """The best round, counted from 1. The model has this many rounds."""
        return best_round(self._fitted_model())

    @property
    def n_estimators_(self) -> int:
        """The number of rounds in the model."""
        return self.best_iteration_

    @property
    def best_score_(self) -> dict[str, dict[str, float]]:
        """Each metric at the best round: ``[data set][metric]``."""
        return best_scores(self._fitted_model())


# Each boosted classifier takes these two as its methods.
@documented
def decision_function(
    self: Estimator, X: Any, *, offset: ArrayLike | None = None, rounds: Rounds = None
) -> Any:
    """Compute the raw scores, from which the link makes probabilities.

    {takes_offset_and_rounds}

    {returns_scores}
    """
    return self._fitted_model().predict(X, "raw", offset, rounds, self._n_jobs())


@documented
def staged_decision_function(
    self: Estimator, X: Any, *, offset: ArrayLike | None = None
) -> Iterator[Floats]:
    """Compute raw scores after each round in turn.

    {takes_offset}

    Yields
    ------
    ndarray of shape (rows,) or (rows, classes)
        What ``decision_function`` gives for the rounds so far.
    """
    yield from self._fitted_model().staged_predict(X, "raw", offset, self._n_jobs())
