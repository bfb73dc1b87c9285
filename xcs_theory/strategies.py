"""Hypothesis strategies for conditions, rules and problems, which shrink toward the simplest."""

# Every whole number that a function draws is small. Hypothesis mixes larger constants from the
# source of whatever is imported into its draws, and a seed would then give different functions in
# different programs.

from collections.abc import Callable
from fractions import Fraction
from operator import itemgetter

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from xcs_theory.conditions import SYMBOLS, Rule
from xcs_theory.conditions.ternary import Cube, region, to_condition
from xcs_theory.errors import InputError, LimitError
from xcs_theory.loading import load_problem
from xcs_theory.problems.maze import MOVES, Maze
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import MAX_ACTIONS, MAX_LENGTH, Table, all_inputs, painted
from xcs_theory.problems.transitions import Cell

__all__ = [
    "boxes",
    "checkerboards",
    "conditions",
    "data_sets",
    "functions",
    "imbalanced_functions",
    "mazes",
    "noisy_functions",
    "partitions",
    "payoff_tables",
    "processes",
    "real_data_sets",
    "rules",
]

# Hypothesis gives up on an example that takes more than a few thousand choices.
MAX_FUNCTION_LENGTH = 10
_MAX_TABLE_LENGTH, _MAX_TABLE_ACTIONS = 7, 8
_MAX_SIDE = 16
_PAYOFFS = st.sampled_from((0.0, 1000.0, 500.0, 100.0, 10.0, 1.0, -1000.0))
_MAX_STATES = 16
_REWARDS = st.sampled_from((0, 1000, 100, 1, -1, -1000))
_MAX_TERMS = 12
_NOISES = (
    "flip:0.1",
    "flip:0.01",
    "flip:0.25",
    "flip:0.4",
    *(f"gaussian:{sd}" for sd in (100, 1, 500)),
)
_RATIOS = (2, 3, 10, 100, 1000, 0.5, 0.1, 0.01)
_MAX_VALUES, _MAX_ROWS = 10, 64

Outputs = NDArray[np.intp]


def _between(what: str, least: int, most: int, limit: int) -> st.SearchStrategy[int]:
    if most > limit:
        raise LimitError(f"max_{what} is at most {limit} here, not {most}")
    if not 1 <= least <= most:
        raise InputError(f"{what} must run from 1 or more up to max_{what}, not {least} to {most}")
    return st.integers(least, most)


def _condition(length: int) -> st.SearchStrategy[str]:
    return st.lists(st.sampled_from("#01"), min_size=length, max_size=length).map("".join)


def conditions(min_length: int = 1, max_length: int = 8) -> st.SearchStrategy[str]:
    """Strings of 0, 1 and #, `min_length` to `max_length` long. They shrink to # alone."""
    return _between("length", min_length, max_length, MAX_LENGTH).flatmap(_condition)


def rules(
    min_length: int = 1,
    max_length: int = 8,
    *,
    max_actions: int = 2,
    payoffs: st.SearchStrategy[float] = _PAYOFFS,
) -> st.SearchStrategy[Rule]:
    """Rules of `min_length` to `max_length` bits, with one of `max_actions` actions and a payoff
    from `payoffs`. They shrink to the most general rule of action 0."""
    actions = _between("actions", 1, max_actions, MAX_ACTIONS).map(lambda count: count - 1)
    return st.builds(Rule, conditions(min_length, max_length), actions, payoffs)


@st.composite
def _partition(draw: st.DrawFn, length: int) -> tuple[str, ...]:
    """Widen the first uncovered input, one position at a time, while it meets no other part."""
    covered, parts = np.zeros(1 << length, dtype=bool), []
    while not covered.all():
        value, care = int(covered.argmin()), (1 << length) - 1
        inside = np.array([value])
        for bit in (1 << position for position in range(length)):
            if not value & bit and not covered[inside | bit].any() and not draw(st.booleans()):
                inside, care = np.concatenate([inside, inside | bit]), care ^ bit
        covered[inside] = True
        parts.append(to_condition(Cube(care, value), length))
    return tuple(parts)


def partitions(min_length: int = 1, max_length: int = 6) -> st.SearchStrategy[tuple[str, ...]]:
    """Conditions that match every input once: any such set, not only a decision tree's leaves.

    They have `min_length` to `max_length` bits, and shrink to the one condition of # alone.
    """
    return _between("length", min_length, max_length, MAX_FUNCTION_LENGTH).flatmap(_partition)


