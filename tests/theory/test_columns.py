"""Which of a table's columns are the inputs and the class."""

import pytest

from tests.theory.files import loaded, outputs, refused
from xcs_sim.experiments.sweep import _Entry
from xcs_theory.loading import load_problem

ADDER = "0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n"
XOR = {"00": 0, "01": 1, "10": 1, "11": 0}
AND = {"00": 0, "01": 0, "10": 0, "11": 1}


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("A,B,Sum,Carry\n" + ADDER, 2),
        (ADDER, 2),
        ("".join(reversed(ADDER.splitlines(keepends=True))) + ADDER, 2),
        ("In 1,In 2,Output 1,Output 2\n" + ADDER, 2),
        ("input,sum,carry\n00,0,0\n01,1,0\n10,1,0\n11,0,1\n", 1),
    ],
)
def test_two_outputs_are_not_taken_for_one(text, count):
    assert "two outputs" in refused(text) and f"--inputs {count} --output N" in refused(text)
    assert outputs(loaded(text, inputs=count, output=0)) == XOR
    assert outputs(loaded(text, inputs=count, output=1)) == AND
    assert loaded(text, inputs=count).name.endswith("(output 0)")


def test_a_doubt_about_outputs_is_seen_through_wildcards_and_gaps(caplog):
    assert "--inputs 2 " in refused("0,0,0,0\n0,1,0,1\n1,X,1,0\n")
    decimal = "".join(f"{','.join(f'{n:04b}')},{n % 3 % 2},{n // 5}\n" for n in range(10))
    assert loaded(decimal).length == 5 and "--inputs 4 " in caplog.text


def test_one_output_may_be_confirmed(caplog):
    assert outputs(loaded(ADDER, inputs=3)) == {"000": 0, "011": 0, "101": 0, "110": 1}
    assert loaded("0,0,#,0\n0,1,#,1\n1,0,#,1\n1,1,#,0\n").length == 3
    assert not caplog.text


@pytest.mark.parametrize(
    ("header", "options", "expected", "unused"),
    [
        ("a,b,Class,Group", {}, XOR, "'Group'"),
        ("a,b,sum,carry", {"class_": "SUM"}, XOR, "'carry'"),
        ("a,b,sum,carry", {"class": "2"}, XOR, "'carry'"),
        ("a,b,sum,carry", {"class_": 3, "inputs": 2}, AND, "'sum'"),
        ("", {"class_": 2}, XOR, "column 3"),
    ],
)
def test_a_column_that_is_left_out_gets_a_note(header, options, expected, unused, caplog):
    assert outputs(loaded(f"{header}\n{ADDER}", **options)) == expected
    assert unused in caplog.text


def test_the_class_may_stand_anywhere():
    assert outputs(loaded("0,0,0\n1,0,1\n1,1,0\n0,1,1\n", class_=0)) == XOR
    assert outputs(loaded("0,0,0\n0,1,1\n1,1,0\n1,0,1\n", class_=1, inputs=2)) == XOR


def test_row_numbers_are_neither_a_bit_nor_the_class(caplog):
    assert outputs(loaded("a,b,y,ID\n0,0,0,1\n0,1,1,2\n1,0,1,3\n1,1,0,4\n")) == XOR
    assert "'ID'" in caplog.text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"inputs": 4}, "--inputs must be 1 to 3"),
        ({"inputs": 0}, "--inputs must be 1 to 3"),
        ({"inputs": 2, "output": 2}, "--output must be 0 to 1"),
        ({"inputs": 2, "output": 0, "class_": 3}, "cannot go with --class"),
        ({"class_": "cary"}, "'sum' and 'carry', or a number from 0 to 3"),
        ({"class_": -1}, "from 0 to 3"),
    ],
)
def test_a_bad_choice_of_columns_is_refused(options, words):
    assert words in refused("a,b,sum,carry\n" + ADDER, **options)


def test_a_sweep_takes_the_options_by_their_plain_names():
    entry = _Entry.model_validate({"name": "t.csv", "class": 2, "inputs": 2})
    options = entry.model_dump(exclude={"name", "settings"}, exclude_none=True)
    assert outputs(loaded(ADDER, **options)) == XOR
    with pytest.raises(TypeError, match="clas"):
        load_problem("mux:3", clas=2)


@pytest.mark.parametrize("name", ["position", "id", "weight"])
def test_a_column_whose_kind_is_given_is_an_attribute(name, tmp_path):
    rows = "".join(f"{n},{'xy'[n % 2]},{'pq'[n % 3 % 2]}\n" for n in range(1, 25))
    (path := tmp_path / "rows.csv").write_text(f"{name},a,class\n{rows}")
    assert load_problem(path, data=True).read.attributes == ("a",)
    assert load_problem(path, data=True, nominal=name).read.attributes == (name, "a")


def test_long_codes_that_differ_in_their_last_digit_are_two_values(tmp_path):
    (path := tmp_path / "rows.csv").write_text(
        "code,a,class\n12345678901234567891,x,p\n12345678901234567892,x,q\n"
    )
    for case in (None, "ignore"):
        assert load_problem(path, data=True, letter_case=case).inputs.count == 2
