"""Which of a table's columns are the inputs, the action and the reward."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from xcs_theory.errors import InputError
from xcs_theory.formats import cells, nominal
from xcs_theory.formats.files import notify, quoted
from xcs_theory.formats.grid import Grid, plain
from xcs_theory.formats.lines import CLASS_NAMES, INPUT_NAMES, PAYOFF_NAMES
from xcs_theory.problem_options import ProblemOptions

LAYOUTS = "input,output or input,action,reward, or one column a bit and a class"
_WEIGHT_NAMES = ("weight", "weights")
# No one lists a longer truth table with its outputs side by side.
_MAX_TRUTH_TABLE_BITS = 16


class Roles(NamedTuple):
    """Columns, by their places. Without `reward`, `action` holds the right action.

    `output` is the action column's place among several outputs. `guessed` says that nothing but
    its place made the last column the class. `whole` says that one column holds a string of bits.
    """

    inputs: Sequence[int]
    action: int
    reward: int | None = None
    output: int | None = None
    guessed: bool = False
    weight: int | None = None
    whole: bool = False


def roles_of(grid: Grid, options: ProblemOptions) -> Roles:
    """What the options say, or else the columns' names, or else their places."""
    return _weighed(grid, _roles(grid, options, every=False))


def data_roles(grid: Grid, options: ProblemOptions) -> Roles:
    """As `roles_of`, but every column that has no other role is an input, wherever it stands."""
    roles = _roles(grid, options, every=True)
    if spelled := [c for c in roles.inputs if _holds_whole_inputs(grid, c, roles)]:
        roles = roles._replace(inputs=spelled[:1], whole=True)
    return _weighed(grid, roles)


def has_nominal_inputs(grid: Grid, options: ProblemOptions) -> bool:
    """Whether the inputs are other than bits. Columns after the class may be notes."""
    roles = data_roles(grid, options)
    before = [c for c in roles.inputs if c < roles.action] or roles.inputs
    if roles.whole:
        return False
    if _holds_bit_strings(grid, before[0]):
        # Whole inputs may be followed by an action, and by outputs of one bit.
        before = before[2:]
    return any(nominal.is_nominal(grid, column) for column in before)


def _holds_bit_strings(grid: Grid, column: int) -> bool:
    texts = set(grid.columns[column][:1000]) if column not in grid.declared else set()
    strings = [text for text in map(cells.ternary, texts) if not text.strip("01#")]
    return 2 * len(strings) >= len(texts) and any(text[1:] for text in strings)


def _holds_whole_inputs(grid: Grid, column: int, roles: Roles) -> bool:
    named = grid.header[column] in INPUT_NAMES
    if len(roles.inputs) > 1 or (grid.names and not named):
        return (named or len(roles.inputs) == 1) and _holds_bit_strings(grid, column)
    # However damaged: a spreadsheet may have made 1.01E+19 of them.
    texts = set(grid.columns[column][:1000])
    return any(text[1:] and cells.ternary(text)[:1] in ("0", "1") for text in texts)


def _is_weight(grid: Grid, column: int) -> bool:
    """A column of words is an attribute, whatever it is called."""
    return (
        grid.header[column] in _WEIGHT_NAMES
        and column not in grid.declared
        and any(nominal.number(text) is not None for text in grid.columns[column])
    )


def _weighed(grid: Grid, roles: Roles) -> Roles:
    spare = set(range(len(grid.columns))) - {*roles.inputs, roles.action, roles.reward}
    if not any(_is_weight(grid, column) for column in spare):
        return roles
    return roles._replace(weight=grid.find(*_WEIGHT_NAMES))


def _roles(grid: Grid, options: ProblemOptions, every: bool) -> Roles:
    if not grid.lines:
        raise InputError(f"no row such as 010,1 was found; a table has the columns {LAYOUTS}")
    if len(grid.columns) < 2:
        raise InputError(
            f"line {grid.lines[0]} has one cell; a table has the columns {LAYOUTS}. For a string "
            "of outputs, write bits:0110, or name a file in the IWLS format NAME.truth"
        )
    count, output, chosen = options.get("inputs"), options.get("output"), options.get("class_")
    if output is not None and (count is None or chosen is not None):
        raise InputError("in a table, --output needs --inputs K, and cannot go with --class")
    action = None if chosen is None else _column(grid, chosen)
    free = [c for c in range(len(grid.columns)) if c != action and not grid.numbers_rows(c)]
    if count is not None:
        return _by_count(grid, free, count, output, action)
    free = [c for c in free if not _is_weight(grid, c)]
    action, reward = _named_action_and_reward(grid, free, action)
    if action is None and (not every or len(free) < 2):
        return _by_place(grid, free)
    action = free[-1] if action is None else action
    others = [c for c in free if c not in (action, reward)]
    if every and others:
        return Roles(others, action, reward)
    return Roles(_inputs_beside(grid, others, action, reward), action, reward)


def _column(grid: Grid, chosen: str | int) -> int:
    """The column that --class names or numbers. Text is tried as a name first."""
    name, width = plain(str(chosen)), len(grid.columns)
    if isinstance(chosen, str) and name and (found := grid.find(name)) is not None:
        return found
    if name in map(str, range(width)):
        return int(name)
    names = f"one of {grid.called(range(width))}, or " if grid.names else ""
    raise InputError(f"--class is {names}a number from 0 to {width - 1}, not {quoted(str(chosen))}")


