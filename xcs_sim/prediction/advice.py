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
from xcs_sim.prediction.terms import mean_lead
from xcs_theory.difficulty.niches import Niches
from xcs_theory.display import cell
from xcs_theory.problems.problem import Problem
from xcs_theory.symbolic.learning_values import separating_settings

# Nakata & Browne's theta_sub for this accuracy is the most that the simulator takes.
_MOST_ACCURACY = 1 - 2e-9

_ERROR_OVER_EPSILON, _ERROR_OVER_EPSILON_IF_RARE = 2, 10
# In standard deviations of an estimate: from an error to epsilon_0, and between two predictions.
_DEVIATIONS, _DEVIATIONS_A_LEAD = 3, 13
_NOISY_BETA, _LEAST_BETA, _MOST_NOISY_THETA_SUB = 0.05, 0.005, 160

ADVISED = (
    *("population_size", "p_wildcard", "beta", "epsilon_0", "theta_sub", "theta_ga"),
    *("selection", "mu", "ga_subsumption", "as_subsumption", "averaging", "specify"),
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
    rates = _rates_against_overgenerals(problem, niches, standard)
    if rates and rates["beta"][0] <= changes.get("beta", (math.inf,))[0]:
        changes |= rates
    changes |= _epsilon_0(demands, standard)
    return changes | _noise_settings(problem, niches, standard, changes)


def _rates_against_overgenerals(problem: Problem, niches: Niches, standard: Parameters) -> Changes:
    if niches.accuracy is None or not subsumes_wrongly(problem, niches, standard):
        return {}
    found = separating_settings(min(niches.accuracy, _MOST_ACCURACY), problem.reward_range)
    right = f"An overgeneral rule is right {found.theta_sub:,} times for each mistake"
    return {
        "beta": (
            rounded(found.beta),
            f"{right}. This is Nakata & Browne's rate for that number, at which the rule's error "
            "is not forgotten between two mistakes.",
        ),
        "theta_sub": (found.theta_sub, f"{right}, and should not subsume before its first."),
    }


def _epsilon_0(demands: Demands, standard: Parameters) -> Changes:
    error = demands.niches.error
    rare = demands.has_rare_niche and not demands.problem.noisy
    divisor = _ERROR_OVER_EPSILON_IF_RARE if rare else _ERROR_OVER_EPSILON
    if error is None or error >= divisor * standard.epsilon_0:
        return {}
    reason = (
        f"It is the least mean error of an overgeneral rule, {cell(error)}, divided by {divisor}"
    )
    if rare:
        reason += (
            ". That error fades between visits to a rare niche, and must stay above epsilon_0."
        )
    else:
        reason += ", so that such a rule does not count as accurate."
    return {"epsilon_0": (rounded(error / divisor), reason)}


def _noise_settings(
    problem: Problem, niches: Niches, standard: Parameters, earlier: Changes
) -> Changes:
    """Under noise, epsilon_0 goes between the errors of accurate and overgeneral rules."""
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
    reason = f"Noise leaves an accurate rule an estimated error of {cell(rounded(floor))}"
    if tolerance == (floor + ceiling) / 2:
        reason += f", and an overgeneral one has {cell(rounded(ceiling))} or more. This is halfway."
    else:
        reason += f". This is at least {_DEVIATIONS} standard deviations of that estimate higher."
    if floor < rounded(tolerance) < ceiling:
        tolerance = rounded(tolerance)
    changes: Changes = {}
    if tolerance != standard.epsilon_0 or "epsilon_0" in earlier:
        changes["epsilon_0"] = tolerance, reason
    # An estimate varies by sqrt(beta / 2) times the payoffs' standard deviation.
    separating = 2 * ((tolerance - floor) / (_DEVIATIONS * deviation)) ** 2
    beta, reason = _beta_under_noise(problem, deviation, separating)
    if tolerance < rounded(clear) and beta < earlier.get("beta", (standard.beta,))[0]:
        changes["beta"] = beta, reason
        wait = max(
            (round(2 / beta), "It is 2 / beta, the updates that a rule's error needs to settle."),
            (
                round(min(2 / rounded(separating), _MOST_NOISY_THETA_SUB)),
                "A rule should not subsume others after a lucky run of payoffs. It takes about "
                f"{2 / separating:,.0f} updates to tell an accurate rule from an overgeneral one "
                f"under this noise, and at most {_MOST_NOISY_THETA_SUB} are advised for that.",
            ),
            key=lambda pair: pair[0],
        )
        if wait[0] > earlier.get("theta_sub", (standard.theta_sub,))[0]:
            changes["theta_sub"] = wait
    return changes


def _beta_under_noise(problem: Problem, deviation: float, separating: float) -> tuple[float, str]:
    """At the `separating` rate, an accurate rule's error stays below epsilon_0. But a tournament
    can do without that, and a low beta slows learning. So beta falls far only where predictions
    would otherwise pick the wrong action."""
    lead = mean_lead(problem)
    for_predictions = 2 * (lead / (_DEVIATIONS_A_LEAD * deviation)) ** 2
    varies = f"Noise makes each estimate vary by {cell(rounded(deviation))} x sqrt(beta / 2)"
    beta, reason = max(
        (
            separating,
            f"{varies}. At this rate, an accurate rule's error lies {_DEVIATIONS} times that below "
            "epsilon_0.",
        ),
        min(
            (
                for_predictions,
                f"{varies}. At this rate, {_DEVIATIONS_A_LEAD} times that is the "
                f"{cell(rounded(lead))} by which the best action pays more than the next.",
            ),
            (
                _NOISY_BETA,
                f"{varies}. This rate halves the variation at the standard one. A lower rate would "
                "slow learning, and is not needed to tell the best action from the next.",
            ),
        ),
        (_LEAST_BETA, f"{varies}, which is so much that this is the lowest rate that is advised."),
    )
    return rounded(beta), reason
