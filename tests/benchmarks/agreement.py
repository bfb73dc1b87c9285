"""Learning under the `xcslib` preset, beside medians measured from xcslib 1.3."""

import numpy as np

from xcs_sim.experiments.runner import run
from xcslab.cli.output import print_table

# problem, changes, trials, xcslib's runs, its median solved_at, its median macro-classifiers
XCSLIB = (
    ("mux:6", {"population_size": 400}, 5_000, 30, 2122, 40),
    ("mux:11", {}, 20_000, 30, 5928, 86),
    ("mux:11", {"selection": "tournament"}, 20_000, 30, 6023, 156),
    ("mux:11", {"gradient": True}, 30_000, 30, 11518, 87),
    ("mux:20", {"population_size": 2000}, 80_000, 12, 36643, 311),
    ("woods2", {"population_size": 1600, "p_wildcard": 0.5}, 2_000, 20, 144, 488),
)


def medians(problem, changes, trials, runs):
    results = run(problem, "xcslib", changes, runs=runs, trials=trials, against=None)
    return [float(np.median(results.values(m))) for m in ("solved_at", "macroclassifiers")]


def main():
    rows = []
    for problem, changes, trials, _, *theirs in XCSLIB:
        row = [problem, ", ".join(f"{name}={value}" for name, value in changes.items())]
        for ours, reference in zip(medians(problem, changes, trials, 200), theirs, strict=True):
            row += [ours, reference, f"{ours / reference - 1:+.0%}"]
        rows.append(row)
    header = "solved_at", "xcslib", "within 15%?", "macro-classifiers", "xcslib", "within 25%?"
    print_table(("problem", "changes", *header), rows)
