"""The search's statistics, on made-up runs whose true effects are known."""

from functools import cache

import numpy as np
import pytest
from scipy.stats import spearmanr

from xcs_sim.comparing import decisions
from xcs_sim.comparing.associations import METRICS, associations
from xcs_sim.comparing.decisions import Samples, confirm, detectable, race
from xcs_sim.validation.statistics import Range

# Each has a standard deviation of 1. Losses are skewed as the second is.
SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: 1 - rng.exponential(size=n),
}


def sampler(seed, shape, effect_on):
    rng = np.random.default_rng(seed)

    @cache
    def runs_of(problem, purpose):
        count = 250 if purpose == "confirming" else 8
        return SHAPES[shape](rng, count) + effect_on(problem), SHAPES[shape](rng, count)

    return lambda problems, runs, purpose: {
        each: Samples(*(side[:runs] for side in runs_of(each, purpose))) for each in problems
    }


def search(sample, count):
    leaders, first = race(sample, range(count), -1)
    return any(confirm(sample, leader, -1)[0] for leader in leaders), first


@pytest.mark.parametrize("shape", SHAPES)
def test_no_effect_raises_no_alarm_and_nor_does_one_in_the_other_direction(shape):
    assert sum(search(sampler(seed, shape, lambda _: 0), 14)[0] for seed in range(200)) <= 2
    assert not any(search(sampler(seed, shape, lambda _: 1), 14)[0] for seed in range(20))


@pytest.mark.parametrize("chance", [0.01, 0.05])
def test_rare_failures_of_identical_learners_confirm_nothing(chance):
    rng = np.random.default_rng(0)

    def confirmed():
        sides = 1 - 0.5 * (rng.random((2, 250)) < chance)
        limits = (Range(0, 1),) * 2
        return confirm(lambda _, runs, __: {0: Samples(*sides[:, :runs], limits)}, 0, -1)[0]

    assert sum(confirmed() for _ in range(300)) <= 2


def test_the_chance_of_a_false_alarm_adds_up_to_less_than_5_percent():
    looks = sum(runs >= decisions._FEWEST_TO_CONFIRM for runs, _ in decisions._LOOKS)
    assert decisions.MOST_CONFIRMATIONS * looks * (1 - decisions.CONFIDENCE) / 2 < 0.05


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [1, 6, 14, 226])
def test_the_effects_that_a_search_says_it_would_find_are_found(shape, count):
    found = np.zeros(3)
    for seed in range(40):
        _, first = search(sampler(seed, shape, lambda _: 0), count)
        on_all, on_one = detectable(list(first.values()))
        planted = (
            lambda _, on_all=on_all: -on_all,
            lambda problem, on_one=on_one: -on_one * (problem == count - 1),
            lambda _, on_all=on_all: -on_all / 5,
        )
        found += [search(sampler(1000 + seed, shape, each), count)[0] for each in planted]
    assert min(found[:2]) / 40 >= decisions.POWER
    assert found[2] / 40 < 0.3  # The statement is not idle: a much smaller effect is missed.


def test_runs_that_are_all_alike_confirm_nothing_and_promise_nothing():
    def sample(problems, runs, purpose):
        return dict.fromkeys(problems, Samples(np.ones(runs), np.ones(runs), (Range(0, 1),) * 2))

    found, first = search(sample, 5)
    assert not found and detectable(list(first.values())) is None


def test_only_the_metric_that_makes_the_effect_goes_with_it():
    rng = np.random.default_rng(0)
    rows = [dict(zip(METRICS, rng.normal(size=len(METRICS)), strict=True)) for _ in range(150)]
    rows = [
        row | {"length": 4, "optima": row["optima"] if n % 2 else None}
        for n, row in enumerate(rows)
    ]
    effects = [rng.normal() - row["mhd"] for row in rows]
    found = {each.metric: each for each in associations(rows, effects)}
    assert [name for name, each in found.items() if each.clear] == ["mhd"]
    expected = spearmanr([row["mhd"] for row in rows], effects).statistic
    assert found["mhd"].correlation.estimate == pytest.approx(expected)
    assert "length" not in found and found["optima"].problems == 75
