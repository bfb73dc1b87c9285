"""What solving one independent subproblem gives, and how such results join."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import Rule
from xcs_theory.rulesets.candidates.sets import Indices

MAX_TIE_EDGES = 50_000


@dataclass(frozen=True, eq=False)
class Outcome:
    """`chosen` and the last column of `edges` number the candidates. None stands for unknown."""

    chosen: Indices
    bound: int
    edges: NDArray[np.int32] | None = None
    optima: int | None = None
    attainable: bool | None = None

    @classmethod
    def only(cls, chosen: Indices) -> "Outcome":
        """The one optimum, made of maximally general rules."""
        edges = np.empty((len(chosen), 3), dtype=np.int32)
        edges[:, 0] = np.arange(len(chosen))
        edges[:, 1] = edges[:, 0] + 1
        edges[:, 2] = chosen
        return cls(chosen, len(chosen), edges, 1, True)

    def renamed(self, names: Indices) -> "Outcome":
        edges = None if self.edges is None else self.edges.copy()
        if edges is not None:
            edges[:, 2] = names[edges[:, 2]]
        return replace(self, chosen=names[self.chosen], edges=edges)

    def compact(self) -> tuple[Indices, "Outcome"]:
        """The candidates in use, and the outcome that numbers only those."""
        used = np.unique(self.chosen if self.edges is None else self.edges[:, 2]).astype(np.intp)
        names = np.zeros(used[-1] + 1, dtype=np.intp)
        names[used] = np.arange(len(used))
        return used, self.renamed(names)


@dataclass(frozen=True, eq=False)
class Part:
    """The rules for some of one action's inputs. `maximal` marks the maximally general ones."""

    conditions: Sequence[str]
    maximal: Sequence[bool] | None
    outcome: Outcome

    def rules(self, action: int, payoffs: Iterable[float]) -> list[Rule]:
        return [Rule(c, action, p) for c, p in zip(self.conditions, payoffs, strict=True)]


Parts = Iterator[tuple[list[Rule], Part]]


def joined(outcomes: Sequence[Outcome]) -> Outcome:
    """Independent outcomes over one numbering, as one: sizes add and ties multiply."""
    if len(outcomes) == 1:
        return outcomes[0]
    chosen = np.concatenate([outcome.chosen for outcome in outcomes])
    graphs = [outcome.edges for outcome in outcomes if outcome.edges is not None]
    counts = [outcome.optima for outcome in outcomes if outcome.optima is not None]
    attainable = {outcome.attainable for outcome in outcomes}
    edges = None
    if len(graphs) == len(outcomes) and sum(map(len, graphs)) <= MAX_TIE_EDGES + len(chosen):
        ends = np.array([graph[-1, 1] for graph in graphs])
        edges = np.concatenate(graphs)
        edges[:, :2] += (ends.cumsum() - ends).repeat(list(map(len, graphs)))[:, None]
    return Outcome(
        chosen,
        sum(outcome.bound for outcome in outcomes),
        edges,
        math.prod(counts) if len(counts) == len(outcomes) else None,
        False if False in attainable else None if None in attainable else True,
    )
