"""Conditions that have a value or # for each attribute, whether it is a bit or nominal.

As text, a condition has a symbol for each attribute, such as "01#". The solver works on two faster
forms of that text, `Cube` and `Cubes`, and only this file converts between the three.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions.space import SYMBOLS, VALUES, Attribute, Space
from xcs_theory.errors import InputError

# Many conditions: a row each, with a value's number or ANY for each attribute.
Cubes = NDArray[np.uint8]
ANY = len(SYMBOLS)

# So few rows are found sooner one by one than by unpacking them all.
_FEW_ROWS = 16
_LETTERS, _NUMBERS = (SYMBOLS + "#").encode(), bytes(range(ANY + 1))
_CARE = str.maketrans("01#", "110")
_SLICES = {"#": slice(None)} | {symbol: slice(v, v + 1) for symbol, v in VALUES.items()}


class Cube(NamedTuple):
    """One condition over bits. `care` has a 1 where it is specific, and `value` holds the bits
    there. The leftmost position is the most significant bit, as in an input's number."""

    care: int
    value: int


class TernarySpace(Space):
    kind = "ternary"

    def require_condition(self, condition: str) -> None:
        if self.binary and (len(condition) != self.length or condition.strip("01#")):
            raise InputError(
                f"a condition for this problem must be {self.length} of 0, 1 and #, not "
                f"{condition!r}"
            )
        if self.binary or self.attributes is None:
            return
        if len(condition) != self.length:
            raise InputError(
                f"a condition for this problem must have a symbol for each of {self.extent}, not "
                f"{condition!r}"
            )
        for symbol, (name, values) in zip(condition, self.attributes, strict=True):
            if symbol != "#" and symbol not in SYMBOLS[: len(values)]:
                raise InputError(
                    f"the symbol for {name!r} must be # or 0 to {SYMBOLS[len(values) - 1]}, not "
                    f"{symbol!r} as in {condition!r}"
                )

    def named(self, condition: str) -> dict[str, str]:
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

    def share(self, condition: str) -> Fraction:
        if self.binary:
            return Fraction(1, 1 << order(condition))
        pairs = zip(condition, self.levels, strict=True)
        return Fraction(1, math.prod(level for symbol, level in pairs if symbol != "#"))

    def row_finder(self, inputs: NDArray[np.uint8]) -> Callable[[str], NDArray[np.intp]]:
        # An array cannot have an axis for each of very many attributes of one value.
        if len(inputs) == self.possible and 1 not in self.levels:
            # A partial, since a problem that has found rows may be pickled with this function.
            return partial(_rows_in_grid, np.arange(len(inputs)).reshape(self.levels))
        return RowBitsets(inputs, self.levels).matched

    def matcher(
        self, conditions: Sequence[str]
    ) -> Callable[[NDArray[np.uint8]], NDArray[np.bool_]]:
        # For each attribute and value, a bitset of the conditions that accept it. An attribute's
        # last row stands for every value that the space lacks.
        accepts = [
            np.packbits((column == np.arange(level + 1)[:, None]) | (column == ANY), axis=1)
            for level, column in zip(self.levels, as_cubes(conditions, self.length).T, strict=True)
        ]

        def matches(inputs: NDArray[np.uint8]) -> NDArray[np.bool_]:
            first, *others = np.minimum(inputs, np.array(self.levels, np.uint8)).T
            matching = accepts[0][first]
            for accepting, column in zip(accepts[1:], others, strict=True):
                matching &= accepting[column]
            return np.unpackbits(matching, axis=1, count=len(conditions)).view(bool)

        return matches


def _rows_in_grid(grid: NDArray[np.intp], condition: str) -> NDArray[np.intp]:
    return grid[region(condition)].flatten()


class RowBitsets:
    """`holding[attribute][value]` has the rows with that value, as the bits of an integer."""

    def __init__(self, inputs: NDArray[np.uint8], levels: Sequence[int]) -> None:
        self._all = (1 << len(inputs)) - 1
        self.holding = [
            [
                int.from_bytes(np.packbits(column == value, bitorder="little"), "little")
                for value in range(level)
            ]
            for level, column in zip(levels, np.ascontiguousarray(inputs.T), strict=True)
        ]

    def matched(self, condition: str) -> NDArray[np.intp]:
        bits = self._all
        for symbol, holding in zip(condition, self.holding, strict=True):
            if symbol != "#":
                bits &= holding[VALUES[symbol]]
        if bits.bit_count() <= _FEW_ROWS:
            rows = []
            while bits:
                rows.append(bits.bit_length() - 1)
                bits ^= 1 << rows[-1]
            return np.array(rows[::-1], dtype=np.intp)
        packed = np.frombuffer(bits.to_bytes(bits.bit_length() // 8 + 1, "little"), dtype=np.uint8)
        return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool))


def to_cube(condition: str) -> Cube:
    return Cube(int(condition.translate(_CARE), 2), int(condition.replace("#", "0"), 2))


def to_condition(cube: Cube, length: int) -> str:
    care, value = f"{cube.care:0{length}b}", f"{cube.value:0{length}b}"
    return "".join(bit if cared == "1" else "#" for cared, bit in zip(care, value, strict=True))


def as_cubes(conditions: Sequence[str], length: int = -1) -> Cubes:
    """The `length` is needed only if there may be no conditions."""
    numbers = "".join(conditions).encode().translate(bytes.maketrans(_LETTERS, _NUMBERS))
    return np.frombuffer(numbers, dtype=np.uint8).reshape(len(conditions), length)


def as_conditions(cubes: Cubes) -> list[str]:
    text, length = cubes.tobytes().translate(bytes.maketrans(_NUMBERS, _LETTERS)), cubes.shape[1]
    return [text[at : at + length].decode() for at in range(0, len(text), length)]


def stacked(cubes: Sequence[Cube], length: int) -> Cubes:
    size = length // 8 + 1
    packed = b"".join([number.to_bytes(size) for cube in cubes for number in cube])
    bits = np.unpackbits(np.frombuffer(packed, dtype=np.uint8).reshape(-1, 2, size), axis=2)
    care, value = bits[:, :, 8 * size - length :].swapaxes(0, 1)
    return np.where(care, value, np.uint8(ANY))


def order(condition: str) -> int:
    """The number of specific positions."""
    return len(condition) - condition.count("#")


def region(condition: str) -> tuple[slice, ...]:
    """The index of the inputs that match, in an array with one axis a position."""
    return tuple(map(_SLICES.__getitem__, condition))


def padder(positions: Sequence[int], length: int) -> Callable[[str], str]:
    """A function from a condition over `positions` to the whole one, with # everywhere else."""
    places = {position: place for place, position in enumerate(positions)}
    pick = itemgetter(*(places.get(position, -1) for position in range(length)))
    return lambda condition: "".join(pick(condition + "#"))
