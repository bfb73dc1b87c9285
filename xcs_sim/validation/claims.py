"""A claim: a prediction, what was observed, and a verdict from a rule fixed beforehand."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from xcs_sim.validation.statistics import Alike, Interval, coincide, rounded, short
from xcs_theory.display import cell, listed
from xcs_theory.display.document import Grid, Styled

Verdict = Literal["holds", "fails", "inconclusive"]
Source = Literal["paper", "ours"]
# The question of `check` that a claim helps to answer.
Kind = Literal["laws", "learning", "time"]
Reason = TypeVar("Reason")
WORST_FIRST: tuple[Verdict, ...] = ("fails", "inconclusive", "holds")
CLAIM_HEADER = ("claim", "verdict", "predicted", "holds if within", "observed", "interval")

# A range that would pass a value this many times the predicted one is too wide to test it.
WIDEST = 5


def finite(value: float | None) -> float | None:
    """JSON has no NaN and no infinity."""
    return float(value) if value is not None and math.isfinite(value) else None


def span(low: float, high: float) -> str:
    """A range in words."""
    if math.isinf(low) and low == high:
        return "not reached" if low > 0 else "unbounded"
    if low == high:
        return f"exactly {cell(low)}"
    if finite(low) is None:
        return "unknown" if finite(high) is None else f"at most {cell(high)}"
    return f"at least {cell(low)}" if finite(high) is None else f"{cell(low)} to {cell(high)}"


@dataclass(frozen=True)
class Prediction:
    """The statistic should be about `predicted`, and must lie from `low` to `high`. If a paper
    makes the claim, `section` says which paper, and where. Only `check`'s claims have a `kind`."""

    id: str
    statement: str
    predicted: float | None
    low: float = -math.inf
    high: float = math.inf
    source: Source = "ours"
    section: str = ""
    kind: Kind | None = None

    @property
    def gist(self) -> str:
        """The statement without its details."""
        return re.split(r": |\.(?: |$)", self.statement)[0]

    @property
    def accepted(self) -> str:
        return span(short(self.low), short(self.high))

    @property
    def too_wide(self) -> bool:
        return self.low > 0 and 0 < WIDEST * (self.predicted or 0) < self.high < math.inf

    def judge(self, observed: Interval, note: str = "") -> "Claim":
        claim = Claim(self, observed, note)
        if isinstance(observed, Alike) and claim.verdict == "inconclusive":
            note = note or (
                "Nearly all runs gave the same value, so the verdict rests on that value and on "
                "the mean, not on an interval."
            )
            unbounded = Interval(observed.estimate, -math.inf, math.inf)
            claim = Claim(self, unbounded, note, observed.centres)
        return claim


