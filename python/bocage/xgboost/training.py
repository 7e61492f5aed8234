"""XGBoost's `train` and `cv`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

from bocage.callbacks import History
from bocage.native.loops import NativeLoop, Pupil, splits
from bocage.native.xgboost.booster import Booster, checked
from bocage.native.xgboost.learner import Parameters, native_parameters
from bocage.native.xgboost.matrix import DMatrix
from bocage.support.extras import require
from bocage.support.ranges import Whole
from bocage.xgboost.callback import EarlyStopping, EvaluationMonitor

__all__ = ["cv", "train"]

Evals = Sequence[tuple[DMatrix, str]]


def train(
    params: Parameters,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    evals: Evals | None = None,
    obj: Callable[..., Any] | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    evals_result: History | None = None,
    verbose_eval: bool | int | None = True,
    xgb_model: Any = None,
    callbacks: Sequence[Any] | None = None,
    custom_metric: Any = None,
) -> Booster:
    """Train a model.

    Parameters
    ----------
    params : dict or list of pairs
        XGBoost's parameters.
    dtrain : DMatrix
        The training data.
    num_boost_round : int, default=10
        The number of rounds.
    evals : list of (DMatrix, str), optional
        The data sets to evaluate after each round, with their names.
    obj : callable, optional
        A function of (raw scores, DMatrix) that returns gradients and hessians.
    maximize : bool, optional
        Whether early stopping looks for the highest value. By default, the metric says.
    early_stopping_rounds : int, optional
        Stop after this many rounds in which the last metric on the last set has not improved.
    evals_result : dict, optional
        Is given each metric after each round: ``[data set][metric][round]``.
    verbose_eval : bool or int, default=True
        Print the metrics after every round, or every this many.
    xgb_model : Booster, estimator, str, path or bytearray, optional
        The model to go on from.
    callbacks : list of TrainingCallback, optional
        Run around each round.
    custom_metric : callable, optional
        A function of (predictions, DMatrix) that returns (name, value), and is given raw scores
        if there is an `obj`; or a metric or scorer of scikit-learn's.

    Returns
    -------
    Booster
        With every round, also after early stopping. `best_iteration` tells the best.
    """
    evals = list(evals or ())
    start = xgb_model.get_booster() if hasattr(xgb_model, "get_booster") else xgb_model
    booster = Booster(params, [dtrain, *(data for data, _ in evals)], start)
    if booster.learner.refreshes:
        if obj or evals or callbacks:
            raise ValueError("process_type='update' takes no obj, evals or callbacks.")
        return booster.refreshed(dtrain, num_boost_round)
    added = _with_callbacks(
        callbacks, evals and verbose_eval, False, early_stopping_rounds, maximize
    )
    loop = _loop([Fold(booster, dtrain, evals)], num_boost_round, obj, custom_metric, added, False)
    booster = loop.run_rounds(booster, {})
    if evals_result is not None:
        evals_result.update(loop.history)
    if loop.rule and loop.rule.save_best and loop.best_round:
        attributes, booster = booster.attributes(), booster[: loop.best_round]
        booster.set_attr(**attributes)
    booster.adopt(booster.model_)  # which after no rounds is the starting score
    return booster.reset()


@dataclass(eq=False)
class Fold:
    """A booster with its data. In `cv`, callbacks find these in ``model.cvfolds``."""

    bst: Booster
    dtrain: DMatrix
    watchlist: Evals

    @property
    def dtest(self) -> DMatrix:
        return self.watchlist[-1][0]


class Folds:
    """What callbacks are given as the model in `cv`."""

    def __init__(self, cvfolds: list[Fold]) -> None:
        self.cvfolds = cvfolds

    def set_param(self, *args: Any) -> None:
        for fold in self.cvfolds:
            fold.bst.set_param(*args)

    def set_attr(self, **kwargs: Any) -> None:
        for fold in self.cvfolds:
            fold.bst.set_attr(**kwargs)

    def __getattr__(self, name: str) -> Any:
        if name not in ("attr", "best_iteration", "best_score", "num_boosted_rounds"):
            raise AttributeError(f"The folds together have no {name!r}. Each of cvfolds has a bst.")
        return getattr(self.cvfolds[0].bst, name)


def _with_callbacks(
    callbacks: Sequence[Any] | None,
    verbose_eval: Any,
    show_stdv: bool,
    patience: int | None,
    maximize: bool | None,
) -> list[Any]:
    added = list(callbacks or ())
    if verbose_eval:
        added.append(EvaluationMonitor(period=int(verbose_eval), show_stdv=show_stdv))
    if patience:
        added.append(EarlyStopping(rounds=patience, maximize=maximize))
    return added


def _loop(
    folds: Sequence[Fold],
    rounds: int,
    objective: Any,
    metric: Any,
    callbacks: list[Any],
    is_cv: bool,
) -> NativeLoop:
    def note_best(best_round: int, score: float) -> None:
        for fold in folds:
            fold.bst.set_attr(best_iteration=best_round - 1, best_score=score)

    pupils = []
    for fold in folds:
        booster, names = fold.bst, [name for _, name in fold.watchlist]
        booster.forget_best()
        advance = partial(booster.advance, fold.dtrain, fobj=objective)
        evaluate = partial(booster.results, fold.watchlist, metric, objective is not None)
        pupils.append(Pupil(booster.learner, advance, evaluate, names))
    settings = folds[0].bst.learner.prepare(folds[0].dtrain.contents, objective is not None)
    rounds = Whole(0).check("num_boost_round", rounds)
    return NativeLoop(pupils, settings, rounds, callbacks, is_cv, note_best)


def cv(
    params: Parameters,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    nfold: int = 3,
    stratified: bool = False,
    folds: Any = None,
    metrics: Sequence[str] | str = (),
    obj: Callable[..., Any] | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    fpreproc: Callable[..., Any] | None = None,
    as_pandas: bool = True,
    verbose_eval: bool | int | None = None,
    show_stdv: bool = True,
    seed: int = 0,
    callbacks: Sequence[Any] | None = None,
    shuffle: bool = True,
    custom_metric: Any = None,
) -> Any:
    """Cross-validate, training all the folds round by round together.

    Parameters
    ----------
    params, dtrain, num_boost_round, obj, maximize, callbacks, custom_metric
        As for `train`.
    nfold : int, default=3
        The number of folds. They are the folds that XGBoost draws, and keep queries whole.
    stratified : bool, default=False
        Keep each label's share in every fold.
    folds : scikit-learn splitter or list of (train, test) positions, optional
        In place of those two.
    metrics : str or list of str, optional
        In place of the metrics among the parameters.
    early_stopping_rounds : int, optional
        Stop after this many rounds in which the last metric's mean has not improved. The result
        then ends at the best round.
    fpreproc : callable, optional
        Takes each fold's (training data, test data, parameters), and returns new ones.
    as_pandas : bool, default=True
        Return a frame, if pandas is installed, and not a dict.
    verbose_eval : bool or int, optional
        Print the metrics after every round, or every this many.
    show_stdv : bool, default=True
        Print their standard deviations too.
    seed : int, default=0
        Of the shuffle.
    shuffle : bool, default=True
        Shuffle the rows first. Stratified folds always are.

    Returns
    -------
    pandas.DataFrame or dict
        A row for each round, and columns such as "test-rmse-mean" and "test-rmse-std".
    """
    parameters = native_parameters(params) | native_parameters({"eval_metric": metrics or None})
    contents, packs = checked(dtrain).contents, []
    for sides in splits(contents, folds, nfold, seed, shuffle or stratified, stratified):
        fold = dtrain.slice(sides[0]), dtrain.slice(sides[1]), dict(parameters)
        training, held_out, own = fold if fpreproc is None else fpreproc(*fold)
        watchlist = [(training, "train"), (held_out, "test")]
        packs.append(Fold(Booster(own, [training, held_out]), training, watchlist))

    added = _with_callbacks(callbacks, verbose_eval, show_stdv, early_stopping_rounds, maximize)
    loop = _loop(packs, num_boost_round, obj, custom_metric, added, is_cv=True)
    loop.run_rounds(Folds(packs), {})
    has_stopped = loop.patience is not None and loop.patience.is_spent
    results = loop.folds_history("{}-{}-mean", "{}-{}-std", ends_at_best=has_stopped)
    if as_pandas and find_spec("pandas"):
        return require("pandas", extra="plot").DataFrame(results)
    return results
