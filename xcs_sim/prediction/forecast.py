"""The expected solved_at and mastered_at, where a fitted model has the right to give them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from xcs_sim.experiments.experiment import system_name
from xcs_sim.layout import MASTERY_INPUTS, SOLVED_RIGHT, WINDOW
from xcs_sim.parameters import Parameters, parameters_for
from xcs_sim.prediction import times
from xcs_sim.prediction.advice import Advice
from xcs_sim.prediction.model import CONFIDENCE, Model, half_width, shipped, terms_of
from xcs_sim.prediction.sequential_times import SEQUENTIAL, sequential_terms, unfitted_process
from xcs_theory.difficulty.lattice import Lattice
from xcs_theory.difficulty.niches import Niches
from xcs_theory.difficulty.survey import Survey, survey_of
from xcs_theory.problems.problem import REWARDS, Problem

# How far past the fitted range a time is still given, marked as extrapolated.
_SHORTEST, _POPULATION_FACTOR = 3, 2
# Past this length, the advised mastered_at missed its interval on most benchmarks.
_LONGEST_MASTERED = 10
# These have no effect on when a run reaches its goal: the last two, if it has single steps.
_IDLE, _OF_EPISODES = {"condensation_trials"}, {"gamma", "max_steps"}


@dataclass(frozen=True)
class Forecast:
    """The medians over runs of mastered_at and of solved_at, each with the logistic scale of its
    logarithm. `note` says why one is missing, or why to doubt it. `in_range` and `beyond_horizon`
    speak of mastered_at if a model serves it, and otherwise of solved_at, which looks back over
    `window` trials."""

    mastered_at: int | None = None
    scale: float | None = None
    in_range: bool = False
    beyond_horizon: bool = False
    note: str | None = None
    solved_at: int | None = None
    solved_scale: float | None = None
    window: int = WINDOW

    def interval(self, confidence: float = CONFIDENCE) -> tuple[int, int] | None:
        """For the median mastered_at, which lies in it with the chance `confidence`."""
        return _interval(self.mastered_at, self.scale, 0, confidence)

    def solved_interval(self, confidence: float = CONFIDENCE) -> tuple[int, int] | None:
        """For the median solved_at, which lies in it with the chance `confidence`."""
        found = _interval(self.solved_at, self.solved_scale, times.lag_of(self.window), confidence)
        return found and (max(found[0], self.window), found[1])


def _interval(
    time: int | None, scale: float | None, lag: int, confidence: float
) -> tuple[int, int] | None:
    if time is None or scale is None:
        return None
    factor = math.exp(half_width(confidence) * scale)
    return lag + round((time - lag) / factor), lag + round((time - lag) * factor)


def _changes(problem: Problem, parameters: Parameters, settings: Mapping[str, object]) -> list[str]:
    """Where the parameters differ from the standard preset with these `settings`."""
    other = parameters_for(problem, settings=settings)
    idle = _IDLE if problem.transitions else _IDLE | _OF_EPISODES
    return [n for n, value in parameters if value != getattr(other, n) and n not in idle]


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
    if problem.transitions:
        return _of_sequential(problem, advice, parameters)
    if not (survey := survey_of(problem)):
        return Forecast(
            note=f"No time is predicted, as {_unlike(problem)}: the single-step models were fitted "
            "on problems in which every string of bits occurs."
        )
    if problem.noisy and not problem.noise:
        return Forecast(note="No time is predicted, as no model was fitted on conflicting data.")

    size = parameters.population_size
    terms = times.terms_of(problem, niches, survey, parameters)
    if not _changes(problem, parameters, advice.settings):
        solved = _timed(times.SINGLE_STEP, "advised", "solved", terms)
        measured = problem.inputs.count <= MASTERY_INPUTS
        mastered = _timed(times.SINGLE_STEP, "advised", "mastered", terms) if measured else None
        if mastered and mastered.in_range and problem.length > _LONGEST_MASTERED:
            doubt = "The mastered_at is an extrapolation: at this length its interval often misses."
            mastered = replace(mastered, in_range=False, note=mastered.note or doubt)
    elif changed := _changes(problem, parameters, {"population_size": size}):
        return Forecast(
            note="No time is predicted: the models were fitted on the standard preset at any N, "
            f"and on the advised settings. These are neither, and change {', '.join(changed)}."
        )
    else:
        least, most = shipped()["range"]["population_size"]
        if not least / _POPULATION_FACTOR <= size <= most * _POPULATION_FACTOR:
            return Forecast(note=f"No time is predicted, as {_outside(size)}.")
        solved = _timed(times.SINGLE_STEP, "standard", "solved", terms)
        mastered = _of_short_function(problem, niches, parameters)

    if survey.guess >= SOLVED_RIGHT / WINDOW:
        solved = _of_constant_answer(problem, survey, parameters)
    if mastered is None:
        why = (
            "No mastered_at is predicted: under this preset it was fitted only on Boolean "
            "functions that pay 1000 or 0, drawn evenly and with no noise."
            if problem.inputs.count <= MASTERY_INPUTS
            else None
        )
        mastered = Forecast(None, None, solved.in_range, solved.beyond_horizon, why)
    notes = dict.fromkeys(filter(None, (mastered.note, solved.note)))
    return replace(
        mastered,
        note=" ".join(notes) or None,
        solved_at=solved.solved_at,
        solved_scale=solved.solved_scale,
    )


def _of_constant_answer(problem: Problem, survey: Survey, parameters: Parameters) -> Forecast:
    """XCS gives that answer once it has explored each action under rules that match the input. If
    the mistakes until then, and the constant's own, average at most half of those allowed, then by
    Markov's inequality most runs pass their first window."""
    matching = ((1 + parameters.p_wildcard) / 2) ** problem.length
    tries = sum(problem.actions / left for left in range(1, problem.actions + 1))
    spare = (WINDOW - SOLVED_RIGHT) / 2 - WINDOW * (1 - survey.guess)
    text = "one constant answer is right often enough to pass it"
    if problem.two_level and not problem.noisy and tries <= spare * matching:
        note = f"The solved_at is the least possible, and is derived: {text}."
        return Forecast(in_range=True, note=note, solved_at=WINDOW, solved_scale=0.0)
    return Forecast(
        note=f"No solved_at is predicted: {text}. It will tell only how soon these settings spread "
        "that answer over the inputs, on which no model was fitted."
    )


