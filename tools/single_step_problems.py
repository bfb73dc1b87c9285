"""Random problems of up to 40 bits, which the model of learning times is fitted on.

None is taken from a named family, so that those are left to test it.
"""

import operator
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import count

import numpy as np
from numpy.random import Generator

from tools import short_functions
from xcs_theory.problems.builder import Builder
from xcs_theory.problems.problem import Problem, two_level
from xcs_theory.problems.table import all_inputs

LENGTHS = (4, 40)
# The shares of problems with graded payoffs, with noise, and with imbalance.
_GRADED, _NOISY, _IMBALANCED = 0.12, 0.12, 0.1

# The standard preset solves almost nothing longer than this, so longer problems teach little.
STANDARD_LENGTHS, STANDARD_SIZES = (3, 26), (50, 10_000)
_MORE_NOISY, _FLIPS, _DEVIATIONS = 0.4, (0.01, 0.33), (20, 600)

# Builds a function from inputs to classes, and gives its root.
Maker = Callable[[Generator, Builder[int]], int]


def _padded(generator: str) -> Maker:
    """One of the short functions, with any further bits irrelevant."""

    def make(random: Generator, builder: Builder[int]) -> int:
        most = 10 if builder.length <= 12 else 6 if generator in ("random", "biased") else 8
        relevant = int(random.integers(2, min(builder.length, most) + 1))
        if builder.length <= 10 and random.random() < 0.6:
            relevant = builder.length
        outputs = short_functions.GENERATORS[generator](random, all_inputs(relevant).astype(bool))
        nodes = [builder.leaf(int(output)) for output in outputs]
        for position in reversed(range(relevant)):
            pairs = zip(nodes[::2], nodes[1::2], strict=True)
            nodes = [builder.branch(position, *pair) for pair in pairs]
        return nodes[0]

    return make


def _wide_tree(random: Generator, builder: Builder[int], classes: int = 2) -> int:
    """A decision tree whose branches read different bits, the later ones deeper down."""
    depth, stop = int(random.integers(2, 7)), random.choice([0, 0.15, 0.3])

    def grow(first: int, left: int, output: int) -> int:
        if not left or first == builder.length or (left < depth and random.random() < stop):
            return builder.leaf(output)
        reach = (builder.length - first) // left**3
        position = first + int(random.integers(max(1, reach)))
        outputs = random.permutation(classes)[:2].tolist()
        return builder.branch(position, *(grow(position + 1, left - 1, each) for each in outputs))

    return grow(0, depth, 0)


def _wide_dnf(random: Generator, builder: Builder[int]) -> int:
    width = int(random.integers(2, min(builder.length, 5) + 1))

    def term() -> int:
        node = builder.leaf(1)
        for position in sorted(random.permutation(builder.length)[:width].tolist(), reverse=True):
            sides = random.permutation([node, builder.leaf(0)]).tolist()
            node = builder.branch(position, *sides)
        return node

    terms = [term() for _ in range(random.integers(2, 7))]
    return reduce(lambda one, other: builder.combine(one, other, operator.or_), terms)


def _automaton(random: Generator, builder: Builder[int]) -> int:
    """A few states that read the first bits in turn, with new moves at each."""
    states, read = int(random.integers(2, 4)), int(random.integers(3, min(builder.length, 14) + 1))
    nodes = [builder.leaf(state % 2) for state in range(states)]
    for position in reversed(range(read)):
        low = random.permutation(nodes).tolist()
        high = (random.permutation(nodes) if read < 7 else random.choice(nodes, states)).tolist()
        nodes = [builder.branch(position, *pair) for pair in zip(low, high, strict=True)]
    return nodes[0]


def _linked(random: Generator, builder: Builder[int]) -> int:
    """The exclusive or of a few bits, and of a term of the next ones."""
    linked = int(random.integers(1, min(builder.length - 2, 4) + 1))
    sides = builder.leaf(0), builder.leaf(1)
    node = sides[1]
    for position in reversed(range(linked, linked + random.integers(1, 3))):
        node = builder.branch(position, sides[0], node)
    for position in range(linked):
        node = builder.combine(node, builder.branch(position, *sides), operator.xor)
    return node


