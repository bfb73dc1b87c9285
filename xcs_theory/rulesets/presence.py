"""How much of an optimal rule set a population holds."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from xcs_theory.conditions import Rule
from xcs_theory.problems.problem import Problem
from xcs_theory.rulesets.ties import Ties


class Presence(NamedTuple):
    """The rules of the closest tied optimum, split by whether the population holds them."""

    held: tuple[Rule, ...]
    missing: tuple[Rule, ...]

    @property
    def percent(self) -> float:
        return 100 * len(self.held) / (len(self.held) + len(self.missing))


def established_numerosity(population_size: int, size: int) -> float:
    """An established rule holds at least a tenth of an even share of the population."""
    return population_size / (10 * size)


def rule_identity(problem: Problem, condition: str, action: int) -> Hashable:
    """Equal for two rules with one action that match the same occurring inputs."""
    if problem.inputs.synonyms:
        return action, problem.table.matched(condition).tobytes()
    return action, condition


def presence(
    problem: Problem, ties: Ties, population: Iterable[tuple[str, int, int]], least: float = 1
) -> Presence:
    """`population` is (condition, action, numerosity). A rule is held at numerosity `least`."""
    copies: Counter[Hashable] = Counter()
    for condition, action, numerosity in population:
        copies[rule_identity(problem, condition, action)] += numerosity
    held = {r: copies[rule_identity(problem, r.condition, r.action)] >= least for r in ties.rules}
    closest = ties.closest([held[rule] for rule in ties.rules])
    return Presence(tuple(r for r in closest if held[r]), tuple(r for r in closest if not held[r]))
