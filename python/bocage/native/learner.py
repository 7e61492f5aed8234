"""A model that is trained a round at a time, while its parameters and its data may change."""

import functools
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeVar, cast

import numpy as np

from bocage import _core
from bocage.callbacks import EvalResult
from bocage.data.rows import Rows
from bocage.data.targets import Task
from bocage.model import Model
from bocage.native.contents import Contents
from bocage.training import losses
from bocage.training.boosting.evaluation import ValidationSet
from bocage.training.boosting.family import Family
from bocage.training.boosting.loss_choice import time_reader
from bocage.training.boosting.problem import Problem, TrainingSet
from bocage.training.boosting.refit import refit
from bocage.training.boosting.run import Run
from bocage.training.boosting.settings import Settings, check_setting

#: From the training rows' raw scores to their gradients and hessians, already weighted.
Derivatives = Callable[[np.ndarray], Any]

Method = TypeVar("Method", bound=Callable[..., Any])

# The engine cannot forget a set. Once the user has dropped this many, it is given no more.
_MOST_DROPPED_SETS = 4


def _exclusive(method: Method) -> Method:
    """The engine's open booster serves one thread at a time."""

    @functools.wraps(method)
    def locked(self: "Learner", *args: Any, **kwargs: Any) -> Any:
        with self._lock:
            return method(self, *args, **kwargs)

    return cast(Method, locked)


class _Relay:
    """Hands the engine each round's function. The garbage collector cannot see into the engine,
    so between rounds this refers to nothing that could refer back to it."""

    function: Derivatives | None = None

    def __call__(self, scores: np.ndarray) -> Any:
        assert self.function is not None
        return self.function(scores)


@dataclass(eq=False)
class _OpenRun:
    """The engine's booster, and the engine's number for each set whose scores it keeps."""

    run: Run
    problem: Problem
    training: TrainingSet
    contents: Contents
    relay: _Relay | None
    first_scores: np.ndarray  # the base scores, if the run started afresh
    #: For each set, its numbers with metrics (True) and without.
    sets: MutableMapping[Contents, dict[bool, int]] = field(
        default_factory=weakref.WeakKeyDictionary
    )
    added_sets: int = 0

    @property
    def takes_sets(self) -> bool:
        return self.added_sets - len(self.sets) < _MOST_DROPPED_SETS


