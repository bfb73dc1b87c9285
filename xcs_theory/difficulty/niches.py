"""What a problem demands of a population: how many niches, how rare, and how easily mistaken."""

import math
from dataclasses import dataclass, field, replace

from xcs_theory.conditions import Rule
from xcs_theory.difficulty.lattice import Lattice
from xcs_theory.difficulty.window import Pair, error_floor, widened, window_of
from xcs_theory.problems.problem import Problem, mean_and_error
from xcs_theory.rulesets.solve import solve


@dataclass(frozen=True)
class Niches:
    """`count` is the number of niches, over all actions, allowing for overlap. The rarest is met
    once in `period` explore steps. `length` and `order` are those of the inputs and of that niche,
    in bits; with don't-cares, they count the inputs that occur.

    Among the inaccurate rules, `accuracy` is the greatest share of inputs on which one meets a
    single payoff, and `error` the least mean absolute error; None if all rules are accurate. Unless
    `exact`, they are taken over some rules only, so the truth may be worse. Under noise or
    weights, `overgeneral` is the rule of that error, and `floor` the greatest of an accurate rule.
    A sequential problem keeps its `cover` instead, as those errors change with gamma.

    Boxes keep their `cover` too, and have no `accuracy` or `error`, as a box can be wrong by very
    little. Their `length` counts attributes, and `order` the most that one rule bounds.
    """

    count: float
    period: float
    length: float
    order: float
    accuracy: float | None
    error: float | None
    exact: bool
    floor: float = 0.0
    overgeneral: Pair | None = None
    cover: tuple[Rule, ...] = field(default=(), repr=False)


def niches_of(problem: Problem, time_limit: float = 60.0) -> Niches:
    lattice = Lattice.of(problem)
    return _of_lattice(problem, lattice) if lattice else _of_cover(problem, time_limit)


def _of_lattice(problem: Problem, lattice: Lattice) -> Niches:
    rarest, wrong = float(lattice.niche.max()), 1 / float(lattice.rarity.max())
    mixed = not lattice.accurate.all()
    return Niches(
        count=2 * float(lattice.shared_niche.mean()),
        period=2 * rarest,
        length=problem.length,
        order=math.log2(rarest),
        accuracy=1 - wrong if mixed else None,
        error=2 * problem.reward_range * wrong * (1 - wrong) if mixed else None,
        exact=True,
    )


def nearest_to_accurate(problem: Problem, rules: set[Pair]) -> tuple[float | None, float | None]:
    """The `accuracy` and `error` of Niches, among these rules."""
    mixed = [shares for rule in rules if len(shares := problem.payoff_shares(*rule)) > 1]
    return (
        max((max(shares.values()) for shares in mixed), default=None),
        min((mean_and_error(shares)[1] for shares in mixed), default=None),
    )


def _of_cover(problem: Problem, time_limit: float) -> Niches:
    """The niches are the rules of the smallest cover found. The inaccurate rules looked at are
    those with one # more, from which a GA's overgeneral offspring mostly come."""
    rules = solve(problem, "cover", time_limit=time_limit, ties=False, patient=False).rules
    rarest = float(1 / min(problem.inputs.frequency(rule.condition) for rule in rules))
    if problem.space.ordered:
        order = max(len(problem.space.named(rule.condition)) for rule in rules)
        counted = len(rules), problem.actions * rarest, problem.length, order
        return Niches(*counted, None, None, False, error_floor(problem), cover=rules)

    looked_at, window = widened(problem, rules), None
    if problem.noisy or problem.weighted or not problem.inputs.binary:
        window = window_of(problem, rules)
        looked_at |= {window.rule} if window.rule else set()
    accuracy, error = nearest_to_accurate(problem, looked_at)
    # Weights make a niche rarer, but its rule no more specific.
    even = replace(problem.payoffs, weights=None) if problem.weighted else problem.inputs
    narrowest = min(even.frequency(rule.condition) for rule in rules)
    return Niches(
        count=len(rules),
        period=problem.actions * rarest,
        length=math.log2(problem.inputs.count),
        order=math.log2(1 / narrowest),
        accuracy=accuracy,
        error=window.ceiling if window else error,
        exact=False,
        floor=window.floor if window else 0.0,
        overgeneral=window.rule if window else None,
    )
