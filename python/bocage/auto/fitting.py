"""One fit of AutoBoost, from the user's arguments to the model."""

import textwrap
from collections import Counter
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from bocage.auto import calibration, recipe
from bocage.auto.blending import blend, recentred, select_greedily, under_one_schema
from bocage.auto.budget import Budget
from bocage.auto.combinations import choose_combinations
from bocage.auto.holdout import trial_splits
from bocage.auto.readings import Readable
from bocage.auto.recipe import Candidate, Statistics
from bocage.auto.repeats import find_copies
from bocage.auto.statistics import Encoder
from bocage.auto.trials import Trial, TrialRunner, run_of
from bocage.data.derived import Derived
from bocage.data.levels import FOR_STATISTICS
from bocage.data.targets import Task
from bocage.model import Model
from bocage.model.attributes import INTERVALS
from bocage.training.boosting.arguments import FitArguments
from bocage.training.boosting.holdout import units_of
from bocage.training.boosting.problem import Problem, TrainingSet
from bocage.training.boosting.settings import Settings
from bocage.training.boosting.stopping import Clock
from bocage.training.boosting.survival import with_baseline
from bocage.training.boosting.trainer import Trainer

#: The rest of the time limit is kept for blending.
_FINAL_DEADLINE = 0.95
#: Text that would take longer to read would leave the trees no time.
_TEXT_DEADLINE = 0.5


@dataclass(frozen=True)
class Member:
    """One booster of the blend."""

    candidate: Candidate
    share: float
    rate: float
    rounds: int


@dataclass(frozen=True)
class Options:
    """Which features may be derived, and whether the model is to give intervals."""

    statistics: bool
    readings: bool
    text_features: Any
    intervals: bool


def fit(task: Task, settings: Settings, arguments: FitArguments, options: Options) -> Model:
    """Choose boosters on held-out rows, train them on every row, and blend them."""
    budget = Budget(settings.threads, settings.time_limit)
    statistics = options.statistics
    settings = replace(settings, levels=FOR_STATISTICS) if statistics else settings
    problem = Problem.read(task, settings, arguments.training_data())
    if options.intervals:
        calibration.check_has_intervals(problem)
    every_row = problem.training_set(problem.examples)
    is_grouped = arguments.groups is not None or problem.examples.qid is not None
    copies = None if is_grouped else find_copies(problem, every_row)
    ties = arguments.groups if is_grouped else copies
    readable = (
        Readable.of(
            every_row, settings, options.text_features, budget.seconds_until(_TEXT_DEADLINE)
        )
        if options.readings
        else Readable()
    )

    def encoder_of(training: TrainingSet) -> Encoder:
        return Encoder(problem, training, units_of(problem, training.examples, ties), readable)

    def say(text: str) -> None:
        if settings.verbose > 0:
            print(text)

    whole = encoder_of(every_row)
    attributes: dict[str, object] = {}
    if splits := trial_splits(problem, arguments, copies, recipe.WANTED_HELD_OUT_ROWS):
        encoders = [encoder_of(problem.training_set(rows)) for rows, _ in splits]
        held_out = [rows for _, rows in splits]
        runner = TrialRunner(
            encoders, held_out, Statistics.COMBINATIONS if statistics else Statistics.NONE
        )
        trials = runner.compete(budget)
        say(f"Tried on {len(splits)} split(s), holding out {len(held_out[0]):,} rows:")
        for trial in trials:
            score = f"{runner.metric.label} {runner.score(trial):.6g}"
            say(f"  {trial.candidate}: {score} after {trial.rounds} rounds at {trial.rate:.3g}")
        votes = select_greedily(runner.with_abstention(trials), runner.loss, recipe.VOTES)
        members = _members(votes, runner.agreement(*votes.elements()), problem, budget)
        attributes = {
            "evals_result": min(trials, key=runner.loss).history,
            "best_score": {"validation": {runner.metric.label: runner.score(*votes.elements())}},
        }
        del runner, encoders, splits, held_out  # their copies of the rows
    else:
        say("There are too few rows or groups to hold any out, so nothing was tried.")
        members = [Member(Candidate(recipe.SMALL), 1.0, *recipe.UNTRIED_SCHEDULE)]

    model, trained = _train(whole, members, budget)
    members = [each for each in trained if each.rounds]
    say(f"Trained on all {len(problem.examples):,} rows:")
    for each in members:
        say(f"  {each.share:.0%}: {each.candidate}; {each.rounds} rounds at {each.rate:.3g}")
    if derived := model.schema.feature_labels[model.schema.features :]:
        say(f"Derived: {textwrap.shorten(', '.join(derived), 1000)}")
    attributes["members"] = list(map(_describe, members))
    model = recentred(replace(model, attributes=attributes), problem, every_row)
    model = with_baseline(model, problem.examples, settings.threads).finished()
    if not options.intervals:
        return model

    splits = trial_splits(problem, arguments, copies, calibration.WANTED_ROWS)
    say(f"Trained again on {len(splits)} split(s), to measure the errors for intervals.")
    unhurried, predictions = Budget(settings.threads, None), []
    units: list[Any] = []
    for rows, others in splits:
        training = problem.training_set(rows)
        part, _ = _train(encoder_of(training), trained, unhurried)
        part = recentred(part, problem, training)
        predictions.append(part.predict(others.X, offset=others.offsets, n_jobs=budget.threads))
        if rows is problem.examples:  # the others are a validation set, which has no groups
            units += range(len(others))
        else:  # several splits may hold out one row
            known = np.arange(problem.data.X.shape[0]) if ties is None else ties
            units += np.asarray(units_of(problem, others, known)).tolist()
    held_out = [rows for _, rows in splits]
    entry = calibration.calibrated(problem, model.schema, held_out, predictions, np.array(units))
    return replace(model, attributes={**model.attributes, INTERVALS: entry})


