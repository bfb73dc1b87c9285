"""Conditions as scikit-eLCS, ExSTraCS and scikit-xcs list them: values, and whose they are."""

import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from xcs_theory.errors import InputError
from xcs_theory.formats import cells
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.named import condition_where
from xcs_theory.problems.inputs import Attribute

NAMES = ("specified values", "specified attribute names")
_CURE = "export the form with one column an attribute (DCAL=False)"


def listed_conditions(grid: Grid, column: int, length: int) -> tuple[list[str], list[str]]:
    """The conditions whose values stand in `column` and names in the next, and the names' order."""
    rules = []
    for values, names in zip(*grid.columns[column : column + 2], strict=True):
        bits, named = [cells.bit(value) for value in _items(values)], _items(names)
        if None in bits or not len(bits) == len(named) == len(set(named)):
            raise grid.fault(column, values, "is not one bit for each attribute that is named")
        rules.append(dict(zip(named, bits, strict=True)))
    order = _order([list(rule) for rule in rules], length)
    return ["".join(rule.get(name) or "#" for name in order) for rule in rules], order


def named_lists(grid: Grid, column: int, attributes: Sequence[Attribute]) -> list[str]:
    """The same for a problem whose attributes have names, which the lists must use."""
    conditions = []
    for values, names in zip(*grid.columns[column : column + 2], strict=True):
        if not len(_items(values)) == len(_items(names)) == len(set(_items(names))):
            raise grid.fault(column, values, "is not one value for each attribute that is named")
        where = dict(zip(_items(names), _items(values), strict=True))
        conditions.append(condition_where(where, attributes))
    return conditions


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")] if text else []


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
            f"the rules name {len(names)} attributes, and the problem has {length} bits; name the "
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