def _tabulated(draw: st.DrawFn, length: int, actions: int) -> Outputs:
    return np.array([draw(st.integers(0, actions - 1)) for _ in range(1 << length)])


def _overlaid(draw: st.DrawFn, length: int, actions: int) -> Outputs:
    """A decision list over a default of 0, which includes every short DNF."""
    outputs = np.zeros((2,) * length, dtype=np.intp)
    for condition in draw(st.lists(_condition(length), max_size=_MAX_TERMS)):
        outputs[region(condition)] = actions - 1 - draw(st.integers(0, actions - 1))
    return outputs


def _partitioned(draw: st.DrawFn, length: int, actions: int) -> Outputs:
    parts = draw(_partition(length))
    return painted(parts, [draw(st.integers(0, actions - 1)) for _ in parts]).astype(np.intp)


def _weighted(draw: st.DrawFn, length: int, actions: int) -> Outputs:
    """A threshold on a weighted sum of the bits."""
    weights = np.array([draw(st.integers(0, 4)) for _ in range(length)])
    cuts = [draw(st.integers(0, int(weights.sum()))) for _ in range(actions - 1)]
    outputs: Outputs = ((all_inputs(length) @ weights)[:, None] > np.array(cuts)).sum(axis=1)
    return outputs


def _ones(draw: st.DrawFn, length: int) -> Outputs:
    """Each input's count of ones: as often as not among all its bits, and otherwise among some."""
    some = draw(st.booleans())
    relevant = [not some or draw(st.booleans()) for _ in range(length)]
    counts: Outputs = all_inputs(length)[:, relevant].sum(axis=1, dtype=np.intp)
    return counts


def _counted(draw: st.DrawFn, length: int, actions: int) -> Outputs:
    """Any function of a count of ones, such as majority."""
    ones = _ones(draw, length)
    outputs: Outputs = np.array([draw(st.integers(0, actions - 1)) for _ in range(ones.max() + 1)])
    return outputs[ones]


def _near_parity(draw: st.DrawFn, length: int, actions: int) -> Outputs:
    """Parity, changed under a few conditions. It has the most rules, so it breaks many bounds."""
    outputs = _ones(draw, length) + draw(st.integers(0, actions - 1))
    for _ in range(draw(st.integers(0, 2))):
        outputs.reshape((2,) * length)[region(draw(_condition(length)))] += 1
    return outputs % actions


_SHAPES: tuple[Callable[[st.DrawFn, int, int], Outputs], ...] = (
    _overlaid,
    _partitioned,
    _tabulated,
    _weighted,
    _counted,
    _near_parity,
)


def functions(
    min_length: int = 1, max_length: int = 6, *, min_actions: int = 2, max_actions: int = 2
) -> st.SearchStrategy[Problem]:
    """Two-level problems of `min_length` to `max_length` bits, and `min_actions` to `max_actions`.

    Functions drawn bit by bit are nearly all alike, so decision lists, labelled partitions,
    thresholds, functions of a count of ones and near-parities are mixed with them. Each is named
    `bits:...`. They shrink to a short constant function.
    """
    lengths = _between("length", min_length, max_length, MAX_FUNCTION_LENGTH)
    action_counts = _between("actions", max(min_actions, 2), max_actions, 10)

    @st.composite
    def function(draw: st.DrawFn) -> Problem:
        length, actions = draw(lengths), draw(action_counts)
        outputs = _SHAPES[draw(st.integers(0, len(_SHAPES) - 1))](draw, length, actions)
        digits = outputs.ravel().tolist()
        if min_actions > max(2, max(digits) + 1):  # The greatest digit sets the number of actions.
            digits[-1] = min_actions - 1
        return load_problem("bits:" + "".join(map(str, digits)))

    return function()


def noisy_functions(min_length: int = 1, max_length: int = 6) -> st.SearchStrategy[Problem]:
    """`functions` of `min_length` to `max_length` bits, under normal noise or flips."""
    return st.builds(
        Problem.with_noise, functions(min_length, max_length), st.sampled_from(_NOISES)
    )


def imbalanced_functions(min_length: int = 1, max_length: int = 6) -> st.SearchStrategy[Problem]:
    """`functions` of `min_length` to `max_length` bits, in which one of two classes is commoner."""
    mixed = functions(min_length, max_length).filter(lambda f: np.ptp(f.table.payoffs[:, 0]) > 0)
    return st.builds(Problem.with_imbalance, mixed, st.sampled_from(_RATIOS))


