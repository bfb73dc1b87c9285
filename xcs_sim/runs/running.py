"""One run, driven through the kernel in chunks."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_sim.kernel import state
from xcs_sim.kernel.runtime.structs import NONE, Settings, Struct
from xcs_sim.layout.environment import has_own_stream, new_environment, states_of
from xcs_sim.layout.measures import new_measures, targets_of
from xcs_sim.layout.own_state import initial_fields, new_arrays
from xcs_sim.layout.population import (
    new_conditions,
    new_generator,
    new_population,
    settings_of,
    values_of,
)
from xcs_sim.learners.parameters import Parameters
from xcs_sim.learners.plugin import MOST_REQUESTS, place
from xcs_sim.runs.derived import PerformanceScale
from xcs_sim.runs.inference import Classes
from xcs_sim.runs.results import CLASSIFIER_FIELDS, RunResult
from xcs_sim.runs.starting import StartingPopulation
from xcs_theory.errors import InputError
from xcs_theory.problems.problem import Problem
from xcs_theory.rulesets.ties import Ties

# Raise this with any change to what a seed gives; tests/sim/test_behaviour.py holds each version
# to its runs. Stored runs name it as their engine, which for the first was a hash.
BEHAVIOUR_VERSION = 1
ENGINE = "b8c97e6df5c2207a" if BEHAVIOUR_VERSION == 1 else f"behaviour-{BEHAVIOUR_VERSION}"

# Compiled code cannot be interrupted by Ctrl-C, so it runs for about 50 ms at a time.
_CHUNK_WORK = 10**8
_GOALS = (None, "solved", "mastered")


@dataclass(frozen=True, eq=False)
class Setup:
    """What all the runs of an experiment share. %[O] is measured against `ties`."""

    problem: Problem
    parameters: Parameters
    ties: Ties | None
    record_every: int
    population: StartingPopulation | None = None

    @cached_property
    def arrays(self) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return (
            settings_of(self.problem, self.parameters),
            states_of(self.problem),
            targets_of(self.problem, self.parameters, self.ties),
        )

    @cached_property
    def classes(self) -> Classes | None:
        """The inputs on which each class's performance is measured, if the problem has it."""
        problem = self.problem
        wanted = problem.weighted or problem.noisy or not (problem.space.binary or problem.regions)
        return Classes.of(problem) if wanted and not problem.transitions else None

    @cached_property
    def scale(self) -> PerformanceScale:
        return PerformanceScale.of(self.problem, self.parameters.max_steps)

    def __reduce__(self) -> tuple[Any, ...]:
        return Setup, (self.problem, self.parameters, self.ties, self.record_every, self.population)


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


