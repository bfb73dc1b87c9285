"""The search for the smallest change that makes failing runs succeed.

Each change is screened on one run, which may go on well past the user's trials. A promising one
gets a few more runs, and is then confirmed on runs that had no part in choosing it. More trials
are asked for only if no change succeeds without them.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count, islice
from typing import Any, NamedTuple

from xcs_sim.experiments.experiment import MAX_TRIALS, Experiment
from xcs_sim.explaining.attempts import Outcome, Workers
from xcs_sim.explaining.causes import Case, Cause
from xcs_sim.explaining.changes import (
    MOST_SETTINGS,
    NO_GA,
    Change,
    advised,
    differences,
    memorising,
    rounded,
    suggested,
)
from xcs_theory.errors import InputError

# The runs of the search are numbered from here, far above any of the user's.
FIRST_FRESH = 10**9 + 10**6
# Work, as `Meter` counts it, after which each stage ends. No stage starts after the last.
_SUGGESTED, _COMBINED, _LONGER, _ALL = 5.0, 7.0, 10.0, 14.0
# The most work for one run that screens a change, and for one of a second, longer screening.
_A_SCREENING, _A_LONG_SCREENING = 0.5, 1.2
_CONFIRMING_WORK, _FEWEST_FRESH, _MOST_FRESH = 4.0, 6, 20
_PILOT_RUNS, _AT_ONCE, _LENGTHENED, _PARTNERS = 4, 2, 4, 8
_LONGER_FACTOR = 4
# A longer run gets so many times the trials of the slowest one that was seen.
_MARGINS = (1.5, 3)
# The share of fresh runs that ends the search, and the least that is still called a cure.
_ENOUGH, _LEAST = 0.9, 0.7
_ADVICE_SECONDS = 2.0


class Cure(NamedTuple):
    """With these `settings` and so many `trials`, `solved` of `runs` fresh runs succeeded."""

    settings: Mapping[str, Any]
    trials: int
    solved: int
    runs: int

    @property
    def memorises(self) -> bool:
        """Whether it turns the GA off, so that the learner keeps what covering made."""
        return bool(self.settings.get("theta_ga", 0) >= NO_GA)

    @property
    def share(self) -> float:
        return self.solved / self.runs


class Tried(NamedTuple):
    """A change, the `trials` that its one screening run was allowed, and how that run went."""

    settings: Change
    trials: int
    outcome: Outcome

    @property
    def merit(self) -> tuple[float, float]:
        """Lower is better."""
        return self.outcome.succeeded_at or math.inf, self.outcome.loss


class Search:
    """`changed` gives the experiment that `run` would make with a change and so many trials.
    `solved` is the share of the user's own runs that succeeded, which a cure must beat."""

    def __init__(
        self,
        case: Case,
        changed: Callable[[Change, int], Experiment],
        solved: float,
        workers: Workers,
        progress: Callable[[float], None],
    ) -> None:
        self._case, self._changed, self._workers = case, changed, workers
        self._solved, self._progress, self._trials = solved, progress, case.experiment.trials
        self._numbers, self._work = count(FIRST_FRESH), 0.0
        self._lengthened: list[Change] = []
        self.tried: list[Tried] = []
        self.best: Cure | None = None

    @property
    def _is_done(self) -> bool:
        return bool(self.best and self.best.share >= _ENOUGH)

    def find(self, causes: Sequence[Cause]) -> Cure | None:
        case = self._case
        horizon = max(_LONGER_FACTOR * self._trials, case.usual_trials)
        if late := [outcome for outcome in case.later if outcome.succeeded_at]:
            self.tried.append(Tried({}, horizon, max(late)))
        if causes and causes[0].id == "too-short":
            self._lengthen()
        self._screen(suggested(case, causes), horizon, _SUGGESTED)
        for _ in range(MOST_SETTINGS - 1):
            self._screen(self._combinations(), horizon, _COMBINED)
        self._lengthen()
        if not self._is_done and self._work < _LONGER:
            leaders = [each.settings for each in sorted(self.tried, key=lambda each: each.merit)]
            changes = [*leaders[:_LENGTHENED], *advised(case, _ADVICE_SECONDS)]
            self._screen(changes, _LONGER_FACTOR * horizon, _LONGER, _A_LONG_SCREENING)
            self._lengthen()
        if not self.best and (table := differences(case, memorising(case))):
            # The last resort always has some work left for it.
            self._work = min(self._work, _LONGER)
            self._lengthened += [each.settings for each in self.tried]
            self._screen([table], _LONGER_FACTOR * horizon, math.inf, _A_LONG_SCREENING)
            self._lengthen()
        self._simplify(horizon)
        return self.best

    def _simplify(self, horizon: int) -> None:
        """Leave the cure's settings out one at a time, for as long as it works as well."""
        if not (cure := self.best):
            return
        self.best, settings = None, cure.settings
        fewer = ({n: v for n, v in settings.items() if n != left} for left in settings)
        if cure.trials == self._trials:
            self._screen(fewer, horizon, _ALL)
        else:
            for change in fewer:
                if self._work <= _ALL:
                    self._try_at_length(change, cure.trials)
        if self._is_done:
            self._simplify(horizon)
        else:
            self.best = cure

    def _experiment(self, change: Change, trials: int) -> Experiment | None:
        """None if `run` would refuse it, as it does an N above the limit."""
        try:
            return self._changed(change, min(trials, MAX_TRIALS))
        except InputError:
            return None

    def _run(self, experiments: Iterable[Experiment], allowance: float) -> list[Outcome]:
        runs = zip(experiments, self._numbers, strict=False)
        outcomes = self._workers.attempts(self._case.niches.probe, runs, allowance)
        self._work += sum(outcome.work for outcome in outcomes)
        self._progress(min(1.0, self._work / _ALL))
        return outcomes

    def _screen(
        self, changes: Iterable[Change], trials: int, until: float, allowance: float = _A_SCREENING
    ) -> None:
        """Stops at a cure, or when the search has done this much work."""
        seen = [each.settings for each in self.tried if each.trials >= trials]

        def is_new(change: Change) -> bool:
            seen.append(change)
            return 0 < len(change) <= MOST_SETTINGS and change not in seen[:-1]

        new = filter(is_new, (differences(self._case, change) for change in changes))
        valid = ((change, e) for change in new if (e := self._experiment(change, trials)))
        while not self._is_done and self._work < until and (pair := list(islice(valid, _AT_ONCE))):
            outcomes = self._run([experiment for _, experiment in pair], allowance)
            for (change, _), outcome in zip(pair, outcomes, strict=True):
                self.tried.append(Tried(change, trials, outcome))
                if (outcome.succeeded_at or math.inf) <= self._trials:
                    self._try_at_length(change, self._trials, outcome.work)

    def _combinations(self) -> list[Change]:
        """The best change that has room for another setting, with each of the next best."""
        ranked = [each.settings for each in sorted(self.tried, key=lambda each: each.merit)]
        best = next((change for change in ranked if 0 < len(change) < MOST_SETTINGS), {})
        singles = {n: v for change in reversed(ranked) for n, v in change.items() if n not in best}
        order = dict.fromkeys(name for change in ranked for name in change if name in singles)
        return [best | {name: singles[name]} for name in order][:_PARTNERS]

    def _try_at_length(self, change: Change, trials: int, work: float = 0.0) -> None:
        """`work` is that of an earlier run with this change, or 0 if there was none."""
        if self._is_done:
            return
        experiment = self._experiment(change, trials)
        if experiment and (pilot := self._pilot(experiment, _A_LONG_SCREENING + 2 * work, 0)):
            self._confirm(change, experiment, work or max(outcome.work for outcome in pilot))

    def _pilot(self, experiment: Experiment, allowance: float, most_failures: int) -> list[Outcome]:
        """A few runs, or none as soon as too many have failed."""
        outcomes: list[Outcome] = []
        while len(outcomes) < _PILOT_RUNS:
            outcomes += self._run([experiment] * _AT_ONCE, allowance)
            if sum(not outcome.succeeded_at for outcome in outcomes) > most_failures:
                return []
        return outcomes

    def _lengthen(self) -> None:
        """Give the changes that succeeded too late the trials that they need. Each further setting
        must shorten the run by a quarter to be worth it."""
        late = [each for each in self.tried if each.outcome.succeeded_at]
        late.sort(key=lambda each: each.merit[0] / 0.75 ** len(each.settings))
        late = [each for each in late if each.settings not in self._lengthened]
        for change, _, (time, _, _, work) in late[:_LENGTHENED]:
            longest = _LONGER_FACTOR * max(time or 0, self._trials)
            if self._is_done or self._work > _ALL:
                return
            self._lengthened.append(change)
            if not (experiment := self._experiment(change, longest)):
                continue
            if not (outcomes := self._pilot(experiment, _A_LONG_SCREENING + 2 * work, 1)):
                continue
            slowest = max(time or 0, *(each.succeeded_at or each.trials for each in outcomes))
            for margin in _MARGINS:
                needed = max(int(rounded(margin * slowest)), self._trials)
                if not self._is_done and self._work < _ALL + _CONFIRMING_WORK:
                    experiment = self._experiment(change, needed) or experiment
                    self._confirm(change, experiment, max(outcome.work for outcome in outcomes))

    def _confirm(self, change: Change, experiment: Experiment, work_a_run: float) -> None:
        runs = int(min(max(_CONFIRMING_WORK / work_a_run, _FEWEST_FRESH), _MOST_FRESH))
        # A run that takes far more work than the others is cut off, and counts as a failure.
        outcomes = self._run([experiment] * runs, _A_LONG_SCREENING + 4 * work_a_run)
        solved = sum(bool(outcome.succeeded_at) for outcome in outcomes)
        cure = Cure(change, experiment.trials, solved, runs)
        if cure.share >= _LEAST and cure.share > (self.best.share if self.best else self._solved):
            self.best = cure