def data_sets(
    max_length: int = 3,
    *,
    max_values: int = 3,
    max_actions: int = 2,
    max_rows: int = 16,
    repeats: bool = True,
) -> st.SearchStrategy[Problem]:
    """Up to `max_rows` observations of up to `max_length` nominal attributes, each of up to
    `max_values` values, in up to `max_actions` classes. With `repeats`, rows may repeat and
    conflict. Each is named `data:...`. They shrink to one row."""
    lengths = _between("length", 1, max_length, _MAX_TABLE_LENGTH)
    _between("values", 2, max_values, _MAX_VALUES)
    _between("actions", 2, max_actions, _MAX_TABLE_ACTIONS)
    _between("rows", 1, max_rows, _MAX_ROWS)

    def rows(length: int) -> st.SearchStrategy[list[tuple[str, int]]]:
        values = st.lists(st.sampled_from(SYMBOLS[:max_values]), min_size=length, max_size=length)
        row = st.tuples(values.map("".join), st.integers(0, max_actions - 1))
        return st.lists(
            row, min_size=1, max_size=max_rows, unique_by=None if repeats else itemgetter(0)
        )

    return lengths.flatmap(rows).map(_named_data)


def real_data_sets(
    max_length: int = 3, *, max_actions: int = 2, max_rows: int = 16, missing: bool = False
) -> st.SearchStrategy[Problem]:
    """Up to `max_rows` observations of up to `max_length` ordered attributes, in up to
    `max_actions` classes. Rows may repeat and conflict, and with `missing` may lack numbers. Each
    is named `data:...`. They shrink to one row."""
    lengths = _between("length", 1, max_length, _MAX_TABLE_LENGTH)
    _between("actions", 2, max_actions, _MAX_TABLE_ACTIONS)
    _between("rows", 1, max_rows, _MAX_ROWS)
    numbers = st.sampled_from([f"0.{digit}" for digit in range(10)] + ["?"] * missing)

    def rows(length: int) -> st.SearchStrategy[list[tuple[str, int]]]:
        values = st.lists(numbers, min_size=length, max_size=length).map("/".join)
        return st.lists(
            st.tuples(values, st.integers(0, max_actions - 1)), min_size=1, max_size=max_rows
        )

    return lengths.flatmap(rows).map(_named_data)


def _named_data(rows: list[tuple[str, int]]) -> Problem:
    return load_problem("data:" + ",".join(f"{x}={y}" for x, y in sorted(rows)))


def checkerboards(max_length: int = 3, *, max_strips: int = 4) -> st.SearchStrategy[Problem]:
    """Checkerboards of up to `max_length` inputs, of which some may be irrelevant, and up to
    `max_strips` strips, which may be uneven."""
    lengths = _between("length", 1, max_length, _MAX_TABLE_LENGTH)
    strips = _between("strips", 2, max_strips, _MAX_VALUES)

    def named(length: int, relevant: int, strips: int, unevenness: int) -> Problem:
        relevant = min(relevant, length, 4)
        return load_problem(f"checkerboard:{relevant},{strips},{length - relevant},{unevenness}")

    return st.builds(named, lengths, lengths, strips, st.integers(1, 8))


def boxes(length: int) -> st.SearchStrategy[str]:
    """Conditions over `length` real inputs from 0 to 1, such as "[0.25,0.5) #"."""
    _between("length", 1, length, MAX_LENGTH)
    ends = st.lists(st.integers(0, 20), min_size=2, max_size=2, unique=True).map(sorted)
    word = st.just("#") | ends.map(lambda pair: f"[{pair[0] / 20:g},{pair[1] / 20:g})")
    return st.lists(word, min_size=length, max_size=length).map(" ".join)


