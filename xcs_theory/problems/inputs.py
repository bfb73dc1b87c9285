"""Which inputs of a space occur, and how often."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import MISSING as MISSING
from xcs_theory.conditions import SYMBOLS, Space, space_of
from xcs_theory.conditions import Attribute as Attribute
from xcs_theory.conditions.boxes import Boxes, BoxSpace, as_points, inside, intersection
from xcs_theory.errors import InputError, LimitError

# An evolved box counts as an optimal one from this `overlap` on.
SAME_BOX = 0.9
_PAIRS_AT_ONCE = 2**22


def checked_attributes(
    attributes: Iterable[tuple[str, Iterable[str]]],
) -> tuple[Attribute, ...]:
    """The (name, value names) pairs as attributes, if conditions can be written over them."""
    checked = tuple(Attribute(str(name), tuple(map(str, values))) for name, values in attributes)
    for name, values in checked:
        if len(values) > len(SYMBOLS):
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
    def box_space(self) -> BoxSpace:
        """The `space`, if it is known to have an ordered attribute."""
        assert isinstance(self.space, BoxSpace)
        return self.space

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
        """How many inputs never occur. Real inputs are not counted."""
        return 0 if self.space.ordered else self.space.possible - self.count

    @property
    def synonyms(self) -> bool:
        """Whether two conditions may match the same occurring inputs, and so be one rule."""
        return bool(self.dont_cares) or 1 in self.levels or self.space.ordered

    def frequency(self, condition: str) -> Fraction:
        """The chance that a condition matches an input."""
        return self.space.share(condition)

    @property
    def ranges(self) -> NDArray[np.float64]:
        """Shape (length, 2): each attribute's least and greatest value, for scaling."""
        return np.tile([0.0, 1.0], (self.length, 1))

    def box_chances(self, boxes: Boxes) -> NDArray[np.float64]:
        """The chance that each box matches an input."""
        raise NotImplementedError

    def overlap(self, box: Boxes, others: Boxes) -> NDArray[np.float64]:
        """For one `box` (length, 2) and each of the `others`: the chance that both match an input,
        over the chance that either does."""
        both = self.box_chances(intersection(box, others))
        either = self.box_chances(box[None]) + self.box_chances(others) - both
        return np.asarray(both / np.where(both > 0, either, 1))


@dataclass(frozen=True, eq=False)
class ListedInputs(Inputs):
    """Only the rows of `inputs` occur. They are distinct, and in counting order.
    `weights` gives the chance of each; without it, they occur equally often."""

    inputs: NDArray[Any]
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

    @property
    def ranges(self) -> NDArray[np.float64]:
        """An attribute that is always missing has the range 0 to 0."""
        ends = np.fmin.reduce(self.inputs), np.fmax.reduce(self.inputs)
        return np.asarray(np.nan_to_num(np.column_stack(ends).astype(float)))

    def box_chances(self, boxes: Boxes) -> NDArray[np.float64]:
        weights = np.ones(self.count) if self.weights is None else self.weights
        points, parts = as_points(self.inputs), 1 + len(boxes) * self.count // _PAIRS_AT_ONCE
        sums = [weights @ inside(points, part) for part in np.array_split(boxes, parts)]
        return np.asarray(np.concatenate(sums) / self._total_weight)
