"""Long multiplexers, and how time and memory grow with N and with the trials."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from tests.benchmarks.release import LARGE
from xcs_sim.experiments.runner import run
from xcslab.cli.output import print_table

LONG = {"selection": "tournament", "mu": 0.01}
MUX37 = {**LONG, "population_size": 5_000, "p_wildcard": 0.65}
MUX70 = LARGE | {"population_size": 20_000, "theta_sub": 127, "beta": 0.04739, "epsilon_0": 15.368}
# problem, settings on top of `standard`, trials, runs
CASES = (
    ("mux:37", MUX37, 400_000, 5),
    ("mux:70", MUX70, 1_000_000, 3),
    ("mux:20", {"population_size": 2_000}, 100_000, 1),
    ("mux:20", {"population_size": 20_000}, 100_000, 1),
    ("mux:20", {"population_size": 2_000}, 1_000_000, 1),
)


def _measure(problem, settings, trials, runs):
    results = run(problem, settings=settings, trials=trials, runs=runs, jobs=1)
    solved = ", ".join(f"{r.solved_at:,}" if r.solved_at else "never" for r in results.runs)
    slowest = max(r.cpu_seconds for r in results.runs)
    return (
        solved,
        round(slowest, 2),
        round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, 1),
    )


def main():
    run("mux:6", runs=1, trials=1)  # so that no case pays for compiling
    rows = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for problem, settings, trials, runs in CASES:
            measured = pool.submit(_measure, problem, settings, trials, runs).result()
            rows.append((problem, settings["population_size"], f"{trials:,}", *measured))
    print_table(("problem", "N", "trials", "solved at", "slowest run, CPU s", "peak MB"), rows)
    print("\nThe target is mux:37 solved in under 10 s.")
