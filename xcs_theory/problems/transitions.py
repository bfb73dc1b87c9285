"""A finite decision process: what each state shows, and where each action leads and what it pays.

The outcomes of action a in state s are entries `offsets[k]` up to `offsets[k + 1]` of
`next_states`, `chances` and `rewards`, where k = s x actions + a. docs/sequential.md defines
every measure here.

Where moves are certain and only the end pays, a Q-value is the reward times gamma^d, with d from
shortest paths. Other processes are solved by value iteration, with an exact evaluation of the
greedy policy after every 100 sweeps. Rule sets depend on which values are equal, so two
neighbouring values are merged if they differ by less than 1e-12 of the discounted absolute rewards
that sum to them.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import SYMBOLS
from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems import planning
from xcs_theory.problems.inputs import Attribute, ListedInputs, checked_attributes
from xcs_theory.problems.table import NAMES, Bits, Floats, Table, distinct_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

END = -1
GAMMA = 0.71
MAX_STEPS = 50
SOLVED_SLACK = Fraction(16, 15)

Cell = tuple[int, int]
Numbers = NDArray[np.int64]
_OUTCOMES = ("inputs", "offsets", "next_states", "chances", "rewards")


class AliasedMazeError(InputError):
    """States that look alike pay differently, so the problem has no table of payoffs."""


class Grid(NamedTuple):
    """A picture of the states: a map's `rows`, and the (row, column) of each state on it."""

    rows: tuple[str, ...]
    cells: Numbers

    @classmethod
    def of(cls, rows: Sequence[str], cells: Sequence[Sequence[int]]) -> "Grid":
        places = np.array(cells, dtype=np.int64)
        is_inside = (places >= 0) & (places < (len(rows), len(rows[0])))
        if len(set(map(len, rows))) > 1 or not is_inside.all():
            raise InputError(
                "a picture needs rows of equal length, and every state's cell must lie within it"
            )
        return cls(tuple(rows), places)


