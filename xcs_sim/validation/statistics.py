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


class Alike(Interval):
    """The mean's interval where every run gave one value, and the runs are enough to show, at the
    same confidence, that it is the median run's."""


class Range(NamedTuple):
    """The values that a measure can take. If they lie on a grid, `step` is its spacing."""

    low: float = -math.inf
    high: float = math.inf
    step: float = 0.0

    def cut(self, estimate: float, low: float, high: float) -> Interval:
        # Only the ends may stray. Cutting an estimate to the wrong range would give a wrong number.
        if min(estimate - self.low, self.high - estimate) < -1e-9:
            raise ValueError(f"{estimate} is not from {self.low} to {self.high}")
        return Interval(*np.clip([estimate, low, high], self.low, self.high).tolist())


ANY, POSITIVE, SHARE, PERCENT = Range(), Range(0), Range(0, 1), Range(0, 100)


def coincide(low: float, high: float) -> bool:
    """Whether two finite values differ by no more than rounding."""
    return math.isfinite(low) and math.isclose(low, high, rel_tol=1e-12, abs_tol=1e-15)


def mean_interval(values: ArrayLike, confidence: float = 0.95, within: Range = ANY) -> Interval:
    """Student's interval, cut to `within`; unbounded for fewer than two values.

    Equal values say nothing of the spread. They bound only the chance that a run differs, and such
    a run may lie anywhere `within`.
    """
    sample = np.asarray(values, dtype=float)
    if len(sample) < 2:
        return Interval(float(sample[0]) if len(sample) else math.nan, -math.inf, math.inf)
    mean, tail = float(sample.mean()), (1 - confidence) / 2
    if coincide(sample.min(), sample.max()):
        differs = 1 - tail ** (1 / len(sample))
        bounds = within.cut(mean, *(mean + differs * (end - mean) for end in within[:2]))
        return Alike(*bounds) if differs <= 0.5 else bounds
    spread = special.stdtrit(len(sample) - 1, 1 - tail) * sample.std(ddof=1)
    half = float(spread) / math.sqrt(len(sample))
    return within.cut(mean, mean - half, mean + half)


def _opened(found: Interval, seen: Sample, within: Range) -> Interval:
    """Ties can close an interval to a point. It then reaches a step of the grid each way or, with
    no grid, the nearest other value `seen`."""
    estimate, low, high = found
    if not coincide(low, high):
        return found if low == -math.inf == -high else within.cut(*found)
    if within.step:
        return within.cut(estimate, low - within.step, high + within.step)
    others = seen[~np.isclose(seen, low, rtol=1e-12, atol=1e-15)]
    below, above = others[others < low], others[others > high]
    return within.cut(estimate, below.max(initial=-np.inf), above.min(initial=np.inf))


def share_interval(successes: int, count: int, confidence: float = 0.95) -> Interval:
    """Clopper and Pearson's exact interval."""
    from scipy.stats import binomtest

    low, high = binomtest(successes, count).proportion_ci(confidence)
    return Interval(successes / count, float(low), float(high))


def median(values: Sample, axis: int = -1) -> Sample:
    """Infinite when half or more of the values are."""
    result: Sample = np.median(values, axis=axis)
    return result


def median_interval(values: ArrayLike, confidence: float = 0.95, within: Range = ANY) -> Interval:
    """The exact interval from order statistics, which holds for any distribution."""
    sample = np.sort(np.asarray(values, dtype=float))
    count = len(sample)
    outside = int((special.bdtr(np.arange(count), count, 0.5) <= (1 - confidence) / 2).sum())
    low, high = (sample[outside - 1], sample[-outside]) if outside else (-math.inf, math.inf)
    return _opened(Interval(float(median(sample)), float(low), float(high)), sample, within)


def bootstrap(
    statistic: Callable[..., Sample],
    *samples: Sample,
    confidence: float = 0.95,
    within: Range = ANY,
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
    return _opened(Interval(estimate, float(low), float(high)), draws, within)


def superiority(first: Sample, second: Sample) -> float:
    """Vargha and Delaney's A: the chance that a value of `first` exceeds one of `second`, with
    ties counted as half. 0.5 is no effect."""
    ordered = np.sort(second)
    ranks = np.searchsorted(ordered, first, "left") + np.searchsorted(ordered, first, "right")
    return float(ranks.mean() / (2 * len(second)))


def rounded(interval: Interval, beside: float = 0) -> Interval:
    """For reading: to the first digit in which the estimate is uncertain, or the second if the
    first is below 5, with the ends rounded outward. It goes no further than the third digit of a
    figure that it stands `beside`. An exact value is left as it is."""
    estimate, low, high = interval
    if low == high:
        return interval
    if not math.isfinite(high - low + estimate):
        return Interval(*map(short, interval))
    sides = [side for side in (estimate - low, high - estimate) if side > 0]
    digits = -math.floor(math.log10(max(min(sides) / 5, (high - low) / 50, abs(beside) / 100)))
    # This keeps 0.29 * 100, which is just short of 29, from going down to 28.
    low, high = (float(f"{end * 10**digits:.14g}") for end in (low, high))
    ends = math.floor(low), math.ceil(high)
    return Interval(
        round(float(estimate), digits) + 0.0, *(round(end * 10.0**-digits, digits) for end in ends)
    )


def short(value: float) -> float:
    """Three significant digits, for a figure that has no interval to say how many it deserves."""
    return float(f"{value:.3g}")
