"""The populations that XCS programs export. Each format is told from its content."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from xcs_theory.conditions import Rule
from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats import cells
from xcs_theory.formats.files import HEAD, quoted, read_each
from xcs_theory.formats.grid import Grid, read_grid
from xcs_theory.formats.lines import INPUT_NAMES
from xcs_theory.formats.named import class_names, condition_where, named_grid, place_of
from xcs_theory.formats.pla import is_pla, read_pla
from xcs_theory.formats.population_columns import FIELDS, named_columns
from xcs_theory.problems.inputs import Inputs
from xcs_theory.problems.problem import Problem

MAX_RULES = 1_000_000


class Classifier(NamedTuple):
    """One row of a population. None stands for a field that the program did not give."""

    condition: str
    action: int
    prediction: float | None
    error: float | None
    experience: float | None
    numerosity: int | None


@dataclass(frozen=True)
class Population:
    """`notes` says what was guessed or left out in reading it."""

    format: str
    classifiers: tuple[Classifier, ...]
    notes: tuple[str, ...] = ()


# Among nominal attributes x is a value's symbol, and no wildcard.
_SPELLING = str.maketrans("-*", "##", "'=\" \t\N{NO-BREAK SPACE}")
_XCS_RULE = re.compile(r"\s*(?P<condition>[^\s=]+)\s+=>\s+(?P<action>\S+)\s*")
_PYALCS_RULE = re.compile(r"(?i)\W*Cond:\s*(?P<condition>\S+)\s+-\s+Act:\s*(?P<action>[^\s,]+)(.*)")
_FIELD = re.compile(r"\b([A-Za-z]+(?: [A-Za-z]+){0,3}):\s*([^\s,;\"\]]+)")
_TRACE_OF_A_RULE = re.compile(r"(?i)=>|\b(?:Cond|Act|Num|pred):")


def read_population(text: str, problem: Problem) -> Population:
    head = text[:HEAD]
    if grid := named_grid(text, problem.inputs.attributes or ()):
        return _from_grid(grid, problem)
    if head.lstrip().startswith(("{", "[")) and not re.match(r"\W*Cond:", head):
        return _from_json(text, problem)
    if is_pla(text):
        return _from_pla(text, problem)
    for name, pattern in (("xcs", _XCS_RULE), ("pyalcs", _PYALCS_RULE)):
        if any(map(pattern.fullmatch, head.split("\n"))):
            return _population(name, _printed(text, pattern), problem)
    return read_grid(text, lambda grid: _from_grid(grid, problem))


def given_population(rules: Any, problem: Problem) -> Population:
    """Rules held in memory: a data frame, or Rules, mappings or (condition, action) pairs."""
    records: list[Any] = []
    for rule in rules.to_dict("records") if hasattr(rules, "to_dict") else rules:
        if isinstance(rule, Rule):
            rule = vars(rule)
        elif isinstance(rule, tuple | list) and len(rule) == 2:
            rule = {"condition": rule[0], "action": rule[1]}
        if not isinstance(rule, Mapping):
            raise InputError(
                f"rule {len(records) + 1} is not a Rule, a mapping or a (condition, action) pair"
            )
        records.append(_numbered(rule, problem))
    return _population("python", _grid(enumerate(records, 1), "rule"), problem)


def _grid(records: Iterable[tuple[int, Mapping[str, Any]]], unit: str) -> Grid:
    """Numbered records as a grid, so that every format is checked in one place.

    Programs write decimal points, as a file with commas between its cells has.
    """
    numbered = list(records)
    known = {alias for aliases in FIELDS.values() for alias in aliases}
    keys = ["condition", "action", *sorted({k for _, r in numbered for k in r if k in known})]
    columns = tuple(
        [
            "" if record.get(key) is None else " ".join(str(record[key]).split())
            for _, record in numbered
        ]
        for key in keys
    )
    return Grid(tuple(keys), columns, [number for number, _ in numbered], ",", unit)


def _printed(text: str, pattern: re.Pattern[str]) -> Grid:
    """Rules that a program printed: one line to open each, and `Name: value` fields after it."""
    records: dict[int, dict[str, str]] = {}
    record: dict[str, str] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if found := pattern.fullmatch(line[:HEAD]):
            record = records[number] = found.groupdict()
            line = line[found.end("action") :]
        elif _TRACE_OF_A_RULE.search(line):
            raise InputError(f"line {number}: the rule {quoted(line)} is damaged; mend it")
        elif pattern is _PYALCS_RULE:
            continue
        for name, value in _FIELD.findall(line[:HEAD]):
            if records and name.lower() in record:
                raise InputError(f"line {number}: a rule has {quoted(name)} twice; mend the rule")
            record[name.lower()] = value
    return _grid(records.items(), "line")


def _from_json(text: str, problem: Problem) -> Population:
    from xcs_theory.formats.documents import parse_json

    document = parse_json(text)
    name, records = "rule list", document
    if isinstance(document, dict):
        name, key = ("xcsf", "classifiers") if "classifiers" in document else ("xcslab", "rules")
        records = document.get(key)
    if name == "xcsf" and records is None:
        records = []
    if not isinstance(records, list) or not all(isinstance(r, dict) for r in records):
        raise InputError(
            "this JSON holds no population; write one with xcsf's json() or xcslab export --rules"
        )
    if name == "xcsf":
        records = list(map(_from_xcsf, records))
    records = [_numbered(record, problem) for record in records]
    return _population(name, _grid(enumerate(records, 1), "rule"), problem)


def _numbered(rule: Mapping[str, Any], problem: Problem) -> Mapping[str, Any]:
    """Names outrank symbols, as another file of the same data may number its values otherwise."""
    where, classes = rule.get("where", rule.get("condition")), class_names(problem)
    if isinstance(where, Mapping) and problem.inputs.attributes:
        rule = {**rule, "condition": condition_where(where, problem.inputs.attributes)}
    if classes and "class" in rule:
        if (action := place_of(str(rule["class"]), classes)) is None:
            raise InputError(
                f"the problem has no class {quoted(str(rule['class']))}; name the problem that "
                "this population learned"
            )
        rule = {**rule, "action": action}
    return rule


def _from_xcsf(rule: dict[str, Any]) -> dict[str, Any]:
    condition, action, prediction = (
        part if isinstance(part := rule.get(key), dict) else {}
        for key in ("condition", "action", "prediction")
    )
    if condition.get("type") != "ternary" or action.get("type") != "integer":
        raise InputError(
            "only ternary conditions with integer actions can be scored; set both types in "
            "xcsf, and export with condition=True and action=True"
        )
    # A computed prediction has no single value.
    values = prediction.get("prediction") if prediction.get("type") == "constant" else None
    return rule | {
        "condition": condition.get("string"),
        "action": action.get("action"),
        "prediction": values[0] if isinstance(values, list) and len(values) == 1 else None,
    }


def _from_pla(text: str, problem: Problem) -> Population:
    """A cube that is right for one action is as accurate, and wrong, for the other."""
    problem.inputs.require_binary("a PLA", "give the rules as CSV or JSON")
    pla = read_pla(text)
    if pla.outputs != 1 or problem.actions != 2:
        raise InputError("a PLA is a population only with one output and a problem of 2 actions")
    records = (
        (line, {"condition": condition, "action": action})
        for condition, value, line in pla.terms(0)
        for action in (0, 1)
        if value >= 0
    )
    return _population("pla", _grid(records, "line"), problem)


def _from_grid(grid: Grid, problem: Problem) -> Population:
    name, grid, notes, in_names = named_columns(grid, problem.inputs)
    return replace(_population(name, grid, problem, in_names), notes=notes)


def _population(name: str, grid: Grid, problem: Problem, in_names: bool = False) -> Population:
    if len(grid.lines) > MAX_RULES:
        raise LimitError(f"a population has at most {MAX_RULES:,} rows, not {len(grid.lines):,}")
    fields = read_each(
        [
            partial(_conditions, grid, grid.find(*INPUT_NAMES) or 0, problem.inputs),
            partial(_actions, grid, grid.find("action") or 0, problem, in_names),
            *(partial(_field, grid, field) for field in FIELDS),
        ]
    )
    return Population(name, tuple(map(Classifier, *fields)))


def _conditions(grid: Grid, column: int, inputs: Inputs) -> list[str]:
    length = inputs.length
    if inputs.binary:
        conditions = cells.spelled(grid, column)
    else:
        conditions = [text.translate(_SPELLING) for text in grid.columns[column]]
    for text, condition in zip(grid.columns[column], conditions, strict=True):
        if len(condition) != length:
            fits = any(len(other) == length for other in conditions)
            cure = cells.ZEROS_CURE if fits else "name the problem that this population learned"
            cause = f"has {len(condition)} positions, and the problem has {inputs.extent}"
            raise grid.fault(column, text, f"{cause}; {cure}")
        try:
            inputs.require_condition(condition)
        except InputError as error:
            raise grid.fault(column, text, f"does not fit the problem: {error}") from None
    return conditions


def _actions(grid: Grid, column: int, problem: Problem, in_names: bool) -> list[int]:
    """Classes may be called by numbers, so those are names only where the conditions are too."""
    texts, count = dict.fromkeys(grid.columns[column]), problem.actions
    classes = class_names(problem)
    if classes and (in_names or all(cells.whole(text) is None for text in texts)):
        places = {t: place for t in texts if (place := place_of(t, classes)) is not None}
        if len(places) == len(texts):
            return [places[text] for text in grid.columns[column]]
    binary = cells.are_bit_strings(texts) and len(next(iter(texts))) == (count - 1).bit_length()
    number = {}
    # Among classes' names, the fault is the one that is none.
    for text in sorted(texts, key=lambda text: place_of(text, classes or ()) is not None):
        action = int(text, 2) if binary else cells.whole(text)
        if action is None or action >= count:
            cause = f"is not one of the problem's actions; write them as 0 to {count - 1}"
            cause += ", or all by their classes' names" * bool(classes)
            raise grid.fault(column, text, cause)
        number[text] = action
    return [number[text] for text in grid.columns[column]]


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
            raise grid.fault(column, text, f"is no {field}; give a whole number from 0")
    return list(map(int, values)) if field == "numerosity" else values
