"""The making of the models of learning time: their problems, measurements, fits and scores."""

import json
import math
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from tools import refit
from tools.benchmarks import PUBLISHED
from tools.bound_ratios import ratios
from tools.fitting import Sample, calibrated, fit, score, scored
from tools.measuring import Bench
from tools.plans import FRESH, PLANS, Case
from tools.sequential_problems import UNSEEN, generated_sequential
from tools.short_functions import Function
from tools.single_step_problems import generated
from xcs_sim import run
from xcs_sim.learners.parameters import parameters_for
from xcs_sim.prediction.memorising import memorises
from xcs_sim.prediction.model import shipped, time_model
from xcs_sim.runs.running import BEHAVIOUR_VERSION
from xcs_theory import load_problem

RECORD = json.loads(refit.RECORD.read_bytes())


@pytest.mark.parametrize("name", PLANS)
def test_a_shipped_model_has_its_form_and_was_fitted_on_this_behaviour(name):
    assert RECORD[name]["behaviour_version"] == BEHAVIOUR_VERSION
    terms = {part: set(weights) for part, weights in time_model(name).weights.items()}
    assert terms == {part: {"1", *named} for part, named in PLANS[name].form.items()}


def test_the_shipped_ratios_are_those_that_were_measured():
    measured = {bound: ratios(cases) for bound, cases in RECORD[refit.BOUNDS].items()}
    assert shipped()[refit.BOUNDS] == measured


def test_on_fresh_cases_a_time_was_given_for_few_that_failed_and_most_that_did_not():
    fresh = RECORD["standard solved"]["scores"][FRESH]
    assert fresh["failed_and_timed"] <= 0.1 * fresh["failed"]
    assert fresh["arrived_and_timed"] >= 0.8 * fresh["arrived"]


def test_a_symmetric_or_padded_function_is_in_the_same_class():
    outputs = np.random.default_rng(0).random((2,) * 5) < 0.4
    twins = [outputs, ~outputs, outputs.transpose(3, 0, 4, 2, 1), outputs[::-1], outputs.repeat(4)]
    assert len({Function("", twin.ravel()).symmetry_class for twin in twins}) == 1


def test_stopping_runs_early_leaves_the_median_as_it_is(tmp_path):
    function = Function("", load_problem("mux:6").table.payoffs.argmax(axis=1) == 1)
    problem, options = function.problem, {"runs": 7, "trials": 6000, "seed": function.seed}
    sizes = {"population_size": 400}, {"population_size": 8}
    whole = [np.median(run(problem, settings=s, **options).values("mastered_at")) for s in sizes]
    assert math.isfinite(whole[0]) and math.isinf(whole[1])
    cases = [(problem, parameters_for(problem, settings=s)) for s in sizes]
    for _ in ("simulated", "stored"):
        assert Bench(tmp_path, 2).medians(cases, "mastered", 7, 6000) == whole


def drawn(count, horizon):
    """From a known model: ln median = 7 + 0.5 x + exp(-1 + y), with a logistic scale of 0.2."""
    random = np.random.default_rng(0)
    x, y = random.normal(3, 2, count), random.uniform(-2, 2, count)
    centre = 7 + 0.5 * x + np.exp(y - 1)
    times = np.exp(centre + 0.2 * random.logistic(size=count))
    terms = {"1": np.ones(count), "x": x, "y": y}
    return centre, Sample(terms, np.where(times > horizon, np.inf, times), horizon)


def test_the_fit_recovers_a_known_model_from_censored_medians():
    _, sample = drawn(20_000, 15_000)
    assert np.isinf(sample.medians).mean() > 0.3
    weights = fit({"base": ["x"], "crowding": ["y"], "spread": []}, sample)
    assert weights["base"] == pytest.approx({"1": 7, "x": 0.5}, abs=0.05)
    assert weights["crowding"] == pytest.approx({"1": -1, "y": 1}, abs=0.1)
    assert math.exp(weights["spread"]["1"]) == pytest.approx(0.2, abs=0.01)


def test_the_true_model_scores_as_its_noise_implies():
    centre, sample = drawn(20_000, 10**12)
    true = score(centre, np.full(len(centre), 0.2), sample)
    # Half of a logistic variable lies within ln 3 of its centre.
    assert (true["coverage"], true["error"]) == pytest.approx((0.8, 3**0.2), abs=0.01)
    wrong = score(-centre, np.full(len(centre), 0.2), sample)
    assert (wrong["rho"], wrong["coverage"]) == (-true["rho"], 0)


def test_a_small_refit_makes_entries_like_the_shipped_ones(tmp_path):
    name, problems = "sequential solved", generated_sequential(1, states=(5, 12))
    cases = [Case(*each) for each in islice(problems, 18)]
    plan = replace(
        PLANS[name],
        form={"base": ("ln states", "wrongly matched states"), "spread": ()},
        training=lambda: cases,
        tests=lambda: [Case(PUBLISHED, p) for _, p in islice(generated_sequential(3, UNSEEN), 3)],
        horizon=1000,
        longest=1000,
    )
    made = refit.refit(Bench(tmp_path, 1), "solved", plan)
    model, record = json.loads(json.dumps(made, allow_nan=False))
    assert model.keys() == shipped()["models"][name].keys() and record.keys() == RECORD[name].keys()
    modelled = sum(not memorises(case.parameters) for case in cases)
    assert record["fitted_problems"] == modelled >= 15
    assert record["scores"][PUBLISHED]["problems"] == 3


def test_a_generated_problem_that_is_a_benchmark_is_not_fitted():
    cases = [Case(*each) for each in islice(generated(1), 4)]
    plan = replace(PLANS["advised solved"], training=lambda: cases)
    assert refit.training_cases(plan, [Case("test", cases[0].problem)]) == cases[1:]


def test_intervals_cover_a_kind_that_was_not_fitted_and_widen_with_novelty():
    # ln time = 7 + x, but for a cubic term that the form lacks, which grows away from the middle.
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 6000))
    medians = np.exp(7 + x + 0.1 * y**3 + 0.05 * random.logistic(size=len(x)))
    sample = Sample({"1": np.ones(len(x)), "x": x, "y": y}, medians, 10**12)
    fitted, groups = np.arange(len(x)) < 3000, list("abc") * 1000
    form = {"base": ("x", "y"), "spread": ()}
    model, _ = calibrated(form, sample.where(fitted), groups)
    fresh = scored(model, sample.where(~fitted))
    assert fresh["coverage"] == pytest.approx(0.8, abs=0.03)
    near, far = (model.distribution({"1": 1, "x": 0, "y": y})[1] for y in (0, 4))
    assert far > 2 * near