class Learner(ABC):
    """A subclass says what the parameters and the fields of the data mean to its peer.

    The engine's booster stays open from one call to the next. When the data or a parameter other
    than the learning rate changes, a new one goes on from the model so far.
    """

    family: ClassVar[Family]

    def __init__(self, parameters: Mapping[str, Any], model: Model | None = None) -> None:
        self.parameters = dict(parameters)
        self.training_data: Contents | None = None
        self.n_jobs: int | None = self.family.value_of("n_jobs", self.parameters)
        self.more_metrics: list[Any] = []  # of scikit-learn's, after those of the parameters
        self._model = model  # as of `_model_rounds`; None before the first round
        self._model_rounds = 0 if model is None else rounds_of(model)
        self._open: _OpenRun | None = None
        self._expected: weakref.WeakSet[Contents] = weakref.WeakSet()
        self._lock = threading.RLock()

    @abstractmethod
    def plan(self, contents: Contents, is_custom: bool) -> tuple[Task, Settings]:
        """What to train on `contents`; with `is_custom`, from a function's derivatives."""

    @abstractmethod
    def targets(self, contents: Contents, settings: Settings) -> Any:
        """The `y` of `contents`."""

    def settings_of(self, parameters: Mapping[str, Any]) -> Settings:
        return self.family.settings(parameters)

    def offsets(self, contents: Contents) -> np.ndarray | None:
        """What is added to the model's raw scores of `contents`."""
        return contents.offset

    def queries(self, contents: Contents) -> np.ndarray | None:
        """The sizes of a ranking's queries."""
        return contents.group

    def starting_model(self, contents: Contents, task: Task, settings: Settings) -> Model | None:
        """The model so far, in the form in which a fit with `settings` can go on from it."""
        if self._model is None:
            return None
        classes = np.arange(settings.class_count) if task == "classification" else None
        return replace(self._model, classes=classes, needs_offset=False)

    def presented(self, trained: Model, first_scores: np.ndarray) -> Model:
        """The model of a fit, as the user is to have it."""
        earlier = self._model
        if earlier is None:
            return trained
        classes = trained.classes if earlier.classes is None else earlier.classes
        return replace(trained, classes=classes, needs_offset=earlier.needs_offset)

    @property
    def rounds(self) -> int:
        opened = self._open
        return opened.run.rounds if opened else self._model_rounds

    @property
    def has_model(self) -> bool:
        """Whether a round has been taken, or a model was given."""
        return self._model is not None or self.rounds > 0

    @property
    def model(self) -> Model:
        """The rounds so far. Before the first, the constant that training would start from."""
        if self._open is None and self._model is not None:
            return self._model  # without the lock, which would slow the prediction of one row
        return self._model_so_far()

    @model.setter
    @_exclusive
    def model(self, model: Model) -> None:
        self._model, self._model_rounds, self._open = model, rounds_of(model), None

    @_exclusive
    def _model_so_far(self) -> Model:
        if self._model is not None and self._model_rounds == self.rounds:
            return self._model
        if self.training_data is None:
            raise ValueError("This Booster has no model yet. Train it, or load one.")
        opened = self._open or self._opened(self.training_data, is_custom=False)
        model = self._model_of(opened)
        if self.rounds:
            self._model, self._model_rounds = model, self.rounds
        return model

    def _model_of(self, opened: _OpenRun) -> Model:
        return self.presented(opened.run.finished(opened.run.model()), opened.first_scores)

    def start_on(self, contents: Contents, is_custom: bool) -> Model:
        """The constant from which training on `contents` would start."""
        return self._model_of(self._opened(contents, is_custom))

    def prepare(self, contents: Contents, is_custom: bool) -> Settings:
        """Get ready to train on `contents`, and give the settings that this will have."""
        return self._opened(contents, is_custom).problem.settings

    def add_metrics(self, metrics: Sequence[Any]) -> None:
        if new := [metric for metric in metrics if metric not in self.more_metrics]:
            self.close()
            self.more_metrics += new

    @_exclusive
    def close(self) -> None:
        """Free the engine's booster. The next round opens another."""
        if self.has_model:
            self.model = self.model
        self._open = None

    @_exclusive
    def change(self, parameters: Mapping[str, Any]) -> None:
        """Give parameters new values, under any of their names."""
        main_name = self.family.main_name
        changed = set(map(main_name, parameters))
        kept = {
            name: item for name, item in self.parameters.items() if main_name(name) not in changed
        }
        earlier, merged = self.parameters, {**kept, **parameters}
        value_of = self.family.value_of
        changed = {name for name in changed if _differs(earlier, merged, name, main_name)}
        if changed == {"learning_rate"} and self._open:
            rate = check_setting(
                "learning_rate", value_of("learning_rate", merged), "learning_rate"
            )
            self._open.run.booster.learning_rate = rate
        elif changed and (self._open or self.has_model):
            self.settings_of(merged)  # so that a bad value changes nothing
            self.close()
        self.parameters, self.n_jobs = merged, value_of("n_jobs", merged)

    @_exclusive
    def advance(self, contents: Contents, rounds: int, function: Derivatives | None = None) -> None:
        """Take `rounds` rounds on `contents`, under the built-in loss or else `function`."""
        opened = self._opened(contents, function is not None)
        self.training_data = contents
        try:
            if opened.relay:
                opened.relay.function = function
            opened.run.advance(rounds)
        except BaseException:
            self.close()  # the engine's booster cannot go on from the middle of a round
            raise
        finally:
            if opened.relay:
                opened.relay.function = None

    @property
    def has_stalled(self) -> bool:
        """Whether the last round of the open booster found no split."""
        return self._open is not None and self._open.run.booster.has_stalled

    def expect(self, contents: Contents) -> None:
        """Say that `contents` will be asked about often, so that its scores are worth keeping."""
        if contents.label is not None or contents.lower_bound is not None:  # the engine needs them
            self._expected.add(contents)

    def follows(self, contents: Contents) -> bool:
        """Whether the open booster keeps the scores of `contents`, or is to."""
        opened = self._open
        if opened is None or (opened.relay and opened.relay.function):
            return False
        if contents is opened.contents or contents in opened.sets:
            return True
        return opened.takes_sets and contents in self._expected

    @_exclusive
    def evaluate(self, contents: Contents, name: str) -> list[EvalResult]:
        """The metrics that the parameters ask for."""
        opened = self._keeping(contents)
        index = self._index(opened, contents, name, with_metrics=True)
        return opened.run.evaluation.evaluate_set(name, index)

    def scores(self, contents: Contents, raw: bool) -> np.ndarray:
        """Every row's scores, offsets included, as (rows,) or (rows, outputs)."""
        with self._lock:
            if self.follows(contents):
                opened = self._keeping(contents)
                index = self._index(opened, contents, "", with_metrics=False)
                scores = opened.run.evaluation.answers(index, raw)
                return scores.ravel() if scores.shape[1] == 1 else scores
        model = self.model
        X, answer = contents.features_for(model.schema), "raw" if raw else "linked"
        return model.predict(X, answer, contents.offset, n_jobs=self.n_jobs)  # type: ignore

    def refitted(self, contents: Contents, decay_rate: float) -> Model:
        """The same splits, with leaves that keep `decay_rate` of their values."""
        earlier, problem = self.model, self._problem(contents, is_custom=False)
        assert problem.init is not None
        model = refit(problem.init, problem.task, problem.settings, problem.data, decay_rate)
        return self.presented(model, earlier.ensemble.base_scores)

    def _problem(self, contents: Contents, is_custom: bool) -> Problem:
        task, settings = self.plan(contents, is_custom)
        if is_custom:
            settings = replace(settings, derivatives=_Relay())
        start = self.starting_model(contents, task, settings)
        rows = self._rows(contents, start.schema if start else None, task, settings, not is_custom)
        return replace(Problem.read(task, settings, rows, start), needs_offset=False)

    def _opened(self, contents: Contents, is_custom: bool) -> _OpenRun:
        opened = self._open
        if opened and opened.contents is contents and (opened.relay is not None) == is_custom:
            return opened
        self.close()
        problem = self._problem(contents, is_custom)
        training = problem.training_set(problem.examples)
        relay: Any = problem.settings.derivatives
        run = Run(problem, training)
        start = np.array(run.booster.ensemble().base_scores if problem.init is None else ())
        self._open = _OpenRun(run, problem, training, contents, relay, start)
        return self._open

    def _keeping(self, contents: Contents) -> _OpenRun:
        """The open booster. A set that it does not expect gets one of its own, this once."""
        if self._open is None and self.training_data is not None and contents in self._expected:
            self._opened(self.training_data, is_custom=False)
        if self._open and self.follows(contents):
            return self._open
        self.expect(contents)
        other = type(self)(self.parameters, self.model)
        other.add_metrics(self.more_metrics)
        return other._opened(contents, is_custom=False)

    def _index(self, opened: _OpenRun, contents: Contents, name: str, with_metrics: bool) -> int:
        """A user's function sees every row, but metrics and training leave out the weightless."""
        has_every_row = contents.weight is None or bool(contents.weight.all())
        opened.added_sets += contents not in opened.sets
        numbers = opened.sets.setdefault(contents, {})
        if with_metrics in numbers:
            return numbers[with_metrics]
        if has_every_row and True in numbers:
            return numbers[True]
        problem, rows = opened.problem, opened.training.examples
        is_as_trained = has_every_row if not with_metrics else opened.relay is None
        if contents is not opened.contents or not is_as_trained:
            schema = opened.training.schema
            data = self._rows(contents, schema, problem.task, problem.settings, with_metrics)
            times = time_reader(problem.task, problem.settings)
            rows = data.examples(labels=problem.classes is not None, times=times)
        numbers[with_metrics] = opened.run.evaluation.add(ValidationSet(name, rows), with_metrics)
        return numbers[with_metrics]

    def _rows(
        self, contents: Contents, schema: Any, task: Task, settings: Settings, is_weighted: bool
    ) -> Rows:
        weight = None if contents.weight is None or not is_weighted else contents.weight.copy()
        group = self.queries(contents) if task == "ranking" else None
        if task == "ranking" and group is None:
            raise ValueError("Every data set of a ranking needs its queries. Give it a group.")
        y = np.array(self.targets(contents, settings))  # a user's function may write to its own
        return contents.rows(schema, y, weight, self.offsets(contents), group)


def check_class_count(objective: str, classes: int) -> _core.TargetKind:
    """The kind of the objective's targets, if it goes with `num_class`."""
    kind = losses.traits_of(objective).targets
    if (kind == _core.TargetKind.classes) != (classes > 1):
        raise ValueError(
            f"objective={objective!r} does not go with num_class={classes}. An objective of "
            "several classes needs their number, and any other needs none."
        )
    return kind


def rounds_of(model: Model) -> int:
    """A linear model has no trees to count its rounds by."""
    return int(model.ensemble.rounds or model.attributes.get("best_round", 0))


def _differs(
    first: Mapping[str, Any], second: Mapping[str, Any], main: str, main_name: Callable[[str], str]
) -> bool:
    def values(parameters: Mapping[str, Any]) -> str:
        return repr([item for name, item in parameters.items() if main_name(name) == main])

    return values(first) != values(second)
