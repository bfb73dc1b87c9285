"""The expected solved_at and mastered_at, where a fitted model has the right to give them."""

import math
from dataclasses import dataclass, replace

from xcs_sim.experiments.experiment import system_name
from xcs_sim.layout import MASTERY_INPUTS, SOLVED_RIGHT, WINDOW
from xcs_sim.parameters import Parameters, parameters_for
from xcs_sim.prediction import times
from xcs_sim.prediction.advice import Advice
from xcs_sim.prediction.model import CONFIDENCE, Model, half_width, shipped, terms_of
from xcs_theory.difficulty.lattice import Lattice
from xcs_theory.difficulty.niches import Niches
from xcs_theory.difficulty.survey import survey_of
from xcs_theory.problems.problem import REWARDS, Problem

# How far past the fitted range a time is still given, marked as extrapolated.
_SHORTEST, _POPULATION_FACTOR = 3, 2
# Past this length, the advised mastered_at missed its interval on most benchmarks.
_LONGEST_MASTERED = 10
# These have no effect on when a single-step run masters its problem.
_IDLE = {"gamma", "max_steps", "condensation_trials"}


@dataclass(frozen=True)
class Forecast:
    """The medians over runs of mastered_at and of solved_at, each with the logistic scale of its
    logarithm. `note` says why one is missing, or why to doubt it. `in_range` and `beyond_horizon`
    speak of mastered_at if a model serves it, and otherwise of solved_at."""

    mastered_at: int | None = None
    scale: float | None = None
    in_range: bool = False
    beyond_horizon: bool = False
    note: str | None = None
    solved_at: int | None = None
    solved_scale: float | None = None

    def interval(self, confidence: float = CONFIDENCE) -> tuple[int, int] | None:
        """For the median mastered_at, which lies in it with the chance `confidence`."""
        return _interval(self.mastered_at, self.scale, 0, confidence)

    def solved_interval(self, confidence: float = CONFIDENCE) -> tuple[int, int] | None:
        """For the median solved_at, which lies in it with the chance `confidence`."""
        found = _interval(self.solved_at, self.solved_scale, times.lag_of(WINDOW), confidence)
        return found and (max(found[0], WINDOW), found[1])


def _interval(
    time: int | None, scale: float | None, lag: int, confidence: float
) -> tuple[int, int] | None:
    if time is None or scale is None:
        return None
    factor = math.exp(half_width(confidence) * scale)
    return lag + round((time - lag) / factor), lag + round((time - lag) * factor)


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
    if not (survey := survey_of(problem)):
        return Forecast(
            note=f"No time is predicted, as {_unlike(problem)}: the models were fitted on "
            "single-step problems in which every string of bits occurs."
        )
    if problem.noisy and not problem.noise:
        return Forecast(note="No time is predicted, as no model was fitted on conflicting data.")

    size = parameters.population_size
    changed = _differences(parameters, parameters_for(problem, settings={"population_size": size}))
    terms = times.terms_of(problem, niches, survey, parameters)
    if not _differences(parameters, parameters_for(problem, settings=advice.settings)):
        solved = _at_any_length("advised", "solved", terms)
        measured = problem.inputs.count <= MASTERY_INPUTS
        mastered = _at_any_length("advised", "mastered", terms) if measured else None
        if mastered and mastered.in_range and problem.length > _LONGEST_MASTERED:
            doubt = "The mastered_at is an extrapolation: at this length its interval often misses."
            mastered = replace(mastered, in_range=False, note=mastered.note or doubt)
    elif changed:
        return Forecast(
            note="No time is predicted: the models were fitted on the standard preset at any N, "
            f"and on the advised settings. These are neither, and change {', '.join(changed)}."
        )
    else:
        least, most = shipped()["range"]["population_size"]
        if not least / _POPULATION_FACTOR <= size <= most * _POPULATION_FACTOR:
            return Forecast(note=f"No time is predicted, as {_outside(size)}.")
        solved = _at_any_length("standard", "solved", terms)
        mastered = _of_short_function(problem, niches, parameters)

    if survey.guess >= SOLVED_RIGHT / WINDOW:
        solved = Forecast(
            note="No solved_at is predicted: one constant answer is right often enough to pass it."
        )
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
        solved_at=solved.mastered_at,
        solved_scale=solved.scale,
    )


def _at_any_length(settings: str, goal: str, terms: dict[str, float]) -> Forecast:
    """The time to the `goal`, whichever that is, stands as `mastered_at`."""
    model = times.SINGLE_STEP.model(f"{settings} {goal}")
    centre, scale = model.distribution(terms)
    novelty, doubt = float(model.familiar.novelty(terms)), None
    if novelty > times.FARTHEST * model.reach:
        return Forecast(note=f"No {goal}_at is predicted: no fitted problem was at all like this.")
    if novelty > model.reach:
        doubt = f"The {goal}_at is an extrapolation: few fitted problems were this unusual."
    if centre > math.log(model.horizon):
        return _beyond(goal, model.horizon, doubt)
    time = max(
        times.SINGLE_STEP.lag(goal) + round(math.exp(centre)), WINDOW if goal == "solved" else 1
    )
    return Forecast(time, float(scale), not doubt, False, doubt)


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
    if problem.transitions:
        return "this is a maze" if problem.maze else "this problem is sequential"
    if not problem.inputs.binary:
        return "it has nominal attributes"
    return "it has don't-care inputs" if problem.dont_cares else "it is too large to survey"
