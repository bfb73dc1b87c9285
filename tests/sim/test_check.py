import csv
import math
import re
from dataclasses import replace

import numpy as np
import pytest

from xcs_sim import check, write_check_report
from xcs_sim.prediction.forecast import forecast
from xcs_sim.validation import check as checking
from xcs_sim.validation.check import plan_check
from xcs_sim.validation.claims import Prediction
from xcs_sim.validation.statistics import Interval
from xcs_theory import Problem, Table


def claims(checked):
    return {claim.id: claim for claim in checked.claims}


@pytest.mark.parametrize(
    ("name", "specificity"), [("mux:6", 3 / 6), ("mux:11", 4 / 11), ("parity:4", 1)]
)
def test_theory_holds_where_the_optimum_is_attainable(name, specificity):
    checked = check(name)
    assert all(c.verdict == "holds" or c.prediction.too_wide for c in checked.claims)
    assert claims(checked)["established"].to_dict()["source"] == "paper"
    assert claims(checked).keys() >= {"performance", "established", "prediction", "error"}
    law = claims(checked)["specificity"]
    assert law.prediction.low == pytest.approx(specificity - 0.03)
    assert law.observed.estimate == pytest.approx(specificity, abs=0.03)
    # The model of mastered_at is trusted up to 10 bits.
    (time,) = (claim.id for claim in checked.claims if claim.kind == "time")
    assert time == ("solved_at" if name == "mux:11" else "mastered_at")


def test_too_small_a_population_fails_to_learn_and_refutes_no_law():
    checked = check("mux:11", settings={"population_size": 40}, trials=10_000)
    assert checked.verdict == checked.verdicts["learning"] == "fails"
    assert checked.verdicts["laws"] != "fails"
    assert checked.unjudged.keys() >= {"established", "specificity"}
    assert any("too small for niche support" in note for note in checked.notes)
    # A bound speaks against learning, so theory does not predict it.
    assert claims(checked)["performance"].prediction.predicted is None


# Without the advice for rare niches, the decoder's are lost.
OVERRUN = {"population_size": 800, "theta_ga": 25, "specify": False}


@pytest.mark.parametrize(
    ("problem", "options", "why"),
    [
        ("mux:6", {"trials": 800}, "trials to converge"),
        ("mux:6", {"settings": {"mu": 0.3}}, "mutation"),
        ("mux:6@noise=flip:0.1", {"settings": {"epsilon_0": 10}, "trials": 8000}, "noise floor"),
        ("mux:6@noise=flip:0.1", {"settings": {"learner": "ucs"}}, "noise floor"),
        ("decoder:4", {"trials": 25_000, "settings": OVERRUN}, "did not learn"),
    ],
)
def test_a_law_is_not_judged_where_its_assumptions_are_not_met(problem, options, why):
    checked = check(problem, runs=8, **options)
    assert why in checked.unjudged["specificity"] and "specificity" not in claims(checked)
    assert any(why in note and "specificity" in note for note in checked.notes)


def test_ties_and_an_unattainable_optimum_are_explained():
    checked = check("majority:5")
    notes = " ".join(checked.notes)
    assert f"{checked.analysis.optima:,} different sets" in notes
    assert "not expected to find all of [O]" in notes and "established" not in claims(checked)


@pytest.mark.parametrize("name", ["majority:3", "expr:x0&x1", "bits:0000000110000000"])
def test_the_laws_hold_where_runs_may_establish_an_unattainable_optimum(name):
    checked = check(name)
    assert not checked.analysis.attainable
    assert checked.verdicts["laws"] == checked.verdict == "holds"


def test_the_general_share_counts_the_copies_of_maximally_general_rules():
    """The maximally general conditions of `or` are 1#, #1 and 00."""
    checked = check("bits:0111", settings={"selection": "roulette"}, runs=3)
    shares = [
        np.average(np.isin(rules["condition"], [b"1#", b"#1", b"00"]), weights=rules["numerosity"])
        for rules in (run.classifiers for run in checked.results.runs)
    ]
    assert claims(checked)["generality"].observed.estimate == pytest.approx(np.mean(shares))


def test_xcsg_is_checked(tmp_path):
    checked = check("mux:6", settings={"gradient": True})
    assert checked.results.experiment.parameters.gradient and checked.verdict == "holds"
    assert {claim.prediction.source for claim in checked.claims} == {"ours"}
    assert "XCSG" in write_check_report(checked, tmp_path).read_text(encoding="utf-8")


