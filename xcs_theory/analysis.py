"""`analyze`: a problem's rule set and the measures of its difficulty."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from decimal import Decimal
from functools import cache, cached_property
from types import MappingProxyType
from typing import Any

from xcs_theory.conditions import Rule
from xcs_theory.difficulty.metrics import mean_hamming_distance
from xcs_theory.difficulty.sequential import Difficulty, difficulty_of
from xcs_theory.difficulty.spread import spread
from xcs_theory.difficulty.window import Window, best_performance, window_of
from xcs_theory.display import cell, counted
from xcs_theory.display.document import Block, Grid, Result, Text
from xcs_theory.errors import LimitError
from xcs_theory.formats.named import names_of, records, with_meanings
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.rulesets.boxes.cells import NoRuleSetError
from xcs_theory.rulesets.effort import ExhaustedError
from xcs_theory.rulesets.solve import TIME_LIMIT, Kind, RuleSet, Solver, require_request, solve
from xcs_theory.rulesets.ties import Ties

_RULES_SHOWN = 1024
_SIZE_NAMES = {
    "optimal": "|[O]|",
    "cover": "cover size",
    "general": "maximally general rules",
    "best": "best action map",
}
_SIZE_MEANINGS = {
    "optimal": "the fewest accurate, non-overlapping rules for all inputs and actions",
    "cover": "the fewest accurate rules for all inputs and actions, with overlap",
    "general": "the accurate rules that no other accurate rule subsumes",
    "best": "the fewest non-overlapping rules that give each input a best action",
}
_ATTAINABLE = {
    True: "yes: some smallest rule set has only maximally general rules",
    False: "no: every smallest rule set has a rule that could be more general",
}
_NOT_IN_JSON = ("ties", "maximally_general", "optimal_steps", "rules", "difficulty", "_reasons")
_ALIASED = (
    "no accurate rule set exists, because states that give the same input have different payoffs"
)
_NOT_FOR_BOXES = {
    **dict.fromkeys(
        ("mhd", "mhd_range", "canonical"), "Hamming distance is not defined for intervals"
    ),
    "window": "the least error of an overgeneral rule is not computed for real-valued inputs",
    "dont_cares": "real inputs cannot be counted",
}
_TOLERANT_INPUTS = 1024


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """A problem's rule set and its metrics, as `analyze` gives them.

    docs/metrics.md defines each field. `reasons` says, by name, why a field is None.

    `rules` is always valid for the problem. It is smallest if `proved`, and of least MHD among the
    tied optima if `canonical`; `reasons["canonical"]` says why it is not. A sequential problem has
    a `difficulty`. If it is `aliased`, or has an oblique boundary, `rules` is empty, and `size`
    and all that is measured on rules is None.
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
    difficulty: Difficulty | None = None

    @property
    def reasons(self) -> Mapping[str, str]:
        return MappingProxyType(dict(self._reasons))

    @property
    def start_value(self) -> float | None:
        return self.difficulty.process.start_value if self.difficulty else None

    @property
    def aliased(self) -> tuple[tuple[int, ...], ...]:
        """The groups of states that share an input and differ in their optimal payoffs."""
        return self.difficulty.process.aliased if self.difficulty else ()

    @cached_property
    def tolerant(self) -> "RuleSet | Analysis | None":
        """A sequential problem's rule set under epsilon_0, unless it has too many inputs."""
        count, measures = self.problem.inputs.count, self.difficulty
        if measures is None or self.aliased or self.kind == "best":
            return None
        # The least error is that of a rule with one input in `count` on the nearest other level.
        least = 2 * (measures.least_gap or math.inf) * (count - 1) / count**2
        if self.tolerance or not least <= measures.epsilon_0:
            return self
        if count > _TOLERANT_INPUTS:
            return None
        try:
            limit, tolerance = measures.time_limit / 2, measures.epsilon_0
            return solve(self.problem, self.kind, tolerance=tolerance, time_limit=limit, ties=False)
        except LimitError:
            return None

    @property
    def best_performance(self) -> float | None:
        """The greatest share of observations that any learner can get right; None if sequential."""
        return best_performance(self.problem)

    @cached_property
    def window(self) -> Window | None:
        """The errors between which epsilon_0 tells accurate rules from overgeneral ones."""
        return (
            None
            if self.aliased or self.problem.space.ordered
            else window_of(self.problem, self.rules)
        )

    def rule_columns(self, rules: Sequence[Rule]) -> dict[str, list[float]]:
        """Under noise, each rule's `error`; under weights or for boxes, its `frequency`."""
        problem, columns = self.problem, {}
        if problem.noisy:
            columns["error"] = [
                problem.prediction_and_error(r.condition, r.action)[1] for r in rules
            ]
        if problem.weighted or problem.space.ordered:
            frequency = cache(problem.inputs.frequency)
            columns["frequency"] = [float(frequency(r.condition)) for r in rules]
        return columns

    @property
    def _shown_window(self) -> Window | None:
        return self.window if self.problem.noisy or self.problem.weighted else None

    def _sequential_keys(self) -> dict[str, Any]:
        if self.difficulty is None:
            return {}
        return self.difficulty.to_dict() | {
            "niche_visits": self.difficulty.niche_visits(self.rules),
            "tolerant_size": self.tolerant and self.tolerant.size,
            "tolerant_proved": self.tolerant and self.tolerant.proved,
        }

    def _sequential_rows(self) -> list[tuple[str, str]]:
        if self.difficulty is None:
            return []
        rows = self.difficulty.summary()
        if visits := self.difficulty.niche_visits(self.rules):
            rows.append(
                (
                    "niche visits",
                    f"each rule is in the action set {cell(min(visits))} to {cell(max(visits))} "
                    "times per explore episode",
                )
            )
        if (found := self.tolerant) and not self.tolerance:
            proof = (
                "proved"
                if found.proved
                else f"UNPROVED: the minimum is at least {found.lower_bound}"
            )
            rows.append(
                (
                    "rules under epsilon_0",
                    f"{found.size} ({proof}): the fewest rules, if an error below epsilon_0 "
                    "counts as accurate",
                )
            )
        return rows

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab analyze --json` prints. docs/metrics.md defines its metrics.

        Under noise or weights, each rule also has its `error` (the mean absolute error about its
        expected payoff) and `frequency` (the probability that it matches). `window` then has
        `floor`, the greatest error of an accurate rule, and `ceiling`, the least error of an
        overgeneral `rule`. Its `proved` is false if the ceiling comes from a search and may be
        lower. It is proved for multiplexers and parities, and wherever there are few payoff levels
        and the relevant attributes allow at most 2,000,000 conditions (13 bits).

        A problem with names adds `attributes`, `classes`, and each rule's `where` and `class`. A
        box has `bounds`, which maps an attribute's name to `[low, high]`, with null for an open
        side. A table adds `read`, with `rows`, `attributes`, `class`, `dropped`, `skipped_lines`
        and `rows_without_class`. docs/sequential.md has the keys of a sequential problem.
        """
        window = self._shown_window
        return {
            **{f.name: getattr(self, f.name) for f in fields(self) if f.name not in _NOT_IN_JSON},
            "problem": self.problem.name,
            "mhd_range": self.mhd_range and list(self.mhd_range),
            "best_performance": self.best_performance,
            **({"window": window.to_dict()} if window else {}),
            **self._sequential_keys(),
            **names_of(self.problem),
            **({"read": self.problem.read.to_dict()} if self.problem.read else {}),
            "reasons": dict(self.reasons),
            "rules": self.records(),
        }

    def records(self) -> list[dict[str, Any]]:
        """A row a rule."""
        rules = records(self.problem, self.rules)
        for name, column in self.rule_columns(self.rules).items():
            rules = [rule | {name: value} for rule, value in zip(rules, column, strict=True)]
        return rules

    def summary(self) -> list[tuple[str, str]]:
        """Each measure's name and value in words, with whatever qualifies it."""

        def known(key: str, text: str) -> str:
            return f"unknown: {self.reasons[key]}" if key in self.reasons else text

        def known_or_none(key: str, text: str) -> str:
            has_meaning = not self.problem.space.ordered
            return known(key, text) if has_meaning else f"none: {self.reasons[key]}"

        proof = "proved" if self.proved else f"UNPROVED: the minimum is at least {self.lower_bound}"
        caveat = (
            ""
            if self.canonical
            else f" (for the listed rules only, because {self.reasons['canonical']})"
        )
        ends = list(dict.fromkeys(map(cell, self.mhd_range or ())))
        span = " to ".join(ends) + ": the same for every tied optimum" * (len(ends) == 1)
        among = " (made of maximally general rules)" * (self.kind == "cover")
        fraction = (
            f": {_count(self.accurate_rules or 0)} of the {_count(self.all_rules or 0)} possible "
            "rules are accurate"
        )
        sets = "rule set has" if self.optima == 1 else "rule sets have"
        distance = "the mean Hamming distance between the rules"
        varies = self.mhd is not None and self.optima != 1
        boxes = self.problem.space.ordered
        restricted = "attributes that a rule bounds" if boxes else "positions that are not #"
        rows = [
            (
                "problem",
                f"{self.problem.name} ({self.problem.inputs.extent}, "
                f"{counted(self.actions, 'action')})",
            ),
            (
                "don't-care inputs",
                f"{self.dont_cares:,} (they never occur)" if self.dont_cares else "",
            ),
            *self._sequential_rows(),
        ]
        if not self.rules:
            none = _SIZE_NAMES[self.kind], f"none: {self.reasons['size']}"
            return [*(row for row in rows if row[1]), none]
        rows += [
            ("tolerance", cell(self.tolerance) if self.tolerance else ""),
            (_SIZE_NAMES[self.kind], f"{self.size} ({proof}): {_SIZE_MEANINGS[self.kind]}"),
            ("tied optima", known("optima", f"{_count(self.optima or 0)} {sets} this size{among}")),
            ("attainable", known("attainable", _ATTAINABLE[bool(self.attainable)])),
            ("MHD", known_or_none("mhd", f"{cell(self.mhd)}: {distance}{caveat}")),
            ("MHD over ties", known("mhd_range", span) if varies else ""),
            ("specificity", f"{cell(self.specificity)}: the share of {restricted}"),
            (
                "accurate share",
                known_or_none("accurate_share", cell(self.accurate_share) + fraction),
            ),
        ]
        if (self.problem.noisy or self.problem.weighted) and (best := self.best_performance):
            most = f"{cell(best)}: the highest share of correct answers that any learner can reach"
            rows += [("best performance", most)]
        if window := self._shown_window:
            rows += [("usable epsilon_0", str(window))]
            if window.rule:
                condition = self.problem.space.describe(window.rule[0])
                action = (self.problem.classes or range(self.actions))[window.rule[1]]
                rows += [
                    (
                        "best overgeneral rule",
                        f"{condition} for action {action}: the overgeneral rule with the least "
                        "error",
                    )
                ]
        # There is only one set of maximally general rules, so nothing can tie with it.
        pointless = ("tied optima", "attainable") if self.kind == "general" else ()
        return [row for row in rows if row[1] and row[0] not in pointless]

    def __repr__(self) -> str:
        if not self.rules:
            return f"Analysis({self.problem.name!r}, {'aliased' if self.aliased else 'no rules'})"
        proof = "proved" if self.proved else f"unproved, at least {self.lower_bound}"
        return f"Analysis({self.problem.name!r}, {self.kind}, {self.size} rules, {proof})"

    def blocks(self) -> Iterator[Block]:
        yield Grid(None, self.summary())
        if self.difficulty and self.aliased:
            yield Text("verbatim", self.difficulty.aliasing())
        elif self.rules:
            yield from self.rule_blocks(self.rules)

    def rule_blocks(self, rules: Sequence[Rule]) -> Iterator[Block]:
        """A table of these `rules`, which are this analysis's or a tied optimum."""
        shown, general = rules[:_RULES_SHOWN], self.maximally_general
        columns = self.rule_columns(shown)
        rows = [
            (r.condition, r.action, r.payoff, *more, "unknown" if general is None else r in general)
            for r, *more in zip(shown, *columns.values(), strict=True)
        ]
        header = ("condition", "action", "payoff", *columns, "maximally general")
        yield Grid(*with_meanings(self.problem, shown, header, rows), "rules")
        if more := len(rules) - len(shown):
            yield Text("aside", f"and {more:,} more; --json lists them all")


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**18 else f"about {Decimal(number):.3e}"


def analyze(
    problem: Problem | str,
    *,
    rules: str = "optimal",
    tolerance: float | None = None,
    time_limit: float = TIME_LIMIT,
    max_steps: int | None = None,
    metrics: bool = True,
) -> Analysis:
    """Find a problem's rule set and measure it.

    The time limit does not stop the first valid answer and its check, the rules' errors, or the
    search for the least error of an overgeneral rule. So a problem of 100,000 rules overruns a
    limit of one second. The search for ties counts steps, so its result is the same on every
    machine. A limit above 60 seconds allows it more steps in proportion, up to 20 times as many.

    Args:
        problem: A Problem, or a name or path that `load_problem` takes.
        rules: `optimal` ([O], no overlap), `cover` (overlap allowed), `general` (all maximally
            general rules) or `best` (the best action map).
        tolerance: If given, a rule is accurate when its mean absolute error is below this.
        time_limit: Seconds. Past it, the best valid rule set found is returned, marked unproved.
        max_steps: Where a sequential problem's episodes are cut (50).
        metrics: If false, the ties and the accurate share are not worked out, which is quicker.
    """
    problem = load_problem(problem)
    require_request(rules, tolerance, time_limit)
    difficulty = difficulty_of(problem, tolerance, max_steps, time_limit)
    if difficulty and difficulty.process.aliased:
        return _without_rules(problem, rules, tolerance, difficulty, _ALIASED)
    try:
        solver = Solver(problem, rules, tolerance, time_limit)
    except NoRuleSetError as error:
        return _without_rules(problem, rules, tolerance, None, str(error))
    reasons: dict[str, str] = {}
    boxes = problem.space.ordered

    accurate = total = share = None
    try:
        if not metrics:
            raise ExhaustedError("it was not asked for")
        accurate, total = solver.count_rules()
        share = accurate / total
    except ExhaustedError as error:
        reasons |= dict.fromkeys(("accurate_share", "accurate_rules", "all_rules"), str(error))

    found = solver.rule_set(ties=metrics)
    chosen, canonical, mhd_range, why = found.rules, False, None, found.ties_reason
    if found.ties and not boxes:
        extremes = spread(found.ties, solver.effort, solver.overtime)
        chosen, canonical, why = extremes.least, extremes.least_proved, extremes.reason
        if extremes.greatest:
            mhd_range = mean_hamming_distance(chosen), mean_hamming_distance(extremes.greatest)

    unsearched = (
        "there are too many accurate rules to search" if metrics else "it was not asked for"
    )
    for key, missing, reason in (
        ("ties", found.ties is None, found.ties_reason),
        ("optima", found.optima is None, found.ties_reason or "the number is too large to print"),
        ("canonical", not canonical, why),
        ("mhd_range", mhd_range is None, why),
        ("attainable", found.attainable is None, unsearched if found.proved else why),
        ("maximally_general", found.maximally_general is None, unsearched),
    ):
        if missing:
            reasons[key] = str(reason)
    measured: dict[str, Any] = {"mhd": None, "dont_cares": None}
    if boxes:
        reasons |= _NOT_FOR_BOXES
    else:
        measured = {"mhd": mean_hamming_distance(chosen), "dont_cares": problem.dont_cares}
    return Analysis(
        **measured,
        problem=problem,
        kind=found.kind,
        tolerance=tolerance,
        length=problem.length,
        actions=problem.actions,
        rules=chosen,
        size=found.size,
        lower_bound=found.lower_bound,
        proved=found.proved,
        canonical=canonical,
        mhd_range=mhd_range,
        specificity=problem.space.specificity([rule.condition for rule in chosen]),
        accurate_share=share,
        accurate_rules=accurate,
        all_rules=total,
        optima=found.optima,
        attainable=found.attainable,
        ties=found.ties,
        maximally_general=found.maximally_general,
        optimal_steps=difficulty.optimal_steps if difficulty else None,
        _reasons=tuple(reasons.items()),
        difficulty=difficulty,
    )


def _without_rules(
    problem: Problem, kind: str, tolerance: float | None, difficulty: Difficulty | None, why: str
) -> Analysis:
    known: dict[str, Any] = {
        "problem": problem,
        "kind": kind,
        "tolerance": tolerance,
        "length": problem.length,
        "actions": problem.actions,
        **({} if problem.space.ordered else {"dont_cares": problem.dont_cares}),
        "rules": (),
        "proved": False,
        "canonical": False,
        "optimal_steps": difficulty and difficulty.optimal_steps,
        "difficulty": difficulty,
    }
    missing = [f.name for f in fields(Analysis) if f.name not in (*known, "_reasons")]
    reasons = tuple((name, why) for name in (*missing, "canonical"))
    known.update(dict.fromkeys(missing))
    return Analysis(**known, _reasons=reasons)
