"""Test sets and folds, and results under the user's names."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from tests.sim.monk import monk_1
from xcs_sim import Simulation, read_store, run, sweep, write_sweep_report
from xcs_sim.experiments import executors
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.holdout import holdout_of
from xcs_sim.runs.results import TEST_MEASURES, RunResult
from xcs_sim.validation.summaries import summarise
from xcs_theory import InputError, load_problem
from xcslab.cli.app import app

X, Y = monk_1()
QUICK = {"runs": 3, "trials": 3000, "against": None}
UCS = {"learner": "ucs"}


def test_folds_are_stratified_seeded_and_part_the_observations():
    generator = np.random.default_rng(1)
    inputs, classes = (
        generator.integers(2, size=(103, 3)),
        generator.choice(3, 103, p=[0.6, 0.3, 0.1]),
    )
    whole = Counter(zip(map(tuple, inputs.tolist()), classes.tolist(), strict=True))
    folds = holdout_of(load_problem(inputs, classes), None, 5)

    def held_out(seed, number):
        tests = []
        for training, questions in folds.splits(seed, number):
            labels = questions.right.argmax(axis=1)
            tests.append(
                Counter(zip(map(tuple, questions.inputs.tolist()), labels.tolist(), strict=True))
            )
            assert (abs(np.bincount(labels, minlength=3) - np.bincount(classes) / 5) < 1).all()
            rows, payoffs, chances = training.table.observed
            seen = zip(
                map(tuple, training.table.inputs[rows].tolist()),
                payoffs.argmax(axis=1),
                strict=True,
            )
            counts = dict(zip(seen, chances * (103 - len(labels)), strict=True))
            assert counts == pytest.approx(dict(whole - tests[-1]))
        assert sum(tests, Counter()) == whole
        return tests

    assert held_out(0, 1) != held_out(0, 0) == held_out(0, 0) != held_out(1, 0)


@pytest.mark.parametrize("options", [{}, {"imbalance": 4}], ids=["plain", "weighted"])
def test_a_learner_that_only_memorises_has_to_guess(options):
    memorising = UCS | {"p_wildcard": 0, "theta_ga": 1e9}
    results = run(load_problem("parity:5", **options), settings=memorising, folds=8, **QUICK)
    assert results.values("performance").tolist() == [1] * 3
    assert results.values("test_accuracy") == pytest.approx([0.5] * 3)


def thrice(inputs):
    """Distinct inputs with random classes, each in three rows."""
    generator = np.random.default_rng(0)
    bits = generator.permutation(1024)[:inputs, None] >> np.arange(10) & 1
    return load_problem(bits.repeat(3, axis=0), generator.integers(2, size=inputs).repeat(3))


def test_repeated_rows_are_remembered_and_unseen_ones_are_guessed():
    """In two folds, all three rows of an input fall together with a chance of a quarter."""
    memorising = UCS | {"p_wildcard": 0, "theta_ga": 1e9}
    results = run(thrice(120), settings=memorising, folds=2, **QUICK)
    unseen = np.array(results.unseen_rows) / 360
    assert unseen.mean() == pytest.approx(0.25, abs=0.07)
    assert results.values("test_accuracy") == pytest.approx(1 - unseen / 2)
    assert results.values("test_accuracy_unseen") == pytest.approx([0.5] * 3)


def test_runs_with_no_unseen_row_have_none_and_are_left_out_of_the_mean():
    memorising = UCS | {"p_wildcard": 0, "theta_ga": 1e9}
    some = run(thrice(8), settings=memorising, folds=3, runs=12, trials=200, against=None)
    lacking = [each.test_accuracy_unseen is None for each in some.runs]
    assert lacking == [rows == 0 for rows in some.unseen_rows] and 0 < sum(lacking) < 12
    means = {summary.measure: summary.centre.estimate for summary in summarise(some)}
    assert means["test_accuracy_unseen"] == pytest.approx(0.5)
    none = run("mux:3", test=([[0, 0, 1], [0, 1, 0]], [0, 1]), **QUICK)
    assert "among the training inputs" in none.reasons["test_accuracy_unseen"]


@pytest.mark.parametrize(
    ("held", "derived"),
    [
        ({"test": (X, Y), "keep_population": True}, True),
        ({"test": (X[1::2], Y[1::2])}, True),
        ({"test": (X, Y)}, False),
        ({"folds": 2, "keep_population": True}, False),
    ],
)
def test_runs_stored_without_the_unseen_accuracy(held, derived, tmp_path, monkeypatch):
    rows = [*range(0, 432, 2)] * 2
    problem, whole = load_problem(X.iloc[rows], Y.iloc[rows]), RunResult.to_dict
    with monkeypatch.context() as older:
        older.setattr(RunResult, "to_dict", lambda r: whole(r) | {"test_accuracy_unseen": None})
        made = run(problem, out=tmp_path, **held, **QUICK)
    monkeypatch.delattr(executors, "simulate")
    served = run(problem, out=tmp_path, **held, **QUICK)
    assert served.runs == made.runs
    if derived:
        assert served.records() == made.records()
    else:
        assert "stored without it" in served.reasons["test_accuracy_unseen"]


def test_folds_add_a_measure_and_change_no_other(tmp_path):
    problem = load_problem(X, Y)
    plain, folded = (run(problem, settings=UCS, folds=k, out=tmp_path, **QUICK) for k in (None, 3))
    assert folded.values("test_accuracy").min() > 0.9
    for one, other in zip(plain.runs, folded.runs, strict=True):
        on_training_rows = {"confusion": one.to_dict()["confusion"]}
        assert one.to_dict() == other.to_dict() | dict.fromkeys(TEST_MEASURES) | on_training_rows
    assert {arm.runs for arm in read_store(tmp_path)} == {plain.runs, folded.runs}


def test_the_key_has_what_is_held_out_and_only_then():
    def key(rows=slice(None), **held):
        return Experiment.of(load_problem(X.iloc[rows], Y.iloc[rows]), **held).identity(None)

    twice = [*range(432)] * 2
    assert key() == key(twice) and not {"folds", "test"} & json.loads(key()).keys()
    tests = key(test=(X, Y)), key(test=(X[1:], Y[1:]))
    assert len({key(), key(folds=2), key(folds=3), key(twice, folds=2), *tests}) == 6


@pytest.fixture
def files(tmp_path, monkeypatch):
    """The class is first. Of the 9 test rows, one has a false class and one a new one."""
    monkeypatch.chdir(tmp_path)
    rows = "pick,colour,size\n=go,red,big\n=go,red,small\nstop,blue,big\nstop,blue,small\n"
    rows += "stop,blue,big\n"
    (tmp_path / "train.csv").write_text(rows)
    (tmp_path / "test.csv").write_text(
        rows + "=go,red,huge\nstop,blue,huge\nstop,red,big\nwait,red,big"
    )
    return tmp_path


def test_a_test_file_from_the_command_line(files):
    line = "run train.csv --class 0 --data --test test.csv --runs 2 --trials 2000 --out out"
    document = json.loads(CliRunner().invoke(app, [*line.split(), "--json"]).stdout)
    assert [each["test_accuracy"] for each in document["runs"]] == [7 / 9] * 2
    # The unseen rows are those of the new size, which are right, and no other.
    assert [each["test_accuracy_unseen"] for each in document["runs"]] == [1, 1]
    assert document["unseen_rows"] == [2, 2]
    assert document["classes"] == ["=go", "stop"]
    table = CliRunner().invoke(app, line.split()).stdout
    assert "test_accuracy_unseen" in table and "performance[stop]" in table
    assert pd.read_csv("out/runs.csv")["test_accuracy_unseen"].tolist() == [1, 1]
    assert pd.read_csv("out/runs.csv")["performance[=go]"].tolist() == [1, 1]
    rules = pd.read_csv("out/population.csv")
    assert ["colour=red", "'=go"] in rules[["when", "says"]].to_numpy().tolist()


def test_a_population_has_the_users_names_and_starts_a_run(files):
    problem = load_problem("train.csv", class_="0")
    table = Simulation(problem).step(500).population()
    assert "colour=blue" in table.when.tolist()
    assert Simulation(problem, population=table).population().equals(table)


def test_a_sweep_ranks_on_it(files):
    (files / "plan.toml").write_text(
        'problems = [{ name = "train.csv", class = 0, data = true, test = "test.csv" }, "mux:6"]\n'
        "folds = 4\nruns = 6\ntrials = 2000\n[arms.starved]\npopulation_size = 4\n[arms.fed]\n"
    )
    swept = sweep("plan.toml")
    assert (swept.measure, swept.ranking.pairs[0].better) == ("test_accuracy", "fed")
    assert swept.arms[1].results.values("test_accuracy").tolist() == [7 / 9] * 6
    assert swept.to_frame()["performance[stop]"].notna().tolist() == [True] * 12 + [False] * 12
    page = write_sweep_report(swept, files).read_text(encoding="utf-8")
    assert "4-fold cross-validation of 64" in page and "performance[stop]" in page
    (files / "plan.toml").write_text('problems = ["mux:6"]\nmeasure = "test_accuracy"')
    with pytest.raises(InputError, match="needs folds"):
        sweep("plan.toml")


@pytest.mark.parametrize(
    ("problem", "held", "message"),
    [
        ("mux:3", {"folds": 1}, "from 2 to"),
        ("mux:3", {"folds": 9}, "observations, 8"),
        ("mux:3", {"folds": 2.0}, "whole number"),
        ("mux:3", {"folds": 2, "test": (X, Y)}, "keep one"),
        ("mux:3", {"test": (X, Y)}, "6 attributes"),
        ("mux:70", {"folds": 2}, "past the limit"),
        ("woods1", {"folds": 2}, "single-step"),
    ],
)
def test_refusals(problem, held, message):
    with pytest.raises(InputError, match=message):
        run(problem, **held)
