"""From a file's rows, which may hold wildcards and overlap, to what each input pays."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats.cells import WILD, as_strings
from xcs_theory.formats.files import MAX_BYTES
from xcs_theory.problems.builder import Builder
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.problem import Rewards, two_level
from xcs_theory.problems.table import (
    MAX_CELLS,
    MAX_TABLE_LENGTH,
    Bits,
    Floats,
    Table,
    require_shape,
)

DONT_CARE = -1
DATA_CURE = ", or use --data if the rows are observations"
_MAX_LISTED = 2**MAX_TABLE_LENGTH

Integers = NDArray[np.int64]
# For each slot, the rank and value of the row that decides it.
_Said = tuple[tuple[int, float] | None, ...]


def of_classes(
    symbols: Bits,
    classes: Integers,
    lines: Integers,
    rewards: Rewards,
    ranks: Integers | None = None,
) -> Table | Diagram:
    """Each row names the right action, or DONT_CARE. Where rows overlap the lowest rank decides."""
    actions = max(2, int(classes.max()) + 1)
    require_shape(symbols.shape[1], actions)
    zeros = np.zeros_like(classes)
    values = classes.astype(np.float64)
    rows = _Rows(symbols, zeros, values, lines, zeros if ranks is None else ranks, "outputs")

    def pays(values: Floats) -> Floats:
        require_cells(len(values), actions)
        return two_level(values[:, 0], actions, rewards)

    return rows.source(pays, lambda values: ~(values[:, 0] >= 0))


def of_payoffs(
    symbols: Bits, actions: Integers, payoffs: Floats, lines: Integers
) -> Table | Diagram:
    """Each row says what one action pays. An input that occurs needs a payoff for every action."""
    require_shape(symbols.shape[1], int(actions.max()) + 1)
    rows = _Rows(symbols, actions, payoffs, lines, np.zeros_like(actions), "rewards")
    return rows.source(lambda values: values, lambda values: np.isnan(values[:, 0]))


def require_cells(inputs: int, actions: int) -> None:
    if inputs * actions > MAX_CELLS:
        raise LimitError(
            f"{inputs:,} inputs and {actions} actions are past the limit of {MAX_CELLS:,} payoffs"
        )


@dataclass(frozen=True)
class _Rows:
    """Row i gives `values[i]` to slot `slots[i]` of each input that `symbols[i]` matches."""

    symbols: Bits
    slots: Integers
    values: Floats
    lines: Integers
    ranks: Integers
    what: str

    @cached_property
    def _width(self) -> int:
        return int(self.slots.max()) + 1

    def source(
        self, pays: Callable[[Floats], Floats], absent: Callable[[Floats], NDArray[np.bool_]]
    ) -> Table | Diagram:
        """Both functions take values (inputs, slots), with NaN where no row gives one."""
        count, length = self.symbols.shape
        wildcards = (self.symbols == WILD).sum(axis=1)
        volume = np.exp2(np.minimum(wildcards, 64)).sum()
        if volume <= max(_MAX_LISTED, 2 * count) and volume * length <= 2 * MAX_BYTES:
            inputs, values = self._listed()
        else:
            builder, root = self._diagram(allowance=4 * int(self.symbols.size - wildcards.sum()))
            leaves = builder.leaves(root)
            values = np.array([[s[1] if s else math.nan for s in said] for said in leaves])
            numbered = builder.diagram(root, np.arange(len(leaves), dtype=np.float64)[:, None])
            self._require_all_slots(values, lambda leaf: _input_of(numbered, leaf))
            if not absent(values).any():
                return builder.diagram(root, pays(values))
            if length > MAX_TABLE_LENGTH:
                example = _input_of(numbered, int(absent(values).argmax()))
                raise LimitError(
                    f"some inputs have no row, such as {example}, and a problem with such "
                    f"don't-cares is limited to {MAX_TABLE_LENGTH} bits or {_MAX_LISTED:,} "
                    "matched inputs; give every input a row"
                )
            require_cells(1 << length, self._width)
            table = numbered.tabulate()
            inputs, values = table.inputs, values[table.payoffs[:, 0].astype(np.intp)]
        occurs = ~absent(values)
        if not occurs.any():
            raise InputError("every input is a don't-care; give some input an output")
        return Table.of(inputs[occurs], pays(values[occurs]))

    def _listed(self) -> tuple[Bits, Floats]:
        """The distinct inputs that the rows match, and their values."""
        wild, length = self.symbols == WILD, self.symbols.shape[1]
        packed, row = np.packbits(self.symbols == 1, axis=1), np.arange(len(wild))
        for position in np.flatnonzero(wild.any(axis=0)).tolist():
            split = wild[row, position]
            ones = packed[split]
            ones[:, position // 8] |= 128 >> position % 8
            packed, row = np.concatenate([packed, ones]), np.concatenate([row, row[split]])
        slots, ranks = self.slots.astype(np.uint16), self.ranks.astype(np.uint8)
        keys: list[NDArray[Any]] = [ranks[row], slots[row], *packed.T[::-1]]
        order = np.lexsort(keys)
        packed, row = packed[order], row[order]

        new_input = np.r_[True, (packed[1:] != packed[:-1]).any(axis=1)]
        new_slot = new_input | np.r_[True, slots[row[1:]] != slots[row[:-1]]]
        deciding = row[new_slot]
        rival = deciding[new_slot.cumsum() - 1]
        clashes = (self.values[row] != self.values[rival]) & (ranks[row] == ranks[rival])
        if clashes.any():
            at = np.flatnonzero(clashes)[np.maximum(row, rival)[clashes].argmin()]
            raise self._conflict(rival[at], row[at])
        inputs = np.unpackbits(packed[new_input], axis=1, count=length)
        require_cells(len(inputs), self._width)
        values = np.full((len(inputs), self._width), np.nan)
        values[(new_input.cumsum() - 1)[new_slot], slots[deciding]] = self.values[deciding]
        self._require_all_slots(values, lambda at: as_strings(inputs[at : at + 1])[0])
        return inputs, values

    def _diagram(self, allowance: int) -> tuple[Builder[_Said], int]:
        # The positions that most rows read go on top, as a multiplexer's address must.
        positions = np.argsort((self.symbols == WILD).sum(axis=0), kind="stable")
        builder: Builder[_Said] = Builder(self.symbols.shape[1], positions.tolist(), allowance)
        root = nothing = builder.leaf((None,) * self._width)
        for row in np.argsort(self.ranks, kind="stable").tolist():
            slot, claim = int(self.slots[row]), (int(self.ranks[row]), float(self.values[row]))
            cube = builder.leaf(tuple(claim if s == slot else None for s in range(self._width)))
            for position in positions[self.symbols[row, positions] != WILD][::-1].tolist():
                sides = (nothing, cube) if self.symbols[row, position] else (cube, nothing)
                cube = builder.branch(position, *sides)

            def merge(said: _Said, new: _Said, row: int = row, slot: int = slot) -> _Said:
                earlier, claim = said[slot], new[slot]
                if earlier and claim and earlier[0] == claim[0] and earlier != claim:
                    raise self._conflict(self._rival(row), row)
                return (*said[:slot], earlier or claim, *said[slot + 1 :])

            root = builder.combine(root, cube, merge, neutral=nothing)
        return builder, root

    def _rival(self, row: int) -> int:
        overlaps = (self.symbols ^ self.symbols[row] != 1).all(axis=1)
        alike = (self.slots == self.slots[row]) & (self.ranks == self.ranks[row])
        return int((overlaps & alike & (self.values != self.values[row])).argmax())

    def _conflict(self, one: int, other: int) -> InputError:
        shared = np.minimum(self.symbols[one], self.symbols[other]) % WILD
        first, second = sorted((self.lines[one], self.lines[other]))
        action = f" for action {self.slots[one]}" if self.what == "rewards" else ""
        return InputError(
            f"line {first} and line {second} give the input {as_strings(shared[None])[0]} "
            f"different {self.what}{action}; remove or correct one{DATA_CURE * (not action)}"
        )

    def _require_all_slots(self, values: Floats, input_at: Callable[[int], str]) -> None:
        gaps = np.isnan(values)
        partial = gaps.any(axis=1) & ~gaps.all(axis=1)
        if partial.any():
            at = int(partial.argmax())
            bits = np.array(list(map(int, input_at(at))))
            line = self.lines[(self.symbols ^ bits != 1).all(axis=1).argmax()]
            raise InputError(
                f"line {line}: the input {input_at(at)} has no reward for action "
                f"{gaps[at].argmax()}; give it a row for each action from 0 to {self._width - 1}"
            )


def _input_of(diagram: Diagram, node: int) -> str:
    """Some input that passes through a node."""
    bits = ["0"] * diagram.length
    for number, (position, low, high) in enumerate(diagram.nodes.tolist()):
        if position >= 0 and node in (low, high):
            bits[position], node = "0" if node == low else "1", number
    return "".join(bits)
