"""The boosters of the blend: their rates and rounds, and their training on every row."""

from collections import Counter
from dataclasses import asdict, dataclass, replace

from bocage.auto import recipe
from bocage.auto.blending import blend, recentred, under_one_schema, with_short_numbers
from bocage.auto.budget import Budget
from bocage.auto.combinations import choose_combinations
from bocage.auto.recipe import Candidate, Effort
from bocage.auto.statistics import Encoder
from bocage.auto.trials import Trial, run_of
from bocage.data.derived import Derived
from bocage.model import Model
from bocage.training.boosting.problem import Problem
from bocage.training.boosting.stopping import Clock
from bocage.training.boosting.trainer import Trainer

#: The rest of the time limit is kept for blending.
FINAL_DEADLINE = 0.95


@dataclass(frozen=True)
class Member:
    """One booster of the blend."""

    candidate: Candidate
    share: float
    rate: float
    rounds: int

    def __str__(self) -> str:
        return f"{self.share:.0%}: {self.candidate}; {self.rounds} rounds at {self.rate:.3g}"

    def described(self) -> dict[str, object]:
        return {
            "share": self.share,
            "learning_rate": self.rate,
            "rounds": self.rounds,
            **asdict(self.candidate.shape),
            "statistics": self.candidate.statistics.name.lower(),
            "readings": self.candidate.readings.names,
        }


def members_of(
    votes: Counter[Trial], agreement: float, problem: Problem, effort: Effort, budget: Budget
) -> list[Member]:
    """A booster for each trial elected; with statistics, for each vote, to average their noise."""
    seats = [
        (trial, count / copies / votes.total())
        for trial, count in votes.items()
        for copies in [count if trial.candidate.statistics else 1]
        for _ in range(copies)
    ]
    seconds_each = budget.seconds_until(FINAL_DEADLINE) * min(1, budget.threads / len(seats))
    members = []
    for trial, share in seats:
        affordable = seconds_each / (trial.round_seconds * len(problem.examples))
        rounds = effort.most_trial_rounds if trial.was_cut_short else trial.rounds
        distance = recipe.final_distance(effort, trial.rate, rounds, problem.task == "ranking")
        distance = trial.rate * trial.rounds if trial.is_retentive else distance
        rate = recipe.final_rate(effort, distance, trial.rate, share, affordable)
        rounds = round(distance / rate) if agreement else 0
        members.append(Member(trial.candidate, agreement * share, rate, rounds))
    # The longest start first, so that the threads end together.
    return sorted(members, key=lambda each: -each.rounds * each.candidate.shape.leaves)


def train(
    encoder: Encoder, members: list[Member], budget: Budget, until: float = FINAL_DEADLINE
) -> tuple[Model, list[Member]]:
    """The blend, and its members with the rounds that they had time for."""
    wanted = {member.candidate.statistics for member in members}
    combinations = {each: choose_combinations(encoder, each) for each in wanted}
    # Each choice of statistics adds to the one before, so this member has every look-up.
    widest = max(range(len(members)), key=lambda at: members[at].candidate.statistics)

    def train_one(number: int, threads: int, clock: Clock) -> tuple[Model, Derived]:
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

    rounds = sum(member.rounds for member in members)
    models, derived = zip(*budget.map(train_one, range(len(members)), until, rounds), strict=True)
    schema = models[widest].schema.replaced(formulas=encoder.formulas_of(), words=encoder.words)
    schema, ensembles = under_one_schema([model.ensemble for model in models], derived, schema)
    ensemble = with_short_numbers(blend(ensembles, [member.share for member in members]))
    trained = [
        replace(each, rounds=done.rounds) for each, done in zip(members, ensembles, strict=True)
    ]
    model = replace(models[widest], ensemble=ensemble, schema=schema)
    return recentred(model, encoder.problem, encoder.training), trained
