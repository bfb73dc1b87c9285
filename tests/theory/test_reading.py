"""No row is lost and no two values are merged, and the reader says what it read."""

import logging

import pandas as pd
import pytest

from tests.theory.files import loaded, outputs, refused, through_file
from xcs_sim.experiments.holdout import HeldOut
from xcs_sim.experiments.sweep import _Entry
from xcs_theory import InputError, analyze, export, load_problem
from xcs_theory.formats.observations import UNSEEN_VALUE

HEADER = "wood,finish,class\n"
ROWS = "oak,oil,keep\noak,wax,sell\nash,oil,sell\nash,wax,keep\n"
GENES = "gene,sex,class\nBB,f,dark\nBb,f,dark\nbb,f,pale\nbb,m,pale\nBb,m,dark\nBB,m,dark\n"
ARFF = "@relation r\n@attribute a {u,v}\n@attribute n integer [1,3]\n@attribute y {p,q}\n@data\n"


def values(problem):
    return [own for _, own in problem.inputs.attributes]


def numbered(ids, header=""):
    """The class is the first bit, and the rows are sorted by it."""
    return header + "".join(
        f"{name},{2 * n // len(ids)},{n % 2},{2 * n // len(ids)}\n" for n, name in enumerate(ids)
    )


@pytest.mark.parametrize(
    "row",
    [
        "table,oil,keep",
        "Fig. 2,wax,sell",
        "-,-,-",
        "#,+,=",
        "# x,y,z",
        ",,keep",
        "class,wood,finish",
    ],
)
@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_line_with_the_tables_cells_is_a_row(row, place):
    rows = ROWS.splitlines()
    rows.insert(place, row)
    read = loaded(HEADER + "\n".join(rows), data=True).read
    assert (read.rows, read.skipped) == (5, ())


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        ("Furniture\n\n" + HEADER + ROWS + "\nCounted in May\n", (1, 9)),
        ("Furniture,,\n,,\n" + HEADER + ROWS + "Counted in May,,\n", (1, 8)),
        ("Furniture, by wood,\n" + HEADER + ROWS, (1,)),
        ("Furniture, by wood, and by finish\n" + HEADER + ROWS, (1,)),
        (HEADER + ROWS.replace("ash,oil", "# pale woods\nash,oil"), (4,)),
        ((HEADER + "---,---,---\n" + ROWS).replace(",", " | "), (2,)),
        ((HEADER + "".join(f"{n},{row}\n" for n, row in enumerate(ROWS.split(), 1))), ()),
    ],
)
def test_other_lines_are_known_by_their_shape_and_reported(text, skipped):
    problem = loaded(text)
    assert problem.digest == loaded(HEADER + ROWS).digest
    assert (problem.read.skipped, problem.read.attributes) == (skipped, ("wood", "finish"))


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS + "oak,oi",
        HEADER + ROWS + "elm,oil,keep,cheap\n",
        HEADER + "elm,lacquer\n" + ROWS,
        HEADER + 'oak,"oil,keep\noak,wax",sell\n' + ROWS,
        HEADER + ROWS + HEADER + ROWS,
        "oak,oil\n" + ROWS,
    ],
)
def test_a_damaged_row_is_never_passed_over(text):
    assert "line " in refused(text, data=True)


def test_a_doubtful_first_line_needs_an_option():
    text = "wood,oil,fate\n" + ROWS
    assert "--header or --no-header" in refused(text)
    assert [loaded(text, header=given).read.rows for given in (True, False)] == [4, 5]
    assert loaded("wood,finish,fate\n" + ROWS * 2).read.rows == 8


@pytest.mark.parametrize(
    ("one", "other"), [("Bb", "bb"), ("01", "1"), ("T", "t"), ("NA", "?"), ("big.", "big")]
)
def test_spellings_that_may_be_one_value_need_an_option(one, other):
    text = f"a,b,class\n{one},u,p\n{other},v,q\nz,u,q\n"
    assert "--letter-case" in refused(text)
    assert [len(values(loaded(text, letter_case=c))[0]) for c in ("keep", "ignore")] == [3, 2]


