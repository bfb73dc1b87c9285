"""Data sets: rows that each hold an input, its class and perhaps a weight."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xcs_theory.conditions.boxes import numeral
from xcs_theory.display import counted
from xcs_theory.errors import InputError
from xcs_theory.formats import cells, nominal, ordered
from xcs_theory.formats.files import LineError, notify, quoted
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.headers import plain
from xcs_theory.formats.roles import Roles, ordered_columns
from xcs_theory.formats.rows import require_cells
from xcs_theory.problem_options import ProblemOptions
from xcs_theory.problems.inputs import MISSING, Attribute, checked_attributes
from xcs_theory.problems.problem import REWARDS, Problem, Rewards, two_level
from xcs_theory.problems.reading import Reading
from xcs_theory.problems.sampling import observed_table
from xcs_theory.problems.table import Bits, Floats, Table, given_weights, require_shape

_NAMED = 5
# A test set's value that the problem lacks, which only # matches.
UNSEEN_VALUE = 255
# A test set's class that the problem lacks, for which every action is wrong.
UNSEEN_CLASS = -1
_BITS = ("0", "1")


@dataclass(frozen=True, eq=False)
class Observations:
    """Rows in the order given: `inputs` (n, length) as a `Space` has them, the `labels` (n) that
    number their classes, and their `weights` (n), if any. Bits and numbered classes need no names.
    """

    inputs: NDArray[Any]
    labels: NDArray[np.intp]
    weights: Floats | None
    attributes: tuple[Attribute, ...] | None
    classes: tuple[str, ...] | None
    actions: int
    read: Reading | None = None

    def take(self, rows: ArrayLike) -> "Observations":
        """Some of the rows, under the same attributes and classes."""
        at = np.asarray(rows)
        weights = None if self.weights is None else self.weights[at]
        return replace(self, inputs=self.inputs[at], labels=self.labels[at], weights=weights)

    def weighted(self, weights: ArrayLike) -> "Observations":
        if self.weights is not None:
            raise InputError("the data has a weight column already; leave out weights")
        return replace(self, weights=given_weights(weights, len(self.labels)))

    def table(self, rewards: Rewards = REWARDS) -> Table:
        """Repeats weigh, and conflicts are noise."""
        payoffs = self.payoffs(rewards)
        return observed_table(self.inputs, payoffs, self.weights, self.attributes, self.classes)

    def payoffs(self, rewards: Rewards) -> Floats:
        """What each action pays for each row."""
        if self.actions < 2:
            raise InputError("every row has the same class; pick the class column with --class")
        require_shape(self.inputs.shape[1], self.actions)
        require_cells(len(self.labels), self.actions)
        return two_level(self.labels, self.actions, rewards)

    def under(self, problem: Problem, letter_case: str | None = "keep") -> "Observations":
        """The same rows in the problem's numbering. Columns and values are matched by name."""
        length = self.inputs.shape[1]
        if length != problem.length:
            raise InputError(
                f"the rows have {counted(length, 'attribute')} and a class, but the problem has "
                f"{problem.length}; give both the same columns"
            )
        own, wanted = self.attributes or _bits(length), problem.inputs.attributes or _bits(length)
        names = problem.read.attributes if problem.read else [name for name, _ in wanted]
        inputs = np.empty(self.inputs.shape, np.float64 if problem.space.ordered else np.uint8)
        for place, column in enumerate(_columns([name for name, _ in own], list(names))):
            inputs[:, place] = _as(self.inputs[:, column], own[column], wanted[place], letter_case)
        is_unseen = (inputs == UNSEEN_VALUE) & (np.array(problem.inputs.levels) > 0)
        classes = problem.classes or _numerals(problem.actions)
        own_classes = self.classes or _numerals(self.actions)
        numbers = _renumbered(own_classes, classes, UNSEEN_CLASS, letter_case)
        labels = numbers[self.labels]
        if (labels == UNSEEN_CLASS).all():
            raise InputError(
                f"no row has one of the problem's classes, such as {quoted(classes[0])}; "
                "give both the same class column"
            )
        note_cells(is_unseen, names, "a value that is not in the training data")
        if count := int((labels == UNSEEN_CLASS).sum()):
            notify(
                "In %s, the class is not in the training data, so every answer counts as wrong.",
                counted(count, "row"),
            )
        named = problem.inputs.attributes, problem.classes, problem.actions
        return Observations(inputs, labels, self.weights, *named)


