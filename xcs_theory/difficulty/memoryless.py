"""The best that a policy without memory can do, where states look alike.

Finding the best action for each input is NP-hard, so this is a branch and bound.
A node fixes the actions of some inputs. Its bound lets the other states be told apart, which is a
decision process again.
"""

import heapq
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.problems import planning
from xcs_theory.problems.table import Floats
from xcs_theory.problems.transitions import Numbers, Transitions

# Work is counted in states solved for, so that every machine finds the same policy.
_WORK, _WORK_A_SOLVE, _FILL = 3_000_000, 100, 8
_MOST_SEARCHED, _MOST_DENSE = 5000, 150
_SAME = 1e-10


@dataclass(frozen=True)
class Memoryless:
    """`actions` has one for each distinct input, and earns the start value `value`. No such policy
    earns more than `upper_bound`. One that draws its actions by chance can: `mixed_value` is the
    most that was found for those, which is never proved best, or None if none was sought."""

    actions: tuple[int, ...]
    value: float
    upper_bound: float
    mixed_value: float | None

    @property
    def proved(self) -> bool:
        return self.upper_bound == self.value


class _Search:
    def __init__(self, process: Transitions, effort: float) -> None:
        self.process, self.work = process, _WORK * effort
        self.paid, self.shown = process.expected(process.rewards), process.input_numbers
        self.is_small = process.states <= _MOST_DENSE
        self.onward: Any = process.onward.toarray() if self.is_small else process.onward
        self.rows = np.arange(process.states)
        self.slack = _SAME * float(process.start_chances @ np.abs(process.q_values).max(axis=1))

    def total(self, chain: Any, amounts: Floats) -> Floats:
        fills_in = not (self.is_small or self.process.deterministic)
        self.work -= len(amounts) * (_FILL if fills_in else 1) + _WORK_A_SOLVE
        if self.is_small:
            return np.linalg.solve(np.eye(len(amounts)) - self.process.gamma * chain, amounts)
        return planning.total(chain, amounts, self.process.gamma)

    def q_of(self, values: Floats) -> Floats:
        onward = (self.onward @ values).reshape(self.paid.shape)
        return np.asarray(self.paid + self.process.gamma * onward)

    def chain(self, policy: Numbers) -> Any:
        return self.onward[self.rows * self.process.actions + policy]

    def values(self, policy: Numbers) -> Floats:
        return self.total(self.chain(policy), self.paid[self.rows, policy])

    def start_value(self, values: Floats) -> float:
        return float(self.process.start_chances @ values)

    def by_input(self, amounts: Floats) -> Floats:
        return np.column_stack([np.bincount(self.shown, column) for column in amounts.T])

    def rounded(self, policy: Numbers, q_values: Floats) -> tuple[Numbers, Floats]:
        """For each input the action that loses least where `policy` goes, and what it loses."""
        visits = self.total(self.chain(policy).T, self.process.start_chances)
        # States that this policy never meets may be met by the next.
        visits = visits + 1e-6 * visits.mean()
        lost = np.minimum(q_values.max(axis=1, keepdims=True) - q_values, 1e200)
        losses = self.by_input(visits[:, None] * lost)
        return losses.argmin(axis=1), losses.min(axis=1)

    def improved(self, actions: Numbers) -> tuple[float, Numbers]:
        """Policy iteration over the inputs, for as long as it gains."""
        best = -np.inf, actions
        while True:
            values = self.values(actions[self.shown])
            if self.start_value(values) <= best[0] + self.slack:
                return best
            best = self.start_value(values), actions
            if self.work < 0:
                return best
            actions, _ = self.rounded(actions[self.shown], self.q_of(values))

    def relaxed(self, fixed: Numbers, policy: Numbers) -> tuple[float, Numbers, Floats]:
        """The optimum where the inputs' `fixed` actions (-1: none) are the only constraint."""
        forced = fixed[self.shown]
        barred = (forced[:, None] >= 0) & (forced[:, None] != np.arange(self.process.actions))
        policy = np.where(forced >= 0, forced, policy)
        while True:
            values = self.values(policy)
            q_values = np.where(barred, -np.inf, self.q_of(values))
            gains = q_values.max(axis=1) - values > planning.SAME * np.abs(values).max()
            if not gains.any():
                return self.start_value(values), policy, q_values
            policy = np.where(gains, q_values.argmax(axis=1), policy)

    def best(self) -> tuple[float, Numbers, float]:
        """The best value found, its actions, and a bound on all others."""
        process, order = self.process, count()
        policy = process.merits.argmax(axis=1)
        value, actions = self.improved(self.rounded(policy, process.q_values)[0])
        nodes = [(-process.start_value, next(order), np.full(len(actions), -1), policy)]
        while nodes and -nodes[0][0] > value + self.slack:
            if self.work < 0 or process.states > _MOST_SEARCHED:
                return value, actions, -nodes[0][0]
            _, _, fixed, policy = heapq.heappop(nodes)
            bound, policy, q_values = self.relaxed(fixed, policy)
            if bound <= value + self.slack:
                continue
            rounded, losses = self.rounded(policy, q_values)
            if (found := self.improved(rounded))[0] > value:
                value, actions = found
            split = int(np.where(fixed < 0, losses, -1).argmax())
            for action in range(process.actions * bool(fixed[split] < 0)):
                child = fixed.copy()
                child[split] = action
                heapq.heappush(nodes, (-bound, next(order), child, policy))
        return value, actions, value

    def mixed(self, actions: Numbers) -> float:
        """Gradient ascent on the chances of each input's actions, from even ones and near these."""
        from scipy.optimize import minimize
        from scipy.special import softmax

        scale = self.slack / _SAME or 1.0

        def cost(logits: NDArray[Any]) -> tuple[float, Floats]:
            policy = softmax(logits.reshape(len(actions), -1), axis=1)[self.shown]
            if self.is_small:
                chain = np.einsum("sa,sat->st", policy, self.onward.reshape(*policy.shape, -1))
            else:
                chain = planning.under(self.onward, policy)
            values = self.total(chain, (policy * self.paid).sum(axis=1))
            visits = self.total(chain.T, self.process.start_chances)
            slopes = self.by_input(visits[:, None] * policy * (self.q_of(values) - values[:, None]))
            return -self.start_value(values) / scale, -slopes.ravel() / scale

        near = np.eye(self.process.actions)[actions].ravel()
        options: Any = {"maxfun": 150, "gtol": 1e-9}
        ends = [
            minimize(cost, x * near, jac=True, method="L-BFGS-B", options=options) for x in (0, 3)
        ]
        return -scale * float(min(end.fun for end in ends))


def best_memoryless(process: Transitions, effort: float = 1.0) -> Memoryless:
    """`effort` multiplies the work after which the search stops, with its result unproved."""
    search = _Search(process, effort)
    value, actions, bound = search.best()
    mixed = max(value, search.mixed(actions)) if process.states <= _MOST_SEARCHED else None
    return Memoryless(tuple(actions.tolist()), value, bound, mixed)
