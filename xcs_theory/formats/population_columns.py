"""Which program wrote a table of rules, and which column holds what."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from xcs_theory.conditions import SYMBOLS
from xcs_theory.display import counted
from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats import attribute_lists, cells
from xcs_theory.formats.files import read_each
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.headers import CLASS_NAMES, INPUT_NAMES, PAYOFF_NAMES, is_value
from xcs_theory.formats.named import attribute_columns
from xcs_theory.problems.inputs import Inputs

MAX_RULES = 1_000_000
UNKNOWN = (
    "this is not a population format that xcslab reads; give the export of xcslib, xcspp, xcsf, "
    "scikit-xcs, scikit-eLCS, ExSTraCS, HEROS, xcs or pyalcs, or a table with the columns "
    "condition and action"
)
FIELDS = {
    "prediction": ("prediction", "pred", "average reward", *PAYOFF_NAMES),
    "error": ("error", "epsilon", "prediction error"),
    "experience": ("experience", "exp"),
    "numerosity": ("numerosity", "num", "n"),
    "fitness": ("fitness", "fit", "f"),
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
_HEROS = ("condition indexes", "condition values", "action", "numerosity")
# These programs' users name the bits and the action, so only the columns that follow them tell.
_AFTER_THE_ACTION = {
    ("fitness", "prediction", "prediction error"): "scikit-xcs",
    ("fitness", "accuracy", "numerosity", "avg match set size"): "scikit-elcs",
}


class Written(NamedTuple):
    """A population whose cells are still text.

    `grid` has a column for each named attribute, or one of whole conditions over plain bits, and
    last the action. `figures` has a column for each of FIELDS. `packed` says that the file held a
    condition in one cell, and `own` that it has xcslab's notation.
    """

    format: str
    grid: Grid
    figures: list[Sequence[Any]]
    packed: bool
    own: bool
    notes: tuple[str, ...] = ()


def written(
    name: str,
    grid: Grid,
    inputs: Inputs,
    parts: Sequence[list[str]] | None = None,
    own: bool = False,
) -> Written:
    """The rules of a grid with an action column, and a condition column unless `parts` has them."""
    if len(grid.lines) > MAX_RULES:
        raise LimitError(f"a population has at most {MAX_RULES:,} rows, not {len(grid.lines):,}")
    conditions, *figures = read_each(
        [lambda: parts or _unpacked(grid, inputs), *(partial(_field, grid, f) for f in FIELDS)]
    )
    columns = (*conditions, grid.columns[grid.find("action") or 0])
    packed = parts is None and name != "xcspp"
    return Written(name, replace(grid, names=None, columns=columns), figures, packed, own)


def _unpacked(grid: Grid, inputs: Inputs) -> list[list[str]]:
    """A condition has one symbol for each attribute or, as in xcspp, values between spaces."""
    column, length = grid.find(*INPUT_NAMES) or 0, inputs.length
    texts = grid.columns[column]
    if not inputs.space.ordered:
        attribute_lists.refuse_intervals(grid, [column])
    rules: Sequence[Sequence[str]] = [
        parts
        if len(parts := text.strip("'=\"").split()) == length or inputs.space.ordered
        else "".join(parts)
        for text in texts
        if inputs.attributes
    ] or cells.spelled(grid, column)
    for text, rule in zip(texts, rules, strict=True):
        if len(rule) != length:
            fits = any(len(other) == length for other in rules)
            cure = (
                cells.ZEROS_CURE
                if fits and not inputs.space.ordered
                else "name the problem that this population learned"
            )
            cause = f"has {counted(len(rule), 'position')}, but the problem has {inputs.extent}"
            raise grid.fault(column, text, f"{cause}; {cure}")
    if inputs.attributes:
        return [[rule[place] for rule in rules] for place in range(length)]
    return [list(map(str, rules))]


def _field(grid: Grid, field: str) -> Sequence[Any]:
    column = grid.find(*FIELDS[field])
    if column is None:
        return [None] * len(grid.lines)
    counted = field in ("experience", "numerosity")
    values = cells.numbers(grid, column, field, finite=counted).tolist()
    if not counted:
        return [value if math.isfinite(value) else None for value in values]
    for text, value in zip(grid.columns[column], values, strict=True):
        if value < 0 or (field == "numerosity" and not value.is_integer()):
            raise grid.fault(
                column, text, f"is not a valid {field}; give a whole number, 0 or more"
            )
    return list(map(int, values)) if field == "numerosity" else values


def from_table(grid: Grid, inputs: Inputs) -> Written:
    """The population in a table of any program's."""
    if grid.names is None:
        return _by_place(grid, inputs)
    attributes = inputs.attributes or ()
    if set(_HEROS[:3]) <= set(grid.header):
        kept = {name: grid.columns[at] for name in _HEROS if (at := grid.find(name)) is not None}
        grid = replace(grid, names=tuple(kept), columns=tuple(kept.values()))
        return _before_action("heros", grid, 2, inputs)
    if grid.numbers_rows(0) and not attribute_columns(grid, attributes):
        grid = replace(grid, names=(grid.names or ())[1:], columns=grid.columns[1:])
    header = grid.header
    for following, name in _AFTER_THE_ACTION.items():
        for place in range(2, len(header)):
            if header[place : place + len(following)] == following:
                name = "exstracs" if "epoch complete" in header[place:] else name
                return _before_action(name, grid, place - 1, inputs)
    # An attribute may have any name, even one of those that mark the other columns.
    skipped = len(attribute_columns(grid, attributes) or ())
    rest = replace(grid, names=("",) * skipped + (grid.names or ())[skipped:])
    found = rest.find("action")
    action = rest.find(*CLASS_NAMES, "phenotype") if found is None else found
    packed = rest.find(*INPUT_NAMES) is not None
    if action is None or not (packed or action):
        raise InputError(UNKNOWN)
    name = next((name for start, name in _HEADERS.items() if header[: len(start)] == start), "")
    own = name == "xcslab" or header[action:] == ("action", "payoff")
    if packed:
        renamed = replace(grid, names=(*header[:action], "action", *header[action + 1 :]))
        rules = written(name or "table", renamed, inputs, own=own)
    else:
        rules = _before_action("table", grid, action, inputs)._replace(own=own)
    known = {*INPUT_NAMES, *(name for names in FIELDS.values() for name in names)}
    unused = [c for c in range(0 if packed else action, len(header)) if header[c] not in known]
    if name or not (unused := [column for column in unused if column != action]):
        return rules
    return rules._replace(notes=(*rules.notes, f"These are not used: {grid.called(unused)}."))


