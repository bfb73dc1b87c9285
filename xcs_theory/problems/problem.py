"""The problem: a payoff for each (input, action)."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xcs_theory.errors import InputError
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.inputs import Inputs, ListedInputs
from xcs_theory.problems.maze import Maze
from xcs_theory.problems.table import Floats, Table, require_shape
from xcs_theory.problems.transitions import Transitions

Rewards = tuple[float, float]
REWARDS: Rewards = (1000.0, 0.0)


class Family(NamedTuple):
    """Which member of which family a problem is, such as ("hidden-parity", (3, 6))."""

    name: str
    arguments: tuple[int, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """A problem with a `name`, made from its `source`: a table, a decision diagram or transitions.

    Its parts are `inputs` (the space and the distribution over it), `payoffs` and, if it is
    sequential, `transitions`. `family` says which member of a family it is, if any.
    """

    name: str
    source: Table | Diagram | Transitions
    family: Family | None = None

    def __repr__(self) -> str:
        return f"Problem({self.name!r}, length={self.length}, actions={self.actions})"

    @property
    def transitions(self) -> Transitions | None:
        """None if the problem is single-step."""
        return self.source if isinstance(self.source, Transitions) else None

    @property
    def maze(self) -> Maze | None:
        """The transitions, if they are those of a map."""
        return self.source if isinstance(self.source, Maze) else None

    @property
    def diagram(self) -> Diagram | None:
        """None unless the payoffs are held as a decision diagram."""
        return self.source if isinstance(self.source, Diagram) else None

    @cached_property
    def table(self) -> Table:
        """Raises LimitError if it is too large to hold, and AliasedMazeError if there is none."""
        return self.source.tabulate()

    @property
    def payoffs(self) -> Table | Diagram:
        """The payoff model, in the form that is at hand. A sequential problem pays its Q-values."""
        return self.diagram or self.table

    @cached_property
    def inputs(self) -> Inputs:
        """The inputs that occur, even where states that look alike leave no payoff model."""
        if self.transitions:
            return ListedInputs(np.unique(self.transitions.inputs, axis=0))
        return self.payoffs

    @property
    def _payoff_rows(self) -> Floats:
        return self.transitions.q_values if self.transitions else self.payoffs.payoffs

    @property
    def length(self) -> int:
        return self.inputs.length

    @property
    def actions(self) -> int:
        return int(self._payoff_rows.shape[1])

    @property
    def dont_cares(self) -> int:
        """How many inputs never occur."""
        return self.inputs.dont_cares

    @cached_property
    def payoff_levels(self) -> tuple[float, ...]:
        """The distinct payoffs, rising."""
        return tuple(np.unique(self._payoff_rows).tolist())

    @property
    def reward_range(self) -> float:
        """The highest reward less the lowest; in a maze, the food's."""
        if self.transitions:
            return self.transitions.reward
        return self.payoff_levels[-1] - self.payoff_levels[0]

    def payoff_shares(self, condition: str, action: int) -> dict[float, float]:
        """Each payoff that the rule (`condition`, `action`) meets, with its share of the occurring
        inputs matched. An accurate rule has one entry, and a rule that matches nothing has none."""
        self.inputs.require_condition(condition)
        if not 0 <= action < self.actions:
            raise InputError(f"an action here is 0 to {self.actions - 1}, not {action}")
        return self.payoffs.payoff_shares(condition, action)

    def discounted(self, gamma: float) -> "Problem":
        """The problem under the discount factor `gamma`. A single-step one does not change."""
        if self.transitions is None or self.transitions.gamma == gamma:
            return self
        return Problem(self.name, self.transitions.discounted(gamma))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """The content as plain arrays, for storing."""
        return self.source.to_arrays()

    @classmethod
    def from_arrays(cls, name: str, arrays: Mapping[str, NDArray[Any]]) -> "Problem":
        """The problem called `name` whose `to_arrays()` gave `arrays`."""
        if "rows" in arrays:
            return cls(name, Maze(tuple(arrays["rows"].tolist()), float(arrays["gamma"])))
        if "inputs" in arrays:
            return cls(name, Table.of(arrays["inputs"], arrays["payoffs"]))
        return cls(name, Diagram(int(arrays["length"]), arrays["nodes"], arrays["payoffs"]))

    @cached_property
    def digest(self) -> str:
        """A hash of the content; the name has no part in it."""
        digest = hashlib.sha256()
        for key, array in self.to_arrays().items():
            digest.update(f"{key}{array.shape}".encode() + array.tobytes())
        return digest.hexdigest()


def two_level(outputs: ArrayLike, actions: int = 2, rewards: Rewards = REWARDS) -> Floats:
    """Payoffs (n, actions) that pay rewards[0] for each input's output and rewards[1] otherwise."""
    require_shape(1, actions)
    right, wrong = rewards
    return np.where(np.asarray(outputs)[:, None] == np.arange(actions), float(right), float(wrong))


def mean_and_error(shares: Mapping[float, float]) -> tuple[float, float]:
    """A rule's mean payoff, and its mean absolute error about that, from its `payoff_shares`."""
    mean = sum(payoff * share for payoff, share in shares.items())
    return mean, sum(abs(payoff - mean) * share for payoff, share in shares.items())
