import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.benchmarks.agreement import XCSLIB, medians
from xcs_sim.experiments.runner import run
from xcs_sim.experiments.simulation import Simulation
from xcs_theory.errors import InputError

STORED = Path(__file__).parent / "stored"
CASES = [("mux:11", "kovacs2001", 3000), ("mux:70", "xcslib", 1500), ("woods1", "standard", 300)]


def whole(result):
    return repr((result, result.curves.tolist(), result.classifiers.tolist()))


@pytest.mark.parametrize(("problem", "preset", "trials"), CASES)
def test_one_seed_is_one_run_however_it_is_driven(problem, preset, trials, tmp_path):
    def batch(jobs):
        options = {"trials": trials, "seed": 7, "record_every": 100, "keep_population": True}
        return [whole(r) for r in run(problem, preset, runs=4, jobs=jobs, **options).runs]

    expected = batch(1)
    assert batch(3) == expected and len(set(expected)) == 4

    simulation = Simulation(problem, preset, seed=7, run=2)
    simulation._run.chunk_steps = 13
    for part in (1, 0, 136, trials - 137):
        simulation.step(part).save(tmp_path / "run.npz")
        simulation.result()
        simulation = Simulation.restore(tmp_path / "run.npz")
    assert whole(simulation.result()) == expected[2]


def test_condensation_comes_on_top_and_makes_no_new_rules():
    simulation = Simulation("mux:6").step(3000)
    before = set(simulation.population()[["condition", "action"]].itertuples(index=False))
    after = simulation.step(5000, condense=True).population()[["condition", "action"]]
    assert set(after.itertuples(index=False)) < before
    (result,) = run("mux:6", settings={"condensation_trials": 5000}, runs=1, trials=3000).runs
    assert result == simulation.result() and result.trials == 8000


def test_a_population_table_starts_another_run():
    table = Simulation("mux:6").step(500).population()
    assert table.time_stamp.nunique() > 10
    assert Simulation("mux:6", population=table).population().equals(table)


def test_a_run_rebuilt_from_its_population_keeps_the_ga_going():
    """Each run is shorter than theta_ga, so only the time stamps can make the GA due."""
    table = Simulation("mux:3").step(20).population()
    for seed in range(10):
        table = Simulation("mux:3", population=table, seed=seed).step(20).population()
    assert table.numerosity.max() > 1 and table.time_stamp.min() > -200


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"condition": "0#"}, "rule 1: a condition for this problem must be 3 of"),
        ({"action": 2}, "an action must be from 0 to 1"),
        ({"condition": "0x1"}, "condition"),
        ({"fitness": 0}, "fitness"),
        ({"prediction": float("nan")}, "finite"),
        ({"numerosity": 1000}, "population_size=1001"),
        ({"condition": "###"}, "twice"),
    ],
)
def test_a_bad_starting_rule_is_named(change, message):
    good = {"condition": "###", "action": 0, "prediction": 0}
    with pytest.raises(InputError, match=message):
        Simulation("mux:3", population=[good, good | {"condition": "0##"} | change])


def resaved(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    change(arrays)
    np.savez(path, **arrays)


def test_a_damaged_or_newer_save_is_refused(tmp_path):
    path = tmp_path / "run.npz"
    Simulation("mux:3").step(50).save(path)
    content = path.read_bytes()
    flipped = content[:900] + bytes(b ^ 0xFF for b in content[900:940]) + content[940:]
    for damaged in (b"", b"hello", content[:-200], flipped):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            Simulation.restore(path)

    path.write_bytes(content)
    resaved(path, lambda arrays: arrays.update(header=json.dumps({"version": 3})))
    with pytest.raises(InputError, match="upgrade"):
        Simulation.restore(path)


def test_a_save_with_any_byte_damaged_is_whole_or_refused(tmp_path):
    path, generator = tmp_path / "run.npz", np.random.default_rng(0)
    simulation = Simulation("mux:3", settings={"population_size": 30}).step(200)
    simulation.save(path)
    content, expected, refused = path.read_bytes(), whole(simulation.step(50).result()), 0
    for _ in range(300):
        damaged = bytearray(content)
        damaged[generator.integers(len(content))] ^= int(generator.integers(1, 256))
        path.write_bytes(damaged)
        try:
            assert whole(Simulation.restore(path).step(50).result()) == expected
        except InputError:
            refused += 1
    assert refused > 150


@pytest.mark.parametrize("member", ["slots", "micros", "suspects"])
def test_a_save_whose_parts_disagree_is_refused(member, tmp_path):
    Simulation("mux:6").step(500).save(path := tmp_path / "run.npz")
    resaved(path, lambda arrays: arrays.update({member: np.append(arrays[member][1:], 10**6)}))
    with pytest.raises(InputError, match="damaged"):
        Simulation.restore(path)


@pytest.mark.filterwarnings("ignore:another engine")
def test_a_format_1_save_opens():
    """The file was saved at trial 300 of mux:3 with N = 40, beside its population as CSV."""
    simulation = Simulation.restore(STORED / "simulation-1.npz")
    expected = pd.read_csv(STORED / "simulation-1.csv", dtype={"condition": str})
    pd.testing.assert_frame_equal(
        simulation.population()[expected.columns], expected, check_dtype=False
    )
    assert simulation.step(100).curves().trial.tolist() == [100, 200, 300, 400]


@pytest.mark.parametrize(("problem", "changes", "trials", "runs", "solved", "macros"), XCSLIB)
def test_learning_agrees_with_xcslib(problem, changes, trials, runs, solved, macros):
    ours = medians(problem, changes, trials, 2 * runs)
    assert ours == [pytest.approx(solved, rel=0.15), pytest.approx(macros, rel=0.25)]


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda given: pickle.loads(pickle.dumps(given))])
def test_a_copy_goes_on_as_the_original_does_and_apart_from_it(copied):
    original = Simulation("mux:6").step(300)
    twin = copied(original).step(200)
    assert original.trial == 300
    assert twin.result() == original.step(200).result()
