from math import inf, nan

import numpy as np
import pytest
from scipy import stats

from xcs_sim.validation.claims import Prediction
from xcs_sim.validation.statistics import (
    PERCENT,
    SHARE,
    Interval,
    Range,
    bootstrap,
    contrast_interval,
    mean_interval,
    median,
    median_interval,
    ratio_interval,
    rounded,
    share_interval,
    superiority,
    weighted_sum,
)

SAMPLE = np.random.default_rng(1).normal(size=200)


def test_intervals_match_scipy():
    student, ours = (
        stats.ttest_1samp(SAMPLE, 0).confidence_interval(0.99),
        mean_interval(SAMPLE, 0.99),
    )
    assert ours.low < student.low and student.high < ours.high
    assert ours[1:] == pytest.approx(student, rel=0.04)
    first, second = SAMPLE[:150], 3 * SAMPLE[150:] - 5
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    _, low, high = contrast_interval((1, -1), (first, second))
    assert low < welch.low and welch.high < high and high - low < 1.1 * (welch.high - welch.low)
    assert median_interval(SAMPLE)[1:] == tuple(stats.quantile_test(SAMPLE).confidence_interval())
    resampled = bootstrap(lambda values: values.mean(axis=-1), SAMPLE)
    assert resampled == pytest.approx(mean_interval(SAMPLE), abs=0.01)


@pytest.mark.parametrize("successes", [0, 1, 7, 20])
def test_a_shares_interval_is_scipys_exact_one(successes):
    exact = stats.binomtest(successes, 20).proportion_ci()
    assert share_interval(successes, 20)[1:] == pytest.approx(tuple(exact))


def test_a_share_of_all_runs_is_bounded_by_the_chance_of_so_many_in_a_row():
    assert share_interval(20, 20, 0.99) == pytest.approx((1, 0.005 ** (1 / 20), 1))


def test_effect_size_is_mann_and_whitneys_share():
    first, second = np.round(SAMPLE[:80]), np.round(SAMPLE[80:] + 0.5)
    assert superiority(first, second) == stats.mannwhitneyu(first, second).statistic / (80 * 120)


def test_censored_runs_count_as_slowest():
    assert median_interval([1, 2, 3, inf, inf]).estimate == 3
    assert median_interval([1, 2, inf, inf, inf]).estimate == inf
    never, soon = Interval(inf, 1000, inf), Interval(300, 200, 400)
    assert weighted_sum((1, -1), (never, never))[1:] == (-inf, inf)
    assert weighted_sum((1, -1), (never, soon)) == (inf, 600, inf)
    assert ratio_interval(soon, never) == pytest.approx((0, 0, 0.4))


def test_the_sides_of_a_sum_add_in_quadrature():
    assert weighted_sum((1, -1), (Interval(10, 7, 15), Interval(4, -8, 8))) == (6, 1, 19)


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


def test_equal_values_bound_only_the_chance_that_a_run_differs():
    """If 17% of runs gave 0, twenty in a row would give 100 once in forty times."""
    _, low, high = mean_interval([100] * 20, within=PERCENT)
    assert ((low / 100) ** 20, high) == pytest.approx((0.025, 100))
    assert mean_interval([0.1 + 0.2, 0.3, 0.3])[1:] == (-inf, inf)


@pytest.mark.parametrize(
    ("runs", "value", "verdict"), [(7, 1, "inconclusive"), (8, 1, "holds"), (8, 0.98, "fails")]
)
def test_equal_values_are_judged_as_the_median_once_a_sign_test_allows(runs, value, verdict):
    claim = Prediction("", "", 1, low=0.99).judge(mean_interval([value] * runs, 0.99, SHARE))
    assert claim.verdict == verdict and claim.observed.low < claim.observed.high


@pytest.mark.parametrize(("lapse", "verdict"), [(0.999, "holds"), (0.5, "inconclusive")])
def test_one_run_off_the_limit_changes_little_unless_it_is_far_off(lapse, verdict):
    found = mean_interval([1] * 19 + [lapse], 0.99, SHARE)
    # At most 23% of runs can lie below the least of twenty.
    assert found.low >= lapse * 0.005 ** (1 / 20) - 1e-12
    assert Prediction("", "", 1, low=0.99).judge(found).verdict == verdict


@pytest.mark.parametrize("lapses", range(1, 13))
def test_lapses_in_one_sample_only_count_about_when_fishers_exact_test_says_so(lapses):
    steady, lapsing = np.ones(40), 1 - 0.5 * (np.arange(40) < lapses)
    found = contrast_interval((1, -1), (steady, lapsing), 0.95, (SHARE, SHARE))
    p = stats.fisher_exact([[0, 40], [lapses, 40 - lapses]]).pvalue
    assert found.low < 0 if p > 0.05 else found.low > 0 or p > 0.005


def test_no_interval_is_a_point_or_leaves_its_range():
    generator = np.random.default_rng(2)
    for count in (2, 3, 6, 30):
        for chance in (0, 0.05, 0.5, 0.95, 1):
            sample = (generator.random(count) < chance).astype(float)
            for _, low, high in (
                mean_interval(sample, within=SHARE),
                median_interval(sample, within=SHARE),
                bootstrap(median, sample, within=SHARE),
            ):
                assert 0 <= low < high <= 1 or (low, high) == (-inf, inf)


def test_tied_times_reach_to_their_neighbours():
    times = np.array([640, *[680] * 18, 730], float)
    assert median_interval(times) == (680, 640, 730)
    grid = Range(0, inf, step=10)
    assert median_interval(times, within=grid) == (680, 670, 690)


@pytest.mark.parametrize(
    ("exact", "read"),
    [
        ((0.49612, 0.49518, 0.49705), (0.4961, 0.4951, 0.4971)),
        ((23004, 18211, 29950), (23004, 18200, 30000)),
        ((465, 465, 92_070), (465, 460, 93_000)),
        ((0.0021, 0, 1), (0.0021, 0, 1)),
        ((1e-17, -0.5, 0.5), (0, -0.5, 0.5)),
        ((1, 0.76727, 1), (1, 0.76, 1)),
        ((0.3, 0.29, 0.31), (0.3, 0.29, 0.31)),
        ((inf, 12345, inf), (inf, 12345, inf)),
        ((3.125, 3.125, 3.125), (3.125, 3.125, 3.125)),
    ],
)
def test_figures_are_rounded_to_what_the_interval_supports(exact, read):
    assert rounded(Interval(*exact)) == read


@pytest.mark.parametrize(("seen", "verdict"), [(2800, "inconclusive"), (90_000, "fails")])
def test_a_range_too_wide_to_test_never_holds(seen, verdict):
    claim = Prediction("", "", 2784, 337, 23_004).judge(Interval(seen, seen - 50, seen + 50))
    assert claim.verdict == verdict
    assert ("too wide" in claim.reason) == (verdict == "inconclusive")


def test_an_estimate_is_never_cut_to_a_range():
    with pytest.raises(ValueError, match="not from 0 to 1"):
        mean_interval([2.7, 2.8, 2.9], within=SHARE)
