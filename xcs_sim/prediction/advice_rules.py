"""The population size, P#, mutation rate and GA settings that suit a problem's structure.

They are chosen together. More specific rules are more often accurate, but are met less often, and
a rule must breed before it is deleted: the population size says how specific they can afford to be.
A niche's *period* is the mean number of explore steps between two visits to it.
tools/README.md says on which problems the constants were chosen, and on which they were tested.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from xcs_sim.layout import mastery_is_measured
from xcs_sim.learners.parameters import MAX_POPULATION, Parameters
from xcs_sim.prediction.bounds import covering_size, offspring_share, subsumes_wrongly
from xcs_sim.prediction.terms import mean_lead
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
# A niche is rare if its period is at least this long, and this many times a typical niche's.
_RARE_PERIOD, _RARE_RATIO = 50, 2
# With fewer rules for each step of its period, a niche is often lost. A slowed GA needs fewer.
_RULES_A_STEP, _RULES_A_STEP_IF_SLOWED = 24, 15
# A new rule needs one chance to breed for each so many bits, to be stripped of the spare ones.
_BITS_A_CHANCE = 32
_SPECIFICITY_POWER, _LEAST_WILDCARDS = 0.4, 0.1
_SPECIFICITY_OVER_MU, _LEAST_MU = 12, 0.0005
# From this period on, and below this specificity, the first useful rules' errors differ from the
# others' by less than chance makes them vary.
_WEAK_SIGNAL_PERIOD, _WEAK_SIGNAL_SPECIFICITY, _WEAK_SIGNAL_MU = 128, 0.2, 0.7
_MOST_THETA_SUB, _SAFE_ACCURACY = 1024, 0.9
# From this period on, the GA is slowed even where no niche is much rarer than the others.
_SLOW_GA_PERIOD = 512
# An accurate rule's error, over what the best action pays more than the next.
_MODERATE_NOISE = 0.5

_SPECIFY = (
    "Overgeneral rules match the inputs of a rare niche, so covering does not replace a rule that "
    "is lost there. Specify adds a more specific rule wherever the error stays high."
)
TOURNAMENT = (
    "Accurate and overgeneral rules may differ little in fitness here. A tournament favours the "
    "fitter rule however slight the difference, which roulette does not."
)


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


@dataclass(frozen=True)
class Demands:
    """What a problem asks of the population, as the advice measures it."""

    problem: Problem
    niches: Niches

    @cached_property
    def bits(self) -> float:
        return math.fsum(map(math.log2, self.problem.inputs.levels))

    @cached_property
    def typical_period(self) -> float:
        """The mean, over inputs, of the period of the input's niche."""
        if survey := survey_of(self.problem):
            return self.problem.actions * survey.niche
        return min(self.niches.period, max(self.niches.count, self.problem.actions))

    @property
    def longest_period(self) -> float:
        """Where only `solved_at` is measured, niches far rarer than it can see are left out."""
        problem, survey = self.problem, survey_of(self.problem)
        if not survey or problem.weighted or mastery_is_measured(problem):
            return self.niches.period
        return min(self.niches.period, 2 * problem.actions * 2**survey.solving_order)

    @property
    def has_rare_niche(self) -> bool:
        """Whether a niche that counts is met so seldom that overgeneral rules would take it over.

        In a long, evenly drawn problem the search takes longer than holding such a niche does, and
        a slower GA only delays it. A sample's rarest niche is often a single row."""
        problem, period = self.problem, self.niches.period
        if problem.dont_cares or not (problem.weighted or mastery_is_measured(problem)):
            return False
        typical = min(self.niches.count, self.typical_period)
        return period >= max(_RARE_PERIOD, _RARE_RATIO * typical)

    @property
    def table_size(self) -> int:
        """The rules of a lookup table."""
        return self.problem.actions * self.problem.inputs.count

    @property
    def compact(self) -> bool:
        """Whether [O] may well be at most a quarter of a lookup table."""
        niches, table = self.niches, self.table_size
        # Round isolated inputs the rules overlap most, and the typical period says more of |[O]|.
        isolated = niches.exact and niches.order >= niches.length - 1
        few = isolated and self.typical_period <= table / 4 and niches.count <= table / 2
        return few or niches.count <= _COMPACT_SHARE * table

    def most_specificity(self, size: float) -> float:
        """At which covering ends, and a rule of a typical niche has its chances to breed."""
        problem = self.problem
        spare = max(0, 1 - math.log2(self.typical_period / problem.actions) / (self.bits or 1))
        needed = self.typical_period * self.bits / _BITS_A_CHANCE

        def affords(percent: int) -> bool:
            s = 1 - percent / 100
            met = math.prod(1 - s + s / level for level in problem.inputs.levels) ** spare
            breeds = size * met >= needed or s <= (1 - spare) / 2
            return breeds and covering_size(problem, percent / 100) <= size

        return 1 - bisect_left(range(99), True, key=affords) / 100

    @property
    def wanted_specificity(self) -> float:
        return float((self.niches.order / (self.bits or 1)) ** _SPECIFICITY_POWER)

    def specificity(self, size: float) -> float:
        compact = 1 - _LEAST_WILDCARDS * self.compact
        return min(self.wanted_specificity, compact, self.most_specificity(size))


