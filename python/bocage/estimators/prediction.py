"""The prediction methods of every estimator. They read only ``model_`` and ``n_jobs``.

A call reads ``model_`` once, since another thread may fit the estimator again meanwhile.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bocage import _core
from bocage.data.targets import read_offsets
from bocage.docstrings import filled_from
from bocage.estimators.class_answers import class_probabilities, likeliest_labels
from bocage.model import REPLACED_BY_OFFSET, Model
from bocage.nodes import NODE_NUMBERS, numbered_trees
from bocage.threads import resolve_threads

Floats: TypeAlias = NDArray[np.float64]
Rounds: TypeAlias = int | tuple[int, int] | None

_RAW = _core.Answer.raw
_LINKED = _core.Answer.linked
_PROBABILITIES = _core.Answer.probabilities

PREDICTION_PARAMETERS = {
    "X": """\
X : array, data frame, sparse matrix or dict
    The rows, with the features seen in ``fit``. A dict of values by name is one row.""",
    "offset": """\
offset : float, or array of shape (rows,) or (rows, outputs), optional
    Added to the raw score. Required if ``fit`` was given ``offset``.""",
    "rounds": """\
rounds : int or (int, int), optional
    Use only the first ``rounds`` rounds, or those from ``first`` up to but not including
    ``stop``. A forest has one tree a round. The base score always counts.""",
}
with_parameters = filled_from(PREDICTION_PARAMETERS)

# Kept beside the models and not in them, so that predicting never changes what is pickled.
_predictors: WeakKeyDictionary[Model, _core.Predictor] = WeakKeyDictionary()


def predictor_of(model: Model) -> _core.Predictor:
    """Return the model's predictor, which is made on first use and shared between threads."""
    try:
        return _predictors[model]
    except KeyError:
        return _predictors.setdefault(model, _core.Predictor(model.ensemble))


def round_range(rounds: Rounds, total: int) -> tuple[int, int]:
    """Read the ``rounds`` argument as the first round and the one after the last."""
    if rounds is None:
        return 0, total
    match rounds if isinstance(rounds, tuple | list) else (0, rounds):
        case (int() | np.integer() as first, int() | np.integer() as stop):
            if 0 <= first <= stop <= total:
                return int(first), int(stop)
    raise ValueError(
        f"rounds is {rounds!r}, but the model has {total} rounds. Pass a whole number up to "
        f"{total}, or a pair (first, stop) with 0 <= first <= stop <= {total}."
    )


def _offsets(model: Model, offset: ArrayLike | None, X: Any) -> Floats | None:
    if offset is not None:
        offsets = read_offsets(offset, X, model.ensemble.outputs).T
        replaced = model.attributes.get(REPLACED_BY_OFFSET)
        return offsets if replaced is None else offsets - np.reshape(replaced, (-1, 1))
    if model.needs_offset:
        raise ValueError(
            "This model was fitted with an offset, so its predictions mean nothing without one. "
            "Pass offset=..., or offset=0 if you want none."
        )
    return None


def _one_column_flat(answers: Floats) -> Floats:
    return answers.ravel() if answers.shape[1] == 1 else answers


class ModelUser:
    """What the mixins that use a fitted model need from their estimator."""

    model_: Model
    n_jobs: int | None

    if TYPE_CHECKING:

        def _fitted_model(self) -> Model: ...

    def _threads(self) -> int:
        return resolve_threads(self.n_jobs)


