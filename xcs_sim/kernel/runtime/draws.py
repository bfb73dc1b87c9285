"""Random numbers from the SFC64 generator."""

import math

from xcs_sim.kernel.runtime.jit import ONE, Word, compiled, inlined, signed, word
from xcs_sim.kernel.runtime.structs import NEVER, Floats, Record


@inlined
def random_word(generator: Record) -> Word:
    a, b, c = generator.a, generator.b, generator.c
    result = a + b + generator.count
    generator.count += ONE
    generator.a = b ^ (b >> word(11))
    generator.b = c + (c << word(3))
    generator.c = ((c << word(24)) | (c >> word(40))) + result
    return result


@inlined
def uniform(generator: Record) -> float:
    """In [0, 1)."""
    return signed(random_word(generator) >> word(11)) * 2.0**-53


@inlined
def below(generator: Record, count: int) -> int:
    return signed(uniform(generator) * count)


@compiled
def normal(generator: Record) -> float:
    """Marsaglia's polar method."""
    while True:
        x, y = 2 * uniform(generator) - 1, 2 * uniform(generator) - 1
        square = x * x + y * y
        if 0 < square < 1:
            return x * math.sqrt(-2 * math.log(square) / square)


@inlined
def failures(generator: Record, log_failure: float) -> int:
    """The number of failures before a success, given the log of a failure's chance."""
    if log_failure == 0:
        return NEVER
    return signed(min(math.log(1 - uniform(generator)) / log_failure, float(NEVER)))


@inlined
def spin(generator: Record, cumulative: Floats) -> int:
    """Roulette on cumulative weights."""
    point = uniform(generator) * cumulative[len(cumulative) - 1]
    chosen = 0
    for i in range(len(cumulative) - 1):
        chosen += cumulative[i] <= point
    return chosen
