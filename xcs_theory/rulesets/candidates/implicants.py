"""The cubes inside a tabulated Boolean function.

A cube is packed into one integer, its # positions above its value, so that numpy can sort it.
"""

from collections.abc import Sequence

import numpy as np

from xcs_theory.conditions.ternary import Cube
from xcs_theory.rulesets.candidates.sets import Flags, Indices, Sets
from xcs_theory.rulesets.effort import Budget, Deadline


class Truth:
    def __init__(self, values: Flags) -> None:
        self.values = values
        self.length = len(values).bit_length() - 1
        self.inputs = np.flatnonzero(values)
        self._all = len(values) - 1
        self._bits = [1 << bit for bit in range(self.length)]
        # For each input, the flips that stay inside. Any cube that holds it has its # among them.
        self._free = np.zeros_like(self.inputs)
        for bit in self._bits:
            self._free += bit * values[self.inputs ^ bit]

    def pack(self, cubes: Sequence[Cube]) -> Indices:
        return np.array([(care ^ self._all) << self.length | value for care, value in cubes])

    def unpack(self, packed: Indices) -> list[Cube]:
        return [Cube(key >> self.length ^ self._all, key & self._all) for key in packed.tolist()]

    def essential(self, packed: Indices) -> Flags:
        """Which of these implicants hold an input that no other prime holds."""
        reaches = np.sort(self._free << self.length | self.inputs & ~self._free)
        return _among(packed, reaches)

    def witnesses(self, deadline: Deadline) -> Flags:
        """Inputs of which no two share an implicant, so that each needs a rule of its own."""
        chosen = np.zeros(len(self.inputs), dtype=bool)
        near = np.zeros(len(self.values), dtype=bool)
        grid, sides = near.reshape((2,) * self.length), self._bits[::-1]
        order = np.argsort(np.bitwise_count(self._free), kind="stable")
        for first in range(0, len(order), 1024):
            if first and deadline.passed():
                break
            batch = order[first : first + 1024]
            for index in batch[~near[self.inputs[batch]]].tolist():
                at, free = int(self.inputs[index]), int(self._free[index])
                if not near[at]:
                    chosen[index] = True
                    grid[tuple(slice(None) if free & s else int(at & s > 0) for s in sides)] = True
        return chosen

    def implicants(self, budget: Budget) -> Indices:
        """Every implicant, sorted. The budget counts the inputs that they match."""
        packed = self.inputs
        for bit in self._bits:
            low = packed[packed & bit == 0]
            merged = low[_among(low | bit, packed)] | bit << self.length
            budget.spend(self.sizes(merged).sum())
            packed = np.concatenate([packed, merged])
        return packed

    def prime(self, implicants: Indices) -> Flags:
        """Which of all the implicants are prime."""
        prime = np.ones(len(implicants), dtype=bool)
        for bit in self._bits:
            specific = implicants >> self.length & bit == 0
            prime &= ~(specific & _among(implicants ^ bit, implicants))
        return prime

    def sizes(self, packed: Indices) -> Indices:
        sizes: Indices = 1 << np.bitwise_count(packed >> self.length).astype(np.intp)
        return sizes

    def sets(self, packed: Indices) -> Sets:
        """The inputs that each cube matches, as places in `inputs`."""
        sizes, places = self.sizes(packed), self.values.cumsum() - 1
        sets = Sets(len(self.inputs), sizes, np.empty(sizes.sum(), dtype=np.intp))
        for size in np.unique(sizes).tolist():
            group = np.flatnonzero(sizes == size)
            free, matched = packed[group, None] >> self.length, packed[group, None] & self._all
            while matched.shape[1] < size:
                lowest = free & -free
                free, matched = free ^ lowest, np.hstack([matched, matched | lowest])
            sets.members[sets.starts[group, None] + np.arange(size)] = places[matched]
        return sets


def _among(keys: Indices, ordered: Indices) -> Flags:
    found: Flags = ordered.take(np.searchsorted(ordered, keys), mode="clip") == keys
    return found
