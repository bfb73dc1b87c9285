"""Whether a table's first line names its columns.

The line is a header if most of its cells occur nowhere in their columns, and it has a known name
such as `class`, has words above numbers, or stands above enough rows to show that new values are
rare. It is a row if nearly all its cells do occur below. Any other file is refused.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence

INPUT_NAMES = ("input", "inputs", "condition", "cond", "state", "situation")
CLASS_NAMES = ("output", "class", "label", "target")
PAYOFF_NAMES = ("reward", "payoff")
_KNOWN_NAMES = {*INPUT_NAMES, *CLASS_NAMES, *PAYOFF_NAMES, "action"}
_VALUE = re.compile(r"(?i)[01#*x'=\" -]*|[-+\N{MINUS SIGN}'.]?\d[\d.,#e+-]*|true|false|\?|nan?")
_UNLIKELY = 1 / 200


def plain(name: str) -> str:
    """A column's name, as names are compared. NumPy starts its header with '# '."""
    return " ".join(name.removeprefix("# ").lower().replace("_", " ").split())


def is_value(cell: str) -> bool:
    """Whether a cell holds bits, a number or a missing value, as a column's name seldom does."""
    return bool(_VALUE.fullmatch(cell))


def has_known_name(cells: Sequence[str]) -> bool:
    return not _KNOWN_NAMES.isdisjoint(map(plain, cells))


def is_header(first: list[str], rows: Sequence[list[str]], values: Collection[str]) -> bool | None:
    """Judge a line by the `rows` below it, and any further `values`. None if it could be either."""
    numbered = [cell for cell in first if cell and not has_known_name([cell])]
    if len(numbered) > 1 and first[2:] and numbered == list(map(str, range(len(numbered)))):
        # pandas names columns 0, 1, 2, and a row may hold the same.
        return has_known_name(first) or not first[0] or None
    old, new, chance = 0, [], 1.0
    for place, cell in enumerate(first):
        below = Counter(row[place].lower() for row in rows if row != first)
        numeric = all(map(is_value, below)) and any(map(str.isdigit, "".join(below)))
        # The share of values that occur once estimates a row's chance of holding a new one.
        once = (list(below.values()).count(1) + 1) / (below.total() + 1)
        if cell.lower() in below or cell in values or ((numeric or not below) and is_value(cell)):
            old += bool(cell) and not (numeric and re.fullmatch("x[01]+", cell.lower()))
        elif cell and (once < 0.9 or len(rows) < 10 or numeric):  # but not among rows' names
            new.append(cell)
            chance *= _UNLIKELY if numeric else once
    if has_known_name(new) and old < len(new):
        return True
    if chance <= _UNLIKELY and 2 * old <= len(new):
        return True
    if "class" in map(plain, first) and old <= len(new) and chance <= 20 * _UNLIKELY:
        return True
    return False if old >= max(4 * len(new), 1) and not has_known_name(first) else None


def is_under_title(above: list[str], cells: list[str], rows: Sequence[list[str]]) -> bool:
    """Whether a line is so plainly a header that the line `above` it, though it has the table's
    number of cells, must be a title."""
    fills_gaps = cells[1:].count("") < above[1:].count("")
    shared = (cell for row in rows for cell, held in zip(cells, row, strict=True) if cell == held)
    is_new = not any(shared) and not any(cell[:1].isdigit() for cell in cells)
    return is_new and len(rows) > 3 and (fills_gaps or has_known_name(cells))