def payoff_tables(
    min_length: int = 1,
    max_length: int = 4,
    *,
    max_actions: int = 3,
    payoffs: st.SearchStrategy[float] = _PAYOFFS,
    dont_cares: bool = False,
) -> st.SearchStrategy[Problem]:
    """Problems of `min_length` to `max_length` bits, in which each of up to `max_actions` actions
    pays any of `payoffs`; with `dont_cares`, some inputs may never occur.
    The name lists the table. They shrink to one bit, one action and one payoff."""
    lengths = _between("length", min_length, max_length, _MAX_TABLE_LENGTH)
    action_counts = _between("actions", 1, max_actions, _MAX_TABLE_ACTIONS)

    @st.composite
    def payoff_table(draw: st.DrawFn) -> Problem:
        length, actions = draw(lengths), draw(action_counts)
        # A few levels to a table, or no two inputs would pay alike and nothing would generalise.
        levels = st.sampled_from(draw(st.lists(payoffs, min_size=1, max_size=6)))
        # Always the largest table, cut down to its last cells. Shrinking moves what matters to the
        # end, so it can then lower the length and the actions without losing it.
        whole = [[draw(levels) for _ in range(max_actions)] for _ in range(1 << max_length)]
        inputs, paid = all_inputs(length), np.array(whole)[-(1 << length) :, -actions:]
        absent = st.sets(st.integers(0, len(inputs) - 1), max_size=len(inputs) - 1)
        dropped = sorted(draw(absent)) if dont_cares else []
        table = Table.of(np.delete(inputs, dropped, axis=0), np.delete(paid, dropped, axis=0))
        rows = (
            f"{number:0{length}b}={','.join(str(payoff).removesuffix('.0') for payoff in row)}"
            for number, row in zip(table.numbers, table.payoffs.tolist(), strict=True)
        )
        return Problem(f"table {' '.join(rows)}", table)

    return payoff_table()


def _connected(grid: dict[Cell, str], height: int, width: int) -> Maze:
    """The maze with a tree in every cell from which no food can be reached."""
    reached = [cell for cell, symbol in grid.items() if symbol == "F"]
    for row, column in reached:
        around = {((row + down) % height, (column + right) % width) for down, right in MOVES}
        reached += [cell for cell in around if grid[cell] == "." and cell not in reached]
    return Maze(
        tuple(
            "".join(grid[r, c] if (r, c) in reached else "T" for c in range(width))
            for r in range(height)
        )
    )


def mazes(
    max_height: int = 5, max_width: int = 5, *, aliased: bool = False
) -> st.SearchStrategy[Problem]:
    """Mazes of trees and one or two foods, in which every empty cell leads to food.

    They have up to `max_height` rows, which the name lists, and `max_width` columns. Unless
    `aliased`, cells that look alike pay alike. They shrink to one empty cell beside food.
    """
    heights = _between("height", 1, max_height, _MAX_SIDE)
    widths = _between("width", 2, max_width, _MAX_SIDE)

    @st.composite
    def maze(draw: st.DrawFn) -> Problem:
        height, width = draw(heights), draw(widths)
        grid = {(r, c): draw(st.sampled_from("..T")) for r in range(height) for c in range(width)}
        if draw(st.booleans()):
            grid[draw(st.sampled_from(list(grid)))] = "F"
        # The grid wraps, so one food's place loses no maze.
        grid[0, 0] = "F"
        sides = [(down % height, right % width) for down, right in MOVES]
        if all(grid[side] != "." for side in sides):
            grid[0, 1] = "."
        made = _connected(grid, height, width)
        while not aliased and (pairs := made.aliases(made.distances.argsort(kind="stable"))):
            grid[made.cells[pairs[0][1]]] = "T"
            made = _connected(grid, height, width)
        return Problem(f"maze {'/'.join(made.rows)}", made)

    return maze()


def processes(
    max_states: int = 5, max_actions: int = 3, max_outcomes: int = 3, *, aliased: bool = False
) -> st.SearchStrategy[Problem]:
    """Decision processes with rewards of either sign on any step, whose names list their outcomes.

    They have up to `max_states` states, all of which are starts, and `max_actions` actions, each
    with up to `max_outcomes` outcomes. Unless `aliased`, every state has an input of its own. They
    shrink to one state, whose one action ends the episode and pays nothing.
    """
    state_counts = _between("states", 1, max_states, _MAX_STATES)
    action_counts = _between("actions", 1, max_actions, _MAX_TABLE_ACTIONS)
    _between("outcomes", 1, max_outcomes, _MAX_TABLE_ACTIONS)

    @st.composite
    def process(draw: st.DrawFn) -> Problem:
        states, actions = draw(state_counts), draw(action_counts)
        outcome = st.tuples(st.sampled_from(["end", *range(states)]), st.integers(1, 4), _REWARDS)
        length, rows = max(1, (states - 1).bit_length()), []
        for state in range(states):
            shown = state - draw(st.integers(0, state)) if aliased else state
            for action in range(actions):
                outcomes = draw(st.lists(outcome, min_size=1, max_size=max_outcomes))
                total = sum(weight for _, weight, _ in outcomes)
                rows += [
                    f"{state},{shown:0{length}b},{action},{to},{Fraction(weight, total)},{reward}"
                    for to, weight, reward in outcomes
                ]
        return load_problem(f"process {' '.join(rows)}")

    return process()
