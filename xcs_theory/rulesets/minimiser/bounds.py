"""Lower bounds from the linear relaxation.

A bound is a price for each point such that no set costs more than 1: any solution then has at least
as many sets as the prices sum to. We enforce that condition ourselves, so a bound holds however
roughly the relaxation was solved.
"""

import math

import numpy as np

from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.sets import Indices, Sets
from xcs_theory.rulesets.effort import Deadline
from xcs_theory.rulesets.minimiser import highs
from xcs_theory.rulesets.minimiser.optima import MARGIN

# Past this many points, the interior-point method takes longer than its precision is worth.
EXACT_POINTS = 700
_SETS_A_POINT, _SIFTED_A_POINT, _SIFTINGS = 20, 4, 15
# Rounds of the approximation times entries, and the number of stops to see if that is enough.
_WORK = 1_500_000_000
_LEGS = 5


def bound_of(prices: Floats) -> int:
    return math.ceil(float(prices.sum()) - MARGIN)


def feasible(sets: Sets, prices: Floats, overlap: bool) -> Floats:
    """The prices, lowered until no set costs more than 1. A cover's may not be negative."""
    if overlap:
        prices = prices.clip(min=0)
        return prices / sets.greatest(sets.over_sets(np.add, prices), 1)
    return prices - sets.greatest((sets.over_sets(np.add, prices) - 1) / sets.sizes, 0)


def relax(
    sets: Sets, overlap: bool, start: Indices, deadline: Deadline, lean: bool = False
) -> tuple[Floats, Floats]:
    """A share of each set, and feasible prices. `start` is any solution. If `lean`, a long list is
    sifted first and the work ends with the bound, which is quicker and gives other prices."""
    if sets.points > EXACT_POINTS:
        rounds, point = min(max(_WORK // len(sets.members), 200), 6000), None
        for _ in range(_LEGS):
            point = approximate(sets, overlap, rounds // _LEGS, deadline, point)
            shares, prices = point[0], feasible(sets, point[1], overlap)
            if bound_of(prices) == len(start) or deadline.passed():
                break
        return shares, prices
    # Where sets far outnumber points, few matter: bring in those that cost too much, in rounds.
    batch = _SETS_A_POINT * sets.points
    active = np.union1d(start, np.argsort(-sets.sizes, kind="stable")[:batch])
    lean &= len(sets) > batch
    if lean:
        batch = _SIFTED_A_POINT * sets.points
        active = np.union1d(start, _sifted(sets, overlap, start, batch, deadline))
    shares, prices = np.zeros(len(sets)), np.zeros(sets.points)
    while not deadline.passed() and (solved := highs.linear(sets.take(active), overlap, deadline)):
        shares[active], prices = solved
        excess = sets.over_sets(np.add, prices) - 1
        excess[active] = 0
        worst = np.argsort(-excess, kind="stable")[: batch // 4]
        if excess[worst[0]] < 1e-8:
            break
        # The last rounds gain little, and are skipped if they could not raise the bound.
        if lean and bound_of(feasible(sets, prices, overlap)) >= bound_of(prices):
            break
        active = np.union1d(active, worst[excess[worst] > 0])
    return shares, feasible(sets, prices, overlap)


def _sifted(sets: Sets, overlap: bool, start: Indices, count: int, deadline: Deadline) -> Indices:
    """The `count` sets that cost most, at prices that are approximated on such sets in turn."""
    shares, prices = np.zeros(len(sets)), 1 / sets.greatest(sets.sizes, 1)
    for _ in range(_SIFTINGS):
        names = np.argsort(-shares - sets.over_sets(np.add, prices), kind="stable")[:count]
        if deadline.passed():
            break
        names = np.union1d(start, names)
        own, prices = approximate(sets.take(names), overlap, 300, deadline, (shares[names], prices))
        shares = np.bincount(names, own, len(sets)).astype(float)
    return names


def approximate(
    sets: Sets,
    overlap: bool,
    rounds: int,
    deadline: Deadline,
    start: tuple[Floats, Floats] | None = None,
) -> tuple[Floats, Floats]:
    """Shares and prices near the relaxation's, by diagonally scaled primal-dual gradient steps."""
    from scipy.sparse import csr_array

    ends = np.append(sets.starts, len(sets.members))
    by_set = csr_array((np.ones(ends[-1]), sets.members, ends), shape=(len(sets), sets.points))
    by_point = by_set.T.tocsr()
    share_step, price_step = 1 / sets.sizes, 1 / sets.depth()
    shares, prices = start or (np.zeros(len(sets)), np.zeros(sets.points))
    for _ in range(rounds):
        if deadline.passed():
            break
        moved = np.maximum(shares + share_step * (by_set @ prices - 1), 0)
        prices = prices + price_step * (1 - by_point @ (2 * moved - shares))
        if overlap:
            prices = np.maximum(prices, 0)
        shares = moved
    return shares, prices
