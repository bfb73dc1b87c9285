"""What `tune` aims at: a compact, accurate population, soon."""

import math
from dataclasses import dataclass

import numpy as np

from xcs_sim.learners.parameters import Parameters
from xcs_sim.runs.results import RunResult
from xcs_sim.validation.statistics import Sample
from xcs_theory.difficulty.niches import Niches
from xcs_theory.problems.problem import Problem

# A problem has room to generalise if its niches are at most this share of a lookup table.
_ROOM = 0.25
_STILL_RIGHT = 0.95


@dataclass(frozen=True)
class Aim:
    """A run is a lookup table if it ends with `table` rules or more, or above `specificity`.
    `performances` are a perfect one and a hopeless one."""

    goal: str
    table: float
    specificity: float
    sequential: bool
    performances: tuple[float, float]

    @classmethod
    def of(cls, problem: Problem, niches: Niches, parameters: Parameters, goal: str) -> "Aim":
        table = problem.inputs.count * (parameters.algorithm.rules_per_input(problem))
        room = niches.count <= _ROOM * table
        # With don't-cares, a specific position need not narrow a rule at all.
        telling = room and not problem.dont_cares
        performances: tuple[float, float] = 1.0, 0.0
        if (process := problem.transitions) and process.scored_by == "steps":
            performances = 0, parameters.max_steps
        elif process:
            performances = process.start_value, process.start_value - (problem.reward_range or 1)
        return cls(
            goal,
            table if room else math.inf,
            (1 + niches.order / niches.length) / 2 if telling else 1,
            process is not None,
            performances,
        )

    def time(self, run: RunResult) -> float:
        trial = getattr(run, f"{self.goal}_at")
        return math.inf if trial is None else max(trial, 1)

    def is_table(self, run: RunResult) -> bool:
        return (run.macroclassifiers or 0) >= self.table or (
            run.specificity or 0
        ) > self.specificity

    def cost(self, run: RunResult) -> float:
        """The trials to the goal times the root of the final macro-classifiers. It is infinite for
        a run that never got there, that has lost it since, or that is a lookup table."""
        lost = not self.sequential and (run.performance or 0) < _STILL_RIGHT
        if lost or self.is_table(run):
            return math.inf
        return self.time(run) * math.sqrt(run.macroclassifiers or 1)

    def costs(self, runs: tuple[RunResult, ...]) -> Sample:
        return np.array([self.cost(run) for run in runs], dtype=float)

    def loss(self, run: RunResult, ceiling: float) -> float:
        """The cost's logarithm. A failure has more than the `ceiling`'s, and the more the further
        it fell short, so that a search among failures has a slope to follow."""
        if (cost := self.cost(run)) < math.inf:
            return math.log(cost)
        perfect, hopeless = self.performances
        wrong = (perfect - (run.performance or 0)) / (perfect - hopeless)
        return math.log(ceiling) + 1 + wrong + self.is_table(run)
