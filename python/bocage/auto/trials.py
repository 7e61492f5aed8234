"""Quick fits that tell how good each candidate is, and for how many rounds."""

import copy
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from time import monotonic
from typing import Self

import numpy as np

from bocage import _core
from bocage.auto import recipe
from bocage.auto.budget import Budget
from bocage.auto.combinations import choose_combinations
from bocage.auto.recipe import Candidate, Effort, Readings, Statistics
from bocage.auto.statistics import Combination, Encoder
from bocage.callbacks import History
from bocage.data.targets import Examples
from bocage.training import losses
from bocage.training.boosting.evaluation import ValidationSet
from bocage.training.boosting.objective import loss_config
from bocage.training.boosting.problem import TrainingSet
from bocage.training.boosting.run import Run
from bocage.training.boosting.settings import Settings
from bocage.training.boosting.stopping import Clock
from bocage.training.boosting.trainer import Trainer

_SET_NAME = "validation"
#: Unlike the other losses, these are not 0 for perfect predictions, but grow with the targets.
_LIKELIHOODS = ("poisson", "poisson_likelihood", "gamma", "tweedie", "aft")
_METRICS_OF_ORDER = losses.CURVE_METRICS | {"concordance"}


@dataclass(frozen=True, eq=False)
class Trial:
    """What one candidate did on the held-out rows."""

    candidate: Candidate
    rate: float
    rounds: int
    ensembles: list[_core.Ensemble]  # by split
    scores: list[np.ndarray]  # raw, after `rounds` rounds: (outputs, rows) for each split
    start_scores: list[np.ndarray]
    link: tuple[_core.Link, float]
    history: History
    round_seconds: float  # for each training row
    was_cut_short: bool  # by the time limit, while still improving
    is_retentive: bool = False  # past the best round for fresh rows, so it must go no further


def abstention(like: Trial) -> Trial:
    """The model of no trees."""
    plain = Candidate(recipe.SMALL)
    return replace(like, candidate=plain, rounds=0, scores=like.start_scores, was_cut_short=False)


def _log_targets(rows: Examples) -> np.ndarray:
    """By output. For a time between two bounds, the middle of their logs."""
    logs = np.log(np.clip(rows.y.T, np.finfo(float).tiny, np.finfo(float).max))
    return logs.mean(axis=0) if rows.time_form else logs


def run_of(
    encoder: Encoder,
    training: TrainingSet,
    settings: Settings,
    shape: recipe.Shape,
    sets: Sequence[ValidationSet] = (),
) -> Run:
    """A booster with trees of `shape`."""
    rows, hessian = len(training.examples), encoder.derivatives.row_hessian
    settings = recipe.shaped(settings, shape, rows, training.schema.features, hessian)
    if encoder.problem.classes is not None:
        settings = replace(settings, max_step=recipe.LARGEST_CLASS_STEP)
    return Run(replace(encoder.problem, settings=settings), training, sets)