def test_letter_case_is_free_in_names_and_in_yes_and_no():
    problem = loaded("Wood,dry,CLASS,n\noak,Yes,Y,u\nash,yes,y,u\nelm,NO,n,u\n")
    assert (problem.inputs.levels, problem.actions, problem.read.class_) == ((3, 2, 1), 2, 2)
    with pytest.raises(InputError, match="keep, ignore"):
        load_problem("mux:3", letter_case="k")


def test_letters_that_could_each_be_a_bit_are_not_merged():
    assert values(loaded("a,b,class\ny,x,0\nt,y,1\nn,y,1\n")) == [("n", "t", "y"), ("x", "y")]


@pytest.mark.parametrize(
    ("labels", "names"), [("12", ("1", "2")), ("02", ("0", "2")), ("11", None), ("00", None)]
)
def test_two_labels_are_two_actions(labels, names):
    problem = loaded(f"input,output\n00,{labels[0]}\n01,{labels[1]}\n")
    assert (problem.actions, problem.classes) == (2, names)
    assert loaded(export(problem).text).classes == names


@pytest.mark.parametrize(
    "ids", [range(20), range(20, 0, -1), [f"case {n // 19 or n}" for n in range(20)]]
)
@pytest.mark.parametrize("header", ["", "who,a,b,class\n"])
def test_a_column_that_identifies_rows_is_left_out(ids, header, caplog):
    problem = loaded(numbered(list(ids), header), data=True)
    assert outputs(problem) == {"00": 0, "01": 0, "10": 1, "11": 1}
    assert problem.read.to_dict()["dropped"] == ["who" if header else 0]
    assert "left out: the column " in caplog.text


def test_other_columns_stay_unless_they_are_dropped():
    assert loaded(numbered(range(19)), data=True).length == 3
    assert loaded(numbered(range(2, 22)), data=True).length == 3
    assert loaded("name,class\n" + "".join(f"n{n},{n % 2}\n" for n in range(30))).length == 1
    assert loaded(export("mux:6").text).length == 6
    assert loaded("input,output\n" + "".join(f"{n:05b},{n}\n" for n in range(32))).actions == 32
    codes = numbered(range(9000, 9030), "code,a,b,class\n")
    assert loaded(codes).inputs.attributes[0].ordered
    for drop in ("code", "CODE", "0", 0, ["code"]):
        assert loaded(codes, drop=drop).read.attributes == ("a", "b")
    assert loaded(codes, drop="code, 2").read.attributes == ("a",)
    assert "--drop must be one of" in refused(codes, drop="cod")


def test_one_line_says_what_was_read(caplog):
    caplog.set_level(logging.INFO, "xcslab")
    problem = loaded(
        "Stock\nid,class,wood,oiled\n7,keep,oak,1\n8,sell,ash,0\n9,?,ash,1\n", data=True
    )
    assert caplog.messages[-1].endswith(
        ": 2 rows of 2 attributes (wood, oiled); the class is the column 'class'; left out: the "
        "column 'id' and line 1 and 1 row with no class."
    )
    assert analyze(problem).to_dict()["read"] == {
        "rows": 2,
        "attributes": ["wood", "oiled"],
        "class": "class",
        "dropped": ["id"],
        "skipped_lines": [1],
        "rows_without_class": 1,
    }


def test_a_sweep_takes_the_options():
    entry = _Entry.model_validate(
        {"name": "t.csv", "header": True, "drop": [1], "letter_case": "keep"}
    )
    options = entry.model_dump(exclude={"name", "settings"}, exclude_none=True)
    assert values(loaded(GENES, **options)) == [("BB", "Bb", "bb")]


