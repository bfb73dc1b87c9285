"""The ranking's statistics, on made-up costs of shape (problems, arms, runs)."""

from math import comb, exp, inf

import numpy as np
import pytest
from scipy import stats

from xcs_sim.validation.ranking import Friedman, Ranking, friedman, holm, ranked


def ranking(costs, measure="regret"):
    costs = np.array(costs, dtype=float)
    return Ranking(
        measure, tuple(range(len(costs))), *ranked("ABCD"[: costs.shape[1]], costs, measure)
    )


def test_holm_steps_down_and_never_falls():
    # Sorted, they are multiplied by 4, 3, 2 and 1; the last is raised to the one before it.
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.9]) == [1, 1]


def test_friedman_on_problems_that_all_agree():
    # The statistic is then n (k - 1), and a chi-squared of two degrees has the tail exp(-x / 2).
    assert friedman(np.tile([1, 2, 3], (7, 1))) == pytest.approx((14, exp(-7)))
    assert friedman(np.array([[1, 2]] * 7 + [[1.5, 1.5]])) == pytest.approx((7, 2 / 2**7))


def test_arms_that_never_overlap_get_the_least_p_value():
    result = ranking(
        np.arange(5) + np.array([20, 0, 10])[:, None] + 100 * np.arange(7)[:, None, None]
    )
    assert result.ranks == (("B", 1), ("C", 2), ("A", 3))
    assert [(p.arms, p.better) for p in result.pairs] == [
        (("B", "C"), "B"), (("B", "A"), "B"), (("C", "A"), "C"),
    ]  # fmt: skip
    for pair in result.pairs:
        assert (pair.problems, pair.superiority) == ((7, 0, 0), 1)
        assert pair.p_adjusted == pytest.approx(3 * 2 / comb(10, 5))
    assert "better than C and A" in result.answer


def test_one_problem_gets_the_plain_test_and_no_friedman():
    first, second = np.random.default_rng(0).normal([[0], [1]], size=(2, 20))
    result, plain = ranking([[first, second]]), stats.mannwhitneyu(second, first)
    (pair,) = result.pairs
    assert (pair.p, pair.superiority) == pytest.approx((plain.pvalue, plain.statistic / 400))
    assert result.friedman is None


def test_a_problem_repeated_adds_no_evidence():
    costs = np.random.default_rng(0).normal(size=(1, 2, 20))
    many = ranking(np.tile(costs, (30, 1, 1)))
    assert many.pairs[0].p == ranking(costs).pairs[0].p > 0.05
    assert many.friedman.p < 0.05 and "do not rely on it" in many.scope


def test_censored_runs_are_behind_all_others():
    never, rarely, slowly = [inf] * 9, [1] * 4 + [inf] * 5, [900] * 9
    result = ranking([[never, rarely, slowly]], "solved_at")
    assert result.ranks == (("C", 1), ("B", 2), ("A", 3))
    assert result.pairs[0].superiority == pytest.approx(5 / 9)


@pytest.mark.parametrize("value", [0.1, inf])
def test_arms_that_all_tie(value):
    result = ranking(np.full((4, 3, 5), value), "solved_at")
    assert {rank.mean_rank for rank in result.ranks} == {2}
    assert result.friedman == Friedman(0, 1) and {p.p_adjusted for p in result.pairs} == {1}
    assert "no two arms differ" in result.answer


def test_the_answer_says_when_the_runs_contradict_the_mean_ranks():
    runs = np.arange(20.0)
    shuffled = np.random.default_rng(0).permuted(np.tile(runs, (7, 1)), axis=1)
    result = ranking([[r, r + 0.01] for r in shuffled[:4]] + [[r + 99, r] for r in shuffled[4:]])
    assert result.ranks[0].arm == "A" and "worse than B" in result.answer


def test_equal_arms_seldom_differ_though_a_seed_is_lucky_on_every_problem():
    random, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        times = np.exp(random.normal(size=(1, 3, 10)) + random.normal(size=(7, 3, 10)))
        result = ranking(np.where(times > 2, inf, times), "solved_at")
        alarms += any(pair.better for pair in result.pairs)
    assert alarms <= stats.binom.ppf(0.99, 200, 0.05)
