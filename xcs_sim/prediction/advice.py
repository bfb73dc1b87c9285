"""Settings that suit a problem: the `standard` preset, changed where its structure asks for it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from xcs_sim.learners.parameters import Parameters, parameters_for
from xcs_sim.prediction.advice_rules import (
    Changes,
    Demands,
    given_size,
    population_size_for,
    rounded,
    search_settings,
)
from xcs_sim.prediction.bounds import estimated_error, subsumes_wrongly
from xcs_sim.prediction.boxes import box_changes
from xcs_theory.difficulty.niches import Niches
from xcs_theory.display import cell
from xcs_theory.problems.problem import Problem
from xcs_theory.symbolic.learning_values import separating_settings

# Nakata & Browne's theta_sub for this accuracy is the most that the simulator takes.
_MOST_ACCURACY = 1 - 2e-9

# An error estimate should lie this many of its standard deviations from epsilon_0.
_DEVIATIONS, _LEAST_BETA = 3, 0.005

ADVISED = (
    *("population_size", "p_wildcard", "beta", "epsilon_0", "theta_sub", "theta_ga"),
    *("selection", "mu", "ga_subsumption", "as_subsumption", "averaging"),
)
OF_INTERVALS = ("spread", "mutation_step")


@dataclass(frozen=True)
class Advice:
    """`settings` has a value for each advised parameter, and `reasons` says why, if it changes."""

    settings: Mapping[str, Any]
    reasons: Mapping[str, str]


def advise(problem: Problem, niches: Niches, population_size: int | None = None) -> Advice:
    """With a `population_size`, the other settings that suit that size."""
    standard, boxes = parameters_for(problem), problem.space.ordered
    changes = (box_changes if boxes else _ternary_changes)(
        problem, niches, standard, population_size
    )
    settings = {name: getattr(standard, name) for name in ADVISED + OF_INTERVALS * boxes}
    return Advice(
        MappingProxyType(settings | {name: value for name, (value, _) in changes.items()}),
        MappingProxyType({name: reason for name, (_, reason) in changes.items()}),
    )


def _ternary_changes(
    problem: Problem, niches: Niches, standard: Parameters, size: int | None
) -> Changes:
    demands = Demands(problem, niches)
    changes = population_size_for(demands) if size is None else given_size(size)
    changes |= search_settings(demands, standard, changes["population_size"][0])
    separation = _separation(problem, niches, standard)
    if "beta" in changes and separation.get("beta", (0,))[0] > changes["beta"][0]:
        del separation["beta"], separation["theta_sub"]
    changes |= separation
    return changes | _noise_settings(problem, niches, standard, changes)


def _noise_settings(
    problem: Problem, niches: Niches, standard: Parameters, earlier: Changes
) -> Changes:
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
    if floor < rounded(tolerance) < ceiling:
        tolerance = rounded(tolerance)
    reason = f"Noise leaves an accurate rule an error of {cell(niches.floor)}"
    reason += f", and an overgeneral one has {cell(ceiling)} or more." if niches.error else "."
    changes: Changes = {}
    if tolerance != standard.epsilon_0 or "epsilon_0" in earlier:
        changes["epsilon_0"] = tolerance, reason
    beta = rounded(max(2 * ((tolerance - floor) / (_DEVIATIONS * deviation)) ** 2, _LEAST_BETA))
    if tolerance < rounded(clear) and beta < earlier.get("beta", (standard.beta,))[0]:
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
        changes = {"beta": (rounded(found.beta), reason), "theta_sub": (found.theta_sub, reason)}
    if niches.error < 2 * standard.epsilon_0:
        reason = (
            f"The standard epsilon_0 ({cell(standard.epsilon_0)}) cannot safely tell apart payoff "
            f"levels that one rule mixes with a mean error of {cell(niches.error)}; this is half "
            "that error."
        )
        changes["epsilon_0"] = rounded(niches.error / 2), reason
    return changes
