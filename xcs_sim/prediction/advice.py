"""Settings that suit a problem: the `standard` preset, changed where a bound asks for it.

The constants were chosen on the corpus's training functions, and `refit` tests them on the others.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

from xcs_sim.parameters import MAX_POPULATION, Parameters, parameters_for
from xcs_sim.prediction.bounds import (
    covering_size,
    estimated_error,
    reproductive_size,
    subsumes_wrongly,
)
from xcs_theory.difficulty.niches import Niches
from xcs_theory.display import cell
from xcs_theory.problems.problem import Problem
from xcs_theory.symbolic.learning_values import separating_settings

# The rarest niche needs more chances to breed in a longer input: one a bit past the first few.
_FREE_BITS, _MOST_OPPORTUNITIES = 3, 8
_RULES_A_NICHE = 9
_LEAST_POPULATION = 50
# From this order on, the GA alone is unreliable: parity can stall under the standard P#.
_HARD_ORDER = 3
# From this period on, a niche starves unless the GA is slowed in the others.
_STARVED_PERIOD = 512
# Nakata & Browne's theta_sub for this accuracy is the most that the simulator takes.
_MOST_ACCURACY = 1 - 2e-9

# An error estimate should lie this many of its standard deviations from epsilon_0.
_DEVIATIONS, _LEAST_BETA = 3, 0.005

ADVISED = ("population_size", "p_wildcard", "beta", "epsilon_0", "theta_sub", "theta_ga")

# By name, a value and the reason for it.
Changes = dict[str, tuple[float, str]]


@dataclass(frozen=True)
class Advice:
    """`settings` has a value for each of ADVISED, and `reasons` says why, for each changed one."""

    settings: Mapping[str, float]
    reasons: Mapping[str, str]


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def advise(problem: Problem, niches: Niches, population_size: int | None = None) -> Advice:
    """With a `population_size`, the other settings that suit that size."""
    standard = parameters_for(problem)
    changes: Changes = {}
    if population_size is None:
        changes |= _population(problem, niches, standard)
    else:
        changes["population_size"] = population_size, "It was given."
    changes |= _wildcards(problem, niches, standard, changes["population_size"][0])
    changes |= _separation(problem, niches, standard)
    changes |= _window(problem, niches, standard, changes)
    if (
        niches.period >= _STARVED_PERIOD
        and changes.get("p_wildcard", (1,))[0] < standard.p_wildcard
    ):
        reason = "Frequent niches then breed little more often than the rarest, and leave it room."
        changes["theta_ga"] = round(niches.period / 2), reason
    settings = {name: getattr(standard, name) for name in ADVISED}
    return Advice(
        MappingProxyType(settings | {name: value for name, (value, _) in changes.items()}),
        MappingProxyType({name: reason for name, (_, reason) in changes.items()}),
    )


def _population(problem: Problem, niches: Niches, standard: Parameters) -> Changes:
    opportunity = max(niches.period, reproductive_size(problem, niches, standard))
    chances = min(max(problem.length - _FREE_BITS, 1), _MOST_OPPORTUNITIES)
    size = max(_LEAST_POPULATION, chances * opportunity + _RULES_A_NICHE * niches.count)
    reason = (
        f"It gives {_RULES_A_NICHE} rules to each of about {niches.count:,.0f} niches, and "
        f"{chances} x the {cell(_rounded(opportunity))} that the rarest needs to breed."
    )
    if size > MAX_POPULATION:
        reason = (
            f"The niches ask for {size:.3g} rules, and this is the most that the simulator takes, "
            "so XCS may well fail."
        )
    return {"population_size": (int(_rounded(min(size, MAX_POPULATION))), reason)}


def _wildcards(problem: Problem, niches: Niches, standard: Parameters, size: float) -> Changes:
    percent = bisect_left(range(99), True, key=lambda p: covering_size(problem, p / 100) <= size)
    least = percent / 100
    if least > standard.p_wildcard:
        return {"p_wildcard": (least, "With fewer #, the rules would not cover the inputs.")}
    if niches.order >= _HARD_ORDER and least < standard.p_wildcard:
        reason = (
            f"The hardest input needs {niches.order:.3g} specific bits, which the GA is slow to "
            "find, so covering is made as specific as the population size allows."
        )
        return {"p_wildcard": (least, reason)}
    return {}


def _window(problem: Problem, niches: Niches, standard: Parameters, earlier: Changes) -> Changes:
    """Under noise, epsilon_0 goes between the errors of accurate and overgeneral rules. An estimate
    wanders by about sqrt(beta / 2) of the payoffs' SD, so a narrow window needs a low beta."""
    floor, ceiling = estimated_error(problem, niches.floor, standard), niches.error or math.inf
    if not 0 < niches.floor < ceiling:
        return {}
    # As beta falls, the estimate falls to the true error.
    floor = floor if floor < ceiling else niches.floor
    if problem.noise and problem.noise.kind == "gaussian":
        deviation = niches.floor * math.sqrt(math.pi / 2)
    else:
        deviation = math.sqrt(problem.reward_range * niches.floor / 2)
    clear = floor + _DEVIATIONS * deviation * math.sqrt(standard.beta / 2)
    tolerance = min(max(clear, standard.epsilon_0), (floor + ceiling) / 2)
    if floor < _rounded(tolerance) < ceiling:
        tolerance = _rounded(tolerance)
    reason = f"Noise leaves an accurate rule an error of {cell(niches.floor)}"
    reason += f", and an overgeneral one has {cell(ceiling)} or more." if niches.error else "."
    changes: Changes = {}
    if tolerance != standard.epsilon_0 or "epsilon_0" in earlier:
        changes["epsilon_0"] = tolerance, reason
    beta = _rounded(max(2 * ((tolerance - floor) / (_DEVIATIONS * deviation)) ** 2, _LEAST_BETA))
    if tolerance < _rounded(clear) and beta < earlier.get("beta", (standard.beta,))[0]:
        changes["beta"] = beta, "At the standard rate, errors would wander across epsilon_0."
        if 2 / beta > earlier.get("theta_sub", (standard.theta_sub,))[0]:
            changes["theta_sub"] = round(2 / beta), "An error needs that many updates to settle."
    return changes


def _separation(problem: Problem, niches: Niches, standard: Parameters) -> Changes:
    if niches.accuracy is None or niches.error is None:
        return {}
    changes: Changes = {}
    if subsumes_wrongly(problem, niches, standard):
        accuracy = min(niches.accuracy, _MOST_ACCURACY)
        found = separating_settings(accuracy, problem.reward_range)
        reason = (
            f"An overgeneral rule is right {found.theta_sub:,} times for each mistake; this is "
            "Nakata & Browne's value for telling it from an accurate one."
        )
        changes = {"beta": (_rounded(found.beta), reason), "theta_sub": (found.theta_sub, reason)}
    if niches.error < 2 * standard.epsilon_0:
        reason = (
            f"The standard epsilon_0 ({cell(standard.epsilon_0)}) cannot safely tell apart payoff "
            f"levels that one rule mixes with a mean error of {cell(niches.error)}; this is half "
            "that error."
        )
        changes["epsilon_0"] = _rounded(niches.error / 2), reason
    return changes
