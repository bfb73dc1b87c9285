import csv
import math
import re
from dataclasses import replace

import pytest

from xcs_sim import check, write_check_report
from xcs_sim.prediction.forecast import forecast
from xcs_sim.validation import expectations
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
    predicted = claims(checked)["specificity"].prediction
    assert (predicted.low, predicted.high) == pytest.approx(
        (specificity - 0.03, specificity + 0.03)
    )
    # The model was fitted on 4 to 10 bits.
    assert ("mastered_at" in claims(checked)) == (name != "mux:11")


def test_too_small_a_population_fails_and_the_bound_is_named():
    checked = check("mux:11", settings={"population_size": 40})
    assert {claims(checked)[name].verdict for name in ("performance", "established")} == {"fails"}
    assert checked.verdict == "fails" and any("miss the" in note for note in checked.notes)


def test_ties_and_an_unattainable_optimum_are_explained():
    checked = check("majority:5")
    notes = " ".join(checked.notes)
    assert f"{checked.analysis.optima:,} rule sets" in notes
    assert "should not be expected to hold [O]" in notes
    assert "established" not in claims(checked)
    assert claims(checked)["not-established"].verdict == "holds"


def test_xcsg_is_checked(tmp_path):
    checked = check("mux:6", settings={"gradient": True})
    assert checked.results.experiment.parameters.gradient and checked.verdict == "holds"
    assert {claim.prediction.source for claim in checked.claims} == {"ours"}
    assert "XCSG" in write_check_report(checked, tmp_path).read_text(encoding="utf-8")


def test_a_maze_is_held_to_its_optimal_steps():
    performance = claims(check("woods1", runs=10))["performance"]
    # 27 steps in all, from 16 cells.
    assert (performance.prediction.predicted, performance.verdict) == (27 / 16, "holds")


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
        trials=200,
        announce=lambda _, expectation: events.append(expectation.predictions),
        progress=events.append,
    )
    assert events[0] == tuple(claim.prediction for claim in checked.claims) and len(events) > 1


@pytest.mark.parametrize(("factor", "verdict"), [(0.1, "fails"), (1, "holds"), (10, "fails")])
def test_a_wrong_time_fails(factor, verdict, monkeypatch):
    def scaled(*arguments):
        time = forecast(*arguments)
        return replace(time, mastered_at=round(factor * time.mastered_at))

    monkeypatch.setattr(expectations, "forecast", scaled)
    assert claims(check("mux:6", trials=3000))["mastered_at"].verdict == verdict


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
    assert page.index("holds if within") < page.index("<img")
    with (tmp_path / "curves.csv").open() as file:
        assert max(int(row["trial"]) for row in csv.DictReader(file)) == 1000
