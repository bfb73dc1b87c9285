"""A problem's parameters, from a preset, the advice and the user's settings; and a run's length."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from xcs_sim.learners.parameters import ADVISED_PRESET, Parameters, parameters_for, spelled
from xcs_sim.prediction.data_sets import Setting, data_advice
from xcs_sim.prediction.memorising import OF_GENERALISING, memorises
from xcs_theory.display import cell
from xcs_theory.errors import InputError, LimitError
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.transitions import GAMMA

# The advice needs sympy, so it is imported only when it is asked for.
if TYPE_CHECKING:
    from xcs_sim.prediction.advice import Advice
    from xcs_theory.difficulty.niches import Niches

TIME_LIMIT = 20.0
_LEAST_TRIALS, _MAZE_TRIALS, _MOST_TRIALS = 20_000, 5_000, 2_000_000
# How often the rarest niche is met in a run, for each bit of the input.
_VISITS_A_BIT = 120
GRADIENT_FACTOR = 3
# Boxes still have to settle their bounds once their niches are found.
BOX_FACTOR = 4
# Trials x N. A sample's rarest niche is often one row, which would otherwise ask for hours.
_SAMPLE_WORK = 5 * 10**8
# Noise asks for a lower beta, and a run grows in step with 1 / beta, up to this factor.
_USUAL_BETA, _NOISE_FACTOR = 0.2, 10
# The longest run that a lookup table gets on a sequential problem.
_MOST_EPISODES = 100_000


class Sized(NamedTuple):
    """A problem with its `parameters`. `advised` has those of the `settings` that were taken from
    the `advice`, and `why` their reasons."""

    problem: Problem
    parameters: Parameters
    settings: Mapping[str, object]
    niches: "Niches"
    advice: "Advice"
    advised: dict[str, Any]
    why: str | None

    @property
    def trials(self) -> int:
        return sized_trials(self.problem, self.niches, self.parameters)


def require_one_gamma(chosen: float | None, parameters: Parameters) -> None:
    """A gamma that was `chosen` for the problem must not be overruled by a setting in silence."""
    if chosen not in (None, parameters.gamma):
        raise InputError(
            f"the problem has gamma {chosen} (from --gamma or its file) and the settings have "
            f"gamma={parameters.gamma}; they are one number, so give it once or make them agree"
        )


def _with_parameters(
    problem: Problem | str, preset: str, settings: Mapping[str, object] | None
) -> tuple[Problem, Parameters]:
    """A problem and its parameters, with a maze's Q-values discounted as the learner discounts."""
    if not isinstance(preset, str):
        raise InputError(
            "the second argument is a preset's name; give parameters as settings={...}"
        )
    problem = load_problem(problem)
    parameters = parameters_for(problem, preset, settings)
    if problem.transitions and problem.transitions.gamma != GAMMA:
        require_one_gamma(problem.transitions.gamma, parameters)
    return problem.discounted(parameters.gamma), parameters


def configured(
    problem: Problem | str,
    preset: str | None,
    settings: Mapping[str, object] | None,
    time_limit: float = TIME_LIMIT,
) -> tuple[Problem, Parameters]:
    """A problem and its parameters under any preset. `time_limit` is the advice's solver's."""
    return with_advice(problem, preset, settings, time_limit)[:2]


def with_advice(
    problem: Problem | str,
    preset: str | None,
    settings: Mapping[str, object] | None,
    time_limit: float = TIME_LIMIT,
    tested: bool = False,
) -> tuple[Problem, Parameters, dict[str, Setting]]:
    """As `configured`, with what was taken from the advice for a data set, and its `trials`.

    With no `preset`, a data set is `advised` and any other problem `standard`. A table of classes
    counts as a data set if it is `tested` on rows that are held out.
    """
    problem = load_problem(problem)
    is_data = problem.is_data or bool(tested and problem.read and problem.two_level)
    if is_data and preset in (None, ADVISED_PRESET):
        given, named = parameters_for(problem, settings=settings), set(map(spelled, settings or {}))
        advice = data_advice(problem, given, named)
        advice = {n: each for n, each in advice.items() if n in ("trials", *given.algorithm.takes)}
        advised = {name: value for name, (value, _) in advice.items() if name != "trials"}
        return problem, parameters_for(problem, settings={**advised, **(settings or {})}), advice
    if preset == ADVISED_PRESET:
        try:
            return *size_up(problem, "standard", settings, time_limit)[:2], {}
        except LimitError as error:
            raise LimitError(
                f"{error}. The advice needs the solver, but the preset standard does not"
            ) from None
    return *_with_parameters(problem, "standard" if preset is None else preset, settings), {}


