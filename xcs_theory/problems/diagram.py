"""A problem's payoffs as a reduced, ordered decision diagram, for inputs too long to tabulate."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.problems.inputs import Inputs
from xcs_theory.problems.table import (
    Bits,
    Floats,
    Table,
    all_inputs,
    checked_payoffs,
    require_tabulable,
)


@dataclass(frozen=True, eq=False)
class Diagram(Inputs):
    """Each row of `nodes` is (position, next if 0, next if 1).

    The first len(payoffs) nodes are the leaves: position -1, paying their row of `payoffs`. A node
    comes after those it leads to, so the root is last. No path reads a position twice.
    """

    length: int
    nodes: NDArray[np.int32]
    payoffs: Floats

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
        at = np.full(len(inputs), len(self.nodes) - 1)
        rows = np.arange(len(inputs))
        while len(rows := rows[at[rows] >= len(self.payoffs)]):
            at[rows] = self.nodes[at[rows], 1 + inputs[rows, self.nodes[at[rows], 0]]]
        return self.payoffs.take(at, axis=0)

    def draw(self, generator: np.random.Generator) -> tuple[Bits, Floats]:
        bits = generator.integers(2, size=self.length, dtype=np.uint8)
        return bits, self.payoffs_of(bits[None])[0]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"length": np.array(self.length), "nodes": self.nodes, "payoffs": self.payoffs}

    def tabulate(self) -> Table:
        require_tabulable(self.length, self.payoffs.shape[1])
        inputs = all_inputs(self.length)
        return Table(inputs, checked_payoffs(self.payoffs_of(inputs)))

    @cached_property
    def _node_list(self) -> list[list[int]]:
        nodes: list[list[int]] = self.nodes.tolist()
        return nodes

    def matched(self, condition: str) -> list[int]:
        """The rows of `payoffs` that the inputs which match a condition pay."""
        return [leaf for leaf, _ in self._leaf_shares(condition)]

    def payoff_shares(self, condition: str, action: int) -> dict[float, float]:
        shares: dict[float, float] = defaultdict(float)
        for leaf, share in self._leaf_shares(condition):
            shares[float(self.payoffs[leaf, action])] += share
        return dict(sorted(shares.items()))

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
