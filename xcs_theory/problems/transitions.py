"""The transitions of a sequential problem, and its optimal Q-values by shortest paths.

An episode starts in any state, evenly. Only the move that ends it pays, so a move after which the
end is d steps away is worth Q = reward gamma^d.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.table import Bits, Floats, Table

END = -1


class AliasedMazeError(InputError):
    """States that look alike pay differently, so the problem has no table of payoffs."""


class Transitions(ABC):
    gamma: float
    reward: float

    @property
    @abstractmethod
    def inputs(self) -> Bits:
        """What each state shows: shape (states, length)."""

    @property
    @abstractmethod
    def moves(self) -> NDArray[np.int32]:
        """The state that each action leads to, or END: shape (states, actions)."""

    @abstractmethod
    def place(self, state: int) -> str:
        """A state in the user's words, for messages."""

    @abstractmethod
    def picture(self, state: int) -> str:
        """The agent in a state, as text."""

    @abstractmethod
    def discounted(self, gamma: float) -> "Transitions":
        """The same moves under another discount factor."""

    @abstractmethod
    def to_arrays(self) -> dict[str, NDArray[Any]]: ...

    @cached_property
    def distances(self) -> NDArray[np.int64]:
        """The fewest steps from each state to the end."""
        import networkx as nx

        backward: nx.DiGraph[int] = nx.DiGraph()
        backward.add_node(END)
        backward.add_edges_from(
            (to, at) for at, row in enumerate(self.moves.tolist()) for to in row
        )
        steps = nx.single_source_shortest_path_length(backward, END)
        for state in range(len(self.moves)):
            if state not in steps:
                raise InputError(
                    f"no food can be reached from {self.place(state)}; open or fill it"
                )
        return np.array([steps[state] for state in range(len(self.moves))])

    @property
    def optimal_steps(self) -> Fraction:
        """The mean of the fewest steps to the end, over all starts."""
        return Fraction(int(self.distances.sum()), len(self.moves))

    @cached_property
    def steps_left(self) -> NDArray[np.int64]:
        """The fewest steps to the end after each move: shape (states, actions)."""
        return np.where(self.moves == END, 0, self.distances[self.moves])

    @cached_property
    def _levels(self) -> Floats:
        return np.array([self.reward * self.gamma**d for d in range(self.steps_left.max() + 1)])

    @cached_property
    def q_values(self) -> Floats:
        """Shape (states, actions)."""
        return self._levels.take(self.steps_left)

    def aliases(self, states: Iterable[int]) -> list[tuple[int, int]]:
        """(first, later), where a later one of `states` looks like the first but pays otherwise."""
        firsts: dict[bytes, int] = {}
        pairs = [(firsts.setdefault(self.inputs[s].tobytes(), s), s) for s in states]
        steps = self.steps_left.tolist()
        return [(first, later) for first, later in pairs if steps[first] != steps[later]]

    def tabulate(self) -> Table:
        if len(merged := np.flatnonzero(np.diff(self._levels) >= 0)):
            raise LimitError(
                f"with gamma {self.gamma}, floating-point numbers cannot tell the Q-value of "
                f"{merged[0]} steps left from that of {merged[0] + 1}, and would merge their "
                f"rules; use a gamma further from {int(self._levels[merged[0]] > 1)}"
            )
        if aliases := self.aliases(range(len(self.moves))):
            pairs = [f"{self.place(first)} and {self.place(later)}" for first, later in aliases[:5]]
            more = f" (and {len(aliases) - 5} more)" if len(aliases) > 5 else ""
            raise AliasedMazeError(
                "no accurate map exists, because cells look alike but pay differently: "
                f"{'; '.join(pairs)}{more}. Change a neighbour of one cell in each pair"
            )
        inputs, first = np.unique(self.inputs, axis=0, return_index=True)
        return Table.of(inputs, self.q_values[first])
