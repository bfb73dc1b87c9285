"""Tables of several kinds, full and sampled, for the solver's benchmarks."""

from itertools import product

import numpy as np

from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem, two_level
from xcs_theory.problems.table import Table, distinct_rows


def sample(name, levels, rows, label, noise=0.0):
    """`rows` random inputs, or all if None. A share `noise` of them has its class changed."""
    dice = np.random.default_rng(1)
    if rows is None:
        inputs = np.array(list(product(*map(range, levels))), dtype=np.uint8)
    else:
        inputs = dice.integers(levels, size=(rows, len(levels)), dtype=np.uint8)
        inputs = inputs[distinct_rows(inputs)[0]]
    outputs = np.asarray(label(inputs, dice), dtype=int) ^ (dice.random(len(inputs)) < noise)
    names = [(f"a{at}", map(str, range(level))) for at, level in enumerate(levels)]
    payoffs = two_level(outputs, max(outputs.max() + 1, 2))
    table = Table.of(inputs, payoffs, attributes=names if max(levels) > 2 else None)
    return Problem(f"{name}, {table.count:,} rows{', noisy' * bool(noise)}", table)


def family(spec, rows, noise=0.0):
    problem = load_problem(spec)

    def label(inputs, _):
        if problem.diagram:
            return problem.diagram.payoffs_of(inputs).argmax(axis=1)
        return problem.table.payoffs[inputs @ (1 << np.arange(problem.length)[::-1])].argmax(axis=1)

    return sample(spec, (2,) * problem.length, rows, label, noise)


def coin(share=0.5):
    return lambda inputs, dice: dice.random(len(inputs)) < share


def dnf(terms, order):
    def label(inputs, dice):
        seeds = inputs[dice.integers(len(inputs), size=terms)]
        places = [dice.choice(inputs.shape[1], order, replace=False) for _ in seeds]
        pairs = zip(seeds, places, strict=True)
        return np.any([(inputs[:, at] == seed[at]).all(axis=1) for seed, at in pairs], axis=0)

    return label


def threshold(inputs, dice):
    sums = inputs @ dice.normal(size=inputs.shape[1])
    return sums > np.median(sums)


def product_bit(inputs, _):
    """The middle bit of the product of the input's two halves."""
    half = inputs.shape[1] // 2
    one, other = (part @ (1 << np.arange(half)) for part in np.hsplit(inputs, 2))
    return one * other >> half - 1 & 1


def compared():
    """The tables on which Espresso stands beside us."""
    return [
        family("mux:11", 600),
        family("mux:20", 1000),
        family("mux:20", 3000, noise=0.02),
        family("mux:37", 900),
        family("carry:16", 3000),
        family("majority:15", 2000),
        family("hidden-parity:5,20", 2000),
        family("position:16", 1500),
        sample("random, 12 bits", (2,) * 12, 2500, coin()),
        sample("random, 16 bits", (2,) * 16, 3000, coin()),
        sample("random, 40 bits", (2,) * 40, 600, coin()),
        sample("rare class, 22 bits", (2,) * 22, 250, coin(0.2)),
        sample("DNF, 24 bits", (2,) * 24, 2500, dnf(20, 5)),
        sample("DNF, 64 bits", (2,) * 64, 500, dnf(6, 3)),
        sample("threshold, 24 bits", (2,) * 24, 2000, threshold),
        sample("product, 16 bits", (2,) * 16, 3000, product_bit),
        sample("random, 8 bits", (2,) * 8, None, coin()),
        sample("random, 11 bits", (2,) * 11, None, coin()),
        sample("random, 12 bits", (2,) * 12, None, coin()),
        sample("mostly 1, 12 bits", (2,) * 12, None, coin(0.9)),
        sample("product, 12 bits", (2,) * 12, None, product_bit),
        sample("threshold, 13 bits", (2,) * 13, None, threshold),
        sample("DNF, 14 bits", (2,) * 14, None, dnf(30, 6)),
    ]
