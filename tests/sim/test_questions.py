"""The parts of the studies `kk-mechanisms`, `other-learners` and `dimensions`."""

import math
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from xcs_sim import Simulation, run
from xcs_sim.studies.lab import Lab
from xcs_sim.studies.questions import dimensions, learners, mechanisms
from xcs_sim.studies.questions.dimension_problems import Case, chain, experiment, optimal_rules
from xcs_sim.studies.questions.interventions import (
    SLOW_GA,
    Outcome,
    outcomes,
    parent,
    seeds,
    without,
)
from xcs_theory import analyze

CLONING = {"chi": 0, "mu": 0, "specify": False, "population_size": 20_000}


def parity_rules(bits):
    conditions = ("#" * (6 - bits) + "".join(each) for each in product("01", repeat=bits))
    return set(product(conditions, (0, 1)))


@pytest.mark.parametrize("theta_ga", [25, SLOW_GA])
@pytest.mark.parametrize(("problem", "size"), [("parity-of:000001", 4), ("parity-of:011111", 64)])
def test_a_niche_breeds_once_in_theta_ga_plus_its_wait_for_an_input(problem, size, theta_ga):
    rules = [
        {"condition": r.condition, "action": r.action, "prediction": r.payoff}
        for r in analyze(problem).rules
    ]
    simulation = Simulation(
        problem, "kovacs2001", CLONING | {"theta_ga": theta_ga}, population=rules
    )
    offspring = simulation.step(12_000).population().numerosity.mean() - 1
    assert offspring == pytest.approx(2 * 12_000 / (theta_ga - 1 + size), rel=0.06)


@pytest.mark.parametrize(("even", "expected"), [(0, 4), (1, 1)])
def test_even_selection_takes_away_a_general_rules_lead(even, expected):
    # Each action set has `##` and one specific rule, at a fitness that never changes.
    conditions = ("##", "00", "01", "10", "11")
    rules = [{"condition": c, "action": a, "prediction": 0} for c in conditions for a in (0, 1)]
    frozen = {"beta": 1e-30, "theta_ga": 0, "ga_subsumption": "off"}
    settings = CLONING | frozen | {"selection": parent, "even": even}
    table = (
        Simulation("constant:2", "kovacs2001", settings, population=rules).step(5000).population()
    )
    general = table.condition == "##"
    lead = table.numerosity[general].mean() / table.numerosity[~general].mean()
    assert lead == pytest.approx(expected, rel=0.1)


def test_settled_selection_goes_by_the_papers_accuracy_and_ignores_fitness():
    rules = [
        SimpleNamespace(fitness=fitness, error=error, numerosity=copies)
        for fitness, error, copies in ((1e-9, 5, 1), (1, 20, 100), (1, 10, 2))
    ]
    settings, random = SimpleNamespace(epsilon_0=10, alpha=0.1), np.random.default_rng(0)
    # At twice epsilon_0, section 3.3 gives an accuracy of 0.1 alpha.
    chosen = [parent(rules, random, settings, settled=1) for _ in range(8000)]
    assert np.bincount(chosen) / 8000 == pytest.approx([0.25, 0.25, 0.5], abs=0.02)


def test_seeds_lie_in_every_basin_and_none_is_in_the_optimum():
    rules = [(rule["condition"], rule["action"]) for rule in seeds("parity-of:000111")]
    assert sorted(rules) == sorted((b + c[1:], a) for c, a in parity_rules(3) for b in "01")


def test_seeded_runs_follow_the_labs_seed_share_and_settings():
    def waits(**lab):
        return outcomes(Lab(jobs=1, **lab), {(without(3), 4): 11})[without(3), 4].wait

    usual = waits(share=0.1)
    assert len(usual) == 10 and len(set(usual)) > 1
    assert not np.array_equal(usual, waits(share=0.1, seed=1))
    # With no mutation, the two halves of a rule never make the whole.
    assert waits(share=0.1, settings={"mu": 0}) == pytest.approx(20_000)


