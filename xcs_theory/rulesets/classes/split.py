"""From a problem in which every input occurs to its classes: the inputs that pay alike."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from xcs_theory.errors import LimitError
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import MAX_CELLS, MAX_TABLE_LENGTH, Floats
from xcs_theory.rulesets.candidates.rows import Rows
from xcs_theory.rulesets.classes.functions import FALSE, TRUE, Functions
from xcs_theory.rulesets.effort import MAX_RULES, too_many_rules

_MAX_STEPS = 3_000_000

Classes = list[dict[float, int]]


def relevant_payoffs(problem: Problem, weighted: bool = False) -> tuple[list[int], Floats] | None:
    """The positions that matter and the payoffs (inputs, actions) over them, if they fit a table.
    If `weighted`, the weights are a last column, and matter too.

    The most influential position comes first. That keeps a decision diagram small: it puts a
    multiplexer's address on top, wherever the table had it.
    """
    source, levels = problem.payoffs, problem.inputs.levels
    positions, payoffs = [at for at, level in enumerate(levels) if level > 1], source.payoffs
    if weighted and source.weights is not None:
        payoffs = np.column_stack([payoffs, source.weights])
    if isinstance(source, Diagram):
        positions = source.reading_order()
        if len(positions) > MAX_TABLE_LENGTH or problem.actions << len(positions) > MAX_CELLS:
            return None
        payoffs = replace(source, payoffs=payoffs).payoffs_over(positions)
    shape = [levels[position] for position in positions]
    slices = (payoffs.reshape(math.prod(shape[:axis]), n, -1) for axis, n in enumerate(shape))
    influence = [int(np.count_nonzero(each[:, 1:] != each[:, :1])) for each in slices]
    axes = sorted(range(len(positions)), key=lambda axis: (-influence[axis], positions[axis]))
    kept = [axis for axis in axes if influence[axis]]
    grid = payoffs.reshape([*shape, -1]).transpose([*axes, len(axes)])
    grid = grid[(slice(None),) * len(kept) + (0,) * (len(axes) - len(kept))]
    return [positions[axis] for axis in kept], grid.reshape(-1, payoffs.shape[1])


def rows_of(problem: Problem, weighted: bool) -> Rows | None:
    """None if the rows are too many to hold. Unless `weighted`, they all weigh the same."""
    length = problem.length
    if problem.dont_cares:
        table, every = problem.table, list(range(length))
        weights = table.weights if weighted else None
        return Rows(table.inputs, table.levels, table.payoffs, weights, False, every, length)
    weighted &= problem.payoffs.weights is not None
    if not (tabulated := relevant_payoffs(problem, weighted)):
        return None
    positions, columns = tabulated
    levels = tuple(problem.inputs.levels[position] for position in positions)
    inputs = np.indices(levels, dtype=np.uint8).reshape(len(levels), len(columns)).T.copy()
    payoffs, weights = (columns[:, :-1], columns[:, -1]) if weighted else (columns, None)
    return Rows(inputs, levels, payoffs, weights, True, positions, length)


def classes_of(problem: Problem) -> tuple[Functions, Classes]:
    """For each action, the function that pays each payoff."""
    if tabulated := relevant_payoffs(problem):
        positions, payoffs = tabulated
        diagrams = map(_reduced, payoffs.T)
    elif source := problem.diagram:
        positions = source.reading_order()
        levels = {position: level for level, position in enumerate(positions)}
        inner = source.nodes[len(source.payoffs) :].tolist()
        nodes = [(levels[position], low, high) for position, low, high in inner]
        diagrams = ((leaves, nodes) for leaves in source.payoffs.T.tolist())  # type: ignore[assignment]

    functions, classes, steps = Functions(problem.length, positions), [], 0
    for leaves, branches in diagrams:
        paying = [{payoff: TRUE} for payoff in leaves]
        for level, low, high in branches:
            zero, one = paying[low], paying[high]
            paying.append(
                {
                    p: functions.node(level, zero.get(p, FALSE), one.get(p, FALSE))
                    for p in zero | one
                }
            )
            steps += len(paying[-1])
            if steps > _MAX_STEPS:
                raise LimitError(
                    f"the diagrams of this problem's payoff levels are past the limit of "
                    f"{_MAX_STEPS:,} nodes; use a smaller problem"
                )
        classes.append(paying[-1])
    return functions, classes


def _reduced(payoffs: Floats) -> tuple[list[float], Iterable[tuple[int, int, int]]]:
    """One action's column of a table as a diagram: its leaves, and its nodes with the root last."""
    leaves = np.unique(payoffs)
    if len(leaves) > MAX_RULES:
        raise too_many_rules("one rule for each payoff")

    def branches() -> Iterator[tuple[int, int, int]]:
        at, count = np.searchsorted(leaves, payoffs), len(leaves)
        for level in reversed(range(len(payoffs).bit_length() - 1)):
            low, high = at[0::2], at[1::2]
            split = low != high
            pairs, which = np.unique(low[split] << 32 | high[split], return_inverse=True)
            at = low.copy()
            at[split] = count + which
            count += len(pairs)
            yield from ((level, pair >> 32, pair & 0xFFFFFFFF) for pair in pairs.tolist())

    return leaves.tolist(), branches()
