"""Few rules for some rows, by diving with column generation.

The linear relaxation over a pool of rules gives each row a price, and new rules are bred to collect
high prices. The rules that the relaxation is surest of are fixed, and so on with the rows left.
"""

import numpy as np

from xcs_theory.conditions.ternary import Cubes
from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.anytime.growth import Breeder
from xcs_theory.rulesets.candidates.matching import Rules, as_words
from xcs_theory.rulesets.candidates.sets import Flags, Indices, Sets
from xcs_theory.rulesets.minimiser.bounds import approximate
from xcs_theory.rulesets.minimiser.heuristics import greedy

# For each rule that the relaxation needs, so many are bred in a round, and so many are kept.
_BRED, _KEPT = 6, 15
_FEWEST_BRED, _FEWEST_KEPT = 100, 200
_GRADIENT_STEPS = 60
# In a cover, a rule waits for the next round if those fixed before it have taken much of its use.
_STILL_NEW = 0.7


class Dive:
    """Finds rules for the `free` rows that match none of the `barred`, and updates the `prices`.

    The pool's sets number only the rows that are left. Each of those is also a rule by itself, so
    there is always a solution.
    """

    def __init__(
        self, breeder: Breeder, overlap: bool, free: Flags, barred: Flags, prices: Floats
    ) -> None:
        self._breeder, self._overlap, self._prices = breeder, overlap, prices
        self._free, self._barred, self._rows = free.copy(), barred.copy(), np.flatnonzero(free)
        self._keys = breeder.random.integers(2**63, size=len(self._rows), dtype=np.uint64)
        none = self._rows[:0]
        self._pool = Rules(breeder.index.inputs[none], Sets(len(self._rows), none, none))
        # The relaxation's share of each rule of the pool, and of each row's own.
        self._shares, self._alone = np.zeros(0), np.zeros(len(self._rows))

    def run(self, known: Rules, rounds: int, part: float) -> tuple[Cubes, Cubes]:
        """The solution, and the pool as it was when the first rule was fixed. That is after
        `rounds` of breeding from the `known` rules. Each later round fixes a `part` of the rest."""
        self._add(known)
        self._relax()
        for _ in range(rounds):
            self._breed()
        pool, chosen = self._pool.cubes, [self._fix(part)]
        while len(self._rows):
            self._breed()
            chosen.append(self._fix(part))
        return np.vstack(chosen), pool

    def _add(self, rules: Rules) -> None:
        names, sets = rules.sets.within(self._free, trim=self._overlap)
        pool = self._pool + Rules(rules.cubes[names], sets)
        keys = pool.sets.over_sets(np.add, self._keys)
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        self._pool = pool.take(firsts)
        shares = np.bincount(places[: len(self._shares)], self._shares, len(firsts))
        self._shares = shares.astype(float)

    def _sets(self) -> Sets:
        count = len(self._rows)
        singles = Sets(count, np.ones(count, dtype=np.intp), np.arange(count))
        return Sets.joined([self._pool.sets, singles])

    def _cubes(self, names: Indices) -> Cubes:
        """Those of the `_sets`, in rising order of their names."""
        pooled, single = np.split(np.sort(names), [np.count_nonzero(names < len(self._pool))])
        rows = self._rows[single - len(self._pool)]
        return np.vstack([self._pool.cubes[pooled], self._breeder.index.inputs[rows]])

    def _breed(self) -> None:
        breeder, barred = self._breeder, self._barred
        if breeder.deadline.passed():
            return
        odds = np.append(self._shares + 0.02, self._alone + 0.1 / len(self._alone))
        count = max(int(_BRED * odds.sum()), _FEWEST_BRED)
        names = np.sort(breeder.random.choice(len(odds), count, p=odds / odds.sum()))
        parents, free = self._cubes(names), as_words(self._free)
        prices = self._prices * self._free
        worth = prices.clip(min=1e-3 * np.abs(prices).max() + 1e-9) * self._free
        bred = []
        for batch in breeder.batches(self._sets().sizes[names]):
            cubes = breeder.narrowed(breeder.loosened(parents[batch]), worth, barred)
            cubes = breeder.widened(cubes, barred)
            if not self._overlap:
                # In a partition a row's price may be below 0, and a rule better off without it.
                cubes = np.vstack([cubes, breeder.narrowed(cubes, prices, barred)])
            bred.append(Rules(cubes, breeder.index.matched(cubes, free)))
        if bred:
            self._add(Rules.joined(bred))
            self._relax()

    def _relax(self) -> None:
        prices, needed = self._prices[self._rows], self._shares.sum() + self._alone.sum()
        if needed and len(self._pool) > (most := int(_KEPT * needed) + _FEWEST_KEPT):
            merit = self._pool.sets.over_sets(np.add, prices) + self._shares
            kept = np.argsort(-merit, kind="stable")[:most]
            self._pool, self._shares = self._pool.take(kept), self._shares[kept]
        sets, start = self._sets(), (np.append(self._shares, self._alone), prices)
        shares, self._prices[self._rows] = approximate(
            sets, self._overlap, _GRADIENT_STEPS, self._breeder.deadline, start
        )
        self._shares, self._alone = np.split(shares, [len(self._pool)])
        self._breeder.steps += _GRADIENT_STEPS * (3 * len(sets.members) + 10 * len(sets) + 30_000)

    def _fix(self, part: float) -> Cubes:
        sets, shares = self._sets(), np.append(self._shares, self._alone)
        left, taken = np.ones(sets.points, dtype=bool), []
        if self._breeder.deadline.passed():
            cubes, self._rows = self._cubes(greedy(sets, self._overlap, shares)), self._rows[:0]
            return cubes
        count = max(int(shares.sum() * part), int(np.count_nonzero(shares > 0.9)), 1)
        for name in np.lexsort((-sets.sizes, -shares * sets.sizes**0.3))[:count].tolist():
            if left[sets[name]].mean() >= (_STILL_NEW if self._overlap else 1):
                taken.append(name)
                left[sets[name]] = False
        cubes = self._cubes(np.array(taken))
        self._free[self._rows[~left]] = False
        self._barred[self._rows[~left]] = not self._overlap
        names, sets = self._pool.sets.within(left, trim=self._overlap)
        self._pool, self._shares = Rules(self._pool.cubes[names], sets), self._shares[names]
        self._rows, self._alone, self._keys = self._rows[left], self._alone[left], self._keys[left]
        return cubes
