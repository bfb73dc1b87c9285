"""Random Boolean functions of up to 10 bits.

A symmetry class (permuting and negating inputs, negating the output) stands at most once for each
length.
"""

import hashlib
import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from xcs_theory.difficulty.niches import Niches, niches_of
from xcs_theory.problems.problem import Problem, two_level
from xcs_theory.problems.table import Table, all_inputs
from xcs_theory.suites.symmetry import fingerprint

Flags = NDArray[np.bool_]
# Short functions are drawn more often, as the standard preset masters few of the long ones.
LENGTHS = (4, 5, 5, 6, 6, 6, 7, 7, 7, 8, 8, 9, 10)
POPULATION_SIZES = (100, 8000)
_IRRELEVANT_CHANCE = 0.3


def _tree(random: Generator, inputs: Flags) -> Flags:
    """A decision tree, grown by splitting random leaves. Twin leaves differ."""
    length = inputs.shape[1]
    leaves = [(np.ones(len(inputs), bool), list(range(length)), False)]
    for _ in range(int(2 ** random.uniform(1, length - 1))):
        leaf = random.choice([i for i, (_, unread, _) in enumerate(leaves) if unread])
        inside, unread, _ = leaves.pop(leaf)
        bit, output = random.choice(unread), bool(random.integers(2))
        rest = [other for other in unread if other != bit]
        leaves += [(inside & (inputs[:, bit] == side), rest, output != side) for side in (0, 1)]
    outputs: Flags = np.sum([inside & bool(output) for inside, _, output in leaves], axis=0) > 0
    return outputs


def _dnf(random: Generator, inputs: Flags) -> Flags:
    length = inputs.shape[1]
    width, outputs = random.integers(2, length + 1), np.zeros(len(inputs), bool)
    for _ in range(int(2 ** random.uniform(0, min(width, 4)))):
        bits = random.permutation(length)[: max(1, width + random.integers(-1, 2))]
        outputs |= (inputs[:, bits] == random.integers(2, size=len(bits))).all(axis=1)
    return outputs


def _threshold(random: Generator, inputs: Flags) -> Flags:
    sums = inputs @ random.lognormal(0, random.uniform(0, 1.2), inputs.shape[1])
    outputs: Flags = sums > np.quantile(sums, random.uniform(0.5, 0.98))
    return outputs


def _symmetric(random: Generator, inputs: Flags) -> Flags:
    """The output depends on the number of ones: from one change of output up to parity."""
    changes = random.random(inputs.shape[1] + 1) < random.uniform(0.1, 1)
    outputs: Flags = (changes.cumsum() % 2 == 1)[inputs.sum(axis=1)]
    return outputs


def _biased(random: Generator, inputs: Flags) -> Flags:
    return random.random(len(inputs)) < 2 ** random.uniform(-6, -1.5)


def _plain(random: Generator, inputs: Flags) -> Flags:
    return random.random(len(inputs)) < 0.5


def _formula(random: Generator, inputs: Flags) -> Flags:
    """And, or and exclusive or, nested at random, with each bit read once."""
    parts = [column ^ bool(random.integers(2)) for column in inputs.T]
    while len(parts) > 1:
        first, second = (parts.pop(random.integers(len(parts))) for _ in range(2))
        parts.append((first & second, first | second, first ^ second)[random.integers(3)])
    outputs: Flags = parts[0]
    return outputs


GENERATORS: dict[str, Callable[[Generator, Flags], Flags]] = {
    "tree": _tree,
    "dnf": _dnf,
    "threshold": _threshold,
    "symmetric": _symmetric,
    "biased": _biased,
    "random": _plain,
    "formula": _formula,
}


@dataclass(frozen=True, eq=False)
class Function:
    generator: str
    outputs: Flags

    @cached_property
    def problem(self) -> Problem:
        return Problem(f"bits:{self._digits}", Table.full(two_level(self.outputs.astype(int))))

    @property
    def _digits(self) -> str:
        return (self.outputs.astype(np.uint8) + ord("0")).tobytes().decode()

    @property
    def seed(self) -> int:
        return zlib.crc32(self._digits.encode())

    @cached_property
    def symmetry_class(self) -> bytes:
        """The same for symmetric functions, however many irrelevant bits they have."""
        return hashlib.sha256(repr(fingerprint(self._digits)).encode()).digest()

    @cached_property
    def niches(self) -> Niches:
        return niches_of(self.problem)

    @property
    def population_size(self) -> int:
        """The N that the standard preset gets: log-uniform, and no less than the rarest niche's
        period, below which it would be all but certain to fail."""
        least, most = POPULATION_SIZES
        ends = np.log([min(max(least, self.niches.period), most), most])
        return round(math.exp(np.random.default_rng(self.seed).uniform(*ends)))


def functions(seed: int, lengths: Sequence[int] = LENGTHS) -> Iterator[Function]:
    """Endless functions, some of which ignore some bits."""
    seen, generators = set(), list(GENERATORS)
    for draw in count():
        random = np.random.default_rng((seed, draw))
        generator, length = generators[draw % len(generators)], int(random.choice(lengths))
        relevant = length
        if random.random() < _IRRELEVANT_CHANCE:
            relevant = int(random.integers(2, length + 1))
        core = GENERATORS[generator](random, all_inputs(relevant).astype(bool))
        function = Function(generator, core.repeat(2 ** (length - relevant)))
        if (length, function.symmetry_class) not in seen:
            seen.add((length, function.symmetry_class))
            yield function
