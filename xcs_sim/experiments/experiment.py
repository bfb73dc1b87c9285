"""An experiment: one problem, one set of parameters, many seeded runs."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, TypedDict

import numpy as np

from xcs_sim.experiments.holdout import Folds, Holdout, holdout_of
from xcs_sim.layout import MASTERY_INPUTS, mastery_is_measured
from xcs_sim.learners.outside import Program
from xcs_sim.learners.parameters import Parameters, require_fit
from xcs_sim.prediction.data_sets import values_of
from xcs_sim.prediction.sizing import TIME_LIMIT as TIME_LIMIT
from xcs_sim.prediction.sizing import with_advice
from xcs_sim.runs.derived import PerformanceScale
from xcs_sim.runs.results import GOALS, MEASURES, TIMES, Measure
from xcs_sim.runs.running import ENGINE
from xcs_sim.runs.starting import GivenRules, StartingPopulation
from xcs_theory.errors import InputError, LimitError, unknown
from xcs_theory.problem_options import OPTIONS
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.transitions import SOLVED_SLACK, AliasedMazeError
from xcs_theory.rulesets.solve import ties_of
from xcs_theory.rulesets.ties import Ties
from xcs_theory.scoring.compaction import METHOD_VERSION, require_single_step

RUNS = 20
TRIALS, MAZE_TRIALS = 20_000, 4_000
MAX_RUNS, MAX_TRIALS, MAX_POINTS = 10**6, 10**10, 10**6
_SEQUENTIAL_PERFORMANCE = {"steps": "Steps to food", "value": "Value of the policy"}
_POINTS, _MAX_FIRST_RUN = 200, 10**9
# On noisy data the search for [O] ends unproved, and would take far longer than the runs.
_TIME_LIMIT_ON_DATA = 4.0


def require_whole(name: str, value: object, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    if not least <= value <= most:
        nearest = least if value < least else most
        raise InputError(
            f"{name} must be {least} to {most:,}, not {value}; the nearest is {nearest}"
        )


def require_budget(budget: object) -> None:
    if isinstance(budget, bool) or not (isinstance(budget, Real) and 0 < float(budget) < math.inf):
        raise InputError(
            f"the budget must be a number of seconds above 0, such as 60, not {budget!r}"
        )


def rule_set_for(against: str | None, parameters: Parameters) -> str | None:
    """`auto` stands for the rule set that the learner aims at, and `none` for None."""
    if against == "none" or (parameters.program and parameters.program.fits):
        return None
    return parameters.algorithm.rule_set if against == "auto" else against


def optima_of(
    problem: Problem, against: str | None, tolerance: float | None, time_limit: float
) -> tuple[Ties | None, str | None]:
    """The rule sets that %[O] is measured against, or the reason that there are none."""
    if against is None:
        return None, "it was not asked for"
    try:
        return ties_of(problem, against, tolerance, time_limit)
    except (LimitError, AliasedMazeError) as error:
        return None, str(error)


def spoiled_by(until: str | None) -> dict[str, str]:
    """The measures that would mislead if runs end at this goal, each with the reason."""
    if until is None:
        return {}
    ended = f"each run stops as soon as the problem is {until}"
    others = [time for time in TIMES if time != f"{until}_at"]
    later = dict.fromkeys(others, f"{ended}, so later times cannot be measured")
    unequal = f"{ended}, and averages over runs of different lengths cannot be compared"
    return later | dict.fromkeys(("regret", "mean_loss"), unequal)


class RunOptions(TypedDict, total=False):
    """What decides a batch of runs, besides the problem and the parameters.

    Attributes:
        runs: How many runs to make (20).
        trials: The length of each: 20,000, or 4,000 in a maze, or as advised for a data set.
        seed: Run k is seeded with (seed, k).
        first_run: The first run's number, so that jobs can share an experiment.
        until: "solved" or "mastered" ends each run there.
        population: The rules that each run starts from, as for `Simulation`.
        test: A file, a DataFrame or `(X, y)` on which to measure `test_accuracy`.
        folds: Measure `test_accuracy` by cross-validation with so many folds.
        compact: Also turn each final population into a short decision list.
        record_every: Trials between the points of the curves.
        against: The rule set for %[O]: "optimal", "cover", "general", "best" or "none". By
            default, the one that the learner aims at.
        tolerance: The error below which a rule of that set is accurate.
        time_limit: The solver's seconds for that set: 20, or 4 by default on a data set.
        keep_population: Whether each run's final rules are kept in its result.
    """

    runs: int
    trials: int | None
    seed: int
    first_run: int
    until: str | None
    population: "GivenRules | None"
    test: Any
    folds: int | None
    compact: bool
    record_every: int | None
    against: str | None
    tolerance: float | None
    time_limit: float
    keep_population: bool


@dataclass(frozen=True)
class Experiment:
    """Runs of one problem under one set of parameters. Make one with `of`.

    %[O] and regret are taken `against` a kind of rule set (None: not at all), found under
    `tolerance` within `time_limit`. Runs are numbered from `first_run`. Learning lasts for
    `trials`, or `until` the problem is "solved" or "mastered" if that comes sooner. Condensation
    comes on top. A `holdout` gives each run its test accuracy. Each run starts from
    `population`, if there is one. With `compact`, each final population gives a decision list.
    """

    problem: Problem
    parameters: Parameters
    runs: int
    trials: int
    seed: int
    record_every: int
    against: str | None = "optimal"
    tolerance: float | None = None
    time_limit: float = TIME_LIMIT
    keep_population: bool = False
    first_run: int = 0
    until: str | None = None
    holdout: Holdout | None = None
    population: StartingPopulation | None = None
    compact: bool = False

    def __post_init__(self) -> None:
        require_fit(self.parameters, self.problem)
        require_whole("runs", self.runs, 1, MAX_RUNS)
        require_whole("first_run", self.first_run, 0, _MAX_FIRST_RUN)
        require_whole("trials", self.trials, 1, MAX_TRIALS)
        require_whole("seed", self.seed, 0, 2**63 - 1)
        require_whole("record_every", self.record_every, -(-self.horizon // MAX_POINTS), MAX_TRIALS)
        if self.population:
            self.population.require_room(self.parameters)
        if program := self.parameters.program:
            self._require_possible_for(program)
        if not isinstance(self.compact, bool | np.bool_):
            raise InputError(f"compact must be True or False, not {self.compact!r}")
        if self.compact:
            require_single_step(self.problem, "--compact")
        if self.until not in (None, *GOALS):
            raise unknown("goal for until", str(self.until), GOALS)
        if self.until == "mastered" and not mastery_is_measured(self.problem):
            raise LimitError(
                f"mastery is not measured above {MASTERY_INPUTS:,} inputs; use --until solved"
            )

    def _require_possible_for(self, program: Program) -> None:
        refusals = {
            "cannot be given a starting population": self.population,
            "cannot be told to condense": self.parameters.condensation_trials,
            "has the methods fit and predict, so it needs --folds or --test": program.fits
            and not self.holdout,
            "gives no rules to compact": program.fits and self.compact,
            "is fitted to all the rows at once, so it takes no --until": program.fits
            and self.until,
            "is fitted to rows and their classes, so it cannot be given noisy rewards": program.fits
            and self.problem.noise,
        }
        for reason in filter(refusals.get, refusals):
            raise InputError(f"{program} {reason}")

    @classmethod
    def of(
        cls,
        problem: Problem | str,
        preset: str | None = None,
        settings: Mapping[str, object] | None = None,
        *,
        runs: int = RUNS,
        trials: int | None = None,
        seed: int = 0,
        record_every: int | None = None,
        test: Any = None,
        folds: int | None = None,
        population: "GivenRules | None" = None,
        **measuring: Any,
    ) -> "Experiment":
        """An experiment from the arguments of `run`.

        `measuring` sets the fields from `against` on. Curves get about 200 points by default.
        """
        for name in measuring.keys() - cls.__dataclass_fields__:
            if name in Parameters.model_fields:
                raise InputError(f"{name} is a parameter; give it as settings={{{name!r}: ...}}")
            if name in OPTIONS:
                raise InputError(f"{name} belongs to the problem; give it to load_problem")
            raise unknown("option", name, RunOptions.__annotations__)
        tested = any(each is not None for each in (test, folds, measuring.get("holdout")))
        problem, parameters, advice = with_advice(
            problem, preset, settings, measuring.get("time_limit", TIME_LIMIT), tested
        )
        advised = values_of(advice)
        if trials is None:
            trials = advised.get("trials", MAZE_TRIALS if problem.transitions else TRIALS)
        else:
            advised.pop("trials", None)
        if record_every is None:
            require_whole("trials", trials, 1, MAX_TRIALS)
            record_every = max(1, (trials + parameters.condensation_trials) // _POINTS)
        if advice and problem.is_data and measuring.get("against", "auto") == "auto":
            measuring.setdefault("time_limit", _TIME_LIMIT_ON_DATA)
        measuring["against"] = rule_set_for(measuring.get("against", "auto"), parameters)
        if holdout := holdout_of(problem, test, folds):
            measuring["holdout"] = holdout
        if advised and isinstance(measuring.get("holdout"), Folds):
            measuring["holdout"] = replace(measuring["holdout"], advised=advised)
        if population is not None:
            measuring["population"] = StartingPopulation.of(population, problem, parameters)
        return cls(problem, parameters, runs, trials, seed, record_every, **measuring)

    @property
    def numbers(self) -> range:
        return range(self.first_run, self.first_run + self.runs)

    @property
    def horizon(self) -> int:
        return self.trials + self.parameters.condensation_trials

    @cached_property
    def scale(self) -> PerformanceScale:
        return PerformanceScale.of(self.problem, self.parameters.max_steps)

    def measure(self, name: str) -> Measure:
        """A measure's label, direction and range, on this problem and under these parameters."""
        measure, process = MEASURES[name.partition("[")[0]], self.problem.transitions
        if name == "performance" and process:
            label = _SEQUENTIAL_PERFORMANCE[process.scored_by]
            return Measure(label, self.scale.lower_is_better, *self.scale.limits)
        if name == "mean_loss":
            return measure._replace(most=self.scale.greatest_loss)
        if name == "macroclassifiers":
            held_to_n = not self.parameters.program
            return measure._replace(most=self.parameters.population_size) if held_to_n else measure
        return measure._replace(least=self.scale.window) if name == "solved_at" else measure

    def _solved_limit(self) -> dict[str, float]:
        """The mean steps that count as solved, where max_steps cuts even optimal episodes."""
        if not (process := self.problem.maze) or not process.deterministic:
            return {}
        within = process.solved_within(self.parameters.max_steps)
        return {} if within == process.optimal_steps * SOLVED_SLACK else {"solved": float(within)}

    def identity(self, ties: Ties | None) -> str:
        """All that decides a run's result, as JSON. More runs add to the same identity."""
        targets = ties and hashlib.sha256(repr(ties.rules).encode() + ties.edges.tobytes())
        return json.dumps(
            {
                "engine": ENGINE,
                "problem": self.problem.digest,
                "parameters": self.parameters.key(),
                "trials": int(self.trials),
                "seed": int(self.seed),
                "record_every": int(self.record_every),
                "targets": targets.hexdigest() if targets else None,
                "keep_population": self.keep_population,
                "until": self.until,
                "population": self.population.digest if self.population else None,
            }
            | self._solved_limit()
            | ({"compact": [METHOD_VERSION, self.problem.is_data]} if self.compact else {})
            | (self.holdout.key() if self.holdout else {}),
            sort_keys=True,
        )
