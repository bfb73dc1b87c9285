"""Between the kernel's operators and a user's function.

Each adapter has a built-in operator's arguments, after a `Call`. It copies them into the call's own
arrays, so that `user` cannot reach the population, and checks what comes back. `user` and
`named` are supplied when the adapter is compiled.
"""

from typing import Any, NamedTuple

from xcs_sim.kernel.conditions import Representation
from xcs_sim.kernel.runtime.draws import below, normal, uniform
from xcs_sim.kernel.runtime.jit import inlined, signed
from xcs_sim.kernel.runtime.memory import as_array, compile_methods, prefix
from xcs_sim.kernel.runtime.structs import Floats, Record, Records, Settings, Slots, Struct, Words

# Sums over a whole population must neither overflow nor vanish.
_LEAST, _MOST = 1e-199, 1e290

user: Any = None
named: Any = None


class Named(NamedTuple):
    """Which of a rule's fields the function names. To copy the rest would cost a tenth of a run."""

    prediction: bool
    error: bool
    fitness: bool
    specificity: bool
    others: bool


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
    status: Record
    # Whether a call is under way, its number and count of rules, and the generator before it.
    last: Record
    settings: Record
    rng: Rng
    rules: Records
    max_order: int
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
    call.last.failed, call.settings.trial = True, call.status.trial
    return call.settings


@inlined
def _begin_drawing(call: Call) -> Record:
    last, now = call.last, call.rng.generator
    last.a, last.b, last.c, last.count = now.a, now.b, now.c, now.count
    return _begin(call)


@inlined
def _end(call: Call, valid: bool) -> None:
    if not valid:
        raise ValueError("its result is not valid")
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
        copy.specificity = rule.order / call.max_order
    if names.others:
        copy.set_size, copy.experience = rule.set_size, rule.experience
        copy.numerosity, copy.action = rule.numerosity, rule.action
    return copy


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
    value = _number(user(_shown(call, 0, rule, named), _begin(call)))
    _end(call, 0 < value < _MOST)
    return max(value, _LEAST)


def prediction_rate(call: Call, rule: Record, set_fitness: float, settings: Settings) -> float:
    call.last.number = set_fitness
    rate = _number(user(_shown(call, 0, rule, named), set_fitness, _begin(call)))
    _end(call, 0 <= rate <= 1)
    return rate


def subsumer(call: Call, rule: Record, settings: Settings) -> bool:
    answer = _number(user(_shown(call, 0, rule, named), _begin(call)))
    _end(call, (answer == 0) | (answer == 1))
    return answer == 1


def deletion(call: Call, rule: Record, mean_fitness: float, settings: Settings) -> float:
    call.last.number = mean_fitness
    vote = _number(user(_shown(call, 0, rule, named), mean_fitness, _begin(call)))
    _end(call, 0 <= vote < _MOST)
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
        index = _number(user(shown, call.rng, _begin_drawing(call)))
        _end(call, 0 <= index < len(slots) and index == int(index))
        mother, father = father, int(index)
    return slots[mother], slots[father]


def crossover(
    call: Call, table: Representation, a: int, b: int, generator: Record, settings: Settings
) -> None:
    first, second = _show_alleles(table, a, call.first), _show_alleles(table, b, call.second)
    result = user(first, second, call.rng, _begin_drawing(call))
    valid = _take_alleles(table, a, call.first) and _take_alleles(table, b, call.second)
    _end(call, result is None and valid)


def mutation(
    call: Call,
    table: Representation,
    row: int,
    situation: Words,
    generator: Record,
    settings: Settings,
) -> None:
    seen = call.situation
    for position in range(settings.length):
        seen[0][position] = seen[1][position] = table.input_value(situation, position)
    condition = _show_alleles(table, row, call.first)
    result = user(condition, as_array(seen[0]), call.rng, _begin_drawing(call))
    _end(call, result is None and _take_alleles(table, row, call.first))


def exploration(call: Call, predictions: Floats, generator: Record, settings: Settings) -> int:
    for action in range(len(predictions)):
        call.predictions[0][action] = call.predictions[1][action] = predictions[action]
    chosen = _number(user(as_array(call.predictions[0]), call.rng, _begin_drawing(call)))
    _end(call, 0 <= chosen < len(predictions) and chosen == int(chosen))
    return int(chosen)
