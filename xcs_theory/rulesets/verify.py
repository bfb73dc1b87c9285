"""The last step of every solve: hold the rules to the problem itself, not to the solver's model."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from xcs_theory.conditions import Cube, Rule, region, to_cube
from xcs_theory.problems.problem import Problem, mean_and_error
from xcs_theory.problems.table import MAX_TABLE_LENGTH

_CELLS_A_RULE = 64
_MAX_CELLS = 2**22


class SolverError(RuntimeError):
    """The solver's answer is wrong. That is a fault in xcslab, never in its input."""


def verify(
    problem: Problem, rules: Sequence[Rule], *, disjoint: bool, tolerance: float | None
) -> None:
    """Raise SolverError unless the rules are accurate, complete and, if asked, disjoint."""
    # A table checks each rule faster than a diagram does, which pays for making a small one.
    cheap = problem.actions << problem.length <= min(_CELLS_A_RULE * len(rules), _MAX_CELLS)
    payoffs = problem.table if cheap else problem.payoffs
    by_action = defaultdict(list)
    for rule in rules:
        by_action[rule.action].append(rule)
    for action in range(problem.actions):
        own = by_action[action]
        for rule in own:
            shares = payoffs.payoff_shares(rule.condition, action)
            right = list(shares) == [rule.payoff]
            if tolerance and shares and not right:
                offset, error = mean_and_error({p - rule.payoff: s for p, s in shares.items()})
                close = abs(offset) <= 1e-9 * max(abs(rule.payoff), problem.reward_range)
                right = close and error < tolerance * (1 + 1e-9)
            if not right:
                raise SolverError(f"{problem.name}: {rule} is not accurate")
        complete, overlapping = _coverage(problem, [rule.condition for rule in own])
        if not complete or (disjoint and overlapping):
            fault = "overlap" if complete else "miss an input"
            raise SolverError(f"{problem.name}: the rules for action {action} {fault}")


def verify_best(problem: Problem, rules: Sequence[Rule]) -> None:
    """Raise SolverError unless each input has just one rule, whose action is a best one there."""
    for rule in rules:
        paid = problem.payoffs.payoffs[problem.payoffs.matched(rule.condition)]
        if not len(paid) or (paid[:, rule.action] < paid.max(axis=1)).any():
            raise SolverError(f"{problem.name}: {rule} does not give a best action")
    if _coverage(problem, [rule.condition for rule in rules]) != (True, False):
        raise SolverError(f"{problem.name}: the rules overlap or miss an input")


def _coverage(problem: Problem, conditions: list[str]) -> tuple[bool, bool]:
    """Whether every input is matched and, if so, whether some input is matched twice."""
    if problem.dont_cares:
        depth = np.zeros(problem.inputs.count, dtype=np.int32)
        for condition in conditions:
            depth[problem.table.matched(condition)] += 1
        return bool(depth.min() > 0), bool(depth.max() > 1)
    surplus = sum(1 << condition.count("#") for condition in conditions) > 1 << problem.length
    columns = [column for column in zip(*conditions, strict=True) if set(column) != {"#"}]
    if not columns:
        return bool(conditions), surplus
    if len(columns) > MAX_TABLE_LENGTH:
        return _fills([to_cube(condition) for condition in conditions]), surplus
    matched = np.zeros((2,) * len(columns), dtype=bool)
    for symbols in zip(*columns, strict=True):
        matched[region("".join(symbols))] = True
    return bool(matched.all()), surplus


def _fills(cubes: Sequence[Cube]) -> bool:
    """Whether the cubes match every input, by splitting until one cube fills each part."""
    pending: list[list[tuple[int, int]]] = [list(cubes)]
    while pending:
        part = pending.pop()
        if not part:
            return False
        zeros, ones, common = 0, 0, -1
        for care, value in part:
            zeros, ones, common = zeros | care & ~value, ones | care & value, common & care
        if any(not care for care, _ in part):
            continue
        if one_sided := zeros ^ ones:
            # Where cubes ask for one bit only, the inputs with the other bit are the test.
            pending.append([cube for cube in part if not cube[0] & one_sided])
            continue
        choices = common or min((care for care, _ in part), key=int.bit_count)
        bit = 1 << choices.bit_length() - 1
        pending += (
            [(care & ~bit, value) for care, value in part if not care & bit & (value ^ side)]
            for side in (0, bit)
        )
    return True
