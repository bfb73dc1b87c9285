"""Ordered attributes: boxes, the real-valued families, and data with measurements."""

import itertools
import json
import math
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcs_theory.conditions import Attribute, space_of
from xcs_theory.conditions.boxes import interval
from xcs_theory.errors import InputError
from xcs_theory.exporting import export
from xcs_theory.formats.documents import read_document
from xcs_theory.loading import load_observations, load_problem
from xcs_theory.problems.problem import Problem

SPACE = space_of(3, (Attribute("w", ()), Attribute("h", ()), Attribute("hue", ("red", "blue"))))
MIXED = "w,legs,wet,hue,class\n0.5,2,0,red,a\n1.5,4,1,blue,b\n?,6,0,red,b\n2.5,4,1,red,a\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="data.csv", **options):
        (tmp_path / name).write_text(text)
        return load_problem(tmp_path / name, **options)

    return read


def ordered(problem):
    return [attribute.name for attribute in problem.inputs.attributes if attribute.ordered]


def test_a_condition_reads_in_the_datas_names():
    assert SPACE.describe("(0.8,inf) (-inf,4.95] #") == "w > 0.8 & h <= 4.95"
    assert SPACE.describe("[1,2) ? 1") == "1 <= w < 2 & h=? & hue=blue"
    assert SPACE.describe("(-inf,inf) # #") == "w != ?"
    assert SPACE.named("(0.8,inf) ? 0") == {"w": [0.8, None], "h": "?", "hue": "red"}


def test_only_an_open_attribute_or_a_question_mark_matches_a_missing_number():
    conditions = ["# # #", "? # #", "(-inf,inf) # #", "(1,inf) # #", "[1,inf) # 1", "(-inf,1] # #"]
    matches = SPACE.matcher(conditions)(np.array([[np.nan, 0, 1], [1, 0, 1], [2, 0, 255]]))
    assert matches.astype(int).tolist() == [
        [1, 1, 0, 0, 0, 0],
        [1, 0, 1, 0, 1, 1],
        [1, 0, 1, 1, 0, 0],
    ]


ENDS = st.floats(-1e300, 1e300)


@given(
    ENDS | st.just(-math.inf), ENDS | st.just(math.inf), st.sampled_from(["[]", "(]", "[)", "()"])
)
def test_text_holds_a_box_exactly(low, high, brackets):
    box = np.array([[interval(low, high, brackets), (-math.inf, math.inf), (1, 1)]])
    assert np.array_equal(SPACE.boxes(SPACE.conditions(box)), box)


@given(st.text("#?[](),.01e-inf ", max_size=16))
def test_any_text_is_a_condition_or_is_refused(text):
    try:
        SPACE.describe(text + " # #")
    except InputError as error:
        assert "condition" in str(error)


def _mux(x, t):
    return int(x[2 + 2 * (x[0] >= t) + (x[1] >= t)] >= t)


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("real-mux:6", lambda x: _mux(x, 0.5)),
        ("real-mux:6,0.75", lambda x: _mux(x, 0.75)),
        ("checkerboard:3,5", lambda x: sum(int(5 * v) for v in x) % 2),
        ("checkerboard:2,2,3,3", lambda x: ((x[0] >= 0.25) + (x[1] >= 0.25)) % 2),
        ("diagonal:3", lambda x: int(sum(x) / 3 > 0.5)),
    ],
)
def test_a_family_follows_its_definition(name, right):
    problem, generator = load_problem(name), np.random.default_rng(1)
    inputs = generator.random((20_000, problem.length))
    paid = problem.regions.payoffs_of(inputs)
    assert paid[:500].argmax(axis=1).tolist() == list(map(right, inputs[:500].tolist()))
    ends = generator.random((8, problem.length, 2)) * 0.45 + [0, 0.55]
    conditions = problem.space.conditions(ends)
    for condition, rows in zip(
        conditions, problem.space.matcher(conditions)(inputs).T, strict=True
    ):
        assert problem.inputs.frequency(condition) == pytest.approx(rows.mean(), abs=0.012)
        mean = problem.prediction_and_error(condition, 1)[0]
        assert mean == pytest.approx(paid[rows, 1].mean(), abs=2000 / rows.sum() ** 0.5)


