"""The parts of the studies `kk-mechanisms`, `other-learners` and `dimensions`."""

import math
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from xcs_sim import Simulation, predict, run
from xcs_sim.studies.lab import Lab
from xcs_sim.studies.questions import dimension_figure, dimensions, learners, mechanisms
from xcs_sim.studies.questions.dimension_problems import (
    EXPLORE_STEPS,
    Case,
    chain,
    experiment,
    learning_time,
    optimal_rules,
)
from xcs_sim.studies.questions.interventions import (
    SLOW_GA,
    Outcome,
    outcomes,
    seed_rules,
    select_parent,
    without,
)
from xcs_theory import analyze, load_problem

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
    settings = CLONING | frozen | {"selection": select_parent, "even": even}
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
    chosen = [select_parent(rules, random, settings, settled=1) for _ in range(8000)]
    assert np.bincount(chosen) / 8000 == pytest.approx([0.25, 0.25, 0.5], abs=0.02)


def test_seeds_lie_in_every_basin_and_none_is_in_the_optimum():
    rules = [(rule["condition"], rule["action"]) for rule in seed_rules("parity-of:000111")]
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
        (without(*taken), size): Outcome(wait * random.gamma(100, 0.01, 100), None, None)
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


@pytest.mark.parametrize("advised", [False, True])
def test_a_chain_gets_as_many_explore_steps_as_a_single_step_problem(advised):
    # A random walk that starts d steps before the last takes 2 - 2^-d steps.
    steps = np.mean([2 - 0.5**d for d in range(8)])
    made = experiment(Case("chain", 8, advised), 1)
    assert made.trials * steps == pytest.approx(EXPLORE_STEPS, rel=0.005)
    assert not made.parameters.exploit_updates
    results = SimpleNamespace(experiment=made, values=lambda _: np.array([1000]))
    assert learning_time(results) == pytest.approx([1000 * steps], rel=0.005)


def test_the_advised_arm_takes_all_of_the_advice():
    made = experiment(Case("noise", 250, advised=True), 1)
    advice = predict(made.problem).advice.settings
    assert {name: getattr(made.parameters, name) for name in advice} == dict(advice)
    assert 250 * math.sqrt(2 / math.pi) < made.parameters.tolerance(made.problem) < 500


def test_the_lead_figure_marks_what_is_not_learnt():
    plain, skewed = Case("size", 16), Case("imbalance", 64)
    pure_noise = load_problem("parity-of:000111").with_noise("gaussian:1000000")
    arms = {case: replace(experiment(case, 5), trials=4000) for case in (plain, skewed)}
    runs = Lab(jobs=1).run(arms | {"noise": replace(arms[plain], problem=pure_noise)})
    assert dimension_figure.outcome(runs[plain]) == "learnt"
    # Always giving the common class is right 64 times in 65, and that must not count as learning.
    assert runs[skewed].values("performance").min() > 0.95
    for unlearnt in (skewed, "noise"):
        assert dimension_figure.outcome(runs[unlearnt]).startswith("not learnt")
        assert dimensions.slowdown(unlearnt, plain, "mastered_at", runs, 0.9).low > 1
