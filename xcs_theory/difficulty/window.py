"""What noise and unequal sampling leave of the gap between accurate and overgeneral rules.

Noise gives even an accurate rule an error, and a rare class gives an overgeneral rule hardly any.
epsilon_0 tells the two kinds apart only if it lies between those errors.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import SYMBOLS, Rule
from xcs_theory.conditions.ternary import order, padder
from xcs_theory.difficulty.lattice import over_conditions
from xcs_theory.display import cell
from xcs_theory.problems.noise import mean_distance
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats

# Conditions x actions x payoff levels, and conditions alone, that are all looked at.
_MOST_COUNTED, _MOST_CONDITIONS = 2 * 10**7, 2 * 10**6
_MOST_WIDENINGS, _SEARCH_EFFORT = 2000, 10**6

Pair = tuple[str, int]


@dataclass(frozen=True)
class Window:
    """`floor` is the greatest irreducible error of an accurate rule, and `ceiling` the least error
    of an overgeneral one, which is `rule`; both of those are None if every rule is accurate.
    Unless `proved`, not every rule was looked at, and the true ceiling may be lower."""

    floor: float
    ceiling: float | None
    rule: Pair | None
    proved: bool

    @property
    def open(self) -> bool:
        """Whether some epsilon_0 lies within, as far as is known."""
        return self.ceiling is None or self.floor < self.ceiling

    def to_dict(self) -> dict[str, Any]:
        rule = self.rule and dict(zip(("condition", "action"), self.rule, strict=True))
        return vars(self) | {"rule": rule}

    def __str__(self) -> str:
        floor, ceiling = cell(self.floor), cell(self.ceiling)
        if self.ceiling is None:
            doubt = "" if self.proved else " (UNPROVED)"
            return f"above {floor}, as no rule is overgeneral{doubt}"
        if not self.open:
            return (
                f"none: an accurate rule has an error of {floor}, and an overgeneral rule only "
                f"{ceiling}"
            )
        return (
            f"{floor} to {ceiling}: such a value separates accurate rules from overgeneral ones"
            + " (UNPROVED: the upper end may be lower)" * (not self.proved)
        )


def best_performance(problem: Problem) -> float | None:
    """The greatest share of a single-step problem's observations that any answers get right. Only
    conflicts lower it: under added noise, the best action is still the right one."""
    if problem.transitions:
        return None
    if problem.diagram or problem.regions or problem.table.outcomes is None:
        return 1.0
    rows, payoffs, chances = problem.table.outcomes
    right = np.zeros_like(problem.table.payoffs)
    np.add.at(right, rows, (payoffs == payoffs.max(axis=1, keepdims=True)) * chances[:, None])
    return min(1.0, float(right.max(axis=1).sum()))


def window_of(problem: Problem, rules: Sequence[Rule]) -> Window:
    """`rules` are accurate ones, from which the search starts if there are too many to count."""
    problem.space.require_unordered("finding the usable range of epsilon_0")
    candidates, proved = _extremes_of_family(problem) or _counted(problem), True
    if candidates is None:
        candidates, proved = _searched(problem, rules), False
    errors = [(error, rule) for rule in candidates if (error := _error(problem, rule)) < math.inf]
    ceiling, rule = min(errors, default=(None, None))
    return Window(error_floor(problem), ceiling, rule, proved)


def error_floor(problem: Problem) -> float:
    """An accurate rule's error is a mean of its inputs' own, so the greatest is one input's."""
    if not problem.noisy:
        return 0.0
    if problem.diagram or problem.regions or problem.table.outcomes is None:
        paid = np.array(problem.paid_bounds[:1])
        mean = problem.noise.expected(paid, problem.paid_bounds) if problem.noise else paid
        return float(mean_distance(paid, mean, problem.noise, problem.paid_bounds)[0])
    rows, payoffs, chances = problem.table.outcomes
    errors = np.zeros_like(problem.table.payoffs)
    each = mean_distance(payoffs, problem.table.payoffs[rows], problem.noise, problem.paid_bounds)
    np.add.at(errors, rows, each * chances[:, None])
    return float((errors / np.bincount(rows, chances)[:, None]).max())


def _error(problem: Problem, rule: Pair) -> float:
    """Infinite unless the rule is overgeneral."""
    mixed = len(problem.payoff_shares(*rule)) > 1
    return problem.prediction_and_error(*rule)[1] if mixed else math.inf


def _extremes_of_family(problem: Problem) -> list[Pair] | None:
    """The overgeneral rules in which each class is rarest, where a proof gives them.

    With two levels, an error rises with the rarer class's share, so one of these has the least.
    Any overgeneral rule of a parity problem meets both classes equally. In a multiplexer, a class
    that is met at all is met under one address of at most 2^k, for half the data or more.
    """
    name, length = problem.family and problem.family.name, problem.length
    if name in ("parity", "hidden-parity"):
        return [("#" * length, 0)]
    if name == "mux":
        address = length.bit_length() - 1
        return [(f"{'#' * address}{bit * (length - address - 1)}#", 0) for bit in "01"]
    return None


