"""Each kind of rule and of interval, on data whose truth is known."""

import math
from functools import partial

import numpy as np
import pytest
from scipy import stats

from xcs_sim.studies import contrasts
from xcs_sim.studies.criteria import (
    Criterion,
    at_least,
    at_most,
    exactly,
    judge,
    known,
    within,
    within_factor,
)
from xcs_sim.studies.kovacs.fig11_range import COLLAPSE, RANGES, halfway
from xcs_sim.studies.questions.ordering import weighted_spearman
from xcs_sim.validation.statistics import Interval, bootstrap

INF = math.inf


def normal(mean, count=400, spread=1.0, seed=0):
    return np.random.default_rng(seed).normal(mean, spread, count)


def verdict(rule, measure):
    criterion = Criterion("claim", "here", "", "", rule, lambda _, confidence: measure(confidence))
    return judge([criterion], None)[0].claim.verdict


@pytest.mark.parametrize(
    ("rule", "true", "false"),
    [
        (at_least(10), 11, 9),
        (at_most(10), 9, 11),
        (within(0.5, of=10), 10, 11),
        (within(0.5, of=10), 10, 9),
        (within_factor(1.1, of=10), 10, 12),
        (within_factor(1.1, of=10), 10, 8),
    ],
)
def test_a_rule_holds_fails_and_waits_for_evidence(rule, true, false):
    assert verdict(rule, partial(contrasts.mean_of, normal(true))) == "holds"
    assert verdict(rule, partial(contrasts.mean_of, normal(false))) == "fails"
    assert verdict(rule, partial(contrasts.mean_of, normal(true, 12, 50))) == "inconclusive"


def test_an_exact_rule_holds_and_fails():
    assert verdict(exactly(4), lambda _: known(4)) == "holds"
    assert verdict(exactly(4), lambda _: known(6)) == "fails"


def test_confidence_is_shared_by_sampled_claims_and_apart_by_follow_ups():
    def criterion(rule, **extra):
        return Criterion("claim", "", "", "", rule, lambda _, c: Interval(c, c, c), **extra)

    criteria = [criterion(exactly(1)), *[criterion(at_least(0))] * 5]
    judged = judge([*criteria, *[criterion(at_least(0), follow_up=True)] * 2], None)
    assert [j.confidence for j in judged] == [None, *[0.99] * 5, 0.975, 0.975]
    assert judged[1].claim.observed.estimate == 0.99


def test_a_difference_is_welchs_with_a_margin_for_skewness():
    first, second = normal(3, 15, 4), normal(1, 40, seed=1)
    expected = stats.ttest_ind(first, second, equal_var=False).confidence_interval(0.99)
    _, low, high = contrasts.difference(first, second, 0.99)
    assert low < expected.low and expected.high < high
    assert high - low < 1.15 * (expected.high - expected.low)


def test_few_or_constant_runs_settle_nothing():
    few, flat = np.array([0.998, 0.999]), np.ones(50)
    assert contrasts.mean_of(few, 0.95)[1:] == (-INF, INF)
    assert contrasts.difference(few, few + 5, 0.95)[1:] == (-INF, INF)
    assert contrasts.difference(flat, flat, 0.95) == (0, -INF, INF)
    assert bootstrap(partial(np.mean, axis=-1), normal(0, 10))[1:] == (-INF, INF)


def test_ratio_intervals_cover_the_truth_as_often_as_they_say():
    draws = np.random.default_rng(0).exponential(size=(600, 2, 60))
    means = [contrasts.ratio(3 * a, b, 0.9) for a, b in draws]
    times = [contrasts.censored_ratio(3e6 * a, 1e6 * b, (10**9,) * 2, 0.9) for a, b in draws]
    for intervals in (means, times):
        assert 0.86 < np.mean([low <= 3 <= high for _, low, high in intervals]) < 0.94


def test_censored_times_bound_a_ratio_on_one_side_only():
    never, early = np.full(30, INF), np.full(30, 1000.0)
    estimate, low, high = contrasts.censored_ratio(never, early, (50_000, 50_000), 0.95)
    assert (estimate, high) == (INF, INF)
    assert low == pytest.approx(50, rel=1e-3)
    both = partial(contrasts.censored_ratio, never, never, (50_000, 50_000))
    assert verdict(within_factor(1.25), both) == "inconclusive"
    tied = partial(contrasts.censored_ratio, early, early, (50_000, 50_000))
    assert verdict(at_least(1), tied) == "inconclusive"


def test_equal_shares_need_enough_runs():
    def same(count):
        return partial(contrasts.share_difference, np.ones(count), np.ones(count))

    assert verdict(within(0.1, of=0), same(10)) == "inconclusive"
    assert verdict(within(0.1, of=0), same(100)) == "holds"
    apart = partial(contrasts.share_difference, np.arange(100) % 2, np.ones(100))
    assert verdict(within(0.1, of=0), apart) == "fails"


@pytest.mark.parametrize(
    ("means", "expected"),
    [((0, 1, 2, 3), "holds"), ((0, 2, 1, 3), "fails"), ((0, 1, 1, 3), "inconclusive")],
)
def test_one_bad_step_breaks_a_rise(means, expected):
    samples = [normal(mean, seed=seed) for seed, mean in enumerate(means)]
    assert verdict(at_least(0), partial(contrasts.smallest_step, samples)) == expected


@pytest.mark.parametrize(("odd", "expected"), [(0, "holds"), (1, "fails"), (-1, "fails")])
def test_one_large_change_breaks_a_plateau(odd, expected):
    levels = [partial(contrasts.mean_of, normal(mean)) for mean in (0, odd, 0)]
    assert verdict(at_most(0.5), partial(contrasts.farthest_from_zero, levels)) == expected


def test_the_collapse_is_found_past_a_dip():
    # High at first, then low, then a step between 3,200 and 4,000.
    regrets = [np.array([1.0 if x == 100 or x >= 4000 else 0.0]) for x in RANGES]
    assert halfway(*regrets) == pytest.approx(math.sqrt(3200 * 4000))
    assert COLLAPSE == 5000


def test_weights_act_as_repeats_in_spearmans_rho():
    first, second, weights = np.random.default_rng(0).integers(1, 6, (3, 40))
    expected = stats.spearmanr(first.repeat(weights), second.repeat(weights)).statistic
    assert weighted_spearman(first, second, weights) == pytest.approx(expected)