MAKERS: dict[str, Maker] = {
    **{name: _padded(name) for name in short_functions.GENERATORS},
    "wide tree": _wide_tree,
    "many classes": lambda random, builder: _wide_tree(
        random, builder, int(2 ** random.uniform(1.6, 4))
    ),
    "wide dnf": _wide_dnf,
    "automaton": _automaton,
    "linked": _linked,
}


def log_uniform(random: Generator, ends: tuple[int, int]) -> int:
    return round(float(np.exp(random.uniform(*np.log(ends)))))


def _problem(name: str, maker: Maker, random: Generator, lengths: tuple[int, int]) -> Problem:
    length = log_uniform(random, lengths)
    builder: Builder[int] = Builder(length, range(length))
    root, change = maker(random, builder), random.random()
    if change < _GRADED:
        # The same classes, with a bonus of 100 for each step of a second function.
        bonus = _wide_tree(random, builder, int(random.integers(2, 8)))
        root = builder.combine(
            root,
            bonus if random.random() < 0.3 else _ones(random, builder),
            lambda own, step: own + 100 * step,
        )
    steps, classes = np.divmod(builder.leaves(root), 100)
    rewards = (300.0, 0.0) if change < _GRADED else (1000.0, 0.0)
    payoffs = two_level(classes, max(2, classes.max() + 1), rewards) + 100 * steps[:, None]
    problem = Problem(name, builder.diagram(root, payoffs))
    if _GRADED <= change < _GRADED + _NOISY:
        flip = random.random() < 0.5
        amount = random.uniform(0.01, 0.15) if flip else random.uniform(20, 350)
        return problem.with_noise(f"{'flip' if flip else 'gaussian'}:{amount:.2g}")
    if change > 1 - _IMBALANCED and len(set(classes)) == problem.actions == 2:
        return problem.with_imbalance(round(2 ** random.uniform(1, 5)))
    return problem


def _ones(random: Generator, builder: Builder[int]) -> int:
    """How many of the first few bits are 1."""
    sides = builder.leaf(0), builder.leaf(1)
    counted = min(int(random.integers(1, 5)), builder.length)
    bits = [builder.branch(position, *sides) for position in range(counted)]
    return reduce(lambda one, other: builder.combine(one, other, operator.add), bits)


def generated(seed: int, lengths: tuple[int, int] = LENGTHS) -> Iterator[tuple[str, Problem]]:
    """Endless distinct problems, each with the name of its generator."""
    seen, names = set(), list(MAKERS)
    for draw in count():
        name = names[draw % len(names)]
        random = np.random.default_rng((seed, draw))
        problem = _problem(f"{name} {seed}.{draw}", MAKERS[name], random, lengths)
        if (
            problem.digest not in seen
            and len(np.unique(problem.payoffs.payoffs.argmax(axis=1))) > 1
        ):
            seen.add(problem.digest)
            yield name, problem


def with_size_and_noise(problem: Problem, random: Generator) -> tuple[Problem, int]:
    """A population size for the standard preset, and often noise, which may be strong."""
    size = log_uniform(random, STANDARD_SIZES)
    if problem.noisy or random.random() >= _MORE_NOISY:
        return problem, size
    flips = random.random() < 0.5 and problem.two_level
    kind, ends = ("flip", _FLIPS) if flips else ("gaussian", _DEVIATIONS)
    return problem.with_noise(f"{kind}:{random.uniform(*ends):.2g}"), size


def generated_with_sizes(seed: int) -> Iterator[tuple[str, Problem, int]]:
    """Endless cases for the standard preset: a generator's name, a problem and an N."""
    random = np.random.default_rng(seed)
    for name, problem in generated(seed, STANDARD_LENGTHS):
        yield name, *with_size_and_noise(problem, random)
