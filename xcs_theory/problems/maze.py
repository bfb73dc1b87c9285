"""Grid mazes: a map as transitions, whose states are its empty cells in reading order.

A grid wraps at its edges. Sensors and actions start at north and go clockwise. A move into an
obstacle leaves the agent in place; a move onto food pays 1000 and ends the episode.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.table import Bits
from xcs_theory.problems.transitions import END, Transitions

FOOD_REWARD = 1000.0
GAMMA = 0.71
MAX_MAZE_CELLS = 100_000
MOVES = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
TWO_BITS = {".": "00", "T": "10", "F": "11"}
THREE_BITS = {".": "000", "O": "010", "Q": "011", "F": "110", "G": "111"}

Cell = tuple[int, int]


@dataclass(frozen=True)
class Maze(Transitions):
    rows: tuple[str, ...]
    gamma: float = GAMMA
    reward = FOOD_REWARD

    def __post_init__(self) -> None:
        symbols = set("".join(self.rows))
        if not 0 < self.gamma < 1:
            raise InputError(f"gamma must lie strictly between 0 and 1, not {self.gamma}; try 0.71")
        if sum(map(len, self.rows)) > MAX_MAZE_CELLS:
            raise LimitError(f"a maze has at most {MAX_MAZE_CELLS:,} cells")
        if len(set(map(len, self.rows))) > 1:
            raise InputError("the rows of a maze must be equally long")
        if not symbols <= self._codes.keys():
            raise InputError("a maze uses either the symbols . T F or the symbols . O Q F G")
        if "." not in symbols or not symbols & set("FG"):
            raise InputError("a maze needs an empty cell (.) and food (F)")
        _ = self.distances

    @property
    def _codes(self) -> dict[str, str]:
        return THREE_BITS if set("".join(self.rows)) & set("OQG") else TWO_BITS

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        """The empty cells as (row, column), in reading order."""
        return tuple(
            (r, c) for r, row in enumerate(self.rows) for c, s in enumerate(row) if s == "."
        )

    def _around(self, cell: Cell) -> list[Cell]:
        height, width = len(self.rows), len(self.rows[0])
        return [((cell[0] + down) % height, (cell[1] + right) % width) for down, right in MOVES]

    @cached_property
    def inputs(self) -> Bits:
        codes = self._codes
        seen = ["".join(codes[self.rows[r][c]] for r, c in self._around(x)) for x in self.cells]
        return np.array([list(map(int, text)) for text in seen], dtype=np.uint8)

    @property
    def sensors(self) -> Bits:
        return self.inputs

    @cached_property
    def moves(self) -> NDArray[np.int32]:
        index = {cell: number for number, cell in enumerate(self.cells)}
        return np.array(
            [
                [
                    END if self.rows[r][c] in "FG" else index.get((r, c), here)
                    for r, c in self._around(cell)
                ]
                for cell, here in index.items()
            ],
            dtype=np.int32,
        )

    def place(self, state: int) -> str:
        row, column = self.cells[state]
        return f"row {row + 1} column {column + 1}"

    def picture(self, state: int) -> str:
        """The map, with the agent as @."""
        rows = list(map(list, self.rows))
        row, column = self.cells[state]
        rows[row][column] = "@"
        return "\n".join(map("".join, rows))

    def discounted(self, gamma: float) -> "Maze":
        return Maze(self.rows, gamma)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"rows": np.array(self.rows), "gamma": np.array(self.gamma)}