def population_size_for(demands: Demands) -> Changes:
    problem, survey = demands.problem, survey_of(demands.problem)
    size, reason = _wanted_size(demands)
    most, limit = _size_limit(demands)
    linked = survey.blind_order if survey else 0

    def schemata(size: float) -> float:
        return float(size * (demands.specificity(size) / 2) ** linked / problem.actions)

    while size < min(most, MAX_POPULATION) and schemata(size) < _SCHEMATA:
        size *= _GROWTH
        reason = (
            f"About {linked:.2g} bits improve accuracy only together, so the GA cannot find them "
            f"one by one. At this size, covering is expected to make {_SCHEMATA} rules that have "
            "them all, for each of their values and each action."
        )
    if size > most:
        size, reason = most, f"So that XCS has to generalise, it is limited to {limit}."
    if size > MAX_POPULATION:
        reason = "It is the most that the simulator takes. More are needed, so XCS may well fail."
    return {"population_size": (int(rounded(min(size, MAX_POPULATION))), reason)}


def _wanted_size(demands: Demands) -> tuple[float, str]:
    problem, niches = demands.problem, demands.niches
    period = demands.longest_period
    streak = 1 / max(1 - (niches.accuracy or 0), 1 / _LONGEST_STREAK)
    balanced = problem.weighted and demands.has_rare_niche
    if balanced:
        # The slower GA makes up for the weights. More rules would only take longer to replace.
        period = min(period, problem.actions * 2**niches.order)
        streak = min(streak, 2 ** (niches.order + 1))
    parts = (
        _RULES_A_NICHE * niches.count,
        _RULES_A_BIT * demands.typical_period * niches.length,
        _RULES_A_RARE_STEP * period * math.sqrt(streak),
    )
    if sum(parts) < _LEAST_POPULATION:
        return _LEAST_POPULATION, "It is the least that is advised for any problem."
    reason = (
        f"It is the sum of three needs. About {niches.count:,.0f} niches take {_RULES_A_NICHE} "
        f"rules each. The search takes {parts[1]:,.0f}: {_RULES_A_BIT} x {niches.length:.3g} bits "
        f"x the {demands.typical_period:,.0f} steps between visits to a typical niche. Keeping the "
        f"rarest niche takes {parts[2]:,.0f}: {_RULES_A_RARE_STEP} x the {period:,.0f} steps "
        f"between its visits x the square root of {streak:.3g}, as an overgeneral rule may be "
        f"wrong only once in {streak:.3g} times."
    )
    if balanced:
        reason += " These last two figures leave out most of the imbalance, as theta_ga offsets it."
    return sum(parts), reason


