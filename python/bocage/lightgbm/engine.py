"""LightGBM's `train` and `cv`."""

import json
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

from bocage.callbacks import EvalResult
from bocage.io.atomic import write_atomically
from bocage.io.conversion import read_model
from bocage.native.editing import without_idle_rounds
from bocage.native.lightgbm.booster import Booster, checked
from bocage.native.lightgbm.dataset import Dataset
from bocage.native.lightgbm.learner import native_parameters, value_in, with_value
from bocage.native.loops import NativeLoop, Pupil, splits
from bocage.support.libraries import Deferred
from bocage.support.ranges import Whole

__all__ = ["CVBooster", "cv", "train"]


def train(
    params: Mapping[str, Any],
    train_set: Dataset,
    num_boost_round: int = 100,
    valid_sets: Sequence[Dataset] | Dataset | None = None,
    valid_names: Sequence[str] | str | None = None,
    feval: Any = None,
    init_model: Any = None,
    keep_training_booster: bool = False,
    callbacks: Sequence[Any] | None = None,
) -> Booster:
    """Train a model.

    Parameters
    ----------
    params : dict
        LightGBM's parameters. The objective may be a function of (raw scores, Dataset) that
        returns gradients and hessians.
    train_set : Dataset
        The training data.
    num_boost_round : int, default=100
        The number of rounds, unless the parameters give one.
    valid_sets : list of Dataset, optional
        The data sets to evaluate after each round.
    valid_names : list of str, optional
        Their names; by default "valid_0", "valid_1" and so on, and "training" for `train_set`.
    feval : callable or list of them, optional
        Further metrics, as for `Booster.eval`.
    init_model : Booster, estimator, str or path, optional
        The model to go on from.
    keep_training_booster : bool, default=False
        Keep the data and every round, so that `Booster.update` can go on.
    callbacks : list, optional
        Such as `early_stopping` and `log_evaluation`.

    Returns
    -------
    Booster
        Unless it is kept for training, it ends at its best round, or at its last with a split.
    """
    sets = [valid_sets] if isinstance(valid_sets, Dataset) else list(valid_sets or ())
    names = [valid_names] if isinstance(valid_names, str) else list(valid_names or ())
    for data in (train_set, *sets):
        checked(data).take_file_parameters({**train_set.get_params(), **params})
    parameters, objective = _training_parameters(params, num_boost_round)
    booster = _started(parameters, train_set, init_model)
    for index, data in enumerate(sets):
        if data is not train_set:
            booster.add_valid(data, names[index] if index < len(names) else f"valid_{index}")
        elif index < len(names):
            booster.set_train_data_name(names[index])

    watches_training = any(data is train_set for data in sets)
    loop = _loop([booster], objective, feval, watches_training, callbacks, is_cv=False)
    booster.best_iteration = 0
    loop.run_rounds(booster, dict(booster.params))
    booster.best_iteration = loop.best_round or 0
    booster.best_score = {}
    for data_name, metric, value, _ in loop.results:
        booster.best_score.setdefault(data_name, {})[metric] = value
    if not keep_training_booster:
        booster.learner.model = without_idle_rounds(booster.part())
        booster.free_dataset()
    return booster


def _training_parameters(params: Mapping[str, Any], rounds: int) -> tuple[dict[str, Any], Any]:
    """The parameters with the number of rounds, and the objective if that is a function."""
    parameters = native_parameters(params)
    rounds = value_in(parameters, "num_iterations", rounds)
    rounds = Whole(1).check("num_boost_round", int(rounds) if isinstance(rounds, str) else rounds)
    parameters = with_value(parameters, "num_iterations", rounds)
    if (patience := value_in(parameters, "early_stopping_round")) is not None:
        parameters = with_value(parameters, "early_stopping_round", patience)
    objective = value_in(parameters, "objective", "regression")
    is_function = callable(objective)
    parameters = with_value(parameters, "objective", "none" if is_function else objective)
    return parameters, objective if is_function else None


def _started(parameters: Mapping[str, Any], train_set: Dataset, init_model: Any) -> Booster:
    booster, start = Booster(parameters, train_set), getattr(init_model, "booster_", init_model)
    if isinstance(start, str | os.PathLike):
        start = Booster(model_file=start)
    if isinstance(start, Booster):
        booster.learner.model = start.part()
    elif start is not None:
        booster.learner.model = getattr(start, "model_", None) or read_model(start)
    return booster


def _loop(
    boosters: Sequence[Booster],
    objective: Any,
    feval: Any,
    watches_training: bool,
    callbacks: Sequence[Any] | None,
    is_cv: bool,
) -> NativeLoop:
    def evaluate(booster: Booster) -> list[EvalResult]:
        of_training = booster.eval_train(feval) if watches_training else []
        return of_training + booster.eval_valid(feval)

    first = boosters[0]
    held_out = first.name_valid_sets
    sets = held_out or [first.train_data_name] * watches_training
    pupils = [
        Pupil(each.learner, partial(each.advance, fobj=objective), partial(evaluate, each), sets)
        for each in boosters
    ]
    settings = first.learner.prepare(first.train_set.contents, objective is not None)
    loop = NativeLoop(pupils, settings, settings.rounds, callbacks, is_cv)
    if loop.rule and (settings.dart or not held_out):
        reason = "DART rescales its earlier trees" if settings.dart else "no data is held out"
        warnings.warn(f"Early stopping: no effect, since {reason}.", stacklevel=3)
        loop.rule = None
    return loop


