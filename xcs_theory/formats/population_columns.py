"""Which program wrote a table of rules, and which column holds what."""

from dataclasses import replace
from typing import NamedTuple

from xcs_theory.errors import InputError
from xcs_theory.formats import attribute_lists, cells
from xcs_theory.formats.files import quoted
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.lines import CLASS_NAMES, INPUT_NAMES, PAYOFF_NAMES, is_value

FIELDS = {
    "prediction": ("prediction", "pred", "average reward", *PAYOFF_NAMES),
    "error": ("error", "epsilon", "prediction error"),
    "experience": ("experience", "exp"),
    "numerosity": ("numerosity", "num", "n"),
}
_XCSLIB = (
    *("id", "condition", "action", "prediction", "error"),
    *("fitness", "set size", "experience", "numerosity"),
)
_HEADERS = {
    ("condition", "action", "prediction", "epsilon", "f", "exp"): "xcspp",
    ("condition", "action", "prediction", "error", "fitness", "set size"): "xcslab",
    ("condition", "action", "accuracy", "fitness", "set size"): "xcslab",
    ("condition", "action", "prediction", "error", "fitness", "action set size"): "xcslib",
}
# These programs' users name the bits and the action, so only the columns that follow them tell.
_AFTER_THE_ACTION = {
    ("fitness", "prediction", "prediction error"): "scikit-xcs",
    ("fitness", "accuracy", "numerosity", "avg match set size"): "scikit-elcs",
}


class Columns(NamedTuple):
    """`grid` has a condition and an action column. `notes` says what was guessed or left out."""

    format: str
    grid: Grid
    notes: tuple[str, ...] = ()


def named_columns(grid: Grid, length: int) -> Columns:
    """The columns of a population for inputs of `length` bits."""
    if grid.names is None:
        return _by_place(grid, length)
    if grid.numbers_rows(0):
        grid = replace(grid, names=grid.names[1:], columns=grid.columns[1:])
    header = grid.header
    for following, name in _AFTER_THE_ACTION.items():
        for place in range(2, len(header)):
            if header[place : place + len(following)] == following:
                return _of_scikit(name, grid, place - 1, length)
    found = grid.find("action")
    action = grid.find(*CLASS_NAMES, "phenotype") if found is None else found
    if action is None:
        raise InputError("the header has no action column; name the columns condition and action")
    notes: tuple[str, ...] = ()
    if grid.find(*INPUT_NAMES) is None:
        grid, notes = _with_conditions(grid, action, length)
    else:
        names = grid.names or ()
        grid = replace(grid, names=(*names[:action], "action", *names[action + 1 :]))
    for start, name in _HEADERS.items():
        if header[: len(start)] == start:
            return Columns(name, grid)
    known = {"action", *INPUT_NAMES, *(name for names in FIELDS.values() for name in names)}
    if unused := [column for column, name in enumerate(grid.header) if name not in known]:
        notes += (f"Unused and left out: {grid.called(unused)}.",)
    return Columns("table", grid, notes)


def _of_scikit(name: str, grid: Grid, action: int, length: int) -> Columns:
    grid, notes = _with_conditions(grid, action, length)
    if name == "scikit-elcs":
        # A supervised rule learns from every input that it matches.
        names = tuple("experience" if n == "match count" else n for n in grid.header)
        name, grid = "exstracs" if "epoch complete" in names else name, replace(grid, names=names)
    return Columns(name, grid, notes)


def _with_conditions(grid: Grid, action: int, length: int) -> tuple[Grid, tuple[str, ...]]:
    """Join the columns before the action, which are bits or a list of attributes, into one."""
    notes: tuple[str, ...] = ()
    if grid.header[:action] == attribute_lists.NAMES:
        conditions, order = attribute_lists.listed_conditions(grid, 0, length)
        listed = ", ".join(quoted(name) if name else "(unused)" for name in order)
        notes = (f"The attributes are read in the order {listed}.",)
    elif action == 0:
        raise InputError(
            "the header has no condition column; name the columns condition and action"
        )
    else:
        conditions = cells.joined(grid, range(action))
    names = ("condition", "action", *(grid.names or grid.header)[action + 1 :])
    return replace(grid, names=names, columns=(conditions, *grid.columns[action:])), notes


def _by_place(grid: Grid, length: int) -> Columns:
    """With no header: the condition, then the action, then perhaps the prediction.

    Programs order the other figures as they please, so none of those is guessed at.
    """
    width = len(grid.columns)
    if width < 2 or not grid.lines:
        raise InputError(
            "this is no population that xcslab knows; a table of your own needs the columns "
            "condition and action"
        )
    in_bits = width > length > 1 and all(cells.holds_bits(grid, c) for c in range(length))
    first = 0 if in_bits else max(range(width - 1), key=lambda c: _fit(grid.columns[c], length))
    action = length if in_bits else first + 1
    if (width, action) == (len(_XCSLIB), 2) and not in_bits:
        return Columns("xcslib", replace(grid, names=_XCSLIB))
    conditions = cells.joined(grid, range(action)) if in_bits else grid.columns[first]
    if action == 1 and width <= 3:
        return Columns("rule list", replace(grid, names=("condition", "action", "payoff")[:width]))

    predicts = action + 1 < width and is_value(grid.columns[action + 1][0].replace(",", "."))
    end = action + 1 + predicts
    place = f"columns 0 to {action - 1}" if in_bits else f"column {first}"
    note = f"With no header, the condition is read from {place}, the action from column {action}"
    note += f" and the prediction from column {action + 1}." if predicts else "."
    if unused := [*range(first), *range(end, width)]:
        note += (
            f" Left out: {grid.called(unused)}; a header can name error, experience, numerosity."
        )
    names = ("condition", "action", "prediction")[: 2 + predicts]
    columns = (conditions, *grid.columns[action:end])
    return Columns("table", replace(grid, names=names, columns=columns), (note,))


def _fit(texts: list[str], length: int) -> tuple[int, int]:
    """How many of a column's first cells are conditions of this length, and hold a wildcard."""
    conditions = [c for text in texts[:100] if not (c := cells.ternary(text)).strip("01#")]
    return sum(len(c) == length for c in conditions), sum("#" in c for c in conditions)