def _size_limit(demands: Demands) -> tuple[float, str]:
    """Past a few lookup tables, XCS keeps specific rules where it could generalise."""
    problem, niches, table = demands.problem, demands.niches, demands.table_size
    plain = not (problem.noisy or problem.weighted or problem.dont_cares)
    tables = _COMPACT_TABLES if plain and demands.compact else _MOST_TABLES
    wait = f"the {niches.period:,.0f} steps between visits to the rarest niche"
    if demands.has_rare_niche:
        share = offspring_share(niches, niches.period / 2)
        holding = (
            _RULES_A_STEP_IF_SLOWED * niches.period * share,
            f"{_RULES_A_STEP_IF_SLOWED} rules for each of {wait}, times the {share:.0%} of the "
            "offspring that the higher theta_ga leaves",
        )
    else:
        holding = (
            _RULES_A_STEP * min(niches.period, _RARE_PERIOD) * (not problem.dont_cares),
            f"{_RULES_A_STEP} rules for each of "
            + f"{_RARE_PERIOD} of " * (niches.period > _RARE_PERIOD)
            + wait,
        )
    return max(
        (tables * table, f"{tables} times a lookup table of {table:,} rules"),
        (tables * niches.period, f"{tables} rules for each of {wait}"),
        holding,
        (
            2 * _RULES_A_NICHE * niches.count * (not demands.compact),
            f"{2 * _RULES_A_NICHE} rules for each of about {niches.count:,.0f} niches",
        ),
        (_LEAST_POPULATION, f"{_LEAST_POPULATION} rules"),
        key=lambda pair: pair[0],
    )


def search_settings(demands: Demands, standard: Parameters, size: int) -> Changes:
    """The settings of covering and of the GA that suit a population of `size`."""
    problem, most = demands.problem, demands.most_specificity(size)
    weak_signal = (
        demands.typical_period >= _WEAK_SIGNAL_PERIOD
        and most < _WEAK_SIGNAL_SPECIFICITY
        and survey_of(problem) is not None
    )
    changes: Changes = {
        "p_wildcard": _p_wildcard(demands, size),
        "mu": _mu(most, weak_signal, standard),
    }
    if not _roulette_suffices(demands, standard):
        changes["selection"] = "tournament", TOURNAMENT
    if weak_signal:
        changes |= _slow_error_estimates(demands)
    changes |= _niche_subsumption(demands, size)
    if demands.has_rare_niche:
        changes |= slower_ga(demands.niches, _RARE_PERIOD) | {"specify": (True, _SPECIFY)}
    elif problem.weighted or (mastery_is_measured(problem) and not demands.compact):
        changes |= slower_ga(demands.niches)
    return differing(changes, standard)


def _p_wildcard(demands: Demands, size: int) -> tuple[float, str]:
    specificity, order, bits = demands.specificity(size), demands.niches.order, demands.bits
    if specificity == demands.wanted_specificity:
        reason = (
            f"The most specific rule that is needed has {order:.3g} of the {bits:.3g} bits. "
            f"Covering should keep a somewhat greater share, ({order:.3g} / {bits:.3g})^"
            f"{_SPECIFICITY_POWER} = {specificity:.2f}, and leave the rest as #."
        )
    elif specificity == demands.most_specificity(size):
        reason = (
            f"It is the least value at which {size:,} rules cover every input, and a new rule is "
            "matched often enough to breed before it is deleted."
        )
    else:
        reason = (
            f"The most specific rule that is needed has {order:.3g} of the {bits:.3g} bits, but "
            f"most rules need far fewer. So {_LEAST_WILDCARDS:.0%} of the bits become #, the "
            "least that is advised where rules can generalise."
        )
    return round(1 - specificity, 2), reason


