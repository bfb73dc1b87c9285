"""Conditions that bound each ordered attribute by an interval, and so are boxes.

As text, a condition has a word for each attribute, such as "(0.8,inf) # [1,2.5] ? 2". The word is
# for an open attribute, an interval, ? for a missing number, or a nominal value's symbol.

As an array, a box has the least and the greatest value that it matches for each attribute. A
missing number counts as infinity there, which data never holds. So # is [-inf, inf], ? is
[inf, inf], and an interval with no upper bound ends at the greatest float. Matching, intersection
and containment are then plain comparisons.
"""

import math
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions.space import MISSING, SYMBOLS, VALUES, Attribute, Space
from xcs_theory.errors import InputError

# Shape (boxes, length, 2).
Boxes = NDArray[np.float64]
GREATEST = sys.float_info.max
OPEN, ONLY_MISSING = (-math.inf, math.inf), (math.inf, math.inf)

NUMBER = r"[-+]?(?:inf|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
_INTERVAL = re.compile(rf"([\[(])({NUMBER}),({NUMBER})([\])])")


class BoxSpace(Space):
    kind = "boxes"

    attributes: tuple[Attribute, ...]

    @cached_property
    def possible(self) -> int:
        return math.inf  # type: ignore[return-value]

    def boxes(self, conditions: Sequence[str]) -> Boxes:
        """Raises InputError for text that is no condition of this space."""
        ends = chain.from_iterable(chain.from_iterable(map(self._box, conditions)))
        return np.fromiter(ends, float).reshape(-1, self.length, 2)

    def conditions(self, boxes: Boxes) -> list[str]:
        """The text from which `boxes` gives back exactly these numbers."""
        words = np.full(boxes.shape[:2], "#", dtype=object)
        for at, attribute in enumerate(self.attributes):
            bounded = np.flatnonzero((boxes[:, at] != OPEN).any(axis=1))
            words[bounded, at] = [_word(attribute, tuple(e)) for e in boxes[bounded, at].tolist()]
        return list(map(" ".join, words.tolist()))

    def _box(self, condition: str) -> list[tuple[float, float]]:
        if len(words := condition.split()) != self.length:
            raise InputError(
                f"a condition for this problem needs one entry for each of {self.extent}, "
                f"separated by spaces, not {condition[:80]!r}; an entry is an interval such as "
                "(0.5,1], a value's symbol, or #"
            )
        return [
            OPEN if w == "#" else _ends(a, w) for a, w in zip(self.attributes, words, strict=True)
        ]

    def require_condition(self, condition: str) -> None:
        self._box(condition)

    def _restricted(self, condition: str) -> Iterator[tuple[Attribute, float, float]]:
        for attribute, ends in zip(self.attributes, self._box(condition), strict=True):
            if ends != OPEN:
                yield attribute, *ends

    def named(self, condition: str) -> dict[str, Any]:
        """A value's name, or an interval's [low, high] with None for an open side."""
        return {
            attribute.name: _value(attribute, low)
            or [end if math.isfinite(end) else None for end, _ in as_written(low, high)]
            for attribute, low, high in self._restricted(condition)
        }

    def describe(self, condition: str) -> str:
        """Such as "width > 0.8 & 1 < length <= 4.95 & colour=red"."""
        return " & ".join(_phrase(*each) for each in self._restricted(condition)) or "anything"

    def rounded(self, condition: str) -> str:
        """With five significant digits, for a table of evolved boxes."""

        def shorter(found: re.Match[str]) -> str:
            return f"{found[1]}{float(found[2]):.5g},{float(found[3]):.5g}{found[4]}"

        return _INTERVAL.sub(shorter, condition)

    def share(self, condition: str) -> Fraction:
        """An ordered attribute is taken to run from 0 to 1."""
        widths = np.diff(self.boxes([condition])[0].clip(0, 1)).ravel().clip(0)
        fixed = (len(attribute.values) or 1 for attribute, _, _ in self._restricted(condition))
        return Fraction(float(widths[np.array(self.levels) == 0].prod())) / math.prod(fixed)

    def row_finder(self, inputs: NDArray[Any]) -> Callable[[str], NDArray[np.intp]]:
        return partial(self._rows, np.asfortranarray(as_points(inputs)))

    def _rows(self, points: NDArray[np.float64], condition: str) -> NDArray[np.intp]:
        rows = np.arange(len(points))
        for column, ends in zip(points.T, self._box(condition), strict=True):
            if ends != OPEN:
                values = column[rows]
                rows = rows[(ends[0] <= values) & (values <= ends[1])]
        return rows

    def matcher(self, conditions: Sequence[str]) -> Callable[[NDArray[Any]], NDArray[np.bool_]]:
        boxes = self.boxes(conditions)
        return lambda inputs: inside(as_points(inputs), boxes)


