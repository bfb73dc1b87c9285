"""The trial from which mastery lasts, derived from what a run records, and so never stored."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xcs_sim.layout import MAZE_WINDOW, SOLVED_RIGHT, WINDOW
from xcs_sim.results import RunResult
from xcs_theory.errors import InputError
from xcs_theory.loading import load_problem
from xcs_theory.problems.planning import under
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.transitions import Transitions

# In standard errors. A run has some hundred windows, and an optimal policy must pass them all.
_WANDER = 4


@dataclass(frozen=True)
class Standard:
    """What counts as solved, as a cost: performance times `sign`. The mean cost of a `window` of
    trials must be at most `limit`. An optimal policy's has the mean `best`, and the SD `spread` in
    one trial."""

    window: int
    sign: int
    limit: float
    best: float = -math.inf
    spread: float = 0.0

    @classmethod
    def of(cls, problem: Problem, max_steps: int) -> "Standard":
        if not (process := problem.transitions):
            return cls(WINDOW, -1, -SOLVED_RIGHT / WINDOW)
        within = float(process.solved_within(max_steps))
        if process.scored_by == "value":  # That score has no luck in it.
            return cls(MAZE_WINDOW, -1, within - process.start_value)
        return cls(MAZE_WINDOW, 1, within, *_optimal_steps(process, max_steps))

    def applied(self, run: RunResult) -> RunResult:
        """The run with its `lasting_at`."""
        return replace(run, lasting_at=self._lasting_at(run))

    def _lasting_at(self, run: RunResult) -> int | None:
        last = run.trials - self.window
        if not (run.mastered_at and run.solved_at) or run.mastered_at > last:
            return None
        assert run.performance is not None
        trials = run.curve("trial")
        totals = np.cumsum(run.curve("performance") * np.diff(trials, prepend=0))
        # The final performance gives the total where the last window starts, recorded or not.
        trials, first = np.unique(np.append(trials, last), return_index=True)
        totals = self.sign * np.append(totals, totals[-1] - run.performance * self.window)[first]

        starts = np.flatnonzero((run.mastered_at <= trials) & (trials <= last))
        ends = np.searchsorted(trials, trials[starts] + self.window)
        ends = np.stack([ends, np.full_like(ends, -1)])
        lengths = trials[ends] - trials[starts]
        allowed = np.maximum(self.limit, self.best + _WANDER * self.spread / np.sqrt(lengths))
        excess = (totals[ends] - totals[starts]) / lengths - allowed
        lapses = np.flatnonzero((excess > 1e-9 * abs(allowed)).any(axis=0))
        kept = starts[lapses.max(initial=-1) + 1 :]
        return int(trials[kept[0]]) if len(kept) else None


def stored_standard(name: str, identity: Mapping[str, Any]) -> Standard | None:
    """That of a stored arm, if its name loads the very problem. Gymnasium's would run code."""
    parameters = identity["parameters"]
    if not name.strip().lower().startswith("gym"):
        with suppress(InputError, OSError):
            problem = load_problem(name).discounted(parameters["gamma"])
            if problem.digest == identity["problem"]:
                return Standard.of(problem, parameters["max_steps"])
    return None


def _optimal_steps(process: Transitions, max_steps: int) -> tuple[float, float]:
    """The mean and the SD of the steps in an optimal episode that is cut after `max_steps`."""
    forward = under(process.onward, process.best / process.best.sum(axis=1, keepdims=True)).T
    here, mean, square = process.start_chances, 0.0, 0.0
    for step in range(max_steps):
        if (going := float(here.sum())) < 1e-12:
            break
        here, mean, square = forward @ here, mean + going, square + (2 * step + 1) * going
    return mean, math.sqrt(max(square - mean**2, 0))
