"""Interval estimates. A time that was never reached is infinite, so censored runs always count."""

import math
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

Sample = NDArray[np.float64]
_RESAMPLES = 4000
# The runs that a 95% interval needs.
FEWEST_FOR_A_MEAN, FEWEST_FOR_A_MEDIAN, FEWEST_TO_RESAMPLE = 3, 6, 30
# A few runs understate a long tail. So the skewness allowed for is at least `_LEAST_SKEW`, and at
# least `_SKEW_NEAR_A_LIMIT` standard deviations over the mean's distance from the opposite limit.
# Both were chosen on real runs; `make bench ONLY=intervals` measures the coverage on other runs.
_LEAST_SKEW, _SKEW_NEAR_A_LIMIT = 0.3, 4


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


class Alike(Interval):
    """A mean's interval where so many runs gave one value that it is, at the same confidence, the
    median run's. The interval is wide, as a rare run could differ by much. `centres` has that
    value and the mean, the lesser first."""

    centres: tuple[float, float]

    @classmethod
    def of(cls, interval: Interval, shared: float) -> "Alike":
        alike = cls(*interval)
        alike.centres = min(shared, interval.estimate), max(shared, interval.estimate)
        return alike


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
    """Student's interval, widened for skewness by the first Cornish-Fisher term and cut to
    `within`. It is unbounded for fewer than three values.

    Whatever the distribution, few runs can lie beyond those that were seen, and none beyond a
    limit. The interval is never wider than that allows, and for equal values it is just that.
    """
    sample = np.asarray(values, dtype=float)
    count, tail = len(sample), (1 - confidence) / 2
    mean = float(sample.mean()) if count else math.nan
    if count < FEWEST_FOR_A_MEAN:
        return Interval(mean, -math.inf, math.inf)
    least, most, beyond = sample.min(), sample.max(), 1 - tail ** (1 / count)
    low, high = least + beyond * (within.low - least), most + beyond * (within.high - most)
    shared, sharing = mean, count
    if not coincide(least, most):
        below, above = _sides(sample, tail, within)
        low, high = max(low, mean - below), min(high, mean + above)
        sharing, shared = max((int((sample == limit).sum()), limit) for limit in within[:2])
    found = within.cut(mean, low, high)
    return Alike.of(found, shared) if special.bdtr(count - sharing, count, 0.5) <= tail else found


def _sides(sample: Sample, tail: float, within: Range) -> Sample:
    """How far the interval of a mean reaches below it and above it."""
    count, mean, deviation = len(sample), sample.mean(), sample.std(ddof=1)
    # Runs that sit at one limit say nothing of how far the others may fall from it.
    informative = np.array([(sample < within.high).sum(), (sample > within.low).sum()])
    student = special.stdtrit(np.minimum(informative, count - 1), 1 - tail)
    # Shrunk toward 0, as the skewness of a few values is mostly noise.
    skew = (((sample - mean) / deviation) ** 3).sum() * count / (count**2 - 1)
    room = np.maximum([within.high - mean, mean - within.low], deviation / count)
    least_skew = np.maximum(_SKEW_NEAR_A_LIMIT * deviation / room, _LEAST_SKEW)
    per_skew = (2 * student * special.ndtri(1 - tail) + 1) / (6 * math.sqrt(count))
    errors = student + per_skew * np.maximum([-skew, skew], least_skew)
    return np.asarray(errors * deviation / math.sqrt(count))


def weighted_sum(weights: Sequence[float], parts: Sequence[Interval], scale: float = 1) -> Interval:
    """The interval of a weighted sum of independent estimates, from their own intervals, by Zou
    and Donner's method. Each side adds the parts' sides in quadrature, times `scale`."""
    with np.errstate(invalid="ignore"):
        terms = np.array([np.multiply(w, p) for w, p in zip(weights, parts, strict=True) if w])
        centres, lows, highs = terms[:, 0], terms[:, 1:].min(axis=1), terms[:, 1:].max(axis=1)
        estimate, low, high = centres.sum(), lows.sum(), highs.sum()
        if np.isfinite(estimate):
            low = max(low, estimate - scale * np.linalg.norm(centres - lows))
            high = min(high, estimate + scale * np.linalg.norm(highs - centres))
    # Two censored medians leave their difference unknown.
    return Interval(float(estimate), float(np.fmax(low, -np.inf)), float(np.fmin(high, np.inf)))