class Prediction(ModelUser):
    """What regressors, rankers and classifiers share."""

    @with_parameters
    def apply(self, X: Any, *, rounds: Rounds = None) -> NDArray[np.int32]:
        """Find the leaf that each row reaches in each tree.

        Parameters
        ----------
        {X}
        {rounds}

        Returns
        -------
        ndarray of shape (rows, trees)
            Node numbers, as in ``trees_to_dataframe``. A converted model keeps its source's.
        """
        model = self._fitted_model()
        leaves, first_tree = self._leaf_positions(model, X, rounds)
        if NODE_NUMBERS in model.attributes:
            trees = islice(numbered_trees(model), first_tree, None)
            for column, (_, numbers) in zip(leaves.T, trees, strict=False):
                if numbers is not None:
                    column[:] = numbers[column]
        return leaves

    def _leaf_positions(
        self, model: Model, X: Any, rounds: Rounds
    ) -> tuple[NDArray[np.int32], int]:
        """Each row's leaf in each tree of `rounds`, and the index of the first of those trees."""
        predictor = predictor_of(model)
        span = round_range(rounds, predictor.rounds)
        leaves = predictor.find_leaves(model.schema.table(X), span, self._threads())
        return leaves, span[0] * model.ensemble.trees_per_round

    def _raw_scores(self, X: Any, offset: ArrayLike | None = None, rounds: Rounds = None) -> Floats:
        """Scores before the link: (rows,) for one output, else (rows, outputs)."""
        return _one_column_flat(self._answers(self._fitted_model(), X, offset, rounds, _RAW))

    def _linked_scores(
        self, X: Any, offset: ArrayLike | None = None, rounds: Rounds = None
    ) -> Floats:
        """Scores after the link: for two boosted classes, the second's probability."""
        return _one_column_flat(self._answers(self._fitted_model(), X, offset, rounds, _LINKED))

    def _answers(
        self, model: Model, X: Any, offset: ArrayLike | None, rounds: Rounds, answer: _core.Answer
    ) -> Floats:
        predictor, schema = predictor_of(model), model.schema
        if type(X) is np.ndarray and offset is None and rounds is None:
            is_plain = not (schema.encoded or model.needs_offset) and schema.missing_value is None
            if is_plain and (answers := predictor.predict_row(X, answer)) is not None:
                return answers
        span = round_range(rounds, predictor.rounds)
        table = schema.table(X)
        threads = 1 if table.rows == 1 else self._threads()
        return predictor.predict(table, span, answer, _offsets(model, offset, X), threads)

    def _stages(
        self, model: Model, X: Any, offset: ArrayLike | None, answer: _core.Answer
    ) -> Iterator[Floats]:
        """Yield the answers after each round, adding that round's trees to a running sum."""
        predictor, threads = predictor_of(model), self._threads()
        table = model.schema.table(X)
        offsets = _offsets(model, offset, X)
        start = np.ascontiguousarray(predictor.predict(table, (0, 0), _RAW, offsets, threads).T)
        average = model.ensemble.average
        sums = np.zeros_like(start) if average else start
        if predictor.rounds == 0:  # a linear model has one stage
            yield predictor.answers_from(start, answer)
        for done in range(1, predictor.rounds + 1):
            predictor.add_trees(table, (done - 1, done), sums, threads)
            yield predictor.answers_from(start + sums / done if average else sums, answer)


class RegressorPrediction(Prediction):
    """Predictions of regressors and rankers."""

    @with_parameters
    def predict(self, X: Any, *, offset: ArrayLike | None = None, rounds: Rounds = None) -> Floats:
        """Predict each row's target or, for a ranker, its score.

        Parameters
        ----------
        {X}
        {offset}
        {rounds}

        Returns
        -------
        ndarray of shape (rows,) or (rows, outputs)
            The predictions.
        """
        return _one_column_flat(self._answers(self._fitted_model(), X, offset, rounds, _LINKED))

    @with_parameters
    def staged_predict(self, X: Any, *, offset: ArrayLike | None = None) -> Iterator[Floats]:
        """Predict after each round in turn.

        Parameters
        ----------
        {X}
        {offset}

        Yields
        ------
        ndarray of shape (rows,) or (rows, outputs)
            What ``predict`` gives for the rounds so far.
        """
        yield from map(_one_column_flat, self._stages(self._fitted_model(), X, offset, _LINKED))


