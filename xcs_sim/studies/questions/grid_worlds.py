"""FrozenLake and CliffWalking, built from their rules so that no study needs Gymnasium."""

from collections.abc import Callable, Iterator

import numpy as np

from xcs_theory.problems.problem import Problem
from xcs_theory.problems.processes import from_outcomes, numbered
from xcs_theory.problems.transitions import END

_LEFT, _DOWN, _RIGHT, _UP = (0, -1), (1, 0), (0, 1), (-1, 0)

# For a cell and an action: each next cell or END, with its chance and its reward.
Outcomes = Callable[[int, int], Iterator[tuple[int, float, float]]]


def _moved(cell: int, move: tuple[int, int], rows: int, columns: int) -> int:
    """A move off the edge stays where it is."""
    row, column = np.clip(np.add(divmod(cell, columns), move), 0, (rows - 1, columns - 1))
    return int(row * columns + column)


def _problem(name: str, cells: int, start: int, outcomes: Outcomes) -> Problem:
    rows = [(c, a, *each) for c in range(cells) for a in range(4) for each in outcomes(c, a)]
    starts, names = np.arange(cells) == start, list(map(str, range(cells)))
    return Problem(name, from_outcomes(numbered(cells), rows, None, starts, names))


def frozen_lake() -> Problem:
    """On 4 x 4 cells of ice, a move goes as meant or to either side, with equal chances. A hole
    ends the episode unpaid, and the far corner ends it with a reward of 1."""
    holes, goal, moves = (5, 7, 11, 12), 15, (_LEFT, _DOWN, _RIGHT, _UP)

    def outcomes(cell: int, action: int) -> Iterator[tuple[int, float, float]]:
        for turn in (-1, 0, 1):
            reached = _moved(cell, moves[(action + turn) % 4], 4, 4)
            yield END if reached in (*holes, goal) else reached, 1 / 3, float(reached == goal)

    return _problem("FrozenLake", 16, 0, outcomes)


def cliff_walking() -> Problem:
    """On 4 x 12 cells, the start and the goal are the bottom corners, with a cliff between them.
    Each step costs 1. A step off the cliff costs 100, and leads back to the start."""
    start, goal, moves = 36, 47, (_UP, _RIGHT, _DOWN, _LEFT)

    def outcomes(cell: int, action: int) -> Iterator[tuple[int, float, float]]:
        reached = _moved(cell, moves[action], 4, 12)
        if start < reached < goal:
            yield start, 1, -100
        else:
            yield END if reached == goal else reached, 1, -1

    return _problem("CliffWalking", 48, start, outcomes)


GRID_WORLDS = {"FrozenLake": frozen_lake, "CliffWalking": cliff_walking}
