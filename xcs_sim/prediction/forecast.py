"""The expected mastered_at, where the difficulty model has the right to give one."""

import math
from dataclasses import dataclass

from xcs_sim.experiments.experiment import system_name
from xcs_sim.parameters import Parameters, parameters_for
from xcs_sim.prediction.advice import Advice
from xcs_sim.prediction.model import CONFIDENCE, Model, half_width, shipped, terms_of
from xcs_theory.difficulty.lattice import MAX_LATTICE_LENGTH, Lattice
from xcs_theory.difficulty.niches import Niches
from xcs_theory.problems.problem import REWARDS, Problem

# How far past the fitted range a time is still given, marked as extrapolated.
_SHORTEST, _POPULATION_FACTOR = 3, 2
# These have no effect on when a single-step run masters its problem.
_IDLE = {"gamma", "max_steps", "condensation_trials"}


@dataclass(frozen=True)
class Forecast:
    """The median mastered_at over runs. `note` says why there is none, or why to doubt it."""

    mastered_at: int | None = None
    scale: float | None = None
    in_range: bool = False
    beyond_horizon: bool = False
    note: str | None = None

    def interval(self, confidence: float = CONFIDENCE) -> tuple[int, int] | None:
        if self.mastered_at is None or self.scale is None:
            return None
        factor = math.exp(half_width(confidence) * self.scale)
        return round(self.mastered_at / factor), round(self.mastered_at * factor)


def _differences(parameters: Parameters, other: Parameters) -> list[str]:
    return [n for n, value in parameters if value != getattr(other, n) and n not in _IDLE]


def unfitted_learner(parameters: Parameters) -> Forecast | None:
    """The lack of a time, for any learner but XCS with its built-in operators."""
    if parameters.learner == "xcs" and not parameters.plug_ins:
        return None
    return Forecast(
        note="No time is predicted: the model was fitted on XCS with its built-in operators, and "
        f"this is {system_name(parameters)}."
    )


def forecast(problem: Problem, niches: Niches, advice: Advice, parameters: Parameters) -> Forecast:
    if unfitted := unfitted_learner(parameters):
        return unfitted
    fitted = shipped()["range"]
    shortest, longest = fitted["length"]
    lattice = Lattice.of(problem) if problem.length >= _SHORTEST else None
    if lattice is None or problem.payoff_levels != REWARDS[::-1]:
        return Forecast(
            note=f"No time is predicted, as {_unlike(problem)}: the model was fitted on Boolean "
            f"functions of {shortest} to {longest} bits that pay 1000 or 0, drawn evenly and "
            "with no noise."
        )

    doubts = []
    if not shortest <= problem.length <= longest:
        doubts.append(f"{problem.length} bits is outside the fitted {shortest} to {longest}")
    size = parameters.population_size
    changed = _differences(parameters, parameters_for(problem, settings={"population_size": size}))
    if not changed:
        name, (least, most) = "standard", fitted["population_size"]
        outside = f"N = {size:,} is outside the fitted {least:,} to {most:,}"
        if not least / _POPULATION_FACTOR <= size <= most * _POPULATION_FACTOR:
            return Forecast(note=f"No time is predicted, as {outside}.")
        if not least <= size <= most:
            doubts.append(outside)
        elif size < niches.period:
            doubts.append(f"N = {size:,} is below the rarest niche's period, as none fitted was")
    elif _differences(parameters, parameters_for(problem, settings=advice.settings)):
        return Forecast(
            note="No time is predicted: the model was fitted on the standard preset at any N, and "
            f"on the advised settings. These are neither, and change {', '.join(changed)}."
        )
    else:
        name = "advised"

    centre, scale = Model(shipped()["models"][name]).distribution(terms_of(lattice, parameters))
    doubt = f"This is an extrapolation: {', and '.join(doubts)}." if doubts else None
    if centre > math.log(fitted["horizon"]):
        text = (
            f"Most runs are not expected to master the problem within {fitted['horizon']:,} "
            "trials, which is as far as the model sees."
        )
        return Forecast(None, None, not doubts, True, f"{text} {doubt}" if doubt else text)
    return Forecast(round(math.exp(centre)), float(scale), not doubts, False, doubt)


def _unlike(problem: Problem) -> str:
    if problem.transitions:
        return "this is a maze" if problem.maze else "this problem is sequential"
    if problem.noisy or problem.weighted:
        return "its payoffs are noisy" if problem.noisy else "its inputs are drawn unequally"
    if not problem.inputs.binary:
        return "it has nominal attributes"
    if not _SHORTEST <= problem.length <= MAX_LATTICE_LENGTH:
        return f"its length is {problem.length}"
    if problem.actions != 2:
        return f"it has {problem.actions} action(s)"
    return "it has don't-care inputs" if problem.dont_cares else "its payoffs differ"
