"""What `predict` and `check` say under noise and imbalance, and that each claim can fail."""

import math
from dataclasses import replace

import pytest

from xcs_sim import check, predict
from xcs_sim.learners.parameters import parameters_for
from xcs_sim.report.check_page import write_check_report
from xcs_sim.validation import probes
from xcs_sim.validation.statistics import mean_interval
from xcs_theory import analyze, load_problem
from xcs_theory.difficulty.niches import niches_of


@pytest.mark.parametrize(
    ("noise", "floor", "ceiling"),
    [("flip:0.1", 180, 320), ("flip:0.001", 1.998, 219.8), ("gaussian:100", 79.8, 227.6)],
)
def test_the_advice_puts_epsilon_0_inside_the_window(noise, floor, ceiling):
    outlook = predict(f"mux:6@noise={noise}")
    assert floor < outlook.advice.settings["epsilon_0"] < ceiling
    assert {bound.name: bound.met for bound in outlook.bounds}["noise floor"] == (floor < 10)


@pytest.mark.parametrize(
    ("spec", "fitted"),
    [("mux:6@noise=gaussian:1", True), ("mux:6@imbalance=2", True), ("data:002=1,000=0", False)],
)
def test_no_time_is_given_for_a_kind_that_was_not_fitted(spec, fitted):
    outlook = predict(spec)
    assert outlook.mastered_at is None
    assert (outlook.advised_time.mastered.median is not None) == fitted


def judged(spec, name, **settings):
    problem = load_problem(spec)
    parameters = parameters_for(problem, settings=settings)
    found = probes.probes(analyze(problem), niches_of(problem), parameters, [])
    ((prediction, measure),) = (probe for probe in found if probe.prediction.id == name)
    return prediction.judge(mean_interval([measure(0, run) for run in range(8)], 0.99))


# With epsilon_0 = 180 = 2 R q (1 - q), q is 0.1. mux:3's best overgeneral rule has odds of 3.
CLAIMS = [
    ("mux:3@noise=gaussian:100", "noise-error", 200 / math.sqrt(1.8 * math.pi)),
    ("mux:3@noise=gaussian:100", "noise-limit", 90 * math.sqrt(1.8 * math.pi)),
    ("mux:3@noise=flip:0.3", "noise-limit", 0.1),
    ("mux:3@imbalance=2", "imbalance-limit", 3),
    ("mux:3@imbalance=0.5", "imbalance-limit", 1 / 3),
]


@pytest.mark.parametrize(("spec", "name", "predicted"), CLAIMS)
def test_a_claim_holds_of_xcs_and_fails_of_another_update(spec, name, predicted, monkeypatch):
    claim = judged(spec, name, epsilon_0=180)
    assert claim.prediction.predicted == pytest.approx(predicted)
    assert claim.verdict == "holds"

    def swapped(problem, parameters, *rest):
        other = {"update_order": "prediction-first", "beta": 0.4, "beta_p": 0.4}
        return real(problem, parameters.model_copy(update=other), *rest)

    real = probes.Setup
    monkeypatch.setattr(probes, "Setup", swapped)
    assert judged(spec, name, epsilon_0=180).verdict == "fails"


def test_the_irreducible_error_is_not_what_xcs_estimates():
    claim = judged("mux:3@noise=gaussian:100", "noise-error")
    floor = 100 * math.sqrt(2 / math.pi)
    wrong = replace(claim.prediction, low=floor * 0.97, high=floor * 1.03)
    assert wrong.judge(claim.observed).verdict == "fails"


def test_a_neglected_class_fails_though_performance_looks_good(tmp_path):
    settings = {"epsilon_0": 400, "population_size": 50, "p_wildcard": 0.9}
    checked = check("mux:3@imbalance=999", "xcslib", settings, runs=20, trials=3000)
    verdicts = {claim.id: claim.verdict for claim in checked.claims}
    assert (verdicts["performance"], verdicts["class-performance"]) == ("holds", "fails")
    assert "in the worst run" in write_check_report(checked, tmp_path).read_text()


def test_conflicts_leave_the_true_best_action_to_be_learnt():
    checked = check("data:0=0,0=0,0=0,0=1,1=1,1=1,1=1,1=0", runs=8, trials=4000)
    verdicts = {claim.id: claim.verdict for claim in checked.claims}
    assert checked.analysis.best_performance == 0.75
    assert verdicts["performance"] == verdicts["mastery"] == "holds"
