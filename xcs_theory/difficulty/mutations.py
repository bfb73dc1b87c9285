"""Every condition of a small problem, and where one mutation of a position takes it.

Mutation works on conditions as they are written. So with don't-care inputs, two spellings of one
rule are two conditions here. A condition that matches no occurring input is left out.
"""

from collections.abc import Iterator

import numpy as np

from xcs_theory.conditions import Cube, to_condition
from xcs_theory.errors import LimitError
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.sets import Indices, Sets

MAX_MATCHES = 2**22


class Conditions:
    """`matches` holds the inputs of each condition. They are sorted by their specific positions,
    read as a number, so a condition comes after all that subsume it."""

    def __init__(self, problem: Problem) -> None:
        self.length = length = problem.length
        if problem.inputs.count << length > MAX_MATCHES:
            raise LimitError(
                f"a landscape takes up to {MAX_MATCHES:,} pairs of an input and a condition that "
                "matches it, which is 11 bits where every input occurs; use a smaller problem"
            )
        inputs, cares = np.array(problem.table.numbers), np.arange(1 << length)[:, None]
        pairs = (cares << length | cares & inputs).ravel()
        order = np.argsort(pairs, kind="stable")
        self._keys, sizes = np.unique(pairs, return_counts=True)
        self.matches = Sets(len(inputs), sizes, order % len(inputs))

    def written(self, indices: Indices) -> list[str]:
        cubes = (Cube(*divmod(key, 1 << self.length)) for key in self._keys[indices].tolist())
        return [to_condition(cube, self.length) for cube in cubes]

    def mutants(self, indices: Indices, free: bool) -> Iterator[tuple[Indices, Floats]]:
        """For each position and each of the two other symbols: what the conditions become, and the
        chance of that once the position mutates. A mutant that matches nothing has chance 0.

        Free mutation takes either symbol evenly. Niche mutation turns a bit into #, and a # into
        the bit of an input that the condition matches.
        """
        keys, sizes = self._keys[indices], self.matches.sizes
        for bit in (1 << position for position in range(self.length)):
            care = bit << self.length
            wild = keys & care == 0
            for if_wild, if_specific, niche_chance in (
                (keys | care, keys & ~(care | bit), 1.0),
                (keys | care | bit, keys ^ bit, 0.0),
            ):
                mutated = np.where(wild, if_wild, if_specific)
                found = np.searchsorted(self._keys, mutated).clip(max=len(self._keys) - 1)
                chance = np.where(wild, sizes[found] / sizes[indices], niche_chance)
                yield found, (self._keys[found] == mutated) * (0.5 if free else chance)