def test_a_box_on_the_diagonal_has_its_exact_share():
    # The corner below x + y = 1 is a triangle with sides of 0.25, in a square with sides of 0.5.
    shares = load_problem("diagonal:2").payoff_shares("[0.25,0.75] [0.5,1]", 1)
    assert shares == pytest.approx({0: 1 / 8, 1000: 7 / 8})
    assert load_problem("diagonal:2").payoff_shares("[0,0.5] [0,0.5]", 0) == {1000: 1}


def test_a_closed_end_on_a_boundary_is_accurate():
    assert load_problem("real-mux:3").payoff_shares("[0,0.5] [0,0.5] #", 0) == {1000: 1}


def test_imbalance_and_noise():
    problem = load_problem("checkerboard:2,3", imbalance=9, noise="flip:0.1")
    inputs = problem.regions.sample(np.random.default_rng(0), 20_000)
    assert problem.regions.payoffs_of(inputs).argmax(axis=1).mean() == pytest.approx(0.1, abs=0.01)
    assert problem.inputs.frequency(
        "[0,0.3333333333333333) [0,0.3333333333333333)"
    ) == pytest.approx(0.9 / 5)
    assert problem.prediction_and_error("[0,0.3] [0,0.3]", 0) == pytest.approx((900, 180))


def test_overlap_is_by_probability(read):
    inputs = load_problem("checkerboard:2,2").inputs
    one, *others = inputs.space.boxes(["[0,0.5] #", "[0,0.45] #", "[0.25,0.75] #", "[0.6,1] #"])
    assert inputs.overlap(one, np.array(others)) == pytest.approx([0.9, 1 / 3, 0])
    inputs = read(MIXED).inputs
    one, other = inputs.space.boxes(["[0,2] # # #", "[1,3] # # #"])
    assert inputs.overlap(one, other[None]) == pytest.approx([1 / 3])


def test_measurements_make_other_numbers_ordered(read):
    problem = read(MIXED)
    assert ordered(problem) == ["w", "legs"]
    assert problem.inputs.ranges[:2].tolist() == [[0.5, 2.5], [2, 6]]
    assert ordered(read(MIXED, nominal="legs")) == ["w"]
    assert ordered(read(MIXED, nominal="w")) == []
    assert ordered(read(MIXED, nominal="all", ordered="wet")) == ["wet"]
    assert ordered(read(MIXED, ordered="all")) == ["w", "legs", "wet"]
    assert ordered(read("a,b,class\n0.5,1,x\n0.5,2,y\n0.5,3,y\n")) == ["a", "b"]


def test_every_source_gives_the_same_problem(read):
    wanted = read(MIXED).digest
    frame = pd.DataFrame(
        {
            "w": [0.5, 1.5, None, 2.5],
            "legs": [2, 4, 6, 4],
            "wet": [0, 1, 0, 1],
            "hue": ["red", "blue", "red", "red"],
            "class": list("abba"),
        }
    )
    arff = "@relation r\n@attribute w real\n@attribute legs integer\n@attribute wet {0,1}\n"
    arff += "@attribute hue {blue,red}\n@attribute class {a,b}\n@data\n" + MIXED.partition("\n")[2]
    assert read(arff, "data.arff").digest == wanted
    assert read(MIXED.replace(",", ";").replace(".", ",").replace("?", "NA")).digest == wanted
    assert load_problem(frame).digest == wanted
    assert load_problem(frame.iloc[:, :4].to_numpy(), frame["class"]).digest == wanted


