"""Sweeps that are killed, interrupted, run twice at once, or that lose a Dask worker."""

import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, chdir, closing, contextmanager
from pathlib import Path

import pytest

from tests.cli.harness import COMMAND, hear_ctrl_c, refusal
from xcs_sim import read_store, run, sweep
from xcs_sim.experiments.cluster import on_dask
from xcs_sim.experiments.executors import PlannedRun
from xcs_sim.prediction.sizing import configured
from xcs_sim.runs.running import Setup
from xcs_theory.errors import InputError

PLAN = """
problems = ["mux:11", { name = "woods1", trials = 300 }]
runs = 30
record_every = 500
"""
TOTAL = 60


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    path = tmp_path_factory.mktemp("plan") / "plan.toml"
    path.write_text(PLAN)
    return path


def content(swept):
    return [(run, run.curves.tolist()) for arm in swept.arms for run in arm.results.runs]


@pytest.fixture(scope="module")
def undisturbed(plan):
    return content(sweep(plan))


@contextmanager
def started(*command, **options):
    arguments = list(map(str, command))
    with subprocess.Popen(
        arguments, stdout=subprocess.DEVNULL, preexec_fn=hear_ctrl_c, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def stored(folder):
    if not (folder / "runs.sqlite").exists():
        return 0
    with closing(sqlite3.connect(folder / "runs.sqlite", timeout=60)) as database:
        has_tables = database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
        return has_tables and database.execute("SELECT count(*) FROM runs").fetchone()[0]


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def stored_beyond(count, folder):
    """Wait until more than `count` runs are stored, and return how many are."""
    wait_until(lambda: stored(folder) > count)
    return stored(folder)


@pytest.mark.parametrize("problem", ['"mux:11"', '{ name = "woods1", trials = 300 }'])
def test_sigkill_at_random_moments(problem, tmp_path):
    def plan_of(runs):
        path = tmp_path / f"{runs}.toml"
        path.write_text(f"problems = [{problem}]\nruns = {runs}\nrecord_every = 500")
        return path

    # Too long to end, so that each kill finds the sweep at work however late it comes.
    endless, moments, count = plan_of(100_000), random.Random(problem), 0
    for _ in range(2):
        with started(COMMAND, "sweep", endless, "--out", tmp_path, "--jobs", 1) as process:
            seen = stored_beyond(count, tmp_path)
            time.sleep(moments.uniform(0, 0.1))
        count = stored(tmp_path)
        assert process.returncode == -signal.SIGKILL
        assert count >= seen
    (arm,) = read_store(tmp_path)
    rest = plan_of(count + 3)
    whole = sweep(rest)
    assert arm.runs == whole.arms[0].results.runs[:count]
    assert content(sweep(rest, out=tmp_path)) == content(whole)


def test_two_sweeps_on_one_store(plan, undisturbed, tmp_path):
    command = COMMAND, "sweep", plan, "--out", tmp_path
    with started(*command) as first, started(*command) as second:
        assert first.wait(200) == second.wait(200) == 0
    with closing(sqlite3.connect(tmp_path / "runs.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert stored(tmp_path) == TOTAL
    assert content(sweep(plan, out=tmp_path)) == undisturbed


def test_ctrl_c_stops_a_run_that_would_take_hours(undisturbed, tmp_path):
    with started(COMMAND, "run", "mux:20", "--trials", 10**10, "--out", tmp_path) as process:
        wait_until((tmp_path / "runs.sqlite").exists)
        time.sleep(1.5)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_ctrl_c_is_heard_while_another_program_holds_the_store(undisturbed, tmp_path):
    run("mux:3", runs=1, trials=10, out=tmp_path)
    command = COMMAND, "run", "mux:3", "--trials", 10, "--out", tmp_path
    with closing(sqlite3.connect(tmp_path / "runs.sqlite", isolation_level=None)) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM runs")
        with started(*command, stderr=subprocess.PIPE) as process:
            assert b"Waiting for another program" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130


# The worker picks its own moment to die, since a kill from outside may come after the last run.
DOOMED = """
import itertools, signal
from xcs_sim.experiments import workers
simulate, calls = workers.simulate_on_worker, itertools.count()
def simulate_or_die(*arguments):
    if next(calls) == 10:
        signal.raise_signal(signal.SIGKILL)
    return simulate(*arguments)
workers.simulate_on_worker = simulate_or_die
"""


def test_dask_with_a_worker_lost_one_with_no_xcslab_and_then_no_scheduler(
    plan, undisturbed, tmp_path
):
    dask, contact = Path(sys.executable).with_name("dask"), tmp_path / "scheduler.json"
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    local += "--scheduler-file", contact
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['xcs_sim'] = None")
    (tmp_path / "doomed.py").write_text(DOOMED)
    no_xcslab = os.environ | {"PYTHONPATH": str(tmp_path)}
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            started(dask, "scheduler", "--port", 0, *local, env=no_xcslab)
        )
        worker = dask, "worker", "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path
        doomed = stack.enter_context(started(*worker, *local, "--preload", tmp_path / "doomed.py"))
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]

        command = COMMAND, "sweep", plan, "--out", tmp_path, "--scheduler", address
        coordinator = stack.enter_context(started(*command))
        assert doomed.wait(200) == -signal.SIGKILL
        assert stored(tmp_path) < TOTAL
        with started(*worker, *local):
            assert coordinator.wait(200) == 0
            operators_travel(address, tmp_path / "own")

        with (
            started(*worker, *local, env=no_xcslab),
            pytest.raises(InputError, match=r"No module named 'xcs_sim.*install the same"),
        ):
            sweep(plan, scheduler=address)
        with (
            pytest.raises(InputError, match="stopped answering"),
            closing(waiting(address)) as runs,
        ):
            next(runs)
            scheduler.kill()
            list(runs)
    assert stored(tmp_path) == TOTAL
    assert content(sweep(plan, out=tmp_path)) == undisturbed


OWN = """
FLOOR = 0.01
def low(limit, trial):
    return FLOOR if trial < limit else -1.0
def steep(rule, settings, limit=1000):
    return 1.0 if rule.error < 10 else low(limit, settings.trial)
"""


def operators_travel(address, folder):
    """The path is relative, and the workers were started elsewhere. Folds travel too."""
    folder.mkdir()
    (folder / "own.py").write_text(OWN)
    text = 'problems = ["mux:6"]\nruns = 2\ntrials = 300\nfolds = 2\n'
    text += '[settings]\naccuracy = "own.py:steep"\n'
    with chdir(folder):
        Path("plan.toml").write_text(text)
        assert content(sweep("plan.toml", scheduler=address)) == content(sweep("plan.toml"))
        Path("plan.toml").write_text(text + "limit = 100")
        with pytest.raises(InputError, match=r"^own.py, line 6: steep returned -1.0 in trial 10"):
            sweep("plan.toml", scheduler=address)
        Path("own.py").write_text(OWN.replace("else -1.0", "else open('x')"))
        with pytest.raises(InputError, match=r"^own.py, line 4: Numba cannot compile"):
            sweep("plan.toml", scheduler=address)


def waiting(address):
    """A run on a cluster that has no worker for it."""
    setup = Setup(*configured("mux:3", "standard", None), None, 10)
    return on_dask([PlannedRun(0, setup, 0, 0, 10, False)], address, lambda _: None)


def test_a_malformed_scheduler_address(plan, tmp_path):
    assert "scheduler" in refusal("sweep", plan, "--out", tmp_path, "--scheduler", "nonsense://")
