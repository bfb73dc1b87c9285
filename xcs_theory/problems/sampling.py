"""Unequal sampling: tables made from observations, and classes out of balance."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xcs_theory.conditions import SYMBOLS
from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.inputs import checked_attributes
from xcs_theory.problems.regions import Regions
from xcs_theory.problems.table import (
    Floats,
    Outcomes,
    Table,
    as_chances,
    checked_inputs,
    checked_payoffs,
    checked_weights,
    distinct_rows,
    given_weights,
)

MAX_RATIO = 1e12
_LEAST_SHARE = 1e-250
# Real inputs are drawn until one is kept, which takes about 1 / share draws.
LEAST_REAL_SHARE = 1e-3


def observed_table(
    inputs: ArrayLike,
    payoffs: ArrayLike,
    weights: ArrayLike | None = None,
    attributes: Iterable[tuple[str, Iterable[str]]] | None = None,
    classes: Sequence[str] | None = None,
    repeats: ArrayLike | None = None,
) -> Table:
    """The table of observations, one a row: repeats weigh, and conflicts become outcomes.

    If rows were merged already, `repeats` says how many each stands for, and `weights` is theirs
    together.
    """
    paid = checked_payoffs(payoffs)
    named = None if attributes is None else checked_attributes(attributes)
    values = checked_inputs(inputs, paid, named)
    counts = np.ones(len(paid)) if weights is None else given_weights(weights, len(paid))
    merged = None if repeats is None else np.asarray(repeats)[counts > 0]
    values, paid, counts = values[counts > 0], paid[counts > 0], counts[counts > 0]
    firsts, rows = distinct_rows(values)
    kinds, kind_of = distinct_rows(paid.astype(">f8").view(np.uint8))
    pairs, pair_of = np.unique(rows * len(kinds) + kind_of, return_inverse=True)
    rows, paid = pairs // len(kinds), paid[kinds[pairs % len(kinds)]]
    counts = np.bincount(pair_of, counts).astype(float)
    seen = np.bincount(pair_of, merged).astype(np.intp)
    often = seen if seen.max() > 1 else None
    totals = np.bincount(rows, counts)
    if len(rows) == len(firsts):
        return replace(Table.of(values[firsts], paid, totals, named, classes), repeats=often)
    expected = np.zeros((len(firsts), paid.shape[1]))
    np.add.at(expected, rows, paid * (counts / totals[rows])[:, None])
    alone = np.bincount(rows)[rows] == 1
    # Means that are equal but for rounding must be one payoff, or they would split a rule.
    expected = _rounded(expected)
    expected[rows[alone]] = paid[alone]
    table = replace(Table.of(values[firsts], expected, totals, named, classes), repeats=often)
    return replace(table, outcomes=Outcomes(rows, checked_payoffs(paid), as_chances(counts)))


def _rounded(values: Floats) -> Floats:
    """To 40 significant bits."""
    fractions, exponents = np.frexp(values)
    rounded: Floats = np.ldexp(np.round(fractions * 2.0**40), exponents - 40)
    return rounded


def reweighted(table: Table, weights: ArrayLike | Mapping[str, float]) -> Table:
    """The table under other weights: one for each row, or a mapping from inputs to theirs."""
    if isinstance(weights, Mapping):
        table.space.require_unordered("a mapping of weights")
        names = ["".join(SYMBOLS[value] for value in row) for row in table.inputs.tolist()]
        for name in sorted(map(repr, weights.keys() - names))[:1]:
            raise InputError(
                f"{name} is not an input of this problem; write inputs like {names[0]!r}"
            )
        weights = [weights.get(name, 1.0) for name in names]
    factors = given_weights(weights, table.count) / table.chances
    return _scaled(table, factors[table.observed.rows])


def _scaled(table: Table, factors: Floats) -> Table:
    rows, payoffs, chances = table.observed
    inputs, weights = table.inputs[rows], chances * factors
    return observed_table(inputs, payoffs, weights, table.attributes, table.classes, table.repeats)


def imbalanced(source: Table | Diagram | Regions, ratio: float) -> Table | Diagram | Regions:
    """Class 0 occurs `ratio` times as often as each other class. An input's class is its first
    best action, and an observation's is the one seen. Within a class, weights keep their ratios."""
    if not 1 / MAX_RATIO <= ratio <= MAX_RATIO:
        raise InputError(f"the imbalance must be {1 / MAX_RATIO:g} to {MAX_RATIO:g}, not {ratio:g}")
    _, payoffs, chances = source.observed
    classes: NDArray[np.intp] = payoffs.argmax(axis=1)
    for absent in sorted({0, 1} - set(classes.tolist()))[:1]:
        raise InputError(
            f"--imbalance needs inputs of classes 0 and 1, and none is of class {absent}; "
            "leave it out"
        )
    shares = np.bincount(classes, chances)[classes]
    least = LEAST_REAL_SHARE if isinstance(source, Regions) else _LEAST_SHARE
    if shares.min() < least:
        raise LimitError(
            f"--imbalance needs each class to hold {least:g} of the inputs or more; "
            "use a smaller problem"
        )
    factors = np.where(classes == 0, ratio, 1.0) / shares
    if isinstance(source, Table):
        return _scaled(source, factors)
    weights = factors if source.weights is None else factors * source.weights
    return replace(source, weights=checked_weights(weights))
