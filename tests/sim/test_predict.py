import json
import math

import numpy as np
import pytest
from hypothesis import given

from xcs_sim import check, predict, run
from xcs_sim.prediction.bounds import Bound
from xcs_theory import Problem, Table, load_problem, strategies

# 1 on the last input alone, so the rule of all # is right 255 times for each mistake.
NEEDLE = "bits:" + "0" * 255 + "1"


def bound(outlook, name):
    (found,) = (each for each in outlook.bounds if each.name == name)
    return found


def test_bounds_are_the_sizes_at_which_a_failure_has_a_chance_of_5_percent():
    outlook = predict("parity:6", settings={"population_size": 200, "p_wildcard": 0.5})
    sizes = {each.name: each.population_size for each in outlook.bounds}
    assert sizes["covering"] == math.ceil(math.log(0.05) / math.log(1 - 0.75**6 / 2))
    assert sizes["schema supply"] == math.ceil(math.log(0.05) / math.log(1 - 0.25**6 / 2))
    assert sizes["reproductive opportunity"] == 2 * 2**6 - 2
    assert sizes["niche support"] == math.ceil(-4 / 3 * math.log(0.05) * 128)
    assert [each.met for each in outlook.bounds] == [True, False, True, False, True]
    assert outlook.binding.name == "schema supply"


@pytest.mark.parametrize(
    ("size", "missed", "statement"),
    [
        (20, True, "N = 20 is below the theoretical bound (100), and experiments suggest that"),
        (500, True, "N = 500 meets the theoretical bound (100), but experiments suggest that"),
        (2000, False, "N = 2,000 meets the theoretical bound (100)."),
    ],
)
def test_a_bound_makes_one_statement_of_theory_and_experiment(size, missed, statement):
    found = Bound("", size >= 100, 100, "", size, (700, 1400))
    assert found.missed == missed and found.statement.startswith(statement)
    assert found.statement.endswith("700 to 1,400 are needed.") == missed


def test_a_bound_that_asks_too_much_says_so():
    covering = bound(predict("mux:20", settings={"population_size": 4000}), "covering")
    assert not covering.met and not covering.missed and covering.statement.endswith("are enough.")


@pytest.mark.parametrize(("name", "size"), [("mux:11@noise=flip:0.2", 1000), ("carry:8", 400)])
def test_no_time_is_given_where_runs_fail(name, size):
    settings = {"population_size": size}
    results = run(name, settings=settings, runs=5, trials=50_000, until="solved", against=None)
    assert np.median(results.values("solved_at")) == math.inf
    outlook = predict(name, settings=settings)
    assert (outlook.solved_at, outlook.mastered_at) == (None, None)
    assert "probably not solved within 50,000 trials" in repr(outlook)


def test_covering_binds_on_a_long_easy_string_and_the_advice_meets_it():
    outlook = predict("hidden-parity:1,40")
    assert outlook.binding.name == "covering"
    assert bound(predict("hidden-parity:1,40", settings=outlook.advice.settings), "covering").met


def test_a_hidden_overgeneral_rule_binds_and_gets_nakata_and_brownes_settings():
    outlook = predict(NEEDLE)
    assert outlook.binding.name == "hidden overgeneral rule"
    advice = outlook.advice.settings
    assert (advice["theta_sub"], advice["beta"]) == (255, pytest.approx(0.02687, abs=1e-4))
    assert advice["epsilon_0"] < 2 * 1000 * 255 / 256**2
    assert bound(predict(NEEDLE, settings=advice), "hidden overgeneral rule").met


@pytest.mark.parametrize("name", ["mux:6", "parity:5", "majority:7", "carry:6"])
def test_the_advice_masters_a_problem_at_about_the_predicted_time(name):
    outlook = predict(name)
    low, high = outlook.advised_time.mastered.interval(0.99)
    results = run(name, settings=outlook.advice.settings, runs=15, trials=high, against=None)
    assert low < np.median(results.values("mastered_at")) < high


def test_symmetric_functions_get_one_prediction():
    names = "expr:(x0 & x1) ^ (x2 | x3 & x4)", "expr:~((x4 & ~x2) ^ (x0 | x1 & x3))"
    first, second = (predict(name).to_dict() | {"problem": None} for name in names)
    assert first["mastered_at"] and first == second


