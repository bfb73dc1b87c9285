"""`falsify no-worse`, `no-better` and separating suites, on variants with planted faults."""

import json
import pickle
import shlex

import numpy as np
import pytest
from hypothesis import strategies as st
from typer.testing import CliRunner

import xcslab
from xcs_sim.comparing.candidates import KINDS, levels_of, shorter
from xcs_sim.comparing.pair import SIDES, Pair
from xcs_sim.comparing.separating import _symmetry
from xcs_sim.experiments import executors
from xcslab import InputError, LimitError, falsify_variant, load_problem
from xcslab.cli.app import app

SHORT = {"trials": 200, "jobs": 1}
# Its predictions hardly move from their first value.
STUCK = {"beta_p": 1e-9, "averaging": False}
TABLE = '''
import random

class Table:
    """Remembers each payoff. It answers wrongly with the chance `slip`, where `fault` says."""

    def __init__(self, length, actions, seed, settings):
        self.paid, self.actions, self.random = {}, actions, random.Random(seed)
        self.fault, self.slip = getattr(settings, "fault", ""), getattr(settings, "slip", 0.5)
        where = {"always": True, "long": length >= 5, "actions": actions == 3}
        self.faulty = where.get(self.fault, False)

    def act(self, situation, explore):
        seen, actions = situation.tobytes(), range(self.actions)
        best = max(actions, key=lambda action: self.paid.get((seen, action), 500))
        if not explore and self.faulty and self.random.random() < self.slip:
            best = (best + 1) % self.actions
        self.last = seen, self.random.choice(actions) if explore else best
        return self.last[1]

    def learn(self, reward, done):
        self.faulty |= self.fault == "noise" and self.paid.get(self.last, reward) != reward
        self.paid[self.last] = reward
'''


@pytest.fixture
def table(tmp_path):
    (tmp_path / "my table.py").write_text(TABLE)
    return {"base": {"learner": f"{tmp_path / 'my table.py'}:Table"}, "trials": 60, "jobs": 1}


def printed(*words):
    done = CliRunner().invoke(app, [*map(str, words), "--json"])
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("fault", "expected"), [("long", "bits:" + "0" * 32), ("actions", "bits:02")]
)
def test_a_fault_is_caught_on_the_simplest_problem_that_has_it(table, fault, expected):
    found = falsify_variant("no-worse", {"fault": fault}, **table)
    assert found.counterexample == expected


def test_a_fault_under_noise_is_caught_only_there(table):
    plain = falsify_variant("no-worse", {"fault": "noise"}, max_length=1, **table)
    noisy = falsify_variant("no-worse", {"fault": "noise"}, problems="noisy", **table)
    assert plain.counterexample is None and noisy.problem.noise and noisy.problem.length == 1


def test_the_interval_holds_the_planted_effect_and_the_claims_are_opposite(table):
    # On the constant 0 the table is always right, so its loss is just the chance of a slip.
    settings, options = {"fault": "always", "slip": 0.2}, {"problems": "bits:00", **table}
    found = falsify_variant("no-worse", settings, **options)
    assert found.interval.low < -0.2 < found.interval.high < -0.15
    assert found.means == {"variant": pytest.approx(-found.effect), "base": 0}
    assert falsify_variant("no-better", settings, **options).counterexample is None


def test_a_confirmation_that_further_runs_contradict_is_not_reported(table, monkeypatch):
    def confirms_all(sample, problem, direction):
        return True, sample([problem], 40, "confirming")[problem]

    monkeypatch.setattr("xcs_sim.comparing.decisions.confirm", confirms_all)
    found = falsify_variant("no-better", {"fault": "always"}, problems="bits:00", **table)
    assert found.counterexample is None and found.detectable


def test_the_effect_that_could_have_been_found_is_found_when_it_is_planted(table):
    def search(slip, seed):
        base = {**table["base"], "fault": "always", "slip": 0.2}
        options = table | {"base": base, "problems": ["bits:00", "bits:0000"], "seed": seed}
        return falsify_variant("no-worse", {"slip": slip}, **options)

    nothing = search(0.2, 0)
    # A run's loss is binomial, and a confirmation needs three quarters of its deviation.
    assert nothing.detectable == pytest.approx(0.75 * (0.2 * 0.8 / 60) ** 0.5, rel=0.4)
    assert sum(bool(search(0.2 + nothing.detectable, seed).problem) for seed in (1, 2, 3)) >= 2


def test_hypothesis_shrinks_a_counterexample_past_what_was_drawn(table):
    constants = st.integers(0, 40).map(lambda more: f"constant:{4 + more}")
    drawn = levels_of(constants, None, 2, 1)[0].candidates
    assert "constant:5" not in [each.problem.name for each in drawn]
    found = falsify_variant(
        "no-worse", {"fault": "long"}, problems=constants, examples=2, seed=1, **table
    )
    assert found.counterexample == "constant:5"


def test_fixing_a_bit_keeps_the_imbalance_and_drops_what_becomes_constant():
    names = {each.problem.name for each in shorter(load_problem("bits:0001@imbalance=3"))}
    assert names == {"bits:01@imbalance=3"}


def test_identical_learners_run_on_different_seeds_and_the_result_says_so():
    pair = Pair.of(problem := load_problem("mux:3"), {"beta": 0.2}, None, None, None, None, 0)
    purposes = "screening", "confirming", "measuring"
    assert len({pair.experiment(problem, s, p).seed for s in SIDES for p in purposes}) == 6
    found = xcslab.assert_no_worse({"beta": 0.2}, max_length=2, **SHORT)
    assert "same parameters as the base" in str(found) and "That is no proof" in str(found)
    assert found.effect is None and found.detectable > 0


