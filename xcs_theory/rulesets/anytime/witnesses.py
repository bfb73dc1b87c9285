"""A lower bound: inputs of which no two can share a rule, so that each needs its own.

Two inputs can share a rule unless the tightest condition around them matches an input that the rule
must not. Finding many is an independent-set problem, which a tabu search serves.
"""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from xcs_theory.rulesets.candidates.matching import Words
from xcs_theory.rulesets.candidates.sets import Flags, Indices
from xcs_theory.rulesets.effort import Deadline

_MAX_POINTS = 20_000
# Leaving comparisons out can only weaken the bound.
_COMPARISONS_A_POINT = 4_000_000
_STEPS_A_MOVE, _TABU_MOVES, _SHAKE_CHANCE = 20_000, 7, 0.005


class IndependentSet(ABC):
    """The `best` points found of which no two can share a rule, among `points` in all."""

    def __init__(self, points: int) -> None:
        self._known: dict[int, NDArray[np.uint8]] = {}
        self._chosen: set[int] = set()
        # For each point, how many chosen ones may share a rule with it, and their numbers' sum.
        self._near, self._sums, self._barred_until = np.zeros((3, points), dtype=np.int32)
        self._random, self._moves, self._steps = np.random.default_rng(0), 0, 0.0
        self.best = [0] if points else []

    @property
    def count(self) -> int:
        return len(self.best)

    @abstractmethod
    def _sharing(self, point: int) -> Flags:
        """The points that may share a rule with this one. It takes its cost from `_steps`."""

    def search(self, steps: float, enough: int, deadline: Deadline) -> None:
        """Look for more, until there are `enough`. A step is about one operation on a word."""
        self._steps += steps
        while self._steps > 0 and self.count < min(enough, len(self._near)):
            if deadline.passed():
                return
            self._move()
            if len(self._chosen) > self.count:
                self.best = sorted(self._chosen)

    def _move(self) -> None:
        self._moves += 1
        self._steps -= _STEPS_A_MOVE + 5 * len(self._near)
        if self._near[point := int(self._near.argmin())]:
            swaps = np.flatnonzero((self._near == 1) & (self._barred_until < self._moves))
            if len(swaps) and self._random.random() > _SHAKE_CHANCE:
                point = int(swaps[self._random.integers(len(swaps))])
                rivals = [int(self._sums[point])]
            else:
                point = int(self._random.integers(len(self._near)))
                byte, bit = divmod(point, 8)
                rivals = [other for other in self._chosen if self._known[other][byte] << bit & 128]
            for rival in rivals:
                self._change(rival, -1)
                self._barred_until[rival] = self._moves + _TABU_MOVES
        self._change(point, 1)
        self._barred_until[point] = np.iinfo(np.int32).max

    def _change(self, point: int, sign: int) -> None:
        if point not in self._known:
            self._known[point] = np.packbits(self._sharing(point))
        sharing = np.unpackbits(self._known[point], count=len(self._near)) * np.int32(sign)
        self._near += sharing
        self._sums += sharing * np.int32(point)
        self._chosen ^= {point}


class Witnesses(IndependentSet):
    """`count` of the `points`, the likeliest first, need a rule each if a rule may match only
    the rows that are `allowed`. `literals` has those of every row."""

    def __init__(self, literals: Words, points: Indices, allowed: Indices) -> None:
        self._held = literals[points[:_MAX_POINTS]]
        self._literals, self._allowed = literals, allowed
        super().__init__(len(self._held))

    def _sharing(self, point: int) -> Flags:
        """The nearest other rows rule most points out."""
        around = self._held & self._held[point]
        distances = np.bitwise_count(self._held[point] & ~self._literals).sum(axis=1, dtype="u2")
        distances[self._allowed] = 0
        nearest = distances.argsort(kind="stable")[len(self._allowed) :]
        live, first, spent = np.arange(len(around)), 0, 0
        while first < len(nearest) and len(live) > 1 and spent < _COMPARISONS_A_POINT:
            absent = ~self._literals[nearest[first : (first := 2 * first + 16)]]
            missed = np.zeros((len(absent), len(live)), dtype=bool)
            for held_word, absent_word in zip(around[live].T, absent.T, strict=True):
                missed |= absent_word[:, None] & held_word != 0
            spent += len(live) * absent.size
            live = live[missed.all(axis=0)]
        self._steps -= spent + 10 * self._literals.size + 5 * _STEPS_A_MOVE
        return np.bincount(live, minlength=len(around)) > 0
