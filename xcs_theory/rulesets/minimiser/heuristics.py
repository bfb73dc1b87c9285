"""Small partitions and covers without proof: upper bounds, and answers at the time limit."""

import numpy as np

from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.sets import Flags, Indices, Sets
from xcs_theory.rulesets.effort import Deadline
from xcs_theory.rulesets.minimiser import highs
from xcs_theory.rulesets.minimiser.bounds import approximate

_REGION_POINTS = 200


def _take(sets: Sets, order: Indices, overlap: bool) -> tuple[list[int], Flags]:
    """Each set in turn, if it adds a point and may stand beside the earlier ones."""
    chosen, free, left = [], np.ones(sets.points, dtype=bool), sets.points
    for first in range(0, len(order), 512):
        batch = order[first : first + 512]
        fits = sets.take(batch).over_sets(np.logical_or if overlap else np.logical_and, free)
        for index in batch[fits].tolist():
            members = sets[index]
            new = np.count_nonzero(free[members])
            if new == len(members) or (overlap and new):
                chosen.append(index)
                free[members] = False
                left -= int(new)
        if not left:
            break
    return chosen, free


def greedy(sets: Sets, overlap: bool, shares: Floats | None = None) -> Indices:
    """Take sets by falling share, then by falling size. A partition needs the single points."""
    keys = (-sets.sizes,) if shares is None else (-sets.sizes, -shares.round(4))
    chosen, _ = _take(sets, np.lexsort(keys), overlap)
    return irredundant(sets, np.array(chosen)) if overlap else np.array(chosen)


def irredundant(sets: Sets, chosen: Indices) -> Indices:
    """A cover without the sets that it can spare, which are tried from last to first."""
    own = sets.take(chosen)
    depth, needed = own.depth(), np.ones(len(chosen), dtype=bool)
    for place in np.flatnonzero(own.over_sets(np.minimum, depth) > 1)[::-1].tolist():
        if depth[own[place]].min() > 1:
            depth[own[place]] -= 1
            needed[place] = False
    return chosen[needed][::-1]


def dive(sets: Sets, overlap: bool, shares: Floats, prices: Floats, deadline: Deadline) -> Indices:
    """Fix the sets that the relaxation is surest of, relax what is left, and repeat."""
    names, chosen = np.arange(len(sets)), []
    while not deadline.passed():
        order = np.argsort(-shares, kind="stable")
        sure = max(int(np.count_nonzero(shares > 0.9)), int(shares.sum() / 40), 1)
        taken, free = _take(sets, order[:sure], overlap)
        chosen += names[taken].tolist()
        if not free.any():
            return np.array(chosen)
        kept, sets = sets.within(free, trim=overlap)
        names, rounds = names[kept], min(50 + sets.points // 2, 500)
        shares, prices = approximate(sets, overlap, rounds, deadline, (shares[kept], prices[free]))
    return np.array(chosen + names[greedy(sets, overlap, shares)].tolist())


def improve(
    sets: Sets, overlap: bool, chosen: Indices, shares: Floats, bound: int, deadline: Deadline
) -> Indices:
    """Solve one region at a time again, until regions stop giving anything."""
    random = np.random.default_rng(0)
    links = sets.take(np.flatnonzero(shares > 0.01))
    failures = 0
    while len(chosen) > bound and failures < sets.points // 10 and len(links):
        if deadline.passed():
            break
        current = sets.take(chosen)
        freed = _region(current, links, random)
        kept = chosen[~freed]
        free = sets.take(kept).depth() == 0
        failures += 1
        if not free.any():
            chosen = kept
            continue
        names, region = sets.within(free, trim=overlap)
        # With no start given, an equally good answer is usually a different one, and moves us on.
        found = highs.integer(region, overlap, deadline, nodes=20).chosen
        if found is not None and len(found) <= freed.sum():
            failures *= len(found) == freed.sum()
            chosen = np.concatenate([kept, names[found]])
    return chosen


def _region(current: Sets, links: Sets, random: np.random.Generator) -> Flags:
    """Some of the current sets, grown from one along the sets that the relaxation uses."""
    freed = np.zeros(len(current), dtype=bool)
    freed[random.integers(len(current))] = True
    while current.sizes[freed].sum() < _REGION_POINTS or freed.sum() < 8:
        inside = links.over_sets(np.add, current.take(np.flatnonzero(freed)).depth())
        pull = np.bincount(links.members, (inside / links.sizes).repeat(links.sizes), links.points)
        scores = current.over_sets(np.add, pull) / current.sizes * random.uniform(1, 2, len(freed))
        scores[freed] = 0
        best = np.argsort(-scores, kind="stable")[: 1 + freed.sum() // 8]
        if not scores[best[0]]:
            break
        freed[best] = True
    return freed
