"""Settings and a run's length for a data set, which aim at accuracy on rows that were not seen.

The advice for other problems aims at the optimal rule set. On a sample, that set fits the sample's
noise. A vote among many overlapping rules, each of which matches a few per cent of the rows, does
better on new rows. This advice reads only the training rows and their weights, and needs no solver.
tools/README.md says on which data the constants were chosen.
"""

from bisect import bisect_left
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from xcs_sim.learners.parameters import Parameters
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats

# Raise this with any change to the advice. A stored cross-validation is known by it, since the
# settings of its folds are not stored.
VERSION = 1


class _Amounts(NamedTuple):
    """`matched` is the share of the rows that a rule made by covering should match."""

    rules: int
    trials: int
    matched: float


# Ternary rules are quicker to match and to breed, so the same time allows more of them.
_WITH_INTERVALS, _NOMINAL = _Amounts(3000, 30_000, 0.06), _Amounts(6000, 100_000, 0.01)
# The most that a small data set gets, for each distinct row.
_RULES_A_ROW, _TRIALS_A_ROW = 50, 1000
# The least that a large data set gets, for each distinct row or each class, and the limits.
_LEAST_RULES_A_ROW, _RULES_A_CLASS, _MOST_RULES = 2, 600, 10_000
_LEAST_TRIALS_A_ROW, _TRIALS_A_CLASS, _MOST_TRIALS = 50, 8000, 500_000
_RULES_A_MATCH = 10
_SPREAD, _THETA_SUB = 0.4, 50
_NOMINAL_MUTATIONS, _ORDERED_MUTATIONS, _MOST_MU = 0.5, 2, 0.25
# Covering is judged on so many rows, each against so many others, by this quantile of the rows.
_COVERED_ROWS, _OTHER_ROWS, _SPARSE = 60, 100, 0.25
# Hundreds of attributes need the finer steps near 1.
_WILDCARDS = [step / 1000 for step in (*range(100, 950, 10), *range(950, 1000))]


class Setting(NamedTuple):
    value: Any
    reason: str


def data_advice(
    problem: Problem, given: Parameters, named: Collection[str] = ()
) -> dict[str, Setting]:
    """Parameters by name, and `trials`. Those that are `named` are left out, and the rest suit the
    values that they have in `given`."""
    amounts = _WITH_INTERVALS if problem.space.ordered else _NOMINAL
    advice = {
        "trials": _trials(problem, amounts),
        "population_size": _population_size(problem, amounts),
    }
    size = given.population_size if "population_size" in named else advice["population_size"].value
    spread = given.spread if "spread" in named else _SPREAD
    advice["p_wildcard"] = _p_wildcard(problem, amounts, size, spread)
    if problem.space.ordered:
        advice["spread"] = Setting(
            _SPREAD,
            f"Intervals that reach up to {_SPREAD:.0%} of the range to each side hold a row's "
            "neighbours. On the data that was tried, 25% to 50% did equally well.",
        )
        advice["mutation_step"] = Setting(
            spread, "It equals the spread, so that one mutation can undo a bound that covering set."
        )
    advice["mu"] = _mu(problem)
    advice["selection"] = Setting(
        "tournament",
        "Few rules are wholly accurate on data, and a tournament favours the more accurate of two "
        "however slight the difference.",
    )
    advice["theta_sub"] = Setting(
        _THETA_SUB,
        f"A rule that is right on 90% of its rows is right {_THETA_SUB} times in a row with a "
        f"probability of only {0.9**_THETA_SUB:.1%}, so it seldom subsumes a better one.",
    )
    return {name: setting for name, setting in advice.items() if name not in named}


def values_of(advice: Mapping[str, Setting]) -> dict[str, Any]:
    return {name: setting.value for name, setting in advice.items()}


