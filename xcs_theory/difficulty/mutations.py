"""Every condition of a small problem, and where one mutation of a position takes it.

Mutation works on conditions as they are written. So with don't-care inputs, two spellings of one
rule are two conditions here. A condition that matches no occurring input is left out.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions.ternary import ANY, as_conditions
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
                f"a landscape is limited to {MAX_MATCHES:,} pairs of an input and a condition "
                "that matches it (11 bits, if every input occurs); use a smaller problem"
            )
        table = problem.table
        # A key is the sum of its position's `care` and `value x place`, for each specific position.
        self._sites = [
            (table.space.possible << length - 1 - at, math.prod(table.levels[at + 1 :]), level)
            for at, level in enumerate(table.levels)
        ]
        pairs = np.zeros(
            table.count, np.int64 if table.space.possible << length < 2**63 else object
        )
        for (care, place, _), column in zip(self._sites[::-1], table.inputs.T[::-1], strict=True):
            pairs = np.vstack([pairs, pairs + care + column.astype(pairs.dtype) * place])
        order = np.argsort(pairs.ravel(), kind="stable")
        self._keys, sizes = np.unique(pairs, return_counts=True)
        self.matches = Sets(table.count, sizes, order % table.count)
        weights = table.weights
        self._mass = sizes if weights is None else self.matches.over_sets(np.add, weights)

    def _symbols(self, keys: NDArray[Any]) -> Iterator[tuple[NDArray[np.bool_], NDArray[Any]]]:
        """For each position, whether it holds #, and else which value."""
        for care, place, level in self._sites:
            yield keys // care % 2 == 0, keys // place % level

    def written(self, indices: Indices) -> list[str]:
        columns = [np.where(wild, ANY, value) for wild, value in self._symbols(self._keys[indices])]
        return as_conditions(np.column_stack(columns).astype(np.uint8))

    def mutants(self, indices: Indices, free: bool) -> Iterator[tuple[Indices, Floats]]:
        """For each position and each other symbol: what the conditions become, and the chance of
        that once the position mutates. A mutant that matches nothing has chance 0.

        Free mutation takes the other symbols evenly. Niche mutation turns a value into #, and a #
        into the value of an input that the condition matches.
        """
        keys, mass = self._keys[indices], self._mass
        for (care, place, level), (wild, value) in zip(
            self._sites, self._symbols(keys), strict=True
        ):
            general = np.where(wild, keys, keys - care - value * place)
            for step in range(level):
                specific = general + care + (value + step) % level * place
                mutated = specific if step else np.where(wild, specific, general)
                found = np.searchsorted(self._keys, mutated).clip(max=len(self._keys) - 1)
                chance = np.where(wild, mass[found] / mass[indices], float(not step))
                yield found, (self._keys[found] == mutated) * (1 / level if free else chance)
