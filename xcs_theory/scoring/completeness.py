"""The share of (input, action) pairs that a population's rules cover."""

from collections import Counter
from collections.abc import Collection, Iterable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions.ternary import order, region
from xcs_theory.errors import LimitError
from xcs_theory.problems.problem import Problem

_MAX_MARKED_LENGTH = 22
_BOXES_AT_ONCE = 256
_MAX_STEPS = 5_000_000


def completeness(
    problem: Problem, rules: Iterable[tuple[str, int]], sample: NDArray[Any] | None = None
) -> float:
    """Inputs count as often as they occur. Raises LimitError if rules are too tangled.

    A union of many boxes has no quick exact volume, so it is estimated on the `sample`.
    """
    conditions: list[set[str]] = [set() for _ in range(problem.actions)]
    for condition, action in rules:
        conditions[action].add(condition)
    if problem.regions:
        assert sample is not None
        return float(np.mean([_sampled_share(problem, list(some), sample) for some in conditions]))
    return float(sum(_matched_share(problem, some) for some in conditions) / problem.actions)


def _sampled_share(problem: Problem, conditions: list[str], sample: NDArray[Any]) -> float:
    left = sample
    for start in range(0, len(conditions), _BOXES_AT_ONCE):
        matches = problem.space.matcher(conditions[start : start + _BOXES_AT_ONCE])
        left = left[~matches(left).any(axis=1)]
    return 1 - len(left) / len(sample)


def _matched_share(problem: Problem, conditions: Collection[str]) -> Fraction:
    if problem.weighted and problem.inputs.count > 1 << _MAX_MARKED_LENGTH:
        return _by_splitting(conditions, problem)
    if problem.weighted or problem.dont_cares or not problem.inputs.binary:
        matched = np.zeros(len(problem.table.inputs), dtype=bool)
        for condition in conditions:
            matched[problem.table.matched(condition)] = True
        if (weights := problem.table.weights) is not None:
            return Fraction(weights[matched].sum() / weights.sum())
    elif problem.length <= _MAX_MARKED_LENGTH:
        matched = np.zeros((2,) * problem.length, dtype=bool)
        for condition in conditions:
            matched[region(condition)] = True
    else:
        return _by_splitting(conditions, problem)
    return Fraction(int(matched.sum()), matched.size)


def _by_splitting(conditions: Collection[str], problem: Problem) -> Fraction:
    """Split the inputs on the bit that most conditions read, until each part's share is plain."""
    cubes = [{at: symbol for at, symbol in enumerate(c) if symbol != "#"} for c in conditions]
    share, steps, parts = Fraction(0), _MAX_STEPS, [(cubes, "#" * problem.length)]
    while parts:
        cubes, part = parts.pop()
        if not all(cubes):
            share += problem.inputs.frequency(part)
            continue
        readers = Counter(at for cube in cubes for at in cube)
        if (steps := steps - readers.total() - 20) < 0:
            raise LimitError(
                "counting the inputs that these long rules match would take too many steps"
            )
        if max(readers.values(), default=1) == 1 and not (cubes and problem.weighted):
            # Conditions that share no bit match independently.
            unmatched = size = Fraction(1, 1 << order(part))
            for cube in cubes:
                unmatched *= 1 - Fraction(1, 1 << len(cube))
            share += size - unmatched
            continue
        ((position, _),) = readers.most_common(1)
        for bit in "01":
            agreeing = (cube for cube in cubes if cube.get(position, bit) == bit)
            rest = [{at: s for at, s in cube.items() if at != position} for cube in agreeing]
            parts.append((rest, part[:position] + bit + part[position + 1 :]))
    return share
