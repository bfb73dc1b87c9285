"""The scikit-learn classifier."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from tests.sim.monk import monk_1
from xcs_sim import run
from xcs_sim.estimator import XCSClassifier
from xcs_theory import InputError, load_problem

X, Y = monk_1()
IRIS, SPECIES = load_iris(return_X_y=True, as_frame=True)


@pytest.mark.parametrize(("name", "compact"), [("xcs", False), ("ucs", True)])
def test_scikit_learns_own_checks(name, compact):
    learner = XCSClassifier(name, trials=1000, population_size=100, compact=compact)
    done = check_estimator(learner, on_fail=None, on_skip=None)
    failed = {d["check_name"]: d["exception"] for d in done if d["status"] == "failed"}
    assert not failed
    assert sum(d["status"] == "passed" for d in done) > 50


@pytest.mark.parametrize("learner", ["xcs", "ucs"])
def test_it_learns_monk_1_from_half_of_it_as_run_does(learner):
    half = np.random.default_rng(0).random(len(Y)) < 0.5
    fitted = XCSClassifier(learner, random_state=3).fit(X[half], Y[half])
    assert fitted.score(X[~half], Y[~half]) > 0.97
    assert "jacket=red" in fitted.population_.query("says == 'yes'").when.tolist()
    problem, settings = load_problem(X[half], Y[half]), {"learner": learner}
    assert run(problem, settings=settings, runs=1, seed=3, against=None).runs == (fitted.result_,)


def test_a_value_that_is_new_or_missing_is_matched_by_a_wildcard_alone():
    fitted = XCSClassifier("ucs", random_state=0).fit(X, Y)
    odd = X[X.jacket == "red"].assign(holds="spoon", smiles=np.nan)
    assert set(fitted.predict(odd)) == {"yes"}


def test_weights_decide_between_rows_that_conflict():
    rows, classes = [["a"], ["a"], ["b"], ["b"]], [10, 2, 10, 2]
    fitted = XCSClassifier("ucs", trials=2000, random_state=0)
    assert fitted.fit(rows, classes, [20, 1, 1, 20]).predict([["a"], ["b"]]).tolist() == [10, 2]


def test_whole_weights_are_repeats_and_may_leave_one_class():
    learner, weights = XCSClassifier(trials=1000, random_state=0), np.arange(len(Y)) % 5
    rows = np.arange(len(Y)).repeat(weights)
    weighted = learner.fit(X, Y, weights).predict_proba(X)
    assert (learner.fit(X.iloc[rows], Y.iloc[rows]).predict_proba(X) == weighted).all()
    assert set(learner.fit(X, Y, Y == "yes").predict(X[Y == "yes"])) == {"yes"}


def test_a_search_prefers_enough_rules():
    search = GridSearchCV(XCSClassifier("ucs", trials=3000, random_state=0), cv=2, param_grid={})
    search.set_params(param_grid={"population_size": [4, 500]})
    order = np.random.default_rng(0).permutation(len(Y))
    assert search.fit(X.iloc[order], Y.iloc[order]).best_params_ == {"population_size": 500}


def quick(learner="ucs", **options):
    return XCSClassifier(learner, trials=5000, population_size=400, random_state=0, **options)


def patients(rows, seed):
    """Ill if the dose is missing, or if it is above 60 in the north."""
    generator = np.random.default_rng(seed)
    dose = np.where(generator.random(rows) < 0.2, np.nan, generator.uniform(20, 100, rows))
    frame = pd.DataFrame({"dose": dose, "ward": generator.choice(["north", "south"], rows)})
    return frame, np.where(np.isnan(dose) | (dose > 60) & (frame.ward == "north"), "ill", "well")


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("learner", ["xcs", "ucs"])
def test_real_nominal_and_missing_values_together(learner, compact):
    fitted = quick(learner, compact=compact).fit(*patients(300, 0))
    assert fitted.score(*patients(500, 1)) > 0.95
    beyond = pd.DataFrame({"dose": [500, -500, None], "ward": "north"})
    assert fitted.predict(beyond).tolist() == ["ill", "well", "ill"]


@pytest.mark.parametrize(
    ("options", "columns", "ordered"),
    [
        ({}, ["grade", "bit"], []),
        ({}, ["grade", "bit", "age", "code"], ["grade", "age"]),
        ({"ordered": "all"}, ["grade", "code", "word"], ["grade"]),
        ({"ordered": [0]}, ["grade", "bit"], ["grade"]),
        ({"nominal": "grade"}, ["grade", "age"], ["age"]),
        ({"nominal": "all", "ordered": ["grade"]}, ["grade", "age"], ["grade"]),
    ],
)
def test_which_columns_are_ordered(options, columns, ordered):
    rows = np.arange(12)
    frame = pd.DataFrame({"grade": rows % 4, "bit": rows % 2, "age": rows, "word": "a"})
    frame["code"] = pd.Categorical(rows / 2)
    fitted = XCSClassifier(trials=1, **options).fit(frame[columns], rows % 2)
    assert [each.name for each in fitted.problem_.inputs.attributes if each.ordered] == ordered


@pytest.mark.parametrize("value", ["tall", np.inf])
def test_an_ordered_column_takes_finite_numbers_alone(value):
    with pytest.raises(InputError, match=f"'height' is ordered, and '?{value}"):
        XCSClassifier().fit(pd.DataFrame({"height": [1.5, 1.8, value]}), [0, 1, 1])
    with pytest.raises(InputError, match="not the name or the number of a column"):
        XCSClassifier(ordered=["width"]).fit(pd.DataFrame({"height": [1.5, 1.8]}), [0, 1])


@pytest.mark.parametrize("learner", ["xcs", "ucs"])
def test_partial_fit_keeps_what_earlier_batches_taught(learner):
    """The last batch has a new ward, one class, no gap and a range of no width."""
    frame, classes = patients(600, 0)
    fitted = XCSClassifier(learner, population_size=400, random_state=0)
    for rows in np.split(np.arange(600), 20):
        fitted.partial_fit(frame.iloc[rows], classes[rows], classes=["ill", "well"])
    fitted.partial_fit(pd.DataFrame({"dose": [30.0], "ward": "east"}), ["well"])
    assert fitted.score(*patients(500, 1)) > 0.95
    assert fitted.class_prior_[0] == (classes == "ill").sum() / 601
    with pytest.raises(InputError, match="not among the classes"):
        fitted.partial_fit(frame[:1], ["cured"])


def test_partial_fit_learns_from_the_new_rows_alone():
    fitted = quick("xcs").fit(IRIS, SPECIES).partial_fit(IRIS, 2 - SPECIES)
    assert fitted.partial_fit(IRIS, 2 - SPECIES).score(IRIS, 2 - SPECIES) > 0.9


def test_a_compact_list_reads_as_it_answers():
    fitted = quick(compact=True).fit(IRIS, SPECIES)
    lines, decided = fitted.rules_text().splitlines(), fitted.deciding_rules(IRIS)
    assert 3 <= len(lines) == len(fitted.rules_) <= 6
    assert lines[0].startswith("1. if petal")
    assert "otherwise" in lines[-1]
    assert decided["then"].tolist() == fitted.predict(IRIS).tolist()
    assert decided.groupby("rule").size().tolist() == fitted.rules_.rows.tolist()


@pytest.mark.parametrize("learner", ["xcs", "ucs"])
def test_the_deciding_rules_match_the_row_and_name_its_class(learner):
    fitted = quick(learner).fit(X, Y)
    decided = fitted.deciding_rules(X[:20], max_rules=None)
    assert (decided["then"] == fitted.predict(X[:20])[decided.row]).all()
    assert decided.groupby("row").share.sum().tolist() == pytest.approx([1] * 20)
    for row, condition in zip(decided.row, decided["if"], strict=True):
        assert set(condition.split(" & ")) <= {f"{k}={v}" for k, v in X.iloc[row].items()} | {
            "anything"
        }
    strongest = fitted.deciding_rules(X[:20], max_rules=1).share
    assert strongest.tolist() == decided.groupby("row").share.max().tolist()
    assert len(fitted.rules_text(5).splitlines()) == 5


def memorised(rows, classes, weights=None, learner="ucs"):
    """With no wildcard and no mutation, a rule matches one input."""
    plain = XCSClassifier(learner, trials=2000, p_wildcard=0, settings={"mu": 0}, random_state=0)
    return plain.fit(rows, classes, weights)


@pytest.mark.parametrize("learner", ["xcs", "ucs"])
def test_a_row_that_no_rule_matches_gets_the_commonest_class(learner):
    rows, classes = [["Aa"], ["bb"], ["cc"], ["dd"]], ["first", "most", "most", "other"]
    fitted = memorised(rows, classes, learner=learner)
    assert fitted.predict([["Aa"], ["aa"], [" Aa"]]).tolist() == ["first", "most", "most"]
    assert fitted.predict_proba([["aa"]]).tolist() == [[0.25, 0.5, 0.25]]
    assert memorised(rows, classes, [1, 1, 1, 5], learner).predict([["aa"]]) == ["other"]


@pytest.mark.parametrize(
    "column",
    [
        ["Aa", "aa", "AA", "aa "],
        ["1", 1, "01", "1.0"],
        [None, "?", "NA", ""],
        ["#", "*", "y", "yes"],
        pd.Categorical([0.5, 1.5, 2.5, None]),
        pd.array([2**53, 2**53 + 1, 0, None], dtype="Int64"),
        pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-03", None]),
        pd.cut([1, 2, 3, 4], 4),
    ],
)
def test_values_that_differ_stay_apart(column):
    frame = pd.DataFrame({"value": column, "flag": True, "kind": pd.Categorical(["k"] * 4)})
    fitted = memorised(frame, [0, 1, 2, 3])
    assert fitted.predict(frame).tolist() == [0, 1, 2, 3]
    assert [fitted.predict(frame[row : row + 1])[0] for row in range(4)] == [0, 1, 2, 3]


def test_a_rows_answer_does_not_depend_on_its_batch():
    fitted = memorised([[1, 7], [2, 7], [3, 7]], [0, 1, 1])
    strange = [[number / 2, "word"] for number in range(300)]
    assert fitted.predict([[1, 7], [1.0, 7], *strange]).tolist() == [0, 0] + [1] * 300
