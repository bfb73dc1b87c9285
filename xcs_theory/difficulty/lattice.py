"""Every condition of a short Boolean function at once, and what each input meets among them.

An array over conditions has an axis a position, indexed by 0, 1 and 2 for #. An array over inputs
is flat, with input 0 first.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats

MAX_LATTICE_LENGTH = 12


def over_conditions(grid: NDArray[Any], combine: np.ufunc = np.add) -> NDArray[Any]:
    """From an axis of values a position, each condition's inputs' values, combined."""
    for axis in range(grid.ndim):
        grid = np.concatenate([grid, combine.reduce(grid, axis, grid.dtype, keepdims=True)], axis)
    return grid


def over_inputs(values: NDArray[Any], combine: np.ufunc = np.add) -> Floats:
    """For each input, the values of the conditions that match it, combined."""
    for axis in range(values.ndim):
        values = combine(*np.split(values, [2], axis))
    return values.ravel().astype(float)


class Lattice:
    def __init__(self, outputs: NDArray[np.bool_]) -> None:
        self.outputs, self.length = outputs, len(outputs).bit_length() - 1
        self._shape = (2,) * self.length
        self.sizes = over_conditions(np.ones(self._shape))
        self.ones = over_conditions(outputs.reshape(self._shape).astype(float)) / self.sizes
        self.accurate = (self.ones == 0) | (self.ones == 1)

    @classmethod
    def of(cls, problem: Problem) -> "Lattice | None":
        """None unless the problem is short, and every input pays one of two actions more, by the
        same two payoffs, with inputs of bits that are drawn evenly and no noise."""
        if problem.noisy or problem.weighted or not problem.inputs.binary:
            return None
        if problem.length > MAX_LATTICE_LENGTH or problem.actions != 2 or problem.dont_cares:
            return None
        first, second = problem.table.payoffs.T
        if len(problem.payoff_levels) != 2 or (first == second).any():
            return None
        return cls(second > first)

    @cached_property
    def niche(self) -> Floats:
        """2^order of each input's most general accurate rule: one over the share it matches."""
        return len(self.outputs) / over_inputs(self.sizes * self.accurate, np.maximum)

    @cached_property
    def shared_niche(self) -> Floats:
        """The same, when maximally general rules that overlap divide each input between them, in
        proportion to their sizes. Without overlap it equals `niche`."""
        general = self.accurate.copy()
        for axis in range(self.length):
            np.moveaxis(general, axis, 0)[:2] &= ~np.moveaxis(self.accurate, axis, 0)[2]
        claims = self.sizes * general
        owned = claims * over_conditions(1 / over_inputs(claims).reshape(self._shape))
        return len(self.outputs) / over_inputs(owned, np.maximum)

    @cached_property
    def rarity(self) -> Floats:
        """One over the least share that an input's own class has in any condition matching it."""
        least = [over_inputs(share, np.minimum) for share in (self.ones, 1 - self.ones)]
        return 1 / np.where(self.outputs, *least)

    @cached_property
    def flips(self) -> NDArray[np.bool_]:
        """Shape (length, inputs): whether changing that bit of that input changes the output."""
        inputs = np.arange(len(self.outputs))
        flips: NDArray[np.bool_] = (
            self.outputs != self.outputs[inputs ^ 1 << np.arange(self.length)[:, None]]
        )
        return flips

    def chances(self, specificity: float) -> Floats:
        """Each condition's chance of being made from an input that it matches, as covering does."""
        wild = np.log2(self.sizes)
        chances: Floats = specificity ** (self.length - wild) * (1 - specificity) ** wild
        return chances

    def streaks(self, specificity: float, updates: int) -> tuple[Floats, Floats]:
        """For each input, the chances that a condition made from it meets, on `updates` random
        inputs in a row, only that input's class; and only the other class."""
        chances = self.chances(specificity)
        ones, zeros = (over_inputs(chances * s**updates) for s in (self.ones, 1 - self.ones))
        return np.where(self.outputs, ones, zeros), np.where(self.outputs, zeros, ones)
