"""Each kind of claim fails on a learner that is broken in the matching way.

`check` is not told of the fault, so it makes the claims that it would make of a sound learner. The
probes' claims and `class-performance` are in test_check_noise.py.
"""

import numpy as np
import pytest

from xcs_sim import check
from xcs_sim.experiments import runner
from xcs_sim.runs.running import Setup
from xcs_sim.studies.questions import benchmarks
from xcs_sim.studies.study import Lab
from xcs_theory import Problem, load_problem
from xcs_theory.problems.transitions import Transitions

UCS = {"learner": "ucs"}
NO_GENERALISING = {"p_wildcard": 0.0, "theta_ga": 1e15}
NO_SELECTION = {"mu": 0.5, "mutation": "free", "ga_subsumption": "off", "as_subsumption": False}
FORGETFUL = {"population_size": 70}
STARVED = {"population_size": 8, "p_wildcard": 0.5}
SLOW = {"averaging": False, "beta": 0.002, "beta_p": 0.002}
FROZEN_PREDICTIONS = {"averaging": False, "beta_p": 1e-5}
FROZEN_ERRORS = {"averaging": False, "beta": 1e-5}
NOISY = "mux:3@noise=gaussian:100"
CASES = {
    "forgets": ("mux:6", {}, {"population_size": 30}, "performance mastery established"),
    "learns slowly": ("mux:6", {}, SLOW, "mastered_at"),
    "keeps a table": ("mux:6", {}, NO_GENERALISING, "established specificity"),
    "keeps a table of overlaps": ("majority:5", {}, NO_GENERALISING, "specificity"),
    "keeps every rule": ("bits:0111", {"as_subsumption": True}, NO_SELECTION, "ceiling"),
    "never generalises": ("carry:4", {"selection": "roulette"}, NO_GENERALISING, "generality"),
    "freezes predictions": ("mux:3", {}, FROZEN_PREDICTIONS, "prediction"),
    "freezes errors": ("mux:3", {}, FROZEN_ERRORS, "error"),
    "freezes errors in noise": (NOISY, {}, FROZEN_ERRORS, "error"),
    "UCS keeps a table": ("mux:6", UCS, NO_GENERALISING, "established specificity"),
    "UCS keeps every rule": (
        "bits:0111",
        UCS | {"population_size": 60},
        NO_SELECTION,
        "generality",
    ),
    "UCS keeps the lucky": (
        "parity:4",
        UCS | {"theta_sub": 0},
        STARVED,
        "performance mastery accuracy established",
    ),
    "looks no step ahead": ("corridor:6", {}, {"gamma": 1e-9}, "performance solved chain mastery"),
    "discounts wrongly": ("corridor:6", {}, {"gamma": 0.5}, "values prediction"),
}


def failing(monkeypatch, spec, settings=None, fault=None, seen=None, trials=6000):
    def broken(problem, parameters, *rest):
        return Setup(seen or problem, parameters.model_copy(update=fault), *rest)

    monkeypatch.setattr(runner, "Setup", broken)
    checked = check(spec, settings=settings, runs=15, trials=trials, jobs=1)
    return {claim.id for claim in checked.claims if claim.verdict == "fails"}, checked


@pytest.mark.parametrize("case", CASES)
def test_claims_fail_of_a_learner_that(case, monkeypatch):
    spec, settings, fault, names = CASES[case]
    trials = 500 if "corridor" in spec else 6000
    failed, broken = failing(monkeypatch, spec, settings, fault, trials=trials)
    assert failed >= set(names.split()) and broken.verdicts["laws"] == "fails"
    assert not failing(monkeypatch, spec, settings, trials=trials)[0]


def test_mastery_fails_though_most_runs_touch_it(monkeypatch):
    failed, checked = failing(monkeypatch, "mux:6", fault=FORGETFUL, trials=20_000)
    assert sum(bool(run.mastered_at) for run in checked.results.runs) > 7 and "mastery" in failed
    assert checked.verdicts["laws"] == "fails"


def test_prediction_under_noise_fails_of_a_learner_that_shrinks_its_payoffs(monkeypatch):
    shrunk = load_problem(NOISY, rewards=(950, 50))
    failed, checked = failing(monkeypatch, NOISY, seen=shrunk)
    assert "prediction" in failed and checked.verdicts["laws"] == "fails"


def test_not_solved_fails_of_a_learner_that_is_shown_the_true_state(monkeypatch):
    process = load_problem("woods101").transitions
    numbers = np.arange(process.states)[:, None] >> np.arange(16) & 1
    outcomes = process.offsets, process.next_states, process.chances, process.rewards
    shown = Problem("unaliased", Transitions(numbers.astype(process.inputs.dtype), *outcomes))
    failed, checked = failing(monkeypatch, "woods101", seen=shown, trials=1500)
    assert failed == {"not-solved"}
    assert checked.verdicts == {"laws": "fails", "learning": None, "time": None}


def test_the_benchmarks_name_the_claims_that_fail(monkeypatch):
    """A thousand trials are too few for the decoder."""
    monkeypatch.setattr(benchmarks, "_QUICK", ("mux:3", "decoder:4"))
    monkeypatch.setattr(Lab, "size", lambda _, full, quick: 8 if quick == 2 else quick)
    sheets = {s.name: s.rows for s in benchmarks.STUDY.perform(Lab(quick=True, jobs=1)).exhibits}
    failed = {row[0]: row[6] for row in sheets["benchmarks"]}
    assert "performance" in failed["decoder:4"]
    assert [row[:2] for row in sheets["rare-niches"]][-1] == ("decoder:4", "both (advised)")
