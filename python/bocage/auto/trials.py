"""Quick fits that tell how good each candidate is, and for how many rounds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import monotonic

import numpy as np

from bocage import _core, losses
from bocage.auto import recipe
from bocage.auto.combinations import choose_combinations
from bocage.auto.crew import Crew
from bocage.auto.recipe import Candidate, Statistics
from bocage.auto.statistics import Combination, Encoder
from bocage.boosting.evaluation import ValidationSet
from bocage.boosting.loop import Loop
from bocage.boosting.objective import loss_config
from bocage.boosting.problem import TrainingSet
from bocage.boosting.run import Run
from bocage.boosting.settings import Settings
from bocage.boosting.stopping import Clock
from bocage.callbacks import History
from bocage.data.targets import Examples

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


def run_of(
    encoder: Encoder,
    training: TrainingSet,
    settings: Settings,
    shape: recipe.Shape,
    sets: Sequence[ValidationSet] = (),
) -> Run:
    """A booster with trees of `shape`."""
    rows, hessian = len(training.examples), encoder.signals.row_hessian
    settings = recipe.shaped(settings, shape, rows, training.schema.features, hessian)
    if encoder.problem.classes is not None:
        settings = replace(settings, max_step=recipe.LARGEST_CLASS_STEP)
    return Run(replace(encoder.problem, settings=settings), training, sets)


class Arena:
    """The splits, ready for training, and the measure by which trials are compared."""

    def __init__(
        self, encoders: Sequence[Encoder], held_out: Sequence[Examples], most: Statistics
    ) -> None:
        self._encoders = encoders
        problem, training = self._encoders[0].problem, self._encoders[0].training
        self._settings = settings = problem.settings
        self._held_out = [rows.with_class_weight(settings.class_weight) for rows in held_out]
        self._targets = [rows.targets(problem.classes) for rows in self._held_out]
        self._training_sets = {Statistics.NONE: [encoder.training for encoder in encoders]}
        fewer: list[list[Combination]] = [[] for _ in encoders]
        for statistics in list(Statistics)[1 : most + 1]:
            # Each split chooses for itself, so its held-out targets have no say.
            chosen = [choose_combinations(encoder, statistics) for encoder in encoders]
            if chosen != fewer:
                self._training_sets[statistics] = [
                    encoder.with_statistics(combinations, settings.seed)
                    for encoder, combinations in zip(encoders, chosen, strict=True)
                ]
            fewer = chosen
        loss = loss_config(problem, training)
        (self.metric,) = losses.parse_metric(losses.default_metric(loss), loss)

    def compete(self, crew: Crew) -> list[Trial]:
        """Try small and medium trees, and then go on in the direction that wins."""
        shapes = recipe.FIRST_SHAPES
        first = [Candidate(shape, each) for each in self._training_sets for shape in shapes]
        rate = recipe.first_trial_rate(len(self._encoders[0].training.examples))
        trials = self._try(crew, first, rate, _DEADLINES["first"])
        best = min(trials, key=self.loss)
        finer = recipe.finer_trial_rate(rate, best.rounds)
        if finer and not best.was_cut_short and crew.seconds_until(_DEADLINES["first"] / 2) > 0:
            trials = self._try(crew, first, finer, _DEADLINES["finer"])
            best = min(trials, key=self.loss)
        if crew.seconds_until(_DEADLINES["first"]) > 0 and not best.was_cut_short:
            further = recipe.shapes_beyond(best.candidate.shape, best.rounds)
            beyond = [replace(best.candidate, shape=shape) for shape in further]
            trials += self._try(crew, beyond, best.rate, _DEADLINES["beyond"])
        return trials

    def with_abstention(self, trials: list[Trial]) -> list[Trial]:
        """The trials, and a model of no trees: a vote for it shrinks the others."""
        if self._encoders[0].problem.task == "ranking":
            return trials
        return [
            replace(
                trials[0],
                candidate=Candidate(recipe.SMALL),
                rounds=0,
                scores=trials[0].start_scores,
                was_cut_short=False,
            ),
            *trials,
        ]

    def score(self, *trials: Trial) -> float:
        """The metric of the trials' average, as a mean over the splits."""
        values = [
            _core.evaluate_metric(
                self.metric.config,
                targets,
                np.mean([trial.scores[split] for trial in trials], axis=0),
                *trials[0].link,
            )
            for split, targets in enumerate(self._targets)
        ]
        return float(np.mean(values))

    def loss(self, *trials: Trial) -> float:
        """The score, signed so that lower is better."""
        return -self.score(*trials) if self.metric.higher_is_better else self.score(*trials)

    def _try(
        self, crew: Crew, candidates: list[Candidate], rate: float, until: float
    ) -> list[Trial]:
        return crew.map(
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
        training_sets = self._training_sets[candidate.statistics]
        runs = [
            run_of(encoder, training, settings, candidate.shape, [ValidationSet(_SET_NAME, rows)])
            for encoder, training, rows in zip(
                self._encoders, training_sets, self._held_out, strict=True
            )
        ]
        start_scores = [run.booster.scores(1) for run in runs]
        loop, started = Loop(runs, settings, clock), monotonic()
        loop.run()
        rows_done = runs[0].rounds * sum(len(training.examples) for training in training_sets)
        round_seconds = (monotonic() - started) / rows_done

        models = loop.models()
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
            loop.history,
            round_seconds,
            runs[0].rounds < min(settings.rounds, ensemble.rounds + patience),
        )