def _counted(problem: Problem) -> list[Pair] | None:
    """Each action's overgeneral rule of least error, or None if there are too many rules."""
    if not np.ptp(problem.payoffs.payoffs, axis=0).any():
        return []
    diagram = problem.diagram
    positions = diagram.reading_order() if diagram else list(range(problem.length))
    shape = [problem.inputs.levels[position] for position in positions]
    conditions = math.prod(level + 1 for level in shape)
    if conditions > _MOST_CONDITIONS:
        return None
    places, expected, paid, chances = _observed(problem, positions, shape)
    if conditions * sum(len(np.unique(column)) + 1 for column in paid.T) > _MOST_COUNTED:
        return None

    def gathered(values: Floats, combine: np.ufunc = np.add, start: float = 0.0) -> Floats:
        grid = np.full(math.prod(shape), start)
        combine.at(grid, places, values)
        return over_conditions(grid.reshape(shape), combine).ravel()

    found, total, spell = [], gathered(chances), padder(positions, problem.length)
    for action, (means, payoffs) in enumerate(zip(expected.T, paid.T, strict=True)):
        lowest = gathered(means, np.minimum, math.inf)
        mixed = np.flatnonzero(lowest < gathered(means, np.maximum, -math.inf))
        if not len(mixed):
            continue
        mean, errors = gathered(chances * means)[mixed] / total[mixed], np.zeros(len(mixed))
        for level in np.unique(payoffs):
            share = gathered(chances * (payoffs == level))[mixed] / total[mixed]
            errors += share * mean_distance(level, mean, problem.noise, problem.paid_bounds)
        # Of equal errors, the rule that is met most often is the likeliest to be found by XCS.
        least = mixed[errors <= errors.min() * (1 + 1e-12)]
        values = np.unravel_index(least[total[least].argmax()], [level + 1 for level in shape])
        symbols = ((SYMBOLS[:level] + "#")[v] for level, v in zip(shape, values, strict=True))
        found.append((spell("".join(symbols)), action))
    return found


def _observed(
    problem: Problem, positions: Sequence[int], shape: Sequence[int]
) -> tuple[NDArray[np.intp], Floats, Floats, Floats]:
    """For each observation: its place in a grid over `positions`, its input's expected payoffs,
    its own payoffs before the noise, and its weight."""
    if diagram := problem.diagram:
        count = len(diagram.payoffs)
        numbered = replace(diagram, payoffs=np.arange(count, dtype=float)[:, None])
        leaves = numbered.payoffs_over(positions).ravel().astype(np.intp)
        paid, weights = problem.before_noise.payoffs[leaves], diagram.masses[leaves]
        return np.arange(len(leaves)), diagram.payoffs[leaves], paid, weights
    rows, paid, chances = problem.before_noise.observed
    places = np.ravel_multi_index(tuple(problem.table.inputs[rows].T), tuple(shape))
    return places, problem.table.payoffs[rows], paid, chances


def widened(problem: Problem, rules: Sequence[Rule], most: int = _MOST_WIDENINGS) -> set[Pair]:
    """About `most` rules with one # more, from which a GA's overgeneral offspring mostly come."""
    stride = 1 + sum(order(rule.condition) for rule in rules) // most
    return {("#" * problem.length, action) for action in range(problem.actions)} | {
        (f"{rule.condition[:at]}#{rule.condition[at + 1 :]}", rule.action)
        for rule in rules[::stride]
        for at, symbol in enumerate(rule.condition)
        if symbol != "#"
    }


def _searched(problem: Problem, rules: Sequence[Rule]) -> list[Pair]:
    """The best of the widened rules, bettered one position at a time."""
    size = len(problem.diagram.nodes) if problem.diagram else problem.table.count // 100
    tries = min(_MOST_WIDENINGS, 1 + _SEARCH_EFFORT // (size + problem.length))
    least, best = min((_error(problem, rule), rule) for rule in widened(problem, rules, tries))
    improved = True
    while improved:
        improved = False
        for at, symbol in _changes(problem):
            if (tries := tries - 1) < 0:
                return [best]
            rule = f"{best[0][:at]}{symbol}{best[0][at + 1 :]}", best[1]
            if (error := _error(problem, rule)) < least:
                least, best, improved = error, rule, True
    return [best]


def _changes(problem: Problem) -> Iterator[tuple[int, str]]:
    for at, level in enumerate(problem.inputs.levels):
        for symbol in "#" + SYMBOLS[:level]:
            yield at, symbol
