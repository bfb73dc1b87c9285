"""Rules and inputs under the user's own names for attributes, values and classes."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from xcs_theory.conditions import SYMBOLS, Rule
from xcs_theory.display import guarded
from xcs_theory.errors import InputError
from xcs_theory.formats.cells import as_strings, bit, ternary
from xcs_theory.formats.files import quoted
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.headers import CLASS_NAMES
from xcs_theory.formats.nominal import GAPS, key, number
from xcs_theory.formats.writing import classes_of, numeral, require_readable, table_of
from xcs_theory.problems.inputs import MISSING, Attribute
from xcs_theory.problems.problem import REWARDS, Problem
from xcs_theory.problems.table import Table

_ACTION_NAMES = ("action", "phenotype", *CLASS_NAMES)


def class_names(problem: Problem) -> tuple[str, ...] | None:
    return problem.source.classes if isinstance(problem.source, Table) else None


def names_of(problem: Problem) -> dict[str, Any]:
    """For JSON: `attributes` and `classes`, where the problem has those names."""
    attributes = [{"name": n, "values": list(v)} for n, v in problem.inputs.attributes or ()]
    names = {"attributes": attributes, "classes": list(class_names(problem) or ())}
    return {kind: listed for kind, listed in names.items() if listed}


def meanings(problem: Problem, rules: Iterable[Any]) -> dict[str, list[str]]:
    """The columns that a table of rules gains where the problem has names, by their headings."""
    listed, classes, columns = list(rules), class_names(problem), {}
    if problem.inputs.attributes:
        columns["where"] = [problem.space.describe(rule.condition) for rule in listed]
    if classes:
        columns["class"] = [classes[rule.action] for rule in listed]
    return columns


def with_meanings(
    problem: Problem, rules: Iterable[Any], header: Sequence[str], rows: Iterable[Sequence[object]]
) -> tuple[Sequence[str], list[Sequence[object]]]:
    """A table with a row for each of `rules`, and their `meanings` on its right."""
    columns = meanings(problem, rules)
    lines = zip(rows, *columns.values(), strict=True)
    return (*header, *columns), [(*row, *more) for row, *more in lines]


def records(problem: Problem, rules: Iterable[Any]) -> list[dict[str, Any]]:
    """Each rule's fields for JSON, with `where` and `class` if the problem has names."""
    inputs, classes = problem.inputs, class_names(problem)
    return [
        vars(rule)
        | ({"where": inputs.space.named(rule.condition)} if inputs.attributes else {})
        | ({"class": classes[rule.action]} if classes else {})
        for rule in rules
    ]


def value_names(attributes: Sequence[Attribute], condition: str) -> list[str]:
    pairs = zip(condition, attributes, strict=True)
    return ["#" if s == "#" else values[SYMBOLS.index(s)] for s, (_, values) in pairs]


def write_named_rules(problem: Problem, rules: Sequence[Rule]) -> str:
    """CSV with a column an attribute, then the action's class and the payoff."""
    attributes = problem.inputs.attributes or ()
    for name, values in attributes:
        if "#" in values:
            raise InputError(f"{quoted(name)} has a value that is called #; use --format json")
    actions = class_names(problem) or range(problem.actions)
    return _csv(
        [*(name for name, _ in attributes), "action", "payoff"],
        (
            [*value_names(attributes, rule.condition), actions[rule.action], rule.payoff]
            for rule in rules
        ),
    )


def write_observations(problem: Problem) -> str:
    """CSV of a table with names, weights or conflicts: a row for each thing that may be seen."""
    table = table_of(problem)
    seen, attributes = table.observed, table.attributes
    require_readable(2 * len(seen.rows) * table.length)
    inputs = [
        value_names(attributes, text) if attributes else [text]
        for text in as_strings(table.inputs[seen.rows])
    ]
    header = [name for name, _ in attributes] if attributes else ["input"]
    weighted = table.weights is not None or table.outcomes is not None
    ends = [[chance] * weighted for chance in seen.chances.tolist()]
    actions, classes = table.classes or range(problem.actions), classes_of(seen.payoffs)
    # Reading it back must find every action, and the usual rewards.
    if classes and (
        table.outcomes
        or (classes.rewards == REWARDS and len(set(classes.outputs)) == problem.actions)
    ):
        header.append("class")
        paid = [[[actions[output]]] for output in classes.outputs.tolist()]
    else:
        header += ["action", "reward"]
        paid = [list(map(list, zip(actions, row, strict=True))) for row in seen.payoffs.tolist()]
    rows = zip(inputs, paid, ends, strict=True)
    return _csv(header + ["weight"] * weighted, (x + y + w for x, own, w in rows for y in own))


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow(numeral(v) if isinstance(v, float) else _text(str(v)) for v in row)
    return text.getvalue()


def _text(name: str) -> object:
    """A number or a lone sign is no formula, and with a quote would read back as another name."""
    return name if name in ("+", "-") or number(name) is not None else guarded(name)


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
    return f"is no value of {quoted(attribute.name)}; write # or one of {listed}"


def condition_where(where: Mapping[str, object], attributes: Sequence[Attribute]) -> str:
    """The condition that specifies these values, by name."""
    symbols, names = ["#"] * len(attributes), [name for name, _ in attributes]
    for name, value in where.items():
        if (at := place_of(str(name), names)) is None:
            raise InputError(
                f"the problem has no attribute {quoted(str(name))}; name the problem that this "
                "population learned"
            )
        if (symbol := symbol_of(str(value), attributes[at])) is None:
            raise InputError(f"{quoted(str(value))} {not_a_value(attributes[at])}")
        symbols[at] = symbol
    return "".join(symbols)


def attribute_columns(grid: Grid, attributes: Sequence[Attribute]) -> list[int] | None:
    """Each attribute's column, if the header starts with just their names, in any order."""
    names = [name.removeprefix("'") for name in (grid.names or ())[: len(attributes)]]
    places = [place_of(name, names) for name, _ in attributes]
    found = [place for place in places if place is not None]
    return found if len(set(found)) == len(attributes) else None


def attributes_first(grid: Grid, attributes: Sequence[Attribute]) -> Grid:
    """If the header names every attribute, their columns come first, and then the action's."""
    names = grid.names or ()
    places = attribute_columns(grid, attributes) or [
        place_of(name, names) for name, _ in attributes
    ]
    first = [place for place in places if place is not None]
    if not attributes or len(set(first)) < len(attributes):
        return grid
    rest = [at for at in range(len(names)) if at not in first]
    order = [*first, *sorted(rest, key=lambda at: grid.header[at] not in _ACTION_NAMES)]
    columns = tuple(grid.columns[at] for at in order)
    return replace(grid, names=tuple(names[at] for at in order), columns=columns)
