"""A problem's payoffs as a reduced, ordered decision diagram, for inputs too long to tabulate."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from xcs_theory.errors import LimitError
from xcs_theory.problems.inputs import Inputs
from xcs_theory.problems.table import (
    Bits,
    Floats,
    Table,
    all_inputs,
    checked_payoffs,
    require_shape,
    require_tabulable,
)

MAX_STATES = 1_000_000

State = TypeVar("State", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Diagram(Inputs):
    """Each row of `nodes` is (position, next if 0, next if 1).

    The first len(payoffs) nodes are the leaves: position -1, paying their row of `payoffs`. A node
    comes after those it leads to, so the root is last. No path reads a position twice.
    """

    length: int
    nodes: NDArray[np.int32]
    payoffs: Floats

    @classmethod
    def of_automaton(
        cls,
        length: int,
        positions: Sequence[int],
        start: State,
        step: Callable[[State, int, int], State],
        pays: Callable[[State], Sequence[float]],
    ) -> "Diagram":
        """Read `positions` in turn with `step(state, position, bit)`; the last state `pays`."""
        require_shape(length, 1)
        layers: list[dict[State, tuple[State, State]]] = []
        states, total = [start], 0
        for position in positions:
            total += len(states)
            if total > MAX_STATES:
                raise LimitError(
                    f"this problem's decision diagram is past the limit of {MAX_STATES:,} "
                    "states; use a smaller problem"
                )
            layers.append({s: (step(s, position, 0), step(s, position, 1)) for s in states})
            states = list(dict.fromkeys(s for pair in layers[-1].values() for s in pair))

        leaves: dict[tuple[float, ...], int] = {}
        node_of = {s: leaves.setdefault(tuple(pays(s)), len(leaves)) for s in states}
        nodes = {(-1, leaf, leaf): leaf for leaf in leaves.values()}
        for position, layer in zip(reversed(positions), reversed(layers), strict=True):
            below, node_of = node_of, {}
            for state, (zero, one) in layer.items():
                low, high = below[zero], below[one]
                node_of[state] = (
                    low if low == high else nodes.setdefault((position, low, high), len(nodes))
                )
        payoffs = checked_payoffs(list(leaves))
        require_shape(length, payoffs.shape[1])
        return cls(length, np.array(list(nodes), dtype=np.int32), payoffs)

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

    def payoff_shares(self, condition: str, action: int) -> dict[float, float]:
        shares: dict[float, float] = defaultdict(float)
        reaching = {len(self.nodes) - 1: 1.0}
        while reaching:
            node = max(reaching)
            share = reaching.pop(node)
            position, *children = self._node_list[node]
            if position < 0:
                shares[float(self.payoffs[node, action])] += share
                continue
            if condition[position] != "#":
                children = [children[int(condition[position])]]
            for child in children:
                reaching[child] = reaching.get(child, 0.0) + share / len(children)
        return dict(sorted(shares.items()))
