"""The laws of learning as numbers: those that need a root found, and all of them for a problem."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from xcs_theory.conditions.ternary import order
from xcs_theory.difficulty.lattice import over_conditions
from xcs_theory.display.document import Block, Grid, Result
from xcs_theory.errors import InputError, LimitError
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import TOLERANCE_SHARE, Problem
from xcs_theory.rulesets.solve import solve
from xcs_theory.symbolic import learning
from xcs_theory.symbolic.learning import LAWS, require_symbols

MAX_ACCURACY = 1 - 1e-12
_MAX_COUNTED_RULES = 10**8
_MAX_COUNTED_LENGTH = 14
# The `standard` preset, with the specificity that its covering gives and a GA in every trial.
_SETTINGS = {"N": 1000, "s": 0.67, "beta": 0.2, "mu": 0.04, "t": 20, "f_ga": 1, "risk": 0.01}
_SYMBOLS = sorted({name for law in LAWS.values() for name in law.symbols})


class Separation(NamedTuple):
    theta_sub: int
    beta: float
    epsilon_0: float


@cache
def separating_settings(accuracy: float, reward_range: float = 1000.0) -> Separation:
    """Nakata & Browne's settings, where the best inaccurate rule is right with chance `accuracy`.

    After theta_sub updates, the worst error of an accurate rule equals the least *mean* error of
    that inaccurate rule, and epsilon_0 is that error. theta_sub is at least 2, because no beta
    makes the two meet after one update.
    """
    if not 0.5 <= accuracy <= MAX_ACCURACY:
        raise InputError(f"an inaccurate rule's accuracy must be 0.5 to 1 - 1e-12, not {accuracy}")
    # Rounded first, so that 0.9 / (1 - 0.9) is 9 and not a hair above.
    updates = max(2, math.ceil(round(learning.SEPARATING_EXPERIENCE(c=accuracy), 6)))
    gap = learning.ACCURATE_ERROR.expression - learning.INACCURATE_ERROR.expression
    known = {"R": 1, "c": sp.Float(accuracy, 30), "t": sp.Float(updates, 30)}
    gap = gap.xreplace({x: known[x.name] for x in gap.free_symbols if x.name in known})
    # The gap falls as beta rises, and changes sign before beta t = 100.
    ends = 0, min(1, 100 / updates)
    beta = float(sp.nsolve(gap, ends, solver="bisect", prec=20))
    return Separation(updates, beta, learning.ACCURATE_ERROR(R=reward_range, beta=beta, t=updates))


@cache
def recovery_updates(beta: float, epsilon_0: float, reward_range: float = 1000.0) -> int:
    """How many right answers take a long-right rule's error below epsilon_0 after one miss."""
    if not (beta > 0 and epsilon_0 > 0):
        raise InputError(f"beta and epsilon_0 must be above 0, not {beta} and {epsilon_0}")
    if beta == 1:
        return 2 * (reward_range >= epsilon_0)

    def noticed(updates: int) -> bool:
        return learning.ERROR_AFTER_MISS(R=reward_range, beta=beta, t=updates) >= epsilon_0

    low, high = -1, 1
    while noticed(high):
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if noticed(middle) else (low, middle)
    return high


def hidden_share(
    accuracy: float, beta: float, epsilon_0: float, reward_range: float = 1000.0
) -> float:
    """The share of the time that a rule, right with chance `accuracy`, passes for accurate.

    It is the chance of no miss in the last `recovery_updates`, so it holds where the rule is
    nearly always right and its misses are too far apart to add up.
    """
    require_symbols({"c": accuracy})
    updates = recovery_updates(beta, epsilon_0, reward_range)
    if not updates:
        raise LimitError(
            "this needs one wrong answer to lift a rule's error to epsilon_0, so epsilon_0 must "
            "be at most beta x the reward range; for a larger epsilon_0, compare the rule's mean "
            "error with it"
        )
    return accuracy**updates


def best_inaccurate(problem: Problem | str) -> float | None:
    """c: the greatest share of its matches on which an inaccurate rule meets one expected payoff.

    None if every rule is accurate. It counts every rule, so past 14 bits it raises LimitError.
    """
    problem = load_problem(problem)
    problem.space.require_unordered("the best inaccurate rule")
    too_many = LimitError(f"{problem.name} has too many rules to find the best inaccurate one")
    if problem.length > _MAX_COUNTED_LENGTH:
        raise too_many
    table = problem.table
    classes = [column == level for column in table.payoffs.T for level in np.unique(column)]
    if len(classes) * math.prod(level + 1 for level in table.levels) > _MAX_COUNTED_RULES:
        raise too_many

    weights = (
        np.ones(1, np.min_scalar_type(table.count)) if table.weights is None else table.weights
    )

    def matched(members: NDArray[np.bool_] | bool) -> NDArray[Any]:
        counts = np.zeros(table.levels, dtype=weights.dtype)
        counts[tuple(table.inputs.T)] = members * weights
        return over_conditions(counts)

    totals, best = matched(True), 0.0
    for members in classes:
        counts = matched(members)
        mixed = counts < totals
        best = max(best, float((counts[mixed] / totals[mixed]).max(initial=0)))
    return best or None


