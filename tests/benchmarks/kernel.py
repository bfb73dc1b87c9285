"""The kernel beside its peers, on one core each, and on two threads beside one.

XCSLIB_BF and XCSLIB_WOODS are the paths of xcslib binaries for Boolean functions and for mazes.
"""

import os
import time
from dataclasses import replace
from statistics import median

from tests.benchmarks.peers import xcsf_rate, xcslib_rate
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.runner import run_experiments
from xcslab.cli.output import print_table

ROUNDS = 3
# problem, settings, trials, our runs a round, the variable that names xcslib, the two targets
CASES = (
    ("mux:11", {}, 20_000, 40, "XCSLIB_BF", 100, 20),
    ("mux:20", {"population_size": 2000}, 100_000, 6, "XCSLIB_BF", None, 40),
    ("woods2", {"population_size": 1600, "p_wildcard": 0.5}, 4_000, 8, "XCSLIB_WOODS", None, 15),
)


def _seconds(experiment, jobs):
    began = time.perf_counter()
    run_experiments([experiment], jobs=jobs)
    return time.perf_counter() - began


def ratios(ours, theirs, digits=1):
    each = [a / b for a, b in zip(ours, theirs, strict=False)]
    return f"{median(each):.{digits}f} ({min(each):.{digits}f} to {max(each):.{digits}f})"


def main():
    rows = []
    for name, settings, trials, runs, variable, *targets in CASES:
        experiment = Experiment.of(name, "xcslib", settings, runs=runs, trials=trials)
        ours, xcsf, xcslib = [], [], []
        # The programs take turns, so that a slow spell of the machine falls on all of them.
        for seed in range(ROUNDS):
            (results,) = run_experiments([replace(experiment, seed=seed)], jobs=1)
            ours.append(results.trials_per_cpu_second)
            if variable in os.environ:
                xcslib.append(xcslib_rate(os.environ[variable], experiment, seed))
            if seed == 0 or name == "mux:11":
                xcsf.append(xcsf_rate(experiment, seed))
        for peer, rates, target in zip(("xcsf", "xcslib"), (xcsf, xcslib), targets, strict=True):
            measured = (round(median(rates)), ratios(ours, rates)) if rates else (None, None)
            rows.append(
                (name, round(median(ours)), peer if rates else f"set {variable}", *measured, target)
            )
    print_table(
        ("problem", "our trials/s", "peer", "its trials/s", "ratio (range)", "target"), rows
    )

    batch = Experiment.of("mux:11", "xcslib", runs=200)
    pairs = [(_seconds(batch, 1), _seconds(batch, 2)) for _ in range(5)]
    print(f"\nTwo threads against one, wall clock: {ratios(*zip(*pairs, strict=True))}; target 1.8")
