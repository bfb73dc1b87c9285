"""The laws' verdicts. Their rules, and the values that the laws give, are fixed before any run."""

import math
from collections.abc import Mapping, Sequence

from xcs_sim.scaling.estimates import spread
from xcs_sim.scaling.members import BOUNDS
from xcs_sim.validation.claims import Claim, Prediction
from xcs_sim.validation.statistics import Interval

LABELS = {
    "covering_bound": "the covering bound",
    "schema_bound": "the schema bound",
    "reproductive_bound": "the reproductive bound",
    "niche_bound": "the niche bound",
    "optimal_size": "the size of the optimal rule set",
}
FEWEST_SIZES, FACTOR, LEAST_RANGE = 3, 2, 4
RULES = (
    "A bound was taken to be necessary if the least N was at or above it at every size, and not if "
    "the least N was below it at any. A law was taken to give the growth if the ratio of "
    f"measurement to law varied by at most a factor of {FACTOR} over the sizes, while the law "
    f"varied by {LEAST_RANGE} or more, and not if that ratio varied by more than {FACTOR}. Both "
    "had to be so throughout the sizes' joint 95% intervals (Bonferroni), and needed "
    f"{FEWEST_SIZES} uncensored sizes. Anything else was inconclusive."
)
_UNKNOWN = Interval(math.nan, -math.inf, math.inf)


def judged(
    laws: Sequence[Mapping[str, float]], populations: Sequence[Interval], times: Sequence[Interval]
) -> tuple[Claim, ...]:
    """Each argument has an entry a size: the laws' values, the least N, and the trials."""
    claims = []
    for name, label in LABELS.items():
        values = [each.get(name) for each in laws]
        if name in BOUNDS:
            statement = f"No N below {label} works: the least N over it is 1 or more at every size."
            necessary = Prediction(f"{name}.necessary", statement, None, low=1)
            claims.append(_claim(necessary, values, populations, growth=False))
        claims.append(_claim(_grows(f"{name}.growth", "The least N", label), values, populations))
    grows = _grows("optimal_size.time", "The time at twice the least N", LABELS["optimal_size"])
    return (*claims, _claim(grows, [each.get("optimal_size") for each in laws], times))


def _grows(name: str, subject: str, label: str) -> Prediction:
    statement = f"{subject} grows as {label} does: their ratio varies little with the size."
    return Prediction(name, statement, 1, high=FACTOR)


def _claim(
    prediction: Prediction,
    laws: Sequence[float | None],
    measured: Sequence[Interval],
    growth: bool = True,
) -> Claim:
    known = [(law, seen) for law, seen in zip(laws, measured, strict=True) if law]
    ratios = [Interval(*(end / law for end in seen)) for law, seen in known]
    if (count := sum(math.isfinite(ratio.estimate) for ratio in ratios)) < FEWEST_SIZES:
        note = f"It takes {FEWEST_SIZES} sizes with a measurement and a value of the law, not"
        return prediction.judge(_UNKNOWN, f"{note} {count}.")
    claim = prediction.judge(spread(ratios) if growth else Interval(*map(min, *ratios)))
    values = [law for law, _ in known]
    if claim.verdict == "holds" and len(known) < len(laws):
        return prediction.judge(_UNKNOWN, "The law has no value at some size.")
    if claim.verdict == "holds" and growth and max(values) < LEAST_RANGE * min(values):
        note = f"The law varies by less than {LEAST_RANGE} over these sizes, too little to test it."
        return prediction.judge(_UNKNOWN, note)
    return claim