class CVBooster:
    """The boosters of `cv`'s folds. Any method of `Booster` is called on each, and gives a list.

    Parameters
    ----------
    model_file : str or path, optional
        A file of `save_model`.

    Attributes
    ----------
    boosters : list of Booster
        One for each fold.
    best_iteration : int
        The best round, counted from 1, or -1 without early stopping.
    """

    def __init__(self, model_file: str | os.PathLike[str] | None = None) -> None:
        self.boosters: list[Booster] = []
        self.best_iteration = -1
        if model_file is not None:
            self.model_from_string(Path(model_file).read_text(encoding="utf-8"))

    def __getattr__(self, name: str) -> Callable[..., list[Any]]:
        if name.startswith("_") or not callable(getattr(Booster, name, None)):
            raise AttributeError(f"A CVBooster has no attribute {name!r}. See its boosters.")

        def call_each(*args: Any, **kwargs: Any) -> list[Any]:
            return [getattr(booster, name)(*args, **kwargs) for booster in self.boosters]

        return call_each

    def model_from_string(self, model_str: str) -> Self:
        """Replace the boosters by those in what `model_to_string` wrote."""
        saved = json.loads(model_str)
        self.boosters = [Booster(model_str=text) for text in saved["boosters"]]
        self.best_iteration = saved["best_iteration"]
        return self

    def model_to_string(self, *args: Any, **kwargs: Any) -> str:
        """Write the boosters as JSON. The arguments are those of `Booster.model_to_string`."""
        texts = [each.model_to_string(*args, **kwargs) for each in self.boosters]
        return json.dumps({"boosters": texts, "best_iteration": self.best_iteration})

    def save_model(self, filename: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Self:
        """Write what `model_to_string` gives to a file."""
        write_atomically(filename, [self.model_to_string(*args, **kwargs).encode()])
        return self


def cv(
    params: Mapping[str, Any],
    train_set: Dataset,
    num_boost_round: int = 100,
    folds: Any = None,
    nfold: int = 5,
    stratified: bool = True,
    shuffle: bool = True,
    metrics: str | Sequence[str] | None = None,
    feval: Any = None,
    init_model: Any = None,
    fpreproc: Callable[..., Any] | None = None,
    seed: int = 0,
    callbacks: Sequence[Any] | None = None,
    eval_train_metric: bool = False,
    return_cvbooster: bool = False,
) -> dict[str, Any]:
    """Cross-validate, training all the folds round by round together.

    Parameters
    ----------
    params, train_set, num_boost_round, feval, init_model, callbacks
        As for `train`. Early stopping follows the folds' mean.
    folds : scikit-learn splitter or iterable of (train, test) positions, optional
        In place of the next three.
    nfold : int, default=5
        The number of folds. They are the folds that LightGBM draws, and keep queries whole.
    stratified : bool, default=True
        Keep each label's share in every fold. Turn it off for a numeric target.
    shuffle : bool, default=True
        Shuffle the rows first.
    metrics : str or list of str, optional
        In place of the metrics among the parameters.
    fpreproc : callable, optional
        Takes each fold's (training data, validation data, parameters), and returns new ones.
    seed : int, default=0
        Of the shuffle.
    eval_train_metric : bool, default=False
        Evaluate on each fold's training data too.
    return_cvbooster : bool, default=False
        Add the `CVBooster` to the result, as "cvbooster".

    Returns
    -------
    dict
        A list over the rounds for each key such as "valid l2-mean" and "valid l2-stdv".
    """
    contents = checked(train_set).take_file_parameters(params).contents
    parameters, objective = _training_parameters(params, num_boost_round)
    if metrics is not None:
        parameters = with_value(parameters, "metric", metrics)
    if folds is None and contents.group is not None:
        folds = Deferred("sklearn.model_selection").GroupKFold(nfold)
    together = CVBooster()
    for sides in splits(contents, folds, nfold, seed, shuffle, stratified):
        fold = train_set.subset(sides[0]), train_set.subset(sides[1]), dict(parameters)
        training, held_out, own = fold if fpreproc is None else fpreproc(*fold)
        booster = _started(own, training, init_model).set_train_data_name("train")
        together.boosters.append(booster.add_valid(held_out, "valid"))

    loop = _loop(together.boosters, objective, feval, eval_train_metric, callbacks, is_cv=True)
    loop.run_rounds(together, parameters)
    if loop.best_round:
        together.best_iteration = loop.best_round
        for booster in together.boosters:
            booster.best_iteration = loop.best_round
    results = loop.folds_history("{} {}-mean", "{} {}-stdv", ends_at_best=True)
    return {**results, "cvbooster": together} if return_cvbooster else results
