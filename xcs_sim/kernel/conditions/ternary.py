"""Conditions that have a value or # for each attribute, whether it is a bit or nominal.

Each attribute is a field of bits, and no field crosses from one word to the next. A situation holds
each attribute's value number in its field. A condition is two such rows: `care` has 1s throughout
each specific field, and `value` has the value numbers there and 0s elsewhere.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from xcs_sim.kernel.conditions import Representation
from xcs_sim.kernel.runtime.blocks import load, prefetch, store, union, without
from xcs_sim.kernel.runtime.draws import below, random_word, uniform
from xcs_sim.kernel.runtime.jit import (
    ALL,
    ONE,
    ZERO,
    Word,
    compiled,
    count_ones,
    inlined,
    lowest_one,
    signed,
    word,
)
from xcs_sim.kernel.runtime.structs import (
    BLOCK_WORDS,
    Record,
    Settings,
    Struct,
    Words,
    aligned_zeros,
)
from xcs_theory.conditions.ternary import ANY, as_conditions, as_cubes
from xcs_theory.problems.inputs import Inputs, ListedInputs

# A plug-in's number for #.
WILDCARD = -1
_NO_BITSETS = np.zeros((0, 1), np.uint64)
_MIXERS = word(0x9E3779B97F4A7C15), word(0xD6E8FEB86659FD93)


class Ternary(Representation):
    kind, allele_type = "ternary", np.int64

    care: Words
    value: Words
    # For each attribute: its number of values, the bit at which its field starts, and the field's
    # bits within their word. `starts` has one more entry, for the end of the last field.
    levels: NDArray[np.int64]
    starts: NDArray[np.int64]
    masks: Words
    # The lowest bit of every field, and the most bits that a field has.
    lowest_bits: Words
    widest: int
    # Row 16g + v is a bitset of the slots that reject the value v on bits 4g to 4g + 3.
    rejects: Words
    # Of the targets, where not every input occurs. Row 2b + v is a bitset of the inputs that have
    # the value v at bit b. A target's fingerprint is 0 until it is first needed.
    inputs_with: Words
    fingerprints: Words

    def __init__(
        self,
        inputs: Inputs,
        rows: int,
        slots: int = 0,
        settings: Mapping[str, Any] | None = None,
        inputs_with: Words = _NO_BITSETS,
    ) -> None:
        self.space, fields = inputs.space, _fields(inputs.levels)
        words, groups = len(fields["lowest_bits"]), -(-fields["starts"][-1] // 4)
        Struct.__init__(
            self,
            **fields,
            care=np.zeros((rows, words), np.uint64),
            value=np.zeros((rows, words), np.uint64),
            rejects=aligned_zeros((16 * groups, slots // 64), np.uint64),
            inputs_with=inputs_with,
            fingerprints=np.zeros(rows if len(inputs_with) else 0, np.uint64),
        )

    @classmethod
    def of_targets(cls, inputs: Inputs, conditions: Sequence[str]) -> Self:
        targets = cls(inputs, len(conditions))
        if conditions and inputs.synonyms:
            assert isinstance(inputs, ListedInputs)
            packed = targets.situations(inputs.inputs).view(np.uint8)
            bits = np.unpackbits(packed, axis=1, count=targets.starts[-1], bitorder="little").T
            rows = np.stack([bits == 0, bits == 1], axis=1).reshape(-1, inputs.count)
            rows = np.pad(rows, ((0, 0), (0, -inputs.count % 64)))
            bitsets = np.ascontiguousarray(np.packbits(rows, axis=1, bitorder="little"))
            targets = cls(inputs, len(conditions), inputs_with=bitsets.view(np.uint64))
        targets.write(conditions)
        return targets

    def situations(self, inputs: NDArray[Any]) -> Words:
        words = np.zeros((len(inputs), len(self.lowest_bits)), np.uint64)
        for column, start, mask in zip(inputs.T, self.starts[:-1], self.masks, strict=True):
            words[:, start >> 6] |= column.astype(np.uint64) << word(start & 63) & mask
        return words

    def inputs_of(self, situations: Words) -> NDArray[Any]:
        words, shifts = np.divmod(self.starts[:-1], 64)
        return np.array((situations[:, words] & self.masks) >> shifts.astype(np.uint64), np.uint8)

    def matcher(self, rows: NDArray[np.intp]) -> Callable[[NDArray[Any]], NDArray[np.bool_]]:
        return self.space.matcher(self.read(rows).astype(str).tolist())

    def write(self, conditions: Sequence[str]) -> None:
        cubes = as_cubes(conditions, self.alleles)
        self.care[: len(cubes)] = self.situations((cubes != ANY) * np.uint8(255))
        self.value[: len(cubes)] = self.situations((cubes != ANY) * cubes)

    def read(self, rows: NDArray[np.intp]) -> NDArray[np.bytes_]:
        specific, values = self.inputs_of(self.care[rows]), self.inputs_of(self.value[rows])
        cubes = np.where(specific, values, ANY).astype(np.uint8)
        return np.array(as_conditions(cubes), f"S{self.alleles}")

    def match(self, situation: Words, live: Words, into: Words) -> None:
        rejects = self.rejects
        for w in range(0, len(into), BLOCK_WORDS):
            rejecting = load(rejects[situation[0] & word(15)], w)
            for group in range(1, len(rejects) >> 4):
                seen = situation[group >> 4] >> word(4 * group & 63) & word(15)
                row = rejects[word(16 * group) + seen]
                rejecting = union(rejecting, load(row, w))
                if w > 4 * BLOCK_WORDS:  # the CPU's own prefetcher cannot follow so many long rows
                    prefetch(row, w + 2 * BLOCK_WORDS)
                    prefetch(row, w + 2 * BLOCK_WORDS + BLOCK_WORDS // 2)
            store(into, w, without(load(live, w), rejecting))

    def reindex(self, slot: int, source: int) -> None:
        """Only the groups of four bits in which the old and the new condition differ are seen."""
        care, value, column, bit = self.care, self.value, slot >> 6, ONE << word(slot & 63)
        for w in range(len(care[slot])):
            differs = (care[slot][w] ^ care[source][w]) | (value[slot][w] ^ value[source][w])
            while differs:
                shift = word(lowest_one(differs) & 60)
                differs &= ~(word(15) << shift)
                changed = _rejected(care[slot][w], value[slot][w], shift)
                changed ^= _rejected(care[source][w], value[source][w], shift)
                while changed:
                    self.rejects[256 * w + 4 * signed(shift) + lowest_one(changed)][column] ^= bit
                    changed &= changed - ONE

    def copy(self, row: int, table: Self, source: int) -> int:
        order = 0
        for w in range(len(self.care[row])):
            self.care[row][w], self.value[row][w] = table.care[source][w], table.value[source][w]
            order += count_ones(self.care[row][w] & self.lowest_bits[w])
        return order

    def hash(self, row: int, seed: int) -> Word:
        mixed = word(seed)
        for w in range(len(self.care[row])):
            mixed = (mixed + self.care[row][w]) * _MIXERS[0]
            mixed = ((mixed ^ (mixed >> word(32))) + self.value[row][w]) * _MIXERS[1]
            mixed ^= mixed >> word(32)
        return mixed

    def equals(self, row: int, table: Self, other: int) -> bool:
        differs = ZERO
        for w in range(len(self.care[row])):
            differs |= self.care[row][w] ^ table.care[other][w]
            differs |= self.value[row][w] ^ table.value[other][w]
        return bool(differs == ZERO)

    def contains(self, general: int, specific: int) -> bool:
        outside = ZERO
        for w in range(len(self.care[general])):
            differs = ~self.care[specific][w] | (self.value[general][w] ^ self.value[specific][w])
            outside |= self.care[general][w] & differs
        return bool(outside == ZERO)

    def fingerprint(self, table: Self, row: int) -> Word:
        """A hash of the set of inputs that the condition matches."""
        mixed = ZERO
        for w in range(len(self.inputs_with[0])):
            mixed = mixed * _MIXERS[0] + _inputs_matched(self, table, row, w)
        return mixed

    def same_rule(self, target: int, table: Self, row: int, fingerprint: Word) -> bool:
        """Two conditions are one rule if they match the same inputs."""
        if self.fingerprints[target] == ZERO:  # threads that race here all write the same value
            self.fingerprints[target] = self.fingerprint(self, target)
        if self.fingerprints[target] != fingerprint:
            return False
        for w in range(len(self.inputs_with[0])):
            if _inputs_matched(self, self, target, w) != _inputs_matched(self, table, row, w):
                return False
        return True

    def clear(self, row: int) -> None:
        for w in range(len(self.care[row])):
            self.care[row][w] = self.value[row][w] = ZERO

    def specialise(
        self, row: int, situation: Words, p_wildcard: float, generator: Record, settings: Settings
    ) -> None:
        for position in range(self.alleles):
            if uniform(generator) >= p_wildcard:
                w, field = self.starts[position] >> 6, self.masks[position]
                self.value[row][w] |= situation[w] & field & ~self.care[row][w]
                self.care[row][w] |= field

    def mutate(
        self,
        row: int,
        position: int,
        situation: Words,
        niche: bool,
        generator: Record,
        settings: Settings,
    ) -> None:
        """Between # and the situation's value, or else to any other symbol."""
        old = self.allele(row, position)
        if niche:
            new = self.input_value(situation, position) if old == WILDCARD else WILDCARD
        else:
            new = below(generator, self.levels[position])
            if old != WILDCARD:
                new = WILDCARD if new == self.levels[position] - 1 else new + (new >= old)
        _set_allele(self, row, position, new)

    def swap_between(self, a: int, b: int, start: int, stop: int) -> None:
        for w in range(len(self.care[a])):
            _swap(self, a, b, w, _before(self.starts[start], w) ^ _before(self.starts[stop], w))

    def swap_at_random(self, a: int, b: int, generator: Record) -> None:
        for w in range(len(self.care[a])):
            # A field is swapped as a whole, so its lowest bit is spread over the rest of it.
            swapped = random_word(generator) & self.lowest_bits[w]
            for _ in range(self.widest - 1):
                swapped |= swapped << ONE & ~self.lowest_bits[w]
            _swap(self, a, b, w, swapped)

    def allele(self, row: int, index: int) -> int:
        value = self.input_value(self.value[row], index)
        return value if self.input_value(self.care[row], index) else WILDCARD

    def set_alleles(self, row: int, alleles: Any, before: Any) -> bool:
        valid = True
        for index in range(self.alleles):
            if alleles[index] != before[index]:
                _set_allele(self, row, index, alleles[index])
                valid &= WILDCARD <= alleles[index] < self.levels[index]
        return valid

    def input_value(self, situation: Words, position: int) -> int:
        start = self.starts[position]
        return signed((situation[start >> 6] & self.masks[position]) >> word(start & 63))

    def set_input(self, situation: Words, position: int, value: float) -> None:
        start, field = self.starts[position], self.masks[position]
        situation[start >> 6] = situation[start >> 6] & ~field | word(value) << word(start & 63)

    def covers(self, row: int, situation: Words) -> bool:
        differs = ZERO
        for w in range(len(situation)):
            differs |= self.care[row][w] & (self.value[row][w] ^ situation[w])
        return bool(differs == ZERO)