def test_repeated_rows_weigh_and_conflicts_are_noise(read):
    problem = read("a,class\n0.5,x\n0.5,y\n0.5,x\n0.5,x\n1.5,y\n")
    assert problem.table.chances.tolist() == [0.8, 0.2]
    assert problem.table.payoffs.tolist() == [[750, 250], [0, 1000]]


def test_weight_is_a_measurement_unless_it_follows_the_class(read):
    assert ordered(read("height,weight,class\n1.5,60,a\n1.7,80,b\n1.6,70,a\n")) == [
        "height",
        "weight",
    ]
    assert read("height,class,weight\n1.5,a,3\n1.7,b,1\n").table.chances.tolist() == [0.75, 0.25]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("a,class\n0.5,x\ninf,y\n1.5,y\n", {}, "line 3: 'inf' in the column 'a' is infinite"),
        ("a,b,class\n0.5,1,x\n1,-Inf,y\n2,2,x\n", {}, "'-Inf' in the column 'b' is infinite"),
        (
            "a,class\n0.5,x\n1.5cm,y\n2.5,y\n",
            {},
            "line 3: '1.5cm' in the column 'a' is not a number",
        ),
        (MIXED, {"ordered": "hue"}, "'red' in the column 'hue' is not a number"),
        (MIXED, {"ordered": "class"}, "not an attribute"),
        (MIXED, {"ordered": "w", "nominal": "w"}, "the same column"),
    ],
)
def test_refusals(read, text, options, cause):
    with pytest.raises(InputError, match=cause):
        read(text, **options)


def test_a_test_set_keeps_its_numbers_whatever_kind_they_look(read, tmp_path):
    problem = read(MIXED)
    (tmp_path / "test.csv").write_text("hue,wet,legs,w,class\nred,1,255,3,a\ngreen,0,2,?,b\n")
    rows = load_observations(tmp_path / "test.csv", under=problem)
    np.testing.assert_array_equal(rows.inputs, [[3, 255, 1, 1], [np.nan, 2, 0, 255]])


@pytest.mark.parametrize("name", ["real-mux:6,0.3@imbalance=4", "diagonal:3@noise=flip:0.1", MIXED])
def test_a_problem_is_stored_exactly(read, name):
    problem = read(name) if name == MIXED else load_problem(name)
    text = export(problem, "json").text
    assert json.loads(text)["version"] == 3
    assert read(text, "problem.json").digest == problem.digest
    assert Problem.from_arrays("", problem.to_arrays()).digest == problem.digest


@pytest.mark.parametrize("name", ["checkerboard:2,3@noise=flip:0.4", MIXED + "?,6,0,red,a\n" * 2])
def test_the_environment_shows_real_inputs(read, name):
    from xcs_theory.environment import ProblemEnv

    env = ProblemEnv(read(name) if "\n" in name else name)
    for seed, action in itertools.product(range(10), range(2)):
        x, _ = env.reset(seed=seed)
        assert env.observation_space.contains(x)
        right = x[0] == 1.5 if "\n" in name else np.floor(3 * x).sum() % 2
        assert env.step(action)[4]["correct"] == (action == right)


def test_a_truth_table_keeps_its_weights_beside_a_note_that_is_a_fraction(read):
    problem = read("input,output,weight,note\n00,0,3,0.5\n01,1,1,0.25\n")
    assert problem.table.chances.tolist() == [0.75, 0.25]


SMALL = st.integers(-1, 3)


@given(
    st.lists(st.tuples(SMALL, SMALL, st.sampled_from([0, 0.25, 0.5, 1.5])), max_size=3).map(sorted),
    st.lists(st.tuples(SMALL, SMALL, SMALL), max_size=3),
)
def test_any_regions_are_read_or_refused(tests, branches):
    part = {"tests": tests, "branches": branches, "payoffs": [[1, 0], [0, 1]]}
    document = {"format": "xcslab", "version": 3, "length": 2, "actions": 2, "regions": part}
    with suppress(InputError):
        assert read_document(json.dumps(document)).regions.chances.sum() == pytest.approx(1)
