"""The columns of an array or a DataFrame as a problem's attributes. Values are taken exactly."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xcs_theory.errors import InputError
from xcs_theory.formats import nominal
from xcs_theory.formats.observations import UNSEEN_VALUE
from xcs_theory.problems.inputs import MISSING, Attribute, checked_attributes
from xcs_theory.problems.table import MAX_NUMBER, Floats

Chosen: TypeAlias = str | int | Collection[str | int] | None
_FEW_NUMBERS = 10


def as_objects(X: Any) -> Any:
    """NumPy would give all the columns one type, and so turn 1 into "1" beside a word."""
    if isinstance(X, pd.DataFrame):
        return X.astype(object)
    return np.array(X, dtype=object) if isinstance(X, list | tuple) else X


def _distinct(column: NDArray[Any]) -> tuple[NDArray[np.intp], list[Any]]:
    """Each row's place among a column's distinct values, and those values. None is missing."""
    try:
        places, values = pd.factorize(column.astype(object))
    except TypeError:
        places, values = pd.factorize(np.array([_hashable(value) for value in column], object))
    return places, [*values.tolist(), *[None] * bool((places < 0).any())]


def _hashable(value: object) -> object:
    return value if isinstance(value, Hashable) else repr(value)


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal)


def _are_measurements(values: list[Any]) -> bool:
    """Fractions are, and so are many different whole numbers."""
    numbers = [float(value) for value in values if _is_number(value)]
    return len(numbers) > _FEW_NUMBERS or not all(number.is_integer() for number in numbers)


def _numbers(name: str, column: NDArray[Any]) -> Floats:
    places, values = _distinct(column)
    for value in values:
        if value is not None and not (_is_number(value) and abs(value) <= MAX_NUMBER):
            raise InputError(
                f"the column {name!r} is ordered, and {value!r} is not a number within "
                f"±{MAX_NUMBER:g}; give NaN for a missing number, or list the column in `nominal`"
            )
    return np.array(values, dtype=float)[places]


def _name(value: Hashable) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return MISSING if value is None else str(value)


def _value_names(values: Sequence[Hashable]) -> dict[Hashable, str]:
    """A name of its own for each value."""
    names = {value: _name(value) for value in values}
    if len(set(names.values())) < len(names):
        names = {value: MISSING if value is None else repr(value) for value in values}
    return names


def _in_order(values: list[Any]) -> list[Hashable]:
    """The order in which a file's values are numbered. A lone 0 or 1 is taken for a bit."""
    if values in ([0], [1]):
        return [False, True] if isinstance(values[0], bool) else [0, 1]
    by_name = {name: value for value, name in _value_names(values).items()}
    return sorted(map(by_name.__getitem__, nominal.in_order(by_name)), key=lambda v: v is None)


def _places(option: str, chosen: Chosen, names: Sequence[str]) -> set[int]:
    """The columns that an option lists by name or by place. "all" lists none by itself."""
    if chosen is None or _is_all(chosen):
        return set()
    places = set()
    for column in [chosen] if isinstance(chosen, str | int) else chosen:
        if isinstance(column, bool | np.bool_) or column not in (*names, *range(len(names))):
            raise InputError(
                f"{option} lists {column!r}, which is not the name or the number of a column"
            )
        places.add(names.index(column) if isinstance(column, str) else int(column))
    return places


def _is_all(chosen: Chosen) -> bool:
    return isinstance(chosen, str) and chosen == "all"


@dataclass(frozen=True)
class Columns:
    """`values` has each nominal column's values in the order of their numbers, and None for an
    ordered column."""

    names: Sequence[str]
    values: Sequence[Sequence[Hashable] | None]

    @classmethod
    def of(
        cls, X: Any, names: Sequence[str], categorical: set[int], ordered: Chosen, nominal: Chosen
    ) -> "Columns":
        """Decide which columns are ordered. No value is known until `extended` is called."""
        chosen, unordered = _places("ordered", ordered, names), _places("nominal", nominal, names)
        if chosen & unordered or (_is_all(ordered) and _is_all(nominal)):
            raise InputError("ordered and nominal list the same column; keep it in one of them")
        free = () if _is_all(nominal) else set(range(len(names))) - unordered - categorical
        values = {at: [v for v in _distinct(X[:, at])[1] if v is not None] for at in free}
        numeric = {at for at in free if all(map(_is_number, values[at]))}
        measured = {at for at in free if _are_measurements(values[at])}
        if _is_all(ordered):
            chosen |= numeric
        elif measured:  # Among measurements, a few whole numbers are more likely counts than codes.
            chosen |= {at for at in numeric if len(values[at]) > 2}
        return cls(names, [None if at in chosen | measured else () for at in range(len(names))])

    def extended(self, X: Any) -> "Columns":
        """With the new values in these rows. Those that were known keep their numbers."""
        values = [
            None if known is None else [*dict.fromkeys([*known, *_in_order(_distinct(column)[1])])]
            for known, column in zip(self.values, X.T, strict=True)
        ]
        return Columns(self.names, values)

    @property
    def attributes(self) -> tuple[Attribute, ...] | None:
        """Columns of bits need no attributes unless they are named."""
        attributes = [
            Attribute(name, tuple(_value_names(values or ()).values()))
            for name, values in zip(self.names, self.values, strict=True)
        ]
        bits = [Attribute(f"x{place}", ("0", "1")) for place in range(len(attributes))]
        return None if attributes == bits else checked_attributes(attributes)

    def inputs(self, X: Any) -> NDArray[Any]:
        """The rows as a problem holds them."""
        inputs = np.empty(X.shape, np.float64 if None in self.values else np.uint8)
        for at, (name, known) in enumerate(zip(self.names, self.values, strict=True)):
            if known is None:
                inputs[:, at] = _numbers(name, X[:, at])
            else:
                numbers = {value: number for number, value in enumerate(known)}
                rows, values = _distinct(X[:, at])
                inputs[:, at] = np.array([numbers.get(v, UNSEEN_VALUE) for v in values])[rows]
        return inputs