class TrialRunner:
    """The splits, ready for training, and the measure by which trials are compared."""

    def __init__(
        self,
        encoders: Sequence[Encoder],
        held_out: Sequence[Examples],
        most: Statistics,
        effort: Effort,
        budget: Budget,
    ) -> None:
        self.encoders, self._effort, self._budget = encoders, effort, budget
        problem, training = self.encoders[0].problem, self.encoders[0].training
        self._settings = settings = problem.settings
        self._hold_out(held_out)
        self._is_ranking = problem.task == "ranking"  # where shrinking the scores changes nothing
        self.readings = reduce(operator.or_, (each.readings for each in encoders))
        self._combinations: dict[Statistics, list[list[Combination]]] = {}
        for statistics in list(Statistics)[: most + 1]:
            # Each split chooses for itself, so its held-out targets have no say.
            chosen = [choose_combinations(encoder, statistics) for encoder in encoders]
            if chosen not in self._combinations.values():
                self._combinations[statistics] = chosen
        self._training_sets: dict[tuple[Statistics, Readings], list[TrainingSet]] = {}
        loss = loss_config(problem, training)
        name = str(settings.metrics or losses.default_metric(loss))
        self.metric, *_ = losses.parse_metric(name, loss)
        self._is_likelihood = losses.metric_name(name) in _LIKELIHOODS
        self._ignores_scale = self._is_ranking or losses.metric_name(name) in _METRICS_OF_ORDER

    def judging_by(self, held_out: Sequence[Examples]) -> Self:
        """A runner with the same training sets."""
        runner = copy.copy(self)
        runner._hold_out(held_out)
        return runner

    def on_own_rows(self, trial: Trial) -> Trial:
        """Another runner's trial, whose held-out rows began with this one's."""

        def cut(by_split: list[np.ndarray]) -> list[np.ndarray]:
            both = zip(by_split, self._held_out, strict=True)
            return [scores[:, : len(rows)].copy() for scores, rows in both]

        return replace(trial, scores=cut(trial.scores), start_scores=cut(trial.start_scores))

    @property
    def statistics(self) -> list[Statistics]:
        """The choices that differ on this table."""
        return list(self._combinations)

    def run(self, candidates: list[Candidate], rate: float, until: float) -> list[Trial]:
        """Try them side by side, by the share `until` of the time limit."""
        for each in candidates:
            self.training_sets(each)  # here, so that no two threads make the same
        rounds = len(candidates) * self._effort.most_trial_rounds
        return self._budget.map(partial(self._trial, rate), candidates, until, rounds)

    def training_sets(self, candidate: Candidate) -> list[TrainingSet]:
        """One for each split, with the candidate's features."""
        key = candidate.statistics, candidate.readings
        if key not in self._training_sets:
            chosen = zip(self.encoders, self._combinations[candidate.statistics], strict=True)
            self._training_sets[key] = [
                encoder.with_features(combinations, candidate.readings, self._settings.seed)
                for encoder, combinations in chosen
            ]
        return self._training_sets[key]

    def clearly_beats(self, trials: Sequence[Trial], others: Sequence[Trial]) -> bool:
        """As averages: by more than the standard error over the splits, and more than a trifle."""
        gains = self._gains(trials, over=others)
        splits, deviations = len(gains), gains - gains.mean()
        error = math.hypot(*deviations) / math.sqrt(splits * (splits - 1)) if splits > 1 else 0.0
        return bool(gains.mean() > max(error, recipe.TRIFLE * self.shortfall(*others)))

    def with_abstention(self, trials: list[Trial]) -> list[Trial]:
        """The trials, and a model of no trees: a vote for it shrinks the others.

        It comes last, so that it loses ties. A metric such as AUC cannot see the harm of shrinking,
        and would give it every vote that no trial has a use for.
        """
        return trials if self._ignores_scale else [*trials, abstention(trials[0])]

    def score(self, *trials: Trial) -> float:
        """The metric of the trials' average, as a mean over the splits."""
        return float(self._scores_by_split(trials).mean())

    def agreement(self, *trials: Trial) -> float:
        """From 0 to 1: how well the splits agree that the trials' average beats no trees."""
        if self._is_ranking:
            return 1.0
        gains = self._gains(trials, over=[abstention(trials[0])])
        return max(0.0, float(gains.sum() / np.abs(gains).sum())) if gains.any() else 0.0

    def loss(self, *trials: Trial) -> float:
        """The score, signed so that lower is better."""
        return -self.score(*trials) if self.metric.higher_is_better else self.score(*trials)

    def shortfall(self, *trials: Trial) -> float:
        """How far the score is from that of perfect predictions."""
        perfect = 1.0 if self.metric.higher_is_better else 0.0
        if self._is_likelihood:
            perfect = self.score(self._oracle(trials[0]))
        return abs(self.score(*trials) - perfect)

    def _oracle(self, like: Trial) -> Trial:
        """A trial that predicts the held-out targets themselves."""
        scores = [
            _log_targets(rows) + np.zeros_like(own)
            for rows, own in zip(self._held_out, like.scores, strict=True)
        ]
        return replace(like, scores=scores, link=(_core.Link.exp, 1.0))

    def _gains(self, trials: Sequence[Trial], over: Sequence[Trial]) -> np.ndarray:
        """For each split, by how much the first average is better than the second."""
        rises = self._scores_by_split(trials) - self._scores_by_split(over)
        return rises if self.metric.higher_is_better else -rises

    def _hold_out(self, held_out: Sequence[Examples]) -> None:
        self._held_out = [rows.with_class_weight(self._settings.class_weight) for rows in held_out]
        self._targets = [rows.targets(self.encoders[0].problem.classes) for rows in self._held_out]

    def _scores_by_split(self, trials: Sequence[Trial]) -> np.ndarray:
        averages = (np.mean(each, axis=0) for each in zip(*(t.scores for t in trials), strict=True))
        return np.array(
            [
                _core.evaluate_metric(self.metric.config, targets, scores, *trials[0].link)
                for targets, scores in zip(self._targets, averages, strict=True)
            ]
        )

    def _trial(self, rate: float, candidate: Candidate, threads: int, clock: Clock) -> Trial:
        patience = self._settings.patience or self._effort.patience
        settings = replace(
            self._settings,
            learning_rate=rate,
            rounds=self._effort.most_trial_rounds,
            patience=patience,
            threads=threads,
            verbose=0,
        )
        training_sets = self.training_sets(candidate)
        runs = [
            run_of(encoder, training, settings, candidate.shape, [ValidationSet(_SET_NAME, rows)])
            for encoder, training, rows in zip(
                self.encoders, training_sets, self._held_out, strict=True
            )
        ]
        start_scores = [run.booster.scores(1) for run in runs]
        trainer, started = Trainer(runs, settings, clock), monotonic()
        trainer.run()
        rows_done = runs[0].rounds * sum(len(training.examples) for training in training_sets)
        round_seconds = (monotonic() - started) / rows_done

        models = trainer.models()
        ensemble = models[0].ensemble
        scores = [each.copy() for each in start_scores]
        for model, rows, sums in zip(models, self._held_out, scores, strict=True):
            table = model.schema.table(rows.X)
            _core.Predictor(model.ensemble).add_trees(table, (0, ensemble.rounds), sums, threads)
        return Trial(
            candidate,
            rate,
            ensemble.rounds,
            [model.ensemble for model in models],
            scores,
            start_scores,
            (ensemble.link, ensemble.link_scale),
            trainer.history,
            round_seconds,
            runs[0].rounds < min(settings.rounds, ensemble.rounds + patience),
        )
