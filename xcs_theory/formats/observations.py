"""Data sets: rows that each hold an input, its class and perhaps a weight."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xcs_theory.errors import InputError
from xcs_theory.formats import cells, nominal
from xcs_theory.formats.files import LineError, notify, quoted, read_each
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.roles import Roles
from xcs_theory.formats.rows import require_cells
from xcs_theory.problems.inputs import MISSING, Attribute, checked_attributes
from xcs_theory.problems.problem import REWARDS, Problem, Rewards, two_level
from xcs_theory.problems.sampling import observed_table
from xcs_theory.problems.table import Bits, Floats, Table, given_weights, require_shape

# A test set's value that the problem lacks, which only # matches.
UNSEEN_VALUE = 255
# A test set's class that the problem lacks, for which every action is wrong.
UNSEEN_CLASS = -1
_BITS = ("0", "1")


@dataclass(frozen=True, eq=False)
class Observations:
    """Rows in the order given: `inputs` (n, length) of value numbers, the `labels` (n) that number
    their classes, and their `weights` (n), if any. Bits and numbered classes need no names."""

    inputs: Bits
    labels: NDArray[np.intp]
    weights: Floats | None
    attributes: tuple[Attribute, ...] | None
    classes: tuple[str, ...] | None
    actions: int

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

    def noted(self) -> "Observations":
        """Tell how the classes are numbered, which for a test set its problem decides."""
        if self.classes:
            nominal.note_classes(self.classes)
        return self

    def payoffs(self, rewards: Rewards) -> Floats:
        """What each action pays for each row."""
        if self.actions < 2:
            raise InputError("every row has the same class; pick the class column with --class")
        require_shape(self.inputs.shape[1], self.actions)
        require_cells(len(self.labels), self.actions)
        return two_level(self.labels, self.actions, rewards)

    def under(self, problem: Problem) -> "Observations":
        """The same rows in the problem's numbering. Columns and values are matched by name."""
        length = self.inputs.shape[1]
        if length != problem.length:
            raise InputError(
                f"the rows have {length} attributes, and the problem has {problem.length}; "
                "give both the same columns"
            )
        own, wanted = self.attributes or _bits(length), problem.inputs.attributes or _bits(length)
        inputs = np.empty_like(self.inputs)
        for place, column in enumerate(_columns(own, wanted)):
            numbers = _renumbered(own[column].values, wanted[place].values, UNSEEN_VALUE)
            inputs[:, place] = numbers[self.inputs[:, column]]
        classes = problem.classes or _numerals(problem.actions)
        numbers = _renumbered(self.classes or _numerals(self.actions), classes, UNSEEN_CLASS)
        labels = numbers[self.labels]
        if (labels == UNSEEN_CLASS).all():
            raise InputError(
                f"no row has one of the problem's classes, such as {quoted(classes[0])}; "
                "give both the same class column"
            )
        for unseen, what, effect in (
            ((inputs == UNSEEN_VALUE).any(axis=1), "value", "only # matches it"),
            (labels == UNSEEN_CLASS, "class", "every answer to them is wrong"),
        ):
            if count := int(unseen.sum()):
                notify("Rows with a %s that the problem lacks: %d; %s.", what, count, effect)
        attributes = problem.inputs.attributes
        return Observations(
            inputs, labels, self.weights, attributes, problem.classes, problem.actions
        )


