"""Inputs and conditions as words: each attribute is a field of bits, cared for as a whole."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_sim.kernel.state import Words
from xcs_theory.conditions import SYMBOLS

_CHARACTERS = np.frombuffer(SYMBOLS.encode(), np.uint8)


class Encoding:
    """For attributes with `levels` values each. No field crosses from one word to the next."""

    def __init__(self, levels: Sequence[int]) -> None:
        starts, masks, bit = [], [], 0
        for level in levels:
            width = max(1, (level - 1).bit_length())
            bit += -bit % 64 if bit % 64 + width > 64 else 0
            starts.append(bit)
            masks.append((1 << width) - 1 << bit % 64)
            bit += width
        self.levels, self.starts = np.array(levels), np.array([*starts, bit])
        self.masks, self.words = np.array(masks, np.uint64), -(-bit // 64)
        self._shifts = (self.starts[:-1] % 64).astype(np.uint64)

    @property
    def members(self) -> dict[str, Any]:
        """What the kernel's settings hold of it. `firsts` has the lowest bit of each field."""
        return {
            "levels": self.levels,
            "starts": self.starts,
            "masks": self.masks,
            "firsts": self.pack(np.ones((1, len(self.levels)), np.uint8))[0],
            "widest": int(np.bitwise_count(self.masks).max()),
        }

    def pack(self, inputs: NDArray[np.uint8]) -> Words:
        """Rows of value numbers to rows of words. Bits that a field has no room for are dropped."""
        words = np.zeros((len(inputs), self.words), np.uint64)
        for column, start, shift, mask in zip(
            inputs.T, self.starts[:-1], self._shifts, self.masks, strict=True
        ):
            words[:, start >> 6] |= column.astype(np.uint64) << shift & mask
        return words

    def _unpack(self, words: Words) -> Words:
        return np.asarray((words[:, self.starts[:-1] >> 6] & self.masks) >> self._shifts)

    def pack_conditions(self, conditions: Sequence[str]) -> tuple[Words, Words]:
        values = value_numbers(conditions, len(self.levels))
        specific = values >= 0
        return self.pack(specific * np.uint8(255)), self.pack((values * specific).astype(np.uint8))

    def unpack_conditions(self, care: Words, value: Words) -> list[str]:
        symbols = np.where(self._unpack(care), _CHARACTERS[self._unpack(value)], np.uint8(ord("#")))
        rows = np.ascontiguousarray(symbols).view(f"S{len(self.levels)}")
        conditions: list[str] = rows.ravel().astype(str).tolist()
        return conditions


def value_numbers(conditions: Sequence[str], length: int) -> NDArray[np.int8]:
    """Shape (conditions, length), with -1 for #."""
    numbers = np.full(256, -1, np.int8)
    numbers[_CHARACTERS] = range(len(SYMBOLS))
    return numbers[np.frombuffer("".join(conditions).encode(), np.uint8).reshape(-1, length)]
