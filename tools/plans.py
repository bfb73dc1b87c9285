"""What each model is fitted on and tested on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from tools import forms
from tools.benchmarks import PUBLISHED, SHORT, named_with_sizes, sequential_tests, single_step_tests
from tools.fitting import Form
from tools.sequential_problems import generated_sequential
from tools.short_functions import functions
from tools.single_step_problems import generated, generated_with_sizes
from xcs_sim.layout import MASTERY_INPUTS, MAZE_WINDOW, WINDOW
from xcs_sim.learners.parameters import Parameters, parameters_for
from xcs_sim.prediction.guides import guide_for
from xcs_sim.prediction.memorising import memorises
from xcs_sim.prediction.terms import sequential_terms, short_function_terms, single_step_terms
from xcs_theory.difficulty.lattice import Lattice
from xcs_theory.difficulty.niches import Niches
from xcs_theory.difficulty.survey import survey_of
from xcs_theory.problems.problem import Problem

_SOLVER_SECONDS = 2
# The named cases that the terms were chosen with, and those that played no part in that.
DEVELOPMENT, FRESH = "development_cases", "fresh_cases"
# Runs under the standard preset often fail, and a time for those misleads more than no time for
# runs that succeed.
_STANDARD_RISK = 0.2


@dataclass(frozen=True, eq=False)
class Case:
    """A problem under the standard preset with a `population_size`, or else under the advice.
    `group` is the problem's generator or, for a test, its list."""

    group: str
    problem: Problem
    population_size: int | None = None

    @cached_property
    def niches(self) -> Niches:
        guide = guide_for(self.problem, parameters_for(self.problem))
        return guide.niches(self.problem, _SOLVER_SECONDS)

    @cached_property
    def parameters(self) -> Parameters:
        if self.population_size:
            return parameters_for(self.problem, settings={"population_size": self.population_size})
        guide = guide_for(self.problem, parameters_for(self.problem))
        advice = guide.advise(self.problem, self.niches)
        return parameters_for(self.problem, settings=advice.settings)

    def terms(self, goal: str) -> dict[str, float] | None:
        """None if the model for this goal does not cover the problem."""
        problem, parameters = self.problem, self.parameters
        if memorises(parameters):
            return None
        if problem.transitions:
            return sequential_terms(problem, parameters)
        if goal == "mastered" and problem.inputs.count > MASTERY_INPUTS:
            return None
        if goal == "mastered" and self.population_size:
            lattice = Lattice.of(problem)
            return short_function_terms(lattice, parameters) if lattice else None
        survey = survey_of(problem)
        return single_step_terms(problem, self.niches, survey, parameters) if survey else None

    @property
    def likeness(self) -> tuple[object, ...]:
        """The same for a generated problem as for a benchmark that it happens to be."""
        problem, niches = self.problem, self.niches
        shape = problem.length, problem.actions, self.population_size
        return *shape, round(niches.count), niches.period, niches.error


@dataclass(frozen=True)
class Plan:
    """A model of this `form` is fitted on `training`, with runs of up to `horizon` trials. It is
    tested on `tests`, with runs of up to `longest`, and the list named `covered` may widen its
    intervals. Its scale grows with at least the power `least_widening` of novelty."""

    form: Form
    training: Callable[[], Iterable[Case]]
    tests: Callable[[], Iterable[Case]]
    covered: str
    horizon: int
    longest: int
    window: int = 0
    least_widening: float = 0.0
    most_risk: float = 0.5


def _cases(
    make: Callable[[], Iterable[tuple[str, Problem] | tuple[str, Problem, int]]],
    count: int | None = None,
) -> Callable[[], list[Case]]:
    return lambda: [Case(*each) for each in islice(make(), count)]


def _named(group: str, seed: int, count: int) -> list[Case]:
    return [Case(group, *each) for each in named_with_sizes(seed, count)]


def _standard_training() -> list[Case]:
    return [*_cases(lambda: generated_with_sizes(2), 840)(), *_named("named", 3, 480)]


def _short_training() -> list[Case]:
    drawn = [Case(f.generator, f.problem, f.population_size) for f in islice(functions(1), 1000)]
    return [*drawn, *_named("named", 3, 480)]


def _standard_tests() -> list[Case]:
    fresh = [Case("fresh_generated", *each[1:]) for each in islice(generated_with_sizes(4), 90)]
    return [*_named(DEVELOPMENT, 1, 240), *_named(FRESH, 2, 120), *fresh]


_GENERATED, _BENCHMARKS = _cases(lambda: generated(1), 400), _cases(single_step_tests)
PLANS = {
    "advised solved": Plan(
        forms.ADVISED_SOLVED, _GENERATED, _BENCHMARKS, SHORT, 200_000, 1_200_000, WINDOW
    ),
    "advised mastered": Plan(
        forms.ADVISED_MASTERED, _GENERATED, _BENCHMARKS, SHORT, 200_000, 200_000
    ),
    "standard solved": Plan(
        forms.STANDARD_SOLVED,
        _standard_training,
        _standard_tests,
        DEVELOPMENT,
        50_000,
        50_000,
        WINDOW,
        most_risk=_STANDARD_RISK,
    ),
    "standard mastered": Plan(
        forms.STANDARD_MASTERED,
        _short_training,
        _standard_tests,
        DEVELOPMENT,
        100_000,
        100_000,
        most_risk=_STANDARD_RISK,
    ),
    "sequential solved": Plan(
        forms.SEQUENTIAL_SOLVED,
        _cases(lambda: generated_sequential(1), 900),
        _cases(sequential_tests),
        PUBLISHED,
        8000,
        8000,
        MAZE_WINDOW,
        # Left-out generators have the fitted sizes, so their misses say nothing of larger problems.
        least_widening=0.5,
    ),
}
