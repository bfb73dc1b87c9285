"""Which inputs of a space occur, and how often."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import SYMBOLS, Space, space_of
from xcs_theory.conditions import Attribute as Attribute
from xcs_theory.errors import InputError, LimitError

MISSING = "?"


def checked_attributes(
    attributes: Iterable[tuple[str, Iterable[str]]],
) -> tuple[Attribute, ...]:
    """The (name, value names) pairs as attributes, if conditions can be written over them."""
    checked = tuple(Attribute(str(name), tuple(map(str, values))) for name, values in attributes)
    for name, values in checked:
        if not 1 <= len(values) <= len(SYMBOLS):
            raise LimitError(
                f"an attribute has 1 to {len(SYMBOLS)} values, and {name!r} has {len(values):,}; "
                "group its values, or leave it out"
            )
        _require_distinct(values, f"values of {name!r}")
    _require_distinct((name for name, _ in checked), "attributes")
    return checked


def _require_distinct(names: Iterable[str], what: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} {what} are called {name!r}; give each a name of its own")


class Inputs:
    """Every input of the `space` over `length` and `attributes` occurs, and equally often."""

    length: int
    attributes: tuple[Attribute, ...] | None = None

    @cached_property
    def space(self) -> Space:
        return space_of(self.length, self.attributes)

    @property
    def levels(self) -> tuple[int, ...]:
        return self.space.levels

    @property
    def binary(self) -> bool:
        return self.space.binary

    @property
    def extent(self) -> str:
        return self.space.extent

    @property
    def count(self) -> int:
        """How many inputs occur."""
        return self.space.possible

    @property
    def dont_cares(self) -> int:
        return self.space.possible - self.count

    @property
    def synonyms(self) -> bool:
        """Whether two conditions may match the same occurring inputs, and so be one rule."""
        return bool(self.dont_cares) or 1 in self.levels

    def frequency(self, condition: str) -> Fraction:
        """The chance that a condition matches an input."""
        return self.space.share(condition)


@dataclass(frozen=True, eq=False)
class ListedInputs(Inputs):
    """Only the rows of `inputs` occur. They hold value numbers, and are distinct and in counting
    order. `weights` gives the chance of each; without it, they occur equally often."""

    inputs: NDArray[np.uint8]
    attributes: tuple[Attribute, ...] | None = field(default=None, kw_only=True)
    weights: NDArray[np.float64] | None = field(default=None, kw_only=True)

    @cached_property
    def length(self) -> int:  # type: ignore[override]
        return int(self.inputs.shape[1])

    @property
    def count(self) -> int:
        return len(self.inputs)

    @cached_property
    def numbers(self) -> tuple[int, ...]:
        """Each input's place in counting order, among all that can be written."""
        if self.binary:
            spare = -self.length % 8
            return tuple(int.from_bytes(row) >> spare for row in np.packbits(self.inputs, axis=1))
        numbers = np.zeros(self.count, dtype=object)
        for level, column in zip(self.levels, self.inputs.T, strict=True):
            numbers = numbers * level + column.astype(object)
        return tuple(numbers.tolist())

    @cached_property
    def matched(self) -> Callable[[str], NDArray[np.intp]]:
        """Gives the rows that a condition matches."""
        return self.space.row_finder(self.inputs)

    @cached_property
    def _total_weight(self) -> float:
        return self.count if self.weights is None else float(self.weights.sum())

    def frequency(self, condition: str) -> Fraction:
        rows = self.matched(condition)
        if self.weights is None:
            return Fraction(len(rows), self.count)
        return Fraction(float(self.weights[rows].sum() / self._total_weight))
