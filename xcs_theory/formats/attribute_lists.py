"""Conditions as the scikit learners and HEROS list them: the specified attributes and values."""

import csv
import re
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from xcs_theory.conditions.boxes import NUMBER
from xcs_theory.errors import InputError
from xcs_theory.formats import cells
from xcs_theory.formats.files import HEAD, quoted
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.named import place_of
from xcs_theory.problems.inputs import Inputs

NAMES = ("specified values", "specified attribute names")
# As in [0.5,1.5] or (1, 2) anywhere in a cell, or a cell such as 0.5,1.5.
_BRACKETED = re.compile(rf"[\[(]{NUMBER}, ?{NUMBER}[\])]")
_INTERVAL = re.compile(rf"{_BRACKETED.pattern}|^-?\d+\.\d+,-?\d+\.\d+$")
INTERVAL_CAUSE = (
    "holds an interval, but this attribute has no order; give --ordered if it is a table's column "
    "of numbers, or name the real-valued problem that this population learned"
)
_CURE = "export the form with one column for each attribute (DCAL=False)"


def by_name(grid: Grid, inputs: Inputs) -> tuple[list[list[str]], tuple[str, ...]]:
    """The conditions, for values in column 0 and names in column 1, and a note on their order."""
    rules = _rules(grid, 1, 0, inputs)
    names, own = set[str]().union(*rules), [name for name, _ in inputs.attributes or ()]
    places = {name: at for name in names if (at := place_of(name, own)) is not None}
    if own and len(set(places.values())) == len(names):
        refuse_default_names(sorted(names), inputs)
        called = {at: name for name, at in places.items()}
        return _columns(rules, [called.get(at, "") for at in range(len(own))], inputs), ()
    if places and not names <= set(_default_names(inputs)):
        raise InputError(
            f"the problem has no attribute {quoted(min(names - set(places) or names))}; name the "
            "problem that this population learned"
        )
    order = _order([list(rule) for rule in rules], inputs.length)
    listed = ", ".join(quoted(name) if name else "(unused)" for name in order)
    return _columns(rules, order, inputs), (f"The attributes are read in the order {listed}.",)


def by_index(grid: Grid, inputs: Inputs) -> list[list[str]]:
    """The conditions, for HEROS's lists of attributes' numbers in column 0 and values in 1."""
    rules, order = _rules(grid, 0, 1, inputs), list(map(str, range(inputs.length)))
    for text, rule in zip(grid.columns[0], rules, strict=True):
        if not rule.keys() <= set(order):
            cure = "name the problem that this population learned"
            raise grid.fault(0, text, f"does not fit a problem of {inputs.extent}; {cure}")
    return _columns(rules, order, inputs)


def is_interval(text: str) -> bool:
    return bool(_INTERVAL.search(text))


def refuse_intervals(grid: Grid, columns: Iterable[int]) -> None:
    for column in columns:
        for text in filter(is_interval, dict.fromkeys(grid.columns[column])):
            raise grid.fault(column, text, INTERVAL_CAUSE)


def _default_names(inputs: Inputs) -> list[str]:
    return [f"N{place}" for place in range(inputs.length)]


def refuse_default_names(names: Sequence[str], inputs: Inputs) -> None:
    """N0, N1 and so on give columns' places, unless the problem has them as names elsewhere."""
    default, own = _default_names(inputs), [name for name, _ in inputs.attributes or ()]
    if set(names) <= set(default) & set(own):
        for name in (name for name in names if default.index(name) != own.index(name)):
            raise InputError(
                f"{name!r} may be the problem's attribute of that name, or the default name of "
                f"column {name[1:]}; give the attributes other names, and pass them as headerNames"
            )


def _rules(grid: Grid, names: int, values: int, inputs: Inputs) -> list[dict[str, str]]:
    rules, in_list = [], names < values  # HEROS prints Python lists.
    for named, text in zip(grid.columns[names], grid.columns[values], strict=True):
        keys, given = _items(named, in_list), _items(text, in_list)
        if not len(given) == len(keys) == len(set(keys)):
            raise grid.fault(
                values, text, "does not have one value for each attribute that is named"
            )
        if not (inputs.attributes or all(map(cells.bit, given))):
            if any(map(is_interval, given)):
                raise grid.fault(values, text, INTERVAL_CAUSE)
            raise grid.fault(values, text, "does not have one bit for each attribute that is named")
        rules.append(dict(zip(keys, given, strict=True)))
    return rules


def _items(text: str, in_list: bool) -> list[str]:
    """The items of `a, b`, or of a Python list, in which NumPy writes 1 as np.int64(1)."""
    if in_list and text.startswith("[") and text.endswith("]"):
        text = re.sub(r"np\.\w+\(([^()]*)\)|np\.(True|False)_", r"\1\2", text[1:-1])
    text = _BRACKETED.sub(r"'\g<0>'", text)
    items = next(csv.reader([text[:HEAD]], quotechar="'", skipinitialspace=True))
    return [item.strip() for item in items]


def _columns(rules: list[dict[str, str]], order: list[str], inputs: Inputs) -> list[list[str]]:
    if inputs.attributes:
        return [[rule.get(name, "#") for rule in rules] for name in order]
    return [["".join(cells.bit(rule.get(name, "#")) or "" for name in order) for rule in rules]]


def _numbered(names: set[str]) -> tuple[str, dict[int, str]] | None:
    """The stem of names such as N0 and N7, and the names by number."""
    parts = [found for name in names if (found := re.fullmatch(r"(\D*)([0-9]{1,9})", name))]
    by_number = {int(part[2]): part[0] for part in parts}
    if len(by_number) < len(names) or len({part[1] for part in parts}) != 1:
        return None
    return parts[0][1], by_number


def _order(rules: list[list[str]], length: int) -> list[str]:
    """Each rule lists its attributes in the data's order. Their numbers settle what that leaves."""
    names = {name for rule in rules for name in rule}
    pairs = {pair for rule in rules for pair in pairwise(rule)}
    if not names:
        return [""] * length
    if numbered := _numbered(names):
        stem, by_number = numbered
        # The programs' own names start at N0. Others' must show where they start.
        first = 0 if 0 in by_number or (stem == "N" and length not in by_number) else 1
        order = [by_number.get(first + place, "") for place in range(length)]
        anchored = first == 0 or length in by_number
        if (
            anchored
            and names <= set(order)
            and all(order.index(a) < order.index(b) for a, b in pairs)
        ):
            return order
    if len(names) != length:
        raise InputError(
            f"the rules name {len(names)} attributes, and the problem has {length}; name the "
            f"problem that this population learned, or {_CURE}"
        )
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(names, ()))
    for earlier, later in pairs:
        sorter.add(later, earlier)
    try:
        sorter.prepare()
    except CycleError:
        raise InputError(f"the rules list their attributes in differing orders; {_CURE}") from None
    order = []
    ready: set[str] = set()
    while ready := ready | set(sorter.get_ready()):
        name = min(ready)
        if len(ready) > 1:
            if not (numbered := _numbered(ready)):
                one, other = sorted(ready)[:2]
                raise InputError(f"no rule shows whether {one!r} comes before {other!r}; {_CURE}")
            name = numbered[1][min(numbered[1])]
        order.append(name)
        ready.remove(name)
        sorter.done(name)
    return order