def ratio_interval(first: Interval, second: Interval) -> Interval:
    """The ratio of two independent estimates that cannot be negative."""
    with np.errstate(divide="ignore", over="ignore"):
        logs = [Interval(*np.log(np.maximum(each, 0))) for each in (first, second)]
        return Interval(*np.exp(weighted_sum((1, -1), logs)).tolist())


def contrast_interval(
    weights: Sequence[float],
    samples: Sequence[Sample],
    confidence: float = 0.95,
    ranges: Sequence[Range] | None = None,
) -> Interval:
    """A weighted sum of independent means. It is Welch's interval, with each mean's allowance for
    skewness. If some samples vary, the others get their intervals from `_beside`."""
    limits = ranges or [ANY] * len(samples)
    parts = [mean_interval(s, confidence, each) for s, each in zip(samples, limits, strict=True)]
    counts = np.array(list(map(len, samples)))
    varies = [not coincide(sample.min(), sample.max()) for sample in samples]
    if counts.min() < FEWEST_FOR_A_MEAN or not any(varies):
        return weighted_sum(weights, parts)
    varying = list(compress(samples, varies))
    parts = [
        part if own else _beside(sample, varying, confidence)
        for part, own, sample in zip(parts, varies, samples, strict=True)
    ]
    variances = np.square(weights) * [sample.var(ddof=1) for sample in samples] / counts
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    welch, *own = special.stdtrit(np.append(freedom, counts - 1), (1 + confidence) / 2)
    return weighted_sum(weights, parts, welch / np.sqrt(np.average(np.square(own), 0, variances)))


def _beside(constant: Sample, varying: Sequence[Sample], confidence: float) -> Interval:
    """The mean of runs that all gave one value. If another sample has that value and some lapses
    from it, these runs may have missed such lapses by chance. Otherwise the mean is exact."""
    value = float(constant.mean())
    missed = 1 - ((1 - confidence) / 2) ** (1 / len(constant))
    lapses = [0.0]
    for sample in varying:
        same = np.isclose(sample, value, rtol=1e-12, atol=1e-15)
        if same.any():
            sides = (sample[~same & side] for side in (sample < value, sample > value))
            lapses += [float(side.mean()) - value for side in sides if len(side)]
    return Interval(value, value + missed * min(lapses), value + missed * max(lapses))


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
    tail, failures = (1 - confidence) / 2, count - successes
    low = special.betaincinv(successes, failures + 1, tail) if successes else 0
    high = special.betaincinv(successes + 1, failures, 1 - tail) if failures else 1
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
    """Hesterberg's expanded percentile interval, resampling each sample on its own, with a fixed
    seed. It is unbounded for samples too small to stand for their distributions.

    `statistic` takes one array (..., n) a sample and reduces the last axis. Where it is undefined
    (NaN), as a difference of two censored medians is, the resample counts against both ends.
    """
    generator, fewest = np.random.default_rng(0), min(map(len, samples))
    with np.errstate(invalid="ignore"):
        estimate = float(statistic(*samples))
        if fewest < FEWEST_TO_RESAMPLE:
            return Interval(estimate, -math.inf, math.inf)
        student = special.stdtrit(fewest - 1, (1 - confidence) / 2)
        tail = float(special.ndtr(student * math.sqrt(fewest / (fewest - 1))))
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
    figure that it stands `beside`. However wide the interval, the estimate keeps its units and two
    digits, and so do the ends keep two digits. An exact value is left as it is."""
    estimate, low, high = interval
    if low == high:
        return interval
    digits, noise = 0, abs(beside) / 1000
    if math.isfinite(high - low + estimate):
        sides = [side for side in (estimate - low, high - estimate) if side > 0]
        digits = -math.floor(math.log10(max(min(sides) / 5, (high - low) / 50, abs(beside) / 100)))
        noise = max(noise, 1e-9 * (high - low))

    def to_digits(value: float, way: Callable[[float], int], least: int) -> float:
        if not math.isfinite(value):
            return value
        if abs(value) > noise:
            own = 1 if math.isfinite(high - low + estimate) else 2
            least = max(least, own - math.floor(math.log10(abs(value))))
        # This keeps 0.29 * 100, which is just short of 29, from going down to 28.
        return round(way(float(f"{value * 10**least:.14g}")) * 10.0**-least, least) + 0.0

    return Interval(
        to_digits(estimate, round, max(digits, 0)),
        to_digits(low, math.floor, digits),
        to_digits(high, math.ceil, digits),
    )


def short(value: float) -> float:
    """Three significant digits, for a figure that has no interval to say how many it deserves."""
    return float(f"{value:.3g}")
