"""The distinct rules of a table: the sets of occurring inputs that some condition matches."""

import math
from contextlib import suppress
from functools import cached_property, reduce
from operator import or_

import numpy as np

from xcs_theory.conditions import SYMBOLS
from xcs_theory.conditions.ternary import RowBitsets
from xcs_theory.problems.table import Table
from xcs_theory.rulesets.candidates.matching import as_words
from xcs_theory.rulesets.candidates.rows import Rows
from xcs_theory.rulesets.candidates.sets import Flags, Indices, Sets
from xcs_theory.rulesets.effort import OUT_OF_TIME, Budget, Deadline, ExhaustedError

# A forecast counts some of the rules of a few rows, and must pass the limit by a margin.
_FORECASTS, _MARGIN, _MAX_FORECAST = 16, 1.5, 70_000
_CELLS_A_BATCH = 2**21
_STEPS_A_SPELLING = 20_000
_STEPS_FOR_ALL_SPELLINGS = 2_000_000


def distinct_rules(rows: Rows, budget: Budget) -> Sets:
    """Each matched set once.

    This is Kuznetsov's Close-by-One, a position at a time: split every set found so far, and keep
    a part unless it agrees on a new earlier literal, in which case it has been found already.
    """
    count, literals = len(rows), rows.literals
    budget.spend(math.inf if _far_too_many(rows, budget.steps / (literals.size or 1)) else 0)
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
    return sets


def _far_too_many(rows: Rows, room: float) -> bool:
    """Whether a row lies in more than `room` distinct rules, on average. No clock decides this."""
    # Over bits, each other row differs from a row in its own way, and so makes a rule with it.
    known = 1 << len(rows.levels) if rows.full else len(rows) if max(rows.levels) == 2 else 1
    if known - 1 > room:
        return True
    if rows.full or _MARGIN * room > min(_MAX_FORECAST, 2 ** len(rows.levels)):
        return False
    random, literals, counts = np.random.default_rng(0), rows.literals, []
    keys = random.integers(2**63, size=literals.shape[1], dtype=np.uint64) * 2 + 1
    for row in random.integers(len(rows), size=_FORECASTS):
        # What the row has in common with one to three others is a rule that matches it.
        others = literals[random.integers(len(rows), size=(3, int(3 * room) + 1))]
        shared = np.bitwise_and.accumulate(others & literals[row])
        counts.append(np.count_nonzero(np.diff(np.sort(shared @ keys, axis=None))))
        if np.mean(counts) < room / 2:
            return False
    return bool(np.mean(counts) > _MARGIN * room)


def maximal_among(sets: Sets, deadline: Deadline) -> Flags:
    """The sets that lie inside no other, found from the largest down."""
    maximal = np.zeros(len(sets), dtype=bool)
    order = np.argsort(-sets.sizes, kind="stable")
    # For each point, the maximal sets so far that hold it, as bits. Words are added as they fill.
    holders, count = np.zeros((sets.points, 1), dtype=np.uint64), 0
    for alike in np.split(order, np.flatnonzero(np.diff(sets.sizes[order])) + 1):
        step = _CELLS_A_BATCH // (holders.shape[1] * sets.sizes[alike[0]]) + 1
        for batch in np.split(alike, range(step, len(alike), step)):
            if deadline.passed():
                raise ExhaustedError(OUT_OF_TIME)
            members = sets.take(batch).members.reshape(len(batch), -1)
            maximal[batch] = ~np.bitwise_and.reduce(holders[members.T]).any(axis=1)
        new = sets.take(alike[maximal[alike]])
        numbers, count = count + new.owners(), count + len(new)
        if count >> 6 >= holders.shape[1]:
            holders = np.pad(holders, ((0, 0), (0, (count >> 6) + 1 - holders.shape[1])))
        np.bitwise_or.at(
            holders, (new.members, numbers >> 6), 1 << (numbers & 63).astype(np.uint64)
        )
    return maximal


class ShortestCondition:
    """Writes a matched set as the condition with the most # that matches just those inputs."""

    def __init__(self, table: Table) -> None:
        self._table, self._inputs = table, table.inputs
        self._all = (1 << table.count) - 1
        self._steps: float = _STEPS_FOR_ALL_SPELLINGS

    @cached_property
    def _holding(self) -> list[list[int]]:
        return RowBitsets(self._inputs, self._table.levels).holding

    def __call__(self, rows: Indices, deadline: Deadline, exactly: bool = True) -> str:
        """Unless `exactly` and in time, it has no spare literal, but may not have the fewest."""
        matched = self._inputs[rows]
        first = matched[0].tolist()
        excludes = {
            position: self._all ^ self._holding[position][first[position]]
            for position in np.flatnonzero((matched == matched[0]).all(axis=0)).tolist()
        }
        kept = self._fewest(excludes, deadline, exactly)
        return "".join(SYMBOLS[value] if at in kept else "#" for at, value in enumerate(first))

    def _fewest(self, excludes: dict[int, int], deadline: Deadline, exactly: bool) -> set[int]:
        """The fewest positions that exclude what all do; if that costs too much, no spare one."""
        outside = reduce(or_, excludes.values(), 0)
        best, left = [], outside
        while left:
            best.append(max(excludes, key=lambda position: (excludes[position] & left).bit_count()))
            left &= ~excludes[best[-1]]
        for position in list(best):
            if reduce(or_, (excludes[other] for other in best if other != position), 0) == outside:
                best.remove(position)
        budget = Budget(
            allowed := min(self._steps, _STEPS_A_SPELLING) * exactly,
            "the search would take too many steps",
            deadline,
        )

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
