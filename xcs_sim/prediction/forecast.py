"""The expected solved_at and mastered_at, where a fitted model covers the problem and settings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from xcs_sim.layout import SOLVED_RIGHT, WINDOW, mastery_is_measured
from xcs_sim.learners.parameters import Parameters, parameters_for, system_name
from xcs_sim.prediction.advice import Advice
from xcs_sim.prediction.memorising import memorises
from xcs_sim.prediction.model import Terms, half_width, lag_of, time_model
from xcs_sim.prediction.terms import sequential_terms, short_function_terms, single_step_terms
from xcs_theory.difficulty.lattice import Lattice
from xcs_theory.difficulty.niches import Niches
from xcs_theory.difficulty.survey import Survey, survey_of
from xcs_theory.problems.problem import REWARDS, Problem

CONFIDENCE = 0.8
# A model was never tested past this many times its reach, nor past twice the fitted range of N.
_FARTHEST, _STANDARD_SIZES = 4, (25, 20_000)
# Ten times the fitted number. It also bounds the work of comparing all pairs of states.
_MOST_STATES = 600
# The lengths at which the models of mastered_at were found to cover what they say.
_MASTERED_LENGTHS = range(3, 11)
# Mastery is first looked for at this trial.
_FIRST_LOOK = 10
# These have no effect on when a run reaches its goal: the last two, if it has single steps.
_IDLE, _OF_EPISODES = {"condensation_trials"}, {"gamma", "max_steps"}


@dataclass(frozen=True)
class Time:
    """The `median` over `runs` runs of a time, with the logistic `scale` of its logarithm.

    Where runs may well never get there, `failure` says so, and there is no median. `note` says
    why else there is none, or why to doubt it. The measure looks back over `window` trials.
    """

    median: int | None = None
    scale: float = 0.0
    window: int = 0
    runs: int = 1
    in_range: bool = False
    failure: str | None = None
    note: str | None = None

    def interval(self, confidence: float = CONFIDENCE) -> tuple[int, int] | None:
        if self.median is None:
            return None
        factor, lag = math.exp(half_width(confidence) * self.scale), lag_of(self.window)
        low, high = (lag + round((self.median - lag) * by) for by in (1 / factor, factor))
        return max(low, self.window, _FIRST_LOOK), high


class Forecast(NamedTuple):
    solved: Time
    mastered: Time = Time()

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(time.note for time in self if time.note))

    def to_dict(self) -> dict[str, Any]:
        """`in_range` and `beyond_horizon` speak of mastered_at if a model covers it."""
        keys: dict[str, Any] = {}
        for goal, time in self._asdict().items():
            interval = time.interval()
            keys |= {f"{goal}_at": time.median, f"{goal}_at_interval": interval and list(interval)}
            keys[f"{goal}_at_failure"] = time.failure
        main = self.mastered if self.mastered.median or self.mastered.failure else self.solved
        return keys | {"in_range": main.in_range, "beyond_horizon": bool(main.failure)}


def forecast(problem: Problem, niches: Niches, advice: Advice, parameters: Parameters) -> Forecast:
    if why := _unfitted(problem, parameters):
        return _none(why)
    size, changed = parameters.population_size, _changes(problem, parameters, advice.settings)
    if problem.transitions:
        if changed:
            return _none(
                "for sequential problems only the advised settings have a model, and these differ "
                f"from them in {', '.join(changed)}"
            )
        return Forecast(_timed("sequential solved", sequential_terms(problem, parameters)))

    survey, settings = survey_of(problem), "standard" if changed else "advised"
    assert survey
    if changed and (changed := _changes(problem, parameters, {"population_size": size})):
        return _none(
            "these settings are neither the advised ones nor the standard preset at some N, on "
            f"which the models were fitted. They change {', '.join(changed)}"
        )
    least, most = _STANDARD_SIZES
    if settings == "standard" and not least <= size <= most:
        return _none(f"N = {size:,} is outside the fitted range, {least:,} to {most:,}")

    terms = single_step_terms(problem, niches, survey, parameters)
    if survey.guess >= SOLVED_RIGHT / WINDOW:
        solved = _solved_by_a_constant(problem, survey, parameters)
    else:
        solved = _timed(f"{settings} solved", terms)
    # No constant function was fitted.
    mastered = (
        _mastered(problem, parameters, settings, terms) if survey.disagreements[0] else Time()
    )
    if solved.failure and mastered.median:
        # Such runs may touch mastery for a moment, but a time would suggest that they learn.
        mastered = replace(solved, note=None)
    return Forecast(solved, mastered)


def _none(why: str) -> Forecast:
    return Forecast(*[Time(note=f"No time is predicted: {why}.")] * 2)


def _changes(problem: Problem, parameters: Parameters, settings: Mapping[str, object]) -> list[str]:
    """Where the parameters differ from the standard preset with these `settings`."""
    other = parameters_for(problem, settings=settings)
    idle = _IDLE if problem.transitions else _IDLE | _OF_EPISODES
    return [n for n, value in parameters if value != getattr(other, n) and n not in idle]


def _unfitted(problem: Problem, parameters: Parameters) -> str | None:
    """Why no model says anything of this learner on this problem."""
    if parameters.learner != "xcs" or parameters.plug_ins:
        return (
            "the models were fitted on XCS with its built-in operators, and this is "
            f"{system_name(parameters)}"
        )
    if memorises(parameters):
        return "the models were fitted on XCS that generalises, and these settings memorise"
    if process := problem.transitions:
        if process.aliased:
            return "states that look alike pay differently, so XCS may never solve the problem"
        unlike = {
            f"over {_MOST_STATES} states": process.states > _MOST_STATES,
            "noise on its rewards": problem.noisy,
            "nominal attributes": not process.shown.binary,
            "a state from which no end can be reached": not process.distances.all(),
            "no action that is worse than another": process.best.all(),
        }
    else:
        unlike = {
            "real-valued inputs": problem.space.ordered,
            "nominal attributes": not problem.inputs.binary,
            "don't-care inputs": bool(problem.dont_cares),
            "conflicting rows": problem.noisy and not problem.noise,
            "a decision diagram that is too large to sample": not survey_of(problem),
        }
    what = next((what for what, has in unlike.items() if has), None)
    return what and f"the problem has {what}, unlike those that the models were fitted on"


def _timed(name: str, terms: Terms) -> Time:
    model, goal = time_model(name), name.split()[1]
    novelty, notes = float(model.training.novelty(terms)), []
    if novelty > _FARTHEST * model.reach:
        return Time(note=f"No {goal}_at is predicted: the model was fitted on no similar problem.")
    time = Time(window=model.window, runs=model.runs, in_range=novelty <= model.reach)
    if not time.in_range:
        notes.append(
            f"The {goal}_at is an extrapolation: the model was fitted on few similar problems."
        )
    if (risk := model.risk(terms)) > model.most_risk:
        likely = "probably" if risk > 0.5 else "possibly"
        time = replace(time, failure=f"{likely} not {goal} within {model.horizon:,} trials")
        notes.insert(0, f"No {goal}_at is predicted: in most runs, the problem is {time.failure}.")
    else:
        centre, scale = model.distribution(terms)
        median = max(lag_of(model.window) + round(math.exp(centre)), model.window, _FIRST_LOOK)
        time = replace(time, median=median, scale=float(scale))
        if risk > (1 - CONFIDENCE) / 2:
            notes.append(
                f"The interval for {goal}_at reaches past {model.horizon:,} trials, which is as "
                f"far as the model was tested, so the problem may never be {goal}."
            )
    return replace(time, note=" ".join(notes) or None)


def _mastered(problem: Problem, parameters: Parameters, settings: str, terms: Terms) -> Time:
    if not mastery_is_measured(problem):
        return Time()
    if settings == "standard":
        lattice = Lattice.of(problem)
        if lattice is None or problem.payoff_levels != REWARDS[::-1]:
            return Time(
                note="No mastered_at is predicted: under this preset it was fitted only on Boolean "
                "functions that pay 1000 or 0, drawn evenly and with no noise."
            )
        terms = short_function_terms(lattice, parameters)
    time = _timed(f"{settings} mastered", terms)
    if time.in_range and problem.length not in _MASTERED_LENGTHS:
        caution = (
            "The mastered_at is an extrapolation: for inputs of this length, the true time "
            "often lies outside the interval."
        )
        return replace(time, in_range=False, note=" ".join(filter(None, (time.note, caution))))
    return time


def _solved_by_a_constant(problem: Problem, survey: Survey, parameters: Parameters) -> Time:
    """XCS gives the constant answer once it has explored each action under rules that match the
    input. If the mistakes until then, and the constant's own, average at most half of those
    allowed, then by Markov's inequality most runs pass their first window."""
    matching = ((1 + parameters.p_wildcard) / 2) ** problem.length
    tries = sum(problem.actions / left for left in range(1, problem.actions + 1))
    spare = (WINDOW - SOLVED_RIGHT) / 2 - WINDOW * (1 - survey.guess)
    text = "always giving the same answer is right often enough to count as solving the problem"
    if problem.two_level and not problem.noisy and tries <= spare * matching:
        note = f"The solved_at is the earliest possible one, because {text}."
        return Time(WINDOW, window=WINDOW, in_range=True, note=note)
    return Time(
        note=f"No solved_at is predicted: {text}. It would tell only how soon XCS gives that "
        "answer everywhere, for which no model was fitted."
    )
