"""The kernel beside release 0.1.0's, which is taken from the repository's history."""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from xcslab.cli.output import print_table

RELEASE, ROOT = "1e9abd5", Path(__file__).parents[2]
LARGE = {
    "population_size": 100_000,
    "p_wildcard": 1,
    "mu": 0.01,
    "selection": "tournament",
    "as_subsumption": True,
    "averaging": False,
    "theta_sub": 255,
    "beta": 0.02687,
    "epsilon_0": 7.748,
}
# problem, preset, settings, trials a turn, turns, whether a turn starts a new run, the target
CASES = (
    ("mux:11", "xcslib", {}, 20_000, 101, True, 1.4),
    ("mux:20", "xcslib", {"population_size": 2000}, 100_000, 31, True, 1.4),
    ("woods2", "xcslib", {"population_size": 1600, "p_wildcard": 0.5}, 4_000, 31, True, 1.4),
    ("mux:135", "standard", LARGE, 20_000, 15, False, 4),
)
WORKER = f"""
import sys
from xcs_sim import Simulation
for line in sys.stdin:
    case, turn = map(int, line.split())
    problem, preset, settings, trials, _, anew, _ = {CASES!r}[case]
    if anew or turn == 0:
        simulation = Simulation(problem, preset, settings, run=turn, record_every=trials // 200)
    before = simulation.result().cpu_seconds
    print(simulation.step(trials).result().cpu_seconds - before, flush=True)
"""


def _worker(folder):
    return subprocess.Popen(
        [sys.executable, "-c", WORKER],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def _seconds(worker, case, turn):
    print(case, turn, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def main():
    rows = []
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-xC", folder], input=archive, check=True)
        with _worker(folder) as old, _worker(ROOT) as new:
            for case, (problem, _, _, trials, turns, _, target) in enumerate(CASES):
                # They take turns, so that a slow spell of the machine falls on both.
                times = [[_seconds(w, case, turn) for w in (old, new)] for turn in range(turns)]
                ratios = [before / now for before, now in times]
                low, _, high = quantiles(ratios)
                rates = (round(trials * turns / sum(side)) for side in zip(*times, strict=True))
                rows.append(
                    (problem, *rates, f"{median(ratios):.2f} ({low:.2f} to {high:.2f})", target)
                )
    print_table(("problem", "0.1.0, trials/s", "now", "ratio (quartiles)", "target"), rows)
