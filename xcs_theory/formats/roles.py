"""Which of a table's columns are the inputs, the action and the reward."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from xcs_theory.errors import InputError
from xcs_theory.formats import cells, nominal, ordered
from xcs_theory.formats.files import notify, quoted
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.headers import CLASS_NAMES, INPUT_NAMES, PAYOFF_NAMES, plain
from xcs_theory.problem_options import ProblemOptions
from xcs_theory.problems.reading import Reading

_LAYOUTS = "a table has the columns input,output or input,action,reward, or attributes and a class"
_WEIGHT_NAMES = ("weight", "weights")
# A slip puts O or l among the bits, and a spreadsheet makes 1.01E+19 of them.
_BIT_STRING = re.compile(r"[01#]{2,}|(?=.*[01])[01#Ool]{3,}|1[.,][01]+E\+\d+")
# In fewer rows, an attribute may well have a different value in each.
_ROWS_TO_IDENTIFY = 20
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


def roles_of(grid: Grid, options: ProblemOptions, *, nominal: bool) -> Roles:
    """What the options say, or else the columns' names, or else their places. In a `nominal`
    table every column that has no other role is an input, wherever it stands."""
    if not grid.lines:
        raise InputError(f"no row such as 010,1 was found; {_LAYOUTS}")
    if len(grid.columns) < 2:
        raise InputError(
            f"line {grid.lines[0]} has one cell; {_LAYOUTS}. For a string of outputs, write "
            "bits:0110, or name a file in the IWLS format NAME.truth"
        )
    count, output, chosen = options.get("inputs"), options.get("output"), options.get("class_")
    if output is not None and (count is None or chosen is not None):
        raise InputError("in a table, --output needs --inputs K, and cannot go with --class")
    action = None if chosen is None else _column(grid, chosen, "--class")
    if action in (dropped := dropped_columns(grid, options)):
        raise InputError("--drop leaves out the column of --class; keep the class")
    free = [c for c in range(len(grid.columns)) if c != action and c not in dropped]
    # A column whose kind is given is an attribute, though it may look like a weight or an index.
    typed = _listed(grid, options.get("ordered"), "--ordered")
    typed |= _listed(grid, options.get("nominal"), "--nominal")
    weights = [c for c in free if _is_weight(grid, c) and c not in typed]
    if nominal and weights and _weight_is_measured(grid, free, weights, action):
        weights = []
    kept = _without_identifiers(grid, [c for c in free if c not in weights], action)
    free = [c for c in free if c in kept or c in typed]
    if len(free) < 1 + (action is None):
        raise InputError(f"the table has no input or no class; {_LAYOUTS}")
    if count is None:
        roles = _by_name(grid, free, action, nominal, bool(options.get("data")))
    else:
        roles = _by_count(grid, sorted(free + weights), count, output, action)
    # In a data set, `state` and `condition` are ordinary names of attributes.
    whole_names = ("input", "inputs") if options.get("data") else INPUT_NAMES
    named = [c for c in roles.inputs if grid.header[c] in whole_names or len(roles.inputs) == 1]
    may_spell = nominal and options.get("ordered") is None
    if spelled := [c for c in named if may_spell and _holds_bit_strings(grid, c)]:
        roles = roles._replace(inputs=spelled[:1], whole=True)
    return roles._replace(weight=grid.find(*_WEIGHT_NAMES, among=set(weights) - {*roles.inputs}))


def roles_like(grid: Grid, read: Reading) -> Roles | None:
    """A test set's roles, if it has the columns that `read` used: by name, or else by place."""
    wanted = [read.names[column] for column in read.inputs]
    if read.class_ is None or len(wanted) != len(read.attributes) or not grid.lines:
        return None
    inputs, action, rest = list(read.inputs), read.class_, range(len(grid.columns))
    if grid.names and all(wanted):
        found = [_called(grid, name) for name in (*wanted, read.names[action])]
        if None in found:
            return None
        *inputs, action = (column or 0 for column in found)
    elif len(grid.columns) != len(read.names):
        return None
    dropped = {plain(read.names[column]) for column in read.dropped}
    spare = [c for c in rest if c not in (*inputs, action) and grid.header[c] not in dropped]
    weights = [c for c in spare if _is_weight(grid, c)]
    return Roles(inputs, action, weight=grid.find(*_WEIGHT_NAMES, among=weights))


def has_nominal_inputs(grid: Grid, roles: Roles) -> bool:
    """Whether the inputs are other than bits. Columns after the class may be notes."""
    before = [c for c in roles.inputs if c < roles.action] or roles.inputs
    if _holds_bit_strings(grid, before[0]):
        # Whole inputs may be followed by an action, and by outputs of one bit.
        before = before[2:]
    return not roles.whole and any(nominal.is_nominal(grid, column) for column in before)


