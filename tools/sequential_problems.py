"""Random mazes and decision processes, which the models of sequential problems are fitted on.

A maker is asked for a number of states, and comes near it.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from xcs_theory.problems import planning
from xcs_theory.problems.chains import lanes
from xcs_theory.problems.maze import FOOD_REWARD, MOVES, Maze
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.processes import from_outcomes, numbered
from xcs_theory.problems.table import Bits
from xcs_theory.problems.transitions import END, Transitions

STATES = (5, 60)
# The shares of problems whose moves slip, and whose gamma is not the usual one.
_SLIPPING, _OWN_GAMMA = 0.25, 0.12

Map = NDArray[np.str_]
# Takes the number of states and the chance of a slip.
Maker = Callable[[Generator, int, float], Transitions | None]


def _maze(random: Generator, cells: Map, slip: float, two_kinds: float = 0.25) -> Maze | None:
    """With a tree wherever no food can be reached, and in each cell that is aliased with one
    nearer to food. With chance `two_kinds`, obstacles and foods look two ways, as in Woods2."""
    looks = random.choice(["O", "Q"], cells.shape), random.choice(["F", "G"], cells.shape)
    varied = random.random() < two_kinds
    while True:
        reached = cells == "F"
        for _ in range(int((cells == ".").sum())):
            beside = np.any([np.roll(reached, move, (0, 1)) for move in MOVES], axis=0)
            if not (further := beside & ~reached & (cells == ".")).any():
                break
            reached |= further
        cells = np.where(reached, cells, "T")
        if not (cells == ".").any():
            return None
        shown = np.select([cells == "T", cells == "F"], looks, ".") if varied else cells
        maze = Maze(list(map("".join, shown)), slip=slip)
        if not (pairs := maze.aliases(maze.distances.argsort(kind="stable"))):
            return maze
        cells[maze.cells[pairs[-1][1]]] = "T"


def _field(random: Generator, states: int, trees: float) -> Map:
    """Scattered trees and a food or two."""
    area = (states + 1) / (1 - trees)
    height = max(2, round(area**0.5 * random.uniform(0.7, 1)))
    cells = np.where(random.random((height, round(area / height))) < trees, "T", ".")
    cells.flat[random.choice(cells.size, 1 + (random.random() < 0.2))] = "F"
    return cells


def _walled(random: Generator, states: int, slip: float) -> Maze | None:
    cells = _field(random, states, random.uniform(0.2, 0.5))
    return _maze(random, np.pad(cells, 1, constant_values="T"), slip)


def _wrapped(random: Generator, states: int, slip: float) -> Maze | None:
    return _maze(random, _field(random, states, random.uniform(0.2, 0.55)), slip)


def _tiled(random: Generator, states: int, slip: float) -> Maze | None:
    """Copies of a small field that differ only in looks, so that rules can generalise."""
    copies = int(random.integers(2, 5))
    tile = _field(random, max(3, states // copies), random.uniform(0.2, 0.5))
    return _maze(random, np.tile(tile, copies), slip, two_kinds=1)


def _tunnel(random: Generator, states: int, slip: float) -> Maze | None:
    """Passages one cell wide, which branch now and then."""
    side, branching = 3 + round(1.5 * states**0.5), random.choice([0, 0.1, 0.4])
    cells, dug = np.full((side, side), "T"), [tuple(random.integers(1, side - 1, 2))]
    cells[dug[0]] = "F"
    while dug and (cells == ".").sum() < states:
        row, column = end = dug[random.integers(len(dug)) if random.random() < branching else -1]
        free = [
            (r, c)
            for r, c in np.add((row, column), MOVES).tolist()
            if 0 < min(r, c) <= max(r, c) < side - 1
            and cells[r, c] == "T"
            and (cells[r - 1 : r + 2, c - 1 : c + 2] != "T").sum() == 1
        ]
        if free:
            dug.append(free[random.integers(len(free))])
            cells[dug[-1]] = "."
        else:
            dug.remove(end)
    return _maze(random, cells, slip, two_kinds=0.4)


def _rooms(random: Generator, states: int, slip: float) -> Maze | None:
    """Four rooms, with three or four doors."""
    cells = _field(random, round(1.4 * states) + 4, 0.1)
    row, column = np.array(cells.shape) // 2
    cells[cells == "F"], cells[row], cells[:, column] = ".", "T", "T"
    walls = [cells[row, :column], cells[row, column + 1 :], *np.split(cells[:, column], [row])]
    for wall in walls[random.integers(2) :]:
        wall[random.choice(len(wall), min(1, len(wall)))] = "."
    cells.flat[random.choice(np.flatnonzero(cells == "."))] = "F"
    return _maze(random, np.pad(cells, 1, constant_values="T"), slip, two_kinds=0.5)


def _codes(random: Generator, states: int) -> Bits:
    """Each state's number in binary, or any distinct strings of a few more bits."""
    if random.random() < 0.5:
        return numbered(states)
    strings = numbered(states << int(random.integers(0, 5)))
    return strings[random.permutation(len(strings))[:states]]


def _process(
    inputs: Bits, moves: NDArray[np.int64], slip: float, paid: NDArray[np.float64] | None = None
) -> Transitions | None:
    """`moves` (states, actions) are the next states, and a slip makes another action's move.
    Unless moves are `paid`, only the end pays. None unless every state leads to the end."""
    paid = FOOD_REWARD * (moves == END) if paid is None else paid
    state, action, made = np.indices((*moves.shape, moves.shape[1])).reshape(3, -1)
    chances = np.where(action == made, 1 - slip, slip / (moves.shape[1] - 1))
    rows = np.column_stack([state, action, moves[state, made], chances, paid[state, made]])
    process = from_outcomes(inputs, rows[chances > 0])
    return process if planning.steps_to(process.onward, process.ending > 0).all() else None


