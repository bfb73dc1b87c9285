"""Bounds, advice, %[O] and `check` where conditions are boxes, and the `advised` preset."""

import math
import random

import numpy as np
import pytest

from tests.oracles.intervals import XCSR, RealMultiplexer, Rows, holds
from tests.sim.test_intervals import ENCODINGS, MIXED, PAYOFFS, SHARES
from xcs_sim import Simulation, check, predict, run, sweep, write_check_report
from xcs_sim.learners.parameters import parameters_for
from xcs_sim.prediction.boxes import match_chance, supply_chance
from xcs_theory import analyze, load_problem
from xcs_theory.errors import InputError
from xcs_theory.rulesets.presence import counting_as

DRAWS = 6000


def covered(problem, world, settings):
    """Rules that the twin's covering makes, each with a further input."""
    draw = random.Random(0).random
    plain = XCSR(world(draw), parameters_for(problem, settings=settings), draw)
    inputs = (plain.world.sense(plain.world.start(None)) for _ in range(2 * DRAWS))
    return [(plain.covering(first), then) for first, then in zip(inputs, inputs, strict=True)]


def about(chance):
    return pytest.approx(chance, abs=4 * math.sqrt(chance * (1 - chance) / DRAWS))


@pytest.mark.parametrize("intervals", ENCODINGS)
def test_the_chances_of_covering_are_those_of_the_twin(intervals):
    problem = load_problem("real-mux:3")
    settings = {"intervals": intervals, "spread": 0.6, "p_wildcard": 0.2}
    rules = covered(problem, lambda draw: RealMultiplexer(1, draw), settings)
    matches = np.mean([all(map(holds, rule.parts, values)) for rule, values in rules])
    assert matches == about(match_chance(problem, 0.6)(0.2))
    inside = np.mean([all(map(holds, [(0.1, 0.9), (0.3, 1), "#"], r.parts)) for r, _ in rules])
    parameters = parameters_for(problem, settings=settings)
    assert inside == about(supply_chance(problem, "[0.1,0.9] [0.3,inf) #", parameters))


def test_on_data_the_chance_of_a_match_is_taken_over_pairs_of_rows():
    rows = dict(zip(SHARES, PAYOFFS, strict=True))
    rules = covered(MIXED, lambda draw: Rows(rows, draw), {"spread": 0.8, "p_wildcard": 0.4})
    matches = np.mean([all(map(holds, rule.parts, values)) for rule, values in rules])
    assert matches == about(match_chance(MIXED, 0.8)(0.4))


def test_the_covering_bound_worked_by_hand():
    """With s0 = 1 and no #, an attribute matches with chance 2/3."""
    outlook = predict("real-mux:11", settings={"spread": 1, "p_wildcard": 0})
    wanted = math.log(0.05) / math.log(1 - (2 / 3) ** 11 / 2)
    assert (outlook.bounds[0].name, outlook.bounds[0].population_size) == (
        "covering",
        math.ceil(wanted),
    )
    assert outlook.solved_at is None and "real-valued" in outlook.notes[0]


@pytest.mark.parametrize("learner", ["xcs", "ucs"])
@pytest.mark.parametrize(
    "problem", ["real-mux:20", "diagonal:4", "checkerboard:2,5,6", MIXED], ids=str
)
def test_the_advice_meets_the_covering_bound(problem, learner):
    assert predict(problem, "advised", {"learner": learner}).bounds[0].met


@pytest.mark.parametrize("problem", ["real-mux:11", "checkerboard:3,3"])
def test_the_advice_learns(problem):
    results = run(problem, "advised", runs=3, trials=50_000, against=None)
    assert np.median(results.values("performance")) >= 0.98


@pytest.mark.parametrize("problem", ["mux:11", "real-mux:6", "woods1"])
def test_the_advised_preset_is_the_advice_under_the_users_settings(problem):
    wanted = {**predict(problem).advice.settings, "theta_ga": 7}
    ours = run(problem, "advised", {"theta_ga": 7}, runs=1, trials=1).experiment
    assert ours.parameters == parameters_for(ours.problem, settings=wanted)


def test_a_sweep_compares_the_advised_preset_with_another():
    plan = {"problems": ["mux:6", "real-mux:6"], "runs": 2, "trials": 10}
    arms = sweep(plan | {"grid": {"preset": ["standard", "advised"]}}).arms
    advised = [predict(p).advice.settings["population_size"] for p in plan["problems"]]
    sizes = [arm.results.experiment.parameters.population_size for arm in arms]
    assert sizes == [1000, advised[0], 1000, advised[1]]
    with pytest.raises(InputError, match="advised"):
        run("mux:6", "advized")


@pytest.mark.parametrize(
    ("low", "counts"), [(0.549, True), (0.551, False), (0.445, True), (0.444, False)]
)
def test_a_box_counts_as_an_optimal_one_from_an_overlap_of_nine_tenths(low, counts):
    """Of [0.5, 1), the interval from 0.55 has 0.9, and it has 0.9 of that from 4/9."""
    rules = [{"condition": f"(-inf,0.5) [{low},inf) #", "action": 1, "prediction": 1000}]
    assert Simulation("real-mux:3", population=rules).result().percent_optimal == 12.5 * counts


def sample():
    inputs = np.random.default_rng(0).random((80, 2)).round(2) * [10, 1000]
    inputs[::9, 0] = np.nan
    return load_problem((inputs, (inputs[:, 0] > 4) & (inputs[:, 1] > 300)))


@pytest.mark.parametrize(
    "problem", [load_problem("checkerboard:2,3", imbalance=8), sample()], ids=["imbalance", "data"]
)
def test_percent_optimal_is_the_theorys_all_through_a_run(problem):
    simulation, seen = Simulation(problem, "advised"), set()
    optimum = simulation._run.setup.ties.rules
    for _ in range(12):
        rules = simulation.step(400).population()
        places = counting_as(problem, list(zip(rules.condition, rules.action, strict=True)))
        held = np.mean([len(places(rule)) > 0 for rule in optimum])
        assert simulation.result().percent_optimal == pytest.approx(100 * held)
        seen.add(held)
    assert len(seen) > 2


def test_on_data_percent_optimal_says_that_it_is_a_lower_bound():
    assert "may be too low" in run(sample(), runs=1, trials=10).to_dict()["caveat"]
    assert "caveat" not in run("real-mux:3", runs=1, trials=10).to_dict()


def test_a_run_starts_from_the_optimal_boxes():
    start = Simulation("real-mux:6", population=analyze("real-mux:6").rules).result()
    assert (start.percent_established, start.specificity) == (100, pytest.approx(0.25))


def test_the_laws_hold_on_boxes_and_the_report_draws_them(tmp_path):
    checked = check("checkerboard:2,2", runs=8, trials=20_000)
    laws = {claim.id: claim.verdict for claim in checked.claims if claim.kind == "laws"}
    assert laws == dict.fromkeys(("established", "specificity", "prediction", "error"), "holds")
    page = write_check_report(checked, tmp_path).read_text()
    assert (tmp_path / "boxes.svg").exists() and ">missing<" not in page


def test_boxes_that_cannot_move_fail_the_law_of_optimal_rules():
    stuck = {"mutation_step": 0, "chi": 0, "spread": 0.3}
    checked = check("checkerboard:2,2", settings=stuck, runs=8, trials=20_000)
    assert {claim.id: claim.verdict for claim in checked.claims}["established"] == "fails"
