"""A claim as data, with the rule that decides it.

A rule is a range. The claim holds if the statistic's whole interval lies in that range, fails if
none of it does, and is otherwise inconclusive. "No difference" is a range too, so that a lack of
evidence never counts as equivalence.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from xcs_sim.validation.claims import Claim, Prediction
from xcs_sim.validation.statistics import Interval

Data = TypeVar("Data")
FAMILY_ERROR = 0.05
FOLLOW_UP = "follow-up"


class Accepted(NamedTuple):
    """The range in which a claim holds. `predicted` is the number that the source prints, if any.
    An `exact` claim is not sampled."""

    predicted: float | None
    low: float
    high: float
    exact: bool = False


def exactly(value: float) -> Accepted:
    """Just `value`, for a statistic that is computed and not sampled."""
    return Accepted(value, value, value, exact=True)


def at_least(bound: float, predicted: float | None = None) -> Accepted:
    """From `bound` up. `predicted` is the number that the source prints, if any."""
    return Accepted(predicted, bound, math.inf)


def at_most(bound: float, predicted: float | None = None) -> Accepted:
    """Up to `bound`. `predicted` is as for `at_least`."""
    return Accepted(predicted, -math.inf, bound)


def within(margin: float, of: float) -> Accepted:
    """Equivalence, for a level or a difference."""
    return Accepted(of, of - margin, of + margin)


def within_factor(factor: float, of: float = 1.0) -> Accepted:
    """Equivalence, for a ratio or a positive level."""
    return Accepted(of, of / factor, of * factor)


def known(value: float) -> Interval:
    """The interval of a statistic that is computed, not sampled."""
    return Interval(value, value, value)


class Section(str):
    """A place in one of the two papers."""


def paper(section: str) -> Section:
    """The `source` of a claim that a paper itself makes there."""
    return Section(section)


@dataclass(frozen=True)
class Criterion(Generic[Data]):
    """A claim, and the rule that decides it.

    `measure` takes the study's data and a confidence, and gives the `statistic`'s interval.

    `source` is `paper(...)` for a paper's claim. For ours it is plain text, on what led to it. A
    claim with several readings has a criterion for each: a `variant` of one name, or a `reading_of`
    another name. A `follow_up` was added after the results were seen.
    """

    name: str
    source: str
    statement: str
    statistic: str
    rule: Accepted
    measure: Callable[[Data, float], Interval]
    variant: str = ""
    follow_up: bool = False
    reading_of: str = ""

    @property
    def id(self) -> str:
        return f"{self.name}/{self.variant}" if self.variant else self.name

    def judge(self, data: Data, confidence: float) -> Claim:
        wanted = Prediction(self.id, self.statement, *self.rule[:3])
        if isinstance(self.source, Section):
            wanted = replace(wanted, source="paper", section=str(self.source))
        return wanted.judge(self.measure(data, confidence))


def readings(
    name: str,
    source: str,
    statement: str,
    statistic: str | Callable[[str], str],
    rule: Accepted,
    measure: Callable[[str, Data, float], Interval],
    variants: Iterable[str],
    reading_of: str = "",
) -> list[Criterion[Data]]:
    """One claim, judged under each of its `variants`. `measure` takes the variant first, and
    `statistic` may be a function of it. A `source` of FOLLOW_UP makes them follow-ups."""
    return [
        Criterion(
            name,
            source,
            statement,
            statistic(variant) if callable(statistic) else statistic,
            rule,
            partial(measure, variant),
            variant,
            source == FOLLOW_UP,
            reading_of,
        )
        for variant in variants
    ]


@dataclass(frozen=True)
class Judgement:
    """One reading's verdict. `source` is the criterion's text, and `confidence` is None for an
    exact one. `reading_of` names the claim that it counts toward; most follow-ups have none."""

    claim: Claim
    source: str
    statistic: str
    confidence: float | None
    follow_up: bool
    reading_of: str = ""

    def to_dict(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("statistic", "confidence", "follow_up")}
        names = {"basis": self.source, "reading_of": self.reading_of or None}
        return self.claim.to_dict() | own | names


def judge(criteria: Sequence[Criterion[Data]], data: Data) -> tuple[Judgement, ...]:
    """Bonferroni's correction: the sampled claims of a study share FAMILY_ERROR. Its follow-ups
    share another, so that adding one changes no earlier verdict."""
    judgements = []
    for c in criteria:
        family = sum(not o.rule.exact and o.follow_up == c.follow_up for o in criteria)
        confidence = 1 - FAMILY_ERROR / max(family, 1)
        claim, shown = c.judge(data, confidence), None if c.rule.exact else confidence
        counted = c.reading_of or ("" if c.follow_up else c.name)
        judgements.append(Judgement(claim, str(c.source), c.statistic, shown, c.follow_up, counted))
    return tuple(judgements)
