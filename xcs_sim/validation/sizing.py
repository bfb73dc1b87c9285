"""The settings and the run length that `check`, `scale` and `tune` give a problem."""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from xcs_sim.experiments.experiment import configured
from xcs_sim.learners.parameters import Parameters, spelled
from xcs_sim.prediction.advice import Advice
from xcs_sim.prediction.guides import guide_for
from xcs_sim.prediction.sequential import sequential_advice
from xcs_theory.difficulty.niches import Niches
from xcs_theory.display import cell
from xcs_theory.problems.problem import Problem

_LEAST_TRIALS, _MAZE_TRIALS, _MOST_TRIALS = 20_000, 5_000, 2_000_000
# How often the rarest niche is met in a run, for each bit of the input.
_VISITS_A_BIT = 120
_GRADIENT_FACTOR = 3
# Trials x N. A sample's rarest niche is often one row, which would otherwise ask for hours.
_SAMPLE_WORK = 5 * 10**8
# Noise asks for a lower beta, and a run grows in step with 1 / beta, up to this factor.
_USUAL_BETA, _NOISE_FACTOR = 0.2, 10


class Sized(NamedTuple):
    """A problem with its `parameters`. `advised` has those of the `settings` that were taken from
    the `advice`, and `why` their reasons."""

    problem: Problem
    parameters: Parameters
    settings: Mapping[str, object]
    niches: Niches
    advice: Advice
    advised: dict[str, Any]
    why: list[str]

    @property
    def trials(self) -> int:
        return sized_trials(self.problem, self.niches, self.parameters)


def size_up(
    problem: Problem | str,
    preset: str,
    settings: Mapping[str, object] | None,
    time_limit: float,
    take_advice: bool = True,
) -> Sized:
    """The `standard` preset takes the advice for what is not set. Others are run as published."""
    problem, given = configured(problem, preset, settings)
    guide = guide_for(problem, given)
    niches = guide.niches(problem, time_limit)
    advice, advised, why = guide.advise(problem, niches), dict[str, Any](), list[str]()
    if take_advice and preset == "standard":
        advised, why = sized_settings(problem, niches, advice, given, settings or {})
    settings = {**advised, **(settings or {})}
    return Sized(*configured(problem, preset, settings), settings, niches, advice, advised, why)


def sized_settings(
    problem: Problem, niches: Niches, advice: Advice, given: Parameters, named: Collection[str]
) -> tuple[dict[str, Any], list[str]]:
    """The advice's changes to the `standard` preset, but for those that the user has `named`, and
    a note on each. They suit the user's population size, if there is one."""
    named = set(map(spelled, named))
    if problem.transitions and "gamma" in named:
        advice = sequential_advice(problem, niches, gamma=given.gamma)
    elif "population_size" in named:
        advice = guide_for(problem, given).advise(problem, niches, given.population_size)
    settings = {name: advice.settings[name] for name in advice.reasons if name not in named}
    if "beta" in named or ("gradient" in named and not given.gradient):
        settings.pop("beta_p", None)
    if "epsilon_0" in settings and given.error_scale == "range":
        settings["epsilon_0"] /= problem.reward_range
    notes = [f"Advised {n} = {cell(value)}. {advice.reasons[n]}" for n, value in settings.items()]
    return settings, [" ".join(notes)] if notes else []


def sized_trials(problem: Problem, niches: Niches, parameters: Parameters) -> int:
    trials = max(_LEAST_TRIALS, _VISITS_A_BIT * niches.period * niches.length)
    if problem.transitions:
        trials = _MAZE_TRIALS
    if problem.noisy:
        trials *= min(max(1, _USUAL_BETA / parameters.beta), _NOISE_FACTOR)
    if problem.dont_cares and not problem.transitions:
        trials = min(trials, max(_LEAST_TRIALS, _SAMPLE_WORK / parameters.population_size))
    if parameters.gradient:
        trials *= _GRADIENT_FACTOR
    return 1000 * math.ceil(min(trials, _MOST_TRIALS) / 1000)
