"""Grid mazes: a map as a decision process, whose states are its empty cells in reading order.

A grid wraps at its edges. Sensors and actions start at north and go clockwise. A move into an
obstacle leaves the agent in place; a move onto food pays 1000 and ends the episode. With chance
`slip` a move goes 45 degrees astray, to either side alike.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.table import Bits
from xcs_theory.problems.transitions import END, GAMMA, Cell, Grid, Transitions

FOOD_REWARD = 1000.0
MAX_MAZE_CELLS = 100_000
MOVES = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
TWO_BITS = {".": "00", "T": "10", "F": "11"}
THREE_BITS = {".": "000", "O": "010", "Q": "011", "F": "110", "G": "111"}


class Maze(Transitions):
    """The process of a map's `rows`. It is stored as the map, which is far smaller."""

    grid: Grid
    slip: float

    def __init__(self, rows: Sequence[str], gamma: float = GAMMA, slip: float = 0.0) -> None:
        if not 0 <= slip <= 1:
            raise InputError(
                f"slip is a probability, so it must be from 0 to 1, not {slip}; try 0.2"
            )
        codes = _codes(rows)
        symbols = np.frombuffer("".join(rows).encode(), np.uint8).reshape(len(rows), -1)
        is_empty = symbols == ord(".")
        cells = np.argwhere(is_empty)
        around = tuple(((cells[:, None] + MOVES) % symbols.shape).transpose(2, 0, 1))

        bits = np.zeros((128, len(codes["."])), np.uint8)
        bits[list(map(ord, codes))] = [list(map(int, code)) for code in codes.values()]
        states = np.cumsum(is_empty).reshape(symbols.shape) - 1
        moves = np.where(is_empty[around], states[around], np.arange(len(cells))[:, None])
        moves[np.isin(symbols[around], list(b"FG"))] = END

        turns = {turn: p for turn, p in ((0, 1 - slip), (1, slip / 2), (-1, slip / 2)) if p}
        next_states = np.stack([np.roll(moves, turn, axis=1) for turn in turns], axis=2).ravel()
        super().__init__(
            inputs=bits[symbols[around]].reshape(len(cells), -1),
            offsets=np.arange(moves.size + 1) * len(turns),
            next_states=next_states.astype(np.int32),
            chances=np.tile(np.array(list(turns.values()), float), moves.size),
            rewards=FOOD_REWARD * (next_states == END),
            gamma=gamma,
            grid=Grid(tuple(rows), cells),
        )
        self.slip = float(slip)
        if not self.distances.all():
            shut_in = self.place(int(self.distances.argmin()))
            raise InputError(
                f"no food can be reached from {shut_in}; open a path from that cell, or make it "
                "an obstacle"
            )

    def __repr__(self) -> str:
        slip = f", slip={self.slip}" if self.slip else ""
        return f"Maze(rows={self.rows}, gamma={self.gamma}{slip})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Maze) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    @property
    def rows(self) -> tuple[str, ...]:
        return self.grid.rows

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        """The empty cells as (row, column), in reading order."""
        return tuple(map(tuple, self.grid.cells.tolist()))

    @property
    def sensors(self) -> Bits:
        return self.inputs

    def discounted(self, gamma: float) -> "Maze":
        return Maze(self.rows, gamma, self.slip)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        slip = {"slip": np.array(self.slip)} if self.slip else {}
        return {"rows": np.array(self.rows), "gamma": np.array(self.gamma), **slip}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Maze":
        slip = float(arrays.get("slip", 0.0))
        return cls(arrays["rows"].tolist(), float(arrays["gamma"]), slip)


def _codes(rows: Sequence[str]) -> dict[str, str]:
    """What the sensors read for each symbol of a valid map."""
    if sum(map(len, rows)) > MAX_MAZE_CELLS:
        raise LimitError(f"a maze has at most {MAX_MAZE_CELLS:,} cells")
    if len(set(map(len, rows))) > 1:
        raise InputError("the rows of a maze must be equally long")
    symbols = set("".join(rows))
    codes = THREE_BITS if symbols & set("OQG") else TWO_BITS
    if not symbols <= codes.keys():
        raise InputError("a maze uses either the symbols . T F or the symbols . O Q F G")
    if "." not in symbols or not symbols & set("FG"):
        raise InputError("a maze needs an empty cell (.) and food (F)")
    return codes
