"""Rows as scores, so that the solver needs no cases for ordered, nominal or missing values.

A condition can shut rows out on several sides: above or below a number, everything but one nominal
value, or everything but a missing number. Each row has a whole score on each side, and a box has a
limit. A row is inside if no score is above its limit, so the tightest box around some rows has
their greatest scores as its limits.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions.boxes import ONLY_MISSING, OPEN, Boxes, intersection, interval
from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.matching import Words
from xcs_theory.rulesets.candidates.sets import Flags, Indices

# Shape (rows, sides).
Scores = NDArray[np.int32]
MAX_BITSET_BYTES = 2**24


class _Side(NamedTuple):
    """Score k belongs to `values[k]`. A side of the kind "is" has one value."""

    attribute: int
    kind: Literal["below", "above", "is"]
    values: Floats


class Sides:
    """The `scores` of distinct rows whose attributes have these `levels`, and the way back."""

    def __init__(self, inputs: NDArray[Any], levels: Sequence[int]) -> None:
        self._length, self._sides, columns = len(levels), [], []
        for at, (level, column) in enumerate(zip(levels, inputs.T, strict=True)):
            values, ranks = np.unique(column, return_inverse=True)
            missing = np.isnan(column)
            numbers = values[~np.isnan(values)]
            if len(values) > 1 and level:
                self._sides += [_Side(at, "is", values[[k]]) for k in range(len(values))]
                columns += [ranks != k for k in range(len(values))]
            elif len(values) > 1:
                # A missing number is last on both sides, so that either bound shuts it out.
                self._sides += _Side(at, "below", numbers), _Side(at, "above", numbers[::-1])
                columns += ranks, np.where(missing, ranks, len(numbers) - 1 - ranks)
                if missing.any():
                    self._sides.append(_Side(at, "is", np.array(ONLY_MISSING[:1])))
                    columns.append(~missing)
        self._by_side = np.array(columns or [[0] * len(inputs)], dtype=np.int32)
        self.scores: Scores = self._by_side.T.copy()
        self._tops = self._by_side.max(axis=1)

    def box(self, rows: Indices, short: bool = True) -> Boxes:
        """Shape (length, 2): a box that holds just these rows. If `short`, which takes longer, it
        has no needless bound."""
        limits, box = self.scores[rows].max(axis=0), np.full((self._length, 2), OPEN)
        bounded = np.flatnonzero(limits < self._tops).tolist()
        for number in _needed_sides(self._by_side > limits[:, None]) if short else bounded:
            side = self._sides[number]
            box[side.attribute] = intersection(
                box[side.attribute], np.array(_ends(side, int(limits[number])))
            )
        return box


def _needed_sides(outside: Flags) -> list[int]:
    """A few sides that shut out every row that any side does, none of which can be left out."""
    shut, kept = np.packbits(outside, axis=1), []
    left = whole = np.bitwise_or.reduce(shut)
    while left.any():
        kept.append(int(np.bitwise_count(shut & left).sum(axis=1).argmax()))
        left = left & ~shut[kept[-1]]
    for side in kept[::-1]:
        others = [other for other in kept if other != side]
        if np.array_equal(np.bitwise_or.reduce(shut[others]), whole):
            kept = others
    return kept


def _ends(side: _Side, limit: int) -> tuple[float, float]:
    if side.kind == "is":
        return float(side.values[0]), float(side.values[0])
    if limit == len(side.values) - 1:
        return interval(-math.inf, math.inf)
    cut = _halfway(*sorted(side.values[limit : limit + 2].tolist()))
    return interval(-math.inf, cut) if side.kind == "below" else interval(cut, math.inf, "(]")


def _halfway(low: float, high: float) -> float:
    """The middle without its rounding error, so 4.95 between 4.9 and 5. It is below `high`."""
    middle = low / 2 + high / 2
    for digits in range(1, 18):
        cut = float(f"{middle:.{digits}g}")
        if low <= cut < high and abs(cut - middle) <= 2 * math.ulp(max(-low, high)):
            return cut
    return low


@dataclass(frozen=True, eq=False)
class Task:
    """Boxes are to hold each row that is `needed`, and all of a box's rows must be `allowed`
    (rows, labels) under one label. There are several labels only where best actions tie. Without
    `overlap`, no row may be in two boxes. `rows` has each row's number in the whole problem."""

    rows: Indices
    scores: Scores
    allowed: Flags
    needed: Flags
    overlap: bool

    @classmethod
    def of(cls, scores: Scores, allowed: Flags, needed: Flags, overlap: bool) -> "Task":
        """Without what no tight box can tell apart: a limit is always a needed row's score."""
        rows = np.flatnonzero((scores <= scores[needed].max(axis=0)).all(axis=1))
        scores, needed = scores[rows], needed[rows]
        ranks = [np.searchsorted(np.unique(column[needed]), column) for column in scores.T]
        useful = [column for column in ranks if column.any()] or ranks[:1]
        return cls(rows, np.array(useful, np.int32).T.copy(), allowed[rows], needed, overlap)

    def around(self, rows: Indices) -> Indices:
        """The rows in the tightest box around these."""
        return np.flatnonzero((self.scores <= self.scores[rows].max(axis=0)).all(axis=1))

    def is_valid(self, rows: Indices) -> bool:
        return bool(self.allowed[rows].all(axis=0).any())

    @cached_property
    def bitsets(self) -> "Bitsets":
        return Bitsets(self.scores)


class Bitsets:
    """For each side and limit, the rows that the limit admits.

    Where that would take too much memory, limits are rounded up to a multiple of `step`. The boxes
    are then still boxes, but are not the tightest.
    """

    def __init__(self, scores: Scores) -> None:
        self._count, tops = len(scores), scores.max(axis=0)
        size = int(tops.sum()) * (self._count // 64 + 1) * 8
        self.step = min(1 + size // MAX_BITSET_BYTES, int(tops.max()) // 2 + 1)
        coarse = np.where(tops > self.step, scores // self.step, scores)
        tables = [self._admitted(column) for column in coarse.T]
        self._table = np.concatenate(tables)
        self._places = coarse + np.cumsum([0, *map(len, tables[:-1])])

    def _admitted(self, column: Scores) -> Words:
        rows = np.arange(self._count, dtype=np.uint64)
        table = np.zeros((column.max() + 1, self._count // 64 + 1), dtype=np.uint64)
        np.bitwise_or.at(table, (column, rows >> 6), np.uint64(1) << (rows & 63))
        return np.bitwise_or.accumulate(table)

    def admitted_by(self, rows: Indices) -> Words:
        """Shape (rows, sides, words): what each side admits if its limit is the row's score."""
        return np.asarray(self._table[self._places[rows]])

    def admitted_around(self, rows: Indices) -> Words:
        """Shape (sides, words): what each side of the box around these rows admits."""
        return np.asarray(self._table[self._places[rows].max(axis=0)])

    def packed(self, flags: Flags) -> Words:
        padded = np.zeros(self._table.shape[1] * 64, dtype=bool)
        padded[: self._count] = flags
        return np.packbits(padded, bitorder="little").view("<u8")

    def unpacked(self, words: Words) -> Flags:
        packed = words.astype("<u8", copy=False).view(np.uint8)
        return np.unpackbits(packed, count=self._count, bitorder="little").view(bool)


def held_by(sides: Words) -> Words:
    """The rows that every side admits. The sides are the last axis but one."""
    return np.asarray(np.bitwise_and.reduce(sides, axis=-2))
