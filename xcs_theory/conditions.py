"""Conditions: strings with one symbol an attribute, either # or the symbol of a value.

Over bits, a condition is also a cube of two integers: `care` has a 1 where the condition is
specific, and `value` holds the bits there. The leftmost position is the most significant bit, as in
an input's number.
"""

import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SYMBOLS = string.digits + string.ascii_lowercase + string.ascii_uppercase
VALUES = {symbol: value for value, symbol in enumerate(SYMBOLS)}
# In a `Cubes` array, each row is a condition, with a value's number or ANY for each attribute.
Cubes = NDArray[np.uint8]
ANY = len(SYMBOLS)

_LETTERS, _NUMBERS = (SYMBOLS + "#").encode(), bytes(range(ANY + 1))
_CARE = str.maketrans("01#", "110")
_SLICES = {"#": slice(None)} | {symbol: slice(v, v + 1) for symbol, v in VALUES.items()}


class Cube(NamedTuple):
    care: int
    value: int


@dataclass(frozen=True, order=True)
class Rule:
    """A condition, an action, and the mean payoff of that action over the inputs matched."""

    condition: str
    action: int
    payoff: float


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


def order(condition: str) -> int:
    """The number of specific positions."""
    return len(condition) - condition.count("#")


def subsumes(general: str, specific: str) -> bool:
    """Whether `general` matches every string that `specific` matches."""
    return all(g in ("#", s) for g, s in zip(general, specific, strict=True))


def region(condition: str) -> tuple[slice, ...]:
    """The index of the inputs that match, in an array with one axis a position."""
    return tuple(map(_SLICES.__getitem__, condition))


def speller(positions: Sequence[int], length: int) -> Callable[[str], str]:
    """A function from a condition over `positions` to the whole one, with # everywhere else."""
    places = {position: place for place, position in enumerate(positions)}
    pick = itemgetter(*(places.get(position, -1) for position in range(length)))
    return lambda condition: "".join(pick(condition + "#"))