@pytest.mark.parametrize(
    ("problem", "preset", "settings", "why"),
    [
        ("woods101", "standard", {}, "look alike"),
        ("mux:20", "standard", {}, "not solved within 50,000 trials"),
        ("kk:fig5", "standard", {}, "pay 1000 or 0"),
        (load_problem("mux:6", rewards=(100, 0)), "standard", {}, "pay 1000 or 0"),
        ("mux:6", "standard", {"gradient": True}, "change gradient"),
        ("mux:6", "kovacs2001", {}, "neither"),
        ("mux:6", "standard", {"population_size": 20}, "outside the fitted"),
    ],
)
def test_far_from_the_fit_there_is_no_time_but_a_reason(problem, preset, settings, why):
    document = predict(problem, preset, settings).to_dict()
    assert (document["mastered_at"], document["mastered_at_interval"]) == (None, None)
    assert why in " ".join(document["notes"]) and document["advice"]["population_size"] > 0
    json.dumps(document, allow_nan=False)


@pytest.mark.parametrize(("name", "size"), [("mux:11", 1000), ("bits:0110", 400)])
def test_just_outside_the_fit_the_time_is_marked(name, size):
    outlook = predict(name, settings={"population_size": size})
    assert outlook.mastered_at and not outlook.time.mastered.in_range
    assert "extrapolation" in " ".join(outlook.notes) and "EXTRAPOLATED" in str(outlook.summary())


def test_a_niche_may_be_one_of_a_few_inputs():
    # Three inputs that each pay a different action: the rarest niche has order log2(3).
    inputs = np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1]], dtype=np.uint8)
    outlook = predict(Problem("three", Table.of(inputs, 1000 * np.eye(3))))
    assert bound(outlook, "reproductive opportunity").population_size == 3 * 3 - 2


@given(strategies.payoff_tables(max_length=4, dont_cares=True) | strategies.mazes())
def test_any_problem_gets_advice_that_check_can_run(problem):
    outlook = predict(problem)
    json.dumps(outlook.to_dict(), allow_nan=False)
    checked = check(problem, runs=2, trials=20)
    json.dumps(checked.to_dict(), allow_nan=False)
    used = checked.results.experiment.parameters
    assert {
        name: getattr(used, name) for name in outlook.advice.settings
    } == outlook.advice.settings


def test_no_time_is_given_past_the_horizon():
    # 2,048 rules cannot fit in a population of 1,000.
    outlook = predict("parity:10", settings={"population_size": 1000})
    assert outlook.to_dict()["beyond_horizon"] and outlook.mastered_at is None


@pytest.mark.parametrize(
    ("name", "size", "trials"),
    [("mux:20", 2000, 25_000), ("hidden-parity:4,20", 2000, 16_500), ("carry:10", 6000, 9000)],
)
def test_the_advice_is_within_twice_the_settings_that_are_known_to_work(name, size, trials):
    advice = predict(name).advice.settings
    assert advice["population_size"] <= 2 * size and advice["p_wildcard"] >= 0.1
    results = run(name, settings=advice, runs=5, trials=2 * trials, until="solved", against=None)
    assert np.isfinite(results.values("solved_at")).sum() >= 4


@pytest.mark.parametrize("name", ["mux:6", "hidden-parity:3,5", "carry:8"])
def test_the_advised_population_ends_smaller_than_a_lookup_table(name):
    outlook = predict(name)
    results = run(name, settings=outlook.advice.settings, runs=3, against=None)
    assert results.values("macroclassifiers").max() < 2 * 2**outlook.problem.length


def test_the_advice_knows_no_family_by_name():
    named, plain = predict("hidden-parity:3,20"), predict("parity-of:111" + "0" * 17)
    assert named.advice == plain.advice and named.advised_time == plain.advised_time


def test_a_long_problem_gets_a_solved_at_that_runs_bear_out_and_no_mastered_at():
    outlook = predict("mux:20")
    timed = outlook.to_dict()["with_advice"]
    low, high = timed["solved_at_interval"]
    assert timed["mastered_at"] is None and low < timed["solved_at"] < high
    assert predict("mux:20", settings=outlook.advice.settings).solved_at == timed["solved_at"]
    low, high = outlook.advised_time.solved.interval(0.99)
    options = {"runs": 5, "trials": high, "until": "solved", "against": None}
    results = run("mux:20", settings=outlook.advice.settings, **options)
    assert low < np.median(results.values("solved_at")) < high


def test_no_solved_at_is_given_where_a_constant_answer_passes_but_must_spread():
    outlook = predict(NEEDLE)
    assert outlook.advised_time.solved.median is None and "the same answer" in " ".join(
        outlook.notes
    )


@pytest.mark.parametrize("name", ["constant:4", "constant:50"])
def test_a_constant_that_general_rules_learn_at_once_is_solved_in_the_first_window(name):
    outlook = predict(name)
    time, options = outlook.advised_time.solved, {"runs": 5, "trials": 1000, "against": None}
    assert (time.median, time.interval()) == (1000, (1000, 1000))
    results = run(name, settings=outlook.advice.settings, **options)
    assert np.median(results.values("solved_at")) == 1000
    # At the standard P#, a rule matches too few inputs for that to follow.
    assert outlook.solved_at is None
