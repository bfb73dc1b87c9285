"""Rule sets from a list of every distinct rule, for all that a decision diagram cannot serve.

That is nominal attributes, don't-cares and a tolerance. The last two do not let small accurate
rules be merged into large ones: a part of an accurate rule may be inaccurate, or match nothing.
Where the list is too long, a search improves on a decision tree for as long as it may.
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from xcs_theory.conditions.ternary import Cubes, order
from xcs_theory.errors import LimitError
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import MAX_TABLE_LENGTH, Floats
from xcs_theory.rulesets.anytime.search import Search
from xcs_theory.rulesets.boxes.fewest import improved
from xcs_theory.rulesets.candidates import trees
from xcs_theory.rulesets.candidates.accuracy import accurate, means
from xcs_theory.rulesets.candidates.distinct import ShortestCondition, distinct_rules, maximal_among
from xcs_theory.rulesets.candidates.matching import Rules, hulls
from xcs_theory.rulesets.candidates.sets import Flags, Indices, Sets
from xcs_theory.rulesets.classes.split import rows_of
from xcs_theory.rulesets.effort import MAX_RULES, Budget, Deadline, ExhaustedError, too_many_rules
from xcs_theory.rulesets.minimiser.minimise import Goal, minimise, require_time
from xcs_theory.rulesets.minimiser.outcome import Outcome, Part, Parts

# A full table of 12 bits has 4^12 entries, and just fits.
_MAX_ENTRIES = 18_000_000
# Rows times values, up to which a SAT solver is tried on classes of few rules.
_MAX_SCORES = 10_000_000
_MAX_SPELLED = 5000
_SECONDS_AN_ENTRY = 1e-8


class ListedModel:
    _PAST_A_TABLE = "with a tolerance, every input must be listed", "leave the tolerance out"
    _ONE_PAYOFF_A_RULE = True

    def __init__(self, problem: Problem, tolerance: float | None, deadline: Deadline):
        # Whether a rule is exactly accurate does not depend on how often its inputs occur.
        if not (rows := rows_of(problem, weighted=tolerance is not None)):
            cause, cure = self._PAST_A_TABLE
            raise LimitError(
                f"{cause}, and this problem is past the limit of {MAX_TABLE_LENGTH} relevant "
                f"bits; {cure}"
            )
        self._rows, self._payoffs, self._tolerance = rows, rows.payoffs, tolerance
        self._speller = None if rows.full else ShortestCondition(problem.table)
        unread = np.delete(problem.inputs.levels, rows.positions).tolist()
        self._spellings = math.prod(level + 1 for level in unread if level > 1)
        reason = f"the problem's distinct rules together match more than {_MAX_ENTRIES:,} inputs"
        self._budget = Budget(_MAX_ENTRIES, reason, deadline)
        self._accurate: dict[int, Indices] = {}
        # A closed budget tells each later step that there is no list.
        with suppress(ExhaustedError):
            self._sets = distinct_rules(rows, self._budget)

    def _accurate_for(self, action: int, deadline: Deadline) -> Indices:
        if action not in self._accurate:
            replace(self._budget, deadline=deadline).spend(0)
            deadline.require(len(self._sets.members) * _SECONDS_AN_ENTRY)
            self._accurate[action] = np.flatnonzero(self._accurate_sets(action))
        return self._accurate[action]

    def _accurate_sets(self, action: int) -> Flags:
        return accurate(self._sets, self._payoffs[:, action], self._tolerance, self._rows.weights)

    def _needs(self, rows: Indices) -> tuple[Indices, Indices]:
        return rows, rows

    def count_rules(self, deadline: Deadline) -> tuple[int, int]:
        """(accurate rules, all rules). Raises ExhaustedError if that costs too much."""
        actions = self._payoffs.shape[1]
        count = sum(len(self._accurate_for(action, deadline)) for action in range(actions))
        return count * self._spellings, actions * len(self._sets) * self._spellings

    def _candidates(self, action: int, deadline: Deadline) -> tuple[Sets, Flags]:
        names = self._accurate_for(action, deadline)
        sets = self._sets.take(names)
        return sets, maximal_among(sets, deadline)

    def minimal(self, goal: Goal) -> Parts:
        # Actions that group the inputs alike have the same rules, so each grouping is solved once.
        keys = [self._grouping(action) for action in range(self._payoffs.shape[1])]
        solved: dict[bytes, tuple[Sets, Part]] = {}
        for action, key in enumerate(keys):
            if key not in solved:
                # With a list most actions take no time, so each may have more than its share.
                share = max(1 / (len(set(keys)) - len(solved)), 0 if self._budget.closed else 0.25)
                solved[key] = self._solve(action, goal.share(share))
            sets, part = solved[key]
            paid = means(sets, self._payoffs[:, action], self._rows.weights)
            yield part.rules(action, paid.tolist()), part

    def _grouping(self, action: int) -> bytes:
        payoffs: Floats = self._payoffs[:, action]
        if self._tolerance is None:
            _, first, group = np.unique(payoffs, return_index=True, return_inverse=True)
            return first[group].tobytes()
        # An error does not change when payoffs are shifted or mirrored.
        return bytes(min((payoffs - payoffs[0]).tobytes(), (payoffs[0] - payoffs).tobytes()))

    def _solve(self, action: int, goal: Goal) -> tuple[Sets, Part]:
        try:
            sets, maximal = self._candidates(action, goal.deadline.share(0.5))
            require_time(
                int(sets.sizes[maximal | (not goal.overlap)].sum()), sets.points, goal.deadline
            )
        except ExhaustedError as error:
            goal.ties.close(str(error))
            self._budget.close(str(error))
            return self._searched(action, goal)
        if goal.overlap:
            sets, maximal = sets.take(np.flatnonzero(maximal)), maximal[maximal]
        hands_over = self._tolerance is None and self._ONE_PAYOFF_A_RULE
        outcome = minimise(sets, maximal, replace(goal, hands_over=hands_over))
        if hands_over and len(outcome.chosen) > outcome.bound and not goal.deadline.passed():
            sets = sets.take(outcome.chosen)
            start = Rules(hulls(self._rows.inputs, sets), sets)
            return self._searched(action, goal, start, outcome.bound)
        used, _ = outcome.compact()
        if not self._rows.full and len(used) > _MAX_SPELLED + len(outcome.chosen):
            outcome = replace(outcome, edges=None)
        used, outcome = outcome.compact()
        sets = sets.take(used)
        return sets, Part(
            self._spelled(sets, goal.last, len(outcome.chosen) == outcome.bound),
            maximal[used].tolist(),
            outcome,
        )

    def _searched(
        self, action: int, goal: Goal, start: Rules | None = None, bound: int = 2
    ) -> tuple[Sets, Part]:
        """The rules of `start`, or a decision tree's leaves, improved until the deadline."""
        rows, payoffs, tolerance = self._rows, self._payoffs[:, action], self._tolerance
        best = start or trees.leaves(rows, payoffs, tolerance, goal.allowance().share(0.6))
        deadline = goal.leaving_time_for(len(best) * self._payoffs.shape[1]).allowance()
        bound = min(len(best), bound)
        # What is left is for spelling the rules.
        early = deadline.share(0.96)
        if tolerance is None:
            if self._ONE_PAYOFF_A_RULE and len(rows) * sum(rows.levels) <= _MAX_SCORES:
                sets, least = improved(
                    rows.inputs, rows.levels, payoffs, best.sets, goal.overlap, early
                )
                bound = max(bound, least)
                best = min(best, Rules(hulls(rows.inputs, sets), sets), key=len)
            search = Search(rows, goal.overlap, early, goal.patient, self._needs)
            best, bound = search.improve(best, payoffs, bound)
        elif len(best) > bound and not early.passed():
            with suppress(LimitError):
                bands = _bands(payoffs, tolerance)
                start = trees.leaves(rows, bands, None, early)
                search = Search(rows, goal.overlap, early, False, None)
                best = min(best, search.improve(start, bands, bound)[0], key=len)
        conditions = self._spelled(best.sets, deadline, len(best) == bound, best.cubes)
        return best.sets, Part(conditions, None, Outcome(np.arange(len(best)), bound))

    def general(self, deadline: Deadline) -> Parts:
        total = 0
        for action, payoffs in enumerate(self._payoffs.T):
            sets, maximal = self._candidates(action, deadline)
            sets = sets.take(np.flatnonzero(maximal))
            if (total := total + len(sets)) > MAX_RULES:
                raise too_many_rules("the set of maximally general rules")
            conditions, outcome = self._spelled(sets, deadline), Outcome.only(np.arange(len(sets)))
            part = Part(conditions, [True] * len(sets), outcome)
            yield part.rules(action, means(sets, payoffs, self._rows.weights).tolist()), part

    def _spelled(
        self, sets: Sets, deadline: Deadline, proved: bool = True, known: Cubes | None = None
    ) -> list[str]:
        """Each set's condition with the most #. Where the time runs out, a `known` one."""
        conditions = self._rows.written(hulls(self._rows.inputs, sets) if known is None else known)
        if self._speller:
            for at in sorted(
                range(len(sets)), key=lambda at: not proved and conditions[at].count("#")
            ):
                if deadline.passed():
                    break
                spelled = self._speller(sets[at], deadline, proved)
                conditions[at] = min(spelled, conditions[at], key=order)
        return conditions


def _bands(payoffs: Floats, tolerance: float) -> Floats:
    """The least payoff of each row's band. An error is at most half its payoffs' range, so any rule
    within one band is accurate."""
    levels, floors = np.unique(payoffs), [payoffs.min()]
    while (at := np.searchsorted(levels, floors[-1] + 1.999 * tolerance, "right")) < len(levels):
        floors.append(levels[at])
    return np.array(floors)[np.searchsorted(floors, payoffs, "right") - 1]
