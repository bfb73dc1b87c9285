"""A problem's rule set: the optimal partition [O], the smallest cover, or all general rules."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from xcs_theory.conditions import Rule
from xcs_theory.errors import InputError, LimitError, unknown
from xcs_theory.problems.problem import Problem
from xcs_theory.rulesets.effort import UNPROVED, Budget, Deadline, ExhaustedError
from xcs_theory.rulesets.exact import ExactModel
from xcs_theory.rulesets.listed import ListedModel
from xcs_theory.rulesets.minimiser.minimise import Goal
from xcs_theory.rulesets.minimiser.outcome import Parts, joined
from xcs_theory.rulesets.ties import Ties, in_order
from xcs_theory.rulesets.verify import SolverError, verify

Kind = Literal["optimal", "cover", "general"]
KINDS: tuple[Kind, ...] = get_args(Kind)
TIME_LIMIT = 60.0
_TIE_STEPS = 300_000
_MAX_EFFORT = 20
# Python refuses to print an integer of more than 4,300 digits.
_MAX_OPTIMA = 10**4000


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet:
    """`rules` is valid for the problem, and the smallest such set if `proved`.

    `ties` holds every tied optimum, or `ties_reason` says why not; `optima` counts them, and may
    be known without `ties`. `maximally_general` holds those of `ties.rules` (without ties, of
    `rules`) that no accurate rule subsumes, and `attainable` says whether some optimum has only
    such rules. None always stands for unknown.
    """

    kind: Kind
    rules: tuple[Rule, ...]
    lower_bound: int
    ties: Ties | None
    ties_reason: str | None
    optima: int | None
    attainable: bool | None
    maximally_general: frozenset[Rule] | None

    @property
    def size(self) -> int:
        return len(self.rules)

    @property
    def proved(self) -> bool:
        return self.size == self.lower_bound

    def __repr__(self) -> str:
        proof = "proved" if self.proved else f"unproved, at least {self.lower_bound}"
        return f"RuleSet({self.kind}, {self.size} rules, {proof})"


def solve(
    problem: Problem,
    kind: str = "optimal",
    *,
    tolerance: float | None = None,
    time_limit: float = TIME_LIMIT,
    ties: bool = True,
) -> RuleSet:
    """The rule set of one `kind`. At the time limit, the best valid one found, marked unproved.

    With a `tolerance`, a rule is accurate when its mean absolute error is below that. `rules` is
    any one of the tied optima; `analyze` picks the canonical one.
    """
    return Solver(problem, kind, tolerance, time_limit).rule_set(ties)


class Solver:
    """One problem made ready once, for its rule set and for counting its accurate rules."""

    def __init__(
        self, problem: Problem, kind: str, tolerance: float | None, time_limit: float
    ) -> None:
        if kind not in KINDS:
            raise unknown("rule set", kind, KINDS)
        if tolerance is not None and not 0 < tolerance < math.inf:
            raise InputError(
                f"a tolerance is a payoff above 0, such as 10, not {tolerance:g}; "
                "leave it out for exact accuracy"
            )
        if not time_limit > 0:
            raise InputError(f"a time limit is seconds above 0, such as 60, not {time_limit:g}")
        self._problem, self._kind, self._tolerance = problem, KINDS[KINDS.index(kind)], tolerance
        # Work on ties counts steps, not seconds. A longer limit than usual allows more of them.
        self.effort = min(max(time_limit / TIME_LIMIT, 1), _MAX_EFFORT)
        self._deadline = Deadline.after(time_limit)
        self._model: ExactModel | ListedModel
        if tolerance is None and not problem.dont_cares:
            self._model = ExactModel(problem)
        else:
            self._model = ListedModel(problem, tolerance, self._deadline.share(0.5))

    def count_rules(self) -> tuple[int, int]:
        """(accurate rules, all rules). Raises ExhaustedError if that costs too much."""
        # A deadline of its own, since running out here leaves the rules as they are.
        return self._model.count_rules(Deadline.after(self._deadline.left / 4))

    def _general(self, deadline: Deadline) -> Parts:
        try:
            yield from self._model.general(deadline)
        except ExhaustedError as error:
            raise LimitError(
                f"cannot list every maximally general rule: {error}; ask for the optimal rule set"
            ) from None

    def rule_set(self, ties: bool) -> RuleSet:
        # The rest of the time is for checking the answer and measuring it.
        deadline = self._deadline.share(0.95)
        budget = Budget(_TIE_STEPS * self.effort, "the tied optima are too many to search")
        if not ties:
            budget.close("the tied optima were not asked for")
        if self._kind == "general":
            parts = self._general(deadline)
        else:
            parts = self._model.minimal(Goal(self._kind == "cover", budget, deadline))

        pool: list[Rule] = []
        outcomes, maximal, all_known = [], [], True
        for action, part, payoffs in parts:
            own = [Rule(c, action, p) for c, p in zip(part.conditions, payoffs, strict=True)]
            outcomes.append(part.outcome.renamed(np.arange(len(own)) + len(pool)))
            pool += own
            all_known &= part.maximal is not None
            maximal += [rule for rule, flag in zip(own, part.maximal or (), strict=False) if flag]
        whole = joined(outcomes)
        rules = in_order(pool[index] for index in whole.chosen.tolist())
        verify(self._problem, rules, disjoint=self._kind == "optimal", tolerance=self._tolerance)
        if whole.bound > len(rules):
            raise SolverError(f"{self._problem.name}: a bound of {whole.bound} is too high")
        bound = whole.bound
        if deadline.interrupted and self._kind != "general":
            # Which rules an interrupted search holds depends on the machine; a proved set must not.
            bound = min(bound, len(rules) - 1)

        graph, reason, general, optima = None, None, frozenset(maximal), whole.optima
        if bound < len(rules):
            reason, optima = UNPROVED, None
        elif whole.edges is None or not ties:
            reason = budget.closed or "the tied optima are too many to hold"
        else:
            graph = Ties(tuple(pool), whole.edges)
        return RuleSet(
            self._kind,
            rules,
            bound,
            graph,
            reason,
            optima if ties and optima and optima < _MAX_OPTIMA else None,
            whole.attainable,
            (general if graph else general.intersection(rules)) if all_known else None,
        )
