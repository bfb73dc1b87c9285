"""A problem's payoffs as a reduced, ordered decision diagram, for inputs too long to tabulate."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.problems.inputs import Inputs
from xcs_theory.problems.table import (
    Bits,
    Floats,
    Outcomes,
    Table,
    all_inputs,
    checked_payoffs,
    checked_weights,
    require_tabulable,
)


@dataclass(frozen=True, eq=False)
class Diagram(Inputs):
    """Each row of `nodes` is (position, next if 0, next if 1).

    The first len(payoffs) nodes are the leaves: position -1, paying their row of `payoffs`. A node
    comes after those it leads to, so the root is last. No path reads a position twice. `weights`
    is the relative weight of each input that ends at each leaf, or None if all weigh the same.
    """

    length: int
    nodes: NDArray[np.int32]
    payoffs: Floats
    weights: Floats | None = None

    def reading_order(self) -> list[int]:
        """The positions that are read, from the root down. Raises CycleError if there is none."""
        inner = self.nodes[len(self.payoffs) :]
        steps = np.column_stack([inner[:, 0].repeat(2), self.nodes[inner[:, 1:].ravel(), 0]])
        order: TopologicalSorter[int] = TopologicalSorter()
        for position, later in np.unique(steps, axis=0).tolist():
            order.add(later, position)
        return [position for position in order.static_order() if position >= 0]

    def payoffs_over(self, positions: Sequence[int]) -> Floats:
        """The payoffs of each setting of `positions`, a reading order, in counting order."""
        nodes, at = self.nodes, np.array([len(self.nodes) - 1])
        staying = np.arange(len(nodes), dtype=np.int32)[:, None]
        for position in positions:
            at = np.where(nodes[:, :1] == position, nodes[:, 1:], staying)[at].ravel()
        return self.payoffs.take(at, axis=0)

    def payoffs_of(self, inputs: Bits) -> Floats:
        """Inputs (n, length) to payoffs (n, actions)."""
        return self.payoffs.take(self.leaves_of(inputs), axis=0)

    def leaves_of(self, inputs: Bits) -> NDArray[np.intp]:
        at = np.full(len(inputs), len(self.nodes) - 1)
        rows = np.arange(len(inputs))
        while len(rows := rows[at[rows] >= len(self.payoffs)]):
            at[rows] = self.nodes[at[rows], 1 + inputs[rows, self.nodes[at[rows], 0]]]
        return at

    @cached_property
    def masses(self) -> Floats:
        """Each node's mean weight over the inputs below it. To draw an input, walk from the root,
        pick each child in proportion to its mass, and toss a coin for each position not read."""
        masses = [1.0] * len(self.payoffs) if self.weights is None else self.weights.tolist()
        for _, low, high in self._node_list[len(masses) :]:
            masses.append((masses[low] + masses[high]) / 2)
        return np.array(masses)

    @property
    def chances(self) -> Floats:
        """The chance of each row of `payoffs`."""
        chances = np.zeros(len(self.payoffs))
        for leaf, share in self._leaf_weights("#" * self.length):
            chances[leaf] = share
        return chances / float(self.masses[-1])

    @property
    def observed(self) -> Outcomes:
        """What a draw may pay, leaf by leaf."""
        return Outcomes(np.arange(len(self.payoffs)), self.payoffs, self.chances)

    def frequency(self, condition: str) -> Fraction:
        even = super().frequency(condition)
        if self.weights is None:
            return even
        mass = sum(weight for _, weight in self._leaf_weights(condition))
        return even * Fraction(mass / self.masses[-1])

    def sample(self, generator: np.random.Generator, count: int) -> Bits:
        """Shape (count, length): independent inputs."""
        bits = generator.integers(2, size=(count, self.length), dtype=np.uint8)
        at, rows = np.full(count, len(self.nodes) - 1), np.arange(count)
        while self.weights is not None and len(rows := rows[at[rows] >= len(self.payoffs)]):
            positions, zeros, ones = self.nodes[at[rows]].T
            drawn = generator.random(len(rows)) * 2 * self.masses[at[rows]] < self.masses[ones]
            bits[rows, positions], at[rows] = drawn, np.where(drawn, ones, zeros)
        return bits

    def draw(self, generator: np.random.Generator) -> tuple[Bits, Floats]:
        bits = self.sample(generator, 1)
        return bits[0], self.payoffs_of(bits)[0]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {"length": np.array(self.length), "nodes": self.nodes, "payoffs": self.payoffs}
        return arrays if self.weights is None else arrays | {"weights": self.weights}

    def tabulate(self) -> Table:
        require_tabulable(self.length, self.payoffs.shape[1])
        inputs = all_inputs(self.length)
        leaves = self.leaves_of(inputs)
        weights = None if self.weights is None else checked_weights(self.weights[leaves])
        return Table(inputs, checked_payoffs(self.payoffs.take(leaves, axis=0)), weights=weights)

    @cached_property
    def _node_list(self) -> list[list[int]]:
        nodes: list[list[int]] = self.nodes.tolist()
        return nodes

    def matched(self, condition: str) -> list[int]:
        """The rows of `payoffs` that the inputs which match a condition pay."""
        return [leaf for leaf, _ in self._leaf_shares(condition)]

    def payoff_shares(self, condition: str, action: int) -> dict[float, float]:
        shares: dict[float, float] = defaultdict(float)
        for leaf, share in self._leaf_weights(condition):
            shares[float(self.payoffs[leaf, action])] += share
        total = 1.0 if self.weights is None else sum(shares.values())
        return {payoff: share / total for payoff, share in sorted(shares.items())}

    observed_shares = payoff_shares

    def _leaf_weights(self, condition: str) -> Iterator[tuple[int, float]]:
        for leaf, share in self._leaf_shares(condition):
            yield leaf, share if self.weights is None else share * float(self.weights[leaf])

    def _leaf_shares(self, condition: str) -> Iterator[tuple[int, float]]:
        reaching = {len(self.nodes) - 1: 1.0}
        while reaching:
            node = max(reaching)
            share = reaching.pop(node)
            position, *children = self._node_list[node]
            if position < 0:
                yield node, share
                continue
            if condition[position] != "#":
                children = [children[int(condition[position])]]
            for child in children:
                reaching[child] = reaching.get(child, 0.0) + share / len(children)
