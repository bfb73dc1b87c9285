"""Each built-in operator beside the same operator as a user would write it."""

from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
from scipy.stats import mannwhitneyu

from tests.benchmarks.kernel import ratios
from tests.sim import operators
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.runner import run_experiments
from xcslab.cli.output import print_table

ROUNDS, RUNS, TRIALS, TARGET = 10, 20, 20_000, 0.8
MEASURES = ("solved_at", "macroclassifiers", "regret")
GRADIENT = f"{Path(__file__).parents[2]}/examples/gradient.py:gradient"
# By slot, the built-in operator's settings and the plug-in.
CASES = {
    "accuracy": ({"accuracy": "exponential"}, operators.exponential),
    "prediction_rate": ({"gradient": True}, GRADIENT),
    "subsumer": ({}, operators.accurate),
    "selection": ({}, operators.roulette),
    "crossover": ({"crossover": "two-point"}, operators.two_point),
    "mutation": ({}, operators.niche),
    "exploration": ({}, operators.anything),
    "deletion": ({}, operators.t3),
}


def _learning(sides):
    """Unless the runs are the same, the least of the measures' p-values, times their number."""
    built_in, own = ([run for results in side for run in results.runs] for side in sides)
    if built_in == own:
        return "the same runs"
    tests = (
        mannwhitneyu(*(np.concatenate([r.values(measure) for r in side]) for side in sides))
        for measure in MEASURES
    )
    p = min(1, len(MEASURES) * min(test.pvalue for test in tests))
    return f"{'DIFFERS' if p < 0.05 / len(CASES) else 'alike'}, p = {p:.2g}"


def main():
    rows = []
    for slot, (settings, plug_in) in CASES.items():
        pair = [
            Experiment.of("mux:11", settings=each, runs=RUNS, trials=TRIALS)
            for each in (settings, {slot: plug_in})
        ]
        sides = [], []
        # They take turns, so that a slow spell of the machine falls on both.
        for turn in range(ROUNDS):
            for side, experiment in zip(sides, pair, strict=True):
                side += run_experiments([replace(experiment, first_run=turn * RUNS)], jobs=1)
        built_in, own = ([results.trials_per_cpu_second for results in side] for side in sides)
        target = None if slot == "deletion" else TARGET
        rows.append((slot, round(median(own)), ratios(own, built_in, 2), target, _learning(sides)))
    header = "plug-in", "trials/s", "of the built-in's (range)", "target", f"{ROUNDS * RUNS} runs"
    print_table(header, rows)
