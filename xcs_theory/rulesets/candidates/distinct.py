"""The distinct rules of a table: the sets of occurring inputs that some condition matches."""

from contextlib import suppress
from functools import reduce
from operator import or_

import numpy as np

from xcs_theory.conditions import SYMBOLS
from xcs_theory.problems.table import Table
from xcs_theory.rulesets.candidates.matching import Words, as_words
from xcs_theory.rulesets.candidates.rows import Rows
from xcs_theory.rulesets.candidates.sets import Flags, Indices, Sets
from xcs_theory.rulesets.effort import OUT_OF_TIME, Budget, Deadline, ExhaustedError

_STEPS_A_SPELLING = 20_000
_STEPS_FOR_ALL_SPELLINGS = 2_000_000


def distinct_rules(rows: Rows, budget: Budget) -> tuple[Sets, Words]:
    """Each matched set once, and the literals that all its inputs agree on.

    This is Kuznetsov's Close-by-One, a position at a time: split every set found so far, and keep
    a part unless it agrees on a new earlier position, in which case it has been found already.
    """
    count, literals = len(rows), rows.literals
    sets = Sets(count, np.array([count]), np.arange(count))
    agreed = sets.over_sets(np.bitwise_and, literals)
    places = np.arange(len(rows.levels)).repeat(rows.levels)
    for position, level in enumerate(rows.levels):
        here, earlier = as_words(places == position), as_words(places < position)
        mixed = np.flatnonzero(~(agreed & here).any(axis=1))
        if not len(mixed):
            continue
        parents = sets.take(mixed)
        values = rows.inputs[:, position][parents.members]
        found = [(sets.sizes, sets.members, agreed)]
        for value in range(level):
            sizes = np.add.reduceat(holds := values == value, parents.starts)
            parts = Sets(count, sizes[sizes > 0], parents.members[holds])
            shared = parts.over_sets(np.bitwise_and, literals)
            new = ~((shared ^ agreed[mixed[sizes > 0]]) & earlier).any(axis=1)
            budget.spend(int(parts.sizes[new].sum()) * literals.shape[1] + len(parts.members) / 50)
            found.append((parts.sizes[new], parts.members[new.repeat(parts.sizes)], shared[new]))
        sizes, members, agreed = map(np.concatenate, zip(*found, strict=True))
        sets = Sets(count, sizes, members)
    return sets, agreed


def maximal_among(sets: Sets, agreed: Words, deadline: Deadline) -> Flags:
    """The sets that lie inside no other. A set lies inside those whose literals it all has."""
    maximal = np.zeros(len(sets), dtype=bool)
    order = np.argsort(-sets.sizes, kind="stable")
    while len(order) and sets.sizes[order[0]] > 1:
        if deadline.passed():
            raise ExhaustedError(OUT_OF_TIME)
        maximal[order[0]] = True
        widest = agreed[order[0]]
        order = order[(agreed[order] & widest != widest).any(axis=1)]
    maximal[order] = True
    return maximal


class Speller:
    """Writes a matched set as the condition with the most # that matches just those inputs."""

    def __init__(self, table: Table) -> None:
        self._inputs, self._holding = table.inputs, table.rows_holding
        self._all = (1 << table.count) - 1
        self._steps: float = _STEPS_FOR_ALL_SPELLINGS

    def __call__(self, rows: Indices) -> str:
        matched = self._inputs[rows]
        first = matched[0].tolist()
        excludes = {
            position: self._all ^ self._holding[position][first[position]]
            for position in np.flatnonzero((matched == matched[0]).all(axis=0)).tolist()
        }
        kept = self._fewest(excludes)
        return "".join(SYMBOLS[value] if at in kept else "#" for at, value in enumerate(first))

    def _fewest(self, excludes: dict[int, int]) -> set[int]:
        """The fewest positions that exclude what all do; if that costs too much, no spare one."""
        outside = reduce(or_, excludes.values(), 0)
        best, left = [], outside
        while left:
            best.append(max(excludes, key=lambda position: (excludes[position] & left).bit_count()))
            left &= ~excludes[best[-1]]
        for position in list(best):
            if reduce(or_, (excludes[other] for other in best if other != position), 0) == outside:
                best.remove(position)
        budget = Budget(allowed := min(self._steps, _STEPS_A_SPELLING), "too many steps")

        def search(left: int, options: list[int], most: int) -> list[int] | None:
            if not left:
                return []
            budget.spend(len(options) * (1 + len(self._inputs) // 2000))
            gains = [(excludes[position] & left).bit_count() for position in options]
            if most * max(gains, default=0) < left.bit_count():
                return None
            row, options = left & -left, [p for p, g in zip(options, gains, strict=True) if g]
            for position in [p for p in options if excludes[p] & row]:
                options.remove(position)
                if (rest := search(left & ~excludes[position], options, most - 1)) is not None:
                    return [position, *rest]
            return None

        with suppress(ExhaustedError):
            while len(best) > 1 and (fewer := search(outside, list(excludes), len(best) - 1)):
                best = fewer
        self._steps -= allowed - budget.steps
        return set(best)
