"""A claim as data, with the rule that decides it.

A rule is a range. The claim holds if the statistic's whole interval lies in that range, fails if
none of it does, and is otherwise inconclusive. "No difference" is a range too, so that a lack of
evidence never counts as equivalence.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from xcs_sim.validation.claims import Claim, Prediction
from xcs_sim.validation.statistics import Interval

Data = TypeVar("Data")
FAMILY_ERROR = 0.05
UNMEASURED = Interval(math.nan, -math.inf, math.inf)
FOLLOW_UP = "follow-up"


class Accepted(NamedTuple):
    """The range in which a claim holds. `predicted` is the number that the source prints, if any.
    An `exact` claim is not sampled."""

    predicted: float | None
    low: float
    high: float
    exact: bool = False


def exactly(value: float) -> Accepted:
    return Accepted(value, value, value, exact=True)


def at_least(bound: float, predicted: float | None = None) -> Accepted:
    """From `bound` up. `predicted` is the number that the source prints, if any."""
    return Accepted(predicted, bound, math.inf)


def at_most(bound: float, predicted: float | None = None) -> Accepted:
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


@dataclass(frozen=True)
class Criterion(Generic[Data]):
    """`measure` takes the study's data and a confidence, and gives the `statistic`'s interval.

    A claim that is judged under several settings has one criterion for each `variant`. A
    `follow_up` was added after the results were seen, to explain one of them.
    """

    name: str
    source: str
    statement: str
    statistic: str
    rule: Accepted
    measure: Callable[[Data, float], Interval]
    variant: str = ""
    follow_up: bool = False

    @property
    def id(self) -> str:
        return f"{self.name}/{self.variant}" if self.variant else self.name


@dataclass(frozen=True)
class Judgement:
    """A criterion's verdict. `confidence` is None for an exact one."""

    claim: Claim
    source: str
    statistic: str
    confidence: float | None
    follow_up: bool

    def to_dict(self) -> dict[str, object]:
        names = "source", "statistic", "confidence", "follow_up"
        return self.claim.to_dict() | {name: getattr(self, name) for name in names}


def judge(criteria: Sequence[Criterion[Data]], data: Data) -> tuple[Judgement, ...]:
    """Bonferroni's correction: the sampled claims of a study share FAMILY_ERROR. Its follow-ups
    share another, so that adding one changes no earlier verdict."""
    judgements = []
    for c in criteria:
        family = sum(not o.rule.exact and o.follow_up == c.follow_up for o in criteria)
        confidence = 1 - FAMILY_ERROR / max(family, 1)
        prediction = Prediction(c.id, c.statement, c.rule.predicted, c.rule.low, c.rule.high)
        claim = prediction.judge(c.measure(data, confidence))
        shown = None if c.rule.exact else confidence
        judgements.append(Judgement(claim, c.source, c.statistic, shown, c.follow_up))
    return tuple(judgements)
