"""The inputs on which populations are examined, and what is truly right on each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_sim.learners.parameters import Parameters
from xcs_sim.runs.episodes import is_best
from xcs_sim.runs.inference import Classes
from xcs_theory.conditions import SYMBOLS
from xcs_theory.conditions.boxes import as_points, from_boxes
from xcs_theory.conditions.ternary import ANY, as_cubes
from xcs_theory.problems.noise import mean_distance
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats
from xcs_theory.problems.transitions import END, Transitions

# Boxes are slower to match, so they get fewer rows.
_MOST_ROWS, _MOST_ORDERED_ROWS = 2048, 1024
# A rule on data, or an evolved box, is seldom exact. It counts as accurate if it is 95% right.
_LOOSE_SLACK, _ROUNDING = 0.05, 1e-9
_SHARES_AT_ONCE = 2**22

Flags = NDArray[np.bool_]
Indexes = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Probe:
    """A row for each input or, in a sequential problem, for each state.

    Attributes:
        weights: How often learning meets each row. They add up to 1.
        best: Shape (rows, actions): which actions are right.
        payoffs: Shape (rows, actions): what an accurate rule must not mix, as a share of the reward
            range. Where only right and wrong count, it equals `best`.
        states: In a sequential problem, each row's state.
        complete: False if the rows are a sample, with as many of each class.
    """

    problem: Problem
    supervised: bool
    inputs: NDArray[Any]
    weights: Floats
    best: Flags
    payoffs: Floats
    states: Indexes | None
    complete: bool

    @classmethod
    def of(cls, problem: Problem, parameters: Parameters) -> "Probe":
        supervised = parameters.algorithm.supervised
        most = _MOST_ORDERED_ROWS if problem.space.ordered else _MOST_ROWS
        if process := problem.transitions:
            visits = process.visits(np.ones_like(process.q_values), parameters.max_steps).sum(1)
            inputs, best, values = process.inputs, process.best, process.q_values
            weights, count = np.maximum(visits, _ROUNDING * visits.max()), process.states
        else:
            _, inputs, weights, best = Classes.of(problem)
            model: Any = problem.diagram or problem.regions
            count = problem.inputs.count
            values = model.payoffs_of(inputs) if model else problem.table.payoffs
        rows, weights = _thinned(best.argmax(axis=1), weights, most)
        payoffs = _as_judged(problem, supervised, values[rows], best[rows])
        states, complete = rows if process else None, len(rows) == count
        return cls(
            problem, supervised, inputs[rows], weights, best[rows], payoffs, states, complete
        )

    @property
    def slack(self) -> float:
        """How far an accurate rule's mean may lie from the `payoffs` of its rows."""
        return _LOOSE_SLACK if self.problem.space.ordered or self.problem.is_data else _ROUNDING

    @property
    def needed(self) -> Flags:
        """Shape (rows, actions): the pairs for which the learner should hold an accurate rule."""
        return self.best if self.supervised else np.ones_like(self.best)

    def best_of(self, inputs: NDArray[Any]) -> Flags:
        """Shape (inputs, actions): the right actions for any inputs of a single-step problem."""
        model: Any = self.problem.diagram or self.problem.regions
        if model:
            return is_best(model.payoffs_of(inputs))
        rows = [self._table_rows[tuple(point)] for point in as_points(inputs).tolist()]
        return is_best(self.problem.table.payoffs[rows])

    @cached_property
    def _table_rows(self) -> dict[tuple[float, ...], int]:
        points = as_points(self.problem.table.inputs).tolist()
        return {tuple(point): row for row, point in enumerate(points)}

    def means_and_spreads(
        self, rules: NDArray[np.void], row: Indexes, rule: Indexes
    ) -> tuple[Floats, Floats]:
        """For each rule, the mean of the `payoffs` that it meets and their mean distance from it.
        Each `rule` matches the `row` beside it."""
        if self.problem.diagram and not self.complete:
            return self._on_the_diagram(rules)
        paid, weights = self.payoffs[row, rules["action"][rule]], self.weights[row]
        totals = np.bincount(rule, weights, len(rules)).clip(1e-300)
        means = np.bincount(rule, weights * paid, len(rules)) / totals
        return means, np.bincount(rule, weights * abs(paid - means[rule]), len(rules)) / totals

    def _on_the_diagram(self, rules: NDArray[np.void]) -> tuple[Floats, Floats]:
        """Exactly, since a specific rule matches too few rows of a sample to be judged on them."""
        diagram = self.problem.diagram
        assert diagram
        leaves, parts = len(diagram.payoffs), 1 + len(rules) * len(diagram.nodes) // _SHARES_AT_ONCE
        cubes = as_cubes(rules["condition"].astype(str).tolist(), diagram.length)
        found = []
        for part in np.array_split(np.where(cubes == ANY, 0.5, cubes), parts):
            reaching = np.zeros((len(diagram.nodes), len(part)))
            reaching[-1] = 1
            for node in reversed(range(leaves, len(diagram.nodes))):
                position, if_zero, if_one = diagram.nodes[node]
                reaching[if_one] += reaching[node] * part[:, position]
                reaching[if_zero] += reaching[node] * (1 - part[:, position])
            found.append(reaching[:leaves].T * diagram.masses[:leaves])
        shares = np.concatenate(found)
        shares /= shares.sum(axis=1, keepdims=True).clip(1e-300)
        paid = _as_judged(self.problem, self.supervised, diagram.payoffs, is_best(diagram.payoffs))
        paid = paid.T[rules["action"]]
        means = (shares * paid).sum(axis=1)
        return means, (shares * abs(paid - means[:, None])).sum(axis=1)

    def true_error(self, condition: str, action: int) -> float:
        """What a rule's estimate of its error should come to, noise included. Under a supervised
        learner, it is the share of the rule's inputs on which its action is wrong."""
        problem = self.problem
        if not (self.supervised or problem.transitions):
            return problem.prediction_and_error(condition, action)[1]
        if self.supervised and (model := problem.diagram or problem.regions) and problem.two_level:
            return 1 - model.payoff_shares(condition, action).get(model.payoffs.max(), 0.0)
        weights = self.weights * problem.space.matcher([condition])(self.inputs)[:, 0]
        weights = weights / weights.sum()
        if not (process := problem.transitions):
            return float(weights @ ~self.best[:, action])
        mean = weights @ process.q_values[self.states, action]
        return float(weights @ self._distances(process, mean)[self.states, action])

    def _distances(self, process: Transitions, centres: Floats | float) -> Floats:
        """Shape (states, actions): how far an update's target lies from `centres`, on average."""
        ahead = np.where(
            process.next_states == END, 0, process.q_values.max(1)[process.next_states]
        )
        targets, problem = process.rewards + process.gamma * ahead, self.problem
        return process.expected(mean_distance(targets, centres, problem.noise, problem.paid_bounds))

    @cached_property
    def noise(self) -> float:
        """The mean error that chance alone gives a rule which matches one input."""
        problem = self.problem
        if process := problem.transitions:
            if process.deterministic and not problem.noise:
                return 0.0
            centres = process.q_values.ravel().repeat(np.diff(process.offsets))
            return float(self.weights @ self._distances(process, centres)[self.states].mean(axis=1))
        rows, paid, chances = problem.before_noise.observed
        means = problem.payoffs.payoffs[rows]
        return float(
            chances @ mean_distance(paid, means, problem.noise, problem.paid_bounds).mean(1)
        )

    def class_name(self, action: int) -> str:
        return self.problem.classes[action] if self.problem.classes else str(action)

    def row_name(self, row: int) -> str:
        if (process := self.problem.transitions) and self.states is not None:
            return process.place(int(self.states[row]))
        return input_name(self.problem, self.inputs[row])


