import csv
import resource
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.cli.harness import document, refusal
from xcs_sim.experiments import executors, experiment
from xcs_sim.experiments.runner import run
from xcs_sim.experiments.store import read_store
from xcs_sim.report.sweep_page import write_sweep_report
from xcs_sim.validation.sweep import sweep
from xcs_theory import load_problem
from xcs_theory.errors import InputError, unknown

PLAN = """
problems = ["mux:6", { name = "parity:3", rewards = [100, 0], trials = 1500 }]
runs = 6
trials = 4000
[settings]
theta_ga = 12
[grid]
population_size = [400, 12]
"""
STORED = Path(__file__).parent / "stored"


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "plan.toml").write_text(PLAN)
    return tmp_path / "plan.toml"


@pytest.fixture
def computed(monkeypatch):
    """The numbers of the runs that were really simulated."""
    numbers, simulate = [], executors.simulate
    monkeypatch.setattr(
        executors, "simulate", lambda job, tick: numbers.append(job.number) or simulate(job, tick)
    )
    return numbers


def test_the_released_columns_keep_their_places(tmp_path):
    (tmp_path / "plan.toml").write_text('problems = ["mux:3"]\nruns = 1\ntrials = 1\n')
    swept = sweep(tmp_path / "plan.toml")
    assert swept.header[10:13] == ("regret", "solved_at_censored", "mastered_at_censored")
    assert next(swept.rows())[11] is True


def test_an_arm_is_the_experiment_that_it_names(plan):
    swept = sweep(plan)
    direct = run("mux:6", settings={"theta_ga": 12, "population_size": 400}, runs=6, trials=4000)
    assert swept.arms[0].results.runs == direct.runs
    frame = swept.to_frame()
    assert frame.trials.tolist() == [4000] * 12 + [1500] * 12
    assert frame.population_size.tolist() == ([400] * 6 + [12] * 6) * 2


def test_the_command_reports_censored_runs_and_compares_arms(plan, tmp_path):
    result = document("sweep", plan, "--out", tmp_path / "out")
    with (tmp_path / "out/runs.csv").open() as file:
        starved = [row for row in csv.DictReader(file) if row["population_size"] == "12"]
    # Twelve classifiers cannot hold the sixteen rules of either problem.
    assert [(r["solved_at"], r["solved_at_censored"]) for r in starved] == [("", "True")] * 12
    rows = {r["measure"]: r for r in result["comparisons"] if r["problem"] == "mux:6"}
    solved, performance = rows["solved_at"], rows["performance"]
    assert (solved["censored"], solved["estimate"], solved["effect_size_a"]) == (6, None, 1)
    assert performance["difference_high"] < 0 and performance["effect_size_a"] == 0
    assert "not reached" in (tmp_path / "out/index.html").read_text()


def test_a_rerun_computes_only_what_is_missing(tmp_path, computed, monkeypatch):
    def new_runs(problem="mux:3", **options):
        computed.clear()
        options = {"runs": 3, "trials": 200, **options}
        stored, numbers = run(problem, out=tmp_path, **options), sorted(computed)
        fresh = run(problem, **options)
        assert stored.runs == fresh.runs
        assert (stored.curves("specificity") == fresh.curves("specificity")).all()
        return numbers

    assert new_runs() == [0, 1, 2]
    assert new_runs(runs=5) == [3, 4]
    assert new_runs(runs=2, settings={"nu": 5}) == []
    for other in ({"seed": 1}, {"trials": 201}, {"settings": {"mu": 0}}, {"problem": "parity:3"}):
        assert new_runs(**other) == [0, 1, 2]
    assert new_runs(against="general") == [0, 1, 2]
    monkeypatch.setattr(experiment, "ENGINE", "another")
    assert new_runs() == [0, 1, 2]


def test_a_format_1_store_opens(tmp_path):
    """It holds two runs of mux:3, beside the runs.csv that was written with it."""
    shutil.copy(STORED / "store-1.db", tmp_path / "runs.sqlite")
    (arm,) = read_store(tmp_path)
    assert (arm.problem, arm.identity["parameters"]["population_size"]) == ("mux:3", 40)
    with (STORED / "store-1.csv").open() as file:
        for result, row in zip(arm.runs, csv.DictReader(file), strict=True):
            texts = {k: "" if v is None else str(v) for k, v in result.to_dict().items()}
            assert row.items() <= texts.items()
            assert len(result.classifiers) == result.curve("macroclassifiers")[-1]


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 4", "upgrade"), ("PRAGMA application_id = 7", "another program")],
)
def test_a_newer_or_foreign_store_is_left_alone(tmp_path, statement, message):
    run("mux:3", runs=1, trials=10, out=tmp_path)
    with closing(sqlite3.connect(tmp_path / "runs.sqlite")) as database:
        database.execute(statement)
    before = (tmp_path / "runs.sqlite").read_bytes()
    with pytest.raises(InputError, match=message):
        run("mux:3", runs=2, trials=10, out=tmp_path)
    assert (tmp_path / "runs.sqlite").read_bytes() == before