def dropped_columns(grid: Grid, options: ProblemOptions) -> set[int]:
    return _listed(grid, options.get("drop"), "--drop")


def _listed(grid: Grid, given: str | int | list[str | int] | None, flag: str) -> set[int]:
    """An option's columns. A name may hold a comma, so the whole text is tried first."""
    if given == "all" and flag != "--drop":
        return set()
    if isinstance(given, str) and _called(grid, given) is None:
        given = [part.strip() for part in given.split(",")]
    chosen = [given] if isinstance(given, str | int) else () if given is None else given
    return {_column(grid, column, flag) for column in chosen}


def ordered_columns(grid: Grid, roles: Roles, options: ProblemOptions) -> set[int]:
    """The inputs whose numbers have an order. A column that an option names outranks `all`."""
    ordered_, nominal_ = options.get("ordered"), options.get("nominal")
    chosen, unordered = _listed(grid, ordered_, "--ordered"), _listed(grid, nominal_, "--nominal")
    if chosen & unordered or ordered_ == nominal_ == "all":
        raise InputError("--ordered and --nominal name the same column; keep it in one of them")
    for column in sorted(chosen - {*roles.inputs}):
        raise InputError(f"--ordered names {grid.called([column])}, which is not an attribute")
    if roles.whole or nominal_ == "all":
        return chosen
    if ordered_ == "all":
        return {c for c in roles.inputs if ordered.holds_numbers(grid, c)} - unordered
    return chosen | ordered.ordered_among(grid, roles.inputs, unordered)


def _weight_is_measured(
    grid: Grid, free: list[int], weights: list[int], action: int | None
) -> bool:
    """Among measurements, `weight` is one of them, unless it ends the row after the class."""
    others = [c for c in free if c not in weights and grid.header[c] not in PAYOFF_NAMES]
    action = grid.find(*CLASS_NAMES, among=others) if action is None else action
    is_last = weights[-1] == len(grid.columns) - 1 and action in (None, weights[-1] - 1)
    attributes = _without_identifiers(grid, others, action)
    return not is_last and any(ordered.is_real(grid, column) for column in attributes)


def _without_identifiers(grid: Grid, free: list[int], action: int | None) -> list[int]:
    """A column that only tells the rows apart is left out, unless it is the only attribute."""
    kept = [c for c in free if not grid.numbers_rows(c)]
    named = [c for c in kept if grid.header[c] in (*CLASS_NAMES, *PAYOFF_NAMES, "action")]
    outputs = named or kept[-1:] * (action is None)
    attributes = [c for c in kept if c not in outputs]
    return sorted(
        outputs + ([c for c in attributes if not _identifies(grid, c)] or attributes[-1:])
    )


def _identifies(grid: Grid, column: int) -> bool:
    texts, rows = grid.distinct[column], len(grid.lines)
    if rows < _ROWS_TO_IDENTIFY or 10 * len(texts) < 9 * rows or _holds_bit_strings(grid, column):
        return False
    numbers = list(map(nominal.number, texts))
    counts = ({*range(rows)}, {*range(1, rows + 1)})
    return 10 * numbers.count(None) >= 9 * rows or set(numbers) in counts


def _holds_bit_strings(grid: Grid, column: int) -> bool:
    """Whether a column holds whole inputs or conditions, of which some may be damaged."""
    texts = [] if column in grid.declared else grid.distinct[column][:200]
    strings = sum(
        bool(_BIT_STRING.fullmatch(cells.ternary(text)))
        for text in texts
        if re.search("[01]|##", text)
    )
    return strings > 0 and 2 * strings > sum(not cells.bit(text) for text in texts)


def _is_weight(grid: Grid, column: int) -> bool:
    """A column of words is an attribute, whatever it is called."""
    named = grid.header[column] in _WEIGHT_NAMES and column not in grid.declared
    return named and any(nominal.number(text) is not None for text in grid.distinct[column])


def _called(grid: Grid, name: str) -> int | None:
    if grid.names and grid.names.count(name) == 1:
        return grid.names.index(name)
    return grid.find(plain(name)) if plain(name) else None


def _column(grid: Grid, chosen: str | int, flag: str) -> int:
    """The column that an option names or numbers. Text is tried as a name first."""
    if isinstance(chosen, str) and (found := _called(grid, chosen)) is not None:
        return found
    if str(chosen) in map(str, range(width := len(grid.columns))):
        return int(chosen)
    names = f"one of {grid.called(range(width))}, or " if grid.names else ""
    raise InputError(
        f"{flag} must be {names}a number from 0 to {width - 1}, not {quoted(str(chosen))}"
    )


