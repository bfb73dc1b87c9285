"""Truth tables, payoff tables, data sets and rule lists, as CSV or plain text."""

from dataclasses import replace

import numpy as np

from xcs_theory.errors import InputError
from xcs_theory.formats import cells, nominal
from xcs_theory.formats.files import notify, quoted
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.observations import (
    Observations,
    class_names,
    read_observations,
    read_weights,
    reading,
    refuse_wildcards,
)
from xcs_theory.formats.roles import (
    Roles,
    check_one_output,
    has_nominal_inputs,
    ordered_columns,
    roles_of,
)
from xcs_theory.formats.rows import (
    DATA_CURE,
    DONT_CARE,
    Integers,
    of_classes,
    of_payoffs,
    require_cells,
)
from xcs_theory.problem_options import ProblemOptions, allow_only
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.inputs import MISSING
from xcs_theory.problems.names import refuse_option, rewards_or_default
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.reading import Reading
from xcs_theory.problems.table import Bits, Floats, Table, distinct_rows

COLUMN_OPTIONS = ("inputs", "class_", "data", "header", "drop", "letter_case", "ordered", "nominal")
TABLE_OPTIONS = ("rewards", "output", *COLUMN_OPTIONS)
_NO_OUTPUT = ("-", "#", "*", "?", "x", "X")


def read_table(name: str, grid: Grid, options: ProblemOptions) -> Problem:
    """The problem in a truth table or a payoff table or, with the option `data` or an ordered
    attribute, in a data set."""
    allow_only(options, *TABLE_OPTIONS)
    grid = replace(grid, letter_case=options.get("letter_case"))
    roles = roles_of(grid, options, nominal=True)
    source: Table | Diagram
    not_bits = options.get("ordered") is not None or has_nominal_inputs(grid, roles)
    if not_bits and roles.reward is None and ordered_columns(grid, roles, options):
        options = options | {"data": True}
    if options.get("data"):
        rows = observations_in(grid, options, roles)
        note_classes(rows.classes)
        source, read = rows.table(rewards_or_default(options.get("rewards"))), rows.read
    elif not_bits:
        source, read = _nominal(grid, roles, options)
    else:
        roles = roles_of(grid, options, nominal=False)
        source, read = _binary(grid, roles, options)
    if roles.reward is not None:
        refuse_option("rewards", options.get("rewards"), "tables without a reward column")
    name += "" if roles.output is None else f" (output {roles.output})"
    return Problem(name, source, read=read)


def observations_in(grid: Grid, options: ProblemOptions, roles: Roles) -> Observations:
    """The rows of a data set."""
    if roles.reward is not None:
        raise InputError(
            f"a data set has a class for each row, but {grid.called([roles.reward])} holds "
            "rewards; rename it, or read it as a table without --data"
        )
    return read_observations(grid, roles, options)[0]


def _binary(grid: Grid, roles: Roles, options: ProblemOptions) -> tuple[Table | Diagram, Reading]:
    conditions = cells.conditions(grid, roles.inputs)
    actions, classes = _actions(grid, roles.action, are_classes=roles.reward is None)
    if (weights := read_weights(grid, roles.weight)) is not None:
        refuse_wildcards(conditions, grid.lines)
    if options.get("inputs") is None and options.get("class_") is None:
        check_one_output(grid, roles, conditions)
    symbols, lines = cells.as_symbols(conditions), np.array(grid.lines)
    if roles.reward is None:
        paid = of_classes(symbols, actions, lines, rewards_or_default(options.get("rewards")))
    else:
        paid = of_payoffs(symbols, actions, cells.numbers(grid, roles.reward, "reward"), lines)
    if weights is not None and isinstance(paid, Table):
        said = actions != DONT_CARE
        slots = np.zeros_like(actions) if roles.reward is None else actions
        totals = _totals(symbols[said], slots[said], weights[said], lines[said])
        paid = Table.of(paid.inputs, paid.payoffs, totals)
    source = replace(paid, classes=classes) if isinstance(paid, Table) else paid
    note_classes(classes)
    return source, reading(grid, roles, options, symbols.shape[1])


def note_classes(classes: tuple[str, ...] | None) -> None:
    if classes:
        listed = ", ".join(f"{quoted(name)} is {at}" for at, name in enumerate(classes[:8]))
        notify("The classes are numbered as actions: %s.", listed + ", ..." * (len(classes) > 8))


