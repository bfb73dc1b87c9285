"""Stores that are damaged, old, locked, read-only or many."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from xcs_sim import read_store, run
from xcs_sim.experiments import database, executors, experiment
from xcs_theory.errors import InputError

STORED = Path(__file__).parent / "stored"


def both(out=None):
    """Two arms, whose rows span several pages."""
    options = {"runs": 3, "trials": 300, "record_every": 5, "against": None, "out": out}
    return [run(name, keep_population=True, **options) for name in ("mux:3", "parity:3")]


def content(arms):
    return [(r, r.curves.tobytes(), r.classifiers.tobytes()) for arm in arms for r in arm.runs]


def change(folder, statement):
    with closing(sqlite3.connect(folder / "runs.sqlite")) as connection, connection:
        return connection.execute(statement).fetchall()


def damaged(whole, seed):
    draw, data = random.Random(seed), bytearray(whole)
    # Half fall at the ends of pages, where the headers, keys and indexes are.
    edge = draw.randrange(0, len(data), 4096) + draw.choice([0, 4096 - 128]) + draw.randrange(128)
    at = draw.choice([edge, draw.randrange(len(data))])
    match seed % 5:
        case 0:
            data[at // 512 * 512 : at // 512 * 512 + 512] = bytes(512)
        case 1:
            del data[max(at, 2) :]
        case 2:
            data[at] ^= 1 << draw.randrange(8)
        case 3:
            data[at] = draw.randrange(256)
        case 4:
            data[at : at + 16] = draw.randbytes(len(data[at : at + 16]))
    return bytes(data)


@pytest.fixture
def computed(monkeypatch):
    numbers, simulate = [], executors.simulate
    monkeypatch.setattr(
        executors,
        "simulate",
        lambda plan, tick: numbers.append(plan.number) or simulate(plan, tick),
    )
    return numbers


def test_seeded_damage_gives_the_right_result_or_our_error(tmp_path):
    right, mended = content(both(tmp_path)), 0
    whole = (tmp_path / "runs.sqlite").read_bytes()
    for seed in range(40):
        (folder := tmp_path / str(seed)).mkdir()
        (folder / "runs.sqlite").write_bytes(data := damaged(whole, seed))
        try:
            assert content(read_store(folder)) == right
            continue
        except InputError:
            assert (folder / "runs.sqlite").read_bytes() == data
        try:
            assert content(both(folder)) == right
        except InputError:
            assert data[:4096] != whole[:4096]  # only the first page is past repair
            continue
        assert sorted(content(read_store(folder)), key=str) == sorted(right, key=str)
        mended += 1
    assert mended > 10


@pytest.mark.parametrize(
    ("statement", "again"),
    [
        ("UPDATE runs SET curves = zeroblob(length(curves)) WHERE run = 1", [1, 1]),
        ("UPDATE runs SET measures = replace(measures, '300', '301') WHERE run = 2", [2, 2]),
        ("UPDATE arms SET identity = replace(identity, '300', '301')", []),
        ("UPDATE arms SET problem = 'mux:6'", []),
    ],
)
def test_damage_is_reported_and_only_its_runs_are_computed_again(
    tmp_path, computed, caplog, statement, again
):
    right = content(both(tmp_path))
    change(tmp_path, statement)
    with pytest.raises(InputError, match="damaged"):
        read_store(tmp_path)
    assert len(content(read_store(tmp_path, skip_damaged=True))) == (4 if again else 0)
    computed.clear()
    assert content(both(tmp_path)) == content(read_store(tmp_path)) == right
    assert computed == again
    assert "was damaged" in caplog.text and (tmp_path / "damaged-1.sqlite").exists()


@pytest.fixture
def released(tmp_path, monkeypatch):
    """Runs the experiment of the format-1 store in `tmp_path`, as the engine that made it."""
    shutil.copy(STORED / "store-1.db", tmp_path / "runs.sqlite")
    (arm,) = read_store(tmp_path)
    monkeypatch.setattr(experiment, "ENGINE", arm.identity["engine"])
    options = {key: arm.identity[key] for key in ("trials", "seed", "record_every")}
    options |= {"settings": arm.identity["parameters"], "keep_population": True}
    return lambda runs: run("mux:3", runs=runs, out=tmp_path, **options)


def test_format_1_is_reused_and_upgraded_only_when_a_run_is_added(tmp_path, released, computed):
    older = content(read_store(tmp_path))
    assert content([released(2)]) == older and not computed
    assert (tmp_path / "runs.sqlite").read_bytes() == (STORED / "store-1.db").read_bytes()
    released(3)
    assert computed == [2] and change(tmp_path, "PRAGMA user_version") == [(3,)]
    assert content(read_store(tmp_path))[:2] == older
    assert os.listdir(tmp_path) == ["runs.sqlite"]


@pytest.mark.parametrize("column", ["curves", "classifiers"])
def test_a_zeroed_stretch_in_format_1_is_found(tmp_path, released, computed, column):
    ((blob,),) = change(tmp_path, f"SELECT {column} FROM runs WHERE run = 1")
    zeroed = blob[:-160] + bytes(80) + blob[-80:]
    change(tmp_path, f"UPDATE runs SET {column} = x'{zeroed.hex()}' WHERE run = 1")
    with pytest.raises(InputError, match="damaged"):
        read_store(tmp_path)
    released(2)
    assert computed == [1]


def test_reading_after_a_killed_write_changes_nothing(tmp_path):
    right = content(both(tmp_path))
    killed = (
        "import os, sqlite3; d = sqlite3.connect('runs.sqlite'); d.execute('PRAGMA cache_size=1');"
        "d.execute('UPDATE runs SET curves = zeroblob(90000)'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", killed], cwd=tmp_path, check=True)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert len(before) == 2
    assert content(read_store(tmp_path)) == right
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_held_store_and_a_disk_with_no_locks_get_their_own_advice(tmp_path, monkeypatch, caplog):
    run("mux:3", runs=1, trials=10, out=tmp_path)
    monkeypatch.setattr(database, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(database, "_PATIENCE_SECONDS", 1)
    with closing(sqlite3.connect(tmp_path / "runs.sqlite", isolation_level=None)) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM runs")
        with pytest.raises(InputError, match="close the program"):
            run("mux:3", runs=2, trials=10, out=tmp_path)
    assert "Waiting for another program" in caplog.text

    def unlockable(*_, **__):
        error = sqlite3.OperationalError("as SQLite reports ENOLCK or ENOSYS")
        error.sqlite_errorname = name
        raise error

    monkeypatch.setattr(sqlite3, "connect", unlockable)
    for name in ("SQLITE_BUSY", "SQLITE_IOERR_LOCK"):  # noqa: B007
        with pytest.raises(InputError, match="does not support file locks"):
            run("mux:3", runs=2, trials=10, out=tmp_path)


def test_the_jobs_of_an_array_join_into_one_experiment(tmp_path):
    folders = [tmp_path / "late", tmp_path / "early"]
    for folder, first in zip(folders, (2, 0), strict=True):
        run("mux:3", runs=3, trials=200, first_run=first, out=folder)
    (arm,) = read_store(*folders)
    assert arm.runs == run("mux:3", runs=5, trials=200).runs == read_store(folders)[0].runs
    with pytest.raises(InputError, match="first_run"):
        run("mux:3", first_run=-1)