@dataclass(frozen=True)
class Claim:
    """A prediction, what was `observed`, and the `verdict`.

    It holds if the whole interval lies in the predicted range, and fails if none of it does. A
    range that is too wide can fail, but never hold. Where other ends than the interval's are
    `judged`, the `note` says why.

    If all or nearly all of at least 8 runs give one value, a sign test shows that value to be the
    median. No interval is then given, and the claim holds if that value and the mean are both in
    range. A predicted time is for the median of 5 runs and already allows for their noise, so with
    5 runs or more the observed median itself must lie in its range.

    Some claims of docs/check.md take another form in special cases:

    - `specificity` weights each optimal rule by the square root of the rate at which the GA acts in
      its niche. Without roulette selection, it sets only a lower limit. If [O] is not attainable,
      its range spans the specificities of [O], the smallest cover and the maximally general rules.
      It is not claimed where there are don't-cares.
    - `generality` is claimed only under roulette selection with GA subsumption, and with no noise
      and no don't-cares.
    - Under noise or conflicting rows, `prediction` is the signed mean by which predictions
      overshoot. Its margin and that of `error` then grow by a tenth of the greatest error of an
      accurate rule. A noisy maze has neither claim.
    - UCS has no `specificity` where the best action map is not attainable, and no `accuracy` under
      normal noise.
    - On boxes, no time, `generality` or `imbalance-limit` is claimed. On real-valued data and on
      `diagonal`, nothing is claimed about the final rule set.
    - In `chain`, an action is right if it is optimal. Where outcomes are random, it is also right
      if it loses less than a prediction fluctuates: sqrt(`beta_p` / 2) times the error that chance
      and noise cause. The margin of `values` grows by the same amount.
    - An aliased problem gets `not-solved` alone. If the best policy without memory would count as
      solving it, it gets `performance` and `solved` instead.
    """

    prediction: Prediction
    observed: Interval
    note: str = ""
    judged: tuple[float, float] | None = None

    @property
    def id(self) -> str:
        return self.prediction.id

    @property
    def kind(self) -> Kind | None:
        return self.prediction.kind

    @property
    def estimate_in_range(self) -> bool:
        return self.prediction.low <= self.observed.estimate <= self.prediction.high

    @property
    def verdict(self) -> Verdict:
        wanted, (low, high) = self.prediction, self.judged or self.observed[1:]
        if math.isnan(self.observed.estimate):
            return "inconclusive"
        if wanted.low <= low and high <= wanted.high and not wanted.too_wide:
            return "holds"
        return "fails" if high < wanted.low or wanted.high < low else "inconclusive"

    @property
    def reason(self) -> str:
        """Why the claim is inconclusive; nothing, if it is not."""
        wanted = self.prediction
        if self.verdict != "inconclusive":
            return ""
        if math.isnan(self.observed.estimate):
            return "it could not be measured"
        if wanted.predicted and wanted.too_wide:
            factor = wanted.high / wanted.predicted
            return f"the prediction allows a {factor:.1f}-fold error, which is too wide to test"
        if self.observed.estimate == math.inf:
            return "the runs ended before most of them reached the goal"
        return "the interval lies only partly in the accepted range, and more runs may decide"

    def row(self) -> tuple[object, ...]:
        """The cells under CLAIM_HEADER, rounded unless the statistic is exact."""
        wanted = self.prediction
        seen = rounded(self.observed, finite(wanted.low) or finite(wanted.high) or 0)
        figure = float if seen.low == seen.high < math.inf else short
        predicted = wanted.predicted and figure(wanted.predicted)
        observed = "not reached" if seen.estimate == math.inf else finite(seen.estimate)
        accepted, interval = span(figure(wanted.low), figure(wanted.high)), span(*seen[1:])
        # A time is judged by its median alone, which says nothing of how alike the runs were.
        if self.judged and self.kind != "time" and interval == "unknown":
            interval = "all runs alike" if coincide(*self.judged) else "most runs alike"
        return self.id, self.verdict, predicted, accepted, observed, interval

    def to_dict(self) -> dict[str, Any]:
        wanted, seen = self.prediction, self.observed
        return {
            "id": self.id,
            **({"kind": self.kind} if self.kind else {}),
            "statement": wanted.statement,
            "source": wanted.source,
            "section": wanted.section or None,
            "predicted": finite(wanted.predicted),
            "accepted": [finite(wanted.low), finite(wanted.high)],
            "observed": finite(seen.estimate),
            "interval": [finite(seen.low), finite(seen.high)],
            "verdict": self.verdict,
            "reason": self.reason or None,
            "note": self.note or None,
        }


def worst(verdicts: Iterable[Verdict | None]) -> Verdict | None:
    """None if there is no verdict at all."""
    given = set(verdicts)
    return next((verdict for verdict in WORST_FIRST if verdict in given), None)


def by_reason(reasons: Iterable[tuple[str, Reason]]) -> dict[Reason, list[str]]:
    """From pairs of a name and a reason, the names that share each reason that is not empty."""
    names: dict[Reason, list[str]] = {}
    for name, reason in reasons:
        if reason:
            names.setdefault(reason, []).append(name)
    return names


def why_inconclusive(reasons: Iterable[tuple[str, str]]) -> list[str]:
    """From pairs of a claim's id and its reason, a sentence for each reason."""
    return [
        f"{listed(names)} {'are' if names[1:] else 'is'} inconclusive: {reason}."
        for reason, names in by_reason(reasons).items()
    ]


def claims_table(claims: Iterable[Claim]) -> Grid:
    rows = [(claim.id, Styled(claim.verdict, claim.verdict), *claim.row()[2:]) for claim in claims]
    return Grid(CLAIM_HEADER, rows, "numbers")