def test_a_maze_is_held_to_its_optimal_steps():
    performance = claims(check("woods1", runs=10))["performance"]
    # 27 steps in all from 16 cells, and a fifteenth more is allowed.
    assert (performance.prediction.high, performance.verdict) == (pytest.approx(27 / 15), "holds")


def test_payoffs_that_epsilon_0_cannot_tell_apart_change_the_expected_rules():
    problem = Problem("close", Table.full([[1000, 0], [998, 0], [0, 1000], [0, 1000]]))
    checked = check(problem, settings={"epsilon_0": 10}, runs=2, trials=200)
    assert (checked.analysis.size, checked.expected.size) == (5, 4)
    assert "998 and 1000" in checked.notes[0].replace(",", "")
    # Left to itself, check lowers epsilon_0 below the mixed rule's error of 1.
    assert check(problem, runs=2, trials=200).results.experiment.parameters.epsilon_0 < 1


def test_the_predictions_come_before_any_run():
    events = []
    checked = check(
        "mux:3",
        runs=2,
        trials=20_000,
        announce=lambda _, expectation: events.append(expectation.predictions),
        progress=events.append,
    )
    assert events[0] == tuple(claim.prediction for claim in checked.claims) and len(events) > 1


@pytest.mark.parametrize(("factor", "verdict"), [(0.1, "fails"), (1, "holds"), (10, "fails")])
def test_a_wrong_time_fails_its_own_verdict_alone(factor, verdict, monkeypatch):
    def scaled(*arguments):
        time = forecast(*arguments)
        mastered = replace(time.mastered, median=round(factor * time.mastered.median))
        return time._replace(mastered=mastered)

    monkeypatch.setattr(checking, "forecast", scaled)
    checked = check("mux:6")
    assert checked.verdicts == {"laws": "holds", "learning": "holds", "time": verdict}
    assert checked.verdict == "holds"


def test_runs_that_end_before_the_predicted_time_do_not_refute_it():
    assert claims(check("parity:6", trials=100))["mastered_at"].verdict == "inconclusive"


def test_a_single_run_settles_no_mean():
    verdicts = {name: c.verdict for name, c in claims(check("mux:6", runs=1)).items()}
    assert set(verdicts.values()) == {"inconclusive"}


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (1, 2, "holds"),
        (0.5, 1.5, "inconclusive"),
        (0, 3, "inconclusive"),
        (0, 0.9, "fails"),
        (2.1, math.inf, "fails"),
        (math.nan, math.nan, "inconclusive"),
    ],
)
def test_a_verdict_is_from_the_whole_interval(low, high, verdict):
    assert Prediction("", "", 1.5, 1, 2).judge(Interval(low, low, high)).verdict == verdict


def test_the_report_stands_alone_and_keeps_a_name_as_text(tmp_path):
    name = "<script>alert(1)</script>"
    problem = Problem(name, Table.full([[1000, 0], [0, 1000], [0, 1000], [1000, 0]]))
    checked = check(problem, runs=3, trials=1000, seed=987654)
    page = write_check_report(checked, tmp_path).read_text(encoding="utf-8")
    assert name not in page and "987654" in page.replace(",", "")
    assert all(source.startswith("data:") for source in re.findall(r'src="([^"]*)"', page))
    assert "Methods" in page and (tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")
    assert page.index("holds if") < page.index("<img")
    with (tmp_path / "curves.csv").open() as file:
        assert max(int(row["trial"]) for row in csv.DictReader(file)) == 1000


def test_runs_too_short_to_show_that_mastery_lasts_do_not_refute_it():
    checked = check("mux:3", trials=900)
    assert checked.results.values("mastered_at").max() < 800
    assert {claim.id: claim.verdict for claim in checked.claims}["mastery"] == "inconclusive"


def test_a_time_without_an_interval_does_not_call_the_runs_alike():
    checked = check("mux:6", runs=6, trials=5000)
    assert len(set(checked.results.values("mastered_at"))) > 1
    assert claims(checked)["mastered_at"].row()[-1] == "unknown"


def test_the_result_says_in_words_which_claim_failed():
    printed = " ".join(str(check("mux:11", settings={"population_size": 40}, trials=2000)).split())
    assert 'performance fails. The runs contradict the claim "The runs end with' in printed


def test_short_runs_on_real_inputs_are_not_held_to_the_laws_of_a_settled_population():
    short, usual = (
        plan_check("real-mux:3", settings={"learner": "ucs"}, **o) for o in ({"trials": 3000}, {})
    )
    assert "to converge" in short.assumed.unmet["established"] and not usual.assumed.unmet
