from math import inf, nan

import numpy as np
import pytest
from scipy import stats

from xcs_sim.validation.claims import Prediction
from xcs_sim.validation.statistics import (
    Interval,
    bootstrap,
    mean_interval,
    median,
    median_interval,
    share_interval,
    superiority,
)

SAMPLE = np.random.default_rng(1).normal(size=200)


def test_intervals_match_scipy():
    student = stats.ttest_1samp(SAMPLE, 0).confidence_interval(0.99)
    assert mean_interval(SAMPLE, 0.99)[1:] == pytest.approx(student)
    assert median_interval(SAMPLE)[1:] == tuple(stats.quantile_test(SAMPLE).confidence_interval())
    resampled = bootstrap(lambda values: values.mean(axis=-1), SAMPLE)
    assert resampled == pytest.approx(mean_interval(SAMPLE), abs=0.01)


def test_a_share_of_all_runs_is_bounded_by_the_chance_of_so_many_in_a_row():
    assert share_interval(20, 20, 0.99) == pytest.approx((1, 0.005 ** (1 / 20), 1))


def test_effect_size_is_mann_and_whitneys_share():
    first, second = np.round(SAMPLE[:80]), np.round(SAMPLE[80:] + 0.5)
    assert superiority(first, second) == stats.mannwhitneyu(first, second).statistic / (80 * 120)


def test_censored_runs_count_as_slowest():
    assert median_interval([1, 2, 3, inf, inf]).estimate == 3
    assert median_interval([1, 2, inf, inf, inf]).estimate == inf
    never = np.full(10, inf)
    assert bootstrap(lambda a, b: median(a) - median(b), never, never)[1:] == (-inf, inf)


@pytest.mark.parametrize(
    ("observed", "verdict"),
    [
        (Interval(0.5, 0.47, 0.53), "holds"),
        (Interval(0.5, 0.46, 0.53), "inconclusive"),
        (Interval(0.6, 0.52, 0.7), "inconclusive"),
        (Interval(0.6, 0.54, 0.7), "fails"),
        (Interval(0.1, 0, 0.46), "fails"),
        (mean_interval([0.5]), "inconclusive"),
        (Interval(nan, nan, nan), "inconclusive"),
    ],
)
def test_verdicts(observed, verdict):
    assert Prediction("id", "", 0.5, 0.47, 0.53).judge(observed).verdict == verdict
