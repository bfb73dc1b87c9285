"""The best action map: the fewest non-overlapping rules that give each input a best action.

Its conditions partition the inputs, and each has an action that is best wherever it matches. An
action that is best only where some other is too makes no new condition possible. If the rest never
tie, the conditions are the [O] of the problem whose one payoff is the best action's number.
Otherwise they are chosen from a list. Each is then given every action that suits it, as ties.

On a full table, that list allows a proof up to 12 relevant bits and an answer up to 22.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from xcs_theory.conditions import Rule
from xcs_theory.conditions.ternary import as_cubes
from xcs_theory.problems.problem import Problem, mean_and_error
from xcs_theory.problems.table import Floats, Table
from xcs_theory.rulesets.candidates.accuracy import means
from xcs_theory.rulesets.candidates.matching import matched_rows
from xcs_theory.rulesets.candidates.sets import Flags, Indices, Sets
from xcs_theory.rulesets.effort import Deadline
from xcs_theory.rulesets.exact import ExactModel
from xcs_theory.rulesets.listed import ListedModel
from xcs_theory.rulesets.minimiser.minimise import Goal
from xcs_theory.rulesets.minimiser.outcome import Outcome, Part, Parts
from xcs_theory.rulesets.ties import Ties


class BestModel:
    def __init__(
        self,
        problem: Problem,
        model_of: Callable[[Problem, Deadline], ExactModel | ListedModel],
        deadline: Deadline,
    ) -> None:
        self._payoffs = problem.payoffs
        self._highest = self._payoffs.payoffs.max(axis=1)
        self._best = self._payoffs.payoffs == self._highest[:, None]
        self._tied = bool(self._best.sum() > len(self._best))
        needed = _undominated(self._best)

        def paying(payoffs: Floats) -> Problem:
            return Problem(problem.name, replace(self._payoffs, payoffs=payoffs))

        if needed.sum() == len(needed):
            self._model = model_of(paying(_first(needed)), deadline)
        else:
            self._model = _TiedModel(paying(needed.astype(float)), deadline)

    def minimal(self, goal: Goal) -> Parts:
        for _, part in self._model.minimal(goal):
            suits, payoffs = self._suiting(part.conditions)
            rules = [
                Rule(part.conditions[at], action, payoffs[at])
                for at, action in np.argwhere(suits).tolist()
            ]
            counts = suits.sum(axis=1).tolist()
            maximal = part.maximal and np.repeat(part.maximal, counts).tolist()
            outcome = self._spread(part.outcome, counts, rules) if self._tied else part.outcome
            yield rules, Part([rule.condition for rule in rules], maximal, outcome)

    def _suiting(self, conditions: Sequence[str]) -> tuple[Flags, list[float]]:
        """For each condition, the actions that are best wherever it matches, and what they earn."""
        source = self._payoffs
        if isinstance(source, Table):
            sets = matched_rows(source.inputs, source.levels, as_cubes(conditions))
            earned = means(sets, self._highest, source.weights)
            return sets.over_sets(np.logical_and, self._best), earned.tolist()
        suits = np.array([self._best[source.matched(each)].all(axis=0) for each in conditions])
        shares = map(source.payoff_shares, conditions, suits.argmax(axis=1).tolist())
        return suits, [mean_and_error(own)[0] if len(own) > 1 else min(own) for own in shares]

    @staticmethod
    def _spread(outcome: Outcome, counts: Sequence[int], rules: Sequence[Rule]) -> Outcome:
        """From conditions to their rules: an edge for each of a condition's `counts` actions."""
        sizes = np.array(counts)
        options = Sets(len(rules), sizes, np.arange(len(rules)))
        edges = optima = None
        if outcome.edges is not None:
            conditions = outcome.edges[:, 2].astype(np.intp)
            edges = outcome.edges.repeat(sizes[conditions], axis=0)
            edges[:, 2] = options.take(conditions).members
            optima = Ties(tuple(rules), edges).count()
        return replace(outcome, chosen=options.starts[outcome.chosen], edges=edges, optima=optima)


class _TiedModel(ListedModel):
    """Its problem pays 1 for a best action. A set is a candidate if one action is always best."""

    _PAST_A_TABLE = (
        "where inputs have several best actions, every input must be listed",
        "ask for another rule set",
    )
    _ONE_PAYOFF_A_RULE = False

    def __init__(self, problem: Problem, deadline: Deadline) -> None:
        super().__init__(problem, None, deadline)
        # Where the list is too long, rules that keep to each input's first best action are valid.
        self._best, self._payoffs = self._payoffs > 0, _first(self._payoffs > 0)

    def _accurate_sets(self, action: int) -> Flags:
        flags: Flags = np.any([self._sets.over_sets(np.logical_and, b) for b in self._best.T], 0)
        return flags

    def _needs(self, rows: Indices) -> tuple[Indices, Indices]:
        """An input with one best action needs a rule of that action."""
        best = self._best[:, int(self._payoffs[rows[0], 0])]
        return rows[self._best[rows].sum(axis=1) == 1], np.flatnonzero(best)


def _first(best: Flags) -> Floats:
    """Shape (rows, 1): the first best action of each row."""
    return np.asarray(best.argmax(axis=1, keepdims=True), dtype=np.float64)


def _undominated(best: Flags) -> Flags:
    """Without each action that is best only where another is. Of equals, the first stays."""
    inside = best.T.astype(np.float32) @ (~best).astype(np.float32) == 0
    earlier = np.tri(len(inside), k=-1, dtype=bool)
    kept: Flags = best[:, ~(inside & (earlier | ~inside.T)).any(axis=1)]
    return kept
