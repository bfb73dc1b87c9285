"""Truth tables, payoff tables, one-column-a-bit data sets and rule lists, as CSV or plain text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from xcs_theory.conditions import Rule
from xcs_theory.errors import InputError
from xcs_theory.formats import cells
from xcs_theory.formats.files import notify, quoted, read_each
from xcs_theory.formats.grid import Grid, read_grid
from xcs_theory.formats.roles import LAYOUTS, Roles, check_one_output, note_unused, roles_of
from xcs_theory.formats.rows import DONT_CARE, Integers, of_classes, of_payoffs
from xcs_theory.formats.writing import classes_of, numeral, require_readable, table_of
from xcs_theory.problem_options import ProblemOptions
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.names import refuse_option, rewards_or_default
from xcs_theory.problems.problem import REWARDS, Problem
from xcs_theory.problems.table import MAX_ACTIONS, Bits, Floats, Table, require_shape

_NO_OUTPUT = ("-", "#", "*", "?", "x")
_MIXED = "is no output or action; use 0, 1, 2, ... or only names"
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null")


class _Rows(NamedTuple):
    """A table's cells, read. Without `payoffs`, `actions` holds the right action."""

    roles: Roles
    symbols: Bits
    actions: Integers
    payoffs: Floats | None
    lines: Integers


def read_table(text: str, options: ProblemOptions) -> tuple[Table | Diagram, int | None]:
    """The table's payoffs and, if it has several outputs, which one they are for."""
    rows = read_grid(text, lambda grid: _read_rows(grid, options))
    return _source(rows, options), rows.roles.output


def _read_rows(grid: Grid, options: ProblemOptions) -> _Rows:
    if not grid.lines:
        raise InputError(f"no row such as 010,1 was found; a table has the columns {LAYOUTS}")
    roles = roles_of(grid, options)
    conditions, actions, payoffs = read_each(
        [
            lambda: _conditions(grid, roles.inputs),
            lambda: _actions(grid, roles.action, are_classes=roles.reward is None),
            lambda: None if roles.reward is None else cells.numbers(grid, roles.reward, "reward"),
        ]
    )
    if options.get("inputs") is None and options.get("class_") is None:
        check_one_output(grid, roles, conditions)
    note_unused(grid, roles)
    return _Rows(roles, cells.as_symbols(conditions), actions, payoffs, np.array(grid.lines))


def _source(rows: _Rows, options: ProblemOptions) -> Table | Diagram:
    rewards = options.get("rewards")
    if rows.payoffs is None:
        return of_classes(rows.symbols, rows.actions, rows.lines, rewards_or_default(rewards))
    refuse_option("rewards", rewards, "tables without a reward column")
    return of_payoffs(rows.symbols, rows.actions, rows.payoffs, rows.lines)


def _conditions(grid: Grid, columns: Sequence[int]) -> list[str]:
    column = columns[0]
    if len(columns) > 1 or cells.holds_bits(grid, column):
        return cells.joined(grid, columns)
    conditions = cells.spelled(grid, column)
    length = max(map(len, conditions))
    require_shape(length, 1)
    if length == min(map(len, conditions)):
        if all(c[0] == "1" and "#" not in c for c in conditions):
            notify("Every input starts with 1; %s.", cells.ZEROS_CURE)
        return conditions
    distinct = set(conditions)
    # Only when every input occurs is there no doubt about how many zeros were lost.
    if len(distinct) == 1 << length and all("#" not in c and c == str(int(c)) for c in distinct):
        notify("The inputs had lost their leading zeros, and are read as %d bits.", length)
        return [condition.zfill(length) for condition in conditions]
    sizes = list(map(len, conditions))
    short, long = sizes.index(min(sizes)), sizes.index(length)
    raise InputError(
        f"line {grid.lines[short]}: the input {quoted(conditions[short])} is shorter than the "
        f"{length} bits on line {grid.lines[long]}; write every bit ({cells.ZEROS_CURE})"
    )


def _actions(grid: Grid, column: int, are_classes: bool) -> Integers:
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
    number = dict.fromkeys(unsaid, DONT_CARE) | number
    return np.fromiter(map(number.__getitem__, grid.columns[column]), dtype=np.int64)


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
