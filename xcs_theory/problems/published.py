"""Problems taken from the literature. K&K is Kovacs & Kerber 2001."""

from collections.abc import Sequence

import numpy as np

from xcs_theory.problems.problem import Rewards, two_level
from xcs_theory.problems.table import Table, all_inputs, painted

# Woods1 and Woods2: Wilson 1995. Maze4, Maze5 and Maze6: Lanzi. Woods14: Cliff and Ross.
MAZES = {
    "woods1": (
        ".....",
        ".....",
        "TTF..",
        "TTT..",
        "TTT..",
    ),
    "woods2": (
        "..............................",
        ".QQF..QQF..OQF..QQG..OQG..OQF.",
        ".OOO..QOO..OQO..OOQ..QQO..QQQ.",
        ".OOQ..OQQ..OQQ..QQO..OOO..QQO.",
        "..............................",
        "..............................",
        ".QOF..QOG..QOF..OOF..OOG..QOG.",
        ".QQO..QOO..OOO..OQO..QQO..QOO.",
        ".QQQ..OOO..OQO..QOQ..QOQ..OQO.",
        "..............................",
        "..............................",
        ".QOG..QOF..OOG..OQF..OOG..OOF.",
        ".OOQ..OQQ..QQO..OQQ..QQO..OQQ.",
        ".QQO..OOO..OQO..OOQ..OQQ..QQQ.",
        "..............................",
    ),
    "maze4": (
        "TTTTTTTT",
        "T..T..FT",
        "TT..T..T",
        "TT.T..TT",
        "T......T",
        "TT.T...T",
        "T....T.T",
        "TTTTTTTT",
    ),
    "maze5": (
        "TTTTTTTTT",
        "T......FT",
        "T..T.TT.T",
        "T.T.....T",
        "T...TT..T",
        "T.T.T..TT",
        "T.T..T..T",
        "T.....T.T",
        "TTTTTTTTT",
    ),
    "maze6": (
        "TTTTTTTTT",
        "T.....TFT",
        "T..T.TT.T",
        "T.T.....T",
        "T...TT..T",
        "T.T.T..TT",
        "T.T.....T",
        "T.....T.T",
        "TTTTTTTTT",
    ),
    "woods14": (
        "TTTTTTTTTTTTT",
        "TT...TTTT.TT.",
        "T.TTT.TT.T.T.",
        "T.TTT.T.TTT.T",
        "TFTTT.TT.TTTT",
        "TTTTTT..TTTTT",
    ),
    # These are aliased. Woods101: Cliff and Ross. Maze7 and Maze10: Lanzi. MazeF4: Stolzmann.
    "woods101": (
        "TTTTTTT",
        "T.....T",
        "T.T.T.T",
        "T.TFT.T",
        "TTTTTTT",
    ),
    "maze7": (
        "TTTTT",
        "T...T",
        "T.T.T",
        "T.T.T",
        "T.T.T",
        "TFTTT",
    ),
    # As XCSF has it. Some programs have its mirror image, which no measure tells from it.
    "maze10": (
        "TTTTTTTTT",
        "T.......T",
        "T.T.T.T.T",
        "T.T.T.T.T",
        "T.T.TFT.T",
        "TTTTTTTTT",
    ),
    "mazef4": (
        "TTTTTTT",
        "T....FT",
        "T.TTTTT",
        "T....TT",
        "T.TTTTT",
        "TTTTTTT",
    ),
}

DV1 = (
    "0111000011110110000000001111101000000000111100110000000011110100"
    "0111011111110111011101101111011101110111111101100111011001110111"
)

# K&K figure 12.
HAMMING_CONDITIONS = {
    "h1": ("000###", "001###", "010###", "011###", "100###", "101###", "110###", "111###"),
    "h2": ("00#0##", "00#1##", "01#0##", "01#1##", "10##0#", "10##1#", "11##0#", "11##1#"),
    "h3": ("00#0##", "00#1##", "01#0##", "01#1##", "10##0#", "10##1#", "11###0", "11###1"),
    "h4": ("000###", "001###", "01#0##", "01#1##", "10##0#", "10##1#", "11###0", "11###1"),
}
# With the actions that K&K prescribe, conditions merge and |[O]| varies. The others keep it at 16.
PRINTED_ACTIONS = (0, 1, 0, 1, 0, 1, 0, 1)
FIXED_SIZE_ACTIONS = (0, 1, 1, 0, 1, 0, 0, 1)
HAMMING_REWARDS: Rewards = (100.0, 0.0)


def hamming_function(conditions: Sequence[str], actions: Sequence[int], rewards: Rewards) -> Table:
    """The function whose right action under each of the disjoint `conditions` is given."""
    return Table.full(two_level(painted(conditions, actions).ravel(), 2, rewards))


def graded_mux() -> Table:
    """K&K figure 5: the 3-multiplexer, with each input paying 100 more than the one before."""
    inputs = all_inputs(3)
    outputs = np.where(inputs[:, 0], inputs[:, 2], inputs[:, 1])
    return Table.full(two_level(outputs) + 100 * np.arange(8)[:, None])


def reward_range_parity(x: float) -> Table:
    """K&K figure 10: action 0 is right on an even number of ones, and pays x on 1111."""
    payoffs = two_level(all_inputs(4).sum(axis=1) % 2, 2, (100.0, 0.0))
    payoffs[-1] = (x, 0.0)
    return Table.full(payoffs)
