"""Runs that fail for a planted cause, of which 30 can be cured, and healthy ones.

A case is its cause (None if it is healthy) and the words that follow `xcslab explain`.
"""

import csv
from itertools import product
from pathlib import Path

import numpy as np

PLANTED = (
    ("covering-loop", "mux:20 --set population_size=400 --set p_wildcard=0.1 --trials 40000"),
    ("covering-loop", "hidden-parity:3,14 --set population_size=300 --set p_wildcard=0.05"),
    ("covering-loop", "mux:11 --set learner=ucs --set population_size=200 --set p_wildcard=0"),
    ("covering-loop", "real-mux:6 --set spread=0.1 --set p_wildcard=0 --set population_size=800"),
    ("covering-loop", "woods2 --set population_size=200 --set p_wildcard=0"),
    ("overgeneral", "mux:11 --set epsilon_0=600"),
    ("overgeneral", "mux:6 --imbalance 128 --trials 100000"),
    ("overgeneral", "parity:5 --set learner=ucs --set acc_0=0.4 --set fitness_sharing=true"),
    ("overgeneral", "maze4 --set epsilon_0=200 --set population_size=2000"),
    ("overgeneral", "{data}/monk.csv --preset standard --set epsilon_0=550"),
    ("no-search", "mux:11 --set mu=0 --set chi=0 --set p_wildcard=0.7"),
    ("no-search", "carry:8 --set theta_ga=1000000 --set p_wildcard=0.7"),
    ("no-search", "real-mux:6 --set theta_ga=100000 --set p_wildcard=0.5 --trials 40000"),
    ("no-search", "count-ones:5,9 --set learner=ucs --set mu=0 --set chi=0 --set p_wildcard=0.8"),
    ("no-search", "maze4 --set theta_ga=1000000 --set p_wildcard=0.7 --set population_size=2000"),
    ("niche-loss", "parity:6 --set population_size=400"),
    ("niche-loss", "majority:7 --set population_size=200"),
    ("niche-loss", "random:7,3 --set learner=ucs --set population_size=100"),
    ("niche-loss", "checkerboard:2,4 --set population_size=100 --trials 40000"),
    ("niche-loss", "{data}/monk.csv --preset standard --set population_size=60"),
    ("noise", "mux:11 --noise gaussian:600"),
    ("noise", "mux:6 --noise flip:0.35"),
    ("noise", "carry:6 --noise gaussian:500"),
    ("noise", "woods1 --noise gaussian:200"),
    ("noise", "carry:8 --noise flip:0.35 --set learner=ucs"),
    ("aliasing", "woods101"),
    ("aliasing", "maze7"),
    ("aliasing", "{data}/monk.csv --data --drop head"),
    ("aliasing", "{data}/carry.csv --data --drop x0 --set learner=ucs"),
    ("too-short", "mux:11 --trials 2000"),
    ("too-short", "parity:5 --set learner=ucs --trials 1200"),
    ("too-short", "real-mux:6 --trials 3000"),
    ("too-short", "maze4 --set population_size=3000 --trials 110"),
    ("too-short", "{data}/monk.csv --trials 1200"),
)
HEALTHY = tuple(
    (None, words)
    for words in (
        "mux:6",
        "mux:11",
        "mux:20 --preset advised --trials 80000",
        "parity:4 --set selection=tournament",
        "hidden-parity:3,8",
        "majority:5",
        "carry:6",
        "layered-mux:11",
        "mux:6 --imbalance 4",
        "mux:6 --noise gaussian:200",
        "mux:6 --noise flip:0.05 --preset advised",
        "mux:11 --set learner=ucs",
        "position:5 --set learner=ucs",
        "real-mux:3",
        "checkerboard:2,2 --set learner=ucs --preset advised --trials 60000",
        "woods1",
        "woods2",
        "corridor:5 --preset advised",
        "{data}/monk.csv",
        "{data}/mislabelled.csv --data",
    )
)


def write_data(folder: Path) -> None:
    """MONK-1; the carry of two 3-bit numbers; and 40 rows of each input of the 6-multiplexer, of
    which a twentieth have the wrong class."""
    values = (("round", "square", "octagon"),) * 2 + (("yes", "no"), ("sword", "balloon", "flag"))
    values += (("red", "yellow", "green", "blue"), ("yes", "no"))
    monk = [(*row, int(row[0] == row[1] or row[4] == "red")) for row in product(*values)]
    bits, names = list(product((0, 1), repeat=6)), [f"x{k}" for k in range(6)]
    carry = [(*b, int(np.dot(b, (4, 2, 1, 4, 2, 1)) > 7)) for b in bits]
    flips = iter(np.random.default_rng(0).random(40 * len(bits)) < 0.05)
    mislabelled = [(*b, b[2 + 2 * b[0] + b[1]] ^ int(next(flips))) for b in bits * 40]
    for name, header, rows in (
        ("monk", ("head", "body", "smiling", "holding", "jacket", "tie"), monk),
        ("carry", names, carry),
        ("mislabelled", names, mislabelled),
    ):
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([(*header, "class"), *rows])
