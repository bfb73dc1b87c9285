"""The one engine for decision diagrams: problems are built with it, and the solver works in it."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Generic, TypeVar

import numpy as np

from xcs_theory.errors import LimitError
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.table import Floats, checked_payoffs, require_shape

MAX_STEPS = 150_000
MAX_STATES = 1_000_000

Leaf = TypeVar("Leaf", bound=Hashable)
State = TypeVar("State", bound=Hashable)


class Builder(Generic[Leaf]):
    """Functions from inputs to leaves, which read `positions` in that order: one a level.

    A function is a node's number, and equal functions are the same node. `nodes` holds (level, node
    if 0, node if 1), each after those it leads to. `combine` has MAX_STEPS and `allowance` more.
    """

    def __init__(self, length: int, positions: Sequence[int], allowance: int = 0) -> None:
        self.length, self.positions = length, positions
        self.nodes: list[tuple[int, int, int]] = []
        self._level = {position: level for level, position in enumerate(positions)}
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._leaves: dict[Leaf, int] = {}
        self._values: dict[int, Leaf] = {}
        self._steps = MAX_STEPS + allowance

    def leaf(self, value: Leaf) -> int:
        if value not in self._leaves:
            number = self._leaves[value] = len(self.nodes)
            self._values[number] = value
            self.nodes.append((len(self.positions), number, number))
        return self._leaves[value]

    def node(self, level: int, low: int, high: int) -> int:
        """`low` where the level's position holds 0, else `high`. Both read only later levels."""
        if low == high:
            return low
        number = self._numbers.setdefault(node := (level, low, high), len(self.nodes))
        if number == len(self.nodes):
            self.nodes.append(node)
        return number

    def branch(self, position: int, low: int, high: int) -> int:
        return self.node(self._level[position], low, high)

    def apply(
        self,
        first: int,
        second: int,
        settle: Callable[[int, int], int | None],
        known: dict[tuple[int, int], int],
        spend: Callable[[int], None],
    ) -> int:
        """Bryant's apply: split both functions until `settle` gives the result for a pair.

        It keeps its own stack, since an input may be longer than Python lets calls nest.
        """
        results: list[int] = []
        pending = [(first, second, -1)]
        while pending:
            one, other, level = pending.pop()
            if level >= 0:
                high = results.pop()
                results[-1] = known[one, other] = self.node(level, results[-1], high)
            elif (node := known.get((one, other), settle(one, other))) is not None:
                results.append(node)
            else:
                spend(1)
                ones, others = self.nodes[one], self.nodes[other]
                level = min(ones[0], others[0])
                _, low, high = ones if ones[0] == level else (level, one, one)
                _, zero, unit = others if others[0] == level else (level, other, other)
                pending += (one, other, level), (high, unit, -1), (low, zero, -1)
        return results[0]

    def combine(
        self, first: int, second: int, merge: Callable[[Leaf, Leaf], Leaf], neutral: int = -1
    ) -> int:
        """Merge two functions input by input. Merging with the leaf `neutral` changes nothing."""

        @cache
        def settle(one: int, other: int) -> int | None:
            if neutral in (one, other):
                return one if other == neutral else other
            if one in self._values and other in self._values:
                return self.leaf(merge(self._values[one], self._values[other]))
            return None

        return self.apply(first, second, settle, {}, self._spend)

    def _spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise LimitError(
                f"{self.length} bits are too many for a table, and the decision diagram is past "
                f"the limit of {MAX_STEPS:,} steps; use fewer bits or fewer terms"
            )

    def below(self, root: int) -> list[int]:
        """The nodes that a function reaches: its leaves, then the rest, each rising."""
        seen, pending = set(), [root]
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                pending += self.nodes[node][1:]
        return sorted(seen & self._values.keys()) + sorted(seen - self._values.keys())

    def leaves(self, root: int) -> list[Leaf]:
        return [self._values[node] for node in self.below(root) if node in self._values]

    def diagram(self, root: int, payoffs: Floats | None = None) -> Diagram:
        """`payoffs` has a row for each of `leaves(root)`. Without it, the leaves are those rows."""
        paid = checked_payoffs(np.array(self.leaves(root)) if payoffs is None else payoffs)
        require_shape(self.length, paid.shape[1])
        number = {node: place for place, node in enumerate(self.below(root))}
        positions = [*self.positions, -1]
        rows = (self.nodes[node] for node in number)
        nodes = [(positions[level], number[low], number[high]) for level, low, high in rows]
        return Diagram(self.length, np.array(nodes, dtype=np.int32), paid)


def of_automaton(
    length: int,
    positions: Sequence[int],
    start: State,
    step: Callable[[State, int, int], State],
    pays: Callable[[State], Sequence[float]],
) -> Diagram:
    """Read `positions` in turn with `step(state, position, bit)`; the last state `pays`."""
    require_shape(length, 1)
    layers: list[dict[State, tuple[State, State]]] = []
    states, total = [start], 0
    for position in positions:
        if (total := total + len(states)) > MAX_STATES:
            raise LimitError(
                f"this problem's decision diagram is past the limit of {MAX_STATES:,} states; "
                "use a smaller problem"
            )
        layers.append({s: (step(s, position, 0), step(s, position, 1)) for s in states})
        states = list(dict.fromkeys(s for pair in layers[-1].values() for s in pair))
    builder: Builder[tuple[float, ...]] = Builder(length, positions)
    nodes = {state: builder.leaf(tuple(pays(state))) for state in states}
    for level, layer in reversed(list(enumerate(layers))):
        nodes = {s: builder.node(level, nodes[a], nodes[b]) for s, (a, b) in layer.items()}
    return builder.diagram(nodes[start])
