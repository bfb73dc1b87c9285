"""The tied optima of least and greatest mean Hamming distance.

All ties have as many rules, so MHD depends only on the tally of the actions and of the symbols at
each position: it falls as the tally's squared length rises. Ties with one tally count as one, and
the tallies of independent stretches of the graph add.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np

from xcs_theory.conditions import Rule
from xcs_theory.difficulty.metrics import mean_hamming_distance, symbols
from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.sets import Flags
from xcs_theory.rulesets.effort import Budget, Deadline, ExhaustedError
from xcs_theory.rulesets.ties import Ties, in_order

_STEPS = 800_000
# Tallies cost more in what follows than in the making, so one set may hold this share of the steps.
_SET_SHARE = 1 / 20
_PAIRS_A_STEP = 100
_FEW_PAIRS = 10_000
_RIVALS = 16
_CLIMBS = 20

# A tally is packed into one integer, 32 bits a count. It maps to a tree of the rules that give it.
Tree = int | tuple["Tree", ...]
Tallies = dict[int, Tree]


@dataclass(frozen=True)
class Spread:
    """Unless `least_proved`, `least` is only the best found. `reason` explains a gap."""

    least: tuple[Rule, ...]
    least_proved: bool
    greatest: tuple[Rule, ...] | None
    reason: str | None = None


def spread(ties: Ties, effort: float = 1, deadline: Deadline | None = None) -> Spread:
    """`effort` multiplies the steps that the search may take."""
    if ties.edges[-1, 1] == len(ties.edges):
        only = in_order(ties.rules[index] for index in ties.edges[:, 2].tolist())
        return Spread(only, True, only)
    marks = _marks(ties)
    width = marks.shape[1]
    budget = Budget(
        _STEPS * effort, "there are too many tied optima to compare", deadline or Deadline()
    )
    least = None
    with suppress(ExhaustedError):
        packed = [int.from_bytes(row.tobytes(), "little") for row in marks.astype("<u4")]
        stretches = [_tallies(edges, packed, budget) for edges in _stretches(ties)]
        least = _extreme(ties, _in_step(stretches), width, 1, budget)
        return Spread(least, True, _extreme(ties, stretches, width, -1, budget))
    found = least or _climb(ties, marks, budget.deadline)
    return Spread(found, least is not None, None, budget.closed)


def _marks(ties: Ties) -> Flags:
    """One row a rule: its symbols and, only if ties can differ there, which action it has."""
    actions = np.array([rule.action for rule in ties.rules])
    varied = any(len({actions[rule] for *_, rule in edges}) > 1 for edges in _stretches(ties))
    columns = np.unique(actions) if varied else actions[:0]
    return np.hstack([symbols(ties.rules), np.equal.outer(actions, columns)])


def _pay_for(tallies: int, budget: Budget) -> None:
    budget.spend(tallies if tallies <= budget.steps * _SET_SHARE else math.inf)


def _stretches(ties: Ties) -> Iterator[list[list[int]]]:
    """The edges between each two nodes that every path passes."""
    edges = ties.edges
    passed = np.maximum.accumulate(edges[:-1, 1]) <= edges[1:, 0]
    for first, last in pairwise([0, *(np.flatnonzero(passed) + 1).tolist(), len(edges)]):
        yield edges[first:last].tolist()


def _tallies(edges: list[list[int]], packed: list[int], budget: Budget) -> Tallies:
    at: dict[int, Tallies] = {edges[0][0]: {0: ()}}
    for source, target, rule in edges:
        _pay_for(len(at[source]), budget)
        step = packed[rule]
        at.setdefault(target, {}).update({t + step: (way, rule) for t, way in at[source].items()})
    return at[edges[-1][1]]


def _in_step(stretches: list[Tallies]) -> list[Tallies]:
    """Squared length is convex, so at its greatest, stretches with equal tallies choose alike."""
    groups: dict[frozenset[int], list[Tallies]] = {}
    for tallies in stretches:
        groups.setdefault(frozenset(tallies), []).append(tallies)
    return [
        {len(group) * tally: tuple(each[tally] for each in group) for tally in group[0]}
        for group in groups.values()
    ]


def _extreme(
    ties: Ties, stretches: list[Tallies], width: int, sign: int, budget: Budget
) -> tuple[Rule, ...]:
    """The optimum with the longest tally (`sign` 1) or the shortest (-1), meeting in the middle."""
    fixed = [tallies for tallies in stretches if len(tallies) == 1]
    base = {sum(tally for (tally,) in fixed): tuple(way for t in fixed for way in t.values())}
    groups: list[Tallies] = [{0: ()}, dict(base), *(t for t in stretches if len(t) > 1)]
    arrays = [_unpacked(group, width) for group in groups]
    while True:
        if math.prod(map(len, groups)) > _FEW_PAIRS:
            for index in sorted(range(len(groups)), key=lambda index: len(groups[index])):
                kept = _undominated(arrays, index, sign, budget)
                groups[index] = dict(compress(groups[index].items(), kept.tolist()))
                arrays[index] = arrays[index][kept]
        if len(groups) == 2:
            break
        # Halve the number of groups, pairing small with large so that they stay even.
        groups.sort(key=len)
        pairs = min(len(groups) // 2, len(groups) - 2)
        for first in range(pairs):
            one, other = groups[first], groups.pop(2 * pairs - 1 - first)
            _pay_for(len(one) * len(other), budget)
            groups[first] = {a + b: (x, y) for a, x in one.items() for b, y in other.items()}
        arrays = [_unpacked(group, width) for group in groups]

    left, right = arrays
    budget.spend(len(left) * len(right) / _PAIRS_A_STEP)
    # |a + b|^2 as one dot product. The counts are whole and small, so floats hold it exactly.
    left = np.column_stack([2 * left, (left**2).sum(axis=1), np.ones(len(left))])
    right = sign * np.column_stack([right, np.ones(len(right)), (right**2).sum(axis=1)])
    best, rows = (-np.inf, 0, 0), max(1, 500_000 // len(right))
    for first in range(0, len(left), rows):
        scores = _dots(left[first : first + rows], right)
        row, column = divmod(int(scores.argmax()), len(right))
        best = max(best, (scores[row, column], first + row, column))

    pending = [list(group.values())[index] for group, index in zip(groups, best[1:], strict=True)]
    rules = []
    while pending:
        if isinstance(tree := pending.pop(), int):
            rules.append(ties.rules[tree])
        else:
            pending += tree
    return in_order(rules)


def _undominated(groups: list[Floats], index: int, sign: int, budget: Budget) -> Flags:
    """Which tallies of one group to keep. One goes if a rival does as well whatever the rest add.

    The difference between two tallies' scores is linear in the rest, so its worst case is taken
    group by group or, where those are large, over the box that they span.
    """
    own, others = groups[index], groups[:index] + groups[index + 1 :]
    kept = np.ones(len(own), dtype=bool)
    if len(own) == 1:
        return kept
    budget.spend(20 * len(others) + sum(map(len, groups)) / 4)
    lengths = (own**2).sum(axis=1)
    rest, sizes = np.vstack(others), np.array([len(group) for group in others])
    starts = sizes.cumsum() - sizes
    picks = starts + np.random.default_rng(0).integers(sizes, size=(_RIVALS, len(sizes)))
    rivals = (sign * (lengths + 2 * _dots(rest[picks].sum(axis=1), own))).argmax(axis=1)
    low, high = (fold.reduceat(rest, starts).sum(axis=0) for fold in (np.minimum, np.maximum))
    for rival in dict.fromkeys(rivals.tolist()):
        if not kept[rival]:
            continue
        live = np.flatnonzero(kept)
        budget.spend(len(live) / 2)
        gaps = sign * (own[rival] - own[live])
        if len(live) * len(rest) <= _FEW_PAIRS * 100:
            budget.spend(len(live) * len(rest) / _PAIRS_A_STEP)
            worst = np.minimum.reduceat(_dots(gaps, rest), starts, axis=1).sum(axis=1)
        else:
            worst = np.minimum(gaps * low, gaps * high).sum(axis=1)
        kept[live] = sign * (lengths[rival] - lengths[live]) + 2 * worst < 0
        kept[rival] = True
    return kept


def _dots(rows: Floats, columns: Floats) -> Floats:
    """Not `@`, whose threads cost more than they save here when other work shares the cores."""
    products: Floats = np.einsum("ij,jk->ik", rows, np.ascontiguousarray(columns.T))
    return products


def _unpacked(tallies: Tallies, width: int) -> Floats:
    raw = b"".join(tally.to_bytes(4 * width, "little") for tally in tallies)
    return np.frombuffer(raw, dtype="<u4").reshape(-1, width).astype(float)


def _climb(ties: Ties, marks: Flags, deadline: Deadline) -> tuple[Rule, ...]:
    """Move to the optimum that agrees most with the present one, for as long as that helps."""
    rows = {rule: row for row, rule in enumerate(ties.rules)}
    best = ties.closest((marks * marks.sum(axis=0)).sum(axis=1).tolist())
    for _ in range(_CLIMBS):
        if deadline.passed():
            break
        tally = marks[[rows[rule] for rule in best]].sum(axis=0)
        moved = ties.closest((marks * tally).sum(axis=1).tolist())
        if mean_hamming_distance(moved) >= mean_hamming_distance(best):
            break
        best = moved
    return best
