"""Between the kernel's operators and a user's function.

Each adapter has a built-in operator's arguments, after a `Call`. It copies them into the call's own
arrays, so that `user` cannot reach the population, and checks what comes back. `user` and
`named` are supplied when the adapter is compiled.
"""

from typing import Any, NamedTuple

from numba.extending import overload_method

from xcs_sim.kernel.draws import below, normal, uniform
from xcs_sim.kernel.jit import inlined, signed
from xcs_sim.kernel.memory import StructType, as_array, prefix
from xcs_sim.kernel.state import Condition, Floats, Record, Records, Settings, Slots, Struct, Words
from xcs_sim.kernel.symbols import WILDCARD, put_symbol, symbol_at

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


overload_method(StructType, "random", strict=False)(lambda self: Rng.random)
overload_method(StructType, "uniform", strict=False)(lambda self, low=0.0, high=1.0: Rng.uniform)
overload_method(StructType, "normal", strict=False)(lambda self, loc=0.0, scale=1.0: Rng.normal)
overload_method(StructType, "integers", strict=False)(lambda self, low, high=None: Rng.integers)


class Call(Struct):
    """What a user's function is given. It is kept, so that a failed call can be made again."""

    function: int
    status: Record
    # Whether a call is under way, its number and count of rules, and the generator before it.
    last: Record
    settings: Record
    rng: Rng
    rules: Records
    # Two conditions to work on, and the same two as they were given.
    symbols: Any
    specific: Words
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
def _shown(call: Call, at: int, rule: Record, settings: Settings, names: Any) -> Record:
    copy = call.rules[at]
    if names.prediction:
        copy.prediction = rule.prediction
    if names.error:
        copy.error = rule.error
    if names.fitness:
        copy.fitness = rule.fitness
    if names.specificity:
        copy.specificity = rule.order / settings.length
    if names.others:
        copy.set_size, copy.experience = rule.set_size, rule.experience
        copy.numerosity, copy.action = rule.numerosity, rule.action
    return copy


@inlined
def _unpacked(call: Call, row: int, condition: Condition, settings: Settings) -> Any:
    for position in range(settings.length):
        symbol = symbol_at(condition, position, settings)
        call.symbols[row][position] = call.symbols[row + 2][position] = symbol
    return as_array(call.symbols[row])


@inlined
def _pack(call: Call, row: int, condition: Condition, settings: Settings) -> bool:
    """Returns whether every symbol is one that its position can have."""
    valid = True
    for position in range(settings.length):
        symbol = call.symbols[row][position]
        if symbol != call.symbols[row + 2][position]:
            put_symbol(condition, position, symbol, settings)
            valid &= WILDCARD <= symbol < settings.levels[position]
    return valid


def accuracy(call: Call, rule: Record, settings: Settings) -> float:
    value = _number(user(_shown(call, 0, rule, settings, named), _begin(call)))
    _end(call, 0 < value < _MOST)
    return max(value, _LEAST)


def prediction_rate(call: Call, rule: Record, set_fitness: float, settings: Settings) -> float:
    call.last.number = set_fitness
    rate = _number(user(_shown(call, 0, rule, settings, named), set_fitness, _begin(call)))
    _end(call, 0 <= rate <= 1)
    return rate


def subsumer(call: Call, rule: Record, settings: Settings) -> bool:
    answer = _number(user(_shown(call, 0, rule, settings, named), _begin(call)))
    _end(call, (answer == 0) | (answer == 1))
    return answer == 1


def deletion(call: Call, rule: Record, mean_fitness: float, settings: Settings) -> float:
    call.last.number = mean_fitness
    vote = _number(user(_shown(call, 0, rule, settings, named), mean_fitness, _begin(call)))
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
            _shown(call, i, rules[slots[i]], settings, named)
        index = _number(user(shown, call.rng, _begin_drawing(call)))
        _end(call, 0 <= index < len(slots) and index == int(index))
        mother, father = father, int(index)
    return slots[mother], slots[father]


def crossover(
    call: Call, a: Condition, b: Condition, generator: Record, settings: Settings
) -> None:
    result = user(
        _unpacked(call, 0, a, settings),
        _unpacked(call, 1, b, settings),
        call.rng,
        _begin_drawing(call),
    )
    _end(call, result is None and _pack(call, 0, a, settings) and _pack(call, 1, b, settings))


def mutation(
    call: Call, condition: Condition, situation: Words, generator: Record, settings: Settings
) -> None:
    seen = _unpacked(call, 1, Condition(call.specific, situation), settings)
    result = user(_unpacked(call, 0, condition, settings), seen, call.rng, _begin_drawing(call))
    _end(call, result is None and _pack(call, 0, condition, settings))


def exploration(call: Call, predictions: Floats, generator: Record, settings: Settings) -> int:
    for action in range(len(predictions)):
        call.predictions[0][action] = call.predictions[1][action] = predictions[action]
    chosen = _number(user(as_array(call.predictions[0]), call.rng, _begin_drawing(call)))
    _end(call, 0 <= chosen < len(predictions) and chosen == int(chosen))
    return int(chosen)
