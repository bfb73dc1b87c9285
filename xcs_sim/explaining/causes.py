"""From what was measured in failing runs to the causes of the failure, likeliest first.

Nothing here looks at which problem it is. Each cause has a test, and a rank that says how well the
test, if it passes, rules out the other causes. A comparison with NaN is false, so a test fails
where its figure was not measured.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xcs_sim.experiments.experiment import MAZE_TRIALS, TRIALS, Experiment
from xcs_sim.explaining.aliasing import Aliasing
from xcs_sim.explaining.attempts import Outcome
from xcs_sim.explaining.evidence import Evidence
from xcs_sim.explaining.niches import Niches
from xcs_sim.explaining.votes import WrongRule
from xcs_sim.explaining.watching import Watched
from xcs_sim.learners.parameters import Parameters
from xcs_theory.problems.problem import Problem

# Covering's rules for each explore step: in a loop, and where it is merely frequent.
_LOOP, _FREQUENT_COVERING = 0.3, 0.05
# The GA is idle below so many calls a step, if a theta_ga of this or more is what holds it back.
_IDLE_GA, _SLOW_GA, _LONG_WAIT = 0.01, 0.1, 200
# It only copies if it makes fewer new rules a call than this, with fewer mutations an offspring.
_COPYING = 0.02
# The micro-classifiers that a niche needs: at the very least, and to be safe. Boxes need more.
_BARE_ROOM, _SAFE_ROOM, _BOX_FACTOR = 5, 10, 4
_FEW, _SOME, _MOST, _NEARLY_ALL = 0.05, 0.2, 0.5, 0.8
# Errors that differ by less than this share are alike.
_ALIKE = 0.02
# Runs that succeed within this many times their length were merely cut short.
_SOON = 4


class Rank(IntEnum):
    """From a mechanism that stops learning by itself, down to a symptom of any failure."""

    IMPOSSIBLE = 0
    STOPS_THE_SEARCH = 1
    STOPS_LEARNING = 2
    MISJUDGES_RULES = 3
    SUCCEEDS_SOON = 4
    LIKELY = 5
    POSSIBLE = 6
    SYMPTOM = 7


class Cause(NamedTuple):
    """A cause's `id`, such as "niche-loss", and the `evidence` for it in words."""

    id: str
    evidence: str


Finding = tuple[Rank, str] | None


@dataclass(frozen=True, eq=False)
class Case:
    """All that is known of some failing runs. `later` has their outcomes with more trials."""

    experiment: Experiment
    runs: Sequence[Watched]
    aliasing: Aliasing | None
    later: Sequence[Outcome] = ()

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.of(self.runs)

    @property
    def problem(self) -> Problem:
        return self.experiment.problem

    @property
    def parameters(self) -> Parameters:
        return self.experiment.parameters

    @property
    def niches(self) -> Niches:
        return self.runs[0].niches

    @property
    def tolerance(self) -> float:
        return self.parameters.tolerance(self.problem)

    @property
    def threshold(self) -> str:
        """The test of accuracy, in words."""
        if self.parameters.algorithm.supervised:
            return f"1 - acc_0 = {self.tolerance:.3g}"
        return f"epsilon_0 = {self.tolerance:.3g}"

    @property
    def room(self) -> float:
        """N for each niche, or NaN if their number is not known."""
        return self.parameters.population_size / (self.niches.count or np.nan)

    @property
    def safe_room(self) -> float:
        """The search among many attributes needs room too."""
        boxes = _BOX_FACTOR if self.problem.space.ordered else 1
        return max(_SAFE_ROOM * boxes, self.problem.length)

    @cached_property
    def wrong_rules(self) -> list[WrongRule]:
        return [rule for run in self.runs for rule in run.wrong_rules]

    @cached_property
    def overgeneral_error(self) -> float:
        """The median true error of the rules that decide the wrong answers, or of those among them
        that pass for accurate. A rule counts by its share of the votes."""
        rules = [rule for rule in self.wrong_rules if rule.passes_for_accurate] or self.wrong_rules
        if not rules:
            return np.nan
        errors, blames = [rule.true_error for rule in rules], [rule.blame for rule in rules]
        return float(np.quantile(errors, 0.5, weights=blames, method="inverted_cdf"))

    @property
    def errors_are_alike(self) -> bool:
        """Whether the rules that decide the wrong answers are several, and equally inaccurate."""
        errors = [rule.true_error for rule in self.wrong_rules]
        several = len({rule.condition for rule in self.wrong_rules}) > 2
        return several and max(errors) - min(errors) < _ALIKE * max(errors)

    @property
    def usual_trials(self) -> int:
        return MAZE_TRIALS if self.problem.transitions else TRIALS

    @property
    def late_successes(self) -> list[int]:
        """The trials at which longer runs succeeded, rising."""
        return sorted(outcome.succeeded_at for outcome in self.later if outcome.succeeded_at)


