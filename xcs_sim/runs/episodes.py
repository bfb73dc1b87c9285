"""A problem's episodes in Python, for a learner outside the kernel."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_sim.layout import MASTERY_INPUTS
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats
from xcs_theory.problems.transitions import END, Transitions

_DRAWS_AT_ONCE = 512

Act = Callable[[NDArray[Any], bool], int]
# Gets the reward, whether the episode is over, and whether `max_steps` ended it.
Learn = Callable[[float, bool, bool], None]


def as_situations(problem: Problem, inputs: NDArray[Any]) -> NDArray[Any]:
    """A copy that the learner may keep or change. Sums of bytes would overflow without a word."""
    return inputs.astype(float if problem.space.ordered else np.int64)


def is_best(values: Floats) -> NDArray[np.bool_]:
    return np.asarray(values == values.max(axis=1, keepdims=True))


class Episodes:
    """Draws inputs, pays rewards, and scores each episode as the kernel does."""

    def __init__(self, problem: Problem, max_steps: int, seeds: np.random.SeedSequence) -> None:
        self._problem, self._max_steps = problem, max_steps
        self._generator, self._noise = map(np.random.default_rng, seeds.spawn(2))
        self._drawn = self._single_steps()

    def play(self, act: Act, learn: Learn, explore: bool) -> float:
        """One episode. Returns its part in `performance`."""
        if process := self._problem.transitions:
            return self._walk(process, act, learn, explore)
        situation, rewards, best = next(self._drawn)
        action = act(situation, explore)
        learn(self._with_noise(rewards[action]), True, False)
        return float(best[action])

    def _with_noise(self, reward: float) -> float:
        noise = self._problem.noise
        return noise.draw(reward, self._problem.paid_bounds, self._noise) if noise else reward

    def _single_steps(self) -> Iterator[tuple[NDArray[Any], list[float], list[bool]]]:
        """Inputs without end, each with what every action pays and whether it is a best one."""
        problem = self._problem
        paid: Any = problem.source
        expected: Any = problem.payoffs
        listed = not (
            problem.regions or (problem.diagram and problem.inputs.count > MASTERY_INPUTS)
        )
        table = paid.tabulate() if listed else None
        while True:
            if table:
                rows, payoffs, chances = table.observed
                drawn = self._generator.choice(len(rows), _DRAWS_AT_ONCE, p=chances)
                inputs, rewards = table.inputs[rows[drawn]], payoffs[drawn]
                values = problem.table.payoffs[rows[drawn]]
            else:
                inputs = paid.sample(self._generator, _DRAWS_AT_ONCE)
                rewards, values = paid.payoffs_of(inputs), expected.payoffs_of(inputs)
            parts = as_situations(problem, inputs), rewards.tolist(), is_best(values).tolist()
            yield from zip(*parts, strict=True)

    def _walk(self, process: Transitions, act: Act, learn: Learn, explore: bool) -> float:
        state, loss, steps = process.draw_start(self._generator), 0.0, 0
        while state != END and steps < self._max_steps:
            action = act(as_situations(self._problem, process.inputs[state]), explore)
            values = process.q_values[state].tolist()
            loss += process.gamma**steps * (max(values) - values[action])
            state, reward = process.draw_move(state, action, self._generator)
            steps += 1
            truncated = state != END and steps == self._max_steps
            learn(self._with_noise(reward), state == END or truncated, truncated)
        return steps if process.scored_by == "steps" else process.start_value - loss
