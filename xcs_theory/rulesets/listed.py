"""Rule sets from a list of every distinct rule, for all that a decision diagram cannot serve.

That is nominal attributes, don't-cares and a tolerance. The last two do not let small accurate
rules be merged into large ones: a part of an accurate rule may be inaccurate, or match nothing.
Where the list is too long, a decision tree gives a valid answer.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from xcs_theory.errors import LimitError
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import MAX_TABLE_LENGTH, Floats
from xcs_theory.rulesets.anytime.witnesses import Witnesses
from xcs_theory.rulesets.candidates import trees
from xcs_theory.rulesets.candidates.accuracy import accurate, means
from xcs_theory.rulesets.candidates.distinct import Speller, distinct_rules, maximal_among
from xcs_theory.rulesets.candidates.matching import hulls
from xcs_theory.rulesets.candidates.sets import Flags, Indices, Sets
from xcs_theory.rulesets.classes.split import rows_of
from xcs_theory.rulesets.effort import MAX_RULES, Budget, Deadline, ExhaustedError, too_many_rules
from xcs_theory.rulesets.minimiser.minimise import Goal, minimise
from xcs_theory.rulesets.minimiser.outcome import Outcome, Part, Parts

# A full table of 12 bits has 4^12 entries, and just fits.
_MAX_ENTRIES = 18_000_000
_MAX_SPELLED = 5000

Solved = tuple[Sets, Sequence[bool] | None, Outcome]


class ListedModel:
    _PAST_A_TABLE = "a tolerance needs a table", "leave the tolerance out"

    def __init__(self, problem: Problem, tolerance: float | None, deadline: Deadline):
        # Whether a rule is exactly accurate does not depend on how often its inputs occur.
        if not (rows := rows_of(problem, weighted=tolerance is not None)):
            cause, cure = self._PAST_A_TABLE
            raise LimitError(
                f"{cause}, and this problem is past the limit of {MAX_TABLE_LENGTH} relevant "
                f"bits; {cure}"
            )
        self._rows, self._payoffs, self._tolerance = rows, rows.payoffs, tolerance
        self._speller = None if rows.full else Speller(problem.table)
        unread = np.delete(problem.inputs.levels, rows.positions).tolist()
        self._spellings = math.prod(level + 1 for level in unread if level > 1)
        reason = f"the problem's distinct rules match more than {_MAX_ENTRIES:,} inputs in all"
        self._budget = Budget(_MAX_ENTRIES, reason, deadline)
        self._accurate: dict[int, Indices] = {}
        if rows.full and len(rows) << len(rows.levels) > _MAX_ENTRIES:
            self._budget.close(reason)
        # A closed budget tells each later step that there is no list.
        with suppress(ExhaustedError):
            self._budget.spend(0)
            self._sets, self._agreed = distinct_rules(rows, self._budget)

    def _accurate_for(self, action: int, deadline: Deadline) -> Indices:
        if action not in self._accurate:
            replace(self._budget, deadline=deadline).spend(0)
            self._accurate[action] = np.flatnonzero(self._accurate_sets(action))
        return self._accurate[action]

    def _accurate_sets(self, action: int) -> Flags:
        return accurate(self._sets, self._payoffs[:, action], self._tolerance, self._rows.weights)

    def _bound(self, action: int, tree: Sets, deadline: Deadline) -> int:
        if self._tolerance:
            return min(len(tree), 2)
        payoffs, bound = self._payoffs[:, action], 0
        for level in np.unique(payoffs):
            own = Witnesses(self._rows.literals, np.flatnonzero(payoffs == level), payoffs != level)
            own.search(1e7, len(tree), deadline)
            bound += own.count
        return bound

    def count_rules(self, deadline: Deadline) -> tuple[int, int]:
        """(accurate rules, all rules). Raises ExhaustedError if that costs too much."""
        actions = self._payoffs.shape[1]
        count = sum(len(self._accurate_for(action, deadline)) for action in range(actions))
        return count * self._spellings, actions * len(self._sets) * self._spellings

    def _candidates(self, action: int, deadline: Deadline) -> tuple[Sets, Flags]:
        names = self._accurate_for(action, deadline)
        sets = self._sets.take(names)
        return sets, maximal_among(sets, self._agreed[names], deadline)

    def minimal(self, goal: Goal) -> Parts:
        # Actions that group the inputs alike have the same rules, so each grouping is solved once.
        keys = [self._grouping(action) for action in range(self._payoffs.shape[1])]
        solved: dict[bytes, tuple[Sets, Part]] = {}
        for action, key in enumerate(keys):
            if key not in solved:
                share = max(1 / (len(set(keys)) - len(solved)), 0.25)
                sets, maximal, outcome = self._solve(action, goal.share(share))
                solved[key] = sets, self._part(sets, maximal, outcome)
            sets, part = solved[key]
            yield (
                part.rules(
                    action, means(sets, self._payoffs[:, action], self._rows.weights).tolist()
                ),
                part,
            )

    def _grouping(self, action: int) -> bytes:
        payoffs: Floats = self._payoffs[:, action]
        if self._tolerance is None:
            _, first, group = np.unique(payoffs, return_index=True, return_inverse=True)
            return first[group].tobytes()
        # An error does not change when payoffs are shifted or mirrored.
        return bytes(min((payoffs - payoffs[0]).tobytes(), (payoffs[0] - payoffs).tobytes()))

    def _solve(self, action: int, goal: Goal) -> Solved:
        payoffs, deadline = self._payoffs[:, action], goal.allowance()
        try:
            sets, maximal = self._candidates(action, goal.deadline)
        except ExhaustedError as error:
            goal.ties.close(str(error))
            _, sets = trees.leaves(self._rows, payoffs, self._tolerance, deadline)
            return sets, None, Outcome(np.arange(len(sets)), self._bound(action, sets, deadline))
        if goal.overlap:
            sets, maximal = sets.take(np.flatnonzero(maximal)), maximal[maximal]
        outcome = minimise(sets, maximal, goal)
        used, _ = outcome.compact()
        if not self._rows.full and len(used) > _MAX_SPELLED + len(outcome.chosen):
            outcome = replace(outcome, edges=None)
        used, outcome = outcome.compact()
        return sets.take(used), maximal[used].tolist(), outcome

    def general(self, deadline: Deadline) -> Parts:
        total = 0
        for action, payoffs in enumerate(self._payoffs.T):
            sets, maximal = self._candidates(action, deadline)
            sets = sets.take(np.flatnonzero(maximal))
            if (total := total + len(sets)) > MAX_RULES:
                raise too_many_rules("the set of maximally general rules")
            outcome = Outcome.only(np.arange(len(sets)))
            part = self._part(sets, [True] * len(sets), outcome)
            yield part.rules(action, means(sets, payoffs, self._rows.weights).tolist()), part

    def _part(self, sets: Sets, maximal: Sequence[bool] | None, outcome: Outcome) -> Part:
        if self._speller is None:
            return Part(self._rows.written(hulls(self._rows.inputs, sets)), maximal, outcome)
        return Part([self._speller(sets[index]) for index in range(len(sets))], maximal, outcome)
