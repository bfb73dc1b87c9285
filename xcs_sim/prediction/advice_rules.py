"""The population size, P# and mutation rate that suit a problem's structure.

They are chosen together. More specific rules are more often accurate, but are met less often, and
a rule must breed before it is deleted: the population size says how specific they can afford to be.
docs/predict.md says on which problems the constants were chosen, and on which they were tested.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from xcs_sim.layout import MASTERY_INPUTS
from xcs_sim.learners.parameters import MAX_POPULATION, Parameters
from xcs_sim.prediction.bounds import covering_size, subsumes_wrongly
from xcs_theory.difficulty.niches import Niches
from xcs_theory.difficulty.survey import survey_of
from xcs_theory.problems.problem import Problem
from xcs_theory.symbolic.learning_values import separating_settings

# By name, a value and the reason for it.
Changes = dict[str, tuple[Any, str]]

_LEAST_POPULATION = 50
_RULES_A_NICHE, _RULES_A_BIT, _RULES_A_RARE_STEP, _LONGEST_STREAK = 10, 1.4, 6, 64
# The schemata that covering should supply, of an order that the GA cannot reach bit by bit.
_SCHEMATA, _GROWTH, _GUIDED_ORDER = 4, 1.05, 2
# Rules that overlap can outnumber [O], so up to this share of a lookup table counts as compact.
_COMPACT_SHARE, _COMPACT_TABLES, _MOST_TABLES = 0.4, 3, 8
# A new rule needs one chance to breed for each so many bits, to be stripped of the spare ones.
_BITS_A_CHANCE = 32
_SPECIFICITY_POWER, _LEAST_WILDCARDS = 0.4, 0.1
_SPECIFICITY_OVER_MU, _LEAST_MU = 12, 0.0005
# From this period on, and below this specificity, the first useful rules' errors differ from the
# others' by less than chance makes them vary.
_WEAK_SIGNAL_PERIOD, _WEAK_SIGNAL_SPECIFICITY, _WEAK_SIGNAL_MU = 128, 0.2, 0.7
_MOST_THETA_SUB, _SAFE_ACCURACY = 1024, 0.9
# From this period on, a niche loses its rules unless the GA is slowed in the others.
_SLOW_GA_PERIOD = 512


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


@dataclass(frozen=True)
class Demands:
    problem: Problem
    niches: Niches

    @cached_property
    def bits(self) -> float:
        return math.fsum(map(math.log2, self.problem.inputs.levels))

    @cached_property
    def usual_period(self) -> float:
        """The mean, over inputs, of the explore steps between visits to the input's niche."""
        if survey := survey_of(self.problem):
            return self.problem.actions * survey.niche
        return min(self.niches.period, max(self.niches.count, self.problem.actions))

    @property
    def rare_period(self) -> float:
        """Where only `solved_at` is measured, niches far rarer than it can see are left out."""
        problem, survey = self.problem, survey_of(self.problem)
        if not survey or problem.weighted or problem.inputs.count <= MASTERY_INPUTS:
            return self.niches.period
        return min(self.niches.period, 2 * problem.actions * 2**survey.solving_order)

    @property
    def table(self) -> int:
        """The rules of a lookup table."""
        return self.problem.actions * self.problem.inputs.count

    @property
    def compact(self) -> bool:
        """Whether [O] may well be at most a quarter of a lookup table."""
        niches = self.niches
        # Round isolated inputs the rules overlap most, and the usual period says more of |[O]|.
        isolated = niches.exact and niches.order >= niches.length - 1
        few = isolated and self.usual_period <= self.table / 4
        return few or niches.count <= _COMPACT_SHARE * self.table

    def most_specificity(self, size: float) -> float:
        """At which covering ends, and a rule of the usual niche has its chances to breed."""
        problem = self.problem
        spare = max(0, 1 - math.log2(self.usual_period / problem.actions) / (self.bits or 1))
        needed = self.usual_period * self.bits / _BITS_A_CHANCE

        def affords(percent: int) -> bool:
            s = 1 - percent / 100
            met = math.prod(1 - s + s / level for level in problem.inputs.levels) ** spare
            breeds = size * met >= needed or s <= (1 - spare) / 2
            return breeds and covering_size(problem, percent / 100) <= size

        return 1 - bisect_left(range(99), True, key=affords) / 100

    def specificity(self, size: float) -> float:
        wanted = (self.niches.order / (self.bits or 1)) ** _SPECIFICITY_POWER
        return min(wanted, 1 - _LEAST_WILDCARDS * self.compact, self.most_specificity(size))


