"""Many conditions at once, and the rows of a table that they match.

A literal is one value of one attribute.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions.ternary import ANY, Cubes
from xcs_theory.problems.table import Bits
from xcs_theory.rulesets.candidates.sets import Flags, Indices, Sets

Words = NDArray[np.uint64]

# Past this many pairs of a row and a condition, it pays to split both by an attribute first.
_FEW_PAIRS = 2**24


def as_words(flags: Flags) -> Words:
    """The last axis as bits, 64 to a word."""
    packed = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64) * 8), dtype=np.uint8)
    packed[..., : -(-flags.shape[-1] // 8)] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def literal_words(inputs: Bits, levels: Sequence[int]) -> Words:
    """Each input's literals as bits, attribute by attribute."""
    owners = np.arange(len(levels)).repeat(levels)
    values = np.array([value for level in levels for value in range(level)], dtype=np.uint8)
    chunks = (slice(at, at + 64) for at in range(0, len(owners) or 1, 64))
    return np.hstack([as_words(inputs[:, owners[chunk]] == values[chunk]) for chunk in chunks])


def hulls(inputs: Bits, sets: Sets) -> Cubes:
    """The most specific condition that matches each set of rows."""
    first = inputs[sets.members[sets.starts]]
    differing = as_words(inputs[sets.members] != first.repeat(sets.sizes, axis=0))
    mixed = np.bitwise_or.reduceat(differing, sets.starts).view(np.uint8)
    wild = np.unpackbits(mixed, axis=1, count=inputs.shape[1], bitorder="little")
    return np.where(wild, np.uint8(ANY), first)


@dataclass(frozen=True)
class Rules:
    """Conditions, and the rows that each matches."""

    cubes: Cubes
    sets: Sets

    @classmethod
    def joined(cls, parts: Sequence["Rules"]) -> "Rules":
        cubes = np.vstack([part.cubes for part in parts])
        return cls(cubes, Sets.joined([part.sets for part in parts]))

    def __len__(self) -> int:
        return len(self.cubes)

    def __add__(self, other: "Rules") -> "Rules":
        return Rules.joined([self, other])

    @property
    def firsts(self) -> Indices:
        return self.sets.members[self.sets.starts]

    def take(self, indices: Indices) -> "Rules":
        return Rules(self.cubes[indices], self.sets.take(indices))


class Index:
    """`holding` has a row for each literal, whose bits are the inputs that hold it. Its last row
    stands for #, and has them all."""

    def __init__(self, inputs: Bits, levels: Sequence[int]) -> None:
        self.inputs, self.levels = inputs, levels
        self._firsts = np.cumsum(levels) - levels
        columns = zip(np.ascontiguousarray(inputs.T), levels, strict=True)
        self.holding = np.vstack(
            [as_words(row == np.arange(level, dtype=np.uint8)[:, None]) for row, level in columns]
            + [as_words(np.ones(len(inputs), dtype=bool))]
        )

    def literals(self, cubes: Cubes) -> Indices:
        """Shape (cubes, length): the row of `holding` for each symbol."""
        return np.where(cubes == ANY, len(self.holding) - 1, self._firsts + cubes)

    def matched(self, cubes: Cubes, among: Words | None = None) -> Sets:
        """The rows that each condition matches, rising. Here a set may be empty."""
        order = int((cubes != ANY).sum(axis=1).max(initial=0))
        words = np.tile(self.holding[-1] if among is None else among, (len(cubes), 1))
        for literals in np.sort(self.literals(cubes), axis=1).T[:order]:
            words &= self.holding[literals]
        owners, places = np.nonzero(words)
        flags = np.unpackbits(words[owners, places].view(np.uint8), bitorder="little")
        bits = np.flatnonzero(flags.view(bool))
        sizes = np.bitwise_count(words).sum(axis=1, dtype=np.intp)
        return Sets(len(self.inputs), sizes, places[bits >> 6] << 6 | bits & 63)


def matched_rows(inputs: Bits, levels: Sequence[int], cubes: Cubes) -> Sets:
    """As `Index.matched`, in a time that grows far more slowly than rows times conditions."""
    owners, members = [np.zeros(0, dtype=np.intp)], [np.zeros(0, dtype=np.intp)]
    for rows, names, own in _blocks(inputs, np.arange(len(inputs)), cubes, np.arange(len(cubes))):
        read = np.flatnonzero((own != ANY).any(axis=0))
        index = Index(inputs.take(rows, axis=0)[:, read], np.array(levels)[read].tolist())
        step = max(4 * _FEW_PAIRS // len(rows), 1)
        for first in range(0, len(names), step):
            sets = index.matched(own[first : first + step, read])
            owners.append(names[first : first + step].repeat(sets.sizes))
            members.append(rows[sets.members])
    keys = np.sort(np.concatenate(owners) * len(inputs) + np.concatenate(members))
    sizes = np.bincount(keys // len(inputs), minlength=len(cubes))
    return Sets(len(inputs), sizes, keys % len(inputs))


def _blocks(
    inputs: Bits, rows: Indices, cubes: Cubes, names: Indices
) -> Iterator[tuple[Indices, Indices, Cubes]]:
    """Groups of rows, each with the conditions that may match them, less what is checked."""
    specific = (cubes != ANY).sum(axis=0)
    position = int(specific.argmax())
    if len(rows) * len(names) <= _FEW_PAIRS or specific[position] <= max(len(names) / 4, 64):
        yield rows, names, cubes
        return
    column = inputs[rows, position]
    for value in np.flatnonzero(np.bincount(column)).tolist():
        kept = (cubes[:, position] == value) | (cubes[:, position] == ANY)
        own = cubes[kept]
        own[:, position] = ANY
        yield from _blocks(inputs, rows[column == value], own, names[kept])