def base_of(preset: str | None) -> str:
    """The preset without any advice, for a command that takes the advice by itself."""
    return "standard" if preset is None or preset == ADVISED_PRESET else preset


@lru_cache(maxsize=2)
def niches_for(
    find: Callable[[Problem, float], "Niches"], problem: Problem, time_limit: float
) -> "Niches":
    """The arms of a sweep ask one after another, and the solver may take seconds."""
    return find(problem, time_limit)


def size_up(
    problem: Problem | str,
    preset: str,
    settings: Mapping[str, object] | None,
    time_limit: float,
    take_advice: bool = True,
    *,
    may_memorise: bool = True,
) -> Sized:
    """The `standard` preset takes the advice for what is not set. Others are run as published."""
    from xcs_sim.prediction.guides import guide_for
    from xcs_sim.prediction.sequential import sequential_advice

    problem, given = _with_parameters(problem, preset, settings)
    guide, named = guide_for(problem, given), set(map(spelled, settings or {}))
    niches = niches_for(guide.niches, problem, time_limit)
    advice, advised, why = guide.advise(problem, niches), dict[str, Any](), None
    if take_advice and preset == "standard":
        suited = advice
        if problem.transitions:
            may_memorise &= not (named & OF_GENERALISING or given.program)
            gamma = given.gamma if "gamma" in named else None
            suited = sequential_advice(problem, niches, None, gamma, may_memorise)
        elif "population_size" in named:
            suited = guide.advise(problem, niches, given.population_size)
        advised, why = _unnamed_changes(problem, suited, given, named)
    settings = {**advised, **(settings or {})}
    return Sized(
        *_with_parameters(problem, preset, settings), settings, niches, advice, advised, why
    )


def _unnamed_changes(
    problem: Problem, advice: "Advice", given: Parameters, named: set[str]
) -> tuple[dict[str, Any], str | None]:
    """The advice's changes to the `standard` preset, but for those that the user has `named`, and
    a note that gives their reasons."""
    free = {*given.algorithm.takes} - named
    settings = {name: advice.settings[name] for name in advice.reasons if name in free}
    if "beta" in named or ("gradient" in named and not given.gradient):
        settings.pop("beta_p", None)
    if "epsilon_0" in settings and given.error_scale == "range":
        settings["epsilon_0"] /= problem.reward_range
    notes = [f"Advised {n} = {cell(value)}. {advice.reasons[n]}" for n, value in settings.items()]
    return settings, " ".join(notes) or None


def sized_trials(problem: Problem, niches: "Niches", parameters: Parameters) -> int:
    trials = max(_LEAST_TRIALS, _VISITS_A_BIT * niches.period * niches.length)
    if problem.space.ordered:
        trials *= BOX_FACTOR
    if problem.transitions:
        trials = _MAZE_TRIALS
    if problem.transitions and memorises(parameters):
        from xcs_sim.prediction.sequential import table_trials

        trials = min(max(trials, table_trials(problem, niches, parameters)), _MOST_EPISODES)
    elif problem.noisy:
        trials *= min(max(1, _USUAL_BETA / parameters.beta), _NOISE_FACTOR)
    is_sample = problem.dont_cares or (problem.space.ordered and not problem.regions)
    if is_sample and not problem.transitions:
        trials = min(trials, max(_LEAST_TRIALS, _SAMPLE_WORK / parameters.population_size))
    if parameters.gradient:
        trials *= GRADIENT_FACTOR
    return 1000 * math.ceil(min(trials, _MOST_TRIALS) / 1000)