def _named(grid: Grid, columns: Sequence[int], names: Sequence[str]) -> int | None:
    return grid.find(*names) if any(grid.header[c] in names for c in columns) else None


def _named_action_and_reward(
    grid: Grid, free: Sequence[int], chosen: int | None
) -> tuple[int | None, int | None]:
    reward = _named(grid, free, PAYOFF_NAMES)
    if chosen is not None:
        return chosen, reward
    action, output = _named(grid, free, ["action"]), _named(grid, free, CLASS_NAMES)
    if reward is None and len(free) == 3 and action == free[1] and not _are_bits(grid, free[2:]):
        reward = free[2]
    if reward is None:
        return action if output is None else output, None
    if action is None and output is None:
        raise InputError("the table has a reward column but no action column; add one")
    return output if action is None else action, reward


def _by_count(
    grid: Grid, free: list[int], count: int, output: int | None, chosen: int | None
) -> Roles:
    most = len(free) - (chosen is None)
    if not 1 <= count <= most:
        raise InputError(f"--inputs is 1 to {most} for this table, not {count}")
    inputs = free[:count]
    rest = [c for c in free[count:] if not _is_weight(grid, c)] or free[count:]
    if output is None:
        action, reward = _named_action_and_reward(grid, rest, chosen)
        if action is not None:
            return Roles(inputs, action, reward)
    place = cells.pick_output(output, len(rest))
    return Roles(inputs, rest[place], output=place if len(rest) > 1 else None)


def _inputs_beside(grid: Grid, others: list[int], action: int, reward: int | None) -> list[int]:
    """A column of whole inputs, or the bits before the class, or those after a leading class."""
    if not others:
        raise InputError(f"the table has no input column; a table has the columns {LAYOUTS}")
    named = [c for c in others if grid.header[c] in INPUT_NAMES]
    if len(named) != 1 or _are_bits(grid, named):
        return [c for c in others if c < action] or others
    unknown = [c for c in others if c not in named]
    if reward is None and grid.header[action] == "action" and unknown:
        raise InputError("beside input and action, name the column that holds the reward 'reward'")
    return named


def _by_place(grid: Grid, free: list[int]) -> Roles:
    if len(free) < 2:
        raise InputError(f"the table has no input or no class; a table has the columns {LAYOUTS}")
    outputs = [c for c in free if re.fullmatch(r"(output|out|[fyz]) ?\d+", grid.header[c])]
    if len(outputs) > 1 and outputs == free[-len(outputs) :] and len(outputs) < len(free):
        raise InputError(_several_outputs(grid, free, len(free) - len(outputs)))
    first = grid.columns[free[0]]
    whole = any(re.fullmatch("[01#*xX'=\" -]{2,}", text) for text in set(first[:1000]))
    if whole and len(free) > 2 and 1 < len(set(first)) == len(first) and _are_bits(grid, free[1:]):
        raise InputError(_several_outputs(grid, free, 1))
    if len(free) == 3 and whole:
        return Roles(free[:1], free[1], free[2])
    if len(free) == 3:
        for text in dict.fromkeys(grid.columns[free[2]]):
            if re.fullmatch(r"[-+]?[\d.,]+", text) and cells.whole(text) not in range(4):
                cause = "may be a class or a reward; add the header x0,x1,class or"
                raise grid.fault(free[2], text, f"{cause} input,action,reward")
    return Roles(free[:-1], free[-1], guessed=True)


def _are_bits(grid: Grid, columns: Sequence[int]) -> bool:
    return all(cells.holds_bits(grid, column) for column in columns)


def _several_outputs(grid: Grid, columns: Sequence[int], inputs: int) -> str:
    count = len(columns) - inputs
    return (
        f"there may be {'two' if count == 2 else count} outputs, {grid.called(columns[inputs:])}; "
        f"pick one with --inputs {inputs} --output N, or confirm one output with "
        f"--inputs {len(columns) - 1}"
    )


def check_one_output(grid: Grid, roles: Roles, conditions: Sequence[str]) -> None:
    """Speak up if the first columns are a truth table alone, so that the others may be outputs."""
    distinct = set(conditions)
    if roles.reward is not None or not 1 < len(distinct) <= 1 << _MAX_TRUTH_TABLE_BITS:
        return
    for count in range(1, min(len(roles.inputs), _MAX_TRUTH_TABLE_BITS + 1)):
        starts = [condition[:count] for condition in distinct]
        listed = sum(1 << start.count("#") for start in starts)
        if listed > 1 << count:
            continue
        inputs = {bits for start in starts for bits in product(*map(_values, start))}
        constrained = any(condition[count:].strip("#") for condition in distinct)
        if len(inputs) == listed and constrained:
            doubt = _several_outputs(grid, [*roles.inputs, roles.action], count)
            if roles.guessed and listed == 1 << count > 2:
                raise InputError(doubt)
            notify("The table is read with one output, but %s.", doubt)
        return


def _values(symbol: str) -> str:
    return "01" if symbol == "#" else symbol


def note_unused(grid: Grid, roles: Roles) -> None:
    used = {*roles.inputs, roles.action, roles.reward, roles.weight}
    if others := [c for c in range(len(grid.columns)) if c not in used]:
        bits = roles.output is None and any(cells.holds_bits(grid, c) for c in others)
        hint = " --inputs K makes the first K columns beside --class the inputs." * bits
        notify("Unused and left out: %s.%s", grid.called(others), hint)
