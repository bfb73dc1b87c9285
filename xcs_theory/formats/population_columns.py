"""Which program wrote a table of rules, and which column holds what."""

from dataclasses import replace
from typing import NamedTuple

from xcs_theory.conditions import SYMBOLS
from xcs_theory.errors import InputError
from xcs_theory.formats import attribute_lists, cells
from xcs_theory.formats.files import quoted
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.lines import CLASS_NAMES, INPUT_NAMES, PAYOFF_NAMES, is_value
from xcs_theory.formats.named import attribute_columns, named_conditions
from xcs_theory.problems.inputs import Inputs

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
    """`grid` has a condition and an action column. `notes` says what was guessed or left out.
    `in_names` says that the rules stood in the user's names, so their actions may too."""

    format: str
    grid: Grid
    notes: tuple[str, ...] = ()
    in_names: bool = False


def named_columns(grid: Grid, inputs: Inputs) -> Columns:
    """The columns of a population for these `inputs`."""
    if grid.names is None:
        return _by_place(grid, inputs)
    attributes = inputs.attributes or ()
    if grid.numbers_rows(0) and not attribute_columns(grid, attributes):
        grid = replace(grid, names=grid.names[1:], columns=grid.columns[1:])
    header = grid.header
    for following, name in _AFTER_THE_ACTION.items():
        for place in range(2, len(header)):
            if header[place : place + len(following)] == following:
                return _of_scikit(name, grid, place - 1, inputs)
    # An attribute may have any name, even one of those that mark the other columns.
    skipped = len(attribute_columns(grid, attributes) or ())
    rest = replace(grid, names=("",) * skipped + (grid.names or ())[skipped:])
    found = rest.find("action")
    action = rest.find(*CLASS_NAMES, "phenotype") if found is None else found
    if action is None:
        raise InputError("the header has no action column; name the columns condition and action")
    notes: tuple[str, ...] = ()
    in_names = bool(attributes) and rest.find(*INPUT_NAMES) is None
    if rest.find(*INPUT_NAMES) is None:
        grid, notes = _with_conditions(grid, action, inputs)
    else:
        names = grid.names or ()
        grid = replace(grid, names=(*names[:action], "action", *names[action + 1 :]))
    for start, name in _HEADERS.items():
        if header[: len(start)] == start:
            return Columns(name, grid)
    known = {"action", *INPUT_NAMES, *(name for names in FIELDS.values() for name in names)}
    if unused := [column for column, name in enumerate(grid.header) if name not in known]:
        notes += (f"Unused and left out: {grid.called(unused)}.",)
    return Columns("table", grid, notes, in_names)


def _of_scikit(name: str, grid: Grid, action: int, inputs: Inputs) -> Columns:
    grid, notes = _with_conditions(grid, action, inputs)
    if name == "scikit-elcs":
        # A supervised rule learns from every input that it matches.
        names = tuple("experience" if n == "match count" else n for n in grid.header)
        name, grid = "exstracs" if "epoch complete" in names else name, replace(grid, names=names)
    return Columns(name, grid, notes, bool(inputs.attributes))


def _with_conditions(grid: Grid, action: int, inputs: Inputs) -> tuple[Grid, tuple[str, ...]]:
    """Join the columns before the action, which are values or a list of attributes, into one."""
    notes: tuple[str, ...] = ()
    if grid.header[:action] == attribute_lists.NAMES and inputs.attributes:
        conditions = attribute_lists.named_lists(grid, 0, inputs.attributes)
    elif grid.header[:action] == attribute_lists.NAMES:
        conditions, order = attribute_lists.listed_conditions(grid, 0, inputs.length)
        listed = ", ".join(quoted(name) if name else "(unused)" for name in order)
        notes = (f"The attributes are read in the order {listed}.",)
    elif action == 0:
        raise InputError(
            "the header has no condition column; name the columns condition and action"
        )
    elif inputs.attributes:
        conditions = named_conditions(grid, action, inputs.attributes)
    else:
        conditions = cells.joined(grid, range(action))
    names = ("condition", "action", *(grid.names or grid.header)[action + 1 :])
    return replace(grid, names=names, columns=(conditions, *grid.columns[action:])), notes


def _by_place(grid: Grid, inputs: Inputs) -> Columns:
    """With no header: the condition, then the action, then perhaps the prediction.

    Programs order the other figures as they please, so none of those is guessed at.
    """
    width, length = len(grid.columns), inputs.length
    if width < 2 or not grid.lines:
        raise InputError(
            "this is no population that xcslab knows; a table of your own needs the columns "
            "condition and action"
        )
    if (
        inputs.attributes
        and width > length > 1
        and not any(_fit(c, inputs)[0] for c in grid.columns[:2])
    ):
        raise InputError("add a header that names each attribute, and then action")
    in_bits = width > length > 1 and all(cells.holds_bits(grid, c) for c in range(length))
    first = 0 if in_bits else max(range(width - 1), key=lambda c: _fit(grid.columns[c], inputs))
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


def _fit(texts: list[str], inputs: Inputs) -> tuple[int, int]:
    """How many of a column's first cells are conditions of this length, and hold a wildcard."""
    symbols = SYMBOLS[: max(inputs.levels)] + "#"
    conditions = [c for text in texts[:100] if not (c := cells.ternary(text)).strip(symbols)]
    return sum(len(c) == inputs.length for c in conditions), sum("#" in c for c in conditions)