def test_under_imbalance_the_common_answer_does_not_look_good():
    found = falsify_variant("no-worse", STUCK, problems="bits:01@imbalance=10", trials=1000)
    assert found.measure == "balanced_performance" and found.effect < -0.2


def test_condensation_does_not_lengthen_one_side_alone():
    problem = load_problem("mux:3")
    pair = Pair.of(problem, {"condensation_trials": 500}, None, None, None, 1000, 0)
    assert {pair.experiment(problem, side, "screening").horizon for side in SIDES} == {1500}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_names_problems_that_load_again(kind):
    candidates = levels_of(kind, None, 3, 0)[1].candidates
    assert [each.size for each in candidates] == sorted(each.size for each in candidates)
    assert all(load_problem(c.problem.name).digest == c.problem.digest for c in candidates)


def test_a_problem_that_a_learner_refuses_is_skipped_with_the_reason():
    found = falsify_variant("no-worse", {"action_mutation": "bits"}, max_length=1, **SHORT)
    assert [*found.skip_reasons.values()] == [2] and "power of two" in str(found)


def test_the_printed_command_repeats_the_effect(table, tmp_path):
    found = falsify_variant("no-worse", {"fault": "noise"}, problems="noisy", seed=5, **table)
    again = printed(*shlex.split(found.command)[1:], "--jobs", 1, "--out", tmp_path / "out")
    assert (again["counterexample"], again["effect"]) == (found.counterexample, found.effect)
    assert "Learning curves" in (tmp_path / "out/index.html").read_text("utf-8")


def test_an_assertion_names_the_problem_and_the_command():
    with pytest.raises(AssertionError, match=r"(?s)is worse.*bits:.*xcslab falsify no-worse"):
        xcslab.assert_no_worse(STUCK, max_length=2, **SHORT)
    with pytest.raises(AssertionError, match="is better"):
        xcslab.assert_no_better({"beta_p": 0.2}, base=STUCK, max_length=1, **SHORT)
    with pytest.raises(AssertionError, match="budget ran out"):
        xcslab.assert_no_worse(STUCK, budget=1e-9, **SHORT)


def test_a_search_that_was_cut_short_resumes_to_the_same_result(tmp_path, monkeypatch):
    options = {"max_length": 2, "trials": 200, "measure": "regret"}
    whole = falsify_variant("no-worse", STUCK, jobs=2, **options)
    options |= {"out": tmp_path, "jobs": 1}
    assert falsify_variant("no-worse", STUCK, budget=1e-9, **options).cut_short
    assert falsify_variant("no-worse", STUCK, **options).to_dict() == whole.to_dict()

    made, simulate = [], executors.simulate
    monkeypatch.setattr(executors, "simulate", lambda p, t: made.append(p.trials) or simulate(p, t))
    again = falsify_variant("no-worse", STUCK, **options)
    assert pickle.loads(pickle.dumps(again)).to_dict() == whole.to_dict() and max(made) == 1


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"bta": 1}, {}, "did you mean 'beta'"),
        ({}, {"beta": 1}, "Parameters go in a dict"),
        ({}, {"measure": "mean-los"}, "did you mean 'mean_loss'"),
        ({}, {"measure": "test_accuracy"}, "in a sweep"),
        ({}, {"measure": "balanced_performance"}, "only under imbalance"),
        ({}, {"problems": "noisey"}, "did you mean 'noisy'"),
        ({}, {"problems": []}, "is empty"),
        ({}, {"problems": st.nothing()}, "gave no problem"),
        ({}, {"problems": "mazes", "max_length": 3}, "single-step"),
        ({}, {"max_length": 11}, "the nearest is 10"),
        ({}, {"budget": 0}, "above 0"),
        ({}, {"seed": -1}, "seed must be"),
        ({"learner": "ucs"}, {"problems": "mazes"}, "single-step problems only"),
        ({"learner": "ucs"}, {"measure": "regret"}, "different rule sets"),
    ],
)
def test_bad_arguments_are_refused(settings, options, message):
    with pytest.raises(InputError, match=message):
        falsify_variant("no-worse", settings, **options)


def test_a_separating_suite_has_both_directions_and_a_sweep_takes_it(tmp_path):
    # Without wildcards, XCS learns parity sooner and a function of few bits later.
    words = "--set", "p_wildcard=0", "--length", 3, "--count", 4, "--trials", 100, "--jobs", 1
    made = printed("suite", "--kind", "separating", *words, "--out", tmp_path)
    problems = made["problems"]
    assert problems[0]["effect_low"] > 0 > problems[-1]["effect_high"]
    assert problems[0]["size"] > problems[-1]["size"]
    assert len({_symmetry(load_problem(each["spec"])) for each in problems}) == 4

    arms = {"base": {}, "variant": {"p_wildcard": 0}}
    swept = xcslab.sweep({"problems": [tmp_path], "arms": arms, "runs": 60, "trials": 100})
    losses = np.reshape([arm.results.values("mean_loss").mean() for arm in swept.arms], (4, 2))
    effects = [each["effect"] for each in problems]
    assert losses[:, 0] - losses[:, 1] == pytest.approx(effects, abs=0.05)


def test_a_suite_says_when_nothing_separates_and_obeys_its_budget():
    made = xcslab.separating_suite({}, length=1, count=3, **SHORT)
    assert [each.group for each in made] == ["no clear difference"] * 2
    assert "better or worse" in str(made) and "Only 2" in str(made)
    with pytest.raises(LimitError, match="budget ended"):
        xcslab.separating_suite(STUCK, length=2, budget=1e-9)
