"""The making of the difficulty model: its corpus, its measurements, its fit and its scores."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

from xcs_sim import run
from xcs_sim.parameters import parameters_for
from xcs_sim.prediction import corpus, refit, refit_times, times
from xcs_sim.prediction.bench import Bench
from xcs_sim.prediction.fitting import Sample, fit, score
from xcs_sim.prediction.model import FORMAT_VERSION, FORMS, shipped
from xcs_sim.prediction.sequential_times import SEQUENTIAL
from xcs_sim.running import BEHAVIOUR_VERSION, ENGINE
from xcs_theory import load_problem


def test_the_shipped_model_has_this_form_and_was_fitted_on_this_engine():
    document = shipped()
    assert (document["format"], document["provenance"]["engine"]) == (FORMAT_VERSION, ENGINE)
    for name, form in FORMS.items():
        terms = {part: set(weights) for part, weights in document["models"][name].items()}
        assert terms == {part: {"1", *named} for part, named in form.items()}


def test_no_fitted_class_or_generator_is_tested():
    functions = corpus.corpus(240)
    trained = {function.symmetry_class for function in functions.training}
    for tested in (functions.held_out, functions.unseen, functions.beyond):
        assert tested and not trained & {function.symmetry_class for function in tested}
    assert {f.generator for f in functions.unseen}.isdisjoint(
        f.generator for f in functions.training
    )
    assert {f.problem.length for f in functions.training} == set(range(4, 11))


def test_a_symmetric_or_padded_function_is_in_the_same_class():
    outputs = np.random.default_rng(0).random((2,) * 5) < 0.4
    twins = [outputs, ~outputs, outputs.transpose(3, 0, 4, 2, 1), outputs[::-1], outputs.repeat(4)]
    assert len({corpus.Function("", twin.ravel()).symmetry_class for twin in twins}) == 1


def test_stopping_runs_early_leaves_the_median_as_it_is(tmp_path):
    function = corpus.Function("", load_problem("mux:6").table.payoffs.argmax(axis=1) == 1)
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
    weights = fit({"base": ["x"], "crowding": ["y"], "spread": []}, sample).weights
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


def test_a_small_refit_writes_a_document_like_the_shipped_one(tmp_path, monkeypatch):
    monkeypatch.setattr(refit, "HORIZON", 3000)
    document = json.loads(json.dumps(refit.refit(tmp_path, 48), allow_nan=False))
    for key in ("models", "evaluation"):
        assert {name: set(part) for name, part in document[key].items()} == {
            name: set(part) for name, part in shipped()[key].items()
        }
    tested = document["evaluation"]["standard"]["held_out"]["functions"]
    assert document["provenance"]["fitted_functions"]["standard"] + tested == 48


@pytest.mark.parametrize("kind", [times.SINGLE_STEP, SEQUENTIAL])
def test_the_shipped_times_have_these_forms_and_name_this_behaviour(kind):
    document = shipped(kind.file)
    assert document["provenance"]["behaviour_version"] == BEHAVIOUR_VERSION
    for name, form in kind.forms.items():
        terms = {part: set(own) for part, own in kind.model(name).weights.items()}
        assert terms == {part: {"1", *named} for part, named in form.items()}


def test_a_generated_problem_that_is_a_benchmark_is_not_fitted():
    plan = replace(refit_times.SINGLE_STEP_PLAN, count=4)
    first, *rest = refit_times.training_cases(plan, [])
    left = refit_times.training_cases(plan, [refit_times.Case("test", first.problem)])
    assert [case.problem.name for case in left] == [case.problem.name for case in rest]


def test_intervals_cover_a_kind_that_was_not_fitted_and_widen_with_novelty():
    # ln time = 7 + x, but for a cubic term that the form lacks, which grows away from the middle.
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 6000))
    medians = np.exp(7 + x + 0.1 * y**3 + 0.05 * random.logistic(size=len(x)))
    sample = Sample({"1": np.ones(len(x)), "x": x, "y": y}, medians, 10**12)
    fitted, groups = np.arange(len(x)) < 3000, list("abc") * 1000
    form = {"base": ("x", "y"), "spread": ()}
    model, _ = refit_times.calibrated(form, sample.where(fitted), groups)
    fresh = refit_times.scored(model, sample.where(~fitted), 0)
    assert fresh["coverage"] == pytest.approx(0.8, abs=0.03)
    near, far = (model.distribution({"1": 1, "x": 0, "y": y})[1] for y in (0, 4))
    assert far > 2 * near
