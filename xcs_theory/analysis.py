"""`analyze`: a problem's rule set and the measures of its difficulty."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from types import MappingProxyType
from typing import Any

from xcs_theory.conditions import Rule
from xcs_theory.difficulty.metrics import mean_hamming_distance, specificity
from xcs_theory.difficulty.spread import spread
from xcs_theory.display import cell, html_table
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.rulesets.effort import ExhaustedError
from xcs_theory.rulesets.solve import TIME_LIMIT, Kind, Solver
from xcs_theory.rulesets.ties import Ties

_RULES_IN_A_NOTEBOOK = 64
_SIZE_NAMES = {
    "optimal": "|[O]|",
    "cover": "cover size",
    "general": "maximally general rules",
    "best": "best action map",
}
_NOT_IN_JSON = ("ties", "maximally_general", "optimal_steps", "rules", "_reasons")


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """docs/metrics.md defines each field. `reasons` says, by name, why a field is None.

    `rules` is always valid for the problem. It is smallest if `proved`, and of least MHD among the
    tied optima if `canonical`; `reasons["canonical"]` says why it is not.
    """

    problem: Problem
    kind: Kind
    tolerance: float | None
    length: int
    actions: int
    dont_cares: int
    rules: tuple[Rule, ...]
    size: int
    lower_bound: int
    proved: bool
    mhd: float
    canonical: bool
    mhd_range: tuple[float, float] | None
    specificity: float
    accurate_share: float | None
    accurate_rules: int | None
    all_rules: int | None
    optima: int | None
    attainable: bool | None
    ties: Ties | None
    maximally_general: frozenset[Rule] | None
    optimal_steps: float | None
    _reasons: tuple[tuple[str, str], ...]

    @property
    def reasons(self) -> Mapping[str, str]:
        return MappingProxyType(dict(self._reasons))

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab analyze --json` prints."""
        return {
            **{key: value for key, value in vars(self).items() if key not in _NOT_IN_JSON},
            "problem": self.problem.name,
            "mhd_range": self.mhd_range and list(self.mhd_range),
            **({"optimal_steps": self.optimal_steps} if self.problem.transitions else {}),
            "reasons": dict(self.reasons),
            "rules": [dict(vars(rule)) for rule in self.rules],
        }

    def summary(self) -> list[tuple[str, str]]:
        """Each measure's name and value in words, with whatever qualifies it."""

        def known(key: str, text: str) -> str:
            return f"unknown: {self.reasons[key]}" if key in self.reasons else text

        proof = "proved" if self.proved else f"UNPROVED: the least is {self.lower_bound} or more"
        caveat = "" if self.canonical else f" (of these rules only: {self.reasons['canonical']})"
        among = " (made of maximally general rules)" * (self.kind == "cover")
        fraction = f" ({_count(self.accurate_rules or 0)} of {_count(self.all_rules or 0)})"
        rows = [
            ("problem", f"{self.problem.name} ({self.length} bits, {self.actions} actions)"),
            ("don't-care inputs", f"{self.dont_cares:,}" if self.dont_cares else ""),
            ("optimal steps", cell(self.optimal_steps) if self.problem.transitions else ""),
            ("tolerance", cell(self.tolerance) if self.tolerance else ""),
            (_SIZE_NAMES[self.kind], f"{self.size} ({proof})"),
            ("tied optima", known("optima", _count(self.optima or 0) + among)),
            ("attainable", known("attainable", cell(self.attainable))),
            ("MHD", cell(self.mhd) + caveat),
            ("MHD over ties", known("mhd_range", " to ".join(map(cell, self.mhd_range or ())))),
            ("specificity", cell(self.specificity)),
            ("accurate share", known("accurate_share", cell(self.accurate_share) + fraction)),
        ]
        return [row for row in rows if row[1]]

    def __repr__(self) -> str:
        proof = "proved" if self.proved else f"unproved, at least {self.lower_bound}"
        return f"Analysis({self.problem.name!r}, {self.kind}, {self.size} rules, {proof})"

    def _repr_html_(self) -> str:
        shown = self.rules[:_RULES_IN_A_NOTEBOOK]
        rows = [(rule.condition, rule.action, rule.payoff) for rule in shown]
        more = f"<p>and {self.size - len(shown):,} more rules</p>" * (self.size > len(shown))
        table = html_table(("condition", "action", "payoff"), rows)
        return html_table(None, self.summary()) + table + more


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**18 else f"about {Decimal(number):.3e}"


def analyze(
    problem: Problem | str,
    *,
    rules: str = "optimal",
    tolerance: float | None = None,
    time_limit: float = TIME_LIMIT,
) -> Analysis:
    """Find a problem's rule set and measure it.

    Args:
        problem: A Problem, or a name or path that `load_problem` takes.
        rules: `optimal` ([O], no overlap), `cover` (overlap allowed), `general` (all maximally
            general rules) or `best` (the best action map).
        tolerance: If given, a rule is accurate when its mean absolute error is below this.
        time_limit: Seconds. Past it, the best valid rule set found is returned, marked unproved.
    """
    problem = load_problem(problem)
    solver = Solver(problem, rules, tolerance, time_limit)
    reasons: dict[str, str] = {}

    accurate = total = share = None
    try:
        accurate, total = solver.count_rules()
        share = accurate / total
    except ExhaustedError as error:
        reasons |= dict.fromkeys(("accurate_share", "accurate_rules", "all_rules"), str(error))

    found = solver.rule_set(ties=True)
    chosen, canonical, mhd_range, why = found.rules, False, None, found.ties_reason
    if found.ties:
        extremes = spread(found.ties, solver.effort)
        chosen, canonical, why = extremes.least, extremes.least_proved, extremes.reason
        if extremes.greatest:
            mhd_range = mean_hamming_distance(chosen), mean_hamming_distance(extremes.greatest)

    unsearched = "the accurate rules are too many to search"
    for key, missing, reason in (
        ("ties", found.ties is None, found.ties_reason),
        ("optima", found.optima is None, found.ties_reason or "the count is too long to print"),
        ("canonical", not canonical, why),
        ("mhd_range", mhd_range is None, why),
        ("attainable", found.attainable is None, unsearched if found.proved else why),
        ("maximally_general", found.maximally_general is None, unsearched),
    ):
        if missing:
            reasons[key] = str(reason)
    return Analysis(
        problem=problem,
        kind=found.kind,
        tolerance=tolerance,
        length=problem.length,
        actions=problem.actions,
        dont_cares=problem.dont_cares,
        rules=chosen,
        size=found.size,
        lower_bound=found.lower_bound,
        proved=found.proved,
        mhd=mean_hamming_distance(chosen),
        canonical=canonical,
        mhd_range=mhd_range,
        specificity=specificity(chosen),
        accurate_share=share,
        accurate_rules=accurate,
        all_rules=total,
        optima=found.optima,
        attainable=found.attainable,
        ties=found.ties,
        maximally_general=found.maximally_general,
        optimal_steps=float(problem.transitions.optimal_steps) if problem.transitions else None,
        _reasons=tuple(reasons.items()),
    )
