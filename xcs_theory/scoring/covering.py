"""Choosing a decision list's rules among a population's conditions, greedily or by the solver."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import Space
from xcs_theory.conditions.boxes import GREATEST, OPEN, Boxes, as_boxes, as_points
from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.sets import Flags, Indices, Sets
from xcs_theory.rulesets.effort import Budget, Deadline
from xcs_theory.rulesets.minimiser.heuristics import greedy
from xcs_theory.rulesets.minimiser.minimise import Goal, minimise
from xcs_theory.scoring.vote import in_blocks

MAX_LIST = 1000
# So many of the best conditions are simplified at each step, before one is taken.
_FINALISTS = 5
# A bound must gain this share of a rule's cost to be kept.
_BOUND_COST = 0.5
_SOLVER_SECONDS = 10


class Chosen(NamedTuple):
    """A rule. Its `box` has shape (length, 2)."""

    box: Boxes
    action: int


class Evidence(NamedTuple):
    """What a list is fitted to: `inputs`, the `weights` of each, and the `credit` (inputs, actions)
    that each answer earns. All are whole numbers, so that sums are the same on every machine."""

    inputs: NDArray[Any]
    credit: Floats
    weights: Floats


def holds(box: Boxes, columns: Floats) -> Flags:
    """Whether the box holds each point. `columns` has shape (length, points)."""
    return np.asarray(~_outside(box, columns)[1].any(axis=0))


def _outside(box: Boxes, columns: Floats) -> tuple[Indices, Flags]:
    """The attributes that the box restricts, and the points that each of them shuts out."""
    restricted = np.flatnonzero((box != OPEN).any(axis=1))
    values = columns[restricted]
    return restricted, (values < box[restricted, :1]) | (values > box[restricted, 1:])


class Candidates:
    """A population's conditions, each of which may be given any action."""

    def __init__(self, space: Space, conditions: Sequence[str], evidence: Evidence) -> None:
        self._space, self._conditions, self._evidence = space, conditions, evidence
        self.columns = np.ascontiguousarray(as_points(evidence.inputs.astype(float)).T)
        matches, blocks = space.matcher(conditions), in_blocks(evidence.inputs, len(conditions))
        self._matched = np.concatenate([np.packbits(matches(block), axis=1) for block in blocks])
        self._sums = self._sums_over(np.arange(len(evidence.inputs)))

    def _sums_over(self, rows: Indices) -> Floats:
        """For each condition, over those of the rows that it matches: each action's credit, and
        last the whole weight."""
        _, credit, weights = self._evidence
        count = len(self._conditions)
        sums = np.zeros((credit.shape[1] + 1, count))
        for block in in_blocks(rows, count):
            matched = np.unpackbits(self._matched[block], axis=1, count=count).astype(float)
            sums += np.vstack([credit[block].T, weights[block]]) @ matched
        return sums.T

    def _box(self, number: int) -> Boxes:
        return np.asarray(as_boxes(self._space, [self._conditions[number]])[0])

    def greedy(self, penalty: float, cost: float) -> list[Chosen]:
        """Keep taking the rule that gains most on the rows that no earlier rule matches, while it
        gains more than `cost`. A wrong answer loses `penalty` times what a right one gains."""
        _, credit, weights = self._evidence
        gains = credit - penalty * (weights[:, None] - credit)
        left, sums, ordered = np.arange(len(weights)), self._sums.copy(), self._space.levels
        rules: list[Chosen] = []
        while len(left) and len(sums) and len(rules) < MAX_LIST - 1:
            own = sums[:, :-1] - penalty * (sums[:, -1:] - sums[:, :-1])
            own[sums[:, -1] == 0] = -np.inf
            columns, finalists = self.columns[:, left], []
            for number in np.argsort(-own.max(axis=1), kind="stable")[:_FINALISTS].tolist():
                box, action = self._box(number), int(own[number].argmax())
                gain = _refine(box, columns, gains[left, action], ordered, _BOUND_COST * cost)
                finalists.append((gain, -np.count_nonzero(box != OPEN), Chosen(box, action)))
            gain, _, best = max(finalists, key=lambda finalist: finalist[:2])
            if gain <= cost:
                break
            rules.append(best)
            taken = holds(best.box, columns)
            sums -= self._sums_over(left[taken])
            left = left[~taken]
        return rules

    def fewest(self, rival: int) -> list[Chosen] | None:
        """The fewest conditions that make no error and cover every class but one, which is left to
        the default. None unless there are such, and the solver proves their number. A class that
        would need many more rules than the `rival` list has is not solved."""
        credit, deadline = self._evidence.credit, Deadline.after(_SOLVER_SECONDS)
        labels = credit.argmax(axis=1)
        covers = {
            a: self._cover(a, labels == a, 1.5 * rival, deadline)
            for a in np.unique(labels).tolist()
        }
        del covers[max(covers, key=lambda action: len(covers[action]) or math.inf)]
        if not all(covers.values()) or sum(map(len, covers.values())) >= MAX_LIST:
            return None
        return [Chosen(self._box(n), action) for action, cover in covers.items() for n in cover]

    def _cover(self, action: int, needed: Flags, most: float, deadline: Deadline) -> list[int]:
        sums, matched = self._sums, self._matched[needed]
        accurate = np.flatnonzero(sums[:, action] == sums[:, -1]).tolist()
        rows = {n: np.flatnonzero(matched[:, n // 8] & (128 >> n % 8)) for n in accurate}
        rows = {number: own for number, own in rows.items() if len(own)}
        sets = Sets.of(len(matched), list(rows.values()))
        if len(np.unique(sets.members)) < sets.points or len(greedy(sets, True)) > most:
            return []
        no_ties = Budget(0, "", closed="they were not asked for")
        found = minimise(sets, np.ones(len(sets), bool), Goal(True, no_ties, deadline, deadline))
        chosen = np.array(list(rows))[np.sort(found.chosen)].tolist()
        return chosen if len(chosen) == found.bound else []


def _refine(
    box: Boxes, columns: Floats, gains: Floats, levels: Sequence[int], bound_cost: float
) -> float:
    """Simplify the box in place, move its bounds to where it gains most, and return that gain."""
    restricted, _ = _drop_attributes(box, columns, gains, bound_cost)
    for at in (at for at in restricted.tolist() if not levels[at]):
        for side in (0, 1):
            if abs(box[at, side]) < GREATEST:
                _move_bound(box, at, side, columns, gains, bound_cost)
    return _drop_attributes(box, columns, gains, bound_cost)[1]


def _drop_attributes(
    box: Boxes, columns: Floats, gains: Floats, bound_cost: float
) -> tuple[Indices, float]:
    """Open the attributes that gain no more than they cost. Returns the others, and the gain."""
    restricted, outside = _outside(box, columns)
    reasons = outside.sum(axis=0)
    while len(restricted):
        alone = reasons == 1
        changes = outside[:, alone] @ gains[alone]
        if changes[best := changes.argmax()] < -bound_cost:
            break
        box[restricted[best]] = OPEN
        reasons -= outside[best]
        restricted, outside = np.delete(restricted, best), np.delete(outside, best, axis=0)
    return restricted, float(gains[reasons == 0].sum())


def _move_bound(
    box: Boxes, at: int, side: int, columns: Floats, gains: Floats, bound_cost: float
) -> None:
    """The lower bound (`side` 0) is treated as an upper bound on the negated values."""
    box[at, side], sign = (-np.inf, GREATEST)[side], 2 * side - 1
    within = holds(box, columns)
    values, ranks = np.unique(sign * columns[at, within], return_inverse=True)
    if len(values) < 2:
        return
    totals = np.bincount(ranks, gains[within]).cumsum()
    if totals.max() > totals[-1] + bound_cost:
        last = totals.argmax()
        cut = _round_between(*sorted((sign * values[last : last + 2]).tolist()))
        box[at, side] = cut if side else math.nextafter(cut, math.inf)


def _round_between(low: float, high: float) -> float:
    """A number of few digits near the middle. It is at least `low`, and below `high`."""
    middle = low / 2 + high / 2
    for digits in range(1, 18):
        cut = float(f"{middle:.{digits}g}")
        if low <= cut < high and abs(cut - middle) <= (high - low) / 4:
            return cut
    return low
