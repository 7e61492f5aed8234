"""One fit of AutoBoost, from the user's arguments to the model."""

import textwrap
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bocage.auto import calibration, recipe
from bocage.auto.budget import Budget
from bocage.auto.contest import Contest
from bocage.auto.holdout import trial_splits
from bocage.auto.members import Member, members_of, train
from bocage.auto.progress import Progress
from bocage.auto.readings import Readable
from bocage.auto.recipe import Candidate, Effort, Statistics
from bocage.auto.repeats import find_copies, with_recurring_rows
from bocage.auto.statistics import Encoder
from bocage.auto.trials import TrialRunner
from bocage.data.levels import FOR_STATISTICS
from bocage.data.targets import Examples, Task
from bocage.model import Model
from bocage.model.attributes import INTERVALS
from bocage.training.boosting.arguments import FitArguments
from bocage.training.boosting.holdout import is_splitter, units_of
from bocage.training.boosting.problem import Problem, TrainingSet
from bocage.training.boosting.settings import Settings
from bocage.training.boosting.survival import with_baseline

#: Text that would take longer to read would leave the trees no time.
_TEXT_DEADLINE = 0.5


@dataclass(frozen=True)
class Options:
    """How hard to try, which features may be derived, and whether to give intervals."""

    effort: Effort
    statistics: bool
    dates_and_words: bool
    arithmetic: bool
    text_features: Any
    intervals: bool


def fit(task: Task, settings: Settings, arguments: FitArguments, options: Options) -> Model:
    """Choose boosters on held-out rows, train them on every row, and blend them."""
    with Progress(settings.verbose > 0, total=2 if options.intervals else 1) as progress:
        stages = _Fit(task, settings, arguments, options, progress)
        model, members = stages.train_on_every_row(*stages.choose_members())
        return stages.with_intervals(model, members) if options.intervals else model


