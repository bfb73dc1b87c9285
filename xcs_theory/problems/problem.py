"""The problem: a payoff for each (input, action)."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xcs_theory.conditions import Space
from xcs_theory.errors import InputError
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.inputs import Inputs
from xcs_theory.problems.maze import Maze
from xcs_theory.problems.noise import Noise, moments
from xcs_theory.problems.reading import Reading
from xcs_theory.problems.regions import Regions
from xcs_theory.problems.sampling import imbalanced, reweighted
from xcs_theory.problems.table import NAMES, Floats, Table, checked_payoffs, require_shape
from xcs_theory.problems.transitions import Transitions

Rewards = tuple[float, float]
REWARDS: Rewards = (1000.0, 0.0)
# The usual epsilon_0, as a share of the reward range.
TOLERANCE_SHARE = 0.01

Payoffs = TypeVar("Payoffs", Table, Diagram, Regions)


class Family(NamedTuple):
    """Which member of which family a problem is, such as ("hidden-parity", (3, 6))."""

    name: str
    arguments: tuple[Any, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """A problem with a `name`, made from its `source`: a table, a decision diagram, regions of
    real inputs, or transitions.

    Its parts are `inputs` (the space and the distribution over it), `payoffs` and, if it is
    sequential, `transitions`. `family` says which member of a family it is, if any. The
    `source` holds the payoffs before any `noise`; everything else gives expected payoffs.
    `read` says what was read, if the problem came from a table.
    """

    name: str
    source: Table | Diagram | Regions | Transitions
    family: Family | None = None
    noise: Noise | None = None
    read: Reading | None = None

    def __post_init__(self) -> None:
        if self.noise and self.noise.kind == "flip" and not self.two_level:
            raise InputError(
                "flip noise needs a single-step problem with two payoff levels; use gaussian:SD"
            )

    def __repr__(self) -> str:
        return f"Problem({self.name!r}, length={self.length}, actions={self.actions})"

    @property
    def transitions(self) -> Transitions | None:
        """The decision process, or None if the problem is single-step."""
        return self.source if isinstance(self.source, Transitions) else None

    @property
    def maze(self) -> Maze | None:
        """The transitions, if they are those of a map."""
        return self.source if isinstance(self.source, Maze) else None

    @cached_property
    def diagram(self) -> Diagram | None:
        """The payoffs' decision diagram, if they are held as one."""
        return self._expected(self.source) if isinstance(self.source, Diagram) else None

    @cached_property
    def regions(self) -> Regions | None:
        """The payoffs' regions, if the inputs are drawn from all real numbers in [0, 1)."""
        return self._expected(self.source) if isinstance(self.source, Regions) else None

    @cached_property
    def table(self) -> Table:
        """The payoffs, input by input.

        Raises LimitError if it is too large to hold, and AliasedMazeError if there is none.
        """
        return self._expected(self.source.tabulate())

    def _expected(self, source: Payoffs) -> Payoffs:
        if self.noise is None or self.noise.kind == "gaussian":
            return source
        expected = self.noise.expected(source.payoffs, self.paid_bounds)
        return replace(source, payoffs=checked_payoffs(expected))

    @property
    def payoffs(self) -> Table | Diagram | Regions:
        """The payoff model, in the form that is at hand. A sequential problem pays its Q-values."""
        return self.diagram or self.regions or self.table

    @property
    def before_noise(self) -> Table | Diagram | Regions:
        """The payoff model without the noise."""
        return self.table if isinstance(self.source, Transitions) else self.source

    @cached_property
    def inputs(self) -> Inputs:
        """The inputs that occur, even where states that look alike leave no payoff model."""
        if self.transitions:
            return self.transitions.shown
        return self.payoffs

    @property
    def space(self) -> Space:
        """The attributes, and the conditions over them."""
        return self.inputs.space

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
    def is_data(self) -> bool:
        """Whether the problem is a data set: a sample of rows, and not a whole function."""
        table = self.source
        return isinstance(table, Table) and bool(
            (self.read and self.read.options.get("data"))
            or table.space.ordered
            or table.outcomes
            or table.repeats is not None
        )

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
        return self.paid_bounds[1] - self.paid_bounds[0]

    @cached_property
    def _paid_levels(self) -> list[float]:
        if isinstance(self.source, Transitions):
            return list(self.payoff_levels)
        outcomes = self.source.outcomes if isinstance(self.source, Table) else None
        levels: list[float] = np.unique((outcomes or self.source).payoffs).tolist()
        return levels

    @property
    def paid_bounds(self) -> tuple[float, float]:
        """The lowest and the highest payoff, before noise and before conflicts are averaged."""
        return self._paid_levels[0], self._paid_levels[-1]

    @property
    def two_level(self) -> bool:
        """Whether it is single-step and pays just two amounts, before noise."""
        return not self.transitions and len(self._paid_levels) == 2

    @property
    def weighted(self) -> bool:
        """Whether a single-step problem draws some inputs more often than others."""
        return not isinstance(self.source, Transitions) and self.source.weights is not None

    @property
    def noisy(self) -> bool:
        """Whether one input and action may pay differently, through noise or conflicting data."""
        return bool(self.noise or (isinstance(self.source, Table) and self.source.outcomes))

    @property
    def classes(self) -> tuple[str, ...] | None:
        """The user's name for each action, if there are any."""
        return self.source.classes if isinstance(self.source, Table) else None

    def with_noise(self, noise: Noise | str) -> "Problem":
        """The problem under `noise`, such as "gaussian:100" or "flip:0.1"."""
        if self.noise:
            raise InputError(f"this problem has the noise {self.noise} already; leave --noise out")
        noise = Noise.parse(noise)
        noisy = replace(self, name=f"{self.name}@noise={noise}", noise=noise)
        if noise.erases:
            return replace(noisy, family=None)
        return noisy if noise.amount else self

    def with_imbalance(self, ratio: float) -> "Problem":
        """The problem in which class 0 occurs `ratio` times as often as each other class."""
        if isinstance(self.source, Transitions):
            raise InputError("--imbalance applies only to single-step problems; leave it out")
        name = f"{self.name}@imbalance={ratio:.12g}"
        return replace(self, name=name, source=imbalanced(self.source, ratio))

    def with_weights(self, weights: ArrayLike | Mapping[str, float]) -> "Problem":
        """The problem in which inputs occur in proportion to `weights`: one for each row of
        `table.inputs`, or a mapping such as {"011": 5}, in which an input left out weighs 1."""
        if isinstance(self.source, Transitions):
            raise InputError("weights apply only to single-step problems")
        source = reweighted(self.source.tabulate(), weights)
        return Problem(f"{self.name} (weighted)", source, noise=self.noise, read=self.read)

    def payoff_shares(self, condition: str, action: int) -> dict[float, float]:
        """Each payoff that the rule (`condition`, `action`) meets, on average, with its share
        of the matches. An accurate rule has one entry, and a rule that matches nothing has none."""
        self.require_rule(condition, action)
        return self.payoffs.payoff_shares(condition, action)

    def prediction_and_error(self, condition: str, action: int) -> tuple[float, float]:
        """The mean payoff that the rule (`condition`, `action`) receives, and its mean absolute
        error about that, with the weights and the noise."""
        if not self.noisy:
            return mean_and_error(self.payoff_shares(condition, action))
        self.require_rule(condition, action)
        shares = self.before_noise.observed_shares(condition, action)
        return moments(shares, self.noise, self.paid_bounds)

    def require_rule(self, condition: str, action: int) -> None:
        """Raise InputError unless this problem can have such a `condition` and `action`."""
        self.space.require_condition(condition)
        if not 0 <= action < self.actions:
            raise InputError(f"an action must be from 0 to {self.actions - 1}, not {action}")

    def discounted(self, gamma: float) -> "Problem":
        """The problem under the discount factor `gamma`. A single-step one does not change."""
        if self.transitions is None or self.transitions.gamma == gamma:
            return self
        return replace(self, source=self.transitions.discounted(gamma), family=None)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """The content as plain arrays, for storing."""
        noise = {"noise": np.array(str(self.noise))} if self.noise else {}
        return self.source.to_arrays() | noise

    @classmethod
    def from_arrays(cls, name: str, arrays: Mapping[str, NDArray[Any]]) -> "Problem":
        """The problem called `name` whose `to_arrays()` gave `arrays`."""
        source: Table | Diagram | Regions | Transitions
        if "rows" in arrays:
            source = Maze.from_arrays(arrays)
        elif "offsets" in arrays:
            source = Transitions.from_arrays(arrays)
        elif "thresholds" in arrays:
            source = Regions.from_arrays(arrays)
        elif "inputs" in arrays:
            source = Table.from_arrays(arrays)
        else:
            nodes, payoffs = arrays["nodes"], arrays["payoffs"]
            source = Diagram(int(arrays["length"]), nodes, payoffs, arrays.get("weights"))
        noise = Noise.parse(str(arrays["noise"])) if "noise" in arrays else None
        return cls(name, source, noise=noise)

    @cached_property
    def digest(self) -> str:
        """A hash of the content; names have no part in it."""
        digest = hashlib.sha256()
        for key, array in self.to_arrays().items():
            if key != NAMES:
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
