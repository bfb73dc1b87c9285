"""The families with real inputs. Each is a Boolean problem over threshold tests."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.families import mux, parity_of
from xcs_theory.problems.problem import Rewards
from xcs_theory.problems.regions import Regions
from xcs_theory.problems.table import MAX_LENGTH, require_shape

_MAX_UNEVENNESS = 1e6


def _real_mux(rewards: Rewards, length: int, threshold: float = 0.5) -> Regions:
    if not 1e-6 <= threshold <= 1 - 1e-6:
        raise InputError(f"the threshold must lie between 0 and 1, such as 0.75, not {threshold:g}")
    tests = [(at, at + 1, threshold) for at in range(min(length, MAX_LENGTH))]
    return Regions.of(length, tests, mux(length, rewards))


def _checkerboard(
    rewards: Rewards, relevant: int, strips: int, irrelevant: int = 0, unevenness: float = 1
) -> Regions:
    """The strips' widths grow by a constant factor, to `unevenness` times the first."""
    if relevant < 1 or strips < 2:
        raise InputError(
            "a checkerboard needs at least 1 input, and at least 2 strips for each; try 2,4"
        )
    if not 1 <= unevenness <= _MAX_UNEVENNESS:
        raise InputError(
            f"the widest strip must be 1 to {_MAX_UNEVENNESS:,.0f} times as wide as the narrowest"
        )
    if relevant * (strips - 1) > MAX_LENGTH:
        raise LimitError(f"a checkerboard has at most {MAX_LENGTH} boundaries between strips")
    require_shape(relevant + irrelevant, 2)
    edges = np.cumsum([unevenness ** (strip / (strips - 1)) for strip in range(strips)])
    if unevenness > 1:  # Rounded, so that the problem is the same on every machine.
        cuts = [float(f"{cut:.9g}") for cut in edges[:-1] / edges[-1]]
    else:
        cuts = (edges[:-1] / strips).tolist()
    tests = [(at, at + 1, cut) for at in range(relevant) for cut in cuts]
    return Regions.of(relevant + irrelevant, tests, _odd(len(tests), rewards))


def _diagonal(rewards: Rewards, length: int) -> Regions:
    require_shape(length, 2)
    return Regions.of(length, [(0, length, length / 2)], _odd(1, rewards))


def _odd(tests: int, rewards: Rewards) -> Diagram:
    """The right action is 1 when an odd number of tests pass."""
    return parity_of(tests, range(tests), rewards[::-1])


class RealRecipe(NamedTuple):
    """`build` takes the rewards and then the numbers in the name, which `pattern` matches."""

    example: str
    pattern: str
    build: Callable[..., Regions]


_WHOLE, _REAL = "[0-9]{1,18}", r"[0-9]{0,18}\.?[0-9]{1,18}"
REAL_FAMILIES = {
    "real-mux": RealRecipe("6", f"{_WHOLE}(,{_REAL})?", _real_mux),
    "checkerboard": RealRecipe("2,4", f"{_WHOLE},{_WHOLE}(,{_WHOLE}(,{_REAL})?)?", _checkerboard),
    "diagonal": RealRecipe("2", _WHOLE, _diagonal),
}
