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
    "A bound was judged necessary if the least N was at or above it at every size, and "
    "unnecessary if the least N was below it at any size. A bound was judged to describe the "
    f"growth if the ratio of measurement to bound varied by at most a factor of {FACTOR} over the "
    f"sizes, while the bound itself varied by a factor of {LEAST_RANGE} or more. It was judged "
    f"not to if that ratio varied by more than a factor of {FACTOR}. Each verdict had to be true "
    "throughout the sizes' joint 95% intervals (Bonferroni), and needed measurements at "
    f"{FEWEST_SIZES} sizes. Anything else was inconclusive."
)
READING_CLAIMS = (
    "Each claim compares the measurements with a theoretical bound on N, or with |[O]| "
    '(optimal_size). "necessary" claims that no N below the bound works; its ratio is the least N '
    'divided by the bound, at the size where that is lowest. "growth" claims that the least N '
    'grows in proportion to the bound, and "time" that the trials at twice the least N do. For '
    "these two, each measurement is divided by the bound, and the ratio is the highest result "
    "over the lowest, so 1 means exact proportion."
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
            statement = (
                f"No N below {label} works: the least N divided by the bound is 1 or more at "
                "every size."
            )
            necessary = Prediction(f"{name}.necessary", statement, None, low=1)
            claims.append(_claim(necessary, values, populations, growth=False))
        claims.append(_claim(_grows(f"{name}.growth", "The least N", label), values, populations))
    grows = _grows("optimal_size.time", "The time at twice the least N", LABELS["optimal_size"])
    return (*claims, _claim(grows, [each.get("optimal_size") for each in laws], times))


def _grows(name: str, subject: str, label: str) -> Prediction:
    statement = (
        f"{subject} grows in proportion to {label}: their ratio varies little with the size."
    )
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
        note = (
            f"a verdict needs {FEWEST_SIZES} sizes with both a measurement and a theoretical "
            "value, not"
        )
        return prediction.judge(_UNKNOWN, f"{note} {count}")
    claim = prediction.judge(spread(ratios) if growth else Interval(*map(min, *ratios)))
    values = [law for law, _ in known]
    if claim.verdict == "holds" and len(known) < len(laws):
        return prediction.judge(_UNKNOWN, "theory gives no value at some of the sizes")
    if claim.verdict == "holds" and growth and max(values) < LEAST_RANGE * min(values):
        note = (
            f"the theoretical value varies by less than a factor of {LEAST_RANGE} over these "
            "sizes, which is too little for a test"
        )
        return prediction.judge(_UNKNOWN, note)
    return claim
