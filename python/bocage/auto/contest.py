"""The order in which candidates are tried, and which of them get votes."""

from collections import Counter
from dataclasses import replace

from bocage.auto import recipe
from bocage.auto.arithmetic import best_formulas, worth_of_formulas
from bocage.auto.blending import select_greedily
from bocage.auto.budget import Budget
from bocage.auto.readings import Readable
from bocage.auto.recipe import ARITHMETIC, Candidate, Effort, Readings
from bocage.auto.trials import Trial, TrialRunner, abstention
from bocage.data.formulas import Formula
from bocage.data.targets import Examples
from bocage.training.boosting.stopping import Clock

# Of the time limit, the share by which each pass of trials must end.
_FIRST, _FINER, _READINGS, _BEYOND, _ARITHMETIC, _RECURRING = 0.25, 0.35, 0.4, 0.45, 0.5, 0.55


class Contest:
    def __init__(
        self, runner: TrialRunner, readable: Readable, effort: Effort, budget: Budget
    ) -> None:
        self._runner, self._readable, self._effort, self._budget = runner, readable, effort, budget
        #: What the splits together speak for, once `run` has ended.
        self.arithmetic: dict[Readings, list[Formula]] = {}

    def run(self) -> list[Trial]:
        """Try small and medium trees, and then go on in the direction that wins."""
        runner, training = self._runner, self._runner.encoders[0].training
        first = [
            Candidate(shape, each, runner.readings)
            for each in runner.statistics
            for shape in recipe.FIRST_SHAPES
        ]
        trials = runner.run(
            first, recipe.first_trial_rate(self._effort, len(training.examples)), _FIRST
        )
        best = self._best(trials)
        finer = recipe.finer_trial_rate(best.rate, best.rounds)
        if finer and self._can_go_on(trials, _FIRST / 2):
            trials = runner.run(first, finer, _FINER)
        if self._can_go_on(trials, _FIRST):
            trials = self._without_idle_readings(trials)
            best = self._best(trials)
            shapes = recipe.shapes_beyond(
                self._effort, best.candidate.shape, best.rounds, training.schema.features
            )
            beyond = [
                replace(best.candidate, shape=shape) for shape in self._effort.affordable(shapes)
            ]
            trials += runner.run(beyond, best.rate, _BEYOND)
        has_rows = len(training.examples) >= recipe.LEAST_ROWS_FOR_ARITHMETIC
        if has_rows and len(self._readable.numbers) > 1 and self._can_go_on(trials, _FIRST):
            trials += self._with_arithmetic(self._best(trials))
        return trials

    def votes(self, trials: list[Trial]) -> Counter[Trial]:
        """Arithmetic gets none unless it clearly improves the blend."""
        plain = [each for each in trials if not each.candidate.readings & ARITHMETIC]
        without = self._elect(plain)
        if len(plain) == len(trials):
            return without
        among_all = self._elect(trials)
        helps = self._runner.clearly_beats([*among_all.elements()], [*without.elements()])
        return among_all if helps else without

    def votes_if_rows_recur(
        self, votes: Counter[Trial], held_out: list[Examples]
    ) -> Counter[Trial]:
        """A blend that suits these rows, which repeat training rows, if fresh rows pay little."""
        fresh, mixed = self._runner, self._runner.judging_by(held_out)
        ((best, _),) = votes.most_common(1)
        if not best.rounds or not self._can_go_on([best], _BEYOND):
            return votes
        shapes = dict.fromkeys(
            [best.candidate.shape, *self._effort.affordable(recipe.RETENTIVE_SHAPES)]
        )
        trials = mixed.run(
            [replace(best.candidate, shape=x) for x in shapes], best.rate, _RECURRING
        )
        elected = select_greedily(trials, mixed.loss, self._effort.votes)
        overfits = not self._effort.is_unfinished(best.rounds)
        others = Counter(
            {
                replace(fresh.on_own_rows(trial), is_retentive=overfits): count
                for trial, count in elected.items()
            }
        )
        before = fresh.loss(*votes.elements())
        learned = fresh.loss(abstention(best)) - before
        most = min(
            recipe.MOST_PRICE_OF_RETAINING * fresh.shortfall(*votes.elements()),
            recipe.MOST_SIGNAL_FOR_RETAINING * learned,
        )
        for blend, share in (others, 1), (others + votes, 0.5):
            price = fresh.loss(*blend.elements()) - before
            if price <= share**2 * most:
                return blend
        return votes

    def _elect(self, trials: list[Trial]) -> Counter[Trial]:
        runner = self._runner
        return select_greedily(runner.with_abstention(trials), runner.loss, self._effort.votes)

    def _best(self, trials: list[Trial]) -> Trial:
        return min(trials, key=self._runner.loss)

    def _can_go_on(self, trials: list[Trial], before: float) -> bool:
        return self._budget.seconds_until(before) > 0 and not self._best(trials).was_cut_short

    def _without_idle_readings(self, trials: list[Trial]) -> list[Trial]:
        """The trials, made again without dates or words if those do not clearly help the best."""
        runner, best = self._runner, self._best(trials)
        for family in reversed(list(runner.readings)):  # in turn, since both may tell the same
            fewer = replace(best.candidate, readings=best.candidate.readings & ~family)
            (without,) = runner.run([fewer], best.rate, _READINGS)
            if not without.was_cut_short and not runner.clearly_beats([best], [without]):
                best = without
        if best.candidate.readings == runner.readings:
            return trials
        again = (replace(each.candidate, readings=best.candidate.readings) for each in trials)
        others = [each for each in again if each != best.candidate]
        return [best, *runner.run(others, best.rate, _READINGS)]

    def _with_arithmetic(self, best: Trial) -> list[Trial]:
        """Each split chooses its own formulas, so its held-out targets have no say."""
        encoders, training_sets = self._runner.encoders, self._runner.training_sets(best.candidate)

        def screen(split: int, threads: int, _: Clock) -> Counter[Formula]:
            fitted = encoders[split].problem, training_sets[split], best.ensembles[split]
            return worth_of_formulas(*fitted, self._readable, threads)

        by_split = self._budget.map(screen, range(len(encoders)), _BEYOND)
        if not any(by_split):
            return []
        for encoder, worth in zip(encoders, by_split, strict=True):
            encoder.formulas |= best_formulas(worth)
        self.arithmetic = best_formulas(sum(by_split, Counter()))
        candidates = recipe.with_arithmetic(self._effort, best.candidate)
        return self._runner.run(candidates, best.rate, _ARITHMETIC)