def _mu(most_specificity: float, weak_signal: bool, standard: Parameters) -> tuple[float, str]:
    mu = most_specificity / _SPECIFICITY_OVER_MU * (_WEAK_SIGNAL_MU if weak_signal else 1)
    reason = (
        "Mutation makes rules more specific, and this population can support a specificity of only "
        f"{most_specificity:.2g}. The rate is that divided by "
        f"{_SPECIFICITY_OVER_MU / (_WEAK_SIGNAL_MU if weak_signal else 1):.0f}"
    )
    reason += f", but at least {_LEAST_MU}." if mu < _LEAST_MU else "."
    return float(f"{min(max(mu, _LEAST_MU), standard.mu):.2g}"), reason


def _niche_subsumption(demands: Demands, size: int) -> Changes:
    problem, absorbs = demands.problem, "lets any accurate rule in the action set absorb them"
    # Under heavier noise, an overgeneral rule often looks accurate, and would absorb better ones.
    moderate = problem.noise and demands.niches.floor <= _MODERATE_NOISE * mean_lead(problem)
    if demands.compact and moderate:
        reason = f"Under noise, selection hardly removes overspecific offspring. This {absorbs}."
    elif demands.compact and size > demands.table_size and not problem.noisy:
        reason = (
            f"The population has room for a whole lookup table of {demands.table_size:,} rules, so "
            f"deletion hardly removes overspecific offspring. This {absorbs}."
        )
    else:
        return {}
    return {"ga_subsumption": ("niche", reason)}


def differing(changes: Changes, standard: Parameters) -> Changes:
    return {
        name: change for name, change in changes.items() if change[0] != getattr(standard, name)
    }


def given_size(size: int) -> Changes:
    return {"population_size": (size, "It is the size that you gave.")}


def slower_ga(niches: Niches, from_period: float = _SLOW_GA_PERIOD) -> Changes:
    """Deletion hits every niche, but a niche breeds only when it is met."""
    if niches.period < from_period:
        return {}
    reason = (
        f"It is half the {niches.period:,.0f} steps between visits to the rarest niche, so that "
        "the common niches do not crowd out its rules with their offspring."
    )
    return {"theta_ga": (round(niches.period / 2), reason)}


def _slow_error_estimates(demands: Demands) -> Changes:
    problem, streak = demands.problem, min(demands.typical_period / 2, _MOST_THETA_SUB)
    found = separating_settings(1 - 1 / streak, problem.reward_range)
    changes: Changes = {
        "beta": (
            rounded(found.beta),
            "The first useful rules are barely better than chance, so errors must be measured over "
            f"many updates. This is Nakata & Browne's rate for a rule that errs once in "
            f"{streak:,.0f} times: half the steps between visits to a typical niche, up to "
            f"{_MOST_THETA_SUB:,}.",
        ),
        "theta_sub": (
            found.theta_sub,
            f"A rule that errs once in {streak:,.0f} times should not subsume before its first "
            "mistake is due.",
        ),
        "averaging": (
            False,
            "With averaging, a specific rule that is lucky in its first few updates looks better "
            "than the first useful rules.",
        ),
    }
    # It would let a nearly accurate rule wipe out the rules that correct it.
    if not problem.noisy and (demands.niches.accuracy or 0) <= _SAFE_ACCURACY:
        changes["as_subsumption"] = (
            True,
            "It removes the many overspecific rules. That is safe here, as no overgeneral rule is "
            f"right more than {_SAFE_ACCURACY:.0%} of the time.",
        )
    return changes


def _roulette_suffices(demands: Demands, standard: Parameters) -> bool:
    """Where errors differ widely from the start, roulette is enough. It is then the better, since
    a tournament keeps alive accurate rules that overlap the needed ones."""
    problem, niches, survey = demands.problem, demands.niches, survey_of(demands.problem)
    if not (survey and demands.compact):
        return False
    if demands.has_rare_niche:
        # Specify supplies the rare class's rules, which a tournament would have to search for.
        return problem.weighted and not problem.noisy
    guided = niches.exact and survey.blind_order < _GUIDED_ORDER
    return guided and not subsumes_wrongly(problem, niches, standard)