def test_a_file_that_is_no_store_is_left_alone(tmp_path):
    (tmp_path / "runs.sqlite").write_text("my notes " * 50)
    with pytest.raises(InputError, match="not a database"):
        run("mux:3", runs=1, trials=10, out=tmp_path)
    assert (tmp_path / "runs.sqlite").read_text() == "my notes " * 50


def test_a_full_disk_loses_nothing(plan, tmp_path, computed):
    """A limit on the size of files stands in for the disk."""
    sweep(plan, out=tmp_path)
    room = (tmp_path / "runs.sqlite").stat().st_size + 20_000
    plan.write_text(PLAN.replace("runs = 6", "runs = 12"))
    message = refusal(
        *("sweep", plan, "--out", tmp_path),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert "free some disk space" in message
    computed.clear()
    resumed = sweep(plan, out=tmp_path)
    assert min(computed) >= 6
    assert list(resumed.rows()) == list(sweep(plan).rows())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("problems = [", "not valid TOML"),
        ("runs = 3", "problems: Field required"),
        ('problem = "mux:6"', "did you mean 'problems'"),
        ('problems = "mux:6"\nbeta = 0.1', r"under \[settings\]"),
        ('problems = "mux:6"\n[grid]\nbeta = [0.1, 2]', "beta=2"),
        ('problems = "mux:6"\n[grid]\nbeta = []', "grid.beta"),
        ('problems = "mux:6"\n[grid]\nmu = [0]\n[settings]\nmu = 0', "keep one"),
        ('problems = "mux:6"\n[grid]\nmu = [0, 1]\n[settings]\nMU = 0', "keep one"),
        ('problems = "mux:6"\n[grid]\nmu = [0, 1]\nMu = [0, 1]', "twice"),
        ('problems = ["mux:6", "mux:7"]', "mux:7"),
        ('problems = "mux:6"\nruns = 1e9', "at most"),
        ('problems = "mux:6"\nruns = true', "runs"),
        ('problems = "mux:6"\n[settings]\nbeta = true', "beta"),
    ],
)
def test_a_bad_plan_is_refused_before_any_run(plan, text, message, computed):
    plan.write_text(text)
    with pytest.raises(InputError, match=message):
        sweep(plan)
    assert not computed


def test_a_plan_saved_on_windows(plan):
    expected = list(sweep(plan).rows())
    plan.write_text(PLAN, encoding="utf-8-sig", newline="\r\n")
    assert list(sweep(plan).rows()) == expected


def test_first_run_numbers_a_sweep_s_runs(plan):
    plan.write_text('problems = "mux:3"\ntrials = 50\nruns = 2\nfirst_run = 4')
    assert sweep(plan).to_frame().run.tolist() == [4, 5]
    assert sweep(plan, first_run=0).to_frame().run.tolist() == [0, 1]


def test_two_gammas_must_agree(plan):
    maze, brief = load_problem("woods1", gamma=0.9), {"runs": 1, "trials": 1, "against": None}
    with pytest.raises(InputError, match=r"gamma 0\.9.*gamma=0\.5"):
        run(maze, settings={"gamma": 0.5}, **brief)
    for problem in (maze, "woods1"):
        assert run(problem, settings={"gamma": 0.9}, **brief).experiment.problem.maze.gamma == 0.9
    plan.write_text('problems = [{name = "woods1", gamma = 0.71}]\n[grid]\ngamma = [0.71, 0.5]')
    with pytest.raises(InputError, match="make them agree"):
        sweep(plan)


def test_only_a_near_name_is_suggested():
    with pytest.raises(InputError, match=r"'colour'\. The choices are learner, pop"):
        run("mux:3", settings={"colour": 1})
    assert "did you mean" not in str(unknown("parameter", "noise", ["crossover", "nu"]))
    assert "mean 'population_size'" in str(unknown("parameter", "pop", ["population_size"]))


def test_a_rerun_removes_the_figures_that_it_wrote_and_no_others(tmp_path):
    plan, out = tmp_path / "plan.toml", tmp_path / "out"
    for problems in ('"mux:3", "parity:3"', '"mux:3"'):
        plan.write_text(f"problems = [{problems}]\nruns = 1\ntrials = 20")
        write_sweep_report(sweep(plan), out)
        (out / "curves-7.pdf").write_text("the user's own")
    assert {path.name for path in out.glob("*.pdf")} == {"curves-1.pdf", "curves-7.pdf"}