def times(count: float) -> str:
    return "once" if round(count) == 1 else f"{count:,.0f} times"


def _aliasing(case: Case) -> Finding:
    if not (found := case.aliasing) or (found.loss is not None and not found.hopeless):
        return None
    if not found.hopeless:
        return Rank.MISJUDGES_RULES, found.evidence
    # On data, the runs may lose far more through another cause than through the contradictions.
    lesser = found.loss is not None and case.evidence.wrong_at_end > 2 * found.loss
    return Rank.POSSIBLE if lesser else Rank.IMPOSSIBLE, found.evidence


def _no_search(case: Case) -> Finding:
    seen, settings = case.evidence, case.parameters
    if seen.ga_calls < _SLOW_GA and settings.theta_ga >= _LONG_WAIT:
        rank = Rank.STOPS_THE_SEARCH if seen.ga_calls < _IDLE_GA else Rank.MISJUDGES_RULES
        return rank, (
            f"With theta_ga = {settings.theta_ga:,.0f}, the GA ran {times(seen.median_ga_calls)} "
            f"in the median {case.niches.unit} during a whole run. So the population is little "
            "more than what covering made."
        )
    mutations = settings.mu * case.problem.length
    if seen.new_offspring < _COPYING * seen.ga_calls and mutations < _COPYING:
        return Rank.STOPS_THE_SEARCH, (
            f"The GA runs, but with mu = {settings.mu:g} and chi = {settings.chi:g} only "
            f"{seen.new_offspring / seen.ga_calls / 2:.1%} of its offspring are new rules. It "
            "copies the rules that it has, and cannot find better ones."
        )
    return None


def _covering_loop(case: Case) -> Finding:
    seen = case.evidence
    if np.isnan(seen.coverings):
        if not (seen.unmatched > _MOST and seen.full > _NEARLY_ALL):
            return None
        return Rank.LIKELY, (
            f"The population is full, and yet in {seen.unmatched:.0%} of the wrong answers some "
            "action has no rule at all. Its rules are too specific to cover the inputs."
        )
    if not (seen.coverings > _FREQUENT_COVERING and seen.full > _NEARLY_ALL):
        return None
    # If rules are already as general as the optimal ones, then it is N that is at fault.
    needed = case.parameters.algorithm.rules_per_input(case.problem) / (case.niches.count or 1)
    too_specific = seen.breadth < 1.1 * needed
    is_loop = seen.coverings > _LOOP or seen.unmatched > _MOST
    return Rank.STOPS_LEARNING if is_loop and too_specific else Rank.POSSIBLE, (
        f"The population is full, and covering still makes {100 * seen.coverings:,.0f} rules for "
        f"every 100 explore steps. Each pushes another rule out, and {1 - seen.experienced:.0%} of "
        f"the rules have had no more than {case.parameters.theta_sub} updates."
    )


def _overgeneral(case: Case) -> Finding:
    seen = case.evidence
    if seen.passing > _MOST:
        error = case.overgeneral_error
        is_lax = error < case.tolerance
        if is_lax:
            why = f"is below {case.threshold}, so that threshold is too high to expose them"
        else:
            why = f"is above {case.threshold}, but their estimates fall below it between mistakes"
        is_clear = seen.passing > _NEARLY_ALL or (is_lax and seen.wrong_at_end > _FEW)
        rank = Rank.MISJUDGES_RULES if is_clear else Rank.LIKELY
        return Rank.POSSIBLE if case.room < _BARE_ROOM and not is_lax else rank, (
            f"Overgeneral rules pass for accurate, and hold {seen.passing:.0%} of the vote in the "
            f"wrong answers. Their median true error, {error:.3g}, {why}."
        )
    if seen.overgeneral > _MOST and seen.supported < _FEW and case.errors_are_alike:
        return Rank.POSSIBLE, (
            f"Only {seen.supported:.1%} of the pairs of an input and an action have an accurate "
            "rule. The overgeneral rules that decide the wrong answers all have a true error of "
            f"about {case.overgeneral_error:.3g}, whatever they specify. So fitness does not lead "
            "the GA toward accurate rules, and they must be found by chance."
        )
    if seen.overgeneral > _MOST:
        rivals = (
            f"In {seen.unsupported:.0%} of those answers, no accurate rule for the right action is "
            "there to compete with them."
            if seen.unsupported > _MOST
            else "Accurate rules are there, but have too little fitness to outvote them."
        )
        though = "" if np.isnan(seen.passing) else ", though most do not pass for accurate"
        return Rank.SYMPTOM, (
            f"Overgeneral rules hold {seen.overgeneral:.0%} of the vote in the wrong answers"
            f"{though}. {rivals}"
        )
    return None


