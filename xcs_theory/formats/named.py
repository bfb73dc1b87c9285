"""Rules and inputs under the user's own names for attributes, values and classes."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from xcs_theory.conditions import SYMBOLS, Rule
from xcs_theory.conditions.boxes import numeral
from xcs_theory.display import guarded
from xcs_theory.errors import InputError
from xcs_theory.formats.cells import as_strings, bit, ternary
from xcs_theory.formats.files import quoted
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.headers import CLASS_NAMES
from xcs_theory.formats.nominal import GAPS, key, number
from xcs_theory.formats.writing import classes_of, require_readable, table_of
from xcs_theory.problems.inputs import MISSING, Attribute
from xcs_theory.problems.problem import REWARDS, Problem

_ACTION_NAMES = ("action", "phenotype", *CLASS_NAMES)


def names_of(problem: Problem) -> dict[str, Any]:
    """For JSON: `attributes` and `classes`, where the problem has those names."""
    attributes = [
        {"name": name, "values": list(values) or None} | ({} if values else {"range": ends})
        for (name, values), ends in zip(
            problem.inputs.attributes or (), problem.inputs.ranges.tolist(), strict=False
        )
    ]
    names = {"attributes": attributes, "classes": list(problem.classes or ())}
    return {kind: listed for kind, listed in names.items() if listed}


def meanings(problem: Problem, rules: Iterable[Any]) -> dict[str, list[str]]:
    """The columns that a table of rules gains where the problem has names, by their headings."""
    listed, classes, columns = list(rules), problem.classes, {}
    if problem.inputs.attributes:
        columns["where"] = [problem.space.describe(rule.condition) for rule in listed]
    if classes:
        least, *others = problem.payoff_levels
        # A rule that is paid the least says that its class is wrong.
        columns["class"] = [
            "not " * bool(others and rule.payoff == least) + classes[rule.action] for rule in listed
        ]
    return columns


def with_meanings(
    problem: Problem, rules: Iterable[Any], header: Sequence[str], rows: Iterable[Sequence[object]]
) -> tuple[Sequence[str], list[Sequence[object]]]:
    """A table with a row for each of `rules`, and their `meanings` on its right. A box's meaning
    takes the place of its condition, which is the first column."""
    columns = meanings(problem, rules)
    if problem.space.ordered:
        rows = [(where, *row[1:]) for where, row in zip(columns.pop("where"), rows, strict=True)]
    lines = zip(rows, *columns.values(), strict=True)
    return (*header, *columns), [(*row, *more) for row, *more in lines]


def records(problem: Problem, rules: Iterable[Any]) -> list[dict[str, Any]]:
    """Each rule's fields for JSON, with `where`, `bounds` and `class` if the problem has those."""
    space, classes = problem.space, problem.classes

    def restrictions(condition: str) -> dict[str, Any]:
        named = space.named(condition)
        where = {name: value for name, value in named.items() if isinstance(value, str)}
        bounds = {name: ends for name, ends in named.items() if name not in where}
        return {"where": where} | ({"bounds": bounds} if space.ordered else {})

    return [
        vars(rule)
        | (restrictions(rule.condition) if space.attributes else {})
        | ({"class": classes[rule.action]} if classes else {})
        for rule in rules
    ]


def value_names(attributes: Sequence[Attribute], condition: str) -> list[str]:
    """For each attribute: #, a value's name or an interval."""
    words = condition.split() if any(each.ordered for each in attributes) else condition
    return [
        values[SYMBOLS.index(word)] if values and word != "#" else word
        for word, (_, values) in zip(words, attributes, strict=True)
    ]


def input_names(attributes: Sequence[Attribute], row: Sequence[float]) -> list[str]:
    """For each attribute of an input: a value's name, a number or ?."""
    return [
        values[int(value)] if values else numeral(value) if value == value else MISSING
        for value, (_, values) in zip(row, attributes, strict=True)
    ]


def write_rules(problem: Problem, rules: Sequence[Rule]) -> str:
    """CSV with the condition, or a column for each named attribute, the action and the payoff."""
    if not (attributes := problem.inputs.attributes):
        lines = (f"{rule.condition},{rule.action},{numeral(rule.payoff)}\n" for rule in rules)
        return "condition,action,payoff\n" + "".join(lines)
    for name in (name for name, values in attributes if "#" in values):
        raise InputError(f"{quoted(name)} has a value that is called #; use --format json")
    actions = problem.classes or list(map(str, range(problem.actions)))
    rows = (
        [*value_names(attributes, r.condition), actions[r.action], numeral(r.payoff)] for r in rules
    )
    return "".join(f"{_cells(row)}\n" for row in ([*dict(attributes), "action", "payoff"], *rows))