def _numerals(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def _bits(length: int) -> tuple[Attribute, ...]:
    return tuple(Attribute(f"x{place}", _BITS) for place in range(length))


def _columns(own: Sequence[Attribute], wanted: Sequence[Attribute]) -> Sequence[int]:
    """Where each wanted attribute stands: by name, or by place if either side has no names."""
    names, needed = ([nominal.key(name) for name, _ in side] for side in (own, wanted))
    if names == needed or [name for name, _ in _bits(len(own))] in (names, needed):
        return range(len(own))
    for name, (given, _) in zip(needed, wanted, strict=True):
        if name not in names:
            raise InputError(f"no column is called {quoted(given)}; name both files' columns alike")
    return list(map(names.index, needed))


def _renumbered(own: Sequence[str], wanted: Sequence[str], unseen: int) -> NDArray[np.intp]:
    places = {nominal.key(name): at for at, name in enumerate(wanted)}
    places |= {name: at for at, name in enumerate(wanted)}
    # Words such as n and y stand for the bits, whichever side has them.
    truths = {cells.whole(name): at for at, name in enumerate(wanted) if name != MISSING}
    if truths.keys() == {0, 1} and len(wanted) - (MISSING in wanted) == 2:
        places = {n: truths[v] for n in own if (v := cells.whole(n)) in truths} | places
    return np.array([places.get(name, places.get(nominal.key(name), unseen)) for name in own])


def read_weights(grid: Grid, column: int | None) -> Floats | None:
    if column is None:
        return None
    weights = cells.numbers(grid, column, "weight")
    if weights.min() < 0:
        raise grid.fault(
            column, grid.columns[column][weights.argmin()], "is no weight; give 0 or more"
        )
    notify("Rows occur in proportion to %s.", grid.called([column]))
    return weights


def read_inputs(grid: Grid, columns: Sequence[int]) -> tuple[Bits, tuple[Attribute, ...] | None]:
    """Each row's value numbers, and the attributes, unless those are unnamed bits."""
    require_shape(len(columns), 1)
    if grid.short_line:
        message = f"line {grid.short_line} has too few cells; write ? for a missing value"
        raise LineError(message, grid.short_line)
    inputs = np.empty((len(grid.lines), len(columns)), dtype=np.uint8)
    values = []
    for place, column in enumerate(columns):
        own, inputs[:, place] = nominal.coded(grid, column)
        values.append(own)
    names = [(grid.names and grid.names[c]) or f"x{place}" for place, c in enumerate(columns)]
    attributes = checked_attributes(zip(names, values, strict=True))
    nominal.note_reading(grid, columns, values)
    return inputs, None if attributes == _bits(len(columns)) else attributes


def read_labels(grid: Grid, column: int) -> tuple[NDArray[np.intp], tuple[str, ...]]:
    """Each row's action, or -1 if its class is missing, and the actions' names."""
    if "" in grid.columns[column] and column not in grid.declared:
        raise grid.fault(column, "", "is no class; give one, or remove the row")
    names, labels = nominal.coded(grid, column, is_class=True)
    if MISSING in names:
        labels[labels == names.index(MISSING)] = -1
        notify("Rows that have no class are left out: %d.", (labels < 0).sum())
        names = names[:-1]
    if labels.max() < 0:
        raise InputError(f"{grid.called([column])} holds no class; pick another with --class")
    return labels, names


def read_observations(grid: Grid, roles: Roles) -> tuple[Observations, NDArray[np.intp]]:
    """The rows that have a class, and the line of each."""
    (inputs, attributes), (labels, classes), weights = read_each(
        [
            lambda: (
                _whole_inputs(grid, roles.inputs[0])
                if roles.whole
                else read_inputs(grid, roles.inputs)
            ),
            lambda: read_labels(grid, roles.action),
            lambda: read_weights(grid, roles.weight),
        ]
    )
    named = None if classes == _numerals(len(classes)) else classes
    rows = Observations(inputs, labels, weights, attributes, named, len(classes))
    return rows.take(labels >= 0), np.array(grid.lines)[labels >= 0]


def _whole_inputs(grid: Grid, column: int) -> tuple[Bits, None]:
    conditions = cells.conditions(grid, [column])
    refuse_wildcards(conditions, grid.lines)
    return cells.as_symbols(conditions), None


def refuse_wildcards(conditions: Sequence[str], lines: Sequence[int]) -> None:
    for condition, line in zip(conditions, lines, strict=True):
        if "#" in condition:
            cause = "a row that is observed or weighted is one input, with no wildcard"
            raise LineError(f"line {line}: {cause}; list each input", line)