def input_name(problem: Problem, values: NDArray[Any]) -> str:
    """An input in the user's names, with its numbers rounded."""
    space = problem.space
    if not space.ordered:
        return space.describe("".join(SYMBOLS[value] for value in values))
    point = np.array([[float(f"{number:.4g}") for number in as_points(values)]])
    return space.describe(from_boxes(space, np.stack([point, point], axis=-1))[0])


def described(problem: Problem, condition: str) -> str:
    """A condition in the user's names, with a box's bounds rounded."""
    if problem.space.ordered:
        condition = problem.inputs.box_space.rounded(condition)
    return problem.space.describe(condition)


def _as_judged(problem: Problem, supervised: bool, values: Floats, best: Flags) -> Floats:
    if supervised or problem.two_level:
        return best.astype(float)
    return values / (problem.reward_range or 1.0)


def _thinned(classes: Indexes, weights: Floats, most: int) -> tuple[Indexes, Floats]:
    """About `most` rows, in which no class is lost, and weights that keep each class's total."""
    if len(classes) <= most:
        return np.arange(len(classes)), weights / weights.sum()
    generator, kept, weights = np.random.default_rng(0), list[Indexes](), weights.copy()
    kinds, sizes = np.unique(classes, return_counts=True)
    for done, kind in enumerate(kinds[np.argsort(sizes, kind="stable")]):
        own = np.flatnonzero(classes == kind)
        quota = max(1, (most - sum(map(len, kept))) // (len(kinds) - done))
        kept.append(generator.permutation(own)[:quota])
        weights[kept[-1]] *= weights[own].sum() / weights[kept[-1]].sum()
    rows = np.sort(np.concatenate(kept))
    return rows, weights[rows] / weights[rows].sum()
