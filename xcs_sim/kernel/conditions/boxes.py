"""Conditions that bound each ordered attribute by an interval, as in XCSR.

A condition has two `genes` for each attribute, which the GA varies, and the two `bounds` that they
stand for, which decide what it matches. The parameter `intervals` says how genes are read: as
ordered bounds, as unordered bounds, or as a centre and a spread. The bounds are a box as the
theory's `BoxSpace` defines it, so an interval that reaches an end of the attribute's range has no
bound on that side. Genes, bounds and situations are all in the data's own units, so the kernel
matches exactly what a rule's text says.

Three things are not intervals: a nominal attribute, a condition that asks for a missing number,
and # where some numbers are missing. Their genes equal their bounds, and cross as a pair.

Matching first compares a one-byte code of each bound, for 64 rules at once. It reads the bounds
themselves only for the few rules in which a bound has the same code as the input.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from xcs_sim.kernel.conditions import Representation
from xcs_sim.kernel.runtime.blocks import compare_bytes
from xcs_sim.kernel.runtime.draws import below, random_word, uniform
from xcs_sim.kernel.runtime.jit import (
    ONE,
    ZERO,
    Word,
    as_float,
    as_word,
    choices,
    compiled,
    inlined,
    lowest_one,
    signed,
    word,
)
from xcs_sim.kernel.runtime.structs import (
    Floats,
    Record,
    Settings,
    Struct,
    Words,
    aligned_zeros,
    record_type,
)
from xcs_theory.conditions.boxes import GREATEST, OPEN, as_points, inside
from xcs_theory.problems.inputs import SAME_BOX, Inputs, ListedInputs
from xcs_theory.problems.regions import Regions

_ORDERED, _UNORDERED, _CENTRE_SPREAD = choices("intervals", "ordered", "unordered", "centre-spread")
INF = math.inf
# Codes 1 to 252 divide an attribute's range evenly. 0 is for -inf, 253 for GREATEST, 254 for inf.
_STEPS = 252
_SAME = SAME_BOX - 1e-12
_MIXER = word(0x9E3779B97F4A7C15)

# levels: the number of values of a nominal attribute, and 0 for an ordered one.
# least, most, width: the range of the inputs.
# per_width, codes_per_unit: 1 / width, and how many codes a unit of the data spans.
# open_first, open_second: the genes of an interval that just reaches both ends.
_ATTRIBUTE = record_type(
    i8="levels has_missing", f8="least most width per_width codes_per_unit open_first open_second"
)
_NO_CELLS = np.zeros((0, 1)), np.zeros(0)


class Intervals(Representation):
    kind, allele_type = "boxes", np.float64

    # Attribute i has columns 2i and 2i + 1.
    genes: Floats
    bounds: Floats
    encoding: int
    attributes: Any
    # Row w has 64 bytes for each column of `bounds`: the codes of slots 64w to 64w + 63. An upper
    # bound's code is subtracted from 255, so that both sides match if they are below the input's.
    codes: NDArray[np.uint8]
    input_codes: NDArray[np.uint32]
    # Of the targets: boxes within which the inputs are uniform, with the chance of each. A row of
    # data is a box of no width. A target's own chance is NaN until it is first needed.
    cells: Floats
    cell_chances: Floats
    chances: Floats

    def __init__(
        self,
        inputs: Inputs,
        rows: int,
        slots: int = 0,
        settings: Mapping[str, Any] | None = None,
        cells: tuple[Floats, Floats] = _NO_CELLS,
    ) -> None:
        self.space, length = inputs.box_space, inputs.length
        encoding = settings["intervals"] if settings else _ORDERED
        Struct.__init__(
            self,
            alleles=2 * length,
            max_order=2**30 // length * length,
            encoding=encoding,
            attributes=_attributes(inputs, encoding),
            genes=np.zeros((rows, 2 * length)),
            bounds=np.zeros((rows, 2 * length)),
            codes=aligned_zeros((slots // 64, 128 * length), np.uint8),
            input_codes=np.zeros(2 * length, np.uint32),
            cells=cells[0],
            cell_chances=cells[1],
            chances=np.full(rows if len(cells[1]) else 0, np.nan),
        )

    @classmethod
    def of_targets(cls, inputs: Inputs, conditions: Sequence[str]) -> Self:
        targets = cls(inputs, len(conditions), cells=_cells(inputs) if conditions else _NO_CELLS)
        targets.write(conditions)
        return targets

    def situations(self, inputs: NDArray[Any]) -> Words:
        return np.ascontiguousarray(as_points(inputs), np.float64).view(np.uint64)

    def inputs_of(self, situations: Words) -> NDArray[Any]:
        return np.ascontiguousarray(situations).view(np.float64)

    def matcher(self, rows: NDArray[np.intp]) -> Callable[[NDArray[Any]], NDArray[np.bool_]]:
        boxes = self.bounds[rows].reshape(-1, self.space.length, 2)
        return lambda inputs: inside(as_points(inputs), boxes)

    def write(self, conditions: Sequence[str]) -> None:
        """The genes become the ordered bounds, or their centre and spread."""
        at, (low, high) = self.attributes, self.space.boxes(conditions).transpose(2, 0, 1)
        is_open = (low == -INF) & (high == INF)
        is_interval = (at["levels"] == 0) & (low < INF) & ~(is_open & (at["has_missing"] > 0))
        first, second = (end.clip(at["least"], at["most"]) for end in (low, high))
        if self.encoding == _CENTRE_SPREAD:
            first, second = _centre_and_spread(first, second)
        genes = np.where(is_interval, first, low), np.where(is_interval, second, high)
        low = np.where(is_interval & (low <= at["least"]), -INF, low)
        high = np.where(is_interval & (high >= at["most"]), GREATEST, high)
        high = np.where((low == -INF) & (high == GREATEST) & (at["has_missing"] == 0), INF, high)
        for table, pair in ((self.genes, genes), (self.bounds, (low, high))):
            table[: len(low)] = np.stack(pair, axis=-1).reshape(len(low), self.alleles)

    def read(self, rows: NDArray[np.intp]) -> NDArray[np.bytes_]:
        boxes = self.bounds[rows].reshape(-1, self.space.length, 2)
        return np.array(self.space.conditions(boxes), "S")

    def unwritten(self) -> dict[str, NDArray[Any]]:
        return {"genes": self.genes}

    def match(self, situation: Words, live: Words, into: Words) -> None:
        for position in range(len(self.attributes)):
            code = _code(self.attributes[position], as_float(situation[position]))
            self.input_codes[2 * position] = (code + 1) * 0x01010101
            self.input_codes[2 * position + 1] = (256 - code) * 0x01010101
        for w in range(len(into)):
            possible, certain = compare_bytes(self.codes[w], self.input_codes)
            matching, undecided = certain & live[w], possible & ~certain & live[w]
            while undecided:
                bit = lowest_one(undecided)
                matching |= word(_holds(self.bounds[64 * w + bit], situation)) << word(bit)
                undecided &= undecided - ONE
            into[w] = matching

    def reindex(self, slot: int, source: int) -> None:
        codes, bounds = self.codes[slot >> 6], self.bounds[source]
        for position in range(len(self.attributes)):
            at, (low, high) = self.attributes[position], _pair(bounds, position)
            # A single value has a code to itself, so its bounds can lie to either side of it.
            nominal, column = at.levels > 0, 128 * position + (slot & 63)
            codes[column] = max(_code(at, low) - (nominal | (low == INF)), 0)
            codes[column + 64] = 255 - _code(at, high) - (nominal | (high == INF))

    def copy(self, row: int, table: Self, source: int) -> int:
        """An attribute's specificity is the share of its range that the interval leaves out."""
        for index in range(self.alleles):
            self.genes[row][index] = table.genes[source][index]
            self.bounds[row][index] = table.bounds[source][index]
        left_out = 0.0
        for position in range(len(self.attributes)):
            at, (low, high) = self.attributes[position], _pair(self.bounds[row], position)
            outside = max(low - at.least, 0.0) + max(at.most - high, 0.0)
            single = (low == INF) | ((at.levels > 0) & (low > -INF))
            left_out += 1.0 if single else min(outside * at.per_width, 1.0)
        return signed(left_out * (self.max_order // len(self.attributes)))

    def hash(self, row: int, seed: int) -> Word:
        mixed = word(seed)
        for bound in self.bounds[row]:
            mixed = (mixed + as_word(bound + 0.0)) * _MIXER  # adding 0 turns -0 into 0
            mixed ^= mixed >> word(32)
        return mixed

    def equals(self, row: int, table: Self, other: int) -> bool:
        """Two conditions are one if their bounds are equal, whatever their genes."""
        same = True
        for index in range(self.alleles):
            same &= self.bounds[row][index] == table.bounds[other][index]
        return same

    def contains(self, general: int, specific: int) -> bool:
        outer, inner, inside = self.bounds[general], self.bounds[specific], True
        for index in range(0, self.alleles, 2):
            inside &= (outer[index] <= inner[index]) & (inner[index + 1] <= outer[index + 1])
        return inside

    def fingerprint(self, table: Self, row: int) -> float:
        """The chance that the condition matches an input."""
        return _chance_of_both(self, table.bounds[row], table.bounds[row])

    def same_rule(self, target: int, table: Self, row: int, fingerprint: float) -> bool:
        """The inputs that both match must have SAME_BOX of the chance of those that either does."""
        if math.isnan(self.chances[target]):  # threads that race here all write the same value
            self.chances[target] = self.fingerprint(self, target)
        own = self.chances[target]
        if min(own, fingerprint) < _SAME * max(own, fingerprint):
            return False
        both = _chance_of_both(self, self.bounds[target], table.bounds[row])
        return bool(both >= _SAME * (own + fingerprint - both))

    def clear(self, row: int) -> None:
        for position in range(len(self.attributes)):
            _open(self, row, position)

    def specialise(
        self, row: int, situation: Words, p_wildcard: float, generator: Record, settings: Settings
    ) -> None:
        for position in range(len(self.attributes)):
            if uniform(generator) >= p_wildcard and _is_open(self.bounds[row], position):
                _cover(self, row, position, as_float(situation[position]), generator, settings)

    def mutate(
        self,
        row: int,
        position: int,
        situation: Words,
        niche: bool,
        generator: Record,
        settings: Settings,
    ) -> None:
        _mutate(self, row, position, as_float(situation[position]), niche, generator, settings)

    def swap_between(self, a: int, b: int, start: int, stop: int) -> None:
        start, stop = min(start, stop), max(start, stop)
        for position in range(start >> 1, (stop + 1) >> 1):
            _swap(self, a, b, position, start <= 2 * position, 2 * position + 1 < stop)

    def swap_at_random(self, a: int, b: int, generator: Record) -> None:
        bits = ZERO
        for position in range(len(self.attributes)):
            bits = bits >> word(2) if position & 31 else random_word(generator)
            _swap(self, a, b, position, bits & ONE != ZERO, bits & word(2) != ZERO)

    def allele(self, row: int, index: int) -> float:
        """A gene as a share of its attribute's range."""
        at, gene = self.attributes[index >> 1], self.genes[row][index]
        is_spread = (self.encoding == _CENTRE_SPREAD) & (index & 1 == 1)
        return _as_share(at, gene, 0.0 if is_spread else at.least)

    def set_alleles(self, row: int, alleles: Floats, before: Floats) -> bool:
        """Where a pair disagrees about being a symbol, its first number decides."""
        valid = True
        for position in range(len(self.attributes)):
            at, (first, second) = self.attributes[position], _pair(alleles, position)
            same_first, same_second = (
                first == before[2 * position],
                second == before[2 * position + 1],
            )
            if same_first & same_second:
                continue
            if math.isnan(first) or math.isnan(second):
                valid = False
            elif first == -INF and (second == INF or at.levels > 0):
                _open(self, row, position)
            elif first == INF or at.levels > 0:
                valid &= at.levels == 0 or (0 <= first < at.levels and first == signed(first))
                _set_symbol(self, row, position, first, first)
            else:
                # A gene that was left alone is kept, since scaling it back could round it.
                old_first, old_second = _pair(self.genes[row], position)
                spread = self.encoding == _CENTRE_SPREAD
                first = old_first if same_first else _from_share(at, first)
                second = min(second, 1.0) * at.width if spread else _from_share(at, second)
                _set_interval(self, row, position, first, old_second if same_second else second)
        return valid

    def input_value(self, situation: Words, position: int) -> float:
        at = self.attributes[position]
        return _as_share(at, as_float(situation[position]), at.least)

    def set_input(self, situation: Words, position: int, value: float) -> None:
        at = self.attributes[position]
        unscaled = at.levels > 0 or value == INF
        situation[position] = as_word(value if unscaled else _from_share(at, value))

    def covers(self, row: int, situation: Words) -> bool:
        bounds = self.bounds[row]
        for position in range(len(self.attributes)):
            at, value = self.attributes[position], as_float(situation[position])
            (low, high), rounding = _pair(bounds, position), 2.0**-48 * max(-at.least, at.most)
            if not low - rounding <= value <= high + rounding:
                return False
            bounds[2 * position], bounds[2 * position + 1] = min(low, value), max(high, value)
        return True


def _centre_and_spread(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The spread is rounded up where that is needed to reach both ends."""
    centre = low / 2 + high / 2
    spread = np.maximum(centre - low, high - centre)
    reaches = (centre - spread <= low) & (centre + spread >= high)
    return centre, np.where(reaches, spread, np.nextafter(spread, INF))


def _attributes(inputs: Inputs, encoding: int) -> Any:
    table = np.zeros(inputs.length, _ATTRIBUTE)
    table["levels"] = inputs.levels
    nominal = table["levels"] > 0
    if isinstance(inputs, ListedInputs):
        table["has_missing"] = np.isnan(inputs.inputs).any(axis=0)
    least, most = np.where(nominal, 0.0, inputs.ranges.T)
    with np.errstate(over="ignore", divide="ignore"):
        width = np.minimum(most - least, GREATEST)
        table["per_width"] = np.where(width > 0, np.minimum(1 / width, GREATEST), 0)
        table["codes_per_unit"] = np.where(nominal, 4, np.minimum(_STEPS / width, GREATEST))
        ends = _centre_and_spread(least, most) if encoding == _CENTRE_SPREAD else (least, most)
    table["least"], table["most"], table["width"] = least, most, width
    table["open_first"], table["open_second"] = ends
    return table


def _cells(inputs: Inputs) -> tuple[Floats, Floats]:
    if isinstance(inputs, ListedInputs):
        weights = np.ones(inputs.count) if inputs.weights is None else inputs.weights
        return as_points(inputs.inputs).repeat(2, axis=1), weights / weights.sum()
    assert isinstance(inputs, Regions)
    cells = {len(inputs.nodes) - 1: [np.full((inputs.length, 2), OPEN).clip(0, 1)]}
    # Under imbalance, each path to a leaf is a cell.
    for step in inputs.steps if inputs.weights is not None else ():
        for cell in cells[step.node]:
            cells.setdefault(step.then, []).append(part := cell.copy())
            part[step.span[0]] = step.low, step.high
    ends = range(len(inputs.payoffs)) if len(cells) > 1 else list(cells)
    boxes = np.array([cell for leaf in ends for cell in cells.get(leaf, ())])
    return boxes.reshape(len(boxes), -1), inputs.box_chances(boxes)


@inlined
def _pair(numbers: Floats, position: int) -> tuple[float, float]:
    return numbers[2 * position], numbers[2 * position + 1]


@inlined
def _is_open(bounds: Floats, position: int) -> bool:
    return bool((bounds[2 * position] == -INF) & (bounds[2 * position + 1] == INF))


@inlined
def _code(at: Record, value: float) -> int:
    """It never falls as the value rises, so unequal codes order their values."""
    step = signed(min(max((value - at.least) * at.codes_per_unit, 0.0), _STEPS - 1.0))
    return step + (value > -INF) + (value >= GREATEST) + (value == INF)


@inlined
def _holds(bounds: Floats, situation: Words) -> bool:
    inside = True
    for position in range(len(situation)):
        value = as_float(situation[position])
        inside &= (bounds[2 * position] <= value) & (value <= bounds[2 * position + 1])
    return inside


@compiled
def _chance_of_both(targets: Intervals, one: Floats, other: Floats) -> float:
    for index in range(0, targets.alleles, 2):
        if max(one[index], other[index]) > min(one[index + 1], other[index + 1]):
            return 0.0
    total = 0.0
    for number in range(len(targets.cells)):
        cell, chance = targets.cells[number], targets.cell_chances[number]
        for index in range(0, targets.alleles, 2):
            low = max(cell[index], max(one[index], other[index]))
            high = min(cell[index + 1], min(one[index + 1], other[index + 1]))
            if low > high:
                break
            if cell[index] < cell[index + 1]:
                chance *= (high - low) / (cell[index + 1] - cell[index])
        else:
            total += chance
    return total


@inlined
def _as_share(at: Record, number: float, origin: float) -> float:
    if at.levels or math.isinf(number):
        return number
    return float((number - origin) / at.width) if at.width else 0.0


@inlined
def _from_share(at: Record, share: float) -> float:
    return float(at.most if share >= 1 else at.least + max(share, 0.0) * at.width)


@inlined
def _set_symbol(table: Intervals, row: int, position: int, low: float, high: float) -> None:
    _put(table, row, position, low, high, low, high)


@inlined
def _open(table: Intervals, row: int, position: int) -> None:
    at = table.attributes[position]
    if at.levels or at.has_missing:
        _set_symbol(table, row, position, -INF, INF)
    else:
        _put(table, row, position, at.open_first, at.open_second, -INF, INF)


@compiled
def _set_interval(table: Intervals, row: int, position: int, first: float, second: float) -> None:
    """Clip two genes to the attribute's range, and store them with the bounds that they give."""
    at = table.attributes[position]
    first = min(max(first, at.least), at.most)
    if table.encoding == _CENTRE_SPREAD:
        second = min(max(second, 0.0), at.width)
        low, high = first - second, first + second
    else:
        second = min(max(second, at.least), at.most)
        low, high = min(first, second), max(first, second)
        if table.encoding == _ORDERED:
            first, second = low, high
    from_least, to_most = low <= at.least, high >= at.most
    no_bound = INF if from_least & (at.has_missing == 0) else GREATEST
    low, high = -INF if from_least else low, no_bound if to_most else high
    _put(table, row, position, first, second, low, high)


@compiled
def _cover(
    table: Intervals, row: int, position: int, value: float, generator: Record, settings: Settings
) -> None:
    at = table.attributes[position]
    reach = settings.spread * at.width
    if at.levels or value == INF:
        _set_symbol(table, row, position, value, value)
    elif table.encoding == _CENTRE_SPREAD:
        _set_interval(table, row, position, value, reach * uniform(generator))
    else:
        first, second = value - reach * uniform(generator), value + reach * uniform(generator)
        if table.encoding == _UNORDERED and uniform(generator) < 0.5:
            first, second = second, first
        _set_interval(table, row, position, first, second)


@compiled
def _mutate(
    table: Intervals,
    row: int,
    position: int,
    value: float,
    niche: bool,
    generator: Record,
    settings: Settings,
) -> None:
    """One of an interval's genes moves. Under `niche`, a move that loses the input is not made."""
    at, bounds = table.attributes[position], table.bounds[row]
    (low, high), was_open = _pair(bounds, position), _is_open(bounds, position)
    if at.levels and not niche:
        # To any other symbol. The draw of its own value stands for #.
        value = float(below(generator, at.levels))
        was_open = value != low
    if at.levels or low == INF or (was_open and value == INF):
        if was_open:
            _set_symbol(table, row, position, value, value)
        else:
            _open(table, row, position)
        return
    old_first, old_second = _pair(table.genes[row], position)
    first, second = (
        (at.open_first, at.open_second) if old_first == -INF else (old_first, old_second)
    )
    moves_first = uniform(generator) < 0.5
    step = (2 * uniform(generator) - 1) * settings.mutation_step * at.width
    _set_interval(
        table, row, position, first + step * moves_first, second + step * (not moves_first)
    )
    new_low, new_high = _pair(bounds, position)
    if niche and low <= value <= high and not new_low <= value <= new_high:
        _put(table, row, position, old_first, old_second, low, high)
    elif low == new_low == -INF and high == new_high == GREATEST:
        # It held every number already, so it widens to the missing ones.
        _open(table, row, position)


@inlined
def _swap(table: Intervals, a: int, b: int, position: int, first: bool, second: bool) -> None:
    """Swap the first genes of an attribute, the second genes, both or neither."""
    (a1, a2), (b1, b2) = _pair(table.genes[a], position), _pair(table.genes[b], position)
    symbols = (table.attributes[position].levels > 0) | (a2 == INF) | (b2 == INF)
    # The rows that the first genes go to. A branch on `first` would be unpredictable.
    to_a, to_b = (b, a) if first else (a, b)
    if symbols | (first == second):
        a_low, a_high = _pair(table.bounds[a], position)
        b_low, b_high = _pair(table.bounds[b], position)
        _put(table, to_a, position, a1, a2, a_low, a_high)
        _put(table, to_b, position, b1, b2, b_low, b_high)
    elif (a1 != b1) | (a2 != b2):
        _set_interval(table, to_a, position, a1, b2)
        _set_interval(table, to_b, position, b1, a2)


@inlined
def _put(
    table: Intervals, row: int, position: int, first: float, second: float, low: float, high: float
) -> None:
    table.genes[row][2 * position], table.genes[row][2 * position + 1] = first, second
    table.bounds[row][2 * position], table.bounds[row][2 * position + 1] = low, high
