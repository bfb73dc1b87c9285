"""Between the kernel's operators and a user's function.

Each adapter has a built-in operator's arguments, after a `Call`. It copies them into the call's own
arrays, so that `user` cannot reach the population, and checks what comes back. `user` and
`named` are supplied when the adapter is compiled.
"""

import math
from typing import Any, NamedTuple

from xcs_sim.kernel.conditions import Representation
from xcs_sim.kernel.operators.requests import Requests, carry_out, forget_requests
from xcs_sim.kernel.runtime.draws import below, normal, uniform
from xcs_sim.kernel.runtime.jit import inlined, signed
from xcs_sim.kernel.runtime.memory import as_array, compile_methods, index_in, prefix
from xcs_sim.kernel.runtime.structs import Floats, Record, Records, Settings, Slots, Struct, Words
from xcs_sim.kernel.state import Population

# Sums over a whole population must neither overflow nor vanish.
_LEAST, _MOST = 1e-199, 1e290

# Why a call that ran to its end is refused.
INVALID, UNMATCHED, NOT_FINITE = (
    "its result is not valid",
    "left a condition that does not match its input",
    "left a field that is not a finite number",
)

user: Any = None
named: Any = None


class Named(NamedTuple):
    """Which of a rule's fields the function names. To copy the rest would cost a tenth of a run."""

    prediction: bool
    error: bool
    fitness: bool
    set_size: bool
    specificity: bool
    experience: bool
    numerosity: bool
    action: bool
    # How many own fields a rule has, or 0 if the function declares none.
    own_fields: int


class Rng(Struct):
    """The run's own generator, with the names that NumPy's has."""

    generator: Record

    def random(self) -> float:
        return uniform(self.generator)

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        return low + (high - low) * uniform(self.generator)

    def normal(self, loc: float = 0.0, scale: float = 1.0) -> float:
        return loc + scale * normal(self.generator)

    def integers(self, low: int, high: int | None = None) -> int:
        least, count = (0, low) if high is None else (low, high - low)
        if not count > 0:
            raise ValueError("integers(low, high) needs low < high")
        return signed(least + below(self.generator, count))


compile_methods(Rng)


class Call(Struct):
    """What a user's function is given. It is kept, so that a failed call can be made again."""

    function: int
    pop: Population
    # Whether a call is under way, its number and count of rules, and the generator before it.
    last: Record
    settings: Record
    rng: Rng
    rules: Records
    # The slots of the rules that are shown, and a copy of their own fields.
    slots: Slots
    own_fields: Floats
    requests: Requests
    # Row 0 of each is for the function to change, and row 1 keeps what it was given.
    first: Any
    second: Any
    situation: Any
    predictions: Floats


@inlined
def _number(result: Any) -> float:
    """Numba's `float` takes no truth value."""
    return float(1.0 * result)


@inlined
def _begin(call: Call) -> Record:
    call.last.failed, call.settings.trial = True, call.pop.status.trial
    return call.settings


@inlined
def _begin_drawing(call: Call) -> Record:
    last, now = call.last, call.rng.generator
    last.a, last.b, last.c, last.count = now.a, now.b, now.c, now.count
    return _begin(call)


@inlined
def _show_fields(call: Call, at: int, slot: int, names: Any) -> None:
    if names.own_fields:
        call.slots[at] = slot
        copy, kept = call.own_fields[at], call.pop.fields[slot]
        for field in range(names.own_fields):
            copy[field] = kept[field]


@inlined
def _end(call: Call, valid: bool, names: Any) -> None:
    """Check the result, and take the rules' own fields back."""
    if not valid:
        raise ValueError(INVALID)
    for at in range(call.last.rules if names.own_fields else 0):
        copy, kept = call.own_fields[at], call.pop.fields[call.slots[at]]
        for field in range(names.own_fields):
            if not abs(copy[field]) < math.inf:
                raise ValueError(NOT_FINITE)
            kept[field] = copy[field]
    call.last.failed = False


@inlined
def _shown(call: Call, at: int, rule: Record, names: Any) -> Record:
    copy = call.rules[at]
    if names.prediction:
        copy.prediction = rule.prediction
    if names.error:
        copy.error = rule.error
    if names.fitness:
        copy.fitness = rule.fitness
    if names.specificity:
        copy.specificity = rule.order / call.pop.conditions.max_order
    if names.set_size:
        copy.set_size = rule.set_size
    if names.experience:
        copy.experience = rule.experience
    if names.numerosity:
        copy.numerosity = rule.numerosity
    if names.action:
        copy.action = rule.action
    _show_fields(call, at, index_in(call.pop.rules, rule), names)
    return copy


@inlined
def _show_situation(call: Call, situation: Words) -> Any:
    seen = call.situation
    for position in range(len(seen[0])):
        seen[0][position] = seen[1][position] = call.pop.conditions.input_value(situation, position)
    return as_array(seen[0])


