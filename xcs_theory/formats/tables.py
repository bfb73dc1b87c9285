"""Truth tables, payoff tables, data sets and rule lists, as CSV or plain text."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from unicodedata import normalize

import numpy as np

from xcs_theory.conditions import Rule
from xcs_theory.errors import InputError
from xcs_theory.formats import cells
from xcs_theory.formats.files import notify, quoted, read_each
from xcs_theory.formats.grid import Grid, read_grid
from xcs_theory.formats.nominal import real_valued
from xcs_theory.formats.observations import (
    Observations,
    read_observations,
    read_weights,
    refuse_wildcards,
)
from xcs_theory.formats.roles import (
    Roles,
    check_one_output,
    data_roles,
    has_nominal_inputs,
    note_unused,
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
from xcs_theory.formats.writing import classes_of, numeral, require_readable, table_of
from xcs_theory.problem_options import ProblemOptions
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.inputs import MISSING
from xcs_theory.problems.names import refuse_option, rewards_or_default
from xcs_theory.problems.problem import REWARDS, Problem
from xcs_theory.problems.table import MAX_ACTIONS, Bits, Floats, Table, distinct_rows

_NO_OUTPUT = ("-", "#", "*", "?", "x")
_MIXED = "is no output or action; use 0, 1, 2, ... or only names"
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null")


Read = tuple[Table | Diagram, int | None]


def read_table(text: str, options: ProblemOptions) -> Read:
    """The table's payoffs and, if it has several outputs, which one they are for."""
    # The rows are compared with each other only once every line is known to be sound.
    source, output = read_grid(text, lambda grid: _read_rows(grid, options))
    return source(), output


def _read_rows(
    grid: Grid, options: ProblemOptions
) -> tuple[Callable[[], Table | Diagram], int | None]:
    rewards = options.get("rewards")
    if options.get("data"):
        rows, output = observations_in(grid, options)
        return lambda: rows.noted().table(rewards_or_default(rewards)), output
    named = has_nominal_inputs(grid, options)
    roles = data_roles(grid, options) if named else roles_of(grid, options)
    if roles.reward is not None:
        refuse_option("rewards", rewards, "tables without a reward column")
    source = (_nominal if named else _binary)(grid, roles, options)
    note_unused(grid, roles)
    return source, roles.output


def observations_in(grid: Grid, options: ProblemOptions) -> tuple[Observations, int | None]:
    """The rows of a data set and, if it has several outputs, which one they are for."""
    roles = data_roles(grid, options)
    if roles.reward is not None:
        raise InputError(
            f"a data set has a class for each row, but {grid.called([roles.reward])} holds "
            "rewards; rename it, or read it as a table without --data"
        )
    for column in set(grid.measured).intersection(roles.inputs):
        for text in set(grid.columns[column]) - {"0", "1", MISSING}:
            raise grid.fault(column, text, real_valued(grid.called([column])))
    rows, _ = read_observations(grid, roles)
    note_unused(grid, roles)
    return rows, roles.output


def _binary(grid: Grid, roles: Roles, options: ProblemOptions) -> Callable[[], Table | Diagram]:
    conditions, (actions, classes), payoffs, weights = read_each(
        [
            lambda: cells.conditions(grid, roles.inputs),
            lambda: _actions(grid, roles.action, are_classes=roles.reward is None),
            lambda: None if roles.reward is None else cells.numbers(grid, roles.reward, "reward"),
            lambda: read_weights(grid, roles.weight),
        ]
    )
    if weights is not None:
        refuse_wildcards(conditions, grid.lines)
    if options.get("inputs") is None and options.get("class_") is None:
        check_one_output(grid, roles, conditions)

    def source() -> Table | Diagram:
        symbols, lines = cells.as_symbols(conditions), np.array(grid.lines)
        if payoffs is None:
            paid = of_classes(symbols, actions, lines, rewards_or_default(options.get("rewards")))
        else:
            paid = of_payoffs(symbols, actions, payoffs, lines)
        if isinstance(paid, Diagram):
            return paid
        if weights is not None:
            said = actions != DONT_CARE
            slots = np.zeros_like(actions) if payoffs is None else actions
            totals = _totals(symbols[said], slots[said], weights[said], lines[said])
            paid = Table.of(paid.inputs, paid.payoffs, totals)
        return replace(paid, classes=classes)

    return source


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


def _nominal(grid: Grid, roles: Roles, options: ProblemOptions) -> Callable[[], Table]:
    """A truth table over nominal attributes: repeats count once, and conflicts are refused."""
    seen, lines = read_observations(grid, roles)
    payoffs = None if roles.reward is None else cells.numbers(grid, roles.reward, "reward")

    def source() -> Table:
        firsts, rows = distinct_rows(seen.noted().inputs)
        values: Integers | Floats
        if payoffs is None:
            slots, values, what = np.zeros_like(rows), seen.labels, "classes"
        else:
            slots, values, what = seen.labels, payoffs[np.isin(grid.lines, lines)], "rewards"
        require_cells(len(firsts), seen.actions)
        _, first, cell = np.unique(rows * seen.actions + slots, True, True)
        for row in np.flatnonzero(values != values[first[cell]])[:1]:
            raise InputError(
                f"line {lines[first[cell[row]]]} and line {lines[row]} give one input different "
                f"{what}; remove or mend one{DATA_CURE * (payoffs is None)}"
            )
        if payoffs is None:
            paid = seen.take(firsts).payoffs(rewards_or_default(options.get("rewards")))
        else:
            paid = np.full((len(firsts), seen.actions), np.nan)
            paid[rows, slots] = values
            for row in firsts[np.isnan(paid).any(axis=1)][:1]:
                raise InputError(f"line {lines[row]}: give this input a reward for each action")
        weights = None if seen.weights is None else _totals(seen.inputs, slots, seen.weights, lines)
        if weights is None and (repeats := len(rows) - len(first)):
            notify("Repeated rows count once (there are %d); with --data they weigh.", repeats)
        return Table.of(seen.inputs[firsts], paid, weights, seen.attributes, seen.classes)

    return source


