"""A problem's payoffs, listed input by input."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xcs_theory.conditions import region
from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.inputs import ListedInputs

MAX_LENGTH = 1100
MAX_ACTIONS = 1024
MAX_TABLE_LENGTH = 22
MAX_CELLS = 2**24
MAX_PAYOFF = 1e15

Bits = NDArray[np.uint8]
Floats = NDArray[np.float64]


def require_tabulable(length: int, actions: int) -> None:
    if length > MAX_TABLE_LENGTH or actions << length > MAX_CELLS:
        raise LimitError(
            f"a table of 2^{length} inputs and {actions} actions is past the limit of "
            f"2^{MAX_TABLE_LENGTH} inputs and {MAX_CELLS:,} payoffs; use a smaller problem"
        )


def require_shape(length: int, actions: int) -> None:
    if not 1 <= length <= MAX_LENGTH:
        raise LimitError(f"an input has 1 to {MAX_LENGTH} bits, not {length}")
    if not 1 <= actions <= MAX_ACTIONS:
        raise LimitError(f"a problem has 1 to {MAX_ACTIONS} actions, not {actions}")


def checked_payoffs(payoffs: ArrayLike) -> Floats:
    """A read-only copy, in which -0.0 is 0.0 so that equal problems have equal bytes."""
    values: Floats = np.array(payoffs, dtype=np.float64, order="C") + 0.0
    if values.ndim != 2 or not values.size:
        raise InputError("payoffs need one row an input and one column an action")
    if not (np.abs(values) <= MAX_PAYOFF).all():
        raise InputError(f"every payoff must be a number within ±{MAX_PAYOFF:g}")
    values.flags.writeable = False
    return values


def all_inputs(length: int) -> Bits:
    """Every input in counting order: shape (2^length, length)."""
    numbers = np.arange(1 << length, dtype=">u4").view(np.uint8).reshape(-1, 4)
    return np.ascontiguousarray(np.unpackbits(numbers, axis=1)[:, 32 - length :])


def painted(conditions: Sequence[str], outputs: Iterable[int]) -> Bits:
    """The function that has the given output under each of the disjoint conditions."""
    grid = np.zeros((2,) * len(conditions[0]), dtype=np.uint8)
    for condition, output in zip(conditions, outputs, strict=True):
        grid[region(condition)] = output
    return grid


@dataclass(frozen=True, eq=False)
class Table(ListedInputs):
    """`inputs` (n, length) holds the distinct inputs that occur, in counting order, and `payoffs`
    (n, actions) what they pay. Any other input is a don't-care. Build one with `of` or `full`."""

    payoffs: Floats

    def __post_init__(self) -> None:
        require_shape(self.inputs.shape[1], self.payoffs.shape[1])
        self.inputs.flags.writeable = False

    @classmethod
    def full(cls, payoffs: ArrayLike) -> "Table":
        """The table in which every input occurs: `payoffs` (2^length, actions), input 0 first."""
        values = checked_payoffs(payoffs)
        length = len(values).bit_length() - 1
        if len(values) != 1 << length:
            raise InputError(f"a full table has a power of two of rows, not {len(values)}")
        require_tabulable(length, values.shape[1])
        return cls(all_inputs(length), values)

    @classmethod
    def of(cls, inputs: ArrayLike, payoffs: ArrayLike) -> "Table":
        """The table of some distinct `inputs` (n, length), in any order, and their `payoffs`."""
        given, values = np.asarray(inputs), checked_payoffs(payoffs)
        if given.ndim != 2 or len(given) != len(values) or ((given != 0) & (given != 1)).any():
            raise InputError("inputs need one row of 0s and 1s for each row of payoffs")
        require_shape(given.shape[1], values.shape[1])
        bits = given.astype(np.uint8)
        packed = np.packbits(bits, axis=1)
        rows = np.lexsort(packed.T[::-1])
        if (packed[rows[1:]] == packed[rows[:-1]]).all(axis=1).any():
            raise InputError("an input stands twice in the table; list each once")
        return cls(bits[rows], checked_payoffs(values[rows]))

    def tabulate(self) -> "Table":
        return self

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"inputs": self.inputs, "payoffs": self.payoffs}

    def draw(self, generator: np.random.Generator) -> tuple[Bits, Floats]:
        row = generator.integers(self.count)
        return self.inputs[row], self.payoffs[row]

    def payoff_shares(self, condition: str, action: int) -> dict[float, float]:
        paid = self.payoffs[self.matched(condition), action]
        if len(paid) and not np.count_nonzero(paid != paid[0]):
            return {float(paid[0]): 1.0}
        levels, counts = np.unique(paid, return_counts=True)
        return dict(zip(levels.tolist(), (counts / len(paid)).tolist(), strict=True))