def _noise(case: Case) -> Finding:
    seen, supervised = case.evidence, case.parameters.algorithm.supervised
    if not seen.noise > (0 if supervised else case.tolerance / 2):
        return None
    if seen.misjudged > _SOME:
        drowned = seen.misjudged > _MOST and (supervised or seen.noise > case.tolerance)
        return Rank.MISJUDGES_RULES if drowned else Rank.LIKELY, (
            f"Payoffs vary by chance, so that even accurate rules estimate an error of "
            f"{seen.accurate_error:.3g}. With {case.threshold}, {seen.misjudged:.0%} of them are "
            "judged inaccurate, and lose their advantage over overgeneral rules."
        )
    if np.isnan(seen.misjudged) and not supervised and seen.noise > case.tolerance:
        return Rank.MISJUDGES_RULES, (
            f"Payoffs vary by chance, which gives even an accurate rule an error of "
            f"{seen.noise:.3g}. That is above {case.threshold}, so no rule can be judged accurate."
        )
    return None


def _niche_loss(case: Case) -> Finding:
    seen = case.evidence
    is_tight = case.room < case.safe_room
    is_losing = seen.lost > _SOME and seen.supported > _FEW
    if not (seen.full > _NEARLY_ALL and (is_tight or is_losing)):
        return None
    size, facts = case.parameters.population_size, []
    if is_tight:
        leaves, up_to = ("leaves", "") if case.niches.proved else ("may leave only", "up to ")
        why = " when its rules are intervals" * case.problem.space.ordered
        if case.safe_room == case.problem.length > _SAFE_ROOM:
            why = ", one for each attribute"
        room = f"{case.room:.2g}"
        facts.append(
            f"N = {size:,} {leaves} {room} micro-classifier{'s' * (room != '1')} for each of "
            f"{up_to}{case.niches.count:,} niches. As a rule of thumb, a niche needs "
            f"{case.safe_room:,.0f}{why}, so that an accurate rule can breed before it is deleted."
        )
    if is_losing:
        facts.append(
            f"Within {case.runs[0].looks[0].trial:,.0f} trials, {seen.lost:.0%} of the inputs that "
            "have an accurate rule lose it."
        )
    return Rank.LIKELY if is_tight else Rank.POSSIBLE, " ".join(facts)


def _too_short(case: Case) -> Finding:
    trials, window = case.experiment.trials, case.experiment.scale.window
    is_short = trials < case.usual_trials
    if 2 * len(successes := case.late_successes) > len(case.later):
        time = successes[len(case.later) // 2]
        soon = time <= max(_SOON * trials, 2 * case.usual_trials)
        # At the usual length, a lack of room says more than the length does.
        cut_short = soon and (is_short or not case.room < _BARE_ROOM)
        return Rank.SUCCEEDS_SOON if cut_short else Rank.POSSIBLE, (
            f"With more trials and no other change, {len(successes)} of {len(case.later)} failing "
            f"runs went on to succeed, typically after {time:,} trials."
        )
    longest = min((each.trials for each in case.later if not each.succeeded_at), default=0)
    in_vain = longest >= _SOON * max(trials, case.usual_trials)
    but = f" But {longest:,} trials were not enough either." * (longest > trials)
    rank = Rank.SYMPTOM if in_vain else Rank.LIKELY if is_short else Rank.POSSIBLE
    if trials < window and case.experiment.until != "mastered":
        return rank, f"It takes {window:,} trials to show that a run is solved.{but}"
    earlier, latest = _mean_losses(case)
    if latest < (1 - _SOME) * earlier:
        return rank, (
            f"The runs were still improving: their loss was {earlier:.2g} in their second quarter, "
            f"and {latest:.2g} in their last.{but}"
        )
    if is_short and case.evidence.ga_calls > 0 and case.evidence.full < _NEARLY_ALL:
        return rank, f"The GA had filled only {case.evidence.full:.0%} of the population.{but}"
    return None


def _mean_losses(case: Case) -> tuple[float, float]:
    """Over the second and the last quarter of the runs, from their curves of performance."""
    scale, quarters = case.experiment.scale, []
    for run in case.runs:
        losses = abs(run.result.curve("performance") - scale.optimal) / (scale.unit or 1)
        quarters.append([part.mean() for part in np.array_split(losses.repeat(4), 4)])
    _, earlier, _, latest = np.mean(quarters, axis=0).tolist()
    return earlier, latest


# Within a rank, an earlier cause goes first.
_TESTS = {
    "aliasing": _aliasing,
    "noise": _noise,
    "no-search": _no_search,
    "covering-loop": _covering_loop,
    "niche-loss": _niche_loss,
    "overgeneral": _overgeneral,
    "too-short": _too_short,
}


def diagnose(case: Case) -> list[Cause]:
    """A mere symptom is named only if nothing else is, and nothing beside an impossible goal."""
    found = [(name, finding) for name, test in _TESTS.items() if (finding := test(case))]
    found.sort(key=lambda each: each[1][0])
    named = [each for each in found if each[1][0] < Rank.SYMPTOM] or found
    if named and named[0][1][0] == Rank.IMPOSSIBLE:
        del named[1:]
    return [Cause(name, evidence) for name, (_, evidence) in named]
