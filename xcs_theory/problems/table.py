"""A problem's payoffs, listed input by input."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xcs_theory.conditions.boxes import as_points
from xcs_theory.conditions.ternary import region
from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.inputs import Attribute, ListedInputs, checked_attributes

MAX_LENGTH = 1100
MAX_ACTIONS = 1024
MAX_TABLE_LENGTH = 22
MAX_CELLS = 2**24
MAX_PAYOFF = 1e15
# Of an ordered attribute. The difference of two such numbers is finite.
MAX_NUMBER = 1e300
# The one entry of `to_arrays` that is no part of a digest.
NAMES = "names"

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
        raise InputError("payoffs need one row for each input and one column for each action")
    if not (np.abs(values) <= MAX_PAYOFF).all():
        raise InputError(f"every payoff must be a number within ±{MAX_PAYOFF:g}")
    values.flags.writeable = False
    return values


def checked_inputs(
    inputs: ArrayLike, payoffs: Floats, attributes: Sequence[Attribute] | None
) -> NDArray[Any]:
    given = np.asarray(inputs)
    what = "0s and 1s" if attributes is None else f"{len(attributes)} value numbers, from 0,"
    wrong = InputError(f"inputs need one row of {what} for each row of payoffs")
    if given.ndim != 2 or len(given) != len(payoffs) or given.dtype.kind not in "biufO":
        raise wrong
    require_shape(given.shape[1], payoffs.shape[1])
    levels = [2] * given.shape[1] if attributes is None else [len(a.values) for a in attributes]
    if len(levels) != given.shape[1]:
        raise wrong
    nominal = np.array(levels) > 0
    numbered = given if nominal.all() else given[:, nominal]
    if not ((numbered >= 0) & (numbered < np.array(levels)[nominal])).all():
        raise wrong
    values = numbered.astype(np.uint8, order="C")
    if (values != numbered).any():
        raise wrong
    if nominal.all():
        return values
    reals = given.astype(np.float64, order="C") + 0.0
    if (np.abs(reals) > MAX_NUMBER).any():
        raise InputError(
            f"an input's numbers must lie within ±{MAX_NUMBER:g}, or be NaN if missing"
        )
    reals[np.isnan(reals)] = np.nan  # One NaN, so that equal problems have equal bytes.
    return reals


def given_weights(weights: ArrayLike, count: int) -> Floats:
    try:
        values = np.array(weights, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("weights must be numbers") from None
    if values.shape != (count,):
        raise InputError(f"weights need one number for each of {count:,} rows, not {values.shape}")
    if not ((values >= 0) & (values <= 1e300)).all() or not values.any():
        raise InputError(
            "a weight must be a finite number, 0 or more, and not every weight can be zero"
        )
    return values


def checked_weights(weights: Floats) -> Floats | None:
    """Positive weights as chances, or None if they are all alike."""
    total, least = float(weights.sum()), float(weights.min())
    if weights.max() <= least * (1 + 1e-12):
        return None
    if least / total < 1e-300:
        raise LimitError("a weight is under 1e-300 of the total; give it 0, or more")
    return as_chances(weights)


def as_chances(weights: Floats) -> Floats:
    """Chances stay as they are, so that a stored problem keeps its digest."""
    total = float(weights.sum())
    chances = weights.copy() if abs(total - 1) < 1e-12 else weights / total
    chances.flags.writeable = False
    return chances


def distinct_rows(values: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first of each distinct row, in counting order, and each row's place among those."""
    if values.dtype.kind == "f":
        ranks = [np.unique(column, return_inverse=True)[1] for column in as_points(values).T]
        values = np.column_stack(ranks).astype(">u4", order="C").view(np.uint8)
    packed = np.packbits(values, axis=1) if values.max() < 2 else np.ascontiguousarray(values)
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, places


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


class Outcomes(NamedTuple):
    """Each distinct observation: its row of the table, what each action paid, and its chance. The
    rows are in order."""

    rows: NDArray[np.intp]
    payoffs: Floats
    chances: Floats


