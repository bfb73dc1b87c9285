"""The rows that a listed solver works on: a table, less the attributes that cannot matter."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xcs_theory.conditions.ternary import ANY, Cubes, as_conditions
from xcs_theory.problems.table import Bits, Floats
from xcs_theory.rulesets.candidates.matching import Index, Words, literal_words
from xcs_theory.rulesets.candidates.sets import Indices


@dataclass(frozen=True, eq=False)
class Rows:
    """`inputs` has a column for each of the problem's `positions`, which have these `levels`.
    If `full`, it holds every input over them, in counting order."""

    inputs: Bits
    levels: tuple[int, ...]
    payoffs: Floats
    weights: Floats | None
    full: bool
    positions: list[int]
    length: int

    def __len__(self) -> int:
        return len(self.inputs)

    @cached_property
    def literals(self) -> Words:
        return literal_words(self.inputs, self.levels)

    @cached_property
    def index(self) -> Index:
        return Index(self.inputs, self.levels)

    def neighbours(self, rows: Indices, position: int) -> Indices:
        """In a full table, the rows that have the next value at `position`, and are else alike."""
        last = self.inputs[rows, position] == self.levels[position] - 1
        steps: Indices = np.where(last, 1 - self.levels[position], 1)
        return rows + steps * math.prod(self.levels[position + 1 :])

    def written(self, cubes: Cubes) -> list[str]:
        """As conditions of the whole problem."""
        whole = np.full((len(cubes), self.length), ANY, dtype=np.uint8)
        whole[:, self.positions] = cubes
        return as_conditions(whole)
