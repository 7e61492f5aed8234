"""Cross-validation that stops early on the folds' mean."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bocage.data import take_rows
from bocage.data.dataset import as_rows
from bocage.data.rows import Rows
from bocage.estimators.auto import AutoBoosted
from bocage.estimators.base import with_model
from bocage.estimators.boosted import Boosted
from bocage.estimators.tasks import task_of
from bocage.training.boosting.evaluation import ValidationSet
from bocage.training.boosting.holdout import Split, divide, folds
from bocage.training.boosting.problem import Problem
from bocage.training.boosting.run import Run
from bocage.training.boosting.stopping import Clock
from bocage.training.boosting.trainer import Audience, Trainer

_SET_NAME = "valid"


@dataclass(frozen=True, eq=False)
class CVResult:
    """What `cv` found.

    Attributes
    ----------
    scores : dict of ndarray of shape (folds,)
        By metric, its value on each fold at the best round.
    history : dict of ndarray of shape (rounds,)
        By metric, its mean over the folds after each round.
    best_iteration : int
        The number of rounds in each model. Without early stopping, all of them.
    predictions : ndarray of shape (rows,) or (rows, outputs)
        For each row, what the model that did not see it predicts; for a classifier, the
        probabilities. The mean if several folds hold the row out, and NaN if none does.
    models : list of estimators
        The fitted model of each fold.
    """

    scores: dict[str, np.ndarray]
    history: dict[str, np.ndarray]
    best_iteration: int
    predictions: np.ndarray
    models: list[Any]


def cv(
    model: Any = None,
    X: Any = None,
    y: ArrayLike | None = None,
    cv: Any = 5,
    *,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    qid: ArrayLike | None = None,
    group: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    callbacks: list[Any] | None = None,
    **peer_arguments: Any,
) -> CVResult:
    """Cross-validate a booster, training all its folds round by round together.

    Early stopping follows the mean of the folds' metrics, so every model has the same number of
    rounds, and that number suits a final fit on all rows.

    Parameters
    ----------
    model : LGBM, XGB or GBDT estimator
        Gives the parameters, the metrics and the early stopping. It is not changed.
    X : array, data frame, sparse matrix or Dataset
        The features. A Dataset keeps each fold's bins for the next call.
    y : array of shape (rows,) or (rows, targets)
        The targets. Leave it out with a Dataset.
    cv : int, scikit-learn splitter or list of (train, test) positions, default=5
        A number of folds shuffles the rows by the model's `random_state`. It keeps groups and
        queries whole or, failing those, keeps each class's share.
    sample_weight, offset, qid, group : array, optional
        As in the model's ``fit``.
    groups : array of shape (rows,), optional
        Passed to the splitter.
    callbacks : list, optional
        They see the folds' mean, as the data set "valid".
    **peer_arguments
        Refused, with a message that shows what to write for the peers' ``cv``.

    Returns
    -------
    CVResult
        Its ``scores``, ``history``, ``best_iteration``, ``predictions`` and ``models``.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> import bocage
    >>> model = bocage.LGBMRegressor(n_estimators=1000, early_stopping_rounds=20)
    >>> result = bocage.cv(model, *load_diabetes(return_X_y=True))
    >>> result.predictions.shape, len(result.scores["l2"])
    ((442,), 5)
    """
    if peer_arguments or not isinstance(model, Boosted) or isinstance(model, AutoBoosted):
        got = f"the argument {next(iter(peer_arguments))!r}" if peer_arguments else repr(model)
        raise TypeError(
            f"bocage.cv takes an LGBM, XGB or GBDT estimator and its data; got {got}. Write\n"
            "    model = bocage.LGBMRegressor(**params, early_stopping_rounds=50)\n"
            "    result = bocage.cv(model, X, y, cv=5)\n"
            "For other estimators, use scikit-learn's cross_validate."
        )
    settings = model.estimator_family.settings(vars(model), callbacks)
    settings.warn_if_chosen(["validation"], "in cv, whose folds are the validation data")
    data = as_rows(X, y, sample_weight=sample_weight, offset=offset, qid=qid, group=group)
    if not data.holds_features:
        raise ValueError("cv needs the rows in memory. With batches, set validation=0.1 and fit.")
    clock = Clock(settings.time_limit)
    problem = Problem.read(task_of(model), settings, data)

    splits, runs = folds(problem, cv, groups), []
    for split in splits:
        rows, held_out = divide(problem, split, "cv")
        runs.append(Run(problem, problem.training_set(rows), [ValidationSet(_SET_NAME, held_out)]))
    trainer = Trainer(
        runs, problem.settings, clock, Audience(model.get_params, partial(with_model, model))
    )
    trainer.run()

    models = [
        with_model(model, run.finished(each))
        for run, each in zip(runs, trainer.models(), strict=True)
    ]
    history = trainer.history.get(_SET_NAME, {})
    return CVResult(
        {
            name: np.array([each.best_score_[_SET_NAME][name] for each in models])
            for name in history
        },
        {name: np.array(means) for name, means in history.items()},
        models[0].best_iteration_,
        _out_of_fold(models, splits, problem.data),
        models,
    )


def _out_of_fold(models: list[Any], splits: list[Split], data: Rows) -> np.ndarray:
    answers = []
    for model, (_, rows) in zip(models, splits, strict=True):
        predict = getattr(model, "predict_proba", model.predict)
        offset = data.offset if np.ndim(data.offset) == 0 else np.asarray(data.offset)[rows]
        answers.append(predict(take_rows(data.X, rows), offset=offset))
    positions = np.concatenate([rows for _, rows in splits])
    totals = np.zeros((data.X.shape[0], *answers[0].shape[1:]))
    np.add.at(totals, positions, np.concatenate(answers))
    counts = np.bincount(positions, minlength=len(totals))
    means: np.ndarray = (totals.T / np.where(counts, counts, np.nan)).T
    return means
