"""The populations that XCS programs export. Each format is told from its content."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from xcs_theory.conditions import Rule
from xcs_theory.errors import InputError
from xcs_theory.formats.files import HEAD, quoted
from xcs_theory.formats.grid import Grid, HeaderError, read_grid
from xcs_theory.formats.named import attributes_first, condition_where, place_of
from xcs_theory.formats.pla import is_pla, read_pla
from xcs_theory.formats.population_columns import FIELDS, UNKNOWN, Written, from_table, written
from xcs_theory.problems.problem import Problem

_JSON = re.compile(r'\s*(?:\[\s*\]\s*$|\[?\s*\{\s*["}])')
_XCS_RULE = re.compile(r"\s*(?P<condition>[^\s=]+)\s+=>\s+(?P<action>\S+)\s*")
_PYALCS_RULE = re.compile(r"(?i)\W*Cond:\s*(?P<condition>\S+)\s+-\s+Act:\s*(?P<action>[^\s,]+)(.*)")
_FIELD = re.compile(r"\b([A-Za-z]+(?: [A-Za-z]+){0,3}):\s*([^\s,;\"\]]+)")
_TRACE_OF_A_RULE = re.compile(r"(?i)=>|\b(?:Cond|Act|Num|pred):")


def parse_population(text: str, problem: Problem) -> Written:
    head, inputs = text[:HEAD], problem.inputs
    if _JSON.match(head):
        return _from_json(text, problem)
    if is_pla(text):
        return _from_pla(text, problem)
    for name, pattern in (("xcs", _XCS_RULE), ("pyalcs", _PYALCS_RULE)):
        if any(map(pattern.fullmatch, head.split("\n"))):
            return written(name, _printed(text, pattern), inputs)
    names = [name for name, _ in inputs.attributes or ()]
    if head.lstrip().startswith(("{", "[", "<")) and not head.startswith(tuple(names)):
        raise InputError(UNKNOWN)
    try:
        grid = read_grid(text, names=names)
    except HeaderError:  # A population's header always names its action.
        grid = read_grid(text, header=False)
    return from_table(attributes_first(grid, inputs.attributes or ()), inputs)


def given_population(rules: Any, problem: Problem) -> Written:
    """Rules held in memory: a data frame, or Rules, mappings or (condition, action) pairs."""
    if hasattr(rules, "to_csv") and {"condition", "where", "bounds"}.isdisjoint(rules.columns):
        return parse_population(rules.to_csv(index=False), problem)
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
    return written("python", _grid(enumerate(records, 1), "rule"), problem.inputs, own=True)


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
            raise InputError(f"line {number}: the rule {quoted(line)} is damaged; correct it")
        elif pattern is _PYALCS_RULE:
            continue
        for name, value in _FIELD.findall(line[:HEAD]):
            if records and name.lower() in record:
                raise InputError(
                    f"line {number}: a rule has {quoted(name)} twice; correct the rule"
                )
            record[name.lower()] = value
    return _grid(records.items(), "line")


def _from_json(text: str, problem: Problem) -> Written:
    from xcs_theory.formats.documents import parse_json

    document = parse_json(text)
    name, records = "rule list", document
    if isinstance(document, dict):
        name, key = ("xcsf", "classifiers") if "classifiers" in document else ("xcslab", "rules")
        records = document.get(key)
    if name == "xcsf" and records is None:
        records = []
    if not isinstance(records, list) or not all(isinstance(r, dict) for r in records):
        raise InputError(UNKNOWN)
    if name == "xcsf":
        records = list(map(_from_xcsf, records))
    elif not all({"condition", "where", "bounds"} & record.keys() for record in records):
        raise InputError(UNKNOWN)
    grid = _grid(enumerate((_numbered(record, problem) for record in records), 1), "rule")
    return written(name, grid, problem.inputs, own=name != "xcsf")


def _numbered(rule: Mapping[str, Any], problem: Problem) -> Mapping[str, Any]:
    """Names outrank symbols, as another file of the same data may number its values otherwise."""
    where, classes = rule.get("where", rule.get("condition")), problem.classes
    if problem.space.ordered and (isinstance(where, Mapping) or "bounds" in rule):
        rule = {**rule, "condition": _box_named(rule, where, problem)}
    elif isinstance(where, Mapping) and problem.inputs.attributes:
        rule = {**rule, "condition": condition_where(where, problem.inputs.attributes)}
    if classes and "class" in rule:
        if (action := place_of(str(rule["class"]), classes)) is None:
            raise InputError(
                f"the problem has no class {quoted(str(rule['class']))}; name the problem that "
                "this population learned"
            )
        rule = {**rule, "action": action}
    return rule


def _box_named(rule: Mapping[str, Any], where: object, problem: Problem) -> str:
    """`bounds` include their ends, unless the rule's `condition` is the same box and says more."""
    bounds, space = rule.get("bounds") or {}, problem.inputs.box_space
    if not isinstance(bounds, Mapping):
        raise InputError("a rule's bounds must map each attribute's name to [low, high]")
    named = {**(where if isinstance(where, Mapping) else {}), **bounds}
    with suppress(InputError):
        if space.named(str(rule.get("condition"))) == named:
            return str(rule["condition"])
    return condition_where(named, space.attributes)


def _xcsf_intervals(condition: Mapping[str, Any]) -> str | None:
    """A box by centre and spread leaves its ends out, and one by two bounds includes them."""
    centred = condition.get("type") == "hyperrectangle_csr"
    keys = ("center", "spread") if centred else ("bound1", "bound2")
    try:
        pairs = [(float(a), float(b)) for a, b in zip(*(condition[k] for k in keys), strict=True)]
    except (KeyError, TypeError, ValueError):
        return None
    return " ".join(
        f"({a - abs(b)},{a + abs(b)})" if centred else f"[{min(a, b)},{max(a, b)}]"
        for a, b in pairs
    )


def _from_xcsf(rule: dict[str, Any]) -> dict[str, Any]:
    condition, action, prediction = (
        part if isinstance(part := rule.get(key), dict) else {}
        for key in ("condition", "action", "prediction")
    )
    text = (
        condition.get("string")
        if condition.get("type") == "ternary"
        else _xcsf_intervals(condition)
    )
    if text is None or action.get("type") != "integer":
        raise InputError(
            "only ternary conditions and hyperrectangles with integer actions can be scored; set "
            "both types in xcsf, and export with condition=True and action=True"
        )
    # A computed prediction has no single value.
    values = prediction.get("prediction") if prediction.get("type") == "constant" else None
    return rule | {
        "condition": text,
        "action": action.get("action"),
        "prediction": values[0] if isinstance(values, list) and len(values) == 1 else None,
    }


def _from_pla(text: str, problem: Problem) -> Written:
    """A cube that is right for one action is as accurate, and wrong, for the other."""
    problem.space.require_binary("a PLA", "give the rules as CSV or JSON")
    pla = read_pla(text)
    if pla.outputs != 1 or problem.actions != 2:
        raise InputError(
            "a PLA can be read as a population only if it has one output and the problem has 2 "
            "actions"
        )
    records = (
        (line, {"condition": condition, "action": action})
        for condition, value, line in pla.terms(0)
        for action in (0, 1)
        if value >= 0
    )
    return written("pla", _grid(records, "line"), problem.inputs, own=True)
