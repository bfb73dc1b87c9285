"""The input space, and the distribution over it."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import order, region
from xcs_theory.errors import InputError


class Inputs:
    """The space of all strings of `length` bits. Each of them occurs, and equally often."""

    length: int

    @property
    def count(self) -> int:
        """How many inputs occur."""
        return 1 << self.length

    @property
    def dont_cares(self) -> int:
        return (1 << self.length) - self.count

    def frequency(self, condition: str) -> Fraction:
        """The chance that a condition matches an input."""
        return Fraction(1, 1 << order(condition))

    def require_condition(self, condition: str) -> None:
        if len(condition) != self.length or condition.strip("01#"):
            raise InputError(f"a condition here is {self.length} of 0, 1 and #, not {condition!r}")


@dataclass(frozen=True, eq=False)
class ListedInputs(Inputs):
    """Only the rows of `inputs` occur, equally often. They are distinct and in counting order."""

    inputs: NDArray[np.uint8]

    @cached_property
    def length(self) -> int:  # type: ignore[override]
        return int(self.inputs.shape[1])

    @property
    def count(self) -> int:
        return len(self.inputs)

    @cached_property
    def numbers(self) -> tuple[int, ...]:
        """Each input as an integer."""
        spare = -self.length % 8
        return tuple(int.from_bytes(row) >> spare for row in np.packbits(self.inputs, axis=1))

    @cached_property
    def rows_holding(self) -> tuple[tuple[int, ...], ...]:
        """For each position, the rows with a 0 there and those with a 1, as bits of integers."""
        return tuple(
            tuple(
                int.from_bytes(np.packbits(column == bit, bitorder="little"), "little")
                for bit in (0, 1)
            )
            for column in self.inputs.T
        )

    @cached_property
    def _grid(self) -> NDArray[np.intp]:
        return np.arange(self.count).reshape((2,) * self.length)

    def frequency(self, condition: str) -> Fraction:
        return Fraction(len(self.matched(condition)), self.count)

    def matched(self, condition: str) -> NDArray[np.intp]:
        """The rows that `condition` matches."""
        if not self.dont_cares:
            return self._grid[region(condition)].flatten()
        kept = (1 << len(self.inputs)) - 1
        for symbol, holding in zip(condition, self.rows_holding, strict=True):
            if symbol != "#":
                kept &= holding[symbol == "1"]
        packed = np.frombuffer(kept.to_bytes(len(self.inputs) // 8 + 1, "little"), dtype=np.uint8)
        return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool))
