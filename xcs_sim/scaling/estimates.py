"""Interval estimates for a threshold, and for growth. An unknown end is 0 or infinite."""

import math
from collections.abc import Sequence
from itertools import permutations

import numpy as np
from scipy import special

from xcs_sim.validation.statistics import Interval

# A population size works if this share of its runs reach the goal.
SHARE = 0.8
_SLOPES, _PLACES = np.geomspace(0.25, 200, 40), 601


def threshold_interval(
    counts: Sequence[tuple[int, int, int]], least: int | None, confidence: float
) -> Interval:
    """The N at which a SHARE of runs succeed, from each tried (N, runs, successes), by rising N.

    It is the profile-likelihood interval of a logistic curve in ln N, widened to hold the `least` N
    that worked and the next one tried below. That likelihood allows for stopping a size early.
    """
    sizes, runs, successes = np.array(counts, dtype=float).T
    places = np.geomspace(sizes[0] / 2, sizes[-1] * 2, _PLACES)
    odds = special.logit(SHARE) + _SLOPES[:, None, None] * np.log(sizes / places[:, None])
    fits = successes * special.log_expit(odds) + (runs - successes) * special.log_expit(-odds)
    profile = fits.sum(axis=2).max(axis=0)
    kept = 2 * (profile.max() - profile) <= special.chdtri(1, 1 - confidence)
    low = 0 if kept[0] else math.floor(places[kept][0])
    if least is None:
        return Interval(math.inf, min(low, int(sizes[-1])), math.inf)
    high = math.inf if kept[-1] else max(math.ceil(places[kept][-1]), least)
    return Interval(least, min(low, int(sizes[sizes < least].max(initial=0))), high)


def slope(places: Sequence[float], values: Sequence[Interval]) -> Interval:
    """The least-squares slope of ln value, with a 95% interval. That is Student's, from the
    scatter about the line, or what the values' own intervals imply, whichever is wider."""
    if len(places) < 2:
        return Interval(math.nan, -math.inf, math.inf)
    centred, logs = np.array(places) - np.mean(places), np.log(np.array(values, dtype=float))
    weights, freedom = centred / (centred @ centred), len(places) - 2
    fitted = float(weights @ logs[:, 0])
    if not freedom:
        return Interval(fitted, -math.inf, math.inf)
    residuals = logs[:, 0] - logs[:, 0].mean() - fitted * centred
    error = math.sqrt(residuals @ residuals / freedom * (weights @ weights))
    implied = np.linalg.norm(weights * (logs[:, 2] - logs[:, 1]) / 2)
    half = max(float(special.stdtrit(freedom, 0.975)) * error, float(implied))
    return Interval(fitted, fitted - half, fitted + half)


def spread(values: Sequence[Interval]) -> Interval:
    """The greatest of two or more positive values over the least."""
    known = [value.estimate for value in values if not math.isnan(value.estimate)]
    pairs = list(permutations(values, 2))
    return Interval(
        max(known) / min(known) if known else math.nan,
        max(1, *(a.low / b.high for a, b in pairs)),
        max(a.high / b.low if b.low else math.inf for a, b in pairs),
    )