def write_table(problem: Problem) -> str:
    """CSV with a row for each thing that may be seen: its class if that reads back as the same
    problem, and else each action's reward. Unequal chances add a column of weights."""
    table = table_of(problem)
    seen, attributes, named = table.observed, table.attributes, table.classes
    weighted = table.weights is not None or table.outcomes is not None
    actions = [_cells([name]) for name in named or map(str, range(problem.actions))]
    classes = classes_of(seen.payoffs)
    # Reading it back must find every action, and the usual rewards.
    found = classes and (len(set(classes.outputs.tolist())) if named or actions[2:] else 2)
    paid: Iterable[Sequence[str]]
    if classes and (table.outcomes or (classes.rewards, found) == (REWARDS, problem.actions)):
        require_readable(len(seen.rows) * (table.length + 3))
        header = ["class" if attributes or weighted else "output"]
        paid = ([actions[output]] for output in classes.outputs.tolist())
    else:
        require_readable(seen.payoffs.size * (table.length + 5))
        header = ["action", "reward"]
        paid = (
            [f"{a},{numeral(p)}" for a, p in zip(actions, row, strict=True)]
            for row in seen.payoffs.tolist()
        )
    if attributes:
        inputs = [_cells(input_names(attributes, row)) for row in table.inputs[seen.rows].tolist()]
    else:
        inputs = as_strings(table.inputs[seen.rows])
    ends = (f",{numeral(chance)}\n" if weighted else "\n" for chance in seen.chances.tolist())
    rows = (f"{x},{y}{end}" for x, own, end in zip(inputs, paid, ends, strict=True) for y in own)
    names = [*dict(attributes or {"input": ()}), *header, *["weight"] * weighted]
    return f"{_cells(names)}\n{''.join(rows)}"


def _cells(names: Iterable[str]) -> str:
    """Names as CSV. A spreadsheet runs no number or lone sign, so those need no guarding quote."""
    text = io.StringIO()
    csv.writer(text).writerow(
        n if n in "+-" or number(n) is not None else guarded(n) for n in names
    )
    return text.getvalue().removesuffix("\r\n")


def place_of(text: str, names: Sequence[str]) -> int | None:
    """Which of `names` a cell holds, as we or a spreadsheet may have written it."""
    for spelling in (text, text.removeprefix("'")):
        with suppress(ValueError):
            return names.index(spelling)
    wanted = MISSING if text and text in GAPS else key(text.removeprefix("'"))
    found = [place for place, name in enumerate(names) if key(name) == wanted]
    return found[0] if len(found) == 1 else None


def symbol_of(text: str, attribute: Attribute) -> str | None:
    """The symbol for a cell that holds a value's name or a wildcard, or a bit for a yes or no."""
    if (place := place_of(text, attribute.values)) is not None:
        return SYMBOLS[place]
    if ternary(text) == "#":
        return "#"
    bits = [bit(value) for value in attribute.values]
    return SYMBOLS[bits.index(bit(text))] if bit(text) and bits.count(bit(text)) == 1 else None


def not_a_value(attribute: Attribute) -> str:
    listed = ", ".join(map(quoted, attribute.values[:8])) + ", ..." * (len(attribute.values) > 8)
    return f"is not a value of {quoted(attribute.name)}; write # or one of {listed}"


def condition_where(where: Mapping[str, object], attributes: Sequence[Attribute]) -> str:
    """The condition that specifies these values or bounds, by name."""
    symbols, names = ["#"] * len(attributes), [name for name, _ in attributes]
    for name, value in where.items():
        if (at := place_of(str(name), names)) is None:
            raise InputError(
                f"the problem has no attribute {quoted(str(name))}; name the problem that this "
                "population learned"
            )
        if attributes[at].ordered:
            symbols[at] = _interval(value, names[at])
        elif symbol := symbol_of(str(value), attributes[at]):
            symbols[at] = symbol
        else:
            raise InputError(f"{quoted(str(value))} {not_a_value(attributes[at])}")
    return (" " * any(each.ordered for each in attributes)).join(symbols)


def _interval(value: Any, name: str) -> str:
    """A cell for [low, high], in which None is an open side, or for ? or one number."""
    if isinstance(value, str | int | float):
        return str(value)
    try:
        low, high = (
            float(side if end is None else end)
            for end, side in zip(value, ("-inf", "inf"), strict=True)
        )
    except (TypeError, ValueError):
        raise InputError(f"the bounds of {quoted(name)} must be [low, high]") from None
    return f"[{low},{high}]"


def attribute_columns(grid: Grid, attributes: Sequence[Attribute]) -> list[int] | None:
    """Each attribute's column, if the header starts with just their names, in any order."""
    names = [name.removeprefix("'") for name in (grid.names or ())[: len(attributes)]]
    places = [place_of(name, names) for name, _ in attributes]
    found = [place for place in places if place is not None]
    return found if len(set(found)) == len(attributes) else None


def attributes_first(grid: Grid, attributes: Sequence[Attribute]) -> Grid:
    """If the header names every attribute, their columns come first, and then the action's."""
    names = grid.names or ()
    places = (place_of(name, names) for name, _ in attributes)
    first = attribute_columns(grid, attributes) or [at for at in places if at is not None]
    if not attributes or len(set(first)) < len(attributes):
        return grid
    rest = [at for at in range(len(names)) if at not in first]
    order = [*first, *sorted(rest, key=lambda at: grid.header[at] not in _ACTION_NAMES)]
    columns = tuple(grid.columns[at] for at in order)
    return replace(grid, names=tuple(names[at] for at in order), columns=columns)
