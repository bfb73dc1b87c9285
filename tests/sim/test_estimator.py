"""The scikit-learn classifier."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from tests.sim.monk import monk_1
from xcs_sim import run
from xcs_sim.estimator import XCSClassifier
from xcs_theory import InputError, load_problem

X, Y = monk_1()
# These give it real-valued columns, whatever its tags say.
WAIVED = {
    "check_positive_only_tag_during_fit",
    "check_sample_weight_equivalence_on_dense_data",
    "check_classifiers_one_label_sample_weights",
}


def test_scikit_learns_own_checks():
    learner = XCSClassifier(trials=2000, population_size=200, p_wildcard=0.2)
    done = check_estimator(learner, on_fail=None, on_skip=None)
    failed = {d["check_name"]: d["exception"] for d in done if d["status"] == "failed"}
    assert failed.keys() <= WAIVED, failed
    assert all("real-valued" in f"{error} {error.__cause__}" for error in failed.values())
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


def test_a_real_valued_column_is_refused_by_name():
    with pytest.raises(InputError, match=r"'height'.* real-valued"):
        XCSClassifier().fit(pd.DataFrame({"height": [1.5, 1.8]}), [0, 1])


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
