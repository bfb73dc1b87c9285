"""The `.truth` files of the IWLS 2022 programming contest.

A line lists one output for every input, the highest input first. x0 is an input's lowest bit.
"""

import numpy as np

from xcs_theory.errors import InputError
from xcs_theory.formats.files import quoted
from xcs_theory.problems.problem import Rewards, two_level
from xcs_theory.problems.table import Table, require_tabulable


def read_truth(text: str) -> list[str]:
    """Each output's line."""
    outputs: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        bits = "".join(line.partition("#")[0].split())
        if not bits:
            continue
        if stray := bits.strip("01"):
            raise InputError(
                f"line {number}: {quoted(stray[0])} is not an output; write only 0 and 1"
            )
        if len(bits) < 2 or len(bits).bit_count() > 1 or (outputs and len(bits) != len(outputs[0])):
            raise InputError(
                f"line {number} has {len(bits)} digits; every line needs one digit for each "
                "input, so its length must be the same power of two"
            )
        outputs.append(bits)
    if not outputs:
        raise InputError("the file has no line of 0s and 1s")
    return outputs


def truth_table(line: str, rewards: Rewards) -> Table:
    length = len(line).bit_length() - 1
    require_tabulable(length, 2)
    rising = np.frombuffer(line.encode(), dtype=np.uint8)[::-1] - ord("0")
    # Reversing the axes makes x0 the highest bit, as it is in a Table.
    return Table.full(two_level(rising.reshape((2,) * length).T.ravel(), 2, rewards))
