"""Populations whose cells hold the data's own values, or codes for them."""

from itertools import product

import pandas as pd
import pytest

from tests.theory.files import through_file
from xcs_theory import InputError, Problem, Table, score
from xcs_theory.problems.problem import two_level

XCSPP = "Condition,Action,prediction,epsilon,F,exp,ts,as,n,acc\n"
LISTS = "Specified Values,Specified Attribute Names,phenotype,Fitness,Accuracy,Numerosity,"
LISTS += "Avg Match Set Size\n"
HEROS = ",ID,Condition Indexes,Condition Values,Action,Numerosity,Prediction\n"


def gears(values=("1", "2", "3"), classes=None, names=("gear", "lane")):
    """The class is 1 for the first gear, whatever the lane."""
    inputs = list(product(range(3), range(2)))
    paid = two_level([int(gear == 0) for gear, _ in inputs])
    attributes = zip(names, (values, ("10", "20")), strict=True)
    return Problem("gears", Table.of(inputs, paid, None, attributes, classes))


def read(problem, text, **options):
    result = through_file(lambda path: score(problem, path, **options), text)
    return {(rule.condition, rule.action) for rule in result.classifiers}


@pytest.mark.parametrize(
    "text",
    [
        XCSPP + "1 #,1,1000,0,1,50,9,5,5,1\n2 20,0,1000,0,1,50,9,5,5,1\n",
        XCSPP + "0 #,1,1000,0,1,50,9,5,5,1\n1 1,0,1000,0,1,50,9,5,5,1\n",
        LISTS + '1.0,N0,1.0,1,1,4,9\n"2.0, 20.0","N0, N1",0.0,1,1,4,9\n',
        LISTS + '0,gear,1,1,1,4,9\n"1, 1","gear, lane",0,1,1,4,9\n',
        HEROS + '0,7,[0],[1],1,3,\n1,9,"[1, 0]","[np.int64(20), np.float64(2.0)]",0,2,\n',
        'Action,Condition Values,Condition Indexes\n1,[1],[0]\n0,"[2,20]","[0,1]"\n',
        "gear,lane,class\n1,#,1\n2,20,0\n",
        "lane,gear,class\n#,0,1\n1,1,0\n",
        "condition,action\n0#,1\n11,0\n",
    ],
)
def test_values_or_codes_are_read_where_only_one_fits(text):
    assert read(gears(), text) == {("0#", 1), ("11", 0)}


def test_words_may_be_codes_beside_numbers_that_are_not(caplog):
    problem, text = gears(("high", "low", "mid"), ("go", "stop")), "a,b,class\n0,#,1\n2,20,0\n"
    assert read(problem, text) == {("0#", 1), ("21", 0)}
    assert "in 'gear', 0 is 'high', 2 is 'mid'; in 'class', 0 is 'go', 1 is 'stop'" in caplog.text


def test_the_usual_reading_stands_only_if_the_payoffs_bear_it_out():
    assert read(gears(), XCSPP + "1 #,1,1000,0,1,50,9,5,5,1\n") == {("0#", 1)}
    # As values, the first rule is wrong, and the second is right either way.
    for rule in ("1 #,0,1000", "2 #,0,1000"):
        with pytest.raises(InputError, match=r"in 'gear' may mean '.' or '.'; give --values"):
            read(gears(), f"{XCSPP}{rule},0,1,50,9,5,5,1\n")


@pytest.mark.parametrize("text", ["gear,lane,class\n2,#,0\n", "condition,action\n2#,0\n"])
def test_an_option_settles_values_against_codes(text):
    with pytest.raises(InputError, match="--values names"):
        read(gears(), text)
    assert read(gears(), text, values="names") == {("1#", 0)}
    assert read(gears(), text, values="codes") == {("2#", 0)}
    with pytest.raises(InputError, match="names or codes, not 'raw'"):
        read(gears(), text, values="raw")


def test_an_option_settles_the_order_of_codes():
    problem, text = gears(("low", "mid", "high")), "gear,lane,class\n1,#,1\n0,#,0\n"
    with pytest.raises(InputError, match=r"'1' in 'gear' may mean 'mid' or 'low'.*--code-order"):
        read(problem, text)
    assert read(problem, text, code_order="sorted") == {("0#", 1), ("2#", 0)}
    assert read(problem, text, code_order="problem") == {("1#", 1), ("0#", 0)}


def test_our_own_notation_is_never_in_doubt():
    assert score(gears(), [("2#", 0)]).classifiers[0].condition == "2#"
    assert read(gears(), "gear,lane,action,payoff\n2,#,0,1000\n") == {("1#", 0)}


@pytest.mark.parametrize("actions", [(2, 1), (1, 0)])
def test_classes_called_1_and_2_are_read_as_labels_or_codes(actions):
    text = "gear,lane,class\n1,#,{}\n3,#,{}\n".format(*actions)
    assert read(gears(classes=("1", "2")), text) == {("0#", 1), ("2#", 0)}


def test_default_names_that_the_problem_gives_to_other_columns():
    problem = gears(names=("N1", "N2"))
    assert read(problem, LISTS + '"3, 10","N0, N1",0,1,1,4,9\n') == {("20", 0)}
    with pytest.raises(InputError, match="default name of column 1"):
        read(problem, LISTS + "3,N1,0,1,1,4,9\n")


def test_heros_gives_a_data_frame():
    indexes, values = [[0, 1], [0, 1], [0, 2], [0, 2]], [[0, 0], [0, 1], [1, 0], [1, 1]]
    rules = {"Condition Indexes": indexes, "Condition Values": values, "Action": [0, 1, 0, 1]}
    result = score("mux:3", pd.DataFrame({"ID": range(4), **rules}))
    assert (result.format, result.percent_best) == ("heros", 100)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEROS + '0,7,[0],"[[0.5, inf]]",1,3,\n', "line 2.*holds an interval"),
        (LISTS + '"[0.5,1.5]",N0,1,1,1,4,9\n', "line 2.*holds an interval"),
        (HEROS + "0,7,[2],[1],1,3,\n", "does not fit a problem of 2 attributes"),
        ("gear,lane,class\n0,#,1\n3,#,0\n", "line 2: '0' is not a value of 'gear'"),
        ("[0.1,0.5] [0.2,0.9] : 1\n", "not a population format that xcslab reads"),
        ("{0#: 1, 1#: 0}\n", "not a population format that xcslab reads"),
        ('[{"weights": [1, 2]}]', "not a population format that xcslab reads"),
        ("<rules><rule/></rules>\n", "not a population format that xcslab reads"),
        ("IF gear = low THEN stop\nIF gear = mid THEN go\n", "not a population format"),
        ('{"classifiers": [{"error": 0', "not valid JSON"),
    ],
)
def test_a_refusal_names_its_cause(text, words):
    with pytest.raises(InputError, match=words):
        read(gears(), text)
