"""What makes a sequential problem hard. docs/sequential.md defines each measure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from string import ascii_lowercase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import Rule
from xcs_theory.difficulty.memoryless import Memoryless, best_memoryless
from xcs_theory.display import cell, counted
from xcs_theory.errors import InputError
from xcs_theory.problems import planning
from xcs_theory.problems.names import refuse_option
from xcs_theory.problems.problem import TOLERANCE_SHARE, Problem
from xcs_theory.problems.table import Floats
from xcs_theory.problems.transitions import END, MAX_STEPS, Numbers, Transitions
from xcs_theory.rulesets.solve import TIME_LIMIT

_MOST_STEPS, _MOST_EFFORT = 100_000, 1000
_GROUPS_LISTED, _STATES_LISTED, _WIDEST_PICTURE = 26, 6, 100


@dataclass(frozen=True, eq=False, repr=False)
class Difficulty:
    """The measures of a `process` for a learner that explores at random, for `max_steps` at most,
    and takes errors below `epsilon_0` for none. `noise` is the standard deviation of a normal
    variate that is added to every reward. Each measure is computed when it is first read."""

    process: Transitions
    epsilon_0: float
    max_steps: int = MAX_STEPS
    time_limit: float = TIME_LIMIT
    noise: float = 0.0

    def __post_init__(self) -> None:
        if not 1 <= self.max_steps <= _MOST_STEPS:
            raise InputError(
                f"max_steps must be from 1 to {_MOST_STEPS:,}, such as 50, not {self.max_steps}"
            )

    @property
    def optimal_steps(self) -> float | None:
        """None if no optimal policy is sure to end."""
        return _finite(float(self.process.optimal_steps))

    @cached_property
    def visits(self) -> Floats:
        """How often one explore episode takes each action in each state."""
        return self.process.visits(np.ones_like(self.process.best), self.max_steps)

    @cached_property
    def input_visits(self) -> Floats:
        """How often it meets each distinct input."""
        return np.bincount(self.process.input_numbers, self.visits.sum(axis=1)).astype(float)

    def niche_visits(self, rules: Sequence[Rule]) -> list[float]:
        """How often each rule is in its action set."""
        each, shown = self.input_visits / self.process.actions, self.process.shown
        return [float(each[shown.matched(rule.condition)].sum()) for rule in rules]

    @property
    def explore_steps(self) -> float:
        return float(self.visits.sum())

    @property
    def visit_imbalance(self) -> float:
        """The visits of the commonest input over those of the rarest, which may have none."""
        least = float(self.input_visits.min())
        return float(self.input_visits.max()) / least if least else math.inf

    @cached_property
    def _is_reward(self) -> NDArray[np.bool_]:
        """Where every step costs, what there is to find is the end."""
        is_paid = self.process.rewards > 0
        return is_paid if is_paid.any() else self.process.next_states == END

    @cached_property
    def reward_chance(self) -> float:
        """The chance that an explore episode finds a reward before it ends or is cut."""
        process, visits = self.process, self.visits
        if (process.next_states[self._is_reward] != END).any():
            # Only the first reward counts, so it is made an end.
            parts = {field.name: getattr(process, field.name) for field in fields(process)}
            parts["next_states"] = np.where(self._is_reward, END, process.next_states)
            visits = Transitions(**parts).visits(np.ones_like(visits), self.max_steps)
        return min(1.0, float((visits * process.expected(self._is_reward)).sum()))

    @cached_property
    def chains(self) -> Numbers:
        """From each state, the fewest optimal actions that can bring a reward; 0 if none can."""
        process = self.process
        if process.deterministic and process.scored_by == "steps":
            return process.distances
        return planning.steps_to(
            process.onward, process.expected(self._is_reward) > 0, process.best
        )

    @property
    def longest_chain(self) -> int:
        return int(self.chains.max())

    @cached_property
    def level_gaps(self) -> Floats:
        """Between neighbouring payoff levels. One that floating-point numbers cannot hold is 0."""
        _, first = np.unique(self.process.merits, return_index=True)
        return np.diff(self.process.q_values.ravel()[first])

    @property
    def least_gap(self) -> float | None:
        return float(self.level_gaps.min()) if len(self.level_gaps) else None

    @property
    def blurred_gaps(self) -> int:
        """A rule that meets two levels equally often has an error of half their gap."""
        return int((self.level_gaps / 2 < self.epsilon_0).sum())

    @cached_property
    def action_gaps(self) -> Floats:
        """What the next best action loses in each state; infinite where all are optimal."""
        q_values = self.process.q_values
        runners_up = np.where(self.process.best, -np.inf, q_values).max(axis=1)
        return np.asarray(q_values.max(axis=1) - runners_up)

    @cached_property
    def errors(self) -> Floats:
        """The mean absolute error that chance leaves an exact prediction of each Q-value."""
        process = self.process
        if process.deterministic:
            return np.full_like(process.q_values, self.noise * math.sqrt(2 / math.pi))
        onward = np.append(process.q_values.max(axis=1), 0)[process.next_states]
        means = np.repeat(process.q_values, np.diff(process.offsets))
        misses = np.abs(process.rewards + process.gamma * onward - means)
        if self.noise:
            from scipy.special import erf

            # The mean of a folded normal. The cap keeps the square finite.
            z = np.minimum(misses, 40 * self.noise) / self.noise / math.sqrt(2)
            misses = misses * erf(z) + self.noise * math.sqrt(2 / math.pi) * np.exp(-z * z)
        return process.expected(misses)

    @cached_property
    def memoryless(self) -> Memoryless | None:
        """None unless states are aliased."""
        effort = min(self.time_limit / TIME_LIMIT, _MOST_EFFORT)
        return best_memoryless(self.process, effort) if self.process.aliased else None

    @cached_property
    def memoryless_episode(self) -> tuple[float, float]:
        """That policy's mean steps, with the cut, and the chance that it ends before it."""
        assert self.memoryless
        process = self.process
        actions = np.take(self.memoryless.actions, process.input_numbers)
        visits = process.visits(np.eye(process.actions)[actions], self.max_steps)
        return float(visits.sum()), min(1.0, float((visits * process.ending).sum()))

    def to_dict(self) -> dict[str, Any]:
        process, memoryless = self.process, None
        if self.memoryless:
            inputs = [process.spelled[state] for state in process.first_states]
            memoryless = vars(self.memoryless) | {
                "proved": self.memoryless.proved,
                "actions": dict(zip(inputs, self.memoryless.actions, strict=True)),
                **dict(zip(("steps", "end_chance"), self.memoryless_episode, strict=True)),
            }
        return {
            "states": process.states,
            "gamma": process.gamma,
            "scored_by": process.scored_by,
            "optimal_steps": self.optimal_steps,
            "start_value": process.start_value,
            "aliased": [list(map(process.place, group)) for group in process.aliased],
            "memoryless": memoryless,
            "max_steps": self.max_steps,
            "explore_steps": self.explore_steps,
            "reward_chance": self.reward_chance,
            "visit_imbalance": _finite(self.visit_imbalance),
            "longest_chain": self.longest_chain,
            "epsilon_0": self.epsilon_0,
            "least_gap": self.least_gap,
            "blurred_gaps": self.blurred_gaps,
            "least_action_gap": _finite(float(self.action_gaps.min())),
        }

    def summary(self) -> list[tuple[str, str]]:
        process, steps = self.process, self.optimal_steps
        imbalance = _finite(self.visit_imbalance)
        ratio = "visits to the commonest input per visit to the rarest"
        rows = [
            (
                "states",
                f"{process.states:,}, with {counted(process.shown.count, 'distinct input')}",
            ),
            (
                "optimal steps",
                f"{cell(steps)} per episode, on average"
                if steps
                else "none: an optimal policy may never end its episode",
            ),
            (
                "start value",
                f"{cell(process.start_value)}: an optimal policy's expected discounted reward, at "
                f"gamma = {process.gamma}",
            ),
            (
                "longest chain",
                f"{counted(self.longest_chain, 'step')} from the farthest state to a reward",
            ),
            (
                "explore episode",
                f"{cell(self.explore_steps)} steps on average, with a limit of {self.max_steps:,}",
            ),
            ("chance of a reward", f"{cell(self.reward_chance)} in an explore episode"),
            (
                "visit imbalance",
                f"{cell(imbalance)}: {ratio}"
                if imbalance
                else "infinite: exploring never reaches some input",
            ),
        ]
        if self.least_gap is not None:
            blurred = (
                f"is too large to separate {self.blurred_gaps:,} of "
                f"{counted(len(self.level_gaps), 'pair')} of neighbouring Q-values"
            )
            gap = (
                f"{cell(self.least_gap)}; epsilon_0 = {cell(self.epsilon_0)} "
                f"{blurred if self.blurred_gaps else 'separates all Q-values'}"
            )
            rows.append(("least payoff gap", gap))
        return rows + self._memoryless_rows()

    def _memoryless_rows(self) -> list[tuple[str, str]]:
        if not (best := self.memoryless):
            return []
        steps, ends = self.memoryless_episode
        proof = (
            "proved" if best.proved else f"UNPROVED: up to {cell(best.upper_bound)} may be possible"
        )
        rows = [
            (
                "best without memory",
                f"start value {cell(best.value)} ({proof}), with one fixed action for each input",
            ),
            (
                "that policy's episodes",
                f"{cell(steps)} steps on average; {ends:.1%} end within the limit of "
                f"{self.max_steps:,}",
            ),
        ]
        if best.mixed_value is not None:
            found = f"start value {cell(best.mixed_value)} (UNPROVED: the best found)"
            rows.append(("best stochastic policy", found))
        return rows

    def aliasing(self) -> str:
        """The groups of aliased states under a letter each, and the map with those letters."""
        process, groups = self.process, self.process.aliased
        lettered = list(zip(ascii_lowercase, groups, strict=False))
        lines = ["Aliased states, with a letter for each group:"] * bool(groups)
        for letter, group in lettered:
            more = f" and {len(group) - _STATES_LISTED:,} more" * (len(group) > _STATES_LISTED)
            places = ", ".join(map(process.place, group[:_STATES_LISTED]))
            lines.append(
                f"{letter}: the input {process.spelled[group[0]]} is seen at {places}{more}"
            )
        if len(groups) > _GROUPS_LISTED:
            lines.append(f"?: {len(groups) - _GROUPS_LISTED:,} more groups; --json lists them all")
        grid = process.grid
        if groups and grid and max(len(grid.rows), len(grid.rows[0])) <= _WIDEST_PICTURE:
            marks = {state: "?" for group in groups for state in group}
            marks |= {state: letter for letter, group in lettered for state in group}
            lines += ["", str(process.marked(marks))]
        return "\n".join(lines)


def difficulty_of(
    problem: Problem,
    epsilon_0: float | None = None,
    max_steps: int | None = None,
    time_limit: float = TIME_LIMIT,
) -> Difficulty | None:
    """None for a single-step problem. By default epsilon_0 is 1% of the reward range."""
    if problem.transitions is None:
        refuse_option("max-steps", max_steps, "mazes and other sequential problems")
        return None
    epsilon_0 = epsilon_0 or TOLERANCE_SHARE * (problem.reward_range or 1)
    steps = MAX_STEPS if max_steps is None else max_steps
    return Difficulty(problem.transitions, epsilon_0, steps, time_limit, deviation_of(problem))


def deviation_of(problem: Problem) -> float:
    """A sequential problem's noise is always normal."""
    return problem.noise.amount if problem.noise else 0.0


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
