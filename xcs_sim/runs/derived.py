"""The measures that follow from a run's performance curve: `mean_loss` and `lasting_at`."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from xcs_sim.layout import MAZE_WINDOW, SOLVED_RIGHT, WINDOW
from xcs_sim.runs.results import RunResult
from xcs_theory.problems.planning import under
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.transitions import END, Transitions

# In standard errors. A run has some hundred windows, and an optimal policy must pass them all.
_CHANCE_MARGIN = 4


@dataclass(frozen=True)
class PerformanceScale:
    """What a problem's `performance` means. The defaults are those of any single-step problem.

    Attributes:
        lower_is_better: True where performance counts steps.
        optimal: An optimal policy's mean performance.
        spread: The standard deviation of an optimal policy's performance in one trial.
        solved: The worst mean over a `window` of trials that counts as solved.
        unit: The shortfall from `optimal` that is a loss of 1.
        limits: The least and the greatest performance that a trial can have.
    """

    lower_is_better: bool = False
    optimal: float = 1.0
    spread: float = 0.0
    solved: float = SOLVED_RIGHT / WINDOW
    window: int = WINDOW
    unit: float = 1.0
    limits: tuple[float, float] = (0.0, 1.0)

    @classmethod
    def of(cls, problem: Problem, max_steps: int) -> "PerformanceScale":
        """In a sequential problem, acting at random has a loss of 1. With that unit, no choice of
        `max_steps` or `gamma` gives a low loss to a learner that learns nothing."""
        if not (process := problem.transitions):
            return cls()
        within, at_random = float(process.solved_within(max_steps)), np.ones_like(process.q_values)
        if process.scored_by == "steps":
            optimal, spread = _optimal_steps(process, max_steps)
            unit = float(process.visits(at_random, max_steps).sum()) - optimal
            return cls(True, optimal, spread, within, MAZE_WINDOW, unit, (1, max_steps))
        losses = process.q_values.max(axis=1, keepdims=True) - process.q_values
        unit = float((process.visits(at_random, max_steps, process.gamma) * losses).sum())
        value, most = process.start_value, _greatest_loss(process, losses, max_steps)
        return cls(False, value, 0, value - within, MAZE_WINDOW, unit, (value - most, value))

    @property
    def has_loss(self) -> bool:
        """False where acting at random is as good as any policy, so nothing can be learnt."""
        return self.unit > 1e-9 * abs(self.optimal)

    @property
    def greatest_loss(self) -> float:
        return max(self._shortfall(np.array(self.limits))) / self.unit if self.has_loss else 0.0

    def completed(self, run: RunResult) -> RunResult:
        """The run with its `mean_loss` and `lasting_at`."""
        loss = self.mean_loss(run, run.trials) if run.trials and self.has_loss else None
        return replace(run, mean_loss=loss, lasting_at=self._lasting_at(run))

    def mean_loss(self, run: RunResult, trials: int) -> float:
        """Over the run's first `trials`. Lucky starts could take it below 0, so it stops there."""
        total = np.interp(trials, *self._running_total(run))
        return max(0.0, float(total) / trials / self.unit)

    def _shortfall(self, performance: NDArray[np.float64]) -> NDArray[np.float64]:
        return performance - self.optimal if self.lower_is_better else self.optimal - performance

    def _running_total(self, run: RunResult) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Trial 0 and each recorded trial, with the sum of the shortfalls up to there."""
        trials = np.append(0, run.curve("trial"))
        totals = np.cumsum(self._shortfall(run.curve("performance")) * np.diff(trials))
        return trials, np.append(0, totals)

    def _lasting_at(self, run: RunResult) -> int | None:
        last = run.trials - self.window
        if not (run.mastered_at and run.solved_at) or run.mastered_at > last:
            return None
        final, solved = self._shortfall(np.array([run.performance, self.solved]))
        trials, totals = self._running_total(run)
        # The final performance gives the total where the last window starts, recorded or not.
        trials, first = np.unique(np.append(trials, last), return_index=True)
        totals = np.append(totals, totals[-1] - final * self.window)[first]

        starts = np.flatnonzero((run.mastered_at <= trials) & (trials <= last))
        ends = np.searchsorted(trials, trials[starts] + self.window)
        ends = np.stack([ends, np.full_like(ends, -1)])
        lengths = trials[ends] - trials[starts]
        allowed = np.maximum(solved, _CHANCE_MARGIN * self.spread / np.sqrt(lengths))
        excess = (totals[ends] - totals[starts]) / lengths - allowed
        lapses = np.flatnonzero((excess > 1e-9 * abs(self.solved)).any(axis=0))
        kept = starts[lapses.max(initial=-1) + 1 :]
        return int(trials[kept[0]]) if len(kept) else None


def _greatest_loss(process: Transitions, losses: NDArray[np.float64], max_steps: int) -> float:
    """The greatest discounted sum of the actions' `losses` that one episode can have."""
    worst, ends = np.zeros(process.states), process.next_states == END
    for _ in range(max_steps):
        ahead = np.where(ends, 0, worst[process.next_states])
        unlucky = np.maximum.reduceat(ahead, process.offsets[:-1]).reshape(losses.shape)
        worst, before = (losses + process.gamma * unlucky).max(axis=1), worst
        if (worst == before).all():
            break
    return float(worst[process.start_chances > 0].max())


def _optimal_steps(process: Transitions, max_steps: int) -> tuple[float, float]:
    """The mean and the SD of the steps in an optimal episode that is cut after `max_steps`."""
    forward = under(process.onward, process.best / process.best.sum(axis=1, keepdims=True)).T
    here, mean, square = process.start_chances, 0.0, 0.0
    for step in range(max_steps):
        if (going := float(here.sum())) < 1e-12:
            break
        here, mean, square = forward @ here, mean + going, square + (2 * step + 1) * going
    return mean, math.sqrt(max(square - mean**2, 0))
