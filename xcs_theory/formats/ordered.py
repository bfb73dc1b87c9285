"""A grid's columns as ordered attributes: which columns those are, and their numbers."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from xcs_theory.conditions import SYMBOLS
from xcs_theory.formats import cells, nominal
from xcs_theory.formats.files import notify
from xcs_theory.formats.grid import Grid
from xcs_theory.problems.table import MAX_NUMBER, Floats

# More whole numbers than this are measurements, unless they are small enough to be codes.
_FEW_NUMBERS = 10
_ROWS_TO_IDENTIFY = 20
_INFINITY = re.compile(r"(?i)[-+]?(inf|infinity|∞)")


def _numbers(grid: Grid, column: int) -> list[float | None]:
    """Each distinct cell that is not a gap, as a number, or None if it is a word."""
    return [nominal.number(text) for text in grid.distinct[column] if text not in nominal.GAPS]


def holds_numbers(grid: Grid, column: int) -> bool:
    """Whether most of a column's values are numbers."""
    numbers = _numbers(grid, column)
    return 2 * numbers.count(None) < len(numbers)


def is_real(grid: Grid, column: int) -> bool:
    """Whether a column holds measurements, which cannot be the codes of nominal values."""
    if column in grid.declared:
        return False
    numbers = {number for number in _numbers(grid, column) if number is not None}
    are_codes = len(numbers) < len(SYMBOLS) + 1 and all(0 <= n <= len(SYMBOLS) for n in numbers)
    return not all(map(float.is_integer, numbers)) or (
        len(numbers) > _FEW_NUMBERS and not are_codes
    )


def ordered_among(grid: Grid, columns: Sequence[int], unordered: Collection[int]) -> set[int]:
    """The real-valued columns and, if there is one, all others of more than two numbers."""
    free = [column for column in columns if column not in (*unordered, *grid.declared)]
    found = {column for column in free if is_real(grid, column)}
    for column in set(free) - found if found else ():
        texts = set(grid.distinct[column]).difference(nominal.GAPS)
        numbers = {math.inf if _INFINITY.fullmatch(t) else nominal.number(t) for t in texts}
        if len(numbers) > 2 and None not in numbers:
            found.add(column)
    return found


def read_numbers(grid: Grid, column: int) -> Floats:
    """A column's numbers, with NaN for a missing one."""
    where = f"in {grid.called([column])}"
    for text in grid.distinct[column]:
        if _INFINITY.fullmatch(text) or abs(nominal.number(text) or 0) > MAX_NUMBER:
            cause = f"{where} is infinite or beyond ±{MAX_NUMBER:g}"
            raise grid.fault(column, text, f"{cause}; give a finite number, or ? if it is missing")
        if text not in nominal.GAPS and not re.fullmatch(
            r"[-+\N{MINUS SIGN}]?[\d.,][\d.,eE+-]*", text
        ):
            cure = "correct it, write ? if it is missing, or use --nominal or --drop"
            raise grid.fault(column, text, f"{where} is not a number; {cure}")
    texts = ["" if text in nominal.GAPS else text for text in grid.columns[column]]
    filled = replace(grid, columns=(*[texts[:0]] * column, texts))
    numbers = cells.numbers(filled, column, "value", finite=False)
    rows = len(numbers)
    whole = rows >= _ROWS_TO_IDENTIFY and np.array_equal(numbers, numbers.round())
    if whole and 10 * len(grid.distinct[column]) >= 9 * rows:
        notify(
            "Nearly every row has a different whole number %s. If that is an ID, leave it out "
            "with --drop.",
            where,
        )
    return numbers