class _Fit:
    """What the stages share."""

    def __init__(
        self,
        task: Task,
        settings: Settings,
        arguments: FitArguments,
        options: Options,
        progress: Progress,
    ) -> None:
        self._arguments, self._options, self._progress = arguments, options, progress
        self._budget = Budget(settings.threads, settings.time_limit, progress)
        settings = replace(settings, levels=FOR_STATISTICS) if options.statistics else settings
        problem = Problem.read(task, settings, arguments.training_data())
        self._effort = replace(options.effort, pace=recipe.pace_of(problem))
        settings = replace(settings, vector_leaves=self._effort.pace > 1)
        self._problem = problem = replace(problem, settings=settings)
        if options.intervals:
            calibration.check_has_intervals(problem)
        every_row = problem.training_set(problem.examples)
        is_grouped = arguments.groups is not None or problem.examples.qid is not None
        self._copies = None if is_grouped else find_copies(problem, every_row)
        self._ties = arguments.groups if is_grouped else self._copies
        self._readable = self._readable_in(every_row)
        self._whole = self._encoder(every_row)

    def choose_members(self) -> tuple[list[Member], dict[str, object]]:
        """With what the model keeps of the trials."""
        problem, effort, say = self._problem, self._effort, self._progress.say
        splits = self._splits(effort.held_out_rows)
        if not splits:
            say("There are too few rows or groups to hold any out, so nothing was tried.")
            return [Member(Candidate(recipe.SMALL), 1.0, *recipe.UNTRIED_SCHEDULE)], {}
        encoders = [self._encoder(problem.training_set(rows)) for rows, _ in splits]
        most = Statistics.COMBINATIONS if self._options.statistics else Statistics.NONE
        runner = TrialRunner(encoders, [rows for _, rows in splits], most, effort, self._budget)
        contest = Contest(runner, self._readable, effort, self._budget)
        trials = contest.run()
        self._whole.formulas |= contest.arithmetic
        say(f"Tried on {len(splits)} split(s), holding out {len(splits[0][1]):,} rows:")
        for trial in trials:
            score = f"{runner.metric.label} {runner.score(trial):.6g}"
            say(f"  {trial.candidate}: {score} after {trial.rounds} rounds at {trial.rate:.3g}")
        votes = contest.votes(trials)
        if self._copies is not None and self._holds_out_at_random(splits):
            mixed = with_recurring_rows(problem, splits, self._copies)
            votes = contest.votes_if_rows_recur(votes, mixed) if mixed else votes
        agreement = runner.agreement(*votes.elements())
        return members_of(votes, agreement, problem, effort, self._budget), {
            "evals_result": min(trials, key=runner.loss).history,
            "best_score": {"validation": {runner.metric.label: runner.score(*votes.elements())}},
        }

    def train_on_every_row(
        self, members: list[Member], attributes: dict[str, object]
    ) -> tuple[Model, list[Member]]:
        rows, say = self._problem.examples, self._progress.say
        model, members = train(self._whole, members, self._budget)
        with_trees = [each for each in members if each.rounds]
        say(f"Trained on all {len(rows):,} rows:")
        for each in with_trees:
            say(f"  {each}")
        if derived := model.schema.feature_labels[model.schema.features :]:
            say(f"Derived: {textwrap.shorten(', '.join(derived), 1000)}")
        described = [each.described() for each in with_trees]
        model = replace(model, attributes={**attributes, "members": described})
        return with_baseline(model, rows, self._budget.threads).finished(), members

    def with_intervals(self, model: Model, members: list[Member]) -> Model:
        """The members are trained again on some splits, to measure their errors."""
        problem, threads = self._problem, self._budget.threads
        splits = self._splits(
            calibration.WANTED_ROWS, calibration.finer_folds(len(problem.examples))
        )
        self._progress.say(
            f"Trained again on {len(splits)} split(s), to measure the errors for intervals."
        )
        unhurried, predictions = Budget(threads, None, self._progress), []
        units: list[Any] = []
        for number, (rows, others) in enumerate(splits, 1):
            encoder = self._encoder(problem.training_set(rows))
            encoder.formulas = self._whole.formulas | encoder.formulas  # its own for dates
            part, _ = train(encoder, members, unhurried, until=1 + number / (len(splits) + 1))
            predictions.append(part.predict(others.X, offset=others.offsets, n_jobs=threads))
            if rows is problem.examples:  # the others are a validation set, which has no groups
                units += range(len(others))
            else:  # several splits may hold out one row
                known = np.arange(problem.data.X.shape[0]) if self._ties is None else self._ties
                units += np.asarray(units_of(problem, others, known)).tolist()
        held_out = [rows for _, rows in splits]
        entry = calibration.calibrated(
            problem, model.schema, held_out, predictions, np.array(units)
        )
        return replace(model, attributes={**model.attributes, INTERVALS: entry})

    def _holds_out_at_random(self, splits: list[tuple[Examples, Examples]]) -> bool:
        """Otherwise the user has shown what new rows are like."""
        is_given = splits[0][0] is self._problem.examples
        return not is_given and not is_splitter(self._problem.settings.validation)

    def _readable_in(self, training: TrainingSet) -> Readable:
        readable = Readable.under(self._problem.settings, training.schema)
        if self._options.dates_and_words:
            seconds = self._budget.seconds_until(_TEXT_DEADLINE)
            readable = readable.with_dates_and_words(training, self._options.text_features, seconds)
        return readable.with_numbers(training.schema) if self._options.arithmetic else readable

    def _encoder(self, training: TrainingSet) -> Encoder:
        units = units_of(self._problem, training.examples, self._ties)
        return Encoder(self._problem, training, units, self._readable)

    def _splits(self, wanted_rows: int, finer: int = 1) -> list[tuple[Examples, Examples]]:
        return trial_splits(self._problem, self._arguments, self._copies, wanted_rows, finer)
