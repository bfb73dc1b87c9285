"""Interval estimates. A time that was never reached is infinite, so censored runs always count."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

Sample = NDArray[np.float64]
_RESAMPLES = 4000


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


def mean_interval(values: ArrayLike, confidence: float = 0.95) -> Interval:
    """Student's interval; unbounded for fewer than two values."""
    sample = np.asarray(values, dtype=float)
    if len(sample) < 2:
        return Interval(float(sample[0]) if len(sample) else math.nan, -math.inf, math.inf)
    mean = float(sample.mean())
    spread = special.stdtrit(len(sample) - 1, (1 + confidence) / 2) * sample.std(ddof=1)
    half = float(spread) / math.sqrt(len(sample))
    return Interval(mean, mean - half, mean + half)


def share_interval(successes: int, count: int, confidence: float = 0.95) -> Interval:
    """Clopper and Pearson's exact interval."""
    from scipy.stats import binomtest

    low, high = binomtest(successes, count).proportion_ci(confidence)
    return Interval(successes / count, float(low), float(high))


def median(values: Sample, axis: int = -1) -> Sample:
    """Infinite when half or more of the values are."""
    result: Sample = np.median(values, axis=axis)
    return result


def median_interval(values: ArrayLike, confidence: float = 0.95) -> Interval:
    """The exact interval from order statistics, which holds for any distribution."""
    sample = np.sort(np.asarray(values, dtype=float))
    count = len(sample)
    outside = int((special.bdtr(np.arange(count), count, 0.5) <= (1 - confidence) / 2).sum())
    low, high = (sample[outside - 1], sample[-outside]) if outside else (-math.inf, math.inf)
    return Interval(float(median(sample)), float(low), float(high))


def bootstrap(
    statistic: Callable[..., Sample], *samples: Sample, confidence: float = 0.95
) -> Interval:
    """The percentile interval, resampling each sample on its own, with a fixed seed.

    `statistic` takes one array (..., n) a sample and reduces the last axis. Where it is undefined
    (NaN), as a difference of two censored medians is, the resample counts against both ends.
    """
    generator, tail = np.random.default_rng(0), (1 - confidence) / 2
    with np.errstate(invalid="ignore"):
        estimate = float(statistic(*samples))
        if min(map(len, samples)) < 2:
            return Interval(estimate, -math.inf, math.inf)
        resamples = max(_RESAMPLES, math.ceil(10 / tail))
        block = min(resamples, max(1, 2_000_000 // max(map(len, samples))))
        draws = np.concatenate(
            [
                statistic(*(generator.choice(s, (block, len(s))) for s in samples))
                for _ in range(-(-resamples // block))
            ]
        )
    low = np.quantile(np.where(np.isnan(draws), -np.inf, draws), tail, method="lower")
    high = np.quantile(np.where(np.isnan(draws), np.inf, draws), 1 - tail, method="higher")
    return Interval(estimate, float(low), float(high))


def superiority(first: Sample, second: Sample) -> float:
    """Vargha and Delaney's A: the chance that a value of `first` exceeds one of `second`, with
    ties counted as half. 0.5 is no effect."""
    ordered = np.sort(second)
    ranks = np.searchsorted(ordered, first, "left") + np.searchsorted(ordered, first, "right")
    return float(ranks.mean() / (2 * len(second)))