def named_attributes(space: Space) -> tuple[Attribute, ...]:
    """The user's attributes, or else bits that are called x0, x1 and so on."""
    return space.attributes or tuple(Attribute(f"x{at}", ("0", "1")) for at in range(space.length))


def as_boxes(space: Space, conditions: Sequence[str]) -> Boxes:
    """The conditions of any space. A ternary one is a box whose sides are single values."""
    spaced = conditions if space.ordered else list(map(" ".join, conditions))
    return BoxSpace(space.length, named_attributes(space)).boxes(spaced)


def from_boxes(space: Space, boxes: Boxes) -> list[str]:
    """The inverse of `as_boxes`."""
    texts = BoxSpace(space.length, named_attributes(space)).conditions(boxes)
    return texts if space.ordered else [text.replace(" ", "") for text in texts]


def as_points(inputs: NDArray[Any]) -> NDArray[np.float64]:
    """Inputs as boxes compare them: a missing number, NaN, becomes infinity."""
    return np.where(np.isnan(inputs), np.inf, inputs)


def inside(points: NDArray[np.float64], boxes: Boxes) -> NDArray[np.bool_]:
    """Shape (points, boxes): whether each box holds each point."""
    held, bounded = np.ones((len(boxes), len(points)), dtype=bool), (boxes != OPEN).any(axis=2)
    for at in np.flatnonzero(bounded.any(axis=0)):
        column, own = np.ascontiguousarray(points[:, at]), np.flatnonzero(bounded[:, at])
        held[own] &= (boxes[own, at, :1] <= column) & (column <= boxes[own, at, 1:])
    return np.ascontiguousarray(held.T)


def intersection(one: Boxes, other: Boxes) -> Boxes:
    """Box by box. An empty one has a least value above its greatest."""
    low, high = np.maximum(one[..., 0], other[..., 0]), np.minimum(one[..., 1], other[..., 1])
    return np.stack([low, high], axis=-1)


def interval(low: float, high: float, brackets: str = "[]") -> tuple[float, float]:
    """The least and the greatest float of an interval. It never holds a missing number."""
    if brackets[0] == "(" and low > -math.inf:
        low = math.nextafter(low, math.inf)
    if brackets[1] == ")":
        high = math.nextafter(high, -math.inf)
    return min(low, GREATEST), min(high, GREATEST)


def numeral(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(value + 0.0).removesuffix(".0")


@lru_cache(2**14)
def _ends(attribute: Attribute, word: str) -> tuple[float, float]:
    if not attribute.ordered:
        if (value := VALUES.get(word, len(SYMBOLS))) < len(attribute.values):
            return value, value
        allowed = f"# or a symbol from 0 to {SYMBOLS[len(attribute.values) - 1]}"
    elif word == MISSING:
        return ONLY_MISSING
    elif found := _INTERVAL.fullmatch(word):
        return interval(float(found[2]), float(found[3]), found[1] + found[4])
    else:
        allowed = "#, ? or an interval such as (0.5,1]"
    raise InputError(f"the condition on {attribute.name!r} must be {allowed}, not {word[:60]!r}")


def as_written(low: float, high: float) -> list[tuple[float, bool]]:
    """Each end's number, and whether it is included. "Above 0.8" is "from 0.8000000000000002",
    and the shorter of the two is written."""
    ends = []
    for end, outwards in ((low, -math.inf), (high, math.inf)):
        beyond = math.nextafter(end, outwards)
        included = len(numeral(end)) < len(numeral(beyond)) + math.isfinite(end)
        ends.append((end, True) if included else (beyond, False))
    return ends


def _value(attribute: Attribute, low: float) -> str | None:
    """The name of the one value that is asked for, or None for an interval."""
    if attribute.ordered:
        return MISSING if low == math.inf else None
    return attribute.values[int(low)]


@lru_cache(2**14)
def _word(attribute: Attribute, ends: tuple[float, float]) -> str:
    if not attribute.ordered:
        return SYMBOLS[int(ends[0])]
    (low, from_low), (high, to_high) = as_written(*ends)
    written = f"{'(['[from_low]}{numeral(low)},{numeral(high)}{')]'[to_high]}"
    return _value(attribute, ends[0]) or written


def _phrase(attribute: Attribute, least: float, greatest: float) -> str:
    name = attribute.name
    if (value := _value(attribute, least)) is not None:
        return f"{name}={value}"
    if least == greatest:
        return f"{name}={numeral(least)}"
    (low, from_low), (high, to_high) = as_written(least, greatest)
    if high == math.inf:
        return f"{name} >{'=' * from_low} {numeral(low)}" if low > -math.inf else f"{name} != ?"
    above = f"{numeral(low)} <{'=' * from_low} " if low > -math.inf else ""
    return f"{above}{name} <{'=' * to_high} {numeral(high)}"