class ClassifierPrediction(Prediction):
    """Predictions of classifiers, whose linked scores are class probabilities."""

    @with_parameters
    def predict(
        self, X: Any, *, offset: ArrayLike | None = None, rounds: Rounds = None
    ) -> NDArray[Any]:
        """Predict each row's most likely class.

        Parameters
        ----------
        {X}
        {offset}
        {rounds}

        Returns
        -------
        ndarray of shape (rows,) or (rows, targets)
            Labels from ``classes_``.
        """
        model = self._fitted_model()
        answers = self._answers(model, X, offset, rounds, _PROBABILITIES)
        return likeliest_labels(model.classes, answers)

    @with_parameters
    def predict_proba(
        self, X: Any, *, offset: ArrayLike | None = None, rounds: Rounds = None
    ) -> Any:
        """Predict the probability of each class.

        Parameters
        ----------
        {X}
        {offset}
        {rounds}

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of ``classes_``. With several targets, a forest gives a list of such
            arrays, and a booster gives one column for each label.
        """
        model = self._fitted_model()
        answers = self._answers(model, X, offset, rounds, _PROBABILITIES)
        return class_probabilities(model.classes, answers)

    @with_parameters
    def predict_log_proba(
        self, X: Any, *, offset: ArrayLike | None = None, rounds: Rounds = None
    ) -> Any:
        """Predict the logarithm of each class's probability.

        Parameters
        ----------
        {X}
        {offset}
        {rounds}

        Returns
        -------
        ndarray of shape (rows, classes)
            Laid out as by ``predict_proba``. A probability of 0 gives minus infinity.
        """
        found = ClassifierPrediction.predict_proba(self, X, offset=offset, rounds=rounds)
        with np.errstate(divide="ignore"):
            return [np.log(part) for part in found] if isinstance(found, list) else np.log(found)

    @with_parameters
    def staged_predict(self, X: Any, *, offset: ArrayLike | None = None) -> Iterator[NDArray[Any]]:
        """Predict classes after each round in turn.

        Parameters
        ----------
        {X}
        {offset}

        Yields
        ------
        ndarray of shape (rows,) or (rows, targets)
            What ``predict`` gives for the rounds so far.
        """
        model = self._fitted_model()
        for answers in self._stages(model, X, offset, _PROBABILITIES):
            yield likeliest_labels(model.classes, answers)

    @with_parameters
    def staged_predict_proba(self, X: Any, *, offset: ArrayLike | None = None) -> Iterator[Any]:
        """Predict probabilities after each round in turn.

        Parameters
        ----------
        {X}
        {offset}

        Yields
        ------
        ndarray of shape (rows, classes)
            What ``predict_proba`` gives for the rounds so far.
        """
        model = self._fitted_model()
        for answers in self._stages(model, X, offset, _PROBABILITIES):
            yield class_probabilities(model.classes, answers)


class ScoringClassifierPrediction(ClassifierPrediction):
    """Predictions of boosted classifiers, which have a score behind each probability."""

    @with_parameters
    def decision_function(
        self, X: Any, *, offset: ArrayLike | None = None, rounds: Rounds = None
    ) -> Floats:
        """Compute the raw scores, from which the link makes probabilities.

        Parameters
        ----------
        {X}
        {offset}
        {rounds}

        Returns
        -------
        ndarray of shape (rows,) or (rows, classes)
            With two classes, one score, which is positive where the second is the more likely.
        """
        return self._raw_scores(X, offset, rounds)

    @with_parameters
    def staged_decision_function(
        self, X: Any, *, offset: ArrayLike | None = None
    ) -> Iterator[Floats]:
        """Compute raw scores after each round in turn.

        Parameters
        ----------
        {X}
        {offset}

        Yields
        ------
        ndarray of shape (rows,) or (rows, classes)
            What ``decision_function`` gives for the rounds so far.
        """
        yield from map(_one_column_flat, self._stages(self._fitted_model(), X, offset, _RAW))
