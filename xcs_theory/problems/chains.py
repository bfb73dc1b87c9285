"""Two families of decision processes in which a reward must be handed back along a chain.

In a corridor, the action toward the food is the parity of the cell's number. If it were the same
action everywhere, two general rules would solve a corridor of any length.
"""

import numpy as np

from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.maze import FOOD_REWARD
from xcs_theory.problems.processes import MAX_STATES, from_outcomes, numbered
from xcs_theory.problems.transitions import END, Grid, Transitions

MAX_LANES_LENGTH = 16


def corridor(cells: int, gamma: float | None = None) -> Transitions:
    """A row of cells with food before the first and a wall past the last. A cell shows its number.

    The action that leads toward the food is the parity of that number, and the other leads away.
    Were it the same everywhere, two fully general rules would find the food at any length.
    """
    if not 1 <= cells <= MAX_STATES:
        raise LimitError(f"a corridor has 1 to {MAX_STATES:,} cells, not {cells}")
    inputs, here = numbered(cells), np.arange(cells)
    toward, sure = inputs.sum(axis=1) % 2, np.ones(cells)
    forth = (here, toward, here - 1, sure, FOOD_REWARD * (here == 0))
    back = (here, 1 - toward, np.minimum(here + 1, cells - 1), sure, 0 * sure)
    grid = Grid(("F" + "." * cells + "T",), np.column_stack([0 * here, here + 1]))
    return from_outcomes(inputs, np.hstack([forth, back]).T, gamma, grid=grid)


def lanes(
    length: int,
    chain: int,
    parity: int,
    ratio: float = 1.0,
    slip: float = 0.0,
    gamma: float | None = None,
) -> Transitions:
    """The 2^`length` inputs as lanes of `chain` cells, so made that each argument sets one measure.

    An input's last bits count the cells to the food, and the others name the lane. One action goes
    forward and the other stays, or the reverse with chance `slip`. Episodes start at the far ends,
    so random actions visit every cell of a lane alike, and lanes whose first bit is 0 are started
    `ratio` times as often. The way forward is the parity of the first `parity` bits and of the
    count without its last bit. No two cells that differ in those then share a rule, and
    |[O]| = 2 x chain x 2^parity.
    """
    if not 1 <= length <= MAX_LANES_LENGTH:
        raise LimitError(f"lanes have 1 to {MAX_LANES_LENGTH} bits, not {length}")
    counting = chain.bit_length() - 1
    if chain.bit_count() != 1 or not 1 <= parity <= length - counting:
        raise InputError(
            "in lanes:LENGTH,CHAIN,PARITY, CHAIN must be a power of two, 2^c, and PARITY from 1 "
            "to LENGTH - c, as in lanes:6,4,3"
        )
    if not (1 <= ratio <= 1e9 and 0 <= slip < 0.5):
        raise InputError(
            "the fourth number (the ratio) must be 1 to 1e9, and the fifth (the slip) below 0.5, "
            "as in lanes:6,4,3,16,0.2"
        )
    inputs, here = numbered(1 << length), np.arange(1 << length)
    lane, count = np.divmod(here, chain)
    forward = (inputs[:, :parity].sum(axis=1) + inputs[:, length - counting : -1].sum(axis=1)) % 2
    moves = (np.where(count, here - 1, END), FOOD_REWARD * (count == 0)), (here, 0 * here)
    outcomes = [
        (here, action, following, np.full(len(here), chance), reward)
        for action, chances in ((forward, (1 - slip, slip)), (1 - forward, (slip, 1 - slip)))
        for (following, reward), chance in zip(moves, chances, strict=True)
    ]
    starts = (count == chain - 1) * np.where(inputs[:, 0], 1.0, ratio)
    grid = Grid(("F" + "." * chain,) * (len(here) // chain), np.column_stack([lane, count + 1]))
    return from_outcomes(inputs, np.hstack(outcomes).T, gamma, starts, grid=grid)
