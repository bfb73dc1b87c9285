"""From any valid rules to fewer: free some neighbouring rules, and solve their rows again.

The classes take turns by steps and every choice is seeded. So the clock only says where the search
stops, and an answer that meets its bound is the same on every machine.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from xcs_theory.conditions.ternary import ANY
from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.anytime.diving import Dive
from xcs_theory.rulesets.anytime.growth import Breeder
from xcs_theory.rulesets.anytime.witnesses import Witnesses
from xcs_theory.rulesets.candidates.matching import Rules
from xcs_theory.rulesets.candidates.rows import Rows
from xcs_theory.rulesets.candidates.sets import Flags, Indices
from xcs_theory.rulesets.effort import Deadline
from xcs_theory.rulesets.minimiser.heuristics import irredundant

# A pass frees up to so many rules, and fewer in a long table, where each costs more to breed.
_FEWEST_FREED, _MOST_FREED, _FREED_BY_ROWS = 12, 1500, 15_000_000
_SHARES_FREED = (1, 0.5, 0.5, 0.25, 0.25)
_FIRST_WITNESS_STEPS = 2e7
# Passes in a row with no gain, after which a search that is not `patient` gives a class up.
_FEW_FAILURES = 1

# For a class's rows: those that need one of its rules, and those that such a rule may match.
Needs = Callable[[Indices], tuple[Indices, Indices]]


@dataclass(frozen=True)
class Search:
    """Without `needs` there is no bound to work on. Unless `patient`, it stops when gains do."""

    rows: Rows
    overlap: bool
    deadline: Deadline
    patient: bool
    needs: Needs | None = lambda rows: (rows, rows)

    def improve(self, start: Rules, labels: Floats, bound: int) -> tuple[Rules, int]:
        """Rules that each keep to one of the rows' `labels`, as those of `start` do, and a lower
        bound on their number that is at least `bound`."""
        _, places, counts = np.unique(labels[start.firsts], return_inverse=True, return_counts=True)
        settled = start.take(np.flatnonzero(counts[places] == 1))
        groups = np.split(np.argsort(places, kind="stable"), counts.cumsum()[:-1])
        waiting = [(0.0, number) for number in np.flatnonzero(counts > 1).tolist()]
        classes: dict[int, _Class] = {}
        size, least = len(start), self._least(settled) if self.needs else 0
        random, prices = np.random.default_rng(0), np.zeros(len(self.rows))
        while waiting and size > max(bound, least) and not self.deadline.passed():
            if (number := heapq.heappop(waiting)[1]) not in classes:
                breeder = Breeder(self.rows.index, random, self.deadline)
                classes[number] = _Class(self, start.take(groups[number]), breeder, prices)
            own = classes[number]
            size, least = size - len(own.best), least - own.bound
            own.work()
            size, least = size + len(own.best), least + own.bound
            if len(own.best) > max(own.bound, 1) and (self.patient or own.failures < _FEW_FAILURES):
                heapq.heappush(waiting, (own.breeder.steps / len(own.best) ** 0.5, number))
        untouched = start.take(np.flatnonzero((counts[places] > 1) & ~np.isin(places, [*classes])))
        found = Rules.joined([settled, untouched, *(own.best for own in classes.values())])
        return found, max(bound, least)

    def _least(self, settled: Rules) -> int:
        """How many of these classes, which have one rule each, do need it."""
        assert self.needs
        return sum(len(self.needs(settled.sets[at])[0]) > 0 for at in range(len(settled)))


@dataclass
class _Class:
    """A partition starts from a search for a cover, which finds general rules far sooner."""

    search: Search
    best: Rules
    breeder: Breeder
    prices: Floats
    bound: int = 0
    failures: int = 0
    _passes: int = 0
    _cover: Rules | None = None
    _stock: Rules = field(init=False)
    _witnesses: Witnesses | None = None

    def __post_init__(self) -> None:
        self._rows = np.flatnonzero(self.best.sets.depth())
        self._most = min(max(_FREED_BY_ROWS // len(self.prices), 200), _MOST_FREED)
        self._cover = None if self.search.overlap else self.best
        self._restart(self.best)

    def _restart(self, stock: Rules) -> None:
        self._stock, self._passes = stock, 0
        self.prices[self._rows] = 1 / stock.sets.greatest(stock.sets.sizes, 1)[self._rows]

    def work(self) -> None:
        before = self.breeder.steps
        if self._cover is None:
            size = len(self.best)
            whole = not self._passes and len(self._stock) <= self._most
            self.best = self._pass(self.best, self.search.overlap, whole)
            self.failures = 0 if len(self.best) < size * 0.98 else self.failures + 1
        else:
            size = len(self._cover)
            self._cover = cover = self._pass(self._cover, True, False)
            if cover.sets.depth().max() == 1:
                self.best = cover
            if size <= self._most or len(cover) > 0.9 * size:
                self._cover = None
                self._restart(cover)
        self._raise_bound(self.breeder.steps - before)

    def _raise_bound(self, steps: float) -> None:
        """The nearer the bound is to a proof, the more work it gets."""
        if self.search.needs is None or self.search.deadline.passed():
            return
        steps *= 2 * (self.bound / len(self.best)) ** 4 + 0.1
        if self._witnesses is None:
            rules = self._cover or self.best
            points, allowed = self.search.needs(self._rows)
            room = rules.sets.greatest(rules.sets.sizes, 0)[points]
            likeliest = points[np.argsort(room, kind="stable")]
            self._witnesses = Witnesses(self.search.rows.literals, likeliest, allowed)
            steps = max(3 * steps, _FIRST_WITNESS_STEPS)
        self._witnesses.search(steps, len(self.best), self.search.deadline)
        self.bound = self._witnesses.count

    def _pass(self, rules: Rules, overlap: bool, whole: bool) -> Rules:
        freed = np.ones(len(rules), dtype=bool) if whole else self._region(rules)
        kept, index = rules.take(np.flatnonzero(~freed)), self.breeder.index
        inside = np.zeros(len(self.prices), dtype=bool)
        inside[self._rows] = True
        free = inside & (kept.sets.depth() == 0)
        found = kept
        if free.any():
            dive = Dive(self.breeder, overlap, free, ~(inside if overlap else free), self.prices)
            # The first pass is in a hurry, and later ones take ever smaller steps.
            rounds, part = (4, max(0.15 * 0.98**self._passes, 0.04)) if self._passes else (1, 0.4)
            cubes, pool = dive.run(rules.take(np.flatnonzero(freed)) + self._stock, rounds, part)
            if len(cubes) > 2 * freed.sum():
                found = rules
            else:
                found += Rules(cubes, index.matched(cubes))
            if freed.all() and not self.search.deadline.passed():
                self._stock = Rules(pool, index.matched(pool))
        self._passes += 1
        self.breeder.steps += 50 * len(free)
        if overlap:
            found = found.take(irredundant(found.sets, np.argsort(-found.sets.sizes, stable=True)))
        return min(found, rules, key=len)

    def _region(self, rules: Rules) -> Flags:
        """The rules that are nearest to a row of one of them. At first that is all, if few."""
        random, cubes = self.breeder.random, rules.cubes
        share = random.choice(_SHARES_FREED) if self._passes > 1 else 1
        count = min(max(int(share * len(rules)), _FEWEST_FREED), self._most)
        centre = self.breeder.index.inputs[random.choice(rules.firsts)]
        weights = random.integers(1, 1000, len(centre))
        distances = ((cubes != centre) & (cubes != ANY)) @ weights
        freed = np.zeros(len(rules), dtype=bool)
        freed[np.argsort(distances, kind="stable")[:count]] = True
        return freed
