"""A claim: a prediction, what was observed, and a verdict from a rule fixed beforehand."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from xcs_sim.validation.statistics import Interval
from xcs_theory.display import cell, html_table

Verdict = Literal["holds", "fails", "inconclusive"]
Source = Literal["paper", "ours"]
CLAIM_HEADER = ("claim", "verdict", "predicted", "holds if within", "observed", "interval")


def finite(value: float | None) -> float | None:
    """JSON has no NaN and no infinity."""
    return float(value) if value is not None and math.isfinite(value) else None


def span(low: float, high: float) -> str:
    """A range in words."""
    if math.isinf(low) and low == high:
        return "not reached" if low > 0 else "unbounded"
    if finite(low) is None:
        return "any" if finite(high) is None else f"at most {cell(high)}"
    return f"at least {cell(low)}" if finite(high) is None else f"{cell(low)} to {cell(high)}"


@dataclass(frozen=True)
class Prediction:
    """The statistic should be about `predicted`, and must lie from `low` to `high`. If a paper
    makes the claim, `section` says which paper, and where."""

    id: str
    statement: str
    predicted: float | None
    low: float = -math.inf
    high: float = math.inf
    source: Source = "ours"
    section: str = ""

    def judge(self, observed: Interval, note: str = "") -> "Claim":
        return Claim(self, observed, note)


@dataclass(frozen=True)
class Claim:
    """It holds if the whole interval lies in the predicted range, and fails if none of it does."""

    prediction: Prediction
    observed: Interval
    note: str = ""

    @property
    def id(self) -> str:
        return self.prediction.id

    @property
    def verdict(self) -> Verdict:
        wanted, seen = self.prediction, self.observed
        if math.isnan(seen.estimate):
            return "inconclusive"
        if wanted.low <= seen.low and seen.high <= wanted.high:
            return "holds"
        return "fails" if seen.high < wanted.low or wanted.high < seen.low else "inconclusive"

    def row(self) -> tuple[object, ...]:
        """The cells under CLAIM_HEADER."""
        wanted, seen = self.prediction, self.observed
        observed = "not reached" if seen.estimate == math.inf else finite(seen.estimate)
        accepted, interval = span(wanted.low, wanted.high), span(seen.low, seen.high)
        return self.id, self.verdict, wanted.predicted, accepted, observed, interval

    def to_dict(self) -> dict[str, Any]:
        wanted, seen = self.prediction, self.observed
        return {
            "id": self.id,
            "statement": wanted.statement,
            "source": wanted.source,
            "section": wanted.section or None,
            "predicted": finite(wanted.predicted),
            "accepted": [finite(wanted.low), finite(wanted.high)],
            "observed": finite(seen.estimate),
            "interval": [finite(seen.low), finite(seen.high)],
            "verdict": self.verdict,
            "note": self.note or None,
        }


def claims_html(claims: Iterable[Claim]) -> str:
    return html_table(CLAIM_HEADER, [claim.row() for claim in claims])
