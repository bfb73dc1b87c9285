"""XCSR beside xcspp and xcsf, and how a run's cost grows with the data.

XCSPP_XCSR is the path of xcspp's `xcsr` program.
"""

import os
import time
import tracemalloc
from dataclasses import replace
from statistics import median

import numpy as np

from tests.benchmarks.kernel import ratios
from tests.benchmarks.peers import xcsf_rate, xcspp_run
from xcs_sim import run
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.runner import run_experiments
from xcs_theory import load_problem
from xcslab.cli.output import print_table

# xcspp's algorithm, with Wilson's spread and without action-set subsumption.
AS_XCSPP = {
    "spread": 1,
    "p_wildcard": 0,
    "theta_ga": 12,
    "selection": "tournament",
    "mutation": "free",
    "ga_subsumption": "niche",
    "strict_subsumption": True,
}
# problem, N, trials, our runs a round, rounds
SPEED = (("real-mux:6", 800, 30_000, 10, 3), ("real-mux:11", 5000, 80_000, 2, 2))
OUR_RUNS, THEIR_RUNS, XCSF_TRIALS = 100, 15, 20_000


def reaches_98(right):
    """The first trial at which 980 of the last 1,000 answers were right."""
    reached = np.convolve(right, np.ones(1000), "valid") >= 980
    return 1000 + int(reached.argmax()) if reached.any() else np.inf


def _experiment(name, size, trials, runs, **settings):
    settings = AS_XCSPP | {"population_size": size} | settings
    return Experiment.of(name, "standard", settings, runs=runs, trials=trials)


def speed(binary):
    rows = []
    for name, size, trials, runs, rounds in SPEED:
        experiment, ours, xcspp = _experiment(name, size, trials, runs), [], []
        # The programs take turns, so that a slow spell of the machine falls on all of them.
        for seed in range(rounds):
            (results,) = run_experiments([replace(experiment, seed=seed)], jobs=1)
            ours.append(results.trials_per_cpu_second)
            xcspp += [xcspp_run(binary, experiment)[0]] if binary else []
        # xcsf is slow, so both programs make a shorter run.
        short = replace(experiment, trials=XCSF_TRIALS)
        (results,) = run_experiments([short], jobs=1)
        xcsf = round(results.trials_per_cpu_second / xcsf_rate(short, 0))
        beside = (round(median(xcspp)), ratios(ours, xcspp)) if binary else ("set XCSPP_XCSR", None)
        rows.append((name, round(median(ours)), *beside, xcsf))
    print_table(("problem", "our trials/s", "xcspp's", "times xcspp (range)", "times xcsf"), rows)


def agreement(binary):
    rows = []
    for intervals in ("ordered", "centre-spread", "unordered"):
        experiment = _experiment("real-mux:6", 800, 30_000, OUR_RUNS, intervals=intervals)
        (results,) = run_experiments([replace(experiment, record_every=1, against=None)], jobs=1)
        ours = median(map(reaches_98, results.curves("performance")))
        theirs = [reaches_98(xcspp_run(binary, experiment)[1]) for _ in range(THEIR_RUNS)]
        rows.append((intervals, ours, median(theirs), f"{min(theirs)} to {max(theirs)}"))
    print_table(("intervals", "98% at", "xcspp's median", "its range"), rows)


def growth():
    """A whole call of `run`, on data whose class depends on two attributes."""
    run("real-mux:3", runs=1, trials=1)  # so that no case pays for loading the kernel
    rows = []
    for count, length in ((1000, 10), (10_000, 10), (100_000, 10), (1000, 100), (1000, 1000)):
        inputs = np.random.default_rng(0).random((count, length))
        problem = load_problem((inputs, (inputs[:, 0] > 0.5) ^ (inputs[:, 1] > 0.5)))
        options = {"settings": {"p_wildcard": 1 - 5 / length}, "runs": 1, "against": None}
        began = time.process_time()
        run(problem, "standard", jobs=1, **options)
        seconds = time.process_time() - began
        tracemalloc.start()
        run(problem, "standard", jobs=1, **options)
        rows.append(
            (count, length, round(seconds, 2), round(tracemalloc.get_traced_memory()[1] / 2**20, 1))
        )
        tracemalloc.stop()
    print_table(("rows", "attributes", "CPU s", "MiB allocated"), rows)


def main():
    binary = os.environ.get("XCSPP_XCSR")
    speed(binary)
    if binary:
        agreement(binary)
    growth()