def _action_and_reward(grid: Grid, free: list[int], chosen: int | None) -> tuple[int | None, ...]:
    reward = grid.find(*PAYOFF_NAMES, among=free)
    if chosen is not None:
        return chosen, reward
    action, output = grid.find("action", among=free), grid.find(*CLASS_NAMES, among=free)
    if reward is None and len(free) == 3 and action == free[1] and output is None:
        paid = all(nominal.number(text) is not None for text in grid.distinct[free[2]])
        reward = free[2] if paid and not cells.holds_bits(grid, free[2]) else None
    if reward is None:
        return action if output is None else output, None
    if action is None and output is None:
        raise InputError("the table has a reward column but no action column; add one")
    return output if action is None else action, reward


def _by_name(grid: Grid, free: list[int], chosen: int | None, nominal: bool, data: bool) -> Roles:
    if data:
        action, reward = grid.find(*CLASS_NAMES, among=free) if chosen is None else chosen, None
        if grid.find("action") is not None and grid.find(*PAYOFF_NAMES, among=free) is not None:
            action, reward = _action_and_reward(grid, free, chosen)
    else:
        action, reward = _action_and_reward(grid, free, chosen)
    if action is None and not nominal:
        return _by_place(grid, free)
    action = free[-1] if action is None else action
    if not (others := [c for c in free if c not in (action, reward)]):
        raise InputError(f"the table has no input column; {_LAYOUTS}")
    if nominal:
        return Roles(others, action, reward)
    named = [c for c in others if grid.header[c] in INPUT_NAMES]
    if len(named) != 1 or cells.holds_bits(grid, named[0]):
        return Roles([c for c in others if c < action] or others, action, reward)
    if reward is None and grid.header[action] == "action" and others != named:
        raise InputError(
            "the table has the columns input and action; name the column that holds the reward "
            "'reward'"
        )
    return Roles(named, action, reward)


def _by_count(
    grid: Grid, free: list[int], count: int, output: int | None, chosen: int | None
) -> Roles:
    most = len(free) - (chosen is None)
    if not 1 <= count <= most:
        raise InputError(f"--inputs must be 1 to {most} for this table, not {count}")
    rest = [c for c in free[count:] if not _is_weight(grid, c)] or free[count:]
    if output is None:
        action, reward = _action_and_reward(grid, rest, chosen)
        if action is not None:
            return Roles(free[:count], action, reward)
    place = cells.pick_output(output, len(rest))
    return Roles(free[:count], rest[place], output=place if len(rest) > 1 else None)


def _by_place(grid: Grid, free: list[int]) -> Roles:
    outputs = [c for c in free if re.fullmatch(r"(output|out|[fyz]) ?\d+", grid.header[c])]
    if 1 < len(outputs) < len(free) and outputs == free[-len(outputs) :]:
        raise InputError(_several_outputs(grid, free, len(free) - len(outputs)))
    first, bits = grid.distinct[free[0]], all(cells.holds_bits(grid, c) for c in free[1:])
    whole = any(re.fullmatch("[01#*xX'=\" -]{2,}", text) for text in first[:1000])
    if whole and bits and len(free) > 2 and 1 < len(first) == len(grid.lines):
        raise InputError(_several_outputs(grid, free, 1))
    if len(free) == 3 and whole:
        return Roles(free[:1], free[1], free[2])
    for text in grid.distinct[free[2]] if len(free) == 3 else ():
        if re.fullmatch(r"[-+]?[\d.,]+", text) and cells.whole(text) not in range(4):
            cause = "may be a class or a reward; add the header x0,x1,class or input,action,reward"
            raise grid.fault(free[2], text, cause)
    return Roles(free[:-1], free[-1], guessed=True)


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
    fewest = (len(distinct) - 1).bit_length()
    for count in range(fewest, min(len(roles.inputs), _MAX_TRUTH_TABLE_BITS + 1)):
        starts = [condition[:count] for condition in distinct]
        listed = sum(1 << start.count("#") for start in starts)
        if listed > 1 << count:
            continue
        inputs = {tuple(start) for start in starts if "#" not in start}
        for start in (start for start in starts if "#" in start):
            inputs.update(product(*(symbol.replace("#", "01") for symbol in start)))
        constrained = any(condition[count:].strip("#") for condition in distinct)
        if len(inputs) == listed and constrained:
            doubt = _several_outputs(grid, [*roles.inputs, roles.action], count)
            if roles.guessed and listed == 1 << count > 2:
                raise InputError(doubt)
            notify("The table is read with one output, but %s.", doubt)
        return