def _of_sequential(problem: Problem, advice: Advice, parameters: Parameters) -> Forecast:
    if why := unfitted_process(problem):
        return Forecast(note=f"No time is predicted, as {why}.")
    if changed := _changes(problem, parameters, advice.settings):
        return Forecast(
            note="No time is predicted: for sequential problems only the advised settings have a "
            f"model, and these differ from them in {', '.join(changed)}."
        )
    time = _timed(SEQUENTIAL, "advised", "solved", sequential_terms(problem, parameters))
    interval, horizon = time.solved_interval(), SEQUENTIAL.model("advised solved").horizon
    if interval and interval[1] > horizon:
        doubt = (
            f"The interval reaches past the {horizon:,} trials that the model sees, so most runs "
            "may never solve the problem."
        )
        return replace(time, note=f"{time.note} {doubt}" if time.note else doubt)
    return time


def _timed(kind: times.Times, settings: str, goal: str, terms: dict[str, float]) -> Forecast:
    model = kind.model(f"{settings} {goal}")
    centre, scale = model.distribution(terms)
    novelty, doubt = float(model.familiar.novelty(terms)), None
    if novelty > times.FARTHEST * model.reach:
        return Forecast(note=f"No {goal}_at is predicted: no fitted problem was at all like this.")
    if novelty > model.reach:
        doubt = f"The {goal}_at is an extrapolation: few fitted problems were this unusual."
    if centre > math.log(model.horizon):
        return _beyond(goal, model.horizon, doubt)
    time, found = kind.lag(goal) + round(math.exp(centre)), Forecast(in_range=not doubt, note=doubt)
    if goal == "mastered":
        return replace(found, mastered_at=max(time, 1), scale=float(scale))
    time = max(time, kind.window)
    return replace(found, solved_at=time, solved_scale=float(scale), window=kind.window)


def _beyond(goal: str, horizon: int, doubt: str | None) -> Forecast:
    text = (
        f"Most runs are not expected to have {goal} the problem within {horizon:,} trials, which "
        "is as far as the model sees."
    )
    return Forecast(None, None, not doubt, True, f"{text} {doubt}" if doubt else text)


def _outside(size: int) -> str:
    least, most = shipped()["range"]["population_size"]
    return f"N = {size:,} is outside the fitted {least:,} to {most:,}"


def _of_short_function(problem: Problem, niches: Niches, parameters: Parameters) -> Forecast | None:
    """The standard preset's mastered_at, from the exact measures of a short Boolean function."""
    lattice = Lattice.of(problem) if problem.length >= _SHORTEST else None
    if lattice is None or problem.payoff_levels != REWARDS[::-1]:
        return None
    fitted, size, doubts = shipped()["range"], parameters.population_size, []
    (shortest, longest), (least, most) = fitted["length"], fitted["population_size"]
    if not shortest <= problem.length <= longest:
        doubts.append(f"{problem.length} bits is outside the fitted {shortest} to {longest}")
    if not least <= size <= most:
        doubts.append(_outside(size))
    elif size < niches.period:
        doubts.append(f"N = {size:,} is below the rarest niche's period, as none fitted was")

    centre, scale = Model(shipped()["models"]["standard"]).distribution(
        terms_of(lattice, parameters)
    )
    doubt = f"The mastered_at is an extrapolation: {', and '.join(doubts)}." if doubts else None
    if centre > math.log(fitted["horizon"]):
        return _beyond("mastered", fitted["horizon"], doubt)
    # A user's function is seldom of a fitted kind, so the interval is widened by as much as it
    # fell short on the functions that were not.
    tested = shipped()["evaluation"]["standard"][
        "unfitted_lengths" if doubts else "unseen_generator"
    ]
    widening = half_width(CONFIDENCE) / half_width(min(tested["coverage"], CONFIDENCE))
    return Forecast(round(math.exp(centre)), float(scale) * widening, not doubts, False, doubt)


def _unlike(problem: Problem) -> str:
    if not problem.inputs.binary:
        return "it has nominal attributes"
    return "it has don't-care inputs" if problem.dont_cares else "it is too large to survey"