def _actions(grid: Grid, column: int, are_classes: bool) -> tuple[Integers, tuple[str, ...] | None]:
    """Each row's action, and the actions' names if they are not numbers."""
    texts = list(dict.fromkeys(grid.columns[column]))
    numbered = any(text[:1].isdigit() for text in texts)
    for text in texts:
        if text.lower() in _MISSING:
            raise grid.fault(column, text, "is no output or action; give one, or remove the row")
        if numbered and text[0].isalpha() and text.lower() != "x" and cells.whole(text) is None:
            raise grid.fault(column, text, _MIXED)
    unsaid = [text for text in texts if are_classes and text.lower() in _NO_OUTPUT]
    said = [text for text in texts if text not in unsaid]
    number = _numbered(grid, column, said)
    if number is None:
        # Among names, x is one more name.
        said += [text for text in unsaid if text.isalpha()]
        number = _named(grid, column, said)
    elif are_classes and (last := max(number.values(), default=0)) > 1:
        for idle in sorted(set(range(last)) - set(number.values()))[:1]:
            notify("No row has the output %d, so that action is always wrong.", idle)
    spelled = {action: text.removesuffix(".") for text, action in reversed(number.items())}
    names = tuple(name for _, name in sorted(spelled.items()))
    worded = len(names) == max(spelled, default=0) + 1 > 1 and any(
        not name[0].isdigit() for name in names
    )
    number = dict.fromkeys(unsaid, DONT_CARE) | number
    actions = np.fromiter(map(number.__getitem__, grid.columns[column]), dtype=np.int64)
    return actions, names if worded else None


def _numbered(grid: Grid, column: int, texts: list[str]) -> dict[str, int] | None:
    if cells.are_bit_strings(texts) and any(text[0] == "0" for text in texts):
        number = {text: int(text, 2) for text in texts}
    else:
        number = {text: value for text in texts if (value := cells.whole(text)) is not None}
        if len(number) < len(texts):
            return None
        if texts and not "".join(texts).strip("01") and max(number.values()) > 1:
            cause = "may be a number, a reward or bits that lost their zeros"
            text = max(number, key=number.__getitem__)
            raise grid.fault(column, text, f"{cause}; number the actions 0, 1, 2, ...")
    for text, value in number.items():
        if value >= MAX_ACTIONS:
            raise grid.fault(column, text, f"is past the last action, {MAX_ACTIONS - 1}")
    return number


def _named(grid: Grid, column: int, texts: list[str]) -> dict[str, int]:
    """Classes with names become actions in alphabetical order."""
    if {text.lstrip("+") for text in texts} == {"-1", "1"}:
        notify("The classes -1 and 1 are read as the actions 0 and 1.")
        return {text: int(text != "-1") for text in texts}
    if not all(text[0].isalpha() for text in texts):
        text = next(text for text in texts if cells.whole(text) is None)
        raise grid.fault(column, text, _MIXED)
    plain = {text: " ".join(normalize("NFKC", text).casefold().split()) for text in texts}
    # C4.5's files may end a row with a full stop.
    names = set(plain.values())
    plain = {t: n[:-1] if n[-1] == "." and n[:-1] in names else n for t, n in plain.items()}
    labels = {name: number for number, name in enumerate(sorted(set(plain.values())))}
    if len(labels) == 1:
        cause = "is the only class, so this may be a column of notes"
        raise grid.doubt(column, texts[0], f"{cause}; remove it, or number the class")
    listed = ", ".join(f"{quoted(name)} is {n}" for name, n in list(labels.items())[:8])
    notify("Actions are numbered alphabetically: %s.", listed + ", ..." * (len(labels) > 8))
    return {text: labels[plain[text]] for text in texts}


def write_table(problem: Problem) -> str:
    """CSV: `input,output` if that reads back as the same problem, else `input,action,reward`."""
    table = table_of(problem)
    classes = classes_of(table.payoffs)
    used = len(np.unique(classes.outputs)) if classes else 0
    if classes and classes.rewards == REWARDS and problem.actions in (2, used):
        require_readable(len(table.inputs) * (table.length + 3))
        pairs = zip(cells.as_strings(table.inputs), classes.outputs.tolist(), strict=True)
        return "input,output\n" + "".join(f"{bits},{output}\n" for bits, output in pairs)
    longest = max(len(numeral(level)) for level in problem.payoff_levels)
    require_readable(table.payoffs.size * (table.length + longest + 3 + len(str(problem.actions))))
    rows = zip(cells.as_strings(table.inputs), table.payoffs.tolist(), strict=True)
    return "input,action,reward\n" + "".join(
        f"{bits},{action},{numeral(payoff)}\n"
        for bits, payoffs in rows
        for action, payoff in enumerate(payoffs)
    )


def write_rule_list(rules: Iterable[Rule]) -> str:
    lines = (f"{rule.condition},{rule.action},{numeral(rule.payoff)}\n" for rule in rules)
    return "condition,action,payoff\n" + "".join(lines)