def _members(
    votes: Counter[Trial], agreement: float, problem: Problem, budget: Budget
) -> list[Member]:
    """A booster for each trial elected; with statistics, for each vote, to average their noise."""
    seats = [
        (trial, count / copies / votes.total())
        for trial, count in votes.items()
        for copies in [count if trial.candidate.statistics else 1]
        for _ in range(copies)
    ]
    seconds_each = budget.seconds_until(_FINAL_DEADLINE) * min(1, budget.threads / len(seats))
    members = []
    for trial, share in seats:
        affordable = seconds_each / (trial.round_seconds * len(problem.examples))
        rounds = recipe.MOST_TRIAL_ROUNDS if trial.was_cut_short else trial.rounds
        distance = recipe.final_distance(trial.rate, rounds, problem.task == "ranking")
        rate = recipe.final_rate(distance, trial.rate, share, affordable)
        members.append(
            Member(
                trial.candidate, agreement * share, rate, round(distance / rate) if agreement else 0
            )
        )
    return members


def _train(encoder: Encoder, members: list[Member], budget: Budget) -> tuple[Model, list[Member]]:
    """The blend, and its members with the rounds that they had time for."""
    wanted = {member.candidate.statistics for member in members}
    combinations = {each: choose_combinations(encoder, each) for each in wanted}
    # Each choice of statistics adds to the one before, so this member has every look-up.
    widest = max(range(len(members)), key=lambda at: members[at].candidate.statistics)

    def train(number: int, threads: int, clock: Clock) -> tuple[Model, Derived]:
        member, seed = members[number], (encoder.problem.settings.seed + number) % 2**64
        settings = replace(
            encoder.problem.settings,
            learning_rate=member.rate,
            rounds=member.rounds,
            patience=None,
            seed=seed,
            threads=threads,
            verbose=0,
        )
        candidate = member.candidate
        training = encoder.with_features(
            combinations[candidate.statistics], candidate.readings, seed
        )
        trainer = Trainer([run_of(encoder, training, settings, candidate.shape)], settings, clock)
        trainer.run()
        (model,) = trainer.models()
        # The others let go of their copies of the look-up tables.
        kept = model if number == widest else replace(model, schema=encoder.training.schema)
        return kept, model.schema.derived

    models, derived = zip(*budget.map(train, range(len(members)), _FINAL_DEADLINE), strict=True)
    schema = models[widest].schema.replaced(formulas=encoder.formulas, words=encoder.words)
    schema, ensembles = under_one_schema([model.ensemble for model in models], derived, schema)
    ensemble = blend(ensembles, [member.share for member in members])
    trained = [
        replace(each, rounds=done.rounds) for each, done in zip(members, ensembles, strict=True)
    ]
    return replace(models[widest], ensemble=ensemble, schema=schema), trained


def _describe(member: Member) -> dict[str, object]:
    return {
        "share": member.share,
        "learning_rate": member.rate,
        "rounds": member.rounds,
        **asdict(member.candidate.shape),
        "statistics": member.candidate.statistics.name.lower(),
        "readings": member.candidate.readings.names,
    }
