"""What scoring returns. docs/metrics.md defines each field."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Literal

from xcs_theory.conditions import Rule
from xcs_theory.display import cell
from xcs_theory.display.document import Block, Grid, Result, Text, notes, paragraph
from xcs_theory.formats.named import records, with_meanings
from xcs_theory.problems.problem import Problem

Verdict = Literal["optimal", "maximally general", "accurate", "overspecific", "overgeneral"]
RULE_HEADER = ("condition", "action", "verdict", "payoff", "error", "prediction", "numerosity")
_RULES_SHOWN = 1024
_PERCENTS = {
    "percent_optimal": "%[O]",
    "percent_established": "%[O] established",
    "percent_cover": "% of a smallest cover",
    "percent_general": "% of the general rules",
}
_OTHER_MEASURES = {
    "percent_best": "% of the best action map",
    "completeness": "completeness",
    "accuracy": "accuracy",
}
SERIES_HEADER = ("trial", "rules", *_PERCENTS.values())


@dataclass(frozen=True)
class ScoredRule:
    """`payoff` and `error` are the true ones, with the weights and the noise. The learner's own
    figures are None if not given."""

    condition: str
    action: int
    verdict: Verdict
    payoff: float
    error: float
    prediction: float | None
    numerosity: int | None


@dataclass(frozen=True, repr=False)
class Score(Result):
    """One population, judged. `reasons` says, by name, why a field is None.

    `accuracy` was estimated on so many `draws`, or is exact if that is None.
    """

    problem: Problem
    format: str
    tolerance: float | None
    rows: int
    unmatched: int
    size: int | None
    percent_optimal: float | None
    percent_established: float | None
    percent_cover: float | None
    percent_general: float | None
    missing: tuple[Rule, ...] | None
    classifiers: tuple[ScoredRule, ...]
    warnings: tuple[str, ...]
    _reasons: tuple[tuple[str, str], ...]
    completeness: float | None = None
    percent_best: float | None = None
    accuracy: float | None = None
    draws: int | None = None

    @property
    def reasons(self) -> Mapping[str, str]:
        return MappingProxyType(dict(self._reasons))

    @property
    def rules(self) -> int:
        """How many distinct rules the population has."""
        return len(self.classifiers)

    @property
    def held(self) -> int | None:
        """How many rules of the closest [O] it has."""
        return None if self.size is None or self.missing is None else self.size - len(self.missing)

    @property
    def verdicts(self) -> Mapping[str, int]:
        return MappingProxyType(Counter(rule.verdict for rule in self.classifiers))

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab score --json` prints."""
        plain = ("format", "tolerance", "rows", "rules", "unmatched", "size", "held", *_PERCENTS)
        return {
            "problem": self.problem.name,
            "dont_cares": None if self.problem.space.ordered else self.problem.dont_cares,
            **{key: getattr(self, key) for key in plain},
            "percent_best": self.percent_best,
            "completeness": self.completeness,
            "accuracy": self.accuracy,
            "draws": self.draws,
            "verdicts": dict(self.verdicts),
            "reasons": dict(self.reasons),
            "warnings": list(self.warnings),
            "missing": None if self.missing is None else records(self.problem, self.missing),
            "classifiers": self.records(),
        }

    def summary(self) -> list[tuple[str, str]]:
        """Each measure's name and value in words."""
        dont_cares, reasons = self.problem.dont_cares, self.reasons
        percents = {
            label: f"unknown: {reasons[key]}" if key in reasons else cell(getattr(self, key))
            for key, label in (_PERCENTS | _OTHER_MEASURES).items()
        }
        percents["%[O]"] += f" ({self.held} of {self.size})" if self.size else ""
        for label in ("accuracy", *["completeness"] * bool(self.problem.regions)):
            if self.draws and label not in reasons:
                percents[label] += f" (on {self.draws:,} random inputs)"
        rows = [
            ("problem", self.problem.name),
            ("don't-care inputs", f"{dont_cares:,}" if dont_cares else ""),
            ("tolerance", cell(self.tolerance) if self.tolerance else ""),
            ("population", f"{self.rules:,} distinct rules in {self.rows:,} rows ({self.format})"),
            ("rows that match no input", f"{self.unmatched:,}" if self.unmatched else ""),
            *percents.items(),
            *((f"{verdict} rules", f"{count:,}") for verdict, count in self.verdicts.items()),
        ]
        return [row for row in rows if row[1]]

    def __repr__(self) -> str:
        share = cell(self.percent_optimal)
        return f"Score({self.problem.name!r}, {self.rules} rules, %[O] {share})"

    def records(self) -> list[dict[str, Any]]:
        """A row a rule of the population."""
        return records(self.problem, self.classifiers)

    def blocks(self) -> Iterator[Block]:
        yield Grid(None, self.summary())
        for title, header, rules in (
            ("Missing from the closest [O]", ("condition", "action", "payoff"), self.missing),
            ("The population, with true payoffs and errors", RULE_HEADER, self.classifiers),
        ):
            if rules:
                shown: Sequence[Any] = rules[:_RULES_SHOWN]
                if self.problem.space.ordered and rules is self.classifiers:
                    rounded = self.problem.inputs.box_space.rounded
                    shown = [replace(rule, condition=rounded(rule.condition)) for rule in shown]
                rows = [list(vars(rule).values()) for rule in shown]
                yield Text("subheading", title)
                yield Grid(*with_meanings(self.problem, shown, header, rows), "rules")
                if more := len(rules) - len(shown):
                    yield Text("aside", f"and {more:,} more; --json lists them all")
        yield from notes(self.warnings)


@dataclass(frozen=True, repr=False)
class ScoreSeries(Result):
    """Snapshots of one run, in the order of their `trials`."""

    trials: tuple[int, ...]
    scores: tuple[Score, ...]

    @property
    def curve(self) -> tuple[float | None, ...]:
        """%[O] at each of `trials`."""
        return tuple(score.percent_optimal for score in self.scores)

    @property
    def regret(self) -> float | None:
        """The mean of 1 - %[O] up to the last snapshot, by the trapezium rule from 0% at trial 0.

        A snapshot of trial 0 takes that starting point's place.
        """
        area, before, lacked = 0.0, 0, 1.0
        for trial, percent in zip(self.trials, self.curve, strict=True):
            if percent is None:
                return None
            lacks = 1 - percent / 100
            area, before, lacked = area + (lacked + lacks) / 2 * (trial - before), trial, lacks
        return area / before

    def points(self) -> list[list[Any]]:
        """A row a snapshot: its trial, its distinct rules and its four percentages."""
        return [
            [trial, score.rules, *(getattr(score, key) for key in _PERCENTS)]
            for trial, score in zip(self.trials, self.scores, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        """The last snapshot's document, with the `curve` and the `regret`."""
        return {"regret": self.regret, "curve": self.records(), **self.scores[-1].to_dict()}

    def __repr__(self) -> str:
        name = self.scores[0].problem.name
        return f"ScoreSeries({name!r}, {len(self.trials)} snapshots, regret {cell(self.regret)})"

    def records(self) -> list[dict[str, Any]]:
        """A row a snapshot."""
        keys = ("trial", "rules", *_PERCENTS)
        return [dict(zip(keys, point, strict=True)) for point in self.points()]

    def blocks(self) -> Iterator[Block]:
        yield Grid(SERIES_HEADER, self.points())
        regret = f"Regret {cell(self.regret)} over {self.trials[-1]:,} trials."
        yield paragraph(f"{regret} The last snapshot:")
        yield Grid(None, self.scores[-1].summary())
        yield from notes(self.scores[-1].warnings)
