"""The advice for rare niches, for noise, and its last resort of memorising."""

import math

import numpy as np
import pytest

from xcs_sim import check, predict, run
from xcs_sim.prediction.memorising import MEMORISING_NOTE
from xcs_sim.studies.questions.grid_worlds import GRID_WORLDS, cliff_walking, frozen_lake
from xcs_theory import load_problem

WITHOUT = {"theta_ga": 25, "specify": False}


def median(problem, goal, settings=None, runs=5, trials=400_000):
    results = run(problem, "advised", settings, runs=runs, trials=trials, until=goal, against=None)
    return np.median(results.values(f"{goal}_at"))


@pytest.mark.parametrize(
    ("name", "period"),
    # An input of chance p is met with one of n actions once in n / p steps.
    [("decoder:4", 16 * 16), ("position:6", 7 * 64), ("mux:6@imbalance=32", 2 * 4 * 33)],
)
def test_a_rare_niche_gets_a_slower_ga_and_specify(name, period):
    outlook = predict(name, "advised")
    settings = outlook.advice.settings
    assert (settings["theta_ga"], settings["specify"]) == (period / 2, True)
    assert f"{period:,} steps" in outlook.advice.reasons["theta_ga"]
    assert not any(bound.missed for bound in outlook.bounds)
    assert not outlook.to_dict()["advice_memorises"] and settings["p_wildcard"] > 0


@pytest.mark.parametrize("name", ["mux:11", "parity:6", "hidden-parity:4,20"])
def test_equal_niches_keep_the_standard_ga(name):
    assert not {"theta_ga", "specify"} & predict(name).advice.reasons.keys()


def test_decoder_meets_every_bound():
    assert predict("decoder:4", "advised").binding is None


def test_they_are_what_keeps_a_rare_niche():
    sizes = {"runs": 4, "trials": 60_000, "against": None}
    kept, lost = (run("decoder:5", "advised", own, **sizes) for own in ({}, WITHOUT))
    assert lost.values("performance").max() < 0.95 and kept.values("performance").min() >= 0.99


def test_strong_imbalance_is_mastered_as_soon_as_with_hand_settings():
    name = "mux:6@imbalance=128"
    hand = {"population_size": 1000, "theta_ga": 640, "epsilon_0": 1, "selection": "tournament"}
    hand["beta"] = predict(name).advice.settings["beta"]
    by_hand = run(name, settings=hand, runs=5, trials=400_000, until="mastered", against=None)
    assert median(name, "mastered") <= np.median(by_hand.values("mastered_at")) < math.inf


def test_a_slower_ga_lowers_the_bounds_for_a_rare_niche_alone():
    def asked(name, theta_ga):
        bounds = predict(name, settings={"theta_ga": theta_ga}).bounds
        return next(bound.population_size for bound in bounds if bound.name == "niche support")

    # The 16 niches of this problem are met once in 1,032 steps at the rarest. A further wait of
    # 984 leaves 16 / 1,000 of the offspring, of which that niche has one in 2,016 x 0.016.
    name = "mux:6@imbalance=128"
    assert asked(name, 25 + 984) / asked(name, 25) == pytest.approx(2016 * 0.016 / 1032, rel=0.05)
    assert asked("parity:5", 1000) == asked("parity:5", 25)


def test_beta_falls_far_only_where_noise_would_overturn_the_best_action():
    beta = {
        sd: predict(f"mux:11@noise=gaussian:{sd}").advice.settings["beta"] for sd in (300, 1000)
    }
    assert beta[300] == 0.05
    assert 13 * 1000 * math.sqrt(beta[1000] / 2) == pytest.approx(1000, rel=0.01)
    name = "mux:11@noise=gaussian:300"
    assert median(name, "solved") < median(name, "solved", {"beta": 0.005}) / 1.5


@pytest.mark.parametrize("name", GRID_WORLDS)
def test_the_grid_worlds_are_those_of_gymnasium(name):
    pytest.importorskip("gymnasium")
    ours, theirs = GRID_WORLDS[name]().transitions, load_problem(f"gym:{name}-v1").transitions
    assert np.array_equal(ours.inputs, theirs.inputs)
    assert ours.q_values == pytest.approx(theirs.q_values)
    assert ours.start_value == pytest.approx(theirs.start_value)


@pytest.mark.parametrize(
    ("make", "rules", "why"),
    [
        (frozen_lake, 11 * 4, "chance leaves"),
        (cliff_walking, 37 * 4, "leads by only"),
        (lambda: load_problem("corridor:50"), 50 * 2, "50 steps"),
    ],
)
def test_the_last_resort_is_a_lookup_table_and_is_said(make, rules, why):
    problem = make()
    outlook = predict(problem)
    assert outlook.to_dict()["advice_memorises"] and why in outlook.advice.reasons["p_wildcard"]
    assert any(MEMORISING_NOTE in note for note in outlook.notes)
    results = run(problem, "advised", runs=3, trials=8000, until="solved", against=None)
    assert np.isfinite(results.values("solved_at")).all()
    assert set(results.values("macroclassifiers")) == {rules}
    assert any(MEMORISING_NOTE in getattr(block, "text", "") for block in results.blocks())


@pytest.mark.parametrize("name", ["maze5", "woods14", "corridor:30", "woods101"])
def test_a_problem_that_xcs_can_generalise_on_is_not_memorised(name):
    assert not predict(name, time_limit=1).to_dict()["advice_memorises"]


def test_check_says_that_it_memorises_unless_the_user_sets_the_ga():
    sizes = {"runs": 2, "trials": 200, "time_limit": 1}
    assert MEMORISING_NOTE in check(frozen_lake(), **sizes).notes
    own = check(frozen_lake(), settings={"selection": "tournament"}, **sizes)
    assert MEMORISING_NOTE not in own.notes and own.advised["p_wildcard"] > 0


@pytest.mark.parametrize(("reward", "expected"), [(1, 0.01), (1000, 10), (10**6, 10)])
def test_new_rules_predict_little_beside_the_reward(reward, expected):
    problem = f"process far,0,0,far,1,0 far,0,1,near,1,0 near,1,0,far,1,0 near,1,1,end,1,{reward}"
    assert predict(problem).advice.settings["initial_prediction"] == expected


def test_a_slow_lookup_table_starts_among_its_final_values():
    problem = frozen_lake()
    settings = predict(problem).advice.settings
    values = problem.transitions.q_values.max(axis=1)
    assert values.min() < settings["initial_prediction"] < values.max()
    # The rate that is advised for learning quickly is the one that `check` judges.
    assert check(problem, runs=1, trials=100, time_limit=1).advised["beta"] == settings["beta"]