def _totals(inputs: Bits, slots: Integers, weights: Floats, lines: Integers) -> Floats:
    """Each distinct input's weight. Repeated rows add up, and each action's rows must agree."""
    firsts, rows = distinct_rows(inputs)
    totals = np.zeros((len(firsts), slots.max() + 1))
    np.add.at(totals, (rows, slots), weights)
    if (unequal := (totals != totals[:, :1]).any(axis=1)).any():
        raise InputError(
            f"line {lines[firsts[unequal.argmax()]]}: this input's actions differ in weight; "
            "give each the input's weight"
        )
    return totals[:, 0]


def _nominal(grid: Grid, roles: Roles, options: ProblemOptions) -> tuple[Table, Reading | None]:
    """A truth table over nominal attributes: repeats count once, and conflicts are refused."""
    for column in roles.inputs:
        for text in sorted({"#", "*"}.intersection(grid.distinct[column])):
            cure = "give each value its own row, or use --data if it is a real value"
            raise grid.fault(column, text, f"is a wildcard, which needs a table of bits; {cure}")
    seen, lines = read_observations(grid, roles, options)
    note_classes(seen.classes)
    firsts, rows = distinct_rows(seen.inputs)
    require_cells(len(firsts), seen.actions)
    values: Integers | Floats
    if roles.reward is None:
        slots, values, what, cure = np.zeros_like(rows), seen.labels, "classes", DATA_CURE
        paid = seen.take(firsts).payoffs(rewards_or_default(options.get("rewards")))
    else:
        slots, what, cure = seen.labels, "rewards", ""
        values = cells.numbers(grid, roles.reward, "reward")[np.isin(grid.lines, lines)]
        paid = np.full((len(firsts), seen.actions), np.nan)
        paid[rows, slots] = values
    _, first, cell = np.unique(rows * seen.actions + slots, True, True)
    for row in np.flatnonzero(values != values[first[cell]]):
        pair = f"line {lines[first[cell[row]]]} and line {lines[row]}"
        raise InputError(f"{pair} give one input different {what}; remove or correct one{cure}")
    for row in firsts[np.isnan(paid).any(axis=1)]:
        raise InputError(f"line {lines[row]}: give this input a reward for each action")
    weights = None if seen.weights is None else _totals(seen.inputs, slots, seen.weights, lines)
    if weights is None and (repeats := len(rows) - len(first)):
        notify(
            "Repeated rows count once (there are %d). With --data, an input occurs as often as "
            "its rows do.",
            repeats,
        )
    return Table.of(seen.inputs[firsts], paid, weights, seen.attributes, seen.classes), seen.read


def _actions(grid: Grid, column: int, are_classes: bool) -> tuple[Integers, tuple[str, ...] | None]:
    """Each row's action or DONT_CARE, and the actions' names if they are not 0, 1, 2 and so on."""
    texts = grid.distinct[column]
    # Beside + or among names, - and x are classes too.
    named = any(text[:1].isalpha() and not cells.bit(text) for text in texts)
    classes = ["x", "X"] * named + ["-"] * ("+" in texts)
    unsaid = [text for text in texts if are_classes and text in _NO_OUTPUT and text not in classes]
    said = [text for text in texts if text not in unsaid]
    numbered = any(text[:1].isdigit() for text in said)
    for text in said:
        if text in nominal.GAPS:
            raise grid.fault(
                column, text, "is not an output or action; give one, or remove the row"
            )
        if numbered and nominal.number(text) is None and not cells.bit(text):
            cause = "is not an output or action; use only numbers or only names, or use --data"
            raise grid.fault(column, text, cause)
    spelled = dict.fromkeys(unsaid, MISSING)
    if len(said) > 2 and all(map(cells.bit, said)) and not nominal.is_nominal(grid, column):
        spelled |= {text: cells.bit(text) or text for text in said}  # such as 1 beside TRUE
    if spelled:
        own = list(map(spelled.get, grid.columns[column], grid.columns[column]))
        grid = replace(grid, columns=(*grid.columns[:column], own))
    names, actions = nominal.coded(grid, column, is_class=True)
    if cells.are_bit_strings(said) and any(text[0] == "0" for text in said):
        numbers = [DONT_CARE if name == MISSING else int(name, 2) for name in names]
        return np.array(numbers)[actions], None
    actions[actions == len(names) - bool(unsaid)] = DONT_CARE
    names = names[: len(names) - bool(unsaid)]
    if are_classes and len(names) == 1:
        cause = "is the only class, so this may be a column of notes"
        raise grid.fault(
            column, spelled.get(said[0], said[0]), f"{cause}; pick the class with --class"
        )
    return actions, class_names(names) if len(names) == max(actions.max() + 1, 2) else None
