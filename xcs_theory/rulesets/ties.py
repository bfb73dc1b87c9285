"""All the tied optima of a problem, held as the paths of a directed acyclic graph."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import Rule


def in_order(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    """Sorted as rules compare, several times faster than comparing them."""
    return tuple(sorted(rules, key=attrgetter("condition", "action", "payoff")))


@dataclass(frozen=True, eq=False, repr=False)
class Ties:
    """Each row of `edges` is (from, to, index into `rules`), with from < to, sorted by from.

    The rules along each path from node 0 to the last node are one optimum, every optimum is such a
    path, and every edge lies on one. Independent subproblems follow one another, so the graph grows
    with the sum of their ties where the count grows with the product. The optimum closest to a
    population is a longest path.
    """

    rules: tuple[Rule, ...]
    edges: NDArray[np.int32]

    @classmethod
    def single(cls, rules: Sequence[Rule]) -> "Ties":
        steps = np.arange(len(rules), dtype=np.int32)
        return cls(tuple(rules), np.column_stack([steps, steps + 1, steps]))

    def closest(self, weights: Sequence[float]) -> tuple[Rule, ...]:
        """The optimum with the greatest total of `weights`, which has one entry a rule."""
        best: dict[int, tuple[float, int, int]] = {0: (0.0, 0, 0)}
        for source, target, rule in self.edges.tolist():
            total = best[source][0] + weights[rule]
            if target not in best or total > best[target][0]:
                best[target] = (total, source, rule)
        path, node = [], max(best)
        while node:
            _, node, rule = best[node]
            path.append(self.rules[rule])
        return in_order(path)

    def __repr__(self) -> str:
        return f"Ties({len(self.rules)} rules, {len(self.edges)} edges)"

    def count(self) -> int:
        ways = {0: 1}
        for source, target, _ in self.edges.tolist():
            ways[target] = ways.get(target, 0) + ways[source]
        return ways[max(ways)]

    def __iter__(self) -> Iterator[tuple[Rule, ...]]:
        """Each optimum in turn, always in the same order. There may be billions."""
        exits: dict[int, list[tuple[int, int]]] = {}
        for source, target, rule in self.edges.tolist():
            exits.setdefault(source, []).append((target, rule))
        path: list[Rule] = []
        pending = [(0, target, rule) for target, rule in exits[0]]
        while pending:
            depth, node, rule = pending.pop()
            path[depth:] = [self.rules[rule]]
            if node in exits:
                pending += [(depth + 1, target, rule) for target, rule in exits[node]]
            else:
                yield in_order(path)


@dataclass(frozen=True, eq=False, repr=False)
class OneOfTies(Ties):
    """One optimum of this `kind`, where the others are too many to list. A population holds at
    least as much of the closest one as of this."""

    kind: str
