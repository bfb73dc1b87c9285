"""The predicted time to solve a sequential problem."""

import math

import numpy as np
import pytest

from xcs_sim import check, predict, run
from xcs_sim.learners.parameters import parameters_for
from xcs_sim.prediction.terms import sequential_terms
from xcs_theory import load_problem


def test_the_terms_of_a_corridor_of_two_cells():
    # Cell 1 leads to cell 0, and that to food. Their inputs are one bit apart.
    problem = load_problem("corridor:2")
    parameters = parameters_for(problem, settings={"gamma": 0.5, "p_wildcard": 0.3, "max_steps": 2})
    terms = sequential_terms(problem, parameters)
    assert math.exp(terms["ln steps"]) == pytest.approx((1 + 2) / 2)
    assert math.exp(terms["ln reward"]) == pytest.approx((1 / 2 + 1 / 4) / 2)
    assert math.exp(terms["wrongly matched states"]) == pytest.approx(0.01 + 0.3)
    # The Q-values are 1000 and 250 in cell 0, where 2 of 3 steps are made, and 500 and 250.
    scale = problem.discounted(0.5).reward_range
    assert terms["ln lead"] == pytest.approx(math.log(750 ** (2 / 3) * 250 ** (1 / 3) / scale))


@pytest.mark.parametrize("name", ["woods1", "maze5", "corridor:12"])
def test_runs_bear_out_the_advised_time(name):
    outlook = predict(name)
    timed, settings = outlook.to_dict()["with_advice"], outlook.advice.settings
    low, high = timed["solved_at_interval"]
    assert timed["mastered_at"] is None and 100 <= low < timed["solved_at"] < high
    assert predict(name, settings=settings).solved_at == timed["solved_at"]
    low, high = outlook.advised_time.solved.interval(0.99)
    results = run(name, settings=settings, runs=5, trials=high, until="solved", against=None)
    assert low <= np.median(results.values("solved_at")) < high


@pytest.mark.parametrize(
    ("problem", "why"),
    [
        ("woods101", "look alike"),
        ("woods1@noise=gaussian:50", "noise"),
        ("lanes:10,2,1", "over 600 states"),
        ("process 0,0,0,0,1,1 0,0,1,0,1,0", "no end"),
        ("process 0,0,0,end,1,1 0,0,1,end,1,1", "no action that is worse"),
        ("corridor:70", "these settings memorise"),
    ],
)
def test_some_problems_get_no_time_but_a_reason(problem, why):
    time = predict(problem, time_limit=1).advised_time.solved
    assert (time.median, time.interval()) == (None, None) and why in time.note


@pytest.mark.parametrize("change", [{"max_steps": 20}, {"population_size": 100}])
def test_only_the_advised_settings_get_a_time(change):
    outlook = predict("woods1", settings=predict("woods1").advice.settings | change)
    assert outlook.solved_at is None and outlook.notes[0].endswith(f"in {next(iter(change))}.")


def test_an_interval_that_passes_the_horizon_says_so():
    near, far = (predict(f"corridor:{cells}").advised_time.solved for cells in (10, 38))
    assert near.note is None and "may never be solved" in far.note


def test_an_unfamiliar_problem_is_marked_and_its_interval_is_wider():
    usual, large = (predict(name).advised_time.solved for name in ("lanes:5,2,1", "lanes:9,2,1"))
    assert usual.in_range and not large.in_range and "extrapolation" in large.note
    assert large.scale > usual.scale


def test_check_claims_the_solved_at():
    claims = check("woods1", runs=2, trials=20).claims
    assert [claim.id for claim in claims if claim.kind == "time"] == ["solved_at"]
