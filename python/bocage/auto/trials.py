"""Quick fits that tell how good each candidate is, and for how many rounds."""

import functools
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import monotonic

import numpy as np

from bocage import _core
from bocage.auto import recipe
from bocage.auto.budget import Budget
from bocage.auto.combinations import choose_combinations
from bocage.auto.recipe import Candidate, Readings, Statistics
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
#: Of the time limit, the share by which each pass of trials must end.
_DEADLINES = {"first": 0.25, "finer": 0.35, "beyond": 0.5}


@dataclass(frozen=True, eq=False)
class Trial:
    """What one candidate did on the held-out rows."""

    candidate: Candidate
    rate: float
    rounds: int
    scores: list[np.ndarray]  # raw, after `rounds` rounds: (outputs, rows) for each split
    start_scores: list[np.ndarray]
    link: tuple[_core.Link, float]
    history: History
    round_seconds: float  # for each training row
    was_cut_short: bool  # by the time limit, while still improving


def _abstention(like: Trial) -> Trial:
    plain = Candidate(recipe.SMALL)
    return replace(like, candidate=plain, rounds=0, scores=like.start_scores, was_cut_short=False)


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
        self, encoders: Sequence[Encoder], held_out: Sequence[Examples], most: Statistics
    ) -> None:
        self._encoders = encoders
        problem, training = self._encoders[0].problem, self._encoders[0].training
        self._settings = settings = problem.settings
        self._held_out = [rows.with_class_weight(settings.class_weight) for rows in held_out]
        self._is_ranking = problem.task == "ranking"  # where shrinking the scores changes nothing
        self._targets = [rows.targets(problem.classes) for rows in self._held_out]
        self._readings = functools.reduce(operator.or_, (each.readings for each in encoders))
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

    def compete(self, budget: Budget) -> list[Trial]:
        """Try small and medium trees, and then go on in the direction that wins."""
        shapes, training = recipe.FIRST_SHAPES, self._encoders[0].training
        first = [
            Candidate(shape, each, self._readings)
            for each in self._combinations
            for shape in shapes
        ]
        rate = recipe.first_trial_rate(len(training.examples))
        trials = self._try(budget, first, rate, _DEADLINES["first"])
        best = min(trials, key=self.loss)
        finer = recipe.finer_trial_rate(rate, best.rounds)
        if finer and not best.was_cut_short and budget.seconds_until(_DEADLINES["first"] / 2) > 0:
            trials = self._try(budget, first, finer, _DEADLINES["finer"])
            best = min(trials, key=self.loss)
        if budget.seconds_until(_DEADLINES["first"]) > 0 and not best.was_cut_short:
            trials = self._without_idle_readings(budget, trials)
            best = min(trials, key=self.loss)
            further = recipe.shapes_beyond(
                best.candidate.shape, best.rounds, training.schema.features
            )
            beyond = [replace(best.candidate, shape=shape) for shape in further]
            trials += self._try(budget, beyond, best.rate, _DEADLINES["beyond"])
        return trials

    def _without_idle_readings(self, budget: Budget, trials: list[Trial]) -> list[Trial]:
        """The trials, made again without dates or words if those do not clearly help the best."""
        best, until = min(trials, key=self.loss), _DEADLINES["beyond"]
        for family in reversed(list(self._readings)):  # in turn, since both may tell the same
            fewer = replace(best.candidate, readings=best.candidate.readings & ~family)
            (without,) = self._try(budget, [fewer], best.rate, until)
            if not without.was_cut_short and not self._clearly_beats(best, without):
                best = without
        if best.candidate.readings == self._readings:
            return trials
        again = (replace(each.candidate, readings=best.candidate.readings) for each in trials)
        others = [each for each in again if each != best.candidate]
        return [best, *self._try(budget, others, best.rate, until)]

    def _clearly_beats(self, trial: Trial, other: Trial) -> bool:
        """By more than the standard error over the splits, if there are several."""
        gains = self._scores_by_split([other]) - self._scores_by_split([trial])
        gains = -gains if self.metric.higher_is_better else gains
        error = gains.std(ddof=1) / np.sqrt(len(gains)) if len(gains) > 1 else 0.0
        return bool(gains.mean() > error)

    def with_abstention(self, trials: list[Trial]) -> list[Trial]:
        """The trials, and a model of no trees: a vote for it shrinks the others."""
        return trials if self._is_ranking else [_abstention(trials[0]), *trials]

    def score(self, *trials: Trial) -> float:
        """The metric of the trials' average, as a mean over the splits."""
        return float(self._scores_by_split(trials).mean())

    def agreement(self, *trials: Trial) -> float:
        """From 0 to 1: how well the splits agree that the trials' average beats no trees."""
        if self._is_ranking:
            return 1.0
        gains = self._scores_by_split([_abstention(trials[0])]) - self._scores_by_split(trials)
        return max(0.0, float(gains.sum() / np.abs(gains).sum())) if gains.any() else 0.0

    def loss(self, *trials: Trial) -> float:
        """The score, signed so that lower is better."""
        return -self.score(*trials) if self.metric.higher_is_better else self.score(*trials)

    def _scores_by_split(self, trials: Sequence[Trial]) -> np.ndarray:
        averages = (np.mean(each, axis=0) for each in zip(*(t.scores for t in trials), strict=True))
        return np.array(
            [
                _core.evaluate_metric(self.metric.config, targets, scores, *trials[0].link)
                for targets, scores in zip(self._targets, averages, strict=True)
            ]
        )

    def _try(
        self, budget: Budget, candidates: list[Candidate], rate: float, until: float
    ) -> list[Trial]:
        for statistics, readings in ((each.statistics, each.readings) for each in candidates):
            if (statistics, readings) not in self._training_sets:
                chosen = zip(self._encoders, self._combinations[statistics], strict=True)
                self._training_sets[statistics, readings] = [
                    encoder.with_features(combinations, readings, self._settings.seed)
                    for encoder, combinations in chosen
                ]
        return budget.map(
            lambda each, threads, clock: self._trial(each, rate, threads, clock), candidates, until
        )

    def _trial(self, candidate: Candidate, rate: float, threads: int, clock: Clock) -> Trial:
        patience = self._settings.patience or recipe.PATIENCE
        settings = replace(
            self._settings,
            learning_rate=rate,
            rounds=recipe.MOST_TRIAL_ROUNDS,
            patience=patience,
            threads=threads,
            verbose=0,
        )
        training_sets = self._training_sets[candidate.statistics, candidate.readings]
        runs = [
            run_of(encoder, training, settings, candidate.shape, [ValidationSet(_SET_NAME, rows)])
            for encoder, training, rows in zip(
                self._encoders, training_sets, self._held_out, strict=True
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
            scores,
            start_scores,
            (ensemble.link, ensemble.link_scale),
            trainer.history,
            round_seconds,
            runs[0].rounds < min(settings.rounds, ensemble.rounds + patience),
        )