def population_size_for(demands: Demands) -> Changes:
    problem, niches, survey = demands.problem, demands.niches, survey_of(demands.problem)
    streak = 1 / max(1 - (niches.accuracy or 0), 1 / _LONGEST_STREAK)
    parts = (
        _RULES_A_NICHE * niches.count,
        _RULES_A_BIT * demands.usual_period * niches.length,
        _RULES_A_RARE_STEP * demands.rare_period * math.sqrt(streak),
    )
    size = max(_LEAST_POPULATION, sum(parts))
    reason = (
        f"About {niches.count:,.0f} niches take {parts[0]:,.0f} rules, the search among "
        f"{niches.length:.3g} bits {parts[1]:,.0f}, and holding the rarest niche against "
        f"overgeneral rules {parts[2]:,.0f}."
    )
    plain = not (problem.noisy or problem.weighted or problem.dont_cares)
    tables = _COMPACT_TABLES if plain and demands.compact else _MOST_TABLES
    most, limit = max(
        (tables * demands.table, f"{tables} times a lookup table of {demands.table:,} rules"),
        (tables * niches.period, f"{tables} times the rarest niche's period, {niches.period:,.0f}"),
        (
            2 * parts[0] * (not demands.compact),
            f"{2 * _RULES_A_NICHE} rules for each of about {niches.count:,.0f} niches",
        ),
        (_LEAST_POPULATION, f"{_LEAST_POPULATION} on so small a problem"),
        key=lambda pair: pair[0],
    )
    linked = survey.blind_order if survey else 0

    def schemata(size: float) -> float:
        return float(size * (demands.specificity(size) / 2) ** linked / problem.actions)

    while size < min(most, MAX_POPULATION) and schemata(size) < _SCHEMATA:
        size *= _GROWTH
        reason = (
            f"About {linked:.2g} bits improve accuracy only together, so the GA cannot find them "
            f"one by one. With this many rules, covering supplies {_SCHEMATA} that have them all."
        )
    if size > most:
        size, reason = most, f"The niches ask for more rules, but the advice stops at {limit}."
    if size > MAX_POPULATION:
        reason = "The niches ask for more than the simulator takes, so XCS may well fail."
    return {"population_size": (int(rounded(min(size, MAX_POPULATION))), reason)}


def search_settings(demands: Demands, standard: Parameters, size: int) -> Changes:
    """The settings of covering and of the GA that suit a population of `size`."""
    problem, niches = demands.problem, demands.niches
    specificity, most = demands.specificity(size), demands.most_specificity(size)
    weak_signal = demands.usual_period >= _WEAK_SIGNAL_PERIOD and most < _WEAK_SIGNAL_SPECIFICITY
    weak_signal = weak_signal and survey_of(problem) is not None
    mu = most / _SPECIFICITY_OVER_MU * (_WEAK_SIGNAL_MU if weak_signal else 1)
    changes: Changes = {
        "p_wildcard": (
            round(1 - specificity, 2),
            "With fewer #, a new rule would be deleted before it could breed."
            if specificity == most
            else f"The hardest input needs {niches.order:.3g} of {demands.bits:.3g} bits, and "
            "covering should keep somewhat more.",
        ),
        "mu": (
            float(f"{min(max(mu, _LEAST_MU), standard.mu):.2g}"),
            "More mutation would keep rules more specific than this population can afford.",
        ),
    }
    if not _roulette_suffices(demands, standard):
        reason = "It favours the more accurate of two rules however slight the difference."
        changes["selection"] = "tournament", reason
    if weak_signal:
        changes |= _slow_error_estimates(demands)
    if demands.compact and size > demands.table and not problem.noisy:
        changes["ga_subsumption"] = (
            "niche",
            "There is room for a whole lookup table, so any accurate rule may absorb an offspring.",
        )
    whole = problem.inputs.count <= MASTERY_INPUTS and not demands.compact
    return differing(changes | (slower_ga(niches) if problem.weighted or whole else {}), standard)


def differing(changes: Changes, standard: Parameters) -> Changes:
    return {
        name: change for name, change in changes.items() if change[0] != getattr(standard, name)
    }


def given_size(size: int) -> Changes:
    return {"population_size": (size, "It was given.")}


def slower_ga(niches: Niches) -> Changes:
    reason = "Frequent niches then breed little more often than the rarest, and leave it room."
    slow = niches.period >= _SLOW_GA_PERIOD
    return {"theta_ga": (round(niches.period / 2), reason)} if slow else {}


def _slow_error_estimates(demands: Demands) -> Changes:
    problem, streak = demands.problem, min(demands.usual_period / 2, _MOST_THETA_SUB)
    found = separating_settings(1 - 1 / streak, problem.reward_range)
    reason = (
        "The first useful rules are barely better than chance, so a specific rule's lucky start "
        f"must not count: errors are taken over about {found.theta_sub:,} updates."
    )
    changes: Changes = {
        "beta": (rounded(found.beta), reason),
        "theta_sub": (found.theta_sub, reason),
        "averaging": (False, reason),
    }
    # It would let a nearly accurate rule wipe out the rules that correct it.
    if not problem.noisy and (demands.niches.accuracy or 0) <= _SAFE_ACCURACY:
        changes["as_subsumption"] = True, "It clears out the many overspecific rules."
    return changes


def _roulette_suffices(demands: Demands, standard: Parameters) -> bool:
    """Where errors differ widely from the start, roulette is enough. It is then the better, since
    a tournament keeps alive accurate rules that overlap the needed ones."""
    problem, niches, survey = demands.problem, demands.niches, survey_of(demands.problem)
    if not (survey and niches.exact and demands.compact):
        return False
    return survey.blind_order < _GUIDED_ORDER and not subsumes_wrongly(problem, niches, standard)
