"""A behaviour version names what each seed gives, and the compiled cache never changes that.

The runs of version 1 were recorded with release 0.1.0. If a change is meant to alter them, raise
BEHAVIOUR_VERSION and record the new version's with `python -m tests.sim.test_behaviour`.
"""

import json
import os
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

import xcs_sim
from xcs_sim import Simulation, running

RECORDED = Path(__file__).parent / "stored/behaviour.json"
PROBLEMS = {"mux:11": 2500, "mux:70": 800, "decoder:3": 1000, "woods1": 120, "woods2": 60}
PRESETS = ("standard", "kovacs2001", "lanzi2007", "xcslib")
VARIANTS = {
    "plain": "",
    "tournament": "selection=tournament mutation=free as_subsumption=true deletion=t2 "
    "update_order=prediction-first population_size=300",
    "gradient": "gradient=true specify=true nu=2.5 averaging=false deletion=t1 max_steps=7 "
    "action_mutation=off ga_subsumption=off population_size=150",
}


def summary(problem, preset, variant):
    settings = dict(pair.split("=") for pair in VARIANTS[variant].split())
    against = None if problem == "mux:70" else "optimal"
    simulation = Simulation(problem, preset, settings, seed=3, against=against)
    end = simulation.step(PROBLEMS[problem]).step(100, condense=True).result()
    sums = [end.classifiers[name].sum() for name in ("prediction", "error", "fitness", "set_size")]
    sums += [end.curves[:, :7].sum(), end.regret or 0, end.percent_established or 0]
    # Rounded, since another system's exp and log may differ in their last place.
    return f"{end.solved_at} {end.mastered_at} " + " ".join(f"{value:.9g}" for value in sums)


def summaries(problem):
    return [summary(problem, *case) for case in product(PRESETS, VARIANTS)]


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_seed_gives_what_this_version_recorded(problem):
    assert summaries(problem) == json.loads(RECORDED.read_text())[running.ENGINE][problem]


def test_an_edit_or_a_damaged_cache_compiles_again_and_keeps_the_engine(tmp_path):
    source = Path(xcs_sim.__file__).parent
    shutil.copytree(source, tmp_path / "xcs_sim", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "small.py").write_text("def double(x):\n    return 2 * x\n")
    program = (
        "from xcs_sim.kernel.caching import Entry; from xcs_sim.running import ENGINE; "
        "from small import double; print(ENGINE, Entry(double, 'double', slow=True)(21))"
    )

    def compiles():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(
            [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True
        )
        assert done.stdout.decode().split() == [running.ENGINE, "42"], done.stderr
        return b"Compiling" in done.stderr

    assert compiles() and not compiles()
    for pattern in ("*.nbi", "*.nbc"):
        (file,) = (tmp_path / "cache").rglob(pattern)
        file.write_bytes(file.read_bytes()[:100])
        assert compiles()
    with (tmp_path / "xcs_sim/kernel/updates.py").open("a") as file:
        file.write("# A comment.\n")
    assert compiles()


if __name__ == "__main__":
    versions = json.loads(RECORDED.read_text())
    versions.setdefault(running.ENGINE, {problem: summaries(problem) for problem in PROBLEMS})
    RECORDED.write_text(json.dumps(versions, indent=1) + "\n")