def test_shares_are_of_the_logarithm_and_a_general_slowing_explains_nothing():
    random = np.random.default_rng(0)
    waits = {(): (1, 16), (1,): (5, 10), (2,): (3, 48), (3,): (1, 4), (1, 2, 3): (2, 2)}
    runs = {
        (without(*taken), size): Outcome(wait * random.gamma(100, 0.01, 100), None)
        for taken, pair in waits.items()
        for size, wait in zip((mechanisms.SMALL, mechanisms.LARGE), pair, strict=True)
    }
    found = [mechanisms.shares({without(n): 1}, runs, 0.999) for n in (1, 2, 3)]
    for (_, low, high), true in zip(
        [*found, mechanisms.overlap(runs, 0.999)], (75, 0, 50, 25), strict=True
    ):
        assert true - 8 < low < true < high < true + 8


def test_mistakes_count_every_wrong_answer():
    few, each = (
        run("mux:6", settings={"learner": "ucs"}, runs=2, trials=600, jobs=1, record_every=every)
        for every in (60, 1)
    )
    assert learners.mistakes(few) == pytest.approx((each.curves("performance") == 0).sum(axis=1))


def test_one_step_down_spoils_an_order():
    noise = np.random.default_rng(0).gamma(100, 0.01, (3, 50))
    assert learners.smallest_factor(list(noise * [[1], [2], [8]]), 0.99).low > 1.8
    assert learners.smallest_factor(list(noise * [[1], [8], [4]]), 0.99).high < 0.6


@pytest.mark.parametrize(("steps", "bits"), [(1, 3), (2, 3), (8, 3), (16, 4)])
def test_a_chain_discounts_the_parity_and_keeps_its_rules(steps, bits):
    problem = chain(steps)
    for number in range(64):
        shown = f"{number:06b}"
        right = int(shown[-bits:].count("1") % 2 == 0)
        paid = [problem.prediction_and_error(shown, action)[0] for action in (right, 1 - right)]
        assert paid == pytest.approx([1000 * 0.71 ** (number % steps), 0])
    assert optimal_rules("chain", steps) == parity_rules(bits)


def test_noise_and_imbalance_keep_the_rules():
    assert optimal_rules("noise", 1000) == optimal_rules("imbalance", 64) == parity_rules(3)


def test_a_chain_gets_as_many_explore_steps_as_a_single_step_problem():
    # A random walk that starts d steps before the last takes 2 - 2^-d steps.
    steps = np.mean([2 - 0.5**d for d in range(8)])
    for policy in ("fixed", "whole"):
        made = experiment(Case("chain", 8, policy), 1)
        assert made.trials * steps == pytest.approx(20_000, rel=0.005)
        assert not made.parameters.exploit_updates


def test_the_advised_tolerance_clears_the_noise_and_leaves_the_population_alone():
    fixed, advised = (experiment(Case("noise", 250, p), 1) for p in ("fixed", "advised"))
    assert fixed.parameters.tolerance(fixed.problem) == 10
    assert 250 * math.sqrt(2 / math.pi) < advised.parameters.tolerance(advised.problem) < 500
    assert advised.parameters.population_size == 2000


@pytest.mark.parametrize(
    ("first", "mean", "steps"),
    [
        *[(1, 0.5, -2.5), (1, 2, -1.5), (1, 6, -0.5), (1, 18, 0.5), (1, 54, 1.5), (1, 121.5, 2.5)],
        # A ruler whose foot does not rise still measures upward.
        (50, 18, 0.5),
        (50, 6, math.nan),
    ],
)
def test_steps_on_the_ruler_are_by_logarithms_and_go_past_its_ends(first, mean, steps):
    ruler = [np.array([mark - 0.5, mark + 0.5]) for mark in (first, 4, 9, 36, 81)]
    found = dimensions.steps_from(2, np.array([mean]), *ruler)
    assert found == pytest.approx(steps, nan_ok=True)