@dataclass(frozen=True, eq=False, repr=False)
class Transitions:
    """`inputs` (states, length) is what each state shows, and `starts` the chance that an episode
    starts there, or None if all are alike. A next state of END ends the episode. Some start leads
    to every state. `problems.processes` makes one from arrays that it has checked."""

    inputs: Bits
    offsets: Numbers
    next_states: NDArray[np.int32]
    chances: Floats
    rewards: Floats
    gamma: float = GAMMA
    starts: Floats | None = None
    names: tuple[str, ...] | None = None
    attributes: tuple[Attribute, ...] | None = None
    grid: Grid | None = None

    def __post_init__(self) -> None:
        if not 0 < self.gamma < 1:
            raise InputError(f"gamma must lie strictly between 0 and 1, not {self.gamma}; try 0.71")

    def __repr__(self) -> str:
        return f"Transitions({self.states} states, {self.actions} actions, gamma={self.gamma})"

    @property
    def states(self) -> int:
        return len(self.inputs)

    @property
    def actions(self) -> int:
        return (len(self.offsets) - 1) // self.states

    @property
    def deterministic(self) -> bool:
        return len(self.next_states) == len(self.offsets) - 1

    @property
    def moves(self) -> NDArray[np.int32]:
        """The state that each action leads to, or END: shape (states, actions)."""
        if not self.deterministic:
            raise InputError(
                "in this problem an action can have several outcomes; read next_states and chances"
            )
        return self.next_states.reshape(self.states, self.actions)

    @cached_property
    def start_chances(self) -> Floats:
        return np.full(self.states, 1 / self.states) if self.starts is None else self.starts

    @cached_property
    def reward(self) -> float:
        """The highest reward less the lowest, with 0 counted among them: in a maze, the food's."""
        return float(self.rewards.max(initial=0) - self.rewards.min(initial=0))

    def expected(self, amounts: NDArray[Any]) -> Floats:
        """The mean of an amount for each outcome: shape (states, actions)."""
        return np.add.reduceat(self.chances * amounts, self.offsets[:-1]).reshape(self.states, -1)

    @cached_property
    def onward(self) -> "csr_array":
        """The chance of each next state: shape (states x actions, states). The rest is the end."""
        from scipy.sparse import csr_array

        goes_on = self.next_states != END
        offsets = np.append(0, np.cumsum(goes_on))[self.offsets]
        entries = (self.chances[goes_on], self.next_states[goes_on], offsets)
        return csr_array(entries, shape=(len(offsets) - 1, self.states))

    @cached_property
    def ending(self) -> Floats:
        """The chance that each action ends the episode: shape (states, actions)."""
        return self.expected(self.next_states == END)

    @cached_property
    def distances(self) -> Numbers:
        """The fewest steps in which the end can be reached from each state, or 0 if it cannot."""
        return planning.steps_to(self.onward, self.ending > 0)

    @cached_property
    def scored_by(self) -> Literal["steps", "value"]:
        """`steps` where the only reward is one and the same, on ending, and always within reach."""
        food = self.reward * (self.next_states == END)
        is_race = self.reward and np.array_equal(self.rewards, food) and self.distances.all()
        return "steps" if is_race else "value"

    @property
    def _is_shortest_path(self) -> bool:
        return self.deterministic and self.scored_by == "steps"

    @cached_property
    def steps_left(self) -> Numbers:
        """The fewest steps to the end after each of the `moves`: shape (states, actions)."""
        return np.where(self.moves == END, 0, self.distances[self.moves])

    @cached_property
    def _levels(self) -> Floats:
        return np.array([self.reward * self.gamma**d for d in range(self.steps_left.max() + 1)])

    @cached_property
    def q_values(self) -> Floats:
        """The optimal Q-values: shape (states, actions)."""
        if self._is_shortest_path:
            return self._levels.take(self.steps_left)
        sizes = self.expected(np.abs(self.rewards))
        return planning.optimal_values(self.onward, self.expected(self.rewards), sizes, self.gamma)

    @cached_property
    def merits(self) -> NDArray[Any]:
        """Numbers ordered as the Q-values are, which stay apart where those would underflow."""
        return -self.steps_left if self._is_shortest_path else self.q_values

    @cached_property
    def best(self) -> NDArray[np.bool_]:
        """Which actions are optimal: shape (states, actions)."""
        return np.asarray(self.merits == self.merits.max(axis=1, keepdims=True))

    @cached_property
    def start_value(self) -> float:
        """The optimal value, averaged over starts."""
        return float(self.start_chances @ self.q_values.max(axis=1))

    @cached_property
    def optimal_steps(self) -> Fraction | float:
        """The least mean length of an episode. Where more than the end counts, it is the least
        among optimal policies, and infinite if none is sure to end."""
        if self._is_shortest_path and self.starts is None:
            return Fraction(int(self.distances.sum()), self.states)
        allowed = self.best | (self.scored_by == "steps")
        steps = planning.least_steps(self.onward, self.ending, allowed)
        used = self.start_chances > 0
        return float(self.start_chances[used] @ steps[used])

    def visits(self, policy: NDArray[Any], max_steps: int, gamma: float = 1.0) -> Floats:
        """How often an episode that is cut after `max_steps` takes each action in each state, with
        step t counted gamma^t. `policy` (states, actions) holds the actions' relative chances."""
        return planning.visits(self.onward, policy, self.start_chances, max_steps, gamma)

    def solved_within(self, max_steps: int) -> Fraction | float:
        """The greatest mean outcome of exploit episodes, in steps or in loss, that is `solved`."""
        if self.scored_by == "value":
            return self._naive_loss(max_steps) * float(1 - 1 / SOLVED_SLACK)
        par: Fraction | float
        if self._is_shortest_path and self.starts is None:
            par = Fraction(int(np.minimum(self.distances, max_steps).sum()), self.states)
        else:
            par = float(self.visits(self.best, max_steps).sum())
        # Without the second term, episodes that are all cut could pass.
        return min(par * SOLVED_SLACK, (par + max_steps) / 2)

    def _naive_loss(self, max_steps: int) -> float:
        """What acting at random loses or, if it loses less, taking the best immediate reward.

        Episodes stop at T = `max_steps`, so a policy that stalls would hide its later losses. The
        result is therefore at most 1 - u gamma^T times the loss without that limit, where u is the
        greatest probability that an episode lasts T steps.
        """
        losses = self.q_values.max(axis=1, keepdims=True) - self.q_values
        paid = self.expected(self.rewards)
        policies = (np.ones_like(paid), paid == paid.max(axis=1, keepdims=True))
        # A policy that stalls shows only this share of its loss before the cut.
        shown = 1 - self.gamma**max_steps * planning.most_unended(self.onward, max_steps)
        lost = []
        for policy in (p / p.sum(axis=1, keepdims=True) for p in policies):
            chain, each = planning.under(self.onward, policy), (policy * losses).sum(axis=1)
            whole = float(self.start_chances @ planning.total(chain, each, self.gamma))
            if cut := float((self.visits(policy, max_steps, self.gamma) * losses).sum()):
                lost += [cut, shown * whole]
        return min(lost, default=0.0)

    @cached_property
    def _alike(self) -> tuple[Numbers, Numbers]:
        return distinct_rows(self.inputs)

    @cached_property
    def shown(self) -> ListedInputs:
        """The distinct inputs."""
        return ListedInputs(self.inputs[self.first_states], attributes=self.attributes)

    @property
    def first_states(self) -> Numbers:
        """For each distinct input, in counting order, the first state that shows it."""
        return self._alike[0]

    @property
    def input_numbers(self) -> Numbers:
        """Which of the distinct inputs each state shows."""
        return self._alike[1]

    @cached_property
    def spelled(self) -> list[str]:
        """Each state's input as text."""
        symbols = np.frombuffer(SYMBOLS.encode(), "S1")[self.inputs]
        return list(map(bytes.decode, map(bytes, symbols)))

    @cached_property
    def aliased(self) -> tuple[tuple[int, ...], ...]:
        """The groups of states that share an input and do not all have the same Q-values."""
        shown = self.input_numbers
        differs = (self.merits != self.merits[self.first_states[shown]]).any(axis=1)
        groups: dict[int, list[int]] = {}
        for state in np.flatnonzero(np.isin(shown, shown[differs])).tolist():
            groups.setdefault(shown[state], []).append(state)
        return tuple(map(tuple, groups.values()))

    def aliases(self, states: Iterable[int]) -> list[tuple[int, int]]:
        """(first, later), where a later one of `states` looks like the first but pays otherwise."""
        firsts: dict[int, int] = {}
        pairs = [(firsts.setdefault(self.input_numbers[s], s), s) for s in states]
        return [(a, b) for a, b in pairs if (self.merits[a] != self.merits[b]).any()]

    def tabulate(self) -> Table:
        if self.aliased:
            pairs = [self.aliases(group)[0] for group in self.aliased[:5]]
            named = "; ".join(f"{self.place(a)} and {self.place(b)}" for a, b in pairs)
            more = f" (and {len(self.aliased) - 5} more)" if len(self.aliased) > 5 else ""
            raise AliasedMazeError(
                "no accurate rule set exists, because states that give the same input have "
                f"different payoffs: {named}{more}. `analyze` lists all such states, and the best "
                "policy without memory"
            )
        if self._is_shortest_path and len(merged := np.flatnonzero(np.diff(self._levels) >= 0)):
            raise LimitError(
                f"with gamma {self.gamma}, floating-point numbers cannot tell the Q-value of "
                f"{merged[0]} steps left from that of {merged[0] + 1}, and would merge their "
                f"rules; use a gamma further from {int(self._levels[merged[0]] > 1)}"
            )
        return Table.of(self.shown.inputs, self.q_values[self.first_states], None, self.attributes)

    def draw_start(self, generator: np.random.Generator) -> int:
        if self.starts is None:
            return int(generator.integers(self.states))
        return int(generator.choice(self.states, p=self.starts))

    def draw_move(
        self, state: int, action: int, generator: np.random.Generator
    ) -> tuple[int, float]:
        """The next state or END, and the reward."""
        outcome, past = self.offsets[state * self.actions + action :][:2]
        if past - outcome > 1:
            outcome += generator.choice(past - outcome, p=self.chances[outcome:past])
        return int(self.next_states[outcome]), float(self.rewards[outcome])

    def place(self, state: int) -> str:
        """A state in the user's words."""
        if self.names is None and self.grid:
            row, column = self.grid.cells[state]
            return f"row {row + 1} column {column + 1}"
        return f"state {self.names[state] if self.names else state}"

    def marked(self, marks: Mapping[int, str]) -> str | None:
        """The map, if there is one, with a character on some of its states."""
        if self.grid is None:
            return None
        rows = list(map(list, self.grid.rows))
        cells = self.grid.cells[list(marks)].tolist()
        for (row, column), mark in zip(cells, marks.values(), strict=True):
            rows[row][column] = mark
        return "\n".join(map("".join, rows))

    def picture(self, state: int) -> str:
        """The map with the agent as @, or else the state's name."""
        return self.marked({state: "@"}) or self.place(state)

    def discounted(self, gamma: float) -> "Transitions":
        """The same process under another discount factor."""
        return replace(self, gamma=gamma)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {name: np.asarray(getattr(self, name)) for name in (*_OUTCOMES, "gamma")}
        if self.starts is not None:
            arrays["starts"] = self.starts
        if not self.shown.binary:
            arrays["levels"] = np.array(self.shown.levels, dtype=np.uint8)
        grid = self.grid and (self.grid.rows, self.grid.cells.tolist())
        return arrays | {NAMES: np.array(json.dumps([self.names, self.attributes, grid]))}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Transitions":
        names, attributes, grid = json.loads(str(arrays[NAMES]))
        return cls(
            **{name: arrays[name] for name in _OUTCOMES},
            gamma=float(arrays["gamma"]),
            starts=arrays.get("starts"),
            names=names and tuple(names),
            attributes=attributes and checked_attributes(attributes),
            grid=grid and Grid.of(*grid),
        )
