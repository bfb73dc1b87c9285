"""Swapping part of two conditions. Parents share their action, so it has no part in this."""

from xcs_sim.kernel.draws import below, random_word
from xcs_sim.kernel.jit import ALL, ONE, Word, compiled, inlined, operator, word
from xcs_sim.kernel.state import Condition, Record, Settings


@inlined
def _swap(a: Condition, b: Condition, w: int, swapped: Word) -> None:
    care, value = (a.care[w] ^ b.care[w]) & swapped, (a.value[w] ^ b.value[w]) & swapped
    a.care[w], a.value[w] = a.care[w] ^ care, a.value[w] ^ value
    b.care[w], b.value[w] = b.care[w] ^ care, b.value[w] ^ value


@inlined
def _before(point: int, w: int) -> Word:
    """The bits of word `w` that lie before bit `point`."""
    inside = point - 64 * w
    return ALL if inside >= 64 else (ONE << word(max(inside, 0))) - ONE


@compiled
def _swap_between(a: Condition, b: Condition, start: int, stop: int, settings: Settings) -> None:
    for w in range(len(a.care)):
        _swap(a, b, w, _before(settings.starts[start], w) ^ _before(settings.starts[stop], w))


@inlined
def one_point(a: Condition, b: Condition, generator: Record, settings: Settings) -> None:
    _swap_between(a, b, 1 + below(generator, settings.length - 1), settings.length, settings)


@inlined
def two_point(a: Condition, b: Condition, generator: Record, settings: Settings) -> None:
    cuts = settings.length + 1
    _swap_between(a, b, below(generator, cuts), below(generator, cuts), settings)


@inlined
def uniform(a: Condition, b: Condition, generator: Record, settings: Settings) -> None:
    for w in range(len(a.care)):
        # A field's lowest bit decides for the rest of it.
        swapped = random_word(generator) & settings.firsts[w]
        for _ in range(settings.widest - 1):
            swapped |= swapped << ONE & ~settings.firsts[w]
        _swap(a, b, w, swapped)


apply_crossover = operator(
    "crossover", {"one-point": one_point, "two-point": two_point, "uniform": uniform}
)
