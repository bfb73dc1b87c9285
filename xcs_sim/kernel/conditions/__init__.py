"""Representations of conditions. The rest of the kernel knows a condition only through this class.

Each kind of condition is one module here, with a subclass whose `kind` is that of the theory's
`Space`. The subclass is part of the compiled type of a population, so its methods are bound when
the kernel is compiled, and a trial has no branch on the kind.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from xcs_sim.kernel.runtime.structs import Record, Settings, Struct, Words
from xcs_theory.problems.inputs import Inputs


class Representation(Struct, ABC):
    """A table of conditions, a row each: those of a population's slots, or of the rules of [O].

    A situation is an input as a row of 64-bit words, which only the representation interprets.
    """

    kind: ClassVar[str]
    # A condition is a row of `alleles` numbers of this type, both to crossover and to a plug-in.
    allele_type: ClassVar[type[np.generic]]
    alleles: int
    # The `order` of the most specific condition. A rule's specificity is its order over this.
    max_order: int

    # These run in Python.

    @abstractmethod
    def __init__(
        self, inputs: Inputs, rows: int, slots: int = 0, settings: Mapping[str, Any] | None = None
    ) -> None:
        """Room for `rows` conditions, of which `match` tests the first `slots`. Conditions that
        the GA will vary need the kernel's `settings`."""

    @classmethod
    @abstractmethod
    def of_targets(cls, inputs: Inputs, conditions: Sequence[str]) -> Self:
        """The conditions of [O], ready for `same_rule`. All runs of an experiment share them."""

    @abstractmethod
    def situations(self, inputs: NDArray[Any]) -> Words:
        """Rows of a problem's inputs as situations."""

    @abstractmethod
    def inputs_of(self, situations: Words) -> NDArray[Any]:
        """Situations as rows that `matcher` takes."""

    @abstractmethod
    def matcher(self, rows: NDArray[np.intp]) -> Callable[[NDArray[Any]], NDArray[np.bool_]]:
        """As `Space.matcher`, for the conditions that these rows hold at present."""

    @abstractmethod
    def write(self, conditions: Sequence[str]) -> None:
        """Fill the first rows from text."""

    @abstractmethod
    def read(self, rows: NDArray[np.intp]) -> NDArray[np.bytes_]:
        """These rows as text."""

    def unwritten(self) -> dict[str, NDArray[Any]]:
        """Its arrays, with a row a condition, that hold what text omits. Saved runs keep them."""
        return {}

    # The rest are compiled into the kernel, and may allocate nothing.

    @abstractmethod
    def match(self, situation: Words, live: Words, into: Words) -> None:
        """Fill the bitset `into` with those `live` slots whose conditions match. Both bitsets may
        be read and written up to the end of their last block."""

    @abstractmethod
    def reindex(self, slot: int, source: int) -> None:
        """Update what `match` reads, just before row `source` is copied into `slot`."""

    @abstractmethod
    def copy(self, row: int, table: Self, source: int) -> int:
        """Copy row `source` of a table into `row`. Returns the condition's order: a whole number
        from 0, if it matches everything, to `max_order`."""

    @abstractmethod
    def hash(self, row: int, seed: int) -> Any:
        """A word that is the same for equal conditions."""

    @abstractmethod
    def equals(self, row: int, table: Self, other: int) -> bool:
        """Whether the condition is identical to row `other` of a table."""

    @abstractmethod
    def contains(self, general: int, specific: int) -> bool:
        """Whether the first condition matches every input that the second could match."""

    @abstractmethod
    def fingerprint(self, table: Self, row: int) -> Any:
        """Of the targets: whatever `same_rule` needs to know of a table's row, found once."""

    @abstractmethod
    def same_rule(self, target: int, table: Self, row: int, fingerprint: Any) -> bool:
        """Of the targets: whether a table's row counts as this one, though it may not equal it."""

    @abstractmethod
    def clear(self, row: int) -> None:
        """Make the condition match everything."""

    @abstractmethod
    def specialise(
        self, row: int, situation: Words, p_wildcard: float, generator: Record, settings: Settings
    ) -> None:
        """Covering and specify: narrow each open attribute around the situation's value, but
        leave it open with chance `p_wildcard`."""

    @abstractmethod
    def mutate(
        self,
        row: int,
        position: int,
        situation: Words,
        niche: bool,
        generator: Record,
        settings: Settings,
    ) -> None:
        """Mutate one attribute. Under `niche`, the condition must still match the situation."""

    @abstractmethod
    def swap_between(self, a: int, b: int, start: int, stop: int) -> None:
        """Swap the alleles between two cuts, each from 0 to `alleles`, given in either order."""

    @abstractmethod
    def swap_at_random(self, a: int, b: int, generator: Record) -> None:
        """Swap each allele with chance 1/2."""

    @abstractmethod
    def allele(self, row: int, index: int) -> Any:
        """One allele, as a plug-in sees it."""

    @abstractmethod
    def set_alleles(self, row: int, alleles: Any, before: Any) -> bool:
        """Take the alleles that differ from those `before`. Returns whether they are valid."""

    @abstractmethod
    def input_value(self, situation: Words, position: int) -> Any:
        """One attribute of a situation, as a plug-in sees it."""

    @abstractmethod
    def set_input(self, situation: Words, position: int, value: float) -> None:
        """The reverse of `input_value`, for a value that is valid."""

    @abstractmethod
    def covers(self, row: int, situation: Words) -> bool:
        """Whether a plug-in's condition matches. A bound that misses the input only because the
        plug-in's numbers were rounded is moved to hold it."""
