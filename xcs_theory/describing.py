"""A small problem in plain words, to stand beside a name such as `bits:00001000`."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from xcs_theory.display import cell, counted, listed
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Table
from xcs_theory.problems.transitions import END, Transitions
from xcs_theory.rulesets.solve import solve

_LONGEST = 12
# Up to this many cases the solver answers at once, so the words do not depend on a time limit.
_MOST_CASES = 64
# More conditions or moves than this are no longer read as a sentence.
_MOST_LISTED = 8


def in_words(problem: Problem) -> str:
    """Such as "3 bits; action 1 is right for 100, and action 0 otherwise".

    A problem that has no short description gets only its size.
    """
    parts = [problem.space.extent]
    if problem.transitions:
        parts += _episodes(problem.transitions)
    else:
        parts.append(_right_action(problem) or counted(problem.actions, "action"))
        parts += _payoffs(problem)
    if noise := problem.noise:
        parts.append(
            f"payoffs have Gaussian noise with a standard deviation of {noise.amount:g}"
            if noise.kind == "gaussian"
            else f"the other payoff is paid with probability {noise.amount:g}"
        )
    return "; ".join(parts)


def _payoffs(problem: Problem) -> Iterator[str]:
    if len(levels := np.unique(problem.before_noise.payoffs)) > 2:
        yield f"there are {len(levels)} payoff levels"
    if problem.weighted:
        yield "some inputs occur more often than others"
    if not problem.space.ordered and problem.dont_cares:
        yield f"only {problem.space.possible - problem.dont_cares:,} of the inputs occur"


def _right_action(problem: Problem) -> str | None:
    if problem.length > _LONGEST:
        return None
    if regions := problem.regions:
        return None if regions.oblique or len(regions.nodes) > _MOST_CASES else _rules(problem)
    table = problem.table
    best = table.payoffs == table.payoffs.max(axis=1, keepdims=True)
    if best.all():
        return "all actions pay alike"
    cases = len(best)
    if table.space.attributes is None and not problem.dont_cares and best.sum() == len(best):
        bits = _relevant_bits(best.argmax(axis=1), problem.length)
        if bits and (formula := _parity(table, bits)):
            return f"the right action is {formula}"
        cases = 2 ** len(bits)
    return _rules(problem) if cases <= _MOST_CASES else None


def _relevant_bits(right: NDArray[np.intp], length: int) -> list[int]:
    grid = right.reshape((2,) * length)
    return [at for at in range(length) if np.diff(grid, axis=at).any()]


def _parity(table: Table, bits: list[int]) -> str | None:
    """A formula, if the right action is the sum of these bits modulo 2, or its opposite."""
    right, odd = table.payoffs.argmax(axis=1), table.inputs[:, bits].sum(axis=1) % 2
    same = (right == odd).all()
    if not same and (right != 1 - odd).any():
        return None
    if len(bits) == table.length:
        names = "the bit" if len(bits) == 1 else "the bits"
    elif bits in ([0], [table.length - 1]):
        names = "the first bit" if bits == [0] else "the last bit"
    else:
        names = f"bit{'s' * (len(bits) > 1)} {listed(bits)} (counted from 0)"
    if len(bits) == 1:
        return names if same else f"the opposite of {names}"
    return f"1 if the sum of {names} is {'odd' if same else 'even'}, and 0 otherwise"


def _rules(problem: Problem) -> str | None:
    """The best action map. The action that has the most rules needs none listed."""
    conditions: dict[int, list[str]] = {}
    for rule in solve(problem, "best", ties=False).rules:
        conditions.setdefault(rule.action, []).append(problem.space.describe(rule.condition))
    *others, usual = sorted(conditions, key=lambda action: (len(conditions[action]), action))
    if sum(len(conditions[action]) for action in others) > _MOST_LISTED:
        return None

    def name(action: int) -> str:
        return f"action {problem.classes[action] if problem.classes else action}"

    if not others:
        return f"{name(usual)} is always right"
    clauses = [
        f"{name(action)}{' is right' * (not place)} for {' or '.join(sorted(conditions[action]))}"
        for place, action in enumerate(sorted(others))
    ]
    return f"{', '.join(clauses)}, and {name(usual)} otherwise"


def _episodes(process: Transitions) -> Iterator[str]:
    size = f"{counted(process.states, 'state')} and {counted(process.actions, 'action')}"
    yield f"{'a maze' if process.grid else 'episodes of several steps,'} with {size}"
    shown = ["".join(map(str, row)) for row in process.inputs.tolist()]
    few = process.deterministic and len(process.rewards) <= _MOST_LISTED
    if not few or process.grid or process.attributes or len(set(shown)) < len(shown):
        return
    rewards: list[list[float]] = process.rewards.reshape(-1, process.actions).tolist()
    for situation, moves, paid in zip(shown, process.moves.tolist(), rewards, strict=True):
        outcomes = [
            f"action {action} pays {cell(reward)} and "
            + ("ends the episode" if following == END else f"leads to {shown[following]}")
            for action, (following, reward) in enumerate(zip(moves, paid, strict=True))
        ]
        yield f"on {situation}, {', '.join(outcomes)}"