def _chain(random: Generator, states: int, slip: float) -> Transitions | None:
    """In each state one action leads on. The others stay, or lead back by a step or two."""
    here, actions = np.arange(states), int(random.choice([2, 2, 3, 4]))
    back = random.choice([[0], [1], [0, 1], [0, 1, 2]][random.integers(4)], (states, actions))
    moves = np.minimum(here[:, None] + back, states - 1)
    moves[here, random.integers(actions, size=states)] = here - 1
    return _process(_codes(random, states), moves, slip)


def _wiring(random: Generator, states: int) -> NDArray[np.int64]:
    """Moves to states of nearby numbers, of which one is always lower."""
    here, actions = np.arange(states), int(random.integers(2, 7))
    reach = round(states ** random.uniform(0.3, 1))
    moves = (here[:, None] + random.integers(-reach, reach + 1, (states, actions))).clip(0, None)
    lower = np.maximum(here - random.integers(1, reach + 1, states), 0) - (here == 0)
    moves[here, random.integers(actions, size=states)] = lower
    return np.asarray(np.minimum(moves, states - 1))


def _graph(random: Generator, states: int, slip: float) -> Transitions | None:
    return _process(_codes(random, states), _wiring(random, states), slip)


def _priced(random: Generator, states: int, slip: float) -> Transitions | None:
    """Every step costs, and some moves are traps that end the episode."""
    moves = _wiring(random, states)
    paid = np.where(moves == END, random.choice([0, 10, 100]), -1.0)
    traps = (random.random(moves.shape) < random.choice([0, 0.1])) & (moves != END)
    moves[traps], paid[traps] = END, -random.choice([5, 20])
    return _process(_codes(random, states), moves, slip, paid)


def _paying(random: Generator, states: int, slip: float) -> Transitions | None:
    """Rewards of either sign on the way."""
    moves = _wiring(random, states)
    moves[random.random(moves.shape) < random.choice([0, 0.1, 0.3])] = END
    paid = random.integers(-5, 11, moves.shape) * (random.random(moves.shape) < random.random())
    return _process(_codes(random, states), moves, slip, paid + 10.0 * (moves == END))


def _lanes(random: Generator, states: int, slip: float) -> Transitions:
    length = states.bit_length() - 1
    counting = int(random.integers(1, length))
    parity, ratio = int(random.integers(1, length - counting + 1)), random.choice([1, 1, 3, 10, 30])
    return lanes(length, 1 << counting, parity, ratio, slip)


def _tree(random: Generator, states: int, slip: float) -> Transitions | None:
    """One action leads to a state's parent, and the others to its children if it has any."""
    here, children = np.arange(states), int(random.integers(2, 4))
    down = children * here[:, None] + np.arange(1, children + 1)
    moves = np.column_stack([(here - 1) // children, np.where(down < states, down, here[:, None])])
    return _process(_codes(random, states), random.permuted(moves, axis=1), slip)


def _grid(random: Generator, states: int, slip: float) -> Transitions | None:
    """Four moves on an open floor, where a cell shows its row and its column."""
    height = max(2, round(states**0.5 * random.uniform(0.6, 1)))
    shape = np.array([height, max(2, round(states / height))])
    cells = np.indices(tuple(shape)).reshape(2, -1).T
    moves = (cells[:, None] + MOVES[::2]).clip(0, shape - 1) @ (shape[1], 1)
    inputs = np.hstack([numbered(int(size))[at] for size, at in zip(shape, cells.T, strict=True)])
    goal = random.integers(len(cells))
    moves = np.where(moves == goal, END, moves - (moves > goal))
    return _process(np.delete(inputs, goal, axis=0), np.delete(moves, goal, axis=0), slip)


MAKERS: dict[str, Maker] = {
    "walled": _walled,
    "wrapped": _wrapped,
    "tiled": _tiled,
    "tunnel": _tunnel,
    "chain": _chain,
    "graph": _graph,
    "priced": _priced,
    "paying": _paying,
    "lanes": _lanes,
    "rooms": _rooms,
    "tree": _tree,
    "grid": _grid,
}
# No weight, term or interval was chosen on these.
UNSEEN = ("rooms", "tree", "grid")
FITTED = tuple(name for name in MAKERS if name not in UNSEEN)


def generated_sequential(
    seed: int, makers: Sequence[str] = FITTED, states: tuple[int, int] = STATES
) -> Iterator[tuple[str, Problem]]:
    """Endless distinct problems with no aliasing, each with the name of its generator."""
    seen = set()
    for draw in count():
        name, random = makers[draw % len(makers)], np.random.default_rng((seed, draw))
        size = round(float(np.exp(random.uniform(*np.log(states)))))
        slip = round(random.uniform(0.03, 0.3), 2) * (random.random() < _SLIPPING)
        process = MAKERS[name](random, size, slip)
        if process and random.random() < _OWN_GAMMA:
            process = process.discounted(float(random.choice([0.6, 0.8, 0.9, 0.95])))
        if not process or not states[0] <= process.states <= states[1] or process.aliased:
            continue
        problem = Problem(f"{name} {seed}.{draw}", process)
        if problem.digest not in seen and not process.best.all():
            seen.add(problem.digest)
            yield name, problem
