"""Bounds and advice for a learner that is told the right action.

Such a learner explores no action and keeps no rule for a wrong one. So its niches are those of a
problem with one action, which pays the right action's number, and XCS's bounds on the population
size carry over with n = 1. They were derived and tested for XCS alone.
"""

import math
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from xcs_sim.learners.parameters import Parameters, parameters_for
from xcs_sim.prediction.advice import OF_INTERVALS, Advice, advise
from xcs_sim.prediction.bounds import Bound, bounds
from xcs_sim.prediction.boxes import box_bounds, box_niches
from xcs_theory.difficulty.niches import Niches, niches_of
from xcs_theory.display import cell
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats, Table

_SIZING = ("population_size", "p_wildcard", "mu", "theta_ga")
_MOST_ACCURACY = 1 - 2e-9
CAVEAT = (
    "The bounds and the advice for UCS are those of XCS on a problem with one action. The advice "
    "ignores noise, and the bounds were not tested for UCS."
)


def paying(problem: Problem, payoffs: Floats) -> Problem:
    """The problem's inputs, at their chances, with other payoffs and no noise."""
    source = problem.payoffs
    if isinstance(source, Table):
        return Problem(problem.name, replace(source, payoffs=payoffs, outcomes=None, classes=None))
    return Problem(problem.name, replace(source, payoffs=payoffs))


def _taught(problem: Problem) -> Problem:
    return paying(problem, problem.payoffs.payoffs.argmax(axis=1)[:, np.newaxis].astype(float))


def supervised_niches(problem: Problem, time_limit: float) -> Niches:
    return (box_niches if problem.space.ordered else niches_of)(_taught(problem), time_limit)


def supervised_advice(
    problem: Problem, niches: Niches, population_size: int | None = None
) -> Advice:
    standard = parameters_for(problem, settings={"learner": "ucs"})
    sized = advise(_taught(problem), niches, population_size)
    names = (*_SIZING, *OF_INTERVALS, "selection") if problem.space.ordered else _SIZING
    settings = {name: sized.settings[name] for name in names}
    reasons = {name: _of_ucs(sized.reasons[name]) for name in names if name in sized.reasons}
    settings["population_size"] = max(settings["population_size"], 2 * problem.actions)
    settings |= {"acc_0": standard.acc_0, "theta_sub": standard.theta_sub}
    nearly = min(niches.accuracy or 0, _MOST_ACCURACY)
    if nearly > 2 * standard.acc_0 - 1:
        settings["acc_0"] = 1 - float(f"{(1 - nearly) / 2:.3g}")
        reasons["acc_0"] = (
            f"An overgeneral rule is right on {nearly:.2%} of its inputs. This is halfway from "
            "that to 1, so that such a rule does not count as accurate."
        )
    if (streak := math.ceil(nearly / (1 - nearly) - 1e-9)) > standard.theta_sub:
        settings["theta_sub"] = streak
        reasons["theta_sub"] = (
            f"An overgeneral rule is right {streak:,} times for each mistake, and should not "
            "subsume before its first."
        )
    if nearly**standard.nu > 0.5 and not problem.noisy:
        settings["fitness_sharing"] = True
        reasons["fitness_sharing"] = (
            f"Without it, an overgeneral rule that is right on {nearly:.1%} of its inputs has "
            f"{nearly**standard.nu:.0%} of an accurate rule's fitness. As it matches more inputs, "
            "it would breed more often."
        )
    return Advice(MappingProxyType(settings), MappingProxyType(reasons))


def supervised_bounds(
    problem: Problem, niches: Niches, parameters: Parameters
) -> tuple[Bound, ...]:
    boxes = problem.space.ordered
    sized = [
        replace(bound, explanation=_of_ucs(bound.explanation))
        for bound in (box_bounds if boxes else bounds)(_taught(problem), niches, parameters)
        if bound.name in ("covering", "schema supply", "reproductive opportunity", "niche support")
    ]
    if niches.accuracy is None:
        met, text = True, "Every rule is always right, or never."
    else:
        met = niches.accuracy <= parameters.acc_0
        text = (
            f"The best overgeneral rule {'' if niches.exact else 'examined '}is right on "
            f"{niches.accuracy:.2%} of its inputs, and acc_0 is {cell(parameters.acc_0)}."
        ) + " UCS lets it subsume the rules that would correct it." * (not met)
    found = sized if boxes else [*sized, Bound("hidden overgeneral rule", met, None, text)]
    if problem.noise and problem.noise.kind == "flip":
        accuracy = 1 - problem.noise.amount
        text = (
            f"Noise leaves a correct rule an accuracy of {cell(accuracy)}, and only a rule above "
            f"acc_0 ({cell(parameters.acc_0)}) subsumes others."
        )
        found.append(Bound("noise floor", accuracy > parameters.acc_0, None, text))
    return tuple(found)


def _of_ucs(text: str) -> str:
    return text.replace("XCS", "UCS").replace("an action set", "a correct set")