@dataclass(frozen=True, eq=False, repr=False)
class LawValues(Result):
    """The value of each symbol and each law. `reasons` says, by name, why one is missing."""

    problem: Problem
    symbols: Mapping[str, float]
    values: Mapping[str, float | None]
    separation: Separation | None
    reasons: Mapping[str, str]

    def __repr__(self) -> str:
        known = sum(value is not None for value in self.values.values())
        return f"LawValues({self.problem.name!r}, {known} of {len(self.values)} laws)"

    def records(self) -> list[dict[str, object]]:
        """A row a law."""
        return [
            {"law": name, "value": value, "meaning": self.reasons.get(name, LAWS[name].statement)}
            for name, value in self.values.items()
        ]

    def blocks(self) -> list[Block]:
        return [Grid(None, list(self.symbols.items())), Grid.of(self.records())]


def law_values(problem: Problem | str, *, time_limit: float = 60.0, **given: float) -> LawValues:
    """The value of every law for a problem, or None for a law with an unknown symbol.

    The problem gives these symbols:

    - `l`, `n` and `R`: the input's length, the number of actions and the reward range.
    - `size`, `k` and `p`: |[O]|, the order of its most specific rule, and the frequency of its
      rarest niche.
    - `c` and `i`: the probability that the best inaccurate rule is right, and c / (1 - c). They are
      known up to 14 bits.

    `N`, `beta`, `mu` and `epsilon_0` default to the `standard` preset. `s` is the population's
    specificity (0.67, which covering gives), `t` a number of updates (20), `f_ga` the GA's runs in
    a trial (1), and `risk` the probability of failure that a bound accepts (0.01).

    Args:
        problem: A Problem, or a name or path that `load_problem` takes.
        time_limit: Seconds for finding [O].
        **given: A value for any symbol, such as N=400 or s=0.5.
    """
    for name in given.keys() - set(_SYMBOLS):
        raise InputError(f"unknown symbol {name!r}; the symbols are {', '.join(_SYMBOLS)}")
    require_symbols(given)
    if given.keys() >= {"c", "i"}:
        raise InputError("give c or i and not both, because i is c / (1 - c)")
    problem, reasons = load_problem(problem), dict[str, str]()
    problem.space.require_unordered("a law of learning")
    symbols: dict[str, float] = {
        **_SETTINGS,
        "l": problem.length,
        "n": problem.actions,
        "R": problem.reward_range,
        **given,
    }
    symbols.setdefault("epsilon_0", TOLERANCE_SHARE * symbols["R"])
    if not given.keys() >= {"size", "k", "p"}:
        found = _of_the_optimum(problem, time_limit)
        symbols = found | symbols
        if not found:
            reasons |= dict.fromkeys({"size", "k", "p"} - given.keys(), "[O] is unproved")
    if "i" in given:
        symbols.setdefault("c", given["i"] / (1 + given["i"]))
    try:
        accuracy = symbols["c"] if "c" in symbols else best_inaccurate(problem)
        why = "every rule is accurate"
    except LimitError as error:
        accuracy, why = None, f"{error}; give c"
    if accuracy is None:
        reasons |= dict.fromkeys(("c", "i"), why)
    elif accuracy < 1:
        symbols = {"c": accuracy, "i": accuracy / (1 - accuracy)} | symbols
    else:
        raise InputError(
            f"c is an inaccurate rule's accuracy, so it must be below 1, not {accuracy}"
        )

    values: dict[str, float | None] = dict.fromkeys(LAWS)
    for name, law in LAWS.items():
        missing = [symbol for symbol in law.symbols if symbol not in symbols]
        if missing:
            reasons[name] = f"{missing[0]} is unknown: {reasons[missing[0]]}"
            continue
        try:
            values[name] = law(**{symbol: symbols[symbol] for symbol in law.symbols})
        except LimitError as error:
            reasons[name] = str(error)

    separation = None
    if accuracy is not None and 0.5 <= accuracy <= MAX_ACCURACY:
        separation = separating_settings(accuracy, symbols["R"])
    else:
        reasons["separation"] = reasons.get("c", "c must be 0.5 to 1 - 1e-12")
    frozen = MappingProxyType
    return LawValues(problem, frozen(symbols), frozen(values), separation, frozen(reasons))


def _of_the_optimum(problem: Problem, time_limit: float) -> dict[str, float]:
    found = solve(problem, time_limit=time_limit, ties=False, patient=False)
    if not found.proved:
        return {}
    highest = max(order(rule.condition) for rule in found.rules)
    rarest = float(min(problem.inputs.frequency(rule.condition) for rule in found.rules))
    return {"size": found.size, "k": highest, "p": rarest / problem.actions}