@lru_cache(maxsize=32)
def _fields(levels: tuple[int, ...]) -> dict[str, Any]:
    """The members of `Ternary` that say where each attribute's field is."""
    starts, masks, bit = [], [], 0
    for level in levels:
        width = max(1, (level - 1).bit_length())
        bit += -bit % 64 if bit % 64 + width > 64 else 0
        starts.append(bit)
        masks.append((1 << width) - 1 << bit % 64)
        bit += width
    lowest = sum(1 << start for start in starts).to_bytes(-(-bit // 64) * 8, "little")
    return {
        "alleles": len(levels),
        "max_order": len(levels),
        "levels": np.array(levels),
        "starts": np.array([*starts, bit]),
        "masks": np.array(masks, np.uint64),
        "lowest_bits": np.frombuffer(lowest, "<u8").astype(np.uint64),
        "widest": max(mask.bit_count() for mask in masks),
    }


@inlined
def _rejected(care: Word, value: Word, shift: Word) -> Word:
    """Bit v is set if the condition's four bits at `shift` reject the value v."""
    rejected = ZERO
    for bit, ones in ((0, 0xAAAA), (1, 0xCCCC), (2, 0xF0F0), (3, 0xFF00)):
        at = shift + word(bit)
        rejected |= (word(ones) ^ word(0xFFFF) * (value >> at & ONE)) * (care >> at & ONE)
    return rejected


@compiled
def _inputs_matched(targets: Ternary, table: Ternary, row: int, column: int) -> Word:
    """Word `column` of the bitset of the inputs that a table's row matches."""
    matched = targets.inputs_with[0][column] | targets.inputs_with[1][column]
    for w in range(len(table.care[row])):
        cared = table.care[row][w]
        while cared:
            bit = lowest_one(cared)
            value = signed(table.value[row][w] >> word(bit) & ONE)
            matched &= targets.inputs_with[128 * w + 2 * bit + value][column]
            cared &= cared - ONE
    return matched


@inlined
def _set_allele(table: Ternary, row: int, index: int, allele: int) -> None:
    start, field = table.starts[index], table.masks[index]
    w, cared = start >> 6, field & (ZERO if allele == WILDCARD else ALL)
    table.care[row][w] = table.care[row][w] & ~field | cared
    table.value[row][w] = table.value[row][w] & ~field | word(allele) << word(start & 63) & cared


@inlined
def _swap(table: Ternary, a: int, b: int, w: int, swapped: Word) -> None:
    care, value = table.care, table.value
    cares, values = (care[a][w] ^ care[b][w]) & swapped, (value[a][w] ^ value[b][w]) & swapped
    care[a][w], value[a][w] = care[a][w] ^ cares, value[a][w] ^ values
    care[b][w], value[b][w] = care[b][w] ^ cares, value[b][w] ^ values


@inlined
def _before(cut: int, w: int) -> Word:
    """The bits of word `w` that lie before bit `cut`."""
    inside = cut - 64 * w
    return ALL if inside >= 64 else (ONE << word(max(inside, 0))) - ONE
