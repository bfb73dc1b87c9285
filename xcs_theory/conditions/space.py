"""The `Space` type: a problem's attributes, and what every kind of condition over them can do."""

import math
import string
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_theory.display import counted
from xcs_theory.errors import InputError

# In text, each value of an attribute is written as one of these.
SYMBOLS = string.digits + string.ascii_lowercase + string.ascii_uppercase
VALUES = {symbol: value for value, symbol in enumerate(SYMBOLS)}
MISSING = "?"


class Attribute(NamedTuple):
    """A position of the input under the user's `name`. Value number k is called `values[k]`. An
    ordered attribute holds real numbers, and has no `values`."""

    name: str
    values: tuple[str, ...]

    @property
    def ordered(self) -> bool:
        return not self.values


@dataclass(frozen=True)
class Space(ABC):
    """All inputs of `length` attributes, and all conditions over them.

    `attributes` holds the user's names. Without them, the attributes are bits. In an array of
    inputs, each row is an input, with the number of each attribute's value. If some attribute is
    ordered, the array holds floats: that attribute's own number, or NaN if it is missing.
    """

    # The simulator uses the representation that has the same `kind`.
    kind: ClassVar[str]

    length: int
    attributes: tuple[Attribute, ...] | None = None

    @cached_property
    def levels(self) -> tuple[int, ...]:
        """How many values each attribute has, or 0 if it is ordered."""
        if self.attributes is None:
            return (2,) * self.length
        return tuple(len(values) for _, values in self.attributes)

    @cached_property
    def binary(self) -> bool:
        """Whether every attribute is a bit, named or not."""
        return all(level == 2 for level in self.levels)

    @cached_property
    def ordered(self) -> bool:
        """Whether some attribute is ordered, so that conditions are boxes."""
        return 0 in self.levels

    @cached_property
    def possible(self) -> int:
        """How many inputs can be written."""
        return math.prod(self.levels)

    @property
    def extent(self) -> str:
        """The length with its unit, such as "6 bits"."""
        unit = "bit" if self.attributes is None else "attribute"
        return f"{self.length} {unit}{'s' * (self.length != 1)}"

    @property
    def anything(self) -> str:
        """The condition that matches every input."""
        return (" " if self.ordered else "").join("#" * self.length)

    def require_unordered(self, job: str) -> None:
        """Refuse a `job` that is not defined for boxes."""
        for name, _ in filter(lambda attribute: attribute.ordered, self.attributes or ()):
            raise InputError(
                f"{job} needs bits or nominal attributes, but {name!r} is real-valued; analyze, "
                "run, check, score and export accept real values"
            )

    def require_binary(self, job: str, cure: str) -> None:
        """Refuse a `job` that is defined for bits alone."""
        self.require_unordered(job)
        for name, values in self.attributes or ():
            if len(values) != 2:
                raise InputError(
                    f"{job} needs inputs of bits, but {name!r} has "
                    f"{counted(len(values), 'value')}; {cure}"
                )

    @abstractmethod
    def require_condition(self, condition: str) -> None:
        """Raise InputError unless the text is a condition of this space."""

    def specificity(self, conditions: Sequence[str]) -> float:
        """The share of all the conditions' attributes that are not #."""
        wild = sum(condition.count("#") for condition in conditions)
        total = len(conditions) * self.length
        return (total - wild) / total

    @abstractmethod
    def named(self, condition: str) -> dict[str, Any]:
        """What the condition asks of each attribute that it restricts, by the attribute's name."""

    @abstractmethod
    def describe(self, condition: str) -> str:
        """The condition for a reader, in the user's names."""

    @abstractmethod
    def share(self, condition: str) -> Fraction:
        """The share of the whole space that the condition matches."""

    @abstractmethod
    def row_finder(self, inputs: NDArray[Any]) -> Callable[[str], NDArray[np.intp]]:
        """A function from a condition to the rows of `inputs` that it matches, in order.

        The inputs are distinct, and in counting order.
        """

    @abstractmethod
    def matcher(self, conditions: Sequence[str]) -> Callable[[NDArray[Any]], NDArray[np.bool_]]:
        """A function from inputs to an array (inputs, conditions) that says which match.

        An input may have a value that the space lacks, as a test set's may.
        """
