"""Decision lists: choosing one, its CSV file, and what it answers."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xcslab import DecisionList, InputError, analyze, compact, landscape, load_problem, score

PLANTS = """height,leaf,kind
1,round,moss
2,round,moss
3,long,moss
10,long,reed
12,long,reed
11,round,bush
14,round,bush
?,round,bush
"""
LIST = """if height,if leaf,then
< 5,,moss
,long,reed
,,bush
"""


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return written


@pytest.fixture
def plants(write):
    return load_problem(write("plants.csv", PLANTS), ordered="height")


@pytest.mark.parametrize(("name", "size"), [("mux:6", 5), ("mux:11", 9), ("parity:4", 9)])
def test_a_truth_table_gets_one_class_s_fewest_rules_and_a_default(name, size):
    rules = compact(name, analyze(name, rules="general", metrics=False).rules)
    assert (len(rules), rules.accuracy) == (size, 1)
    assert sum(rule.rows for rule in rules.rules) == load_problem(name).inputs.count


def noisy_threshold():
    """The class is whether `a` is above 50, with a tenth of the labels flipped."""
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.uniform(0, 100, (400, 2)).round(1), columns=["a", "b"])
    return frame, (frame["a"] > 50) ^ (generator.random(400) < 0.1)


def test_many_narrow_rules_become_the_one_threshold_that_they_stand_for():
    frame, classes = noisy_threshold()
    cells = [(a, b) for a in range(0, 100, 10) for b in range(0, 100, 25)]
    population = [(f"({a},{a + 10}] [{b},{b + 25}]", int(a >= 50)) for a, b in cells]
    wide = [("[0,45] [5,95]", 0), ("[58,100] [5,95]", 1)]
    rules = compact(load_problem(frame, classes.astype(int)), population + wide)
    (bounds,) = rules.to_dict()["rules"][0]["bounds"].items()
    assert len(rules) == 2
    assert bounds[0] == "a"
    assert [end for end in bounds[1] if end is not None] == [pytest.approx(50, abs=1.5)]
    assert pickle.loads(pickle.dumps(rules)).rules == rules.rules


def test_max_rules_counts_the_default():
    population = analyze("mux:6", metrics=False).rules
    # Each rule for class 1 adds its 8 inputs to the default's 32.
    accuracies = [compact("mux:6", population, max_rules=k).accuracy for k in (1, 2, 3, 99)]
    assert accuracies == [32 / 64, 40 / 64, 48 / 64, 1]
    with pytest.raises(InputError, match="whole number, 1 or more"):
        compact("mux:6", population, max_rules=0)


def test_no_rules_leave_the_commonest_class_and_weights_decide_which():
    rows = pd.DataFrame({"a": list("xxyz"), "class": list("pppq")})
    assert list(compact(load_problem(rows), []).to_frame()["then"]) == ["p"]
    heavy = compact(load_problem(rows, weights=[1, 1, 1, 9]), [])
    assert (list(heavy.to_frame()["then"]), heavy.accuracy) == (["q"], pytest.approx(0.75))
    assert heavy.rules[0].rows == 4


def test_a_sequential_problem_is_refused():
    with pytest.raises(InputError, match="single-step"):
        compact("woods1", [])


def test_a_written_list_is_counted_and_saved(plants, write, tmp_path):
    rules = DecisionList.read(plants, write("list.csv", LIST.replace("< 5", "<= 10")))
    assert rules.to_frame().values.tolist() == [
        [1, "height <= 10", "moss", 4, 0.75],
        [2, "leaf=long", "reed", 1, 1],
        [3, "otherwise", "bush", 3, 1],
    ]
    rules.save(tmp_path / "again.csv")
    assert DecisionList.read(plants, tmp_path / "again.csv").rules == rules.rules


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LIST.replace("\n", "\r\n"),
        "if height;if leaf;then\n<4,5;;moss\n;long;reed\n;;bush\n",
        "If leaf, If height ,Then,why\n#,> 0 and ≤ 3,moss,small\nlong,!= ?,reed,\n,,bush,\n,,,\n",
        "My rules\n\nif leaf,then,if height\n,moss,< 5\nlong,reed,\n,bush,\n",
        "note,if height,if height,if leaf,then\na,>=1,<4,,moss\nb,,,long,reed\nc,,,,bush\n",
    ],
)
def test_a_list_as_people_type_it(plants, write, text):
    found = score(plants, write("list.csv", text))
    assert (found.accuracy, [rule.rows for rule in found.compact.rules]) == (1, [3, 2, 3])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",,bush\n", "", "no default"),
        (",,bush\n", ",,bush\n> 20,,reed\n", "line 4 has no condition"),
        (",,bush\n", ",,bush\nreed\n", "line 5"),
        ("< 5", "small", "line 2: 'small' is not a condition on 'height'"),
        ("< 5", "< 5 & > 6", "line 2: no input can meet"),
        ("long", "wide", "line 3: 'wide' is not a value of 'leaf'"),
        ("reed", "tree", "line 3: 'tree' is not a class"),
        ("if leaf", "if stem", "no attribute 'stem'"),
        ("if leaf", "leaf", "call the column 'leaf' 'if leaf'"),
    ],
)
def test_a_bad_edit_is_named(plants, write, old, new, message):
    with pytest.raises(InputError, match=message):
        score(plants, write("list.csv", LIST.replace(old, new)))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, len(LIST)), st.integers(0, 4), st.text(',;"\n<>=&#?-.1e \tif', max_size=6))
def test_any_edit_is_read_or_refused(tmp_path_factory, at, cut, typed):
    folder = tmp_path_factory.getbasetemp()
    (folder / "plants.csv").write_text(PLANTS)
    (folder / "edited.csv").write_text(LIST[:at] + typed + LIST[at + cut :])
    plants = load_problem(folder / "plants.csv", ordered="height")
    try:
        rules = DecisionList.read(plants, folder / "edited.csv")
    except InputError:
        return
    assert rules.under(plants).rules == rules.rules


def test_names_stay_text_in_a_spreadsheet():
    rows = pd.DataFrame({"then": ["=1+1", "-x", "a,b"], "class": ["@p", "=q", "r"]})
    rules = DecisionList.of(load_problem(rows), ["0", "1", "#"], [0, 1, 2])
    assert not any(
        cell[:1] in tuple("=@-") for cell in rules.to_csv().replace("\n", ",").split(",")
    )
    assert rules.under(rules.problem).rules == rules.rules


@pytest.mark.parametrize(
    "text",
    [
        "height,leaf\n4,long\n9,long\n?,spiky\n",
        "name,leaf,height\na,long,4\nb,long,9\nc,spiky,\n",
        "height,leaf,kind\n4,long,?\n9,long,?\n?,spiky,?\n",
        "4,long\n9,long\n?,spiky\n",
    ],
)
def test_each_unlabelled_row_gets_its_class_and_rule(plants, write, text):
    found = score(plants, write("list.csv", LIST), predict=write("new.csv", text)).predictions
    assert [(r["class"], r["rule"]) for r in found] == [("moss", 1), ("reed", 2), ("bush", 3)]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Tag,height,leaf\n007,4,long\n010,9,long\n", {"Tag": ["007", "010"]}),
        ("height,leaf,kind,note\n4,long,moss,a\n9,long,reed,\n", {"note": ["a", ""]}),
        (",height,leaf\n5,4,long\n8,9,long\n", {"column 0": ["5", "8"]}),
        (
            "row,rule,height,leaf\n5,a,4,long\n8,b,9,long\n",
            {"given row": ["5", "8"], "given rule": ["a", "b"]},
        ),
        ("4,long,moss\n9,long,reed\n", {}),
    ],
)
def test_predictions_keep_the_columns_that_identify_rows(plants, write, text, kept):
    found = score(plants, write("list.csv", LIST), predict=write("new.csv", text)).predictions
    columns = {name: [record[name] for record in found] for name in found[0]}
    assert list(columns) == ["row", *kept, "class", "rule", "if"]
    assert columns == columns | kept | {"row": [1, 2], "class": ["moss", "reed"], "rule": [1, 2]}


def test_predictions_for_a_frame_can_be_joined_with_it(plants, write):
    rows = pd.DataFrame({"id": [12, 7], "height": [4, 9], "leaf": "long"})
    found = DecisionList.read(plants, write("list.csv", LIST)).predict(rows)
    assert list(rows.merge(found, on="id")["class"]) == ["moss", "reed"]


@pytest.mark.parametrize(
    "text", ["id,input\n100,001\n011,110\n", "id,input,output\n100,001,1\n011,110,0\n"]
)
def test_a_string_of_bits_is_not_taken_from_the_column_of_identifiers(write, text):
    population = [{"condition": "0##", "action": 0}, {"condition": "1##", "action": 1}]
    found = score("mux:3", population, predict=write("new.csv", text)).predictions
    assert [(r["id"], r["class"]) for r in found] == [("100", 0), ("011", 1)]


def test_a_list_explains_its_test_for_a_missing_number(plants, write):
    rules = DecisionList.read(plants, write("known.csv", "if height,then\n!= ?,moss\n,bush\n"))
    assert "means that the value is not missing" in str(rules)
    assert "not missing" not in str(DecisionList.read(plants, write("list.csv", LIST)))


def test_a_cell_that_no_rule_can_match_is_pointed_out(plants, write, caplog):
    rows = write("new.csv", "height,leaf\n,round\n?,long\n3,spiky\n")
    score(plants, write("list.csv", LIST), predict=rows)
    assert "In 2 rows, there is a missing number (in 'height')" in caplog.text
    assert "In 1 row, there is a value that is not in the training data (in 'leaf')" in caplog.text


@pytest.mark.parametrize("command", [analyze, landscape, lambda p: score(p, analyze(p).rules)])
def test_a_rule_that_is_paid_nothing_is_shown_to_deny_its_class(write, command):
    shown = str(command(str(write("sky.csv", "sky,class\nclear,walk\nrain,stay\n"))))
    ends = {" ".join(line.split()) for line in re.findall("sky=.*", shown)}
    assert ends == {"sky=clear walk", "sky=clear not stay", "sky=rain stay", "sky=rain not walk"}


def test_rows_to_predict_lose_the_columns_that_the_problem_dropped(write):
    problem = load_problem(write("d.csv", "a,7,1.5\na,8,2.5\nb,9,8.5\n"), class_=0, drop=1)
    rules = DecisionList.read(problem, write("list.csv", "if x0,then\n< 5,a\n,b\n"))
    for text in ("?,1,9.5\n?,9,0.5\n", "1,9.5\n9,0.5\n", "9.5\n0.5\n"):
        assert list(rules.predict(write("new.csv", text))["class"]) == ["b", "a"]
    with pytest.raises(InputError, match="4 columns"):
        rules.predict([[1, 2, 3, 4]])


def test_a_test_set_gives_the_confusion_matrix(plants, write):
    test = "height,leaf,kind\n1,long,moss\n2,long,moss\n9,long,moss\n9,long,reed\n9,long,fern\n"
    found = score(plants, write("list.csv", LIST), test=write("test.csv", test))
    document = json.loads(json.dumps(found.to_dict()))
    assert document["confusion"]["classes"] == ["bush", "moss", "reed"]
    assert document["confusion"]["counts"] == [[0, 0, 0], [0, 2, 1], [0, 0, 1], [0, 0, 1]]
    assert document["test_accuracy"] == 3 / 5
    assert document["balanced_accuracy"] == pytest.approx((2 / 3 + 1 + 0) / 3)


def test_a_population_answers_by_its_vote_and_names_its_strongest_rule():
    population = [
        {"condition": "0##", "action": 0, "fitness": 0.3},
        {"condition": "00#", "action": 0, "fitness": 0.4},
        {"condition": "0#1", "action": 1, "fitness": 0.6},
    ]
    rows = [[0, 0, 1], [0, 1, 1], [1, 1, 1]]
    found = score("mux:3", population, predict=rows, test=(rows, [0, 0, 1]))
    assert [(r["class"], r["rule"]) for r in found.predictions] == [(0, 2), (1, 3), (None, None)]
    assert found.test_accuracy == (1 + 0 + 0.5) / 3
