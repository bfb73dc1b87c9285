"""A problem's rule set: [O], the smallest cover, all general rules, or the best action map."""

import math
from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

import numpy as np

from xcs_theory.conditions import Rule
from xcs_theory.errors import InputError, LimitError, unknown
from xcs_theory.problems.names import refuse_option
from xcs_theory.problems.problem import Problem
from xcs_theory.rulesets.best import BestModel
from xcs_theory.rulesets.boxes.cells import BitsModel, GridModel
from xcs_theory.rulesets.boxes.data import DataModel
from xcs_theory.rulesets.effort import UNPROVED, Budget, Deadline, ExhaustedError, FutileError
from xcs_theory.rulesets.exact import ExactModel
from xcs_theory.rulesets.listed import ListedModel
from xcs_theory.rulesets.minimiser.minimise import Goal
from xcs_theory.rulesets.minimiser.outcome import Parts, joined
from xcs_theory.rulesets.ties import OneOfTies, Ties, in_order
from xcs_theory.rulesets.verify import SolverError, verify, verify_best

Kind = Literal["optimal", "cover", "general", "best"]
# The complete maps, which hold accurate rules for every action.
KINDS: tuple[Kind, ...] = ("optimal", "cover", "general")
TIME_LIMIT = 60.0
_TIE_STEPS = 300_000
_MAX_EFFORT = 20
_OVERTIME = 1.05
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
    patient: bool = True,
) -> RuleSet:
    """The rule set of one `kind`. At the time limit, the best valid one found, marked unproved.

    With a `tolerance`, a rule is accurate when its mean absolute error is below that. `rules` is
    any one of the tied optima; `analyze` picks the canonical one. Unless `patient`, a table with
    too many rules to list gets a good answer, and not the best that the time limit allows.
    """
    return Solver(problem, kind, tolerance, time_limit).rule_set(ties, patient)


def ties_of(
    problem: Problem, kind: str, tolerance: float | None, time_limit: float
) -> tuple[Ties | None, str | None]:
    """The ties that `solve` gives, or the reason for none, as soon as that is known.

    Boxes on data have too many ties to list, so there they are `OneOfTies`.
    """
    if problem.space.ordered:
        found = solve(problem, kind, tolerance=tolerance, time_limit=time_limit, patient=False)
        if found.proved and not found.ties:
            return OneOfTies(found.rules, Ties.single(found.rules).edges, kind), None
        return found.ties, found.ties_reason
    try:
        found = Solver(problem, kind, tolerance, time_limit).rule_set(True, ties_or_nothing=True)
    except FutileError as error:
        return None, str(error)
    return found.ties, found.ties_reason


def require_request(kind: str, tolerance: float | None, time_limit: float) -> None:
    if kind not in get_args(Kind):
        raise unknown("rule set", kind, get_args(Kind))
    if kind == "best":
        refuse_option("tolerance", tolerance, "rule sets of accurate rules")
    if tolerance is not None and not 0 < tolerance < math.inf:
        raise InputError(
            f"a tolerance must be a payoff above 0, such as 10, not {tolerance:g}; leave it out "
            "for exact accuracy"
        )
    if not time_limit > 0:
        raise InputError(
            f"a time limit must be a number of seconds above 0, such as 60, not {time_limit:g}"
        )


class Solver:
    """One problem made ready once, for its rule set and for counting its accurate rules."""

    def __init__(
        self, problem: Problem, kind: str, tolerance: float | None, time_limit: float
    ) -> None:
        require_request(kind, tolerance, time_limit)
        self._problem, self._kind, self._tolerance = problem, cast(Kind, kind), tolerance
        # Work on ties counts steps, not seconds. A longer limit than usual allows more of them.
        self.effort = min(max(time_limit / TIME_LIMIT, 1), _MAX_EFFORT)
        self._deadline = Deadline.after(time_limit)
        # Ties and metrics leave a proof as it is, so they have a deadline of their own.
        self.overtime = Deadline.after(time_limit * _OVERTIME)
        self._model = self._model_for(problem)

    def _model_for(self, problem: Problem) -> Any:
        """What gives the `minimal` rules and, except for a best action map, the `general`."""
        best, regions = self._kind == "best", problem.regions
        if not problem.space.ordered:
            deadline = self._deadline.share(0.5)
            if best:
                return BestModel(problem, self._model_of, deadline)
            return self._model_of(problem, deadline)
        if self._tolerance is not None:
            raise LimitError(
                "a problem with real-valued inputs is solved for exact accuracy only; leave the "
                "tolerance out"
            )
        if regions is None:
            return DataModel(problem.table, best)
        if BitsModel.suits(regions) and np.ptp(regions.payoffs, axis=0).any():
            return BitsModel(regions, self._model_for(Problem(problem.name, regions.over_tests)))
        return GridModel(regions, best)

    def _model_of(self, problem: Problem, deadline: Deadline) -> ExactModel | ListedModel:
        if self._tolerance is None and problem.inputs.binary and not problem.dont_cares:
            return ExactModel(problem)
        return ListedModel(problem, self._tolerance, deadline)

    def count_rules(self) -> tuple[int, int]:
        """(accurate rules, all rules). Raises ExhaustedError if that costs too much."""
        if self._problem.space.ordered:
            raise ExhaustedError("with real-valued inputs there are infinitely many rules")
        # A deadline of its own, since running out here leaves the rules as they are.
        deadline = Deadline.after(self._deadline.left / 4)
        try:
            best = self._kind == "best"
            model: ExactModel | ListedModel = (
                self._model_of(self._problem, deadline) if best else self._model
            )
        except LimitError as error:
            raise ExhaustedError(str(error)) from None
        return model.count_rules(deadline)

    def _general(self, deadline: Deadline) -> Parts:
        try:
            yield from self._model.general(deadline)
        except ExhaustedError as error:
            raise LimitError(
                f"cannot list every maximally general rule: {error}; ask for the optimal rule set"
            ) from None

    def rule_set(self, ties: bool, patient: bool = True, ties_or_nothing: bool = False) -> RuleSet:
        # The rest of the time is for checking the answer and measuring it.
        deadline = self._deadline.share(0.95)
        # Runs are measured against ties, so for those only steps may end the search for them.
        budget = Budget(
            _TIE_STEPS * self.effort,
            "there are too many tied optima to search",
            Deadline() if ties_or_nothing else self.overtime,
            vital=ties_or_nothing,
        )
        if not ties:
            budget.close("the tied optima were not asked for")
        if self._kind == "general":
            parts = self._general(deadline)
        else:
            # Prices decide the order of ties, and runs on bits were stored under that order.
            lean = not (ties and self._problem.inputs.binary)
            parts = self._model.minimal(
                Goal(self._kind == "cover", budget, deadline, self._deadline, patient, lean)
            )

        pool: list[Rule] = []
        outcomes, maximal, all_known = [], [], True
        for own, part in parts:
            outcomes.append(part.outcome.renamed(np.arange(len(own)) + len(pool)))
            pool += own
            all_known &= part.maximal is not None
            maximal += [rule for rule, flag in zip(own, part.maximal or (), strict=False) if flag]
        whole = joined(outcomes)
        rules = in_order(pool[index] for index in whole.chosen.tolist())
        if self._kind == "best":
            verify_best(self._problem, rules)
        else:
            disjoint = self._kind == "optimal"
            verify(self._problem, rules, disjoint=disjoint, tolerance=self._tolerance)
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
            reason = budget.closed or "there are too many tied optima to keep in memory"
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
