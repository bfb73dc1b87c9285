"""The fewest candidates that partition or cover their points: cheap means first, HiGHS last.

Work on the size stops with the clock. Work on ties is limited by steps alone, so that what is
known of a proved answer does not depend on the machine.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.sets import Flags, Indices, Sets
from xcs_theory.rulesets.effort import UNPROVED, Budget, Deadline, ExhaustedError
from xcs_theory.rulesets.minimiser import heuristics, highs
from xcs_theory.rulesets.minimiser.bounds import EXACT_POINTS, bound_of, relax
from xcs_theory.rulesets.minimiser.optima import Search, edges_of, first_of, usable
from xcs_theory.rulesets.minimiser.outcome import MAX_TIE_EDGES, Outcome, joined

# Up to this many points, a search with weak prices ends before a relaxation would.
_FEW_POINTS = 16
# With fewer points, the integer program ends before a dive would.
_WORTH_DIVING = 200
# A large component that a dive leaves so far from its bound has no ties that could be searched.
_MANY_RULES, _WIDE_GAP = 150, 3
_HOPELESS = 1.02
_QUICK_STEPS = 20_000
_ATTAINABLE_STEPS = 200_000
# With fewer sets the search is quick as it is, and with more it is hopeless either way.
_WORTH_PROBING = range(100, 600)
# HiGHS cannot presolve more entries than this within any usual time limit.
_MAX_PROGRAM_ENTRIES = 1_500_000
# Rough costs of the work that no deadline stops: on an answer, and up to a first solution.
_SECONDS_A_RULE, _SECONDS_AN_ENTRY, _SECONDS_A_POINT = 2.5e-5, 1e-7, 5e-6


@dataclass(frozen=True)
class Goal:
    """What is asked of one subproblem, which may take a `portion` of the time that is left.

    All subproblems draw on the one budget for `ties`. An answer that is found by the `deadline` may
    be spelled until the `last`. Unless `patient`, a search with no end stops when its gains do.
    `lean` is as in `relax`. If it `hands_over`, a large component that is far from a proof is left
    after its dive, for the caller's own search.
    """

    overlap: bool
    ties: Budget
    deadline: Deadline
    last: Deadline
    patient: bool = True
    lean: bool = False
    hands_over: bool = False
    portion: float = 1.0

    def share(self, share: float) -> "Goal":
        return replace(self, portion=self.portion * min(share, 1.0))

    def leaving_time_for(self, rules: int) -> "Goal":
        """An answer must yet be checked, measured and printed, which takes long if it is large."""
        seconds = min(rules * _SECONDS_A_RULE, 0.8 * self.deadline.left)
        return replace(self, deadline=self.deadline.before(seconds))

    def allowance(self) -> Deadline:
        return self.deadline.share(self.portion)

    def wants_ties(self) -> bool:
        if self.deadline.interrupted:
            self.ties.close(UNPROVED)
        return not self.ties.closed


def require_time(entries: int, points: int, deadline: Deadline) -> None:
    """Raise ExhaustedError unless `minimise` could answer for such candidates by the deadline."""
    deadline.require(entries * _SECONDS_AN_ENTRY + points * _SECONDS_A_POINT)


def minimise(
    sets: Sets, maximal: Flags, goal: Goal, start: Flags | None = None, prices: Floats | None = None
) -> Outcome:
    """`start` marks a known solution and `prices` gives a known bound, if there are any."""
    if prices is None:
        prices = 1 / sets.greatest(sets.sizes, 1)
    # A set that holds a whole component is its one optimum.
    labels = sets.labels()
    whole = sets.sizes == np.bincount(labels)[labels[sets.members[sets.starts]]]
    outcomes = [Outcome.only(np.flatnonzero(whole))] if whole.any() else []
    waiting = sets.take(np.flatnonzero(whole)).depth() == 0
    left, attainable = int(waiting.sum()), True

    def first_guess(names: Indices, own: Sets) -> Indices:
        best = heuristics.greedy(own, goal.overlap)
        return best if start is None else min(best, np.flatnonzero(start[names]), key=len)

    for points, names, own in sets.components(labels, waiting):
        if own.points < left and goal.deadline.passed():
            names, own = sets.within(waiting, trim=False)
            outcomes.append(Outcome(names[first_guess(names, own)], bound_of(prices[waiting])))
            break
        # Components come smallest first, so what they leave of their time passes to the large.
        its = goal.share(0.1 + own.points / left)
        outcome = _component(own, first_guess(names, own), prices[points], its)
        if attainable:
            verdict = goal.overlap or _attainable(own, maximal[names], outcome, goal)
            outcome, attainable = replace(outcome, attainable=verdict), verdict is not False
        outcomes.append(outcome.renamed(names))
        waiting[points] = False
        left -= own.points
    return joined(outcomes)


def _component(sets: Sets, best: Indices, prices: Floats, goal: Goal) -> Outcome:
    overlap, deadline = goal.overlap, goal.allowance()
    bound, large = max(bound_of(prices), 2), sets.points > EXACT_POINTS
    if len(best) == bound and not goal.wants_ties():
        return Outcome(best, bound)
    if sets.points <= _FEW_POINTS:
        return _searched(sets, prices, bound, goal, Budget(math.inf, ""))
    if len(best) == bound:
        return _with_ties(sets, best, prices if large else None, goal)

    shares, relaxed = relax(sets, overlap, best, deadline.share(0.5 if large else 1), goal.lean)
    if relaxed.sum() > prices.sum() - 1e-4:
        prices, bound = relaxed, max(bound, bound_of(relaxed))
    best = min(best, heuristics.greedy(sets, overlap, shares), key=len)
    if len(best) > bound:
        with suppress(ExhaustedError):
            if goal.wants_ties():
                return _searched(
                    sets,
                    prices,
                    bound,
                    goal,
                    Budget(_QUICK_STEPS, "the search would take too many steps"),
                )
        if sets.points > _WORTH_DIVING:
            best = min(best, heuristics.dive(sets, overlap, shares, prices, deadline), key=len)
    if large and bound > _MANY_RULES and len(best) > bound + _WIDE_GAP:
        goal.ties.give_up(UNPROVED)
    if large and goal.hands_over and len(best) > max(bound * _HOPELESS, bound + 2 * _WIDE_GAP):
        goal.ties.close(UNPROVED)
        return Outcome(best, bound)
    if large:
        best = heuristics.improve(sets, overlap, best, shares, bound, deadline)
    elif not deadline.interrupted and goal.portion < 0.8:
        # A proof is in reach and needs every class, so this one may use the others' time too.
        deadline = goal.deadline.share(0.8)
    best, bound = _program(sets, best, bound, prices, overlap, deadline)
    if len(best) > bound:
        goal.ties.close(UNPROVED)
        return Outcome(best, bound)
    return _with_ties(sets, best, prices, goal)


def _searched(sets: Sets, prices: Floats, bound: int, goal: Goal, budget: Budget) -> Outcome:
    """Every optimum, given a lower `bound` on its size. Raises ExhaustedError past the budget."""
    while not (pieces := Search(sets, prices, bound, goal.overlap, budget).run()):
        bound += 1
    chosen, edges = np.array(first_of(pieces)), None
    if goal.wants_ties():
        with suppress(ExhaustedError):
            edges = edges_of(pieces, MAX_TIE_EDGES)
    return Outcome(chosen, len(chosen), edges, math.prod(piece.count for piece in pieces))


def _with_ties(sets: Sets, best: Indices, prices: Floats | None, goal: Goal) -> Outcome:
    """A proved optimum and, if the budget allows, its ties."""
    with suppress(ExhaustedError):
        if goal.wants_ties():
            if prices is None:
                goal.ties.spend(sets.points * min(len(sets.members), 400 * sets.points) / 40)
                _, prices = relax(sets, goal.overlap, best, goal.ties.deadline, goal.lean)
            names = usable(sets, prices, len(best))
            # Where the relaxation is tight, its prices have already dropped what probing could.
            if len(names) in _WORTH_PROBING and len(best) > prices.sum() + 0.01:
                names = np.union1d(
                    best, names[highs.probe(sets.take(names), goal.overlap, len(best), goal.ties)]
                )
            goal.ties.spend(sets.sizes[names].sum() / 50)
            return _searched(sets.take(names), prices, len(best), goal, goal.ties).renamed(names)
    return Outcome(best, len(best))


def _program(
    sets: Sets, best: Indices, bound: int, prices: Floats, overlap: bool, deadline: Deadline
) -> tuple[Indices, int]:
    """Close the gap with the integer program, over the sets that a smaller solution could use."""
    if len(best) > bound and not deadline.passed():
        names = np.union1d(best, usable(sets, prices, len(best) - 1))
        if sets.sizes[names].sum() <= _MAX_PROGRAM_ENTRIES:
            start = np.searchsorted(names, best)
            found = highs.integer(sets.take(names), overlap, deadline, start=start, enough=bound)
            if found.chosen is not None:
                best = min(best, names[found.chosen], key=len)
                bound = max(bound, int(min(found.bound, len(best))))
    return best, bound


def _attainable(sets: Sets, maximal: Flags, outcome: Outcome, goal: Goal) -> bool | None:
    """Whether some smallest partition has only maximal sets."""
    size = len(outcome.chosen)
    proved = size == outcome.bound
    if maximal[outcome.chosen].all():
        return True if proved else None
    sets = sets.take(np.flatnonzero(maximal))
    essential = np.flatnonzero(sets.over_sets(np.minimum, sets.depth()) == 1)
    if sets.take(essential).depth().max() > 1:
        return False
    with suppress(ExhaustedError):
        budget = Budget(
            _ATTAINABLE_STEPS, "the search would take too many steps", goal.ties.deadline
        )
        if Search(sets, 1 / sets.greatest(sets.sizes, 1), size, False, budget).run() is None:
            return False
        return True if proved else None
    # A deadline of its own, since running out here leaves the rules as they are.
    found = highs.integer(
        sets, False, Deadline.after(goal.deadline.left / 10), enough=size, nodes=1000
    )
    if found.bound > size:
        return False
    return True if proved and found.chosen is not None and len(found.chosen) == size else None