@dataclass(frozen=True, eq=False)
class Table(ListedInputs):
    """A problem's payoffs, listed input by input.

    `inputs` (n, length) holds the distinct inputs that occur, in counting order, and `payoffs` (n,
    actions) what they pay on average. Any other input is a don't-care. Build one with `of` or
    `full`.

    `weights` gives each row's chance, if they differ, `outcomes` what was observed, if rows of data
    conflict, and `classes` the actions' names, if they have any. If rows of data repeat, `repeats`
    counts them for each of `observed`. Only folds need that, so it is in no digest.
    """

    payoffs: Floats
    outcomes: Outcomes | None = field(default=None, kw_only=True)
    classes: tuple[str, ...] | None = field(default=None, kw_only=True)
    repeats: NDArray[np.intp] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        require_shape(self.inputs.shape[1], self.payoffs.shape[1])
        self.inputs.flags.writeable = False

    @classmethod
    def full(cls, payoffs: ArrayLike, weights: ArrayLike | None = None) -> "Table":
        """The table in which every input occurs: `payoffs` (2^length, actions), input 0 first,
        and `weights` as for `of`."""
        values = checked_payoffs(payoffs)
        length = len(values).bit_length() - 1
        if len(values) != 1 << length:
            raise InputError(
                f"the number of rows of a full table must be a power of two, not {len(values)}"
            )
        require_tabulable(length, values.shape[1])
        inputs = all_inputs(length)
        return cls(inputs, values) if weights is None else cls.of(inputs, values, weights)

    @classmethod
    def of(
        cls,
        inputs: ArrayLike,
        payoffs: ArrayLike,
        weights: ArrayLike | None = None,
        attributes: Iterable[tuple[str, Iterable[str]]] | None = None,
        classes: Sequence[str] | None = None,
    ) -> "Table":
        """The table of some distinct inputs, in any order.

        Args:
            inputs: Shape (n, length): bits or, with `attributes`, the numbers of their values.
            payoffs: Shape (n, actions).
            weights: How often each input occurs, on any scale. One of weight 0 never does.
            attributes: Each attribute's name, and the names of its values. One with no values is
                ordered: its column holds real numbers, with NaN for a missing one.
            classes: Each action's name.
        """
        paid = checked_payoffs(payoffs)
        named = None if attributes is None else checked_attributes(attributes)
        values = checked_inputs(inputs, paid, named)
        rows, _ = distinct_rows(values)
        if len(rows) < len(values):
            raise InputError("an input appears twice in the table; list each once")
        if weights is not None:
            given = given_weights(weights, len(rows))
            rows = rows[given[rows] > 0]
            weights = checked_weights(given[rows])
        if classes is not None and not len(set(classes)) == len(classes) == paid.shape[1]:
            raise InputError(f"classes need {paid.shape[1]} distinct names, one for each action")
        names = None if classes is None else tuple(map(str, classes))
        paid = checked_payoffs(paid[rows])
        return cls(values[rows], paid, attributes=named, weights=weights, classes=names)

    def tabulate(self) -> "Table":
        return self

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {"inputs": self.inputs, "payoffs": self.payoffs}
        if not self.binary:
            arrays["levels"] = np.array(self.levels, dtype=np.uint8)
        if self.weights is not None:
            arrays["weights"] = self.weights
        if self.outcomes:
            arrays |= {f"outcome_{key}": part for key, part in self.outcomes._asdict().items()}
        if self.attributes or self.classes:
            arrays[NAMES] = np.array(json.dumps([self.attributes, self.classes]))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Table":
        names = json.loads(str(arrays[NAMES])) if NAMES in arrays else ()
        table = cls.of(arrays["inputs"], arrays["payoffs"], arrays.get("weights"), *names)
        if "outcome_rows" not in arrays:
            return table
        return replace(
            table, outcomes=Outcomes(*(arrays[f"outcome_{k}"] for k in Outcomes._fields))
        )

    @property
    def chances(self) -> Floats:
        """The chance of each row."""
        return np.full(self.count, 1 / self.count) if self.weights is None else self.weights

    @property
    def observed(self) -> Outcomes:
        """What a draw may pay: the `outcomes` or, if there are none, the rows themselves."""
        return self.outcomes or Outcomes(np.arange(self.count), self.payoffs, self.chances)

    @cached_property
    def _cumulative(self) -> Floats:
        return np.cumsum(self.observed.chances)[:-1]

    @cached_property
    def _first_outcomes(self) -> NDArray[np.intp]:
        return np.searchsorted(self.observed.rows, np.arange(self.count + 1))

    def draw(self, generator: np.random.Generator) -> tuple[NDArray[Any], Floats]:
        """An input, and what each action pays this time."""
        if self.weights is None and self.outcomes is None:
            drawn = generator.integers(self.count)
        else:
            drawn = np.searchsorted(self._cumulative, generator.random(), side="right")
        if self.outcomes:
            return self.inputs[self.outcomes.rows[drawn]], self.outcomes.payoffs[drawn]
        return self.inputs[drawn], self.payoffs[drawn]

    def payoff_shares(self, condition: str, action: int) -> dict[float, float]:
        rows = self.matched(condition)
        return _shares(
            self.payoffs[rows, action], None if self.weights is None else self.weights[rows]
        )

    def observed_shares(self, condition: str, action: int) -> dict[float, float]:
        """As `payoff_shares`, but of the payoffs that are seen and not of each input's mean."""
        if self.outcomes is None:
            return self.payoff_shares(condition, action)
        # A row's outcomes stand together, so a narrow rule need not look at them all.
        rows = self.matched(condition)
        firsts = self._first_outcomes[rows]
        counts = self._first_outcomes[rows + 1] - firsts
        seen = (firsts + counts - counts.cumsum()).repeat(counts) + np.arange(counts.sum())
        return _shares(self.outcomes.payoffs[seen, action], self.outcomes.chances[seen])


def _shares(paid: Floats, weights: Floats | None) -> dict[float, float]:
    if len(paid) and not np.count_nonzero(paid != paid[0]):
        return {float(paid[0]): 1.0}
    if weights is None:
        levels, counts = np.unique(paid, return_counts=True)
        return dict(zip(levels.tolist(), (counts / len(paid)).tolist(), strict=True))
    levels, level_of = np.unique(paid, return_inverse=True)
    shares = np.bincount(level_of, weights) / (weights.sum() or 1.0)
    return dict(zip(levels.tolist(), shares.tolist(), strict=True))