class Run:
    def __init__(self, setup: Setup, seed: int, number: int, logged_ga_calls: int = 0) -> None:
        from xcs_sim.kernel import build
        from xcs_sim.kernel.operators.linking import Link

        problem, parameters = setup.problem, setup.parameters
        if parameters.program:
            raise InputError(
                f"{parameters.program} is an outside learner, which cannot be run step by step; "
                "use run, check or sweep"
            )
        sequential = problem.transitions is not None
        values, states, targets = setup.arrays
        conditions = new_conditions(problem, values)
        self._advance = build.trial_loop(str(parameters.learner), sequential, conditions.kind)
        self._adopt = build.entry(build.adopt, conditions.kind)
        self._observe = build.entry(build.look, conditions.kind)
        self.setup, self.number, self._failure = setup, number, ""
        seeds = np.random.SeedSequence((seed, number))
        generator = new_generator(seeds, values["log_unmutated"])
        own = has_own_stream(problem)
        streams = [new_generator(child) for child in seeds.spawn(2)] if own else [generator] * 2
        plug_ins, shown = parameters.plug_ins, values_of(problem, parameters)
        fields = initial_fields(plug_ins.values(), shown)
        self.own_fields, self.own_arrays = tuple(fields), new_arrays(plug_ins.values(), shown)
        settings: Settings = Struct(**values)
        replays = MOST_REQUESTS * ("after_update" in plug_ins), states["inputs"].shape[1]
        self.pop = new_population(
            settings, conditions, generator, fields.values(), replays, logged_ga_calls
        )
        self._links = {
            slot: Link(slot, parameters, shown, self.pop, self.own_fields, self.own_arrays)
            for slot in plug_ins
        }
        for link in self._links.values():
            if link.plug_in.function:
                link.compile()
            else:
                self._failure = (
                    f"this run uses {link.plug_in} for {link.slot}, and code is never loaded from "
                    "a saved run; give it again: Simulation.restore(path, "
                    f"settings={{{link.slot!r}: ...}})"
                )
        self.env = new_environment(states, *streams)
        self.measures = new_measures(targets, setup.record_every, sequential)
        self.curves = [np.zeros((0, len(state.CURVES)))]
        self.cpu_seconds = 0.0
        step_work = settings.population_size + 20 * settings.length + len(targets["edges"]) // 10
        slowness = 30 if self._links.keys() & {"deletion", "after_update"} else 1
        self.chunk_steps = max(1, _CHUNK_WORK // (step_work * (8 if sequential else 1) * slowness))
        if setup.population:
            setup.population.require_room(parameters)
            self.adopt(setup.population.columns, range(len(setup.population)))

    @property
    def trial(self) -> int:
        return int(self.pop.status.trial)

    def advance(
        self,
        trials: int,
        condensing: bool = False,
        tick: Callable[[int], None] = lambda _: None,
        until: str | None = None,
    ) -> None:
        """Run `trials` more, or `until` the problem is "solved" or "mastered".

        `tick` hears of the trials done after each chunk, and may raise to stop the run.
        """
        parts, end, goal = (
            (self.pop, self.env, self.measures),
            self.trial + trials,
            _GOALS.index(until),
        )
        self.require_working()
        self._advance(*parts, 0, 0, 0)  # compile outside the timing
        self.pop.status.condensing = condensing
        while (start := self.trial) < end:
            began = time.thread_time()
            try:
                written = self._advance(*parts, int(end), self.chunk_steps, goal)
            except Exception as error:
                # The trial stopped halfway, so the run cannot go on.
                self._failure = self._explain_failure(error)
                raise InputError(self._failure) from None
            self.cpu_seconds += time.thread_time() - began
            if written:
                self.curves.append(self.measures.curves[:written].copy())
            if self.trial == start:
                return
            tick(self.trial - start)

    def require_working(self) -> None:
        if self._failure:
            raise InputError(self._failure)

    def _explain_failure(self, error: Exception) -> str:
        for link in self._links.values():
            if link.call.last.failed:
                return str(link.explained(error))
        if isinstance(error, OverflowError):
            vote = self._links["deletion"].plug_in.function
            return f"{place(vote.__code__)}: {error}; let {vote.__name__} give other rules a vote"
        raise error

    def adopt(self, rules: Any, slots: Iterable[int]) -> None:
        """Fill slots of the empty population. `rules`, already checked, has a column for
        `condition`, `time_stamp` and each of CLASSIFIER_FIELDS, and perhaps for own fields."""
        columns = rules.dtype.names if isinstance(rules, np.ndarray) else rules
        pop, conditions = self.pop, np.array(rules["condition"], str).tolist()
        table = type(pop.conditions)(
            self.setup.problem.inputs, len(conditions), 0, self.setup.arrays[0]
        )
        table.write(conditions)
        for row, slot in enumerate(slots):
            for name in CLASSIFIER_FIELDS:
                pop.rules[name][-2] = rules[name][row]
            pop.fields[-2] = [
                rules[name][row] if name in columns else initial
                for name, initial in zip(self.own_fields, pop.initial_fields, strict=True)
            ]
            self._adopt(pop, table, row, int(slot), int(rules["numerosity"][row]))
            pop.rules["time_stamp"][slot] = rules["time_stamp"][row]
        self.measures.tally.missing = 1 - self._look()["percent_optimal"] / 100

    def _look(self) -> dict[str, float]:
        self._observe(self.pop, self.measures)
        return dict(zip(state.CURVES, self.measures.curves[0].tolist(), strict=True))

    @property
    def slots(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.pop.rules["numerosity"][:-2])

    def rules(self, *extra: str) -> NDArray[np.void]:
        """The rules in the order of `slots`: `condition`, CLASSIFIER_FIELDS, `extra` fields and
        the user's own."""
        pop, slots = self.pop, self.slots
        conditions = pop.conditions.read(slots)
        fields = [(name, state.RULE[name]) for name in (*CLASSIFIER_FIELDS, *extra)]
        own = [(name, float) for name in self.own_fields]
        table = np.zeros(len(slots), [("condition", conditions.dtype), *fields, *own])
        table["condition"] = conditions
        for name, _ in fields:
            table[name] = pop.rules[name][slots]
        for name, column in zip(self.own_fields, pop.fields[slots].T, strict=True):
            table[name] = column
        return table

    def classifiers(self, *extra: str) -> NDArray[np.void]:
        """The rules as users see them, most numerous first."""
        table = self.rules(*extra)
        table["error"][table["error"] <= state.NEGLIGIBLE] = 0
        fields = self.setup.parameters.algorithm.columns
        shown = {
            "condition": "condition",
            **fields,
            **{name: name for name in extra + self.own_fields},
        }
        table = table[list(shown.values())].astype([(k, table.dtype[v]) for k, v in shown.items()])
        return table[np.lexsort((table["action"], table["condition"], -table["numerosity"]))]

    def result(self, keep_population: bool) -> RunResult:
        tally, trial, now = self.measures.tally, self.trial, self._look()
        unrecorded = [np.array([list(now.values())])] if trial > tally.last_record else []
        missing = 1 - now["percent_optimal"] / 100
        area = tally.regret_area + (tally.missing + missing) / 2 * (trial - tally.last_grid)
        classes = self.setup.classes
        classifiers = self.classifiers() if keep_population or classes else None
        answered = min(trial, len(self.measures.recent))
        result = RunResult(
            run=self.number,
            trials=trial,
            solved_at=None if tally.solved_at == NONE else int(tally.solved_at),
            mastered_at=None if tally.mastered_at == NONE else int(tally.mastered_at),
            performance=float(tally.recent_total) / answered if trial else None,
            macroclassifiers=int(self.pop.status.macro_count),
            specificity=_or_none(now["specificity"]),
            percent_optimal=_or_none(now["percent_optimal"]),
            percent_established=_or_none(now["percent_established"]),
            regret=_or_none(area / trial) if trial else None,
            curves=np.concatenate(self.curves + unrecorded),
            classifiers=classifiers if keep_population else None,
            cpu_seconds=self.cpu_seconds,
            class_performance=None
            if classes is None or classifiers is None
            else classes.performance(classifiers),
        )
        return self.setup.scale.completed(result)
