"""A decision list as a CSV file that a person can edit.

Each line is a rule, and the last is the default. A column "if NAME" holds what the rules ask of
that attribute, and the column "then" holds the class. Any further columns are remarks.
"""

import math
import re
from collections.abc import Sequence

import numpy as np

from xcs_theory.conditions import Space
from xcs_theory.conditions.boxes import (
    NUMBER,
    ONLY_MISSING,
    OPEN,
    as_boxes,
    as_written,
    from_boxes,
    intersection,
    interval,
    named_attributes,
    numeral,
)
from xcs_theory.conditions.space import MISSING, VALUES, Attribute
from xcs_theory.errors import InputError
from xcs_theory.formats.files import HEAD, LineError, quoted
from xcs_theory.formats.grid import Grid, read_grid
from xcs_theory.formats.named import not_a_value, place_of, symbol_of
from xcs_theory.problems.problem import Problem

_HEADER_LINES = 20
_COMPARISON = re.compile(rf"(<=|>=|<|>|=?)({NUMBER})")
_NOT_MISSING = f"!= {MISSING}"


def is_decision_list(text: str) -> bool:
    """Whether an early line is a list's header. A list of only a default has no column "if"."""
    for line in text[:HEAD].lower().split("\n")[:_HEADER_LINES]:
        cells = [cell.strip('" ') for cell in re.split("[,;\t|]", line)]
        if cells[0] == "then" or ("then" in cells and any(c.startswith("if ") for c in cells)):
            return True
    return False


def condition_columns(space: Space, conditions: Sequence[str]) -> dict[str, list[str]]:
    """A column for each attribute that some condition restricts."""
    by_attribute = as_boxes(space, conditions).swapaxes(0, 1)
    return {
        f"if {attribute.name}": [_cell(attribute, *pair) for pair in ends.tolist()]
        for attribute, ends in zip(named_attributes(space), by_attribute, strict=True)
        if (ends != OPEN).any()
    }


def _cell(attribute: Attribute, least: float, greatest: float) -> str:
    if (least, greatest) == OPEN:
        return ""
    if not attribute.ordered:
        return attribute.values[int(least)]
    if least == greatest:
        return MISSING if least == math.inf else numeral(least)
    comparisons = [
        f"{sign}{'=' * included} {numeral(end)}"
        for sign, (end, included) in zip("><", as_written(least, greatest), strict=True)
        if math.isfinite(end)
    ]
    return " & ".join(comparisons) or _NOT_MISSING


def read_decision_list(text: str, problem: Problem) -> tuple[list[str], list[int]]:
    """The conditions and the actions, in order, with the default last."""
    grid, attributes = read_grid(text, header=True), named_attributes(problem.space)
    if (then := grid.find("then")) is None or not grid.lines:
        raise InputError(
            "a decision list needs the column 'then', and at least a line for its default class"
        )
    lines = text.split("\n")
    for line in (n for n in grid.skipped if n > grid.lines[0] and lines[n - 1][:1] != "#"):
        # A last line that fills only its first cell is taken for a footer.
        cure = f"give it {len(grid.columns)} cells" if then else "put 'then' after the conditions"
        cause = f"cannot be read as a rule; {cure}"
        raise LineError(f"line {line}: {quoted(lines[line - 1])} {cause}", line)
    boxes, names = np.full((len(grid.lines), problem.length, 2), OPEN), [a.name for a in attributes]
    for column, heading in enumerate(grid.names or ()):
        if heading[:3].lower() != "if ":
            if column < then and place_of(heading, names) is not None:
                raise InputError(f"call the column {quoted(heading)} {quoted(f'if {heading}')}")
            continue
        if (at := place_of(heading[3:].strip(), names)) is None:
            raise InputError(
                f"the problem has no attribute {quoted(heading[3:])}; name the problem that this "
                "list was made for"
            )
        ends = [_ends(grid, column, cell, attributes[at]) for cell in grid.columns[column]]
        boxes[:, at] = intersection(boxes[:, at], np.array(ends))
    for row in np.flatnonzero((boxes[..., 0] > boxes[..., 1]).any(axis=1)):
        raise InputError(f"line {grid.lines[row]}: no input can meet this condition; correct it")
    _require_default(grid, (boxes == OPEN).all(axis=(1, 2)).tolist())
    actions = [_action(grid, then, cell, problem) for cell in grid.columns[then]]
    return from_boxes(problem.space, boxes), actions


def _ends(grid: Grid, column: int, cell: str, attribute: Attribute) -> tuple[float, float]:
    if not cell or (cell == "#" and cell not in attribute.values):
        return OPEN
    if not attribute.ordered:
        if (symbol := symbol_of(cell, attribute)) is None:
            raise grid.fault(column, cell, not_a_value(attribute))
        return OPEN if symbol == "#" else (VALUES[symbol], VALUES[symbol])
    text = "".join(cell.removeprefix("'").lower().split()).replace("≤", "<=").replace("≥", ">=")
    if text == MISSING:
        return ONLY_MISSING
    # Where commas do not separate the cells, they are decimal commas.
    text = text if grid.delimiter == "," else text.replace(",", ".")
    least, greatest = interval(-math.inf, math.inf)
    for part in () if text == _NOT_MISSING.replace(" ", "") else re.split("&|and", text):
        if not (found := _COMPARISON.fullmatch(part)):
            cure = "write one such as > 1.5, or > 1.5 & <= 4, or leave the cell empty"
            raise grid.fault(
                column, cell, f"is not a condition on {quoted(attribute.name)}; {cure}"
            )
        sign, number = found[1], float(found[2])
        low, high = -math.inf if "<" in sign else number, math.inf if ">" in sign else number
        low, high = interval(low, high, {">": "(]", "<": "[)"}.get(sign, "[]"))
        least, greatest = max(least, low), min(greatest, high)
    return least, greatest


def _require_default(grid: Grid, unconditional: list[bool]) -> None:
    if not any(unconditional):
        raise InputError("the list has no default; add a last line that has only a class")
    if (first := unconditional.index(True)) < len(unconditional) - 1:
        raise InputError(
            f"line {grid.lines[first]} has no condition, so it matches every row and the lines "
            "below it are never used; make it the last line"
        )


def _action(grid: Grid, column: int, cell: str, problem: Problem) -> int:
    classes = problem.classes or tuple(map(str, range(problem.actions)))
    if (action := place_of(cell, classes)) is None:
        listed = ", ".join(map(quoted, classes[:8])) + ", ..." * (len(classes) > 8)
        raise grid.fault(column, cell, f"is not a class of the problem; write one of {listed}")
    return action
