"""Maze maps: a line a row, and a letter or a digit a cell."""

import re
from collections.abc import Sequence
from dataclasses import replace

from xcs_theory.errors import InputError
from xcs_theory.formats.files import HEAD, notify, quoted
from xcs_theory.problem_options import allow_only
from xcs_theory.problems.maze import MAX_MAZE_CELLS, Maze
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.transitions import GAMMA

_LETTERS, _DIGITS = ".TFOQG", "019"
_SPELLING = str.maketrans("*", ".", ' \t,;"[]\N{NO-BREAK SPACE}')
_FROM_DIGITS = str.maketrans(_DIGITS, ".TF")
# A maze's symbols say how many bits its sensors have.
_SENSED = {2: str.maketrans("OQG", "TTF"), 3: str.maketrans("T", "O")}


def is_map(text: str) -> bool:
    lines = [line.strip() for line in text[:HEAD].upper().split("\n")]
    # A truth table can hold T, F and * too, but only with something between them.
    rows = [x for x in lines if re.fullmatch(r"[.*TFOQG]+|[.TFOQG \t,;]*", x)]
    if any(re.search("[.*]", row) for row in rows) and any(row.strip(".* ") for row in rows):
        return True
    # Digits are a table's too, but there a 9 stands only last, or in a number of its own.
    cells = [words for line in lines if (words := re.findall(r'[^\s,;"\[\]]+', line))]
    single = all(len(row) == 1 or max(map(len, row)) == 1 for row in cells)
    digits = ["".join(row) for row in cells]
    return single and not "".join(digits).strip(_DIGITS) and any("9" in x[:-1] for x in digits)


def read_map(text: str, gamma: float | None = None, sensor_bits: int | None = None) -> Maze:
    head = text[:HEAD].upper().translate(_SPELLING).split()
    in_digits = sum(not x.strip(_DIGITS) for x in head) > sum(not x.strip(_LETTERS) for x in head)
    rows = [row.translate(_FROM_DIGITS) for row in _rows(text, _DIGITS if in_digits else _LETTERS)]
    maze = Maze(_sensed(rows, sensor_bits), GAMMA if gamma is None else gamma)
    if in_digits:
        notify("The digits are read as a maze: 0 is empty, 1 an obstacle and 9 food.")
    if sensor_bits is None and set("".join(rows)) == set(".OF"):
        notify(
            "The map uses O, so the agent senses 3 bits for each neighbouring cell. With "
            "--sensor-bits 2, O is a plain obstacle."
        )
    return maze


def with_sensor_bits(problem: Problem, bits: int | None) -> Problem:
    """A maze whose sensors have this many bits a neighbour."""
    if bits is None or problem.maze is None:
        allow_only({"sensor_bits": bits})
        return problem
    rows = _sensed(problem.maze.rows, bits)
    if rows == problem.maze.rows:
        return problem
    maze = Maze(rows, problem.maze.gamma, problem.maze.slip)
    return replace(problem, name=f"{problem.name} ({bits}-bit sensors)", source=maze)


def with_slip(problem: Problem, slip: float | None) -> Problem:
    """A maze in which a move goes astray with this chance."""
    if slip is None or problem.maze is None:
        allow_only({"slip": slip})
        return problem
    if slip == problem.maze.slip:
        return problem
    maze = Maze(problem.maze.rows, problem.maze.gamma, slip)
    return replace(problem, name=f"{problem.name} (slip {slip:.12g})", source=maze)


def _sensed(rows: Sequence[str], bits: int | None) -> tuple[str, ...]:
    if bits is None:
        return tuple(rows)
    if bits not in _SENSED:
        raise InputError(f"--sensor-bits must be 2 or 3, not {bits}")
    if bits == 3 and not set("".join(rows)) - set(".F"):
        raise InputError("--sensor-bits 3 needs a map with an obstacle, or with G for its food")
    return tuple(row.translate(_SENSED[bits]) for row in rows)


def _rows(text: str, symbols: str) -> list[str]:
    rows: list[str] = []
    first = caption = cells = 0
    for number, line in enumerate(text.split("\n"), 1):
        row = line.upper().translate(_SPELLING)
        if not row:
            continue
        stray = row[:HEAD].strip(symbols)
        if stray and _is_prose(line[:HEAD], symbols):
            caption = caption or number * bool(rows)
        elif caption:
            raise InputError(
                f"line {caption} is not a row of the map, but more rows follow it; correct or "
                "remove it"
            )
        elif stray:
            raise InputError(
                f"line {number}: {quoted(stray[0])} is not a maze cell; a map has . or * for an "
                "empty cell, T, O or Q for an obstacle, and F or G for food, or else 0, 1 and 9"
            )
        elif rows and len(row) != len(rows[0]):
            raise InputError(
                f"line {number} has {len(row)} cells where line {first} has {len(rows[0])}; "
                f"make the rows equally long, with {symbols[0]} for an empty cell"
            )
        else:
            rows.append(row)
            first, cells = first or number, cells + len(row)
            if cells > MAX_MAZE_CELLS:
                break
    return rows


def _is_prose(line: str, symbols: str) -> bool:
    """Whether a line is a title or a comment, and no row with a slip in it."""
    foreign = sum(sign.isalnum() and sign not in symbols for sign in line.upper())
    if symbols == _DIGITS and not any(map(str.isalpha, line)):
        return False
    return foreign > 1 and 3 * foreign > len("".join(line.split())) and len(set(line.strip())) > 2


def write_map(maze: Maze) -> str:
    return "\n".join(maze.rows) + "\n"