def _amount(
    problem: Problem, what: str, usual: int, a_row: tuple[int, int], a_class: int, most: int
) -> Setting:
    """The `usual` amount, but within the least and the most `a_row`, and `a_class` or more."""
    rows, classes = problem.table.count, len(np.unique(problem.table.observed[1].argmax(axis=1)))
    kind = "with ordered attributes" if problem.space.ordered else "of nominal attributes"
    of_rows = f"for each of the {rows:,} distinct rows"
    wanted = max(
        Setting(usual, f"On data {kind}, accuracy rose little beyond {usual:,} {what}."),
        Setting(a_row[0] * rows, f"It is {a_row[0]} {what} {of_rows}."),
        Setting(a_class * classes, f"It is {a_class:,} {what} for each of {classes} classes."),
    )
    return min(
        wanted,
        Setting(a_row[1] * rows, f"A small data set needs only {a_row[1]:,} {what} {of_rows}."),
        Setting(most, f"At most {most:,} {what} are advised, to keep the run short."),
    )


def _trials(problem: Problem, amounts: _Amounts) -> Setting:
    a_row = _LEAST_TRIALS_A_ROW, _TRIALS_A_ROW
    return _amount(problem, "trials", amounts.trials, a_row, _TRIALS_A_CLASS, _MOST_TRIALS)


def _population_size(problem: Problem, amounts: _Amounts) -> Setting:
    a_row = _LEAST_RULES_A_ROW, _RULES_A_ROW
    return max(
        _amount(problem, "rules", amounts.rules, a_row, _RULES_A_CLASS, _MOST_RULES),
        Setting(
            2 * problem.actions, f"Covering needs 2 rules for each of {problem.actions} classes."
        ),
    )


def _reach(problem: Problem, spread: float) -> Floats:
    """Shape (rows, other rows, attributes): the chance that a value or an interval which covering
    sets around the row matches the other row. Each distinct row counts once."""
    table, generator = problem.table, np.random.default_rng(0)
    rows = generator.integers(table.count, size=(_COVERED_ROWS, 1))
    steps = generator.integers(1, max(table.count, 2), size=(_COVERED_ROWS, _OTHER_ROWS))
    one, other = table.inputs[rows], table.inputs[(rows + steps) % table.count]
    same = (one == other) | np.isnan(one) & np.isnan(other)
    if not problem.space.ordered:
        return np.asarray(same, float)
    with np.errstate(all="ignore"):
        distance = abs(one - other) / np.diff(problem.inputs.ranges)[:, 0]
        near = np.nan_to_num(1 - distance / spread).clip(0)
    return np.where(same, 1.0, near * (np.array(problem.space.levels) == 0))


def _p_wildcard(problem: Problem, amounts: _Amounts, size: int, spread: float) -> Setting:
    """Rows in sparse regions decide, as those in a dense cluster would hide them in a mean."""
    reach, needed = _reach(problem, spread), min(_RULES_A_MATCH * problem.actions / size, 0.5)
    wanted = max(amounts.matched, needed)

    def is_enough(p_wildcard: float) -> bool:
        matched = (p_wildcard + (1 - p_wildcard) * reach).prod(axis=2).mean(axis=1)
        return bool(np.quantile(matched, _SPARSE) >= wanted)

    least = _WILDCARDS[bisect_left(_WILDCARDS[:-1], True, key=is_enough)]
    reason = (
        f"It is the least value, from {_WILDCARDS[0]}, at which three in four rules made by "
        f"covering match at least {wanted:.1%} of the other rows"
    )
    if needed > amounts.matched:
        reason += (
            f", which gives each class about {_RULES_A_MATCH} of {size:,} rules in a match set"
        )
    return Setting(least, f"{reason}.")


def _mu(problem: Problem) -> Setting:
    ordered = problem.space.levels.count(0) / problem.length
    mutations = ordered * _ORDERED_MUTATIONS + (1 - ordered) * _NOMINAL_MUTATIONS
    mu = float(f"{min(mutations / problem.length, _MOST_MU):.2g}")
    reason = f"With {problem.length} attributes, an offspring gets {mu * problem.length:.1f} "
    if ordered:
        return Setting(mu, f"{reason}mutations. Only mutation gives an interval a new bound.")
    return Setting(mu, f"{reason}mutations. More would keep nominal rules too specific.")