def test_arff_as_weka_describes_it():
    text = ARFF.replace("{u,v}", "{u, 'v %,\\'w'} % a remark") + (
        "u,1,p % another\nu\t1\tq\n'v %,\\'w',3.0,q,{5}\n{1 2, 2 q}, {3}\n"
    )
    problem = loaded(text)
    assert values(problem) == [("u", "v %,'w"), ("1", "2", "3")]
    assert problem.table.weights == pytest.approx([0.2, 0.3, 0.5])
    assert loaded(ARFF.replace(" a ", " action ") + "u,1,p\nv,2,q\n").classes == ("p", "q")


@pytest.mark.parametrize(
    "row", ["u,1", "u,1,p,q", "u,,p", "u,one,p", "'u,1,p", "{7 u}", "u,1,p,{x}"]
)
def test_a_bad_arff_row_names_its_line(row):
    assert "line 7" in refused(f"{ARFF}v,2,q\n{row}\n")


def questions(problem, test):
    if not isinstance(test, str):
        return HeldOut.of(test, problem).questions
    return through_file(lambda path: HeldOut.of(path, problem).questions, test)


@pytest.mark.parametrize("data", [False, True])
@pytest.mark.parametrize(
    "test",
    [
        "B,y,A\n0,1,1\n1,0,0\n",
        "note,a,b,y\nnew,1,0,1\nold,0,1,0\n",
        "1,1,0\n0,0,1\n",
        pd.DataFrame({"b": [0, 1], "a": [1, 0], "y": [1, 0]}),
        (pd.DataFrame({"b": [0, 1], "a": [1, 0]}), [1, 0]),
        (pd.DataFrame({"b": [0, 1], "note": ["u", "v"], "a": [1, 0]}), [1, 0]),
    ],
)
def test_a_test_set_is_matched_by_name_with_the_problems_options(test, data):
    problem = loaded("y,a,b\n0,0,0\n0,0,1\n1,1,0\n1,1,1\n", class_=0, data=data)
    asked = questions(problem, test)
    assert (asked.inputs.tolist(), asked.right.argmax(axis=1).tolist()) == (
        [[1, 0], [0, 1]],
        [1, 0],
    )


def test_a_short_test_set_loses_the_column_that_its_problem_lost():
    problem = loaded(numbered(range(20)), data=True)
    assert questions(problem, "20,1,0,1\n21,0,1,0\n").inputs.tolist() == [[1, 0], [0, 1]]
    with pytest.raises(InputError, match="no column is called 'b'"):
        questions(loaded("a,b,class\n0,0,0\n0,1,1\n"), "a,c,class\n0,0,0\n")


def test_a_test_sets_spelling_is_not_merged_unasked():
    test = "wood,finish,class\nOak,oil,keep\n"
    with pytest.raises(InputError, match="--letter-case"):
        questions(loaded(HEADER + ROWS), test)
    for case, value in (("keep", UNSEEN_VALUE), ("ignore", 1)):
        assert questions(loaded(HEADER + ROWS, letter_case=case), test).inputs[0, 0] == value


def test_an_export_names_the_option_that_reads_it_back():
    problem = loaded(GENES, letter_case="keep")
    exported = export(problem)
    assert "--letter-case keep" in exported.warnings[0] and "--letter-case" in refused(
        exported.text
    )
    assert loaded(exported.text, letter_case="keep").digest == problem.digest
    assert not export(loaded(HEADER + ROWS)).warnings
    merged = load_problem(pd.DataFrame({"a": ["Yes", "yes", "no"], "class": [0, 1, 1]}))
    assert "--format json" in export(merged).warnings[0]


def test_codes_of_0_and_1_in_a_data_set_leave_the_other_attributes_in():
    problem = loaded("state,colour,class\n00,red,a\n10,red,b\n11,blue,a\n00,blue,b\n", data=True)
    assert [attribute.name for attribute in problem.space.attributes] == ["state", "colour"]


def test_a_row_of_signs_is_no_ruled_line():
    text = "a b class\n+++ --- +++\n+++ + ++\n+ --- ++\n+ + +++\n"
    assert loaded(text, data=True, header=True).inputs.count == 4
