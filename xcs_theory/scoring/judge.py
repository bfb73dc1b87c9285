"""A problem's rule sets, found once, and each population's standing against them."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, get_args

from xcs_theory.errors import LimitError
from xcs_theory.problems.problem import Problem, mean_and_error
from xcs_theory.rulesets.effort import Deadline
from xcs_theory.rulesets.presence import (
    Presence,
    counting_as,
    established_numerosity,
    presence,
    rule_identity,
)
from xcs_theory.rulesets.solve import KINDS, ties_of
from xcs_theory.rulesets.ties import OneOfTies, Ties
from xcs_theory.scoring.completeness import completeness
from xcs_theory.scoring.intervals import doubts_about_units
from xcs_theory.scoring.readings import Classifier, Population
from xcs_theory.scoring.results import Score, ScoredRule, Verdict
from xcs_theory.scoring.vote import DRAWS, Questions, Vote, accuracy, is_drawn

# Fewer rules than this are no evidence that a population belongs to another problem.
_EVIDENCE = 8
_NEARLY_ALL = 0.9


class _Truth(NamedTuple):
    identity: Hashable
    payoff: float
    error: float
    accurate: bool


class Judge:
    def __init__(self, problem: Problem, tolerance: float | None, time_limit: float) -> None:
        self._problem, self._tolerance = problem, tolerance
        self._truths: dict[tuple[str, int], _Truth | None] = {}
        self._ties: dict[str, Ties] = {}
        self._reasons: dict[str, str] = {}
        deadline, seconds = Deadline.after(time_limit), time_limit * 0.7
        for kind in (*KINDS, "best"):
            try:
                within = None if kind == "best" else tolerance
                ties, reason = ties_of(problem, kind, within, seconds)
            except LimitError as error:
                ties, reason = None, str(error)
            if ties:
                self._ties[kind] = ties
            else:
                self._reasons[f"percent_{kind}"] = str(reason)
            # Where [O] is out of reach the others nearly always are, so they get a short try.
            seconds = max(deadline.left / 2 * ("optimal" in self._ties), time_limit / 20)
        self._questions = Questions.of(problem)
        self._shares: dict[tuple[str, int], dict[float, float]] = {}

    def _members(
        self, kind: str, rules: Sequence[tuple[str, int]], found: Presence
    ) -> set[Hashable]:
        """The identities of the rules that belong to some rule set of this kind."""
        problem, ties = self._problem, self._ties[kind]
        if not problem.space.ordered:
            members = [(rule.condition, rule.action) for rule in ties.rules]
        else:
            places = counting_as(problem, rules)
            members = [
                rules[at] for rule in {*ties.rules, *found.held} for at in places(rule).tolist()
            ]
        return {rule_identity(problem, *rule) for rule in members}

    def _truth(self, condition: str, action: int) -> _Truth | None:
        """None for a rule that matches no input that occurs."""
        if (condition, action) not in self._truths:
            shares, truth = self._shares.get((condition, action)), None
            if shares is None:
                shares = self._problem.payoff_shares(condition, action)
            if shares:
                accurate = len(shares) == 1
                payoff, error = (next(iter(shares)), 0.0) if accurate else mean_and_error(shares)
                if limit := self._tolerance:
                    accurate = error < limit and not math.isclose(error, limit, rel_tol=1e-12)
                if self._problem.noisy:
                    error = self._problem.prediction_and_error(condition, action)[1]
                identity = rule_identity(self._problem, condition, action)
                truth = _Truth(identity, payoff, error, accurate)
            self._truths[condition, action] = truth
        return self._truths[condition, action]

    def _verdict(self, truth: _Truth, members: Mapping[str, set[Hashable]]) -> Verdict:
        """A box that counts as a rule of [O] may yet be a little inaccurate."""
        if truth.identity in members.get("optimal", ()):
            return "optimal"
        if not truth.accurate:
            return "overgeneral"
        if not {"optimal", "general"} <= members.keys():
            return "accurate"
        if truth.identity in members["general"]:
            return "maximally general"
        return "accurate" if isinstance(self._ties["optimal"], OneOfTies) else "overspecific"

    def score(self, population: Population, theta_sub: float, population_size: int | None) -> Score:
        rows = [rule for rule in population.classifiers if rule.numerosity != 0]
        if regions := self._problem.regions:
            pairs = [(rule.condition, rule.action) for rule in rows]
            self._shares = dict(zip(pairs, regions.payoff_shares_of(pairs), strict=True))
        copies: dict[Hashable, list[Classifier]] = defaultdict(list)
        for rule in rows:
            if truth := self._truth(rule.condition, rule.action):
                copies[truth.identity].append(rule)
        distinct = [(same[0].condition, same[0].action) for same in copies.values()]
        present = [(*rule, 1) for rule in distinct]
        found = {kind: presence(self._problem, ties, present) for kind, ties in self._ties.items()}
        judged: list[str] = [kind for kind in ("optimal", "general") if kind in found]
        members = {kind: self._members(kind, distinct, found[kind]) for kind in judged}
        scored = [self._scored(same, members) for same in copies.values()]
        order = get_args(Verdict)
        scored.sort(key=lambda r: (order.index(r.verdict), -(r.numerosity or 0), r.condition))

        optimal, reasons = found.get("optimal"), dict(self._reasons)
        size = established = None
        if optimal is None:
            unknown = ("size", "held", "missing", "percent_established")
            reasons |= dict.fromkeys(unknown, reasons["percent_optimal"])
        else:
            size = len(optimal.held) + len(optimal.missing)
            if any(rule.experience is None or rule.numerosity is None for rule in rows):
                reasons["percent_established"] = "the rules have no experience or no numerosity"
            else:
                established = self._established(rows, size, theta_sub, population_size)
        try:
            covered = completeness(self._problem, distinct, self._questions.inputs)
        except LimitError as error:
            covered, reasons["completeness"] = None, str(error)
        try:
            vote = Vote(self._problem, rows, population.format)
            right = accuracy(vote.chosen(self._questions.inputs), self._questions)
        except LimitError as error:
            right, reasons["accuracy"] = None, str(error)
        percent = {kind: share.percent for kind, share in found.items()}
        return Score(
            problem=self._problem,
            format=population.format,
            tolerance=self._tolerance,
            rows=len(rows),
            unmatched=len(rows) - sum(map(len, copies.values())),
            size=size,
            percent_optimal=percent.get("optimal"),
            percent_established=established,
            percent_cover=percent.get("cover"),
            percent_general=percent.get("general"),
            completeness=covered,
            percent_best=percent.get("best"),
            accuracy=right,
            draws=DRAWS if is_drawn(self._problem) else None,
            missing=None if optimal is None else optimal.missing,
            classifiers=tuple(scored),
            warnings=self._doubts(rows, theta_sub)
            + self._only_best(scored, percent)
            + self._lower_bounds(percent),
            _reasons=tuple(reasons.items()),
        )

    def _lower_bounds(self, percent: Mapping[str, float]) -> tuple[str, ...]:
        if not any(isinstance(self._ties[k], OneOfTies) and p < 100 for k, p in percent.items()):
            return ()
        return (
            "On real-valued data, too many rule sets are equally small to search them all. The "
            "percentages refer to the closest one that was found, so the true percentages may be "
            "higher.",
        )

    def _only_best(
        self, scored: Sequence[ScoredRule], percent: Mapping[str, float]
    ) -> tuple[str, ...]:
        """Learners such as UCS keep no rule for a wrong action, which %[O] holds against them."""
        if not percent.get("best", 0) > percent.get("optimal", 100):
            return ()
        accurate = [rule for rule in scored if rule.verdict != "overgeneral"]
        weights = [rule.numerosity or 1 for rule in accurate]
        best = sum(w for rule, w in zip(accurate, weights, strict=True) if self._is_best(rule))
        if not weights or best < _NEARLY_ALL * sum(weights):
            return ()
        return (
            "This population looks like a best action map: its accurate rules advocate the best "
            f"actions. It holds {percent['best']:.4g}% of that map. %[O] is lower because it also "
            "counts the rules for wrong actions, which such a learner does not keep.",
        )

    def _is_best(self, rule: ScoredRule) -> bool:
        truths = (self._truth(rule.condition, action) for action in range(self._problem.actions))
        return all(truth is None or truth.payoff <= rule.payoff for truth in truths)

    def _scored(
        self, copies: Sequence[Classifier], members: Mapping[str, set[Hashable]]
    ) -> ScoredRule:
        """The most experienced copy speaks for the rule."""
        first = max(copies, key=lambda rule: rule.experience or 0)
        truth = self._truth(first.condition, first.action)
        assert truth
        return ScoredRule(
            first.condition,
            first.action,
            self._verdict(truth, members),
            truth.payoff,
            truth.error,
            first.prediction,
            sum(rule.numerosity or 0 for rule in copies) or None,
        )

    def _established(
        self, rows: Sequence[Classifier], size: int, theta_sub: float, population_size: int | None
    ) -> float:
        micros = population_size or sum(rule.numerosity or 0 for rule in rows) or 1
        experienced = [
            (rule.condition, rule.action, rule.numerosity or 0)
            for rule in rows
            if (rule.experience or 0) > theta_sub
        ]
        least = established_numerosity(micros, size)
        return presence(self._problem, self._ties["optimal"], experienced, least).percent

    def _doubts(self, rows: Sequence[Classifier], theta_sub: float) -> tuple[str, ...]:
        """No file says which way its bits run, but rules that fit the other way round do.

        The witnesses are the rules that the learner holds accurate or, if it does not say, all.
        """
        if self._problem.space.ordered:
            return doubts_about_units(self._problem, [rule.condition for rule in rows])
        scale = max((abs(rule.prediction or 0) for rule in rows), default=0)
        witnesses = {
            (rule.condition, rule.action)
            for rule in rows
            if (rule.experience is None or rule.experience > theta_sub)
            and (rule.error is None or rule.error <= scale / 100)
        }

        def fitting(step: int) -> int:
            truths = (self._truth(condition[::step], action) for condition, action in witnesses)
            slack = self._problem.reward_range / 50
            return sum(bool(t and (t.accurate or t.error < slack)) for t in truths)

        total, fit = len(witnesses), fitting(1)
        if total < _EVIDENCE or 4 * fit >= 3 * total:
            return ()
        # Turned round, a condition over unlike attributes may name values that they lack.
        levels = self._problem.inputs.levels
        mirrored = fitting(-1) if levels == levels[::-1] else 0
        if mirrored - fit > max(total / 4, 3):
            return (
                f"Of {total} rules, {fit} are accurate as read, and {mirrored} would be with "
                "their bits in the opposite order. Check the bit order; --reverse-bits reverses "
                "it.",
            )
        if any(rule.error is not None and rule.experience is not None for rule in rows):
            return (
                f"By the learner's own estimates {total} rules are accurate, but on this problem "
                f"only {fit} of them are. Check that it learned this problem, with the bits and "
                "actions in this order.",
            )
        return ()
