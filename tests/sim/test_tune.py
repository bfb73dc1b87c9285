"""`tune`: its aim, its verdict, and a short search."""

import json
import math
import sys
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from xcs_sim import run, tune
from xcs_sim.experiments import executors
from xcs_sim.learners.parameters import parameters_for
from xcs_sim.tuning.aim import Aim
from xcs_theory import InputError, load_problem
from xcs_theory.difficulty.niches import niches_of
from xcslab.cli.app import app

SHORT = {"candidates": 8, "runs": 6, "jobs": 2}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tune")
    return folder, tune("mux:6", 600, {"Beta": 0.25}, out=folder, **SHORT)


@pytest.mark.parametrize(("spec", "allowed"), [("mux:6", False), ("parity:4", True)])
def test_a_lookup_table_fails_the_aim_unless_nothing_is_smaller(spec, allowed):
    problem = load_problem(spec)
    aim = Aim.of(problem, niches_of(problem), parameters_for(problem), "solved")
    (table,) = run(problem, settings={"p_wildcard": 0, "theta_ga": 1e9}, runs=1, trials=4000).runs
    assert table.solved_at
    assert table.macroclassifiers == 2 * 2**problem.length
    assert math.isfinite(aim.cost(table)) == allowed


def test_a_population_that_ends_small_and_general_is_no_table_however_it_began():
    problem = load_problem("mux:6")
    aim = Aim.of(problem, niches_of(problem), parameters_for(problem), "solved")
    (end,) = run(problem, settings={"p_wildcard": 0.2, "population_size": 400}, runs=1).runs
    assert end.macroclassifiers < 64 and not aim.is_table(end)
    assert aim.cost(end) == end.solved_at * math.sqrt(end.macroclassifiers)


def test_the_winner_keeps_what_is_fixed_and_its_fresh_runs_can_be_repeated(stored):
    _, tuning = stored
    assert len(tuning.candidates) == 8
    assert all("beta" not in each.settings for each in tuning.candidates)
    for entrant in (tuning.tuned, tuning.advised):
        assert entrant.parameters.beta == 0.25
        first = tuning.to_dict()["first_run"]
        again = run(
            "mux:6", settings=entrant.settings, runs=6, trials=tuning.trials, first_run=first
        )
        assert [r.solved_at for r in again.runs] == [r.solved_at for r in entrant.runs]
    assert "<table" in tuning._repr_html_()


def test_a_second_call_retraces_the_store(stored, monkeypatch):
    folder, tuning = stored
    simulate, lengths = executors.simulate, []

    def counted(plan, tick):
        lengths.append(plan.trials)
        return simulate(plan, tick)

    monkeypatch.setattr(executors, "simulate", counted)
    line = "tune mux:6 --budget 600 --set beta=0.25 --candidates 8 --runs 6 --jobs 2 --json --out"
    found = json.loads(CliRunner().invoke(app, [*line.split(), str(folder)]).stdout)
    assert lengths == [1]  # which only compiles
    assert found["tuned"]["solved_at"] == tuning.tuned.median("solved_at").estimate
    assert found["advised"]["solved_at"] == tuning.advised.median("solved_at").estimate


@pytest.mark.parametrize(
    ("tuned", "advised", "verdict", "words"),
    [
        (
            (1000, 20),
            (2000, 20),
            "better",
            "faster, and no difference in the number of rules",
        ),
        ((1000, 40), (3000, 20), "better", "are faster, and end with more rules"),
        ((2000, 10), (1500, 90), "better", "are slower, and end with fewer rules"),
        ((2000, 20), (1000, 20), "worse", "are slower"),
        ((2000, 20), (2010, 20), "no better", "not shown to differ in speed"),
        ((2000, 20), (None, 20), "better", "With the advised settings, at least half"),
        ((None, 20), (None, 20), "no better", "Neither"),
        # The advice has an infinite cost here, as its rules are too specific.
        ((3000, 52), (1800, 39, 0.9), "no better", "are slower, and end with more rules"),
    ],
)
def test_the_verdict(stored, tuned, advised, verdict, words):
    _, tuning = stored

    def entrant(time, rules, specificity=0.5):
        end = {"macroclassifiers": rules, "specificity": specificity, "performance": 1}
        good = replace(tuning.advised.runs[0], **end)
        runs = tuple(replace(good, solved_at=time and time + 50 * k) for k in range(10))
        return replace(tuning.advised, runs=runs)

    made = replace(tuning, tuned=entrant(*tuned), advised=entrant(*advised))
    assert words in made.answer
    assert made.verdict == verdict
    assert ("are better" in made.answer) == (verdict == "better")
    json.dumps(made.to_dict(), allow_nan=False)


def test_runs_are_given_up_when_the_budget_ends():
    # One such run would take hours.
    found = tune("mux:6", 0.3, trials=10**10).to_dict()
    assert (found["verdict"], found["tuned"]["solved_at"]) == ("inconclusive", None)


@pytest.mark.parametrize("budget", [0, -1, math.nan, math.inf, "60"])
def test_a_bad_budget_is_refused(budget):
    with pytest.raises(InputError, match="seconds above 0"):
        tune("mux:6", budget)


def test_without_optuna_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(InputError, match=r"\[tune\]"):
        tune("mux:6", 1)
