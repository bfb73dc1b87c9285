"""Rule sets under exact accuracy when every input occurs.

Each class is a Boolean function, solved once however many actions share it. The paths of its
decision diagram are a first partition. Every partition and cover needs one rule inside each
essential prime, so paths that are all essential primes are the only optimum: that settles the
multiplexers and parities at any length. Other classes go to the minimiser if their implicants fit.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from xcs_theory.conditions.ternary import ANY, Cube, as_conditions, stacked, to_cube
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import MAX_TABLE_LENGTH, all_inputs
from xcs_theory.rulesets.anytime.search import Search
from xcs_theory.rulesets.candidates.implicants import Truth
from xcs_theory.rulesets.candidates.matching import Rules, matched_rows
from xcs_theory.rulesets.candidates.rows import Rows
from xcs_theory.rulesets.classes.split import classes_of
from xcs_theory.rulesets.effort import (
    MAX_RULES,
    UNPROVED,
    Budget,
    Deadline,
    ExhaustedError,
    too_many_rules,
)
from xcs_theory.rulesets.minimiser.minimise import Goal, minimise, require_time
from xcs_theory.rulesets.minimiser.outcome import Outcome, Part, Parts

_MAX_ENTRIES = 12_000_000
_PRIME_STEPS = 3_000_000
_COUNT_STEPS = 600_000
_SIDE_STEPS = 200_000
_FEW_PATHS = 200
_MAX_SEARCHED_LENGTH = 18
_TOO_MANY = "the problem has too many accurate rules"

Solved = tuple[Sequence[Cube], Sequence[bool] | None, Outcome]


class ExactModel:
    def __init__(self, problem: Problem) -> None:
        self._length = problem.length
        self._functions, self._classes = classes_of(problem)
        self._roots = [root for paying in self._classes for root in paying.values()]

    def count_rules(self, deadline: Deadline) -> tuple[int, int]:
        """(accurate rules, all rules). Raises ExhaustedError if that costs too much."""
        budget = Budget(_COUNT_STEPS, "the accurate rules are too varied to count", deadline)
        accurate = self._functions.count_implicants(self._roots, budget)
        return accurate, len(self._classes) * 3**self._length

    def minimal(self, goal: Goal) -> Parts:
        paths = self._functions.count_paths().__getitem__
        if (total := sum(map(paths, self._roots))) > MAX_RULES:
            raise too_many_rules("this problem's decision tree")
        goal = goal.leaving_time_for(total)
        roots = sorted(set(self._roots), key=lambda root: (paths(root), root))
        parts, waiting = {}, sum(map(paths, roots))
        for root in roots:
            # Most classes take no time at all, so each may have more than its even share.
            share = max(paths(root) / waiting, 0.25)
            parts[root] = self._part(root, self._solve(root, goal.share(share)))
            if parts[root].outcome.optima is None:
                goal.ties.close(goal.ties.reason)
            waiting -= paths(root)
        return self._by_action(parts)

    def general(self, deadline: Deadline) -> Parts:
        budget = Budget(_PRIME_STEPS, f"it is past the limit of {_PRIME_STEPS:,} steps", deadline)
        primes = {r: self._functions.primes(r, budget) for r in dict.fromkeys(self._roots)}
        if sum(len(primes[root]) for root in self._roots) > MAX_RULES:
            raise too_many_rules("the set of maximally general rules")
        return self._by_action({r: self._part(r, _only(cubes)) for r, cubes in primes.items()})

    def _by_action(self, parts: dict[int, Part]) -> Parts:
        for action, paying in enumerate(self._classes):
            for payoff, root in sorted(paying.items()):
                part = parts[root]
                yield part.rules(action, [payoff] * len(part.conditions)), part

    def _part(self, root: int, solved: Solved) -> Part:
        cubes, maximal, outcome = solved
        positions = self._functions.support(root)
        whole = np.full((len(cubes), self._length), ANY, dtype=np.uint8)
        whole[:, positions] = stacked(cubes, len(positions))
        return Part(as_conditions(whole), maximal, outcome)

    def _solve(self, root: int, goal: Goal) -> Solved:
        paths = self._functions.paths(root)
        if len(paths) == 1:
            return _only(paths)
        length = len(self._functions.support(root))
        if length > MAX_TABLE_LENGTH:
            return self._by_essentials(root, paths, 1, goal, _PRIME_STEPS)
        # The parts of one cube with k # match 4^k inputs in all.
        unlistable = 4 ** (length - min(path.care.bit_count() for path in paths)) > _MAX_ENTRIES
        if unlistable and len(paths) <= _FEW_PATHS:
            cubes, flags, outcome = self._by_essentials(root, paths, 1, goal, _SIDE_STEPS)
            if outcome.bound == len(cubes):
                return cubes, flags, outcome
        truth = Truth(self._functions.truth(root))
        packed_paths = truth.pack(paths)
        if truth.essential(packed_paths).all():
            return _only(paths)
        witnesses = truth.witnesses(goal.deadline)
        settled = witnesses.sum() == len(paths) and not goal.overlap
        # A settled class lists its implicants only to find ties, so the ties pay for that.
        searchable = length <= _MAX_SEARCHED_LENGTH and not settled
        first = replace(goal, deadline=goal.deadline.share(0.5)) if searchable else goal
        budget = Budget(_MAX_ENTRIES, _TOO_MANY, first.deadline)
        if settled:
            budget = Budget(
                goal.ties.steps * 10 if goal.wants_ties() else 0, _TOO_MANY, goal.ties.deadline
            )
        try:
            if goal.overlap:
                primes = self._functions.primes(
                    root, Budget(_PRIME_STEPS, _TOO_MANY, first.deadline)
                )
                packed, start = truth.pack(primes), None
                maximal = np.ones(len(packed), dtype=bool)
                budget.spend(truth.sizes(packed).sum())
            else:
                packed = truth.implicants(budget)
            last = goal.ties.deadline if settled else goal.deadline
            require_time(int(truth.sizes(packed).sum()), len(truth.inputs), last)
            if not goal.overlap:
                maximal, start = truth.prime(packed), np.isin(packed, packed_paths)
        except ExhaustedError:
            steps = _PRIME_STEPS if goal.overlap else _SIDE_STEPS
            solved = self._by_essentials(root, paths, int(witnesses.sum()), first, steps)
            return _searched(truth, solved, goal) if searchable else solved
        sets = truth.sets(packed)
        if settled:
            goal.ties.steps -= len(sets.members) / 10
        own = replace(goal, hands_over=searchable)
        used, outcome = minimise(sets, maximal, own, start, witnesses.astype(float)).compact()
        solved = truth.unpack(packed[used]), maximal[used].tolist(), outcome
        return _searched(truth, solved, goal) if searchable else solved

    def _by_essentials(
        self, root: int, paths: list[Cube], bound: int, goal: Goal, steps: int
    ) -> Solved:
        """The paths, or for a cover the primes around them, bounded by the essential primes."""
        # With the size settled, running out of time would leave the rules as they are.
        settled = bound == len(paths) and not goal.overlap
        deadline = Deadline(goal.deadline.at) if settled else goal.deadline
        widen = self._functions.widener(root, Budget(steps, _TOO_MANY, deadline))
        primes: list[Cube] = []
        essential: dict[Cube, None] = {}
        with suppress(ExhaustedError):
            for path in paths:
                prime, needed = widen(path)
                primes.append(prime)
                if needed:
                    essential[prime] = None
        cover = list(dict.fromkeys(primes + paths[len(primes) :]))
        if len(essential) == len(cover) and (goal.overlap or cover == paths):
            return _only(cover)
        cubes = cover if goal.overlap else paths
        maximal, attainable = None, True if goal.overlap else None
        if len(primes) == len(paths):
            known = set(primes)
            maximal = [cube in known for cube in cubes]
        if not goal.overlap and any(
            not one.care & other.care & (one.value ^ other.value)
            for one, other in combinations(islice(essential, 300), 2)
        ):
            attainable = False
        bound = max(bound, len(essential), 2)
        return cubes, maximal, Outcome(np.arange(len(cubes)), bound, attainable=attainable)


def _searched(truth: Truth, solved: Solved, goal: Goal) -> Solved:
    """The same, or fewer rules if there is time to find them."""
    cubes, _, outcome = solved
    if outcome.bound == len(outcome.chosen):
        return solved
    goal.ties.close(UNPROVED)
    deadline, length, labels = goal.allowance(), truth.length, truth.values.astype(float)
    if deadline.passed():
        return solved
    rows = Rows(all_inputs(length), (2,) * length, labels[:, None], None, True, [], length)
    start = stacked(cubes, length)
    rules = Rules(start, matched_rows(rows.inputs, rows.levels, start))
    found, bound = Search(rows, goal.overlap, deadline, goal.patient).improve(
        rules, labels, outcome.bound
    )
    cubes = list(map(to_cube, as_conditions(found.cubes)))
    return cubes, None, replace(outcome, chosen=np.arange(len(cubes)), bound=bound)


def _only(cubes: Sequence[Cube]) -> Solved:
    return cubes, [True] * len(cubes), Outcome.only(np.arange(len(cubes)))
