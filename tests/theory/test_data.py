"""Data sets: weights, observations, nominal columns, ARFF, DataFrames and test sets."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.theory.files import loaded, pays, refused, through_file
from xcs_theory import InputError, LimitError, Problem, analyze, export, load_problem
from xcs_theory.formats.observations import UNSEEN_CLASS, UNSEEN_VALUE
from xcs_theory.loading import load_observations

HEADER = ("colour", "size", "class")
ROWS = [
    ("red", "big", "ripe"),
    ("red", "big", "ripe"),
    ("red", "big", "raw"),
    ("green", "small", "raw"),
    ("?", "small", "ripe"),
]
ATTRIBUTES = (("colour", ("green", "red", "?")), ("size", ("big", "small")))
ARFF = (
    "% fruit\n@RELATION 'a b'\n@attribute colour {green, 'red'}\n@attribute\tsize {big,small}\n"
    "@attribute class {raw,ripe}\n\n@data\n"
)


def csv(rows, mark=","):
    return "".join(mark.join(row) + "\n" for row in rows)


def frame():
    return pd.DataFrame(ROWS, columns=HEADER).replace("?", None)


SOURCES = {
    "csv": lambda: loaded(csv([HEADER, *ROWS]), data=True),
    "class first": lambda: loaded(csv((c, a, b) for a, b, c in [HEADER, *ROWS]), data=True),
    "class between": lambda: loaded(csv((a, c, b) for a, b, c in [HEADER, *ROWS]), data=True),
    "gap": lambda: loaded(csv([HEADER, *ROWS], ";").replace("?", ""), data=True),
    "letter case": lambda: loaded(
        csv([HEADER, *ROWS[:2], ("RED", "Big", "raw"), *ROWS[3:]]), data=True, letter_case="ignore"
    ),
    "weights": lambda: loaded(
        csv([(*HEADER, "weight"), (*ROWS[0], "2"), *((*row, "1") for row in ROWS[2:])]), data=True
    ),
    "no class": lambda: loaded(csv([HEADER, *ROWS, ("red", "big", "?")]), data=True),
    "arff": lambda: loaded(ARFF + csv(ROWS, ", ").replace("green", "'green'")),
    "frame": lambda: load_problem(frame()),
    "X and y": lambda: load_problem(frame()[["colour", "size"]], frame()["class"]),
    "weighted rows": lambda: load_problem(frame()[1:], weights=[2, 1, 1, 1]),
}


@pytest.mark.parametrize("source", SOURCES)
def test_repeats_weigh_and_conflicts_are_noise(source):
    problem = SOURCES[source]()
    assert (problem.inputs.attributes, problem.classes) == (ATTRIBUTES, ("raw", "ripe"))
    assert problem.table.weights == pytest.approx([0.2, 0.6, 0.2])
    assert pays(problem)["10"] == pytest.approx((1000 / 3, 2000 / 3))
    assert problem.prediction_and_error("1#", 1) == pytest.approx((2000 / 3, 2000 * 2 / 9))
    assert problem.reward_range == 1000
    assert analyze(problem).best_performance == pytest.approx(0.8)


def test_equal_shares_are_one_payoff():
    thirds = "input,output,weight\n0,0,0.1\n0,1,0.2\n1,0,0.7\n1,1,1.4\n"
    assert analyze(loaded(thirds, data=True)).size == 2


def test_without_data_repeats_count_once_and_a_conflict_names_the_option(caplog):
    assert "line 2 and line 4" in (message := refused(csv([HEADER, *ROWS])))
    assert "--data" in message and "--data" in refused("00,0\n00,1\n")
    assert not loaded(csv([HEADER, *ROWS[:2], *ROWS[3:]])).weighted
    assert "With --data, an input occurs" in caplog.text
    assert loaded("00,0\n00,0\n01,1\n", data=True).table.weights == pytest.approx([2 / 3, 1 / 3])


def test_a_weight_column():
    table = "input,output,weight\n00,0,90\n00,0,6\n01,1,2\n10,1,2\n11,0,0\n"
    problem = loaded(table)
    assert problem.prediction_and_error("##", 0) == pytest.approx((960, 2000 * 0.96 * 0.04))
    assert problem.dont_cares == 1
    paid = "input,action,reward,weight\n0,0,5,3\n0,1,0,3\n1,0,1,1\n1,1,0,1\n"
    assert loaded(paid).prediction_and_error("#", 0)[0] == 4
    assert "differ in weight" in refused(paid.replace("0,3", "0,2"))
    assert loaded("weight,size,class\nlight,s,a\nheavy,s,b\n").length == 2


def test_numbered_classes_keep_their_names():
    problem = load_problem([[0, 1], [1, 1], [2, 0]], [10, 2, 2])
    assert (problem.classes, problem.inputs.levels) == (("2", "10"), (3, 2))
    assert pays(problem)["01"] == (0, 1000)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,price\nred,1.5\nblue,2\n", "'price' is real-valued"),
        ("id2,class\n" + "".join(f"w{n},{n % 2}\n" for n in range(63)), "'id2' has 63"),
        ("a,b,class\nred,#,x\nblue,big,y\n", "line 2: '#' is a wildcard"),
        ("class,a,b\nx,red,big\ny,blue,big\nx,red\n", "line 4: 'x,red' is not a row"),
        ("a,b,class\nred,big,x\nblue,big,x\n", "the same class"),
        ("input,output,weight\n0#,0,1\n", "no wildcard"),
        ("input,output,weight\n00,0,-1\n", "line 2: '-1' is not a valid weight"),
        (ARFF + "red,huge,raw\n", "line 8: 'red,huge,raw' holds a value"),
        (ARFF + "red,big\n", "line 8"),
        (ARFF, "no row"),
    ],
)
def test_bad_data_is_refused_by_name(text, words):
    assert words in refused(text)


def test_bad_data_from_python_is_refused():
    for arguments, words in [
        ((np.zeros((3, 2)), [0, 1]), "each of the 3 rows"),
        ((np.zeros((3, 2)),), "X and y"),
        ((frame()[:0],), "no rows"),
    ]:
        with pytest.raises(InputError, match=words):
            load_problem(*arguments)
    with pytest.raises(LimitError):
        load_problem(np.zeros((2, 1101), int), [0, 1])


def test_a_test_set_is_numbered_as_its_problem_is():
    problem = SOURCES["csv"]()

    def read(text, **options):
        return through_file(lambda path: load_observations(path, under=problem, **options), text)

    rows = read("Class,size,colour\nripe.,small,red\nrotten,big,blue\nripe,small,red\n")
    assert rows.inputs.tolist() == [[1, 1], [UNSEEN_VALUE, 0], [1, 1]]
    assert rows.labels.tolist() == [1, UNSEEN_CLASS, 1]
    assert read("ripe,red,big\nripe,?,big\n", class_=0).inputs.tolist() == [[1, 0], [2, 0]]
    with pytest.raises(InputError, match="no column is called 'size'"):
        read("colour,shape,class\nred,round,raw\n")
    votes = load_observations([["y", "n"]], ["yes"], under=load_problem("parity:2"))
    assert (votes.inputs.tolist(), votes.labels.tolist()) == ([[1, 0]], [1])


@pytest.mark.parametrize(
    "make",
    [
        SOURCES["csv"],
        lambda: SOURCES["csv"]().with_imbalance(3).with_noise("flip:0.2"),
        lambda: load_problem("mux:70", imbalance=7, noise="gaussian:2.5"),
        lambda: load_problem("woods1", noise="gaussian:3"),
    ],
)
def test_stored_forms_hold_every_part(make):
    problem = make()
    text = export(problem, "json").text
    assert json.loads(text)["version"] == 2
    stored = Problem.from_arrays("", problem.to_arrays())
    assert stored.digest == problem.digest
    for again in (loaded(text), stored):
        assert (again.noise, again.classes) == (problem.noise, problem.classes)
        assert again.inputs.attributes == problem.inputs.attributes
        rule = "#" * problem.length, 1
        assert again.prediction_and_error(*rule) == pytest.approx(
            problem.prediction_and_error(*rule)
        )
    assert loaded(text).digest == problem.digest or problem.diagram


def test_a_plain_problem_keeps_version_1_and_no_export_drops_noise_unsaid():
    assert json.loads(export("mux:3", "json").text)["version"] == 1
    for spec, format in [("mux:3", "csv"), ("mux:3", "pla"), ("woods1", "map")]:
        assert "noise" in "".join(export(f"{spec}@noise=gaussian:1", format).warnings)


@settings(max_examples=60)
@given(st.data())
def test_damaged_data_is_read_or_refused(data):
    whole = [ARFF + csv(ROWS), csv([HEADER, *ROWS]), export(SOURCES["csv"](), "json").text]
    text = data.draw(st.sampled_from(whole))
    start = data.draw(st.integers(0, len(text)))
    patch = data.draw(st.text("@{}'\",%?#\n -.019e\\", max_size=3))
    text = text[:start] + patch + text[start + data.draw(st.integers(0, 8)) :]
    with suppress(InputError):
        problem = loaded(text, data=text[0] == "c")
        assert problem.table.chances.sum() == pytest.approx(1)


@pytest.mark.parametrize("title", ["", "Plants of the garden\n"])
@pytest.mark.parametrize("mark", ",;\t")
@pytest.mark.parametrize("last", ["class", "kind of plant"])
def test_names_and_values_may_have_several_words(title, mark, last):
    rows = [("shade", "peat", "fern"), ("sun", "clay", "rose"), ("sun", "dark loam", "rose")]
    problem = loaded(title + csv([("light", "soil type", last), *rows * 3], mark), data=True)
    assert [name for name, _ in problem.inputs.attributes] == ["light", "soil type"]
    assert problem.inputs.count == 3


def test_a_test_set_has_no_numbering_of_its_own_to_tell_of(tmp_path, caplog):
    problem = SOURCES["csv"]()
    assert "'ripe' is 1" in caplog.text
    caplog.clear()
    (path := tmp_path / "test.csv").write_text(csv([HEADER, *ROWS[:2]]))
    assert load_observations(path, under=problem).labels.tolist() == [1, 1]
    assert "numbered" not in caplog.text


@pytest.mark.parametrize("ratio", [0.25, 3, 5, 7])
def test_imbalance_and_json_keep_the_rows_of_data_exactly(ratio):
    problem = load_problem("data:0=0,0=0,0=1,1=1,1=1,1=1,2=0,2=1,2=1,3=0", imbalance=ratio)
    again = loaded(export(problem, "json").text)
    assert again.digest == problem.digest
    assert again.table.repeats.tolist() == problem.table.repeats.tolist()
    assert sorted(again.table.repeats) == [1, 1, 1, 2, 2, 3]
    damaged = json.loads(export(problem, "json").text)
    damaged["table"]["repeats"].pop()
    with pytest.raises(InputError, match="repeats"):
        loaded(json.dumps(damaged))
