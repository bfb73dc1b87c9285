"""Scoring intervals, and the accuracy of any population's vote."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris

from xcs_theory.errors import InputError
from xcs_theory.exporting import export
from xcs_theory.loading import load_problem
from xcs_theory.scoring.score import read_population, score

STEPS = "data:10/1=0,20/2=0,30/1=1,40/2=1"
ELCS = "Fitness,Accuracy,Numerosity,Avg Match Set Size"
LISTS = "Specified Values,Specified Attribute Names,Class,"


@pytest.fixture
def scored(tmp_path):
    def scored(problem, text, **options):
        (tmp_path / "population.txt").write_text(text)
        return score(problem, tmp_path / "population.txt", **options)

    return scored


def xcsf(*rules):
    return json.dumps(
        {
            "classifiers": [
                {
                    "condition": condition,
                    "action": {"type": "integer", "action": action},
                    "prediction": {"type": "constant", "prediction": [1000]},
                    "fitness": 1,
                }
                for condition, action in rules
            ]
        }
    )


def centred(centre, spread):
    return {"type": "hyperrectangle_csr", "center": centre, "spread": spread}


@pytest.mark.parametrize(("high", "held"), [(0.46, 1), (0.44, 0), (0.55, 1), (0.56, 0)])
def test_a_box_counts_from_an_overlap_of_nine_tenths(high, held):
    found = score("checkerboard:1,2", [{"bounds": {"x0": [None, high]}, "action": 0}])
    assert (found.held, found.size) == (held, 4)
    assert (found.classifiers[0].verdict == "optimal") == held


def test_boxes_that_count_as_one_rule_are_established_together():
    rules = [
        {"condition": f"[0,{high}]", "action": 0, "numerosity": 2, "experience": 50}
        for high in (0.49, 0.48)
    ]
    assert score("checkerboard:1,2", rules, population_size=160).percent_established == 25
    assert score("checkerboard:1,2", rules[:1], population_size=160).percent_established == 0


@pytest.mark.parametrize("format", ["csv", "json"])
@pytest.mark.parametrize("name", ["real-mux:3", "data:1/?=0,2/1=1,?/1=2,3/3=0"])
def test_our_own_rules_score_in_full(scored, name, format):
    found = scored(name, export(name, format, rules="optimal").text)
    assert (found.percent_optimal, found.accuracy, found.completeness) == (100, 1, 1)


def test_any_tied_optimum_on_data_scores_in_full():
    # Class 0 is an L, which can be cut in two ways.
    corner = "data:0/0=0,0/1=0,1/0=0,1/1=1"
    for first, second in (("[0,0] #", "[1,1] [0,0]"), ("# [0,0]", "[0,0] [1,1]")):
        assert score(corner, [(first, 0), (second, 0), ("[1,1] [1,1]", 1)]).percent_best == 100
    assert score(corner, [("[0,0] #", 0), ("# [0,0]", 0)]).percent_best == pytest.approx(100 / 3)
    # The same data in another order of columns leads the solver to another optimum.
    x, y = load_iris(return_X_y=True)
    turned = json.loads(export(load_problem(x[:, ::-1], y), "json", rules="optimal").text)["rules"]
    rules = [(" ".join(rule["condition"].split()[::-1]), rule["action"]) for rule in turned]
    assert score(load_problem(x, y), rules).percent_optimal == 100


@pytest.mark.parametrize(
    "text",
    [
        'w,h,Class,Fitness,Prediction,Prediction Error\n"9.0,30.0",#,0,1,1000,0\n'
        '"25.0,45.0",#,1,1,1000,0',
        f'w,h,Class,{ELCS}\n"9.0,30.0",#,0,1,1,1,1\n"25.0,45.0",#,1,1,1,1,1',
        f'{LISTS}{ELCS},Epoch Complete\n"[9.0,30.0], [0.5,2.5]","N0, N1",0,1,1,1,1,True\n'
        '"[25.0,45.0]",N0,1,1,1,1,1,True',
        'Condition Indexes,Condition Values,Action\n[0],"[(10, 20)]",0\n[0],"[[30.0, 40.0]]",1',
        xcsf((centred([19.5, 1], [10.5, 2]), 0), (centred([35, 1], [6, 2]), 1)),
        xcsf(
            ({"type": "hyperrectangle_ubr", "bound1": [20, 1], "bound2": [10, 2]}, 0),
            ({"type": "hyperrectangle_ubr", "bound1": [30, 2], "bound2": [40, 1]}, 1),
        ),
    ],
)
def test_each_programs_intervals_keep_their_ends(scored, text):
    found = scored(STEPS, text + "\n")
    assert (found.accuracy, found.percent_best, found.verdicts) == (1, 100, {"optimal": 2})


def test_rules_in_other_units_get_a_warning(scored):
    rules = [
        (centred([c, 0.5], [0.4 + k / 100, 1]), int(c > 0.5)) for c in (0.1, 0.9) for k in range(3)
    ]
    assert "other units" in scored(STEPS, xcsf(*rules)).warnings[0]
    found = scored(STEPS, xcsf(*rules), scaled=True)
    assert found.accuracy == 1 and not any("units" in warning for warning in found.warnings)


def test_an_oblique_problem_has_an_accuracy_and_no_percentage():
    found = score("diagonal:2", [("[0,0.5) #", 0), ("[0.5,1) #", 1)])
    assert found.accuracy == pytest.approx(0.75, abs=0.01) and found.draws
    assert found.percent_optimal is None and "oblique" in found.reasons["percent_optimal"]


def rule(condition, action, **figures):
    return {"condition": condition, "action": action, **figures}


def test_the_prediction_array_is_weighted_by_fitness():
    # Action 0 predicts 900 or 100, against 500. It is right on three of the four inputs.
    for fitness, wanted in ((9, 0.75), (1 / 9, 0.25), (1, 0.5)):
        rules = [
            rule("##", 0, prediction=1000, fitness=fitness),
            rule("##", 0, prediction=0, fitness=1),
            rule("##", 1, prediction=500, fitness=1),
        ]
        assert score("bits:0001", rules).accuracy == wanted


def test_supervised_rules_vote_and_an_unmatched_input_is_a_guess():
    rules = [rule("0#", 0, fitness=0.3), rule("0#", 1, fitness=0.2)]
    assert score("bits:0001", rules).accuracy == 0.5 + 0.5 / 2
    assert score("bits:0001", [("0#", 0), ("0#", 1)]).accuracy is None


def test_a_long_problems_accuracy_is_estimated_with_its_weights():
    found = score("mux:20@imbalance=9", [("#" * 20, 0)], time_limit=1)
    assert found.accuracy == pytest.approx(0.9, abs=0.01) and found.draws


@given(st.text("[](),.01e-inf#? ", max_size=12) | st.lists(st.none() | st.floats(), max_size=3))
def test_any_bounds_are_read_or_refused(cell):

    problem = load_problem(STEPS)
    try:
        (found,) = read_population([{"bounds": {"x0": cell}, "action": 0}], problem).classifiers
    except InputError:
        return
    problem.space.require_condition(found.condition)
