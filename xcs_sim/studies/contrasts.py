"""Intervals for the comparisons that claims make. A sample has one value a run."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from xcs_sim.experiments.batch import Results
from xcs_sim.validation.statistics import (
    ANY,
    Alike,
    Interval,
    Range,
    Sample,
    contrast_interval,
    mean_interval,
    share_interval,
)

# An interval at any confidence that is asked for.
Estimate = Callable[[float], Interval]
# Runs often split into those that learn and those that do not. A small sample may hold only one
# kind, and then its interval would be far too narrow.
_FEWEST_FOR_A_MEAN = 10
ALIKE_CAPTION = "Where all runs gave one value, the interval is wide: a rare run could differ."


def _unbounded(estimate: float) -> Interval:
    return Interval(estimate, -math.inf, math.inf)


def curve_mean(results: Results, curve: str, after: float, until: float = math.inf) -> Sample:
    """Each run's mean of a curve over the points recorded `after` one trial, `until` another."""
    trials = results.recorded_trials
    means: Sample = results.curves(curve)[:, (after < trials) & (trials <= until)].mean(axis=1)
    return means


def final_mean(results: Results, curve: str) -> Sample:
    """Each run's mean of a curve over the last tenth of its trials."""
    return curve_mean(results, curve, 0.9 * results.experiment.horizon)


def contrast(weights: Sequence[float], samples: Sequence[Sample], confidence: float) -> Interval:
    """A weighted sum of independent means."""
    found = contrast_interval(weights, samples, confidence)
    return found if min(map(len, samples)) >= _FEWEST_FOR_A_MEAN else _unbounded(found.estimate)


def mean_of(sample: Sample, confidence: float, within: Range = ANY) -> Interval:
    """The sample's mean. For a share or a percentage, `within` is its range."""
    if len(sample) < _FEWEST_FOR_A_MEAN:
        return _unbounded(float(sample.mean()) if len(sample) else math.nan)
    return mean_interval(sample, confidence, within)


def share_true(outcomes: ArrayLike, confidence: float) -> Interval:
    """The share of `outcomes` that are true, with its exact interval."""
    count = np.size(outcomes)
    if not count:
        return _unbounded(math.nan)
    return share_interval(int(np.count_nonzero(outcomes)), count, confidence)


def difference(first: Sample, second: Sample, confidence: float) -> Interval:
    return contrast((1, -1), (first, second), confidence)


def ratio(first: Sample, second: Sample, confidence: float) -> Interval:
    """The positive mean of `first` over that of `second`, with an interval at that `confidence`
    by the delta method on its logarithm."""
    _, low, high = difference(first / first.mean(), second / second.mean(), confidence)
    estimate = float(first.mean() / second.mean())
    with np.errstate(over="ignore"):
        return Interval(estimate, *(estimate * np.exp([low, high])).tolist())


def share_difference(first: Sample, second: Sample, confidence: float) -> Interval:
    """Of two shares of true values, from their exact intervals; sound even if all are true."""
    each = 1 - (1 - confidence) / 2
    a, b = share_true(first, each), share_true(second, each)
    return Interval(a.estimate - b.estimate, a.low - b.high, a.high - b.low)


def time_ratio(first: Results, second: Results, confidence: float) -> Interval:
    """How many times as long `first` takes to be solved as `second`."""
    horizons = first.experiment.horizon, second.experiment.horizon
    return censored_ratio(
        first.values("solved_at"), second.values("solved_at"), horizons, confidence
    )


def censored_ratio(
    first: Sample, second: Sample, horizons: tuple[int, int], confidence: float
) -> Interval:
    """Hodges and Lehmann's median ratio over all pairs of runs, with Mann and Whitney's interval.

    An infinite time is known only to exceed its horizon, and any other to within its trial. Each
    end of the interval takes the reading that is least favourable to it.
    """
    lowest = np.sort(np.divide.outer(np.minimum(first, horizons[0]) - 0.5, second + 0.5), None)
    highest = np.sort(np.divide.outer(first + 0.5, np.minimum(second, horizons[1]) - 0.5), None)
    with np.errstate(invalid="ignore"):
        ratios = np.divide.outer(first, second)
    # Two censored runs tie, unless no run ended at all.
    estimate = math.nan if np.isnan(ratios).all() else np.median(np.where(ratios >= 0, ratios, 1))
    spread = math.sqrt(ratios.size * (len(first) + len(second) + 1) / 12)
    outside = math.floor(ratios.size / 2 - special.ndtri((1 + confidence) / 2) * spread)
    if outside < 1:
        return _unbounded(float(estimate))
    return Interval(float(estimate), float(lowest[outside - 1]), float(highest[-outside]))


def _together(estimates: Sequence[Estimate], confidence: float) -> list[Interval]:
    """Intervals that all cover at once with this confidence, by Bonferroni's correction."""
    return [estimate(1 - (1 - confidence) / len(estimates)) for estimate in estimates]


def least(estimates: Sequence[Estimate], confidence: float) -> Interval:
    """The least of several statistics. It decides a claim about all of them, or about any."""
    return Interval(*np.min(_together(estimates, confidence), axis=0).tolist())


def farthest_from_zero(estimates: Sequence[Estimate], confidence: float) -> Interval:
    """The greatest absolute value of several statistics. A statistic on which all runs agree
    counts as exactly that value."""
    found = [
        (i[0], *i.centres) if isinstance(i, Alike) else i for i in _together(estimates, confidence)
    ]
    sizes = [(abs(estimate), max(low, -high, 0), max(-low, high)) for estimate, low, high in found]
    estimate, low, high = np.max(sizes, axis=0).tolist()
    return (
        Alike.of(Interval(estimate, 0, math.inf), low)
        if low == high
        else Interval(estimate, low, high)
    )


def smallest_step(samples: Sequence[Sample], confidence: float) -> Interval:
    """The least rise from one sample's mean to the next; above 0 if they rise all the way."""
    return least([partial(difference, b, a) for a, b in pairwise(samples)], confidence)


def mean_cells(sample: Sample) -> tuple[float, float | None]:
    """A mean and the half-width of its 95% interval, rounded for a table."""
    estimate, low, _ = mean_interval(sample)
    return float(f"{estimate:.4g}"), float(f"{estimate - low:.2g}") if low > -math.inf else None


def interval_cell(interval: Interval, digits: int = 0) -> str:
    """An estimate and its interval, for a table. Without both ends, the estimate alone."""
    if not math.isfinite(interval.estimate):
        return "not measured" if math.isnan(interval.estimate) else "not reached"
    # Adding 0.0 turns a rounded -0.0 into 0.0.
    estimate, low, high = (f"{round(end, digits) + 0.0:.{max(digits, 0)}f}" for end in interval)
    return f"{estimate} ({low} to {high})" if all(map(math.isfinite, interval)) else estimate
