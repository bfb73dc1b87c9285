"""What scoring returns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Literal, cast

from xcs_theory.conditions import Rule
from xcs_theory.display import cell, counted
from xcs_theory.display.document import Block, Grid, Result, Text, notes, paragraph
from xcs_theory.formats.named import records, with_meanings
from xcs_theory.problems.problem import Problem
from xcs_theory.scoring.confusion import Confusion
from xcs_theory.scoring.decision_list import DecisionList
from xcs_theory.scoring.vote import DRAWS, is_drawn

Verdict = Literal["optimal", "maximally general", "accurate", "overspecific", "overgeneral"]
RULE_HEADER = ("condition", "action", "verdict", "payoff", "error", "prediction", "numerosity")
LIST_FORMAT = "decision list"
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
_MEANINGS = {
    "percent_established": "counting only rules that are experienced and numerous",
    "completeness": "the share of input-action pairs that some rule matches",
    "accuracy": "the share of inputs on which the population picks a best action",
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

    `accuracy` was estimated on so many `draws`, or is exact if that is None. `compact` is the
    decision list that was asked for or given. `test` is how the population answers a test set,
    and `compact_test` how the list does. `predictions` has a record for each row to predict.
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
    compact: DecisionList | None = None
    test: Confusion | None = None
    compact_test: Confusion | None = None
    predictions: tuple[dict[str, Any], ...] | None = None

    @classmethod
    def of_list(cls, rules: DecisionList) -> "Score":
        """An ordered list is judged by its answers alone."""
        unknown = ("size", "missing", "percent_best", "completeness", *_PERCENTS)
        why = (
            "each rule of an ordered list depends on the rules above it, so the rules are not "
            "judged one by one"
        )
        return cls(
            rules.problem,
            LIST_FORMAT,
            tolerance=None,
            rows=len(rules),
            unmatched=0,
            classifiers=(),
            warnings=(),
            _reasons=tuple((name, why) for name in (*unknown, "held")),
            accuracy=rules.accuracy,
            draws=DRAWS if is_drawn(rules.problem) else None,
            compact=rules,
            **cast(dict[str, Any], dict.fromkeys(unknown)),
        )

    @property
    def test_accuracy(self) -> float | None:
        return self.test.accuracy if self.test else None

    @property
    def reasons(self) -> Mapping[str, str]:
        return MappingProxyType(dict(self._reasons))

    @property
    def rules(self) -> int:
        """How many distinct rules the population has."""
        return self.rows if self.format == LIST_FORMAT else len(self.classifiers)

    @property
    def held(self) -> int | None:
        """How many rules of the closest [O] it has."""
        return None if self.size is None or self.missing is None else self.size - len(self.missing)

    @property
    def verdicts(self) -> Mapping[str, int]:
        return MappingProxyType(Counter(rule.verdict for rule in self.classifiers))

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab score --json` prints.

        - `rows`, `rules`, `unmatched`: the file's rows, its distinct rules, and the rows that match
          no input that occurs.
        - `percent_optimal`, `held`, `size`, `missing`: %[O], how many rules of [O] are present, how
          many there are, and the missing ones.
        - `percent_established`: the percentage of [O] that is established.
        - `percent_cover`, `percent_general`, `percent_best`: %[O] for the other rule sets.
        - `completeness`: the weighted share of pairs of an input and an action that some rule
          matches. Past 22 bits it is null if counting takes over 5,000,000 steps an action.
        - `accuracy`: the weighted share of inputs that the population's vote answers best. It is
          null if xcsf's rules compute their predictions.
        - `draws`: 20,000 if a generated problem has more inputs than that. `accuracy`, and
          `completeness` for boxes, are then estimated from so many random inputs.
        - `classifiers`: each rule's true `payoff` and `error`, and its verdict. That is just
          `accurate` where the rule sets cost too much to say more.
        - With `compact`: `compact`, `compact_rules` and `compact_accuracy`.
        - With `test`: `test_accuracy`, `balanced_accuracy`, `confusion` and
          `compact_test_accuracy`.
        - With `predict`: `predictions`. Without a list, the deciding rule is the one that does most
          for the winning class, numbered from 1 in the file's order. A tied vote gives no class.
          Each record repeats the row's cells that are neither attributes nor the class, such as
          an ID. A column whose name is taken, such as `rule`, becomes `given rule`.
        """
        plain = ("format", "tolerance", "rows", "rules", "unmatched", "size", "held", *_PERCENTS)
        return {
            "problem": self.problem.name,
            "dont_cares": None if self.problem.space.ordered else self.problem.dont_cares,
            **{key: getattr(self, key) for key in plain},
            "percent_best": self.percent_best,
            "completeness": self.completeness,
            "accuracy": self.accuracy,
            "draws": self.draws,
            **self._answers(),
            **({"confusion": self.test.to_dict()} if self.test else {}),
            **({"compact": self.compact.to_dict()} if self.compact else {}),
            **({"predictions": list(self.predictions)} if self.predictions else {}),
            "verdicts": dict(self.verdicts),
            "reasons": dict(self.reasons),
            "warnings": list(self.warnings),
            "missing": None if self.missing is None else records(self.problem, self.missing),
            "classifiers": self.records(),
        }

    def _answers(self) -> dict[str, float]:
        """The measures that --test and --compact add."""
        found: dict[str, float] = {}
        if self.test:
            found["test_accuracy"] = self.test.accuracy
            found["balanced_accuracy"] = self.test.balanced_accuracy
        if self.compact:
            found |= {"compact_rules": len(self.compact), "compact_accuracy": self.compact.accuracy}
        if self.compact_test:
            found["compact_test_accuracy"] = self.compact_test.accuracy
        return found

    def summary(self) -> list[tuple[str, str]]:
        """Each measure's name and value in words."""
        dont_cares, reasons = self.problem.dont_cares, self.reasons
        answers = [(name.replace("_", " "), cell(value)) for name, value in self._answers().items()]
        if self.format == LIST_FORMAT:
            own = [("problem", self.problem.name), ("rules in the list", f"{self.rules:,}")]
            tested = [row for row in answers if not row[0].startswith("compact")]
            return [*own, ("accuracy on this problem", cell(self.accuracy)), *tested]
        percents = {
            label: f"unknown: {reasons[key]}" if key in reasons else cell(getattr(self, key))
            for key, label in (_PERCENTS | _OTHER_MEASURES).items()
        }
        percents["%[O]"] += (
            f" ({self.held} of {self.size} optimal rules are present)" if self.size else ""
        )
        for label in ("accuracy", *["completeness"] * bool(self.problem.regions)):
            if self.draws and label not in reasons:
                percents[label] += f" (on {self.draws:,} random inputs)"
        for key, meaning in _MEANINGS.items():
            if key not in reasons:
                percents[(_PERCENTS | _OTHER_MEASURES)[key]] += f": {meaning}"
        rows = [
            ("problem", self.problem.name),
            ("don't-care inputs", f"{dont_cares:,}" if dont_cares else ""),
            ("tolerance", cell(self.tolerance) if self.tolerance else ""),
            (
                "population",
                f"{counted(self.rules, 'distinct rule')} in {counted(self.rows, 'row')} (format: "
                f"{self.format})",
            ),
            ("rows that match no input", f"{self.unmatched:,}" if self.unmatched else ""),
            *percents.items(),
            *answers,
            *((f"{verdict} rules", f"{count:,}") for verdict, count in self.verdicts.items()),
        ]
        return [row for row in rows if row[1]]

    def __repr__(self) -> str:
        share = cell(self.percent_optimal)
        return f"Score({self.problem.name!r}, {self.rules} rules, %[O] {share})"

    def records(self) -> list[dict[str, Any]]:
        """A row a rule of the population."""
        if self.compact and self.format == LIST_FORMAT:
            return self.compact.records()
        return records(self.problem, self.classifiers)

    def blocks(self) -> Iterator[Block]:
        yield Grid(None, self.summary())
        yield from self.answer_blocks() or self._rule_blocks()
        yield from notes(self.warnings)

    def answer_blocks(self) -> list[Block]:
        """What --compact, --test and --predict add. It takes the place of the tables of rules."""
        blocks: list[Block] = list(self.test.blocks()) if self.test else []
        if self.compact:
            blocks += Text("heading", "The compact list"), *self.compact.blocks()
        if self.predictions:
            blocks += Text("heading", "Predictions"), Grid.of(self.predictions)
        return blocks

    def _rule_blocks(self) -> Iterator[Block]:
        for title, header, rules in (
            (
                "Optimal rules that the population lacks",
                ("condition", "action", "payoff"),
                self.missing,
            ),
            (
                "The population's rules, with their true payoffs and errors on this problem",
                RULE_HEADER,
                self.classifiers,
            ),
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
        regret = (
            f"Regret {cell(self.regret)} over {counted(self.trials[-1], 'trial')}: the share of "
            "[O] that was missing, on average."
        )
        if self.regret is None:
            regret = "There is no regret, because %[O] is unknown."
        yield paragraph(f"{regret} The last snapshot:")
        yield Grid(None, self.scores[-1].summary())
        yield from self.scores[-1].answer_blocks()
        yield from notes(self.scores[-1].warnings)