@inlined
def _show_alleles(table: Representation, row: int, shown: Any) -> Any:
    for index in range(table.alleles):
        shown[0][index] = shown[1][index] = table.allele(row, index)
    return as_array(shown[0])


@inlined
def _take_alleles(table: Representation, row: int, shown: Any) -> bool:
    """Copy back those that the function changed. Returns whether all of them are valid."""
    return table.set_alleles(row, shown[0], shown[1])


def accuracy(call: Call, rule: Record, settings: Settings) -> float:
    value = _number(user(call, _shown(call, 0, rule, named), _begin(call)))
    _end(call, 0 < value < _MOST, named)
    return max(value, _LEAST)


def prediction_rate(call: Call, rule: Record, set_fitness: float, settings: Settings) -> float:
    call.last.number = set_fitness
    rate = _number(user(call, _shown(call, 0, rule, named), set_fitness, _begin(call)))
    _end(call, 0 <= rate <= 1, named)
    return rate


def subsumer(call: Call, rule: Record, settings: Settings) -> bool:
    answer = _number(user(call, _shown(call, 0, rule, named), _begin(call)))
    _end(call, (answer == 0) | (answer == 1), named)
    return answer == 1


def deletion(call: Call, rule: Record, mean_fitness: float, settings: Settings) -> float:
    call.last.number = mean_fitness
    vote = _number(user(call, _shown(call, 0, rule, named), mean_fitness, _begin(call)))
    _end(call, 0 <= vote < _MOST, named)
    return vote


def selection(
    call: Call, rules: Records, slots: Slots, scores: Floats, generator: Record, settings: Settings
) -> tuple[int, int]:
    call.last.rules = len(slots)
    shown, mother, father = as_array(prefix(call.rules, len(slots))), 0, 0
    for _ in range(2):
        # Anew for each parent, since the function may have changed its copy.
        for i in range(len(slots)):
            _shown(call, i, rules[slots[i]], named)
        index = _number(user(call, shown, call.rng, _begin_drawing(call)))
        _end(call, 0 <= index < len(slots) and index == int(index), named)
        mother, father = father, int(index)
    return slots[mother], slots[father]


def crossover(
    call: Call, table: Representation, a: int, b: int, generator: Record, settings: Settings
) -> None:
    first, second = _show_alleles(table, a, call.first), _show_alleles(table, b, call.second)
    _show_fields(call, 0, a, named)
    _show_fields(call, 1, b, named)
    result = user(call, first, second, call.rng, _begin_drawing(call))
    valid = _take_alleles(table, a, call.first) and _take_alleles(table, b, call.second)
    _end(call, result is None and valid, named)


def mutation(
    call: Call,
    table: Representation,
    row: int,
    situation: Words,
    generator: Record,
    settings: Settings,
) -> None:
    condition, seen = _show_alleles(table, row, call.first), _show_situation(call, situation)
    _show_fields(call, 0, row, named)
    result = user(call, condition, seen, call.rng, _begin_drawing(call))
    _end(call, result is None and _take_alleles(table, row, call.first), named)


def covering(
    call: Call,
    table: Representation,
    row: int,
    situation: Words,
    generator: Record,
    settings: Settings,
) -> None:
    condition, seen = _show_alleles(table, row, call.first), _show_situation(call, situation)
    _show_fields(call, 0, row, named)
    result = user(call, condition, seen, call.rng, _begin_drawing(call))
    valid = result is None and _take_alleles(table, row, call.first)
    if valid and not table.covers(row, situation):
        raise ValueError(UNMATCHED)
    _end(call, valid, named)


def after_update(
    call: Call,
    slots: Slots,
    situation: Words,
    action: int,
    payoff: float,
    explore: bool,
    settings: Settings,
) -> None:
    last, pop = call.last, call.pop
    last.rules, last.action, last.number = len(slots), action, payoff
    call.settings.exploring, call.settings.condensing = explore, pop.status.condensing != 0
    for i in range(len(slots)):
        call.slots[i] = slots[i]
        _shown(call, i, pop.rules[slots[i]], named)
    forget_requests(call.requests, len(slots))
    seen, rules = _show_situation(call, situation), as_array(prefix(call.rules, len(slots)))
    result = user(call, seen, action, payoff, rules, call.requests, call.rng, _begin_drawing(call))
    _end(call, result is None, named)
    if not carry_out(call.requests, call.own_fields, call.first[0]):
        last.failed = True
        raise ValueError(INVALID)


def exploration(call: Call, predictions: Floats, generator: Record, settings: Settings) -> int:
    for action in range(len(predictions)):
        call.predictions[0][action] = call.predictions[1][action] = predictions[action]
    chosen = _number(user(call, as_array(call.predictions[0]), call.rng, _begin_drawing(call)))
    _end(call, 0 <= chosen < len(predictions) and chosen == int(chosen), named)
    return int(chosen)
