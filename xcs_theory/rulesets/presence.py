"""How much of an optimal rule set a population holds."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import Rule
from xcs_theory.problems.inputs import SAME_BOX
from xcs_theory.problems.problem import Problem
from xcs_theory.rulesets.boxes.nearest import nearest_optimum
from xcs_theory.rulesets.ties import OneOfTies, Ties, in_order
from xcs_theory.rulesets.verify import verify, verify_best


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
    if problem.regions:
        return action, problem.regions.box_space.boxes([condition]).clip(0, 1).tobytes()
    if problem.inputs.synonyms:
        return action, problem.table.matched(condition).tobytes()
    return action, condition


def presence(
    problem: Problem, ties: Ties, population: Iterable[tuple[str, int, int]], least: float = 1
) -> Presence:
    """`population` is (condition, action, numerosity). A rule is held at numerosity `least`."""
    if problem.space.ordered:
        return _among_boxes(problem, ties, list(population), least)
    copies: Counter[Hashable] = Counter()
    for condition, action, numerosity in population:
        copies[rule_identity(problem, condition, action)] += numerosity
    held = {r: copies[rule_identity(problem, r.condition, r.action)] >= least for r in ties.rules}
    return _split(ties.closest([held[rule] for rule in ties.rules]), held.__getitem__)


def _split(optimum: Sequence[Rule], is_held: Callable[[Rule], bool]) -> Presence:
    return Presence(tuple(filter(is_held, optimum)), tuple(filterfalse(is_held, optimum)))


def counting_as(
    problem: Problem, population: Sequence[tuple[str, int]]
) -> Callable[[Rule], NDArray[np.intp]]:
    """A function from a rule to the places of the population's boxes that count as that rule."""
    inputs, actions = problem.inputs, np.array([action for _, action in population])
    boxes = inputs.box_space.boxes([condition for condition, _ in population])
    chances = inputs.box_chances(boxes)

    @cache
    def places(rule: Rule) -> NDArray[np.intp]:
        box = inputs.box_space.boxes([rule.condition])
        chance, least = inputs.box_chances(box)[0], SAME_BOX - 1e-12
        alike = np.minimum(chances, chance) >= least * np.maximum(chances, chance)
        near = np.flatnonzero(alike & (actions == rule.action))
        return near[inputs.overlap(box[0], boxes[near]) >= least]

    return places


def _among_boxes(
    problem: Problem, ties: Ties, population: Sequence[tuple[str, int, int]], least: float
) -> Presence:
    """All the boxes that count as one rule add their numerosities."""
    pairs, counts = [rule[:2] for rule in population], np.array([rule[2] for rule in population])
    places = counting_as(problem, pairs)

    def is_held(rule: Rule) -> bool:
        return bool(counts[places(rule)].sum() >= least)

    if not isinstance(ties, OneOfTies):
        return _split(ties.closest(list(map(is_held, ties.rules))), is_held)
    nearest = in_order(nearest_optimum(problem.table, ties.kind, ties.rules, pairs, is_held))
    if ties.kind == "best":
        verify_best(problem, nearest)
    else:
        verify(problem, nearest, disjoint=ties.kind == "optimal", tolerance=None)
    return _split(nearest, is_held)
