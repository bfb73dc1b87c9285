"""Which exact metrics of a problem go with a variant's effect on it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from xcs_sim.validation.claims import finite
from xcs_sim.validation.statistics import FEWEST_TO_RESAMPLE, Interval, Range, Sample, bootstrap

METRICS = {
    "length": "bits",
    "size": "|[O]|",
    "cover_size": "smallest cover",
    "general_size": "maximally general rules",
    "mhd": "MHD",
    "specificity": "specificity of [O]",
    "accurate_share": "share of accurate rules",
    "optima": "tied optima",
    "attainable": "attainable",
}


class Association(NamedTuple):
    """Spearman's correlation of a `metric` with the effect, over so many `problems`."""

    metric: str
    problems: int
    correlation: Interval

    @property
    def clear(self) -> bool:
        return self.correlation.low > 0 or self.correlation.high < 0

    def to_dict(self) -> dict[str, Any]:
        numbers = zip(("correlation", "low", "high"), map(finite, self.correlation), strict=True)
        return {"metric": self.metric, "problems": self.problems, **dict(numbers)}


def associations(
    metrics: Sequence[Mapping[str, Any]], effects: Sequence[float]
) -> tuple[Association, ...]:
    """For each metric that varies, the strongest first. The intervals come from resampling the
    problems, and hold together with 95% confidence."""
    columns = {}
    for name in METRICS:
        pairs = np.array([(row[name], e) for row, e in zip(metrics, effects, strict=True)], float)
        pairs = pairs[~np.isnan(pairs[:, 0])]
        if len(pairs) >= FEWEST_TO_RESAMPLE and np.ptp(pairs, axis=0).all():
            columns[name] = rankdata(pairs, axis=0).T
    found = (
        Association(name, ranks.shape[1], _correlation(ranks, 1 - 0.05 / len(columns)))
        for name, ranks in columns.items()
    )
    return tuple(sorted(found, key=lambda each: -abs(each.correlation.estimate)))


def _correlation(ranks: Sample, confidence: float) -> Interval:
    def of(places: Sample) -> Sample:
        x, y = (each[places.astype(int)] for each in ranks)
        x, y = x - x.mean(-1, keepdims=True), y - y.mean(-1, keepdims=True)
        return np.asarray((x * y).sum(-1) / np.sqrt((x * x).sum(-1) * (y * y).sum(-1)))

    places = np.arange(ranks.shape[1], dtype=float)
    return bootstrap(of, places, confidence=confidence, within=Range(-1, 1))