def note_cells(marked: NDArray[np.bool_], names: Sequence[str], what: str) -> None:
    """Say which attributes have `marked` cells, as these can change an answer unnoticed."""
    if rows := int(marked.any(axis=1).sum()):
        own = [quoted(name) for name, marks in zip(names, marked.T, strict=True) if marks.any()]
        notify(
            "In %s, there is %s (in %s). Such a row does not match a rule that needs a known "
            "value in that column.",
            counted(rows, "row"),
            what,
            ", ".join(own[:_NAMED] + ["and others"] * (len(own) > _NAMED)),
        )


def _numerals(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def _bits(length: int) -> tuple[Attribute, ...]:
    return tuple(Attribute(f"x{place}", _BITS) for place in range(length))


def _columns(own: list[str], wanted: list[str]) -> Sequence[int]:
    """Where each wanted attribute stands: by name, or by place if either side has no names."""
    names, needed = list(map(plain, own)), list(map(plain, wanted))
    if sorted(own) == sorted(wanted) and len(set(own)) == len(own):
        return list(map(own.index, wanted))
    if names == needed or [name for name, _ in _bits(len(own))] in (names, needed):
        return range(len(own))
    for name in (name for name in wanted if plain(name) not in names):
        raise InputError(f"no column is called {quoted(name)}; name both files' columns alike")
    return list(map(names.index, needed))


def _as(
    column: NDArray[Any], own: Attribute, wanted: Attribute, letter_case: str | None
) -> NDArray[Any]:
    """A column as the problem's attribute. A few rows may have been read as the other kind."""
    if own.ordered and wanted.ordered:
        return column
    names, places = own.values, column
    if own.ordered:
        numbers, places = np.unique(column, return_inverse=True)
        spelled = {nominal.number(name): name for name in wanted.values}
        names = tuple(MISSING if n != n else spelled.get(n, numeral(n)) for n in numbers.tolist())
    if not wanted.ordered:
        return _renumbered(names, wanted.values, UNSEEN_VALUE, letter_case)[places.astype(np.intp)]
    for name in (name for name in names if name != MISSING and nominal.number(name) is None):
        raise InputError(f"{quoted(name)} is not a finite number, as {quoted(wanted.name)} needs")
    return np.array(list(map(nominal.number, names)), dtype=float)[places.astype(np.intp)]


def _renumbered(
    own: Sequence[str], wanted: Sequence[str], unseen: int, letter_case: str | None
) -> NDArray[np.intp]:
    places = {name: at for at, name in enumerate(wanted)}
    alike = {nominal.key(name): name for name in wanted}
    # Words such as n and y stand for the bits, whichever side has them.
    truths = {cells.whole(name): at for at, name in enumerate(wanted) if name != MISSING}
    is_bit = truths.keys() == {0, 1} and len(wanted) - (MISSING in wanted) == 2
    for name in (name for name in own if name not in places):
        other = alike.get(nominal.key(name))
        if is_bit and cells.whole(name) in truths:
            places[name] = truths[cells.whole(name)]
        elif other and (letter_case == "ignore" or name.lower() in nominal.YES_AND_NO):
            places[name] = places[other]
        elif other and letter_case is None:
            raise nominal.doubt_about_spelling(name, other, "of the problem")
    return np.array([places.get(name, unseen) for name in own])


def read_weights(grid: Grid, column: int | None) -> Floats | None:
    if column is None:
        return None
    weights = cells.numbers(grid, column, "weight")
    if weights.min() < 0:
        least = grid.columns[column][weights.argmin()]
        raise grid.fault(column, least, "is not a valid weight; give 0 or more")
    notify("Rows occur in proportion to %s.", grid.called([column]))
    return weights


def read_inputs(
    grid: Grid, columns: Sequence[int], with_order: Collection[int] = ()
) -> tuple[NDArray[Any], tuple[Attribute, ...] | None]:
    """Each row's input, and the attributes, unless those are unnamed bits."""
    require_shape(len(columns), 1)
    inputs = np.empty((len(grid.lines), len(columns)), np.float64 if with_order else np.uint8)
    values: list[tuple[str, ...]] = [()] * len(columns)
    for place, column in enumerate(columns):
        if column in with_order:
            inputs[:, place] = ordered.read_numbers(grid, column)
        else:
            values[place], inputs[:, place] = nominal.coded(grid, column)
    if with_order:
        notify(
            "Numbers are read as ordered values in %s, so rules use intervals there.",
            grid.called(sorted(with_order)),
        )
        if gaps := [columns[at] for at in np.flatnonzero(np.isnan(inputs).any(axis=0)).tolist()]:
            notify("Missing numbers are treated as one more value, ?, in %s.", grid.called(gaps))
    names = [(grid.names and grid.names[c]) or f"x{place}" for place, c in enumerate(columns)]
    attributes = checked_attributes(zip(names, values, strict=True))
    nominal.note_reading(grid, columns, values)
    return inputs, None if attributes == _bits(len(columns)) else attributes


def read_labels(grid: Grid, column: int) -> tuple[NDArray[np.intp], tuple[str, ...]]:
    """Each row's action, or -1 if its class is missing, and the actions' names."""
    if "" in grid.columns[column] and column not in grid.declared:
        raise grid.fault(column, "", "is not a class; give one, or remove the row")
    names, labels = nominal.coded(grid, column, is_class=True)
    if MISSING in names:
        labels[labels == names.index(MISSING)] = -1
        names = names[:-1]
    if labels.max() < 0:
        raise InputError(f"{grid.called([column])} holds no class; pick another with --class")
    return labels, names


def read_observations(
    grid: Grid, roles: Roles, options: ProblemOptions
) -> tuple[Observations, NDArray[np.intp]]:
    """The rows that have a class, and the line of each."""
    with_order = ordered_columns(grid, roles, options)
    inputs, attributes = (
        _whole_inputs(grid, roles.inputs)
        if roles.whole
        else read_inputs(grid, roles.inputs, with_order)
    )
    labels, classes = read_labels(grid, roles.action)
    weights, named = read_weights(grid, roles.weight), class_names(classes)
    read = reading(grid, roles, options, inputs.shape[1], int((labels < 0).sum()))
    rows = Observations(inputs, labels, weights, attributes, named, len(classes), read)
    return rows.take(labels >= 0), np.array(grid.lines)[labels >= 0]


def class_names(classes: tuple[str, ...]) -> tuple[str, ...] | None:
    """Classes that are numbered from 0 need no names."""
    return None if classes == _numerals(len(classes)) else classes


def reading(
    grid: Grid, roles: Roles, options: ProblemOptions, length: int, unlabelled: int = 0
) -> Reading:
    names = grid.names or ("",) * len(grid.columns)
    own = [names[c] for c in roles.inputs] if len(roles.inputs) == length else [""] * length
    attributes = tuple(name or f"x{place}" for place, name in enumerate(own))
    used = {*roles.inputs, roles.action, roles.reward, roles.weight}
    dropped = tuple(column for column in range(len(names)) if column not in used)
    columns = names, tuple(roles.inputs), roles.action, dropped
    rows = len(grid.lines) - unlabelled
    return Reading(rows, attributes, *columns, tuple(grid.skipped), unlabelled, options)


def _whole_inputs(grid: Grid, columns: Sequence[int]) -> tuple[Bits, None]:
    conditions = cells.conditions(grid, columns)
    refuse_wildcards(conditions, grid.lines)
    return cells.as_symbols(conditions), None


def refuse_wildcards(conditions: Sequence[str], lines: Sequence[int]) -> None:
    for condition, line in zip(conditions, lines, strict=True):
        if "#" in condition:
            cause = "a row of observed or weighted data must be one input, with no wildcard"
            raise LineError(f"line {line}: {cause}; list each input", line)
