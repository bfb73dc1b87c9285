"""The families of Boolean problems.

Each is a small automaton that reads the input's bits, so its decision diagram stays small at
lengths that no table could hold.
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.builder import State, of_automaton
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.problem import Rewards, two_level
from xcs_theory.problems.table import MAX_ACTIONS, Table, require_shape, require_tabulable

MUX_LENGTHS = tuple(k + 2**k for k in range(1, 11))


def _classes(
    length: int,
    positions: Sequence[int],
    start: State,
    step: Callable[[State, int, int], State],
    output: Callable[[State], int],
    rewards: Rewards,
    actions: int = 2,
) -> Diagram:
    def pays(state: State) -> list[float]:
        return [rewards[action != output(state)] for action in range(actions)]

    require_shape(length, actions)
    return of_automaton(length, positions, start, step, pays)


def _count(ones: int, _position: int, bit: int) -> int:
    return ones + bit


def _first(k: int, length: int, least: int = 1) -> range:
    if not least <= k <= length:
        nearest = min(max(k, least), length)
        raise InputError(f"the first number must be {least} to {length}; try {nearest},{length}")
    return range(k)


def _mux_step(length: int) -> Callable[[tuple[int, int], int, int], tuple[int, int]]:
    """The step of an automaton whose state is (address, addressed bit)."""
    if length not in MUX_LENGTHS:
        nearest = min(MUX_LENGTHS, key=lambda valid: abs(valid - length))
        raise InputError(
            f"a multiplexer has k + 2^k bits (3, 6, 11, 20, 37, ...); the nearest is {nearest}"
        )
    k = MUX_LENGTHS.index(length) + 1

    def step(state: tuple[int, int], position: int, bit: int) -> tuple[int, int]:
        address, _ = state
        if position < k:
            return 2 * address + bit, 0
        return (address, bit) if position == k + address else state

    return step


def mux(length: int, rewards: Rewards) -> Diagram:
    return _classes(length, range(length), (0, 0), _mux_step(length), lambda s: s[1], rewards)


def _layered_mux(length: int) -> Diagram:
    def pays(state: tuple[int, int]) -> list[float]:
        address, bit = state
        return [200 * address + 100 * bit + 300 * (action == bit) for action in (0, 1)]

    return of_automaton(length, range(length), (0, 0), _mux_step(length), pays)


def parity_of(length: int, positions: Sequence[int], rewards: Rewards) -> Diagram:
    """1 when `positions` hold an even number of ones. With none it is the constant function, 0."""
    start = int(bool(positions))
    return _classes(length, positions, start, lambda even, _, bit: even ^ bit, int, rewards)


def _count_ones(k: int, length: int, rewards: Rewards) -> Diagram:
    return _classes(length, _first(k, length), 0, _count, lambda ones: 2 * ones > k, rewards)


def _layered_count_ones(k: int, length: int) -> Diagram:
    return of_automaton(
        length, _first(k, length), 0, _count, lambda ones: (1000 * (k - ones) / k, 1000 * ones / k)
    )


def _exactly(j: int, length: int, rewards: Rewards) -> Diagram:
    _first(j, length, least=0)
    return _classes(length, range(length), 0, _count, lambda ones: ones == j, rewards)


def _carry(length: int, rewards: Rewards) -> Diagram:
    if length % 2:
        raise InputError(f"carry adds two numbers of equal length; the nearest is {length + 1}")
    half = length // 2
    require_shape(length, 2)
    columns = [position for low in reversed(range(half)) for position in (low, half + low)]

    def step(total: int, position: int, bit: int) -> int:
        return total + bit if position < half else (total + bit) // 2

    return _classes(length, columns, 0, step, int, rewards)


def _parity_mux(block: int, mux_length: int, rewards: Rewards) -> Diagram:
    """A block feeds 1 to the multiplexer when it holds an even number of ones, as in `parity`."""
    feed, length = _mux_step(mux_length), block * mux_length

    def step(
        state: tuple[tuple[int, int], int], position: int, bit: int
    ) -> tuple[tuple[int, int], int]:
        mux, even = state[0], state[1] ^ bit
        return (mux, even) if (position + 1) % block else (feed(mux, position // block, even), 1)

    return _classes(length, range(length), ((0, 0), 1), step, lambda s: s[0][1], rewards)


def _position(length: int, rewards: Rewards) -> Diagram:
    def step(leftmost: int, position: int, bit: int) -> int:
        return min(leftmost, position) if bit else leftmost

    return _classes(length, range(length), length, step, int, rewards, actions=length + 1)


def _decoder(length: int, rewards: Rewards) -> Table:
    if length >= MAX_ACTIONS.bit_length():
        raise LimitError(
            f"a decoder has 2^length actions, and the limit is {MAX_ACTIONS}; "
            f"the nearest is {MAX_ACTIONS.bit_length() - 1}"
        )
    return Table.full(two_level(np.arange(1 << length), 1 << length, rewards))


def _random(length: int, seed: int, rewards: Rewards) -> Table:
    require_shape(length, 2)
    require_tabulable(length, 2)
    # A standard hash, unlike a library's generator, gives the same function in every release.
    stream = hashlib.shake_256(f"random:{length},{seed}".encode()).digest((1 << length) // 8 + 1)
    outputs = np.unpackbits(np.frombuffer(stream, dtype=np.uint8))[: 1 << length]
    return Table.full(two_level(outputs, 2, rewards))


class Recipe(NamedTuple):
    """`build` takes the numbers in the name and then, unless `layered`, the rewards."""

    example: str
    build: Callable[..., Table | Diagram]
    layered: bool = False


FAMILIES = {
    "mux": Recipe("11", mux),
    "layered-mux": Recipe("11", _layered_mux, layered=True),
    "parity": Recipe("4", lambda n, rewards: parity_of(n, range(n), rewards)),
    "hidden-parity": Recipe("3,6", lambda k, n, rewards: parity_of(n, _first(k, n), rewards)),
    "constant": Recipe("3", lambda n, rewards: parity_of(n, (), rewards)),
    "majority": Recipe("5", lambda n, rewards: _count_ones(max(n, 1), n, rewards)),
    "count-ones": Recipe("3,6", _count_ones),
    "layered-count-ones": Recipe("3,6", _layered_count_ones, layered=True),
    "exactly": Recipe("3,5", _exactly),
    "carry": Recipe("8", _carry),
    "parity-mux": Recipe("3,6", _parity_mux),
    "position": Recipe("6", _position),
    "decoder": Recipe("4", _decoder),
    "random": Recipe("8,1", _random),
}
