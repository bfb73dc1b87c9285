"""The input space, and the distribution over it."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import SYMBOLS, VALUES, order, region
from xcs_theory.errors import InputError, LimitError

# So few are found sooner one by one than by unpacking them all.
_FEW_ROWS = 16
MISSING = "?"


class Attribute(NamedTuple):
    """A position of the input under the user's `name`. Value number k is called `values[k]`."""

    name: str
    values: tuple[str, ...]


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
    """The space of all inputs of `length` attributes. Each of them occurs, and equally often.

    `attributes` holds the user's names. Without them, the attributes are bits.
    """

    length: int
    attributes: tuple[Attribute, ...] | None = None

    @cached_property
    def levels(self) -> tuple[int, ...]:
        """How many values each attribute has."""
        if self.attributes is None:
            return (2,) * self.length
        return tuple(len(values) for _, values in self.attributes)

    @cached_property
    def binary(self) -> bool:
        """Whether every attribute is a bit, named or not."""
        return all(level == 2 for level in self.levels)

    @cached_property
    def possible(self) -> int:
        """How many inputs can be written."""
        return math.prod(self.levels)

    @property
    def count(self) -> int:
        """How many inputs occur."""
        return self.possible

    @property
    def dont_cares(self) -> int:
        return self.possible - self.count

    @property
    def synonyms(self) -> bool:
        """Whether two conditions may match the same occurring inputs, and so be one rule."""
        return bool(self.dont_cares) or 1 in self.levels

    @property
    def extent(self) -> str:
        """The length with its unit, such as "6 bits"."""
        unit = "bit" if self.attributes is None else "attribute"
        return f"{self.length} {unit}{'s' * (self.length != 1)}"

    def frequency(self, condition: str) -> Fraction:
        """The chance that a condition matches an input."""
        return Fraction(1, 1 << order(condition))

    def named(self, condition: str) -> dict[str, str]:
        """The name of each attribute that `condition` specifies, with that of its value."""
        attributes = self.attributes or [Attribute(f"x{k}", ("0", "1")) for k in range(self.length)]
        return {
            name: values[VALUES[symbol]]
            for symbol, (name, values) in zip(condition, attributes, strict=True)
            if symbol != "#"
        }

    def describe(self, condition: str) -> str:
        """`condition` in the user's names, such as "colour=red & size=?". Bits stay as they are."""
        if self.attributes is None:
            return condition
        return " & ".join(map("=".join, self.named(condition).items())) or "anything"

    def require_condition(self, condition: str) -> None:
        if self.binary and (len(condition) != self.length or condition.strip("01#")):
            raise InputError(f"a condition here is {self.length} of 0, 1 and #, not {condition!r}")
        if self.binary or self.attributes is None:
            return
        if len(condition) != self.length:
            raise InputError(
                f"a condition here has a symbol for each of {self.extent}, not {condition!r}"
            )
        for symbol, (name, values) in zip(condition, self.attributes, strict=True):
            if symbol != "#" and symbol not in SYMBOLS[: len(values)]:
                raise InputError(
                    f"the symbol for {name!r} is # or 0 to {SYMBOLS[len(values) - 1]}, "
                    f"not {symbol!r} as in {condition!r}"
                )

    def require_binary(self, job: str, cure: str) -> None:
        """Refuse a `job` that is defined for bits alone."""
        for name, values in self.attributes or ():
            if len(values) != 2:
                raise InputError(
                    f"{job} needs inputs of bits, and {name!r} has {len(values)} "
                    f"value{'s' * (len(values) > 1)}; {cure}"
                )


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
    def rows_holding(self) -> tuple[tuple[int, ...], ...]:
        """For each attribute and each of its values, the rows that hold it, as bits of integers."""
        return tuple(
            tuple(row_bits(column == value) for value in range(level))
            for level, column in zip(self.levels, np.ascontiguousarray(self.inputs.T), strict=True)
        )

    @cached_property
    def _grid(self) -> NDArray[np.intp]:
        return np.arange(self.count).reshape(self.levels)

    @cached_property
    def _total_weight(self) -> float:
        return self.count if self.weights is None else float(self.weights.sum())

    def frequency(self, condition: str) -> Fraction:
        rows = self.matched(condition)
        if self.weights is None:
            return Fraction(len(rows), self.count)
        return Fraction(float(self.weights[rows].sum() / self._total_weight))

    def matched(self, condition: str) -> NDArray[np.intp]:
        """The rows that `condition` matches."""
        if not self.synonyms:
            return self._grid[region(condition)].flatten()
        kept = (1 << len(self.inputs)) - 1
        for symbol, holding in zip(condition, self.rows_holding, strict=True):
            if symbol != "#":
                kept &= holding[VALUES[symbol]]
        return rows_of(kept)


def row_bits(flags: NDArray[np.bool_]) -> int:
    """The flagged rows as the bits of an integer, row 0 lowest."""
    return int.from_bytes(np.packbits(flags, bitorder="little"), "little")


def rows_of(bits: int) -> NDArray[np.intp]:
    """The rows whose `row_bits` these are."""
    if bits.bit_count() <= _FEW_ROWS:
        rows = []
        while bits:
            rows.append(bits.bit_length() - 1)
            bits ^= 1 << rows[-1]
        return np.array(rows[::-1], dtype=np.intp)
    packed = np.frombuffer(bits.to_bytes(bits.bit_length() // 8 + 1, "little"), dtype=np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool))
