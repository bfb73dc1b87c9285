"""The kernel and the plain XCS, set up on the same problem."""

from dataclasses import asdict
from itertools import product

import numpy as np

from tests.oracles.ucs import UCS
from tests.oracles.xcs import XCS, Grid, Lookup
from xcs_sim.experiments.simulation import Simulation
from xcs_theory.problems.maze import Maze
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Table

NO_GA = {"theta_ga": 1e18}
WOODS1 = (".....", ".....", "TTF..", "TTT..", "TTT..")


def strings(length, symbols="01"):
    return ["".join(string) for string in product(symbols, repeat=length)]


MUX6 = {s: (0, 1000) if s[2 + int(s[:2], 2)] == "1" else (1000, 0) for s in strings(6)}


def worlds(description):
    """A maze's rows, or {input: payoffs}, as the product's problem and as the oracle's world."""
    if isinstance(description, tuple):
        return Problem("maze", Maze(description)), Grid(description)
    ordered = dict(sorted(description.items()))
    inputs = [[int(bit) for bit in string] for string in ordered]
    return Problem("table", Table.of(inputs, list(ordered.values()))), Lookup(ordered)


def twin_of(parameters):
    return {"xcs": XCS, "ucs": UCS}[parameters.learner]


def twins(description, settings, population=(), preset="standard", seed=0, **measuring):
    """Both draw the same stream, so they keep in step while they draw for the same ends."""
    problem, world = worlds(description)
    rules = [asdict(cl) | {"accuracy": cl.prediction} for cl in population]
    measuring.setdefault("against", None)
    kernel = Simulation(problem, preset, settings, seed=seed, population=rules, **measuring)
    random = np.random.Generator(np.random.SFC64(np.random.SeedSequence((seed, 0)))).random
    random()  # the kernel's first gap between mutations
    return kernel, twin_of(kernel.parameters)(world, kernel.parameters, random, population)