def _before_action(name: str, grid: Grid, action: int, inputs: Inputs) -> Written:
    """The columns before the action hold one attribute each, or lists of the specified ones."""
    notes: tuple[str, ...] = ()
    if name == "heros":
        parts = attribute_lists.by_index(grid, inputs)
    elif grid.header[:action] == attribute_lists.NAMES:
        parts, notes = attribute_lists.by_name(grid, inputs)
    elif action != inputs.length:
        raise InputError(
            f"{action} columns come before the action, but the problem has {inputs.extent}; name "
            "the problem that this population learned"
        )
    elif inputs.attributes:
        places = attribute_columns(grid, inputs.attributes) or range(action)
        attribute_lists.refuse_default_names((grid.names or ())[:action], inputs)
        parts = [grid.columns[place] for place in places]
    else:
        attribute_lists.refuse_intervals(grid, range(action))
        parts = [cells.joined(grid, range(action))]
    names = ["action", *grid.header[action + 1 :]]
    if name in ("scikit-elcs", "exstracs"):
        # A supervised rule learns from every input that it matches.
        names = ["experience" if n == "match count" else n for n in names]
    figures = replace(grid, names=tuple(names), columns=grid.columns[action:])
    return written(name, figures, inputs, parts)._replace(notes=notes)


def _by_place(grid: Grid, inputs: Inputs) -> Written:
    """With no header: the condition, then the action, then perhaps the prediction.

    Programs order the other figures as they please, so none of those is guessed at.
    """
    width, length = len(grid.columns), inputs.length
    if width < 2 or not grid.lines:
        raise InputError(UNKNOWN)
    if (
        inputs.attributes
        and width > length > 1
        and not any(_fit(c, inputs)[0] for c in grid.columns[:2])
    ):
        raise InputError(f"{UNKNOWN}, or a header that names each attribute and action")
    in_bits = width > length > 1 and all(cells.holds_bits(grid, c) for c in range(length))
    first = 0 if in_bits else max(range(width - 1), key=lambda c: _fit(grid.columns[c], inputs))
    action = length if in_bits else first + 1
    if not in_bits and _fit(grid.columns[first], inputs) == (0, 0, 0):
        raise InputError(UNKNOWN)
    if (width, action) == (len(_XCSLIB), 2) and not in_bits:
        return written("xcslib", replace(grid, names=_XCSLIB), inputs)
    conditions = cells.joined(grid, range(action)) if in_bits else grid.columns[first]
    if action == 1 and width <= 3:
        names = ("condition", "action", "payoff")[:width]
        return written("rule list", replace(grid, names=names), inputs)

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
    rules = written("table", replace(grid, names=names, columns=columns), inputs)
    return rules._replace(notes=(note,))


def _fit(texts: list[str], inputs: Inputs) -> tuple[int, int, int]:
    """How many of a column's first cells are conditions: of this length, with a #, and at all."""
    symbols = SYMBOLS[: max(inputs.levels)] + "#"
    found = [c for text in texts[:100] if (c := cells.ternary(text)) and not c.strip(symbols)]
    return sum(len(c) == inputs.length for c in found), sum("#" in c for c in found), len(found)
